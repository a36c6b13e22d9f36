"""Named schedules follow scikit-learn step for step, when neither shuffles."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model as peers
from sklearn.exceptions import ConvergenceWarning

import pyoptim as po

RNG = np.random.default_rng(0)
X = RNG.standard_normal((90, 7)) * (RNG.random((90, 7)) < 0.6)
Y = X[:, 0] - 2 * X[:, 1] + 0.3 * RNG.standard_normal(90) + 0.5
LABELS = np.digitize(Y, [-0.5, 1.5])
WEIGHTS = RNG.random(90) + 0.5
FIXED = {"shuffle": False, "tol": None, "max_iter": 4, "learning_rate": "invscaling", "alpha": 0.02}


def assert_same_fit(name, y, **changes):
    settings = {**FIXED, **changes}
    theirs = getattr(peers, name)(**settings).fit(X, y, sample_weight=WEIGHTS)
    # scikit-learn slows the intercept on sparse rows, so its dense model is the one to match.
    for data in (X, sp.csr_array(X)) if settings.get("penalty", "l2") in ("l2", None) else (X,):
        ours = getattr(po, name)(**settings).fit(data, y, sample_weight=WEIGHTS)
        assert_allclose(ours.coef_, theirs.coef_, atol=1e-10, strict=True)
        assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-10, strict=True)
        assert (ours.n_iter_, ours.t_) == (theirs.n_iter_, theirs.t_)
    return ours, theirs


@pytest.mark.parametrize(
    "loss", ["squared_error", "huber", "epsilon_insensitive", "squared_epsilon_insensitive"]
)
@pytest.mark.parametrize("penalty", ["l2", "l1", "elasticnet", None])
def test_regression_losses_and_penalties(loss, penalty):
    assert_same_fit("SGDRegressor", Y, loss=loss, penalty=penalty)


@pytest.mark.parametrize(
    "loss", ["hinge", "log_loss", "modified_huber", "squared_hinge", "perceptron", "huber"]
)
@pytest.mark.parametrize("y", [LABELS, LABELS > 0], ids=["three", "two"])
def test_classification_losses(loss, y):
    ours, theirs = assert_same_fit(
        "SGDClassifier", y, loss=loss, eta0=0.3, class_weight={0: 2, 1: 0.5}
    )
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-9)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    assert hasattr(ours, "predict_proba") == hasattr(theirs, "predict_proba")
    if hasattr(ours, "predict_proba"):
        assert_allclose(ours.predict_proba(9 * X), theirs.predict_proba(9 * X), atol=1e-9)
        assert_allclose(np.exp(ours.predict_log_proba(X)), theirs.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize("schedule", ["constant", "optimal", "invscaling", "pa1", "pa2"])
@pytest.mark.parametrize("average", [False, True, 100])
def test_schedules_and_averaging(schedule, average):
    settings = {"learning_rate": schedule, "average": average, "eta0": 0.2, "power_t": 0.3}
    assert_same_fit("SGDClassifier", LABELS > 0, **settings)
    assert_same_fit("SGDRegressor", Y, loss="epsilon_insensitive", **settings)


@pytest.mark.parametrize("average", [False, 50])
def test_partial_fit_continues_the_recurrence(average):
    settings = {**FIXED, "average": average, "max_iter": 1}
    whole, parts = po.SGDClassifier(**settings).fit(X, LABELS), po.SGDClassifier(**settings)
    for rows in np.array_split(np.arange(90), 7):
        parts.partial_fit(X[rows], LABELS[rows], classes=[0, 1, 2])
    assert_allclose(parts.coef_, whole.coef_, atol=1e-13)
    assert_allclose(parts.intercept_, whole.intercept_, atol=1e-13)
    assert parts.t_ == whole.t_ == 91


def test_batches_take_the_mean_gradient():
    model = po.SGDRegressor(**{**FIXED, "learning_rate": "constant"}, batch_size=20).fit(X, Y)
    w, b = np.zeros(7), 0.0
    for first in list(range(0, 90, 20)) * 4:
        rows = slice(first, first + 20)
        residuals = X[rows] @ w + b - Y[rows]
        w = w - 0.01 * (residuals @ X[rows] / len(residuals) + 0.02 * w)
        b -= 0.01 * residuals.mean()
    assert_allclose(np.r_[model.coef_, model.intercept_], np.r_[w, b], atol=1e-13)


def test_the_mean_includes_the_l1_penalty():
    settings = {**FIXED, "penalty": "l1", "alpha": 0.2}
    ends = [
        po.SGDRegressor(**{**settings, "max_iter": 1}).fit(X[:n], Y[:n]).coef_ for n in range(1, 31)
    ]
    averaged = po.SGDRegressor(**{**settings, "max_iter": 1}, average=True).fit(X[:30], Y[:30])
    assert_allclose(averaged.coef_, np.mean(ends, axis=0), atol=1e-13)


@pytest.mark.parametrize("schedule", ["constant", "adaptive"])
def test_the_stopping_rule(schedule):
    settings = {"shuffle": False, "penalty": None, "learning_rate": schedule, "n_iter_no_change": 3}
    ours, theirs = po.SGDRegressor(**settings).fit(X, Y), peers.SGDRegressor(**settings).fit(X, Y)
    assert ours.n_iter_ == theirs.n_iter_ == len(ours.result_.history.fun)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-10)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        po.SGDRegressor(**settings, max_iter=2).fit(X, Y)


def test_starting_weights():
    start = {"coef_init": np.arange(7.0), "intercept_init": [3.0]}
    ours = po.SGDRegressor(**FIXED, warm_start=True).fit(X, Y, **start).fit(X, Y)
    assert_array_equal(start["coef_init"], np.arange(7))
    theirs = peers.SGDRegressor(**FIXED, warm_start=True).fit(X, Y, **start).fit(X, Y)
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-10)


@pytest.mark.parametrize("schedule", ["constant", "invscaling", "optimal", "adaptive"])
@pytest.mark.parametrize("scale", [30, 1000])
def test_divergence_is_an_error_that_keeps_the_last_fit(schedule, scale):
    model = po.SGDRegressor(random_state=0).fit(X, Y)
    before = model.predict(X)
    with pytest.raises(ValueError, match=r"diverged.*would be stable"):
        model.set_params(learning_rate=schedule).fit(X * scale, Y)
    assert_array_equal(model.predict(X), before)
