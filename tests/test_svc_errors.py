import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from svm_truth import KERNELS, blobs, small_data

from pyoptim import SMO, SVC

X, y, _ = small_data()


def spoiled(array, value):
    array = np.array(array, dtype=float)
    array.flat[7] = value
    return array


@pytest.mark.parametrize(
    ("data", "labels", "words"),
    [
        (spoiled(X, np.nan), y, "NaN at row 2, column 1"),
        (sp.csr_array(spoiled(X, -np.inf)), y, "infinity at row 2, column 1"),
        (X, spoiled(y, np.nan), "NaN"),
        (X, spoiled(y, 0.5), "continuous"),
        (X, np.ones(60), "got 1 class"),
        (X, y[:-1], "inconsistent numbers of samples"),
        (X, np.c_[y, y], "1d array"),
        (X, None, "requires y"),
        (X[:0], y[:0], "0 sample"),
        (X[:, :0], y, "0 feature"),
        (X[:, 0], y, "2D array"),
        (X * 1j, y, "Complex"),
        (X * 1e200, y, "overflows"),
    ],
)
@pytest.mark.parametrize("gamma", ["scale", 1.0])
def test_bad_data_is_named(data, labels, words, gamma):
    with pytest.raises(ValueError, match=words):
        SVC(gamma=gamma).fit(data, labels)


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        (spoiled(np.ones(60), -1), "negative"),
        (spoiled(np.ones(60), np.nan), "NaN"),
        (np.zeros(60), "zero for all"),
        (np.ones(59), "shape"),
        (y > 0, "got 1 class"),
    ],
)
def test_bad_weights_are_named(weights, words):
    with pytest.raises(ValueError, match=words):
        SVC().fit(X, y, weights)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("C", 0),
        ("C", np.nan),
        ("C", "1"),
        ("kernel", "gauss"),
        ("degree", 1.5),
        ("gamma", -1),
        ("coef0", np.inf),
        ("tol", 0),
        ("cache_size", 0),
        ("class_weight", "even"),
        ("class_weight", {1: -1}),
        ("class_weight", {7: 1}),
        ("max_iter", -2),
        ("decision_function_shape", "ova"),
        ("n_jobs", 0),
        ("max_time", -1),
        ("callback", 3),
        ("solver", "smo"),
    ],
)
def test_bad_parameters_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        SVC(**{name: value}).fit(X, y)


def test_a_bad_solver_setting_is_named():
    with pytest.raises(ValueError, match=r"'selection' parameter of SMO .* 'kkt_random'"):
        SVC(solver=SMO("best")).fit(X, y)


@pytest.mark.parametrize(
    ("kernel", "data", "words"),
    [
        ("precomputed", X, "square"),
        ("precomputed", sp.csr_array(X @ X.T), "Sparse"),
        ("precomputed", np.triu(X @ X.T), "symmetric"),
        ("precomputed", spoiled(X @ X.T, np.nan), "NaN"),
        (lambda A, B: A @ (B + 1).T, X, "symmetric"),
        (lambda A, B: A @ B.T * np.nan, X, "NaN"),
        (lambda A, B: A, X, "shape"),
    ],
)
def test_bad_kernel_matrices_are_named(kernel, data, words):
    with pytest.raises(ValueError, match=words):
        SVC(kernel=kernel).fit(data, y)


def test_a_malformed_sparse_matrix_is_refused():
    data = sp.csr_array(X)
    data.indices[100] = 99
    with pytest.raises(ValueError, match="malformed"):
        SVC(gamma=1).fit(data, y)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("rows", "density"), [(60, 1), (1500, 1), (1500, 0.1)])
def test_bad_queries_are_named(kernel, rows, density):
    data, labels = blobs(rows, 40, density=density)
    model = SVC(kernel=kernel).fit(data, labels)
    for value, words in [(np.nan, "NaN"), (np.inf, "infinity")]:
        with pytest.raises(ValueError, match=words):
            model.predict(spoiled(data, value))
    with pytest.raises(ValueError, match="39 features"):
        model.predict(data[:, 1:])


def test_a_failed_fit_keeps_the_last_model():
    frame = pd.DataFrame(X, columns=list("abc"))
    model = SVC().fit(frame, y)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(pd.DataFrame(spoiled(X[:, :2], np.nan), columns=list("xy")), y)
    assert pickle.dumps(model) == before
    assert_array_equal(model.feature_names_in_, list("abc"))
    assert not hasattr(model.fit(X, y), "feature_names_in_")


def test_a_callable_kernel_checks_feature_names():
    frame = pd.DataFrame(X, columns=list("abc"))
    model = SVC(kernel=lambda A, B: np.asarray(A) @ np.asarray(B).T).fit(frame, y)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[list("cba")])


def test_a_variance_that_underflows_is_named():
    with pytest.raises(ValueError, match="underflows"):
        SVC().fit(X * 1e-170, y)


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, np.float32])
@pytest.mark.parametrize(("change", "words"), [(1e-3, r"K\[290, 7\]"), (np.inf, "infinity")])
def test_one_wrong_entry_of_a_kernel_matrix_is_found(form, change, words):
    rows = np.random.default_rng(0).normal(size=(301, 3))
    K = np.exp(-((rows[:, None] - rows) ** 2).sum(axis=2))
    K[290, 7] += change
    with pytest.raises(ValueError, match=words):
        SVC(kernel="precomputed").fit(form(K), rows[:, 0] > 0)
