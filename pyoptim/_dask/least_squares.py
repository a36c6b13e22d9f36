"""Least squares in one pass: a small digest of each chunk, merged and then solved here."""

from typing import Any

from pyoptim import _core
from pyoptim._controls import Controls
from pyoptim._dask.chunks import ONE_THREAD, Chunks
from pyoptim._inputs import as_matrix, check_point
from pyoptim.objectives import Vector

# A digest has as many rows as columns, so it takes 128 MB at this width.
MOST_COLUMNS = 4096


def fit(
    X: Chunks,
    targets: Vector,
    weights: Vector,
    fit_intercept: bool,
    positive: bool,
    tol: float,
    controls: Controls,
) -> dict[str, Any]:
    """Return what `_core.fit_least_squares` would."""
    if X.shape[1] > MOST_COLUMNS:
        raise ValueError(
            f"On a cluster, LinearRegression takes up to {MOST_COLUMNS} columns; X has "
            f"{X.shape[1]}. Use Lasso, ElasticNet or SGDRegressor, or pass X.compute()."
        )
    check_point(targets.ravel(), "y", None)
    whole = X.reduce(_digest, _merge, (targets, weights), fit_intercept)
    return _core.fit_digest(whole, X.shape[1], positive, tol, controls)


def _digest(rows: Any, targets: Vector, weights: Vector, centre: bool) -> bytes:
    return _core.digest(as_matrix(rows), targets, weights, centre, ONE_THREAD)


def _merge(parts: list[bytes]) -> bytes:
    return _core.merge_digests(parts, ONE_THREAD)
