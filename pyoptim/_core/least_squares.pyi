from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyoptim._controls import Controls
from pyoptim._core.conversions import Matrix

def fit_least_squares(
    matrix: Matrix,
    targets: ArrayLike,
    weights: ArrayLike,
    fit_intercept: bool,
    positive: bool,
    tol: float,
    controls: Controls,
    /,
) -> dict[str, Any]: ...
def predict_least_squares(
    queries: Matrix, coefficients: ArrayLike, intercepts: ArrayLike, controls: Controls, /
) -> NDArray[np.float64]: ...
