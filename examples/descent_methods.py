"""Gradient, stochastic and mini-batch descent on least squares, beside the closed form.

Give a file name to save the picture rather than show it.
"""

import sys

from matplotlib import pyplot
from sklearn.datasets import make_regression

from pyoptim import plot
from pyoptim.linear_model import LinearRegression
from pyoptim.objectives import LeastSquares
from pyoptim.solvers import (
    GradientDescent,
    InverseTime,
    MiniBatchGradientDescent,
    StochasticGradientDescent,
)

STEPS = 1000


def main() -> None:
    """Print each method's weights, and draw its path and its progress."""
    X, y = make_regression(n_samples=100, n_features=2, noise=0.1, random_state=0)
    objective = LeastSquares(X, y)
    closed_form = LinearRegression(fit_intercept=False).fit(X, y).coef_
    minimum = objective(closed_form)
    step = InverseTime(10, 50)
    solvers = {
        "gradient": GradientDescent(step=0.01, max_iter=STEPS, tol=0, record=True),
        "stochastic": StochasticGradientDescent(
            step=step, max_iter=STEPS, tol=0, average=True, random_state=0, record=True
        ),
        "mini-batch of 10": MiniBatchGradientDescent(
            step, batch_size=10, max_iter=STEPS, tol=0, average=True, random_state=0, record=True
        ),
    }
    runs = {name: solver.minimize(objective) for name, solver in solvers.items()}

    print(f"{'':18}{'w[0]':>10}{'w[1]':>10}{'objective':>12}")
    for name, w in {"closed form": closed_form, **{k: run.x for k, run in runs.items()}}.items():
        print(f"{name:18}{w[0]:10.4f}{w[1]:10.4f}{objective(w):12.6f}")

    figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
    plot.trajectory(objective, runs, optimum=closed_form, ax=left).set_title("Paths from zero")
    plot.convergence(runs, minimum=minimum, ax=right)
    right.set(title="Iterates, and the answers as dots", xscale="log", xlim=(1, 1.3 * STEPS))
    if len(sys.argv) > 1:
        figure.savefig(sys.argv[1])
    else:
        pyplot.show()


if __name__ == "__main__":
    main()
