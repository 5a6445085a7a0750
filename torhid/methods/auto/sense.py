"""What meaning says of each post: its nearness to the core, that of its best term, and its rival terms."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from torhid.methods.auto.sample import Sample
from torhid.methods.auto.settings import AutoSettings
from torhid.methods.auto.shortlist import PostsRead, word_weights
from torhid.tokens import Floats

_ROWS_AT_ONCE = 1_000


def row_maxima(features: csr_array, values: Floats) -> Floats:
    """Return the highest of the values of each post's terms, and at least 0."""
    highest, filled = np.zeros(features.shape[0]), np.diff(features.indptr) > 0
    highest[filled] = np.maximum.reduceat(values[features.indices], features.indptr[:-1][filled])
    return highest.clip(0)


@dataclass(frozen=True, eq=False)
class Sense:
    """What meaning taught of each term.

    Attributes
    ----------
    guess : ndarray
        Its weight in guessing the nearness of a post that was not read.
    nearness : ndarray
        The mean nearness of its posts outside the core.
    loyalty : ndarray
        1, or less if fewer of its posts are in the core than their meaning promises: a sibling's name.
    prominence : ndarray
        How much its loyalty counts: most for a name.
    """

    guess: Floats
    nearness: Floats
    loyalty: Floats
    prominence: Floats

    @classmethod
    def none(cls, terms: int) -> Sense:
        """Say nothing of any post."""
        return cls(np.zeros(terms), np.zeros(terms), np.ones(terms), np.zeros(terms))

    def meaning(self, features: csr_array, near: Floats) -> Floats:
        """Average each post's own nearness and that of its best term."""
        return ((near + row_maxima(features, self.nearness)) / 2).clip(0)

    def loyalty_of(self, features: csr_array) -> Floats:
        """Average the loyalty of each post's terms, and that of a loyal one as prominent as a whole post."""
        loyalty: Floats = (features @ (self.prominence * self.loyalty) + 1) / (features @ self.prominence + 1)
        return loyalty


def learn(
    sample: Sample, reading: PostsRead, read: Floats, likeness: Floats, timely: Floats, settings: AutoSettings
) -> tuple[Sense, Floats]:
    """Return what meaning says of each term, and the nearness of each post, from that of those `read`."""
    read = _smoothed(read, reading, settings)
    guess = word_weights(sample.profiles[reading.rows], read, settings)
    near = sample.profiles @ guess
    near[reading.rows] = read
    others = sample.weight * ~sample.core
    nearness = sample.total(others * near.clip(0)) / (sample.total(others) + settings.prior_posts)
    prominence = likeness**2 / np.maximum(likeness**2 @ sample.posts_with / len(sample), 1e-12)
    meaning = Sense(guess, nearness, np.ones(len(guess)), prominence).meaning(sample.features, near)
    likely = expit((meaning * timely / settings.meaning_needed - settings.loose) / settings.softness)
    loyalty = _loyalty(sample, likely, settings)
    # What people write in place of the seed is never beside it either. But it keeps the seed's own company.
    company = sample.beside(prominence * loyalty) / (sample.beside(prominence) + 1e-9)
    stands_in = (company >= settings.loyal_company) & (
        nearness >= settings.stand_in * settings.meaning_needed
    )
    return Sense(guess, nearness, np.where(stands_in, 1, loyalty), prominence), near


def _smoothed(near: Floats, reading: PostsRead, settings: AutoSettings) -> Floats:
    """Mix each post's nearness with that of the posts most like it."""
    vectors, count = reading.centred, min(settings.neighbours, len(near) - 1)
    values, around = np.where(reading.core, 1, near), np.empty(len(near))
    for start in range(0, len(near), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        unlike = -vectors[rows] @ vectors.T
        np.fill_diagonal(unlike[:, start:], np.inf)
        around[rows] = values[np.argpartition(unlike, count - 1)[:, :count]].mean(axis=1)
    return (1 - settings.smoothing) * near + settings.smoothing * around


def _loyalty(sample: Sample, likely: Floats, settings: AutoSettings) -> Floats:
    """Compare each term's core posts with those it would have if all likely posts used the seed alike."""
    cored = sample.weight * sample.core
    alike = np.where(sample.core, cored, sample.weight * likely)
    # A post that stands for many in a thin sample is still one post's worth of proof.
    proof = sample.voice[sample.core].sum() / cored.sum()
    promised = sample.total(alike) * cored.sum() / alike.sum()
    shortfall = np.minimum((sample.total(cored) * proof + 1) / (promised * proof + 1), 1)
    loyalty: Floats = shortfall**settings.rivalry
    return loyalty
