from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyoptim._controls import Controls
from pyoptim._core.cluster import Responder
from pyoptim._core.conversions import Matrix
from pyoptim._core.descent import Loss

type _Scorer = Callable[[NDArray[np.float64], NDArray[np.float64], int, float, float], float]

class LinearData:
    def __init__(
        self,
        matrix: Matrix,
        transposed: bool,
        targets: ArrayLike,
        classes: int,
        weights: ArrayLike,
        class_weights: ArrayLike,
        /,
    ) -> None: ...

class LinearOptions:
    def __init__(
        self,
        loss: Loss,
        C: float,
        l1_ratio: float,
        penalty_factors: ArrayLike,
        standardize: bool,
        fit_intercept: bool,
        intercept_scaling: float | None,
        tolerance: float,
        max_iterations: int,
        seed: int,
        /,
    ) -> None: ...

def fit_linear(
    data: LinearData,
    options: LinearOptions,
    start_weights: ArrayLike,
    start_intercepts: ArrayLike,
    controls: Controls,
    /,
) -> dict[str, Any]: ...
def fit_linear_on_cluster(
    link: object,
    outline: LinearData,
    options: LinearOptions,
    weights: ArrayLike,
    intercepts: ArrayLike,
    controls: Controls,
    /,
) -> dict[str, Any]: ...
def linear_responder(chunks: list[tuple[int, LinearData]], controls: Controls, /) -> Responder: ...
def search_logistic(
    data: LinearData,
    options: LinearOptions,
    splits: Sequence[tuple[NDArray[np.intp], NDArray[np.intp]]],
    Cs: ArrayLike,
    l1_ratios: ArrayLike,
    scoring: Literal["accuracy", "neg_log_loss"] | _Scorer,
    within_one_error: bool,
    refit: bool,
    controls: Controls,
    /,
) -> dict[str, Any]: ...
