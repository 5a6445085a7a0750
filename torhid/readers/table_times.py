"""A table's times: put together from its columns, and read in one order of day, month and year."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from itertools import chain

import polars as pl

from torhid.errors import TorhidError
from torhid.posts import SCHEMA
from torhid.readers import ids
from torhid.readers.columns import LINE, Columns
from torhid.readers.layouts import filled, words
from torhid.readers.options import Reading, flag
from torhid.readers.times import ZONE_HOURS, has_short_dates, read_times, short_dates, zone_named

#: Reads a file's batches anew, for dates that only a later row explains.
Again = Callable[[], Iterable[tuple[pl.DataFrame, Columns]]]

# No service is older, so an earlier year is a day or a month.
_FIRST_YEAR = 4
# Where one has several meanings, as BST has, the user's `timezone` says which.
_ABBREVIATION = r" ([A-Z]{2,4}T)( \d{4})?$"


class TableTimes:
    """Reads the times of one file's batches."""

    def __init__(self, reading: Reading, again: Again) -> None:
        self._reading, self._again = reading, again
        options = reading.options
        stated = {True: "dmy", False: "mdy", None: None}[options.day_first]
        self._order = "ymd" if options.year_first else stated

    def __call__(self, table: pl.DataFrame, columns: Columns) -> pl.Series:
        """Return a batch's times, and note what was assumed and what could not be read."""
        written = self._written(table, columns)
        if self._order is None and written.dtype == pl.String and has_short_dates(written):
            self._order = self._find_order(chain([(table, columns)], self._again()))
        in_utc = "utc" in words(columns.named.get("time", ""))
        zone, account = None if in_utc else self._reading.options.timezone, self._reading.account
        if zone and written.dtype == pl.String:
            unclear = ~written.str.extract(_ABBREVIATION).is_in(list(ZONE_HOURS)).fill_null(True)
            written = written.str.replace(_ABBREVIATION, "${2}").zip_with(unclear, written)
        times, zoneless = read_times(written, self._order or "mdy", zone)
        advice = "" if zone else f" If that is wrong, name their zone with {flag('timezone')}."
        account.note(
            f"{{n}} {{time has no zone and was|times have no zone and were}} "
            f"taken as {zone or 'UTC'}.{advice}",
            0 if in_utc else zoneless,
        )
        if times.count() < written.count():
            unread = pl.DataFrame([written.rename("written"), table[LINE]]).filter(times.is_null())
            unread = unread.filter(filled(pl.col("written")))
            if unread.height:
                start = f"{{n}} {{time|times}} in {self._reading.name} could not be read, such as "
                value, line = unread.row(0)
                fresh = f"{start}{str(value)[:40]!r} on line {line}. Such posts are kept."
                if isinstance(value, str) and not zone and re.search(_ABBREVIATION, value):
                    fresh += f" Name their zone with {flag('timezone')}."
                account.note(next((c for c in account.caveats if c.startswith(start)), fresh), unread.height)
        return times

    def _written(self, table: pl.DataFrame, columns: Columns) -> pl.Series:
        if "time" not in columns.named:
            return pl.repeat(None, table.height, dtype=SCHEMA["created_at"], eager=True)
        written = table[columns.named["time"]]
        if columns.named.keys().isdisjoint(["clock", "zone"]):
            return written
        time = pl.lit(written).cast(pl.String)
        ending = pl.lit("")
        if name := columns.named.get("zone"):
            zones = table[name].cast(pl.String)
            endings = {each: self._ending(each.strip()) for each in zones.drop_nulls().unique()}
            ending = pl.col(name).cast(pl.String).replace_strict(endings, default="", return_dtype=pl.String)
        if name := columns.named.get("clock"):
            # A workbook gives a time of day as one on the day before its first.
            clock = pl.col(name).cast(pl.String).str.replace(r"^1899-12-3\d ", "")
            time, ending = time.str.replace(" 00:00:00.*", ""), (" " + clock + ending).fill_null("")
        return table.select(time + ending).to_series()

    def _ending(self, zone: str) -> str:
        """Spell a zone as the end of a time. An unknown one makes the time unreadable, not hours off."""
        try:
            # A spreadsheet turns +0100 into 100, and Python calls it +01.
            number = int(float(zone.replace(":", "")))
        except (ValueError, OverflowError):
            known = zone in ZONE_HOURS or zone_named(zone)
            return "" if zone in ids.MISSING or (self._reading.options.timezone and not known) else f" {zone}"
        return f"{number * 100 if abs(number) < 15 else number:+05}"

    def _find_order(self, batches: Iterable[tuple[pl.DataFrame, Columns]]) -> str:
        """Find the order of the file's dates, or stop if nothing in the file tells."""
        seen = []
        for table, columns in batches:
            written = self._written(table, columns).cast(pl.String)
            seen.append(
                short_dates(written.unique(maintain_order=True)).unique(
                    ["first", "second", "third"], maintain_order=True
                )
            )
            dates = pl.concat(seen)
            possible = _possible_orders(dates)
            if len(possible) > 1 and "id" in columns.named:
                possible = [
                    each for each in possible if _ids_agree(table, columns, written, each)
                ] or possible
            if len(possible) <= 1:
                break
        dates = dates.sort(pl.col("first") == pl.col("second"), maintain_order=True)
        example = dates["written"][0]
        if len(possible) > 1 and "ymd" in possible:
            # Posts lie days apart, not years: of the outer numbers, the year is the one that varies less.
            firsts, thirds = dates["first"].n_unique(), dates["third"].n_unique()
            # Where both vary alike, dashes or a later year speak for it.
            may_lead = dates["mark"][0] == "-" or (dates["first"] > dates["third"]).all()
            if dates["mark"][0] != "." and (firsts < thirds or (firsts == thirds and may_lead)):
                raise TorhidError(
                    f"In {self._reading.name}, dates such as {example!r} may have the year first or last. "
                    "Say which with --year-first, --day-first or --month-first (year_first=True, or "
                    "day_first=True or False in Python)."
                )
            possible.remove("ymd")
        if len(possible) == 1:
            return possible[0]
        if possible and ((dates["mark"] == ".").any() or (dates["first"] == dates["second"]).all()):
            return "dmy"
        raise TorhidError(
            f"In {self._reading.name}, dates such as {example!r} may have the day or the month first. "
            "Say which with --day-first or --month-first (day_first=True or False in Python)."
        )


def _possible_orders(dates: pl.DataFrame) -> list[str]:
    """List the orders that no date rules out. A date that fits none is a slip, and tells nothing."""
    first, second, third = dates["first"], dates["second"], dates["third"]
    this_year = datetime.now(UTC).year % 100
    fits = {
        "dmy": (first <= 31) & (second <= 12),
        "mdy": (first <= 12) & (second <= 31),
        "ymd": first.is_between(_FIRST_YEAR, this_year) & (second <= 12) & (third <= 31),
    }
    slips = ~(fits["dmy"] | fits["mdy"] | fits["ymd"])
    possible = [order for order, fitting in fits.items() if (fitting | slips).all()]
    in_future = third.is_between(this_year + 1, 31).any()
    return ["ymd"] if "ymd" in possible and in_future else possible


def _ids_agree(table: pl.DataFrame, columns: Columns, written: pl.Series, order: str) -> bool:
    """Say whether X's ids fall on these dates. Even a damaged id tells the day."""
    rough = ids.as_text(table[columns.named["id"]]).str.replace(",", ".").cast(pl.Float64, strict=False)
    gap = (ids.x_time(pl.lit(rough)) - read_times(written, order)[0]).abs()
    return bool((pl.select((gap < timedelta(days=2)).mean()).item() or 0) > 0.95)
