"""Linear models, with scikit-learn's interface."""

from pyoptim._stored import publish
from pyoptim.linear_model._sgd_classifier import SGDClassifier
from pyoptim.linear_model._sgd_regressor import SGDRegressor

publish(__name__, SGDClassifier, SGDRegressor)

__all__ = ["SGDClassifier", "SGDRegressor"]
