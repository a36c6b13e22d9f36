"""What the plots share: the axes, and a grid over a plane."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pyoptim._parameters import integer

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def axes_or_new(ax: Axes | None) -> Axes:
    """Return the axes given, or those of a new figure."""
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError(
            "pyoptim.plot needs matplotlib. Install pyoptim's 'plot' extra, or matplotlib itself."
        ) from error
    return pyplot.subplots(layout="constrained")[1]


def grid_around(points: NDArray[np.float64], resolution: int) -> NDArray[np.float64]:
    """Return a square grid of points in the plane that covers these with some room to spare."""
    rule = integer(2)
    if not rule.accepts(resolution):
        raise ValueError(f"resolution must be {rule.words}. Got {resolution!r} instead.")
    low, high = points.min(axis=0), points.max(axis=0)
    room = np.where(high > low, 0.1 * (high - low), np.max(high - low) / 2 or 1.0)
    ticks = np.linspace(low - room, high + room, resolution)
    return np.stack(np.meshgrid(*ticks.T), axis=-1)
