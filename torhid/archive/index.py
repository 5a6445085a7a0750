"""Telling new posts from those that an archive has, and keeping its ids unique."""

from collections.abc import Iterable, Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from numpy.typing import NDArray

from torhid.archive.part import PART_SIZE, Part
from torhid.readers import Account
from torhid.readers.ids import bare_text, content_hashes, hexadecimal
from torhid.tokens import spans

#: A table with hundreds of columns gets parts of fewer posts.
PART_BYTES = 128_000_000

_COMPARED = ["id", "text", "created_at", "author", "platform"]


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


def is_universal(ids: pl.Expr) -> pl.Expr:
    """Say which ids name one post wherever they are met, unlike a row number or a rounded id."""
    return ids.str.contains(r"^(?:[a-z]+:\S{8,}|\d{15,}(?:_\d+)?)$") & ~ids.str.contains(r"^\d{15}0+$")


def set_apart(posts: pl.DataFrame, which: pl.Series) -> pl.DataFrame:
    """Give these posts, whose ids name other posts, ids that depend on their content."""
    chosen = posts.filter(which)
    labelled = chosen.with_columns(pl.concat_str("text", "platform", ignore_nulls=True))
    renamed = chosen["id"] + "~" + hexadecimal(content_hashes(labelled))
    return posts.with_columns(posts["id"].clone().scatter(which.arg_true(), renamed))


def _same_post() -> pl.Expr:
    """Compare two posts with one id. The columns of the earlier end in ``_held``."""

    def agree(name: str, if_unknown: bool) -> pl.Expr:
        return (pl.col(name) == pl.col(f"{name}_held")).fill_null(if_unknown)

    text, text_held = (bare_text(pl.col(name)) for name in ("text", "text_held"))
    identical = (text == text_held) & agree("author", True) & agree("created_at", True)
    edited = is_universal(pl.col("id")) & (
        agree("author", False) | pl.col("id").str.contains(":", literal=True)
    )
    return agree("platform", True) & (identical | edited)


def _same_words() -> pl.Expr:
    """Say whether one text is the other, as another tool cut, cleaned or decoded it."""
    first, second = (
        pl.col(name)
        .str.replace_all(r"https?://\S*|\S*…", "")
        .str.to_lowercase()
        .str.extract_all(r"\w+")
        .list.unique()
        for name in ("text", "text_held")
    )
    shared = first.list.set_intersection(second).list.len()
    alike = shared >= 0.7 * pl.min_horizontal(first.list.len(), second.list.len())
    return (
        is_universal(pl.col("id")) & (pl.col("platform") == pl.col("platform_held")).fill_null(True) & alike
    )


class Index:
    """Finds ids in parts. It keeps twelve bytes for each post of each part that is still in use."""

    def __init__(self) -> None:
        self._sorted: WeakKeyDictionary[Part, tuple[NDArray[np.uint64], NDArray[np.uint32]]] = (
            WeakKeyDictionary()
        )

    def find(self, ids: pl.Series, parts: Sequence[Part]) -> Iterator[tuple[Part, NDArray[np.uint32]]]:
        """Yield each part that has some of these ids, with their rows."""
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
                found = np.sort(rows[spans(starts[hit], ends - starts[hit])])
                yield part, found[part.read(["id"], found)["id"].is_in(ids.implode()).to_numpy()]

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
        numbered = posts.select(_COMPARED).with_row_index("row")
        asking = numbered.filter(unsure)
        holders = [part.read(_COMPARED, rows) for part, rows in self.find(asking["id"], parts)]
        same, other = (pl.repeat(False, posts.height, eager=True) for _ in range(2))
        if not holders and posts["id"].n_unique() == posts.height:
            return same, other
        first = pl.concat([*holders, numbered.filter(~unsure), asking], how="diagonal").unique(
            "id", keep="first"
        )
        pairs = asking.join(first, on="id", suffix="_held").filter(
            pl.col("row").ne_missing(pl.col("row_held"))
        )
        differing = pairs.filter(~_same_post()).filter(~_same_words())
        other.scatter(differing["row"].sort(), True)
        return same.scatter(pairs["row"].sort(), True) & ~other, other
