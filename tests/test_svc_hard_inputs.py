"""Inputs that break other libraries."""

import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from svm_truth import assert_exact, blobs, dense, small_data, svc_truth

from pyoptim import SVC

X, y, _ = small_data()
STORAGES = [np.asarray, sp.csr_matrix]


def values(data, labels=y, weights=None, queries=None, **options):
    model = SVC(**{"tol": 1e-9, **options}).fit(data, labels, weights)
    return model.decision_function(data if queries is None else queries)


def test_two_rows_under_a_huge_polynomial():
    data = np.array([[1, 99999], [2, 99999.0]])
    found = values(data, [-1, 1], kernel="poly", degree=2, gamma="auto", tol=1e-3)
    assert_allclose(found, [-1, 1], atol=1e-3)


@pytest.mark.parametrize("rows", [60, 2000])
def test_large_features_under_a_linear_kernel(rows):
    data, labels = (X, y) if rows == 60 else blobs(rows, 3)
    model = SVC(kernel="linear", max_iter=2000 * rows).fit(data * 1e4, labels)
    assert model.result_.success
    assert svc_truth(model, data * 1e4, labels)[0] <= model.tol


def test_identical_rows_with_opposite_labels():
    data, labels = np.vstack([X, X]), np.r_[y, -y]
    model = SVC().fit(data, labels)
    assert_exact(model, data, labels)
    assert_allclose(model.result_.fun, -120)


@pytest.mark.parametrize("rows", [60, 1500])
def test_a_kernel_that_is_not_positive_definite(rows):
    data, labels = blobs(rows, 3)
    assert_exact(SVC(kernel="sigmoid", gamma=5, coef0=-1, C=100).fit(data, labels), data, labels)


@pytest.mark.parametrize(("kernel", "rows"), [("linear", 60), ("linear", 1500), ("rbf", 60)])
def test_a_hard_margin_on_classes_that_overlap(kernel, rows):
    data, labels = blobs(rows, 3, noise=1)
    data, labels = np.vstack([data, data[:1]]), np.r_[labels, 1 - labels[0]]
    with pytest.warns(ConvergenceWarning, match="unbounded"):
        model = SVC(kernel=kernel, C=np.inf).fit(data, labels)
    assert np.isfinite(model.decision_function(data)).all()


def test_a_hard_margin_on_separable_classes():
    model = SVC(kernel="linear", C=np.inf, tol=1e-9).fit([[0, 0], [2, 0], [3, 5]], [0, 1, 1])
    assert_allclose([*model.coef_[0], *model.intercept_], [1, 0, -1], atol=1e-9)


def test_rows_of_weight_zero():
    weights = np.r_[np.zeros(20), np.ones(40)]
    model = SVC(kernel="linear", tol=1e-9).fit(X, y, weights)
    assert_array_equal(X[model.support_], model.support_vectors_)
    assert model.support_.min() >= 20
    given = values(X @ X.T, y, weights, kernel="precomputed")
    assert_allclose(given, model.decision_function(X), atol=1e-7)


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("absent", [0, 1, 2])
def test_a_class_of_weight_zero(absent, storage):
    data, labels = load_iris(return_X_y=True)
    kept = labels != absent
    model = SVC(class_weight="balanced").fit(storage(data), labels, kept * 1.0)
    expected = SVC(class_weight="balanced").fit(data[kept], labels[kept]).predict(data)
    assert_array_equal(model.classes_, [0, 1, 2])
    assert_array_equal(model.predict(storage(data)), expected)
    assert_array_equal(model.decision_function(data).argmax(1), expected)


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_integer_weights_act_as_repeats(class_weight, storage):
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    repeats = storage(X.repeat(weights, 0)), y.repeat(weights)
    found = values(storage(X), y, weights, class_weight=class_weight)
    assert_allclose(found, values(*repeats, queries=X, class_weight=class_weight), atol=1e-7)


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "linear"])
def test_a_large_offset(kernel, storage):
    assert_allclose(values(storage(X + 1e8), kernel=kernel), values(X, kernel=kernel), atol=1e-5)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_extreme_scales_beyond_float32(scale):
    data, labels = blobs(1000, 4)
    assert_allclose(values(data * scale, labels), values(data, labels), atol=1e-7)


@pytest.mark.parametrize("column", [X[:, 1] * 1e10, X[:, 1] + 1e10])
def test_one_column_that_swamps_gamma(column):
    frame = pd.DataFrame({"a": X[:, 0], "stamp": column, "c": X[:, 2]})
    with pytest.warns(UserWarning, match=r"column 1 \('stamp'\)"):
        SVC().fit(frame, y)


@pytest.mark.parametrize("rows", [60, 1500])
def test_a_large_c_with_a_small_gamma(rows):
    data, labels = blobs(rows, 3)
    assert_exact(SVC(C=1e5, gamma=1e-3).fit(data, labels), data, labels)


def test_a_polynomial_that_overflows():
    with pytest.raises(ValueError, match="overflow"):
        SVC(kernel="poly", degree=30, gamma=1).fit(X * 1e6, y)
    with pytest.raises(ValueError, match="overflow"):
        SVC(kernel="poly").fit(X, y).predict(X * 1e120)


def test_constant_features():
    assert_array_equal(
        SVC().fit(np.full((9, 2), 0.1), [0] * 3 + [1] * 6).predict([[0.1, 0.1]]), [1]
    )


def test_sparse_input_with_wide_indices():
    data = sp.csr_matrix(X)
    data.indices, data.indptr = data.indices.astype(np.int64), data.indptr.astype(np.int64)
    assert_allclose(values(data), values(X), atol=1e-8)


def test_three_billion_columns():
    data = sp.csr_array((X.ravel(), np.tile([5, 2**31, 3 * 10**9], 60), np.arange(0, 181, 3)))
    assert_allclose(values(data, gamma=0.3), values(X, gamma=0.3), atol=1e-8)


def test_unsorted_repeated_and_read_only_sparse_entries():
    halves = np.hstack([X[:, ::-1], X]).ravel() / 2
    data = sp.csr_matrix((halves, np.tile([2, 1, 0, 0, 1, 2], 60), np.arange(0, 361, 6)))
    arrays = data.data, data.indices, data.indptr
    before = [array.copy() for array in arrays]
    for array in arrays:
        array.flags.writeable = False
    assert_allclose(values(data), values(X), atol=1e-8)
    for now, then in zip((data.data, data.indices, data.indptr), before, strict=True):
        assert_array_equal(now, then)


def test_dense_and_sparse_queries_on_either_fit():
    sparse = sp.csr_array(X)
    assert_allclose(values(X, queries=sparse), values(sparse, queries=X), atol=1e-8)


def unaligned(data):
    packed = np.zeros(data.shape, dtype=[("flag", "u1"), ("value", "f8")])
    packed["value"] = data
    return packed["value"]


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a.astype(np.float32),
        lambda a: a.astype(np.float16),
        lambda a: a.astype(">f8"),
        lambda a: a.astype(np.int8),
        lambda a: a.astype(bool),
        lambda a: a.repeat(2, 1)[:, ::2],
        lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
        np.asfortranarray,
        np.ndarray.tolist,
        unaligned,
        pd.DataFrame,
        sp.csc_array,
        sp.coo_matrix,
        lambda a: sp.csr_array(a, dtype=np.float32),
    ],
)
def test_every_storage_gives_the_same_model(convert):
    data = (np.random.default_rng(0).random((60, 7)) < 0.5) * 1.0
    assert_allclose(values(convert(data)), values(data), atol=1e-8)


def test_a_memory_mapped_array(tmp_path):
    np.save(tmp_path / "X.npy", X)
    assert_array_equal(values(np.load(tmp_path / "X.npy", mmap_mode="r")), values(X))


@pytest.mark.parametrize("dtype", [int, object])
def test_a_class_for_each_row(dtype):
    labels = np.arange(47_000) if dtype is int else np.arange(47_000).astype(str).astype(object)
    with warnings.catch_warnings(action="ignore"), pytest.raises(ValueError, match="47000 classes"):
        SVC().fit(np.zeros((47_000, 1)), labels)


def test_many_small_classes():
    data = np.repeat(np.arange(150.0), 2)[:, None]
    model = SVC(gamma=1).fit(data, data[:, 0])
    assert_array_equal(model.predict(data), data[:, 0])
    assert dense(model.dual_coef_).shape[0] == 149
