"""Carries the core's requests to its responders on the workers, and their replies back."""

from collections.abc import Callable
from typing import Any

from pyoptim import _core
from pyoptim._dask.chunks import Span
from pyoptim._dask.crew import Crew, Resident, WorkerLost


class Link:
    """A resident's responder is `make(resident, *arguments(its hand))`."""

    def __init__(
        self,
        crew: Crew,
        make: Callable[..., _core.Responder],
        arguments: Callable[[list[Span]], Any],
    ) -> None:
        self.crew, self.make, self.arguments = crew, make, arguments
        self._install()

    def holdings(self) -> list[tuple[int, int]]:
        """Return the first row of each chunk, with the number of its resident."""
        return sorted((span.start, k) for k, hand in enumerate(self.crew.hands) for span in hand)

    def exchange(self, requests: list[bytes]) -> list[bytes] | None:
        """Return the replies to the requests that are not empty, or None if a worker has died."""
        try:
            replies = self.crew.call(_answer, [(own,) if own else None for own in requests])
        except WorkerLost:
            self._install()
            return None
        return [reply or b"" for reply in replies]

    def _install(self) -> None:
        self.crew.ask(_install, lambda hand: (self.make, *self.arguments(hand)))


def _install(resident: Resident, make: Callable[..., _core.Responder], *arguments: Any) -> None:
    resident.state = make(resident, *arguments)


def _answer(resident: Resident, request: bytes) -> bytes:
    reply: bytes = resident.state.answer(request)
    return reply
