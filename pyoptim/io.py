"""LIBSVM's model files."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyoptim import _core
from pyoptim._inputs import as_csr, as_matrix
from pyoptim._parameters import NONE, integer
from pyoptim.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from pyoptim.svm._machine import KernelMachine, model_attributes
from pyoptim.svm._training import native_kernel

__all__ = ["load_libsvm_model", "save_libsvm_model"]

_ESTIMATORS: dict[_core.SvmType, type[KernelMachine]] = {
    estimator._kind: estimator for estimator in (SVC, NuSVC, SVR, NuSVR, OneClassSVM)
}


def save_libsvm_model(model: KernelMachine, path: str | os.PathLike[str]) -> None:
    """Write a fitted kernel SVM as a file that LIBSVM and native code can load.

    The file is replaced in one step, and every number keeps all its bits. A model that the format
    cannot hold is refused with a `ValueError`: labels that are not 32-bit integers, the
    Laplacian and callable kernels, and `break_ties`.
    """
    if not isinstance(model, KernelMachine):
        kind = type(model)
        raise TypeError(
            f"Expected one of pyoptim's kernel SVMs; got {kind.__module__}.{kind.__name__}."
        )
    model._require_fitted()
    if model._function is not None:
        raise ValueError("LIBSVM's format cannot hold a callable kernel. Pickle the model instead.")
    if getattr(model, "break_ties", False) and len(model.classes_) > 2:
        raise ValueError("LIBSVM's format cannot hold break_ties=True: ties go to the first class.")
    _core.save_libsvm_model(
        os.fspath(path),
        native_kernel(model._kernel),
        model._coefficients(model.support_),
        _integer_labels(getattr(model, "classes_", np.empty(0))),
        model._noise_estimates,
        as_matrix(model.support_vectors_),
    )


def load_libsvm_model(path: str | os.PathLike[str], n_features: int | None = None) -> Any:
    """Read a LIBSVM model file as an `SVC`, `NuSVC`, `SVR`, `NuSVR` or `OneClassSVM`.

    Column j of the data is the file's feature j + 1. The file does not say how many features there
    were, so the model takes data of any width, with zeros for what is missing, unless `n_features`
    is given. Nor does it hold C, nu or epsilon, which are left at their defaults. A malformed file
    raises a `ValueError` that names the line.
    """
    if not (NONE | integer(1)).accepts(n_features):
        raise ValueError(f"n_features must be None or an integer from 1 up; got {n_features!r}.")
    native, coefficients, labels, noise, arrays, used = _core.load_libsvm_model(os.fspath(path))
    if n_features is not None and n_features < used:
        raise ValueError(f"n_features is {n_features}, but the model uses feature {used}.")
    kernel = {"gamma": native.gamma, "degree": native.degree, "coef0": native.coef0}
    model = _ESTIMATORS[coefficients.kind](kernel=native.kind.name, **kernel)
    vectors = as_csr(arrays, shape=(len(coefficients.support), n_features or max(used, 1)))
    attributes = model_attributes(
        coefficients, {"kind": model.kernel, **kernel}, vectors, model.tol
    )
    attributes["_noise_estimates"] = noise
    if n_features is not None:
        attributes["n_features_in_"] = int(n_features)
    if len(labels):
        attributes["classes_"] = labels.astype(np.int64)
        model.probability = len(coefficients.sigmoid_slopes) > 0
    model._commit(attributes)
    return model


def _integer_labels(classes: NDArray[Any]) -> NDArray[np.int32]:
    for label in classes.tolist():
        if (
            not isinstance(label, (int, float))
            or label != int(label)
            or not -(2**31) <= label < 2**31
        ):
            raise ValueError(
                f"LIBSVM's format holds only 32-bit integer labels, not {label!r}. "
                "Encode the labels as integers, or pickle the model."
            )
    return classes.astype(np.int32)
