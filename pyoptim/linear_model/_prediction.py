"""What every fitted linear estimator does with its `coef_` and `intercept_`."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pyoptim import _core
from pyoptim._controls import quiet_controls
from pyoptim._inputs import as_csr, as_matrix, check_queries
from pyoptim._remote import ScoresByChunk, by_chunk
from pyoptim._stored import StoredEstimator


class LinearEstimator(StoredEstimator):
    """Predicts from the attributes as they stand, so a caller may edit them."""

    coef_: Any
    intercept_: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _dense_coef(self) -> NDArray[np.float64]:
        if not hasattr(self, "coef_"):
            check_is_fitted(self)
        coef = self.coef_
        return self._shaped(coef.toarray()) if sp.issparse(coef) else np.asarray(coef)

    def _shaped(self, coef: NDArray[np.float64]) -> NDArray[np.float64]:
        """Give a matrix with a row for each output the shape of `coef_`."""
        return coef

    def _apply(self, predictor: Callable[..., NDArray[Any]], X: Any) -> NDArray[Any]:
        """Return the matrix that one of the core's predictors makes of X."""
        coef = self._dense_coef()
        intercepts = np.empty(len(coef) if coef.ndim == 2 else 1)
        intercepts[:] = self.intercept_
        return predictor(as_matrix(check_queries(self, X)), coef, intercepts, quiet_controls(self))


class SparsifiableEstimator(LinearEstimator):
    """Can keep `coef_` as a sparse matrix."""

    def densify(self) -> Self:
        """Make `coef_` an array again."""
        self.coef_ = self._dense_coef()
        return self

    def sparsify(self) -> Self:
        """Make `coef_` a CSR matrix, which is smaller to store if most weights are zero."""
        self.coef_ = as_csr(np.atleast_2d(self._dense_coef()))
        return self


class LinearRegressor(ScoresByChunk, RegressorMixin, LinearEstimator):  # type: ignore[misc]
    """Its `coef_` is a vector, or has a row for each target."""

    @by_chunk
    def predict(self, X: Any) -> NDArray[np.float64]:
        """Return `X @ coef_.T + intercept_`."""
        values = self._apply(_core.linear_scores, X)
        return values.ravel() if self._dense_coef().ndim == 1 else values


class LinearClassifier(ScoresByChunk, ClassifierMixin, SparsifiableEstimator):  # type: ignore[misc]
    """Its `coef_` has a row for each class or, with two, only for the second."""

    @by_chunk
    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Return a score for each class or, with two classes, only that of the second."""
        scores = self._apply(_core.linear_scores, X)
        return scores.ravel() if scores.shape[1] == 1 else scores

    @by_chunk
    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class with the highest score for each row."""
        winners = self._apply(_core.linear_classes, X).ravel()
        labels: NDArray[Any] = self.classes_.take(winners)
        return labels
