"""Logistic regression and the linear SVMs reach their optima, and say truly how near they are."""

import numpy as np
import pytest
import scipy.sparse as sp
from linear_truth import (
    CLASSIFIERS,
    KINKED,
    MODELS,
    ROUNDING,
    assert_optimal,
    make,
    objective_and_gap,
    sample,
)
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets, linear_model, svm
from sklearn.exceptions import ConvergenceWarning

from pyoptim import SVC, SVR, LinearSVR, LogisticRegression

SHAPES = {
    "tall": {"rows": 3000, "columns": 12},
    "square": {"rows": 120, "columns": 110},
    "wide": {"rows": 50, "columns": 1500},
    "tall-sparse": {"rows": 2000, "columns": 100, "density": 0.08},
    "wide-sparse": {"rows": 400, "columns": 3000, "density": 0.01},
}


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", MODELS)
def test_any_tol_is_reached_on_any_shape(name, shape, fit_intercept):
    X, y = sample(name, **SHAPES[shape])
    stored = sp.csr_array(X) if "sparse" in shape else X
    for tol in (1e-4, 1e-12):
        assert_optimal(make(name, tol=tol, fit_intercept=fit_intercept).fit(stored, y), X, y)


@pytest.mark.parametrize("shape", ["tall", "wide", "wide-sparse"])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_several_classes(name, shape):
    X, y = sample(name, classes=4, **SHAPES[shape])
    stored = sp.csr_array(X) if "sparse" in shape else X
    model = make(name, tol=1e-10, class_weight={0: 3.0, 2: 0.5}).fit(stored, y)
    assert_optimal(model, X, y)
    assert (model.coef_.shape, model.intercept_.shape) == ((4, X.shape[1]), (4,))


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("name", MODELS)
def test_the_optimality_is_the_duality_gap(name, fit_intercept):
    X, y = sample(name, 400, 20, classes=3)
    for tol in (1e-2, 1e-5):
        model = make(name, tol=tol, fit_intercept=fit_intercept).fit(X, y)
        gap = objective_and_gap(model, X, y)[1]
        assert_allclose(model.result_.optimality, gap, rtol=0.05, atol=ROUNDING)
    assert ("dual" in model.result_) == (name in KINKED)


@pytest.mark.parametrize("data", ["breast_cancer", "wine", "digits"])
@pytest.mark.parametrize("name", MODELS)
def test_defaults_converge_on_unscaled_data(name, data):
    X, y = getattr(datasets, f"load_{data}")(return_X_y=True)
    assert_optimal(make(name).fit(X, y), X, y, rounding=1e-9)


@pytest.mark.parametrize("name", MODELS)
def test_a_tol_below_rounding_names_the_floor(name):
    X, y = sample(name, 300, 10)
    with pytest.warns(ConvergenceWarning, match="floor"):
        model = make(name, tol=1e-60).fit(X, y)
    assert model.result_.status == 4
    assert objective_and_gap(model, X, y)[1] < 1e-12


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("l1_ratio", "solver"), [(0, "newton-cholesky"), (0.5, "saga"), (1, "saga")]
)
def test_logistic_regression_agrees_with_scikit_learn(l1_ratio, solver, classes):
    X, y = sample("logistic", 150, 8, classes)
    y, weights = np.array(["c", "a", "b"])[y], np.arange(150) % 3 + 0.5
    shared = {"C": 0.1, "l1_ratio": l1_ratio, "class_weight": "balanced", "solver": solver}
    ours = LogisticRegression(tol=1e-13, **shared).fit(X, y, weights)
    theirs = linear_model.LogisticRegression(tol=1e-11, max_iter=10**5, random_state=0, **shared)
    theirs.fit(X, y, weights)
    assert_array_equal(ours.classes_, theirs.classes_)
    assert_array_equal(ours.coef_ == 0, theirs.coef_ == 0)
    assert ours.n_iter_.shape == theirs.n_iter_.shape
    for attribute in ("coef_", "intercept_"):
        assert_allclose(getattr(ours, attribute), getattr(theirs, attribute), atol=2e-6)
    for method in ("decision_function", "predict_proba", "predict_log_proba"):
        assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_an_infinite_c_drops_the_penalty(classes):
    X, y = sample("logistic", 300, 4, classes)
    ours = LogisticRegression(C=np.inf, tol=1e-13).fit(X, y)
    theirs = linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    assert_allclose(ours.coef_, theirs.fit(X, y).coef_, atol=1e-5)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-5)


@pytest.mark.parametrize(
    "intercept", [{"intercept_scaling": 1}, {"intercept_scaling": 3.0}, {"fit_intercept": False}]
)
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", [name for name in MODELS if "logistic" not in name])
def test_the_svms_agree_with_liblinear(name, classes, intercept):
    X, y = sample(name, 150, 8, classes)
    ours = make(name, C=0.3, tol=1e-13, **intercept)
    if name in CLASSIFIERS:
        ours.set_params(class_weight={0: 2.0, 1: 0.7})
    theirs = getattr(svm, type(ours).__name__)(tol=1e-9, max_iter=10**6, random_state=0)
    names = {"C", "loss", "penalty", "epsilon", "class_weight", *intercept} & vars(theirs).keys()
    theirs.set_params(**{name: getattr(ours, name) for name in names})
    assert_allclose(ours.fit(X, y).coef_, theirs.fit(X, y).coef_, atol=5e-6, strict=True)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=5e-6, strict=True)
    assert type(ours.n_iter_) is int


@pytest.mark.parametrize(("name", "kernel_machine"), [("hinge", SVC()), ("svr", SVR(epsilon=0.1))])
def test_a_free_intercept_gives_the_linear_kernels_model(name, kernel_machine):
    X, y = sample(name, 200, 5)
    ours = make(name, tol=1e-13).fit(X + 3, y)
    theirs = kernel_machine.set_params(kernel="linear", tol=1e-9).fit(X + 3, y)
    assert_allclose(ours.coef_.ravel(), theirs.coef_.ravel(), atol=1e-5)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-4)
    assert_allclose(ours.result_.dual @ (X + 3), ours.coef_, atol=1e-5)


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("name", MODELS)
def test_standardize_is_a_fit_on_scaled_columns(name, storage):
    X, y = sample(name, 200, 6, density=0.4)
    X *= np.logspace(-3, 3, 6)
    ours = make(name, standardize=True, tol=1e-13).fit(storage(X), y)
    scaled = make(name, tol=1e-13).fit(X / X.std(axis=0), y)
    assert_allclose(ours.coef_ * X.std(axis=0), scaled.coef_, atol=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", [name for name in MODELS if name not in KINKED])
def test_a_penalty_factor_of_zero_frees_its_feature(name, classes):
    X, y = sample(name, 200, 5, classes)
    model = make(name, C=1e-3, tol=1e-10, penalty_factor=[0, 1, 2, 0.5, 1]).fit(X, y)
    assert_optimal(model, X, y)
    assert np.abs(model.coef_[..., 0]).max() > 1e-3


def test_rows_on_a_plane_leave_no_loss():
    X, _ = sample("svr")
    model = LinearSVR(C=100, tol=1e-12).fit(X, X @ [1, -2, 0] + 5)
    assert_allclose([*model.coef_, *model.intercept_], [1, -2, 0, 5], atol=1e-9)


def test_elastic_net_weights_are_as_exact_when_the_first_column_is_unpenalised():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 30)) + 2 * rng.normal(size=(400, 1))
    y = X @ rng.normal(size=30) + 3 * rng.normal(size=400) > 0
    model = LogisticRegression(C=0.1, l1_ratio=0.5, penalty_factor=np.arange(30) > 0)
    coef = model.fit(X, y).coef_
    assert_allclose(coef, model.set_params(tol=1e-12).fit(X, y).coef_, atol=2e-4)
