"""The course of a solver's run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import OptimizeResult

from pyoptim.plot._canvas import axes_or_new, grid_around

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

MOST_MARKED_POINTS = 60
ANSWER_STYLE: dict[str, Any] = {"s": 45, "edgecolors": "white", "zorder": 3}


def trajectory(
    objective: Any,
    runs: Any,
    *,
    optimum: ArrayLike | None = None,
    coordinates: tuple[int, int] = (0, 1),
    resolution: int = 100,
    ax: Axes | None = None,
) -> Axes:
    """Draw solvers' paths over the contours of their objective.

    Parameters
    ----------
    objective : objective or callable
        What was minimised.
    runs : OptimizeResult, or a dict of them by label
        From solvers with `record=True`. A dot marks each one's answer, which under averaging is
        not its last iterate.
    optimum : array, optional
        A known solution, to mark with a star.
    coordinates : pair of int, default=(0, 1)
        The variables along the axes. For the contours the others are held at `optimum`, or else
        at the best answer.
    resolution : int, default=100
        Values of the objective along each axis.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
    """
    results = _results(runs)
    paths = {label: _iterates(label, result) for label, result in results.items()}
    best = min(results.values(), key=lambda result: np.nan_to_num(result.fun, nan=np.inf))
    anchor = np.array(best.x if optimum is None else optimum, dtype=np.float64)
    if any(path.shape[1:] != anchor.shape for path in paths.values()):
        raise ValueError("The runs and the optimum must all have the same number of variables.")
    pair = list(coordinates)
    if len(pair) != 2 or len(set(pair) & set(range(anchor.size))) != 2:
        raise ValueError(
            f"coordinates must be two different variables out of {anchor.size}; got {coordinates}."
        )

    # A run that diverges would shrink everything else to a point, so it may leave the picture.
    calm = [label for label, result in results.items() if result.fun <= result.history.fun[0]]
    first_points = 1 if calm else 3
    framed = [path if label in calm else path[:first_points] for label, path in paths.items()]
    grid = grid_around(np.vstack([*framed, anchor])[:, pair], resolution)
    values = _values_on(grid, objective, anchor, pair)
    ax = axes_or_new(ax)
    # On a bowl, squared quantiles give rings at even distances.
    levels = np.unique(np.nanquantile(values, np.linspace(0.04, 0.98, 14) ** 2))
    ax.contour(grid[..., 0], grid[..., 1], values, levels, colors="0.78", linewidths=0.7)
    for label, path in paths.items():
        line = _draw_line(ax, *path[:, pair].T, label=label)
        ax.scatter(*results[label].x[pair], color=line.get_color(), **ANSWER_STYLE)
    if optimum is not None:
        ax.plot(*anchor[pair], "k*", markersize=11, label="optimum", zorder=4)
    ax.set(xlim=grid[0, [0, -1], 0], ylim=grid[[0, -1], 0, 1])
    ax.set(xlabel=f"$w_{{{pair[0]}}}$", ylabel=f"$w_{{{pair[1]}}}$")
    _add_legend(ax)
    return ax


def convergence(
    runs: Any,
    *,
    quantity: str = "fun",
    minimum: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how runs approach the optimum, against their iterations.

    Parameters
    ----------
    runs : OptimizeResult or fitted estimator, or a dict of them by label
        A dot marks each one's answer, which under averaging is not its last iterate. A fit of
        several problems, such as pairs of classes, gets a line for each instead.
    quantity : "fun" or "optimality", default="fun"
        The objective, or the solver's own measure of distance from the optimum, on a log scale.
    minimum : float, optional
        The objective's least value. The excess over it is then drawn on a log scale, and a run
        that reaches it drops out of the picture.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
    """
    if quantity not in ("fun", "optimality"):
        raise ValueError(f"quantity must be 'fun' or 'optimality'. Got {quantity!r} instead.")
    if minimum is not None and quantity != "fun":
        raise ValueError("minimum is a value of the objective, so it needs quantity='fun'.")
    results = _results(runs)
    for label, result in results.items():
        if not len(result.get("history", {}).get(quantity, ())):
            raise ValueError(f"{_run_name(label)} has no history of {quantity!r}.")

    ax = axes_or_new(ax)
    for label, result in results.items():
        history = result.history
        values = history[quantity] - (minimum or 0)
        problems = np.unique(history.problem)
        style: dict[str, Any] = {"label": label}
        for problem in problems:
            own = (history.problem == problem) & ~np.isnan(values)
            style = {"color": _draw_line(ax, history.nit[own], values[own], **style).get_color()}
        if len(problems) == 1:
            ax.scatter(result.nit, result[quantity] - (minimum or 0), **style, **ANSWER_STYLE)
    name = {"fun": "objective", "optimality": "optimality"}[quantity]
    ax.set(xlabel="iteration", ylabel=name if minimum is None else "objective above its minimum")
    # A run that starts at the optimum has nothing to put on a log scale.
    if (quantity == "optimality" or minimum is not None) and ax.dataLim.ymax > 0:
        ax.set_yscale("log")
    ax.grid(visible=True, color="0.92")
    _add_legend(ax)
    return ax


def _results(runs: Any) -> dict[str, OptimizeResult]:
    """Return the results by label. A lone one has the empty label."""
    several = isinstance(runs, Mapping) and not isinstance(runs, OptimizeResult)
    labelled = runs if several else {"": runs}
    results = {str(label): getattr(run, "result_", run) for label, run in labelled.items()}
    if not results or not all(isinstance(result, OptimizeResult) for result in results.values()):
        raise ValueError(
            "runs must be a solver's result, a fitted estimator of pyoptim's, or a dict of them. "
            "Of a pipeline, pass the last step."
        )
    return results


def _run_name(label: str) -> str:
    return f"The run {label!r}" if label else "The run"


def _iterates(label: str, result: OptimizeResult) -> NDArray[np.float64]:
    iterates = result.get("history", {}).get("x", ())
    if not len(iterates):
        raise ValueError(f"{_run_name(label)} kept no iterates. Give its solver record=True.")
    return np.asarray(iterates)


def _values_on(
    grid: NDArray[np.float64], objective: Any, anchor: NDArray[np.float64], pair: list[int]
) -> NDArray[np.float64]:
    """Return the objective over a plane through the anchor, with NaN where it is not finite."""

    def value_at(place: NDArray[np.float64]) -> float:
        point = anchor.copy()
        point[pair] = place
        return float(objective(point))

    values = np.apply_along_axis(value_at, -1, grid)
    return np.where(np.isfinite(values), values, np.nan)


def _draw_line(ax: Axes, x: NDArray[Any], y: NDArray[Any], **style: Any) -> Line2D:
    marker = "." if len(x) <= MOST_MARKED_POINTS else ""
    return ax.plot(x, y, marker=marker, linewidth=1.2, **style)[0]


def _add_legend(ax: Axes) -> None:
    if ax.get_legend_handles_labels()[1]:
        ax.legend(fontsize="small")
