"""The distinct posts that `auto` learns from, with their features and weights."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from torhid.archive import Archive
from torhid.methods.auto import sampling, voices
from torhid.methods.auto.lexicon import Floats, Lexicon, binary
from torhid.tokens import Mask, Tokens


def days(posts: pl.DataFrame) -> Floats:
    """Return each post's time in days, or NaN."""
    return (posts["created_at"].dt.epoch("s") / 86_400).to_numpy()


@dataclass(frozen=True, eq=False)
class Pool:
    """One post of each wording in the sample.

    Attributes
    ----------
    voice : ndarray
        How much a post counts as independent evidence, from 0 to 1.
    weight : ndarray
        How many distinct posts of the archive it stands for.
    copies : ndarray
        How many posts of the archive it stands for, copies included.
    written, features : sparse arrays
        Posts by features: as written, and with the words inside hashtags.
    """

    posts: pl.DataFrame
    tokens: Tokens
    seeded: Mask
    voice: Floats
    weight: Floats
    copies: Floats
    lexicon: Lexicon
    written: csr_array
    features: csr_array

    @classmethod
    def draw(cls, archive: Archive, seeded: Mask, usable: Mask, size: int, random_state: int) -> Pool:
        rows, chances = sampling.draw(archive, seeded, usable, size, random_state)
        posts, tokens = archive.read(["text", "created_at", "author"], rows), archive.tokens(rows)
        copies, voice = voices.weigh(tokens, posts["author"], seeded[rows])
        # A wording that was drawn twice is one post of the archive, however thin the draw.
        weight = voice / np.where(copies > 1, 1, chances)
        first = np.flatnonzero(voice)
        tokens = tokens.take(first)
        lexicon, counts = Lexicon.learn(tokens), tokens.counts()
        written = binary(counts @ lexicon.whole(tokens.vocabulary))
        features = binary(written + counts @ lexicon.inner(tokens.vocabulary))
        weights = voice[first], weight[first], (copies / chances)[first]
        return cls(posts[first], tokens, seeded[rows[first]], *weights, lexicon, written, features)

    def __len__(self) -> int:
        return len(self.seeded)

    def total(self, values: Floats | Mask) -> Floats:
        """Sum a value of each post over the posts with each feature."""
        totals: Floats = self.features.T @ values.astype(float)
        return totals

    @property
    def tagged(self) -> Mask:
        """Which posts have any hashtag."""
        tags = np.concatenate([[0], np.cumsum(self.tokens.is_hashtag[self.tokens.codes])])
        return np.diff(tags[self.tokens.offsets]) > 0
