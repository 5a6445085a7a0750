"""Posts over time: the seed alone against the whole topic, and the topic against the archive."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from matplotlib import dates, ticker

from torhid.describe.periods import NO_TIMES
from torhid.describe.periods import posts_over_time as posts_over_time
from torhid.errors import TorhidError
from torhid.plots.style import COLOURS, INK, axes_or_new, finish, house_style

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

# Each day names its month: matplotlib's default names only the last, which misdates the others.
_TICKS = {
    "formats": ["%Y", "%b %Y", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"],
    "zero_formats": ["%Y", "%b %Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"],
    "show_offset": False,
}


def plot_timeline(counts: pd.DataFrame, ax: Axes | None = None, measure: str = "posts") -> Axes:
    """Draw the table of `posts_over_time`: the ``"posts"``, or their ``"share"`` of the archive's."""
    check_measure(measure)
    ax = axes_or_new(ax, (7, 2.8))
    with house_style():
        if counts.empty:
            ax.set_axis_off()
            ax.text(0.5, 0.5, NO_TIMES, ha="center", transform=ax.transAxes)
        else:
            _draw(counts, ax, measure == "share")
        return finish(ax, counts.attrs.get("invented", False))


def check_measure(measure: str) -> None:
    """Refuse anything but the two things that a figure of time can show."""
    if measure not in ("posts", "share"):
        raise TorhidError(f"measure must be 'posts' or 'share', not {measure!r}.")


def _draw(counts: pd.DataFrame, ax: Axes, as_share: bool) -> None:
    for column, name, colour in (("topic", "Whole topic", COLOURS[4]), ("seed", "Seed alone", INK)):
        values = (counts[column] / counts["archive"]).fillna(0) if as_share else counts[column]
        label = f"{name} ({counts[column].sum():,})"
        ax.stairs(values, edges_of(counts), fill=True, color=colour, linewidth=0, label=label)
    time_axis(ax, counts)
    ax.yaxis.set_major_locator(ticker.MaxNLocator(4, integer=not as_share, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(ticker.PercentFormatter(1) if as_share else "{x:,.0f}")
    ax.set_ylabel(f"{'Share of all posts' if as_share else 'Posts'} per {counts.attrs.get('step', 'step')}")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0.2, borderpad=0)


def edges_of(steps: pd.DataFrame) -> Any:
    """Return where these steps start, and the last one ends, on an axis of time."""
    return dates.date2num([*steps["start"], steps["end"].iloc[-1]])  # type: ignore[no-untyped-call]


def time_axis(ax: Axes, steps: pd.DataFrame, most_ticks: int = 9) -> None:
    """Make the x axis span these steps, and label it with their days and their table's note."""
    locator = dates.AutoDateLocator(minticks=2, maxticks=most_ticks)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, **_TICKS))  # type: ignore[no-untyped-call]
    ax.set_xlim(*edges_of(steps)[[0, -1]])
    days = " to ".join(dict.fromkeys(f"{start:%Y-%m-%d}" for start in steps["start"].iloc[[0, -1]]))
    ax.set_xlabel(f"{days}, UTC. {steps.attrs.get('note', '')}".strip(". "), size=8)
