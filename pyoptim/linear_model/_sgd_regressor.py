"""Linear regression by stochastic gradient descent."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import OptimizeResult

from pyoptim._inputs import NO_WEIGHTS, check_point, check_vector, check_weights
from pyoptim._parameters import Rule, one_of
from pyoptim.linear_model._prediction import LinearRegressor
from pyoptim.linear_model._sgd import REGRESSION_LOSSES, SGD_RULES, Batch, SGDEstimator


class SGDRegressor(LinearRegressor, SGDEstimator):
    """A linear regressor trained by stochastic gradient descent, as in scikit-learn.

    It minimises `mean(weight * loss(Xw + b, y)) + alpha * R(w)`, where
    `R(w) = l1_ratio * ||w||_1 + (1 - l1_ratio) * ||w||^2 / 2`.

    Parameters
    ----------
    loss : str, default="squared_error"
        Or "huber", "epsilon_insensitive" or "squared_epsilon_insensitive".
    penalty : "l2", "l1", "elasticnet" or None, default="l2"
    alpha : float, default=1e-4
        The strength of the penalty.
    l1_ratio : float, default=0.15
        The L1 share of "elasticnet".
    fit_intercept : bool, default=True
    max_iter : int, default=1000
        The most epochs of `fit`.
    tol : float or None, default=1e-3
        `fit` stops once `n_iter_no_change` epochs running have not improved on the best one by
        this much. It is no bound on the distance from the optimum. Under "auto" it is multiplied
        by the objective while that is above 1, or by the first epoch's if that was below 1. None
        makes `max_iter` epochs.
    shuffle : bool, default=True
        Whether each epoch takes the rows in a fresh order.
    verbose : int, default=0
        Shows a progress bar.
    epsilon : float, default=0.1
        The width of the Huber and epsilon-insensitive losses.
    random_state : int or RandomState, optional
        Seeds the shuffling and the split for early stopping.
    learning_rate : str, default="auto"
        "auto" needs no scaling of the data: it centres the columns implicitly, scales the step for
        each, and caps it by the row's curvature. The others run scikit-learn's plain recurrence,
        and raise a `ValueError` if it diverges.

        - "constant": `eta0`
        - "optimal": `1 / (alpha * (t0 + t))`
        - "invscaling": `eta0 / t ** power_t`
        - "adaptive": `eta0`, divided by 5 whenever the stopping rule is met
        - "pa1", "pa2": passive-aggressive steps, for "epsilon_insensitive", with `eta0` as C
    eta0 : float, default=0.01
        The first step. The steps of "auto" are multiplied by `eta0 / 0.01`.
    power_t : float, optional
        The power by which steps decay: by default 0.5 under "auto" and 0.25 under "invscaling".
    early_stopping : bool, default=False
        Whether the stopping rule watches the score on held-out rows, rather than the objective.
    validation_fraction : float, default=0.1
        The share of rows held out.
    n_iter_no_change : int, default=5
    warm_start : bool, default=False
        Whether `fit` starts from the last model.
    average : bool or int, default=False
        Whether the model is the mean of the iterates; a number says from which row on.
    batch_size : int, default=1
        Each step takes the mean gradient of this many rows.
    n_jobs : int, optional
        Threads for classes and for whole passes over X; by default every core that the process
        may use. The result is the same for any.
    callback : callable, optional
        Called after each epoch with an `OptimizeResult` of `problem`, `nit`, `fun` (the running
        objective) and `optimality` (the improvement). Return True or raise `StopIteration` to stop.
    max_time : float, optional
        Seconds after which the fit stops.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : ndarray of shape (1,)
    n_iter_ : int
        The epochs made.
    t_ : float
        One more than the number of rows stepped on.
    result_ : OptimizeResult
        `status`, `message`, `nit`, `history`, and the model's objective `fun` and largest KKT
        violation `optimality` on the rows just given. SGD promises no optimality, so `success` is
        False even when it ends as planned.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    _rules: ClassVar[dict[str, Rule]] = {**SGD_RULES, "loss": one_of(*REGRESSION_LOSSES)}
    _invscaling_power = 0.25

    def __init__(
        self,
        loss: str = "squared_error",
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
        """Fit to rows X and targets y, from the given weights if there are any."""
        return self._fit(
            self._batch(X, y, sample_weight, continuing=False), coef_init, intercept_init
        )

    def partial_fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Go on training, with one epoch over these rows."""
        return self._partial_fit(self._batch(X, y, sample_weight, continuing=True))

    def _batch(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None, continuing: bool
    ) -> Batch:
        X, attributes = self._check_rows(X, continuing)
        rows = X.shape[0]
        targets = check_point(check_vector(self, y, rows), "y", rows)
        return Batch(X, targets, check_weights(sample_weight, rows), NO_WEIGHTS, attributes)

    def _shaped(self, coef: NDArray[np.float64]) -> NDArray[np.float64]:
        return coef.ravel()
