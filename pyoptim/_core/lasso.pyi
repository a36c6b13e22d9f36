from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from pyoptim._controls import Controls
from pyoptim._core.conversions import Matrix
from pyoptim.linear_model._lasso_problem import LassoProblem

def fit_lasso(
    problem: LassoProblem, alpha: float, start: ArrayLike, controls: Controls, /
) -> dict[str, Any]: ...
def fit_lasso_path(
    problem: LassoProblem,
    alphas: ArrayLike,
    count: int,
    ratio: float,
    start: ArrayLike,
    controls: Controls,
    /,
) -> dict[str, Any]: ...
def search_lasso(
    problem: LassoProblem,
    alphas: ArrayLike,
    count: int,
    ratio: float,
    l1_ratios: ArrayLike,
    cv: int | Sequence[tuple[ArrayLike, ArrayLike]],
    one_standard_error: bool,
    controls: Controls,
    /,
) -> dict[str, Any]: ...

WIDEST_REMOTE_SUMMARY: int

def answer_lasso(
    question: bytes,
    matrix: Matrix,
    targets: ArrayLike,
    weightings: ArrayLike,
    controls: Controls,
    /,
) -> bytes: ...
def merge_lasso_answers(answers: list[bytes], /) -> bytes: ...
