"""The tokens of many posts, held as numbers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from torhid import text

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: Raised whenever the same text would give other tokens, so that stored tokens are made again.
TOKENS_VERSION = 2

Rows = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]


def spans(starts: Rows, lengths: Rows) -> NDArray[np.int64]:
    """Join the ranges ``start, start + 1, ...`` of the given lengths into one array."""
    ends = np.cumsum(lengths, dtype=np.int64)
    joined: NDArray[np.int64] = np.repeat(starts - (ends - lengths), lengths)
    return joined + np.arange(len(joined))


def unaccented(tokens: pl.Series) -> pl.Series:
    """Strip the accents of alphabets."""
    accented = (tokens.str.len_bytes() > tokens.str.len_chars()).arg_true()
    if accented.is_empty():
        return tokens
    plain = tokens.gather(accented).str.normalize("NFD").str.replace_all(r"[\u0300-\u036f]", "")
    return tokens.clone().scatter(accented, plain)


def _offsets(lengths: Rows) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def _encode(strings: pl.Series) -> tuple[pl.Series, NDArray[np.int32]]:
    """Return the distinct strings in order of appearance, and each string's number among them."""
    # Numbering 64-bit hashes takes half the time of numbering the strings.
    codes = strings.hash().to_arrow().dictionary_encode().indices.to_numpy()
    first = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    return strings.gather(first).rename("token"), codes


@dataclass(frozen=True, eq=False)
class Tokens:
    """Post ``i`` is the tokens ``vocabulary[codes[offsets[i]:offsets[i + 1]]]``, in the order written.

    >>> Tokens.of(pl.Series(["Stay dry, @Ann! #YYCflood https://example.org"])).lists().to_list()
    [['stay', 'dry', '@ann', '#yycflood']]
    """

    vocabulary: pl.Series
    codes: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, texts: pl.Series, tags: pl.Series | None = None) -> Tokens:
        """Tokenise texts. `tags` are further hashtags of each post, which follow its text."""
        frame, cut = texts.rename("text").to_frame(), text.pieces(pl.col("text"))
        if tags is not None and tags.null_count() < len(tags):
            frame = frame.with_columns(tags=tags)
            cut = cut.list.concat(text.pieces("#" + pl.col("tags").list.join(" #")))
        cut_texts = frame.lazy().select(cut).collect(engine="streaming").to_series()
        distinct, piece_codes = _encode(cut_texts.explode().drop_nulls())
        # The costly Unicode work is done once for each distinct piece.
        made = text.tokens_of_pieces(distinct)
        vocabulary, made_codes = _encode(made["token"])
        yields = np.bincount(made["piece"].to_numpy(), minlength=len(distinct))
        counts = yields[piece_codes]
        codes = made_codes[spans(_offsets(yields)[piece_codes], counts)]
        return cls(vocabulary, codes, _offsets(counts)[_offsets(cut_texts.list.len().to_numpy())])

    @classmethod
    def concat(cls, many: Sequence[Tokens]) -> Tokens:
        """Put several sets of posts under one vocabulary."""
        if len(many) == 1:
            return many[0]
        vocabulary, recode = _encode(pl.concat([each.vocabulary for each in many]))
        starts = _offsets(np.array([len(each.vocabulary) for each in many]))
        codes = np.concatenate(
            [recode[start:][each.codes] for start, each in zip(starts, many, strict=False)]
        )
        return cls(vocabulary, codes, _offsets(np.concatenate([each.lengths for each in many])))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        """The number of tokens in each post."""
        return np.diff(self.offsets)

    def take(self, rows: Rows) -> Tokens:
        """Return these posts, with the vocabulary cut to what they use."""
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        codes = self.codes[spans(self.offsets[rows], lengths)]
        used = np.zeros(len(self.vocabulary), bool)
        used[codes] = True
        recode = np.cumsum(used, dtype=np.int32) - 1
        return Tokens(self.vocabulary.filter(used), recode[codes], _offsets(lengths))

    def without(self, names: Sequence[str] | pl.Series) -> Tokens:
        """Return the posts with these tokens taken out.

        >>> Tokens.of(pl.Series(["#flood on the river"])).without(["#flood", "the"]).lists().to_list()
        [['on', 'river']]
        """
        stays = ~self.vocabulary.is_in(pl.Series(names, dtype=pl.String).implode()).to_numpy()
        kept = stays[self.codes]
        recode = np.cumsum(stays, dtype=np.int32) - 1
        offsets = _offsets(kept.astype(np.int8))[self.offsets]
        return Tokens(self.vocabulary.filter(stays), recode[self.codes[kept]], offsets)

    def occurrences(self) -> pl.DataFrame:
        """Return each `term` of the posts, with its `count` of occurrences."""
        counts = np.bincount(self.codes, minlength=len(self.vocabulary))
        return pl.DataFrame({"term": self.vocabulary, "count": counts}).filter(pl.col("count") > 0)

    def rows_at(self, positions: Rows) -> NDArray[np.intp]:
        """Say which post each position in `codes` belongs to."""
        return np.searchsorted(self.offsets, positions, side="right") - 1

    def counts(self) -> csr_array:
        """Return the post-by-token matrix of occurrences."""
        from scipy.sparse import csr_array

        ones = np.ones(len(self.codes), np.float32)
        shape = (len(self), len(self.vocabulary))
        matrix = csr_array((ones, self.codes.copy(), self.offsets.astype(np.int32)), shape=shape)
        matrix.sum_duplicates()
        return matrix

    @cached_property
    def is_hashtag(self) -> Mask:
        """Which entries of the vocabulary are hashtags."""
        return self.vocabulary.str.starts_with("#").to_numpy()

    def lists(self) -> pl.Series:
        """Return each post's tokens as a list of strings."""
        return _as_lists(self.vocabulary.gather(self.codes), self.offsets)

    def hashtags(self) -> pl.Series:
        """Return each post's distinct hashtags, folded and without their signs."""
        tagged = self.is_hashtag[self.codes]
        names = self.vocabulary.gather(self.codes[tagged]).str.slice(1)
        lists = _as_lists(names, _offsets(tagged.astype(np.int8))[self.offsets])
        return lists.list.unique(maintain_order=True).rename("hashtags")


def _as_lists(values: pl.Series, offsets: NDArray[np.int64]) -> pl.Series:
    return pl.Series("tokens", pa.LargeListArray.from_arrays(offsets, values.to_arrow()))
