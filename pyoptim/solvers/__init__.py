"""Solvers, for use under an estimator's `solver=`."""

from pyoptim._stored import publish
from pyoptim.solvers._smo import SMO

publish(__name__, SMO)

__all__ = ["SMO"]
