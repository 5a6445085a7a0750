"""The SVM's solution for a radial kernel so narrow that nearly all of its values are nothing.

The thesis's kernel is one. It makes most posts support vectors, so LIBSVM works through the whole kernel
matrix, which takes minutes and gigabytes. These are LIBSVM's steps and its rule for stopping, on the few
values that count.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from torhid.progress import track
from torhid.tokens import Floats

#: The points near one point, and the kernel's values for them.
Row = tuple[NDArray[np.int32], NDArray[np.float32]]

#: Smaller values are lost in the single precision in which LIBSVM keeps a kernel.
_NEGLIGIBLE = 1e-7
_TOLERANCE = 1e-3
_TINY = 1e-12
# With fewer points, or a larger share of values that count, LIBSVM is the faster.
_FEWEST_POINTS = 2_000
_LARGEST_SHARE = 0.15
_BATCH = 32


def kernel_rows(points: Floats, gamma: float, gigabytes: float) -> list[Row] | None:
    """Return the kernel's values that count, or None if they are too many for this solver or the memory."""
    count = len(points)
    if count < _FEWEST_POINTS:
        return None
    tried = _rows(points[:: count // 200], points, gamma)
    width = np.mean([len(near) for near, _ in tried])
    if width > _LARGEST_SHARE * count or 8 * width * count > gigabytes * 1e9:
        return None
    return list(track(_rows(points, points, gamma), "Comparing posts", count, "post"))


def _rows(some: Floats, points: Floats, gamma: float) -> Iterator[Row]:
    # One product gives minus gamma times the squared distances.
    left = np.column_stack([2 * some, -np.square(some).sum(axis=1), -np.ones(len(some))])
    right = gamma * np.vstack([points.T, np.ones(len(points)), np.square(points).sum(axis=1)])
    for start in range(0, len(some), _BATCH):
        for exponents in left[start : start + _BATCH] @ right:
            near = np.flatnonzero(exponents > np.log(_NEGLIGIBLE))
            yield near.astype(np.int32), np.exp(exponents[near]).astype(np.float32)


def solve(rows: list[Row], signs: Floats, costs: Floats, max_iterations: int) -> tuple[Floats, float, bool]:
    """Return each point's signed coefficient, the intercept, and whether the solver converged."""
    lowest, highest = np.minimum(signs * costs, 0), np.maximum(signs * costs, 0)
    coefficients = np.zeros(len(signs))
    # Each point's sign less its margin, where its coefficient can still rise, and where it can still fall.
    rising, falling = np.where(signs > 0, signs, -np.inf), np.where(signs < 0, signs, np.inf)
    # The last step is not known beforehand, so the bar gets no total.
    for _ in track(iter(range(max_iterations)), "Training the classifier", unit="step"):
        one, least = int(rising.argmax()), int(falling.argmin())
        if rising[one] - falling[least] < _TOLERANCE:
            break
        other, step = _partner(rows[one], rising[one], falling, least)
        step = min(step, highest[one] - coefficients[one], coefficients[other] - lowest[other])
        rising[other], falling[one] = falling[other], rising[one]
        for point, change in ((one, step), (other, -step)):
            near, shift = rows[point][0].astype(np.intp), rows[point][1] * np.float64(change)
            np.subtract.at(rising, near, shift)
            np.subtract.at(falling, near, shift)
            coefficients[point] += change
        if highest[one] - coefficients[one] < _TINY:
            coefficients[one], rising[one] = highest[one], -np.inf
        if coefficients[other] - lowest[other] < _TINY:
            coefficients[other], falling[other] = lowest[other], np.inf
    free = (lowest < coefficients) & (coefficients < highest)
    intercept = rising[free].mean() if free.any() else (rising.max() + falling.min()) / 2
    return coefficients, float(intercept), bool(rising.max() - falling.min() < _TOLERANCE)


def _partner(row: Row, error: float, falling: Floats, least: int) -> tuple[int, float]:
    """Choose the point whose fall gains most against this one's rise, and the best step for the two."""
    near, values = row
    gaps = np.maximum(error - falling.take(near), 0)
    steps = gaps / np.maximum(2 - 2 * values, _TINY)
    best = (gaps * steps).argmax()
    # Of the points that are not near, the one with the least error gains most.
    widest = error - falling[least]
    if widest * widest / 2 > gaps[best] * steps[best]:
        return least, widest / 2
    return int(near[best]), steps[best]
