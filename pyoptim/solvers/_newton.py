"""Newton's method."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pyoptim import _core
from pyoptim._controls import Controls
from pyoptim._parameters import Rule
from pyoptim.solvers._base import Solver, Task
from pyoptim.solvers._descent import DESCENT_RULES, Callback, stopping_of, task_arguments


class Newton(Solver):
    """Steps to the minimum of the local quadratic model, with a line search.

    It takes every objective but `Hinge`. The L1 penalty and the bounds are kept in the model. A
    `Function` needs its gradient, whose differences give the Hessian.

    Parameters
    ----------
    tol : float, default=1e-8
        The largest KKT violation accepted: without kinks, the largest entry of the gradient.
    max_iter : int, default=10_000
        The most steps.
    record, n_jobs, verbose, callback, max_time : optional
        As for `GradientDescent`.
    """

    _rules: ClassVar[dict[str, Rule]] = DESCENT_RULES
    _defaults: ClassVar[dict[str, Any]] = {"tol": 1e-8}

    def __init__(
        self,
        *,
        tol: float | None = None,
        max_iter: int | None = None,
        record: bool = False,
        n_jobs: int | None = None,
        verbose: bool | None = None,
        callback: Callback | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def _solve(self, task: Task, settings: Mapping[str, Any], controls: Controls) -> dict[str, Any]:
        return _core.newton_descent(*task_arguments(task), controls, stopping_of(settings, 10_000))
