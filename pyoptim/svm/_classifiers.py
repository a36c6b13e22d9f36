"""Kernel support vector classification."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import OptimizeResult
from sklearn.base import ClassifierMixin

from pyoptim import _core
from pyoptim._controls import fit_controls, warn_if_short
from pyoptim._inputs import check_vector, check_weights, encode_labels, weigh_classes
from pyoptim._parameters import (
    BOOLEAN,
    NONE,
    POSITIVE_OR_INFINITE,
    RANDOM_STATE,
    Rule,
    check_parameters,
    instance,
    one_of,
)
from pyoptim.solvers._smo import SMO, smo_options, smo_settings
from pyoptim.svm._callable_kernel import KernelFunction
from pyoptim.svm._machine import MACHINE_RULES, KernelMachine, native_kernel


class SVC(ClassifierMixin, KernelMachine):  # type: ignore[misc]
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
        Must be False. `CalibratedClassifierCV(SVC(), ensemble=False)` gives probabilities.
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
        Seeds `SMO("kkt_random")`. Nothing else is random.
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

    _rules: ClassVar[dict[str, Rule]] = {
        **MACHINE_RULES,
        "C": POSITIVE_OR_INFINITE,
        "probability": Rule(
            "False; CalibratedClassifierCV(SVC(), ensemble=False) gives probabilities",
            lambda value: BOOLEAN.accepts(value) and not value,
        ),
        "class_weight": NONE | one_of("balanced") | instance("a dict", dict),
        "decision_function_shape": one_of("ovr", "ovo"),
        "break_ties": BOOLEAN,
        "random_state": RANDOM_STATE,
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
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: int | np.random.RandomState | None = None,
        solver: SMO | None = None,
        n_jobs: int | None = None,
        callback: Callable[[OptimizeResult], Any] | None = None,
        max_time: float | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.solver = solver
        self.n_jobs = n_jobs
        self.callback = callback
        self.max_time = max_time

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to rows X, or to their kernel matrix, and labels y.

        A sample weight multiplies that row's C, so an integer weight acts as that many repeats.
        """
        check_parameters(self, self._rules)
        settings = smo_settings(self)
        data = self._training_data(X)
        classes, labels = encode_labels(check_vector(self, y, data.rows))
        row_weights = check_weights(sample_weight, data.rows)
        class_weights, weights = weigh_classes(self.class_weight, classes, labels, row_weights)
        kernel = self._resolve_kernel(data, row_weights)
        pairs = len(classes) * (len(classes) - 1) // 2
        with fit_controls(settings, type(self).__name__, pairs) as controls:
            fit = _core.fit_svc(
                data.matrix,
                labels,
                len(classes),
                weights,
                native_kernel(kernel),
                data.kernel_callback,
                self.C,
                smo_options(settings),
                controls,
            )
        self._commit(
            {
                **self._fitted_attributes(data, kernel, fit, settings["tol"]),
                "classes_": classes,
                "class_weight_": class_weights,
                "n_iter_": fit["iterations"],
            }
        )
        warn_if_short(self.result_, stacklevel=2)
        return self

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Return one value a row for two classes, positive for the second.

        With more classes, return a column for each class ("ovr") or for each pair ("ovo").
        """
        self._require_fitted()
        if len(self.classes_) == 2:
            return -self._apply(_core.SvmPredictor.decision_values, X).ravel()
        if self.decision_function_shape == "ovo":
            return self._apply(_core.SvmPredictor.decision_values, X)
        return self._apply(_core.SvmPredictor.class_scores, X)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class with the most votes for each row."""
        self._require_fitted()
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        if self.break_ties and len(self.classes_) > 2:
            winners = self.decision_function(X).argmax(axis=1)
        else:
            winners = self._apply(_core.SvmPredictor.predict, X).ravel()
        labels: NDArray[Any] = self.classes_.take(winners)
        return labels
