"""The scores of a parameter search."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pyoptim.plot._canvas import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LABELLED_CELLS = 100


def grid_scores(
    search: Any,
    *,
    x: str | None = None,
    y: str | None = None,
    metric: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a search's mean validation scores as a heat map, with the chosen setting outlined.

    Parameters
    ----------
    search : SVCCV, SVRCV or GridSearchCV
        Fitted.
    x, y : str, optional
        The parameters along the axes: by default gamma and C, or else those that vary. Where
        others vary too, such as epsilon, a cell shows the best score among them.
    metric : str, optional
        Which score of a search that has several. By default, the one that it refitted by.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
    """
    if not hasattr(search, "cv_results_"):
        raise ValueError(f"This {type(search).__name__} has no cv_results_. Pass a fitted search.")
    results = search.cv_results_
    metric = _pick_metric(results, metric, getattr(search, "refit", None))
    settings = {
        key.removeprefix("param_"): column.tolist()
        for key, column in results.items()
        if key.startswith("param_")
    }
    ticks = {name: _distinct(values) for name, values in settings.items()}
    x, y = _pick_axes(ticks, x, y)
    across, up = ticks[x], ticks[y] if y else [None]

    def cell(setting: Mapping[str, Any]) -> tuple[int, int]:
        return _place(setting.get(y), up) if y else 0, _place(setting.get(x), across)

    scores = np.full((len(up), len(across)), np.nan)
    for k, score in enumerate(results[f"mean_test_{metric}"]):
        place = cell({name: values[k] for name, values in settings.items()})
        scores[place] = np.fmax(scores[place], score)

    ax = axes_or_new(ax)
    others = [name for name in ticks if name not in (x, y) and len(ticks[name]) > 1]
    title = f"mean validation {metric}" + (f", best over {', '.join(others)}" if others else "")
    _draw_cells(ax, scores, title)
    if hasattr(search, "best_params_"):
        row, column = cell(search.best_params_)
        corners = np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]]) / 2 + [[column], [row]]
        ax.fill(*corners, fill=False, edgecolor="red", linewidth=2, clip_on=False, gid="best")
    ax.set_xticks(range(len(across)), _tick_labels(across), rotation=45 * (len(across) > 7))
    ax.set_yticks(range(len(up) if y else 0), _tick_labels(up if y else []))
    ax.set(xlabel=x, ylabel=y)
    return ax


def _pick_metric(results: Mapping[str, Any], metric: str | None, refit: Any) -> str:
    metrics = [key.removeprefix("mean_test_") for key in results if key.startswith("mean_test_")]
    chosen = metric or (metrics[0] if len(metrics) == 1 else refit)
    if chosen not in metrics:
        raise ValueError(f"metric must be one of {metrics}. Got {metric!r} instead.")
    return str(chosen)


def _distinct(values: list[Any]) -> list[Any]:
    """Return numbers in order, then the rest as they come. Values need not be hashable."""
    numbers = sorted({value for value in values if isinstance(value, Real)})
    rest = [value for value in values if not isinstance(value, Real)]
    return [*numbers, *(value for k, value in enumerate(rest) if _place(value, rest) == k)]


def _place(value: Any, values: list[Any]) -> int:
    """Return the first place of a value, which may be an array."""

    def matches(other: Any) -> bool:
        if isinstance(value, np.ndarray) or isinstance(other, np.ndarray):
            return np.array_equal(value, other)
        return value is other or bool(value == other)

    return next(k for k, other in enumerate(values) if matches(other))


def _pick_axes(ticks: Mapping[str, list[Any]], x: str | None, y: str | None) -> tuple[str, Any]:
    if not ticks:
        raise ValueError("The search has no parameters to draw.")
    for name in (x, y):
        if name is not None and name not in ticks:
            raise ValueError(f"{name!r} was not searched. The parameters are {list(ticks)}.")
    if x is not None and x == y:
        raise ValueError(f"x and y must differ, but both are {x!r}.")

    def precedence(name: str) -> tuple[bool, int]:
        return len(ticks[name]) == 1, {"gamma": 0, "C": 1}.get(name.rpartition("__")[2], 2)

    spare = iter(sorted((name for name in ticks if name not in (x, y)), key=precedence))
    x = x or next(spare, None)
    return (x, y or next(spare, None)) if x else (str(y), None)


def _draw_cells(ax: Axes, scores: NDArray[np.float64], title: str) -> None:
    # The worst scores can lie so far down that the good ones would all look alike.
    finite = scores[np.isfinite(scores)]
    floor = np.quantile(finite, 0.25) if finite.size else None
    image = ax.imshow(scores, origin="lower", aspect="auto", vmin=floor)
    clipped = floor is not None and finite.min() < floor
    ax.figure.colorbar(image, ax=ax, label=title, extend="min" if clipped else "neither")
    if scores.size > MOST_LABELLED_CELLS:
        return
    for row, column in np.argwhere(np.isfinite(scores)).tolist():
        score = scores[row, column]
        ink = "black" if np.asarray(image.norm(score)) > 0.55 else "white"
        ax.text(column, row, f"{score:.3g}", color=ink, ha="center", va="center", size="x-small")


def _tick_labels(values: list[Any]) -> list[str]:
    """Round to three digits, or to as many as tell the numbers apart."""
    numbers = [value for value in values if isinstance(value, float)]
    enough = (d for d in range(3, 17) if len({f"{n:.{d}g}" for n in numbers}) == len(numbers))
    digits = next(enough, 17)

    def rounded(number: float) -> str:
        # The second format writes 1000 rather than 1e+03.
        return f"{float(f'{number:.{digits}g}'):.{max(digits, 6)}g}"

    return [rounded(value) if isinstance(value, float) else str(value) for value in values]
