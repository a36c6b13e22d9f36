"""Times fits on a Dask cluster of one-thread worker processes on this machine.

It prints the tables of docs/clusters.md. The comparison of logistic regression needs dask-ml.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any
from unittest import mock

import dask.array as da
import distributed
import numpy as np
from kernel_data import clusters
from timing import best_seconds, print_header, print_row

from pyoptim import SVC, LogisticRegression
from pyoptim._dask.chunks import Chunks
from pyoptim._dask.crew import crew_for
from pyoptim._dask.link import Link

CHUNKS = 8
MANY_WORKERS = 100
BYTES_PER_SECOND = 10e9 / 8  # of the coordinator's link, in the projection


@dataclass
class Trace:
    """One fit, as its coordinator saw it."""

    workers: int
    seconds: float = 0.0
    rounds: int = 0
    waiting: float = 0.0
    sent: int = 0
    received: int = 0
    empty_round: float = 0.0
    shares_replies: bool = False
    """Whether the workers' replies make up one block, however many they are."""

    def projected(self, workers: int) -> float:
        """Return the seconds on more workers: their work divides, and the messages multiply."""
        growth = workers / self.workers
        messaging = self.rounds * self.empty_round
        transfer = (
            growth * self.sent + self.received * (1 if self.shares_replies else growth)
        ) / BYTES_PER_SECOND
        serial = self.seconds - self.waiting
        return serial + max(self.waiting - messaging, 0) / growth + growth * messaging + transfer


@contextmanager
def cluster_of(workers: int) -> Iterator[Any]:
    """Yield a client of new workers on loopback."""
    local: Any = distributed.LocalCluster
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 40}
    with (
        local(n_workers=workers, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, direct_to_workers=True) as client,  # type: ignore[no-untyped-call]
    ):
        yield client


def spread(client: Any, values: Any) -> Any:
    """Put an array on the workers, in chunks."""
    parts = np.array_split(values, CHUNKS)
    futures = client.scatter(parts, hash=False)
    join: Any = da.concatenate
    load: Any = da.from_delayed
    return join([load(f, p.shape, p.dtype) for f, p in zip(futures, parts, strict=True)]).persist()


def trace_fit(model: Any, X: Any, y: Any, workers: int) -> Trace:
    """Fit, and count the rounds."""
    trace, exchange = Trace(workers, shares_replies=isinstance(model, SVC)), Link.exchange

    def counted(link: Link, requests: list[bytes]) -> list[bytes] | None:
        start = time.perf_counter()
        replies = exchange(link, requests)
        trace.waiting += time.perf_counter() - start
        trace.rounds += 1
        trace.sent += sum(map(len, requests))
        trace.received += sum(map(len, replies or []))
        return replies

    with crew_for(Chunks(None, X), 1) as crew:  # which also has the workers import pyoptim
        trace.empty_round = best_seconds(lambda: crew.ask(id, lambda hand: ()))
    with mock.patch.object(Link, "exchange", counted):
        trace.seconds = seconds_of(lambda: model.fit(X, y))
    return trace


def seconds_of(call: Callable[[], Any]) -> float:
    """Time one call."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def kernel_fits(rows: int, features: int) -> Trace:
    """Compare one worker with two, and with one thread and no cluster."""
    X, y = clusters(rows, features, 2)
    print_header(f"RBF `SVC`, {rows:,} x {features}", "seconds", "speed-up", "objective", "KKT")
    model = SVC(n_jobs=1, cache_size=1000)

    def report(name: str, seconds: float) -> None:
        result = model.result_
        figures = f"{seconds:.2f}", f"{traces[0].seconds / seconds:.2f}x", f"{result.fun:.3f}"
        print_row([name, *figures, f"{result.optimality:.1e}"])

    traces = []
    for workers, name in enumerate(["one worker", "two workers"], 1):
        with cluster_of(workers) as client:
            traces.append(trace_fit(model, spread(client, X), y, workers))
        report(name, traces[-1].seconds)
    report("one thread, no cluster", seconds_of(lambda: model.fit(X, y)))
    return traces[-1]


def logistic_fits(rows: int, features: int, solver: str) -> Trace:
    """Compare with dask-ml, at the loosest tol at which it reaches our objective."""
    from dask_ml.linear_model import LogisticRegression as Peer

    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, features))
    X += rng.standard_normal((rows, 1)) / 2
    y = (X @ rng.standard_normal(features) / 4 + rng.logistic(size=rows) > 0).astype(np.int64)

    def objective(model: Any) -> float:
        coef = np.ravel(model.coef_)
        return float(np.logaddexp(0, (1 - 2 * y) * (X @ coef)).sum() + coef @ coef / 2)

    # There is no intercept, since dask-ml would penalise it.
    optimum = objective(LogisticRegression(fit_intercept=False, tol=1e-12).fit(X, y))
    title = f"logistic regression, {rows:,} x {features}, two workers"
    print_header(title, "seconds", "over pyoptim's", "objective above the optimum")
    with cluster_of(2) as client, warnings.catch_warnings(action="ignore"):
        data = spread(client, X), spread(client, y)
        ours = LogisticRegression(fit_intercept=False, tol=1e-6, n_jobs=1)
        trace = trace_fit(ours, *data, 2)
        print_row(["pyoptim", f"{trace.seconds:.2f}", "", f"{objective(ours) / optimum - 1:.0e}"])
        Peer(solver="lbfgs", max_iter=1).fit(*data)  # has the workers import and compile
        for tol in 10.0 ** np.arange(4 if solver == "lbfgs" else -2, -9, -1):
            peer = Peer(solver=solver, tol=tol, fit_intercept=False)
            seconds = seconds_of(partial(peer.fit, *data))
            if (excess := objective(peer) / optimum - 1) <= ours.tol:
                break
        ratio = f"{seconds / trace.seconds:.1f}x"
        print_row([f"dask-ml, {solver}, tol={tol:g}", f"{seconds:.2f}", ratio, f"{excess:.0e}"])
    return trace


def print_rounds(traces: dict[str, Trace]) -> None:
    """Print what a round took on two workers, and what that suggests for more."""
    sizes = "kB to each worker", "kB from each"
    print_header("a round", "rounds", *sizes, "workers, ms", "coordinator, ms", "empty round, ms")
    for name, trace in traces.items():
        sent = (
            f"{n / trace.rounds / trace.workers / 1e3:.1f}" for n in (trace.sent, trace.received)
        )
        spent = trace.waiting, trace.seconds - trace.waiting, trace.empty_round * trace.rounds
        print_row([name, trace.rounds, *sent, *(f"{1e3 * s / trace.rounds:.1f}" for s in spent)])
    counts = 4, 10, 30, MANY_WORKERS
    print_header("projected seconds, not measured", *(f"{count} workers" for count in counts))
    for name, trace in traces.items():
        print_row([name, *(f"{trace.projected(count):.2f}" for count in counts)])


def main() -> None:
    """Run the benchmarks that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["svm", "logistic"])
    parser.add_argument("--share", type=float, default=1, help="of the full numbers of rows")
    parser.add_argument("--peer", choices=["lbfgs", "admm"], default="lbfgs", help="its solver")
    asked = parser.parse_args()
    traces = {}
    if asked.only != "logistic":
        traces["`SVC`"] = kernel_fits(int(300_000 * asked.share), 50)
    if asked.only != "svm":
        traces["`LogisticRegression`"] = logistic_fits(int(1e6 * asked.share), 100, asked.peer)
    print_rounds(traces)


if __name__ == "__main__":
    main()
