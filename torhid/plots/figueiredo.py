"""The forms of the figures in Figueiredo 2018."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import pyplot
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from torhid.plots.style import COLOURS, INK, MUTED, axes_or_new, finish

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BLUE, _ORANGE, _GREEN, _PINK, _SKY, _RED, _ = COLOURS
#: The thesis's green, red and blue, in shades that colour-blind readers can tell apart.
OUTCOMES = {"correct": _GREEN, "false_negative": _RED, "false_positive": _BLUE}
CLASSES = {"relevant": _GREEN, "irrelevant": _RED, "unlabelled": MUTED}
TIMES = {"searching": _BLUE, "computing": _ORANGE, "waiting": _PINK}
_HATCH = "////"
_MARKERS = "osD^vP"


def _stack(ax: Axes, table: pd.DataFrame, parts: Mapping[str, str]) -> None:
    """Stack the columns that `parts` gives colours for. A row that has not `converged` is hatched."""
    places, below = np.arange(len(table)), np.zeros(len(table))
    hatches = ["" if each else _HATCH for each in table.get("converged", [True] * len(table))]
    for part, colour in parts.items():
        ax.bar(places, table[part], 0.8, below, color=colour, hatch=hatches, edgecolor="white", linewidth=0)
        below = below + table[part].to_numpy(float)
    ax.set_xticks(places, table["bar"], fontsize=7.5)
    ax.set_xlim(-0.6, len(table) - 0.4)


def _panels(
    table: pd.DataFrame, title: str, heights: Sequence[float]
) -> tuple[Figure, Any, list[pd.DataFrame]]:
    """Make a column of axes for each `panel` of a table, and give each one's rows."""
    panels = dict(list(table.groupby("panel", sort=False)))
    figure, axes = pyplot.subplots(
        len(heights),
        len(panels),
        figsize=(min(13, max(7, 0.55 * len(table))), 1.4 + sum(heights)),
        sharex="col",
        sharey="row",
        squeeze=False,
        width_ratios=[len(rows) + 0.2 for rows in panels.values()],
        height_ratios=heights,
    )
    for ax, name in zip(axes[0], panels, strict=True):
        ax.set_title(str(name), fontsize=9)
    figure.suptitle(title, x=0.01, ha="left", weight="bold", size=10)
    return figure, axes, list(panels.values())


def _key(figure: Figure, parts: Mapping[str, str], title: str, more: Sequence[Artist] = ()) -> None:
    patches = [Patch(color=colour, label=part.replace("_", " ")) for part, colour in parts.items()]
    columns = int(figure.get_figwidth() / 2.2)
    figure.legend(handles=[*patches, *more], loc="outside lower center", ncols=columns, title=title)


def stack_panels(
    table: pd.DataFrame, parts: Mapping[str, str], title: str, labels: tuple[str, str]
) -> Figure:
    """Stack the columns of `parts` in a `bar` for each row, by `panel`. `labels` name the x and y axes."""
    figure, (axes,), panels = _panels(table, title, [3])
    for ax, rows in zip(axes, panels, strict=True):
        _stack(ax, rows, parts)
    axes[0].set(ylabel=labels[1], ylim=(0, 1.05 * max(1, table[list(parts)].sum(axis=1).max())))
    axes[0].yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    _key(figure, {part: colour for part, colour in parts.items() if table[part].any()}, labels[0])
    return figure


def outcome_panels(table: pd.DataFrame, title: str, xlabel: str) -> Figure:
    """Stack correct, false negative and false positive shares as Figures 5.2 to 5.9 do, above their F1.

    The rows are those of a `Holdout`, with a `panel` and a `bar`.
    """
    figure, axes, panels = _panels(table, title, [3, 1.5])
    rule: dict[str, Any] = {"color": INK, "linestyle": "--", "linewidth": 1.1}
    nothing: dict[str, Any] = {"color": INK, "linestyle": ":", "linewidth": 1.1}
    for above, below, rows in zip(*axes, panels, strict=True):
        _stack(above, rows, OUTCOMES)
        _stack(below, rows, {"f1": _SKY})
        above.axhline(rows["rule_correct"].iloc[0], **rule)
        above.axhline(rows["nothing_correct"].iloc[0], **nothing)
        below.axhline(rows["rule_f1"].iloc[0], **rule)
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
        for place, share in enumerate(rows["correct"]):
            above.text(place, 3, f"{share:.1f}", ha="center", rotation=90, size=8, bbox=backing)
    axes[0, 0].set(ylabel="Test posts (%)", ylim=(0, 100))
    axes[1, 0].set(ylabel="F1", ylim=(0, 1))
    more: list[Artist] = [
        Line2D([], [], label="the has-the-seed rule", **rule),
        Line2D([], [], label="accepting no post", **nothing),
    ]
    if not table["converged"].all():
        more.append(
            Patch(facecolor=MUTED, edgecolor="white", hatch=_HATCH, label="stopped before converging")
        )
    _key(figure, OUTCOMES, xlabel, more)
    return figure


def plot_hashtag_counts(table: pd.DataFrame, auto: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw each `seed`'s `relevant` (solid) and `irrelevant` (dashed) hashtags against a setting's `value`.

    `auto` has at most one row for each seed, which is drawn to the right of the lines.
    """
    ax = axes_or_new(ax, (7.5, 4))
    values = sorted(set(table["value"]))
    span = (values[-1] - values[0]) or 1
    seeds, beside = list(dict.fromkeys(table["seed"])), values[-1] + 0.18 * span
    key = []
    for number, seed in enumerate(seeds):
        colour, marker = COLOURS[number % len(COLOURS)], _MARKERS[number % len(_MARKERS)]
        rows, own = table[table["seed"] == seed], auto[auto["seed"] == seed]
        # Counts are small whole numbers, so lines would hide each other if they were not moved apart.
        aside = (number - (len(seeds) - 1) / 2) / len(seeds)
        moved = offset_copy(ax.transData, ax.get_figure(root=True), 18 * aside, 6 * aside, units="points")
        for verdict, line, fill in (("relevant", "-", colour), ("irrelevant", "--", "white")):
            for x, y in ((rows["value"], rows[verdict]), ([beside] * len(own), own[verdict])):
                (drawn,) = ax.plot(x, y, color=colour, ls=line, marker=marker, mfc=fill, ms=5, clip_on=False)
                drawn.set_transform(moved)
        key.append(Line2D([], [], color=colour, marker=marker, label=seed))
    key.append(Line2D([], [], color=INK, marker="o", label="relevant"))
    key.append(Line2D([], [], color=INK, marker="o", mfc="white", linestyle="--", label="irrelevant"))
    ax.axvline(values[-1] + 0.08 * span, color=MUTED, linewidth=0.6)
    ax.set_xticks([*values, beside], [*map(str, values), "auto"])
    most = max(1, *(each[["relevant", "irrelevant"]].to_numpy().max() for each in (table, auto)))
    ax.set(
        ylabel="Hashtags",
        xlim=(values[0] - 0.06 * span, beside + 0.08 * span),
        ylim=(-0.04 * most, 1.05 * most),
    )
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(handles=key, loc="upper left", bbox_to_anchor=(1, 1))
    return finish(ax)


def topic_panels(table: pd.DataFrame, columns: int = 5) -> Figure:
    """Draw the `weight` of each `term` in a panel for each `topic`, as Figure 4.1 does."""
    topics = list(table.groupby("topic"))
    rows = -(-len(topics) // columns)
    figure, axes = pyplot.subplots(rows, columns, figsize=(2.2 * columns, 1.6 * rows + 0.6), squeeze=False)
    for ax, (topic, terms) in zip(axes.flat, topics, strict=False):
        ax.barh(terms["term"], terms["weight"], color=_BLUE)
        ax.set_title(f"Topic {topic}", fontsize=9)
        ax.tick_params(labelsize=7.5)
        ax.invert_yaxis()
        ax.grid(visible=False)
    for ax in axes.flat[len(topics) :]:
        ax.set_axis_off()
    figure.suptitle("The likeliest terms of each latent topic", x=0.01, ha="left", weight="bold", size=10)
    return figure
