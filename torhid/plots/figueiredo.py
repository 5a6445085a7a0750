"""The forms of the figures in Figueiredo 2018."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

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
CLASSES = {"relevant": _GREEN, "irrelevant": _RED}
TIMES = {"searching": _BLUE, "computing": _ORANGE, "waiting": _PINK}
_HATCH = "////"
_MARKERS = "osD^vP"


def plot_stacks(table: pd.DataFrame, parts: Mapping[str, str], ax: Axes | None = None) -> Axes:
    """Stack the columns that `parts` gives colours for, in one bar for each row, named by its `bar`.

    A column `baseline` gives a dashed line, and a row that has not `converged` is hatched.
    """
    ax = axes_or_new(ax)
    places, below = np.arange(len(table)), np.zeros(len(table))
    stopped = ~table["converged"].to_numpy(bool) if "converged" in table else np.zeros(len(table), bool)
    hatches = [_HATCH if each else "" for each in stopped]
    for part, colour in parts.items():
        ax.bar(places, table[part], 0.8, below, color=colour, hatch=hatches, edgecolor="white", linewidth=0)
        below = below + table[part].to_numpy(float)
    if "baseline" in table:
        ax.axhline(table["baseline"].iloc[0], color=INK, linestyle="--", linewidth=1.2)
    ax.set_xticks(places, table["bar"], fontsize=7.5)
    ax.set_xlim(-0.6, len(table) - 0.4)
    return finish(ax)


def stack_panels(
    table: pd.DataFrame, parts: Mapping[str, str], title: str, labels: tuple[str, str]
) -> Figure:
    """Draw `plot_stacks` for each `panel` of a table, side by side. `labels` name the x and y axes."""
    panels = dict(list(table.groupby("panel", sort=False)))
    ratios = [len(rows) + 0.2 for rows in panels.values()]
    size = (min(12, max(7, 0.55 * len(table))), 4.4)
    figure, axes = pyplot.subplots(
        1, len(panels), figsize=size, sharey=True, squeeze=False, width_ratios=ratios
    )
    for ax, (name, rows) in zip(axes[0], panels.items(), strict=True):
        plot_stacks(rows, parts, ax).set_title(str(name), fontsize=9)
    key: list[Artist] = [Patch(color=colour, label=part.replace("_", " ")) for part, colour in parts.items()]
    if "baseline" in table:
        key.append(Line2D([], [], color=INK, linestyle="--", label="correct by the has-the-seed rule"))
    if "converged" in table and not table["converged"].all():
        key.append(Patch(facecolor=MUTED, edgecolor="white", hatch=_HATCH, label="stopped before converging"))
    axes[0, 0].set(ylabel=labels[1], ylim=(0, 1.05 * max(1, table[list(parts)].sum(axis=1).max())))
    axes[0, 0].yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    figure.suptitle(title, x=0.01, ha="left", weight="bold", size=10)
    figure.legend(handles=key, loc="outside lower center", ncols=int(size[0] / 2.2), title=labels[0])
    return figure


def outcome_panels(table: pd.DataFrame, title: str, xlabel: str) -> Figure:
    """Stack correct, false negative and false positive shares, as Figures 5.2 to 5.9 do.

    The axis starts a little under the baseline and the converged bars. Each bar shows its share correct.
    """
    least = min(table["baseline"].min(), table.loc[table["converged"].astype(bool), "correct"].min())
    floor = max(0, 5 * (least // 5) - 5)
    figure = stack_panels(table, OUTCOMES, title, (xlabel, f"Test posts (%; the axis starts at {floor:.0f})"))
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}
    for ax, (_, rows) in zip(figure.axes, table.groupby("panel", sort=False), strict=True):
        ax.set_ylim(floor, 100)
        for place, share in enumerate(rows["correct"]):
            ax.text(place, floor + (100 - floor) / 50, f"{share:.1f}", ha="center", size=6.5, bbox=backing)
    return figure


def plot_hashtag_counts(table: pd.DataFrame, auto: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw each `seed`'s `relevant` (solid) and `irrelevant` (dashed) hashtags against a setting's `value`.

    `auto` has one row for each seed, which is drawn to the right of the lines.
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
            for x, y in ((rows["value"], rows[verdict]), ([beside], own[verdict])):
                (drawn,) = ax.plot(x, y, color=colour, ls=line, marker=marker, mfc=fill, ms=5, clip_on=False)
                drawn.set_transform(moved)
        key.append(Line2D([], [], color=colour, marker=marker, label=seed))
    key.append(Line2D([], [], color=INK, marker="o", label="relevant"))
    key.append(Line2D([], [], color=INK, marker="o", mfc="white", linestyle="--", label="irrelevant"))
    ax.axvline(values[-1] + 0.08 * span, color=MUTED, linewidth=0.6)
    ax.set_xticks([*values, beside], [*map(str, values), "auto"])
    most = max(1, *(each[list(CLASSES)].to_numpy().max() for each in (table, auto)))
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
