"""What a kernel machine is trained on, and the call into the core."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyoptim import _core
from pyoptim._controls import Controls, fit_controls, quiet_controls
from pyoptim._folds import take
from pyoptim._inputs import NO_WEIGHTS, as_matrix, check_training_data, describe_features
from pyoptim._labels import weigh_classes
from pyoptim._remote import refuse_dask
from pyoptim.objectives import Vector
from pyoptim.solvers._smo import smo_options
from pyoptim.svm import _callable_kernel

if TYPE_CHECKING:
    from pyoptim._core import Matrix

# An earlier fit and its C.
type Start = tuple[_core.SvmCoefficients | None, float]


class Trial(NamedTuple):
    """A gamma, with the weight of each row and of each class."""

    gamma: float
    row_weights: Vector
    class_weights: Vector


class Fit(NamedTuple):
    """What the core gives for one trial and one penalty."""

    coefficients: _core.SvmCoefficients
    iterations: NDArray[np.int64]
    summary: dict[str, Any]


@dataclass
class TrainingData:
    """Checked rows and their labels or targets, with the attributes that describe them."""

    X: Any
    rows: int
    attributes: dict[str, Any]
    function: _callable_kernel.KernelFunction | None = None
    classes: NDArray[Any] | None = None
    labels: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    targets: Vector = field(default_factory=lambda: np.empty(0))

    @classmethod
    def check(cls, estimator: Any, X: Any) -> TrainingData:
        """Check the rows. Those of a callable kernel may be anything."""
        if isinstance(X, TrainingData):
            return X
        refuse_dask(X, type(estimator).__name__)
        if not callable(estimator.kernel):
            X, attributes = check_training_data(estimator, X)
            return cls(X, X.shape[0], attributes)
        X = _callable_kernel.as_rows(X)
        table = len(getattr(X, "shape", ())) == 2
        attributes = describe_features(estimator, X, skip_check_array=True)[1] if table else {}
        return cls(X, _callable_kernel.count_rows(X), attributes, estimator.kernel)

    @property
    def matrix(self) -> Matrix:
        """The rows for the core, which only counts them under a callable kernel."""
        return np.empty((self.rows, 0)) if self.function else as_matrix(self.X)

    @property
    def class_count(self) -> int:
        """As the core counts them: one unless it is a classifier."""
        return 1 if self.classes is None else len(self.classes)

    @property
    def machines(self) -> int:
        """One for each pair of classes, or the only one."""
        return max(self.class_count * (self.class_count - 1) // 2, 1)

    def kernel_block(self, rows: NDArray[np.int64], columns: NDArray[np.int64]) -> Vector:
        """Evaluate the callable kernel between rows given by number."""
        assert self.function is not None
        A, B = (take(self.X, numbers) for numbers in (rows, columns))
        return _callable_kernel.evaluate(self.function, A, B)

    def trial(self, estimator: Any, gamma: str | float, weights: Vector) -> Trial:
        """Work out what depends on the rows' weights: "scale" and "balanced"."""
        by_class = NO_WEIGHTS
        if self.classes is not None:
            by_class = weigh_classes(estimator.class_weight, self.classes, self.labels, weights)
        if not uses_gamma(estimator):
            return Trial(0.0, weights, by_class)
        if gamma == "scale":
            return Trial(self._scaled_gamma(weights, quiet_controls(estimator)), weights, by_class)
        return Trial(1 / self.X.shape[1] if gamma == "auto" else float(gamma), weights, by_class)

    def fit(self, estimator: Any, settings: Mapping[str, Any], trial: Trial, start: Start) -> Fit:
        """Fit one trial with the estimator's own penalty."""
        return fit_grid(estimator, self, settings, [trial], [penalty_of(vars(estimator))], start)[0]

    def gamma_and_column(self, weights: Vector, controls: Controls) -> tuple[float, int]:
        """Return the value of "scale", and a column that swamps the others or -1."""
        return _core.scaled_gamma(self.matrix, weights, controls)

    def _scaled_gamma(self, weights: Vector, controls: Controls) -> float:
        gamma, column = self.gamma_and_column(weights, controls)
        if column >= 0:
            names = self.attributes.get("feature_names_in_")
            name = "" if names is None else f" ({names[column]!r})"
            warnings.warn(
                f"The scale of column {column}{name} makes gamma='scale' so small ({gamma:.3g}) "
                "that the kernel is constant, to rounding, in all other columns. "
                "Standardise the features.",
                UserWarning,
                stacklevel=5,
            )
        return gamma


def uses_gamma(estimator: Any) -> bool:
    """Whether the estimator's kernel has a gamma."""
    return not callable(estimator.kernel) and estimator.kernel not in ("linear", "precomputed")


def plain_kernel(estimator: Any, gamma: float) -> dict[str, Any]:
    """Return the estimator's kernel as the plain values that are stored with a fit."""
    return {
        "kind": "precomputed" if callable(estimator.kernel) else str(estimator.kernel),
        "gamma": gamma,
        "degree": int(estimator.degree),
        "coef0": float(estimator.coef0),
    }


def native_kernel(kernel: Mapping[str, Any]) -> _core.Kernel:
    """Put a stored kernel in the core's form."""
    kind = _core.KernelType[kernel["kind"]]
    return _core.Kernel(kind, kernel["gamma"], kernel["degree"], kernel["coef0"])


def penalty_of(parameters: Mapping[str, Any]) -> _core.SvmPenalty:
    """Pick out C, nu and epsilon. The core does not read those that a machine lacks."""
    get = parameters.get
    return _core.SvmPenalty(get("C", 1.0), get("nu", 0.5), get("epsilon", 0.0))


def fit_grid(
    estimator: Any,
    data: TrainingData,
    settings: Mapping[str, Any],
    trials: Sequence[Trial],
    penalties: Sequence[_core.SvmPenalty],
    start: Start = (None, 1.0),
    rough: bool = False,
) -> list[Fit]:
    """Fit each trial with each penalty.

    `rough` fits will only be scored, and may skip their last check in float64.
    """
    problems = len(trials) * data.machines
    with fit_controls(settings, type(estimator).__name__, problems) as controls:
        fits = _core.fit_svm_grid(
            estimator._kind,
            data.matrix,
            data.labels,
            data.class_count,
            data.targets,
            list(trials),
            list(penalties),
            native_kernel(plain_kernel(estimator, 0.0)),
            data.kernel_block if data.function else None,
            bool(getattr(estimator, "probability", False)),
            smo_options(settings),
            *start,
            rough,
            controls,
        )
    return [Fit(*fit) for fit in fits]
