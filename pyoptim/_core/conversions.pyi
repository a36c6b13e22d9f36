from typing import Any, TypeAlias

from numpy.typing import NDArray

Matrix: TypeAlias = NDArray[Any] | tuple[NDArray[Any], NDArray[Any], NDArray[Any], int]
