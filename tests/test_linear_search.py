"""LogisticRegressionCV against separate fits, and against scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from linear_truth import sample
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import get_scorer
from sklearn.model_selection import GroupKFold, StratifiedKFold

from pyoptim import LogisticRegression, LogisticRegressionCV

X, y = sample("logistic", 150, 12)
CS = [1.0, 0.003, 30.0, 0.03, 0.1]


@pytest.mark.parametrize("refit", [True, False])
@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss", "balanced_accuracy"])
@pytest.mark.parametrize("classes", [2, 3])
def test_it_agrees_with_scikit_learn(classes, scoring, refit):
    X, y = sample("logistic", 150, 12, classes)
    shared = {"Cs": CS, "l1_ratios": (0,), "scoring": scoring, "refit": refit, "cv": 3}
    shared.update(solver="newton-cholesky", use_legacy_attributes=False)
    if scoring == "balanced_accuracy":  # the others move with class weights in scikit-learn
        shared["class_weight"] = "balanced"
    ours = LogisticRegressionCV(tol=1e-13, **shared).fit(X, y)
    theirs = linear_model.LogisticRegressionCV(tol=1e-11, **shared).fit(X, y)
    for name in ("scores_", "C_", "l1_ratio_", "Cs_", "coefs_paths_", "coef_", "intercept_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-4, strict=True)
    assert ours.n_iter_.shape == theirs.n_iter_.shape
    assert_allclose(ours.score(X, y), theirs.score(X, y), atol=1e-6)


@pytest.mark.parametrize("storage", [np.asfortranarray, sp.csc_array])
@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss", "roc_auc"])
def test_each_candidate_is_a_fit_on_its_own_rows(scoring, storage):
    weights, groups = np.arange(150) % 4 * 0.5, np.arange(150) % 7
    shared = {"tol": 1e-12, "standardize": True, "penalty_factor": np.linspace(0, 2, 12)}
    search = LogisticRegressionCV(
        Cs=CS, l1_ratios=[1, 0.3], cv=GroupKFold(3), scoring=scoring, **shared
    ).fit(storage(X), y, weights, groups)
    for fold, (train, test) in enumerate(GroupKFold(3).split(X, y, groups)):
        for i, j in np.ndindex(2, 5):
            alone = LogisticRegression(C=CS[j], l1_ratio=[1, 0.3][i], **shared)
            alone.fit(X[train], y[train], weights[train])
            wanted = np.c_[alone.coef_, alone.intercept_]
            assert_allclose(search.coefs_paths_[fold, i, j], wanted, atol=1e-4)
            score = get_scorer(scoring)(alone, X[test], y[test], sample_weight=weights[test])
            assert_allclose(search.scores_[fold, i, j], score, atol=1e-5)
    means = search.scores_.mean(axis=0)
    assert means[[1, 0.3].index(search.l1_ratio_), CS.index(search.C_)] == means.max()
    best = LogisticRegression(C=search.C_, l1_ratio=search.l1_ratio_, **shared).fit(X, y, weights)
    assert_allclose(search.coef_, best.coef_, atol=1e-4)


@pytest.mark.parametrize("refit", [True, False])
def test_one_standard_error_takes_a_stronger_penalty(refit):
    shared = {"Cs": np.logspace(2, -2, 25), "scoring": "neg_log_loss", "refit": refit}
    search = LogisticRegressionCV(rule="1se", **shared).fit(X, y)
    scores = search.scores_[:, 0]
    means, best = scores.mean(axis=0), scores.mean(axis=0).argmax()
    within = means >= means[best] - scores[:, best].std(ddof=1) / np.sqrt(5)
    assert search.C_ == search.Cs_[within].min() < search.Cs_[best]


def test_a_row_listed_twice_counts_twice():
    train, test = np.r_[0:100, 0:30], np.arange(100, 150)
    search = LogisticRegressionCV(Cs=[1], cv=[(train, test)], tol=1e-12, fit_intercept=False)
    alone = LogisticRegression(tol=1e-12, fit_intercept=False).fit(X[train], y[train])
    assert_allclose(search.fit(X, y).coefs_paths_[0, 0, 0], alone.coef_, atol=1e-5)


def test_a_class_with_fewer_rows_than_folds():
    rare = np.r_[2, y[1:]]
    with pytest.warns(UserWarning, match="least populated"):
        search = LogisticRegressionCV(Cs=3, scoring="neg_log_loss", tol=1e-10).fit(X, rare)
    assert np.isfinite(search.scores_).all()
    alone = LogisticRegression(C=search.C_, tol=1e-10).fit(X, rare)
    assert_allclose(search.intercept_, alone.intercept_, atol=1e-3)


def test_threads_and_a_callback_change_nothing():
    X, y = sample("logistic", 6000, 90)
    seen = set()
    settings = [{"n_jobs": 1}, {"n_jobs": 2}, {"callback": lambda state: seen.add(state.problem)}]
    first, *others = (LogisticRegressionCV(Cs=2, cv=3, **each).fit(X, y) for each in settings)
    for other in others:
        assert_array_equal(other.coefs_paths_, first.coefs_paths_)
        assert_array_equal(other.coef_, first.coef_)
    assert seen == set(range(7))


def test_a_scorer_sees_the_callers_frame_and_its_errors_come_back():
    frame = pd.DataFrame(X, columns=list("abcdefghijkl"))

    def scorer(model, rows, labels):
        assert list(rows.columns) == list(model.feature_names_in_)
        assert labels.index.equals(rows.index)
        return -abs(np.log(model.C / 0.03))

    assert LogisticRegressionCV(Cs=CS, scoring=scorer).fit(frame, pd.Series(y)).C_ == 0.03
    with pytest.raises(ZeroDivisionError):
        LogisticRegressionCV(scoring=lambda *_: 1 / 0).fit(X, y)


def test_folds_that_fall_short_are_counted():
    with pytest.warns(ConvergenceWarning) as caught:
        LogisticRegressionCV(Cs=[10, 100], cv=StratifiedKFold(2), max_iter=1, tol=1e-12).fit(X, y)
    assert "4 of 4 cross-validation fits" in str(caught[0].message)
    assert {warning.filename for warning in caught} == {__file__}


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"Cs": []}, "'Cs' parameter"),
        ({"l1_ratios": [1.5]}, "'l1_ratios' parameter"),
        ({"rule": "2se"}, "'rule' parameter"),
        ({"use_legacy_attributes": True}, "not offered"),
        ({"scoring": "best"}, "scoring"),
        ({"scoring": lambda *_: np.nan}, "Every candidate's score is NaN"),
        ({"cv": [(np.flatnonzero(y), np.flatnonzero(1 - y))]}, "one class only"),
    ],
)
def test_bad_parameters_are_named(parameters, words):
    with pytest.raises(ValueError, match=words):
        LogisticRegressionCV(**parameters).fit(X, y)


def test_alpha_is_the_inverse_of_c():
    for alpha, C in ((4, 0.25), (0, np.inf)):
        by_alpha = LogisticRegression(alpha=alpha).fit(X[:, :2], y)
        assert_allclose(by_alpha.coef_, LogisticRegression(C=C).fit(X[:, :2], y).coef_)
    search = LogisticRegressionCV(alphas=1 / np.array(CS)).fit(X, y)
    assert_allclose(search.scores_, LogisticRegressionCV(Cs=CS).fit(X, y).scores_)
    assert_allclose([search.alpha_ * search.C_, *(search.alphas_ * search.Cs_)], 1)
    for both in (LogisticRegression(C=2, alpha=2), LogisticRegressionCV(Cs=CS, alphas=CS)):
        with pytest.raises(ValueError, match="not both"):
            both.fit(X, y)
