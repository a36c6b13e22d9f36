"""The Lasso and the elastic net, tuned by cross-validation."""

from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult

from pyoptim import _core
from pyoptim._controls import fit_controls
from pyoptim._folds import Split, conclude_search, make_splits
from pyoptim._inputs import as_csr, check_column_data, check_targets, check_vector
from pyoptim._parameters import FRACTION, Rule, check_parameters, one_of, values_of
from pyoptim._remote import RemoteRows, gathered
from pyoptim._routing import RoutingSearch
from pyoptim.linear_model._lasso import fitted_attributes
from pyoptim.linear_model._lasso_path import enet_path, lasso_path
from pyoptim.linear_model._lasso_problem import (
    GRID_RULES,
    LASSO_RULES,
    LassoProblem,
    grid_of,
    make_problem,
    placed,
)
from pyoptim.linear_model._prediction import LinearRegressor

_RATIOS = Rule(
    "a sequence of such numbers", lambda v: v is not None and values_of(FRACTION).accepts(v)
)
_RULES = {**LASSO_RULES, **GRID_RULES, "l1_ratio": FRACTION | _RATIOS, "rule": one_of("min", "1se")}


class _LassoSearch(RoutingSearch, LinearRegressor):
    l1_ratio: Any

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        **params: Any,
    ) -> Self:
        """Search, and refit. Weights count in the errors too, and `groups` go to the splitter."""
        routed = self._route("fit", sample_weight=sample_weight, groups=groups, **params)
        problem, attributes = self._check(X, y, sample_weight)
        found = self._solve(problem, self._splits(problem, routed.split))
        self._commit({**attributes, **self._attributes(found, problem)})
        conclude_search(self, [found["summary"]])
        return self

    def _check(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[LassoProblem, dict[str, Any]]:
        check_parameters(self, _RULES)
        X, attributes = check_column_data(self, X)
        targets = check_vector(self, check_targets(self, y, X.shape[0]), X.shape[0])
        return make_problem(vars(self), X, targets, sample_weight, 1), attributes

    def _splits(self, problem: LassoProblem, metadata: Mapping[str, Any]) -> int | list[Split]:
        """Return the splits, or only their number if they are plain runs of rows."""
        if self.cv is None or isinstance(self.cv, Integral):
            return 5 if self.cv is None else int(self.cv)
        X = np.empty((len(problem.targets), 0)) if isinstance(problem.X, RemoteRows) else problem.X
        local = {name: gathered(value) for name, value in metadata.items()}
        return make_splits(self.cv, X, problem.targets, local, None, problem.weights)

    def _solve(self, problem: LassoProblem, splits: int | list[Split]) -> dict[str, Any]:
        grid, ratios = grid_of(vars(self)), np.atleast_1d(self.l1_ratio)
        paths = len(ratios) * (1 + (splits if isinstance(splits, int) else len(splits)))
        with (
            fit_controls(vars(self), type(self).__name__, paths * grid[1] + 1) as controls,
            placed(problem, splits) as ready,
        ):
            return _core.search_lasso(ready, *grid, ratios, splits, self.rule == "1se", controls)

    def _attributes(self, found: Mapping[str, Any], problem: LassoProblem) -> dict[str, Any]:
        alphas = found["alphas"].reshape(np.size(self.l1_ratio), -1)
        path, shape = found["path"], (alphas.shape[1], problem.X.shape[1])
        coef_path = as_csr((path["weights"], path["columns"], path["offsets"]), shape=shape)
        coef_path.sort_indices()
        return {
            **fitted_attributes(found["fit"], problem),
            "alpha_": found["alpha"],
            "alphas_": alphas if len(alphas) > 1 and np.ndim(self.alphas) == 0 else alphas[0],
            "mse_path_": found["errors"].reshape(*alphas.shape, -1).squeeze(),
            "coef_path_": coef_path,
        }


class ElasticNetCV(_LassoSearch):
    """`ElasticNet` with `alpha` and `l1_ratio` chosen by cross-validation.

    Each fold walks a warm-started path from the largest alpha down. The folds share X, and run
    side by side.

    Parameters
    ----------
    l1_ratio : float or sequence of float, default=0.5
    alphas : int or sequence of float, default=100
        An integer asks for that many for each `l1_ratio`, evenly spaced on a log scale from the
        least alpha that leaves every penalised weight at zero down to `eps` times that.
    eps : float, default=1e-3
    cv : int, splitter or iterable of splits, optional
        By default five folds of consecutive rows.
    rule : "min" or "1se", default="min"
        "min" takes the least mean error. "1se" keeps its `l1_ratio`, and takes the largest alpha
        whose mean error is within one standard error of it.

    The other parameters are those of `ElasticNet`. `standardize` uses each fold's own training
    rows. `max_time` covers the search and the refit, which is sure of 30% of it.

    Attributes
    ----------
    alpha_, l1_ratio_ : float
    alphas_ : ndarray of shape (n_alphas,) or (n_l1_ratios, n_alphas)
    mse_path_ : ndarray of shape (n_l1_ratios, n_alphas, n_folds), less any axis of length 1
    coef_path_ : CSR matrix of shape (n_alphas, n_features)
        The weights that all rows give at each alpha, under `l1_ratio_`.
    coef_, intercept_, dual_gap_, n_iter_, result_, n_features_in_, feature_names_in_
        As for `ElasticNet`, but `result_` also fails if a fit of the cross-validation fell short.
    """

    path = staticmethod(enet_path)

    def __init__(
        self,
        *,
        l1_ratio: float | ArrayLike = 0.5,
        eps: float = 1e-3,
        alphas: int | ArrayLike = 100,
        fit_intercept: bool = True,
        precompute: Any = "auto",
        max_iter: int = 1000,
        tol: float = 1e-4,
        copy_X: bool = True,
        positive: bool = False,
        random_state: int | np.random.RandomState | None = None,
        selection: str = "cyclic",
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Any = None,
        cv: Any = None,
        rule: str = "min",
        n_jobs: int | None = None,
        verbose: int = False,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def _attributes(self, found: Mapping[str, Any], problem: LassoProblem) -> dict[str, Any]:
        return {**super()._attributes(found, problem), "l1_ratio_": found["l1_ratio"]}


class LassoCV(_LassoSearch):
    """`Lasso` with `alpha` chosen by cross-validation.

    The parameters and attributes are those of `ElasticNetCV`, without `l1_ratio`. `tol` is the
    largest duality gap accepted of each fit, relative to the variance of its targets.
    """

    l1_ratio = 1.0
    path = staticmethod(lasso_path)

    def __init__(
        self,
        *,
        eps: float = 1e-3,
        alphas: int | ArrayLike = 100,
        fit_intercept: bool = True,
        precompute: Any = "auto",
        max_iter: int = 1000,
        tol: float = 1e-4,
        copy_X: bool = True,
        positive: bool = False,
        random_state: int | np.random.RandomState | None = None,
        selection: str = "cyclic",
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        bounds: Any = None,
        cv: Any = None,
        rule: str = "min",
        n_jobs: int | None = None,
        verbose: int = False,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())
