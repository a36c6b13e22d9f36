"""What every solver class shares: `minimize`, its settings, and use from SciPy."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, OptimizeResult

from pyoptim._controls import Controls, fit_controls, make_result, warn_if_short
from pyoptim._inputs import check_box, check_point
from pyoptim._parameters import Rule, check_parameters, check_value
from pyoptim._stored import StoredEstimator
from pyoptim.objectives import Function, Objective, QuadraticProgram, Vector


@dataclass(slots=True)
class Task:
    """One checked call of `minimize`."""

    objective: Objective
    start: Vector
    lower: Vector
    """With `upper`, the caller's bounds and the objective's together; empty if neither has any."""
    upper: Vector
    latest: Vector
    """Where the core keeps the current point for a callback; empty if there is none."""


class Solver(StoredEstimator):
    """A method of minimisation with its settings.

    A subclass lists its parameters in `_rules`, says in `_defaults` what None stands for, and
    implements `_solve`.
    """

    _rules: ClassVar[dict[str, Rule]]
    _defaults: ClassVar[dict[str, Any]]

    def _solve(self, task: Task, settings: Mapping[str, Any], controls: Controls) -> dict[str, Any]:
        """Return `x`, the core's `summary` and, if `record` is set, the iterates as `path`."""
        raise NotImplementedError

    def _settings(self, fallbacks: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Return each setting as given here, or else as in `fallbacks`, or else by default."""
        check_parameters(self, self._rules)
        settings = {}
        for name in self._rules:
            choices = getattr(self, name), (fallbacks or {}).get(name), self._defaults.get(name)
            settings[name] = next((choice for choice in choices if choice is not None), None)
        return settings

    def _minimize(
        self, objective: Objective, x0: ArrayLike | None, bounds: Any, settings: Mapping[str, Any]
    ) -> OptimizeResult:
        """Minimise with these settings. It gives no warning and leaves the solver as it was."""
        task = _make_task(objective, x0, bounds)
        if (callback := settings["callback"]) is not None:
            task.latest = task.start.copy()
            settings = {
                **settings,
                "callback": lambda state: callback(OptimizeResult(state, x=task.latest.copy())),
            }
        with fit_controls(settings, type(self).__name__) as controls:
            solution = self._solve(task, settings, controls)
        result = make_result(solution["summary"])
        result.x = solution["x"]
        if settings.get("record"):
            result.history.x = solution["path"].reshape(-1, len(result.x))
        return result

    def minimize(
        self, objective: Objective, x0: ArrayLike | None = None, bounds: Any = None
    ) -> OptimizeResult:
        """Minimise an objective, and warn if the result falls short of `tol`.

        Parameters
        ----------
        objective : Objective
            One of `pyoptim.objectives`.
        x0 : array of shape (n_features,), optional
            The start, zeros by default. It is moved into the bounds.
        bounds : Bounds, sequence of (min, max) pairs, or one such pair for all, optional
            As in `scipy.optimize.minimize`. None means no bound.

        Returns
        -------
        OptimizeResult
            `x`, `fun`, `success`, `status`, `message`, `nit`, `optimality` and `history`. It is
            also kept as `result_`.
        """
        return self._publish(self._minimize(objective, x0, bounds, self._settings()))

    def __call__(
        self,
        fun: Callable[..., Any],
        x0: ArrayLike,
        args: tuple[Any, ...] = (),
        *,
        jac: Callable[..., Any] | None = None,
        bounds: Any = None,
        callback: Callable[..., Any] | None = None,
        **options: Any,
    ) -> OptimizeResult:
        """Act as the `method` of `scipy.optimize.minimize`.

        Its `tol`, its `callback` and its `options` (`maxiter`, `disp`, or any of this solver's
        parameters) win over the solver's own. An objective of ours may be passed as `fun`.
        """
        for name in ("hess", "hessp", "constraints"):
            if options.pop(name, None):
                raise ValueError(f"{type(self).__name__} cannot use {name}.")
        renamed = {"maxiter": "max_iter", "disp": "verbose"}
        given = {renamed.get(name, name): value for name, value in options.items()}
        given["callback"] = callback and _from_scipy(callback)
        settings = self._settings()
        for name, value in given.items():
            if name not in self._rules:
                raise ValueError(f"{type(self).__name__} has no option {name!r}.")
            check_value(self, name, value, self._rules[name])
            settings[name] = settings[name] if value is None else value
        if isinstance(fun, Objective) and jac in (None, fun.gradient) and not args:
            objective = fun
        else:
            gradient = None if jac is None else lambda x: jac(x, *args)
            objective = Function(lambda x: fun(x, *args), gradient)
        return self._publish(self._minimize(objective, x0, bounds, settings))

    def _publish(self, result: OptimizeResult) -> OptimizeResult:
        self.result_ = result
        warn_if_short(result, stacklevel=3)
        return result


def _from_scipy(callback: Callable[..., Any]) -> Callable[[OptimizeResult], None]:
    """Call back as SciPy does: after each round, with x or the `intermediate_result`."""
    try:
        wants_result = list(inspect.signature(callback).parameters) == ["intermediate_result"]
    except ValueError:  # some built-in functions have no signature
        wants_result = False

    def call(state: OptimizeResult) -> None:
        if state.nit > 0 and wants_result:
            callback(intermediate_result=state)
        elif state.nit > 0:
            callback(state.x)

    return call


def _make_task(objective: Objective, x0: ArrayLike | None, bounds: Any) -> Task:
    if not isinstance(objective, Objective):
        raise TypeError(
            f"Expected one of pyoptim.objectives, not {objective!r}. Wrap a callable in Function."
        )
    sides = None if bounds is None else sides_of(bounds)
    size = objective.n_features
    if x0 is not None:
        start = check_point(x0, "x0", size)
    elif size is not None:
        start = np.zeros(size)
    elif sides is not None and np.ndim(sides[0]) == 1:
        start = np.zeros(len(sides[0]))
    else:
        raise ValueError("A Function does not know its number of variables. Pass x0.")
    nothing = np.empty(0)
    lower, upper = (nothing, nothing) if sides is None else check_box(*sides, len(start))
    if isinstance(objective, QuadraticProgram) and sides is None:
        lower, upper = objective.lower, objective.upper
    elif isinstance(objective, QuadraticProgram):
        both = np.maximum(lower, objective.lower), np.minimum(upper, objective.upper)
        lower, upper = check_box(*both, len(start))
    return Task(objective, start, lower, upper, nothing)


def sides_of(bounds: Any) -> tuple[Any, Any]:
    """Return the lower and the upper side of bounds in any of the forms that SciPy takes."""
    if isinstance(bounds, Bounds):
        return bounds.lb, bounds.ub
    pairs = np.array(bounds, dtype=object)
    if pairs.ndim not in (1, 2) or pairs.shape[-1] != 2 or any(map(np.ndim, pairs.flat)):
        raise ValueError(
            "bounds must be a (min, max) pair, a sequence of one for each variable, "
            "or scipy.optimize.Bounds(lower, upper)."
        )
    return pairs[..., 0], pairs[..., 1]
