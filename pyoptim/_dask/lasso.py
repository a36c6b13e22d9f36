"""The Lasso family on a cluster: each of the core's questions takes a pass over the chunks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyoptim import _core
from pyoptim._dask.chunks import ONE_THREAD
from pyoptim._folds import Split
from pyoptim._inputs import as_matrix
from pyoptim.linear_model._lasso_problem import LassoProblem
from pyoptim.objectives import Vector


@contextmanager
def place(problem: LassoProblem, splits: int | Sequence[Split]) -> Iterator[LassoProblem]:
    """Yield the problem with its passes. X is kept on the workers only if there will be many."""
    rows, features = problem.X.shape
    passes = Passes(problem, splits)
    summarised = features + problem.targets.size // rows <= _core.WIDEST_REMOTE_SUMMARY
    with nullcontext() if summarised else problem.X.persisted():
        yield replace(problem, X=np.broadcast_to(0.0, problem.X.shape), passes=passes)


class Passes:
    """What `lasso::Passes` describes."""

    def __init__(self, problem: LassoProblem, splits: Any) -> None:
        self.chunks, self.targets = problem.X, problem.targets.T
        rows = problem.X.shape[0]
        self.weights = problem.weights / problem.weights.max(initial=0)
        if isinstance(splits, int):
            splits = _consecutive(splits, rows)
        # How often each row counts, in each weighting.
        self.counts = [np.ones(rows, np.uint8)]
        for fold, split in enumerate(splits):
            for side, members in zip(("training", "test"), split, strict=True):
                self.counts.append(_count(members, rows))
                if not self.counts[-1][self.weights > 0 if len(self.weights) else ...].any():
                    raise ValueError(f"Fold {fold} of cv has no {side} rows with weight.")
        trains, tests = self.counts[1::2], self.counts[2::2]
        self.folds = len(tests)
        self.partition = bool(np.all(np.sum(tests, axis=0) == 1)) and all(
            np.array_equal(train, test == 0) for train, test in zip(trains, tests, strict=True)
        )

    def ask(self, question: bytes, weightings: list[int]) -> Any:
        """Return the merged answers of all chunks."""
        counts = np.column_stack([self.counts[k] for k in weightings])
        vectors = self.targets, self.weights, counts
        return self.chunks.reduce(_answer, _merge, vectors, question)


def _consecutive(folds: int, rows: int) -> Any:
    if not 2 <= folds <= rows:
        raise ValueError(f"Cannot make {folds} folds of n_samples={rows}.")
    every = np.arange(rows)
    return ((np.delete(every, test), test) for test in np.array_split(every, folds))


def _count(members: NDArray[np.integer], rows: int) -> NDArray[Any]:
    if len(members) and not 0 <= members.min() <= members.max() < rows:
        raise ValueError("A split names a row that X does not have.")
    counts = np.bincount(members, minlength=rows)
    return counts.astype(np.min_scalar_type(counts.max()))


def _answer(
    rows: Any, targets: Vector, weights: Vector, counts: NDArray[Any], question: bytes
) -> bytes:
    weightings = counts.T * (weights if len(weights) else 1.0)
    return _core.answer_lasso(question, as_matrix(rows), targets.T, weightings, ONE_THREAD)


def _merge(answers: list[bytes]) -> bytes:
    return _core.merge_lasso_answers(answers)
