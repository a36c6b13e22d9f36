from typing import Any

from numpy.typing import NDArray

type Matrix = NDArray[Any] | tuple[NDArray[Any], NDArray[Any], NDArray[Any], int]
