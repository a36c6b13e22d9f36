"""The rows of a training set on the current client, and single passes over them."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any, NamedTuple

import dask
import numpy as np
from numpy.typing import NDArray

from pyoptim._controls import Controls
from pyoptim._dask.blocks import (
    as_array,
    delayed,
    join,
    one_row_like,
    require_fixed_order,
    require_repeatable,
)
from pyoptim._inputs import describe_features
from pyoptim._remote import RemoteRows

try:
    import distributed
except ImportError as error:
    raise ImportError(
        "Fitting to a Dask collection needs dask.distributed. Install pyoptim's 'dask' extra."
    ) from error

FAN_IN = 4
ONE_THREAD = Controls(1)  # for a task, since Dask runs those side by side


class Span(NamedTuple):
    """A block of rows that is not empty."""

    block: int
    start: int
    stop: int

    def of(self, vector: NDArray[Any]) -> NDArray[Any]:
        """Return its share of an array that has an entry for each row, or is empty."""
        return vector[self.start : self.stop]

    def load(self, parts: list[Any]) -> Any:
        """Return its rows, checked, from what Dask has computed."""
        rows = join(parts, finite=True)
        if rows.shape[0] != self.stop - self.start:
            raise ValueError(
                f"Chunk {self.block} of X has {rows.shape[0]} rows, but {self.stop - self.start} "
                "were expected. Each chunk must come out the same whenever it is computed."
            )
        return rows


def current_client() -> Any:
    """Return the client on which Dask would compute."""
    try:
        client = distributed.get_client()
    except ValueError:
        raise RuntimeError(
            "Fitting to a Dask collection needs a cluster. Create a dask.distributed.Client "
            "first or, if X fits in memory, pass X.compute()."
        ) from None
    if client.asynchronous:
        raise RuntimeError("fit blocks, so it needs a Client with asynchronous=False.")
    return client


@contextmanager
def released(futures: list[Any]) -> Iterator[list[Any]]:
    """Let go of futures at the end, even if a traceback still refers to them."""
    try:
        # The targets and weights travel in the tasks, so that they outlive a worker.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            yield futures
    except CancelledError as error:
        raise RuntimeError(
            "Chunks of X were cancelled or lost. Dask cannot rebuild those that were scattered to "
            "a worker that has died: load X in tasks, or scatter it with broadcast=True."
        ) from error
    finally:
        for future in futures:
            future.release()


class Chunks(RemoteRows):
    """It computes nothing that lasts, so it needs no closing."""

    def __init__(self, estimator: Any, X: Any) -> None:
        self.client = current_client()
        self.array = as_array(X)
        require_fixed_order(self.array)
        self.attributes = describe_features(estimator, one_row_like(X))[1] if estimator else {}
        sizes = self.array.chunks[0]
        if np.isnan(sizes).any():
            sizes = self._compute([delayed(_height)(row[0]) for row in self.array.to_delayed()])
        stops = np.cumsum(sizes, dtype=np.int64).tolist()
        self.spans = [Span(k, stops[k] - size, stops[k]) for k, size in enumerate(sizes) if size]
        self.shape = stops[-1], self.array.shape[1]
        if 0 in self.shape:
            raise ValueError(f"X has shape {self.shape}, but a fit needs a row and a column.")
        self._repeatable = False

    def reduce(
        self,
        summarise: Callable[..., Any],
        merge: Callable[[list[Any]], Any],
        vectors: tuple[NDArray[Any], ...],
        *arguments: Any,
    ) -> Any:
        """Merge `summarise(rows, *their share of the vectors, *arguments)` over the chunks.

        Dask drops each chunk once it is read, so X need not fit in the workers' memory.
        """
        self._require_repeatable()
        blocks = self.array.to_delayed()
        shared = delayed(Opaque(arguments), traverse=False)
        level = [
            delayed(_summarise)(
                summarise, Opaque((span, *map(span.of, vectors))), list(blocks[span.block]), shared
            )
            for span in self.spans
        ]
        while len(level) > 1:
            level = [delayed(merge)(level[k : k + FAN_IN]) for k in range(0, len(level), FAN_IN)]
        return self._compute(level)[0]

    @contextmanager
    def persisted(self) -> Iterator[list[list[Any]]]:
        """Keep X on the workers, and yield the futures of each span."""
        self._require_repeatable()
        lazy, self.array = self.array, self.client.persist(self.array)
        try:
            with released(self.client.futures_of(self.array)) as futures:
                by_key = {future.key: future for future in futures}
                keys = self.array.__dask_keys__()
                yield [[by_key[key] for key in keys[span.block]] for span in self.spans]
        finally:
            self.array = lazy

    def _require_repeatable(self) -> None:
        """Wait for the first use of the rows, so that a fit which is refused computes none."""
        if self._repeatable:
            return
        block = self.spans[0].block
        held = {future.key for future in self.client.futures_of(self.array)}
        if not held.issuperset(self.array.__dask_keys__()[block]):
            with released([]):
                require_repeatable(self.array, block)
        self._repeatable = True

    def _compute(self, tasks: list[Any]) -> Any:
        with released([]) as futures:
            futures += self.client.compute(tasks)
            return self.client.gather(futures)


class Opaque:
    """Keeps Dask from searching and rebuilding what is inside."""

    def __init__(self, values: tuple[Any, ...]) -> None:
        self.values = values


def _height(block: Any) -> int:
    return int(block.shape[0])


def _summarise(summarise: Callable[..., Any], own: Opaque, parts: list[Any], shared: Opaque) -> Any:
    span, *vectors = own.values
    return summarise(span.load(parts), *vectors, *shared.values)
