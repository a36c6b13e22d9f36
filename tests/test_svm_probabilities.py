import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from svm_truth import blobs, small_data

from pyoptim import SVC, NuSVC

D, D_LABELS, _ = small_data()
each_classifier = pytest.mark.parametrize("classifier", [SVC, NuSVC])


@each_classifier
@pytest.mark.parametrize("options", [{}, {"gamma": 2}, {"gamma": 1e-4}])
def test_probabilities_are_those_of_refitted_folds(classifier, options):
    X, y = blobs(4000, 6)
    model = classifier(probability=True, **options).fit(X[:2000], y[:2000])
    truth = CalibratedClassifierCV(classifier(**options), ensemble=False).fit(X[:2000], y[:2000])
    assert np.abs(model.predict_proba(X[2000:]) - truth.predict_proba(X[2000:])).mean() < 0.01
    assert_array_equal(model.dual_coef_, classifier(**options).fit(X[:2000], y[:2000]).dual_coef_)


@each_classifier
def test_many_classes_in_any_order(classifier):
    X, y = blobs(1500, 6, 4)
    y = 3 - y
    model = classifier(probability=True, random_state=0).fit(X, y)
    probabilities = model.predict_proba(X)
    assert_allclose(probabilities.sum(1), 1)
    assert log_loss(y, probabilities) < 0.6
    assert_array_equal(model.predict(X), probabilities.argmax(1))
    assert_allclose(model.predict_log_proba(X), np.log(probabilities))
    assert_array_equal(model.set_params(n_jobs=3).fit(X, y).predict_proba(X), probabilities)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rows", [2, 3, 7, 60])
def test_probability_never_falls_as_the_decision_value_rises(rows, seed):
    labels = np.r_[1, 0, np.random.default_rng(seed).integers(2, size=rows - 2)]
    model = SVC(probability=True, random_state=seed).fit(D[:rows], labels)
    probabilities = model.predict_proba(D)
    assert np.all(np.diff(probabilities[model.decision_function(D).argsort(), 1]) >= 0)
    assert_array_equal(model.predict(D), probabilities.argmax(1))


def test_two_points_are_still_told_apart():
    assert_array_equal(SVC(probability=True).fit(D[:2], [5, 3]).predict(D[:2]), [5, 3])


def test_sample_weights_count_in_the_calibration():
    X, y = blobs(2000, 2, noise=50)
    model = SVC(probability=True).fit(X, y, np.where(y == 1, 3.0, 1.0))
    assert_allclose(model.predict_proba(X)[:, 1].mean(), 0.75, atol=0.03)


def test_a_class_of_weight_zero_has_no_probability():
    for classes in (3, 4):
        X, y = blobs(300, 4, classes)
        found = SVC(probability=True).fit(X, y, y != 1).predict_proba(X)
        without = SVC(probability=True).fit(X[y != 1], y[y != 1]).predict_proba(X)
        assert not found[:, 1].any()
        assert_allclose(np.delete(found, 1, axis=1), without, atol=1e-2)


def test_probabilities_must_be_asked_for_before_the_fit():
    model = SVC().fit(D, D_LABELS)
    assert not hasattr(model, "predict_proba")
    with pytest.raises(NotFittedError, match="probability=False"):
        model.set_params(probability=True).predict_proba(D)
