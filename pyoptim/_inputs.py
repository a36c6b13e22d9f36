"""Checks on data, and its form for the core.

Plain arrays and frames skip scikit-learn's validation, which would take longer than a small fit.
The core itself refuses NaN and infinity as it reads.
"""

import sys
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.validation import validate_data

from pyoptim._remote import gathered, is_dask, on_cluster, refuse_dask

if TYPE_CHECKING:
    from pyoptim._core import Matrix

FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
NO_WEIGHTS: NDArray[np.float64] = np.empty(0)
ARRAY_CHECKS = {"accept_sparse": "csr", "dtype": FLOATS, "ensure_all_finite": False}
FEATURE_ATTRIBUTES = ("n_features_in_", "feature_names_in_")


def _in_floats(X: Any) -> Any:
    """Return a plain array or CSR matrix of numbers as floats, and None for anything else."""
    if type(X) not in (np.ndarray, sp.csr_matrix, sp.csr_array) or X.ndim != 2 or 0 in X.shape:
        return None
    if X.dtype in FLOATS:
        return X
    if type(X) is np.ndarray:
        return X.astype(np.float64) if X.dtype.kind in "iub" else None
    if X.dtype.kind not in "iu":
        return None
    return type(X)((X.data.astype(np.float64), X.indices, X.indptr), X.shape)


def _unpack(X: Any) -> tuple[Any, list[str] | None]:
    """Do the same, also for a pandas frame of plain numbers, and add its columns' names."""
    if type(X) is not getattr(sys.modules.get("pandas"), "DataFrame", None):
        return _in_floats(X), None
    names, dtypes = X.columns.tolist(), set(X.dtypes.tolist())
    named = set(map(type, names)) == {str} and len(set(names)) == len(names)
    if not (named and all(isinstance(each, np.dtype) and each.kind in "fiub" for each in dtypes)):
        return None, None
    single = np.result_type(*dtypes) == np.float32
    return _in_floats(X.to_numpy(np.float32 if single else np.float64)), names


def check_training_data(estimator: BaseEstimator, X: Any) -> tuple[Any, dict[str, Any]]:
    """Return X as an array or CSR matrix, and the attributes that describe its features.

    The estimator is left as it is, so that a fit which fails later has changed nothing.
    """
    plain, names = _unpack(X)
    if plain is None:
        return describe_features(estimator, X, **ARRAY_CHECKS)
    named = {"feature_names_in_": np.array(names, object)} if names else {}
    return plain, {"n_features_in_": X.shape[1], **named}


def check_rows_anywhere(estimator: BaseEstimator, X: Any) -> tuple[Any, dict[str, Any]]:
    """Do the same for an estimator that can leave a Dask collection on its cluster."""
    if not is_dask(X):
        return check_training_data(estimator, X)
    chunks = on_cluster("chunks").Chunks(estimator, X)
    return chunks, chunks.attributes


def check_column_data(estimator: BaseEstimator, X: Any) -> tuple[Any, dict[str, Any]]:
    """Do the same for a solver that takes CSC matrices too, and Dask collections."""
    if not is_csc(X):
        return check_rows_anywhere(estimator, X)
    if X.dtype in FLOATS and 0 not in X.shape:
        return X, {"n_features_in_": X.shape[1]}
    return describe_features(estimator, X, **(ARRAY_CHECKS | {"accept_sparse": "csc"}))


def describe_features(
    estimator: BaseEstimator, X: Any, **checks: Any
) -> tuple[Any, dict[str, Any]]:
    """Run scikit-learn's validation on a stand-in, and return X with what that has learnt."""
    refuse_dask(X, type(estimator).__name__)
    stand_in = object.__new__(type(estimator))
    vars(stand_in).update(vars(estimator))
    X = validate_data(stand_in, X, **checks)
    return X, {name: value for name, value in vars(stand_in).items() if name in FEATURE_ATTRIBUTES}


def check_queries(estimator: BaseEstimator, X: Any) -> Any:
    """Return X as an array or CSR matrix with the features that the estimator was fitted on."""
    plain, names = _unpack(X)
    known = getattr(estimator, "feature_names_in_", None)
    same_names = names == (None if known is None else list(known))
    if plain is not None and same_names and X.shape[1] == estimator.n_features_in_:
        return plain
    refuse_dask(X, f"This method of {type(estimator).__name__}")
    return validate_data(estimator, X, reset=False, **ARRAY_CHECKS)


def as_matrix(X: Any) -> Matrix:
    """Hand checked data to the core, without a copy."""
    if isinstance(X, np.ndarray):
        return X if X.flags.aligned else X.copy()
    return X.data, X.indices, X.indptr, X.shape[1]


def is_csc(X: Any) -> bool:
    """Tell whether X holds compressed columns."""
    return getattr(X, "format", None) == "csc" and sp.issparse(X)


def as_data(X: Any) -> tuple[Matrix, bool]:
    """Hand over data that may be CSC: a matrix, and whether it is the transpose of X."""
    if is_csc(X):
        return (X.data, X.indices, X.indptr, X.shape[0]), True
    return as_matrix(X), False


def as_csr(*arguments: Any, **options: Any) -> Any:
    """Make a CSR matrix or array, whichever scikit-learn is set to return."""
    wants_array = get_config().get("sparse_interface") == "sparray"
    return (sp.csr_array if wants_array else sp.csr_matrix)(*arguments, **options)


def check_vector(estimator: BaseEstimator, y: ArrayLike | None, rows: int) -> NDArray[Any]:
    """Return y with one dimension and one entry for each row."""
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")
    vector = y if type(y) is np.ndarray and y.ndim == 1 else column_or_1d(gathered(y), warn=True)
    if len(vector) != rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: [{rows}, {len(vector)}]"
        )
    return vector


def check_targets(estimator: BaseEstimator, y: Any, rows: int) -> NDArray[np.float64]:
    """Return y in float64, as a vector or with a column for each target."""
    if sp.issparse(y := gathered(y)):
        y = y.toarray()
    if y is not None and not (type(y) is np.ndarray and y.dtype == float and y.ndim == 1):
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y", estimator=estimator)
    check_vector(estimator, y if y is None or y.ndim == 1 else y[:, 0], rows)
    return np.ascontiguousarray(y)


def check_weights(sample_weight: ArrayLike | None, rows: int) -> NDArray[np.float64]:
    """Return a weight for each row, or NO_WEIGHTS."""
    if sample_weight is None:
        return NO_WEIGHTS
    if np.isscalar(sample_weight):
        sample_weight = np.full(rows, sample_weight)
    weights: NDArray[np.float64] = check_array(
        gathered(sample_weight),
        ensure_2d=False,
        dtype=np.float64,
        order="C",
        input_name="sample_weight",
    )
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {rows} rows.")
    if weights.min() < 0:
        row = weights.argmin()
        raise ValueError(f"sample_weight must not be negative; row {row} has {weights[row]}.")
    if weights.max() == 0:
        raise ValueError("sample_weight is zero for all rows; at least one must be non-zero.")
    return weights


def check_matrix(X: Any) -> Any:
    """Return X as an array or CSR matrix, for a caller that is no estimator."""
    if (plain := _unpack(X)[0]) is not None:
        return plain
    refuse_dask(X, "This function")
    return check_array(X, input_name="X", **ARRAY_CHECKS)


def check_point(values: ArrayLike, name: str, size: int | None) -> NDArray[np.float64]:
    """Return a finite vector of float64, of the given size if there is one."""
    vector = np.atleast_1d(np.asarray(values))
    if vector.dtype.kind == "c":
        raise ValueError(f"{name} must be real, not complex.")
    if vector.ndim != 1 or size not in (None, len(vector)):
        raise ValueError(f"{name} must have shape ({size or 'n'},), not {vector.shape}.")
    vector = vector.astype(np.float64, copy=False)
    if not np.isfinite(vector).all():
        raise ValueError(f"Input {name} contains NaN or infinity.")
    return vector


def check_box(
    lower: ArrayLike | None, upper: ArrayLike | None, size: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return a lower and an upper bound for each variable. None stands for no bound."""
    sides = []
    for side, absent in ((lower, -np.inf), (upper, np.inf)):
        given = np.asarray(side)
        if given.shape not in ((), (1,), (size,)):
            raise ValueError(f"Bounds of shape {given.shape} do not suit {size} variables.")
        if given.dtype == object:
            given = np.array([absent if entry is None else entry for entry in given.flat])
        sides.append(np.broadcast_to(given, size).astype(np.float64))
    low, high = sides
    empty = np.flatnonzero(~((low <= high) & (low < np.inf) & (high > -np.inf)))
    if len(empty):
        j = empty[0]
        raise ValueError(f"The bounds of variable {j}, {low[j]} and {high[j]}, leave it no value.")
    return low, high


def seed_of(random_state: int | np.random.RandomState | None) -> int:
    """Return a seed for the core. Making a RandomState would take longer than a small fit."""
    if isinstance(random_state, (int, np.integer)):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
