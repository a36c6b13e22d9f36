"""The settings of sequential minimal optimisation."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult

from pyoptim import _core
from pyoptim._controls import CONTROL_RULES
from pyoptim._parameters import (
    BOOLEAN,
    NONE,
    POSITIVE,
    RANDOM_STATE,
    check_parameters,
    integer,
    one_of,
)
from pyoptim._stored import StoredEstimator

SMO_RULES = {
    "tol": POSITIVE,
    "max_iter": integer(-1),
    "shrinking": BOOLEAN,
    "cache_size": NONE | POSITIVE,
    **CONTROL_RULES,
}
_OWN_RULES = {
    "selection": one_of(*_core.PairRule.__members__),
    "random_state": RANDOM_STATE,
    **{name: rule if rule.accepts(None) else NONE | rule for name, rule in SMO_RULES.items()},
}


class SMO(StoredEstimator):
    """Sequential minimal optimisation: moves two coefficients at a time.

    Pass it as `SVC(solver=SMO(...))`. A setting given here wins over the estimator's, and one
    left as None does not.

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
        The largest KKT violation accepted.
    max_iter : int, optional
        The most pair steps for each problem, or -1 for no limit.
    shrinking : bool, optional
        Whether rows far from the margin are set aside until the end. The textbook rules never do.
    cache_size : float, optional
        The most memory for kernel rows, in MB.
    random_state : int or RandomState, optional
        Seeds "kkt_random". With none here or in the estimator, the seed is 0.
    n_jobs, verbose, callback, max_time : optional
        As for `SVC`.
    """

    def __init__(
        self,
        selection: str = "second_order",
        *,
        tol: float | None = None,
        max_iter: int | None = None,
        shrinking: bool | None = None,
        cache_size: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self.selection = selection
        self.tol = tol
        self.max_iter = max_iter
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.callback = callback
        self.max_time = max_time


def smo_settings(estimator: Any) -> dict[str, Any]:
    """Return an estimator's solver settings, overridden by those given to its solver."""
    settings = {name: getattr(estimator, name, None) for name in _OWN_RULES}
    settings["selection"] = "second_order"
    if estimator.solver is not None:
        check_parameters(estimator.solver, _OWN_RULES)
        given = {name: getattr(estimator.solver, name) for name in _OWN_RULES}
        settings.update({name: value for name, value in given.items() if value is not None})
    return settings


def smo_options(settings: Mapping[str, Any]) -> _core.SmoOptions:
    """Put settings in the core's form."""
    megabytes, state = settings["cache_size"], settings["random_state"]
    return _core.SmoOptions(
        _core.PairRule[settings["selection"]],
        settings["tol"],
        settings["max_iter"],
        settings["shrinking"],
        -1 if megabytes is None else int(min(megabytes * 2**20, 2**60)),
        state.randint(2**31 - 1) if isinstance(state, np.random.RandomState) else int(state or 0),
    )
