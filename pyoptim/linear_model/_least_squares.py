"""Ordinary least squares."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import svdvals
from sklearn.base import MultiOutputMixin

from pyoptim import _core
from pyoptim._controls import JOBS_RULE, make_result, quiet_controls, warn_if_short
from pyoptim._inputs import (
    as_matrix,
    check_rows_anywhere,
    check_targets,
    check_weights,
)
from pyoptim._parameters import BOOLEAN, NONE, check_parameters, number
from pyoptim._remote import RemoteRows, on_cluster, refuse_dask
from pyoptim.linear_model._penalised_loss import SOLVER
from pyoptim.linear_model._prediction import LinearRegressor
from pyoptim.linear_model._through_solver import fit_through_solver
from pyoptim.solvers import Solver

_RULES = {
    "fit_intercept": BOOLEAN,
    "copy_X": BOOLEAN,
    "tol": NONE | number("a number from 0 up and below 1", lambda value: 0 <= value < 1),
    "positive": BOOLEAN,
    "solver": NONE | SOLVER,
    **JOBS_RULE,
}


class LinearRegression(MultiOutputMixin, LinearRegressor):  # type: ignore[misc]
    """Ordinary least squares, as in scikit-learn.

    Minimises `sum(weight * (X @ coef + intercept - y) ** 2)` for each target. Where several
    coefficient vectors do, the direct solve returns the shortest.

    Parameters
    ----------
    fit_intercept : bool, default=True
        Whether there is an intercept.
    copy_X : bool, default=True
        False allows X to be overwritten. It never is, so both values give the same fit.
    tol : float, optional
        A column that the others reproduce to this fraction of its own spread counts as dependent.
        The default is the precision of X. Sparse X that is too large for a dense factor is solved
        iteratively, down to a relative gradient of `max(tol, 1e-13)`.
    n_jobs : int, optional
        Threads; by default every core that the process may use. The result is the same for any.
    positive : bool, default=False
        Keeps the coefficients from 0 up. The intercept stays free.
    solver : Solver, optional
        Minimises `LeastSquares` in place of the direct solve, on a centred copy of X if there is an
        intercept. It takes `tol` and `n_jobs` from here unless it has its own. Of several
        minimisers it returns any.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
    intercept_ : float or ndarray of shape (n_targets,)
    rank_ : int
        The rank of X, after centring and weighting. Only after a direct solve.
    singular_ : ndarray of shape (min(n_samples, n_features),)
        Its singular values, of which those beyond the rank are 0. Computed when first read.
    result_ : OptimizeResult
        `success`, `status`, `message` (which names the method), `fun` (the weighted mean squared
        error, summed over targets), `nit`, `optimality` and `history`.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        tol: float | None = None,
        n_jobs: int | None = None,
        positive: bool = False,
        solver: Solver | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to rows X and to y, which holds one target or has a column for each.

        An integer sample weight acts as that many repeats of its row.
        """
        check_parameters(self, _RULES)
        X, attributes = check_rows_anywhere(self, X)
        targets = check_targets(self, y, X.shape[0])
        weights = check_weights(sample_weight, X.shape[0])
        columns = targets.reshape(len(targets), -1)
        if self.solver is None:
            fit = self._solve_directly(X, columns, weights)
        else:
            refuse_dask(X, "A solver object")
            fit = fit_through_solver(self.solver, X, columns, weights, self.get_params(deep=False))
        if targets.ndim == 1:
            fit.update(coef_=fit["coef_"][0], intercept_=fit["intercept_"][0])
        if not self.fit_intercept:
            fit["intercept_"] = 0.0
        self._commit({**attributes, "_spectrum": None, **fit})
        warn_if_short(self.result_, stacklevel=2)
        return self

    def _solve_directly(
        self, X: Any, targets: NDArray[np.float64], weights: NDArray[np.float64]
    ) -> dict[str, Any]:
        options = self.fit_intercept, self.positive, self.tol or 0.0
        controls = quiet_controls(self)
        if isinstance(X, RemoteRows):
            fit = on_cluster("least_squares").fit(X, targets, weights, *options, controls)
        else:
            fit = _core.fit_least_squares(as_matrix(X), targets, weights, *options, controls)
        fitted = {
            "coef_": fit["coefficients"].reshape(-1, X.shape[1]),
            "intercept_": fit["intercepts"],
            "result_": make_result(fit["summary"]),
        }
        if (rank := fit["rank"]) is not None:
            factor = fit["factor"].reshape(-1, rank) if rank else np.empty((0, 0))
            fitted.update(rank_=rank, _spectrum={"factor": factor, "count": min(X.shape)})
        return fitted

    @property
    def singular_(self) -> NDArray[np.float64]:
        """The singular values of X, after centring and weighting."""
        spectrum = getattr(self, "_spectrum", None)
        if spectrum is None:
            raise AttributeError("singular_ is only available after a direct solve")
        if "factor" in spectrum:
            # They can take longer than the fit did, and few callers want them.
            values = np.zeros(spectrum["count"])
            if spectrum["factor"].size:
                values[: self.rank_] = svdvals(spectrum["factor"])
            self._spectrum = spectrum = {"values": values}
        found: NDArray[np.float64] = spectrum["values"]
        return found

    def __getstate__(self) -> dict[str, Any]:
        # Reading the singular values drops the far larger factor.
        getattr(self, "singular_", None)
        return super().__getstate__()
