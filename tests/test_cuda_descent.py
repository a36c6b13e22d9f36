"""Descent on a GPU, against known optima and against the CPU."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from pyoptim import LogisticRegression, _core
from pyoptim.objectives import Function, Hinge, Huber, LeastSquares, Logistic, QuadraticProgram
from pyoptim.solvers import (
    Adam,
    GradientDescent,
    MiniBatchGradientDescent,
    Momentum,
    SubgradientDescent,
)

needs_card = pytest.mark.skipif(bool(_core.cuda_obstacle()), reason="needs a GPU")
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def data(rows=500, columns=9):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns)) / np.sqrt(columns)
    return X, np.sign(X @ rng.normal(size=columns) + rng.normal(size=rows))


def agree(solver, objective, bounds=None, atol=1e-10):
    cpu = solver.set_params(device="cpu").minimize(objective, bounds=bounds)
    card, again = (
        solver.set_params(device="cuda").minimize(objective, bounds=bounds) for _ in range(2)
    )
    assert card.status == cpu.status
    assert_allclose(card.x, cpu.x, rtol=0, atol=atol)
    assert card.fun == pytest.approx(objective.value(card.x), rel=1e-10)
    assert_array_equal(card.x, again.x)


@needs_card
@pytest.mark.parametrize("shape", [(1, 1), (3000, 33), (300_000, 30)])
def test_least_squares_meets_the_normal_equations(shape):
    X, y = data(*shape)
    found = GradientDescent(tol=1e-12, device="cuda").minimize(LeastSquares(X, y))
    assert_allclose(found.x, np.linalg.lstsq(X, y)[0], atol=1e-8)


@needs_card
@pytest.mark.parametrize("kind", [LeastSquares, Huber, Logistic])
@pytest.mark.parametrize("l1", [0, 0.01])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_weighted_rows_with_gaps_reach_the_optimum(kind, l1, dtype):
    X, y = data()
    objective = kind(X.astype(dtype)[::2], y[::2], l1, 0.01, sample_weight=np.arange(250) % 3)
    agree(GradientDescent(tol=1e-11), objective, atol=1e-8)


@needs_card
@pytest.mark.parametrize("update", [None, Momentum(), Adam()])
@pytest.mark.parametrize(("columns", "batch"), [(9, 1), (9, 32), (700, 300)])
@pytest.mark.parametrize("saga", [False, True])
def test_batches_follow_the_cpu(update, columns, batch, saga):
    solver = MiniBatchGradientDescent(
        0.01, batch_size=batch, update=update, saga=saga, tol=0, max_iter=200, random_state=0
    )
    X, y = data(500, columns)
    agree(solver, Logistic(X, y, 0, 0.01))
    agree(solver.set_params(average=True), Huber(X.astype("f"), y, 0.001), (-0.1, 0.2))


@needs_card
def test_found_steps_converge():
    solver = MiniBatchGradientDescent(random_state=0, saga=True, tol=1e-10)
    agree(solver, Logistic(*data(), 0.001, 0.01), atol=1e-7)


@needs_card
def test_a_loss_with_a_kink():
    objective = Hinge(*data(), 0, 0.01)
    agree(SubgradientDescent(0.1, tol=0, max_iter=100), objective)
    agree(MiniBatchGradientDescent(random_state=0, max_iter=500), objective, atol=1e-8)


@needs_card
def test_an_estimator_takes_the_solver():
    X, y = data()
    card = LogisticRegression(solver=GradientDescent(tol=1e-10, device="cuda")).fit(X, y)
    assert_allclose(card.coef_, LogisticRegression(tol=1e-12).fit(X, y).coef_, atol=1e-5)


def test_other_objectives_are_refused():
    X, y = data()
    for solver in GradientDescent(device="cuda"), MiniBatchGradientDescent(device="cuda"):
        with pytest.raises(ValueError, match="sparse"):
            solver.minimize(Logistic(sp.csr_array(X), y))
    with pytest.raises(ValueError, match="quadratic"):
        GradientDescent(device="cuda").minimize(QuadraticProgram(np.eye(2), np.ones(2)))
    with pytest.raises(ValueError, match="function"):
        GradientDescent(device="cuda").minimize(Function(np.sum, np.ones_like), [1.0])


def test_a_pickle_without_the_parameter_runs_on_the_cpu():
    solver = GradientDescent()
    del solver.device
    assert pickle.loads(pickle.dumps(solver)).minimize(Logistic(*data())).success
