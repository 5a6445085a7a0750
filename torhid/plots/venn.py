"""Two sets of posts as circles whose areas are their sizes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.patches import Circle

from torhid.plots.style import COLOURS, axes_or_new, finish

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_venn(names: tuple[str, str], first: int, second: int, both: int, ax: Axes | None = None) -> Axes:
    """Draw sets of `first` and `second` posts that have `both` in common."""
    ax = axes_or_new(ax, (5.5, 3.4))
    left, right = np.sqrt(np.array([first, second]) / np.pi)
    distances = np.linspace(abs(left - right), left + right, 2_000)[1:]
    distance = distances[np.argmin(np.abs(_shared_area(left, right, distances) - both))]
    circles = zip(names, (first, second), (0, distance), (left, right), COLOURS, strict=False)
    for name, size, centre, radius, colour in circles:
        ax.add_patch(Circle((centre, 0), radius, color=colour, alpha=0.55, label=f"{name}: {size:,} posts"))
    ax.set_title(f"{both:,} posts have both: an overlap of {both / second:.0%} for {names[1]}")
    ax.autoscale()
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2)
    return finish(ax)


def _shared_area(left: float, right: float, distances: np.ndarray) -> np.ndarray:
    area = np.zeros(len(distances))
    for own, other in ((left, right), (right, left)):
        angle = 2 * np.arccos(np.clip((distances**2 + own**2 - other**2) / (2 * distances * own), -1, 1))
        area += own**2 * (angle - np.sin(angle)) / 2
    return area
