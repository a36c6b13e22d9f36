"""With no arguments, every solver reaches the known optimum of every objective that it takes."""

from functools import cache

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import rosen, rosen_der
from sklearn.base import clone
from sklearn.datasets import make_regression
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, LogisticRegression
from sklearn.svm import LinearSVC

import pyoptim as po

RNG = np.random.default_rng(1)
X = RNG.standard_normal((120, 5))
X[:, 1] += 0.7 * X[:, 0]
Y = X @ [1, -2, 0, 0, 0.5] + 0.5 * RNG.standard_normal(120)
SIGNS = np.sign(Y + RNG.standard_normal(120))
WEIGHTS = RNG.integers(0, 4, 120)


def least_squares(A, y, **options):
    return scipy.optimize.least_squares(
        lambda w: A @ w - y, np.zeros(5), gtol=1e-14, ftol=1e-15, xtol=1e-15, **options
    ).x


def hinge_by_linear_program(l1):
    margins = SIGNS[:, None] * X
    costs = np.r_[np.full(10, l1), np.full(120, 1 / 120)]
    found = scipy.optimize.linprog(costs, np.c_[-margins, margins, -np.eye(120)], -np.ones(120)).x
    return found[:5] - found[5:10]


@cache
def problem(name):
    """Return an objective, its bounds and its optimum."""
    boxed = scipy.optimize.lsq_linear(X, Y, (-1, 0.4), method="bvls").x
    net = ElasticNet(0.2, l1_ratio=0.5, fit_intercept=False, tol=1e-14).fit(X, Y).coef_
    logistic = LogisticRegression(C=1 / 2.4, fit_intercept=False, tol=1e-12, solver="newton-cg")
    svm = LinearSVC(
        C=1 / 2.4, loss="hinge", fit_intercept=False, tol=1e-10, max_iter=10**6, random_state=0
    )
    repeated = np.repeat(X, WEIGHTS, axis=0), np.repeat(Y, WEIGHTS)
    plain = po.LeastSquares(X, Y)
    return {
        "squares": lambda: (plain, None, np.linalg.lstsq(X, Y, rcond=None)[0]),
        "weighted": lambda: (
            po.LeastSquares(sp.csr_array(X), Y, sample_weight=WEIGHTS),
            None,
            np.linalg.lstsq(*repeated, rcond=None)[0],
        ),
        "boxed": lambda: (plain, (-1, 0.4), boxed),
        "net": lambda: (po.LeastSquares(X, Y, l1=0.2, l2=0.1), None, net),
        "huber": lambda: (
            po.Huber(X, Y, delta=0.5),
            None,
            least_squares(X, Y, loss="huber", f_scale=0.5),
        ),
        "logistic": lambda: (
            po.Logistic(X, SIGNS > 0, l2=0.01),
            None,
            logistic.fit(X, SIGNS).coef_[0],
        ),
        "hinge": lambda: (po.Hinge(X, SIGNS, l2=0.01), None, svm.fit(X, SIGNS).coef_[0]),
        "bare hinge": lambda: (po.Hinge(X, SIGNS), None, hinge_by_linear_program(0)),
        "l1 hinge": lambda: (po.Hinge(X, SIGNS, l1=0.05), None, hinge_by_linear_program(0.05)),
        "program": lambda: (
            po.QuadraticProgram(X.T @ X / 120, -X.T @ Y / 120, -1, 0.4),
            None,
            boxed,
        ),
        "function": lambda: (po.Function(plain.value, plain.gradient), [(-1, 0.4)] * 5, boxed),
    }[name]()


SMOOTH = ["squares", "weighted", "boxed", "net", "huber", "logistic"]
KINKED = ["hinge", "bare hinge", "l1 hinge"]
ROWLESS = ["program", "function"]
SOLVERS = [
    (po.GradientDescent(), SMOOTH + ROWLESS),
    (po.GradientDescent(update=po.Momentum()), SMOOTH + ROWLESS),
    (po.GradientDescent(update=po.Adam()), SMOOTH + ROWLESS),
    (po.CoordinateDescent(), SMOOTH + ROWLESS),
    (po.CoordinateDescent("random", random_state=0), SMOOTH + ROWLESS),
    (po.CoordinateDescent("greedy"), SMOOTH + ROWLESS),
    (po.Newton(), SMOOTH + ROWLESS),
    (po.SubgradientDescent(), SMOOTH + KINKED + ROWLESS),
    (po.StochasticGradientDescent(random_state=0), SMOOTH + KINKED),
    (po.StochasticGradientDescent(update=po.Momentum(), random_state=0), SMOOTH + KINKED),
    (po.StochasticGradientDescent(saga=True, tol=1e-8, random_state=0), SMOOTH),
    (po.MiniBatchGradientDescent(random_state=0), SMOOTH + KINKED),
    (po.MiniBatchGradientDescent(update=po.Adam(), random_state=0), SMOOTH + KINKED),
]


@pytest.mark.parametrize(
    ("solver", "name"), [(solver, name) for solver, names in SOLVERS for name in names], ids=str
)
def test_reaches_the_optimum(solver, name):
    objective, bounds, optimum = problem(name)
    result = clone(solver).minimize(objective, bounds=bounds)
    tol = solver._settings()["tol"]
    assert result.success
    assert result.optimality <= tol
    assert result.fun == objective(result.x)
    if name in KINKED:
        assert -1e-8 < result.fun - objective(optimum) < tol * (1 + abs(result.x - optimum).sum())
    else:
        assert_allclose(result.x, optimum, rtol=0, atol=max(30 * tol, 1e-6))
        assert_array_equal(result.x == 0, optimum == 0)


@pytest.mark.parametrize(
    ("solver", "name"),
    [(solver, name) for solver, names in SOLVERS for name in KINKED + ROWLESS if name not in names],
    ids=str,
)
def test_a_refusal_names_a_solver_that_can(solver, name):
    objective, bounds, _ = problem(name)
    with pytest.raises(ValueError, match=r"Use \w+Descent"):
        clone(solver).minimize(objective, bounds=bounds)


@pytest.mark.parametrize("rows", [200, 201])
def test_batches_need_not_divide_the_rows(rows):
    objective = po.LeastSquares(*make_regression(rows, 10, noise=10, random_state=1))
    assert po.MiniBatchGradientDescent(max_iter=300_000, random_state=0).minimize(objective).success


@pytest.mark.parametrize(
    "solver",
    [
        po.StochasticGradientDescent(max_iter=25_000_000, random_state=0),
        po.MiniBatchGradientDescent(max_iter=800_000, random_state=0),
    ],
)
def test_noise_over_many_rows_is_not_taken_for_headway(solver):
    objective = po.LeastSquares(*make_regression(10_001, 20, noise=10, random_state=0))
    assert solver.minimize(objective).success


@pytest.mark.parametrize("solver", [solver for solver, _ in SOLVERS], ids=str)
def test_optimality_is_the_kkt_violation(solver):
    result = clone(solver).minimize(po.LeastSquares(X, Y, l1=0.3))
    g = 2 * X.T @ (X @ result.x - Y) / 120
    violation = np.where(
        result.x == 0, np.maximum(abs(g) - 0.3, 0), abs(g + 0.3 * np.sign(result.x))
    )
    assert result.optimality == pytest.approx(violation.max(), abs=1e-14)


@pytest.mark.parametrize("kind", [po.GradientDescent, po.CoordinateDescent, po.SubgradientDescent])
@pytest.mark.parametrize(("scales", "size"), [([1e-3, 1, 1e3, 1, 10], 1), (1e-7, 1e-7)])
def test_scale_does_not_fool_a_solver(kind, scales, size):
    result = kind().minimize(po.LeastSquares(X * scales, Y * size))
    assert_allclose(result.x * scales / size, problem("squares")[2], atol=1e-3)


@pytest.mark.parametrize(
    "solver",
    [
        po.GradientDescent(),
        po.GradientDescent(0.2),
        po.CoordinateDescent(),
        po.SubgradientDescent(),
    ],
)
def test_a_tolerance_below_rounding_stops_promptly(solver):
    with pytest.warns(ConvergenceWarning, match="rounding floor"):
        result = clone(solver).set_params(tol=1e-30).minimize(po.LeastSquares(X, Y))
    assert not result.success
    assert result.nit < 5000
    assert result.optimality < 1e-13


@pytest.mark.parametrize("kind", [po.GradientDescent, po.CoordinateDescent])
def test_a_local_minimum_is_not_called_the_optimum(kind):
    wells = po.Function(
        lambda x: (x[0] ** 2 - 1) ** 2 + 0.3 * x[0], lambda x: 4 * x**3 - 4 * x + 0.3
    )
    result = kind().minimize(wells, [0.9])
    assert result.x[0] == pytest.approx(max(np.roots([4, 0, -4, 0.3])), abs=1e-6)
    assert "local minimum" in result.message


def test_a_coordinate_wise_minimum_is_no_success():
    valley = po.Function(lambda x: abs(x[0] + x[1]) + 3 * abs(x[0] - x[1]))
    with pytest.warns(ConvergenceWarning, match="only a coordinate-wise minimum"):
        result = po.CoordinateDescent().minimize(valley, [2, 2])
    assert not result.success


def test_coordinate_descent_needs_no_gradient():
    kinked = po.Function(lambda x: abs(x[0] - 3) + (x[1] + 1) ** 2 + np.cosh(x[2]))
    result = po.CoordinateDescent().minimize(kinked, bounds=[(None, None), (0, 5), (-2, 2)])
    assert result.success
    assert_allclose(result.x, [3, 0, 0], atol=1e-7)
    with pytest.raises(ValueError, match="CoordinateDescent"):
        po.GradientDescent().minimize(kinked, np.ones(3))


@pytest.mark.parametrize("kind", [po.GradientDescent, po.CoordinateDescent])
def test_a_function_with_a_domain(kind):
    barrier = po.Function(
        lambda x: (10 * x - np.log(x)).sum() if (x > 0).all() else np.nan, lambda x: 10 - 1 / x
    )
    assert_allclose(kind().minimize(barrier, [5, 1e-3]).x, 0.1, atol=1e-7)


@pytest.mark.parametrize("kind", [po.GradientDescent, po.CoordinateDescent, po.SubgradientDescent])
def test_an_unbounded_function_is_named(kind):
    with pytest.warns(ConvergenceWarning, match="unbounded"):
        assert not kind().minimize(po.Function(np.sum, np.ones_like), np.zeros(2)).success


@pytest.mark.parametrize("kind", [po.GradientDescent, po.CoordinateDescent])
def test_an_unbounded_program_is_named(kind):
    with pytest.warns(ConvergenceWarning, match="unbounded"):
        assert not kind().minimize(po.QuadraticProgram(np.diag([1.0, 0]), [1, 1])).success


@pytest.mark.parametrize("boxed", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_a_ray_off_the_axes_is_named_only_where_there_is_one(seed, boxed):
    rng = np.random.default_rng(seed)
    size = rng.choice([2, 10, 40])
    scales = 10 ** rng.uniform(-2, 2, size)
    A, c = rng.standard_normal((size // 2, size)) * scales, rng.standard_normal(size) * scales
    bounds = (np.where(boxed & (rng.random(size) < 0.5), 0, -np.inf), np.full(size, np.inf))
    # The program is unbounded exactly if some d that the bounds allow has Ad = 0 and c'd < 0.
    cone = np.transpose(bounds).clip(-1, 1)
    slope = scipy.optimize.linprog(c, A_eq=A, b_eq=np.zeros(len(A)), bounds=cone).fun
    solver = po.CoordinateDescent(tol=0, max_iter=20_000 * size)
    program = po.QuadraticProgram(A.T @ A, c, *bounds)
    if slope < -1e-9:
        with pytest.warns(ConvergenceWarning, match="unbounded"):
            solver.minimize(program)
    else:
        solver.minimize(program)
    in_range = po.QuadraticProgram(A.T @ A, A.T @ rng.standard_normal(len(A)), *bounds)
    assert solver.minimize(in_range).status == 7


def test_a_wrong_gradient_stalls():
    with pytest.warns(ConvergenceWarning, match="Check the gradient"):
        po.GradientDescent().minimize(po.Function(lambda x: x @ x, lambda x: -x), [1, 2])


def test_slow_coordinate_steps_name_a_solver_that_converges():
    objective = po.LeastSquares(X + 30, Y)
    with pytest.warns(ConvergenceWarning, match="Correlated variables .* GradientDescent"):
        po.CoordinateDescent(max_iter=10_000).minimize(objective)
    assert po.GradientDescent(max_iter=10_000).minimize(objective).success


def test_a_lucky_dip_does_not_make_the_descent_after_it_a_stall():
    result = po.GradientDescent().minimize(po.Function(rosen, rosen_der), np.zeros(3))
    assert result.success
    assert np.abs(rosen_der(result.x)).max() <= 1e-8


@pytest.mark.parametrize("shape", [(300, 8), (20, 60)], ids=["by its Gram matrix", "by columns"])
@pytest.mark.parametrize("form", [np.array, sp.csr_array])
def test_coordinate_steps_are_those_of_gauss_and_seidel(shape, form):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=shape) + 1, rng.normal(size=shape[0]), rng.random(shape[0])
    objective = po.LeastSquares(form(X), y, l2=0.1, sample_weight=weights)
    found = po.CoordinateDescent(tol=0, max_iter=20 * shape[1]).minimize(objective)
    scaled = X.T * weights / weights.sum()
    A, w = scaled @ X + 0.1 * np.eye(shape[1]), np.zeros(shape[1])
    for _ in range(20):
        w += np.linalg.solve(np.tril(A), scaled @ y - A @ w)
    assert_allclose(found.x, w, rtol=1e-9)
    assert_allclose(found.optimality, np.abs(objective.gradient(found.x)).max(), rtol=1e-12)


def test_gradient_descent_needs_few_steps_on_a_narrow_valley():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 6)) + 30 * rng.normal(size=(400, 1))
    y = rng.normal(size=400)
    found = po.GradientDescent(max_iter=60).minimize(po.LeastSquares(X, y))
    assert_allclose(found.x, np.linalg.lstsq(X, y)[0], atol=1e-7)


@pytest.mark.parametrize("kind", [po.Logistic, po.Huber])
def test_a_far_start_leaves_no_rounding_behind(kind):
    for rng in map(np.random.default_rng, range(10)):
        X, y = rng.normal(size=(40, 30)) / 10, np.sign(rng.normal(size=40))
        objective = kind(X, y, l2=0.01, sample_weight=10.0 ** rng.integers(-9, 9, 40))
        start = 1e12 * rng.normal(size=30)
        found = po.GradientDescent(tol=0, max_iter=2000).minimize(objective, start)
        assert np.abs(objective.gradient(found.x)).max() < 1e-12
