import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyoptim._controls import Controls
from pyoptim._core.conversions import Matrix

def linear_scores(
    queries: Matrix, weights: ArrayLike, intercepts: ArrayLike, controls: Controls, /
) -> NDArray[np.float64]: ...
def linear_probabilities(
    queries: Matrix, weights: ArrayLike, intercepts: ArrayLike, controls: Controls, /
) -> NDArray[np.float64]: ...
def linear_classes(
    queries: Matrix, weights: ArrayLike, intercepts: ArrayLike, controls: Controls, /
) -> NDArray[np.int64]: ...
