"""An actor on each worker, which holds its chunks and its state through the rounds of a fit."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import distributed
import numpy as np
from numpy.typing import NDArray

from pyoptim._controls import Controls
from pyoptim._dask.blocks import stack
from pyoptim._dask.chunks import Chunks, Span
from pyoptim._remote import RemoteRows

# How long to wait for a reply before asking whether its worker is still alive.
PATIENCE = 0.1
# A fit that loses more workers than this, and than it began with, is itself the likely cause.
MOST_LOSSES = 8


class WorkerLost(Exception):
    """A worker has died. The chunks have been dealt anew, to residents without any state."""


class Resident:
    """The actor. With `threads` of 0, it uses as many as its worker has."""

    def __init__(self, spans: list[Span], parts: list[list[Any]], threads: int) -> None:
        self.spans = [Span(*span) for span in spans]
        self.blocks = [span.load(own) for span, own in zip(self.spans, parts, strict=True)]
        self.halt = _Halt()
        self.controls = Controls(
            threads or distributed.get_worker().state.nthreads, interrupt=self.halt
        )
        self.state: Any = None

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Return `function(self, *arguments)`."""
        return function(self, *arguments)

    async def stop(self) -> None:
        """Abandon the call in progress. As a coroutine, this does not queue behind it."""
        self.halt.wanted = True


class _Halt:
    wanted = False

    def __call__(self) -> None:
        if self.wanted:
            raise InterruptedError("The fit has ended.")


def deal(
    sizes: Sequence[int], homes: Sequence[Sequence[str]], threads: Mapping[str, int]
) -> list[str]:
    """Choose a worker for each chunk: one that has it, unless that one has its share of rows."""
    room = {name: sum(sizes) * count / sum(threads.values()) for name, count in threads.items()}
    chosen: dict[int, str] = {}
    largest_first = sorted(range(len(sizes)), key=lambda k: -sizes[k])
    for k in largest_first:
        if near := [name for name in homes[k] if room.get(name, 0) >= sizes[k] / 2]:
            chosen[k] = max(near, key=room.__getitem__)
            room[chosen[k]] -= sizes[k]
    for k in largest_first:
        if k not in chosen:
            chosen[k] = max(room, key=room.__getitem__)
            room[chosen[k]] -= sizes[k]
    return [chosen[k] for k in range(len(sizes))]


class Crew(RemoteRows):
    """The residents of one fit. `hands[k]` has the spans of resident k."""

    def __init__(self, chunks: Chunks, parts: list[list[Any]], threads: int) -> None:
        self.shape, self.attributes, self.spans = chunks.shape, chunks.attributes, chunks.spans
        self.hands: list[list[Span]] = []
        self._client, self._parts, self._threads = chunks.client, parts, threads
        self._futures: list[Any] = []
        self._actors: list[Any] = []
        self._losses_left = max(MOST_LOSSES, len(self._client.nthreads()))

    def call(self, function: Callable[..., Any], arguments: Sequence[Any]) -> list[Any]:
        """Run `function(resident, *its arguments)` on each resident that is not given None."""
        try:
            pending = [
                None if own is None else self._send(k, function, own)
                for k, own in enumerate(arguments)
            ]
            return [None if reply is None else self._receive(reply) for reply in pending]
        except OSError as error:
            self._count_loss(error)
        self.hire()
        raise WorkerLost

    def ask(
        self, function: Callable[..., Any], arguments: Callable[[list[Span]], Any]
    ) -> list[Any]:
        """Do the same for a function that needs no state, with arguments made from each hand."""
        while True:
            with suppress(WorkerLost):
                return self.call(function, [arguments(hand) for hand in self.hands])

    def __getitem__(self, rows: NDArray[np.integer]) -> Any:
        """Fetch some rows, in a storage that could hold any."""
        order = np.argsort(rows)

        def wanted(hand: list[Span]) -> tuple[list[NDArray[np.integer]]]:
            ends = np.searchsorted(rows, [span[1:] for span in hand], sorter=order)
            return ([rows[order[start:stop]] for start, stop in ends],)

        found = {span: block for reply in self.ask(_take, wanted) for span, block in reply}
        return stack([found[span] for span in self.spans])[np.argsort(order)]

    def hire(self) -> None:
        """Deal the chunks to new residents on the workers that are alive."""
        while True:
            self.dismiss()
            try:
                return self._hire_once()
            except ConnectionError as error:
                self._count_loss(error)

    def dismiss(self) -> None:
        """Stop the residents, and have the workers forget them."""
        try:
            stops = []
            for actor in self._actors:
                with suppress(RuntimeError):  # its worker is gone
                    stops.append(actor.stop())
            for stop in stops:
                with suppress(OSError):
                    stop.result(timeout=5 * PATIENCE)
        finally:
            futures, self._futures, self._actors = self._futures, [], []
            self._client.cancel(futures)

    def _hire_once(self) -> None:
        leading = [parts[0] for parts in self._parts]
        distributed.wait(leading)  # type: ignore[no-untyped-call]
        if not (threads := self._client.nthreads()):
            self._client.wait_for_workers(1)
            raise ConnectionError("All workers have gone.")
        homes = self._client.who_has(leading)
        chosen = deal(
            [span.stop - span.start for span in self.spans],
            [homes.get(future.key, ()) for future in leading],
            threads,
        )
        workers = list(dict.fromkeys(chosen))
        self.hands = []
        for worker in workers:
            own = [k for k, name in enumerate(chosen) if name == worker]
            self.hands.append([self.spans[k] for k in own])
            arguments = [tuple(self.spans[k]) for k in own], [self._parts[k] for k in own]
            self._futures.append(
                self._client.submit(
                    Resident, *arguments, self._threads, actor=True, workers=[worker]
                )
            )
        for future in self._futures:
            self._actors.append(self._await_actor(future, workers))

    def _await_actor(self, future: Any, workers: list[str]) -> Any:
        while True:
            try:
                return future.result(timeout=5 * PATIENCE)
            except Exception as error:
                # A task that is tied to a dead worker would wait for ever.
                if not set(workers) <= set(self._client.nthreads()):
                    raise ConnectionError("A worker died while it took its chunks.") from error
                if not isinstance(error, TimeoutError):
                    raise

    def _send(self, k: int, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        try:
            return self._actors[k].run(function, *arguments)
        except RuntimeError as error:
            raise ConnectionError(str(error)) from error

    def _receive(self, reply: Any) -> Any:
        while True:
            try:
                return reply.result(timeout=PATIENCE)
            except TimeoutError:
                if any(future.status != "finished" for future in self._futures):
                    raise ConnectionError("A worker died during a round.") from None

    def _count_loss(self, error: OSError) -> None:
        self._losses_left -= 1
        if self._losses_left < 0:
            raise RuntimeError(
                "Workers keep dying during this fit, most likely for lack of memory. Add workers "
                "or memory or, for a kernel machine, lower cache_size."
            ) from error


@contextmanager
def crew_for(chunks: Chunks, threads: int) -> Iterator[Crew]:
    """Yield a crew that leaves nothing behind, however the fit ends."""
    with chunks.persisted() as parts:
        crew = Crew(chunks, parts, threads)
        try:
            crew.hire()
            yield crew
        finally:
            crew.dismiss()


def _take(resident: Resident, wanted: list[NDArray[np.integer]]) -> list[tuple[Span, Any]]:
    held = zip(resident.spans, resident.blocks, wanted, strict=True)
    return [(span, block[rows - span.start]) for span, block, rows in held]
