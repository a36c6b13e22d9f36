"""Classes and probabilities: what holds for every classifier alike."""

import numpy as np
import pytest
import scipy.sparse as sp
from every_estimator import (
    CLASSIFIERS,
    SEARCHES,
    STOCHASTIC,
    data_for,
    every_classifier,
    make,
    values,
)
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris


def with_probabilities(name, **settings):
    loss = {"loss": "log_loss"} if name == "SGDClassifier" else {}
    return make(name, probability=True, **loss, **settings)


PROBABILISTIC = [name for name in CLASSIFIERS if hasattr(with_probabilities(name), "predict_proba")]


def assert_probabilities_follow_the_scores(model, X):
    probabilities = model.predict_proba(X)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert np.all(np.diff(probabilities[model.decision_function(X).argsort(), 1]) >= 0)
    assert_array_equal(model.predict(X), probabilities.argmax(axis=1))


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
@every_classifier
def test_a_class_of_no_weight_is_never_predicted(name, store):
    X, y = data_for(name, classes=3)
    model = with_probabilities(name).fit(store(X), y, sample_weight=y != 1)
    assert_array_equal(model.classes_, [0, 1, 2])
    assert set(model.predict(X)) == {0, 2}
    if name in PROBABILISTIC:
        # Stochastic descent only nears the limit that the others give.
        assert model.predict_proba(X)[:, 1].max() <= (0.02 if name in STOCHASTIC else 0)
        assert_allclose(np.exp(model.predict_log_proba(X)), model.predict_proba(X))


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("absent", [0, 1, 2])
@pytest.mark.parametrize("name", [name for name in CLASSIFIERS if name not in STOCHASTIC])
def test_the_other_classes_are_predicted_as_without_it(name, absent, store):
    X, y = load_iris(return_X_y=True)
    kept = y != absent
    model = make(name, tol=1e-9, class_weight="balanced")
    wanted = model.fit(X[kept], y[kept]).predict(X)
    assert_array_equal(model.fit(store(X), y, kept).predict(store(X)), wanted)
    assert_array_equal(model.decision_function(X).argmax(axis=1), wanted)


@every_classifier
def test_columns_follow_classes_though_the_largest_label_comes_first(name):
    X, y = data_for(name, classes=3)
    order = np.argsort(-y)
    model = with_probabilities(name).fit(3 * np.eye(3)[y[order]] + X / 3, y[order])
    assert_array_equal(values(model, 3 * np.eye(3)).argmax(axis=1), [0, 1, 2])
    if name in PROBABILISTIC:
        assert_array_equal(model.predict_proba(3 * np.eye(3)).argmax(axis=1), [0, 1, 2])


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@every_classifier
def test_a_class_for_each_of_very_many_rows_is_refused(name):
    with pytest.raises(ValueError, match="47000 classes"):
        make(name).fit(data_for(name, 47_000)[0], np.arange(47_000))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", PROBABILISTIC)
def test_random_labels_are_predicted_as_the_most_probable(name, seed):
    X, y = data_for(name)
    shuffled = np.random.default_rng(seed).permutation(y)
    assert_probabilities_follow_the_scores(with_probabilities(name).fit(X, shuffled), X)


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize("name", PROBABILISTIC)
def test_a_class_with_fewer_rows_than_folds(name):
    X = data_for(name)[0]
    model = with_probabilities(name, nu=0.05).fit(X, np.arange(60) < 2)
    assert_probabilities_follow_the_scores(model, X)


@pytest.mark.parametrize("name", [name for name in PROBABILISTIC if name not in SEARCHES])
def test_two_points(name):
    X = data_for(name)[0]
    model = with_probabilities(name).fit(X[:2], [1, 0])
    assert_array_equal(model.predict(X[:2]), [1, 0])
    assert_probabilities_follow_the_scores(model, X)
