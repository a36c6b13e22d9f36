"""Linear models, with scikit-learn's interface."""

from pyoptim._stored import publish
from pyoptim.linear_model._lasso import ElasticNet, Lasso
from pyoptim.linear_model._lasso_cv import ElasticNetCV, LassoCV
from pyoptim.linear_model._lasso_path import enet_path, lasso_path
from pyoptim.linear_model._least_squares import LinearRegression
from pyoptim.linear_model._logistic import LogisticRegression
from pyoptim.linear_model._logistic_cv import LogisticRegressionCV
from pyoptim.linear_model._sgd_classifier import SGDClassifier
from pyoptim.linear_model._sgd_regressor import SGDRegressor

__all__ = [
    "ElasticNet",
    "ElasticNetCV",
    "Lasso",
    "LassoCV",
    "LinearRegression",
    "LogisticRegression",
    "LogisticRegressionCV",
    "SGDClassifier",
    "SGDRegressor",
    "enet_path",
    "lasso_path",
]

publish(__name__, *(globals()[name] for name in __all__))
