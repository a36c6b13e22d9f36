from typing import Any

from numpy.typing import ArrayLike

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
def digest(
    matrix: Matrix, targets: ArrayLike, weights: ArrayLike, centre: bool, controls: Controls, /
) -> bytes: ...
def merge_digests(parts: list[bytes], controls: Controls, /) -> bytes: ...
def fit_digest(
    digest: bytes, columns: int, positive: bool, tol: float, controls: Controls, /
) -> dict[str, Any]: ...
