"""Positions for a network's nodes, with no randomness and no two boxes touching."""

import numpy as np

from torhid.tokens import Floats

_ROUNDS = 150
_GRID = 3.0
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def spread(lengths: Floats, groups: list[int], aspect: float) -> Floats:
    """Place nodes so that their distances follow the shortest paths over `lengths` (stress majorisation).

    `lengths` is infinite where two nodes are not linked, and must join them all. Node 0 starts in the middle
    and each of the `groups` in a sector of its own. The result fills the square from 0 to 1.
    """
    count = len(lengths)
    wanted = lengths.copy()
    np.fill_diagonal(wanted, 0)
    for middle in range(count):
        wanted = np.minimum(wanted, wanted[:, [middle]] + wanted[[middle], :])
    turn = np.argsort(np.argsort(groups, kind="stable")) / count
    reach = wanted[0] * (1 + 0.1 * np.sin(np.arange(count) * _GOLDEN_ANGLE))
    points = reach * np.exp(2j * np.pi * turn)
    weights = 1 / (wanted + np.eye(count)) ** 2 - np.eye(count)
    for _ in range(_ROUNDS if count > 1 else 0):
        apart = points[:, None] - points
        goals = points + wanted * apart / np.maximum(np.abs(apart), 1e-9)
        points = (points + (weights * goals).sum(axis=1) / weights.sum(axis=1)) / 2
    points -= points.mean()
    if aspect > 1:
        points *= np.exp(-0.5j * np.angle((points**2).sum()))  # The long way lies across the page.
    return np.column_stack([_filled(points.real), _filled(points.imag)])


def _filled(values: Floats) -> Floats:
    # Rounding keeps the last bits of the arithmetic, which differ between processors, out of the picture.
    values = values.round(4)
    if np.ptp(values) < 0.05:
        return np.full(len(values), 0.5)
    ranks = np.argsort(np.argsort(values, kind="stable")) / (len(values) - 1)
    # Partly by rank, so that one far node does not crowd the others.
    return np.asarray(0.65 * (values - values.min()) / np.ptp(values) + 0.35 * ranks)


def separate(wishes: Floats, boxes: Floats, width: float, height: float) -> Floats | None:
    """Give each box in turn the free centre nearest its wish, or return None if one finds no room.

    `wishes` run from 0 to 1 across the page, and `boxes` holds widths and heights.
    """
    across, down = np.arange(0, width, _GRID), np.arange(0, height, _GRID)
    page = np.array([width, height])
    centres = np.empty_like(boxes)
    for number, box in enumerate(boxes):
        wish = box / 2 + wishes[number] * (page - box)
        cost = (across - wish[0])[:, None] ** 2 + (down - wish[1]) ** 2
        cost[np.abs(across - width / 2) > (width - box[0]) / 2] = np.inf
        cost[:, np.abs(down - height / 2) > (height - box[1]) / 2] = np.inf
        reach = (boxes[:number] + box) / 2
        starts = np.maximum(np.ceil((centres[:number] - reach) / _GRID), 0).astype(int)
        stops = np.ceil((centres[:number] + reach) / _GRID).astype(int)
        for (left, top), (right, bottom) in zip(starts, stops, strict=True):
            cost[left:right, top:bottom] = np.inf
        column, row = np.unravel_index(cost.argmin(), cost.shape)
        if np.isinf(cost[column, row]):
            return None
        centres[number] = across[column], down[row]
    return centres
