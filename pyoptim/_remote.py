"""What the estimators know of Dask, which is enough to hand over without importing it."""

import functools
from collections.abc import Callable
from importlib import import_module
from typing import Any, cast

from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, r2_score


class RemoteRows:
    """Stands in for an X whose rows stay on a cluster."""

    shape: tuple[int, int]
    attributes: dict[str, Any]


def is_dask(value: Any) -> bool:
    """Tell whether it is a Dask collection."""
    return type(value).__module__.startswith("dask.")


def on_cluster(topic: str) -> Any:
    """Return a module of `pyoptim._dask`."""
    return import_module(f"pyoptim._dask.{topic}")


def gathered(vector: Any) -> Any:
    """Return targets or weights, which are small beside X, in this process's memory."""
    return on_cluster("blocks").compute_repeatably(vector) if is_dask(vector) else vector


def refuse_dask(X: Any, who: str) -> None:
    """Keep a Dask collection from being gathered unasked."""
    if is_dask(X) or isinstance(X, RemoteRows):
        raise TypeError(
            f"{who} cannot work on a Dask collection. If X fits in memory, pass X.compute(). "
            "Otherwise see docs/clusters.md for the estimators and settings that can."
        )


def by_chunk[Method: Callable[..., Any]](method: Method) -> Method:
    """Let a method of prediction answer a Dask collection with a lazy Dask array."""

    @functools.wraps(method)
    def dispatch(self: Any, X: Any) -> Any:
        if is_dask(X):
            return on_cluster("prediction").lazily(self, method.__name__, X)
        return method(self, X)

    return cast(Method, dispatch)


class ScoresByChunk:
    """Goes before scikit-learn's mixin, whose `score` fails on chunks of unknown size."""

    predict: Callable[..., Any]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy of a classifier's predictions, or the R² of a regressor's."""
        metric = accuracy_score if is_classifier(self) else r2_score
        predictions = self.predict(X)
        if is_dask(X):
            blocks = on_cluster("blocks")
            blocks.require_fixed_order(X)
            blocks.require_repeatable(X, 0)
            predictions = predictions.compute()
        return float(metric(gathered(y), predictions, sample_weight=gathered(sample_weight)))
