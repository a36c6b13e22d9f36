"""Linear models on a cluster, against closed forms and the local fit."""

import dask.array as da
import numpy as np
import pytest
from cluster_tools import Killer, by_label, regression, uneven
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_diabetes
from sklearn.exceptions import ConvergenceWarning
from svm_truth import blobs

from pyoptim import (
    LinearRegression,
    LinearSVC,
    LinearSVR,
    LogisticRegression,
    SGDClassifier,
    SGDRegressor,
)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("options", [{}, {"fit_intercept": False}, {"positive": True}], ids=str)
def test_least_squares_equals_the_local_fit(client, sparse, options):
    X, y, weights = regression(density=0.4)
    Y = np.column_stack([y, X[:, 4] - y])
    model = LinearRegression(**options).fit(uneven(X, sparse), da.from_array(Y, 300), weights)
    local = clone(model).fit(X, Y, weights)
    for name in ("coef_", "intercept_", "rank_", "singular_"):
        assert_allclose(getattr(model, name), getattr(local, name), rtol=1e-11, atol=1e-12)
    assert model.result_.fun == pytest.approx(local.result_.fun, rel=1e-11)


@pytest.mark.parametrize(("dtype", "offset"), [(np.float64, 1e8), (np.float32, 10)])
def test_least_squares_with_an_offset_and_dependent_columns(client, dtype, offset):
    X, y, _ = regression()
    X = (np.column_stack([X, X[:, 0] + X[:, 1], np.ones(len(X))]) + offset).astype(dtype)
    model, local = (
        LinearRegression().fit(da.from_array(X, (50, -1)), y),
        LinearRegression().fit(X, y),
    )
    assert model.rank_ == 8
    assert_allclose(model.coef_, local.coef_, atol=1e-6)
    assert_allclose(model.predict(X), local.predict(X), atol=1e-5)


def test_least_squares_does_not_square_the_condition_number(client):
    X = np.vander(np.linspace(0, 1, 400), 11)[:, :-1]
    model = LinearRegression().fit(uneven(X), X.sum(axis=1))
    assert_allclose(model.coef_, 1, atol=1e-7)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(class_weight="balanced"),
        LogisticRegression(C=0.05, l1_ratio=1, standardize=True),
        LinearSVC(),
        LinearSVC(loss="hinge"),
        LinearSVR(epsilon=0.05),
    ],
    ids=repr,
)
def test_newton_reaches_the_local_optimum(client, model, sparse):
    X, y, weights = regression(density=0.4)
    if is_classifier(model):
        X, y = by_label(*blobs(1000, 8, classes=3 if sparse else 2, density=0.4))
    model = clone(model).set_params(tol=1e-8).fit(uneven(X, sparse), y, weights)
    local = clone(model).fit(X, y, weights)
    assert model.result_.success
    assert model.result_.fun == pytest.approx(local.result_.fun, rel=2e-8)
    assert_allclose(model.coef_, local.coef_, atol=2e-3)
    if "dual" in local.result_:
        assert_allclose(model.result_.dual @ X, model.coef_, atol=2e-3)


def test_hessian_products_serve_wide_data(client):
    X, y = blobs(300, 4000, density=0.005)
    model = LogisticRegression(tol=1e-8).fit(uneven(X, sparse=True), y)
    assert model.result_.fun == pytest.approx(clone(model).fit(X, y).result_.fun, rel=2e-8)


@pytest.mark.parametrize(
    ("model", "round_number"),
    [(LogisticRegression(tol=1e-10), 2), (LinearSVC(loss="hinge", tol=1e-10), 6)],
)
def test_newton_outlives_a_worker(client, model, round_number):
    X, y = blobs(3000, 10)
    killer = Killer(client, round_number)
    local = clone(model).fit(X, y)
    model.set_params(callback=killer).fit(uneven(X), y)
    assert killer.struck
    assert model.result_.fun == pytest.approx(local.result_.fun, rel=2e-10)


@pytest.mark.parametrize("model", [LogisticRegression(), SGDClassifier()], ids=repr)
def test_max_time(client, model):
    X, y = blobs(1000, 10)
    with pytest.warns(ConvergenceWarning, match="time"):
        model.set_params(max_time=1e-6).fit(uneven(X), y)


def test_partial_fit_takes_the_chunks_in_turn(client):
    X, y, _ = regression()
    streamed, local = SGDRegressor(shuffle=False), SGDRegressor(shuffle=False)
    for _ in range(2):
        streamed.partial_fit(da.from_array(X, (400, -1)), y)
        for start in range(0, 1000, 400):
            local.partial_fit(X[start : start + 400], y[start : start + 400])
    assert_allclose(streamed.coef_, local.coef_, rtol=1e-12)
    assert streamed.t_ == local.t_


def test_sgd_nears_the_optimum_and_reports_its_objective(client):
    X, y, weights = regression()
    model = SGDRegressor(penalty=None, random_state=0, n_iter_no_change=2)
    model.fit(uneven(X, sparse=True), y, sample_weight=weights)
    assert model.result_.fun == pytest.approx(np.mean(weights * (model.predict(X) - y) ** 2) / 2)
    assert_allclose(model.coef_, LinearRegression().fit(X, y, weights).coef_, atol=0.03)


@pytest.mark.parametrize("options", [{}, {"tol": None, "max_iter": 10}], ids=str)
def test_sgd_does_not_stop_in_the_noise_of_its_steps(client, options):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    model = SGDRegressor(penalty=None, random_state=2, **options)
    model.fit(da.from_array(X, (150, -1)), y)
    least = np.mean((LinearRegression().fit(X, y).predict(X) - y) ** 2) / 2
    assert model.result_.fun < 1.02 * least


def test_sgd_is_not_misled_by_chunks_of_one_class(client):
    X, y = by_label(*blobs(20_000, 5))
    model = SGDClassifier(loss="log_loss", max_iter=2, tol=None, random_state=0)
    model.fit(da.from_array(X, (5000, -1)), y)
    assert model.score(X, y) > LogisticRegression().fit(X, y).score(X, y) - 0.03
