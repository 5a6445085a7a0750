"""Times, however they are spelled, as UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime

import polars as pl
import pyarrow as pa

from torhid.readers.ids import MISSING

IN_UTC, LOCAL = pl.Datetime("us", "UTC"), pl.Datetime("us")

# Each is tried on what the earlier ones left. Any other spelling takes the slow way, through dateutil.
_SPELLINGS = [
    "%Y-%m-%dT%H:%M:%S%.f%#z",
    "%a %b %d %H:%M:%S %z %Y",
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y-%m-%d %H:%M:%S%.f%#z",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%d",
    "%Y-%m-%d %I:%M:%S %p",
    "%Y-%m-%d %I:%M %p",
    "%a, %d %b %Y %H:%M:%S %z",
]
_DAY_AND_MONTH = r"^(\d{1,2})([/.-]) ?(\d{1,2})[/.-] ?(\d{4}|\d\d)\b,?"
# Abbreviations with two common meanings (CST, IST, BST) are left out: such a time counts as unreadable.
_ZONE_HOURS = {
    **{"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "BRT": -3},
    **{"JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
_SPREADSHEET_1970 = 25_569


def read_times(values: pl.Series, day_first: bool = False, zone: str | None = None) -> tuple[pl.Series, int]:
    """Return the times, null where unreadable, and how many had no zone and were taken to be in `zone`.

    >>> times, zoneless = read_times(pl.Series(["2026-03-01T00:30+02:00", "1 March 2026", "1772323200"]))
    >>> times.dt.to_string("%F %R").to_list(), zoneless
    (['2026-02-28 22:30', '2026-03-01 00:00', '2026-03-01 00:00'], 1)
    """
    if isinstance(values.dtype, pl.Datetime) and values.dtype.time_zone:
        found = [values.dt.convert_time_zone("UTC").cast(IN_UTC)]
    elif values.dtype in (pl.Datetime, pl.Date):
        found = [values.cast(LOCAL)]
    else:
        found = _parse(values.cast(pl.String), day_first)
    times = pl.coalesce(_in_utc(pl.lit(each), zone if each.dtype == LOCAL else "UTC") for each in found)
    sane = pl.when(times.dt.year().is_between(1971, 2200)).then(times)
    return pl.select(created_at=sane).to_series(), sum(each.count() for each in found if each.dtype == LOCAL)


def _in_utc(times: pl.Expr, zone: str | None) -> pl.Expr:
    placed = times.dt.replace_time_zone(zone or "UTC", ambiguous="earliest", non_existent="null")
    return placed.dt.convert_time_zone("UTC")


def _parse(written: pl.Series, day_first: bool) -> list[pl.Series]:
    """Return columns of times, in UTC or local. Each value is in one of them at most."""
    found: list[pl.Series] = []
    left = written

    def take(times: pl.Series) -> bool:
        nonlocal left
        found.append(times)
        left = left.set(times.is_not_null(), None)
        return not left.count()

    def take_spellings() -> bool:
        # A spelling that fails is slow, so those that fit none of a few values are not tried on the rest.
        few = left.drop_nulls().gather_every(max(1, left.count() // 20))
        return any(take(_spelled(left, each)) for each in _SPELLINGS if _spelled(few, each).count())

    # Arrow reads a column that is all in ISO form ten times faster.
    with suppress(pa.ArrowInvalid):
        if written.drop_nulls().head(1).str.contains(r"^\d{4}-.*(?:Z|:\d\d[+-][\d:]+)$").any():
            return [pl.Series(written.to_arrow().cast(pa.timestamp("us", "UTC")))]
    if take_spellings():
        return found
    left = _tidied(left, day_first)
    if any(take(each) for each in _numbers(left)) or take_spellings():
        return found
    parsed = {each: _any_spelling(each) for each in left.drop_nulls().unique()}
    for kind in (IN_UTC, LOCAL):
        own = {key: time for key, time in parsed.items() if time and bool(time.tzinfo) == (kind == IN_UTC)}
        if own:
            found.append(left.replace_strict(list(own), pl.Series(own.values(), dtype=kind), default=None))
    return found


def _spelled(written: pl.Series, spelling: str) -> pl.Series:
    times = written.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
    # %Y also takes the 8 of 8-7-15.
    return times.set((times.dt.year() < 1000).fill_null(False), None)


def _tidied(written: pl.Series, day_first: bool) -> pl.Series:
    """Put the year first in numeric dates, and spell UTC one way."""
    written = written.str.normalize("NFKC").str.strip_chars()
    order = "${4}-${3}-${1}" if day_first else "${4}-${1}-${3}"
    # The Y marks a reordered date until its century is known.
    return (
        written.str.replace(_DAY_AND_MONTH, f"Y{order}")
        .str.replace(r"^Y([0-6]\d)-", "20${1}-")
        .str.replace(r"^Y(\d\d)-", "19${1}-")
        .str.strip_prefix("Y")
        .str.replace(r"^(\d{4})[/.](\d\d?)[/.](\d\d?)", "${1}-${2}-${3}")
        .str.replace(r"^(20\d\d)([01]\d)([0-3]\d)$", "${1}-${2}-${3}")
        .str.replace(r" ?(?:UTC|GMT) ?([+-]\d)", "${1}")
        .str.replace(r" ?(?:UTC|GMT)$", "+00:00")
        .set(written.is_in(MISSING).fill_null(False), None)
    )


def _numbers(written: pl.Series) -> list[pl.Series]:
    """Read seconds, or finer units, since 1970; and a spreadsheet's count of days."""
    number = pl.lit(written.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))
    units = [(scale, number.is_between(5e8 * scale, 7e9 * scale)) for scale in (1, 1e3, 1e6, 1e9)]
    micros = pl.coalesce(pl.when(fits).then((number * (1e6 / scale)).round()) for scale, fits in units)
    days = pl.when(number.is_between(32_000, 80_000)).then(number - _SPREADSHEET_1970)
    return pl.select(
        # A spreadsheet's 1.61E+12 has lost the time of day.
        utc=pl.when(~pl.lit(written).str.contains(r"^.{1,8}E")).then(micros).cast(pl.Int64).cast(IN_UTC),
        local=((days * 86_400).round().cast(pl.Int64) * 1_000_000).cast(LOCAL),
    ).get_columns()


def _any_spelling(written: str) -> datetime | None:
    from dateutil import parser

    def offset(name: str | None, seconds: int | None) -> int | None:
        return _ZONE_HOURS[name] * 3600 if name and seconds is None else seconds

    if len(written) > 100 or not re.search(r"\d{4}|[a-zA-Z]{3}.+\d\d", written):
        return None
    try:
        # A missing year, month or day would be taken from the default, and then the two would differ.
        first, second = (
            parser.parse(written.replace("·", " "), default=datetime(year, year, year), tzinfos=offset)
            for year in (1, 3)
        )
        return None if first != second else first.astimezone(UTC) if first.tzinfo else first
    except (ValueError, OverflowError, KeyError):
        return None


def day_and_month(written: pl.Series) -> pl.DataFrame:
    """Split dates like 8/7/15 into `first`, `mark` and `second`. Other values give nulls."""
    parts = written.str.strip_chars().str.extract_groups(_DAY_AND_MONTH).struct.unnest()
    return parts.select(
        first=pl.col("1").cast(pl.Int8, strict=False),
        mark="2",
        second=pl.col("3").cast(pl.Int8, strict=False),
    )
