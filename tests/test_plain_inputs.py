"""Inputs that skip scikit-learn's validation must come out as it would have made them."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.utils.validation import validate_data

from pyoptim import LinearRegression
from pyoptim._inputs import ARRAY_CHECKS, check_queries, check_training_data
from pyoptim._labels import encode_labels, places_among

COUNTS = np.random.default_rng(0).integers(3, size=(12, 3))
NAMES = ["p", "q", "r"]


def frame(*dtypes, names=NAMES):
    return pd.DataFrame(COUNTS, columns=names).astype(dict(zip(names, dtypes, strict=True)))


INPUTS = {
    **{dtype: COUNTS.astype(dtype) for dtype in ("i8", "u1", "?", "f2", ">f8")},
    **{f"csr of {dtype}": sp.csr_matrix(COUNTS.astype(dtype)) for dtype in ("i8", "u1", "?")},
    "singles": frame("f4", "f4", "f4"),
    "singles and bytes": frame("f4", "i1", "?"),
    "mixed": frame("f4", "i8", "?"),
    "flags": frame("?", "?", "?"),
    "halves": frame("f2", "f2", "f2"),
    "nullable": frame("Int64", "Float64", "f8"),
    "categories": frame("category", "f8", "f8"),
    "numbered": frame("f8", "f8", "f8", names=[0, 1, 2]),
}


@pytest.mark.parametrize("name", INPUTS)
def test_values_and_attributes(name):
    X, fitted = INPUTS[name], LinearRegression()
    expected = validate_data(fitted, X, **ARRAY_CHECKS)
    trained, attributes = check_training_data(LinearRegression(), X)
    assert attributes.keys() == {key for key in vars(fitted) if key.endswith("_")}
    for key, value in attributes.items():
        assert_array_equal(value, getattr(fitted, key), strict=True)
    for found in (trained, check_queries(fitted, X)):
        assert type(found) is type(expected)
        assert found.dtype == expected.dtype
        assert (found != expected).sum() == 0


def test_names_that_differ_are_still_noticed():
    X = INPUTS["mixed"]
    named, unnamed = (LinearRegression().fit(rows, COUNTS[:, 0]) for rows in (X, COUNTS))
    with pytest.raises(ValueError, match="same order"):
        named.predict(X[["q", "p", "r"]])
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        named.predict(COUNTS)
    with pytest.warns(UserWarning, match="X has feature names"):
        unnamed.predict(X)
    with pytest.raises(TypeError, match="string names"):
        unnamed.fit(X.rename(columns={"p": 0}), COUNTS[:, 0])


def test_words_are_numbered_in_sorted_order():
    y = np.array(["b", "B", "é", "a ", "a", "b"] * 3, object)
    for found, expected in zip(encode_labels(y), np.unique(y, return_inverse=True), strict=True):
        assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("classes", [[-1, 1], ["no", "yes"], [0, 1, 5]], ids=str)
def test_streamed_labels(classes):
    known = np.array(classes)
    assert places_among(known, known[[1, 0, 1]]).tolist() == [1, 0, 1]
    for stranger in (7, np.nan, "maybe"):
        with pytest.raises(ValueError, match="not in classes"):
            places_among(known, np.array([stranger]))
