"""Kernel machines on a cluster."""

from collections.abc import Mapping
from typing import Any

import distributed
import numpy as np

from pyoptim import _core
from pyoptim._controls import Controls, fit_controls, quiet_controls
from pyoptim._dask.chunks import Chunks
from pyoptim._dask.crew import Crew, Resident, crew_for
from pyoptim._dask.link import Link
from pyoptim._inputs import as_matrix
from pyoptim._remote import refuse_dask
from pyoptim.objectives import Vector
from pyoptim.solvers._smo import smo_options
from pyoptim.svm._training import (
    Fit,
    Start,
    TrainingData,
    Trial,
    native_kernel,
    penalty_of,
    plain_kernel,
)

SAMPLE_ROWS = 127
# Of a worker's memory limit, for its cache by default.
CACHE_SHARE = 1 / 8


def fit(estimator: Any, X: Any, y: Any, sample_weight: Any) -> None:
    """Fit a kernel machine whose parameters have been checked."""
    if callable(estimator.kernel) or estimator.kernel == "precomputed":
        refuse_dask(X, "A callable or precomputed kernel")
    with crew_for(Chunks(estimator, X), quiet_controls(estimator).threads) as crew:
        estimator._fit(ClusterData(crew, crew.shape[0], crew.attributes), y, sample_weight)


class ClusterData(TrainingData):
    """Training data whose X is a crew."""

    X: Crew

    def gamma_and_column(self, weights: Vector, controls: Controls) -> tuple[float, int]:
        """Add up the moments of the chunks."""
        sample = self._sample(weights)
        sums = self.X.ask(_entry_sums, lambda hand: ([span.of(weights) for span in hand], sample))
        return _core.gamma_from_sums(np.sum(sums, axis=0).tolist(), as_matrix(sample))

    def fit(self, estimator: Any, settings: Mapping[str, Any], trial: Trial, start: Start) -> Fit:
        """Run the outer loop here, over stores on the workers."""
        weights = trial.row_weights
        if self.classes is not None:
            weights = trial.class_weights[self.labels] * (weights if len(weights) else 1)
        if settings["cache_size"] is None:
            limits = self.X.ask(_memory_limit, lambda hand: ())
            if all(limits):
                settings = {**settings, "cache_size": CACHE_SHARE * min(limits) / 2**20}
        with fit_controls(settings, type(estimator).__name__, self.machines) as controls:
            return Fit(
                *_core.fit_svm_on_cluster(
                    estimator._kind,
                    Link(self.X, _responder, lambda hand: ()),
                    as_matrix(self._sample(weights)),
                    self.rows,
                    self.labels,
                    self.class_count,
                    self.targets,
                    trial.row_weights,
                    trial.class_weights,
                    penalty_of(vars(estimator)),
                    native_kernel(plain_kernel(estimator, trial.gamma)),
                    bool(getattr(estimator, "probability", False)),
                    smo_options(settings),
                    *start,
                    controls,
                )
            )

    def _sample(self, weights: Vector) -> Any:
        rows = np.flatnonzero(weights) if len(weights) else np.arange(self.rows)
        count = min(len(rows), SAMPLE_ROWS)
        return self.X[np.random.default_rng(0).choice(rows, count, replace=False)]


def _responder(resident: Resident) -> _core.Responder:
    held = zip(resident.spans, resident.blocks, strict=True)
    chunks = [(span.start, as_matrix(block)) for span, block in held]
    return _core.svm_responder(chunks, resident.controls)


def _entry_sums(resident: Resident, weights: list[Vector], sample: Any) -> Any:
    sums = [
        _core.entry_sums(as_matrix(block), own, as_matrix(sample), resident.controls)
        for block, own in zip(resident.blocks, weights, strict=True)
    ]
    return np.sum(sums, axis=0)


def _memory_limit(_resident: Resident) -> int | None:
    return distributed.get_worker().memory_manager.memory_limit
