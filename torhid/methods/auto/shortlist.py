"""The posts that the sentence model reads, and how near each is to the core.

Reading is slow, so it goes in rounds. After each, the words of the posts read so far guess the nearness of
the others, and the likeliest are read next.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsqr

from torhid.meaning import Vectors, unit
from torhid.methods.auto.sample import Sample
from torhid.methods.auto.settings import AutoSettings
from torhid.query import Query
from torhid.tokens import Floats, Mask, Rows

#: From rows of the sample, and the texts that stand for them, to their vectors.
Reader = Callable[[Rows, pl.Series], Vectors]


@dataclass(frozen=True, eq=False)
class PostsRead:
    """The `vectors` of some `rows` of the sample. Each is of the `core`, the `background`, or neither.

    Attributes
    ----------
    shares : ndarray
        What share of the archive each post stands for.
    centre : ndarray
        What the archive's posts have in common.
    """

    rows: Rows
    vectors: Vectors
    core: Mask
    background: Mask
    shares: Vectors
    centre: Vectors

    @classmethod
    def of(
        cls, sample: Sample, rows: Rows, vectors: Vectors, background: Mask, settings: AutoSettings
    ) -> PostsRead:
        """Weigh the posts as if the topic were a small part of the archive, which is what it is told from."""
        core, posts = sample.core[rows], sample.distinct[rows]
        posts[core] = sample.distinct[sample.core].sum() / core.sum()
        posts[background] = (sample.distinct.sum() - posts[~background].sum()) / background.sum()
        usual = vectors[background].mean(axis=0)
        reading = cls(rows, vectors, core, background, (posts / posts.sum()).astype(np.float32), usual)
        for _ in range(settings.rounds):
            near = reading.centred @ reading.centred[core].mean(axis=0)
            alike = core | (near >= near[core].mean() * settings.alike)
            others = posts[~alike].sum()
            if not others or (excess := posts[alike].sum() / others / settings.largest_share) <= 1:
                break
            weights = posts / np.where(alike, excess, 1)
            shares = (weights / weights.sum()).astype(np.float32)
            reading = replace(reading, shares=shares, centre=shares @ vectors)
        return reading

    @cached_property
    def centred(self) -> Vectors:
        return unit(self.vectors - self.centre)

    def nearness(self, settings: AutoSettings) -> Floats:
        """Say how near each post is to the core: 0 for the archive's usual post, and 1 for the core's."""
        vectors, core = self.centred, self.centred[self.core]
        size = vectors.shape[1]
        # A direction in which many posts lie, such as that of a wider topic, counts for less.
        spread = (vectors.T * self.shares) @ vectors * (settings.whitening * size)
        leaning = np.linalg.solve(spread + np.eye(size, dtype=np.float32), core.T).T
        near = (vectors @ leaning.mean(axis=0)).astype(float)
        # A core post is compared with the others only.
        near[self.core] = (near[self.core] * len(core) - (leaning * core).sum(axis=1)) / (len(core) - 1)
        # The nearer a core post is, the more it counts: many say nothing once their hashtag is gone.
        own = near[self.core].clip(0)
        level = (own**2).sum() / max(own.sum(), 1e-9)
        # A seed whose posts have little in common must not bring in whatever is a little like them.
        quantiles = np.percentile(near, [50, 16], weights=self.shares, method="inverted_cdf")
        scaled: Floats = near / max(level, settings.least_contrast * np.subtract(*quantiles), 1e-9)
        return scaled


def word_weights(profiles: csr_array, values: Floats, settings: AutoSettings) -> Floats:
    """Find weights of terms that give these posts these values, by ridge regression."""
    weights: Floats = lsqr(profiles, values, np.sqrt(settings.ridge), atol=1e-4, btol=1e-4)[0]
    return weights


def read(sample: Sample, core: Query, as_word: Mask, reader: Reader, settings: AutoSettings) -> PostsRead:
    """Read some of the core, a background drawn at random, and the shortlist.

    `as_word` marks the core posts that have the seed as a word. A word sways a vector, so that they are more
    alike than the topic's posts are. The others get as many places, however few they are.
    """
    luck = sample.lots / sample.voice
    voices = sample.core & (luck <= max(1, np.sort(luck[sample.core])[settings.least_posts - 1]))
    own = np.concatenate([_least(luck, voices & kind, settings.core_posts) for kind in (as_word, ~as_word)])
    background = _least(sample.lots / sample.weight, ~sample.core, settings.background_posts)
    rows, texts = np.concatenate([own, background]), sample.posts["text"]
    vectors = reader(rows, pl.concat([_without_hashtags(texts.gather(own), core), texts.gather(background)]))
    reading = PostsRead.of(sample, rows, vectors, ~sample.core[rows], settings)
    unread = ~sample.core
    unread[rows] = False
    for _ in range(settings.rounds):
        weights = word_weights(sample.profiles[reading.rows], reading.nearness(settings), settings)
        # Among posts that are all likely, a random few teach more than the surest.
        merit = np.minimum(sample.profiles @ weights, settings.meaning_needed * settings.loose)
        rows = _least(sample.lots * 1e-6 - merit, unread, settings.shortlist // settings.rounds)
        unread[rows] = False
        reading = PostsRead.of(
            sample,
            np.concatenate([reading.rows, rows]),
            np.concatenate([reading.vectors, reader(rows, texts.gather(rows))]),
            np.pad(reading.background, (0, len(rows))),
            settings,
        )
    return reading


def _least(values: Floats, among: Mask, count: int) -> Rows:
    rows = np.flatnonzero(among)
    return rows[np.argsort(values[rows], kind="stable")[:count]]


def _without_hashtags(texts: pl.Series, core: Query) -> pl.Series:
    """Take out the core's hashtags, which the topic's other posts lack. As a word, the seed stays."""
    names = sorted({term.text.removeprefix("#") for term in core.terms() if " " not in term.text})
    return (
        texts.str.replace_all(rf"(?i)[#＃](?:{'|'.join(map(re.escape, names))})\b", " ") if names else texts
    )
