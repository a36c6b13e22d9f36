"""Gradient, subgradient and stochastic descent."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from pyoptim import _core
from pyoptim._controls import Controls
from pyoptim._inputs import seed_of
from pyoptim._parameters import BOOLEAN, NONE, POSITIVE, RANDOM_STATE, Rule, instance, integer
from pyoptim.solvers._base import Solver, Task
from pyoptim.solvers._descent import DESCENT_RULES, Callback, stopping_of, task_arguments
from pyoptim.solvers._policies import Adam, Momentum, StepRule

_RULES = {
    "step": NONE | POSITIVE | instance("a step rule such as InverseTime", StepRule),
    "update": NONE | instance("Momentum or Adam", Momentum, Adam),
    "average": NONE | BOOLEAN,
    **DESCENT_RULES,
}
_STOCHASTIC_RULES = {
    **_RULES,
    "shuffle": NONE | BOOLEAN,
    "saga": BOOLEAN,
    "random_state": RANDOM_STATE,
}


def _options(settings: Mapping[str, Any], budget: int, jitters: bool) -> _core.DescentOptions:
    """Put settings in the core's form. The mean is the better answer of a method that jitters."""
    step, update, average = settings["step"], settings["update"], settings["average"]
    if isinstance(step, StepRule):
        step = step._native()
    elif step is not None:
        step = _core.StepRule(step, 1.0, 0.0, 1.0)
    return _core.DescentOptions(
        step,
        _core.PlainUpdate() if update is None else update._native(),
        jitters and step is None if average is None else average,
        stopping_of(settings, budget),
    )


class _FirstOrder(Solver):
    _rules: ClassVar[dict[str, Rule]] = _RULES

    def __init__(
        self,
        step: float | StepRule | None = None,
        *,
        update: Momentum | Adam | None = None,
        average: bool | None = None,
        tol: float | None = None,
        max_iter: int | None = None,
        record: bool = False,
        n_jobs: int | None = None,
        verbose: bool | None = None,
        callback: Callback | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())


class GradientDescent(_FirstOrder):
    """`w <- w - step * grad F(w)`, with a proximal step for the L1 penalty and the bounds.

    It takes every objective but `Hinge`. A `Function` needs its gradient.

    Parameters
    ----------
    step : float or step rule, optional
        By default a line search finds each step, on variables scaled by their curvature, and the
        method sets its own momentum. With `update` or `average`, steps are instead found
        as in `SubgradientDescent`.
    update : Momentum or Adam, optional
        Replaces the plain update.
    average : bool, default=False
        Whether to return the mean of `w_1 .. w_N`, rather than `w_N`.
    tol : float, default=1e-8
        The largest KKT violation accepted: without kinks, the largest entry of the gradient. The
        solver aims lower still where the gradient at zero is below 1. With 0 and a `step`, it makes
        exactly `max_iter` steps.
    max_iter : int, default=100_000
        The most steps.
    record : bool, default=False
        Whether to keep `w_0 .. w_N` in `history.x`, and their values in `history.fun`.
    n_jobs : int, optional
        Threads; by default every core that the process may use. The result is the same for any.
    verbose : bool, default=False
        Shows a progress bar.
    callback : callable, optional
        Called at each check of optimality with an `OptimizeResult` of `x`, `nit`, `fun` and
        `optimality`. Return True or raise `StopIteration` to stop.
    max_time : float, optional
        Seconds after which the solver stops.
    """

    _defaults: ClassVar[dict[str, Any]] = {"tol": 1e-8}

    def _solve(self, task: Task, settings: Mapping[str, Any], controls: Controls) -> dict[str, Any]:
        options = _options(settings, 100_000, jitters=False)
        return _core.gradient_descent(*task_arguments(task), controls, options)


class SubgradientDescent(_FirstOrder):
    """`w <- w - step * g` for a subgradient g, with sign(0) = 0, projected onto the bounds.

    It takes every objective. A `Function` needs its subgradient.

    Parameters
    ----------
    step : float or step rule, optional
        By default the solver runs in stages, on variables scaled by their curvature, and halves
        the step whenever the iterates have come to rest around a point that is not yet optimal.
    average : bool, optional
        Whether to return the mean of `w_1 .. w_N`, or with `step=None` that of the last stage. By
        default, only with `step=None`.
    tol : float, default=1e-4
        The largest KKT violation accepted. Where the loss has kinks, it is that of the mean of
        recent subgradients, and it also bounds how far their mean tangent lies below the loss.
    max_iter : int, default=1_000_000
        The most steps.
    update, record, n_jobs, verbose, callback, max_time : optional
        As for `GradientDescent`.
    """

    _defaults: ClassVar[dict[str, Any]] = {"tol": 1e-4}

    def _solve(self, task: Task, settings: Mapping[str, Any], controls: Controls) -> dict[str, Any]:
        options = _options(settings, 1_000_000, jitters=True)
        return _core.subgradient_descent(*task_arguments(task), controls, options)


class _Stochastic(_FirstOrder):
    _rules: ClassVar[dict[str, Rule]] = _STOCHASTIC_RULES
    _defaults: ClassVar[dict[str, Any]] = {"tol": 1e-4}

    def _solve(self, task: Task, settings: Mapping[str, Any], controls: Controls) -> dict[str, Any]:
        batch_size, shuffle = settings.get("batch_size", 1), settings["shuffle"]
        if shuffle is None:
            shuffle = settings["step"] is None
        rows = max(100_000_000, 1000 * len(getattr(task.objective, "y", ())))
        options = _options(settings, max(rows // batch_size, 100_000), jitters=not settings["saga"])
        seed = seed_of(settings["random_state"])
        sampling = _core.Sampling(batch_size, shuffle, settings["saga"], seed)
        return _core.stochastic_descent(*task_arguments(task), controls, options, sampling)


class StochasticGradientDescent(_Stochastic):
    """`w <- w - step * g`, where g is the gradient for one random row.

    It takes `LeastSquares`, `Huber`, `Logistic` and `Hinge`. The L1 penalty and the bounds are met
    by a proximal step. A row's gradient is multiplied by its weight over the mean weight.

    Parameters
    ----------
    step : float or step rule, optional
        By default it starts at a step that is stable for every row, and decays as in
        `SubgradientDescent`.
    shuffle : bool, optional
        Whether rows come in shuffled epochs, rather than drawn with replacement. By default, only
        with `step=None`.
    saga : bool, default=False
        Whether to cancel the noise with the gradient that each row last gave. A constant step
        then converges, and a small `tol` is within reach. It needs a smooth loss.
    tol : float, default=1e-4
        As for `SubgradientDescent`, over all the rows. It is checked at most once an epoch.
    max_iter : int, optional
        The most steps; by default those of 1,000 epochs or 100 million rows, whichever is more.
    random_state : int or RandomState, optional
        Seeds the choice of rows.
    average : bool, optional
        As for `SubgradientDescent`, but off by default with `saga`.
    update, record, n_jobs, verbose, callback, max_time : optional
        As for `GradientDescent`.
    """

    def __init__(
        self,
        step: float | StepRule | None = None,
        *,
        update: Momentum | Adam | None = None,
        average: bool | None = None,
        shuffle: bool | None = None,
        saga: bool = False,
        tol: float | None = None,
        max_iter: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        record: bool = False,
        n_jobs: int | None = None,
        verbose: bool | None = None,
        callback: Callback | None = None,
        max_time: float | None = None,
    ) -> None:
        super().__init__(
            step,
            update=update,
            average=average,
            tol=tol,
            max_iter=max_iter,
            record=record,
            n_jobs=n_jobs,
            verbose=verbose,
            callback=callback,
            max_time=max_time,
        )
        self.shuffle = shuffle
        self.saga = saga
        self.random_state = random_state


class MiniBatchGradientDescent(_Stochastic):
    """`StochasticGradientDescent` with the mean gradient of a batch of rows.

    Parameters
    ----------
    batch_size : int, default=32
        The rows in each step. The other parameters are those of `StochasticGradientDescent`.
    """

    _rules: ClassVar[dict[str, Rule]] = {**_STOCHASTIC_RULES, "batch_size": integer(1)}

    def __init__(
        self,
        step: float | StepRule | None = None,
        *,
        batch_size: int = 32,
        update: Momentum | Adam | None = None,
        average: bool | None = None,
        shuffle: bool | None = None,
        saga: bool = False,
        tol: float | None = None,
        max_iter: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        record: bool = False,
        n_jobs: int | None = None,
        verbose: bool | None = None,
        callback: Callback | None = None,
        max_time: float | None = None,
    ) -> None:
        super().__init__(
            step,
            update=update,
            average=average,
            tol=tol,
            max_iter=max_iter,
            record=record,
            n_jobs=n_jobs,
            verbose=verbose,
            callback=callback,
            max_time=max_time,
        )
        self.batch_size = batch_size
        self.shuffle = shuffle
        self.saga = saga
        self.random_state = random_state
