"""Telling whether equal rows of two files, with no id and no exact time, are one post or two.

A row such as "Amen" cannot tell. The rows around it can: files that overlap share many, and others share few.
"""

from collections.abc import Sequence

import polars as pl

from torhid.archive.index import Index, base_id
from torhid.archive.part import Part
from torhid.hashing import hash_strings
from torhid.readers import Account
from torhid.readers.ids import DERIVED, hexadecimal

#: A file with this share of known rows is a copy of an earlier one, or a selection from it.
_NEARLY_ALL = 0.8
#: Two unrelated files do not share this many rows that stand together in one of them.
_STRETCH = 12
_ID, _TIME = pl.col("id"), pl.col("created_at")


def is_unmarked(posts: pl.DataFrame) -> pl.Series:
    """Say which posts have nothing that another with the same text would lack."""
    is_vague = _TIME.is_null() | (pl.col("author").is_null() & (_TIME.dt.epoch("s") % 1800 == 0))
    return posts.select(_ID.str.starts_with(DERIVED) & is_vague).to_series()


def lookalikes_apart(
    posts: pl.DataFrame, index: Index, earlier: Sequence[Part], account: Account
) -> pl.DataFrame:
    """Give new ids to those posts of one file that equal `earlier` ones only by chance."""
    unmarked = posts["id"].filter(is_unmarked(posts))
    found = list(index.find(unmarked, earlier)) if len(unmarked) else []
    if not found:
        return posts
    repeats = pl.concat(part.read(["id"], rows)["id"] for part, rows in found).unique()
    if len(repeats) >= _NEARLY_ALL * len(unmarked):
        return posts
    for part, _ in found:
        repeats = repeats.filter(~repeats.is_in(_overlap(posts["id"], part.read(["id"])["id"]).implode()))
    account.note(
        "{n} {row has|rows have} no id or exact time, and the text of a post in another file. Both are kept, "
        "since the rows around them differ.",
        len(repeats),
    )
    code = hexadecimal(hash_strings(unmarked.str.join())).item()
    return posts.with_columns(id=pl.when(_ID.is_in(repeats.implode())).then(_ID + f"~{code}").otherwise(_ID))


def _overlap(ids: pl.Series, held: pl.Series) -> pl.Series:
    """List the ids that have one neighbour in both, or lie in a stretch of `held` that `ids` has whole."""
    new, old = (
        each.to_frame("id").select(base_id(_ID)).with_columns(next=_ID.shift(-1)) for each in (ids, held)
    )
    # Equal rows are numbered, so those follow each other in any file.
    content, next_content = (each.str.replace(r"-\d+$", "") for each in (_ID, pl.col("next")))
    pairs = new.join(old, on=["id", "next"], how="semi").filter(content != next_content)
    is_shared = _ID.is_in(new["id"].implode())
    stretches = old.filter(
        is_shared,
        content.n_unique().over(is_shared.rle_id()) >= pl.min_horizontal(_STRETCH, content.n_unique()),
    )
    return pl.concat([pairs["id"], pairs["next"], stretches["id"]])
