"""What the kernel machines share: the kernel, the fitted arrays and their use on queries."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pyoptim import _core
from pyoptim._controls import Controls, make_result, quiet_controls
from pyoptim._inputs import as_csr, as_matrix, check_queries, check_training_data
from pyoptim._parameters import (
    CALLABLE,
    FINITE,
    NON_NEGATIVE,
    NONE,
    Rule,
    instance,
    integer,
    one_of,
)
from pyoptim._stored import StoredEstimator
from pyoptim.solvers._smo import SMO, SMO_RULES
from pyoptim.svm import _callable_kernel

if TYPE_CHECKING:
    from pyoptim._core import Matrix

MACHINE_RULES = {
    "kernel": one_of(*_core.KernelType.__members__) | CALLABLE,
    "degree": integer(0, 2**31 - 1),
    "gamma": one_of("scale", "auto") | NON_NEGATIVE,
    "coef0": FINITE,
    "solver": NONE | instance("an SMO", SMO),
    **SMO_RULES,
}
NO_MATRIX = np.empty((0, 0))


@dataclass
class TrainingData:
    """Checked rows, with the attributes that describe them."""

    X: Any
    rows: int
    attributes: dict[str, Any]
    function: _callable_kernel.KernelFunction | None = None

    @property
    def matrix(self) -> "Matrix":
        """The rows for the core, which does not read them under a callable kernel."""
        return NO_MATRIX if self.function else as_matrix(self.X)

    @property
    def kernel_callback(self) -> Callable[[NDArray[Any], NDArray[Any]], NDArray[Any]] | None:
        """The callable kernel as a function of row numbers."""
        function, X, take = self.function, self.X, _callable_kernel.take
        if function is None:
            return None
        return lambda a, b: _callable_kernel.evaluate(function, take(X, a), take(X, b))


def native_kernel(kernel: dict[str, Any]) -> _core.Kernel:
    """Put a stored kernel in the core's form."""
    kind = _core.KernelType[kernel["kind"]]
    return _core.Kernel(kind, kernel["gamma"], kernel["degree"], kernel["coef0"])


class KernelMachine(StoredEstimator):
    """The base of the kernel SVMs.

    Predictions read only what the fit stored, so a later `set_params` cannot change them.
    """

    _rules: ClassVar[dict[str, Rule]]
    kernel: str | _callable_kernel.KernelFunction
    gamma: str | float
    degree: int
    coef0: float

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags

    def _training_data(self, X: Any) -> TrainingData:
        if callable(self.kernel):
            X = _callable_kernel.as_rows(X)
            table = len(getattr(X, "shape", ())) == 2
            attributes = {"n_features_in_": X.shape[1]} if table else {}
            return TrainingData(X, _callable_kernel.count_rows(X), attributes, self.kernel)
        X, attributes = check_training_data(self, X)
        return TrainingData(X, X.shape[0], attributes)

    def _resolve_kernel(self, data: TrainingData, weights: NDArray[np.float64]) -> dict[str, Any]:
        """Return the kernel as plain values, with a number for gamma."""
        kind = "precomputed" if callable(self.kernel) else self.kernel
        if kind in ("linear", "precomputed"):
            gamma = 0.0
        elif self.gamma == "scale":
            gamma, column = _core.scaled_gamma(data.matrix, weights)
            if column >= 0:
                names = data.attributes.get("feature_names_in_")
                name = "" if names is None else f" ({names[column]!r})"
                warnings.warn(
                    f"The scale of column {column}{name} makes gamma='scale' so small "
                    f"({gamma:.3g}) that the kernel is constant, to rounding, in all other "
                    "columns. Standardise the features.",
                    UserWarning,
                    stacklevel=3,
                )
        else:
            gamma = 1 / data.X.shape[1] if self.gamma == "auto" else float(self.gamma)
        return {
            "kind": kind,
            "gamma": gamma,
            "degree": int(self.degree),
            "coef0": float(self.coef0),
        }

    def _fitted_attributes(
        self, data: TrainingData, kernel: dict[str, Any], fit: dict[str, Any], tol: float
    ) -> dict[str, Any]:
        """Put the core's fit in scikit-learn's shapes and signs."""
        support, sizes, result = fit["support"], fit["class_sizes"], make_result(fit["summary"])
        sign = _public_sign(sizes)
        dual = sign * fit["dual"].reshape(max(len(sizes) - 1, 1), len(support))
        if kernel["kind"] == "precomputed":
            vectors = NO_MATRIX
        elif sp.issparse(data.X):
            vectors, dual = as_csr(data.X[support], dtype=np.float64), as_csr(dual)
        else:
            vectors = np.ascontiguousarray(data.X[support], dtype=np.float64)
        small = np.int32 if data.rows < 2**31 else np.int64
        return {
            **data.attributes,
            "support_": support.astype(small),
            "support_vectors_": vectors,
            "n_support_": sizes.astype(small),
            "dual_coef_": dual,
            "intercept_": sign * fit["intercepts"],
            "fit_status_": int(not result.success),
            "shape_fit_": getattr(data.X, "shape", (data.rows,)),
            "result_": result,
            "_kernel": kernel,
            "_function": data.function,
            "_support_rows": _callable_kernel.take(data.X, support) if data.function else None,
            "_accuracy": tol / 2,
        }

    def _make_native(self) -> _core.SvmPredictor:
        sign = _public_sign(self.n_support_)
        dual = self.dual_coef_.toarray() if sp.issparse(self.dual_coef_) else self.dual_coef_
        return _core.SvmPredictor(
            native_kernel(self._kernel),
            as_matrix(self.support_vectors_),
            np.arange(len(self.support_)) if self._function else self.support_,
            self.n_support_,
            sign * dual,
            sign * self.intercept_,
            self._accuracy,
        )

    def _apply(
        self, method: Callable[[_core.SvmPredictor, "Matrix", Controls], NDArray[Any]], X: Any
    ) -> NDArray[Any]:
        """Run one of the native predictor's methods on queries."""
        controls = quiet_controls(self)
        if self._function is None:
            return method(self._native, as_matrix(check_queries(self, X)), controls)
        blocks = _callable_kernel.query_blocks(
            self._function, _callable_kernel.as_rows(X), self._support_rows, len(self.support_)
        )
        return np.concatenate([method(self._native, as_matrix(K), controls) for K in blocks])

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)

    @property
    def coef_(self) -> Any:
        """The weight of each feature in each decision function. Only with the linear kernel."""
        if self.kernel == "linear":
            self._require_fitted()
        if self.kernel != "linear" or self._kernel["kind"] != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        weights = self._native.linear_weights().reshape(len(self.intercept_), -1)
        weights *= _public_sign(self.n_support_)
        if sp.issparse(self.support_vectors_):
            return as_csr(weights)
        weights.flags.writeable = False
        return weights


def _public_sign(class_sizes: NDArray[Any]) -> float:
    """LIBSVM's values favour the first of two classes, and scikit-learn's the second."""
    return -1.0 if len(class_sizes) == 2 else 1.0
