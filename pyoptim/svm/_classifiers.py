"""Kernel support vector classification."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import OptimizeResult

from pyoptim import _core
from pyoptim._parameters import POSITIVE_OR_INFINITE, Rule
from pyoptim.solvers._smo import SMO
from pyoptim.svm._callable_kernel import KernelFunction
from pyoptim.svm._machine import MACHINE_RULES, NU
from pyoptim.svm._tasks import CLASSIFIER_RULES, KernelClassifier


class SVC(KernelClassifier):
    """C-support vector classification, one-vs-one, as in scikit-learn.

    Each pair of classes minimises `a'Qa / 2 - sum(a)` over `0 <= a <= C * weight` with `y'a = 0`,
    where `Q[i, j] = y[i] y[j] K(x[i], x[j])`.

    Parameters
    ----------
    C : float, default=1.0
        The price of a margin violation. Infinity asks for a hard margin.
    kernel : str or callable, default="rbf"
        "linear", "poly", "rbf", "sigmoid", "laplacian", "precomputed", or a function that returns
        the kernel matrix between two blocks of rows.
    degree : int, default=3
        The degree of "poly".
    gamma : "scale", "auto" or float, default="scale"
        "scale" is `1 / (n_features * X.var())`, with rows counted by their sample weight, and
        "auto" is `1 / n_features`.
    coef0 : float, default=0.0
        The constant term of "poly" and "sigmoid".
    shrinking : bool, default=True
        Whether rows far from the margin are set aside until the end. The optimum is the same.
    probability : bool, default=False
        Fits a sigmoid to each pair's decision values on five held-out folds, for `predict_proba`.
        `predict` then gives the most probable class.
    tol : float, default=1e-3
        The largest KKT violation accepted, in units of the decision function: LIBSVM's stopping
        quantity, checked in float64. Decision values come within `tol / 2` of their float64 values.
    cache_size : float, optional
        The most memory for kernel rows, in MB, claimed as it is used. The default is a sixteenth
        of the machine's or container's memory.
    class_weight : dict or "balanced", optional
        Multiplies C for each class. "balanced" gives each class the same total weight.
    verbose : bool, default=False
        Shows a progress bar.
    max_iter : int, default=-1
        The most pair steps for each pair of classes, or -1 for no limit.
    decision_function_shape : "ovr" or "ovo", default="ovr"
        Whether `decision_function` has a column for each class or for each pair.
    break_ties : bool, default=False
        Whether tied votes go to the more confident class rather than the first.
    random_state : int or RandomState, optional
        Seeds the folds of `probability` and `SMO("kkt_random")`. None is seed 0.
    warm_start : bool, default=False
        Starts from the last solution: to resume a stopped fit, or after a change of C or with rows
        appended. The optimum is the same.
    solver : SMO, optional
        Picks the pair rule. Settings given to it win over those here.
    n_jobs : int, optional
        Threads; by default every core that the process may use. The result is the same for any.
    callback : callable, optional
        Called before each round with an `OptimizeResult` of `problem` (the pair), `nit`, `fun` and
        `optimality`. Return True or raise `StopIteration` to stop the fit.
    max_time : float, optional
        Seconds after which the fit stops.

    Attributes
    ----------
    classes_, class_weight_ : ndarray of shape (n_classes,)
    support_ : ndarray of shape (n_SV,)
        The rows of X that are support vectors, grouped by class.
    support_vectors_ : ndarray or CSR matrix of shape (n_SV, n_features)
        Empty with a precomputed or callable kernel.
    n_support_ : ndarray of shape (n_classes,)
    dual_coef_ : ndarray or CSR matrix of shape (n_classes - 1, n_SV)
    intercept_, n_iter_ : ndarray of shape (n_pairs,)
    coef_ : ndarray or CSR matrix of shape (n_pairs, n_features)
        Only with the linear kernel.
    result_ : OptimizeResult
        `success`, `status`, `message`, `fun` (the dual objective, summed over pairs), `nit`,
        `optimality` (the worst pair's KKT violation) and `history`.
    fit_status_ : int
        0 if the fit reached `tol`, otherwise 1.
    n_features_in_, feature_names_in_, shape_fit_
        As in scikit-learn.
    """

    _kind = _core.SvmType.c_svc
    _rules: ClassVar[dict[str, Rule]] = {
        **MACHINE_RULES,
        **CLASSIFIER_RULES,
        "C": POSITIVE_OR_INFINITE,
    }

    def __init__(
        self,
        *,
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
        probability: bool = False,
        class_weight: dict[Any, float] | str | None = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: int | np.random.RandomState | None = None,
        warm_start: bool = False,
        solver: SMO | None = None,
        n_jobs: int | None = None,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())


class NuSVC(KernelClassifier):
    """Nu-support vector classification, one-vs-one, as in scikit-learn.

    Each pair of classes minimises `a'Qa / 2` over `0 <= a <= weight`, with the `a` of each class
    summing to `nu * sum(weight) / 2`. The result is scaled to put the margins at -1 and +1.

    Parameters
    ----------
    nu : float, default=0.5
        At most this share of the weight violates the margin, and at least this share supports it.
        It cannot exceed twice the lighter class's share of any pair.
    tol : float, default=1e-3
        The largest KKT violation accepted, after that scaling, so it means what it does for `SVC`.

    The other parameters and the attributes are those of `SVC`. Class weights act as row weights.
    """

    _kind = _core.SvmType.nu_svc
    _rules: ClassVar[dict[str, Rule]] = {**MACHINE_RULES, **CLASSIFIER_RULES, "nu": NU}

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
        probability: bool = False,
        class_weight: dict[Any, float] | str | None = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: int | np.random.RandomState | None = None,
        warm_start: bool = False,
        solver: SMO | None = None,
        n_jobs: int | None = None,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self._keep_parameters(locals())
