"""What SGDRegressor and SGDClassifier share."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import train_test_split

from pyoptim import _core
from pyoptim._controls import (
    CONTROL_RULES,
    fit_controls,
    make_result,
    warn_if_short,
)
from pyoptim._inputs import (
    FEATURE_ATTRIBUTES,
    as_matrix,
    check_point,
    check_queries,
    check_rows_anywhere,
    seed_of,
)
from pyoptim._parameters import (
    BOOLEAN,
    FRACTION,
    NON_NEGATIVE,
    NONE,
    POSITIVE,
    RANDOM_STATE,
    Rule,
    check_parameters,
    integer,
    number,
    one_of,
)
from pyoptim._remote import RemoteRows, is_dask, on_cluster
from pyoptim.linear_model._prediction import SparsifiableEstimator

REGRESSION_LOSSES = ("squared_error", "huber", "epsilon_insensitive", "squared_epsilon_insensitive")

SGD_RULES = {
    "penalty": NONE | one_of("l2", "l1", "elasticnet"),
    "alpha": NON_NEGATIVE,
    "l1_ratio": NONE | FRACTION,
    "fit_intercept": BOOLEAN,
    "max_iter": integer(1),
    "tol": NONE | NON_NEGATIVE,
    "shuffle": BOOLEAN,
    "epsilon": NON_NEGATIVE,
    "random_state": RANDOM_STATE,
    "learning_rate": one_of(*_core.Schedule.__members__),
    "eta0": POSITIVE,
    "power_t": NONE | NON_NEGATIVE,
    "early_stopping": BOOLEAN,
    "validation_fraction": number("a number between 0 and 1", lambda value: 0 < value < 1),
    "n_iter_no_change": integer(1),
    "warm_start": BOOLEAN,
    "average": BOOLEAN | integer(0),
    "batch_size": integer(1, 2**31),
    **CONTROL_RULES,
}


class Stopping(NamedTuple):
    """When to stop. `streaming` says that more rows will follow, with no known end."""

    max_epochs: int
    tol: float | None
    patience: int
    streaming: bool
    later_rows: float = 0


ONE_EPOCH = Stopping(1, None, 1, True)


@dataclass(slots=True)
class Batch:
    """Checked training data, and the fitted attributes that come from it."""

    X: Any
    targets: NDArray[Any]
    weights: NDArray[np.float64]
    class_weights: NDArray[np.float64]
    """Empty for regression."""
    attributes: dict[str, Any]

    @property
    def problems(self) -> int:
        """The number of weight vectors to learn."""
        return len(self.class_weights) if len(self.class_weights) > 2 else 1


class SGDEstimator(SparsifiableEstimator):
    """A linear model trained by stochastic gradient descent."""

    _rules: ClassVar[dict[str, Rule]]
    _invscaling_power: ClassVar[float]
    _training_state: dict[str, Any]

    def _check_rows(self, X: Any, continuing: bool) -> tuple[Any, dict[str, Any]]:
        """Check the parameters and X, and return it with the attributes that describe it."""
        check_parameters(self, self._rules)
        if not (continuing and self.__sklearn_is_fitted__()):
            return check_rows_anywhere(self, X)
        kept = {name: vars(self)[name] for name in FEATURE_ATTRIBUTES if name in vars(self)}
        if is_dask(X):
            return on_cluster("sgd").more_rows(self, X), kept
        return check_queries(self, X), kept

    def _fit(self, batch: Batch, coef: ArrayLike | None, intercept: ArrayLike | None) -> Self:
        if self.warm_start and self.__sklearn_is_fitted__():
            coef = self._dense_coef() if coef is None else coef
            intercept = self.intercept_ if intercept is None and self.fit_intercept else intercept
        fresh = coef is None and intercept is None
        if coef is not None:
            coef = check_point(np.ravel(coef), "coef_init", None).reshape(np.shape(coef))
        state = {} if fresh else self._start(batch, coef, intercept)
        held_out = np.empty(0, np.intp)
        if self.early_stopping:
            held_out = train_test_split(
                np.arange(len(batch.targets)),
                test_size=self.validation_fraction,
                stratify=batch.targets if len(batch.class_weights) else None,
                random_state=self.random_state,
            )[1]
        stopping = Stopping(self.max_iter, self.tol, self.n_iter_no_change, False)
        return self._train(batch, np.sort(held_out), stopping, state)

    def _partial_fit(self, batch: Batch) -> Self:
        if self.early_stopping:
            raise ValueError("early_stopping should be False with partial_fit")
        state = dict(self._training_state) if self.__sklearn_is_fitted__() else {}
        if state and "iterates" not in state:
            state.update(self._start(batch, self._dense_coef(), self.intercept_))
        return self._train(batch, np.empty(0, np.intp), ONE_EPOCH, state)

    def _start(
        self, batch: Batch, coef: ArrayLike | None, intercept: ArrayLike | None
    ) -> dict[str, Any]:
        """Return the part of the core's state that holds the weights."""
        shape = batch.problems, batch.X.shape[1]
        weights = np.zeros(shape) if coef is None else np.atleast_2d(coef)
        if weights.shape != shape:
            raise ValueError(
                f"The starting coef has shape {weights.shape}, but the data needs {shape}."
            )
        offsets = (
            np.zeros(shape[0])
            if intercept is None
            else check_point(intercept, "intercept_init", shape[0])
        )
        if not self.fit_intercept and offsets.any():
            raise ValueError("The starting intercept is not zero, but fit_intercept is False.")
        return {"iterates": weights, "intercepts": offsets if self.fit_intercept else offsets[:0]}

    def _options(self, stopping: Stopping) -> _core.SgdOptions:
        l1_ratio = {None: 0.0, "l2": 0.0, "l1": 1.0, "elasticnet": self.l1_ratio}[self.penalty]
        if l1_ratio is None:
            raise ValueError("l1_ratio must be set when penalty is 'elasticnet'")
        strength = 0.0 if self.penalty is None else self.alpha
        default_power = 0.5 if self.learning_rate == "auto" else self._invscaling_power
        steps = _core.SgdSteps(
            _core.Schedule[self.learning_rate],
            self.eta0,
            default_power if self.power_t is None else self.power_t,
            self.alpha,
            self.batch_size,
            int(self.average),
            self.shuffle,
            seed_of(self.random_state) if self.shuffle else 0,
        )
        return _core.SgdOptions(
            _core.Loss(_core.LossType[self.loss], self.epsilon),
            _core.Penalty(strength * l1_ratio, strength * (1 - l1_ratio) / 2),
            self.fit_intercept,
            steps,
            _core.SgdStopping(*stopping),
        )

    def _train(
        self,
        batch: Batch,
        held_out: NDArray[np.intp],
        stopping: Stopping,
        state: dict[str, Any],
    ) -> Self:
        settings = {**vars(self), "tol": self.tol or 0.0}
        with fit_controls(settings, type(self).__name__, batch.problems) as controls:
            if isinstance(batch.X, RemoteRows):
                fit = on_cluster("sgd").train(self, batch, stopping, state, controls)
            else:
                data = as_matrix(batch.X), batch.targets, batch.weights, batch.class_weights
                fit = _core.fit_sgd(*data, held_out, self._options(stopping), state, controls)
        model, state = fit["model"].reshape(batch.problems, -1), fit["state"]
        if not state["averaged"].any():
            del state["iterates"]  # they are coef_ and intercept_
        if len(state["means"]):
            model = model.copy()  # so that an edit of coef_ leaves the running mean alone
        self._commit(
            {
                **batch.attributes,
                "coef_": self._shaped(np.ascontiguousarray(model[:, : batch.X.shape[1]])),
                "intercept_": model[:, -1].copy() if self.fit_intercept else np.zeros(len(model)),
                "n_iter_": fit["epochs"],
                "t_": state["rows_seen"] + 1.0,
                "result_": make_result(fit["summary"]),
                "_training_state": state,
            }
        )
        warn_if_short(self.result_, stacklevel=4)
        return self
