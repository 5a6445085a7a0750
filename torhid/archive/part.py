"""A slice of an archive that is small enough to work on in memory."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from torhid.copies import Hashes, wording_keys
from torhid.hashing import hash_strings
from torhid.tokens import Rows, Tokens

PART_SIZE = 250_000


class Part(ABC):
    """Posts in the schema of `torhid.posts`, with what is derived from them. It can be pickled."""

    #: The file that holds the posts, if any. What is derived from them may be kept beside it.
    path: Path | None = None

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, columns: Sequence[str] | None = None, rows: Rows | None = None) -> pl.DataFrame:
        """Return these columns of these rows, in the order given; all of them by default."""

    @property
    @abstractmethod
    def tokens(self) -> Tokens:
        """The posts' tokens."""

    @property
    @abstractmethod
    def hashes(self) -> NDArray[np.uint64]:
        """A hash of each post's id, text, time and author, for seeded orders and digests."""

    def wordings(self, rows: Rows | None = None) -> Hashes:
        """Return the wording of each of these rows; of all by default."""
        if rows is None:
            return self._wordings
        return self._wordings[rows] if 2 * len(rows) > len(self) else wording_keys(self.tokens.take(rows))

    @cached_property
    def _wordings(self) -> Hashes:
        """They are kept, since each decision on a group looks through them all."""
        return wording_keys(self.tokens)


class MemoryPart(Part):
    """A part held in memory. Its tokens are made on first use, unless given."""

    def __init__(self, frame: pl.DataFrame, tokens: Tokens | None = None) -> None:
        self._frame = frame
        self._given_tokens = tokens

    def __len__(self) -> int:
        return self._frame.height

    def read(self, columns: Sequence[str] | None = None, rows: Rows | None = None) -> pl.DataFrame:
        frame = self._frame if columns is None else self._frame.select(columns)
        return frame if rows is None else frame[rows]

    @cached_property
    def tokens(self) -> Tokens:
        if self._given_tokens is not None:
            return self._given_tokens
        return Tokens.of(self._frame["text"], self._frame["tags"])

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        fields = ["id", "text", pl.col("created_at").dt.epoch("us"), "author"]
        joined = self._frame.select(pl.concat_str(fields, separator="\x1f", ignore_nulls=True))
        return hash_strings(joined.to_series())


class RowsPart(Part):
    """Some rows of another part. It holds no posts itself, so a window on a large archive stays small."""

    def __init__(self, whole: Part, rows: Rows) -> None:
        self._whole = whole
        self._rows = rows
        self.path = whole.path

    def __len__(self) -> int:
        return len(self._rows)

    def read(self, columns: Sequence[str] | None = None, rows: Rows | None = None) -> pl.DataFrame:
        return self._whole.read(columns, self._rows if rows is None else self._rows[rows])

    @property
    def tokens(self) -> Tokens:
        return self._whole.tokens.take(self._rows)

    @property
    def hashes(self) -> NDArray[np.uint64]:
        return self._whole.hashes[self._rows]
