"""Timing and tables for the benchmarks. Run them on an otherwise idle machine."""

import time
from collections.abc import Callable, Iterable
from typing import Any


def best_seconds(call: Callable[[], Any], budget: float = 0.8) -> float:
    """Return the least of up to 200 timings, taken until the budget is spent."""
    times: list[float] = []
    while len(times) < 200 and sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def print_row(cells: Iterable[object]) -> None:
    """Print a row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    """Start a Markdown table."""
    print()
    print_row(names)
    print_row("---" for _ in names)
