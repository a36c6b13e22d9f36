"""A Dask collection as blocks of whole rows, and each block as the core takes it."""

from typing import Any

import dask
import dask.array as da
import numpy as np
import scipy.sparse as sp
from dask.utils import key_split
from sklearn.utils import check_array

from pyoptim._inputs import ARRAY_CHECKS

delayed: Any = dask.delayed  # type: ignore[attr-defined]
COMPARED_ROWS = 16


def as_array(X: Any) -> Any:
    """Return a Dask array of two dimensions whose width is known."""
    if hasattr(X, "to_dask_array"):
        X = X.to_dask_array()
    if not isinstance(X, da.Array):
        raise TypeError(f"X must be a Dask array or data frame; got a {type(X).__name__}.")
    if X.ndim != 2:
        raise ValueError(f"Expected a 2D array, got a {X.ndim}D Dask array instead.")
    if np.isnan(X.shape[1]):
        raise ValueError("The number of columns of X is unknown. Call X.compute_chunk_sizes().")
    return X


def require_fixed_order(X: Any) -> None:
    """Refuse rows that might not line up with a y that is computed apart from them."""
    if any(key_split(key) == "shuffle-partition" for key in as_array(X).__dask_graph__()):
        raise ValueError(
            "X comes from a shuffle on disk, whose rows come out in another order each time, so "
            "they would not match y. Call persist() on the frame before taking X and y from it."
        )


def require_repeatable(X: Any, block: int) -> None:
    """Refuse an X of which that block comes out differently a second time."""
    parts = list(as_array(X).to_delayed()[block])
    # One after the other, or Dask would compute the block only once.
    first, again = (delayed(_some_rows)(parts).compute() for _ in range(2))
    if first.shape != again.shape or not _alike_to_rounding(first, again):
        raise ValueError(
            "X comes out differently each time it is computed, so it would not match y. "
            "Call persist() on its source before taking X and y from it, or seed it."
        )


def _some_rows(parts: list[Any]) -> Any:
    rows = join(parts, finite=True)
    rows = rows[:: max(rows.shape[0] // COMPARED_ROWS, 1)]
    if not sp.issparse(rows):
        return rows
    rows = rows.sorted_indices()
    return np.column_stack([rows.data, rows.indices])


def _alike_to_rounding(first: Any, again: Any) -> bool:
    # An entry near zero carries the rounding errors of its column's larger ones.
    return not first.size or np.allclose(first, again, 1e-6, 1e-5 * np.ptp(first, axis=0))


def compute_repeatably(vector: Any) -> Any:
    """Return a collection's values, if its first chunk comes out the same a second time."""
    values = vector.compute()
    if sp.issparse(values) or np.ndim(values) == 0 or not hasattr(vector, "to_delayed"):
        return values
    # A frame's own partitions[0] is planned anew, and may then hold other rows.
    chunk = vector.blocks[0] if isinstance(vector, da.Array) else vector.to_delayed()[0]
    again = np.asarray(chunk.compute())
    first = np.asarray(values)[: len(again)]
    if first.shape != again.shape or not _alike(first, again):
        raise ValueError(
            "y or sample_weight comes out differently each time it is computed, so it would not "
            "match X. Call persist() on their source before taking them from it, or seed it."
        )
    return values


def _alike(first: Any, again: Any) -> bool:
    if first.dtype.kind == again.dtype.kind == "f":
        return bool(np.allclose(first, again, atol=0, equal_nan=True))
    if first.dtype == object:  # as texts, since a missing value does not equal itself
        first, again = first.astype(str), again.astype(str)
    return bool(np.array_equal(first, again))


def one_row_like(X: Any) -> Any:
    """Return a row of zeros with the width and the column names of X."""
    row = np.zeros((1, as_array(X).shape[1]))
    if not hasattr(X, "columns"):
        return row
    import pandas as pd

    return pd.DataFrame(row, columns=X.columns)


def join(parts: list[Any], finite: bool = False) -> Any:
    """Return blocks that lie side by side as one array or CSR matrix of floats."""
    checks = ARRAY_CHECKS | {"ensure_all_finite": finite, "ensure_min_samples": 0}
    parts = [part.tocsr() if hasattr(part, "tocsr") else part for part in parts]
    parts = [check_array(part, input_name="X", **checks) for part in parts if part.shape[1]]
    if len(parts) == 1:
        return parts[0]
    return sp.hstack(parts, format="csr") if any(map(sp.issparse, parts)) else np.hstack(parts)


def stack(blocks: list[Any]) -> Any:
    """Return blocks one below the other, in a storage that holds them all."""
    if any(map(sp.issparse, blocks)):
        return sp.vstack([sp.csr_array(block) for block in blocks], format="csr")
    return np.vstack(blocks)
