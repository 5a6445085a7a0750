"""What a picture of a network shows, and where. The figure and the explorer draw the same `Sketch`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from torhid.plots import placement
from torhid.plots.fonts import families_for
from torhid.plots.style import COLOURS, INK, shortened
from torhid.tokens import Floats, Mask

if TYPE_CHECKING:
    import networkx as nx

#: Lengths are in points, on a page as wide as a journal's two columns.
WIDTH = 504.0
MAX_NODES = 50
BOLD = ("seed", "subtopic")
NO_COMMUNITY = "#A9B1B8"
_MAX_LABEL = 28
_MAX_RADIUS, _MIN_RADIUS = 20.0, 2.5
_MAX_WIDTH, _MIN_WIDTH = 5.0, 0.5
_LINE = 1.35
_GAP = 5.0
_SIZES = {"distinct_posts": "different posts", "kept_posts": "kept posts with the term"}


@dataclass(frozen=True)
class Node:
    """A disc centred on `x` and `y`, which runs down the page, with its label underneath."""

    term: str
    label: str
    role: str
    community: int
    colour: str
    size: float
    radius: float
    font_size: float
    #: Whether none of its posts has the seed.
    apart: bool
    x: float = 0
    y: float = 0


@dataclass(frozen=True)
class Link:
    """A line between two nodes, given by their positions in `Sketch.nodes`."""

    one: int
    other: int
    weight: float
    width: float


@dataclass(frozen=True)
class Sketch:
    """Nodes and links on a page. Broader tags lie in a strip from `strip` down to `height`."""

    nodes: list[Node]
    links: list[Link]
    width: float
    height: float
    strip: float
    #: What a disc's area and a line's width stand for, and the values of the largest.
    size_means: str
    weight_means: str
    largest: float
    heaviest: float
    #: Short sentences on the other marks, and on what was left out.
    notes: list[str]


def radius_of(size: float, largest: float) -> float:
    """Make a disc's area proportional to `size`, down to the least that shows."""
    return max(_MIN_RADIUS, _MAX_RADIUS * float(np.sqrt(size / largest)))


def width_of(weight: float, heaviest: float) -> float:
    """Make a line's width proportional to the square root of `weight`, down to the least that shows."""
    return max(_MIN_WIDTH, _MAX_WIDTH * float(np.sqrt(weight / heaviest)))


def text_width(text: str, size: float, bold: bool = False) -> float:
    """Measure a line of text in points."""
    font = FontProperties(family=families_for(text), size=size, weight="bold" if bold else "normal")
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])


def sketch(graph: nx.Graph[str], max_nodes: int = MAX_NODES, width: float = WIDTH) -> Sketch:
    """Choose and place a graph's main nodes and links. See `torhid.plots.network.plot_network`."""
    facts = dict(graph.nodes(data=True))
    counted = next((name for name in _SIZES if all(name in fact for fact in facts.values())), "")
    sizes = {term: fact[counted] if counted else graph.degree(term) for term, fact in facts.items()}
    terms = sorted(facts, key=lambda term: (facts[term].get("role") != "seed", -sizes[term], str(term)))
    terms = sorted(terms[:max_nodes], key=lambda term: facts[term].get("role") == "broader")
    largest = max([1, *(sizes[term] for term in terms)])
    # A subtopic's name tells it from another of its colour. Nothing would tell two communities apart.
    has_subtopics = any(fact.get("role") == "subtopic" for fact in facts.values())
    colours = COLOURS[:-1] * len(facts) if has_subtopics else COLOURS
    nodes = [_node(str(term), facts[term], sizes[term], largest, colours) for term in terms]
    inner = sum(node.role != "broader" for node in nodes)
    # A colour would mean nothing on a term whose whole community is out of the picture.
    members = Counter(node.community for node in nodes[:inner])
    nodes = [
        replace(node, colour=NO_COMMUNITY) if members[node.community] < 2 and node.role not in BOLD else node
        for node in nodes
    ]
    weights = _weights(graph, terms[:inner])
    groups = np.array([node.community for node in nodes[:inner]])
    together = np.equal.outer(groups, groups) & (groups > 0)
    shown = _strongest(weights * together) | _strongest(weights * ~together)
    heaviest = float(weights.max(initial=0)) or 1.0
    links = [
        Link(int(one), int(other), float(weights[one, other]), width_of(weights[one, other], heaviest))
        for one, other in np.argwhere(np.triu(shown))
    ]
    placed, strip = _arranged(nodes[:inner], shown, together, width)
    broader, height = _in_rows(nodes[inner:], strip, width)
    notes = {
        "Grey terms are in none, or in a small one.": any(node.colour == NO_COMMUNITY for node in placed),
        "Ringed terms are never in a post with the seed.": any(node.apart for node in placed),
        "Only each term's strongest links are drawn.": (weights[~shown] > 0).any(),
        f"The {len(terms)} largest of {len(facts):,} terms are shown.": len(terms) < len(facts),
    }
    return Sketch(
        placed + broader,
        sorted(links, key=lambda link: link.weight),
        width,
        height,
        strip,
        _SIZES.get(counted, "number of links"),
        graph.graph.get("weight_means", "weight of the link"),
        largest,
        heaviest,
        [note for note, applies in notes.items() if applies],
    )


def _node(term: str, fact: dict[str, Any], size: float, largest: float, colours: Sequence[str]) -> Node:
    radius = radius_of(size, largest)
    role, community = fact.get("role", "hashtag"), fact.get("community", 1)
    label = shortened(str(fact.get("label", term)), _MAX_LABEL)
    colour = colours[community - 1] if 0 < community <= len(colours) and role != "broader" else NO_COMMUNITY
    font_size = 10.5 if role == "seed" else round(7.5 + 2.5 * (radius - _MIN_RADIUS) / _MAX_RADIUS, 1)
    apart = role == "hashtag" and 0 < fact.get("new_posts", 0) == fact.get("kept_posts")
    return Node(
        term, label, role, community, INK if role == "seed" else colour, size, radius, font_size, apart
    )


def _weights(graph: nx.Graph[str], terms: list[str]) -> Floats:
    number = {term: index for index, term in enumerate(terms)}
    weights = np.zeros((len(terms), len(terms)))
    for one, other, weight in graph.edges(terms, data="weight", default=1):
        if one != other and other in number:
            weights[number[one], number[other]] = weight
    return np.maximum(weights, weights.T)


def _strongest(weights: Floats) -> Mask:
    ranks = np.argsort(np.argsort(-weights, axis=1, kind="stable"), axis=1)
    chosen = (ranks == 0) & (weights > 0)
    return np.asarray(chosen | chosen.T)


def _box(node: Node, page: float) -> tuple[float, float]:
    width = max(2 * node.radius, 1.04 * text_width(node.label, node.font_size, node.role in BOLD))
    return min(width + _GAP, page - 2 * _GAP), 2 * node.radius + _LINE * node.font_size + _GAP


def _at(node: Node, x: float, y: float) -> Node:
    return replace(node, x=round(float(x), 1), y=round(float(y) - _LINE * node.font_size / 2, 1))


def _arranged(nodes: list[Node], linked: Mask, together: Mask, page: float) -> tuple[list[Node], float]:
    if not nodes:
        return [], 60.0
    lengths = np.where(linked, np.where(together, 1.0, 1.7), np.where(together, 1.6, np.inf))
    # Terms that no path joins to the seed circle it at a distance.
    lengths[0] = lengths[:, 0] = np.minimum(lengths[0], 2.6)
    boxes = np.array([_box(node, page) for node in nodes])
    height = float(np.clip(70 + 3.6 * boxes.prod(axis=1).sum() / page, 110, 360).round())
    wishes = placement.spread(lengths, [node.community for node in nodes], page / height)
    # A few nodes stay near the middle instead of being flung to the edges.
    wishes[:, 0] = 0.5 + (wishes[:, 0] - 0.5) * min(1, 0.3 + len(nodes) / 25)
    while (centres := placement.separate(wishes, boxes, page, height)) is None:
        height = round(height * 1.2)
    return [_at(node, *centre) for node, centre in zip(nodes, centres, strict=True)], height


def _in_rows(nodes: list[Node], top: float, page: float) -> tuple[list[Node], float]:
    boxes = [_box(node, page) for node in nodes]
    row = max((height for _, height in boxes), default=0)
    placed, left, bottom = [], 0.0, top + row + 18 * bool(nodes)
    for node, (width, height) in zip(nodes, boxes, strict=True):
        if left and left + width > page:
            left, bottom = 0, bottom + row
        placed.append(_at(node, left + _GAP + width / 2, bottom - height / 2))
        left += width + 4 * _GAP
    return placed, bottom
