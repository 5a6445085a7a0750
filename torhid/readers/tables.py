"""A table of any tool, mapped batch by batch onto the post schema."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial, reduce
from operator import or_

import polars as pl

from torhid.posts import SCHEMA
from torhid.readers import ids, likeness
from torhid.readers.columns import LINE, TRACE, Columns
from torhid.readers.delimited import BROKEN_ROW
from torhid.readers.entities import unescape
from torhid.readers.guesses import NO_TITLE
from torhid.readers.layouts import OWN, TEXT_KEYS, UNESCAPED_PLATFORMS, filled, key
from torhid.readers.options import MAX_TEXT, NoPostsError, Reading, flag
from torhid.readers.repairs import repaired
from torhid.readers.table_times import TableTimes
from torhid.readers.tags import listed, with_tags
from torhid.spreadsheet import restore

#: Columns that torhid's results add. A table's own columns of these names are kept as ``source_NAME``.
RESULT_COLUMNS = ("hashtags", "score", "reason")

_JSON = json.JSONEncoder(default=str, ensure_ascii=False, separators=(",", ":"), skipkeys=True)
_NOTHING = pl.lit(None, pl.String)
# What Reddit leaves in place of a text or an author.
_TAKEN_DOWN = ["[removed]", "[deleted]"]


class TableMapper:
    """Maps the batches of one file. `again` reads them anew, for dates that only a later row explains.

    Attributes
    ----------
    guess_text : bool
        Whether a column may be taken for the text by its cells alone.
    columns : Columns, optional
        Those of the last batch.
    """

    def __init__(self, reading: Reading, again: Callable[[], Iterable[pl.DataFrame]]) -> None:
        self._reading, self._again = reading, again
        self._times = TableTimes(reading, self._with_columns_again)
        self._told_platform: str | None = None
        self._has_seen_ids = False
        self.guess_text = True
        self.columns: Columns | None = None

    def _with_columns_again(self) -> Iterator[tuple[pl.DataFrame, Columns]]:
        for table in map(restore, self._again()):
            with suppress(NoPostsError):
                yield table, Columns(table, self._reading, self.columns)

    def __call__(self, table: pl.DataFrame) -> pl.DataFrame:
        """Return a batch's posts. Missing and damaged ids are null."""
        table = restore(table)
        columns = self.columns = Columns(table, self._reading, self.columns, self.guess_text)
        table, text = self._rows_with_text(table, columns)
        own = columns.layout is OWN

        def cells(role: str) -> pl.Expr:
            name = columns.named.get(role)
            return pl.col(name).cast(pl.String) if name else _NOTHING

        def word(role: str) -> pl.Expr:
            return cells(role).replace("", None) if own else cells(role).str.strip_chars().replace("", None)

        identity = self._ids(table, columns)
        author = columns.named.get("author")
        numbered = author and table[author].dtype.is_float()
        posts = table.select(
            id=identity,
            text=text,
            created_at=self._times(table, columns),
            author=ids.as_text(table[author]) if author and numbered else word("author"),
            lang=pl.when(filled(word("lang"))).then(word("lang")),
            platform=self._platform(word("platform"), identity, columns),
            is_retweet=_truth(cells("is_retweet")),
            tags=_tags(table, own),
        )
        if not own:
            posts = self._tidied(posts, table, columns, cells("original"))
        if self._reading.traced:
            usual = [name for name in columns.texts if name == columns.texts[0] or key(name) in TEXT_KEYS]
            text_cell = pl.coalesce(pl.col(usual).cast(pl.String))
            written = pl.struct(cells=pl.struct(pl.all()), text=text_cell)
            posts = posts.with_columns(table.select(written.alias(TRACE)))
        used = [*columns.used_up, LINE]
        if own or table.schema.get("tags") == SCHEMA["tags"]:
            used += ["tags", *(RESULT_COLUMNS if own else ())]
        return posts.hstack(_extras(table.drop(used, strict=False)))

    def _platform(self, cell: pl.Expr, identity: pl.Series, columns: Columns) -> pl.Expr:
        stated = cell.fill_null(pl.lit(self._reading.options.platform, pl.String))
        if columns.layout is OWN:
            return stated
        # Told once, so that a short last batch cannot be taken for another platform's.
        if not self._has_seen_ids:
            self._told_platform, self._has_seen_ids = columns.platform(identity), identity.count() > 0
        by_address = pl.when(identity.str.starts_with("at://")).then(pl.lit("bluesky"))
        return _platform_name(pl.coalesce(stated, by_address, pl.lit(self._told_platform, pl.String)))

    def _rows_with_text(self, table: pl.DataFrame, columns: Columns) -> tuple[pl.DataFrame, pl.Series]:
        choices = [pl.col(name).cast(pl.String) for name in columns.texts]
        if len(choices) > 1:
            choices = [pl.when(filled(each)).then(each) for each in choices] + choices
        text = table.select(text=pl.coalesce(choices)).to_series()
        if columns.layout is not OWN and (taken_down := _is_one_of(text, _TAKEN_DOWN)).any():
            text = text.set(taken_down, None)
        if name := columns.named.get("title"):
            title = table[name].cast(pl.String).replace(NO_TITLE, None)
            parts = [
                pl.when(filled(pl.lit(each))).then(each) for each in (title, text.set(text == title, None))
            ]
            joined = pl.select(pl.concat_str(parts, separator="\n\n", ignore_nulls=True)).to_series()
            text = joined.zip_with(joined != "", text).rename("text")
        is_post = text.str.contains(r"\S").fill_null(False)
        if name := columns.named.get("id"):
            identity = table[name].cast(pl.String)
            # Our own tables hold only posts, and one with only a picture has an empty text.
            is_post |= identity.is_not_null() & (columns.layout is OWN)
            # In files joined end to end, the header comes again.
            is_post &= ~((identity == name) & _is_one_of(text, columns.texts)).fill_null(False)
        self._reading.account.not_posts += int((~is_post).sum())
        faults = {}
        if (text.str.len_bytes() > MAX_TEXT).any():
            faults[f"its text has over {MAX_TEXT:,} characters"] = text.str.len_chars() > MAX_TEXT
        if name and columns.layout is not OWN:
            worded = identity.str.contains(r"^\D\S*\s+\S")
            if worded.any() and likeness.share(identity.head(100), r"^\d+$") >= 0.5:
                faults[BROKEN_ROW] = worded
        for reason, faulty in faults.items():
            for line in table[LINE].filter(faulty & is_post):
                self._reading.reject(line, reason)
            is_post &= ~faulty.fill_null(False)
        if not is_post.all():
            table, text = table.filter(is_post), text.filter(is_post)
        return table, text.fill_null("")

    def _ids(self, table: pl.DataFrame, columns: Columns) -> pl.Series:
        if "id" not in columns.named:
            return pl.repeat(None, table.height, dtype=pl.String, eager=True)
        given = table[columns.named["id"]]
        identity = (
            given.replace("", None)
            if columns.layout is OWN and given.dtype == pl.String
            else ids.as_text(given)
        )
        if parent := columns.named.get("parent"):
            # Among comments, a row with no id of a comment is the post itself.
            identity = identity.fill_null(ids.as_text(table[parent]))
        damaged = identity.str.contains(ids.DAMAGED).fill_null(False)
        if given.dtype.is_float():
            damaged |= (given.abs() >= 1e15).fill_null(False) & given.is_not_nan()
        self._reading.account.note(
            "{n} {id was|ids were} damaged by a spreadsheet or a float, as in 1.61235E+18. Such posts are "
            "kept, under ids derived from their text, author and time.",
            int(damaged.sum()),
        )
        if ids.look_rounded(identity):
            self._reading.account.note(
                "{n} long ids end in zeros, as if a spreadsheet had rounded them, and may not "
                "find the posts online.",
                identity.count(),
            )
        return identity.set(damaged, None)

    def _tidied(
        self, posts: pl.DataFrame, table: pl.DataFrame, columns: Columns, original: pl.Expr
    ) -> pl.DataFrame:
        """Give whole, unescaped texts, and times from X's ids."""

        def column(name: str) -> pl.Expr:
            return (
                pl.col(columns.by_key[key(name)]).cast(pl.String) if key(name) in columns.by_key else _NOTHING
            )

        text = pl.lit(posts["text"])
        if columns.layout.rewrite:
            posts = posts.with_columns(table.select(**columns.layout.rewrite(text, column)))
        if "original" in columns.named:
            whole = text.str.extract(r"^(RT @\w+: )").fill_null("") + original
            posts = posts.with_columns(
                table.select(text=pl.when(filled(original)).then(whole).otherwise(text))
            )
        plain = posts["platform"].is_in(UNESCAPED_PLATFORMS).fill_null(False)
        from_id = pl.when(pl.col("platform") == "x").then(ids.x_time(pl.col("id")))
        timed = posts["created_at"].count()
        # A user who names the encoding has said what the letters are.
        mend = partial(repaired, twice_encoded=not self._reading.options.encoding)
        mended, author = (
            mend(posts["text"]),
            pl.lit(mend(posts["author"]) if "author" in columns.named else posts["author"]),
        )
        posts = posts.with_columns(
            text=mended.zip_with(plain, unescape(mended)),
            author=pl.when(~author.is_in(_TAKEN_DOWN)).then(author.str.strip_prefix("@")),
            is_retweet=pl.coalesce("is_retweet", mended.str.starts_with("RT @")),
            created_at=pl.coalesce("created_at", from_id) if timed < posts.height else "created_at",
        )
        self._reading.account.note(
            "{n} {time comes|times come} from the ids, taken as X's. If they are not X's, say so with "
            f"{flag('platform')}.",
            posts["created_at"].count() - timed,
        )
        stated = table[columns.hashtags] if columns.hashtags else None
        if stated is not None:
            stated = listed(mend(_plain(stated).cast(pl.String)))
        return with_tags(posts, stated)


def _is_one_of(texts: pl.Series, few: list[str]) -> pl.Series:
    # Sooner than `is_in`, which hashes every text.
    return reduce(or_, (texts.eq_missing(each) for each in few))


def _platform_name(written: pl.Expr) -> pl.Expr:
    name = written.str.to_lowercase().str.strip_suffix(".com")
    return name.replace({"twitter": "x", "twitter/x": "x", "x/twitter": "x", "bsky": "bluesky"})


def _truth(written: pl.Expr) -> pl.Expr:
    meanings = dict.fromkeys(["true", "t", "yes", "1", "1.0"], True) | dict.fromkeys(
        ["false", "f", "no", "0", "0.0"], False
    )
    return (
        written.str.strip_chars()
        .str.to_lowercase()
        .replace_strict(meanings, default=None, return_dtype=pl.Boolean)
    )


def _tags(table: pl.DataFrame, own: bool) -> pl.Expr:
    kind = table.schema.get("tags")
    if kind == SCHEMA["tags"]:
        return pl.col("tags")
    if own and kind == pl.String:
        words = pl.col("tags").str.extract_all(r'[^\s\[\]",]+')
        return pl.when(words.list.len() > 0).then(words)
    return pl.lit(None, SCHEMA["tags"])


def _extras(table: pl.DataFrame) -> list[pl.Series]:
    """Keep the other columns, as plain values that any export can hold."""
    extras = []
    for column in table:
        name = column.name
        if name.startswith("column_") and not column.count():
            continue
        while name in SCHEMA or name in RESULT_COLUMNS or (name != column.name and name in table.columns):
            name = f"source_{name}"
        extras.append(_plain(column).rename(name))
    return extras


def _plain(column: pl.Series) -> pl.Series:
    kind = column.dtype
    if kind.is_nested() or kind == pl.Object:
        return pl.Series([as_cell(value) for value in column.to_list()], dtype=pl.String)
    if isinstance(kind, pl.Datetime) and kind.time_zone:
        return column.dt.convert_time_zone("UTC")
    if kind == pl.Binary:
        return column.bin.encode("hex")
    # With a blank among them, pandas would make floats of long numbers, such as other posts' ids.
    if kind in (pl.Categorical, pl.Enum) or (
        kind.is_integer() and (column.cast(pl.Float64).abs() >= 1e15).any()
    ):
        return column.cast(pl.String)
    return column


def as_cell(value: object) -> str | None:
    """Write any value as text; a list or an object as JSON."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dict | list | bool):
        return _JSON.encode(value)
    return str(value)
