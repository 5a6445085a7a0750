"""What the readers of archive format 1 made of a row, so that it is known when its file is imported again.

Those readers found fewer columns and mended no texts. The ids that they made up, and their records of
removals, are hashes of what they read, so each row is turned into the few posts that it may have been.
"""

import re
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import product

import polars as pl

from torhid.archive.removals import Removals
from torhid.archive.sameness import is_universal
from torhid.posts import SCHEMA
from torhid.readers import Options, ids
from torhid.readers.columns import LINE, TRACE
from torhid.readers.entities import unescape
from torhid.readers.layouts import TEXT_KEYS, key
from torhid.readers.times import read_times
from torhid.tokens import Mask

GUESSED = ["id", "text", "created_at", "author", "platform"]

#: The columns that were looked for, in order. These lists never change.
_COLUMNS = {
    "id": "id_str tweet_id tweet_id_str status_id id post_id toot_id message_id comment_id video_id uri",
    "time": "created_at timestamp_utc created_utc tweet_created_at tweet_created post_created_at datetime "
    "timestamp created published_at posted_at published create_time created_time tweet_date tweet_time "
    "post_date date time timestamp_ms",
    "clock": "time",
    "author": "screen_name user_screen_name author.username user.username username author_handle "
    "user_handle handle author from_user user author_name author_id user_id",
}
#: A header was looked for in this many lines.
_HEADER_LINES = 30
#: In bytes. The end of a file began at its last letter with an even place.
_LONGEST_END = 100
_ID, _TEXT, _TIME, _AUTHOR = map(pl.col, GUESSED[:4])


def other_options(
    options: Options, caveats: Iterable[str], own_caveats: Iterable[str], stored: Set[str], extra: list[str]
) -> list[Options]:
    """List other options that a file may have been imported with, which format 1 did not record.

    Only the archive's caveats and the file's own tell, and the `stored` columns beside its `extra` ones.
    """
    noted = "\n".join(caveats)
    zones = [None if zone == "UTC" else zone for zone in re.findall(r"taken as ([\w/+-]+)\.", noted)]
    likely = [options, Options(), *(replace(options, timezone=zone) for zone in zones)]
    if "not UTF-8" in (noted if options.encoding else "".join(own_caveats)):
        # Each line was read as the first of these that fitted it.
        likely += [replace(options, encoding=each) for each in ("utf-8", "cp1252", "latin-1")]
    for option in ("text_column", "id_column", "time_column", "author_column"):
        chosen = getattr(options, option)
        # The column that is chosen now was stored as an extra one, so one that was not stored was chosen.
        if chosen and key(str(chosen)) in {key(name.removeprefix("source_")) for name in stored - {*SCHEMA}}:
            unstored = [name.removeprefix("source_") for name in extra if name not in stored]
            likely += [replace(options, **{option: name}) for name in unstored]  # type: ignore[arg-type]
    return [each for place, each in enumerate(likely) if place and each not in likely[:place]]


class OldRowGuesser:
    """Turns the batches of one file into guesses, each with the `place` of its row.

    A guess `is_doubtful` if another post could well be the same: it leaves out what told the row apart.
    """

    def __init__(self, name: str, options: Options, lines: Iterator[pl.DataFrame]) -> None:
        # A value such as {"$date": …} was not understood, though its cell now looks plain.
        self._may_be_wrapped = not re.search(r"\.(?:[ct]sv|txt|xlsx?)\b", name.lower())
        self._options, self._derive = options, ids.Deriver()
        self._lines, self._lines_ahead = lines, pl.DataFrame(schema={LINE: pl.Int64, "text": pl.String})
        self._text_place: int | None = None

    def __call__(self, posts: pl.DataFrame) -> pl.DataFrame:
        now = posts.select("place", *GUESSED, is_doubtful=False)
        if TRACE not in posts.columns:
            # Some kinds of Instagram items were kept without their text, author and time.
            empty = now.filter(platform="instagram").with_columns(text=pl.lit(""))
            bare = empty.with_columns(
                pl.lit(None, SCHEMA[name]).alias(name) for name in ("created_at", "author")
            )
            return pl.concat([now, empty, bare]).with_columns(is_own_id=True)
        cells = posts[TRACE].struct.field("cells").struct.unnest()
        guesses = pl.concat(
            [*self._from_cells(now, cells, posts[TRACE].struct.field("text")), *self._from_lines(now, cells)]
        )
        if self._options.encoding == "latin-1":
            guesses = pl.concat([guesses, *_with_end_decoded_apart(guesses)])
        guesses = guesses.filter(_TEXT.str.contains(r"\S"))
        if not guesses["place"].is_unique().all():
            guesses = guesses.unique(["place", *GUESSED], keep="first", maintain_order=True)
        derived = self._derive(guesses.sort("place", maintain_order=True))
        own = posts["id"].gather(posts["place"].search_sorted(derived["place"]))
        return derived.with_columns(is_own_id=derived["id"] == own)

    def _cell(self, cells: pl.DataFrame, role: str) -> pl.Series:
        named = getattr(self._options, f"{role}_column", None)
        by_key = {
            key(each.name): each for each in reversed(cells.get_columns()) if not each.dtype.is_nested()
        }
        found = (by_key.get(key(name)) for name in ([str(named)] if named else _COLUMNS[role].split()))
        nothing = pl.repeat(None, cells.height, dtype=pl.String, eager=True)
        return next((each for each in found if each is not None and each.count()), nothing)

    def _from_cells(self, now: pl.DataFrame, cells: pl.DataFrame, raw: pl.Series) -> Iterator[pl.DataFrame]:
        """Yield guesses for all rows, the likeliest first. One that had no id is given none."""
        taken, written = ids.as_text(self._cell(cells, "id")), unescape(raw)
        taken = taken.set(taken.str.contains(ids.DAMAGED).fill_null(False), None)
        own = now["id"].set(now["id"].str.starts_with(ids.DERIVED), None)
        author = self._cell(cells, "author").cast(pl.String).str.strip_chars().str.strip_prefix("@")
        # One address among the ids made all rows Bluesky's, whose entities stayed.
        escaped = [raw] if now["id"].str.starts_with("at://").any() else []
        choices = {
            "id": [own, taken, own.clear(len(own)) if self._may_be_wrapped else taken],
            "text": [now["text"], written, *escaped],
            "author": [now["author"], author.replace("", None)],
            "created_at": [now["created_at"], *self._times(cells)],
        }
        for chosen in product(*map(_distinct, choices.values())):
            guess = dict(zip(choices, chosen, strict=True))
            changes = [pl.col(name).ne_missing(guess[name]) for name in ("author", "created_at")]
            is_doubtful = pl.any_horizontal(own.is_not_null(), *changes) & guess["id"].is_null()
            yield now.with_columns(**guess, is_doubtful=is_doubtful)
        # A row was cut at a line break or a separator that had no quotes around it.
        for mark in "\n,":
            cut = now.with_columns(id=taken, text=written.str.split(mark).list.first(), is_doubtful=True)
            yield cut.filter(taken.is_not_null() & written.str.contains(mark, literal=True))

    def _from_lines(self, now: pl.DataFrame, cells: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Yield each row's whole line, as a table with no known header was read, or a piece of it."""
        numbers = cells[LINE].cast(pl.Int64)
        while self._lines_ahead.filter(pl.col(LINE) >= numbers.max()).is_empty():
            if (more := next(self._lines, None)) is None:
                break
            self._lines_ahead = pl.concat([self._lines_ahead, more], how="vertical_relaxed")
        ahead, self._lines_ahead = self._lines_ahead, self._lines_ahead.filter(pl.col(LINE) > numbers.max())
        lines = unescape(numbers.to_frame().join(ahead, on=LINE, how="left", maintain_order="left")["text"])
        bare = now.with_columns(pl.lit(None, SCHEMA[name]).alias(name) for name in GUESSED)
        yield bare.with_columns(text=lines)
        # A plain line such as "text, call or visit" was taken for a header.
        for line in lines.filter(numbers <= _HEADER_LINES).drop_nulls() if cells.width == 2 else ():
            places = [place for place, cell in enumerate(line.split(",")) if key(cell) in TEXT_KEYS]
            if places and self._text_place is None:
                self._text_place = places[0]
        if self._text_place is not None:
            pieces = lines.str.split(",").list.get(self._text_place, null_on_oob=True)
            yield bare.with_columns(text=pieces.str.strip_chars())

    def _times(self, cells: pl.DataFrame) -> Iterator[pl.Series]:
        """Yield the times in either order of day and month, with a clock but not its zone, and unread."""
        written, clock = self._cell(cells, "time"), self._cell(cells, "clock")
        spellings = [written]
        if clock.count() and clock.name != written.name:
            spellings.append(written.cast(pl.String) + " " + clock.cast(pl.String))
        is_plain = (
            written.dtype != pl.String or written.str.contains(r"^\d{4}(?:-\d\d-\d\d[\d :TZ.+-]*|\d*)$").all()
        )
        for each, order in product(spellings, ["mdy"] if is_plain else ["mdy", "dmy"]):
            yield read_times(each, order, self._options.timezone)[0]
        if self._may_be_wrapped or not is_plain:
            yield pl.repeat(None, cells.height, dtype=SCHEMA["created_at"], eager=True)


def _with_end_decoded_apart(guesses: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Yield the last row, given as Latin-1, as UTF-8 up to each place: a file's end was decoded by itself."""
    last = guesses.filter(pl.col("place") == pl.col("place").max())
    for row, name in product(last.iter_slices(1), ("text", "author")):
        data = (row[name].item() or "").encode("latin-1", "replace")
        for cut, encoding in product(
            range(max(0, len(data) - _LONGEST_END), len(data)), ("cp1252", "latin-1")
        ):
            with suppress(UnicodeDecodeError):
                yield row.with_columns(pl.lit(data[:cut].decode() + data[cut:].decode(encoding)).alias(name))


def _distinct(choices: list[pl.Series]) -> list[pl.Series]:
    return [each for place, each in enumerate(choices) if not any(map(each.equals, choices[:place]))]


def _opens_a_quote(text: pl.Expr) -> pl.Expr:
    return text.str.starts_with('"') & (text.str.count_matches('"', literal=True) % 2 == 1)


def agree(*names: str) -> pl.Expr:
    """Say whether a held post has the same of these as its guess, whose columns end in ``_guess``."""
    return pl.all_horizontal(
        pl.col(name).eq_missing(pl.col(f"{name}_guess")) for name in names if name != "id"
    )


def is_guess() -> pl.Expr:
    """Say whether a held post is the one that was guessed under its id, however poorly it was read."""
    guess = pl.col("text_guess")
    swallowed = _opens_a_quote(guess) & _TEXT.str.starts_with(guess.str.slice(1)) & _TEXT.str.contains("\n")
    out_of_place = pl.col("is_doubtful") & agree("text")
    is_cut = _TEXT.str.ends_with("…") & guess.str.starts_with(_TEXT.str.strip_suffix("…"))
    poorer = (
        is_universal(_ID)
        & (agree("text") | is_cut)
        & (
            agree("author")
            | _AUTHOR.is_null()
            | _AUTHOR.str.contains(r"^\d+$") & pl.col("author_guess").is_not_null()
        )
        & (agree("created_at") | _TIME.is_null() | (datetime.now(UTC) < _TIME))
    )
    return agree("text", "author", "created_at") | swallowed | out_of_place | poorer


def had_id(guesses: pl.DataFrame, removals: Removals) -> Mask:
    """Say which guesses were removed, where the record has their id and not their text."""
    # Of the comments that were all given their parent's id, the first had it.
    first = pl.col("is_own_id") | (pl.col("place") == pl.col("place").min().over("id"))
    is_first, swallowed = guesses.select(first & ~_ID.str.starts_with(ids.DERIVED), _opens_a_quote(_TEXT))
    found: Mask = removals.has("id", guesses["id"], is_first) | removals.has("used", guesses["id"], swallowed)
    return found
