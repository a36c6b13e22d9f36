"""A user's kernel function, called on blocks of rows so that no large matrix is held whole."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from pyoptim._folds import take

BLOCK_VALUES = 2**20

type KernelFunction = Callable[[Any, Any], Any]


def as_rows(X: Any) -> Any:
    """Return X in a form whose rows can be picked. They may be anything, such as strings."""
    if sp.issparse(X):
        return X.tocsr()
    if isinstance(X, (list, tuple)):
        numeric = all(isinstance(row, (list, tuple)) and len(row) == len(X[0]) for row in X)
        table = np.asarray(X) if numeric and all(map(np.isscalar, X[0] if X else ())) else None
        return table if table is not None and table.dtype.kind in "fiub" else list(X)
    return X if hasattr(X, "shape") else np.asarray(X)


def count_rows(X: Any) -> int:
    """Count the rows, and refuse none."""
    rows: int = X.shape[0] if hasattr(X, "shape") else len(X)
    if rows == 0:
        raise ValueError("Found array with 0 sample(s) while a minimum of 1 is required.")
    return rows


def evaluate(kernel: KernelFunction, A: Any, B: Any) -> NDArray[np.float64]:
    """Return the dense kernel matrix between two sets of rows."""
    values = kernel(A, B)
    matrix = np.asarray(values.toarray() if sp.issparse(values) else values, dtype=np.float64)
    shape = (count_rows(A), count_rows(B))
    if matrix.shape != shape:
        raise ValueError(
            f"kernel(A, B) must have a row for each row of A and a column for each row of B: "
            f"shape {shape}, not {matrix.shape}."
        )
    if not np.isfinite(matrix).all():
        raise ValueError("The kernel returned NaN or infinity.")
    return matrix


def query_blocks(
    kernel: KernelFunction, X: Any, support_rows: Any, support: int
) -> Iterator[NDArray[np.float64]]:
    """Yield the kernel matrix between X and the support rows, a block of queries at a time."""
    rows = count_rows(X)
    if support == 0:
        yield np.empty((rows, 0))
        return
    step = max(BLOCK_VALUES // support, 1)
    for start in range(0, rows, step):
        yield evaluate(kernel, take(X, np.arange(start, min(start + step, rows))), support_rows)
