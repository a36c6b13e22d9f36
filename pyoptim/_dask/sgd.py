"""Stochastic gradient descent on a cluster: the model visits one chunk after another."""

import math
import time
from typing import Any

import numpy as np
from sklearn.base import clone

from pyoptim import _core
from pyoptim._controls import Controls
from pyoptim._dask.blocks import one_row_like
from pyoptim._dask.chunks import ONE_THREAD, Chunks, Opaque, Span, released
from pyoptim._inputs import as_matrix, check_queries, seed_of
from pyoptim.linear_model._sgd import ONE_EPOCH, Batch, Stopping

# The core's statuses, with their messages.
ITERATION_LIMIT = 1, "The objective was still falling after max_iter epochs. Raise max_iter."
TIME_LIMIT = 2, "The fit ran out of time. Raise max_time."
CALLBACK = 3, "The callback stopped the fit."
BUDGET_SPENT = 7, "Made all the epochs that were asked for."
NO_IMPROVEMENT = 8, "The objective has stopped falling by tol."

# A model forgets earlier chunks in the course of a long one. Where more than this share of the
# targets' variance lies between chunks, they take turns in slices, about this many to an epoch.
UNLIKE_CHUNKS = 0.05
SLICES = 64


def more_rows(estimator: Any, X: Any) -> Chunks:
    """Return rows that have the features which the estimator was fitted on."""
    check_queries(estimator, one_row_like(X))
    return Chunks(estimator, X)


def train(
    estimator: Any, batch: Batch, stopping: Stopping, state: dict[str, Any], controls: Controls
) -> dict[str, Any]:
    """Return what `_core.fit_sgd` would."""
    if estimator.early_stopping:
        raise ValueError("early_stopping is not available on a Dask collection. Set it to False.")
    with batch.X.persisted() as parts:
        return _Tour(estimator, batch, parts, state, controls).run(stopping)


class _Tour:
    def __init__(
        self,
        estimator: Any,
        batch: Batch,
        parts: list[Any],
        state: dict[str, Any],
        controls: Controls,
    ) -> None:
        self.batch, self.controls = batch, controls
        self.deadline = time.monotonic() + controls.max_seconds
        self.parts: dict[Span, Any] = dict(zip(batch.X.spans, parts, strict=True))
        seed = seed_of(estimator.random_state)
        self.learner = clone(estimator).set_params(callback=None, random_state=seed)
        self.random = np.random.default_rng([seed, state.get("rows_seen", 0)])
        self.slices = -(-SLICES // len(parts)) if self._chunks_differ() else 1
        self.fit: dict[str, Any] = {"state": state}

    def run(self, stopping: Stopping) -> dict[str, Any]:
        """Make epochs until scikit-learn's rule, applied to the objective on all rows, is met."""
        objectives: list[float] = []
        gains: list[float] = []
        stalls, end = 0, None
        while end is None:
            whole = self._epoch(len(objectives), stopping)
            best = min(objectives, default=math.inf)
            objectives.append(self._objective())
            gains.append(max(best - objectives[-1], 0.0))
            if stopping.tol is not None:
                enough = stopping.tol * self._scale(objectives)
                stalls = 0 if best - objectives[-1] >= enough and objectives[-1] else stalls + 1
            if stalls and self.learner.learning_rate == "auto":
                self.learner.eta0 /= 2  # as on one machine: a stall may be only the steps' noise
            if stalls >= stopping.patience and self._slow_down():
                stalls = 0
            progress = 0, len(objectives), objectives[-1], gains[-1]
            if self.controls.display:
                self.controls.display(*progress)
            if self.controls.callback and self.controls.callback(*progress):
                end = CALLBACK
            elif not whole:
                end = TIME_LIMIT
            elif stalls >= stopping.patience:
                end = NO_IMPROVEMENT
            elif len(objectives) == stopping.max_epochs:
                end = BUDGET_SPENT if stopping.tol is None else ITERATION_LIMIT
        epochs = len(objectives)
        history = {
            "problem": np.zeros(epochs, np.int64),
            "nit": np.arange(1, epochs + 1),
            "fun": np.array(objectives),
            "optimality": np.array(gains),
        }
        summary = {"status": end[0], "message": end[1], "fun": objectives[-1], "nit": epochs}
        summary.update(optimality=math.nan, history=history)
        return {**self.fit, "epochs": epochs, "summary": summary}

    def _chunks_differ(self) -> bool:
        targets = self.batch.targets
        classes = range(len(self.batch.class_weights))
        for values in (targets == label for label in classes) if classes else [targets]:
            mean = values.mean()
            shares = [span.of(values) for span in self.parts]
            between = sum(len(share) * (share.mean() - mean) ** 2 for share in shares)
            if self.learner.shuffle and between > UNLIKE_CHUNKS * len(values) * values.var():
                return True
        return False

    def _scale(self, objectives: list[float]) -> float:
        if self.learner.learning_rate != "auto":
            return 1.0
        return max(min(objectives[0], 1.0), min(objectives))

    def _slow_down(self) -> bool:
        if self.learner.learning_rate != "adaptive" or self.learner.eta0 <= 1e-6:
            return False
        self.learner.eta0 /= 5
        return True

    def _epoch(self, epoch: int, stopping: Stopping) -> bool:
        """Return False if time ran out on the way."""
        spans = list(self.parts)
        done = float(epoch)
        for first in range(self.slices):
            for k in (
                self.random.permutation(len(spans)) if self.learner.shuffle else range(len(spans))
            ):
                rows = slice(first, None, self.slices)
                if "model" in self.fit and time.monotonic() >= self.deadline:
                    return False
                share = (spans[k].stop - spans[k].start) / self.batch.X.shape[0] / self.slices
                weights = spans[k].of(self.batch.weights)[rows]
                done += share
                if weights.any() if len(weights) else len(spans[k].of(self.batch.targets)[rows]):
                    later = max(stopping.max_epochs - done, 0) * self.batch.X.shape[0]
                    visit = ONE_EPOCH._replace(streaming=stopping.streaming, later_rows=later)
                    (self.fit,) = self._visit(
                        [spans[k]], rows, self.learner, self.fit["state"], visit
                    )
        return True

    def _objective(self) -> float:
        # Steps this short leave the model as it is, and the core reports its objective.
        still = clone(self.learner).set_params(learning_rate="constant", eta0=1e-300, average=False)
        spans = list(self.parts)
        fits = self._visit(spans, slice(None), still, {"iterates": self.fit["model"]})
        sizes = [span.stop - span.start for span in spans]
        return float(np.average([fit["summary"]["fun"] for fit in fits], weights=sizes))

    def _visit(
        self,
        spans: list[Span],
        rows: slice,
        learner: Any,
        state: dict[str, Any],
        visit: Stopping = ONE_EPOCH,
    ) -> Any:
        batch, client = self.batch, self.batch.X.client
        with released([]) as futures:
            for span in spans:
                vectors = span.of(batch.targets)[rows], span.of(batch.weights)[rows]
                task = Opaque((span, rows, learner, visit, state, *vectors, batch.class_weights))
                futures.append(client.submit(_one_epoch, self.parts[span], task, pure=False))
            return client.gather(futures)


def _one_epoch(parts: list[Any], task: Opaque) -> dict[str, Any]:
    span, rows, learner, visit, state, targets, weights, class_weights = task.values
    block = span.load(parts)
    data = (
        as_matrix(block[rows] if rows.step not in (None, 1) else block),
        targets,
        weights,
        class_weights,
    )
    return _core.fit_sgd(*data, np.empty(0, np.intp), learner._options(visit), state, ONE_THREAD)
