"""Seeded random problems, each with a few of the traits that make real data awkward."""

import numpy as np
import pytest
import scipy.sparse as sp
from cases import seeds
from linear_truth import CLASSIFIERS, MODELS, assert_optimal, make, sample


def awkward_problem(name, seed):
    """Return an unfitted model, its data and weights, and the form to store X in."""
    rng = np.random.default_rng(seed)

    def sometimes(chance=0.2):
        return rng.random() < chance

    rows, columns = int(10 ** rng.uniform(0.8, 3.1)), int(10 ** rng.uniform(0, 2.4))
    classes = int(rng.choice([2, 2, 3, 6]))
    X, y = sample(name, rows, columns, classes, rng.choice([1, 1, 0.3, 0.05]), seed)
    for change in (
        lambda X: X + 3 * X[:, :1],
        lambda X: (X > 0) * 1.0,
        lambda X: X**3,
        lambda X: X * 10 ** rng.uniform(-2, 3, columns),
        lambda X: X + 10 ** rng.uniform(0, 3, columns) * (rng.random(columns) < 0.5),
        lambda X: X[np.arange(rows) % (rows // 2)],
        lambda X: np.c_[X[:, -1], X[:, 1:]],
    ):
        X = change(X) if sometimes() else X
    if name in CLASSIFIERS and sometimes():
        y[classes:][rng.random(rows - classes) < 0.95] = 0
    if name not in CLASSIFIERS and sometimes(0.4):
        y = y * 10 ** rng.uniform(0, 4)
    model = make(
        name,
        C=10 ** rng.uniform(-3, 3) if sometimes(0.5) else 1,
        fit_intercept=not sometimes(),
        standardize=sometimes(),
    )
    weights = 10 ** rng.uniform(-2, 2, rows) if sometimes() else None
    return model, X, y, weights, sp.csr_array if sometimes(0.3) else np.asarray


# The later seeds have rows so far from their margins that a step meets next to no curvature.
@pytest.mark.parametrize(
    "seed", sorted({*seeds(50, len(MODELS)), 62, 68, 101, 123, 145, 163, 179, 313, 402, 420, 681})
)
@pytest.mark.parametrize("name", MODELS)
def test_default_settings_solve_awkward_problems(name, seed):
    model, X, y, weights, storage = awkward_problem(name, seed)
    assert_optimal(model.fit(storage(X), y, weights), X, y, weights, rounding=1e-6)


@pytest.mark.parametrize("seed", seeds(160))
def test_any_mix_of_options_and_storage(seed):
    rng = np.random.default_rng(seed)
    name = list(MODELS)[seed % len(MODELS)]
    rows, columns, classes = rng.integers(8, 150), rng.integers(1, 60), rng.integers(2, 5)
    X, y = sample(name, rows, columns, classes, rng.choice([1, 0.3]), seed)
    X *= 10 ** rng.uniform(-1, 1, columns)
    if rng.random() < 0.3:
        X[:, 0] = X[:, -1]
    if rng.random() < 0.3:
        X[rows // 2 :] = X[: rows - rows // 2]
    weights = rng.integers(0, 4, rows) * rng.uniform(0.5, 2) if rng.random() < 0.5 else None
    if weights is not None:
        weights[:classes] = 1
    model = make(
        name,
        C=10 ** rng.uniform(-3, 2),
        tol=10 ** rng.uniform(-9, -3),
        fit_intercept=rng.random() < 0.8,
        intercept_scaling=[None, None, 2.0][rng.integers(3)],
        standardize=rng.random() < 0.3,
        penalty_factor=rng.uniform(0.2, 3, columns) if rng.random() < 0.3 else None,
    )
    storage = [np.asarray, np.asfortranarray, sp.csr_array, sp.csc_array][rng.integers(4)]
    X = X.astype([np.float64, np.float32][rng.integers(2)])
    assert_optimal(model.fit(storage(X), y, weights), X, y, weights, rounding=1e-11)
