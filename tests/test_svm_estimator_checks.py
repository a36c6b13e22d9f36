import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyoptim import SVC, SVCCV, SVR, SVRCV, NuSVC, NuSVR, OneClassSVM

ESTIMATORS = [
    SVC(),
    SVC(kernel="linear"),
    SVC(kernel="precomputed"),
    SVC(probability=True),
    NuSVC(),
    SVR(),
    SVR(kernel="precomputed"),
    NuSVR(),
    OneClassSVM(),
    SVCCV(Cs=[1, 10], gammas=["scale", 0.1], cv=3),
    SVRCV(Cs=[1, 10], gammas=["scale", 0.1], epsilons=[0.1], cv=3),
]


def impossible_checks(estimator):
    reason = "class weights of 1000 to 0.0001 make any usable nu infeasible"
    return {"check_class_weight_classifiers": reason} if isinstance(estimator, NuSVC) else {}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=impossible_checks, xfail_strict=True)
def test_scikit_learns_checks(estimator, check):
    if "sample_weight_equivalence" in check.func.__name__:
        # These compare two fits to 1e-7, which is closer than the default tol promises.
        estimator = clone(estimator).set_params(tol=1e-11)
        if isinstance(estimator, NuSVC):
            estimator.set_params(nu=0.3)  # their classes allow no more than 0.35
    check(estimator)
