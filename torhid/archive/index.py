"""Telling new posts from those that an archive has, and keeping its ids unique."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from numpy.typing import NDArray

from torhid.archive.part import PART_SIZE, Part
from torhid.archive.sameness import COMPARED, differing
from torhid.readers import Account
from torhid.readers.ids import content_hashes, hexadecimal
from torhid.tokens import spans

#: A table with hundreds of columns gets parts of fewer posts.
PART_BYTES = 128_000_000

P = TypeVar("P", bound=Part)


def in_parts(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Regroup batches of any size into batches of a part's size."""
    held: list[pl.DataFrame] = []
    rows = size = 0
    for frame in frames:
        held.append(frame)
        rows, size = rows + frame.height, size + int(frame.estimated_size())
        while rows >= PART_SIZE or size >= PART_BYTES:
            joined = pl.concat(held, how="diagonal_relaxed")
            held = [joined[PART_SIZE:]]
            rows, size = held[0].height, int(held[0].estimated_size()) if held[0].height else 0
            yield joined[:PART_SIZE]
    if rows:
        yield pl.concat(held, how="diagonal_relaxed")


def set_apart(posts: pl.DataFrame, which: pl.Series) -> pl.DataFrame:
    """Give these posts, whose ids name other posts, ids that depend on their content."""
    chosen = posts.filter(which)
    labelled = chosen.with_columns(pl.concat_str("text", "platform", ignore_nulls=True))
    renamed = chosen["id"] + "~" + hexadecimal(content_hashes(labelled))
    return posts.with_columns(posts["id"].clone().scatter(which.arg_true(), renamed))


def base_id(ids: pl.Expr) -> pl.Expr:
    """Give the ids that posts had before any was set apart."""
    return ids.str.replace(r"(?:~[0-9a-f]{16})+$", "")


class Index:
    """Finds ids in parts. It keeps twelve bytes for each post of each part that is still in use."""

    def __init__(self) -> None:
        self._sorted: WeakKeyDictionary[Part, tuple[NDArray[np.uint64], NDArray[np.uint32]]] = (
            WeakKeyDictionary()
        )

    def find(self, ids: pl.Series, parts: Sequence[P]) -> Iterator[tuple[P, NDArray[np.uint32]]]:
        """Yield each part that has some of these ids, with their rows."""
        for part, rows in self._candidates(ids, parts):
            yield part, rows[part.read(["id"], rows)["id"].is_in(ids.implode()).to_numpy()]

    def holds(self, ids: pl.Series, parts: Sequence[Part]) -> NDArray[np.bool_]:
        """Say which of these ids the parts have."""
        found = [part.read(["id"], rows)["id"] for part, rows in self._candidates(ids, parts)]
        return ids.is_in(pl.concat(found).implode()).to_numpy() if found else np.zeros(len(ids), bool)

    def _candidates(self, ids: pl.Series, parts: Sequence[P]) -> Iterator[tuple[P, NDArray[np.uint32]]]:
        """Yield the rows whose ids have the same hashes as these."""
        # These hashes are never stored, so it does not matter that they change with Polars' version.
        wanted = ids.hash().unique().sort().to_numpy()
        for part in parts:
            if part not in self._sorted:
                own = part.read(["id"])["id"].hash()
                order = own.arg_sort()
                self._sorted[part] = own.gather(order).to_numpy(), order.to_numpy()
            hashes, rows = self._sorted[part]
            starts = np.searchsorted(hashes, wanted)
            hit = hashes.take(starts, mode="clip") == wanted
            if hit.any():
                ends = np.searchsorted(hashes, wanted[hit], "right")
                yield part, np.sort(rows[spans(starts[hit], ends - starts[hit])])

    def admit(self, posts: pl.DataFrame, parts: Sequence[Part], account: Account) -> pl.DataFrame:
        """Return the posts that neither the parts nor an earlier row have, under ids that are free."""
        given = posts.height
        posts = posts.with_columns(_given_id=pl.col("id"))
        unsure = pl.repeat(True, given, eager=True)
        while unsure.any():
            same, other = self._clashes(posts, unsure, parts)
            if other.any():
                posts = set_apart(posts, other)
            posts, unsure = posts.filter(~same), other.filter(~same)
        account.duplicates += given - posts.height
        account.note(
            "{n} {post has|posts have} the id of a different post. Both are kept, the "
            "later with ~ and a code added.",
            int((posts["id"] != posts["_given_id"]).sum()),
        )
        return posts.drop("_given_id")

    def _clashes(
        self, posts: pl.DataFrame, unsure: pl.Series, parts: Sequence[Part]
    ) -> tuple[pl.Series, pl.Series]:
        """Mark the unsure posts whose id is taken: by the same post, and by another."""
        numbered = posts.select(COMPARED).with_row_index("row")
        asking = numbered.filter(unsure)
        holders = [part.read(COMPARED, rows) for part, rows in self.find(asking["id"], parts)]
        same, other = (pl.repeat(False, posts.height, eager=True) for _ in range(2))
        if not holders and posts["id"].n_unique() == posts.height:
            return same, other
        first = pl.concat([*holders, numbered.filter(~unsure), asking], how="diagonal").unique(
            "id", keep="first"
        )
        pairs = asking.join(first, on="id", suffix="_held").filter(
            pl.col("row").ne_missing(pl.col("row_held"))
        )
        other.scatter(differing(pairs)["row"].sort(), True)
        return same.scatter(pairs["row"].sort(), True) & ~other, other
