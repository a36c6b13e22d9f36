"""Rounding decides no intercept or support vector, and where it stops a fit, the advice suits."""

import numpy as np
import pytest
from cases import seeds
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_regressor
from sklearn.exceptions import ConvergenceWarning
from svm_truth import assert_exact, small_data, svm_truth

from pyoptim import SVC, SVR, NuSVC, NuSVR, OneClassSVM


def noisy_line(seed, rows=60):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, 2))
    return X, X[:, 0] + rng.standard_normal(rows)


@pytest.mark.parametrize("seed", seeds(20, 5))
@pytest.mark.parametrize(
    "model",
    [SVC(C=0.01), SVR(C=0.01), NuSVC(nu=0.9), NuSVR(C=0.1), OneClassSVM(nu=0.7)],
    ids=repr,
)
def test_the_order_of_sums_changes_no_intercept(model, seed):
    X, y = noisy_line(seed)
    X, y = X + 2, y if is_regressor(model) else y > np.median(y)
    order = np.random.default_rng(seed).permutation(len(y))
    plain = clone(model).set_params(kernel="linear", tol=1e-9).fit(X, y)
    assert plain.result_.success
    assert svm_truth(plain, X, y)[0] <= plain.tol
    given = clone(plain).set_params(kernel="precomputed").fit(X @ X.T, y)
    shuffled = clone(plain).fit(X[order], y[order])
    assert_allclose([given.intercept_, shuffled.intercept_], [plain.intercept_] * 2, atol=1e-6)
    assert_array_equal(np.sort(given.support_), np.sort(plain.support_))
    assert_array_equal(np.sort(order[shuffled.support_]), np.sort(plain.support_))


@pytest.mark.parametrize("rows", [60, 4000])
@pytest.mark.parametrize("seed", range(4))
def test_with_no_free_row_the_intercept_is_in_the_middle(seed, rows):
    X, y = noisy_line(seed, rows)
    model = NuSVR(kernel="linear", C=1e-7, tol=1e-12).fit(X, y)
    assert_array_equal(np.abs(model.dual_coef_[0]), np.full(rows // 2, model.C))
    residuals = np.sort(y - X @ model.coef_[0])
    edges = [rows // 4 - 1, rows // 4, -rows // 4 - 1, -rows // 4]
    assert_allclose(model.intercept_, residuals[edges].mean(), rtol=0, atol=1e-10)


@pytest.mark.parametrize("weight", [1e-10, 1e-20])
def test_rows_of_tiny_weight_are_not_taken_for_rounding(weight):
    X, y = noisy_line(0)
    weights = np.where(np.arange(60) < 20, weight, 1)
    model = SVR(kernel="linear", tol=1e-9).fit(X, y, weights)
    assert_exact(model, X, y, weights)
    outside = np.flatnonzero(np.abs(y - model.predict(X))[:20] > model.epsilon + 1e-6)
    assert_array_equal(np.abs(model.dual_coef_[0, np.isin(model.support_, outside)]), weight)


@pytest.mark.parametrize(
    ("model", "ending"),
    [(SVC(), "data, or lower C."), (NuSVC(), "data, or raise nu."), (OneClassSVM(), "data.")],
)
def test_advice_names_only_settings_that_the_machine_has(model, ending):
    with pytest.warns(ConvergenceWarning, match="rounding floor"):
        model.set_params(tol=1e-30).fit(*small_data()[:2])
    assert model.result_.message.endswith(ending)
