"""Seeded random problems."""

import re
import warnings

import numpy as np
import pytest
import scipy.sparse as sp
from cases import seeds
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from svm_truth import KERNELS, blobs, pair_values, svm_truth, values_of

from pyoptim import SMO, SVC, SVR, NuSVC, NuSVR, OneClassSVM, _core


def random_problem(rng):
    rows = rng.choice([4, 17, 63, 65, 200, 385, 769, 1100])
    features = rng.choice([1, 2, 7, 16, 33, 140, 600])
    density = rng.choice([1, 1, 0.2, 0.03])
    X, y = blobs(rows, features, rng.choice([2, 2, 4]), rng.integers(10**9), density, rng.random())
    if rng.random() < 0.2:
        X[rng.integers(rows, size=rows // 2)] = X[rng.integers(rows, size=rows // 2)]
    if rng.random() < 0.2:
        X = X.round()
    if rng.random() < 0.2:
        X *= 10 ** rng.uniform(-1, 1, features)
    weights = 10 ** rng.uniform(-2, 1, rows) if rng.random() < 0.3 else None
    return X, y, weights


def random_machine(rng, labels, X):
    C, nu = 10 ** rng.uniform(-3, 3), rng.choice([0.02, 0.2, 0.5, 0.9, 1])
    classes = {"class_weight": rng.choice([None, "balanced"]), "decision_function_shape": "ovo"}
    targets = labels + np.tanh(X[:, 0]) + rng.random() * rng.standard_normal(len(X))
    return [
        (SVC(C=C, **classes), labels),
        (NuSVC(nu=min(nu, 0.5), **classes), labels),
        (SVR(C=C, epsilon=rng.choice([0, 0.1, 1])), targets),
        (NuSVR(C=C, nu=nu), targets),
        (OneClassSVM(nu=nu), labels),
    ][rng.integers(5)]


@pytest.mark.parametrize("seed", seeds(60))
def test_a_fit_meets_its_claim_or_says_that_it_did_not(seed, force_instruction_set):
    rng = np.random.default_rng(seed)
    force_instruction_set(rng.choice(_core.instruction_sets()))
    X, y, weights = random_problem(rng)
    kernel = str(rng.choice(KERNELS))
    X *= 10 ** (rng.uniform(-2, 1) if kernel in ("linear", "laplacian") else rng.uniform(-8, 8))
    model, y = random_machine(rng, y, X)
    model.set_params(
        kernel=kernel,
        gamma=10 ** rng.uniform(-2, 1) / (X.shape[1] * X.var() or 1),
        degree=int(rng.integers(4)),
        coef0=rng.choice([0, 1, -0.5]),
        tol=rng.choice([1e-2, 1e-3, 1e-3, 1e-7]),
        shrinking=bool(rng.random() < 0.8),
        solver=SMO(str(rng.choice(["second_order"] * 3 + ["max_violating_pair"]))),
    )
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            model.fit(sp.csr_array(X) if rng.random() < 0.3 else X, y, weights)
        except ValueError as error:
            if isinstance(model, NuSVC) and re.search("Raise nu|infeasible", str(error)):
                return
            raise
    if not model.result_.success:
        assert [warning.category for warning in caught] == [ConvergenceWarning]
        assert "rounding floor" in model.result_.message
        return
    assert not caught
    assert svm_truth(model, X, y, weights)[0] <= model.tol
    truth = pair_values(model, X, y, X, weights)
    assert_allclose(values_of(model, X), truth, rtol=0, atol=model.tol / 2)
