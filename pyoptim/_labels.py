"""Classes: their numbers for the core, and their weights."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets

MOST_SCORES = 10**8


def encode_labels(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the sorted classes, and each row's place among them."""
    classes, labels = _encode_whole_numbers(y) or _encode_words(y) or _encode_by_sorting(y)
    if len(classes) < 2:
        raise ValueError(
            f"The number of classes has to be greater than one; got {len(classes)} class"
        )
    if 2 * len(classes) > len(y) and len(y) * len(classes) > MOST_SCORES:
        raise ValueError(
            f"y has {len(classes)} classes in {len(y)} rows, which is too many. "
            "Is it a target for regression?"
        )
    return classes, labels


def _encode_whole_numbers(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]] | None:
    """Encode whole numbers that lie close together. A sort would take longer than some fits."""
    if y.dtype.kind not in "iubf" or y.ndim != 1 or len(y) == 0:
        return None
    low, high = y.min(), y.max()
    least, most = float(low), float(high)
    if not (-(2**31) < least < most < 2**31 and least.is_integer() and most.is_integer()):
        return None
    second = y == high
    if np.count_nonzero(second) + np.count_nonzero(y == low) == len(y):
        return np.array([low, high], y.dtype), second.astype(np.intp)
    steps = y.astype(np.intp)
    if most - least > len(y) or (y.dtype.kind == "f" and (steps != y).any()):
        return None
    steps -= int(least)
    present = np.bincount(steps) > 0
    labels = steps if present.all() else (present.cumsum() - 1).take(steps)
    return (np.flatnonzero(present) + int(least)).astype(y.dtype), labels


def _encode_words(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]] | None:
    """Encode Python strings of a few kinds, such as a data frame holds."""
    if y.dtype != object or y.ndim != 1 or set(map(type, words := y.tolist())) != {str}:
        return None
    places = {word: place for place, word in enumerate(sorted(set(words)))}
    if 2 * len(places) > len(words):
        return None  # scikit-learn's check has a warning for these
    return np.array(list(places), object), np.fromiter(map(places.get, words), np.intp, len(words))


def _encode_by_sorting(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    whole = y.dtype.kind == "f" and np.isfinite(y).all() and (y == np.rint(y)).all()
    if not whole and y.dtype.kind not in "iubU":
        check_array(y, ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
    return np.unique(y, return_inverse=True)


def places_among(classes: NDArray[Any], y: NDArray[Any]) -> NDArray[np.intp]:
    """Return each row's place among the sorted classes, and refuse any other label."""
    if len(classes) == 2:
        second = y == classes[1]
        if np.count_nonzero(second | (y == classes[0])) == len(y):
            return np.asarray(second, np.intp)
    if not (listed := np.isin(y, classes)).all():
        raise ValueError(f"y has labels {y[~listed][:5]} that are not in classes {classes}.")
    return np.searchsorted(classes, y)


def weigh_classes(
    class_weight: dict[Any, float] | str | None,
    classes: NDArray[Any],
    labels: NDArray[np.intp],
    weights: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Return each class's weight."""
    factors = np.ones(len(classes))
    if class_weight is None:
        return factors
    if isinstance(class_weight, dict):
        names = classes.tolist()
        unknown = [label for label in class_weight if label not in names]
        if unknown and any(name not in class_weight for name in names):
            raise ValueError(f"class_weight has labels {unknown} that are not classes of y.")
        factors[:] = [class_weight.get(name, 1) for name in names]
        if not (np.isfinite(factors) & (factors >= 0)).all():
            raise ValueError(f"class_weight must be finite and not negative; got {class_weight}.")
    else:
        # Rows count by weight, as their repeats would, and a class of no weight is not counted.
        totals = np.bincount(labels, weights if len(weights) else None, len(classes))
        present = totals > 0
        factors[present] = totals[present].mean() / totals[present]
    return factors
