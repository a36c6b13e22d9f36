"""Kernel support vector regression."""

from collections.abc import Callable
from typing import Any, ClassVar

from scipy.optimize import OptimizeResult

from pyoptim import _core
from pyoptim._parameters import NON_NEGATIVE, POSITIVE, POSITIVE_OR_INFINITE, Rule
from pyoptim.solvers._smo import SMO
from pyoptim.svm._callable_kernel import KernelFunction
from pyoptim.svm._machine import MACHINE_RULES, NU
from pyoptim.svm._tasks import KernelRegressor


class SVR(KernelRegressor):
    """Epsilon-support vector regression, as in scikit-learn.

    It minimises `b'Kb / 2 - y'b + epsilon * sum(|b|)` over `|b| <= C * weight` with `sum(b) = 0`.

    Parameters
    ----------
    C : float, default=1.0
        The price of a unit of error beyond `epsilon`.
    epsilon : float, default=0.1
        Errors up to this size cost nothing.
    tol : float, default=1e-3
        The largest KKT violation accepted, in units of y, checked in float64. Targets that span
        less than 1 tighten it in proportion. Predictions come within `tol / 2` of their float64
        values.

    The other parameters and the attributes are those of `SVC`, less the ones about classes.
    """

    _kind = _core.SvmType.epsilon_svr
    _rules: ClassVar[dict[str, Rule]] = {
        **MACHINE_RULES,
        "C": POSITIVE_OR_INFINITE,
        "epsilon": NON_NEGATIVE,
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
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


class NuSVR(KernelRegressor):
    """Nu-support vector regression, as in scikit-learn: `SVR` with epsilon found from the data.

    It minimises `b'Kb / 2 - y'b` over `|b| <= C * weight` with `sum(b) = 0` and
    `sum(|b|) <= C * nu * sum(weight)`.

    Parameters
    ----------
    nu : float, default=0.5
        At most this share of the weight lies outside the tube.
    C : float, default=1.0
        The price of a unit of error beyond the tube.
    tol : float, default=1e-3
        As for `SVR`.

    The other parameters and the attributes are those of `SVC`, less the ones about classes.
    """

    _kind = _core.SvmType.nu_svr
    _rules: ClassVar[dict[str, Rule]] = {**MACHINE_RULES, "C": POSITIVE, "nu": NU}

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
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
