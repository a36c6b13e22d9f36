"""Time the kernel SVMs beside scikit-learn and scikit-learn-intelex, as Markdown tables."""

import argparse
import warnings
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import kernel_data
import numpy as np
import scipy.sparse as sp
import sklearn.svm
from sklearn.model_selection import GridSearchCV
from timing import best_seconds, print_header, print_row

import pyoptim

CLASSIFIERS = ["SVC", "NuSVC", "OneClassSVM"]
REGRESSORS = ["SVR", "NuSVR"]
TABLES = [*CLASSIFIERS, *REGRESSORS, "probability", "search"]
PEER_CACHE_MB = 2000
QUERIES = 5000


def rows_per_machine(name: str, y: Any) -> float:
    """Return the mean size of the problems that an estimator solves: a pair of classes, or all."""
    return 2 * len(y) / len(np.unique(y)) if name.endswith("SVC") else len(y)


def peers(name: str, X: Any, machine_rows: float) -> Iterator[tuple[str, Any, Any]]:
    """Yield each peer's name, its class, and the input that it is fastest on."""
    intelex = find_spec("sklearnex") and getattr(import_module("sklearnex.svm"), name, None)
    if intelex:
        narrow = X.toarray() if sp.issparse(X) and X.shape[1] <= 2000 else X
        yield "intelex, float32", intelex, narrow.astype(np.float32)
    # On larger machines it is several times behind, and would take minutes.
    if not intelex or machine_rows <= 3000:
        yield "scikit-learn", getattr(sklearn.svm, name), X


def fit_and_predict(model: Any, X: Any, y: Any) -> tuple[float, float]:
    """Return the seconds of a fit and of a prediction."""
    return best_seconds(partial(model.fit, X, y)), best_seconds(
        partial(model.predict, X[:QUERIES]), 0.3
    )


def compare(name: str, label: str, X: Any, y: Any, options: dict[str, Any]) -> None:
    """Print one estimator's row, against the fastest peer in each phase."""
    options = {key: options[key] for key in options.keys() & getattr(pyoptim, name)().get_params()}
    ours = getattr(pyoptim, name)(**options)
    fit, predict = fit_and_predict(ours, X, y)
    theirs = {
        peer: fit_and_predict(estimator(cache_size=PEER_CACHE_MB, **options), data, y)
        for peer, estimator, data in peers(name, X, rows_per_machine(name, y))
    }
    fastest = min(theirs, key=lambda peer: theirs[peer][0])
    fit_ratio, predict_ratio = np.min(list(theirs.values()), axis=0) / (fit, predict)
    shape = f"{X.shape[0]:,} x {X.shape[1]:,}"
    cells = f"{1000 * fit:.1f}", fastest, f"{fit_ratio:.1f}x", f"{predict_ratio:.1f}x"
    print_row([name, label, shape, f"{ours.result_.optimality:.1e}", *cells])


def probability_cost(label: str, X: Any, y: Any, options: dict[str, Any]) -> None:
    """Print what `probability=True` costs, in plain fits."""
    cells = []
    for estimator in (pyoptim.SVC(C=options["C"]), pyoptim.NuSVC(nu=options["nu"])):
        fit = partial(estimator.set_params(gamma=options["gamma"]).fit, X, y)
        plain = best_seconds(fit)
        estimator.set_params(probability=True)
        cells.append(f"{best_seconds(fit) / plain:.1f}")
    print_row([label, *cells])


def search_ratio(label: str, X: Any, y: Any) -> None:
    """Print SVCCV's default search on up to 4,000 rows, against GridSearchCV on every core."""
    X, y = X[:4000], y[:4000]
    ours = pyoptim.SVCCV()
    seconds = best_seconds(partial(ours.fit, X, y))
    grid = {key: sorted(set(ours.cv_results_[f"param_{key}"])) for key in ("C", "gamma")}
    theirs = []
    for _, estimator, data in peers("SVC", X, rows_per_machine("SVC", y)):
        GridSearchCV(estimator(), {"C": [1, 2]}, cv=2, n_jobs=-1).fit(data[:200], y[:200])
        search = GridSearchCV(estimator(cache_size=PEER_CACHE_MB), grid, n_jobs=-1)
        theirs.append(best_seconds(partial(search.fit, data, y)))
    print_row([label, f"{1000 * seconds:.0f}", f"{min(theirs) / seconds:.1f}x"])


def main() -> None:
    """Print the tables that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__)
    known = ", ".join([*kernel_data.CLASSIFICATION, *kernel_data.REGRESSION])
    parser.add_argument(
        "data",
        nargs="*",
        help=f"built-in problems ({known}), LIBSVM data files, or CSV files with a header and "
        "the target last; by default all the built-in ones",
    )
    parser.add_argument("--only", nargs="+", choices=TABLES, help="by default all; SVC for files")
    parser.add_argument("--kernel", default="rbf", choices=["linear", "poly", "rbf", "sigmoid"])
    parser.add_argument("--C", type=float, default=10.0)
    parser.add_argument("--nu", type=float, default=0.3)
    parser.add_argument("--gamma", type=float, help="by default 'scale'")
    given = parser.parse_args()
    options = {
        "kernel": given.kernel,
        "C": given.C,
        "nu": given.nu,
        "gamma": given.gamma or "scale",
    }
    built_in = {**kernel_data.CLASSIFICATION, **kernel_data.REGRESSION}
    problems = {
        label: built_in[label]() if label in built_in else kernel_data.read(Path(label))
        for label in given.data or built_in
    }
    tables = given.only or (TABLES if problems.keys() <= built_in.keys() else ["SVC"])

    def suited(table: str) -> list[tuple[str, Any, Any]]:
        others = kernel_data.CLASSIFICATION if table in REGRESSORS else kernel_data.REGRESSION
        return [(label, *data) for label, data in problems.items() if label not in others]

    warnings.filterwarnings("ignore", category=FutureWarning)
    pyoptim.show_config()
    if estimators := [name for name in tables if name in CLASSIFIERS + REGRESSORS]:
        print_header(
            "estimator", "data", "shape", "KKT", "fit, ms", "fastest peer", "fit", "predict"
        )
    for name in estimators:
        for problem in suited(name):
            compare(name, *problem, options)
    if "probability" in tables:
        print_header("data", "SVC", "NuSVC")
        for problem in suited("probability"):
            probability_cost(*problem, options)
    if "search" in tables:
        print_header("data", "SVCCV, ms", "speed-up")
        for problem in suited("search"):
            search_ratio(*problem)


if __name__ == "__main__":
    main()
