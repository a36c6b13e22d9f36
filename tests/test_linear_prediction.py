"""The predictor that all linear estimators share, and the encoding of their labels."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from storage import wide_indices

from pyoptim import _core
from pyoptim._controls import Controls
from pyoptim._inputs import as_matrix
from pyoptim._labels import encode_labels

FORMS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "backwards": lambda X: np.asfortranarray(X[:, ::-1])[:, ::-1],
    "csr": sp.csr_array,
    "csr64": wide_indices,
}


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_and_shape_gives_numpys_answer(form, dtype):
    rng = np.random.default_rng(0)
    for rows, columns, outputs in [
        (1, 9, 1),
        (5000, 3, 1),
        (1500, 77, 3),
        (700, 40, 11),
        (3, 5, 2100),
    ]:
        X = (rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < 0.6)).astype(dtype)
        weights, intercepts = rng.normal(size=(outputs, columns)), rng.normal(size=outputs)
        call = as_matrix(FORMS[form](X)), weights, intercepts
        scores = _core.linear_scores(*call, Controls(1))
        assert_allclose(scores, X.astype(float) @ weights.T + intercepts, atol=1e-12)
        assert_array_equal(scores, _core.linear_scores(*call, Controls(3)))
        full = np.hstack([np.zeros_like(scores), scores]) if outputs == 1 else scores
        assert_allclose(
            _core.linear_probabilities(*call, Controls(2)), softmax(full, 1), rtol=1e-12
        )
        assert_array_equal(_core.linear_classes(*call, Controls(2)).ravel(), full.argmax(1))


@pytest.mark.parametrize(("rows", "outputs"), [(2, 3), (5000, 3), (2500, 9), (30_000, 9)])
def test_weights_beyond_the_cache_on_sparse_rows(rows, outputs):
    rng = np.random.default_rng(0)
    X = sp.random_array((rows, 50_001), density=1.5e-4, format="csr", rng=rng)
    weights, intercepts = rng.normal(size=(outputs, X.shape[1])), rng.normal(size=outputs)
    call, wanted = (as_matrix(X), weights, intercepts), X @ weights.T + intercepts
    scores = _core.linear_scores(*call, Controls(1))
    assert_allclose(scores, wanted, atol=1e-12)
    assert_array_equal(scores, _core.linear_scores(*call, Controls(3)))
    assert_allclose(_core.linear_probabilities(*call, Controls(1)), softmax(wanted, 1), rtol=1e-12)


def test_terms_that_overflow_both_ways_are_refused():
    with pytest.raises(ValueError, match="row 1 is NaN"):
        _core.linear_classes(np.array([[1, 1], [1e308, 5e307]]), [4.0, -4.0], [0.0], Controls(1))


def test_probabilities_survive_extreme_scores():
    X = np.array([[-700.0], [1e308]])
    found = _core.linear_probabilities(X, [1.0], [0.0], Controls(1))
    assert_allclose(found, [[1, np.exp(-700)], [0, 1]], rtol=1e-14)
    found = _core.linear_probabilities(X, [[9.0], [0.0], [-9.0]], np.zeros(3), Controls(1))
    assert_array_equal(found, [[0, 0, 1], [1, 0, 0]])


@pytest.mark.parametrize("outputs", [1, 5])
@pytest.mark.parametrize("form", FORMS)
def test_infinity_is_refused_even_under_a_zero_weight(form, outputs):
    X = np.ones((30, 4))
    X[17, 2] = np.inf
    model = np.zeros((outputs, 4)), np.zeros(outputs)
    with pytest.raises(ValueError, match="infinity at row 17, column 2"):
        _core.linear_scores(as_matrix(FORMS[form](X)), *model, Controls(1))


@pytest.mark.parametrize(
    ("part", "value", "words"),
    [("indices", 3, "column 3"), ("indices", -1, "column -1"), ("indptr", 9, "out of order")],
)
def test_a_malformed_sparse_matrix_is_refused(part, value, words):
    X = sp.csr_array(np.eye(3))
    getattr(X, part)[1] = value
    with pytest.raises(ValueError, match=words):
        _core.linear_scores(as_matrix(X), np.ones(3), [0.0], Controls(1))


@pytest.mark.parametrize(
    "y",
    [
        np.array([True, False, True]),
        np.array([1.0, -1.0, 1.0], np.float32),
        np.tile(np.array([127, -128, 0], np.int8), 100),
        np.array([3, 1, 2, 1], np.uint64),
        np.array([2**63 + 1, 2**63, 5], np.uint64),
        np.array([4.0, 2.0, 7.0, 2.0, 4.0, 7.0]),
        np.array([0, 10**9, 5]),
        np.array(["b", "a", "c"]),
    ],
)
def test_labels_are_encoded_as_a_sort_would(y):
    for found, wanted in zip(encode_labels(y), np.unique(y, return_inverse=True), strict=True):
        assert_array_equal(found, wanted, strict=True)


@pytest.mark.parametrize("y", [[0, 0.5, 1], [0.5, 1.5], [0, 1, np.nan], [0, np.inf], [2, 2]])
def test_what_are_not_labels_is_refused(y):
    with pytest.raises(ValueError, match=r"continuous|NaN|infinity|1 class"):
        encode_labels(np.array(y))
