"""Support vector machines."""

from pyoptim._stored import publish
from pyoptim.svm._classifiers import SVC, NuSVC
from pyoptim.svm._linear import LinearSVC, LinearSVR
from pyoptim.svm._one_class import OneClassSVM
from pyoptim.svm._regressors import SVR, NuSVR
from pyoptim.svm._search import SVCCV, SVRCV

publish(__name__, SVC, NuSVC, SVR, NuSVR, OneClassSVM, SVCCV, SVRCV, LinearSVC, LinearSVR)

__all__ = [
    "SVC",
    "SVCCV",
    "SVR",
    "SVRCV",
    "LinearSVC",
    "LinearSVR",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
]
