import enum
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyoptim._controls import Controls
from pyoptim._core.conversions import Matrix

class KernelType(enum.Enum):
    linear = 0
    poly = 1
    rbf = 2
    sigmoid = 3
    laplacian = 4
    precomputed = 5

class PairRule(enum.Enum):
    second_order = 0
    max_violating_pair = 1
    kkt_max_step = 2
    kkt_random = 3

class Kernel:
    def __init__(self, kind: KernelType, gamma: float, degree: int, coef0: float, /) -> None: ...

class SmoOptions:
    def __init__(
        self,
        rule: PairRule,
        tolerance: float,
        max_iterations: int,
        shrinking: bool,
        cache_bytes: int,
        seed: int,
        /,
    ) -> None: ...

class SvmPredictor:
    def __init__(
        self,
        kernel: Kernel,
        support_vectors: Matrix,
        support: NDArray[np.integer],
        class_sizes: NDArray[np.integer],
        dual: NDArray[np.float64],
        intercepts: NDArray[np.float64],
        accuracy: float,
        /,
    ) -> None: ...
    def decision_values(self, queries: Matrix, controls: Controls, /) -> NDArray[np.float64]: ...
    def class_scores(self, queries: Matrix, controls: Controls, /) -> NDArray[np.float64]: ...
    def predict(self, queries: Matrix, controls: Controls, /) -> NDArray[np.int64]: ...
    def linear_weights(self) -> NDArray[np.float64]: ...

def scaled_gamma(data: Matrix, weights: NDArray[np.float64], /) -> tuple[float, int]: ...
def fit_svc(
    data: Matrix,
    labels: NDArray[np.integer],
    classes: int,
    weights: NDArray[np.float64],
    kernel: Kernel,
    kernel_callback: Callable[[NDArray[np.int64], NDArray[np.int64]], NDArray[Any]] | None,
    C: float,
    solver: SmoOptions,
    controls: Controls,
    /,
) -> dict[str, Any]: ...
