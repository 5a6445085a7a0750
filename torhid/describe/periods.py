"""Counting posts in equal steps of time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from torhid.describe.selection import Selection
from torhid.errors import TorhidError
from torhid.query import parse
from torhid.tokens import Rows

if TYPE_CHECKING:
    import pandas as pd

    from torhid.topic import FittedTopic

#: The most steps that are chosen unasked, and the most that may be asked for.
MAX_BINS, MOST_BINS = 130, 100_000
NO_TIMES = "These posts have no times."
#: Each step's name in Polars, and its rough length.
STEPS = {
    "minute": ("1m", timedelta(minutes=1)),
    "10 minutes": ("10m", timedelta(minutes=10)),
    "hour": ("1h", timedelta(hours=1)),
    "6 hours": ("6h", timedelta(hours=6)),
    "day": ("1d", timedelta(days=1)),
    "week": ("1w", timedelta(weeks=1)),
    "month": ("1mo", timedelta(days=30)),
    "year": ("1y", timedelta.max / MOST_BINS / 2),
}


def posts_over_time(topic: FittedTopic, step: str | None = None) -> pd.DataFrame:
    """Count the kept posts in equal steps of time: one of `STEPS`, or else as fine as can be read.

    Returns
    -------
    DataFrame
        Each step's `start` and `end`; its posts with the `seed`, in the whole `topic` and in the `archive`;
        and the topic's `share` of those. It is empty if no post has a time. ``attrs`` holds the `step` in
        words, a `note` on the posts that are not counted, and whether they are `invented`.

    Examples
    --------
    >>> import torhid
    >>> topic = torhid.expand("#preterm", torhid.sample())
    >>> int(posts_over_time(topic)["topic"].sum()) == len(topic)
    True
    """
    whole = Selection.of(topic)
    steps, step, note = _steps(whole.times, step)
    times = {
        "seed": whole.times.filter(topic.seeded[whole.rows]),
        "topic": whole.times,
        "archive": topic.archive.read(["created_at"])["created_at"],
    }
    counts = steps.with_columns(**{name: _counted(each, steps) for name, each in times.items()})
    return whole.table(
        counts.with_columns(share=(pl.col("topic") / pl.col("archive")).fill_nan(None)), note, step=step
    )


def terms_over_time(topic: FittedTopic, terms: str | Iterable[str], step: str | None) -> pd.DataFrame:
    """Count the kept posts that match each query. See `Topic.terms_over_time`."""
    queries = {str(each): parse(each) for each in ([terms] if isinstance(terms, str) else terms)}
    found = topic.archive.rows_matching(list(queries.values()))
    series = {name.strip('"'): rows[topic.kept[rows]] for name, rows in zip(queries, found, strict=True)}
    return series_over_time(Selection.of(topic), series, step)


def series_over_time(whole: Selection, series: Mapping[str, Rows], step: str | None) -> pd.DataFrame:
    """Count some of these posts, by name, in each step: their `posts`, and their `share` of the step's."""
    steps, step, note = _steps(whole.times, step)
    total, posts = _counted(whole.times, steps), pl.col("posts")
    counts = [
        steps.select(pl.repeat(name, len(steps), dtype=pl.String).alias("series"), "start", "end")
        .with_columns(posts=_counted(whole.times.gather(np.searchsorted(whole.rows, rows)), steps))
        .with_columns(share=(posts / total).fill_nan(None))
        for name, rows in (series or {"": whole.rows}).items()
    ]
    return whole.table(pl.concat(counts).head(len(steps) * len(series)), note, step=step)


def without_strays(times: pl.Series) -> pl.Series:
    """Mark the times to show. A few, long before or after, would squeeze the rest into a corner."""
    time = pl.col("created_at")
    first, last = time.quantile(0.03, "lower"), time.quantile(0.97, "higher")
    slack = pl.max_horizontal(last - first, timedelta(days=1))
    return times.to_frame().select(time.is_between(first - slack, last + slack).fill_null(False)).to_series()


def _steps(times: pl.Series, step: str | None) -> tuple[pl.DataFrame, str, str]:
    """Return the `start` and `end` of the steps that cover these times, their name, and a note."""
    if step is not None and step not in STEPS:
        raise TorhidError(f"The step of time must be one of {', '.join(STEPS)}; not {step!r}.")
    time, shown = pl.col("created_at"), times.filter(without_strays(times)).to_frame()
    span = shown.select(time.max() - time.min()).item() or timedelta()
    step = step or next(name for name, (_, length) in STEPS.items() if span <= length * MAX_BINS)
    every, length = STEPS[step]
    if span > length * MOST_BINS:
        raise TorhidError(
            f"These posts span more than {MOST_BINS:,} steps of a {step}. Choose a longer step."
        )
    starts = shown.select(start=time.dt.truncate(every).unique().sort())
    starts = starts.upsample("start", every=every) if len(starts) else starts
    steps = starts.with_columns(end=pl.col("start").dt.offset_by(every))
    missing = {
        "with no time": times.null_count(),
        "far outside these dates": times.count() - _counted(times, steps).sum(),
    }
    listed = " and ".join(f"{count:,} {why}" for why, count in missing.items() if count)
    return steps, step, NO_TIMES if steps.is_empty() else f"Kept posts not shown: {listed}." * bool(listed)


def _counted(times: pl.Series, steps: pl.DataFrame) -> pl.Series:
    ordered = times.drop_nulls().sort()
    return ordered.search_sorted(steps["end"], "left").cast(pl.Int64) - ordered.search_sorted(
        steps["start"], "left"
    )
