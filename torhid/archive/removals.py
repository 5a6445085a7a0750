"""The record of what was removed from an archive for good. It holds hashes, and no id, name or text."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from torhid.archive.index import is_universal, set_apart
from torhid.hashing import hash_strings
from torhid.readers.ids import bare_text

_ID = pl.col("id")
_BASE_ID = _ID.str.replace(r"(?:~[0-9a-f]{16})+$", "")


def author_names(authors: Iterable[str]) -> pl.Series:
    """Spell authors as `names_of_author` does."""
    return (
        pl.Series(list(authors), dtype=pl.String).str.strip_chars().str.strip_prefix("@").str.to_lowercase()
    )


def names_of_author() -> list[pl.Expr]:
    """Give the names by which a post's author can be removed: a Bluesky id holds its author's DID."""
    return [
        pl.col("author").str.strip_prefix("@").str.to_lowercase().alias("name"),
        _ID.str.extract(r"^at://([^/]+)").str.to_lowercase().alias("did"),
    ]


def _keys(kind: str, values: pl.Series) -> NDArray[np.uint64]:
    return hash_strings(f"{kind}:" + values.drop_nulls())


def _id_with_text(posts: pl.DataFrame) -> pl.Series:
    return posts.select(_BASE_ID + " " + bare_text(pl.col("text"))).to_series()


def keys_of_posts(posts: pl.DataFrame) -> NDArray[np.uint64]:
    """Return what recognises these posts later. A row number alone would bar other files' posts too."""
    universal = posts.select(is_universal(_ID)).to_series()
    return np.concatenate(
        [
            _keys("id", posts["id"].filter(universal)),
            _keys("used", posts["id"].filter(~universal)),
            _keys("post", _id_with_text(posts.filter(~universal))),
        ]
    )


def keys_of_names(ids: pl.Series, authors: pl.Series) -> NDArray[np.uint64]:
    """Return what bars these ids and authors, whatever the post."""
    return np.concatenate([_keys("id", ids), _keys("author", authors)])


class Removals:
    """The hashes in a file, sorted."""

    def __init__(self, path: Path | None = None) -> None:
        self.keys: NDArray[np.uint64] = np.fromfile(path, "<u8") if path else np.empty(0, np.uint64)

    def _has(self, kind: str, values: pl.Series) -> NDArray[np.bool_]:
        keys, found = _keys(kind, values), np.zeros(len(values), bool)
        found[values.is_not_null().to_numpy()] = (
            self.keys.take(np.searchsorted(self.keys, keys), mode="clip") == keys
        )
        return found

    def used(self, ids: pl.Series) -> NDArray[np.bool_]:
        """Say which ids were those of posts that are removed."""
        return self._has("used", ids) if len(self.keys) else np.zeros(len(ids), bool)

    def allowed(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Drop the removed posts. A removed post's id is never given to another."""
        if not len(self.keys):
            return posts
        barred = self._has("id", posts["id"]) | self._has("post", _id_with_text(posts))
        for names in posts.select(names_of_author()):
            barred |= self._has("author", names)
        posts = posts.filter(~barred)
        return set_apart(posts, pl.Series(self.used(posts["id"])))
