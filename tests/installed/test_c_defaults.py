"""The C ABI's estimators fit what their Python namesakes fit. It is called through ctypes."""

import ctypes
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import is_classifier
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

import pyoptim

LIBRARY = ctypes.CDLL(str(Path(pyoptim.get_include()).with_name("lib") / "libpyoptim.so"))
X, CLASSES = load_wine(return_X_y=True)
X = np.ascontiguousarray(scale(X))
PREDICTIONS, DECISION_VALUES, PROBABILITIES = range(3)


class Matrix(ctypes.Structure):
    _fields_ = (
        ("rows", ctypes.c_int64),
        ("columns", ctypes.c_int64),
        ("values", ctypes.c_void_p),
        ("layout", ctypes.c_int32),
        ("precision", ctypes.c_int32),
        ("indices", ctypes.c_void_p),
        ("offsets", ctypes.c_void_p),
    )


def call(name, *arguments):
    error = ctypes.create_string_buffer(512)
    assert LIBRARY[f"pyoptim_{name}"](*arguments, error) == 0, error.value


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *(
            (name, {})
            for name in ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM", "LinearRegression")
        ),
        *((name, {}) for name in ("LogisticRegression", "Lasso", "ElasticNet")),
        ("SVC", {"kernel": "poly", "degree": 2, "coef0": 1.0, "gamma": 0.2, "C": 0.1}),
        ("LogisticRegression", {"l1_ratio": 1.0, "C": 0.1, "fit_intercept": False}),
        ("ElasticNet", {"alpha": 0.1, "l1_ratio": 0.2, "positive": True}),
        ("LinearSVC", {"tol": 1e-12}),
        ("LinearSVC", {"penalty": "l1", "tol": 1e-12}),
        ("LinearSVR", {"epsilon": 0.3, "tol": 1e-12}),
        ("SGDClassifier", {"shuffle": False}),
        ("SGDRegressor", {"shuffle": False, "loss": "huber"}),
    ],
    ids=str,
)
def test_the_same_settings_give_the_same_model(name, settings, classes):
    estimator = getattr(pyoptim, name)(**settings)
    y = 10.0 * (CLASSES % classes) - 5
    weights = 1.0 + np.arange(len(X)) % 3
    estimator.fit(X, y, sample_weight=weights)

    options, model = ctypes.c_void_p(), ctypes.c_void_p()
    call("options_new", ctypes.byref(options))
    for key, value in settings.items():
        if isinstance(value, str):
            call("set_text", options, key.encode(), value.encode())
        else:
            call("set_number", options, key.encode(), ctypes.c_double(value))
    matrix = ctypes.byref(Matrix(*X.shape, X.ctypes.data))
    summary = np.empty(128)  # room for a pyoptim_summary
    results = ctypes.byref(model), summary.ctypes
    call("fit", name.encode(), matrix, y.ctypes, weights.ctypes, options, *results)

    wanted = {PREDICTIONS: estimator.predict(X)}
    if is_classifier(estimator) or name == "OneClassSVM":
        wanted[DECISION_VALUES] = estimator.decision_function(X)
    if name == "LogisticRegression":
        wanted[PROBABILITIES] = estimator.predict_proba(X)
    for what, values in wanted.items():
        found = np.empty(values.shape)
        call("predict", model, what, matrix, found.ctypes, ctypes.c_int64(found.size), None)
        assert_allclose(found, values, atol=1e-4)
    assert LIBRARY.pyoptim_model_free(model) == LIBRARY.pyoptim_options_free(options) == 0
