"""Weights, scales and storage that logistic regression and the linear SVMs must get right."""

import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from every_estimator import values
from least_squares_truth import rational
from linear_truth import CLASSIFIERS, MODELS, assert_optimal, make, sample
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from pyoptim import LinearSVC, LinearSVR, LogisticRegression

every_model = pytest.mark.parametrize("name", MODELS)
every_classifier = pytest.mark.parametrize("name", CLASSIFIERS)
both_storages = pytest.mark.parametrize("storage", [np.asarray, sp.csr_array])


def tight(name, **parameters):
    return make(name, tol=1e-12, **parameters)


@every_classifier
@pytest.mark.parametrize("value", [1e100, 1e-208])
def test_an_extreme_feature_gives_the_right_weights_or_a_clear_error(name, value):
    X, y = np.array([[0], [0], [0], [value]]), np.array([0, 0, 0, 1])
    try:
        model = make(name).fit(X, y)
    except ValueError as error:
        assert "olumn 0" in str(error)  # noqa: PT017
        return
    assert_array_equal(model.predict(X), y if value > 1 else 0)


@pytest.mark.parametrize("name", ["hinge", "squared-hinge"])
@pytest.mark.parametrize("scale", [1e6, 1e10, 1e20])
def test_separable_classes_on_a_huge_scale_get_the_widest_margin_or_an_error(name, scale):
    X, _ = sample(name)
    y = X[:, 0] > 0
    widest = SVC(kernel="linear", C=1e8, tol=1e-9).fit(X, y).coef_
    try:
        found = make(name).fit(X * scale, y).coef_
    except ValueError as error:
        assert scale == 1e20
        assert "lost in the rounding" in str(error)  # noqa: PT017
        return
    assert_allclose(found * scale, widest, rtol=2e-3)


def test_a_constant_column_without_a_penalty_gets_no_weight():
    X, y = sample("logistic")
    plain = make("logistic", C=np.inf).fit(X, y)
    wider = make("logistic", C=np.inf).fit(np.c_[X, np.full(len(X), 0.1)], y)
    assert_allclose(wider.coef_, np.c_[plain.coef_, 0], rtol=1e-9)


@both_storages
@every_model
def test_integer_weights_are_repeats(name, storage):
    X, y = sample(name, classes=3)
    counts = np.arange(60) % 4
    extra = {"class_weight": "balanced"} if name in CLASSIFIERS else {}
    weighted = tight(name, standardize=True, **extra).fit(storage(X), y, counts)
    repeated = tight(name, standardize=True, **extra).fit(X.repeat(counts, 0), y.repeat(counts))
    assert_allclose(values(weighted, X), values(repeated, X), atol=1e-4)


@every_model
def test_rows_of_no_weight_count_for_nothing_however_large(name):
    X, y = sample(name)
    X[:20] *= 1e12
    weighted = tight(name).fit(X, y, np.arange(60) >= 20)
    assert_allclose(weighted.coef_, tight(name).fit(X[20:], y[20:]).coef_, atol=1e-5)


@both_storages
@every_classifier
def test_a_class_of_no_weight_is_never_predicted(name, storage):
    X, y = load_iris(return_X_y=True)
    model, kept = make(name, tol=1e-9).fit(storage(X), y, y != 1), y != 1
    assert_array_equal(model.classes_, [0, 1, 2])
    assert_array_equal(model.predict(X[kept]), y[kept])
    assert 1 not in model.predict(X)
    assert model.decision_function(X).shape == (150, 3)
    assert np.isfinite(model.coef_).all()
    assert not np.isnan(model.intercept_).any()


@every_model
@pytest.mark.parametrize(("weight", "words"), [(-1, "negative"), (np.nan, "NaN"), (0, "zero")])
def test_bad_weights_are_refused(name, weight, words):
    with pytest.raises(ValueError, match=words):
        make(name).fit(*sample(name), np.full(60, weight))


@every_classifier
def test_class_weights_that_leave_nothing_are_refused(name):
    with pytest.raises(ValueError, match="weight"):
        make(name, class_weight={0: 0, 1: 0}).fit(*sample(name))


@both_storages
@every_model
@pytest.mark.parametrize("shift", [100, 1e6])
def test_shifted_features_give_the_same_fit(name, shift, storage):
    X, y = sample(name)
    shifted = make(name, tol=1e-8).fit(storage(X + shift), y)
    assert_allclose(values(shifted, X + shift), values(tight(name).fit(X, y), X), atol=2e-3)


@both_storages
@pytest.mark.parametrize("name", ["svr", "squared-svr"])
@pytest.mark.parametrize("shift", [1000, 1e8])
def test_shifted_targets_give_the_same_fit(name, shift, storage):
    X, y = sample(name)
    shifted = make(name, tol=1e-6).fit(storage(X), y + shift)
    assert_allclose(shifted.predict(X) - shift, tight(name).fit(X, y).predict(X), atol=1e-2)


@every_model
@pytest.mark.parametrize("scales", [1e4, 1e-4, [0.01, 1, 500]])
def test_any_scale_converges(name, scales):
    X, y = sample(name)
    assert_optimal(make(name).fit(X * scales, y), X * scales, y, rounding=1e-7)


@every_model
@pytest.mark.parametrize("C", [1e-10, 1e6])
def test_any_c_converges(name, C):
    X, y = sample(name)
    assert_optimal(make(name, C=C).fit(X, y), X, y, rounding=1e-7)


@both_storages
@pytest.mark.parametrize("name", ["svr", "squared-svr"])
def test_targets_inside_the_tube_need_no_weights(name, storage):
    X, y = sample(name)[0], np.linspace(0.04, 0.16, 60)
    model = make(name).fit(storage(X), y)
    assert_allclose(model.coef_, 0, atol=1e-12)
    assert np.abs(model.predict(X) - y).max() <= 0.1 + 1e-12


@both_storages
@every_model
@pytest.mark.parametrize("standardize", [False, True])
def test_a_constant_column_gets_no_weight(name, standardize, storage):
    X, y = sample(name)
    padded = np.column_stack([X, np.full(60, 0.1), np.zeros(60)])
    model = tight(name, standardize=standardize).fit(storage(padded), y)
    assert_allclose(model.coef_[..., 3:], 0, atol=1e-5)
    plain = tight(name, standardize=standardize).fit(X, y)
    assert_allclose(values(model, padded), values(plain, X), atol=1e-4)


@every_classifier
@pytest.mark.parametrize("X", [np.ones((10, 2)), np.zeros((10, 2)), sp.csr_array((10, 2))])
def test_identical_rows_with_opposite_labels(name, X):
    y = np.arange(10) < 7
    model = make(name).fit(X, y)
    assert_optimal(model, X, y)
    assert model.predict(X).all()


def test_separable_classes_without_a_penalty_are_named():
    X, _ = sample("logistic")
    with pytest.warns(ConvergenceWarning, match="separa"):
        model = LogisticRegression(C=np.inf).fit(X, X[:, 0] > 0)
    assert model.score(X, X[:, 0] > 0) == 1


def test_repeated_columns_without_a_penalty():
    X, y = sample("logistic", 200)
    twice = LogisticRegression(C=np.inf, tol=1e-12).fit(np.hstack([X, X]), y)
    once = LogisticRegression(C=np.inf, tol=1e-12).fit(X, y)
    assert_allclose(twice.coef_[:, :3] + twice.coef_[:, 3:], once.coef_, atol=1e-4)


def test_two_points_and_a_first_label_that_is_the_largest():
    model = LogisticRegression().fit([[1], [-1]], ["z", "a"])
    assert_array_equal(model.classes_, ["a", "z"])
    assert np.all(np.diff(model.predict_proba([[-1], [0], [1]])[:, 1]) > 0)
    assert np.isfinite(model.predict_log_proba([[1e6]])).all()


def untidy(X, kind):
    """Entries backwards and split in two, with wide indices, and read-only."""
    tidy = kind(X)
    order = np.concatenate(
        [np.arange(*ends)[::-1] for ends in np.c_[tidy.indptr[:-1], tidy.indptr[1:]]]
    )
    tidy.data, tidy.indptr = (tidy.data[order] / 2).repeat(2), tidy.indptr.astype(np.int64) * 2
    tidy.indices = tidy.indices[order].repeat(2).astype(np.int64)
    for part in (tidy.data, tidy.indices, tidy.indptr):
        part.flags.writeable = False
    return tidy


@every_model
def test_every_storage_gives_the_same_model(name, tmp_path):
    X, y = sample(name, density=0.7)
    X = np.rint(3 * X)
    np.save(tmp_path / "X.npy", X)
    forms = [
        X.astype(np.float32),
        X.astype(int),
        np.asfortranarray(X),
        X.repeat(2, axis=1)[:, ::2],
        np.load(tmp_path / "X.npy", mmap_mode="r"),
        X.tolist(),
        pd.DataFrame(X),
        sp.coo_array(X),
        sp.csr_matrix(X, dtype=np.float32),
        sp.csc_matrix(X, dtype=np.float32),
        untidy(X, sp.csr_array),
        untidy(X, sp.csc_array),
    ]
    wanted = tight(name).fit(X, y)
    for form in forms:
        model = tight(name).fit(form, y)
        assert_allclose(model.coef_, wanted.coef_, atol=1e-5)
        assert_allclose(values(wanted, form), values(wanted, X), atol=1e-12)
        assert_array_equal(form.toarray() if sp.issparse(form) else form, X)
    assert_optimal(make(name).fit(X > 0, y), X > 0, y)


@pytest.mark.parametrize("storage", [np.asarray, np.asfortranarray, sp.csr_array, sp.csc_array])
def test_nan_is_refused_with_its_place(storage):
    X, y = sample("logistic")
    X[7, 2] = np.nan
    with pytest.raises(ValueError, match="NaN at row 7, column 2"):
        LogisticRegression().fit(storage(X), y)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (LinearSVC(multi_class="crammer_singer"), "'crammer_singer' is not offered"),
        (LinearSVC(penalty="l1", loss="hinge"), "Use 'squared_hinge'"),
        (LinearSVC(loss="hinge", penalty_factor=[0, 1, 1]), "penalty on every column"),
        (LinearSVC(C=np.inf), "'C' parameter"),
        (LinearSVR(epsilon=-1), "'epsilon' parameter"),
        (LogisticRegression(penalty_factor=[1, 1]), r"penalty_factor must have shape \(3,\)"),
        (LogisticRegression(penalty_factor=[1, -1, 1]), "penalty_factor must not be negative"),
        (LogisticRegression(l1_ratio=2), "'l1_ratio' parameter"),
        (LogisticRegression(max_iter=0), "'max_iter' parameter"),
        (LogisticRegression(solver="adam"), "'solver' parameter"),
    ],
)
def test_bad_parameters_are_named(model, words):
    with pytest.raises(ValueError, match=words):
        model.fit(*sample("logistic"))


@pytest.mark.parametrize("C", [10, 100, 1e4])
def test_l1_clears_weights_whose_rows_have_all_left_the_margin(C):
    X, y = load_digits(return_X_y=True)
    assert_optimal(make("squared-hinge-l1", C=C).fit(X, y), X, y, rounding=1e-6)


@pytest.mark.parametrize("storage", [sp.csr_array, sp.csc_array])
def test_l1_with_thousands_of_weights_in_several_classes(storage):
    X, y = sample("logistic", 4000, 2000, classes=4, density=0.01)
    model = make("logistic-l1", C=10).fit(storage(X), y)
    assert np.count_nonzero(model.coef_) > 3000
    assert_optimal(model, X, y, rounding=1e-9)


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_the_gap_holds_where_an_unpenalised_column_separates_some_rows(l1_ratio):
    X, y = sample("logistic")
    X[:, 2] = 0
    X[np.flatnonzero(y)[:5], 2] = 1
    result = LogisticRegression(l1_ratio=l1_ratio, penalty_factor=[1, 1, 0]).fit(X, y).result_
    # The infimum is that of the other rows alone.
    rest = X[:, 2] == 0
    least = LogisticRegression(l1_ratio=l1_ratio, tol=1e-12).fit(X[rest], y[rest]).result_.fun
    assert 0 < 1 - least / result.fun <= 1.05 * result.optimality


@pytest.mark.parametrize("epsilon", [0, 0.1])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (100, 0), (100, 10), (1000, 0)])
@pytest.mark.parametrize("shape", [(30, 30), (40, 200)])
def test_the_gap_holds_for_weights_that_interpolate(shape, scale, offset, epsilon):
    X, y = sample("svr", *shape)
    X = (X + offset) * scale
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = LinearSVR(C=1e4, epsilon=epsilon).fit(X, y)
    result = model.result_
    w, a, b = rational(model.coef_), rational(result.dual.ravel()), rational(model.intercept_)
    X, y, width = rational(X), rational(y), rational(epsilon).item()
    primal = 10_000 * np.maximum(abs(y - X @ w - b) - width, 0).sum() + w @ w / 2
    dual = a @ (y - b) - width * abs(a).sum() - (a @ X) @ (a @ X) / 2
    assert (primal - dual) / primal <= 1.05 * result.optimality + 1e-13
    assert result.success == (result.optimality <= model.tol) == (not caught)
    assert result.success or (scale * (1 + offset) >= 1000 and "rounding floor" in result.message)
