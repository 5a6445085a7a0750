"""Posts over time: the seed alone against the whole topic."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from matplotlib import dates, ticker

from torhid.archive.archive import to_pandas
from torhid.plots.style import COLOURS, INK, axes_or_new, finish, house_style

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from torhid.topic import FittedTopic

MAX_BINS = 130
#: Each step's name, its name in Polars and its rough length.
_STEPS = (
    ("minute", "1m", timedelta(minutes=1)),
    ("10 minutes", "10m", timedelta(minutes=10)),
    ("hour", "1h", timedelta(hours=1)),
    ("6 hours", "6h", timedelta(hours=6)),
    ("day", "1d", timedelta(days=1)),
    ("week", "1w", timedelta(weeks=1)),
    ("month", "1mo", timedelta(days=30)),
    ("year", "1y", timedelta.max / MAX_BINS / 2),
)
# Each day names its month: matplotlib's default names only the last, which misdates the others.
_TICKS = {
    "formats": ["%Y", "%b %Y", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"],
    "zero_formats": ["%Y", "%b %Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"],
    "show_offset": False,
}


def posts_over_time(topic: FittedTopic) -> pd.DataFrame:
    """Count the kept posts in equal steps of time.

    Returns
    -------
    DataFrame
        Each step's `start` and `end`, its posts with the `seed`, and its posts in the whole `topic`. It is
        empty if no post has a time. ``attrs`` holds the `step` in words, a `note` on the posts that are not
        counted, and whether they are `invented`.

    Examples
    --------
    >>> import torhid
    >>> topic = torhid.expand("#preterm", torhid.sample())
    >>> int(posts_over_time(topic)["topic"].sum()) == len(topic)
    True
    """
    rows = np.flatnonzero(topic.kept)
    posts = topic.archive.read(["created_at"], rows).with_columns(seed=topic.seeded[rows]).drop_nulls()
    shown = _without_strays(posts)
    time = pl.col("created_at")
    span = shown.select(time.max() - time.min()).item() or timedelta()
    step, every = next((name, every) for name, every, length in _STEPS if span <= length * MAX_BINS)
    counts = shown.group_by(start=time.dt.truncate(every)).agg(pl.col("seed").sum(), topic=pl.len())
    if len(counts):
        counts = counts.sort("start").upsample("start", every=every).fill_null(0)
    counted = pl.col("seed", "topic").cast(pl.Int64)
    table = to_pandas(counts.select("start", pl.col("start").dt.offset_by(every).alias("end"), counted))
    missing = {"with no time": len(rows) - len(posts), "far outside these dates": len(posts) - len(shown)}
    listed = " and ".join(f"{count:,} {why}" for why, count in missing.items() if count)
    note = f"Kept posts not shown: {listed}." if listed else ""
    table.attrs = {"step": step, "note": note, "invented": topic.archive.invented}
    return table


def _without_strays(posts: pl.DataFrame) -> pl.DataFrame:
    """Drop the few posts, long before or after, that would squeeze all the others into a corner."""
    time = pl.col("created_at")
    first, last = time.quantile(0.03, "lower"), time.quantile(0.97, "higher")
    slack = pl.max_horizontal(last - first, timedelta(days=1))
    return posts.filter(time.is_between(first - slack, last + slack))


def plot_timeline(counts: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw the table of `posts_over_time`."""
    ax = axes_or_new(ax, (7, 2.8))
    with house_style():
        if counts.empty:
            ax.set_axis_off()
            ax.text(0.5, 0.5, "These posts have no times.", ha="center", transform=ax.transAxes)
        else:
            _draw(counts, ax)
        return finish(ax, counts.attrs.get("invented", False))


def _draw(counts: pd.DataFrame, ax: Axes) -> None:
    edges = dates.date2num([*counts["start"], counts["end"].iloc[-1]])  # type: ignore[no-untyped-call]
    for column, name, colour in (("topic", "Whole topic", COLOURS[4]), ("seed", "Seed alone", INK)):
        label = f"{name} ({counts[column].sum():,})"
        ax.stairs(counts[column], edges, fill=True, color=colour, linewidth=0, label=label)
    locator = dates.AutoDateLocator(minticks=3, maxticks=9)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(locator)
    formatter = dates.ConciseDateFormatter(locator, **_TICKS)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_formatter(formatter)
    ax.yaxis.set_major_locator(ticker.MaxNLocator(4, integer=True))
    ax.yaxis.set_major_formatter("{x:,.0f}")
    ax.set_xlim(edges[0], edges[-1])
    days = " to ".join(dict.fromkeys(f"{start:%Y-%m-%d}" for start in counts["start"].iloc[[0, -1]]))
    ax.set_xlabel(f"{days}, UTC. {counts.attrs.get('note', '')}".strip(". "), size=8)
    ax.set_ylabel(f"Posts per {counts.attrs.get('step', 'step')}")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0.2, borderpad=0)
