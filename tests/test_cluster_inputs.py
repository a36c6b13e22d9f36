"""What Dask collections may look like, lazy predictions, and the refusals."""

import os
import signal
import subprocess
import sys

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from cluster_tools import Killer, uneven
from numpy.testing import assert_allclose
from svm_truth import blobs

import pyoptim
from pyoptim._dask.chunks import Chunks
from pyoptim._dask.crew import crew_for, deal

METHODS = ("predict", "decision_function", "predict_proba", "predict_log_proba", "score_samples")


def never_computed():
    return da.from_delayed(dask.delayed(pytest.fail)("X was computed"), (60, 3), float)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        pyoptim.SVC(probability=True),
        pyoptim.SVR(),
        pyoptim.OneClassSVM(),
        pyoptim.LinearRegression(),
        pyoptim.LogisticRegression(),
        pyoptim.LinearSVC(),
        pyoptim.Lasso(0.01),
        pyoptim.SGDClassifier(loss="log_loss", random_state=0),
    ],
    ids=repr,
)
def test_predictions_are_lazy_and_need_no_client(model, sparse):
    X, y = blobs(60, 3, classes=3)
    model.fit(X, y)
    for method in (getattr(model, name) for name in METHODS if hasattr(model, name)):
        assert isinstance(method(never_computed()), da.Array)
        lazy, expected = method(uneven(X, sparse)), method(X)
        assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
        assert_allclose(lazy.compute(scheduler="sync"), expected, atol=1e-3)
    if hasattr(model, "score"):
        assert model.score(uneven(X, sparse), uneven(y)) == pytest.approx(model.score(X, y), 1e-3)


def test_a_lazy_prediction_keeps_the_model_of_its_time():
    X, y = blobs(60, 3)
    model = pyoptim.LinearRegression().fit(X, y)
    lazy, expected = model.predict(uneven(X)), model.predict(X)
    model.fit(X, -y)
    assert_allclose(lazy.compute(scheduler="sync"), expected)
    with pytest.raises(ValueError, match="2 features"):
        model.predict(uneven(X[:, :2]))


@pytest.mark.parametrize("model", [pyoptim.SVC(), pyoptim.LinearRegression()], ids=repr)
def test_data_frames_with_unknown_sizes(client, model):
    X, y = blobs(300, 3)
    table = pd.DataFrame(X, columns=list("abc")).assign(y=y)
    frame = dd.from_pandas(table, npartitions=4).query("a > -1")
    kept = table.query("a > -1")
    expected = model.fit(kept[list("abc")], kept.y).predict(kept[list("abc")])
    score = model.score(kept[list("abc")], kept.y)
    model.fit(frame[list("abc")], frame.y)
    assert list(model.feature_names_in_) == list("abc")
    assert_allclose(model.predict(frame[list("abc")]).compute(), expected, atol=1e-12)
    assert model.score(frame[list("abc")], frame.y) == pytest.approx(score)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[list("cba")])


def test_rows_in_no_fixed_order_are_refused_until_persisted(client):
    X, _ = blobs(300, 2)
    table = pd.DataFrame(X, columns=list("ab")).assign(y=X @ [1, 2])
    frame = dd.from_pandas(table, npartitions=3).shuffle("a", shuffle_method="disk")
    kept = frame.persist()
    model = pyoptim.LinearRegression().fit(kept[list("ab")], kept.y)
    assert_allclose(model.coef_, [1, 2])
    for method in (model.fit, model.score):
        with pytest.raises(ValueError, match="persist"):
            method(frame[list("ab")], frame.y)


def test_targets_that_change_when_computed_again_are_refused(client):
    def table():
        X = np.random.default_rng().standard_normal((50, 2))
        return np.column_stack([X, X @ [1, 2]])

    rows = da.concatenate([da.from_delayed(dask.delayed(table)(), (50, 3), float) for _ in "ab"])
    with pytest.raises(ValueError, match="differently each time"):
        pyoptim.LinearRegression().fit(rows[:, :2], rows[:, 2])
    kept = rows.persist()
    assert_allclose(pyoptim.LinearRegression().fit(kept[:, :2], kept[:, 2]).coef_, [1, 2])


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("name", ["SVR", "LinearRegression", "LinearSVR", "Lasso", "SGDRegressor"])
def test_rows_that_change_when_computed_again_are_refused(client, name, store):
    def shuffled(block):
        return store(np.random.default_rng().permutation(block))

    X, y = blobs(200, 3)
    rows = da.from_array(X, (100, 3)).map_blocks(shuffled, meta=store(X[:0]))
    model = getattr(pyoptim, name)().fit(X, y)
    for method in (model.fit, model.score):
        with pytest.raises(ValueError, match="X comes out differently"):
            method(rows, y)


def test_rows_that_change_only_by_rounding_are_taken(client):
    def rounded_anew(block):
        return block + np.random.default_rng().normal(0, 1e-7, block.shape)

    X = blobs(200, 2, density=0.7)[0]
    rows = da.from_array(X, (100, 2)).map_blocks(rounded_anew, meta=X[:0])
    assert_allclose(pyoptim.LinearRegression().fit(rows, X @ [1, 2]).coef_, [1, 2], 1e-6)


def test_merged_frames_keep_their_rows_and_targets_together(client):
    X, _ = blobs(300, 1)
    keys = np.arange(300) % 50
    left = pd.DataFrame({"a": X[:, 0], "key": keys, "y": X[:, 0] + 2 * keys})
    right = pd.DataFrame({"key": np.arange(50), "b": np.arange(50.0)})
    frame = dd.from_pandas(left, npartitions=4).merge(dd.from_pandas(right, npartitions=3))
    assert_allclose(pyoptim.LinearRegression().fit(frame[list("ab")], frame.y).coef_, [1, 2])


def test_persisted_data_outlives_a_fit(client):
    X, y = blobs(300, 3)
    kept = uneven(X).persist()
    pyoptim.LogisticRegression().fit(kept, y)
    assert_allclose(kept.compute(), X)


def test_the_loss_of_scattered_data_is_named(client):
    X, y = blobs(600, 3)
    killer = Killer(client, 1)
    halves = zip(np.split(X, 2), client.nthreads(), strict=True)
    futures = [client.scatter(half, workers=[worker]) for half, worker in halves]
    rows = da.concatenate([da.from_delayed(future, (300, 3), float) for future in futures])
    with pytest.raises(RuntimeError, match="scattered"):
        pyoptim.SVC(callback=killer).fit(rows, y)
    client.cancel(futures)


def test_ctrl_c_stops_a_worker_in_the_middle_of_a_round(client):
    def endless(resident, coordinator):
        os.kill(coordinator, signal.SIGINT)
        X, y = np.tile(resident.blocks[0], (3000, 1)), np.tile([0.0, 1.0], 90_000)
        never = pyoptim.SGDRegressor()._options((10**9, None, 1, False))
        nothing = np.empty(0)
        pyoptim._core.fit_sgd(X, y, nothing, nothing, nothing, never, {}, resident.controls)

    X, y = blobs(60, 3)
    with pytest.raises(KeyboardInterrupt), crew_for(Chunks(None, da.from_array(X)), 1) as crew:
        crew.ask(endless, lambda hand: (os.getpid(),))
    # A worker has one thread for actors, so this would wait behind a round that went on.
    assert pyoptim.SVC().fit(uneven(X), y).result_.success


def test_bad_shapes_are_named(client):
    X, y = blobs(60, 3)
    for rows, labels, message in [
        (uneven(X), y[:50], "inconsistent numbers of samples"),
        (uneven(y), y, "Expected a 2D array"),
        (uneven(X)[:0], y[:0], "needs a row"),
        (da.from_delayed(dask.delayed(X[:50]), (60, 3), float), y, "has 50 rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            pyoptim.LogisticRegression().fit(rows, labels)


@pytest.mark.parametrize("name", ["SVC", "LinearRegression", "LinearSVC", "SGDRegressor"])
def test_without_a_client_the_error_says_what_to_do(name):
    with pytest.raises(RuntimeError, match=r"Create a dask\.distributed\.Client"):
        getattr(pyoptim, name)().fit(never_computed(), np.arange(60) % 2)


@pytest.mark.parametrize(
    "model",
    [
        pyoptim.SVCCV(),
        pyoptim.LogisticRegressionCV(),
        pyoptim.SVC(kernel="precomputed"),
        pyoptim.SVC(kernel=np.inner),
        pyoptim.LinearRegression(solver=pyoptim.GradientDescent()),
        pyoptim.Lasso(solver=pyoptim.CoordinateDescent()),
        pyoptim.LogisticRegression(solver=pyoptim.GradientDescent()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_what_cannot_work_on_a_cluster_never_gathers_x(client, model):
    with pytest.raises(TypeError, match=r"X\.compute\(\)"):
        model.fit(never_computed(), np.arange(60) % 2)


def test_chunks_stay_where_they_are_unless_a_worker_has_too_many():
    assert deal([5, 5, 5, 5], ["a", "b", "b", "a"], {"a": 1, "b": 1}) == list("abba")
    assert sorted(deal([5, 5, 5, 5], ["a"] * 4, {"a": 1, "b": 3})) == list("abbb")


def test_dask_is_not_imported_without_need():
    fit = "pyoptim.SVC().fit([[0], [1]], [0, 1])"
    code = f"import sys, pyoptim; {fit}; assert 'dask' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
