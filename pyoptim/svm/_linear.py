"""Support vector machines without a kernel."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import OptimizeResult

from pyoptim import _core
from pyoptim._parameters import BOOLEAN, CLASS_WEIGHT, NON_NEGATIVE, NONE, POSITIVE, Rule, one_of
from pyoptim.linear_model._penalised_loss import LOSS_RULES, SOLVER, Examples, PenalisedLoss
from pyoptim.linear_model._prediction import LinearClassifier, LinearRegressor
from pyoptim.solvers import Solver

_RULES = {**LOSS_RULES, "C": POSITIVE, "solver": NONE | SOLVER, "warm_start": BOOLEAN}


class LinearMachine(PenalisedLoss):
    """Keeps LIBLINEAR's convention for a model with no intercept."""

    def _attributes(self, examples: Examples, fit: Mapping[str, Any]) -> dict[str, Any]:
        attributes = super()._attributes(examples, fit)
        if not self.fit_intercept:
            attributes["intercept_"] = 0.0
        return attributes


class LinearSVC(LinearClassifier, LinearMachine):
    """A linear support vector classifier, as in scikit-learn but with a free intercept.

    Minimises `C * sum(weight * loss) + ||coef||^2 / 2`, or with `||coef||_1` as the last term.
    With more than two classes, each is set against the rest. The parameters and attributes not
    listed here are those of `LogisticRegression`.

    Parameters
    ----------
    penalty : "l2" or "l1", default="l2"
        "l1" needs the squared hinge.
    loss : "squared_hinge" or "hinge", default="squared_hinge"
        `max(0, 1 - y * score)`, squared or not. "hinge" needs every `penalty_factor` above 0.
    tol : float, default=1e-4
        The largest duality gap accepted, as a fraction of the objective, for each class.
    C : float, default=1
    multi_class : "ovr"
        Crammer and Singer's joint objective is not offered.
    intercept_scaling : float, optional
        By default the intercept is free. 1 gives scikit-learn's model, which penalises it.
    class_weight : dict or "balanced", optional
        With more than two classes, it weighs a class's rows only in that class's own problem.
    solver : Solver, optional
        As for `LogisticRegression`, with any number of classes.

    Attributes
    ----------
    intercept_ : ndarray of shape (1,) or (n_classes,), or 0.0 if none is fitted
    n_iter_ : int
        The most that any class took.
    result_ : OptimizeResult
        With "hinge" it also has `dual`, a row of signed multipliers for each row of `coef_`, which
        certifies the gap. Under the plain penalty, `dual @ X` is `coef_` at the optimum.
    """

    _rules: ClassVar[dict[str, Rule]] = {
        **_RULES,
        "penalty": one_of("l2", "l1"),
        "loss": one_of("squared_hinge", "hinge"),
        "multi_class": one_of("ovr")._replace(words="'ovr', as 'crammer_singer' is not offered"),
        "class_weight": CLASS_WEIGHT,
    }

    def __init__(
        self,
        penalty: str = "l2",
        loss: str = "squared_hinge",
        *,
        dual: bool | str = "auto",
        tol: float = 1e-4,
        C: float = 1.0,
        multi_class: str = "ovr",
        fit_intercept: bool = True,
        intercept_scaling: float | None = None,
        class_weight: dict[Any, float] | str | None = None,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        max_iter: int | None = None,
        solver: Solver | None = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def _loss(self) -> tuple[_core.LossType, float]:
        if self.penalty == "l1" and self.loss == "hinge" and self.solver is None:
            raise ValueError(
                "penalty='l1' with loss='hinge' is not supported. Use 'squared_hinge'."
            )
        return _core.LossType[self.loss], 1.0

    def _l1_share(self) -> float:
        return float(self.penalty == "l1")


class LinearSVR(LinearRegressor, LinearMachine):
    """Linear support vector regression, as in scikit-learn but with a free intercept.

    Minimises `C * sum(weight * loss) + ||coef||^2 / 2`. The parameters and attributes not listed
    here are those of `LinearSVC`.

    Parameters
    ----------
    epsilon : float, default=0
        Errors up to this size cost nothing.
    tol : float, default=1e-4
        The largest duality gap accepted, as a fraction of the objective.
    loss : "epsilon_insensitive" or "squared_epsilon_insensitive", default="epsilon_insensitive"
        `max(0, |error| - epsilon)`, or its square. The first needs every `penalty_factor` above 0.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : ndarray of shape (1,), or 0.0 if none is fitted
    result_ : OptimizeResult
        With "epsilon_insensitive" it also has `dual`, a signed multiplier for each row of X.
    """

    _rules: ClassVar[dict[str, Rule]] = {
        **_RULES,
        "epsilon": NON_NEGATIVE,
        "loss": one_of("epsilon_insensitive", "squared_epsilon_insensitive"),
    }

    def __init__(
        self,
        *,
        epsilon: float = 0.0,
        tol: float = 1e-4,
        C: float = 1.0,
        loss: str = "epsilon_insensitive",
        fit_intercept: bool = True,
        intercept_scaling: float | None = None,
        dual: bool | str = "auto",
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        max_iter: int | None = None,
        solver: Solver | None = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        standardize: bool = False,
        penalty_factor: ArrayLike | None = None,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def _loss(self) -> tuple[_core.LossType, float]:
        return _core.LossType[self.loss], self.epsilon

    def _shaped(self, coef: NDArray[np.float64]) -> NDArray[np.float64]:
        return coef.ravel()
