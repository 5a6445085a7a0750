"""The network figure."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.patches import Circle, Polygon, Rectangle
from matplotlib.text import Text

from torhid.plots.sketch import (
    BOLD,
    MAX_NODES,
    NO_COMMUNITY,
    WIDTH,
    Node,
    Sketch,
    radius_of,
    sketch,
    width_of,
)
from torhid.plots.style import FAINT, INK, MUTED, axes_or_new, finish, svg_of

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes
    from matplotlib.backend_bases import RendererBase

_MARGIN = 12.0
_KEY_HEIGHT = 66.0
_KEY_TEXT = 6.5


def plot_network(
    graph: nx.Graph[str], ax: Axes | None = None, max_nodes: int = MAX_NODES, directed: bool = False
) -> Axes:
    """Draw a network of terms, with a key. The same graph always gives the same picture.

    Parameters
    ----------
    graph : networkx.Graph
        Such as `Topic.network`. Nodes may have a `label`, a `role`, a `community` and `kept_posts`, and edges
        a `weight`. Terms linked in both directions get one line, of the greater weight.
    ax : Axes, optional
        Labels shrink and grow with it, so they never collide. By default, a new figure 7 inches wide.
    max_nodes : int
        How many terms to show: the seeds, then the largest.
    directed : bool
        Whether a line ends in an arrowhead at each term that an edge leads to.

    Examples
    --------
    >>> import networkx as nx
    >>> from matplotlib.figure import Figure
    >>> ax = plot_network(nx.DiGraph([("#flood", "#river")]), Figure().add_subplot())
    >>> [text.get_text() for text in ax.texts[:2]]
    ['#flood', '#river']
    """
    plan = sketch(graph, max_nodes)
    ax = _draw(plan, axes_or_new(ax, _inches(plan)), graph)
    if directed:
        ax.add_collection(PatchCollection(list(_arrowheads(plan, graph)), match_original=True), autolim=False)
    return ax


def network_svg(graph: nx.Graph[str]) -> bytes:
    """Return the figure of `plot_network` as an SVG file, without pyplot."""
    plan = sketch(graph)
    return svg_of(lambda ax: _draw(plan, ax, graph), _inches(plan), (0, 0, 1, 1))


class _PageText(Text):
    """Text whose size is in the units of the data, like the discs around it."""

    page_size: float

    def draw(self, renderer: RendererBase) -> None:
        (left, _), (right, _) = self.get_transform().transform([(0, 0), (1, 0)])
        self.set_fontsize(self.page_size * (right - left) / renderer.points_to_pixels(1))
        super().draw(renderer)


def _write(ax: Axes, x: float, y: float, words: str, size: float = _KEY_TEXT, **style: Any) -> None:
    text = _PageText(x, y, words, size=size, in_layout=False, clip_on=False, **{"color": MUTED, **style})
    text.page_size = size
    ax.add_artist(text)


def _inches(plan: Sketch) -> tuple[float, float]:
    return (WIDTH + 2 * _MARGIN) / 72, (plan.height + _KEY_HEIGHT + 2 * _MARGIN) / 72


def _draw(plan: Sketch, ax: Axes, graph: nx.Graph[str]) -> Axes:
    ax.set_axis_off()
    ax.set(xlim=(-_MARGIN, WIDTH + _MARGIN), ylim=(plan.height + _KEY_HEIGHT + _MARGIN, -_MARGIN), aspect=1)
    ends = [(plan.nodes[link.one], plan.nodes[link.other]) for link in plan.links]
    lines = LineCollection(
        [[(one.x, one.y), (other.x, other.y)] for one, other in ends],
        linewidths=[link.width for link in plan.links],
        colors=[one.colour if one.colour == other.colour else NO_COMMUNITY for one, other in ends],
        alpha=0.5,
        zorder=1,
    )
    ax.add_collection(lines, autolim=False)
    for node in plan.nodes:
        backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "boxstyle": "square,pad=0.05"}
        _write(
            ax,
            node.x,
            node.y + node.radius + 1.05 * node.font_size,
            node.label,
            node.font_size,
            ha="center",
            color=INK,
            weight="bold" if node.role in BOLD else "normal",
            bbox=None if node.role == "broader" else backing,
        )
    if plan.height > plan.strip:
        strip = Rectangle((0, plan.strip + 4), WIDTH, plan.height - plan.strip, fc="#F4F5F7", lw=0, zorder=0)
        ax.add_patch(strip)
        _write(ax, 5, plan.strip + 14, "Broader tags: they go with the topic, but pull in no posts")
    rings = [
        Circle((at.x, at.y), at.radius + 1.2, fc="white", ec=INK, lw=0.7) for at in plan.nodes if at.apart
    ]
    discs = PatchCollection([*rings, *map(_disc, plan.nodes), *_key(plan, ax)], match_original=True, zorder=2)
    ax.add_collection(discs, autolim=False)
    return finish(ax, graph.graph.get("invented", False))


def _arrowheads(plan: Sketch, graph: nx.Graph[str]) -> Iterator[Polygon]:
    for link in plan.links:
        ends = plan.nodes[link.one], plan.nodes[link.other]
        for start, end in (ends, ends[::-1]):
            if graph.has_edge(start.term, end.term):
                centre = complex(end.x, end.y)
                back = complex(start.x, start.y) - centre
                length, side = 6 + link.width, 2.2j + 0.5j * link.width
                corners = [
                    centre + back / abs(back) * (end.radius + at) for at in (0, length + side, length - side)
                ]
                yield Polygon([(corner.real, corner.imag) for corner in corners], fc=INK, lw=0, alpha=0.8)


def _disc(node: Node) -> Circle:
    fill, edge = ("white", MUTED) if node.role == "broader" else (node.colour, "white")
    return Circle((node.x, node.y), node.radius, fc=fill, ec=edge, lw=0.7)


def _round_values(top: float) -> list[float]:
    """Return up to three round values for a key, the first at most `top`."""
    digit, power = f"{top:e}".split("e")
    first = int(digit[0]) * 10.0 ** int(power)
    smaller = [float(f"{first / share:.1g}") for share in (5, 25)]
    return [first, *(value for value in smaller if value >= 1 or top < 1)]


def _key(plan: Sketch, ax: Axes) -> list[Circle]:
    top = plan.height + 12
    ax.plot([0, WIDTH], [top, top], color=FAINT, lw=0.6)
    _write(ax, 0, top + 10, f"Area: {plan.size_means}", color=INK)
    discs, left = [], 0.0
    for size in _round_values(plan.largest):
        radius, value = radius_of(size, plan.largest), f"{size:,.10g}"
        discs.append(Circle((left + radius, top + 36), radius, fc="none", ec=MUTED, lw=0.6))
        _write(ax, left + 2 * radius + 3, top + 38, value)
        left += 2 * radius + 9 + 4 * len(value)
    if plan.links:
        heading = textwrap.wrap(f"Width: {plan.weight_means}", 44, max_lines=2)
        for row, words in enumerate(heading):
            _write(ax, 165, top + 10 + 8 * row, words, color=INK)
        for row, weight in enumerate(_round_values(plan.heaviest)):
            y = top + 14 + 8 * len(heading) + 10 * row
            width = width_of(weight, plan.heaviest)
            ax.plot([165, 195], [y, y], color=NO_COMMUNITY, lw=width, solid_capstyle="butt")
            _write(ax, 200, y + 2.3, f"{weight:,.10g}")
    has_subtopics = any(node.role == "subtopic" for node in plan.nodes)
    _write(
        ax,
        335,
        top + 10,
        f"Colour: {'subtopics' if has_subtopics else 'communities of linked terms'}",
        color=INK,
    )
    for row, words in enumerate(plan.notes):
        _write(ax, 335, top + 21 + 9 * row, words)
    return discs
