"""Weights and cross-validation error against the strength of a penalty."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyoptim.plot._canvas import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LINES = 200
MOST_NAMED_LINES = 10


class _Path(NamedTuple):
    parameter: str
    values: NDArray[np.float64]
    weights: NDArray[np.float64]
    """A row for each value."""
    features: NDArray[np.integer]
    """Which feature each column of the weights belongs to."""
    folds: NDArray[np.float64] | None = None
    """A row for each value, of what `measure` names."""
    measure: str = ""
    chosen: float = 0.0
    classes: NDArray[Any] | None = None
    """Which class each column belongs to, if the classes have weights of their own."""


def regularization_path(
    source: Any, *, ax: Axes | Sequence[Axes] | None = None
) -> tuple[Axes, ...]:
    """Draw the weights along a path and, for a search, its error or score with the choice marked.

    Parameters
    ----------
    source : LassoCV, ElasticNetCV, LogisticRegressionCV or tuple
        A fitted search, drawn at its chosen `l1_ratio`, or what `lasso_path` or `enet_path`
        returns. Only the 200 weights that grow largest are drawn. The axis is logarithmic, so
        an alpha of 0 or an infinite C lies outside the picture.
    ax : Axes or pair of Axes, optional
        Where to draw the weights and, given a pair, the error. By default, a new figure.

    Returns
    -------
    tuple of Axes
        Those of the weights and, if it was drawn, of the error.
    """
    path = _read(source)
    panels = _panels(ax, path.folds is not None)
    order = np.argsort(path.values)[:: -1 if path.parameter == "alpha" else 1]
    values = path.values[order]
    sizes = np.abs(path.weights).max(axis=0)
    shown = np.sort(np.argsort(-sizes)[: min(np.count_nonzero(sizes), MOST_LINES)])
    names = getattr(source, "feature_names_in_", None)
    marker = "o" if np.count_nonzero(np.isfinite(values) & (values > 0)) == 1 else ""
    for column in shown:
        feature = path.features[column]
        label = f"x{feature}" if names is None else names[feature]
        if path.classes is not None:
            label = f"{label}, class {path.classes[column]}"
        panels[0].plot(values, path.weights[order, column], label=label, linewidth=1, marker=marker)
    if 0 < len(shown) <= MOST_NAMED_LINES:
        panels[0].legend(fontsize="small")
    panels[0].set_ylabel("weight")
    if path.folds is not None and len(panels) > 1:
        folds = path.folds[order]
        means, count = folds.mean(axis=1), folds.shape[1]
        errors = folds.std(axis=1) / np.sqrt(max(count - 1, 1))
        panels[1].plot(values, means, marker=marker)
        panels[1].fill_between(values, means - errors, means + errors, alpha=0.25)
        panels[1].set_ylabel(path.measure)
    for panel in panels:
        panel.set_xscale("log")
        if path.folds is not None:
            panel.axvline(path.chosen, color="black", linestyle="--", linewidth=1, gid="chosen")
    panels[-1].set_xlabel(path.parameter)
    return panels


def _panels(ax: Any, with_errors: bool) -> tuple[Axes, ...]:
    if ax is not None:
        return tuple(np.ravel(ax))[: 1 + with_errors]
    first = axes_or_new(None)
    if not with_errors:
        return (first,)
    figure = first.figure
    first.remove()
    return tuple(figure.subplots(2, sharex=True))


def _read(source: Any) -> _Path:
    if isinstance(source, tuple):
        alphas, coefs = map(np.asarray, source[:2])
        if coefs.ndim != 2:
            raise ValueError(f"Expected the path of one target, but its weights are {coefs.shape}.")
        return _Path("alpha", alphas, coefs.T, np.arange(len(coefs)))
    if hasattr(source, "coef_path_"):
        ratios = np.atleast_1d(source.l1_ratio)
        k = np.argmax(ratios == getattr(source, "l1_ratio_", 1))
        alphas = source.alphas_[k] if source.alphas_.ndim == 2 else source.alphas_
        errors = source.mse_path_.reshape(len(ratios), len(alphas), -1)[k]
        used = np.unique(source.coef_path_.indices)
        weights = source.coef_path_[:, used].toarray()
        return _Path("alpha", alphas, weights, used, errors, "mean squared error", source.alpha_)
    if isinstance(getattr(source, "coefs_paths_", None), np.ndarray):
        k = np.abs(source.l1_ratios_ - source.l1_ratio_).argmin()
        # The mean over the folds, without the intercepts.
        means = source.coefs_paths_[:, k, :, :, : source.n_features_in_].mean(axis=0)
        features = np.tile(np.arange(source.n_features_in_), means.shape[1])
        weights = means.reshape(len(means), -1)
        classes = source.classes_.repeat(source.n_features_in_) if means.shape[1] > 1 else None
        scores = source.scores_[:, k].T
        return _Path("C", source.Cs_, weights, features, scores, "score", source.C_, classes)
    raise ValueError(
        "Expected a fitted LassoCV, ElasticNetCV or LogisticRegressionCV of pyoptim's, or what "
        f"lasso_path returns. Got {type(source).__name__}. Of a pipeline, pass the last step."
    )
