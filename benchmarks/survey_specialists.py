"""The survey's entrants from libraries that specialise in one family of linear models."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from os import cpu_count
from typing import Any

import numpy as np
import scipy.sparse as sp
from linear_entrants import MANY, Fit
from survey_quality import Task

LIBRARIES = {"adelie", "celer", "skglm", "LIBLINEAR", "Snap ML", "Cyanure", "ReHLine"}


class UnsuitedError(Exception):
    """The entrant does not take this kind of task."""


def by_columns(X: Any) -> Any:
    """Return X in float64, in the layout that coordinate descent reads."""
    return X.tocsc().astype(float) if sp.issparse(X) else np.asfortranarray(X, float)


def alphas_of(task: Task) -> Any:
    """Return the path, or the one alpha."""
    return np.array(task.parameters.get("alphas") or [task.parameters["alpha"]])


def warm_walk(library: str, task: Task, **options: Any) -> Fit:
    """Fit each alpha from the one before."""
    mixed = "l1_ratio" in task.parameters
    make = getattr(import_module(library), "ElasticNet" if mixed else "Lasso")
    if mixed:
        options["l1_ratio"] = task.parameters["l1_ratio"]
    X, alphas = by_columns(task.X), alphas_of(task)

    def fit(tol: float) -> Any:
        model = make(tol=tol, warm_start=len(alphas) > 1, **options)
        return np.array([model.set_params(alpha=a).fit(X, task.y).coef_.copy() for a in alphas]).T

    return fit


def adelie(task: Task) -> Fit:
    """Fit adelie, which reaches a single alpha along a short path."""
    library = import_module("adelie")
    X, y, alphas = by_columns(task.X), task.y, alphas_of(task)
    l1_ratio = task.parameters.get("l1_ratio", 1)
    largest = np.abs(X.T @ (y - y.mean())).max() / len(y) / l1_ratio
    walked = alphas if len(alphas) > 1 else np.geomspace(largest, alphas[0], 10)
    options = {"alpha": l1_ratio, "lmda_path": walked, "n_threads": cpu_count()}
    solve = partial(library.grpnet, early_exit=False, progress_bar=False, **options)
    X, loss = library.matrix.sparse(X) if sp.issparse(X) else X, library.glm.gaussian(y)
    return lambda tol: solve(X, loss, tol=tol / 1000).betas[-len(alphas) :].toarray().T


def liblinear(solver: int, task: Task) -> Fit:
    """Fit multi-core LIBLINEAR."""
    library = import_module("liblinear.liblinearutil")
    data = library.problem(task.y.astype(float), sp.csr_matrix(task.X, dtype=float))
    flags = f"-s {solver} -c {task.parameters['C']} -m {cpu_count()} -q"

    def fit(tol: float) -> Any:
        model = library.train(data, f"{flags} -e {100 * tol}")
        return np.array(model.get_decfun()[0]) * model.get_labels()[0]

    return fit


def snapml(name: str, task: Task) -> Fit:
    """Fit Snap ML."""
    make = partial(getattr(import_module("snapml"), name), max_iter=MANY, n_jobs=cpu_count())

    def fit(tol: float) -> Any:
        model = make(regularizer=1 / task.parameters["C"], tol=tol)
        model.fit(task.X, task.y)
        return model

    return fit


def cyanure(loss: str, penalty: str, task: Task) -> Fit:
    """Fit Cyanure, whose squared hinge is halved."""
    strength = 1 / (task.parameters["C"] * len(task.y) * (2 if loss == "sqhinge" else 1))
    options = {"lambda_1": strength, "fit_intercept": False, "verbose": False, "max_iter": 10**4}
    make = partial(import_module("cyanure.estimators").Classifier, loss, penalty, **options)
    return lambda tol: make(tol=tol).fit(task.X, task.y)


def rehline(task: Task) -> Fit:
    """Fit ReHLine, for which the hinge is one ramp."""
    solve = partial(import_module("rehline").ReHLine_solver, max_iter=MANY, verbose=0)
    if sp.issparse(task.X) and task.X.shape[1] > 2000:
        raise UnsuitedError
    X = task.X.toarray() if sp.issparse(task.X) else task.X.astype(float)
    offsets = np.full((1, len(task.y)), float(task.parameters["C"]))
    return lambda tol: solve(X, -offsets * task.y, offsets, tol=100 * tol).beta


def skglm(task: Task) -> Fit:
    """Fit skglm's logistic regression with the L1 penalty."""
    alpha, X = 1 / (task.parameters["C"] * len(task.y)), by_columns(task.X)
    make = partial(import_module("skglm").SparseLogisticRegression, alpha, fit_intercept=False)
    return lambda tol: make(tol=tol).fit(X, task.y)


LASSO: dict[str, Callable[[Task], Fit]] = {
    "adelie": adelie,
    "celer": partial(warm_walk, "celer", max_iter=1000),
    "skglm": partial(warm_walk, "skglm", max_iter=1000),
}
# By loss and l1_ratio
CLASSIFIERS: dict[tuple[str, float], dict[str, Callable[[Task], Fit]]] = {
    ("log_loss", 0): {
        "LIBLINEAR": partial(liblinear, 0),
        "Snap ML": partial(snapml, "LogisticRegression"),
        "Cyanure": partial(cyanure, "logistic", "l2"),
    },
    ("log_loss", 1): {
        "LIBLINEAR": partial(liblinear, 6),
        "skglm": skglm,
        "Cyanure": partial(cyanure, "logistic", "l1"),
    },
    ("hinge", 0): {
        "LIBLINEAR": partial(liblinear, 3),
        "Snap ML": partial(snapml, "SupportVectorMachine"),
        "ReHLine": rehline,
    },
    ("squared_hinge", 0): {
        "LIBLINEAR, primal": partial(liblinear, 2),
        "LIBLINEAR, dual": partial(liblinear, 1),
        "Cyanure": partial(cyanure, "sqhinge", "l2"),
    },
    ("squared_hinge", 1): {"LIBLINEAR": partial(liblinear, 5)},
}


def classifiers(task: Task) -> dict[str, Callable[[Task], Fit]]:
    """Return the specialists for a linear model of two classes."""
    l1_ratio = task.parameters.get("l1_ratio", task.parameters.get("penalty") == "l1")
    return CLASSIFIERS.get((task.loss, l1_ratio), {})
