"""Times, however they are spelled, as UTC."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo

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
#: The three numbers of a date such as 8/7/15, which may follow a weekday or a time of day.
_SHORT_DATE = (
    r"^(?:\p{L}+\.?,? +)?(?:(?<clock>\d\d?:[\d:]+(?: ?[AaPp][Mm])?)[ ,·-]+)?"
    r"(?<first>\d\d?)(?<mark>[/.-]) ?(?<second>\d\d?)[/.-] ?(?<third>\d{4}|\d\d)(?:\b,?|T)(?<rest>.*)"
)
_YEAR_MONTH_DAY = {
    "dmy": "${third}-${second}-${first}",
    "mdy": "${third}-${first}-${second}",
    "ymd": "${first}-${second}-${third}",
}
# Quotes, and what programs print around them, as in Timestamp('...').
_WRAPPED = r"""^(?:\w*\(|[=b])?["']+([^"']*)["']+(?:,.*)?\)?$"""
_ZONE_NAME = r"^(.*\d(?: ?[AP]M)?) \[?([A-Z][a-z]+/[\w/+-]+|[A-Z][\w. ]+ Time)\]?$"
# dateutil would choose an order for these, one value at a time.
_NO_ORDER = re.compile(
    r"\d{4}-(?:1[3-9]|[2-9]\d)-|(?<![\d:/.+-])\d\d?([ /.-]) ?\d\d?\1 ?\d\d(?:\d\d)?(?![\d:])"
)
# Abbreviations with two common meanings (CST, IST, BST) are left out: such a time counts as unreadable.
ZONE_HOURS = {
    **{"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "BRT": -3},
    **{"JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
#: As in "lundi 6 févr. 2023 à 09h05" and "3 de marzo de 2023".
_WORDED_DATE = re.compile(
    r"(?:\D*\s)?(?P<day>\d\d?)(?:er|[.º°])?\s(?:de )?(?P<month>[^\W\d]+)\.?,?\s(?:del? )?(?P<year>\d{4})"
    r"\D*(?:(?P<hour>\d\d?)\s?[:.h]\s?(?P<rest>\d\d.*?)(?: Uhr| uur| h)?)?"
)
_LANGUAGES = "cs da de el es fi fr id it nb nl pl pt ro ru sv tr uk"
_SPREADSHEET_1970 = 25_569


def read_times(values: pl.Series, order: str = "mdy", zone: str | None = None) -> tuple[pl.Series, int]:
    """Return the times, null where unreadable, and how many had no zone and were taken to be in `zone`.

    `order` is that of the day, month and year in dates such as 8/7/15.

    >>> times, zoneless = read_times(pl.Series(["2026-03-01T00:30+02:00", "1 March 2026", "1772323200"]))
    >>> times.dt.to_string("%F %R").to_list(), zoneless
    (['2026-02-28 22:30', '2026-03-01 00:00', '2026-03-01 00:00'], 1)
    """
    if isinstance(values.dtype, pl.Datetime) and values.dtype.time_zone:
        found = [values.dt.convert_time_zone("UTC").cast(IN_UTC)]
    elif values.dtype in (pl.Datetime, pl.Date):
        found = [values.cast(LOCAL)]
    else:
        found = _parse(values.cast(pl.String), order)
    times = pl.coalesce(_in_utc(pl.lit(each), zone if each.dtype == LOCAL else "UTC") for each in found)
    sane = pl.when(times.dt.year().is_between(1971, 2200)).then(times)
    return pl.select(created_at=sane).to_series(), sum(each.count() for each in found if each.dtype == LOCAL)


def _in_utc(times: pl.Expr, zone: str | None) -> pl.Expr:
    placed = times.dt.replace_time_zone(zone or "UTC", ambiguous="earliest", non_existent="null")
    return placed.dt.convert_time_zone("UTC")


def _parse(written: pl.Series, order: str) -> list[pl.Series]:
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
        if few.str.contains(r"^\d\d?[/.-]").all():
            return False
        return any(take(_spelled(left, each)) for each in _SPELLINGS if _spelled(few, each).count())

    # Arrow reads a column that is all in ISO form ten times faster.
    with suppress(pa.ArrowInvalid):
        if written.drop_nulls().head(1).str.contains(r"^\d{4}-.*(?:Z|:\d\d[+-][\d:]+)$").any():
            return [pl.Series(written.to_arrow().cast(pa.timestamp("us", "UTC")))]
    if take_spellings():
        return found
    left = _tidied(left, order)
    if (
        any(take(each) for each in _numbers(left))
        or take_spellings()
        or any(map(take, _in_named_zones(left)))
    ):
        return found
    parsed = {each: _any_spelling(each) for each in left.drop_nulls().unique()}
    for kind in (IN_UTC, LOCAL):
        own = {key: time for key, time in parsed.items() if time and bool(time.tzinfo) == (kind == IN_UTC)}
        if own:
            found.append(left.replace_strict(list(own), pl.Series(own.values(), dtype=kind), default=None))
    return found


def _in_named_zones(written: pl.Series) -> Iterator[pl.Series]:
    """Read the times that end in a zone's full name, one zone at a time."""
    times, names = written.str.extract_groups(_ZONE_NAME).struct.unnest()
    for name in names.drop_nulls().unique():
        if zone := zone_named(name):
            yield read_times(times.set(names.ne_missing(name), None), zone=zone)[0]


def zone_named(name: str) -> str | None:
    """Find a zone by its usual name, such as Europe/Lisbon, or by the one that Windows gives it."""
    from babel.core import get_global

    windows = get_global("windows_zone_mapping")
    zone = str(windows.get(re.sub("(Daylight|Summer) Time", "Standard Time", name), name))
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(zone).key
    return None


def _spelled(written: pl.Series, spelling: str) -> pl.Series:
    times = written.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
    # %Y also takes the 8 of 8-7-15.
    return times.set((times.dt.year() < 1000).fill_null(False), None)


def _bare(written: pl.Series) -> pl.Series:
    return written.str.normalize("NFKC").str.strip_chars().str.replace(_WRAPPED, "${1}")


def _tidied(written: pl.Series, order: str) -> pl.Series:
    """Put the year first in numeric dates, and spell UTC one way."""
    written = _bare(written)
    # The Y marks a reordered date until its century is known.
    return (
        written.str.replace(_SHORT_DATE, f"Y{_YEAR_MONTH_DAY[order]} ${{clock}} ${{rest}}")
        .str.replace(r"^(Y\S+) +(\S*) *", "${1} ${2} ")
        .str.strip_chars_end()
        .str.replace(r"^Y([0-6]\d)-", "20${1}-")
        .str.replace(r"^Y(\d\d)-", "19${1}-")
        .str.strip_prefix("Y")
        .str.replace(r"^(\d{4})[/.年] ?(\d\d?)[/.月] ?(\d\d?)日?", "${1}-${2}-${3}")
        .str.replace(r"([+-]\d{4}) \(.*\)$", "${1}")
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
        return ZONE_HOURS[name] * 3600 if name and seconds is None else seconds

    if len(written) > 100 or not re.search(r"\d{4}|[a-zA-Z]{3}.+\d\d", written) or _NO_ORDER.search(written):
        return None
    date = _WORDED_DATE.fullmatch(written)
    if date and (month := _months().get(date["month"].casefold())):
        clock = f" {date['hour']}:{date['rest']}" if date["hour"] else ""
        written = f"{date['year']}-{month:02}-{date['day']:0>2}{clock}"
    try:
        # A missing year, month or day would be taken from the default, and then the two would differ.
        first, second = (
            parser.parse(re.sub(" - |·", " ", written), default=datetime(year, year, year), tzinfos=offset)
            for year in (1, 3)
        )
        return None if first != second else first.astimezone(UTC) if first.tzinfo else first
    except (ValueError, OverflowError, KeyError):
        return None


@cache
def _months() -> dict[str, int]:
    """Give the number of each month's name in other languages, unless two of them disagree."""
    from babel.dates import get_month_names

    numbers = defaultdict(set)
    for language in _LANGUAGES.split():
        for names in (
            get_month_names("wide", locale=language),
            get_month_names("abbreviated", locale=language),
        ):
            for number, name in names.items():
                numbers[name.rstrip(".").casefold()].add(number)
    return {name: min(each) for name, each in numbers.items() if len(each) == 1}


def has_short_dates(written: pl.Series) -> bool:
    """Say whether some dates are like 8/7/15."""
    likely = written.filter(written.str.contains(r"^(?:\D*\d\d?:.{2,12}?)?\D*\d\d?[/.-] ?\d\d?[/.-]"))
    return not likely.is_empty() and not short_dates(likely.head(1000)).is_empty()


def short_dates(written: pl.Series) -> pl.DataFrame:
    """Split dates like 8/7/15 into `first`, `mark`, `second` and `third`, beside how they are `written`."""
    parts = _bare(written).str.extract_groups(_SHORT_DATE).struct.unnest()
    numbers = pl.col("first", "second", "third").cast(pl.Int16, strict=False)
    return parts.select(numbers, "mark", written=written).drop_nulls()
