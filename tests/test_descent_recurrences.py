"""With an explicit step, each solver makes exactly the steps that the textbook writes down."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import pyoptim as po

RNG = np.random.default_rng(0)
X = RNG.standard_normal((37, 11)) * (RNG.random((37, 11)) < 0.6)
Y = X[:, 0] - 2 * X[:, 1] + 0.1 * RNG.standard_normal(37)
SIGNS = np.where(Y + RNG.standard_normal(37) > 0, 1.0, -1.0)
WEIGHTS = RNG.integers(0, 4, 37).astype(float)
EXACT = {"rtol": 0, "atol": 1e-10}

# For each objective: its targets, its loss and that loss's slope.
LOSSES = {
    po.LeastSquares: (Y, lambda p, y: (p - y) ** 2, lambda p, y: 2 * (p - y)),
    po.Huber: (
        Y,
        lambda p, y: np.where(abs(p - y) < 1, (p - y) ** 2 / 2, abs(p - y) - 0.5),
        lambda p, y: np.clip(p - y, -1, 1),
    ),
    po.Logistic: (SIGNS, lambda p, y: np.logaddexp(0, -y * p), lambda p, y: -y * expit(-y * p)),
    po.Hinge: (SIGNS, lambda p, y: np.maximum(0, 1 - y * p), lambda p, y: -y * (y * p <= 1)),
}
STEPS = [
    (0.02, lambda t: 0.02),
    (po.InverseTime(1, 50), lambda t: 1 / (50 + t)),
    (po.InverseSqrt(0.05), lambda t: 0.05 / np.sqrt(1 + t)),
    (po.InversePower(0.1, 3, 0.7), lambda t: 0.1 / (3 + t) ** 0.7),
    (po.Exponential(0.05, 0.99), lambda t: 0.05 * 0.99**t),
]


def gradient(kind, w, rows=slice(None), l2=0.0, weights=None):
    y, _, slope = LOSSES[kind]
    shares = np.ones(len(y)) if weights is None else weights / weights.mean()
    return (shares[rows] * slope(X[rows] @ w, y[rows])) @ X[rows] / len(y[rows]) + 2 * l2 * w


def soft(w, amount):
    return np.sign(w) * np.maximum(abs(w) - amount, 0)


def path_of(move, steps):
    path = [np.zeros(X.shape[1])]
    for t in range(steps):
        path.append(move(path[-1], t))
    return np.array(path)


def drawn_rows(steps, batch_size=1, shuffle=False):
    """Read the solver's draws off a problem in which each row moves a variable of its own."""
    tracer = po.Huber(np.eye(len(X)), np.full(len(X), 1e9))
    solver = po.StochasticGradientDescent(
        1.0, max_iter=steps * batch_size, tol=0, shuffle=shuffle, random_state=0, record=True
    )
    return np.diff(solver.minimize(tracer).history.x, axis=0).argmax(axis=1).reshape(steps, -1)


@pytest.mark.parametrize("kind", LOSSES)
@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, sp.csr_array, sp.csc_matrix])
def test_value_and_gradient(kind, layout):
    y, loss, _ = LOSSES[kind]
    w = np.linspace(-1, 1, 11).round(1)
    objective = kind(layout(X), y, l1=0.3, l2=0.2, sample_weight=WEIGHTS)
    value = np.average(loss(X @ w, y), weights=WEIGHTS) + 0.3 * abs(w).sum() + 0.2 * w @ w
    assert objective(w) == pytest.approx(value, rel=1e-13)
    wanted = gradient(kind, w, l2=0.2, weights=WEIGHTS) + 0.3 * np.sign(w)
    assert_allclose(objective.gradient(w), wanted, atol=1e-13)


@pytest.mark.parametrize(("step", "size"), STEPS)
@pytest.mark.parametrize("kind", [po.LeastSquares, po.Huber, po.Logistic])
def test_gradient_descent(kind, step, size):
    objective = kind(X, LOSSES[kind][0], l2=0.1)
    result = po.GradientDescent(step, max_iter=200, tol=0, record=True).minimize(objective)
    path = path_of(lambda w, t: w - size(t) * gradient(kind, w, l2=0.1), 200)
    assert_allclose(result.history.x, path, **EXACT)
    assert_allclose(result.history.fun, [objective(w) for w in path], **EXACT)
    assert_array_equal(result.x, result.history.x[-1])
    assert (result.nit, result.success, result.fun) == (200, False, objective(result.x))


def test_gradient_descent_is_proximal_and_projected():
    solver = po.GradientDescent(0.1, max_iter=100, tol=0)
    result = solver.minimize(po.LeastSquares(X, Y, l1=0.2), bounds=(-1, None))
    move = lambda w, t: np.maximum(soft(w - 0.1 * gradient(po.LeastSquares, w), 0.02), -1)  # noqa: E731
    assert_allclose(result.x, path_of(move, 100)[-1], **EXACT)


@pytest.mark.parametrize("kind", LOSSES)
def test_subgradient_descent(kind):
    solver = po.SubgradientDescent(0.1, max_iter=300, tol=0, average=True)
    result = solver.minimize(kind(X, LOSSES[kind][0], l1=0.1))
    path = path_of(lambda w, t: w - 0.1 * (gradient(kind, w) + 0.1 * np.sign(w)), 300)
    assert_allclose(result.x, path[1:].mean(axis=0), **EXACT)


def test_momentum():
    solver = po.GradientDescent(0.05, update=po.Momentum(0.8), max_iter=60, tol=0)
    w = velocity = np.zeros(11)
    for _ in range(60):
        velocity = 0.8 * velocity - 0.05 * gradient(po.LeastSquares, w)
        w = w + velocity
    assert_allclose(solver.minimize(po.LeastSquares(X, Y)).x, w, **EXACT)


def test_adam():
    solver = po.GradientDescent(0.05, update=po.Adam(0.8, 0.99, 1e-6), max_iter=60, tol=0)
    w = m = v = np.zeros(11)
    for t in range(1, 61):
        g = gradient(po.LeastSquares, w)
        m, v = 0.8 * m + 0.2 * g, 0.99 * v + 0.01 * g**2
        w = w - 0.05 * m / (1 - 0.8**t) / (np.sqrt(v / (1 - 0.99**t)) + 1e-6)
    assert_allclose(solver.minimize(po.LeastSquares(X, Y)).x, w, **EXACT)


@pytest.mark.parametrize("kind", LOSSES)
@pytest.mark.parametrize("layout", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(("batch_size", "shuffle"), [(1, False), (10, False), (5, True)])
@pytest.mark.parametrize(("l1", "l2"), [(0, 0), (0, 3), (0.05, 0.1)])
def test_stochastic_descent(kind, layout, batch_size, shuffle, l1, l2):
    rows = drawn_rows(300, batch_size, shuffle)
    objective = kind(layout(X), LOSSES[kind][0], l1, l2, sample_weight=WEIGHTS)
    solver = po.MiniBatchGradientDescent(
        po.InverseTime(2, 100),
        batch_size=batch_size,
        shuffle=shuffle,
        max_iter=300,
        tol=0,
        random_state=0,
    )

    def move(w, t):
        size = 2 / (100 + t)
        return soft(w - size * gradient(kind, w, rows[t], l2, WEIGHTS), size * l1)

    path = path_of(move, 300)
    assert_allclose(solver.minimize(objective).x, path[-1], **EXACT)
    solver.set_params(average=True)
    assert_allclose(solver.minimize(objective).x, path[1:].mean(axis=0), **EXACT)


def test_saga():
    solver = po.StochasticGradientDescent(0.01, saga=True, max_iter=300, tol=0, random_state=0)
    w, table = np.zeros(11), np.zeros_like(X)
    for rows in drawn_rows(300):
        fresh = gradient(po.LeastSquares, w, rows)
        w = w - 0.01 * (fresh - table[rows[0]] + table.mean(axis=0))
        table[rows] = fresh
    assert_allclose(solver.minimize(po.LeastSquares(X, Y)).x, w, **EXACT)


def test_rows_are_drawn_uniformly_or_in_epochs():
    drawn = drawn_rows(37 * 200).ravel()
    assert len(set(drawn[:37])) < 37
    assert abs(np.bincount(drawn) - 200).max() < 60
    epochs = drawn_rows(37 * 3, shuffle=True).reshape(3, 37)
    assert_array_equal(np.sort(epochs), np.tile(np.arange(37), (3, 1)))
    assert (epochs[0] != epochs[1]).any()


@pytest.mark.parametrize("selection", ["cyclic", "greedy"])
def test_coordinate_descent(selection):
    curvature = 2 * (X**2).mean(axis=0)

    def move(w, t):
        g = gradient(po.LeastSquares, w)
        least = np.where(w == 0, soft(g, 0.1), g + 0.1 * np.sign(w))
        j = t % 11 if selection == "cyclic" else np.argmax(least**2 / curvature)
        return np.where(np.arange(11) == j, soft(w - g / curvature, 0.1 / curvature), w)

    solver = po.CoordinateDescent(selection, max_iter=25, tol=0, record=True)
    result = solver.minimize(po.LeastSquares(X, Y, l1=0.1))
    assert_allclose(result.history.x, path_of(move, 25), **EXACT)


@pytest.mark.parametrize("kind", [po.Huber, po.Logistic])
def test_each_coordinate_step_is_exact(kind):
    solver = po.CoordinateDescent(max_iter=22, tol=0, record=True)
    path = solver.minimize(kind(X, LOSSES[kind][0], l2=0.01), np.full(11, 5.0)).history.x
    slopes = [gradient(kind, w, l2=0.01)[t % 11] for t, w in enumerate(path[1:])]
    assert_allclose(slopes, 0, **EXACT)
