"""The record of what was removed from an archive for good. It holds hashes, and no id, name or text."""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from torhid.archive.index import base_id, set_apart
from torhid.archive.manifest import Manifest
from torhid.archive.marks import IS_NUMBERED, LONG, NUMBERED, SPOILT, marks_asked, marks_left
from torhid.archive.names import handle, names_of_author
from torhid.archive.sameness import CUT_END, LINK, is_universal
from torhid.archive.stored_part import former_ids
from torhid.errors import TorhidError
from torhid.hashing import hash_strings
from torhid.posts import SCHEMA
from torhid.readers import Account
from torhid.readers.ids import bare_text
from torhid.tokens import Mask

_ID, _TEXT = pl.col("id"), pl.col("text")
_ID_WITH_TEXT = base_id(_ID) + " " + bare_text(_TEXT)
#: What comes before the words of another account, in a retweet or in a quote as minet writes it.
_CREDIT = r'(?:\b[RM]T:? @|[“"]@|« @?)(?<source>[\w.@-]*\w)'
_CARRIED = r"(?::\s*|\s+)(?<text>.*)"
#: A retweet that was cut short is known by its first letters, counted in steps, up to a tweet's old length.
_STEP, _LONGEST_CUT = 8, 136
#: So many letters tell a text from others, under whichever name it is credited.
_TELLING_LETTERS = 32
_TEXT_COLUMN = re.compile("text|body|quot|content|title|caption|message|comment|tweet", re.IGNORECASE)
#: In a key, for a text under any name.
_ANY = "*"


def letters(text: pl.Expr) -> pl.Expr:
    """Reduce a text to what no tool changes: its letters and digits outside links, if it has any."""
    reduced = text.str.replace_all(rf"{LINK}|[\W_]+?", "").str.to_lowercase()
    return pl.when(reduced != "").then(reduced).otherwise(bare_text(text))


def _keys(kind: str, values: pl.Series) -> NDArray[np.uint64]:
    return hash_strings(f"{kind}:" + values.drop_nulls())


def _joined(posts: pl.DataFrame, *fields: pl.Expr) -> pl.Series:
    return posts.select(pl.concat_str(fields, separator=" ")).to_series()


def _marked_text(kind: str) -> pl.Expr:
    """Give what starts a post's marks of this kind."""
    return (_ID_WITH_TEXT if kind == NUMBERED else letters(_TEXT)).alias("text")


def _marks_of(posts: pl.DataFrame, kind: str) -> Iterator[NDArray[np.uint64]]:
    which, marks = marks_left(kind)
    if (chosen := posts.filter(which).with_columns(_marked_text(kind))).height:
        # The first two spare an import from asking for most marks.
        yield from (_keys("kind", pl.Series([kind])), _keys(kind, chosen["text"]))
        yield from (_keys(kind, chosen.select(mark).to_series()) for mark in marks)


def is_retweet() -> pl.Expr:
    """Say which posts only pass on the words of another."""
    return pl.col("is_retweet").fill_null(False) | _TEXT.str.starts_with("RT @")


def credits_in(posts: pl.DataFrame) -> pl.DataFrame:
    """Give the `index` of each post that passes on a `text`, and the `source` that it credits."""
    crediting = posts.select("text").with_row_index().filter(_TEXT.str.contains(_CREDIT))
    # Of a retweet's retweet, both the first and the last credit count.
    chains = crediting.filter(_TEXT.str.count_matches(_CREDIT) > 1)
    found = pl.concat(
        chosen.with_columns(_TEXT.str.extract_groups(f"(?s){skipped}{_CREDIT}{_CARRIED}")).unnest("text")
        for chosen, skipped in ((crediting, ""), (chains, ".*"))
    )
    return found.with_columns(pl.col("source").str.to_lowercase())


class Removals:
    """Sorted hashes, and the posts that they bar."""

    def __init__(self, *keys: NDArray[np.uint64]) -> None:
        self.keys: NDArray[np.uint64] = np.unique(np.concatenate([np.empty(0, np.uint64), *keys]))

    def __or__(self, other: "Removals") -> "Removals":
        return Removals(self.keys, other.keys)

    def __bool__(self) -> bool:
        return bool(len(self.keys))

    def to_bytes(self) -> bytes:
        """Give the content of the record's file."""
        return self.keys.astype("<u8").tobytes()

    @property
    def checksum(self) -> str:
        """That of the record's file."""
        return xxh3_64_hexdigest(self.to_bytes())

    @classmethod
    def of_archive(cls, folder: Path) -> Self:
        """Read an archive's record, and none of its posts."""
        while True:
            manifest = Manifest.load(folder)
            try:
                return cls.listed_in(manifest, folder)
            except FileNotFoundError:
                # A writer may have replaced it since the list was read.
                if manifest == Manifest.load(folder):
                    raise

    @classmethod
    def listed_in(cls, manifest: Manifest, folder: Path) -> Self:
        """Read a record. One in format 1 has no checksum, but was never empty or out of order."""
        if manifest.removed is None:
            return cls()
        path, checksum = folder / "parts" / manifest.removed, manifest.checksums[manifest.removed]
        content = path.read_bytes()
        record = cls(np.frombuffer(content, "<u8", len(content) // 8))
        if not record or record.to_bytes() != content or checksum not in (None, record.checksum):
            raise TorhidError(
                f"{path} is damaged. It keeps removed posts out of the archive: restore it from a copy, or "
                "import into a new archive and remove them again."
            )
        return record

    @classmethod
    def of_names(cls, ids: Iterable[str], authors: Iterable[str]) -> Self:
        """Bar these ids and authors, whatever the post."""
        named = {"id": ids, "author": authors}
        return cls(*(_keys(kind, pl.Series(list(names), dtype=pl.String)) for kind, names in named.items()))

    @classmethod
    def of_posts(cls, posts: pl.DataFrame) -> Self:
        """Bar these very posts. A row number alone would bar other files' posts too."""
        return cls(
            _keys("id", posts.filter(is_universal(_ID))["id"]),
            _keys("used", posts.filter(~is_universal(_ID))["id"]),
            _keys("post", posts.filter(~IS_NUMBERED).select(_ID_WITH_TEXT).to_series()),
            *_marks_of(posts, NUMBERED),
            _keys("former", former_ids(posts)),
        )

    @classmethod
    def of_copies(cls, posts: pl.DataFrame) -> Self:
        """Bar the copies of these posts whose id was spoilt, or was not yet."""
        return cls(*_marks_of(posts, LONG), *_marks_of(posts, SPOILT))

    @classmethod
    def of_texts(cls, posts: pl.DataFrame, shared: Iterable[str] = ()) -> Self:
        """Bar the retweets of these posts. The `shared` `letters` are also those of other people's posts."""
        own = posts.filter(~is_retweet()).select(letters(_TEXT), source=handle()).filter(_TEXT != "")
        is_shared = _TEXT.is_in(pl.Series(list(shared), dtype=pl.String).implode())
        telling = own.filter(~is_shared, _TEXT.str.len_chars() >= _TELLING_LETTERS)
        credited = pl.concat([own, telling.with_columns(source=pl.lit(None, pl.String))])
        source = pl.col("source").fill_null(_ANY)
        keys = [
            _keys("text", own.filter(~is_shared)["text"]),
            _keys("whole", _joined(credited, source, _TEXT)),
        ]
        for length in range(_STEP, _LONGEST_CUT + 1, _STEP):
            credited = credited.filter(_TEXT.str.len_chars() >= length)
            keys.append(_keys("start", _joined(credited, source, _TEXT.str.head(length))))
        return cls(*keys)

    def has(self, kind: str, values: pl.Series, among: pl.Series | None = None) -> Mask:
        """Say which values have a key of this kind. Only those `among` them are looked at."""
        asked = values.is_not_null() if among is None else values.is_not_null() & among
        found = np.zeros(len(values), bool)
        if self and asked.any():
            keys = _keys(kind, values.filter(asked))
            found[asked.to_numpy()] = self.keys.take(np.searchsorted(self.keys, keys), mode="clip") == keys
        return found

    def _among(self, kind: str, values: pl.Series) -> Mask:
        """Do as `has` does, sooner where values repeat."""
        distinct = values.unique()
        return values.is_in(distinct.filter(self.has(kind, distinct)).implode()).fill_null(False).to_numpy()

    def had_id(self, ids: pl.Series) -> Mask:
        """Say which ids were those of posts that are removed."""
        return self.has("id", ids) | self.has("used", ids) | self.has("former", ids)

    def had_post(self, posts: pl.DataFrame) -> Mask:
        """Say which posts were removed under this very id and text."""
        if not self:
            return np.zeros(posts.height, bool)
        return self.has("post", posts.select(_ID_WITH_TEXT).to_series()) | self._marked(posts, NUMBERED)

    def copies(self, posts: pl.DataFrame) -> Mask:
        """Say which posts are removed ones under another id, because one of the two ids is spoilt."""
        return self._marked(posts, LONG) | self._marked(posts, SPOILT)

    def _marked(self, posts: pl.DataFrame, kind: str) -> Mask:
        found = np.zeros(posts.height, bool)
        if self.has("kind", pl.Series([kind])).any():
            which, marks = marks_asked(kind)
            numbered = posts.select("id", "text", "created_at", "author").with_row_index()
            asking = numbered.filter(which).with_columns(_marked_text(kind))
            asking = asking.filter(self.has(kind, asking["text"]))
            for mark in marks if asking.height else ():
                found[asking["index"].to_numpy()] |= self.has(kind, asking.select(mark).to_series())
        return found

    def retweets(self, posts: pl.DataFrame) -> Mask:
        """Say which posts pass on a removed text, or any text of a removed author."""
        carried = credits_in(posts)
        texts = carried.select("source", "text").unique()
        cut = texts.filter(_TEXT.str.contains(CUT_END))
        start = letters(_TEXT.str.replace(CUT_END, ""))
        length = (pl.col("letters").str.len_chars() // _STEP * _STEP).clip(upper_bound=_LONGEST_CUT)
        asking = {
            "whole": texts.with_columns(letters=letters(_TEXT)),
            "start": cut.with_columns(letters=start).with_columns(pl.col("letters").str.head(length)),
        }
        hits = [texts.filter(self._among("author", texts["source"]))]
        for (kind, each), name in product(asking.items(), (pl.col("source"), pl.lit(_ANY))):
            hits.append(each.filter(self.has(kind, _joined(each, name, pl.col("letters")))).drop("letters"))
        barred = carried.join(pl.concat(hits), on=["source", "text"], how="semi")
        uncredited = (
            posts.select("text", "is_retweet")
            .with_row_index()
            .filter("is_retweet", ~_TEXT.str.contains(_CREDIT))
        )
        found = np.zeros(posts.height, bool)
        found[barred["index"].to_numpy()] = True
        found[uncredited["index"].to_numpy()] = self.has(
            "text", uncredited.select(letters(_TEXT)).to_series()
        )
        return found

    def without_quotes(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Empty the cells of other columns, such as ``quoted_text``, that hold a removed text."""
        for column in posts.drop(SCHEMA.names()).select(pl.col(pl.String)):
            if _TEXT_COLUMN.search(column.name):
                cells = column.filter(column.str.len_chars() >= _STEP).unique()
                quotes = cells.filter(self.has("text", pl.select(letters(pl.lit(cells))).to_series()))
                if len(quotes):
                    posts = posts.with_columns(column.set(column.is_in(quotes.implode()), None))
        return posts

    def allowed(self, posts: pl.DataFrame, account: Account, held: Mask | None = None) -> pl.DataFrame:
        """Drop the removed posts. A removed post's id is never given to another.

        Those `held` until now are not the removed post whose row number or made-up id they get.
        """
        if not self:
            return posts
        is_local = ~posts.select(is_universal(_ID)).to_series()
        barred = self.has("id", posts["id"])
        barred[is_local.to_numpy()] |= self.had_post(posts.filter(is_local))
        if held is not None:
            barred &= ~(held & is_local.to_numpy())
        barred |= self.copies(posts) | self.retweets(posts)
        for names in names_of_author(posts):
            barred |= self._among("author", names)
        account.removed += int(barred.sum())
        posts = self.without_quotes(posts.filter(~barred))
        return set_apart(posts, pl.Series(self.has("used", posts["id"], is_local.filter(~barred))))
