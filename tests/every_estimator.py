"""Every public estimator, with settings that make it quick, and data that any of them can fit."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, is_classifier, is_regressor

import pyoptim

SETTINGS = {
    "SVCCV": {"Cs": [0.1, 1], "gammas": [0.3], "cv": 3},
    "SVRCV": {"Cs": [0.1, 1], "gammas": [0.3], "epsilons": [0.1], "cv": 3},
    "Lasso": {"alpha": 0.05},
    "ElasticNet": {"alpha": 0.05},
    "LassoCV": {"alphas": 4, "cv": 3},
    "ElasticNetCV": {"alphas": 4, "cv": 3},
    "LogisticRegressionCV": {"Cs": [0.1, 1], "cv": 3},
    "SGDClassifier": {"random_state": 0},
    "SGDRegressor": {"random_state": 0},
}


def make(name, **settings):
    """Settings that this estimator does not have are left out."""
    model = getattr(pyoptim, name)(**SETTINGS.get(name, {}))
    return model.set_params(**{key: settings[key] for key in settings.keys() & model.get_params()})


def _is_estimator(kind):
    return isinstance(kind, type) and issubclass(kind, BaseEstimator) and hasattr(kind, "fit")


NAMES = [name for name in pyoptim.__all__ if _is_estimator(getattr(pyoptim, name))]
CLASSIFIERS = [name for name in NAMES if is_classifier(make(name))]
REGRESSORS = [name for name in NAMES if is_regressor(make(name))]
SEARCHES = [name for name in NAMES if name.endswith("CV")]
KERNEL_MACHINES = [name for name in NAMES if "kernel" in make(name).get_params()]
STOCHASTIC = ["SGDClassifier", "SGDRegressor"]

every_estimator = pytest.mark.parametrize("name", NAMES)
every_classifier = pytest.mark.parametrize("name", CLASSIFIERS)


def data_for(name, rows=60, features=3, classes=2, seed=0):
    """Standard normal features, and noisy labels or targets that follow the first and the last."""
    rng = np.random.default_rng(seed)
    X, noise = rng.standard_normal((rows, features)), rng.standard_normal(rows)
    if name in REGRESSORS:
        return X, X[:, 0] - 2 * X[:, -1] + 0.1 * noise
    ranks = np.argsort(np.argsort(X[:, 0] + 0.5 * noise))
    return X, ranks * classes // rows


def values(model, X):
    """The finest output that it has."""
    return getattr(model, "decision_function", model.predict)(X)
