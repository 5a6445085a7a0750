"""The classifier of Figueiredo 2018, Algorithm 2: an SVM over each post's LDA topics."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from torhid.archive import Archive
from torhid.methods.figueiredo import lda
from torhid.methods.figueiredo.costly import costly
from torhid.methods.figueiredo.preprocessing import preprocess, stems_of, term_matrix, terms_of
from torhid.methods.figueiredo.settings import SharedSettings
from torhid.methods.figueiredo.svm import Svm, fit_svms, margins
from torhid.query import And, Not, Or, Query, Term, parse
from torhid.tokens import Floats, Mask

TEXT = ["text", "tags"]


def with_or_without_sign(seed: Query) -> Query:
    """Return the query that labels a training post relevant.

    >>> str(with_or_without_sign(parse("#preterm")))
    '#preterm OR preterm'
    """
    return Or.of([seed, _without_signs(seed)])


def _without_signs(query: Query) -> Query:
    if isinstance(query, Term):
        return parse(f'"{query.text.replace("#", "")}"') if "#" in query.text else query
    if isinstance(query, Not):
        return Not(_without_signs(query.operand))
    group = And if isinstance(query, And) else Or
    return group.of(map(_without_signs, group.members(query)))


@dataclass(frozen=True, eq=False)
class TopicModel:
    """An LDA model: its `terms`, their `weights` in each topic, and the prior on a post's topics."""

    terms: Sequence[str]
    weights: Floats
    alpha: float

    def features(self, posts: pl.DataFrame) -> tuple[Mask, Floats]:
        """Say which posts have a known term, and give the topic distributions of those."""
        known, counts = _with_terms(term_matrix(stems_of(posts), self.terms))
        return known, costly(lda.distributions, counts, self.weights, self.alpha)

    def top_terms(self, count: int) -> list[list[str]]:
        """List each topic's likeliest terms."""
        best = np.argsort(-self.weights, axis=0, kind="stable")[:count]
        return [[self.terms[term] for term in topic] for topic in best.T]


def _with_terms(counts: csr_array) -> tuple[Mask, csr_array]:
    known = np.diff(counts.indptr) > 0
    return known, counts[known]


def fit_topic_model(
    posts: pl.DataFrame, seed: Query, settings: SharedSettings, random_state: int
) -> TopicModel | None:
    """Fit LDA to the posts, or return None if preprocessing leaves nothing of them."""
    stems = stems_of(posts)
    hidden = [] if settings.keep_seed else terms_of(preprocess(pl.Series([t.text for t in seed.terms()])))
    terms = [term for term in terms_of(stems) if term not in hidden]
    if not terms:
        return None
    _, counts = _with_terms(term_matrix(stems, terms))
    priors = settings.topic_prior, settings.eta
    weights = costly(lda.fit_topics, counts, settings.topics, settings.passes, *priors, random_state)
    return TopicModel(terms, weights, settings.topic_prior)


@dataclass(frozen=True)
class Classifier:
    """Labels posts relevant or irrelevant to one seed."""

    topics: TopicModel
    svm: Svm

    def margins(self, posts: pl.DataFrame) -> Floats:
        """Return values that are above 0 for relevant posts, and minus infinity if no term is known."""
        known, features = self.topics.features(posts)
        values = np.full(len(posts), -np.inf)
        values[known] = costly(margins, self.svm, features)
        return values

    def state(self) -> dict[str, Any]:
        return vars(self.topics) | vars(self.svm)

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        topics, svm = ({each.name: state[each.name] for each in fields(kind)} for kind in (TopicModel, Svm))
        return cls(TopicModel(**topics), Svm(**svm))


def train(
    posts: Archive,
    relevant: Mask,
    seed: Query,
    settings: SharedSettings,
    random_state: int = 0,
    costs: Sequence[float] = (),
) -> list[Classifier]:
    """Fit a classifier for each of `costs`, by default the one of the settings.

    The list is empty unless both relevant and irrelevant posts have terms.
    """
    texts = posts.read(TEXT)
    topics = fit_topic_model(texts, seed, settings, random_state) if relevant.any() else None
    if topics is None:
        return []
    known, features = topics.features(texts)
    if len(np.unique(relevant[known])) < 2:
        return []
    costs = [float(cost) for cost in costs or [settings.cost]]
    return [
        Classifier(topics, svm) for svm in costly(fit_svms, features, relevant[known], settings.solver, costs)
    ]
