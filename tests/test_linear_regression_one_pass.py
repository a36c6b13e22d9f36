"""Tall dense problems, whose means and Gram matrix come from one read of the data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pyoptim import LinearRegression

ROWS, COLUMNS = 12_000, 10


def problem(noise=1.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(ROWS, COLUMNS))
    return X, X @ rng.normal(size=(COLUMNS, 2)) + 5 + noise * rng.normal(size=(ROWS, 2))


def truth(X, y, weights, intercept):
    """Least squares on columns of unit size, refined in long double."""
    X, y = X.astype(np.longdouble), y.astype(np.longdouble)
    if intercept:
        X, y = (a - a[0] for a in (X, y))
        X, y = (a - np.average(a, axis=0, weights=weights) for a in (X, y))
    sizes = np.where(X.any(axis=0), np.abs(X).max(axis=0), 1)
    A, b = (np.sqrt(weights)[:, None] * a for a in (X / sizes, y))
    w = np.zeros((X.shape[1], y.shape[1]), np.longdouble)
    for _ in range(4):
        w += np.linalg.lstsq(np.float64(A.T @ A), np.float64(A.T @ (b - A @ w)))[0]
    return np.float64(w.T / sizes), np.float64(((b - A @ w) ** 2).sum() / weights.sum())


def sampled_rows_are_outliers(X):
    X[np.arange(9) * (ROWS - 1) // 8, 3] = 1e7
    return X


def tiny_contrast(X):
    X[:, 3] = 0
    X[10:50, 3], X[50:90, 3] = 2.0**-600, -(2.0**-600)
    return X


CHANGES = {
    "plain": lambda X: X,
    "float32": np.float32,
    "by columns": np.asfortranarray,
    "scales": lambda X: X * np.logspace(-20, 20, COLUMNS),
    "extreme scales": lambda X: X * np.logspace(-170, 170, COLUMNS),
    "correlated": lambda X: X + 100 * X[:, :1],
    "a zero column": lambda X: X * (np.arange(COLUMNS) != 3),
    "outliers": sampled_rows_are_outliers,
    "tiny contrast": tiny_contrast,
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("intercept", [False, True])
def test_it_is_as_exact_as_long_double_shows(change, weighted, intercept):
    X, y = problem()
    X = CHANGES[change](X)
    weights = np.random.default_rng(1).exponential(size=ROWS) if weighted else np.ones(ROWS)
    model = LinearRegression(fit_intercept=intercept).fit(X, y, weights if weighted else None)
    coef, objective = truth(X, y, weights, intercept)
    sizes = np.abs(X).max(axis=0)
    assert_allclose(
        model.coef_ * sizes, coef * sizes, atol=1e-12 * np.abs(coef * sizes).max(), rtol=0
    )
    assert_allclose(model.result_.fun, objective, rtol=1e-10)


@pytest.mark.parametrize(
    ("noise", "mixing", "refined"), [(1, 0, False), (1e-7, 0, True), (1, 30, True)]
)
def test_only_a_well_conditioned_and_noisy_fit_goes_unrefined(noise, mixing, refined):
    X, y = problem(noise)
    X = X + mixing * X[:, :1] + 1e6
    model = LinearRegression().fit(X, y)
    coef, objective = truth(X, y, np.ones(ROWS), True)
    assert ("refined" in model.result_.message) == refined
    assert_allclose(model.coef_, coef, rtol=0, atol=1e-12 * np.abs(coef).max())
    assert_allclose(model.result_.fun, objective, rtol=1e-7)
    assert_allclose((y - model.predict(X)).mean(axis=0), 0, atol=1e-8)


@pytest.mark.parametrize("row", [0, 77])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_a_bad_value_is_named(row, value, word):
    X, y = problem()
    X[row, 4] = value
    with pytest.raises(ValueError, match=f"{word} at row {row}, column 4"):
        LinearRegression().fit(X, y)


@pytest.mark.parametrize("rows", [1000, ROWS])
def test_a_column_of_subnormal_numbers_leaves_the_others_their_weights(rows):
    X, y = (a[:rows] for a in problem())
    X[:, 0] = 0
    expected = LinearRegression().fit(X, y)
    X[::100, 0] = 1e-320
    found = LinearRegression().fit(X, y)
    assert found.rank_ == COLUMNS - 1
    assert_allclose(found.coef_, expected.coef_, atol=1e-12)
