"""Exact, fast solvers for classical machine learning, with scikit-learn's interface."""

from pkgutil import extend_path

# In a checkout this folder shadows the installed one, which holds the compiled core.
__path__ = extend_path(__path__, __name__)

from pyoptim._config import get_cmake_dir, get_include, show_config
from pyoptim.io import load_libsvm_model, save_libsvm_model
from pyoptim.linear_model import (
    ElasticNet,
    ElasticNetCV,
    Lasso,
    LassoCV,
    LinearRegression,
    LogisticRegression,
    LogisticRegressionCV,
    SGDClassifier,
    SGDRegressor,
    enet_path,
    lasso_path,
)
from pyoptim.objectives import Function, Hinge, Huber, LeastSquares, Logistic, QuadraticProgram
from pyoptim.solvers import (
    SMO,
    Adam,
    CoordinateDescent,
    Exponential,
    GradientDescent,
    InversePower,
    InverseSqrt,
    InverseTime,
    MiniBatchGradientDescent,
    Momentum,
    Newton,
    StochasticGradientDescent,
    SubgradientDescent,
)
from pyoptim.svm import SVC, SVCCV, SVR, SVRCV, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM

__version__ = "0.1.0"

__all__ = [
    "SMO",
    "SVC",
    "SVCCV",
    "SVR",
    "SVRCV",
    "Adam",
    "CoordinateDescent",
    "ElasticNet",
    "ElasticNetCV",
    "Exponential",
    "Function",
    "GradientDescent",
    "Hinge",
    "Huber",
    "InversePower",
    "InverseSqrt",
    "InverseTime",
    "Lasso",
    "LassoCV",
    "LeastSquares",
    "LinearRegression",
    "LinearSVC",
    "LinearSVR",
    "Logistic",
    "LogisticRegression",
    "LogisticRegressionCV",
    "MiniBatchGradientDescent",
    "Momentum",
    "Newton",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "QuadraticProgram",
    "SGDClassifier",
    "SGDRegressor",
    "StochasticGradientDescent",
    "SubgradientDescent",
    "enet_path",
    "get_cmake_dir",
    "get_include",
    "lasso_path",
    "load_libsvm_model",
    "save_libsvm_model",
    "show_config",
]
