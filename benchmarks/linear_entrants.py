"""Time one library on one problem of linear.py, in a process of its own.

The peers need not share pyoptim's environment, and one that is far behind can be cut short.
"""

import signal
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from os import cpu_count
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.special import logsumexp
from timing import best_seconds

MANY = 10**6
EPSILON = 0.1
MULTINOMIAL, SVR, SQUARED_SVR = "multinomial", "epsilon_insensitive", "squared_epsilon_insensitive"
# Exit statuses
MISSING, NOT_REACHED = 3, 4

Fit = Callable[[float], Any]


@dataclass
class Problem:
    """C times the sum of the losses, plus half the squared weights. There is no intercept."""

    loss: str
    X: Any
    y: Any
    C: float

    def objective(self, coef: Any) -> float:
        """Return the value in float64, given a row of weights for each output."""
        weights = np.atleast_2d(np.asarray(coef, float))
        scores = self.X @ weights.T
        if self.loss == MULTINOMIAL:
            losses = logsumexp(scores, axis=1) - scores[np.arange(len(scores)), self.y]
        else:
            losses = (np.abs(scores[:, 0] - self.y) - EPSILON).clip(0) ** (1 + (self.loss != SVR))
        return float(self.C * losses.sum() + (weights**2).sum() / 2)


def save_data(path: str, X: Any, y: Any) -> None:
    """Write plain arrays, which any version of NumPy reads."""
    parts = [X.data, X.indices, X.indptr] if sp.issparse(X) else [X]
    np.savez(path, *parts, shape=X.shape, layout=getattr(X, "format", "dense"), y=y)


def load_data(path: str) -> tuple[Any, Any]:
    """Read what `save_data` wrote."""
    stored = np.load(path)
    X = stored["arr_0"]
    if X.ndim == 1:
        layout = getattr(sp, f"{stored['layout']}_matrix")
        X = layout((X, stored["arr_1"], stored["arr_2"]), shape=tuple(stored["shape"]))
    return X, stored["y"]


def estimator(module: str, problem: Problem, dtype: type = float, **options: Any) -> Fit:
    """Fit an estimator with scikit-learn's interface."""
    name = "LogisticRegression" if problem.loss == MULTINOMIAL else "LinearSVR"
    if problem.loss != MULTINOMIAL:
        options.update(loss=problem.loss, epsilon=EPSILON)
    make = partial(getattr(import_module(module), name), C=problem.C, fit_intercept=False)
    X = problem.X.astype(dtype)
    return lambda tol: make(tol=tol, max_iter=MANY, **options).fit(X, problem.y).coef_


def liblinear(solver: int, problem: Problem) -> Fit:
    """Fit multi-core LIBLINEAR, which threads only its primal solver for regression."""
    library = import_module("liblinear.liblinearutil")
    data = library.problem(problem.y, sp.csr_matrix(problem.X))
    flags = f"-s {solver} -c {problem.C} -p {EPSILON} -q" + f" -m {cpu_count()}" * (solver == 11)
    return lambda tol: library.train(data, f"{flags} -e {tol}").get_decfun()[0]


def cyanure(problem: Problem) -> Fit:
    """Fit Cyanure's multinomial model."""
    make = partial(import_module("cyanure.estimators").Classifier, "multiclass-logistic", "l2")
    options = {"lambda_1": 1 / (problem.C * len(problem.y)), "fit_intercept": False}
    options.update(verbose=False, max_iter=10**4)
    return lambda tol: make(tol=tol, **options).fit(problem.X, problem.y).coef_.T


def rehline(problem: Problem) -> Fit:
    """Fit ReHLine, for which the loss is two ramps."""
    solve = import_module("rehline").ReHLine_solver
    slopes = problem.C * np.array([[1.0], [-1.0]]) * np.ones(len(problem.y))
    offsets = -slopes * problem.y - problem.C * EPSILON
    return lambda tol: solve(problem.X, slopes, offsets, tol=tol, max_iter=MANY, verbose=0).beta


OURS = partial(estimator, "pyoptim")
LOGISTIC = partial(estimator, "sklearn.linear_model")
INTELEX = partial(estimator, "sklearnex.linear_model")
LINEAR_SVR = partial(estimator, "sklearn.svm")
ENTRANTS: dict[str, dict[str, Callable[[Problem], Fit]]] = {
    MULTINOMIAL: {
        "pyoptim": OURS,
        "intelex": INTELEX,
        "intelex, float32": partial(INTELEX, dtype=np.float32),
        "scikit-learn, lbfgs": LOGISTIC,
        "scikit-learn, newton-cg": partial(LOGISTIC, solver="newton-cg"),
        "scikit-learn, newton-cholesky": partial(LOGISTIC, solver="newton-cholesky"),
        "scikit-learn, saga": partial(LOGISTIC, solver="saga"),
        "Cyanure": cyanure,
    },
    SVR: {
        "pyoptim": OURS,
        "scikit-learn": LINEAR_SVR,
        "LIBLINEAR": partial(liblinear, 13),
        "ReHLine": rehline,
    },
    SQUARED_SVR: {
        "pyoptim": OURS,
        "LIBLINEAR, primal": partial(liblinear, 11),
        "LIBLINEAR, dual": partial(liblinear, 12),
        "scikit-learn, primal": partial(LINEAR_SVR, dual=False),
        "scikit-learn, dual": partial(LINEAR_SVR, dual=True),
    },
}


def main(path: str, loss: str, C: str, name: str, target: str, patience: str) -> None:
    """Print the seconds at the loosest tol whose objective is within the target."""
    warnings.simplefilter("ignore")
    problem = Problem(loss, *load_data(path), float(C))
    try:
        fit = ENTRANTS[problem.loss][name](problem)
    except ImportError:
        sys.exit(MISSING)
    for tol in 10 ** np.arange(0, -12.5, -0.5):
        signal.setitimer(signal.ITIMER_REAL, float(patience))  # its default action ends the process
        coef = fit(tol)
        signal.setitimer(signal.ITIMER_REAL, 0)
        if problem.objective(coef) <= float(target):
            print(best_seconds(partial(fit, tol)))
            return
    sys.exit(NOT_REACHED)


if __name__ == "__main__":
    main(*sys.argv[1:])
