"""What the estimators that tune themselves by cross-validation share."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import OptimizeResult
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing  # public, despite its name

from pyoptim._controls import PLANNED_ENDS, warn_if_short
from pyoptim._parameters import CALLABLE, NONE, instance

# Of max_time, so that folds which run out of it do not ruin the final model too.
REFIT_SHARE = 0.3
SCORING = NONE | instance("a scorer's name", str) | CALLABLE

type Split = tuple[NDArray[np.intp], NDArray[np.intp]]


def make_splits(
    cv: Any,
    X: Any,
    y: NDArray[Any],
    metadata: Mapping[str, Any],
    labels: NDArray[np.intp] | None,
    weights: NDArray[np.float64],
) -> list[Split]:
    """Return each fold's training and test rows. Only a classifier has `labels`."""
    splitter = check_cv(cv, y, classifier=labels is not None)
    numbers = np.arange(len(y))
    splits = [(numbers[train], numbers[test]) for train, test in splitter.split(X, y, **metadata)]
    if not splits:
        raise ValueError("cv gave no splits.")
    counted = weights > 0 if len(weights) else np.ones(len(y), bool)
    for fold, (train, test) in enumerate(splits):
        if not (counted[train].any() and counted[test].any()):
            raise ValueError(f"Fold {fold} of cv has no training rows or no test rows with weight.")
        if labels is not None and np.ptp(labels[train[counted[train]]]) == 0:
            raise ValueError(f"Fold {fold} of cv trains on one class only. Stratify the folds.")
    return splits


def take(X: Any, rows: NDArray[np.integer]) -> Any:
    """Pick rows."""
    return X[rows] if isinstance(X, np.ndarray) else _safe_indexing(X, rows)


def for_scorer(X: Any, y: Any, checked_X: Any, checked_y: NDArray[Any]) -> tuple[Any, Any]:
    """Return the data whose rows a scorer gets: the caller's own, if a data frame or a series."""
    return X if hasattr(X, "columns") else checked_X, y if hasattr(y, "iloc") else checked_y


def take_metadata(
    metadata: Mapping[str, Any], rows: NDArray[np.intp], total: int
) -> dict[str, Any]:
    """Pick rows of whatever has a value for each of the `total`."""
    arrays = {name: np.asarray(value) for name, value in metadata.items()}
    return {
        name: array[rows] if array.shape[:1] == (total,) else metadata[name]
        for name, array in arrays.items()
    }


def call_scorer(
    scorer: Any, model: Any, X: Any, y: ArrayLike, metadata: Mapping[str, Any]
) -> float:
    """Score a model, with the weights if the scorer takes them."""
    try:
        return float(scorer(model, X, y, **metadata))
    except TypeError as error:
        if list(metadata) != ["sample_weight"] or "sample_weight" not in str(error):
            raise
    warnings.warn("The scorer takes no sample_weight, so rows count equally.", stacklevel=4)
    return float(scorer(model, X, y))


def conclude_search(
    search: Any, summaries: Sequence[Mapping[str, Any]], *, refitted: bool = True
) -> None:
    """Warn of fits that fell short. Those of the folds fail `result_` too."""
    last = search.result_
    short = [summary for summary in summaries if summary["status"] not in (0, *PLANNED_ENDS)]
    if short:
        # A single summary may stand for all the fits.
        count = f"{len(short)} of {len(summaries)}" if len(summaries) > 1 else "One or more"
        message = f"{count} cross-validation fits fell short. {short[0]['message']}"
        if last.success:
            status = short[0]["status"]
            search.result_ = OptimizeResult(last, success=False, status=status, message=message)
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    if refitted:
        warn_if_short(last, stacklevel=3)
