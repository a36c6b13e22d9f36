"""Novelty detection with a kernel machine."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import OptimizeResult
from sklearn.base import OutlierMixin

from pyoptim import _core
from pyoptim._parameters import Rule
from pyoptim._remote import by_chunk
from pyoptim.solvers._smo import SMO
from pyoptim.svm._callable_kernel import KernelFunction
from pyoptim.svm._machine import MACHINE_RULES, NU, KernelMachine


class OneClassSVM(OutlierMixin, KernelMachine):  # type: ignore[misc]
    """The one-class SVM, as in scikit-learn.

    It minimises `a'Ka / 2` over `0 <= a <= weight` with `sum(a) = nu * sum(weight)`. Every training
    row below its upper bound is an inlier, so at most a share `nu` of the weight is rejected.

    Parameters
    ----------
    nu : float, default=0.5
        At most this share of the weight lies outside, and at least this share supports the border.
    tol : float, default=1e-3
        The largest KKT violation accepted, in units of the decision function. Where
        `nu * sum(weight)` is under 1, the violation is measured relative to that.

    The other parameters and the attributes are those of `SVC`, less the ones about classes.
    `offset_` is `score_samples` less `decision_function`.
    """

    _kind = _core.SvmType.one_class
    _rules: ClassVar[dict[str, Rule]] = {**MACHINE_RULES, "nu": NU}

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: str | KernelFunction = "rbf",
        degree: int = 3,
        gamma: str | float = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        warm_start: bool = False,
        solver: SMO | None = None,
        n_jobs: int | None = None,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to rows X, or to their kernel matrix. y is not used."""
        return self._fit(X, None, sample_weight)

    @by_chunk
    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Return a value for each row, negative for an outlier."""
        return self._apply(_core.SvmPredictor.decision_values, X).ravel()

    @by_chunk
    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """Return the decision function without its offset."""
        scores: NDArray[np.float64] = self.decision_function(X) + self.offset_
        return scores

    @by_chunk
    def predict(self, X: Any) -> NDArray[np.intp]:
        """Return +1 for an inlier, which a decision value of 0 is, and -1 for an outlier."""
        outliers: NDArray[np.intp] = self._apply(_core.SvmPredictor.predict, X).ravel()
        return 1 - 2 * outliers
