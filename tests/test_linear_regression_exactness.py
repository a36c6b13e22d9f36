"""LinearRegression against exact answers, by each of its methods."""

import numpy as np
import pytest
import scipy.linalg
import scipy.optimize
import scipy.sparse as sp
from least_squares_truth import exact_fit, noisy_problem
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from pyoptim.linear_model import LinearRegression

storages = pytest.mark.parametrize("store", [np.asarray, sp.csr_array], ids=["dense", "sparse"])


def assert_exact(X, y, store=np.asarray, weights=None, rtol=1e-12, atol=0, **options):
    model = LinearRegression(**options).fit(store(X), y, weights)
    coef, intercept, rank = exact_fit(X, y, weights, model.fit_intercept)
    assert_allclose(model.coef_, coef, rtol=rtol, atol=atol)
    assert_allclose(model.intercept_, intercept, rtol=rtol, atol=atol)
    assert getattr(model, "rank_", rank) == rank
    assert model.result_.success
    return model


@storages
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("shape", [(30, 4), (7, 6), (6, 6), (5, 9), (1, 3), (3, 1)])
def test_shortest_minimiser(shape, weighted, fit_intercept, store):
    X, y = noisy_problem(*shape)
    X = np.where(X > -0.3, X, 0).round(2)
    weights = np.arange(1, len(y) + 1) % 4 if weighted else None
    assert_exact(X, y, store, weights, rtol=1e-10, atol=1e-11, fit_intercept=fit_intercept)


@storages
@pytest.mark.parametrize(("degree", "method"), [(3, "Cholesky"), (8, "QR"), (10, "QR")])
@pytest.mark.parametrize("noise", [0, 1e4])
def test_polynomials_keep_their_digits(degree, method, noise, store):
    rng = np.random.default_rng(degree)
    X = np.linspace(3, 9, 40)[:, None] ** np.arange(1, degree + 1)
    y = 1 + X.sum(axis=1) + noise * rng.normal(size=40)
    model, (coef, _, rank) = LinearRegression().fit(store(X), y), exact_fit(X, y)
    # A stable solver errs by condition * eps. Refining in twice the precision squares that.
    eps, spreads = np.finfo(float).eps, X.std(axis=0)
    bound = 4 * eps + (np.linalg.cond((X - X.mean(axis=0)) / spreads) * eps) ** 2
    assert abs((model.coef_ - coef) * spreads).max() <= bound * abs(coef * spreads).max()
    assert model.rank_ == rank
    assert method in model.result_.message


@storages
@pytest.mark.parametrize(("degree", "rtol"), [(2, 1e-11), (4, 1e-8), (9, 1e-11)])
def test_repeating_rows_a_thousand_times_keeps_the_answer(degree, rtol, store):
    X = np.linspace(1, 9, 25)[:, None] ** np.arange(1, degree + 1)
    y = X.sum(axis=1) + noisy_problem(25, 1)[1]
    model = LinearRegression().fit(store(np.tile(X, (1000, 1))), np.tile(y, 1000))
    assert_allclose(model.coef_, exact_fit(X, y)[0], rtol=rtol)


@storages
@pytest.mark.parametrize("offset", [1e4, 1e8, 1e12])
@pytest.mark.parametrize("shape", [(60, 3), (4, 7)])
def test_offsets_cost_no_digits(shape, offset, store):
    X, y = noisy_problem(*shape)
    assert_exact(X + offset, y + offset, store, rtol=1e-10)


@storages
@pytest.mark.parametrize(
    "scales", [[1e-12, 1, 1e12], [1e-200, 1e200, 1], [1e-300] * 3, [1e300] * 3]
)
def test_column_scales_do_not_lower_the_rank(scales, store):
    X, y = noisy_problem(20, 3)
    assert assert_exact(X * scales, y, store).rank_ == 3


@storages
@pytest.mark.parametrize("scales", [[1, 1, 1, 1, 1], [2**30, 2**-30, 2**29, 1, 2**-20]])
def test_dependent_columns_share_their_weight(scales, store):
    X, y = noisy_problem(30, 3)
    X = np.rint(8 * X)
    X = np.column_stack([X[:, 0], X[:, 1], X[:, 0], X[:, 2], 3 * X[:, 2]]) * scales
    assert assert_exact(X, y, store, rtol=1e-10).rank_ == 3


@storages
def test_one_hot_columns_need_no_qr(store):
    rng = np.random.default_rng(0)
    X = np.hstack([np.eye(size)[rng.integers(size, size=200)] for size in (2, 3, 6)])
    model = assert_exact(X, rng.normal(size=200), store, rtol=1e-11)
    assert "Cholesky" in model.result_.message


def test_a_repeated_column_among_ill_conditioned_ones():
    X = np.arange(1.0, 31)[:, None] ** [1, 2, 3, 4, 5, 6, 7, 8, 3]
    model = assert_exact(X, noisy_problem(30, 1)[1], rtol=1e-6)
    assert "QR" in model.result_.message


@storages
def test_wide_with_repeated_rows_that_disagree(store):
    X, y = noisy_problem(6, 9)
    X[4] = X[1]
    assert_exact(X.round(2), y, store, rtol=1e-9)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_repeated_rows_of_a_wide_problem_need_no_qr(fit_intercept):
    X, y = noisy_problem(8, 10)
    X = np.rint(8 * X)
    X[4], X[6], X[7] = X[1], X[1], (X[0] + X[2]) / 2
    model = assert_exact(X, y, weights=np.arange(1, 9), rtol=1e-11, fit_intercept=fit_intercept)
    assert "rows" in model.result_.message


def test_ill_conditioning_that_no_pivot_shows():
    size, sine = 70, 0.96
    kahan = np.eye(size) - np.sqrt(1 - sine**2) * np.triu(np.ones((size, size)), 1)
    kahan *= sine ** np.arange(size)[:, None] * (1 + 1e-7) ** -np.arange(size)[:, None]
    X = np.linalg.qr(noisy_problem(300, size)[0])[0] @ kahan
    model = LinearRegression(fit_intercept=False).fit(X, X.sum(axis=1))
    assert np.linalg.cond(X) > 1e8
    assert_allclose(model.coef_, 1, rtol=np.linalg.cond(X) * 1e-15)


def test_wide_with_columns_of_very_different_scales():
    X, y = noisy_problem(5, 7)
    assert_exact(X.round(2) * 10.0 ** np.array([9, -3, 0, 6, -9, 3, -6]), y, rtol=1e-9)


@storages
@pytest.mark.parametrize("value", [0, 0.1, 1e9 / 7])
def test_a_constant_column_gets_no_weight(value, store):
    X, y = noisy_problem(50, 3)
    X[:, 1] = value
    assert assert_exact(X, y, store, np.linspace(0.1, 2, 50)).coef_[1] == 0


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_columns_that_differ_only_by_rounding_are_dependent(dtype):
    celsius, y = noisy_problem(500, 1)
    X = np.hstack([celsius, celsius + 273.15, 1.8 * celsius + 32]).astype(dtype)
    model = LinearRegression().fit(X, y)
    slope = np.polyfit(celsius[:, 0], y, 1)[0]
    assert model.rank_ == 1
    assert_allclose(
        model.coef_, slope * np.array([1, 1, 1.8]) / 5.24, rtol=1e3 * np.finfo(dtype).eps
    )


def test_tol_sets_the_rank():
    X, y = noisy_problem(40, 3)
    X[:, 2] = X[:, 0] + 1e-9 * X[:, 2]
    assert assert_exact(X, y, rtol=1e-10).rank_ == 3
    cut = LinearRegression(tol=1e-6).fit(X, y)
    assert cut.rank_ == 2
    assert_allclose(cut.coef_, exact_fit(X[:, [0, 1, 0]], y)[0], rtol=1e-7)


def test_weights_of_very_different_sizes():
    X, y = noisy_problem(12, 4)
    assert_exact(X, y, weights=1e150 * np.array([1e12] * 2 + [1] * 10), rtol=1e-9)


@pytest.mark.parametrize("shape", [(300, 7), (700, 130), (900, 420), (130, 700), (420, 1100)])
@pytest.mark.parametrize("nearly_dependent", [False, True])
def test_larger_problems_agree_with_lapack(shape, nearly_dependent):
    X, y = noisy_problem(*shape)
    if nearly_dependent:
        vectors = X.T if shape[0] > shape[1] else X
        vectors[3] = vectors[0] + 1e-5 * vectors[3]
    targets = np.column_stack([y, y[::-1]])
    model = LinearRegression().fit(X, targets)
    coef, _, rank, values = scipy.linalg.lstsq(X - X.mean(0), targets - targets.mean(0), cond=1e-12)
    assert ("QR" in model.result_.message) == nearly_dependent
    assert_allclose(model.coef_, coef.T, atol=1e-8 * abs(coef).max())
    assert model.rank_ == rank
    assert_allclose(model.singular_, values, rtol=1e-8, atol=1e-11)
    errors = np.mean((model.predict(X) - targets) ** 2, axis=0).sum()
    assert model.result_.fun == pytest.approx(errors, rel=1e-8, abs=1e-12)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("shape", [(80, 30), (31, 30), (400, 120), (20, 45)])
def test_positive_agrees_with_nnls(shape, fit_intercept):
    X, y = noisy_problem(*shape)
    X = (X + X[:, :1]) * np.geomspace(0.01, 100, shape[1])
    weights, targets = np.linspace(0.5, 2, len(y)), np.column_stack([y, -y])
    model = LinearRegression(positive=True, fit_intercept=fit_intercept).fit(X, targets, weights)

    def prepared(values):
        centred = values - fit_intercept * np.average(values, axis=0, weights=weights)
        return (centred.T * np.sqrt(weights)).T

    assert model.coef_.min() == 0
    for coef, target in zip(model.coef_, targets.T, strict=True):
        wanted = scipy.optimize.nnls(prepared(X), prepared(target))[0]
        assert_allclose(prepared(X) @ coef, prepared(X) @ wanted, atol=1e-9)
        if shape[0] > shape[1]:
            assert_allclose(coef, wanted, rtol=1e-8)


@storages
def test_positive_is_exact_on_its_support(store):
    X = np.linspace(1, 2, 30)[:, None] ** np.arange(1, 8)
    y = X @ [3, 0, 2, 0, 0, 1, 0.5] - 4
    model = LinearRegression(positive=True).fit(store(X), y)
    support = model.coef_ > 0
    assert model.coef_.min() >= 0
    assert_allclose(model.coef_[support], exact_fit(X[:, support], y)[0], rtol=1e-9, atol=1e-12)
    assert_allclose(model.predict(X), y, rtol=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_positive_does_not_fit_rounding_in_columns_that_cancel(seed):
    X, y = noisy_problem(12, 5, seed)
    X = np.rint(4 * X)
    X[:, 2] = -X[:, 0] - 64 * X[:, 1]
    weights = np.resize([0.37, 100, 2], 12)
    model = LinearRegression(positive=True, fit_intercept=False).fit(X, y, weights)
    # The first three reach any point of their plane, as two of them would with free weights.
    basis = X[:, [0, 1, 3, 4]]
    best = scipy.optimize.lsq_linear(
        basis * np.sqrt(weights)[:, None],
        y * np.sqrt(weights),
        ([-np.inf, -np.inf, 0, 0], np.inf),
        "bvls",
    )
    assert_allclose(model.predict(X), basis @ best.x, atol=1e-10)


def test_positive_with_nothing_to_gain():
    X, _ = noisy_problem(50, 2)
    model = LinearRegression(positive=True).fit(X, 7 - X.sum(axis=1))
    assert_array_equal(model.coef_, 0)
    assert model.intercept_ == pytest.approx(7 - X.sum(axis=1).mean())


def many_sparse_columns(scales=1.0):
    """Return a problem whose residual is orthogonal to every column, and its solution."""
    rng = np.random.default_rng(0)
    half = sp.random_array((9000, 2100), density=0.004, format="csr", random_state=rng)
    X = sp.csr_array(sp.vstack([half, half]).multiply(scales))
    coef, noise = rng.normal(size=2100) / scales, rng.normal(size=9000)
    return X, X @ coef + 5 + np.r_[noise, -noise], coef


@pytest.mark.parametrize("spread", [1, 1e4])
def test_many_sparse_columns_are_solved_iteratively(spread):
    X, y, coef = many_sparse_columns(np.geomspace(1 / spread, spread, 2100))
    model = LinearRegression().fit(X, y)
    assert "conjugate gradients" in model.result_.message
    assert not hasattr(model, "rank_")
    assert not hasattr(model, "singular_")
    assert_allclose(model.coef_, coef, rtol=1e-7)
    assert model.intercept_ == pytest.approx(5, rel=1e-9)


def test_wide_sparse_data_gets_the_shortest_solution_iteratively():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2500)) * (rng.random((200, 2500)) < 0.05) * np.linspace(1, 9, 2500)
    X[:, 3], X[:, 4] = 1e8 + rng.normal(size=200), 0.3
    X[7] = X[8]
    y, weights = rng.normal(size=200), rng.integers(3, size=200)
    weights[7:9] = 1, 2
    model = LinearRegression().fit(sp.csr_array(X), y, weights)
    rows, targets = np.repeat(X - X[0], weights, axis=0), np.repeat(y, weights)
    wanted = scipy.linalg.lstsq(rows - rows.mean(axis=0), targets - targets.mean(), cond=1e-10)[0]
    assert "conjugate gradients" in model.result_.message
    assert_allclose(model.coef_, wanted, atol=1e-11)


def test_tol_stops_an_iterative_solve():
    X, y, _ = many_sparse_columns()
    tight, loose = (LinearRegression(tol=tol).fit(X, y).result_ for tol in (None, 1e-4))
    assert tight.optimality <= 1e-13 < loose.optimality <= 1e-4
    assert loose.nit < tight.nit


def test_an_iterative_solve_that_falls_short_says_so():
    X, y = noisy_problem(60, 80)
    X = np.geomspace(1, 1e-9, 60)[:, None] * X
    X = np.linalg.qr(noisy_problem(60, 60, seed=1)[0])[0] @ X
    with pytest.warns(ConvergenceWarning, match="dense array"):
        assert not LinearRegression().fit(sp.csr_array(X), y).result_.success
