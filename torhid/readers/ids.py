"""Ids: cleaning them, telling X's from others, and deriving one where there is none."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from torhid.hashing import hash_strings

#: Starts every id that was derived from a post's content.
DERIVED = "text-"
#: What R, pandas, databases and spreadsheets write in an empty cell. As a text or an author, they are text.
MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "None", "null", "NULL", "<NA>", "-"]
#: An id that a spreadsheet or a float has cut to its first digits.
DAMAGED = r"^\d(?:[.,]\d+[eE]\+?|[eE]\+)\d\d$"

_X_EPOCH_MS = 1_288_834_974_657
_X_TICK = 2**22
# X's ids were serial numbers until November 2010; those that hold a time have 15 digits or more.
_FIRST_TIMED = 10**14
_MASTODON_TICK = 2**16


def as_text(ids: pl.Series) -> pl.Series:
    """Return ids as strings, without the wrapping that tools add to protect them from spreadsheets."""
    if ids.dtype.is_float():
        exact = (ids.abs() < (1e15 if ids.dtype == pl.Float64 else 2**24)) & (ids == ids.floor())
        ids = ids.cast(pl.Int64, strict=False).cast(pl.String).zip_with(exact, ids.cast(pl.String))
    ids = ids.cast(pl.String)
    if not ids.str.contains(r"^[0-9]+$").all():
        ids = ids.str.strip_chars().str.replace(r"""^(?:'(\d+)'?|=?"(\d+)"|x(\d{15,}))$""", "${1}${2}${3}")
        ids = ids.set(ids.is_in(MISSING), None)
        if ids.str.contains(rf"^\d+\.0$|{DAMAGED}").all():
            ids = ids.str.strip_suffix(".0")
    return ids


def x_time(ids: pl.Expr) -> pl.Expr:
    """Return the time that each of X's ids holds, or null for what cannot be such an id.

    >>> str(pl.select(x_time(pl.lit("1612345678901234567"))).item().date())
    '2023-01-09'
    """
    number = ids.cast(pl.Int64, strict=False)
    time = ((number // _X_TICK + _X_EPOCH_MS) * 1000).cast(pl.Datetime("us", "UTC"))
    return pl.when(number >= _FIRST_TIMED, time < datetime.now(UTC) + timedelta(days=1)).then(time)


def look_like_x(ids: pl.Series) -> bool:
    """Say whether ids of no stated platform can only be X's."""
    present = ids.drop_nulls()
    if present.is_empty() or pl.select(x_time(pl.lit(present)).is_null().mean()).item() > 0.05:
        return False
    numbers = present.cast(pl.Int64, strict=False).drop_nulls().to_numpy()
    if numbers.max() < datetime.now(UTC).timestamp() * 1000 * _MASTODON_TICK:
        return False
    # X's last 12 bits count the posts of one millisecond on one machine, so they are nearly always small.
    return len(np.unique(numbers // _X_TICK)) < 20 or bool(np.median(numbers % 4096) < 512)


def look_rounded(ids: pl.Series) -> bool:
    """Say whether long ids have zeros past their 15th digit, as a spreadsheet leaves them."""
    long = ids.filter(ids.str.len_bytes() >= 18).head(1000)
    return len(long) > 1 and bool(long.str.contains(r"^\d{15}0+$").all())


def bare_text(text: pl.Expr) -> pl.Expr:
    """Take from a text what differs between copies of one post: outer spaces and the kind of line end."""
    return text.str.strip_chars().str.replace_all("\r\n?", "\n")


def content_hashes(posts: pl.DataFrame) -> NDArray[np.uint64]:
    """Hash each post's text, author and time."""
    fields = [
        bare_text(pl.col("text")),
        pl.col("author"),
        pl.col("created_at").dt.epoch("us").cast(pl.String),
    ]
    joined = pl.concat_str([each.fill_null("") for each in fields], separator="\x1f")
    return hash_strings(posts.select(joined).to_series())


def hexadecimal(hashes: NDArray[np.uint64]) -> pl.Series:
    """Write each hash as 16 characters."""
    big_endian = pa.py_buffer(hashes.astype(">u8").tobytes())
    return pl.Series(pa.Array.from_buffers(pa.binary(8), len(hashes), [None, big_endian])).bin.encode("hex")


class Deriver:
    """Gives ids to the posts of one file that have none, batch by batch.

    An id is made of the text, author, time and the row's number among identical rows, so the file's order
    and name do not matter. Equal comments `under` different posts, as that column tells, are not identical.
    """

    def __init__(self) -> None:
        self._seen: list[NDArray[np.uint64]] = []

    def __call__(self, posts: pl.DataFrame, under: str | None = None) -> pl.DataFrame:
        lacking = posts["id"].is_null()
        if not lacking.any():
            return posts
        content = posts.filter(lacking)
        if under and under in content.columns:
            text = pl.concat_str(as_text(content[under]), bare_text(pl.col("text")), ignore_nulls=True)
            content = content.with_columns(text=text)
        hashes = content_hashes(content)
        order = np.argsort(hashes, kind="stable")
        ordered = hashes[order]
        before = np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
        for earlier in self._seen:
            before += np.searchsorted(earlier, ordered, "right") - np.searchsorted(earlier, ordered)
        self._remember(ordered)
        twins = np.empty_like(before)
        twins[order] = before
        numbered = DERIVED + hexadecimal(hashes) + "-" + pl.Series(twins + 1).cast(pl.String)
        return posts.with_columns(posts["id"].clone().scatter(lacking.arg_true(), numbered))

    def _remember(self, ordered: NDArray[np.uint64]) -> None:
        # Merging runs of like size keeps their number logarithmic.
        while self._seen and len(self._seen[-1]) <= len(ordered):
            ordered = np.sort(np.concatenate([self._seen.pop(), ordered]), kind="stable")
        self._seen.append(ordered)
