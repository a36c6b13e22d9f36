"""Logistic regression."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import OptimizeResult
from scipy.special import log_expit, log_softmax

from pyoptim import _core
from pyoptim._parameters import (
    BOOLEAN,
    CLASS_WEIGHT,
    FRACTION,
    NON_NEGATIVE,
    NONE,
    POSITIVE_OR_INFINITE,
    Rule,
    one_of,
)
from pyoptim._remote import by_chunk
from pyoptim.linear_model._penalised_loss import LOSS_RULES, SOLVER, Examples, PenalisedLoss
from pyoptim.linear_model._prediction import LinearClassifier
from pyoptim.solvers import Solver

SOLVER_NAME = NONE | one_of(
    "auto", "lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga"
)


def inverse_of(strengths: ArrayLike) -> NDArray[np.float64]:
    """Turn values of C into values of alpha, or back. Zero and infinity change places."""
    with np.errstate(divide="ignore"):
        return 1 / np.asarray(strengths, np.float64)


class LogisticModel(LinearClassifier, PenalisedLoss):
    """A classifier whose scores are log-odds."""

    def _loss(self) -> tuple[_core.LossType, float]:
        return _core.LossType.log_loss, 1.0

    @by_chunk
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return each class's probability, in the order of `classes_`."""
        return self._apply(_core.linear_probabilities, X)

    @by_chunk
    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the logarithm of `predict_proba`, which stays finite where that underflows."""
        scores = self.decision_function(X)
        if scores.ndim == 1:
            return np.asarray(log_expit(np.column_stack([-scores, scores])))
        return np.asarray(log_softmax(scores, axis=1))


class LogisticRegression(LogisticModel):
    """Logistic regression, multinomial for more than two classes, as in scikit-learn.

    Minimises `C * sum(weight * log_loss) + sum(f * (r * |coef| + (1 - r) * coef ** 2 / 2))`, where
    r is `l1_ratio` and f is `penalty_factor`.

    Parameters
    ----------
    C : float, default=1
        The inverse of the penalty's strength. Infinity drops the penalty.
    alpha : float, optional
        `1 / C`, as scikit-learn names the strength. Give one or the other.
    l1_ratio : float, default=0
        0 is the L2 penalty, 1 is the L1 penalty, and between them lies the elastic net.
    dual : bool or "auto", default=False
        A hint that is not needed: the method follows from the data, and the optimum is the same.
    tol : float, default=1e-4
        The largest duality gap accepted, as a fraction of the objective.
    fit_intercept : bool, default=True
    intercept_scaling : float, optional
        By default the intercept is free. A number makes it the penalised weight of a constant
        column of that value, as in LIBLINEAR.
    class_weight : dict or "balanced", optional
        Multiplies the weights of each class's rows. "balanced" gives each the same total.
    random_state : int or RandomState, optional
        Orders the steps of the methods that shuffle. None stands for 0.
    solver : str or Solver, optional
        scikit-learn's names are hints, like `dual`. A solver object's settings win over those here.
        `Newton()` suits every model. The others minimise `Logistic`, to their own meaning of `tol`,
        so they need two classes, no free intercept beside a penalty, and one penalty for all.
    max_iter : int, optional
        The most Newton steps or rounds of coordinate steps. By default there is no limit.
    verbose : bool, default=False
        Shows a progress bar.
    warm_start : bool, default=False
        Whether to start from the last fit, if it has the same shape.
    n_jobs : int, optional
        Threads; by default every core that the process may use. The result is the same for any.
    standardize : bool, default=False
        Penalises each coefficient times its column's standard deviation. X is not changed, and
        `coef_` stays in its units.
    penalty_factor : array of shape (n_features,), optional
        Multiplies each feature's penalty. Zero leaves it unpenalised.
    callback : callable, optional
        Called after each round with an `OptimizeResult` of `problem`, `nit`, `fun` and
        `optimality`. Return True or raise `StopIteration` to stop.
    max_time : float, optional
        Seconds after which the fit stops.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    coef_ : ndarray of shape (1, n_features) for two classes, else (n_classes, n_features)
    intercept_ : ndarray of shape (1,) or (n_classes,)
    n_iter_ : ndarray of shape (1,)
    result_ : OptimizeResult
        `success`, `status`, `message`, `fun` (the objective), `nit`, `optimality` (the relative
        duality gap) and `history`.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    _rules: ClassVar[dict[str, Rule]] = {
        **LOSS_RULES,
        "C": POSITIVE_OR_INFINITE,
        "alpha": NONE | NON_NEGATIVE,
        "l1_ratio": FRACTION,
        "class_weight": CLASS_WEIGHT,
        "solver": SOLVER_NAME | SOLVER,
        "warm_start": BOOLEAN,
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        alpha: float | None = None,
        l1_ratio: float = 0.0,
        dual: bool | str = False,
        tol: float = 1e-4,
        fit_intercept: bool = True,
        intercept_scaling: float | None = None,
        class_weight: dict[Any, float] | str | None = None,
        random_state: int | np.random.RandomState | None = None,
        solver: str | Solver | None = None,
        max_iter: int | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        n_jobs: int | None = None,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def _loss_weight(self) -> float:
        if self.alpha is None:
            return float(self.C)
        if self.C != 1:
            raise ValueError(f"Give C or alpha, not both; got C={self.C} and alpha={self.alpha}.")
        return float(inverse_of(self.alpha))

    def _l1_share(self) -> float:
        return float(self.l1_ratio)

    def _attributes(self, examples: Examples, fit: Mapping[str, Any]) -> dict[str, Any]:
        attributes = super()._attributes(examples, fit)
        attributes["n_iter_"] = np.array([attributes["n_iter_"]], np.int32)
        return attributes
