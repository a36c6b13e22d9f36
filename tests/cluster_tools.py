"""A cluster of two worker processes on loopback, and ways to feed and to hurt it."""

import os
import signal
import time
from contextlib import contextmanager

import dask
import dask.array as da
import numpy as np
import scipy.sparse as sp
from distributed import LocalCluster


@contextmanager
def start_cluster(**options):
    # Otherwise the timer of one death can retire a worker that is restarting from the next.
    patient = dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"})
    with (
        patient,
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address="127.0.0.1:0",
            silence_logs=50,
            **options,
        ) as cluster,
    ):
        yield cluster


def uneven(X, sparse=False):
    """Five chunks, one of them empty and one of a single row."""
    rows = len(X)
    sizes = rows // 2, 0, 1, rows // 5
    chunked = da.from_array(X, ((*sizes, rows - sum(sizes)), *X.shape[1:]))
    return chunked.map_blocks(sp.csr_array, meta=sp.csr_array((0, 0))) if sparse else chunked


def regression(rows=1000, columns=8, density=1.0):
    rng = np.random.default_rng(1)
    X = rng.standard_normal((rows, columns)) * (rng.random((rows, columns)) < density)
    y = X[:, :3] @ [1, -2, 0.5] + 3 + 0.1 * rng.standard_normal(rows)
    weights = rng.integers(0, 4, rows).astype(float)
    weights[rows // 2] = 0  # all of one chunk
    return X, y, weights


def by_label(X, y):
    """Sorted, so that most chunks lack a class."""
    order = np.argsort(y, kind="stable")
    return X[order], y[order]


def leftovers(client):
    """The tasks, data and actors that are still there once the cluster has had time to tidy up."""
    deadline = time.monotonic() + 10
    while True:
        held = client.run(lambda dask_worker: [*dask_worker.data, *dask_worker.state.actors])
        found = [*client.cluster.scheduler.tasks, *(key for keys in held.values() for key in keys)]
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.02)


class Killer:
    """A callback that kills one of the cluster's own workers in that round."""

    def __init__(self, client, round_number):
        client.wait_for_workers(2)
        self.victim = min(client.run(os.getpid).values())
        self.left = round_number

    def __call__(self, _state):
        self.left -= 1
        if self.left == 0:
            os.kill(self.victim, signal.SIGKILL)

    @property
    def struck(self):
        return self.left < 0
