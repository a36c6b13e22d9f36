"""Exact, fast solvers for classical machine learning, with scikit-learn's interface."""

from pkgutil import extend_path

# In a checkout this folder shadows the installed one, which holds the compiled core.
__path__ = extend_path(__path__, __name__)

from pyoptim._config import show_config
from pyoptim.linear_model import SGDClassifier, SGDRegressor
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
    StochasticGradientDescent,
    SubgradientDescent,
)
from pyoptim.svm import SVC

__version__ = "0.1.0"

__all__ = [
    "SMO",
    "SVC",
    "Adam",
    "CoordinateDescent",
    "Exponential",
    "Function",
    "GradientDescent",
    "Hinge",
    "Huber",
    "InversePower",
    "InverseSqrt",
    "InverseTime",
    "LeastSquares",
    "Logistic",
    "MiniBatchGradientDescent",
    "Momentum",
    "QuadraticProgram",
    "SGDClassifier",
    "SGDRegressor",
    "StochasticGradientDescent",
    "SubgradientDescent",
    "show_config",
]
