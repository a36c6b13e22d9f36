import enum
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyoptim._controls import Controls
from pyoptim._core.conversions import Matrix
from pyoptim._core.svm import SmoOptions

type _Vector = NDArray[np.float64]

class LossType(enum.Enum):
    squared = 0
    squared_error = 1
    huber = 2
    epsilon_insensitive = 3
    squared_epsilon_insensitive = 4
    log_loss = 5
    hinge = 6
    perceptron = 7
    squared_hinge = 8
    modified_huber = 9

class CoordinateOrder(enum.Enum):
    cyclic = 0
    random = 1
    greedy = 2

class Loss:
    def __init__(self, kind: LossType, width: float, /) -> None: ...

class Penalty:
    def __init__(self, l1: float, l2: float, /) -> None: ...

class StepRule:
    def __init__(self, scale: float, offset: float, power: float, rate: float, /) -> None: ...

class PlainUpdate: ...

class MomentumUpdate:
    def __init__(self, beta: float, /) -> None: ...

class AdamUpdate:
    def __init__(self, beta1: float, beta2: float, epsilon: float, /) -> None: ...

class Stopping:
    def __init__(self, tolerance: float, max_iterations: int, record: bool, /) -> None: ...

class DescentOptions:
    def __init__(
        self,
        step: StepRule | None,
        update: PlainUpdate | MomentumUpdate | AdamUpdate,
        average: bool,
        stopping: Stopping,
        /,
    ) -> None: ...

class Sampling:
    def __init__(self, batch_size: int, shuffle: bool, saga: bool, seed: int, /) -> None: ...

class CoordinateOptions:
    def __init__(self, order: CoordinateOrder, seed: int, stopping: Stopping, /) -> None: ...

class Objective:
    @staticmethod
    def linear(
        data: Matrix, targets: _Vector, weights: _Vector, loss: Loss, penalty: Penalty, /
    ) -> Objective: ...
    @staticmethod
    def quadratic(matrix: Matrix, linear: _Vector, /) -> Objective: ...
    @staticmethod
    def function(
        value: Callable[[_Vector], Any], gradient: Callable[[_Vector], Any] | None, /
    ) -> Objective: ...
    def evaluate(
        self, x: _Vector, with_gradient: bool, controls: Controls, /
    ) -> tuple[float, _Vector]: ...

def gradient_descent(
    objective: Objective,
    start: _Vector,
    lower: _Vector,
    upper: _Vector,
    latest: _Vector,
    controls: Controls,
    options: DescentOptions,
    /,
) -> dict[str, Any]: ...
def subgradient_descent(
    objective: Objective,
    start: _Vector,
    lower: _Vector,
    upper: _Vector,
    latest: _Vector,
    controls: Controls,
    options: DescentOptions,
    /,
) -> dict[str, Any]: ...
def stochastic_descent(
    objective: Objective,
    start: _Vector,
    lower: _Vector,
    upper: _Vector,
    latest: _Vector,
    controls: Controls,
    options: DescentOptions,
    sampling: Sampling,
    /,
) -> dict[str, Any]: ...
def coordinate_descent(
    objective: Objective,
    start: _Vector,
    lower: _Vector,
    upper: _Vector,
    latest: _Vector,
    controls: Controls,
    options: CoordinateOptions,
    /,
) -> dict[str, Any]: ...
def newton_descent(
    objective: Objective,
    start: _Vector,
    lower: _Vector,
    upper: _Vector,
    latest: _Vector,
    controls: Controls,
    stopping: Stopping,
    /,
) -> dict[str, Any]: ...
def minimal_optimization(
    objective: Objective,
    start: _Vector,
    lower: _Vector,
    upper: _Vector,
    latest: _Vector,
    controls: Controls,
    a: NDArray[np.float64],
    b: float,
    options: SmoOptions,
    record: bool,
    /,
) -> dict[str, Any]: ...
