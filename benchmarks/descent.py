"""Times the descent solvers beside the same recurrences in NumPy, and prints a Markdown table.

The exit status is 1 if a solver misses its aim.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.datasets import make_regression
from timing import best_seconds, print_header, print_row

from pyoptim import (
    GradientDescent,
    InverseTime,
    LeastSquares,
    MiniBatchGradientDescent,
    StochasticGradientDescent,
)
from pyoptim.objectives import Vector
from pyoptim.solvers import Solver


class Contest(NamedTuple):
    """One recurrence, both ways. `accuracy` is how closely their answers must agree."""

    name: str
    solver: Solver
    objective: LeastSquares
    in_numpy: Callable[[], Vector]
    aim: float
    accuracy: float


def stochastic_in_numpy(X: Vector, y: Vector, batch_size: int, steps: int) -> Vector:
    """Return the mean iterate. The rows are all drawn at once, which favours NumPy."""
    draws: Any = np.random.default_rng(0).integers(len(y), size=(steps, batch_size))
    w, total = np.zeros(X.shape[1]), np.zeros(X.shape[1])
    for t, rows in enumerate(draws.ravel() if batch_size == 1 else draws):
        batch = X[rows]
        w -= 2 * 10 / (50 + t) / batch_size * np.dot(batch @ w - y[rows], batch)
        total += w
    return total / steps


def full_in_numpy(X: Vector, y: Vector, steps: int) -> Vector:
    """Return the last iterate."""
    w = np.zeros(X.shape[1])
    for _ in range(steps):
        w -= 0.01 * 2 / len(y) * (X.T @ (X @ w - y))
    return w


def contests() -> Iterator[Contest]:
    """Yield the comparisons."""
    X, y = make_regression(n_samples=100, n_features=2, noise=0.1, random_state=0)
    steps = 100_000
    shared: dict[str, Any] = {
        "step": InverseTime(10, 50),
        "max_iter": steps,
        "tol": 0,
        "average": True,
        "random_state": 0,
    }
    for name, solver, size in (
        ("stochastic", StochasticGradientDescent(**shared), 1),
        ("mini-batch of 10", MiniBatchGradientDescent(batch_size=10, **shared), 10),
    ):
        in_numpy = partial(stochastic_in_numpy, X, y, size, steps)
        yield Contest(f"{name}, 100 x 2", solver, LeastSquares(X, y), in_numpy, 50, 1e-2)
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200_000, 200))
    y = X @ rng.standard_normal(200)
    full = GradientDescent(0.01, max_iter=50, tol=0)
    in_numpy = partial(full_in_numpy, X, y, 50)
    yield Contest("full gradient, 200,000 x 200", full, LeastSquares(X, y), in_numpy, 1.5, 1e-10)


def main() -> int:
    """Run the comparisons."""
    print_header("steps", "pyoptim, µs a step", "NumPy, µs a step", "speed-up", "aim")
    missed = False
    for name, solver, objective, in_numpy, aim, accuracy in contests():
        result = solver.minimize(objective)
        np.testing.assert_allclose(result.x, in_numpy(), rtol=0, atol=accuracy)
        ours, theirs = (
            best_seconds(call, 2) / result.nit * 1e6
            for call in (partial(solver.minimize, objective), in_numpy)
        )
        print_row([name, f"{ours:,.3f}", f"{theirs:,.3f}", f"{theirs / ours:.1f}x", f"{aim}x"])
        missed |= theirs / ours < aim
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
