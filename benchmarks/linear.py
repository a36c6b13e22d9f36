"""Time multinomial logistic regression and LinearSVR beside their peers, and a free intercept.

Each library is timed at the loosest tol that brings its objective within 1e-6 of the optimum, or
1e-5 for a loss with a kink. Peers that are not installed are left out, and named.
"""

import argparse
import signal
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import linear_entrants
import numpy as np
import scipy.sparse as sp
from linear_entrants import ENTRANTS, EPSILON, MULTINOMIAL, SQUARED_SVR, SVR, Problem
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from timing import best_seconds, print_header, print_row

from pyoptim import LinearSVC, LinearSVR


class Shape(NamedTuple):
    """Data to generate. `entries` is the count in a sparse row, or 0 for dense rows."""

    rows: int
    columns: int
    entries: int
    classes: int
    C: float


SHAPES = {
    "tall": Shape(50_000, 20, 0, 5, 1),
    "medium": Shape(10_000, 300, 0, 10, 0.1),
    "wide": Shape(500, 4000, 0, 4, 0.01),
    "sparse": Shape(30_000, 200, 15, 7, 1),
    "text": Shape(10_000, 30_000, 80, 10, 10),
}
TABLES = {"multinomial": [MULTINOMIAL], "svr": [SVR, SQUARED_SVR], "intercept": []}
FAILURES = {
    linear_entrants.MISSING: "not installed",
    linear_entrants.NOT_REACHED: "never accurate",
    -signal.SIGALRM: "cut short",
}


def generate(shape: Shape, scale: float) -> tuple[Any, Any]:
    """Return features and a column of noisy scores for each class.

    Dense columns are correlated. Sparse rows have length 1, and some columns are far more common
    than others, as words are.
    """
    rng = np.random.default_rng(0)
    rows, columns = int(shape.rows * scale), shape.columns
    if shape.entries:
        places = (columns ** rng.random(rows * shape.entries)).astype(np.int32) - 1
        values = rng.exponential(size=len(places)) * np.log(2 + places)
        offsets = np.arange(rows + 1) * shape.entries
        X = sp.csr_matrix((values, places, offsets), shape=(rows, columns))
        X.sum_duplicates()
        X = normalize(X)
    else:
        X = rng.normal(size=(rows, columns))
        X += rng.normal(size=(rows, 5)) @ rng.normal(size=(5, columns)) / 3
    scores = X @ rng.normal(size=(columns, shape.classes))
    return X, (scores - scores.mean(0)) / scores.std(0) + 0.4 * rng.normal(size=scores.shape)


def seconds_of(python: str, *arguments: object) -> float | str:
    """Return an entrant's time, or why it has none."""
    command = [python, linear_entrants.__file__, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return float(done.stdout.split()[-1])
    return FAILURES.get(done.returncode, "failed: " + done.stderr.strip().rpartition("\n")[2][:60])


def compare(label: str, problem: Problem, peers_python: str) -> None:
    """Print one problem's row."""
    optimum = problem.objective(linear_entrants.OURS(problem)(1e-9))
    target = optimum * (1 + (1e-5 if problem.loss == SVR else 1e-6))
    times: dict[str, float] = {}
    notes = []
    with TemporaryDirectory() as folder:
        path = str(Path(folder, "problem.npz"))
        linear_entrants.save_data(path, problem.X, problem.y)
        given = path, problem.loss, problem.C
        ours = seconds_of(sys.executable, *given, "pyoptim", target, 60)
        if isinstance(ours, str):
            raise RuntimeError(f"pyoptim on {label}: {ours}")
        patience = 1 + 20 * ours
        for name in list(ENTRANTS[problem.loss])[1:]:
            if "cholesky" in name and problem.X.shape[1] > 1000:
                continue  # its Hessian would take gigabytes
            found = seconds_of(peers_python, *given, name, target, patience)
            if isinstance(found, str):
                notes.append(f"{name}: {found}" + f" at {patience:.1f} s" * (found == "cut short"))
            else:
                times[name], patience = found, min(patience, 1 + 2 * found)
    fastest = min(times, key=times.__getitem__, default="none")
    ratio = f"{times[fastest] / ours:.1f}x" if times else ""
    size = "{:,} x {:,}".format(*problem.X.shape)
    print_row([problem.loss, label, size, f"{1000 * ours:.1f}", fastest, ratio, "; ".join(notes)])


def intercept_cost(label: str, X: Any, scores: Any, C: float) -> None:
    """Print each loss's time with a free intercept, over its time with none."""
    values = scores[:, 0] + 0.3
    cells = []
    for make, y in (
        (partial(LinearSVC, loss="hinge"), values > 0),
        (partial(LinearSVC), values > 0),
        (partial(LinearSVR, epsilon=EPSILON, loss=SVR), values),
        (partial(LinearSVR, epsilon=EPSILON, loss=SQUARED_SVR), values),
    ):
        free, none = (
            best_seconds(partial(make(C=C, fit_intercept=fitted).fit, X, y), 0.4)
            for fitted in (True, False)
        )
        cells.append(f"{free / none:.2f}x of {1000 * none:.1f} ms")
    print_row([label, *cells])


def main() -> None:
    """Print the tables that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--peers", default=sys.executable, help="a Python that has the peers")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of rows")
    options = parser.parse_args()
    warnings.simplefilter("error", ConvergenceWarning)  # a fit that gave up has no time
    data = {label: generate(SHAPES[label], options.scale) for label in options.shapes}
    for table in options.tables:
        if table == "intercept":
            print_header("data", "hinge", "squared_hinge", SVR, SQUARED_SVR)
            for label, (X, scores) in data.items():
                intercept_cost(label, X, scores, SHAPES[label].C)
            continue
        print_header("loss", "data", "shape", "ms", "fastest peer", "speed-up", "other peers")
        for loss in TABLES[table]:
            for label, (X, scores) in data.items():
                y = scores.argmax(axis=1) if loss == MULTINOMIAL else scores[:, 0].copy()
                compare(label, Problem(loss, X, y, SHAPES[label].C), options.peers)


if __name__ == "__main__":
    main()
