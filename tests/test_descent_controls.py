"""Steering the solvers, using them from SciPy, and what they refuse."""

import pickle
import re

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from process_tools import interrupted
from scipy.optimize import Bounds, minimize, rosen, rosen_der
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from storage import untidy

import pyoptim as po
from pyoptim import _core

RNG = np.random.default_rng(2)
X = RNG.standard_normal((60, 3))
Y = X[:, 0] - 2 * X[:, 1] + 0.1 * RNG.standard_normal(60)
SQUARES = po.LeastSquares(X, Y)
STEPPED = [
    po.GradientDescent(),
    po.SubgradientDescent(),
    po.StochasticGradientDescent(random_state=0),
    po.MiniBatchGradientDescent(batch_size=4, random_state=0),
]
SOLVERS = [*STEPPED, po.CoordinateDescent()]
each_solver = pytest.mark.parametrize("solver", [*SOLVERS, po.Newton()], ids=str)
each_slow_solver = pytest.mark.parametrize("solver", SOLVERS, ids=str)


def configured(solver, **settings):
    return clone(solver).set_params(**settings)


def endless(solver, **settings):
    if not isinstance(solver, po.CoordinateDescent):
        return configured(solver, step=1e-9, tol=0, max_iter=2**60, **settings), SQUARES
    valley = po.QuadraticProgram([[1, 1 - 1e-12], [1 - 1e-12, 1]], [1, -1])
    return configured(solver, tol=0, max_iter=2**60, **settings), valley


@pytest.mark.parametrize("solver", STEPPED, ids=str)
@pytest.mark.parametrize("tol", [0, 1e-6])
def test_divergence_names_a_stable_step(solver, tol):
    with pytest.warns(ConvergenceWarning, match="Diverged"):
        result = configured(solver, step=5.0, max_iter=1000, tol=tol).minimize(SQUARES)
    assert not result.success
    assert np.isfinite(result.x).all()
    step = float(re.search(r"step of (\S+) would be stable", result.message)[1])
    assert configured(solver, step=step, max_iter=1000, tol=0).minimize(SQUARES).fun < 0.05


def test_slow_divergence_is_noticed():
    limit = 1 / np.linalg.eigvalsh(X.T @ X / 60).max()
    with pytest.warns(ConvergenceWarning, match="Diverged"):
        po.GradientDescent(1.01 * limit, max_iter=300, tol=0).minimize(SQUARES)
    assert po.GradientDescent(0.99 * limit).minimize(SQUARES).success


def test_divergence_on_a_function():
    bowl = po.Function(lambda x: 5 * x @ x, lambda x: 10 * x)
    with pytest.warns(ConvergenceWarning, match="step of 0.1 would be stable near x0"):
        po.GradientDescent(1.0, max_iter=500, tol=0).minimize(bowl, [1, 2])


@each_solver
@pytest.mark.parametrize("layout", [np.asarray, sp.csr_array])
def test_threads_do_not_change_the_result(solver, layout):
    rng = np.random.default_rng(0)
    objective = po.Huber(layout(rng.standard_normal((20_000, 30))), rng.standard_normal(20_000))
    first, *others = (
        configured(solver, n_jobs=n, tol=0, max_iter=40).minimize(objective) for n in (1, 2, 5)
    )
    for other in others:
        assert_array_equal(other.x, first.x)
        assert other.fun == first.fun


@each_solver
@pytest.mark.parametrize("name", _core.instruction_sets())
def test_instruction_sets_and_storage_agree(solver, name, force_instruction_set):
    rng = np.random.default_rng(0)
    single, y = rng.standard_normal((50, 43), np.float32), rng.standard_normal(50)
    solver = configured(solver, tol=0, max_iter=10)
    wanted = solver.minimize(po.LeastSquares(single.astype(float), y)).x
    force_instruction_set(name)
    for data in (
        single,
        np.asfortranarray(single),
        np.repeat(single, 2, 1)[:, ::2],
        single.tolist(),
    ):
        assert_allclose(solver.minimize(po.LeastSquares(data, y)).x, wanted, atol=1e-10)


@each_solver
def test_recording_and_watching_change_nothing(solver):
    seen = []
    plain = configured(solver, tol=1e-2).minimize(SQUARES)
    watched = configured(solver, tol=1e-2, record=True, callback=seen.append).minimize(SQUARES)
    assert_array_equal(watched.x, plain.x)
    assert watched.history.x.shape == (plain.nit + 1, 3)
    assert_array_equal(watched.history.nit, np.arange(plain.nit + 1))
    assert_allclose([state.fun for state in seen], [SQUARES(state.x) for state in seen])
    assert (seen[0].nit, seen[-1].nit) == (0, plain.nit)


@each_slow_solver
def test_limits_warn(solver):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert configured(solver, max_iter=2).minimize(SQUARES).nit == 2
    with pytest.warns(ConvergenceWarning, match="callback"):
        configured(solver, callback=lambda state: state.nit > 0).minimize(SQUARES)
    solver, objective = endless(solver, max_time=0.02)
    with pytest.warns(ConvergenceWarning, match="max_time"):
        solver.minimize(objective)


@each_slow_solver
def test_ctrl_c(solver):
    solver, objective = endless(solver, max_time=20)
    interrupted(lambda: solver.minimize(objective))
    assert not hasattr(solver, "result_")


@each_solver
def test_progress_bar_and_pickle(solver, capsys):
    solver = configured(solver, verbose=True)
    result = solver.minimize(SQUARES)
    assert "optimality" in capsys.readouterr().err
    assert_array_equal(pickle.loads(pickle.dumps(solver)).result_.x, result.x)


@pytest.mark.parametrize(
    "kind", [po.GradientDescent, po.SubgradientDescent, po.CoordinateDescent, po.Newton]
)
def test_an_exception_comes_back_unchanged(kind):
    error = KeyError("mine")

    def value(x):
        if x[0] != 1:
            raise error
        return 1.0

    with pytest.raises(KeyError) as caught:
        kind().minimize(po.Function(value, np.ones_like), [1.0])
    assert caught.value is error


def test_as_a_scipy_method():
    points = []
    result = minimize(
        rosen, [-1.2, 1], jac=rosen_der, method=po.GradientDescent(), callback=points.append
    )
    assert result.success
    assert_allclose(result.x, 1, atol=1e-6)
    assert len(points) == result.nit
    assert_array_equal(points[-1], result.x)


def test_scipy_arguments():
    def both(x, centre):
        return (x - centre) @ (x - centre), 2 * (x - centre)

    def stop(intermediate_result):
        if intermediate_result.fun < 1:
            raise StopIteration

    call = {"args": (np.array([3, -3]),), "jac": True, "method": po.GradientDescent(0.1)}
    result = minimize(both, [0, 0], bounds=Bounds(-1, [5, 5]), tol=1e-12, **call)
    assert_allclose(result.x, [3, -1], rtol=0, atol=1e-12)
    assert minimize(both, [0, 0], tol=0, options={"maxiter": 7}, **call).nit == 7
    with pytest.warns(ConvergenceWarning, match="callback"):
        assert 0.5 < minimize(both, [0, 0], callback=stop, **call).fun < 1
    with pytest.raises(ValueError, match="constraints"):
        minimize(both, [0, 0], constraints={"type": "eq", "fun": sum}, **call)
    with pytest.raises(ValueError, match="no option 'gtol'"):
        minimize(both, [0, 0], options={"gtol": 1}, **call)
    assert minimize(SQUARES, np.zeros(3), method=clone(STEPPED[2])).success


def test_untidy_sparse_rows():
    result = po.CoordinateDescent().minimize(po.LeastSquares(untidy(X, np.int64), Y))
    assert_allclose(result.x, np.linalg.lstsq(X, Y, rcond=None)[0], atol=1e-7)


def solve(objective=SQUARES, *arguments, **settings):
    return po.GradientDescent(**settings).minimize(objective, *arguments)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: solve(po.LeastSquares(np.where(X > 2, np.nan, X), Y)), "X contains NaN"),
        (lambda: solve(po.LeastSquares(X * 1e200, Y)), "overflow"),
        (lambda: solve(po.LeastSquares(X * 1e-170, Y)), "underflow"),
        (lambda: po.CoordinateDescent().minimize(po.LeastSquares(X * 1e-170, Y)), "underflow"),
        (lambda: po.LeastSquares(X, Y[1:]), "y must have shape"),
        (lambda: po.LeastSquares(X, Y * np.inf), "y contains NaN or infinity"),
        (lambda: po.LeastSquares(X, Y, l1=-1), "'l1'"),
        (lambda: po.LeastSquares(X, Y, sample_weight=-np.ones(60)), "negative"),
        (lambda: po.Huber(X, Y, delta=0), "'delta'"),
        (lambda: po.Logistic(X, Y), "labels"),
        (lambda: po.Function(3), "'value'"),
        (lambda: po.QuadraticProgram([[1, 2], [0, 1]], [0, 0]), "symmetric"),
        (lambda: po.QuadraticProgram([[1, 2], [2, 1]], [0, 0]), "semi-definite"),
        (lambda: po.QuadraticProgram(np.eye(2), [0, 0], b=1), "a is None"),
        (lambda: solve(po.QuadraticProgram(np.eye(2), [0, 0], a=[1, 1])), "SMO can"),
        (lambda: solve(po.QuadraticProgram(np.eye(2), [0, 0], 1), None, (None, 0)), "no value"),
        (lambda: solve(SQUARES, [1, 2]), "x0 must have shape"),
        (lambda: solve(SQUARES, None, [(0, 1)] * 2), "do not suit 3"),
        (lambda: solve(SQUARES, None, (np.zeros(3), np.ones(3))), "pair"),
        (lambda: solve(SQUARES, None, (np.nan, 1)), "no value"),
        (lambda: solve(po.Function(rosen, rosen_der)), "Pass x0"),
        (lambda: solve(po.Function(lambda x: np.nan, rosen_der), [1, 2]), "starting point"),
        (lambda: solve(po.Function(lambda x: None, rosen_der), [1, 2]), "value must be 1 number"),
        (lambda: solve(po.Function(rosen, np.sum), [1, 2]), "gradient must be 2 numbers"),
        (lambda: solve(step=0), "'step'"),
        (lambda: solve(tol=0), "set max_iter"),
        (lambda: po.InverseTime(1, 0), "'b'"),
        (lambda: po.Momentum(1), "'beta'"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()
