"""Least squares by a solver object, whose objective has one target and no intercept."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.optimize import Bounds, OptimizeResult
from sklearn.utils import assert_all_finite

from pyoptim._controls import make_result
from pyoptim.objectives import LeastSquares, Vector
from pyoptim.solvers import Solver

DIVERGED = 9


def fit_through_solver(
    solver: Solver,
    X: Any,
    targets: NDArray[np.float64],
    weights: Vector,
    parameters: Mapping[str, Any],
    penalties: tuple[float, float] = (0.0, 0.0),
    box: tuple[Vector, Vector] | None = None,
    starts: NDArray[np.float64] | None = None,
) -> dict[str, Any]:
    """Return `coef_`, `intercept_` and `result_`, given the estimator's parameters.

    The L1 and L2 `penalties` must be zero if X is sparse and there is an intercept.
    """
    settings = solver._settings(parameters)
    assert_all_finite(X, input_name="X")
    assert_all_finite(targets, input_name="y")
    if not weights.all():
        kept = np.flatnonzero(weights)
        X, targets, weights = X[kept], targets[kept], weights[kept]
    shares = weights / weights.max() if len(weights) else np.ones(len(targets))
    shares /= shares.sum()
    features = X.shape[1]
    shifts, levels = np.zeros(features), np.zeros(targets.shape[1])
    if parameters["fit_intercept"]:
        X, shifts = (_shift_and_add_ones if sp.issparse(X) else _centre)(X, shares)
        targets, levels = _centre(targets, shares)
    bounds = None
    added = (0, X.shape[1] - features)
    if parameters["positive"] or box is not None:
        lower, upper = box or (np.full(features, -np.inf), np.full(features, np.inf))
        lower = lower.clip(min=0) if parameters["positive"] else lower
        bounds = Bounds(
            np.pad(lower, added, constant_values=-np.inf),
            np.pad(upper, added, constant_values=np.inf),
        )

    results = []
    for k, target in enumerate(targets.T):
        objective = LeastSquares(
            X, target, *penalties, sample_weight=weights if len(weights) else None
        )
        start = None if starts is None else np.pad(starts[k], added)
        results.append(unless_diverged(solver._minimize(objective, start, bounds, settings)))
    coef, ones = np.hsplit(np.array([result.x for result in results]), [features])
    return {
        "coef_": coef.copy(),
        "intercept_": levels + ones.sum(axis=1) - (coef * shifts).sum(axis=1),
        "result_": merged(results),
    }


def _centre(X: NDArray[Any], shares: Vector) -> tuple[NDArray[Any], Vector]:
    # einsum does not widen float32 to a copy, and clipping makes a constant column's mean exact.
    means = np.einsum("i,ij->j", shares, X, dtype=np.float64).clip(X.min(axis=0), X.max(axis=0))
    return np.subtract(X, means, out=np.empty(X.shape, X.dtype)), means


def _shift_and_add_ones(X: Any, shares: Vector) -> tuple[Any, Vector]:
    """Centre only the columns that are mostly filled, as no other has an offset that matters."""
    X = sp.csr_array(X, copy=True)
    filled = shares @ (X != 0) > 0.5
    lowest, highest = (extreme(axis=0).toarray().ravel() for extreme in (X.min, X.max))
    shifts = np.where(filled, (shares @ X).clip(lowest, highest), 0).astype(X.dtype)
    ones = sp.csr_array(np.ones((X.shape[0], 1), X.dtype))
    shifted = X - ones @ sp.csr_array(shifts[None])
    return sp.hstack([shifted, ones], format="csr"), shifts.astype(np.float64)


def unless_diverged(result: OptimizeResult) -> OptimizeResult:
    """Raise an error where a solver would only warn, since such a model is of no use."""
    if result.status == DIVERGED:
        raise ValueError(result.message)
    return result


def merged(results: list[OptimizeResult]) -> OptimizeResult:
    """Return the sums over the targets, with the worst status and optimality."""
    if len(results) == 1:
        return results[0]
    worst = max(results, key=lambda result: (not result.success, result.optimality))
    histories = [result.history for result in results]
    history = {name: np.concatenate([part[name] for part in histories]) for name in worst.history}
    history["problem"] = np.repeat(range(len(results)), [len(part.nit) for part in histories])
    totals = {name: sum(result[name] for result in results) for name in ("fun", "nit")}
    points = np.array([result.x for result in results])
    return make_result({**worst, **totals, "x": points, "history": history})
