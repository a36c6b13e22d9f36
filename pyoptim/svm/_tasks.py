"""What a kernel machine does as a classifier, and as a regressor."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from pyoptim import _core
from pyoptim._inputs import check_vector
from pyoptim._labels import encode_labels
from pyoptim._parameters import BOOLEAN, CLASS_WEIGHT, RANDOM_STATE, one_of
from pyoptim._remote import ScoresByChunk, by_chunk
from pyoptim.svm._machine import KernelMachine
from pyoptim.svm._training import TrainingData

CLASSIFIER_RULES = {
    "probability": BOOLEAN,
    "class_weight": CLASS_WEIGHT,
    "decision_function_shape": one_of("ovr", "ovo"),
    "break_ties": BOOLEAN,
    "random_state": RANDOM_STATE,
}


def _has_probabilities(estimator: Any) -> bool:
    if not estimator.probability:
        raise AttributeError("predict_proba is not available when probability=False")
    return True


class KernelClassifier(ScoresByChunk, ClassifierMixin, KernelMachine):  # type: ignore[misc]
    """One-vs-one voting, or coupled probabilities."""

    def _check_data(self, X: Any, y: ArrayLike | None) -> TrainingData:
        data = TrainingData.check(self, X)
        data.classes, data.labels = encode_labels(check_vector(self, y, data.rows))
        return data

    @by_chunk
    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Return one value a row for two classes, positive for the second.

        With more classes, return a column for each class ("ovr") or for each pair ("ovo").
        """
        self._require_fitted()
        if len(self.classes_) == 2:
            return -self._apply(_core.SvmPredictor.decision_values, X).ravel()
        if self.decision_function_shape == "ovo":
            return self._apply(_core.SvmPredictor.decision_values, X)
        return self._apply(_core.SvmPredictor.class_scores, X)

    @by_chunk
    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class with the most votes, or with `probability`, the most probable."""
        self._require_fitted()
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        if self.probability and len(self._sigmoids[0]):
            winners = self.predict_proba(X).argmax(axis=1)
        elif self.break_ties and len(self.classes_) > 2:
            winners = self.decision_function(X).argmax(axis=1)
        else:
            winners = self._apply(_core.SvmPredictor.predict, X).ravel()
        labels: NDArray[Any] = self.classes_.take(winners)
        return labels

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    @by_chunk
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return each class's probability, in the order of `classes_`."""
        self._require_fitted()
        if len(self._sigmoids[0]) == 0:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )
        return self._apply(_core.SvmPredictor.probabilities, X)

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    @by_chunk
    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):  # a class of no weight has probability 0
            return np.asarray(np.log(self.predict_proba(X)))


class KernelRegressor(ScoresByChunk, RegressorMixin, KernelMachine):  # type: ignore[misc]
    """A kernel expansion as the prediction."""

    def _check_data(self, X: Any, y: ArrayLike | None) -> TrainingData:
        data = TrainingData.check(self, X)
        targets = check_vector(self, y, data.rows)
        if targets.dtype.kind == "c":
            raise ValueError("Complex data not supported in y.")
        data.targets = np.asarray(targets, dtype=np.float64)
        return data

    @by_chunk
    def predict(self, X: Any) -> NDArray[np.float64]:
        """Return the predicted target of each row."""
        return self._apply(_core.SvmPredictor.decision_values, X).ravel()
