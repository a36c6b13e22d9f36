"""The Lasso family on a cluster, against the local fit, and on more data than fits in memory."""

import os
import signal

import dask.array as da
import numpy as np
import pytest
from cluster_tools import Killer, leftovers, regression, start_cluster, uneven
from distributed import Client
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import KFold, ShuffleSplit

from pyoptim import ElasticNet, ElasticNetCV, Lasso, LassoCV, lasso_path

NARROW, WIDE = (1000, 8), (120, 2100)


def assert_same_fit(model, X, y, weights=None):
    local = clone(model).set_params(callback=None).fit(X, y, weights)
    assert model.result_.success
    assert model.result_.fun == pytest.approx(local.result_.fun, rel=1e-7)
    assert_allclose(model.coef_, local.coef_, atol=1e-5)
    assert_allclose(model.predict(X), local.predict(X), atol=1e-4)
    return local


@pytest.mark.parametrize("shape", [NARROW, WIDE])
@pytest.mark.parametrize(
    ("model", "sparse", "offset"),
    [
        (Lasso(0.05, standardize=True), False, 1e6),
        (ElasticNet(0.05, fit_intercept=False, positive=True), True, 0),
    ],
)
def test_fits_equal_the_local_ones(client, shape, model, sparse, offset):
    X, y, weights = regression(*shape, density=0.4)
    X[:, 5] = 0.1
    Y = np.column_stack([y, X[:, 4] - y])
    model.set_params(tol=1e-12).fit(uneven(X + offset, sparse), da.from_array(Y, 50), weights)
    assert_same_fit(model, X + offset, Y, weights)


def test_a_path_equals_the_local_one(client):
    X, y, _ = regression()
    remote, local = lasso_path(uneven(X), uneven(y), tol=1e-12), lasso_path(X, y, tol=1e-12)
    assert_allclose(remote[0], local[0], rtol=1e-12)
    assert_allclose(remote[1], local[1], atol=1e-8)


@pytest.mark.parametrize(
    ("model", "shape"),
    [
        (LassoCV(cv=3), NARROW),
        (ElasticNetCV(l1_ratio=[0.5, 1], cv=KFold(3, shuffle=True, random_state=0)), NARROW),
        (LassoCV(cv=ShuffleSplit(2, random_state=0)), NARROW),
        (LassoCV(cv=2, alphas=[0.3, 0.1]), WIDE),
    ],
)
def test_searches_equal_the_local_ones(client, model, shape):
    X, y, weights = regression(*shape)
    local = assert_same_fit(model.set_params(tol=1e-12).fit(uneven(X), y, weights), X, y, weights)
    assert_allclose(model.mse_path_, local.mse_path_, rtol=1e-6)
    assert model.alpha_ == pytest.approx(local.alpha_)


def test_working_set_rounds_outlive_a_worker(client):
    X, y, _ = regression(*WIDE)
    killer = Killer(client, 1)
    model = Lasso(0.01, tol=1e-12, callback=killer).fit(uneven(X), y)
    assert killer.struck
    assert_same_fit(model, X, y)


def interrupting(block, client_process, block_id):
    if block_id[0] == 1:  # the first is also computed before the pass
        os.kill(client_process, signal.SIGINT)
    return block


def test_ctrl_c_during_a_pass(client):
    X, y, _ = regression()
    rows = da.from_array(X, (500, -1)).map_blocks(interrupting, os.getpid(), meta=X[:0])
    with pytest.raises(KeyboardInterrupt):
        Lasso().fit(rows, y)


CHUNK = 20_000, 50


def signals_of(number):
    return np.random.default_rng(number).standard_normal((CHUNK[0], 3))


def rows_of(block_id):
    """The last signal fills all other columns, which is cheap."""
    return np.repeat(signals_of(block_id[0]), [1, 1, CHUNK[1] - 2], axis=1)


def test_data_four_times_the_memory_of_the_workers():
    limit = 400_000_000
    blocks = 4 * 2 * limit // (8 * CHUNK[0] * CHUNK[1])
    X = da.map_blocks(rows_of, chunks=((CHUNK[0],) * blocks, CHUNK[1:]), meta=np.empty((0, 0)))
    assert X.nbytes >= 4 * 2 * limit
    y = np.concatenate([signals_of(number) @ [2, -1, 0] for number in range(blocks)])
    with start_cluster(memory_limit=limit) as cluster, Client(cluster) as client:
        before = client.run(os.getpid)
        model = Lasso(0.1).fit(X, y)
        assert client.run(os.getpid) == before
        assert leftovers(client) == []
    # On independent columns of unit variance, each weight shrinks by alpha.
    assert_allclose(model.coef_, [1.9, -0.9] + [0] * (CHUNK[1] - 2), atol=1e-3)
