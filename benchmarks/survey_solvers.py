"""The survey's entrants for the solver classes: SciPy's minimisers, and recurrences in NumPy."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from linear_entrants import MANY, Fit
from scipy.optimize import Bounds, minimize
from survey_quality import Task, value_and_gradient
from survey_specialists import UnsuitedError


def ours(task: Task) -> Fit:
    """Make the objective and minimise it, both on the clock."""
    pyoptim = import_module("pyoptim")
    options = dict(task.parameters)
    name, l2 = options.pop("objective"), options.pop("l2", 0)
    terms = {"lower": 0, "upper": 1} if name == "QuadraticProgram" else {"l2": l2}
    objective = partial(getattr(pyoptim, name), task.X, task.y, **terms)
    if options.get("average") and task.name != "SubgradientDescent":
        options.update(step=pyoptim.InverseTime(10, 50), random_state=0)
    solver = partial(getattr(pyoptim, task.name), **options)
    return lambda tol: solver(tol=tol).minimize(objective()).x


def scipy(method: str, task: Task) -> Fit:
    """Minimise with SciPy, given the value and the gradient from one pass."""
    boxed = task.parameters["objective"] == "QuadraticProgram"
    if boxed and method != "L-BFGS-B":
        raise UnsuitedError
    solve = partial(minimize, partial(value_and_gradient, task), method=method, jac=True)
    given = {"bounds": Bounds(0, 1) if boxed else None, "options": {"maxiter": MANY}}
    return lambda tol: solve(np.zeros(task.X.shape[1]), tol=tol, **given).x


def recurrence(task: Task) -> Fit:
    """Make the same fixed number of steps in NumPy."""
    given = task.parameters
    if task.name != "SubgradientDescent":
        steps = import_module("descent").stochastic_in_numpy
        return lambda _: steps(task.X, task.y, given.get("batch_size", 1), given["max_iter"])

    def fit(_: float) -> Any:
        w = np.zeros(task.X.shape[1])
        for _step in range(given["max_iter"]):
            pulls = task.y * (task.y * (task.X @ w) <= 1)
            w -= given["step"] * (2 * given["l2"] * w - task.X.T @ pulls / len(pulls))
        return w

    return fit


CONVERGING: dict[str, Callable[[Task], Fit]] = {
    "pyoptim": ours,
    "SciPy, L-BFGS-B": partial(scipy, "L-BFGS-B"),
    "SciPy, Newton-CG": partial(scipy, "Newton-CG"),
}
RECURRENCES: dict[str, Callable[[Task], Fit]] = {"pyoptim": ours, "NumPy": recurrence}
