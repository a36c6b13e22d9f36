"""Sequential minimal optimisation."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import OptimizeResult

from pyoptim import _core
from pyoptim._controls import CONTROL_RULES, Controls
from pyoptim._inputs import seed_of
from pyoptim._parameters import (
    BOOLEAN,
    NONE,
    POSITIVE,
    RANDOM_STATE,
    Rule,
    integer,
    one_of,
    optional,
)
from pyoptim.objectives import QuadraticProgram
from pyoptim.solvers._base import Solver, Task

SMO_RULES = {
    "tol": POSITIVE,
    "max_iter": integer(-1),
    "shrinking": BOOLEAN,
    "cache_size": NONE | POSITIVE,
    **CONTROL_RULES,
}


class SMO(Solver):
    """Sequential minimal optimisation: moves two coefficients at a time.

    `minimize` solves a `QuadraticProgram`. Under a kernel SVM's `solver=`, a setting given here
    wins over the estimator's, and one left as None does not.

    Parameters
    ----------
    selection : str, default="second_order"
        How a pair is chosen. All four rules reach the same optimum. The first two work inside a
        block of the worst violators, and are far faster than the textbook ones, which choose among
        all rows, one pair at a time.

        - "second_order": the worst violator, then the partner that lowers the objective most.
        - "max_violating_pair": the worst violator in each direction.
        - "kkt_max_step": the row that breaks its KKT condition most, by |y g(x) - 1|, then the
          partner with the largest |E1 - E2|, where E = g(x) - y. Pairs that cannot move are
          passed over.
        - "kkt_random": the same first row, and a random partner that can move with it.
    tol : float, optional
        The largest KKT violation accepted; 1e-8 in `minimize`. There it is the largest gap in
        `gradient / a` between two variables that can trade, with the largest |a| taken as 1, or the
        largest slope along a variable outside the equality.
    max_iter : int, optional
        The most pair steps for each problem, or -1 for no limit.
    shrinking : bool, optional
        Whether rows far from the margin are set aside until the end. The textbook rules never do.
    cache_size : float, optional
        The most memory for kernel rows, in MB.
    random_state : int or RandomState, optional
        Seeds "kkt_random". With none here or in the estimator, the seed is 0.
    record : bool, default=False
        Whether `minimize` keeps the point after each round in `history.x`. A round is one step of
        a textbook rule, and many of the others.
    n_jobs, verbose, callback, max_time : optional
        As for `SVC`.
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "selection": one_of(*_core.PairRule.__members__),
        "random_state": RANDOM_STATE,
        "record": BOOLEAN,
        **optional(SMO_RULES),
    }
    _defaults: ClassVar[dict[str, Any]] = {"tol": 1e-8, "max_iter": -1, "shrinking": True}

    def __init__(
        self,
        selection: str = "second_order",
        *,
        tol: float | None = None,
        max_iter: int | None = None,
        shrinking: bool | None = None,
        cache_size: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        record: bool = False,
        n_jobs: int | None = None,
        verbose: bool | None = None,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def _solve(self, task: Task, settings: Mapping[str, Any], controls: Controls) -> dict[str, Any]:
        program = task.objective
        a, b = np.empty(0), 0.0
        if isinstance(program, QuadraticProgram) and program.a is not None:
            a, b = program.a, program.b
        box = task.start, task.lower, task.upper, task.latest
        return _core.minimal_optimization(
            program._native(), *box, controls, a, b, smo_options(settings), settings["record"]
        )


def smo_settings(estimator: Any) -> dict[str, Any]:
    """Return an estimator's solver settings, overridden by those given to its solver."""
    if estimator.solver is None:  # spares a tiny fit the checks
        return {"random_state": None, **vars(estimator), "selection": "second_order"}
    settings: dict[str, Any] = estimator.solver._settings(vars(estimator))
    if settings["record"]:
        raise ValueError("record=True is for SMO.minimize. A fit keeps result_.history anyway.")
    return settings


def smo_options(settings: Mapping[str, Any]) -> _core.SmoOptions:
    """Put settings in the core's form."""
    megabytes = settings["cache_size"]
    return _core.SmoOptions(
        _core.PairRule[settings["selection"]],
        settings["tol"],
        settings["max_iter"],
        settings["shrinking"],
        -1 if megabytes is None else int(min(megabytes * 2**20, 2**60)),
        seed_of(settings["random_state"] or 0),
    )
