"""Support vector machines."""

from pyoptim._stored import publish
from pyoptim.svm._classifiers import SVC

publish(__name__, SVC)

__all__ = ["SVC"]
