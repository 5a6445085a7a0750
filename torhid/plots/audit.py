"""An audit's estimates and intervals."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING

from torhid.plots.style import COLOURS, FAINT, axes_or_new, finish

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_ROWS = {"precision": "Precision", "added_precision": "Precision of\nadded posts", "recall": "Recall"}


def plot_audit(report: pd.DataFrame, ax: Axes | None = None, invented: bool = False) -> Axes:
    """Draw the precisions and recalls in the table from `Audit.report`, each with its 95% interval."""
    shown = report[report["figure"].isin(_ROWS)]
    count = shown["selection"].nunique()
    ax = axes_or_new(ax, (7, 1.8 + 0.45 * count))
    styles = zip(cycle(COLOURS), cycle("osD^v"))
    for place, (name, rows) in enumerate(shown.groupby("selection", sort=False)):
        colour, marker = next(styles)
        heights = rows["figure"].map(list(_ROWS).index) + (place - (count - 1) / 2) * 0.66 / count
        ax.hlines(heights, rows["low"], rows["high"], colour, linewidth=2, clip_on=False)
        ax.plot(rows["estimate"], heights, marker, color=colour, label=name, clip_on=False)
    ax.set_yticks(range(len(_ROWS)), list(_ROWS.values()))
    ax.set(xlim=(0, 1), ylim=(len(_ROWS) - 0.5, -0.5), xlabel="Estimate and 95% interval")
    ax.grid(False, axis="y")
    ax.grid(axis="x", color=FAINT)
    ax.legend(loc="center left", bbox_to_anchor=(1.02, 0.5), frameon=False)
    return finish(ax, invented)
