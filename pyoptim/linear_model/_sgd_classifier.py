"""Linear classification by stochastic gradient descent."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import OptimizeResult
from scipy.special import log_expit, log_softmax
from sklearn.utils.metaestimators import available_if

from pyoptim import _core
from pyoptim._inputs import check_vector, check_weights
from pyoptim._labels import encode_labels, places_among, weigh_classes
from pyoptim._parameters import CLASS_WEIGHT, Rule, one_of
from pyoptim._remote import by_chunk
from pyoptim.linear_model._prediction import LinearClassifier
from pyoptim.linear_model._sgd import REGRESSION_LOSSES, SGD_RULES, Batch, SGDEstimator

_LOSSES = ("hinge", "log_loss", "modified_huber", "squared_hinge", "perceptron", *REGRESSION_LOSSES)


def _gives_probabilities(classifier: SGDClassifier) -> bool:
    if classifier.loss not in ("log_loss", "modified_huber"):
        raise AttributeError(
            f"loss={classifier.loss!r} gives no probabilities; 'log_loss' and 'modified_huber' do."
        )
    return True


class SGDClassifier(LinearClassifier, SGDEstimator):
    """A linear classifier trained by stochastic gradient descent, as in scikit-learn.

    With more than two classes, each is set against the rest. The objective, and the parameters
    and attributes not listed here, are those of `SGDRegressor`.

    Parameters
    ----------
    loss : str, default="hinge"
        Or "log_loss", "modified_huber", "squared_hinge", "perceptron", or a loss of `SGDRegressor`
        on targets of -1 and +1. The schedules "pa1" and "pa2" go with "hinge".
    power_t : float, optional
        By default 0.5.
    class_weight : dict or "balanced", optional
        Multiplies the weights of each class's rows; with more than two classes, only in that
        class's own problem. "balanced" gives each class the same total weight.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    coef_ : ndarray of shape (1, n_features) for two classes, else (n_classes, n_features)
    intercept_ : ndarray of shape (1,) or (n_classes,)
    n_iter_ : int
        The most epochs that any class took.
    """

    _rules: ClassVar[dict[str, Rule]] = {
        **SGD_RULES,
        "loss": one_of(*_LOSSES),
        "class_weight": CLASS_WEIGHT,
    }
    _invscaling_power = 0.5

    def __init__(
        self,
        loss: str = "hinge",
        *,
        penalty: str | None = "l2",
        alpha: float = 1e-4,
        l1_ratio: float | None = 0.15,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float | None = 1e-3,
        shuffle: bool = True,
        verbose: int = 0,
        epsilon: float = 0.1,
        random_state: int | np.random.RandomState | None = None,
        learning_rate: str = "auto",
        eta0: float = 0.01,
        power_t: float | None = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 5,
        class_weight: dict[Any, float] | str | None = None,
        warm_start: bool = False,
        average: bool | int = False,
        batch_size: int = 1,
        n_jobs: int | None = None,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self.loss = loss
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol
        self.shuffle = shuffle
        self.verbose = verbose
        self.epsilon = epsilon
        self.random_state = random_state
        self.learning_rate = learning_rate
        self.eta0 = eta0
        self.power_t = power_t
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.average = average
        self.batch_size = batch_size
        self.n_jobs = n_jobs
        self.callback = callback
        self.max_time = max_time

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        coef_init: ArrayLike | None = None,
        intercept_init: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit to rows X and labels y, from the given weights if there are any."""
        X, attributes = self._check_rows(X, continuing=False)
        classes, labels = encode_labels(check_vector(self, y, X.shape[0]))
        batch = self._batch(X, attributes, classes, labels, sample_weight)
        return self._fit(batch, coef_init, intercept_init)

    def partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Go on training, with one epoch over these rows. The first call must list `classes`."""
        X, attributes = self._check_rows(X, continuing=True)
        if self.class_weight == "balanced":
            raise ValueError(
                "class_weight='balanced' needs all the labels at once, which partial_fit lacks. "
                "Pass a dict, such as one from sklearn.utils.compute_class_weight."
            )
        known = self._streamed_classes(classes)
        labels = places_among(known, check_vector(self, y, X.shape[0]))
        return self._partial_fit(self._batch(X, attributes, known, labels, sample_weight))

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    @by_chunk
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return each class's probability against the rest, scaled so that a row sums to 1."""
        if self.loss == "log_loss":
            if len(self._dense_coef()) == 1:
                return self._apply(_core.linear_probabilities, X)
            scores = self.decision_function(X)
            if scores.size and scores.min() < -700:  # a whole row might underflow
                return np.asarray(np.exp(self.predict_log_proba(X)))
            shares = 1 / (1 + np.exp(-scores))
        else:
            shares = np.clip(self._class_scores(X), -1, 1) + 1
            shares[~shares.any(axis=1)] = 1
        return np.asarray(shares / np.einsum("ij->i", shares)[:, None])

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    @by_chunk
    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the logarithm of `predict_proba`."""
        if self.loss == "log_loss":
            return np.asarray(log_softmax(log_expit(self._class_scores(X)), axis=1))
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.predict_proba(X)))

    def _class_scores(self, X: Any) -> NDArray[np.float64]:
        scores = self.decision_function(X)
        return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores

    def _streamed_classes(self, classes: ArrayLike | None) -> NDArray[Any]:
        earlier: NDArray[Any] | None = getattr(self, "classes_", None)
        if classes is None:
            if earlier is None:
                raise ValueError("classes must be passed on the first call to partial_fit.")
            return earlier
        known = encode_labels(np.asarray(classes))[0]
        if earlier is not None and not np.array_equal(known, earlier):
            raise ValueError(f"classes={known} is not the same as on the last call, {earlier}.")
        return known

    def _batch(
        self,
        X: Any,
        attributes: dict[str, Any],
        classes: NDArray[Any],
        labels: NDArray[np.intp],
        sample_weight: ArrayLike | None,
    ) -> Batch:
        weights = check_weights(sample_weight, len(labels))
        class_weights = weigh_classes(self.class_weight, classes, labels, weights)
        if not class_weights.any():
            raise ValueError("class_weight gives every class a weight of zero.")
        return Batch(X, labels, weights, class_weights, {**attributes, "classes_": classes})
