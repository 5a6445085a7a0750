"""The support vector machine that van der Veen (2015, section 5.1.1) compares with naive Bayes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from torhid.tokens import Floats, Tokens

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_POSTS_AT_A_TIME = 1_000


@dataclass(frozen=True, eq=False)
class PolynomialSvm:
    """LibSVM's C-SVC on word counts, with the kernel ``(gamma * x.y + coef0) ** degree``."""

    terms: pl.Series
    vectors: csr_array
    weights: Floats
    intercept: float
    degree: int
    gamma: float
    coef0: float

    @classmethod
    def fit(
        cls,
        match: Tokens,
        no_match: Tokens,
        degree: int = 2,
        gamma: float = 0,
        coef0: float = 0,
        cost: float = 1,
        tolerance: float = 0.001,
    ) -> Self:
        """Learn from posts on the topic, and posts off it. A `gamma` of 0 is 1 over the number of words."""
        from sklearn.svm import SVC

        posts = Tokens.concat([match, no_match])
        terms = posts.vocabulary.sort()
        counts = _counts(posts, terms)
        gamma = gamma or 1 / len(terms)
        fitted = SVC(C=cost, kernel="poly", degree=degree, gamma=gamma, coef0=coef0, tol=tolerance)
        fitted.fit(counts, np.arange(len(posts)) < len(match))
        weights = fitted.dual_coef_.toarray()[0]
        return cls(terms, counts[fitted.support_], weights, float(fitted.intercept_[0]), degree, gamma, coef0)

    def margins(self, posts: Tokens) -> Floats:
        """Return each post's decision value. From 0 up it is a match."""
        counts, columns = _counts(posts, self.terms), self.vectors.T.tocsr()
        # Most pairs of posts share no word, so the kernel is kept sparse, less its value for such a pair.
        unrelated = self.coef0**self.degree
        margins = np.full(len(posts), self.intercept + unrelated * self.weights.sum())
        for start in range(0, len(posts), _POSTS_AT_A_TIME):
            kernel = counts[start : start + _POSTS_AT_A_TIME] @ columns
            kernel.data = (self.gamma * kernel.data + self.coef0) ** self.degree - unrelated
            margins[start : start + _POSTS_AT_A_TIME] += kernel @ self.weights
        return margins

    def state(self) -> dict[str, Any]:
        """Return JSON values and arrays for `restore`."""
        vectors = {name: getattr(self.vectors, name) for name in ("data", "indices", "indptr")}
        numbers = [self.intercept, self.degree, self.gamma, self.coef0]
        return {"terms": self.terms.to_list(), "weights": self.weights, "numbers": numbers, **vectors}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        from scipy.sparse import csr_array

        shape = (len(state["weights"]), len(state["terms"]))
        vectors = csr_array((state["data"], state["indices"], state["indptr"]), shape=shape)
        vectors.check_format()
        return cls(pl.Series(state["terms"], dtype=pl.String), vectors, state["weights"], *state["numbers"])


def _counts(posts: Tokens, terms: pl.Series) -> csr_array:
    """Return the posts' counts of `terms`, in that order."""
    known = posts.without(posts.vocabulary.filter(~posts.vocabulary.is_in(terms.implode())))
    columns = known.vocabulary.replace_strict(terms, np.arange(len(terms)), return_dtype=pl.Int32).to_numpy()
    return Tokens(terms, columns[known.codes], known.offsets).counts().astype(np.float64)
