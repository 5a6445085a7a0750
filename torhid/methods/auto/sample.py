"""The distinct posts that `auto` learns from, with their terms and weights."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from torhid.archive import Archive
from torhid.copies import Hashes, wordings
from torhid.hashing import lots
from torhid.methods.auto import sampling, voices
from torhid.methods.auto.lexicon import Lexicon, binary
from torhid.methods.auto.settings import AutoSettings
from torhid.repeats import TAG_BLOCK, TEMPLATE, families
from torhid.tokens import Floats, Mask, Rows, Tokens


def days(posts: pl.DataFrame) -> Floats:
    """Return each post's time in days, or NaN."""
    return (posts["created_at"].dt.epoch("s") / 86_400).to_numpy()


def profiles(features: csr_array, rarity: Floats) -> csr_array:
    """Weigh each post's terms by their rarity, to a length of nearly 1. A post of few terms is shorter."""
    lengths = np.sqrt(features @ rarity**2 + rarity.max(initial=1) ** 2 / 3)
    values = rarity[features.indices] / np.repeat(lengths, np.diff(features.indptr))
    return csr_array((values, features.indices, features.indptr), features.shape)


@dataclass(frozen=True, eq=False)
class Sample:
    """One post of each wording among those drawn from the archive.

    Attributes
    ----------
    rows : ndarray
        Each post's row in the archive.
    core : ndarray
        Whether it has the seed, one of its spellings or an accepted term.
    voice : ndarray
        How much a post counts as independent evidence, from 0 to 1.
    weight, copies : ndarray
        How many posts of the archive it stands for: distinct ones, and with their copies.
    lots : ndarray
        A seeded number from 0 to 1, for further draws.
    written, features : sparse arrays
        Posts by terms: as written, and with the words inside hashtags.
    """

    rows: Rows
    posts: pl.DataFrame
    tokens: Tokens
    wordings: Hashes
    core: Mask
    voice: Floats
    weight: Floats
    copies: Floats
    lots: Floats
    lexicon: Lexicon
    written: csr_array
    features: csr_array

    @classmethod
    def draw(
        cls,
        archive: Archive,
        core: Mask,
        usable: Mask,
        settings: AutoSettings,
        random_state: int,
        collected: Floats | None = None,
    ) -> Sample:
        rows, chances = sampling.draw(archive, core, usable, settings, random_state)
        if collected is not None:
            chances = chances * collected[rows]
        posts, tokens = archive.read(["text", "created_at", "author"], rows), archive.tokens(rows)
        keys = wordings(tokens)
        copies, voice = voices.weigh(keys, posts["author"], core[rows], settings.posts_per_author)
        # A wording that was drawn twice is one post of the archive, however thin the draw.
        weight = voice / np.where(copies > 1, 1, chances)
        first = np.flatnonzero(voice)
        rows, tokens = rows[first], tokens.take(first)
        lexicon = Lexicon.learn(tokens, settings.least_uses, settings.stray_letter)
        counts = tokens.counts()
        written = binary(counts @ lexicon.whole(tokens.vocabulary))
        return cls(
            rows=rows,
            posts=posts[first],
            tokens=tokens,
            wordings=keys.whole[first],
            core=core[rows],
            voice=voice[first],
            weight=weight[first],
            copies=(copies / chances)[first],
            lots=lots(archive.hashes[rows], random_state + 1).astype(float),
            lexicon=lexicon,
            written=written,
            features=binary(written + counts @ lexicon.inner(tokens.vocabulary)),
        )

    def __len__(self) -> int:
        return len(self.core)

    def total(self, values: Floats | Mask) -> Floats:
        """Sum a value of each post over the posts with each term."""
        totals: Floats = self.features.T @ values.astype(float)
        return totals

    def beside(self, values: Floats) -> Floats:
        """Sum a value of each term over the other terms of each term's posts outside the core."""
        others = self.weight * ~self.core
        return np.maximum(self.total(others * (self.features @ values)) - self.total(others) * values, 0)

    @cached_property
    def posts_with(self) -> Floats:
        """How many of these posts have each term."""
        return self.total(np.ones(len(self)))

    @cached_property
    def distinct(self) -> Floats:
        """How many wordings of the archive each post stands for, whoever wrote them."""
        return self.weight / self.voice

    @cached_property
    def rarity(self) -> Floats:
        return np.log((len(self) + 1) / self.posts_with)

    @cached_property
    def profiles(self) -> csr_array:
        return profiles(self.features, self.rarity)

    @cached_property
    def days(self) -> Floats:
        return days(self.posts)

    @cached_property
    def once(self) -> Floats:
        """Each post's `weight`, where a whole template or pasted block of hashtags weighs as one post."""
        found = families(self.tokens, self.posts["author"]).with_columns(voice=self.voice, weight=self.weight)
        shared = pl.col("voice") / pl.col("voice").sum().over("family").clip(lower_bound=1)
        is_pasted = pl.col("kind").is_in([TEMPLATE, TAG_BLOCK])
        return found.select(pl.when(is_pasted).then(shared).otherwise("weight")).to_series().to_numpy()

    @property
    def hashtags(self) -> Rows:
        """How many hashtags each post has."""
        tags = np.concatenate([[0], np.cumsum(self.tokens.is_hashtag[self.tokens.codes])])
        return np.diff(tags[self.tokens.offsets])
