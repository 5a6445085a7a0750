"""scikit-learn's support vector machine, set up as R's e1071 sets up the same LIBSVM."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]

#: The thesis's names for the kernels, and scikit-learn's.
KERNELS = {"linear": "linear", "polynomial": "poly", "radial": "rbf", "sigmoid": "sigmoid"}
DEGREE = 3
# Kernel values are made in blocks that stay in the processor's cache.
_BLOCK = 250_000
# exp is slow where it underflows, and so are the tiny numbers that it then gives.
_LEAST_EXPONENT = -60.0


@dataclass(frozen=True)
class Solver:
    """How to fit. `memory`, in gigabytes, changes the result only within the solver's tolerance."""

    kernel: str
    gamma: float
    max_iterations: int
    memory: float = field(compare=False)


@dataclass(frozen=True, eq=False)
class Svm:
    """A fitted machine. `vectors` are its support vectors, less `mean` and over `deviation`."""

    kernel: str
    gamma: float
    mean: Matrix
    deviation: Matrix
    vectors: Matrix
    coefficients: Matrix
    intercept: float
    converged: bool


def fit_svms(
    features: Matrix, labels: NDArray[np.bool_], solver: Solver, costs: Sequence[float]
) -> list[Svm]:
    """Standardise the features, and fit one machine for each cost."""
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    mean, deviation = features.mean(axis=0), features.std(axis=0, ddof=1)
    deviation[deviation == 0] = 1
    # Retweets are equal rows. One row with their number as its weight has the same solution.
    labelled = np.column_stack([(features - mean) / deviation, labels])
    distinct, copies = np.unique(labelled, axis=0, return_counts=True)
    points, classes = np.ascontiguousarray(distinct[:, :-1]), distinct[:, -1]
    given, kernel, megabytes = points, KERNELS[solver.kernel], solver.memory * 1e3
    # A radial fit makes most posts support vectors, so it needs nearly the whole kernel matrix, which BLAS
    # makes several times faster than LIBSVM does.
    if solver.kernel == "radial" and 8 * len(points) ** 2 <= solver.memory * 1e9:
        given, kernel, megabytes = np.empty((len(points), len(points))), "precomputed", 200
        for rows, block in _blocks(points, points, solver.kernel, solver.gamma):
            given[rows] = block
    machines = []
    for cost in costs:
        model = SVC(C=cost, kernel=kernel, gamma=solver.gamma, degree=DEGREE, cache_size=megabytes)
        model.set_params(max_iter=solver.max_iterations)
        with (
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
            config_context(assume_finite=True),
        ):
            model.fit(given, classes, copies)
        solution = points[model.support_], model.dual_coef_[0], float(model.intercept_[0])
        machines.append(Svm(solver.kernel, solver.gamma, mean, deviation, *solution, not model.fit_status_))
    return machines


def margins(svm: Svm, features: Matrix) -> Matrix:
    """Return each row's decision value, which is above 0 for a relevant post."""
    points, places = np.unique((features - svm.mean) / svm.deviation, axis=0, return_inverse=True)
    values = np.empty(len(points))
    for rows, block in _blocks(points, svm.vectors, svm.kernel, svm.gamma):
        values[rows] = block @ svm.coefficients
    decisions: Matrix = values[places] + svm.intercept
    return decisions


def _blocks(points: Matrix, vectors: Matrix, kernel: str, gamma: float) -> Iterator[tuple[slice, Matrix]]:
    """Yield the kernel's values between points and vectors, a few points at a time."""
    if kernel == "radial":
        # Two more columns make one product give minus the squared distance.
        points = np.column_stack([2 * points, -(points**2).sum(axis=1), np.ones(len(points))])
        vectors = np.column_stack([vectors, np.ones(len(vectors)), -(vectors**2).sum(axis=1)])
    scaled = np.ascontiguousarray(vectors.T) * (1 if kernel == "linear" else gamma)
    step = max(16, _BLOCK // max(1, len(vectors)))
    for start in range(0, len(points), step):
        block = points[start : start + step] @ scaled
        if kernel == "radial":
            # LIBSVM too keeps kernel values in single precision.
            single = np.maximum(block, _LEAST_EXPONENT, dtype=np.float32)
            block[:] = np.exp(single, out=single)
        elif kernel == "sigmoid":
            np.tanh(block, out=block)
        elif kernel == "polynomial":
            block *= block ** (DEGREE - 1)
        yield slice(start, start + step), block
