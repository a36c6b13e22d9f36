"""What sets Newton apart. test_descent_optima.py has it beside the other solvers."""

import numpy as np
import pytest
import scipy.sparse as sp
from linear_truth import sample
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize, rosen, rosen_der
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import ConvergenceWarning

from pyoptim import (
    Function,
    GradientDescent,
    Huber,
    LeastSquares,
    Logistic,
    Newton,
    QuadraticProgram,
)


def logistic_violation(X, y, w, l1, l2, low=-np.inf, high=np.inf):
    slope = X.T @ (expit(X @ w) - y) / len(y) + 2 * l2 * w
    up = np.where(w < high, -slope - np.where(w >= 0, l1, -l1), 0)
    down = np.where(w > low, slope - np.where(w <= 0, l1, -l1), 0)
    return max(up.max(), down.max())


def test_a_quadratic_takes_a_few_steps_at_any_conditioning():
    X, y = sample("svr", 200, 6)
    X *= np.logspace(-3, 3, 6)
    X[:, 4] += X[:, 5]
    for objective in (LeastSquares(X, y), QuadraticProgram(X.T @ X / 200, -X.T @ y / 200)):
        result = Newton().minimize(objective)
        assert result.nit <= 4
        assert_allclose(result.x, np.linalg.lstsq(X, y, rcond=None)[0], rtol=1e-5)


@pytest.mark.parametrize(("l1", "l2"), [(0, 1e-3), (1e-3, 0), (1e-3, 1e-3)])
def test_unscaled_logistic_regression_takes_tens_of_steps(l1, l2):
    X, y = load_breast_cancer(return_X_y=True)
    result = Newton().minimize(Logistic(X, y, l1, l2))
    assert result.nit < 50
    assert logistic_violation(X, y, result.x, l1, l2) <= 1.01e-8


@pytest.mark.parametrize("bounds", [(-np.inf, np.inf), (-0.05, 0.1), (0, np.inf)])
@pytest.mark.parametrize("l1", [0, 1e-3])
@pytest.mark.parametrize(("rows", "columns", "density"), [(3000, 40, 1), (300, 4000, 0.01)])
def test_the_kkt_conditions_hold_for_any_threads(rows, columns, density, l1, bounds):
    X, y = sample("logistic", rows, columns, density=density)
    objective = Logistic(X if density == 1 else sp.csr_array(X), y, l1, 1e-4)
    alone, shared = (Newton(n_jobs=count).minimize(objective, bounds=bounds) for count in (1, 3))
    assert_array_equal(alone.x, shared.x)
    assert bounds[0] <= alone.x.min() <= alone.x.max() <= bounds[1]
    assert_allclose(
        logistic_violation(X, y, alone.x, l1, 1e-4, *bounds), alone.optimality, atol=1e-14
    )


def test_a_singular_or_vanishing_hessian():
    X, y = sample("svr")
    twice = Newton().minimize(LeastSquares(np.c_[X, X, np.zeros(60)], y)).x
    assert_allclose(twice[:3] + twice[3:6], np.linalg.lstsq(X, y, rcond=None)[0], atol=1e-7)
    for far in (Huber(X, y, delta=0.01), Logistic(X, y > 0)):
        found = Newton().minimize(far, np.full(3, 1e4)).x
        assert np.abs(far.gradient(found)).max() <= 1e-8


def test_l1_with_a_loss_that_is_almost_all_straight():
    objective = Huber(*sample("svr", 50, 300), l1=1e-3, delta=0.01)
    assert_allclose(
        Newton().minimize(objective).fun, GradientDescent().minimize(objective).fun, rtol=1e-7
    )


def test_a_function_need_not_be_convex():
    result = minimize(rosen, [-1.2, 1, -1.2, 1], jac=rosen_der, method=Newton())
    assert result.success
    assert result.nit < 100
    assert np.abs(rosen_der(result.x)).max() <= 1e-8
    ridge = Function(lambda x: np.cos(x).sum(), lambda x: -np.sin(x))
    assert_allclose(Newton().minimize(ridge, [0.01, -0.1]).fun, -2)


def test_differences_stay_inside_the_bounds():
    def gradient(x):
        assert np.all((x >= 0) & (x <= 1))
        return 2 * (x - [-1, 0.5, 2])

    bowl = Function(lambda x: ((x - [-1, 0.5, 2]) ** 2).sum(), gradient)
    assert_allclose(Newton().minimize(bowl, [1, 1, 0], (0, 1)).x, [0, 0.5, 1], atol=1e-8)


def test_a_record_holds_every_step_and_each_goes_down():
    objective = Logistic(*sample("logistic"), l1=0.01)
    result = Newton(record=True).minimize(objective)
    assert result.history.x.shape == (result.nit + 1, 3)
    assert_allclose(result.history.fun, [objective(x) for x in result.history.x])
    assert np.all(np.diff(result.history.fun) <= 1e-15)


@pytest.mark.parametrize(
    ("solver", "objective", "status"),
    [
        (Newton(max_iter=1), Logistic(*sample("logistic")), 1),
        (Newton(callback=lambda state: state.nit > 0), Logistic(*sample("logistic")), 3),
        (Newton(tol=1e-30), Logistic(*sample("logistic")), 4),
        (Newton(), QuadraticProgram(np.diag([1.0, 0]), [1, 1]), 6),
    ],
)
def test_falling_short_is_named(solver, objective, status):
    with pytest.warns(ConvergenceWarning):
        assert solver.minimize(objective).status == status


def test_a_function_needs_its_gradient():
    with pytest.raises(ValueError, match="gradient"):
        Newton().minimize(Function(rosen), [0, 0])
