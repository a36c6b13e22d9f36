"""Kernel machines on a cluster, against float64 optimality conditions and the local fit."""

import os
import signal

import dask.array as da
import numpy as np
import pytest
import scipy.sparse as sp
from cluster_tools import Killer, by_label, uneven
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from svm_truth import assert_exact, blobs, data_for, dense, values_of

from pyoptim import SMO, SVC, SVR, NuSVC, NuSVR, OneClassSVM


def assert_same_optimum(model, X, y, weights=None):
    local = clone(model).set_params(callback=None).fit(X, y, sample_weight=weights)
    assert model.result_.fun == pytest.approx(local.result_.fun, rel=1e-4)
    assert_allclose(values_of(model, X[:200]), values_of(local, X[:200]), atol=0.02)
    assert_array_equal(dense(model.support_vectors_), X[model.support_])
    return local


@pytest.mark.parametrize(
    "model",
    [SVC(C=3), NuSVC(nu=0.4), SVR(), NuSVR(nu=0.3), OneClassSVM(nu=0.2), SVC(kernel="poly")],
    ids=repr,
)
def test_each_machine_is_exact_with_weights_on_uneven_chunks(client, model):
    X, y = by_label(*data_for(model, 1500, 6))
    weights = np.random.default_rng(0).integers(0, 3, len(y)).astype(float)
    model.set_params(tol=1e-5)
    model.fit(uneven(X), da.from_array(y, 400), sample_weight=da.from_array(weights, 700))
    assert_exact(model, X, y, weights)
    assert_same_optimum(model, X, y, weights)


@pytest.mark.parametrize("seed", range(4))
def test_rounding_leaves_no_row_free(client, seed):
    X, y = data_for(NuSVR(), 200, 2, seed=seed)
    model = NuSVR(kernel="linear", C=1e-7, tol=1e-12).fit(uneven(X), y)
    assert_array_equal(np.abs(model.dual_coef_[0]), np.full(100, model.C))
    assert_allclose(model.intercept_, clone(model).fit(X, y).intercept_, rtol=0, atol=1e-10)


def test_sparse_chunks_that_lack_classes(client):
    X, y = by_label(*blobs(1200, 700, classes=3, density=0.03))
    model = SVC(class_weight="balanced").fit(uneven(X, sparse=True), y)
    assert sp.issparse(model.support_vectors_)
    assert_exact(model, X, y)
    assert_same_optimum(model, X, y)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_an_offset_and_columns_in_several_chunks(client, kernel):
    X, y = blobs(900, 5)
    model = SVC(kernel=kernel).fit(da.from_array(X + 1e4, (200, 2)), y)
    assert_same_optimum(model, X + 1e4, y)


def test_cached_float32_rows_reach_a_tight_tolerance(client):
    X, y = blobs(2500, 300)
    X = X.astype(np.float32)
    assert_exact(SVC(tol=1e-8).fit(uneven(X), y), X, y)


def test_probabilities_and_warm_start(client):
    X, y = blobs(900, 4, classes=3)
    model = SVC(probability=True, warm_start=True).fit(uneven(X), y)
    assert_allclose(model.predict_proba(X), clone(model).fit(X, y).predict_proba(X), atol=0.03)
    assert model.set_params(probability=False).fit(uneven(X), y).result_.nit < 20
    assert_exact(model, X, y)


def test_a_killed_worker_costs_only_time(client):
    X, y = blobs(20_000, 8)
    killer = Killer(client, 8)
    model = SVC(callback=killer).fit(uneven(X), y)
    assert killer.struck
    assert model.result_.success
    assert_same_optimum(model, X, y)


def test_max_time_and_progress(client, capsys):
    X, y = blobs(20_000, 8)
    with pytest.warns(ConvergenceWarning, match="ran out of time"):
        model = SVC(max_time=1e-3, verbose=True).fit(uneven(X), y)
    assert model.result_.optimality > model.tol
    assert "optimality" in capsys.readouterr().err


def test_ctrl_c_leaves_the_estimator_unfitted_and_the_cluster_usable(client):
    X, y = blobs(20_000, 8)
    model = SVC(callback=lambda state: state.nit > 0 and os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        model.fit(uneven(X), y)
    assert not hasattr(model, "support_")
    assert model.set_params(callback=None).fit(uneven(X[:300]), y[:300]).result_.success


@pytest.mark.parametrize(
    ("model", "scale", "message"),
    [
        (SVC(), np.nan, "contains NaN"),
        (SVC(kernel="poly", degree=30, gamma=1), 1e9, "overflows on row 57"),
        (SVC(solver=SMO("kkt_random")), 1, "textbook"),
    ],
)
def test_refusals_name_the_cause(client, model, scale, message):
    X, y = blobs(100, 3)
    X[57] *= scale
    with pytest.raises(ValueError, match=message):
        model.fit(uneven(X), y)
