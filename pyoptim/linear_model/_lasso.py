"""The Lasso and the elastic net."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult
from sklearn.base import MultiOutputMixin
from sklearn.utils.metadata_routing import UNUSED

from pyoptim import _core
from pyoptim._controls import fit_controls, make_result, warn_if_short
from pyoptim._inputs import as_csr, check_column_data, check_targets
from pyoptim._parameters import BOOLEAN, FRACTION, NON_NEGATIVE, NONE, check_parameters
from pyoptim._remote import refuse_dask
from pyoptim.linear_model._lasso_path import enet_path, lasso_path
from pyoptim.linear_model._lasso_problem import (
    LASSO_RULES,
    NOTHING,
    LassoProblem,
    make_problem,
    placed,
)
from pyoptim.linear_model._lasso_through_solver import solve_with
from pyoptim.linear_model._penalised_loss import SOLVER
from pyoptim.linear_model._prediction import LinearRegressor
from pyoptim.objectives import Vector
from pyoptim.solvers import Solver

_RULES = {
    **LASSO_RULES,
    "alpha": NON_NEGATIVE,
    "l1_ratio": FRACTION,
    "warm_start": BOOLEAN,
    "solver": NONE | SOLVER,
}


def fitted_attributes(fit: Mapping[str, Any], problem: LassoProblem) -> dict[str, Any]:
    """Give the core's fit the names and shapes that scikit-learn has for it."""
    intercepts, gaps = fit["intercepts"], fit["gaps"]
    coef = fit["weights"].reshape(len(intercepts), -1)
    rounds: Any = [max(count, 1) for count in fit["iterations"].tolist()]
    if len(intercepts) == 1:
        coef, gaps, rounds = coef[0], gaps[0], rounds[0]
    if problem.targets.ndim == 1:
        intercepts = intercepts[0]
    return {
        "coef_": coef,
        "intercept_": intercepts if problem.fit_intercept else 0.0,
        "dual_gap_": gaps,
        "n_iter_": rounds,
        "result_": make_result(fit["summary"]),
    }


class ElasticNet(MultiOutputMixin, LinearRegressor):  # type: ignore[misc]
    """Least squares with L1 and L2 penalties, as in scikit-learn.

    For each target, minimises the weighted `mean((y - X @ coef - intercept) ** 2) / 2` plus
    `alpha * sum(penalty_factor * (l1_ratio * abs(coef) + (1 - l1_ratio) * coef**2 / 2))`.

    Parameters
    ----------
    alpha : float, default=1.0
        Zero gives least squares.
    l1_ratio : float, default=0.5
        One gives the Lasso, and zero ridge regression.
    fit_intercept : bool, default=True
        Whether there is an intercept. It has no penalty and no bounds.
    max_iter : int, default=1000
        The most rounds. Each solves on a working set of columns and then checks all of them.
    tol : float, default=1e-4
        The largest duality gap accepted, relative to the variance of y or, without an intercept,
        to its mean square.
    warm_start : bool, default=False
        Whether to start from the last fit's `coef_`.
    positive : bool, default=False
        Keeps the weights from 0 up.
    standardize : bool, default=False
        Penalises each weight as if its column had been divided by its standard deviation. `coef_`
        and `bounds` stay in the units of X.
    penalty_factor : array of shape (n_features,), optional
        Multiplies each weight's penalty. Zero leaves a weight unpenalised.
    bounds : Bounds, sequence of (min, max) pairs, or one such pair for all, optional
        On the weights, as in `scipy.optimize.minimize`.
    solver : Solver, optional
        Minimises `LeastSquares` in place of the built-in method. It takes the settings that it
        lacks from here, and gives `tol` and `max_iter` its own meaning.
    n_jobs, verbose, callback, max_time
        The common controls. The result is the same for any number of threads.
    precompute, copy_X, selection, random_state
        They pick among scikit-learn's algorithms, and do not change the fit. X is never modified.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
    sparse_coef_ : CSR matrix of shape (n_targets, n_features)
    intercept_, dual_gap_ : float or ndarray of shape (n_targets,)
    n_iter_ : int or list of int
    result_ : OptimizeResult
        `success`, `status`, `message`, `fun` (the objective, summed over targets), `nit`,
        `optimality` (the largest gap, relative as `tol` is) and `history`.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    __metadata_request__fit: ClassVar[dict[str, str]] = {"check_input": UNUSED}
    path: Any = staticmethod(enet_path)

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        precompute: Any = False,
        max_iter: int = 1000,
        tol: float = 1e-4,
        copy_X: bool = True,
        positive: bool = False,
        random_state: int | np.random.RandomState | None = None,
        selection: str = "cyclic",
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Any = None,
        warm_start: bool = False,
        solver: Solver | None = None,
        n_jobs: int | None = None,
        verbose: int = False,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        check_input: bool = True,
    ) -> Self:
        """Fit to rows X and to y, which holds one target or has a column for each.

        An integer sample weight acts as that many repeats of its row. X is checked as it is read,
        whatever `check_input` says.
        """
        problem, attributes = self._check(X, y, sample_weight)
        self._commit({**attributes, **fitted_attributes(self._solve(problem), problem)})
        warn_if_short(self.result_, stacklevel=2)
        return self

    @property
    def sparse_coef_(self) -> Any:
        """`coef_` as a sparse matrix."""
        return as_csr(np.atleast_2d(self.coef_))

    def _check(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[LassoProblem, dict[str, Any]]:
        check_parameters(self, _RULES)
        X, attributes = check_column_data(self, X)
        targets = check_targets(self, y, X.shape[0])
        return make_problem(vars(self), X, targets, sample_weight, self.l1_ratio), attributes

    def _start(self) -> Vector:
        return np.ravel(getattr(self, "coef_", NOTHING)) if self.warm_start else NOTHING

    def _solve(self, problem: LassoProblem) -> dict[str, Any]:
        if self.solver is not None:
            refuse_dask(problem.X, "A solver object")
            return solve_with(self.solver, problem, self._start(), vars(self))
        targets = problem.targets.size // problem.X.shape[0]
        with (
            fit_controls(vars(self), type(self).__name__, targets) as controls,
            placed(problem) as ready,
        ):
            return _core.fit_lasso(ready, self.alpha, self._start(), controls)


class Lasso(ElasticNet):
    """Least squares with an L1 penalty, as in scikit-learn.

    For each target, minimises the weighted `mean((y - X @ coef - intercept) ** 2) / 2` plus
    `alpha * sum(penalty_factor * abs(coef))`. `tol` is the largest duality gap accepted, relative
    to the variance of y. The parameters and attributes are those of `ElasticNet` at `l1_ratio=1`.
    """

    l1_ratio = 1.0
    path = staticmethod(lasso_path)

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        precompute: Any = False,
        max_iter: int = 1000,
        tol: float = 1e-4,
        copy_X: bool = True,
        positive: bool = False,
        random_state: int | np.random.RandomState | None = None,
        selection: str = "cyclic",
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Any = None,
        warm_start: bool = False,
        solver: Solver | None = None,
        n_jobs: int | None = None,
        verbose: int = False,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())
