"""The checked data and settings that every fit of the Lasso family hands to the core."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyoptim._controls import CONTROL_RULES
from pyoptim._inputs import as_data, check_box, check_point, check_weights
from pyoptim._parameters import (
    BOOLEAN,
    NON_NEGATIVE,
    POSITIVE,
    RANDOM_STATE,
    Rule,
    integer,
    one_of,
)
from pyoptim._remote import RemoteRows, on_cluster
from pyoptim.objectives import Vector
from pyoptim.solvers._base import sides_of

if TYPE_CHECKING:
    from pyoptim._core import Matrix

NOTHING: Vector = np.empty(0)

LASSO_RULES = {
    "fit_intercept": BOOLEAN,
    "precompute": BOOLEAN | one_of("auto") | Rule("a Gram matrix", lambda v: np.ndim(v) == 2),
    "copy_X": BOOLEAN,
    "max_iter": integer(1),
    "tol": NON_NEGATIVE,
    "positive": BOOLEAN,
    "random_state": RANDOM_STATE,
    "selection": one_of("cyclic", "random"),
    "standardize": BOOLEAN,
    **CONTROL_RULES,
}
# The core checks the values of a sequence.
GRID_RULES = {
    "eps": POSITIVE,
    "alphas": integer(1) | Rule("a sequence", lambda v: np.ndim(v) == 1 and len(v) > 0),
}


@dataclass(slots=True)
class LassoProblem:
    """All of a problem but its alpha. An empty vector stands for the default."""

    X: Any
    targets: NDArray[np.float64]
    """A vector, or a row for each target."""
    weights: Vector
    factors: Vector
    lower: Vector
    upper: Vector
    l1_ratio: float
    positive: bool
    standardize: bool
    fit_intercept: bool
    tol: float
    max_iter: int
    passes: Any = None
    """The way to rows that are on a cluster. X then has only their shape."""

    @property
    def stored(self) -> tuple[Matrix, bool]:
        """X as the core takes it."""
        return as_data(self.X)


def make_problem(
    settings: Mapping[str, Any],
    X: Any,
    targets: NDArray[np.float64],
    sample_weight: ArrayLike | None,
    l1_ratio: float,
) -> LassoProblem:
    """Check the weights, and those settings that must suit the shape of X."""
    rows, features = X.shape
    factors, bounds = settings["penalty_factor"], settings["bounds"]
    return LassoProblem(
        X,
        targets.T,
        check_weights(sample_weight, rows),
        NOTHING if factors is None else check_point(factors, "penalty_factor", features),
        *((NOTHING, NOTHING) if bounds is None else check_box(*sides_of(bounds), features)),
        l1_ratio=float(l1_ratio),
        positive=bool(settings["positive"]),
        standardize=bool(settings["standardize"]),
        fit_intercept=bool(settings["fit_intercept"]),
        tol=float(settings["tol"]),
        max_iter=int(settings["max_iter"]),
    )


def placed(problem: LassoProblem, splits: Any = ()) -> AbstractContextManager[LassoProblem]:
    """Give a problem whose rows are on a cluster its passes, for as long as the solve takes."""
    if isinstance(problem.X, RemoteRows):
        return on_cluster("lasso").place(problem, splits)  # type: ignore[no-any-return]
    return nullcontext(problem)


def grid_of(settings: Mapping[str, Any]) -> tuple[Vector, int, float]:
    """Return the alphas given, their number, and the least one's share of the largest."""
    alphas = settings["alphas"]
    if isinstance(alphas, Integral):
        return NOTHING, int(alphas), settings["eps"]
    return check_point(alphas, "alphas", None), len(alphas), settings["eps"]
