"""LinearRegression through the solver classes."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from least_squares_truth import exact_fit, noisy_problem
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyoptim.linear_model import LinearRegression
from pyoptim.solvers import (
    CoordinateDescent,
    GradientDescent,
    MiniBatchGradientDescent,
    StochasticGradientDescent,
    SubgradientDescent,
)

X, Y = noisy_problem(80, 3)
X[X[:, 2] < 0.5, 2] = 0
WEIGHTS = np.arange(80) % 3


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(
    ("solver", "error"),
    [
        (GradientDescent(), 1e-7),
        (CoordinateDescent(), 1e-7),
        (SubgradientDescent(), 1e-3),
        (StochasticGradientDescent(random_state=0), 1e-3),
        (MiniBatchGradientDescent(batch_size=8, random_state=0), 1e-3),
    ],
)
def test_every_solver_reaches_the_optimum(solver, error, fit_intercept, store):
    model = LinearRegression(solver=solver, fit_intercept=fit_intercept).fit(store(X), Y, WEIGHTS)
    coef, intercept, _ = exact_fit(X, Y, WEIGHTS, fit_intercept)
    assert_allclose(np.r_[model.coef_, model.intercept_], np.r_[coef, intercept], atol=error)
    errors = np.average((model.predict(X) - Y) ** 2, weights=WEIGHTS)
    assert model.result_.fun == pytest.approx(errors)
    assert not hasattr(solver, "result_")


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(("dtype", "offset"), [(np.float64, 1e8), (np.float32, 1e4)])
def test_offsets_and_a_constant_column(dtype, offset, store):
    data = np.c_[X + offset, np.full(80, 0.1)].astype(dtype)
    given = store(data.copy())
    model = LinearRegression(solver=GradientDescent(), copy_X=False).fit(given, Y + offset)
    assert_allclose(model.coef_, exact_fit(data, Y + offset)[0], atol=1e-6)
    assert_array_equal(sp.csr_array(given).toarray(), data)


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
def test_positive_with_several_targets(store):
    targets = np.c_[Y, -Y]
    direct = LinearRegression(positive=True).fit(X, targets)
    model = LinearRegression(positive=True, solver=CoordinateDescent()).fit(store(X), targets)
    model = pickle.loads(pickle.dumps(model))
    assert_allclose(model.coef_, direct.coef_, atol=1e-7)
    assert_allclose(model.intercept_, direct.intercept_, atol=1e-7)
    assert model.result_.fun == pytest.approx(direct.result_.fun)
    assert set(model.result_.history.problem) == {0, 1}


def test_an_explicit_step_runs_the_recurrence_on_centred_data():
    model = LinearRegression(solver=GradientDescent(step=0.1, max_iter=5, tol=0)).fit(X, Y)
    centred, w = X - X.mean(axis=0), np.zeros(3)
    for _ in range(5):
        w -= 0.1 * 2 * centred.T @ (centred @ w - Y) / 80
    assert_allclose(model.coef_, w, rtol=1e-12)


def test_the_solvers_tol_wins_over_the_estimators():
    def optimality(tol, solver_tol):
        solver = GradientDescent(step=0.05, tol=solver_tol)
        return LinearRegression(tol=tol, solver=solver).fit(X, Y).result_.optimality

    assert optimality(1e-2, 1e-10) <= 1e-10 < optimality(None, None) <= 1e-8
    assert 1e-4 < optimality(1e-2, None) <= 1e-2


def test_falling_short_warns_once_and_drops_the_direct_attributes():
    model = LinearRegression().fit(X, Y).set_params(solver=GradientDescent(max_iter=1))
    with pytest.warns(ConvergenceWarning) as caught:
        model.fit(X, np.c_[Y, Y])
    assert len(caught) == 1
    assert not hasattr(model, "rank_")
    assert not hasattr(model, "singular_")


@pytest.mark.parametrize(
    ("solver", "data", "words"),
    [
        (GradientDescent(step=50.0), X, "would be stable"),
        (GradientDescent(), np.where(X > 2, np.nan, X), "NaN"),
        ("lbfgs", X, "'solver' parameter"),
    ],
)
def test_a_failed_fit_keeps_the_last_one(solver, data, words):
    model = LinearRegression().fit(X, Y)
    coef = model.coef_
    with pytest.raises(ValueError, match=words):
        model.set_params(solver=solver).fit(data, Y)
    assert model.coef_ is coef


@parametrize_with_checks([LinearRegression(solver=CoordinateDescent(tol=1e-11))])
def test_estimator_checks(estimator, check):
    check(estimator)
