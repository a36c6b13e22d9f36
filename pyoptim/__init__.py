"""Exact, fast solvers for classical machine learning, with scikit-learn's interface."""

from pkgutil import extend_path

# In a checkout this folder shadows the installed one, which holds the compiled core.
__path__ = extend_path(__path__, __name__)

from pyoptim._config import show_config
from pyoptim.solvers import SMO
from pyoptim.svm import SVC

__version__ = "0.1.0"

__all__ = ["SMO", "SVC", "show_config"]
