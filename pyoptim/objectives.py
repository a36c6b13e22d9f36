"""What the solvers minimise."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from scipy import LowLevelCallable
from sklearn.utils import check_array

from pyoptim import _core
from pyoptim._controls import Controls
from pyoptim._inputs import as_matrix, check_box, check_matrix, check_point, check_weights
from pyoptim._parameters import (
    CALLABLE,
    FINITE,
    NON_NEGATIVE,
    NONE,
    POSITIVE,
    check_parameters,
    check_value,
    instance,
)

__all__ = [
    "Function",
    "Hinge",
    "Huber",
    "LeastSquares",
    "Logistic",
    "Objective",
    "QuadraticProgram",
]

type Vector = NDArray[np.float64]

_FUNCTION = CALLABLE | instance("a scipy.LowLevelCallable", LowLevelCallable)


class Objective:
    """A function of a vector. Calling it gives its value.

    Attributes
    ----------
    n_features : int or None
        The length of the vector, where the objective fixes it.
    """

    n_features: int | None = None

    def _native(self) -> _core.Objective:
        raise NotImplementedError

    def _evaluate(self, x: ArrayLike, with_gradient: bool) -> tuple[float, Vector]:
        point = check_point(x, "x", self.n_features)
        return self._native().evaluate(point, with_gradient, Controls(threads=0))

    def value(self, x: ArrayLike) -> float:
        """Return the value at x."""
        return self._evaluate(x, with_gradient=False)[0]

    def gradient(self, x: ArrayLike) -> Vector:
        """Return the gradient at x or, at a kink, a subgradient. The sign of 0 is taken as 0."""
        return self._evaluate(x, with_gradient=True)[1]

    def __call__(self, x: ArrayLike) -> float:
        """Return the value at x."""
        return self.value(x)


class _MeanLoss(Objective):
    _loss: ClassVar[_core.LossType]

    def __init__(
        self,
        X: Any,
        y: ArrayLike,
        l1: float = 0.0,
        l2: float = 0.0,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        self.l1, self.l2 = l1, l2
        check_parameters(self, {"l1": NON_NEGATIVE, "l2": NON_NEGATIVE})
        self.X = check_matrix(X)
        rows, self.n_features = self.X.shape
        self.y = self._targets(check_point(y, "y", rows))
        self.sample_weight = None if sample_weight is None else check_weights(sample_weight, rows)

    def _targets(self, y: Vector) -> Vector:
        return y

    def _native_loss(self) -> _core.Loss:
        return _core.Loss(self._loss, 1.0)

    def _native(self) -> _core.Objective:
        return _core.Objective.linear(
            as_matrix(self.X),
            self.y,
            check_weights(self.sample_weight, len(self.y)),
            self._native_loss(),
            _core.Penalty(self.l1, self.l2),
        )


class LeastSquares(_MeanLoss):
    """`F(w) = mean((Xw - y)^2) + l1 ||w||_1 + l2 ||w||^2`.

    There is no intercept: add a column of ones for one.

    Parameters
    ----------
    X : array or sparse matrix of shape (m, n_features)
        It is not copied. NaN and infinity are refused when it is first read.
    y : array of shape (m,)
    l1 : float, default=0
        Twice the `alpha` of `Lasso`.
    l2 : float, default=0
    sample_weight : array of shape (m,), optional
        Makes the mean a weighted one, so that an integer weight acts as that many repeats.
    """

    _loss = _core.LossType.squared


class Huber(_MeanLoss):
    """The mean Huber loss of `r = Xw - y`, plus `l1 ||w||_1 + l2 ||w||^2`.

    The loss is `r^2 / 2` up to `|r| = delta`, and `delta (|r| - delta / 2)` beyond. The other
    parameters are those of `LeastSquares`.
    """

    _loss = _core.LossType.huber

    def __init__(
        self,
        X: Any,
        y: ArrayLike,
        l1: float = 0.0,
        l2: float = 0.0,
        *,
        delta: float = 1.0,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        self.delta = delta
        check_parameters(self, {"delta": POSITIVE})
        super().__init__(X, y, l1, l2, sample_weight=sample_weight)

    def _native_loss(self) -> _core.Loss:
        return _core.Loss(self._loss, self.delta)


class _MarginLoss(_MeanLoss):
    def _targets(self, y: Vector) -> Vector:
        if not (np.isin(y, (-1, 1)).all() or np.isin(y, (0, 1)).all()):
            raise ValueError(
                f"{type(self).__name__} needs labels of -1 and +1, or of 0 and 1, "
                f"but y holds {np.unique(y)[:5]}."
            )
        return np.where(y > 0, 1.0, -1.0)


class Logistic(_MarginLoss):
    """`F(w) = mean(log(1 + exp(-y Xw))) + l1 ||w||_1 + l2 ||w||^2`.

    Labels are -1 and +1, or 0 and 1. The parameters are those of `LeastSquares`.
    """

    _loss = _core.LossType.log_loss


class Hinge(_MarginLoss):
    """`F(w) = mean(max(0, 1 - y Xw)) + l1 ||w||_1 + l2 ||w||^2`.

    Labels are -1 and +1, or 0 and 1. The parameters are those of `LeastSquares`.
    """

    _loss = _core.LossType.hinge


class Function(Objective):
    """Any function of a vector, convex or not.

    Parameters
    ----------
    value : callable
        Takes an array and returns a number. NaN or infinity marks a point outside its domain.
    gradient : callable, optional
        Returns the gradient, or a subgradient. Only `CoordinateDescent` does without it.

    Notes
    -----
    Either may be a `scipy.LowLevelCallable`, which then runs without the interpreter. The value's
    signature is `double (int n, double *x, void *user_data)`, and the gradient's is
    `void (int n, double *x, double *out, void *user_data)`. `x` may be const.
    """

    def __init__(
        self,
        value: Callable[[Vector], Any] | LowLevelCallable,
        gradient: Callable[[Vector], ArrayLike] | LowLevelCallable | None = None,
    ) -> None:
        check_value(self, "value", value, _FUNCTION)
        check_value(self, "gradient", gradient, NONE | _FUNCTION)
        self._callables = value, gradient
        self._native()  # refuses a wrong signature

    def _native(self) -> _core.Objective:
        return _core.Objective.function(*self._callables)


class QuadraticProgram(Objective):
    """Minimise `x'Qx / 2 + c'x` subject to `lower <= x <= upper` and `a'x = b`.

    Only `SMO` takes the equality. `value` and `gradient` pay no heed to the constraints.

    Parameters
    ----------
    Q : array of shape (n, n)
        Symmetric and positive semi-definite, up to rounding. It is kept dense, in float64.
    c : array of shape (n,)
    lower, upper : float or array of shape (n,), optional
        Kept as arrays, which are infinite where there is no bound.
    a : array of shape (n,), optional
        With None there is no equality.
    b : float, default=0
    """

    def __init__(
        self,
        Q: Any,
        c: ArrayLike,
        lower: ArrayLike | None = None,
        upper: ArrayLike | None = None,
        a: ArrayLike | None = None,
        b: float = 0.0,
    ) -> None:
        self.Q = _semi_definite(Q)
        self.n_features = size = len(self.Q)
        self.c = check_point(c, "c", size)
        self.lower, self.upper = check_box(lower, upper, size)
        self.a = None if a is None else check_point(a, "a", size)
        self.b = b
        check_parameters(self, {"b": FINITE})
        if a is None and b != 0:
            raise ValueError(f"b={b} is the right side of a'x = b, but a is None.")

    def _native(self) -> _core.Objective:
        return _core.Objective.quadratic(as_matrix(self.Q), self.c)


def _semi_definite(Q: Any) -> Vector:
    given = check_array(
        Q.toarray() if sp.issparse(Q) else Q, dtype=[np.float64, np.float32], input_name="Q"
    )
    size = len(given)
    if given.shape != (size, size):
        raise ValueError(f"Q must be square, not of shape {given.shape}.")
    matrix: Vector = np.add(given, given.T, dtype=np.float64, order="C") / 2
    rounding = 16 * size * float(np.finfo(given.dtype).eps) * np.abs(matrix).max()
    if np.abs(given - matrix).max() > rounding:
        raise ValueError("Q must be symmetric.")
    try:
        scipy.linalg.cholesky(matrix + (rounding or 1) * np.eye(size), overwrite_a=True)
    except np.linalg.LinAlgError:
        raise ValueError(
            "Q must be positive semi-definite, but has a negative eigenvalue."
        ) from None
    return matrix
