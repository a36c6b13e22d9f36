import pytest
from linear_truth import MODELS
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyoptim import LogisticRegressionCV

ESTIMATORS = [*MODELS.values(), LogisticRegressionCV(Cs=3, cv=3)]


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(ESTIMATORS)
def test_scikit_learns_checks(estimator, check):
    if "sample_weight_equivalence" in check.func.__name__:
        # These compare two fits to 1e-7, which is closer than the default tol promises.
        estimator = clone(estimator).set_params(tol=1e-14)
    check(estimator)
