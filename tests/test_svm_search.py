import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, GroupKFold, ShuffleSplit, TimeSeriesSplit
from svm_truth import blobs, data_for

from pyoptim import SVC, SVCCV, SVR, SVRCV

CS, GAMMAS = [10, 0.1, 1], [0.3, "scale"]


def assert_same_search(ours, theirs, X):
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    for name, values in theirs.cv_results_.items():
        if name.startswith("param_"):
            assert_array_equal(ours.cv_results_[name], values)
        elif name.endswith("test_score"):
            assert_allclose(ours.cv_results_[name], values, atol=1e-5)
    assert (ours.best_params_, ours.best_index_) == (theirs.best_params_, theirs.best_index_)
    assert_allclose(ours.best_score_, theirs.best_score_, atol=1e-5)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    assert_array_equal(ours.best_estimator_.predict(X), theirs.predict(X))


@pytest.mark.parametrize(
    ("classes", "search", "options"),
    [
        (2, {}, {}),
        (2, {"scoring": "roc_auc", "cv": ShuffleSplit(3, random_state=0)}, {"kernel": "poly"}),
        (3, {"scoring": "f1_macro", "cv": TimeSeriesSplit(3)}, {"class_weight": "balanced"}),
        (3, {"scoring": lambda model, X, y: model.decision_function(X).std()}, {}),
        (2, {"cv": [(np.arange(900) % 600, np.arange(600, 900))]}, {"kernel": rbf_kernel}),
    ],
)
def test_a_search_gives_what_grid_search_does(classes, search, options):
    X, y = blobs(900, 6, classes)
    ours = SVCCV(Cs=CS, gammas=GAMMAS, tol=1e-8, **search, **options).fit(X, y)
    theirs = GridSearchCV(SVC(tol=1e-8, **options), {"C": CS, "gamma": GAMMAS}, **search).fit(X, y)
    assert_same_search(ours, theirs, X)
    assert ours.score(X, y) == theirs.score(X, y)


@pytest.mark.parametrize("storage", [sp.csr_array, pd.DataFrame, rbf_kernel])
def test_a_regression_search_with_weights_and_groups(storage):
    X, y = data_for(SVR(), 300, 4)
    X = storage(X)
    given = {"sample_weight": 1.0 + np.arange(300) % 3, "groups": np.arange(300) % 7}
    options = {"tol": 1e-8, "kernel": "precomputed" if storage is rbf_kernel else "rbf"}
    grid = {"C": CS, "gamma": [0.3], "epsilon": [0.01, 0.2]}
    ours = SVRCV(Cs=CS, gammas=[0.3], epsilons=[0.01, 0.2], cv=GroupKFold(3), **options)
    theirs = GridSearchCV(SVR(**options), grid, cv=GroupKFold(3))
    assert_same_search(ours.fit(X, y, **given), theirs.fit(X, y, **given), X)


def test_default_grids_follow_the_scale_of_the_data():
    X, y = data_for(SVR(), 200, 3)
    plain, scaled = SVRCV().fit(X, y), SVRCV(tol=1).fit(1e4 * X, 1e3 * y)
    assert plain.best_score_ > 0.6
    assert_allclose(
        scaled.cv_results_["mean_test_score"], plain.cv_results_["mean_test_score"], atol=0.01
    )
    assert len(SVCCV(kernel="linear").fit(X, y > 0.5).cv_results_["params"]) == 4


def test_threads_change_no_bit_and_a_pickle_keeps_the_search():
    X, y = blobs(1200, 130, 3)
    one, three = (
        SVCCV(Cs=CS, gammas=[0.01, 0.003], n_jobs=n, cache_size=3).fit(X, y) for n in (1, 3)
    )
    loaded = pickle.loads(pickle.dumps(three))
    assert_array_equal(loaded.cv_results_["mean_test_score"], one.cv_results_["mean_test_score"])
    assert_array_equal(loaded.decision_function(X), one.decision_function(X))


def test_a_search_by_probabilities_on_a_data_frame():
    X, y = blobs(300, 3)
    frame = pd.DataFrame(X, columns=list("abc"))
    model = SVCCV(probability=True, scoring="neg_log_loss").fit(frame, y)
    assert -0.4 < model.best_score_ < 0
    assert model.predict_proba(frame).shape == (300, 2)


def test_folds_that_fall_short_are_reported():
    with pytest.warns(ConvergenceWarning) as caught:
        SVCCV(Cs=[1], gammas=[1], max_iter=3).fit(*blobs(100, 3))
    assert "5 of 5 cross-validation fits" in str(caught[0].message)


@pytest.mark.parametrize(
    ("name", "value"),
    [("Cs", []), ("Cs", 10), ("Cs", [1, -1]), ("gammas", ["big"]), ("scoring", ["f1"])],
)
def test_bad_grids_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        SVCCV(**{name: value}).fit(*blobs(50, 2))


def test_tiny_targets_are_fitted_as_well_as_any():
    X, y = data_for(SVR(), 200, 3)
    assert_allclose(SVRCV().fit(X, 1e-6 * y).best_score_, SVRCV().fit(X, y).best_score_, atol=0.01)


def test_a_scorer_sees_the_callers_frame_and_series():
    X, y = blobs(90, 3)
    frame = pd.DataFrame(X, columns=list("abc"), index=np.arange(90) + 100)

    def scorer(model, X, y):
        assert_array_equal(X.index, y.index)
        return model.score(X[["a", "b", "c"]], y)

    found = SVCCV(scoring=scorer).fit(frame, pd.Series(y, frame.index))
    assert found.best_score_ == SVCCV().fit(X, y).best_score_


def test_a_fold_that_cannot_be_used_is_named():
    X, halves = blobs(20, 2)[0], [(np.arange(10), np.arange(10, 20))]
    with pytest.raises(ValueError, match="Fold 0 of cv trains on one class"):
        SVCCV(cv=halves).fit(X, np.arange(20) < 10)
    with pytest.raises(ValueError, match="Fold 0 of cv has no"):
        SVCCV(cv=halves).fit(X, np.arange(20) % 2, np.arange(20) < 10)
