"""Predictions as lazy Dask arrays. They need no client."""

import copy
from typing import Any

import dask.array as da
from numpy.typing import NDArray

from pyoptim._dask.blocks import as_array, delayed, join, one_row_like


def lazily(estimator: Any, method: str, X: Any) -> Any:
    """Return what the method gives for X, by the model as it is now."""
    if callable(getattr(estimator, "kernel", None)):
        raise TypeError("A callable kernel cannot work on a Dask collection. Pass X.compute().")
    # One row shows at once whether the call is valid, and what it returns.
    nothing = getattr(estimator, method)(one_row_like(X))[:0]
    model = copy.copy(estimator)
    for name in ("feature_names_in_", "callback"):
        vars(model).pop(name, None)
    model.n_jobs = model.n_jobs or 1  # Dask runs the chunks side by side
    X = as_array(X)
    axes = "ik"[: nothing.ndim]
    return da.blockwise(  # type: ignore[no-untyped-call]
        _predict,
        axes,
        X,
        "ij",
        delayed(model, traverse=False),
        None,
        method=method,
        nothing=nothing,
        new_axes=dict(zip(axes[1:], nothing.shape[1:], strict=True)),
        meta=nothing,
        token=method,
    )


def _predict(parts: list[Any], model: Any, method: str, nothing: NDArray[Any]) -> Any:
    return getattr(model, method)(join(parts)) if parts[0].shape[0] else nothing
