"""Finding what an earlier import made of a file's rows, so that importing it again corrects those posts.

Nothing is kept of the files that were imported, since they are moved, saved again and added to. The file is
read with each set of options that the archive has seen. A row is the post that it then gives, if the archive
has exactly that post from those options.
"""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import Any, Protocol, cast

import numpy as np
import polars as pl

from torhid.archive import format_1
from torhid.archive.folder import Folder
from torhid.archive.index import base_id, in_parts, set_apart
from torhid.archive.lookalikes import is_unmarked
from torhid.archive.stored_part import FORMER_IDS, READING
from torhid.errors import TorhidError
from torhid.posts import SCHEMA
from torhid.readers import Account, Options
from torhid.readers.columns import LINE, TRACE
from torhid.readers.ids import DERIVED
from torhid.readers.options import NoPostsError

_HELD = {**SCHEMA, READING: pl.Int32(), FORMER_IDS: pl.List(pl.String)}
#: What options change in a post. Hashes of them are compared, so that no text is held in memory.
_FIELDS = ["id", "text", "created_at", "author", "platform", "tags"]
_HASHED = [f"{name} hash" for name in _FIELDS]
#: A row is known by its line, and its turn among the posts of lines with that number, as in several sheets.
_ROW, _TURN = ["line", "turn"], pl.int_range(pl.len()).over("line").alias("turn")
#: A doubtful match counts if half of this many rows around it match too.
_NEIGHBOURS = 21
#: A file whose posts take more memory is read once more in place of being kept.
_KEPT_BYTES = 250_000_000


class File(Protocol):
    """What is imported. See `torhid.archive.inputs.Input`."""

    @property
    def name(self) -> str: ...

    def batches(self, options: Options, account: Account) -> Iterator[pl.DataFrame]: ...

    def traced(self, options: Options, account: Account) -> Iterator[pl.DataFrame]: ...

    def lines(self, options: Options) -> Iterator[pl.DataFrame]: ...


def recorded(options: Options) -> dict[str, Any]:
    """Give options as a manifest holds them."""
    given = {name: value for name, value in asdict(options).items() if value is not None}
    return given | ({"header": options.column_names} if options.column_names else {})


class _Present:
    """A file as it is read now: its account and columns, hashes of its `rows`, and its posts if they fit."""

    def __init__(self, account: Account) -> None:
        self.account, self.columns, self._bytes = account, dict[str, None](), 0.0
        self.rows, self.batches = list[pl.DataFrame](), list[pl.DataFrame]()

    def add(self, batch: pl.DataFrame, hashes: pl.DataFrame) -> None:
        self.columns |= dict.fromkeys(batch.columns)
        self.rows.append(hashes)
        self._bytes += batch.estimated_size()
        self.batches = [*self.batches, batch] if self._bytes < _KEPT_BYTES else []


class Corrections:
    """What importing a file with some options changes in the posts that it gave before.

    Attributes
    ----------
    stale : Series
        The ids of the posts that must make way.
    stale_caveats : Counter
        What was noted of them.
    """

    def __init__(self, file: File, options: Options, folder: Folder) -> None:
        self._file, self._options, self._folder = file, options, folder
        self.stale, self.stale_caveats = pl.Series(dtype=pl.String), Counter[str]()
        self._rows: pl.DataFrame | None = None
        self._corrected = 0
        self._present: _Present | None = None
        # The import itself skips or refuses a file with no posts.
        with suppress(NoPostsError):
            self._find_changes()

    def _find_changes(self) -> None:
        accounts, matches = list[Account](), []
        for options, reading in self._earlier_readings():
            if (found := self._matches(options, reading, account := Account())) is not None:
                matches.append(found.with_columns(earlier=len(accounts), is_format_1=reading is None))
                accounts.append(account)
        if matches:
            changed = self._compare(
                pl.concat(matches), pl.concat(self._as_read_now().rows).with_columns(_TURN)
            )
            for number in changed["earlier"].unique():
                self.stale_caveats += accounts[number].caveats

    def _earlier_readings(self) -> Iterator[tuple[Options, int | None]]:
        """Yield the options that the file may have had, with their numbers. None is that of format 1."""
        manifest = self._folder.manifest
        for number, reading in enumerate(manifest.readings):
            if reading != recorded(self._options):
                yield Options(**reading), number
        if manifest.from_format_1:
            yield self._options, None
            now, stored = self._as_read_now(), {name for part in self._folder.parts for name in part.columns}
            extra = [name for name in now.columns if name not in SCHEMA]
            others = format_1.other_options(
                self._options, manifest.caveats, now.account.caveats, stored, extra
            )
            yield from ((each, None) for each in others)

    def _read(self, options: Options, account: Account) -> Iterator[pl.DataFrame]:
        """Yield the file's posts, each with its `place` and `line`. Note them if the options are today's."""
        start, present = 0, _Present(account)
        for batch in self._file.traced(options, account):
            posts = batch.select(pl.selectors.by_name(*SCHEMA, TRACE, require_all=False))
            posts = posts.with_row_index("place", start).with_columns(line=_lines(batch))
            start += posts.height
            if options == self._options:
                present.add(batch.drop(TRACE, strict=False), posts.select("place", "line", *_hashes()))
            yield posts
        if options == self._options:
            self._present = present

    def _as_read_now(self) -> _Present:
        if self._present is None:
            deque(self._read(self._options, Account()), maxlen=0)
        return cast(_Present, self._present)

    def _matches(self, options: Options, reading: int | None, account: Account) -> pl.DataFrame | None:
        """Find the rows that, read so, are held or were removed. A `reading` of None is that of format 1."""
        guess = format_1.OldRowGuesser(self._file.name, options, self._file.lines(options))
        lines, found = [], []
        try:
            for posts in self._read(options, account):
                lines.append(posts.select("line", had_text=_had_text(posts)))
                found += (
                    self._known_in_format_1(posts, guess)
                    if reading is None
                    else [self._known(_as_they_are(posts), reading)]
                )
        except TorhidError:
            # Then it was not imported with these options.
            return None
        if not any(map(len, found)):
            return None
        rows = pl.concat(lines).with_columns(_TURN)
        known = pl.concat(found, how="diagonal").sort("is_doubtful", maintain_order=True)
        is_known = pl.Series(np.isin(np.arange(rows.height), known["place"].to_numpy()), dtype=pl.Float32)
        # A row that gave no post then says nothing about those around it.
        is_known = is_known.set(~rows.drop_in_place("had_text") & (is_known == 0), None)
        around = is_known.rolling_mean(_NEIGHBOURS, center=True, min_samples=1).gather(known["place"])
        sure = known.filter(pl.col("id").is_null() | ~pl.col("is_doubtful") | (around >= 0.5))
        return sure.hstack(rows[sure["place"]]).drop("place")

    def _known_in_format_1(self, posts: pl.DataFrame, guess: format_1.OldRowGuesser) -> list[pl.DataFrame]:
        """Guess, which is slow, only at the rows that are not held as they are read now."""
        held = self._held_as(posts.select("place", *format_1.GUESSED, is_doubtful=False), None)
        if held.height == posts.height:
            return [held]
        # A made-up id counts the equal rows before it, so those are guessed at together.
        held = held.filter(~pl.col("id").str.starts_with(DERIVED))
        others = posts.filter(~pl.col("place").is_in(held["place"].implode()))
        return [held, self._known(guess(others), None)]

    def _known(self, guesses: pl.DataFrame, reading: int | None) -> pl.DataFrame:
        """Give the held post that each guess is, or nulls for one that was removed. Leave out the others."""
        found = self._held_as(guesses, reading)
        clashed = pl.concat(
            [pl.Series(dtype=pl.String), *(part.ids_set_apart for part in self._folder.parts)]
        )
        others = guesses.filter(pl.col("id").is_in(clashed.implode())).join(
            found, on="place", how="anti", maintain_order="left"
        )
        renamed = set_apart(others, pl.repeat(True, others.height, eager=True))
        set_aside = [self._held_as(renamed, reading)] if renamed.height else []
        was_removed = self._folder.removals.had_post(guesses)
        if reading is None:
            was_removed |= format_1.had_id(guesses, self._folder.removals)
        removed = guesses.filter(was_removed).select("place", "is_doubtful")
        return pl.concat([found, *set_aside, removed], how="diagonal")

    def _held_as(self, guesses: pl.DataFrame, reading: int | None) -> pl.DataFrame:
        held = self._folder.held(guesses["id"], _HELD).filter(pl.col(READING).eq_missing(reading))
        pairs = held.join(guesses, on="id", suffix="_guess", maintain_order="right")
        same = format_1.is_guess() if reading is None else format_1.agree(*format_1.GUESSED)
        return pairs.filter(same).select("place", "is_doubtful", "id", FORMER_IDS, *_hashes())

    def _compare(self, matches: pl.DataFrame, present: pl.DataFrame) -> pl.DataFrame:
        """Note the fate of each row as it is read now, and return the matches whose posts have changed."""
        # A post that is held was not removed, whatever else its row resembles.
        paired = (
            matches.sort(pl.col("id").is_null(), maintain_order=True)
            .filter(pl.col("id").is_null() | pl.col("id").is_first_distinct())
            .unique(_ROW, keep="first")
            .join(present, on=_ROW, how="left", suffix=" now")
        )
        # What this file leaves unknown, another may have told, unless this file is known to have told it.
        news = [
            pl.col(f"{each} now").ne_missing(pl.col(each))
            & (pl.col(f"{each} now").is_not_null() | (~pl.col("is_format_1") & (each != "tags hash")))
            for each in _HASHED
        ]
        changed = paired.filter(
            pl.col("id").is_not_null(), pl.any_horizontal(pl.col("place").is_null(), *news)
        )
        self.stale = changed["id"]
        former = pl.concat_list(pl.col(FORMER_IDS).fill_null([]), "id").list.unique().alias(FORMER_IDS)
        fates = [
            changed.select("place", former),
            paired.filter(~pl.col("id").is_in(self.stale.implode()).fill_null(False)).select(
                "place", is_removed=pl.col("id").is_null()
            ),
        ]
        self._rows = pl.concat(fates, how="diagonal").drop_nulls("place")
        return changed

    def applied(self, account: Account) -> Iterator[pl.DataFrame]:
        """Yield the file's posts that are neither removed nor held, the corrected with their former ids."""
        start = 0
        batches = self._file.batches(self._options, account)
        if self._present and self._present.batches:
            account.include(self._present.account)
            batches = iter(self._present.batches)
        for batch in in_parts(batches):
            if self._rows is None:
                yield self._folder.removals.allowed(batch, account)
                continue
            places = pl.int_range(start, start := start + batch.height, dtype=pl.UInt32, eager=True)
            fates = places.to_frame("place").join(self._rows, on="place", how="left", maintain_order="left")
            is_removed = fates["is_removed"].fill_null(False)
            # Unmarked rows go on, since they tell whether the rows around them are known.
            is_held = (~fates["is_removed"]).fill_null(False) & ~is_unmarked(batch)
            account.removed += int(is_removed.sum())
            account.duplicates += int(is_held.sum())
            posts = batch.with_columns(fates[FORMER_IDS]).filter(~is_removed & ~is_held)
            posts = self._folder.removals.allowed(posts, account, posts[FORMER_IDS].is_not_null().to_numpy())
            self._corrected += posts[FORMER_IDS].count()
            yield posts

    def report(self, account: Account) -> None:
        """Count the corrected posts as ones that were there already, and say how many they are."""
        corrected = min(self._corrected, account.kept)
        account.kept -= corrected
        account.duplicates += corrected
        account.note("Corrected {n} {post|posts} that an earlier import had read otherwise.", self._corrected)
        account.note(
            "Took out {n} {post|posts} of an earlier import: read this way, {its row is|their rows are} "
            "empty, rejected or removed.",
            len(self.stale) - self._corrected,
        )


def _as_they_are(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.select("place", *format_1.GUESSED, is_doubtful=is_unmarked(posts))


def _hashes() -> list[pl.Expr]:
    fields = [base_id(pl.col("id")), *map(pl.col, _FIELDS[1:-1]), pl.col("tags").list.join(" ")]
    return [
        pl.when(each.is_not_null()).then(each.hash()).alias(name)
        for each, name in zip(fields, _HASHED, strict=True)
    ]


def _had_text(posts: pl.DataFrame) -> pl.Expr:
    return pl.col(TRACE).struct.field("text").is_not_null() if TRACE in posts.columns else pl.lit(True)


def _lines(posts: pl.DataFrame) -> pl.Series:
    """Give each post's line. A service's posts have none: they are the same ones under any options."""
    if TRACE not in posts.columns:
        return pl.zeros(posts.height, pl.Int64, eager=True)
    return posts[TRACE].struct.field("cells").struct.field(LINE).cast(pl.Int64)
