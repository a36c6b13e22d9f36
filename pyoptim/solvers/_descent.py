"""What the descent methods share, and coordinate descent."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import OptimizeResult

from pyoptim import _core
from pyoptim._controls import CONTROL_RULES, Controls
from pyoptim._inputs import seed_of
from pyoptim._parameters import (
    BOOLEAN,
    NON_NEGATIVE,
    NONE,
    RANDOM_STATE,
    UNLIMITED,
    Rule,
    integer,
    one_of,
    optional,
)
from pyoptim.objectives import QuadraticProgram, Vector
from pyoptim.solvers._base import Solver, Task

type Callback = Callable[[OptimizeResult], Any]

DESCENT_RULES = {
    "tol": NONE | NON_NEGATIVE,
    "max_iter": NONE | integer(0),
    "record": BOOLEAN,
    **optional(CONTROL_RULES),
}


def task_arguments(task: Task) -> tuple[_core.Objective, Vector, Vector, Vector, Vector]:
    """Put a task in the core's form."""
    if isinstance(task.objective, QuadraticProgram) and task.objective.a is not None:
        raise ValueError("The descent methods cannot keep to the equality a'x = b. SMO can.")
    return task.objective._native(), task.start, task.lower, task.upper, task.latest


def stopping_of(settings: Mapping[str, Any], budget: int) -> _core.Stopping:
    """Return when to stop. `budget` is the number of steps if `max_iter` is not set."""
    if settings["max_iter"] is None and settings["tol"] == 0:
        if settings["max_time"] is None:
            raise ValueError("With tol=0, set max_iter or max_time to say when to stop.")
        budget = UNLIMITED
    steps = budget if settings["max_iter"] is None else settings["max_iter"]
    return _core.Stopping(settings["tol"], steps, settings["record"])


class CoordinateDescent(Solver):
    """Minimises exactly along one coordinate at a time, until none improves.

    It takes every objective but `Hinge`, and needs no gradient on a `Function`. One step moves one
    coordinate, and optimality is checked after each sweep of `n_features` steps.

    Parameters
    ----------
    selection : "cyclic", "random" or "greedy", default="cyclic"
        The coordinates in order; in a fresh random order each sweep; or each time the one that
        promises the largest fall, which costs a look at all of them.
    tol : float, default=1e-8
        The largest KKT violation accepted. On a `Function`, the furthest that any coordinate
        would still move, divided by its size where that is above 1.
    max_iter : int, optional
        The most steps; by default those of 100,000 sweeps.
    random_state : int or RandomState, optional
        Seeds "random".
    record, n_jobs, verbose, callback, max_time : optional
        As for `GradientDescent`.
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "selection": one_of(*_core.CoordinateOrder.__members__),
        "random_state": RANDOM_STATE,
        **DESCENT_RULES,
    }
    _defaults: ClassVar[dict[str, Any]] = {"tol": 1e-8}

    def __init__(
        self,
        selection: str = "cyclic",
        *,
        tol: float | None = None,
        max_iter: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        record: bool = False,
        n_jobs: int | None = None,
        verbose: bool | None = None,
        callback: Callback | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def _solve(self, task: Task, settings: Mapping[str, Any], controls: Controls) -> dict[str, Any]:
        order = _core.CoordinateOrder[settings["selection"]]
        seed = seed_of(settings["random_state"]) if order is _core.CoordinateOrder.random else 0
        stopping = stopping_of(settings, 100_000 * len(task.start))
        options = _core.CoordinateOptions(order, seed, stopping)
        return _core.coordinate_descent(*task_arguments(task), controls, options)
