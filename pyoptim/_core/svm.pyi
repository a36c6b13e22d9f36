import enum
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyoptim._controls import Controls
from pyoptim._core.cluster import Responder
from pyoptim._core.conversions import Matrix

type Floats = NDArray[np.float64]
type Integers = NDArray[np.integer]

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

class SvmType(enum.Enum):
    c_svc = 0
    nu_svc = 1
    one_class = 2
    epsilon_svr = 3
    nu_svr = 4

class SvmPenalty:
    def __init__(self, C: float, nu: float, epsilon: float, /) -> None: ...

class SvmCoefficients:
    kind: SvmType
    support: NDArray[np.int64]
    class_sizes: NDArray[np.int64]
    dual: Floats
    intercepts: Floats
    sigmoid_slopes: Floats
    sigmoid_offsets: Floats
    precedence: NDArray[np.int64]
    def __init__(
        self,
        kind: SvmType,
        support: Integers,
        class_sizes: Integers,
        dual: Floats,
        intercepts: Floats,
        sigmoid_slopes: Floats,
        sigmoid_offsets: Floats,
        precedence: Integers,
        /,
    ) -> None: ...

class Kernel:
    kind: KernelType
    gamma: float
    degree: int
    coef0: float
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
        coefficients: SvmCoefficients,
        accuracy: float,
        /,
    ) -> None: ...
    def decision_values(self, queries: Matrix, controls: Controls, /) -> Floats: ...
    def class_scores(self, queries: Matrix, controls: Controls, /) -> Floats: ...
    def probabilities(self, queries: Matrix, controls: Controls, /) -> Floats: ...
    def predict(self, queries: Matrix, controls: Controls, /) -> NDArray[np.int64]: ...
    def linear_weights(self) -> Floats: ...

def scaled_gamma(data: Matrix, weights: Floats, controls: Controls, /) -> tuple[float, int]: ...
def dense_rows(data: Matrix, rows: NDArray[np.int64], controls: Controls, /) -> Floats: ...
def svm_responder(chunks: list[tuple[int, Matrix]], controls: Controls, /) -> Responder: ...
def entry_sums(
    data: Matrix, weights: Floats, sample: Matrix, controls: Controls, /
) -> list[float]: ...
def gamma_from_sums(sums: list[float], sample: Matrix, /) -> tuple[float, int]: ...
def fit_svm_on_cluster(
    kind: SvmType,
    link: object,
    sample: Matrix,
    rows: int,
    labels: Integers,
    classes: int,
    targets: Floats,
    row_weights: Floats,
    class_weights: Floats,
    penalty: SvmPenalty,
    kernel: Kernel,
    probability: bool,
    solver: SmoOptions,
    start: SvmCoefficients | None,
    start_C: float,
    controls: Controls,
    /,
) -> tuple[SvmCoefficients, NDArray[np.int64], dict[str, Any]]: ...
def fit_svm_grid(
    kind: SvmType,
    data: Matrix,
    labels: Integers,
    classes: int,
    targets: Floats,
    trials: list[tuple[float, Floats, Floats]],
    penalties: list[SvmPenalty],
    kernel: Kernel,
    kernel_callback: Callable[[NDArray[np.int64], NDArray[np.int64]], NDArray[Any]] | None,
    probability: bool,
    solver: SmoOptions,
    start: SvmCoefficients | None,
    start_C: float,
    rough: bool,
    controls: Controls,
    /,
) -> list[tuple[SvmCoefficients, NDArray[np.int64], dict[str, Any]]]: ...
def save_libsvm_model(
    path: str | bytes,
    kernel: Kernel,
    coefficients: SvmCoefficients,
    labels: Integers,
    noise_estimates: Floats,
    support_vectors: Matrix,
    /,
) -> None: ...
def load_libsvm_model(
    path: str | bytes, /
) -> tuple[Kernel, SvmCoefficients, Integers, Floats, tuple[Floats, Integers, Integers], int]: ...
