"""SMO on quadratic programs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog, lsq_linear
from sklearn.exceptions import ConvergenceWarning

from pyoptim import SMO, LeastSquares, QuadraticProgram

RULES = ["second_order", "max_violating_pair", "kkt_max_step", "kkt_random"]


def random_program(rng, size, rank):
    root = rng.standard_normal((rank, size))
    lower = rng.uniform(-2, 1, size)
    upper = lower + rng.uniform(0, 2, size) * (rng.random(size) < 0.9)
    a = rng.choice([-3, -0.5, 0, 1, 2], size)
    inside = rng.uniform(lower, upper)
    return QuadraticProgram(
        root.T @ root, 3 * rng.standard_normal(size), lower, upper, a, a @ inside
    )


def gap(program, x):
    """An upper bound on the distance from the least value, from the tangent plane at x."""
    slope = program.Q @ x + program.c
    bounds = np.c_[program.lower, program.upper]
    return slope @ x - linprog(slope, A_eq=[program.a], b_eq=[program.b], bounds=bounds).fun


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("seed", range(10))
def test_any_box_and_equality(seed, rule):
    rng = np.random.default_rng(seed)
    size = rng.choice([1, 2, 9, 30] if rule.startswith("kkt") else [1, 3, 40, 600])
    program = random_program(rng, size, rng.choice([1, size // 2 + 1, 2 * size]))
    result = SMO(rule).minimize(program, rng.standard_normal(size))
    assert result.success
    assert np.all((program.lower <= result.x) & (result.x <= program.upper))
    assert_allclose(program.a @ result.x, program.b, atol=1e-11)
    assert gap(program, result.x) < 1e-7 * size
    assert_allclose(result.fun, program.value(result.x), rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("rule", RULES)
def test_an_equality_without_bounds_has_its_closed_form(rule):
    rng = np.random.default_rng(0)
    root, c, a = rng.standard_normal((20, 6)), rng.standard_normal(6), rng.uniform(0.5, 2, 6)
    system = np.block([[root.T @ root, a[:, None]], [a, 0]])
    result = SMO(rule).minimize(QuadraticProgram(root.T @ root, c, a=a, b=2))
    assert_allclose(result.x, np.linalg.solve(system, [*-c, 2])[:6], atol=1e-7)


@pytest.mark.parametrize("rule", RULES)
def test_a_box_without_an_equality(rule):
    rng = np.random.default_rng(0)
    A, y = rng.standard_normal((30, 8)), rng.standard_normal(30)
    result = SMO(rule).minimize(QuadraticProgram(A.T @ A, -A.T @ y, lower=0), bounds=(None, 0.1))
    assert_allclose(result.x, lsq_linear(A, y, (0, 0.1), "bvls").x, atol=1e-8)


def test_a_linear_program():
    result = SMO().minimize(QuadraticProgram(np.zeros((3, 3)), [3, 1, 2], 0, 0.6, [1, 1, 1], 1))
    assert_allclose(result.x, [0, 0.6, 0.4])


@pytest.mark.parametrize("Q", [np.zeros((2, 2)), np.ones((2, 2))])
@pytest.mark.parametrize("a", [None, [1, 1]])
def test_an_unbounded_program_is_named(Q, a):
    with pytest.warns(ConvergenceWarning, match="unbounded"):
        assert not SMO().minimize(QuadraticProgram(Q, [1, -1], a=a)).success


@pytest.mark.parametrize("a", [[1, 1], [0, 0]])
def test_infeasible_constraints_are_refused(a):
    with pytest.raises(ValueError, match="infeasible"):
        SMO().minimize(QuadraticProgram(np.eye(2), [0, 0], 0, 1, a, 3))


def test_another_objective_is_sent_to_another_solver():
    with pytest.raises(ValueError, match="GradientDescent"):
        SMO().minimize(LeastSquares(np.eye(2), [1, 2]))


def test_the_record_and_the_callback_follow_each_step():
    program, seen = random_program(np.random.default_rng(1), 12, 20), []
    solver = SMO("kkt_max_step", record=True, callback=lambda state: seen.append(state.x))
    result = solver.minimize(program)
    assert_array_equal(result.history.x, [*seen, result.x])
    assert_allclose(result.history.fun, [program.value(x) for x in result.history.x])
    assert (np.diff(result.history.x, axis=0) != 0).sum(1).max() == 2
