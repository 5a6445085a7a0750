"""scikit-learn's support vector machine, set up as R's e1071 sets up the same LIBSVM."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]

#: The thesis's names for the kernels, and scikit-learn's.
KERNELS = {"linear": "linear", "polynomial": "poly", "radial": "rbf", "sigmoid": "sigmoid"}
DEGREE = 3
#: How many kernel values are made at a time.
_BLOCK = 4_000_000


@dataclass(frozen=True)
class Solver:
    """How to fit. `memory`, in gigabytes, changes the result only within the solver's tolerance."""

    kernel: str
    gamma: float
    max_iterations: int
    memory: float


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
    from sklearn.metrics import pairwise_kernels
    from sklearn.utils import gen_batches

    shape = {"gamma": gamma, "degree": DEGREE, "coef0": 0}
    for rows in gen_batches(len(points), max(1, _BLOCK // len(vectors))) if len(points) else ():
        yield rows, pairwise_kernels(points[rows], vectors, KERNELS[kernel], filter_params=True, **shape)
