"""Figures of what a topic holds. Each takes the table of the same name."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec

import numpy as np
import pandas as pd
from matplotlib import dates, ticker
from matplotlib.figure import Figure

from torhid.describe.drivers import MENTION, POSTS, SITE
from torhid.describe.trends import FELL, PASSED, ROSE
from torhid.plots.style import COLOURS, FAINT, INK, MUTED, axes_or_new, finish, house_style, render, shortened
from torhid.plots.timeline import check_measure, edges_of, time_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

P = ParamSpec("P")

_LABEL = 46
_SHOWN_A_SIDE = 15
_SHOWN_A_KIND = 5
_ROW_INCHES = 0.2
# The id of a figure that a plot may resize to its rows, as it does one of its own making.
_FITTED = "fitted"


def _inches(rows: float) -> tuple[float, float]:
    """Give the size of a figure with so many labelled rows."""
    return 7, 1.0 + _ROW_INCHES * max(rows, 2)


def _figure(draw: Callable[Concatenate[pd.DataFrame, Axes, P], float]) -> Callable[..., Axes]:
    """Make a plot of a function that draws a table on `ax` and returns its number of rows."""

    @wraps(draw)
    def plot(table: pd.DataFrame, ax: Axes | None = None, *given: Any, **options: Any) -> Axes:
        axes = axes_or_new(ax)
        with house_style():
            if table.empty:
                note = textwrap.fill(table.attrs.get("note") or "There is nothing to show.", 80)
                axes.set_axis_off()
                axes.text(0.5, 0.5, note, ha="center", va="center", transform=axes.transAxes)
            rows = 0 if table.empty else draw(table, axes, *given, **options)
            figure = axes.get_figure(root=True)
            if figure is not None and (ax is None or figure.get_gid() == _FITTED):
                figure.set_size_inches(_inches(rows))
            return finish(axes, table.attrs.get("invented", False))

    return plot


def fitted_svg(plot: Callable[[Axes], Axes]) -> bytes:
    """Render a plot without pyplot, as high as its rows need."""
    with house_style():
        figure = Figure(_inches(9), gid=_FITTED)
        plot(figure.add_subplot())
    return render(figure)


def _rows(ax: Axes, labels: Sequence[str]) -> np.typing.NDArray[np.int_]:
    """Label one row for each name, from the top, and return their places."""
    places = np.arange(len(labels))
    ax.set_yticks(places, [shortened(each, _LABEL) for each in labels])
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(False, axis="y")
    ax.grid(True, axis="x")
    return places


def _margin(ax: Axes, place: float, words: str, colour: str = MUTED) -> None:
    """Write at the right of a row."""
    ax.annotate(
        words,
        (1, place),
        (5, 0),
        ("axes fraction", "data"),
        "offset points",
        va="center",
        size=8,
        color=colour,
        annotation_clip=False,
    )


def _key(ax: Axes) -> None:
    ax.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0.2, borderpad=0, columnspacing=1.2
    )


def _shares(ax: Axes, places: Any, table: pd.DataFrame, colour: Any) -> None:
    bars = ax.barh(places, table["share"], 0.7, color=colour)
    labels = [
        f"{row['posts']:,}"
        + (f", {row['distinct_posts']:,} different" if row.get("kind") in (MENTION, SITE) else "")
        for row in table.to_dict("records")
    ]
    ax.bar_label(bars, labels, padding=3, size=8, color=MUTED)
    ax.xaxis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:.0%}")
    ax.set_xlim(0, 1.15 * table["share"].max())
    ax.set_xlabel("Share of the topic's posts, and their number")


@_figure
def plot_subtopics(table: pd.DataFrame, ax: Axes) -> float:
    """Draw `Subtopics.table`: each subtopic's size."""
    names = [f"{number}. {name}" for number, name in zip(table["number"], table["subtopic"], strict=True)]
    _shares(ax, _rows(ax, names), table, COLOURS[0])
    return len(table)


@_figure
def plot_series(table: pd.DataFrame, ax: Axes, measure: str = "posts") -> float:
    """Draw `Subtopics.over_time` or `Topic.terms_over_time` in rows, by ``"posts"`` or ``"share"``."""
    check_measure(measure)
    series = dict(list(table.groupby("series", sort=False)))
    for place, counts in zip(_rows(ax, list(map(str, series))), series.values(), strict=True):
        values, floor = counts[measure].fillna(0), place + 0.45
        heights = 0.9 * values / (values.max() or 1)
        ax.stairs(floor - heights, edges_of(counts), baseline=floor, fill=True, color=COLOURS[0], linewidth=0)
        ax.axhline(floor, color=FAINT, lw=0.6, zorder=0)
        _margin(ax, place, f"{values.max():,}" if measure == "posts" else f"{values.max():.0%}")
    what = "Posts" if measure == "posts" else "Share of the topic's posts"
    ax.set_title(
        f"{what} per {table.attrs.get('step', 'step')}. Each row's peak is at its right",
        size=8,
        weight="normal",
    )
    time_axis(ax, table, most_ticks=7)
    return 1.5 * len(series)


@_figure
def plot_trends(table: pd.DataFrame, ax: Axes) -> float:
    """Draw `Topic.trends`: each term's spell of heavy use."""
    times = pd.concat([table["took_off"], table["faded"]])
    first, last = pd.to_datetime(table.attrs.get("span", [times.min(), times.max()]), format="ISO8601")
    spells = pd.concat([table["took_off"].fillna(first), table["faded"].fillna(last)])
    starts, ends = np.split(dates.date2num(spells), 2)  # type: ignore[no-untyped-call]
    places = _rows(ax, list(table["term"]))
    for change, colour in ((FELL, COLOURS[1]), (PASSED, COLOURS[0]), (ROSE, COLOURS[2])):
        if (own := (table["change"] == change).to_numpy()).any():
            # The edge keeps a short spell in sight.
            ax.barh(
                places[own],
                (ends - starts)[own],
                0.55,
                starts[own],
                color=colour,
                ec=colour,
                lw=1.2,
                label=change.capitalize(),
            )
    moment = "%d %b %Y" if last - first > pd.Timedelta(days=14) else "%d %b %H:%M"
    for place, row in zip(places, table.to_dict("records"), strict=True):
        since = "" if pd.isna(row["took_off"]) else f", from {row['took_off']:{moment}}"
        _margin(ax, place, f"{row['share_then']:.1%} against {row['share_otherwise']:.1%}{since}")
    time_axis(ax, pd.DataFrame({"start": [first, last], "end": last}), most_ticks=5)
    ax.set_xlabel(
        f"{ax.get_xlabel()}\nAt right: the share of posts with the term in its spell, and at other times",
        size=8,
    )
    _key(ax)
    return len(table) + 1


@_figure
def plot_comparison(table: pd.DataFrame, ax: Axes, terms: int = _SHOWN_A_SIDE) -> float:
    """Draw `Comparison.table`: each side's first `terms`, with their log-odds and its 95% interval."""
    clear = table[table["significant"] | (table["low"] * table["high"] > 0)]
    firsts = (clear if len(clear) else table).groupby("side", sort=False).head(terms)
    shown = firsts.sort_values("log_odds", ascending=False, kind="stable")
    places = _rows(ax, list(shown["term"]))
    for side, colour in zip(table.attrs.get("sides", table["side"].unique()), COLOURS, strict=False):
        own = (shown["side"] == side).to_numpy()
        ax.hlines(places[own], shown["low"][own], shown["high"][own], color=colour, lw=1.2)
        fills = np.where(shown["significant"][own], colour, "white")
        ax.scatter(shown["log_odds"][own], places[own], 24, fills, edgecolors=colour, zorder=3)
        ax.plot([], [], "o", color=colour, ms=5, label=textwrap.fill(side, 34, max_lines=2))
    for place, (one, other) in zip(places, shown[["share_a", "share_b"]].to_numpy(), strict=True):
        _margin(ax, place, f"{one:.1%} against {other:.1%}")
    ax.axvline(0, color=INK, lw=0.8)
    hollow = " Hollow dots may be chance." * (not shown["significant"].all())
    ax.set_xlabel(
        f"Weighted log-odds ratio, with its 95% interval.{hollow}\n"
        "At right: the share of each side's posts with the term",
        size=8,
    )
    _key(ax)
    return len(shown) + 2


@_figure
def plot_drivers(table: pd.DataFrame, ax: Axes, each: int = _SHOWN_A_KIND) -> float:
    """Draw `Topic.drivers`: the kinds of post, and the first few of `each` other kind."""
    kinds = {
        kind: rows if kind == POSTS else rows.head(each) for kind, rows in table.groupby("kind", sort=False)
    }
    labels = [label for kind, rows in kinds.items() for label in (str(kind).capitalize(), *rows["name"])]
    headings = np.cumsum([0, *(len(rows) + 1 for rows in kinds.values())])[:-1]
    places = np.delete(_rows(ax, labels), headings)
    _shares(
        ax,
        places,
        pd.concat(kinds),
        [COLOURS[number] for number, rows in enumerate(kinds.values()) for _ in rows.index],
    )
    for heading in headings:
        ax.get_yticklabels()[heading].set_fontweight("bold")
    return len(labels)


@_figure
def plot_to_collect(table: pd.DataFrame, ax: Axes) -> float:
    """Draw `Topic.to_collect`: how specific each term is to the topic."""
    places = _rows(ax, list(table["term"]))
    for advice, colour in (("collect", COLOURS[0]), ("too general", COLOURS[1])):
        if (own := (table["advice"] == advice).to_numpy()).any():
            ax.barh(places[own], table["specificity"][own], 0.7, color=colour, label=advice.capitalize())
    for place, posts in zip(places, table["posts"], strict=True):
        _margin(ax, place, f"{posts:,} posts")
    ax.set_xlim(0, 1)
    ax.set_xlabel(textwrap.fill(table.attrs.get("note", "Specificity"), 70), size=8)
    _key(ax)
    return len(table) + 1
