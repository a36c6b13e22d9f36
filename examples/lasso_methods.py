"""Subgradient and coordinate descent on a Lasso, of which only the second finds exact zeros.

Give a file name to save the picture rather than show it.
"""

import sys

import numpy as np
from matplotlib import pyplot

from pyoptim import plot
from pyoptim.objectives import LeastSquares
from pyoptim.solvers import CoordinateDescent, InverseSqrt, SubgradientDescent

STEPS = 200
START = [-1.5, 2.0]


def main() -> None:
    """Print each method's weights, and draw its path and its progress."""
    # The second feature resembles the first, but adds too little to earn its penalty.
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 2)) @ [[1.0, 0.7], [0.0, 0.7]]
    y = X @ [2.0, 0.1] + 0.3 * rng.normal(size=100)
    objective = LeastSquares(X, y, l1=1.0)
    solvers = {
        "subgradient, step 0.1": SubgradientDescent(step=0.1, max_iter=STEPS, tol=0, record=True),
        "subgradient, step 0.3 / sqrt(1 + t)": SubgradientDescent(
            step=InverseSqrt(0.3), max_iter=STEPS, tol=0, record=True
        ),
        "coordinate": CoordinateDescent(record=True),
    }
    runs = {name: solver.minimize(objective, START) for name, solver in solvers.items()}

    print(f"{'':36}{'w[0]':>10}{'w[1]':>10}{'objective':>12}{'steps':>7}")
    for name, run in runs.items():
        print(f"{name:36}{run.x[0]:10.5f}{run.x[1]:10.5f}{run.fun:12.6f}{run.nit:7}")

    figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
    best = runs["coordinate"]
    plot.trajectory(objective, runs, optimum=best.x, ax=left)
    left.set_title("The optimum lies on the kink at $w_1 = 0$")
    plot.convergence(runs, minimum=best.fun, ax=right)
    right.set(title="Subgradient steps keep crossing it", ylim=(1e-5, 20))
    if len(sys.argv) > 1:
        figure.savefig(sys.argv[1])
    else:
        pyplot.show()


if __name__ == "__main__":
    main()
