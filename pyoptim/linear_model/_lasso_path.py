"""The weights of the Lasso or the elastic net along a sequence of alphas."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult

from pyoptim import _core
from pyoptim._controls import fit_controls, make_result, warn_if_short
from pyoptim._inputs import check_matrix, check_point, is_csc
from pyoptim._parameters import BOOLEAN, FRACTION, check_parameters
from pyoptim._remote import gathered, is_dask, on_cluster
from pyoptim.linear_model._lasso_problem import (
    GRID_RULES,
    LASSO_RULES,
    NOTHING,
    grid_of,
    make_problem,
    placed,
)

_RULES = {
    **LASSO_RULES,
    **GRID_RULES,
    "l1_ratio": FRACTION,
    "return_n_iter": BOOLEAN,
    "return_intercepts": BOOLEAN,
}
# An error about a parameter names its owner's type.
_Settings = type("a path", (SimpleNamespace,), {})


def enet_path(
    X: Any,
    y: ArrayLike,
    *,
    l1_ratio: float = 0.5,
    eps: float = 1e-3,
    alphas: int | ArrayLike = 100,
    precompute: Any = "auto",
    Xy: ArrayLike | None = None,
    copy_X: bool = True,
    coef_init: ArrayLike | None = None,
    verbose: int = False,
    return_n_iter: bool = False,
    positive: bool = False,
    check_input: bool = True,
    tol: float = 1e-4,
    max_iter: int = 1000,
    sample_weight: ArrayLike | None = None,
    random_state: int | np.random.RandomState | None = None,
    selection: str = "cyclic",
    fit_intercept: bool = False,
    return_intercepts: bool = False,
    standardize: bool = False,
    penalty_factor: ArrayLike | None = None,
    bounds: Any = None,
    n_jobs: int | None = None,
    callback: Callable[[OptimizeResult], Any] | None = None,
    max_time: float | None = None,
) -> tuple[Any, ...]:
    """Fit `ElasticNet` at each of a falling sequence of alphas, each from the one before.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_samples, n_features)
    y : array of shape (n_samples,)
    alphas : int or sequence of float, default=100
        An integer asks for that many, evenly spaced on a log scale from the least alpha that
        leaves every penalised weight at zero down to `eps` times that.
    coef_init : array of shape (n_features,), optional
        The weights to start from.
    fit_intercept : bool, default=False
        Whether there is an intercept. As in scikit-learn, by default there is none.
    Xy, check_input
        Shortcuts in scikit-learn, which are not needed here. X is always checked.

    The other parameters are those of `ElasticNet`. A callback's `problem` counts the alphas.

    Returns
    -------
    alphas : ndarray of shape (n_alphas,)
    coefs : ndarray of shape (n_features, n_alphas)
    dual_gaps : ndarray of shape (n_alphas,)
    n_iters : list of int
        Only under `return_n_iter`.
    intercepts : ndarray of shape (n_alphas,)
        Only under `return_intercepts`.
    """
    settings = dict(locals())
    check_parameters(_Settings(**settings), _RULES)
    if is_dask(X):
        X, y = on_cluster("chunks").Chunks(None, X), gathered(y)
    else:
        X = check_matrix(X.T).T if is_csc(X) else check_matrix(X)
    rows, features = X.shape
    if np.ndim(y) == 2:
        raise ValueError(
            "y must be a vector. The multi-task penalty that scikit-learn's paths apply to "
            "several targets is not offered."
        )
    problem = make_problem(settings, X, check_point(y, "y", rows), sample_weight, l1_ratio)
    start = NOTHING if coef_init is None else check_point(coef_init, "coef_init", features)
    grid = grid_of(settings)
    with fit_controls(settings, "path", grid[1]) as controls, placed(problem) as ready:
        path = _core.fit_lasso_path(ready, *grid, start, controls)
    warn_if_short(make_result(path["summary"]), stacklevel=2)
    # The weights of one feature lie together, so pages that hold only zeros are never touched.
    coefs = np.zeros((features, grid[1]))
    coefs[path["columns"], np.repeat(np.arange(grid[1]), np.diff(path["offsets"]))] = path[
        "weights"
    ]
    found = [path["alphas"], coefs, path["gaps"]]
    if return_n_iter:
        found.append(path["iterations"].tolist())
    if return_intercepts:
        found.append(path["intercepts"])
    return tuple(found)


def lasso_path(X: Any, y: ArrayLike, **parameters: Any) -> tuple[Any, ...]:
    """Fit `Lasso` at each of a falling sequence of alphas. It is `enet_path` at `l1_ratio=1`."""
    return enet_path(X, y, l1_ratio=1.0, **parameters)
