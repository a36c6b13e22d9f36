"""Linear models, with scikit-learn's interface."""

from pyoptim._stored import publish
from pyoptim.linear_model._least_squares import LinearRegression
from pyoptim.linear_model._sgd_classifier import SGDClassifier
from pyoptim.linear_model._sgd_regressor import SGDRegressor

publish(__name__, LinearRegression, SGDClassifier, SGDRegressor)

__all__ = ["LinearRegression", "SGDClassifier", "SGDRegressor"]
