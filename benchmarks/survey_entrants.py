"""How the survey calls each library. An entrant prepares its input, untimed, and returns fit(tol).

An entrant's name starts with its library's. One that does not suit a task raises `UnsuitedError`.
"""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

import linear_entrants
import numpy as np
import scipy.sparse as sp
import survey_quality as quality
import survey_solvers as solvers
import survey_specialists as specialists
from linear_entrants import MANY, Fit
from sklearn.metrics import pairwise
from sklearn.model_selection import GridSearchCV
from survey_quality import Task
from survey_specialists import UnsuitedError

Entrant = Callable[[Task], Fit]
QUERIES, SINGLE_ROWS, PEER_CACHE_MB = 20_000, 100, 2000


def build(library: str, task: Task, single: bool = False, **options: Any) -> tuple[Any, Any]:
    """Return what makes that library's estimator, and the input that it is fastest on."""
    kernel_machine = "SV" in task.name and "Linear" not in task.name
    section = "svm" if "SV" in task.name else "linear_model"
    module = import_module(library if library == "pyoptim" else f"{library}.{section}")
    if not hasattr(module, task.name):
        raise UnsuitedError
    X, options = task.X, task.parameters | options
    if single:
        X = (X.toarray() if sp.issparse(X) and X.shape[1] <= 2000 else X).astype(np.float32)
    if options.get("precompute") and (sp.issparse(X) or X.shape[1] > X.shape[0]):
        raise UnsuitedError
    if options.get("solver") == "newton-cholesky" and X.shape[1] > 1000:
        raise UnsuitedError
    if kernel_machine and library != "pyoptim":
        options["cache_size"] = PEER_CACHE_MB
        if options.get("kernel") == "laplacian":
            options["kernel"] = partial(pairwise.laplacian_kernel, gamma=options["gamma"])
    if options.get("kernel") == "callable":
        options["kernel"] = pairwise.rbf_kernel
    options.pop("batch", None)
    return partial(getattr(module, task.name), **options), X


def estimator(library: str, task: Task, **options: Any) -> Fit:
    """Call the task's method. With no tol, the estimator keeps its own."""
    make, X = build(library, task, **options)
    if task.method == "partial_fit":
        return stream(make, X, task)

    def fit(tol: float) -> Any:
        model = make(tol=tol) if tol else make()
        model.fit(X, task.y)
        return model

    if task.method == "fit":
        return lambda tol: judged(fit(tol), X)
    fitted, queries = cache(fit), X[:QUERIES]
    if task.method == "predict_one":
        rows = [X[i : i + 1] for i in range(min(SINGLE_ROWS, X.shape[0]))]
        return lambda tol: np.concatenate([fitted(tol).predict(row) for row in rows])
    return lambda tol: getattr(fitted(tol), task.method)(queries)


def judged(model: Any, X: Any) -> Any:
    """Stand for a kernel machine by its predictions, which are made once the clock has stopped."""
    machine = hasattr(model, "kernel") and not hasattr(model, "cv_results_")
    return (lambda: model.predict(X[:500])) if machine else model


def stream(make: Any, X: Any, task: Task) -> Fit:
    """Make one pass of `partial_fit`, in batches."""
    size = task.parameters["batch"]
    batches = [(X[i : i + size], task.y[i : i + size]) for i in range(0, len(task.y), size)]
    first = {"classes": np.unique(task.y)} if "Classifier" in task.name else {}

    def fit(_: float) -> Any:
        model = make().partial_fit(*batches[0], **first)
        for batch in batches[1:]:
            model.partial_fit(*batch)
        return model

    return fit


def grid_search(library: str, task: Task, n_jobs: int, single: bool = False) -> Fit:
    """Search the same grid with GridSearchCV."""
    grid = {key.removesuffix("s"): values for key, values in task.parameters.items()}
    make, X = build(library, Task(task.name.removesuffix("CV"), "fit", {}, task.X, task.y), single)
    return lambda _: GridSearchCV(make(), grid, n_jobs=n_jobs).fit(X, task.y)


def path(library: str, task: Task) -> Fit:
    """Walk a path with an intercept, which scikit-learn's gets by centring."""
    X, y = task.X, task.y
    walk = partial(getattr(import_module(library), task.name), **task.parameters)
    if library == "pyoptim":
        return lambda tol: walk(X, y, tol=tol, fit_intercept=True)[1]
    if sp.issparse(X):
        return specialists.warm_walk(library, task, max_iter=MANY)
    return lambda tol: walk(X - X.mean(0), y - y.mean(), tol=tol, max_iter=MANY)[1]


class Contest(NamedTuple):
    """Who takes part, and what equal accuracy means.

    With `ladder`, each runs at the loosest tol that brings its measure within `slack` of the
    optimum. Without, each runs at its own tol, and ours must be within `slack` of every peer's.
    """

    entrants: dict[str, Entrant]
    measure: Callable[[Task, Any], float]
    slack: float
    ladder: bool


SKLEARN, INTELEX = partial(estimator, "sklearn"), partial(estimator, "sklearnex")
PATIENT = partial(SKLEARN, max_iter=MANY)
OURS: dict[str, Entrant] = {"pyoptim": partial(estimator, "pyoptim")}
ALIKE = OURS | {"intelex, float32": partial(INTELEX, single=True), "scikit-learn": SKLEARN}
LASSO = OURS | {
    "scikit-learn": PATIENT,
    "scikit-learn, Gram": partial(PATIENT, precompute=True),
    "intelex": partial(INTELEX, max_iter=MANY),
}
PATHS: dict[str, Entrant] = {
    "pyoptim": partial(path, "pyoptim"),
    "scikit-learn": partial(path, "sklearn.linear_model"),
}
GRIDS = OURS | {
    "intelex, float32": partial(grid_search, "sklearnex", n_jobs=1, single=True),
    "scikit-learn": partial(grid_search, "sklearn", n_jobs=-1),
}


def posed(entrant: Callable[[linear_entrants.Problem], Fit], task: Task) -> Fit:
    """Call one of linear.py's entrants."""
    return entrant(task.problem)


def linear_peers(task: Task) -> dict[str, Entrant]:
    """Return the entrants for logistic regression or a linear SVM."""
    if task.loss in linear_entrants.ENTRANTS:
        return {
            name: partial(posed, entrant)
            for name, entrant in linear_entrants.ENTRANTS[task.loss].items()
            if "cholesky" not in name or task.X.shape[1] <= 1000
        }
    found = OURS | specialists.classifiers(task)
    if task.name == "LinearSVC":
        return found | {"scikit-learn": PATIENT}
    if ratio := task.parameters.get("l1_ratio"):
        solver = "liblinear" if ratio == 1 else "saga"
        return found | {f"scikit-learn, {solver}": partial(PATIENT, solver=solver)}
    return found | {
        "intelex": partial(INTELEX, max_iter=MANY),
        "scikit-learn, newton-cholesky": partial(SKLEARN, solver="newton-cholesky"),
        "scikit-learn, lbfgs": PATIENT,
    }


def contest_of(task: Task) -> Contest:
    """Return the contest for a task."""
    name = task.name
    if "objective" in task.parameters:
        converges = "max_iter" not in task.parameters
        entrants = solvers.CONVERGING if converges else solvers.RECURRENCES
        return Contest(entrants, quality.solver_objective, 1e-6 if converges else 0.02, converges)
    if name.startswith("SGD") and task.method.endswith("fit"):
        return Contest(ALIKE, quality.penalised_loss, 0.01, False)
    if task.method != "fit":
        return Contest(ALIKE, quality.prediction_error, 0.02, False)
    if name in ("SVCCV", "SVRCV"):
        return Contest(GRIDS, quality.held_out_loss, 0.002, False)
    if name.endswith("CV"):
        peer = partial(PATIENT, n_jobs=-1)
        return Contest(OURS | {"scikit-learn": peer}, quality.held_out_loss, 0.01, False)
    if name == "LinearRegression":
        return Contest(ALIKE | {"intelex": INTELEX}, quality.penalised_squares, 1e-6, False)
    if name in ("Lasso", "ElasticNet", "lasso_path", "enet_path"):
        entrants = (PATHS if name.endswith("path") else LASSO) | specialists.LASSO
        return Contest(entrants, quality.penalised_squares, 1e-6, True)
    if name in ("LogisticRegression", "LinearSVC", "LinearSVR"):
        slack = 1e-5 if task.loss in ("hinge", linear_entrants.SVR) else 1e-6
        return Contest(linear_peers(task), quality.penalised_loss, slack, True)
    return Contest(ALIKE, quality.prediction_error, 0.01, False)
