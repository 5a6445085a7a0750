"""The figures of a sentiment study: balances, word clouds, and one rival's lead."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.ticker import PercentFormatter

from torhid.plots.fonts import PLACEHOLDERS, families_for
from torhid.plots.style import COLOURS, FAINT, INK, MUTED, axes_or_new, finish

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: The fill of each kind of score, and the colour of the figure written on it.
_KINDS = {"positive": (COLOURS[0], "white"), "neutral": (FAINT, INK), "negative": (COLOURS[1], INK)}
_NARROWEST_LABELLED = 0.09


def plot_balance(amounts: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw a bar for each row, split by its shares of `positive`, `negative` and, if given, `neutral`.

    The index names the bars.
    """
    ax = axes_or_new(ax, (6, 1 + 0.35 * len(amounts)))
    kinds = [kind for kind in _KINDS if kind in amounts]
    shares = amounts[kinds].div(amounts[kinds].sum(axis=1), axis=0).fillna(0)
    places, left = np.arange(len(shares)), np.zeros(len(shares))
    for kind in kinds:
        fill, ink = _KINDS[kind]
        bars = ax.barh(places, shares[kind], 0.7, left=left, color=fill, label=kind)
        written = [f"{share:.0%}" if share >= _NARROWEST_LABELLED else "" for share in shares[kind]]
        ax.bar_label(bars, written, label_type="center", color=ink, size=8)
        left = left + shares[kind].to_numpy()
    for place in places[left == 0]:
        ax.text(0.02, place, "no opinions", va="center", color=MUTED, size=8)
    ax.set_yticks(places, list(shares.index))
    ax.set(xlim=(0, 1), ylim=(len(shares) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(False)
    return finish(ax)


def balance_panels(
    table: pd.DataFrame, bars: Sequence[str], panel: str = "judge", of_posts: bool = False, columns: int = 3
) -> Figure:
    """Draw a table from `polarity.balance`, with a `plot_balance` for each value of the column `panel`.

    The columns `bars` name each bar. It splits the summed scores or, with `of_posts`, the posts.
    """
    from matplotlib import pyplot

    names = [", ".join(word for word in row if word != "all") for row in table[list(bars)].to_numpy()]
    named = table.set_axis(names)
    kinds = {f"{kind}_posts": kind for kind in _KINDS} if of_posts else {k: k for k in _KINDS if k in table}
    groups = list(named.groupby(panel, sort=False))
    columns = min(columns, len(groups))
    rows, tallest = -(-len(groups) // columns), max(len(group) for _, group in groups)
    size = (max(5.5, 4.4 * columns), 0.8 + rows * (0.6 + 0.42 * tallest))
    figure = pyplot.figure(figsize=size)
    for place, (title, group) in enumerate(groups, 1):
        amounts = group[list(kinds)].rename(columns=kinds)
        amounts.index = pd.Index([f"{name}\n{posts:,} posts" for name, posts in group["posts"].items()])
        ax = plot_balance(amounts, figure.add_subplot(rows, columns, place))
        ax.set(title=str(title), ylim=(tallest - 0.5, -0.5))
    shown = "Share of the posts" if of_posts else "Share of the summed scores"
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, title=shown
    )
    return figure


def plot_cloud(counts: Mapping[str, int], ax: Axes | None = None) -> Axes:
    """Draw a word cloud, larger for commoner words. The same counts give the same picture."""
    from wordcloud import WordCloud

    ax = axes_or_new(ax, (4, 2.7))
    ax.set_axis_off()
    counts = {word: count for word, count in counts.items() if PLACEHOLDERS not in families_for(word)}
    if not counts:
        ax.text(0.5, 0.5, "no words to show", ha="center", color=MUTED, transform=ax.transAxes)
        return finish(ax)
    cloud = WordCloud(
        findfont(FontProperties(family=families_for(" ".join(counts))[-1])),
        width=300,
        height=200,
        scale=2.75,
        background_color="white",
        color_func=lambda word, **_: COLOURS[0] if word.startswith("#") else INK,
        max_font_size=48,
        prefer_horizontal=1,
        random_state=0,
    )
    ax.imshow(cloud.generate_from_frequencies(counts).to_array(), interpolation="none")
    return finish(ax)


def plot_leads(leads: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw each row's `lead` as a dot, on a line from `low` to `high`. The index names the rows."""
    ax = axes_or_new(ax, (7, 1 + 0.3 * len(leads)))
    places = np.arange(len(leads))
    ax.axvline(0, color=MUTED, ls="--", lw=0.8)
    ax.hlines(places, 100 * leads["low"], 100 * leads["high"], color=COLOURS[0])
    ax.plot(100 * leads["lead"], places, "o", color=COLOURS[0])
    for place in places[leads["low"].isna()]:
        ax.annotate(
            "too few opinions", (0.02, place), xycoords=ax.get_yaxis_transform(), va="center", color=MUTED
        )
    ax.set_yticks(places, list(leads.index))
    ax.set_ylim(len(leads) - 0.5, -0.5)
    return finish(ax)
