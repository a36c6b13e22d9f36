"""Legal but awkward ways to store a matrix."""

import numpy as np
import scipy.sparse as sp


def frozen(array):
    array.flags.writeable = False
    return array


def unaligned(data):
    packed = np.zeros(data.shape, dtype=[("flag", "u1"), ("value", "f8")])
    packed["value"] = data
    return packed["value"]


def wide_indices(X):
    matrix = sp.csr_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def untidy(X, index_type):
    """CSR in which every entry, zeros too, is split in two and the columns descend. Read-only."""
    rows, columns = X.shape
    # The constructor would choose the type of the indices itself.
    matrix = sp.csr_array(X.shape)
    matrix.data = frozen(np.tile(X[:, ::-1] / 2, 2).ravel())
    matrix.indices = frozen(np.tile(np.arange(columns, dtype=index_type)[::-1], 2 * rows))
    matrix.indptr = frozen(np.arange(rows + 1, dtype=index_type) * 2 * columns)
    return matrix
