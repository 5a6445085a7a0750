"""The topic model: gensim's latent Dirichlet allocation, and each post's distribution over its topics."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import digamma

from torhid.progress import track
from torhid.tokens import Floats

# The rounds and the tolerance are gensim's.
_ROUNDS = 50
_TOLERANCE = 1e-3
_BATCH = 1_000


class _Corpus(list[Any]):
    """Posts that show how far each of gensim's passes has come."""

    def __iter__(self) -> Iterator[Any]:
        return iter(track(super().__iter__(), "Learning topics", len(self), "post"))


def fit_topics(
    counts: csr_array, topics: int, passes: int, alpha: float, eta: float, random_state: int
) -> Floats:
    """Fit LDA to a document-term matrix. Return the term-by-topic weights that `distributions` takes."""
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel

    model = LdaModel(
        _Corpus(Sparse2Corpus(counts, documents_columns=False)),
        num_topics=topics,
        id2word={term: str(term) for term in range(counts.shape[1])},
        passes=passes,
        alpha=alpha,
        eta=eta,
        eval_every=None,
        random_state=random_state,
        dtype=np.float64,
    )
    return np.ascontiguousarray(model.expElogbeta.T)


def distributions(counts: csr_array, weights: Floats, alpha: float) -> Floats:
    """Return each post's posterior distribution over the topics.

    This is gensim's variational step from a flat start. gensim starts at random, which would make a
    post's distribution depend on the posts before it.
    """
    gamma = np.ones((counts.shape[0], weights.shape[1]))
    for start in track(range(0, len(gamma), _BATCH), "Finding each post's topics", unit="batch"):
        moving = np.arange(start, min(start + _BATCH, len(gamma)))
        for _ in range(_ROUNDS):
            updated = alpha + _expected_counts(counts[moving], weights, gamma[moving])
            change = np.abs(updated - gamma[moving]).mean(axis=1)
            gamma[moving] = updated
            moving = moving[change >= _TOLERANCE]
            if not len(moving):
                break
    shares: Floats = gamma / gamma.sum(axis=1, keepdims=True)
    return shares


def _expected_counts(counts: csr_array, weights: Floats, gamma: Floats) -> Floats:
    theta = np.exp(digamma(gamma) - digamma(gamma.sum(axis=1, keepdims=True)))
    each_term = np.repeat(theta, np.diff(counts.indptr), axis=0)
    norms = np.einsum("ij,ij->i", each_term, weights[counts.indices]) + np.finfo(float).eps
    ratios = csr_array((counts.data / norms, counts.indices, counts.indptr), shape=counts.shape)
    expected: Floats = theta * (ratios @ weights)
    return expected
