"""What logistic regression and the linear SVMs share: C times a sum of losses, plus a penalty."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin

from pyoptim import _core
from pyoptim._controls import CONTROL_RULES, fit_controls, make_result, warn_if_short
from pyoptim._inputs import (
    NO_WEIGHTS,
    as_data,
    check_column_data,
    check_point,
    check_vector,
    check_weights,
    seed_of,
)
from pyoptim._labels import encode_labels, weigh_classes
from pyoptim._parameters import (
    BOOLEAN,
    NON_NEGATIVE,
    NONE,
    POSITIVE,
    RANDOM_STATE,
    Rule,
    check_parameters,
    instance,
    integer,
    one_of,
)
from pyoptim._remote import RemoteRows, on_cluster, refuse_dask
from pyoptim.linear_model._loss_through_solver import solve_with
from pyoptim.linear_model._prediction import SparsifiableEstimator
from pyoptim.objectives import Vector
from pyoptim.solvers import Solver

SOLVER = instance("a solver such as GradientDescent()", Solver)
LOSS_RULES = {
    "dual": BOOLEAN | one_of("auto"),
    "tol": NON_NEGATIVE,
    "fit_intercept": BOOLEAN,
    "intercept_scaling": NONE | POSITIVE,
    "standardize": BOOLEAN,
    "random_state": RANDOM_STATE,
    "max_iter": NONE | integer(1),
    **CONTROL_RULES,
}


@dataclass(slots=True)
class Examples:
    """Checked training data, and the fitted attributes that come from it."""

    X: Any
    targets: NDArray[Any]
    """Values, or each row's place in `classes_`."""
    classes: int
    """Zero for regression."""
    weights: Vector
    class_weights: Vector
    """Empty for ones, like `weights`."""
    attributes: dict[str, Any]

    @property
    def outputs(self) -> int:
        """The number of weight vectors to learn."""
        return self.classes if self.classes > 2 else 1

    def native(self) -> _core.LinearData:
        """Return the core's view of the data."""
        matrix, transposed = as_data(self.X)
        return _core.LinearData(
            matrix, transposed, self.targets, self.classes, self.weights, self.class_weights
        )


class PenalisedLoss(SparsifiableEstimator):
    """`fit` is `_check`, then `_solve`, then `_commit` of `_attributes`.

    A solve returns the core's dict of `weights`, `intercepts`, `iterations`, `dual` and `summary`.
    """

    _rules: ClassVar[dict[str, Rule]]

    def _loss(self) -> tuple[_core.LossType, float]:
        """Return the loss and its width."""
        raise NotImplementedError

    def _loss_weight(self) -> float:
        """Return C."""
        return float(self.C)

    def _l1_share(self) -> float:
        return 0.0

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to rows X and y. An integer sample weight acts as that many repeats of its row."""
        examples = self._check(X, y, sample_weight)
        self._commit(self._attributes(examples, self._solve(examples)))
        warn_if_short(self.result_, stacklevel=2)
        return self

    def _check(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> Examples:
        check_parameters(self, self._rules)
        X, attributes = check_column_data(self, X)
        rows = X.shape[0]
        given, weights = check_vector(self, y, rows), check_weights(sample_weight, rows)
        if not isinstance(self, ClassifierMixin):
            return Examples(X, check_point(given, "y", rows), 0, weights, NO_WEIGHTS, attributes)
        classes, labels = encode_labels(given)
        factors = NO_WEIGHTS
        if self.class_weight is not None:
            factors = weigh_classes(self.class_weight, classes, labels, weights)
        attributes["classes_"] = classes
        return Examples(X, labels, len(classes), weights, factors, attributes)

    def _solve(self, examples: Examples) -> dict[str, Any]:
        if isinstance(self.solver, Solver):
            refuse_dask(examples.X, "A solver object")
            return solve_with(self.solver, self, examples)
        return self._solve_natively(examples, vars(self))

    def _solve_natively(self, examples: Examples, settings: Mapping[str, Any]) -> dict[str, Any]:
        options = self._options(
            examples.X.shape[1], settings, self._loss_weight(), self._l1_share()
        )
        start = self._start(examples.outputs, examples.X.shape[1])
        problems = 1 if self._loss()[0] is _core.LossType.log_loss else examples.outputs
        with fit_controls(settings, type(self).__name__, problems) as controls:
            if isinstance(examples.X, RemoteRows):
                fit: dict[str, Any] = on_cluster("linear").fit(examples, options, start, controls)
            else:
                fit = _core.fit_linear(examples.native(), options, *start, controls)
            controls.show_end(problems, fit["summary"])
        return fit

    def _options(
        self, features: int, settings: Mapping[str, Any], C: float, l1_ratio: float
    ) -> _core.LinearOptions:
        factors = NO_WEIGHTS
        if self.penalty_factor is not None:
            factors = check_point(self.penalty_factor, "penalty_factor", features)
            if factors.min() < 0:
                raise ValueError(f"penalty_factor must not be negative; got {factors.min()}.")
        return _core.LinearOptions(
            _core.Loss(*self._loss()),
            C,
            l1_ratio,
            factors,
            self.standardize,
            self.fit_intercept,
            self.intercept_scaling if self.fit_intercept else None,
            settings["tol"],
            settings["max_iter"] or 0,
            0 if self.random_state is None else seed_of(self.random_state),
        )

    def _start(self, outputs: int, features: int) -> tuple[Vector, Vector]:
        """Return the last fit's weights and intercepts, if they are wanted and suit the data."""
        if self.warm_start and hasattr(self, "coef_"):
            coef = np.atleast_2d(self._dense_coef())
            if coef.shape == (outputs, features):
                intercepts = np.zeros(outputs) + (self.intercept_ if self.fit_intercept else 0)
                return check_point(coef.ravel(), "coef_", None), intercepts
        return NO_WEIGHTS, NO_WEIGHTS

    def _attributes(self, examples: Examples, fit: Mapping[str, Any]) -> dict[str, Any]:
        result, outputs = make_result(fit["summary"]), len(fit["intercepts"])
        if len(fit["dual"]):
            result.dual = self._shaped(fit["dual"].reshape(outputs, -1))
        return {
            **examples.attributes,
            "coef_": self._shaped(fit["weights"].reshape(outputs, -1)),
            "intercept_": fit["intercepts"],
            # As in scikit-learn, the look at a start that is already optimal counts as one.
            "n_iter_": max([1, *fit["iterations"].tolist()]),
            "result_": result,
        }
