"""L1 fits on text so large that the long and the short columns are swept side by side."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from pyoptim import Lasso, LinearSVC, LogisticRegression


def text(overlapping):
    rng = np.random.default_rng(0)
    rows, columns, entries = 5000, 6000, 50
    places = (columns ** rng.random(rows * entries)).astype(int) - 1
    X = sp.csr_array(
        (rng.random(rows * entries) / 4, places, entries * np.arange(rows + 1)), (rows, columns)
    )
    X.sum_duplicates()
    if overlapping:  # a column and its twin may fall in different halves, whose moves then clash
        X = sp.hstack([X, X], format="csr")
    return X, X @ rng.normal(size=X.shape[1]) + 0.2 * rng.normal(size=rows)


def assert_optimal(X, slopes, coef, l1, intercept):
    gradient = X.T @ slopes / l1
    assert np.count_nonzero(coef) > 500
    assert np.abs(gradient).max() < 1 + 1e-4
    assert_allclose(gradient[coef != 0], -np.sign(coef[coef != 0]), atol=1e-4)
    assert not intercept or abs(slopes.sum()) < 1e-4 * l1


@pytest.mark.parametrize("overlapping", [False, True])
@pytest.mark.parametrize("intercept", [False, True])
def test_the_lasso(overlapping, intercept):
    X, y = text(overlapping)
    one, two = (Lasso(4e-5, fit_intercept=intercept, tol=1e-9, n_jobs=k).fit(X, y) for k in (1, 2))
    assert_array_equal(one.coef_, two.coef_)
    assert_optimal(X, (X @ one.coef_ + one.intercept_ - y) / len(y), one.coef_, 4e-5, intercept)


def test_a_penalised_intercept_is_the_weight_of_a_column_of_ones():
    X, scores = text(False)
    y = scores > np.quantile(scores, 0.8)
    found = LinearSVC(penalty="l1", intercept_scaling=2, tol=1e-8).fit(X, y)
    X = sp.hstack([X, np.full((len(y), 1), 2)], format="csr")
    coef, signs = np.append(found.coef_, found.intercept_ / 2), 2 * y - 1
    assert_optimal(X, -2 * signs * (1 - signs * (X @ coef)).clip(0), coef, 1, False)


@pytest.mark.parametrize("intercept", [False, True])
def test_logistic_regression(intercept):
    X, scores = text(False)
    y = scores > np.median(scores)
    options = {"C": 4, "l1_ratio": 1, "fit_intercept": intercept, "tol": 1e-8}
    one, two = (LogisticRegression(n_jobs=k, **options).fit(X, y) for k in (1, 2))
    assert_array_equal(one.coef_, two.coef_)
    coef = one.coef_[0]
    assert_optimal(X, expit(X @ coef + one.intercept_) - y, coef, 1 / 4, intercept)
