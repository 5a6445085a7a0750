"""The features of `auto`: a word and its hashtag are one, and a hashtag also holds the words in it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from torhid.query import Term, find_terms
from torhid.tokens import Floats, Mask, Rows, Tokens, unaccented

_LONGEST_SPLIT_TAG = 60
_FEW_TAGS = 200


def stems(tokens: pl.Series) -> pl.Series:
    """Strip the hashtag sign and the accents, which people type or leave out at will."""
    return unaccented(tokens.str.strip_prefix("#"))


def binary(matrix: csr_array) -> csr_array:
    """Turn counts into ones, in place, with columns in order so that sums are repeatable."""
    matrix.sum_duplicates()
    matrix.data = np.ones(matrix.nnz)
    return matrix


def incidence(rows: Rows, columns: Rows, shape: tuple[int, int]) -> csr_array:
    """Make a matrix with a one at each row and column."""
    return binary(csr_array((np.ones(len(rows)), (rows, columns)), shape=shape))


def positions(names: pl.Series, known: pl.Series) -> NDArray[np.int64]:
    """Find each name among the known ones, or give -1."""
    table = known.rename("name").to_frame().with_row_index()
    found = names.rename("name").to_frame().join(table, on="name", how="left", maintain_order="left")
    return found["index"].cast(pl.Int64).fill_null(-1).to_numpy()


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The sorted `names` of features, and their `costs` as words in a hashtag (infinite for non-words).

    A word costs its -log frequency, and a letter that no word covers costs `stray_letter`.
    """

    names: pl.Series
    costs: Floats
    stray_letter: float

    @classmethod
    def learn(cls, tokens: Tokens, least_uses: int, stray_letter: float) -> Lexicon:
        """Take the words and hashtags that are used a few times. Mentions name people, not subjects."""
        uses = np.bincount(tokens.codes, minlength=len(tokens.vocabulary))
        table = (
            pl.DataFrame(
                {"name": stems(tokens.vocabulary), "uses": uses, "as_word": uses * ~tokens.is_hashtag}
            )
            .filter(~pl.col("name").str.starts_with("@"))
            .group_by("name")
            .sum()
            .filter(pl.col("uses") >= least_uses)
            .sort("name")
        )
        as_word = table["as_word"].to_numpy()
        is_word = (as_word >= least_uses) & (table["name"].str.len_chars() > 1).to_numpy()
        costs = np.full(len(table), np.inf)
        costs[is_word] = np.log(as_word.sum() / as_word[is_word])
        return cls(table["name"], costs, stray_letter)

    def __len__(self) -> int:
        return len(self.names)

    def whole(self, vocabulary: pl.Series) -> csr_array:
        """Map each token to its own feature."""
        features = positions(stems(vocabulary), self.names)
        known = np.flatnonzero(features >= 0)
        return incidence(known, features[known], (len(vocabulary), len(self)))

    def inner(self, vocabulary: pl.Series) -> csr_array:
        """Map each hashtag to the words that it is made of."""
        tags = vocabulary.str.starts_with("#") & (vocabulary.str.len_bytes() <= _LONGEST_SPLIT_TAG)
        tag, word = self._split(stems(vocabulary.filter(tags)))
        long_enough = self._lengths[word] > 2
        return incidence(
            tags.arg_true().to_numpy()[tag[long_enough]], word[long_enough], (len(vocabulary), len(self))
        )

    def features(self, tokens: Tokens) -> csr_array:
        """Return the post-by-feature matrix of ones."""
        return binary(tokens.counts() @ (self.whole(tokens.vocabulary) + self.inner(tokens.vocabulary)))

    def holds_any(self, wanted: Mask, tokens: Tokens) -> Mask:
        """Say which posts may have one of these terms, without splitting their hashtags."""
        names, terms = stems(tokens.vocabulary), self.names.filter(wanted)
        matters = names.is_in(terms.implode()).to_numpy().copy()
        if len(terms):
            matters[tokens.is_hashtag] = names.filter(tokens.is_hashtag).str.contains_any(terms.to_list())
        holds = np.zeros(len(tokens), bool)
        holds[tokens.rows_at(np.flatnonzero(matters[tokens.codes]))] = True
        return holds

    def without(self, muted: Sequence[Term], tokens: Tokens, features: csr_array) -> csr_array:
        """Take the features of these terms out of the posts that have the terms."""
        if not muted:
            return features
        found = find_terms(muted, tokens)
        numbers = np.repeat(np.arange(len(found)), [len(rows) for rows in found])
        holders = incidence(np.concatenate(found), numbers, (len(tokens), len(found)))
        parts = pl.Series([token for term in muted for token in term.tokens])
        owners = np.repeat(np.arange(len(muted)), [len(term.tokens) for term in muted])
        owned = incidence(owners, np.arange(len(parts)), (len(muted), len(parts)))
        return binary(
            features - features.multiply(binary(holders @ owned @ (self.whole(parts) + self.inner(parts))))
        )

    @cached_property
    def _lengths(self) -> NDArray[np.int64]:
        return self.names.str.len_bytes().cast(pl.Int64).to_numpy()

    def _split(self, tags: pl.Series) -> tuple[Rows, Rows]:
        """Find the likeliest words of every tag at once, by dynamic programming over byte positions."""
        words = self.names.filter(np.isfinite(self.costs))
        if len(tags) < _FEW_TAGS:
            # Building the matcher costs more than using it.
            words = words.filter(
                pl.select(pl.lit(" ".join(tags)).str.contains(pl.lit(words), literal=True)).to_series()
            )
        if tags.is_empty() or words.is_empty():
            return np.empty(0, int), np.empty(0, int)
        tag_text, patterns = pl.col("tag"), pl.lit(words).implode()
        found = (
            tags.rename("tag")
            .to_frame()
            .select(
                start=tag_text.str.find_many(patterns, overlapping=True),
                word=tag_text.str.extract_many(patterns, overlapping=True),
            )
            .with_row_index()
            .explode("start", "word")
            .drop_nulls()
        )
        word = positions(found["word"], self.names)
        tag, start = (found[name].cast(pl.Int64).to_numpy() for name in ("index", "start"))
        length = self._lengths[word]
        order = np.argsort(((start + length) * 256 + length).astype(np.uint16), kind="stable")
        tag, start, word, length = tag[order], start[order], word[order], length[order]
        ends = tags.str.len_bytes().cast(pl.Int64).to_numpy().copy()
        cost = np.zeros((ends.max() + 1, len(tags)), np.float32)
        last_word = np.full(cost.shape, -1, np.int32)
        # Within one end and length, each tag has at most one match.
        edges = np.flatnonzero(np.diff(start * 256 + length, prepend=-1, append=-1))
        groups = pairwise(edges)
        group = next(groups, None)
        for end in range(1, len(cost)):
            cost[end] = cost[end - 1] + self.stray_letter
            while group and start[group[0]] + length[group[0]] == end:
                these, own = tag[slice(*group)], word[slice(*group)]
                through = cost[start[group[0]], these] + self.costs[own]
                better = through < cost[end, these]
                cost[end, these[better]], last_word[end, these[better]] = through[better], own[better]
                group = next(groups, None)
        tags_found, words_found = [], []
        while len(unread := np.flatnonzero(ends > 0)):
            chosen = last_word[ends[unread], unread]
            tags_found.append(unread[chosen >= 0])
            words_found.append(chosen[chosen >= 0])
            ends[unread] -= np.where(chosen >= 0, self._lengths[chosen], 1)
        return np.concatenate(tags_found), np.concatenate(words_found)
