"""Kernels and settings that break other libraries, on every estimator that has a kernel."""

import numpy as np
import pandas as pd
import pytest
from every_estimator import KERNEL_MACHINES, REGRESSORS, data_for, make, values
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from svm_truth import assert_exact, svm_truth

every_machine = pytest.mark.parametrize("name", KERNEL_MACHINES)
small_and_large = pytest.mark.parametrize("rows", [60, 1500])


def machine(name, **settings):
    """A search gets grids of that one value."""
    grids = {f"{key}s": [settings[key]] for key in settings.keys() & {"C", "gamma", "epsilon"}}
    return make(name, **settings, **grids)


def refitted(model):
    return getattr(model, "best_estimator_", model)


@every_machine
def test_two_rows_under_a_huge_polynomial(name):
    X, both = np.array([[1, 99999], [2, 99999.0]]), [([0, 1], [0, 1])]
    model = machine(name, kernel="poly", degree=2, gamma="auto", epsilon=0, cv=both)
    if name == "NuSVR":  # nu holds its variables near C / 2, where steps this small are lost
        with pytest.warns(ConvergenceWarning, match="rounding floor .* kernel values"):
            model.fit(X, [-1, 1])
    elif name == "OneClassSVM":
        assert_array_equal(model.fit(X).support_, [0])  # the row nearer to the origin
    else:
        assert_allclose(values(model.fit(X, [-1, 1]), X), [-1, 1], atol=1e-3)


@every_machine
@pytest.mark.parametrize(("rows", "scale"), [(60, 1e3), (60, 1e4), (2000, 1e4)])
def test_large_values_under_a_linear_kernel(name, rows, scale):
    X, y = data_for(name, rows)
    X, y = X * scale, y * scale if name in REGRESSORS else y
    model = refitted(machine(name, kernel="linear", C=1, max_iter=2000 * rows).fit(X, y))
    assert model.result_.success
    assert svm_truth(model, X, y)[0] <= model.tol


@every_machine
@small_and_large
def test_a_kernel_that_is_not_positive_definite(name, rows):
    X, y = data_for(name, rows)
    model = machine(name, kernel="sigmoid", gamma=5, coef0=-1, C=100, nu=0.9).fit(X, y)
    assert_exact(refitted(model), X, y)


@pytest.mark.parametrize("name", ["SVC", "SVR", "SVCCV", "SVRCV"])
@pytest.mark.parametrize(("kernel", "rows"), [("linear", 60), ("linear", 1500), ("rbf", 60)])
def test_an_infinite_c_on_rows_that_disagree(name, kernel, rows):
    X, y = data_for(name, rows)
    X, y = np.vstack([X, X[:1]]), np.r_[y, 1 - y[0]]
    with pytest.warns(ConvergenceWarning, match="unbounded"):
        model = machine(name, kernel=kernel, C=np.inf).fit(X, y)
    assert np.isfinite(values(model, X)).all()


@every_machine
def test_rows_of_weight_zero(name):
    X, y = data_for(name)
    weights, folds = np.arange(60) >= 20, [(np.arange(45), np.arange(45, 60))]
    model = make(name, kernel="linear", tol=1e-9, cv=folds).fit(X, y, weights)
    assert_array_equal(X[model.support_], model.support_vectors_)
    assert model.support_.min() >= 20
    given = make(name, kernel="precomputed", tol=1e-9, cv=folds).fit(X @ X.T, y, weights)
    assert_allclose(values(given, X @ X.T), values(model, X), atol=1e-7)


@every_machine
@pytest.mark.parametrize(("scale", "offset"), [(1e10, 0), (1, 1e10)])
def test_one_column_that_swamps_gamma(name, scale, offset):
    X, y = data_for(name)
    frame = pd.DataFrame({"a": X[:, 0], "stamp": X[:, 1] * scale + offset, "c": X[:, 2]})
    # Raised, as all warnings are here: NuSVC would go on to find no margin.
    with pytest.raises(UserWarning, match=r"column 1 \('stamp'\)"):
        make(name, gammas=None).fit(frame, y)


@every_machine
@small_and_large
def test_a_large_c_with_a_small_gamma(name, rows):
    X, y = data_for(name, rows)
    assert_exact(refitted(machine(name, C=1e5, gamma=1e-3).fit(X, y)), X, y)


@every_machine
def test_a_polynomial_that_overflows(name):
    X, y = data_for(name)
    with pytest.raises(ValueError, match="overflow"):
        machine(name, kernel="poly", degree=30, gamma=1).fit(X * 1e6, y)
    model = make(name, kernel="poly").fit(X, y)
    with pytest.raises(ValueError, match="overflow"):
        model.predict(X * 1e120)


def test_a_search_on_targets_inside_the_tube():
    X = data_for("SVRCV")[0]
    model = machine("SVRCV", epsilon=0.1).fit(X, np.linspace(0.04, 0.16, 60))
    assert len(model.support_) == 0
    assert_allclose(model.predict(X), 0.10)
