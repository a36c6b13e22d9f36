"""Solvers, for `minimize` and for use under an estimator's `solver=`."""

from pyoptim._stored import publish
from pyoptim.solvers._base import Solver
from pyoptim.solvers._descent import CoordinateDescent
from pyoptim.solvers._first_order import (
    GradientDescent,
    MiniBatchGradientDescent,
    StochasticGradientDescent,
    SubgradientDescent,
)
from pyoptim.solvers._newton import Newton
from pyoptim.solvers._policies import (
    Adam,
    Exponential,
    InversePower,
    InverseSqrt,
    InverseTime,
    Momentum,
)
from pyoptim.solvers._smo import SMO

__all__ = [
    "SMO",
    "Adam",
    "CoordinateDescent",
    "Exponential",
    "GradientDescent",
    "InversePower",
    "InverseSqrt",
    "InverseTime",
    "MiniBatchGradientDescent",
    "Momentum",
    "Newton",
    "Solver",
    "StochasticGradientDescent",
    "SubgradientDescent",
]

publish(__name__, *(globals()[name] for name in __all__))
