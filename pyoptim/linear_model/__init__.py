"""Linear models, with scikit-learn's interface."""

from pyoptim._stored import publish
from pyoptim.linear_model._least_squares import LinearRegression
from pyoptim.linear_model._logistic import LogisticRegression
from pyoptim.linear_model._logistic_cv import LogisticRegressionCV
from pyoptim.linear_model._sgd_classifier import SGDClassifier
from pyoptim.linear_model._sgd_regressor import SGDRegressor

__all__ = [
    "LinearRegression",
    "LogisticRegression",
    "LogisticRegressionCV",
    "SGDClassifier",
    "SGDRegressor",
]

publish(__name__, *(globals()[name] for name in __all__))
