"""The SGD estimators under their default schedule."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from process_tools import interrupted
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyoptim import SGDClassifier, SGDRegressor

RNG = np.random.default_rng(0)
D = RNG.standard_normal((60, 3))
TARGET = D[:, 0] - 2 * D[:, 1] + 0.1 * RNG.standard_normal(60)
LABEL = np.sign(D[:, 0] + 0.3 * RNG.standard_normal(60))
AWKWARD = {
    "plain": D,
    "large": D * 1000,
    "uneven": D * [0.01, 1, 500] + 100,
    "far": D + 1e8,
    "constant column": np.c_[D, np.full(60, 0.1), np.zeros(60)],
}
REPEATS_DIFFER = "A weighted row makes one long step, and its repeats make several short ones."


@parametrize_with_checks(
    [SGDRegressor(), SGDClassifier(), SGDClassifier("log_loss", average=True)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": REPEATS_DIFFER
        for kind in ("dense", "sparse")
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("layout", [np.asarray, sp.csr_array])
def test_unscaled_data_fits_well(name, layout):
    X = AWKWARD[name]
    ridge = Ridge(60 * 1e-4).fit(X, TARGET)
    least = (np.mean((ridge.predict(X) - TARGET) ** 2) + 1e-4 * ridge.coef_ @ ridge.coef_) / 2
    model = SGDRegressor(random_state=0).fit(layout(X), TARGET)
    assert model.result_.fun < 1.05 * least
    assert model.score(X, TARGET) > 0.9
    best = (
        LogisticRegression(C=1 / 6e-3, solver="newton-cholesky")
        .fit(X - X.mean(0), LABEL)
        .score(X - X.mean(0), LABEL)
    )
    assert SGDClassifier(random_state=0).fit(layout(X), LABEL).score(X, LABEL) > best - 0.06


@pytest.mark.parametrize(
    "loss", ["squared_error", "huber", "epsilon_insensitive", "squared_epsilon_insensitive"]
)
@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_targets_on_any_scale(loss, scale):
    y = (TARGET + 100) * scale
    model = SGDRegressor(loss, penalty=None, epsilon=0.1 * scale, random_state=0)
    assert model.fit(D, y).score(D, y) > 0.99


@pytest.mark.parametrize("density", [1, 0.3, 0.05])
@pytest.mark.parametrize(
    "settings", [{}, {"penalty": "elasticnet", "alpha": 0.01}, {"average": True}]
)
def test_sparse_rows_give_the_dense_model(density, settings):
    rng = np.random.default_rng(0)
    X = rng.random((200, 30)) * (rng.random((200, 30)) < density)
    y = X @ rng.standard_normal(30) + 100
    dense, sparse = (
        SGDRegressor(random_state=0, **settings).fit(data, y) for data in (X, sp.csr_array(X))
    )
    assert_allclose(sparse.coef_, dense.coef_, atol=1e-9)
    assert_allclose(sparse.predict(X), dense.predict(sp.csr_array(X)), atol=1e-9)


@pytest.mark.parametrize("batch_size", [1, 8])
def test_ends_near_the_weighted_optimum(batch_size):
    X, weights = D * [0.1, 1, 30] + 5, np.arange(60) % 4 * 10.0
    model = SGDRegressor(alpha=0.5, tol=None, batch_size=batch_size, random_state=0)
    model.fit(X, TARGET, sample_weight=weights)
    ridge = Ridge(60 * 0.5).fit(X, TARGET, sample_weight=weights)
    assert_allclose(model.predict(X), ridge.predict(X), atol=0.02)
    residuals = model.predict(X) - TARGET
    value = np.mean(weights * residuals**2) / 2 + 0.25 * model.coef_ @ model.coef_
    slopes = np.r_[(weights * residuals) @ X / 60 + 0.5 * model.coef_, np.mean(weights * residuals)]
    assert_allclose([model.result_.fun, model.result_.optimality], [value, abs(slopes).max()])


def test_l1_gives_the_zeros_of_the_lasso():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((500, 20))
    y = X[:, :3] @ [3, -2, 1] + 0.3 * rng.standard_normal(500)
    model = SGDRegressor(penalty="l1", alpha=0.2, random_state=0).fit(X, y)
    assert_allclose(model.coef_, Lasso(0.2).fit(X, y).coef_, atol=0.05)
    assert np.count_nonzero(model.coef_) == 3
    assert_array_equal(model.predict(X), model.sparsify().predict(X))
    assert model.coef_.nnz == 3
    assert model.densify().coef_.shape == (20,)


@pytest.mark.parametrize("columns", [60, 50_000])
def test_a_long_problem_is_shared_between_threads_exactly(columns):
    rng = np.random.default_rng(0)
    entries = rng.standard_normal(1_200_000), rng.integers(columns, size=1_200_000)
    X = sp.csr_array((*entries, np.arange(30_001) * 40), shape=(30_000, columns))
    y = X @ rng.standard_normal(columns) + 3 * rng.standard_normal(30_000) > 1
    settings = {"alpha": 1e-2, "max_iter": 10, "tol": None, "random_state": 0}
    one, three = (SGDClassifier("log_loss", n_jobs=n, **settings).fit(X, y) for n in (1, 3))
    assert_array_equal(one.coef_, three.coef_)
    assert one.t_ == 300_001

    def objective(model):
        losses = np.logaddexp(0, np.where(y, -1, 1) * (X @ model.coef_[0] + model.intercept_))
        return losses.mean() + 1e-2 * np.sum(model.coef_**2) / 2

    assert objective(one) == pytest.approx(one.result_.fun)
    assert objective(one) < 1.005 * objective(LogisticRegression(C=1 / 300, tol=1e-8).fit(X, y))


def test_classes_are_shared_between_threads_exactly():
    X, y = (np.repeat(part, 50, axis=0) for part in load_wine(return_X_y=True))
    one, *others = (SGDClassifier(n_jobs=n, random_state=0).fit(X, y) for n in (1, 2, 7))
    assert one.score(X, y) > 0.98
    for other in others:
        assert_array_equal(other.coef_, one.coef_)


@pytest.mark.parametrize("size", [1, 50])
def test_streaming_learns_in_flat_memory(size):
    rng, model, sizes = np.random.default_rng(0), SGDRegressor(random_state=0), set()
    for call in range(3000 // size):
        X = rng.standard_normal((size, 3)) * [0.1, 1, 500] + 100
        model.partial_fit(X, X @ [10, -2, 0.002] + 0.1 * rng.standard_normal(size))
        if call % 10 == 9:
            stored = pickle.dumps(model)
            sizes.add(len(stored))
            model = pickle.loads(stored)
    assert_allclose(model.coef_, [10, -2, 0.002], rtol=0.05)
    assert max(sizes) - min(sizes) < 32


@pytest.mark.parametrize("kind", [SGDRegressor, SGDClassifier])
def test_early_stopping_trains_on_the_rest(kind):
    X, y = np.tile(D, (5, 1)), np.tile(TARGET if kind is SGDRegressor else LABEL, 5)
    model = kind(early_stopping=True, validation_fraction=0.2, random_state=0).fit(X, y)
    assert 5 < model.n_iter_ < 50
    assert model.t_ == 240 * model.n_iter_ + 1
    assert model.score(X, y) > 0.85


def test_rows_of_no_weight_have_no_say():
    weights, y, X = np.r_[np.zeros(20), np.ones(40)], TARGET.copy(), D.copy()
    wanted = SGDRegressor(random_state=0).fit(X, y, sample_weight=weights).coef_
    X[:20], y[:20] = 1e200, -1e200
    assert_array_equal(SGDRegressor(random_state=0).fit(X, y, sample_weight=weights).coef_, wanted)


def test_controls(capsys):
    endless = {"tol": None, "max_iter": 2**50}
    with pytest.warns(ConvergenceWarning, match="callback"):
        assert SGDRegressor(callback=lambda state: state.nit == 3).fit(D, TARGET).n_iter_ == 3
    with pytest.warns(ConvergenceWarning, match="max_time"):
        SGDRegressor(max_time=0.02, verbose=1, **endless).fit(D, TARGET)
    assert "SGDRegressor" in capsys.readouterr().err
    model = SGDClassifier(max_time=20, **endless)
    interrupted(lambda: model.fit(D, LABEL))
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: SGDRegressor(loss="hinge").fit(D, TARGET), "'loss'"),
        (lambda: SGDRegressor(learning_rate="pa1").fit(D, TARGET), "epsilon_insensitive"),
        (lambda: SGDRegressor(learning_rate="optimal", alpha=0).fit(D, TARGET), "alpha"),
        (lambda: SGDRegressor(penalty="elasticnet", l1_ratio=None).fit(D, TARGET), "l1_ratio"),
        (lambda: SGDRegressor().fit(D, TARGET, coef_init=[1, 2]), "shape"),
        (lambda: SGDRegressor().fit(D * 1e200, TARGET), "overflow"),
        (lambda: SGDRegressor(penalty=None).fit(D * 1e-170, TARGET), "underflow"),
        (lambda: SGDRegressor(early_stopping=True).partial_fit(D, TARGET), "early_stopping"),
        (lambda: SGDClassifier().partial_fit(D, LABEL), "classes must be passed"),
        (lambda: SGDClassifier().partial_fit(D, LABEL, [0, 1]), "not in classes"),
        (lambda: SGDClassifier().fit(D, LABEL).partial_fit(D, LABEL, [0, 1]), "not the same"),
        (lambda: SGDClassifier(class_weight="balanced").partial_fit(D, LABEL, [-1, 1]), "dict"),
        (lambda: SGDClassifier(class_weight={-1: 0, 1: 0}).fit(D, LABEL), "weight of zero"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()
