"""LinearRegression as an estimator: conventions, storage, threads and errors."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn.linear_model
from least_squares_truth import noisy_problem
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import parametrize_with_checks
from storage import untidy

from pyoptim.linear_model import LinearRegression


@parametrize_with_checks([LinearRegression(), LinearRegression(fit_intercept=False, tol=1e-10)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("targets", [(), (1,), (3,)])
@pytest.mark.parametrize("shape", [(40, 5), (6, 11)])
def test_attributes_match_scikit_learn(shape, targets, fit_intercept):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=shape), rng.normal(size=(shape[0], *targets))
    weights = 5.0 * (np.arange(shape[0]) % 3)
    ours = LinearRegression(fit_intercept=fit_intercept).fit(X, y, weights)
    theirs = sklearn.linear_model.LinearRegression(fit_intercept=fit_intercept).fit(X, y, weights)
    for name in ("coef_", "intercept_", "rank_", "singular_", "n_features_in_"):
        assert np.shape(getattr(ours, name)) == np.shape(getattr(theirs, name))
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-12)
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-12)
    assert set(theirs.get_params()) <= set(ours.get_params())


@pytest.mark.parametrize("shape", [(50, 4), (5, 12)])
@pytest.mark.parametrize(
    "store",
    [
        np.asfortranarray,
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: X[::-1].copy()[::-1],
        lambda X: X.astype(np.float32),
        lambda X: X.astype(int),
        np.ndarray.tolist,
        pd.DataFrame,
        sp.csc_matrix,
        lambda X: sp.csr_array(X, dtype=np.float32),
        lambda X: untidy(X, np.int64),
    ],
)
def test_storage_does_not_change_the_model(store, shape):
    X, y = noisy_problem(*shape)
    X = np.rint(3 * X)
    wanted = LinearRegression().fit(X, y)
    model = LinearRegression().fit(store(X), y)
    assert_allclose(model.coef_, wanted.coef_, atol=1e-12)
    assert_allclose(wanted.predict(store(X)), X @ wanted.coef_ + wanted.intercept_, atol=1e-12)


def test_data_is_neither_copied_nor_changed():
    X, y = noisy_problem(20_000, 50)
    X = X.astype(np.float32)
    before = X.copy(), y.copy()
    tracemalloc.start()
    LinearRegression(copy_X=False).fit(X, y, np.arange(len(y))).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4
    assert_array_equal(X, before[0])
    assert_array_equal(y, before[1])


def test_sparse_data_too_large_to_be_dense():
    size = 300_000
    y = np.random.default_rng(0).normal(size=size)
    model = LinearRegression().fit(2 * sp.eye_array(size, format="csr"), y)
    assert_allclose(model.coef_, (y - y.mean()) / 2, atol=1e-11)


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("gap", [1, 1e-6, 0])
@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("shape", [(9000, 30), (700, 400), (120, 2500)])
def test_threads_do_not_change_a_bit(shape, store, gap, positive):
    X, y = noisy_problem(*shape)
    X[abs(X) < 1.5] = 0
    X[:, 1] = X[:, 0] + gap * X[:, 1]
    dense_or_tall = store is np.asarray or shape[0] > shape[1]
    if dense_or_tall:
        X[1] = X[0] + gap * X[1]
    positive = positive and dense_or_tall
    one, *others = (
        LinearRegression(n_jobs=n, positive=positive).fit(store(X), y) for n in (1, 2, 5)
    )
    for other in others:
        assert_array_equal(other.coef_, one.coef_)
        assert other.intercept_ == one.intercept_


def test_a_pickle_keeps_the_singular_values_but_not_the_factor():
    X, y = noisy_problem(300, 200)
    stored = pickle.dumps(LinearRegression().fit(X, y))
    assert len(stored) < 8 * 200 * 5
    model = pickle.loads(stored)
    assert_allclose(model.singular_, np.linalg.svd(X - X.mean(axis=0), compute_uv=False))
    assert_array_equal(model.predict(X), LinearRegression().fit(X, y).predict(X))


def with_value(array, value):
    changed = np.array(array, dtype=float)
    changed.flat[7] = value
    return changed


X, Y = noisy_problem(20, 3)


@pytest.mark.parametrize(
    ("options", "arguments", "words"),
    [
        ({}, (with_value(X, np.nan), Y), "NaN at row 2, column 1"),
        ({}, (sp.csr_array(with_value(X, np.inf)), Y), "infinity at row 2, column 1"),
        ({}, (with_value(X, np.nan), Y, np.arange(20) != 2), "NaN at row 2"),
        ({}, (X, with_value(Y, np.nan)), "y contains NaN at row 7"),
        ({}, (X, np.c_[Y, with_value(Y, np.inf)]), "y contains infinity"),
        ({}, (X, Y[1:]), "inconsistent numbers of samples"),
        ({}, (X, ["a"] * 20), "could not convert"),
        ({}, (X, Y, with_value(np.ones(20), -1)), "negative"),
        ({}, (X, Y, np.zeros(20)), "zero for all rows"),
        ({}, (1e-200 * X, 1e200 * Y), "overflows"),
        ({"tol": -1}, (X, Y), "'tol' parameter"),
        ({"tol": 1}, (X, Y), "'tol' parameter"),
        ({"positive": "yes"}, (X, Y), "'positive' parameter"),
        ({"positive": True}, (sp.csr_array(X.T), Y[:3]), "needs dense data"),
    ],
)
def test_a_refused_fit_names_the_cause_and_keeps_the_last_one(options, arguments, words):
    model = LinearRegression().fit(X[:, :2], Y)
    coef, singular = model.coef_, model.singular_
    with pytest.raises(ValueError, match=words):
        model.set_params(**options).fit(*arguments)
    assert model.coef_ is coef
    assert model.singular_ is singular
    assert model.n_features_in_ == 2


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
def test_queries_must_be_finite_even_under_a_zero_coefficient(store):
    model = LinearRegression().fit(X * [1, 0, 1], Y)
    with pytest.raises(ValueError, match="infinity at row 2, column 1"):
        model.predict(store(with_value(X, np.inf)))
