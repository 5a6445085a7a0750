"""scikit-learn's support vector machine, set up as R's e1071 sets up the same LIBSVM."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from torhid.methods.figueiredo import narrow
from torhid.progress import bar
from torhid.tokens import Floats

#: The thesis's names for the kernels, and scikit-learn's.
KERNELS = {"linear": "linear", "polynomial": "poly", "radial": "rbf", "sigmoid": "sigmoid"}
DEGREE = 3
#: How many kernel values are made at a time.
_BLOCK = 500_000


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
    mean: Floats
    deviation: Floats
    vectors: Floats
    coefficients: Floats
    intercept: float
    converged: bool


def fit_svms(
    features: Floats, labels: NDArray[np.bool_], solver: Solver, costs: Sequence[float]
) -> list[Svm]:
    """Standardise the features, and fit one machine for each cost."""
    mean, deviation = features.mean(axis=0), features.std(axis=0, ddof=1)
    deviation[deviation == 0] = 1
    # Retweets are equal rows. One row with their number as its weight has the same solution.
    labelled = np.column_stack([(features - mean) / deviation, labels])
    distinct, copies = np.unique(labelled, axis=0, return_counts=True)
    points, signs = np.ascontiguousarray(distinct[:, :-1]), 2 * distinct[:, -1] - 1
    rows = narrow.kernel_rows(points, solver.gamma, solver.memory) if solver.kernel == "radial" else None
    machines = []
    for cost in costs:
        bounds = cost * copies.astype(np.float64)
        if rows is None:
            weights, intercept, converged = _libsvm(points, signs, bounds, solver)
        else:
            weights, intercept, converged = narrow.solve(rows, signs, bounds, solver.max_iterations)
        solution = points[weights != 0], weights[weights != 0], intercept, converged
        machines.append(Svm(solver.kernel, solver.gamma, mean, deviation, *solution))
    return machines


def _libsvm(points: Floats, signs: Floats, costs: Floats, solver: Solver) -> tuple[Floats, float, bool]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    model = SVC(kernel=KERNELS[solver.kernel], gamma=solver.gamma, degree=DEGREE)
    model.set_params(max_iter=solver.max_iterations, cache_size=solver.memory * 1e3)
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        bar(None, "Training the classifier"),
    ):
        model.fit(points, signs, costs)
    weights = np.zeros(len(points))
    weights[model.support_] = model.dual_coef_[0]
    return weights, float(model.intercept_[0]), not model.fit_status_


def margins(svm: Svm, features: Floats) -> Floats:
    """Return each row's decision value, which is above 0 for a relevant post."""
    points, places = np.unique((features - svm.mean) / svm.deviation, axis=0, return_inverse=True)
    values = np.empty(len(points))
    for rows, block in _blocks(points, svm.vectors, svm.kernel, svm.gamma):
        values[rows] = block @ svm.coefficients
    decisions: Floats = values[places] + svm.intercept
    return decisions


def _blocks(points: Floats, vectors: Floats, kernel: str, gamma: float) -> Iterator[tuple[slice, Floats]]:
    """Yield the kernel's values between points and vectors, a few points at a time."""
    from sklearn.metrics import pairwise_kernels
    from sklearn.utils import gen_batches

    shape = {"gamma": gamma, "degree": DEGREE, "coef0": 0}
    for rows in gen_batches(len(points), max(1, _BLOCK // len(vectors))) if len(points) else ():
        yield rows, pairwise_kernels(points[rows], vectors, KERNELS[kernel], filter_params=True, **shape)
