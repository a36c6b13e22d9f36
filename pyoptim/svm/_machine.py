"""What the kernel machines share: fitting, the fitted arrays, and their use on queries."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags, assert_all_finite, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from pyoptim import _core
from pyoptim._controls import Controls, make_result, quiet_controls, warn_if_short
from pyoptim._folds import take
from pyoptim._inputs import ARRAY_CHECKS, as_csr, as_matrix, check_queries, check_weights
from pyoptim._parameters import (
    BOOLEAN,
    CALLABLE,
    FINITE,
    NON_NEGATIVE,
    NONE,
    Rule,
    check_parameters,
    instance,
    integer,
    number,
    one_of,
)
from pyoptim._remote import is_dask, on_cluster
from pyoptim._stored import StoredEstimator
from pyoptim.solvers._smo import SMO, SMO_RULES, smo_settings
from pyoptim.svm import _callable_kernel
from pyoptim.svm._training import (
    Fit,
    TrainingData,
    Trial,
    native_kernel,
    plain_kernel,
)

if TYPE_CHECKING:
    from pyoptim._core import Matrix

GAMMA = one_of("scale", "auto") | NON_NEGATIVE
NU = number("a number above 0 and at most 1", lambda value: 0 < value <= 1)
KERNEL_RULES = {
    "kernel": one_of(*_core.KernelType.__members__) | CALLABLE,
    "degree": integer(0, 2**31 - 1),
    "coef0": FINITE,
    "solver": NONE | instance("an SMO", SMO),
    **SMO_RULES,
}
MACHINE_RULES = {**KERNEL_RULES, "gamma": GAMMA, "warm_start": BOOLEAN}

type Method = Callable[[_core.SvmPredictor, Matrix, Controls], NDArray[Any]]


def public_sign(class_sizes: NDArray[Any]) -> float:
    """LIBSVM's values favour the first of two classes, and scikit-learn's the second."""
    return -1.0 if len(class_sizes) == 2 else 1.0


def model_attributes(
    model: _core.SvmCoefficients, kernel: dict[str, Any], vectors: Any, tol: float
) -> dict[str, Any]:
    """Put the core's coefficients in scikit-learn's shapes and signs, with all that predicts."""
    support, sizes = model.support, model.class_sizes
    sign = public_sign(sizes)
    small = np.int32 if support.max(initial=0) < 2**31 else np.int64
    attributes = {
        "support_": support.astype(small),
        "support_vectors_": np.empty((0, 0)) if kernel["kind"] == "precomputed" else vectors,
        "n_support_": sizes.astype(small),
        "dual_coef_": sign * model.dual.reshape(max(len(sizes) - 1, 1), len(support)),
        "intercept_": sign * model.intercepts,
        "_kernel": kernel,
        "_sigmoids": (model.sigmoid_slopes, model.sigmoid_offsets),
        "_precedence": model.precedence,
        "_accuracy": float(tol) / 2,
        "_function": None,
        "_support_rows": None,
        "_fitted_C": 1.0,
        "_noise_estimates": np.empty(0),
    }
    if model.kind is _core.SvmType.one_class:
        attributes["offset_"] = -model.intercepts
    return attributes


class KernelMachine(StoredEstimator):
    """The base of the kernel SVMs.

    Predictions read only what the fit stored, so a later `set_params` cannot change them. They
    follow edits to `intercept_`.
    """

    _kind: ClassVar[_core.SvmType]
    _rules: ClassVar[dict[str, Rule]]
    kernel: str | _callable_kernel.KernelFunction

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to rows X, or to their kernel matrix, and y. An integer weight acts as repeats."""
        return self._fit(X, y, sample_weight)

    def _check_data(self, X: Any, y: ArrayLike | None) -> TrainingData:
        return TrainingData.check(self, X)

    def _fit(self, X: Any, y: ArrayLike | None, sample_weight: ArrayLike | None) -> Self:
        check_parameters(self, self._rules)
        if is_dask(X):
            on_cluster("svm").fit(self, X, y, sample_weight)
            return self
        settings = smo_settings(self)
        data = self._check_data(X, y)
        trial = data.trial(self, self.gamma, check_weights(sample_weight, data.rows))
        warm = self.warm_start and self.__sklearn_is_fitted__()
        start = (self._coefficients(self.support_), self._fitted_C) if warm else (None, 1.0)
        fit = data.fit(self, settings, trial, start)
        self._commit(self._fitted_attributes(data, trial, fit, settings["tol"]))
        warn_if_short(self.result_, stacklevel=3)
        return self

    def _fitted_attributes(
        self, data: TrainingData, trial: Trial, fit: Fit, tol: float
    ) -> dict[str, Any]:
        kernel, support = plain_kernel(self, trial.gamma), fit.coefficients.support
        vectors: Any
        if kernel["kind"] == "precomputed":
            vectors = None
        elif isinstance(data.X, np.ndarray):
            vectors = _core.dense_rows(data.matrix, support, quiet_controls(self))
        else:
            vectors = data.X[support]
        if sparse := sp.issparse(vectors):
            vectors = as_csr(vectors, dtype=np.float64)
        elif vectors is not None:
            vectors = np.ascontiguousarray(vectors, dtype=np.float64)
        result = make_result(fit.summary)
        attributes = {
            **data.attributes,
            **model_attributes(fit.coefficients, kernel, vectors, tol),
            "fit_status_": int(not result.success),
            "shape_fit_": getattr(data.X, "shape", (data.rows,)),
            "n_iter_": result.nit if data.classes is None else fit.iterations,
            "result_": result,
            "_fitted_C": float(vars(self).get("C", 1)),
        }
        if sparse:
            attributes["dual_coef_"] = as_csr(attributes["dual_coef_"])
        if data.function:
            rows = take(data.X, support)
            attributes.update(_function=data.function, _support_rows=rows)
        if data.classes is not None:
            attributes.update(classes_=data.classes, class_weight_=trial.class_weights)
        return attributes

    def _coefficients(self, support: NDArray[np.integer]) -> _core.SvmCoefficients:
        sign = public_sign(self.n_support_)
        dual = self.dual_coef_.toarray() if sp.issparse(self.dual_coef_) else self.dual_coef_
        slopes, offsets = self._sigmoids
        intercepts = np.atleast_1d(self.intercept_)
        arrays = support, self.n_support_, sign * dual, sign * intercepts, slopes, offsets
        return _core.SvmCoefficients(self._kind, *arrays, self._precedence)

    def _make_native(self, vectors: Any = None) -> _core.SvmPredictor:
        # A callable kernel is evaluated on the support rows alone.
        support = np.arange(len(self.support_)) if self._function else self.support_
        native = _core.SvmPredictor(
            native_kernel(self._kernel),
            as_matrix(self.support_vectors_ if vectors is None else vectors),
            self._coefficients(support),
            self._accuracy,
        )
        self._native_intercepts = np.asarray(self.intercept_).tobytes()
        return native

    def _apply(self, method: Method, X: Any) -> NDArray[Any]:
        """Run one of the native predictor's methods on queries."""
        self._require_fitted()
        if np.asarray(self.intercept_).tobytes() != self._native_intercepts:
            self._native = self._make_native()
        controls = quiet_controls(self)
        if self._function is not None:
            X = _callable_kernel.as_rows(X)
            if "n_features_in_" in vars(self):
                validate_data(self, X, reset=False, skip_check_array=True)
            blocks = _callable_kernel.query_blocks(
                self._function, X, self._support_rows, len(self.support_)
            )
            return np.concatenate([method(self._native, as_matrix(K), controls) for K in blocks])
        if "n_features_in_" not in vars(self):
            return method(*self._match_widths(X), controls)
        if self._kernel["kind"] == "precomputed" and not sp.issparse(X):
            assert_all_finite(X)  # before the width, as scikit-learn's checks expect
        return method(self._native, as_matrix(check_queries(self, X)), controls)

    def _match_widths(self, X: Any) -> tuple[_core.SvmPredictor, Matrix]:
        """Give a model file's support vectors and the queries zeros for what only the other has."""
        X = check_array(X, **ARRAY_CHECKS)
        vectors, width = self.support_vectors_, X.shape[1]
        if self._kernel["kind"] == "precomputed" or width == vectors.shape[1]:
            return self._native, as_matrix(X)
        if width > vectors.shape[1]:
            return self._make_native(_widened(vectors, width)), as_matrix(X)
        return self._native, as_matrix(_widened(sp.csr_array(X), vectors.shape[1]))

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
        weights *= public_sign(self.n_support_)
        if sp.issparse(self.dual_coef_):
            return as_csr(weights)
        weights.flags.writeable = False
        return weights


def _widened(matrix: Any, width: int) -> Any:
    return sp.csr_array((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], width))
