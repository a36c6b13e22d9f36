"""Seeded problems with sizes around the vector and tile widths, on scales from 1e-8 to 1e8.

Each is fitted twice, with other row orders, storage, threads and instruction sets.
"""

import numpy as np
import pytest
import scipy.sparse as sp
from cases import seeds
from every_estimator import CLASSIFIERS, NAMES, SEARCHES, STOCHASTIC, data_for, make, values
from lasso_truth import Truth
from linear_truth import assert_optimal
from numpy.testing import assert_allclose
from svm_truth import svm_truth

from pyoptim import _core

STORAGES = [np.ascontiguousarray, np.asfortranarray, sp.csr_array, sp.csc_array]


def check_optimum(name, model, X, y, weights):
    if name in ("Lasso", "ElasticNet"):
        assert model.result_.success
        assert Truth(model, X, y, weights).gap() <= 1.05 * model.tol * np.cov(y, aweights=weights)
    elif name in ("LogisticRegression", "LinearSVC", "LinearSVR"):
        assert_optimal(model, X, y, weights, rounding=1e-9)
    elif name == "LinearRegression":
        residuals = weights * (y - model.predict(X))
        design = np.c_[X / np.abs(X).max(), np.ones(len(y))]
        assert np.abs(residuals @ design).max() <= 1e-9 * (weights @ np.abs(y))
    elif name not in SEARCHES + STOCHASTIC:
        assert model.result_.success
        assert svm_truth(model, X, y, weights)[0] <= model.tol


def settings_for(name, scale):
    """Penalties follow the scale of X, so that the problem stays the same."""
    if name in STOCHASTIC:
        return {"penalty": None, "tol": None, "max_iter": 5}
    C = scale**-2 if name.startswith(("Linear", "Logistic")) else 1
    l1, l2 = 0.05 * scale, 0.05 * scale**2 * (name == "ElasticNet")
    settings = {"tol": 1e-9, "C": C, "Cs": [C], "gammas": ["scale"], "nu": 0.6}
    if name in ("Lasso", "ElasticNet"):
        settings.update(alpha=l1 + l2, l1_ratio=l1 / (l1 + l2))
    if name in ("LassoCV", "ElasticNetCV"):
        settings["alphas"] = [l1]
    return {**settings, "decision_function_shape": "ovo"}


@pytest.mark.parametrize("seed", seeds(8, len(NAMES)))
@pytest.mark.parametrize("name", NAMES)
def test_order_storage_threads_and_instructions_change_nothing(name, seed, force_instruction_set):
    rng = np.random.default_rng([seed, *name.encode()])
    rows = rng.choice([16, 24, 32, 48, 64, 96, 128, 256]) + rng.integers(-1, 2)
    features = rng.choice([2, 4, 6, 8, 16, 32, 64, 128]) + rng.integers(-1, 2)
    X, y = data_for(name, rows, features, rng.integers(2, 4), seed)
    X[:, 1:] *= rng.random((rows, features - 1)) < rng.choice([1, 0.3])
    scale = 10 ** rng.uniform(-8, 8)
    X *= scale
    weights = rng.uniform(0.7, 1.4, rows) if rng.random() < 0.5 else np.ones(rows)
    folds = np.argsort(np.argsort(y, kind="stable")) % 2

    def fit(order):
        force_instruction_set(rng.choice(_core.instruction_sets()))
        store = STORAGES[rng.integers(4)]
        cv = [(np.flatnonzero(folds[order]), np.flatnonzero(1 - folds[order]))]
        model = make(name, n_jobs=int(rng.integers(1, 4)), cv=cv, **settings_for(name, scale))
        model.fit(store(X[order]), y[order], sample_weight=weights[order])
        check_optimum(name, model, X[order], y[order], weights[order])
        return values(model, store(X))

    plain = np.arange(rows)
    # The order of the rows is a part of stochastic descent's recurrence.
    first, second = fit(plain), fit(plain if name in STOCHASTIC else rng.permutation(rows))
    # A gap bounds the square of the distance from the optimum.
    size = 1 if name in CLASSIFIERS else y.std()
    assert_allclose(first, second, rtol=1e-3, atol=2e-3 * size)
