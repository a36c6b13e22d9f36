"""Kernel machines that tune themselves by cross-validation."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult

from pyoptim import _core
from pyoptim._parameters import NON_NEGATIVE, POSITIVE_OR_INFINITE, Rule, values_of
from pyoptim.objectives import Vector
from pyoptim.solvers._smo import SMO
from pyoptim.svm._callable_kernel import KernelFunction
from pyoptim.svm._classifiers import SVC
from pyoptim.svm._grid import SEARCH_RULES, GridSearch
from pyoptim.svm._regressors import SVR
from pyoptim.svm._tasks import CLASSIFIER_RULES, KernelClassifier, KernelRegressor
from pyoptim.svm._training import TrainingData

DEFAULT_CS = (0.1, 1.0, 10.0, 100.0)
DEFAULT_EPSILONS = (0.03, 0.1, 0.3)


class SVCCV(GridSearch, KernelClassifier):
    """`SVC` with C and gamma chosen by cross-validation, and then refitted on all rows.

    It gives what `GridSearchCV(SVC(), {"C": Cs, "gamma": gammas})` does, up to `tol`. Folds and
    values of C share kernel values, each solve starts from the one before, and they run side by
    side.

    Parameters
    ----------
    Cs : sequence of float, optional
        By default 0.1, 1, 10 and 100.
    gammas : sequence of float, "scale" or "auto", optional
        By default 1/16, 1/4, 1, 4 and 16 times the value of "scale".
    cv : int, splitter or iterable of splits, default=5
    scoring : str or callable, optional
        One of scikit-learn's scorers; by default the estimator's `score`.

    The other parameters are those of `SVC`. `max_time` covers the search and the refit, which is
    sure of 30% of it.

    Attributes
    ----------
    best_params_, best_score_, best_index_, best_estimator_, cv_results_, n_splits_
        As in `GridSearchCV`. The fits run together, so each is given their mean time.

    It also has the attributes and methods of the refitted `SVC`.
    """

    _kind = _core.SvmType.c_svc
    _estimator = SVC
    _rules: ClassVar[dict[str, Rule]] = {
        **SEARCH_RULES,
        **CLASSIFIER_RULES,
        "Cs": values_of(POSITIVE_OR_INFINITE),
    }

    def __init__(
        self,
        *,
        Cs: ArrayLike | None = None,
        gammas: ArrayLike | None = None,
        cv: Any = 5,
        scoring: str | Callable[..., float] | None = None,
        kernel: str | KernelFunction = "rbf",
        degree: int = 3,
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        probability: bool = False,
        class_weight: dict[Any, float] | str | None = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: int | np.random.RandomState | None = None,
        solver: SMO | None = None,
        n_jobs: int | None = None,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def _penalty_grid(self, data: TrainingData, weights: Vector) -> dict[str, list[Any]]:
        return {"C": list(DEFAULT_CS if self.Cs is None else self.Cs)}


class SVRCV(GridSearch, KernelRegressor):
    """`SVR` with C, gamma and epsilon chosen by cross-validation, as `SVCCV` is to `SVC`.

    Parameters
    ----------
    Cs : sequence of float, optional
        By default 0.1, 1, 10 and 100 times the standard deviation of y.
    epsilons : sequence of float, optional
        By default 0.03, 0.1 and 0.3 times the standard deviation of y.

    The other parameters and the attributes are those of `SVCCV` and `SVR`.
    """

    _kind = _core.SvmType.epsilon_svr
    _estimator = SVR
    _rules: ClassVar[dict[str, Rule]] = {
        **SEARCH_RULES,
        "Cs": values_of(POSITIVE_OR_INFINITE),
        "epsilons": values_of(NON_NEGATIVE),
    }

    def __init__(
        self,
        *,
        Cs: ArrayLike | None = None,
        gammas: ArrayLike | None = None,
        epsilons: ArrayLike | None = None,
        cv: Any = 5,
        scoring: str | Callable[..., float] | None = None,
        kernel: str | KernelFunction = "rbf",
        degree: int = 3,
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        solver: SMO | None = None,
        n_jobs: int | None = None,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def _penalty_grid(self, data: TrainingData, weights: Vector) -> dict[str, list[Any]]:
        shares = weights if len(weights) else None
        with np.errstate(all="ignore"):  # the core names targets that are not finite
            deviations = data.targets - np.average(data.targets, weights=shares)
            spread = float(np.sqrt(np.average(deviations**2, weights=shares)))
        spread = spread if 0 < spread < np.inf else 1.0

        def chosen(given: Any, defaults: tuple[float, ...]) -> list[Any]:
            return [spread * value for value in defaults] if given is None else list(given)

        return {
            "C": chosen(self.Cs, DEFAULT_CS),
            "epsilon": chosen(self.epsilons, DEFAULT_EPSILONS),
        }
