"""Hashed features, which leave most columns empty, and dense data with very few rows."""

import warnings

import numpy as np
import pytest
import scipy.sparse as sp
from linear_truth import assert_optimal, objective_and_gap, sample
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from svm_truth import svm_truth

import pyoptim as po

WIDTH = 60_000
USED = np.sort(np.random.default_rng(0).choice(WIDTH, 50, replace=False))


def hashed(classes=3, dtype=np.float64):
    """The same rows over the used columns alone and over all, and what to predict."""
    rng = np.random.default_rng(1)
    few = sp.random_array((300, len(USED)), density=0.2, format="csr", dtype=dtype, rng=rng)
    wide = sp.csr_array((few.data, USED[few.indices], few.indptr), (300, WIDTH))
    scores = few @ rng.normal(size=(len(USED), 3)) + 0.3 * rng.normal(size=(300, 3))
    return few, wide, scores[:, :classes].argmax(axis=1) if classes else scores[:, 0]


MODELS = [
    po.LinearRegression(),
    po.LogisticRegression(tol=1e-10),
    po.LogisticRegression(l1_ratio=0.5, standardize=True, tol=1e-10),
    po.LogisticRegressionCV(Cs=[0.1, 10], scoring="neg_log_loss", tol=1e-10),
    po.LinearSVC(loss="hinge", tol=1e-12),
    po.LinearSVR(tol=1e-12),
    po.SGDClassifier(learning_rate="constant", average=True, random_state=0),
    po.SGDRegressor(learning_rate="invscaling", penalty="l1", random_state=0),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_empty_columns_change_nothing(model, dtype):
    few, wide, y = hashed(3 if is_classifier(model) else 0, dtype)
    expected, found = (clone(model).fit(X, y) for X in (few, wide))
    assert_allclose(found.coef_[..., USED], expected.coef_, atol=1e-6)
    assert not np.delete(found.coef_, USED, axis=-1).any()
    assert_allclose(found.intercept_, expected.intercept_, atol=1e-6)


def test_penalty_factors_and_a_warm_start_keep_their_columns():
    few, wide, y = hashed()
    factors = 0.1 + np.random.default_rng(2).random(WIDTH)
    expected = po.LogisticRegression(penalty_factor=factors[USED], tol=1e-10).fit(few, y)
    found = po.LogisticRegression(penalty_factor=factors, tol=1e-10, warm_start=True).fit(wide, y)
    assert_allclose(found.coef_[:, USED], expected.coef_, atol=1e-7)
    assert found.fit(wide, y).result_.nit <= 2 < expected.result_.nit


def test_an_averaged_fit_goes_on_as_a_stream():
    few, wide, y = hashed(0)
    model = po.SGDRegressor(learning_rate="constant", average=True, random_state=0)
    expected, found = (clone(model).fit(X, y).partial_fit(X, y) for X in (few, wide))
    assert_allclose(found.coef_[USED], expected.coef_, rtol=1e-9)


def test_an_error_names_the_callers_column():
    _, wide, y = hashed()
    wide.data[wide.indices == USED[7]] *= 1e200
    with pytest.raises(ValueError, match=f"column {USED[7]} "):
        po.LogisticRegression(standardize=True).fit(wide, y)


def few_rows():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(40, 3000)) + rng.normal(size=(40, 3)) @ rng.normal(size=(3, 3000)) + 2
    return X, X[:, 0] - 2 + rng.normal(size=40)


@pytest.mark.parametrize("C", [1e-4, 1])
@pytest.mark.parametrize("kind", ["SVC", "SVR"])
def test_few_rows_give_the_kernel_machines_model_in_few_steps(kind, C):
    X, y = few_rows()
    X[5], weights = X[4], np.arange(40) % 3
    y, options = (y > 0, {"loss": "hinge"}) if kind == "SVC" else (y, {"epsilon": 0.1})
    found = getattr(po, f"Linear{kind}")(C=C, tol=1e-8, **options).fit(X, y, weights)
    expected = getattr(po, kind)(kernel="linear", C=C, tol=1e-9).fit(X, y, weights)
    assert_allclose(found.coef_.ravel(), expected.coef_.ravel(), atol=1e-6)
    assert_allclose(X.T @ found.result_.dual.ravel(), found.coef_.ravel(), atol=1e-5)
    assert_array_equal(found.result_.dual.ravel()[weights == 0], 0)
    assert found.n_iter_ < 30


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_few_rows_can_be_stopped_early(loss):
    X, y = few_rows()
    with pytest.warns(ConvergenceWarning, match="callback"):
        model = po.LinearSVC(loss=loss, tol=1e-12, callback=lambda _: True).fit(X, y > 0)
    shortfalls = (1 - np.where(y > 0, 1, -1) * model.decision_function(X)).clip(0)
    objective = (shortfalls ** (1 if loss == "hinge" else 2)).sum() + (model.coef_**2).sum() / 2
    assert_allclose(model.result_.fun, objective, rtol=1e-6)


def test_many_columns_of_tall_data_are_factored_in_blocks():
    rng = np.random.default_rng(4)
    X = rng.normal(size=(900, 420))
    for data in (X, np.column_stack([X, X[:, 0] - X[:, 1]])):
        y = data[:, 2] + rng.normal(size=900)
        model = po.LinearRegression(fit_intercept=False).fit(data, y)
        coef, _, rank, singular = np.linalg.lstsq(data, y)
        assert model.rank_ == rank == 420
        assert_allclose(model.coef_, coef, atol=1e-12)
        assert_allclose(model.singular_[:rank], singular[:rank], rtol=1e-9)


def test_a_fit_on_few_rows_that_is_cut_short_reports_the_model_it_returns():
    X, y = few_rows()
    X[5] = X[4]  # at this scale, the factor of XX' tells the two apart
    X *= 100
    for most in range(1, 8):
        model = po.LinearSVR(C=1e4, loss="squared_epsilon_insensitive", max_iter=most)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            model.fit(X, y)
        objective = 1e4 * ((y - model.predict(X)) ** 2).sum() + (model.coef_**2).sum() / 2
        assert model.n_iter_ <= most
        assert_allclose(model.result_.fun, objective, rtol=1e-9)
        assert not model.result_.success or objective < 1.0002 * 1e4 * (y[4] - y[5]) ** 2 / 2


def test_few_rows_that_their_products_cannot_tell_apart_are_solved():
    X, y = sample("svr", 33, 2500)
    X *= 1e5
    X[0] = X[1] + 1e-7
    weights = np.logspace(-4, 4, 33)
    model = po.LinearSVR(epsilon=0.1).fit(X, y, weights)
    objective, gap = objective_and_gap(model, X, y, weights)
    assert model.result_.success
    assert gap <= model.tol
    assert_allclose(model.result_.fun, objective, rtol=1e-6)


def test_a_hopeless_fit_on_few_rows_ends_by_itself():
    X, y = sample("svr", 100, 1500)
    with pytest.raises(ValueError, match="penalty is lost in the rounding"):
        po.LinearSVR(C=1e4, fit_intercept=False).fit(1e5 * X, y)
    with pytest.warns(ConvergenceWarning, match="rounding floor"):
        model = po.LinearSVR(C=1e4, fit_intercept=False, tol=1e-6).fit(X + 1e5, y)
    assert model.result_.optimality < 1e-2


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid"])
@pytest.mark.parametrize("kind", ["SVC", "NuSVR", "OneClassSVM"])
@pytest.mark.parametrize("form", [np.array, np.float32])
def test_a_kernel_on_few_rows_is_optimal_and_as_from_the_tiles(kernel, kind, form):
    X, y = few_rows()
    X[5], weights = X[4], np.arange(40.0) % 3
    X, y = form(X), np.arange(40) % 4 if kind == "SVC" else y
    model = getattr(po, kind)(kernel=kernel, gamma=3e-5, tol=1e-7)
    found, expected = (clone(model).fit(rows, y, weights) for rows in (X, sp.csr_array(X)))
    assert svm_truth(found, X, y, weights)[0] <= 1e-7
    method = "predict" if kind == "NuSVR" else "decision_function"
    assert_allclose(getattr(found, method)(X), getattr(expected, method)(X), atol=1e-5)


def test_few_rows_far_apart_keep_their_near_twins():
    X, y = few_rows()
    X = 1e4 * X
    X[20:] = X[:20] + 0.02 * np.random.default_rng(5).normal(size=(20, 3000))
    assert svm_truth(po.SVR(gamma=1, tol=1e-7).fit(X, y), X, y, np.ones(40))[0] <= 1e-7


@pytest.mark.parametrize("C", [0.01, 1, 100, 1e4])
@pytest.mark.parametrize("tol", [1e-3, 1e-9])
@pytest.mark.parametrize(
    "options",
    [{}, {"fit_intercept": False}, {"intercept_scaling": 2}, {"standardize": True}],
    ids=str,
)
def test_logistic_regression_on_far_more_columns_than_rows(C, tol, options):
    rng = np.random.default_rng(3)
    X = sp.random_array((1200, 9000), density=0.004, format="csr", rng=rng) / 3
    X = sp.vstack([X, X[:100]], format="csr")  # repeats, of which half disagree
    y, weights = rng.random(1300) < 0.3, rng.integers(3, size=1300)
    model = po.LogisticRegression(C=C, tol=tol, **options).fit(X, y, weights)
    assert_optimal(model, X, y, weights)
    assert_array_equal(model.coef_, clone(model).set_params(n_jobs=1).fit(X, y, weights).coef_)
    if C <= 1 and tol == 1e-3 and options == {"fit_intercept": False}:
        assert model.result_.nit == 1  # the dual steps have left Newton's method nothing to do


@pytest.mark.parametrize("C", [0.001, 0.1, 10])
@pytest.mark.parametrize("positives", [5, 400])
def test_dual_steps_settle_a_free_intercept(C, positives):
    X = sp.random_array((1000, 20_000), density=1.5e-3, format="csr", rng=0)
    y = np.arange(1000) < positives
    found = po.LogisticRegression(C=C).fit(X, y)
    exact = LogisticRegression(C=C, solver="newton-cg", tol=1e-12).fit(X, y)
    best = objective_and_gap(po.LogisticRegression(C=C, tol=1e-12).fit(X, y), X, y)[0]
    assert found.result_.fun <= best * (1 + 2 * found.tol**2)
    assert_allclose(found.intercept_, exact.intercept_, atol=1e-3)


@pytest.mark.parametrize("scale", [1e-80, 1e-75, 1, 1e80])
def test_iterated_least_squares_beside_empty_columns(scale):
    rows = sp.random_array((300, 2200), density=0.02, format="csr", rng=1)
    rows.resize(300, 2210)
    y = np.random.default_rng(0).normal(size=300)
    found = po.LinearRegression(fit_intercept=False).fit(sp.vstack([scale * rows] * 8), [*y] * 8)
    assert_allclose(found.coef_ * scale, np.linalg.lstsq(rows.toarray(), y)[0], atol=1e-9)
