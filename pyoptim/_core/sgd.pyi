import enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyoptim._controls import Controls
from pyoptim._core.conversions import Matrix
from pyoptim._core.descent import Loss, Penalty

class Schedule(enum.Enum):
    auto = 0
    constant = 1
    optimal = 2
    invscaling = 3
    adaptive = 4
    pa1 = 5
    pa2 = 6

class SgdSteps:
    def __init__(
        self,
        schedule: Schedule,
        eta0: float,
        power: float,
        alpha: float,
        batch_size: int,
        average_from: int,
        shuffle: bool,
        seed: int,
        /,
    ) -> None: ...

class SgdStopping:
    def __init__(
        self,
        max_epochs: int,
        tolerance: float | None,
        patience: int,
        streaming: bool,
        later_rows: float,
        /,
    ) -> None: ...

class SgdOptions:
    def __init__(
        self,
        loss: Loss,
        penalty: Penalty,
        fit_intercept: bool,
        steps: SgdSteps,
        stopping: SgdStopping,
        /,
    ) -> None: ...

def fit_sgd(
    data: Matrix,
    targets: NDArray[Any],
    weights: NDArray[np.float64],
    class_weights: NDArray[np.float64],
    held_out: NDArray[np.integer],
    options: SgdOptions,
    state: dict[str, Any],
    controls: Controls,
    /,
) -> dict[str, Any]: ...
