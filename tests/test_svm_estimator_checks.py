import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyoptim import SVC


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([SVC(), SVC(kernel="linear"), SVC(kernel="precomputed")])
def test_scikit_learns_checks(estimator, check):
    # These compare two fits to 1e-7, which is closer than the default tol promises.
    tight = "sample_weight_equivalence" in check.func.__name__
    check(clone(estimator).set_params(tol=1e-11) if tight else estimator)
