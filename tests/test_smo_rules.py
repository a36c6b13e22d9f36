import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from svm_truth import assert_exact, blobs, pair_problems, small_data

from pyoptim import SMO, SVC

RULES = ["second_order", "max_violating_pair", "kkt_max_step", "kkt_random"]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("rows", "classes", "kernel"), [(80, 3, "linear"), (900, 2, "rbf")])
def test_every_rule_reaches_the_same_optimum(rule, rows, classes, kernel):
    X, y = blobs(rows, 5, classes)
    model = SVC(kernel=kernel, tol=1e-7, solver=SMO(selection=rule), random_state=0).fit(X, y)
    assert_exact(model, X, y)
    assert_allclose(
        model.result_.fun, SVC(kernel=kernel, tol=1e-8).fit(X, y).result_.fun, rtol=1e-8
    )


def textbook_steps(K, y, C, steps):
    """The heuristic as taught, in alpha, g(x), E and the threshold b."""
    alpha, b = np.zeros(len(y)), 0.0
    for _ in range(steps):
        E = K @ (alpha * y) + b - y
        breach = np.maximum(
            np.where(alpha < C, -y * E, -np.inf), np.where(alpha > 0, y * E, -np.inf)
        )
        pairs = (
            (i, j)
            for i in np.argsort(-breach, kind="stable")
            for j in np.argsort(-np.abs(E[i] - E), kind="stable")
            if i != j
        )
        for i, j in pairs:
            fixed = alpha[j] + y[i] * y[j] * alpha[i]
            low, high = (fixed - C, fixed) if y[i] == y[j] else (fixed, fixed + C)
            free = alpha[j] + y[j] * (E[i] - E[j]) / (K[i, i] + K[j, j] - 2 * K[i, j])
            step = np.clip(free, max(low, 0), min(high, C)) - alpha[j]
            if abs(step) > 1e-12:
                break
        alpha[[i, j]] = (alpha[[i, j]] + [-y[i] * y[j] * step, step]).round(14)
        thresholds = {k: y[k] - K[k] @ (alpha * y) for k in (i, j)}
        inside = [b for k, b in thresholds.items() if 0 < alpha[k] < C]
        b = np.mean(inside or list(thresholds.values()))
    return alpha * y


@pytest.mark.parametrize("steps", [1, 2, 5, 12])
def test_kkt_max_step_takes_the_steps_of_the_textbook(steps):
    X, y, _ = small_data()
    X, y = X[np.argsort(y, kind="stable")], np.sort(y)
    with pytest.warns(ConvergenceWarning):
        model = SVC(C=2, gamma=0.5, max_iter=steps, solver=SMO("kkt_max_step")).fit(X, y)
    _, sign, coef, _ = next(pair_problems(model, y))
    assert model.n_iter_[0] == steps
    assert_allclose(coef, textbook_steps(rbf_kernel(X, gamma=0.5), sign, 2, steps), atol=1e-10)


def test_kkt_random_follows_its_seed():
    X, y, _ = small_data()
    a, b, c = (SVC(solver=SMO("kkt_random", random_state=s)).fit(X, y) for s in (0, 0, 1))
    assert_array_equal(a.result_.history.fun, b.result_.history.fun)
    assert not np.array_equal(a.result_.history.fun, c.result_.history.fun)


def test_a_setting_given_to_the_solver_wins():
    X, y, _ = small_data()
    model = SVC(tol=0.5, max_iter=1, solver=SMO(tol=1e-9, max_iter=-1))
    assert clone(model).fit(X, y).result_.optimality <= 1e-9
    assert model.set_params(solver__tol=None).fit(X, y).result_.optimality > 1e-3
