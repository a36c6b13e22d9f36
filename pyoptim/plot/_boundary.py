"""The regions, margins and support vectors of a classifier of two features."""

from __future__ import annotations

import copy
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_classifier, is_outlier_detector
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted

from pyoptim.plot._canvas import axes_or_new, grid_around

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK = "0.15"
HINGE_LOSSES = ("hinge", "squared_hinge", "modified_huber")


def decision_boundary(
    model: Any,
    X: Any,
    y: ArrayLike | None = None,
    *,
    resolution: int = 300,
    ax: Axes | None = None,
) -> Axes:
    """Draw where a model predicts each class, with an SVM's margins and support vectors.

    Parameters
    ----------
    model : estimator
        A fitted classifier or outlier detector of two features, also inside a pipeline or a search.
        A class's margin is dashed: where its decision value is 1, against its closest rival if the
        model compares pairs. Support vectors are ringed; in a pipeline, only if X is what it was
        fitted on.
    X : array, sparse matrix or data frame of shape (n_samples, 2)
        The points to show. They also set the extent.
    y : array of shape (n_samples,), optional
        Their classes. By default, the predicted ones.
    resolution : int, default=300
        Predictions along each axis.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
    """
    check_is_fitted(model)
    model = getattr(model, "best_estimator_", model)
    if not is_classifier(model) and not is_outlier_detector(model):
        raise ValueError(f"{type(model).__name__} is neither a classifier nor an outlier detector.")
    points = _dense(check_array(X, accept_sparse=True, dtype=np.float64, input_name="X"))
    if points.shape[1] != 2:
        raise ValueError(f"decision_boundary draws two features, but X has {points.shape[1]}.")
    labels = model.predict(X) if y is None else column_or_1d(y)
    check_consistent_length(points, labels)
    names = _class_names(model)
    if unknown := set(labels.tolist()) - set(names):
        raise ValueError(f"y has labels {sorted(unknown)} that are not among {list(names)}.")

    support = _support_vectors(model, X, points)
    grid = grid_around(np.vstack([points, support]), resolution)
    queries = _in_form_of(X, grid.reshape(-1, 2))
    predicted = model.predict(queries).reshape(grid.shape[:2])
    ax = axes_or_new(ax)
    plane = grid[..., 0], grid[..., 1]

    def outline(values: NDArray[Any], level: float, gid: str, **style: Any) -> None:
        if values.min() < level < values.max():
            ax.contour(*plane, values.reshape(predicted.shape), [level], **style).set_gid(gid)

    colours = _distinct_colours(len(names))
    for colour, (label, name) in zip(colours, names.items(), strict=True):
        region = predicted == label
        if region.any():
            ax.contourf(*plane, region, [0.5, 1.5], colors=colour, alpha=0.16).set_gid("region")
        own = points[labels == label]
        ax.scatter(own[:, 0], own[:, 1], s=14, color=colour, label=name, zorder=3)
    for side in _sides(model, queries, predicted):
        outline(side, 0, "boundary", colors=INK, linewidths=1.2)
    for colour, lead in zip(colours, _leads(model, queries), strict=False):
        outline(lead, 1, "margin", colors=colour, linewidths=1, linestyles="dashed")
    if len(support):
        ring: dict[str, Any] = {"facecolors": "none", "edgecolors": INK, "linewidths": 0.7}
        ax.scatter(support[:, 0], support[:, 1], s=60, label="support vectors", zorder=3, **ring)
    first, second = getattr(X, "columns", ("feature 0", "feature 1"))
    ax.set(xlabel=first, ylabel=second)
    ax.legend(fontsize="small")
    return ax


def _distinct_colours(count: int) -> list[str]:
    """Return the style's own colours, unless there are too few and classes would share one."""
    from matplotlib import colormaps, colors, rcParams

    if count <= len(rcParams["axes.prop_cycle"].by_key().get("color", ())):
        return [f"C{place}" for place in range(count)]
    return [colors.to_hex(colour) for colour in colormaps["turbo"](np.linspace(0, 1, count))]


def _dense(matrix: Any) -> NDArray[np.float64]:
    return np.asarray(matrix.toarray() if sp.issparse(matrix) else matrix)


def _in_form_of(X: Any, points: NDArray[np.float64]) -> Any:
    """Keep a data frame's column names, which the model may check or select by."""
    if not hasattr(X, "columns"):
        return points
    return type(X)(dict(zip(X.columns, points.T, strict=True)))


def _class_names(model: Any) -> dict[Any, str]:
    if is_outlier_detector(model):
        return {1: "inlier", -1: "outlier"}
    return {label: str(label) for label in model.classes_.tolist()}


def _last_step(model: Any, X: Any) -> tuple[Any, Any]:
    """Return the estimator that decides, and X as it arrives there."""
    if not isinstance(model, Pipeline):
        return model, X
    inner = getattr(model[-1], "best_estimator_", model[-1])
    return _last_step(inner, model[:-1].transform(X) if len(model) > 1 else X)


def _support_vectors(model: Any, X: Any, points: NDArray[np.float64]) -> NDArray[np.float64]:
    machine, arriving = _last_step(model, X)
    vectors = _dense(getattr(machine, "support_vectors_", np.empty((0, 2))))
    if not vectors.size:
        return points[:0]
    if machine is model:
        return vectors
    rows = machine.support_
    fitted_on = rows.max() < len(points) and np.allclose(_dense(arriving)[rows], vectors)
    return points[rows] if fitted_on else points[:0]


def _sides(model: Any, queries: Any, predicted: NDArray[Any]) -> list[NDArray[Any]]:
    """Return functions whose zeros are the boundaries. A decision function gives smoother ones."""
    classes = list(_class_names(model))
    if len(classes) > 2:
        return [(predicted == label) - 0.5 for label in classes]
    positive = predicted.ravel() == (1 if is_outlier_detector(model) else classes[-1])
    if hasattr(model, "decision_function"):
        values = model.decision_function(queries)
        # A calibrated model can predict by a threshold other than zero.
        if ((values > 0) == positive)[values != 0].all():
            return [values]
    return [positive - 0.5]


def _leads(model: Any, queries: Any) -> NDArray[np.float64]:
    """Return a row for each class that is 1 on its margin, or no rows if there are no margins."""
    machine, queries = _last_step(model, queries)
    pairwise = hasattr(machine, "decision_function_shape")
    if not is_classifier(machine) or not (pairwise or getattr(machine, "loss", "") in HINGE_LOSSES):
        return np.empty(0)
    if pairwise:
        machine = copy.copy(machine).set_params(decision_function_shape="ovo")
    values: NDArray[np.float64] = machine.decision_function(queries).T
    if values.ndim == 1:
        return np.stack([-values, values])
    if not pairwise:
        return values
    leads = np.full((len(machine.classes_), values.shape[1]), np.inf)
    for (first, second), value in zip(combinations(range(len(leads)), 2), values, strict=True):
        leads[first] = np.minimum(leads[first], value)
        leads[second] = np.minimum(leads[second], -value)
    return leads
