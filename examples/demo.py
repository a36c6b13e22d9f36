"""Train on scikit-learn's handwritten digits, beside scikit-learn."""

import timeit
from itertools import combinations
from typing import Any

import numpy as np
import sklearn.svm
from sklearn.datasets import load_digits
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import train_test_split

import pyoptim

C, GAMMA = 10.0, 0.001


def kkt_violation(model: Any, X: Any, y: Any) -> float:
    """Recompute the worst pair's KKT violation in float64, from the fitted arrays alone."""
    kernel = rbf_kernel(X, gamma=GAMMA)
    dual = np.zeros((len(model.classes_) - 1, len(y)))
    dual[:, model.support_] = model.dual_coef_
    worst = 0.0
    for i, j in combinations(model.classes_, 2):
        rows = np.flatnonzero((y == i) | (y == j))
        sign = np.where(y[rows] == i, 1, -1)
        coef = np.where(sign > 0, dual[j - 1, rows], dual[i, rows])
        residual = sign - kernel[np.ix_(rows, rows)] @ coef
        can_rise, can_fall = coef < np.maximum(C * sign, 0), coef > np.minimum(C * sign, 0)
        worst = max(worst, residual[can_rise].max() - residual[can_fall].min())
    return worst


def seconds(function: Any, *arguments: Any) -> float:
    """Return the best of ten timings."""
    return min(timeit.repeat(lambda: function(*arguments), number=1, repeat=10))


def main() -> None:
    """Print accuracy, optimality and time for both libraries."""
    X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
    models = {
        "pyoptim": pyoptim.SVC(C=C, gamma=GAMMA),
        "scikit-learn": sklearn.svm.SVC(C=C, gamma=GAMMA),
    }
    times = {
        name: (seconds(model.fit, X, y), seconds(model.predict, X_test))
        for name, model in models.items()
    }
    print(f"RBF SVC on {len(y)} digits of 8 x 8 pixels, 10 classes, tol=0.001\n")
    print(f"{'':14}{'accuracy':>10}{'KKT violation':>15}{'fit':>11}{'predict':>11}")
    for name, model in models.items():
        accuracy, violation = model.score(X_test, y_test), kkt_violation(model, X, y)
        fit, predict = (1000 * time for time in times[name])
        print(f"{name:14}{accuracy:10.4f}{violation:15.2e}{fit:8.1f} ms{predict:8.1f} ms")
    fit, predict = np.divide(times["scikit-learn"], times["pyoptim"])
    print(f"\npyoptim fits {fit:.1f} times and predicts {predict:.1f} times as fast.")


if __name__ == "__main__":
    main()
