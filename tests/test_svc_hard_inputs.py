"""Inputs that break other libraries."""

import warnings

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from svm_truth import assert_exact, blobs, dense, small_data

from pyoptim import SVC

X, y, _ = small_data()
STORAGES = [np.asarray, sp.csr_matrix]


def values(data, labels=y, weights=None, queries=None, **options):
    model = SVC(**{"tol": 1e-9, **options}).fit(data, labels, weights)
    return model.decision_function(data if queries is None else queries)


def test_identical_rows_with_opposite_labels():
    data, labels = np.vstack([X, X]), np.r_[y, -y]
    model = SVC().fit(data, labels)
    assert_exact(model, data, labels)
    assert_allclose(model.result_.fun, -120)


def test_a_hard_margin_on_separable_classes():
    model = SVC(kernel="linear", C=np.inf, tol=1e-9).fit([[0, 0], [2, 0], [3, 5]], [0, 1, 1])
    assert_allclose([*model.coef_[0], *model.intercept_], [1, 0, -1], atol=1e-9)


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


def test_constant_features():
    assert_array_equal(
        SVC().fit(np.full((9, 2), 0.1), [0] * 3 + [1] * 6).predict([[0.1, 0.1]]), [1]
    )


def test_three_billion_columns():
    data = sp.csr_array((X.ravel(), np.tile([5, 2**31, 3 * 10**9], 60), np.arange(0, 181, 3)))
    assert_allclose(values(data, gamma=0.3), values(X, gamma=0.3), atol=1e-8)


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
