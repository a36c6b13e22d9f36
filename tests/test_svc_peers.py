import numpy as np
import pytest
import scipy.sparse as sp
import sklearn.svm
from libsvm import svmutil
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, load_iris
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from svm_truth import blobs, dense, gram, svm_truth

from pyoptim import SVC

LIBSVM_KERNELS = ["linear", "poly", "rbf", "sigmoid"]


@pytest.mark.parametrize("kernel", LIBSVM_KERNELS)
@pytest.mark.parametrize("rows", [200, 1200])
def test_objective_and_predictions_agree_with_libsvm(kernel, rows):
    X, y = blobs(rows, 12)
    ours = SVC(kernel=kernel, C=2, gamma=0.01, coef0=0.1, tol=1e-6).fit(X, y)
    options = f"-q -t {LIBSVM_KERNELS.index(kernel)} -c 2 -g 0.01 -r 0.1 -e 1e-6"
    theirs = svmutil.svm_train(y, X, options)
    coef, vectors = np.ravel(theirs.get_sv_coef()), X[np.array(theirs.get_sv_indices()) - 1]
    objective = coef @ gram(ours, vectors, vectors, 0.01) @ coef / 2 - np.abs(coef).sum()
    assert_allclose(ours.result_.fun, objective, rtol=1e-7)
    assert_array_equal(ours.predict(X), svmutil.svm_predict(y, X, theirs, "-q")[0])


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("classes", [2, 4])
def test_attributes_have_scikit_learns_shapes_and_signs(classes, kernel, storage):
    X, y = blobs(150, 6, classes)
    X, y = storage(X), np.array(list("dcba"))[y]
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    options = {"kernel": kernel, "gamma": 0.2, "tol": 1e-8, "class_weight": {"d": 3}}
    ours = SVC(**options).fit(X, y, weights)
    theirs = sklearn.svm.SVC(**options).fit(X, y, weights)
    for name in [
        "classes_",
        "class_weight_",
        "support_",
        "n_support_",
        "shape_fit_",
        "fit_status_",
    ]:
        assert_array_equal(getattr(ours, name), getattr(theirs, name))
    for name in ["support_vectors_", "dual_coef_", "intercept_", *["coef_"] * (kernel == "linear")]:
        assert type(getattr(ours, name)) is type(getattr(theirs, name))
        assert_allclose(dense(getattr(ours, name)), dense(getattr(theirs, name)), atol=1e-3)
    assert ours.n_iter_.shape == theirs.n_iter_.shape
    assert hasattr(ours, "coef_") == (kernel == "linear")
    for setting in [
        {},
        {"break_ties": True},
        {"break_ties": False, "decision_function_shape": "ovo"},
    ]:
        ours.set_params(**setting)
        theirs.set_params(**setting)
        assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-4)
        assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("gamma", ["scale", "auto"])
def test_digits_agree_with_scikit_learn(gamma):
    X, y = load_digits(return_X_y=True)
    X /= 16
    ours, theirs = SVC(gamma=gamma).fit(X, y), sklearn.svm.SVC(gamma=gamma).fit(X, y)
    assert_allclose(ours.result_.fun, svm_truth(theirs, X, y)[1], rtol=1e-5)
    assert np.mean(ours.predict(X) == theirs.predict(X)) > 0.998


@pytest.mark.parametrize("rows", [90, 1400])
@pytest.mark.parametrize(
    ("name", "function"), [("rbf", rbf_kernel), ("laplacian", laplacian_kernel)]
)
def test_precomputed_and_callable_kernels_agree_with_the_built_in(name, function, rows):
    X, y = blobs(rows, 8, 3)
    queries = blobs(40, 8, seed=1)[0]
    truth = SVC(kernel=name, gamma="auto", tol=1e-6).fit(X, y).decision_function(queries)
    for cache_size in (0.05, 200):  # block by block, and as one table
        called = SVC(kernel=function, tol=1e-6, cache_size=cache_size).fit(X, y)
        assert_allclose(called.decision_function(queries), truth, atol=1e-5)
    for K in [function(X), np.asfortranarray(function(X), dtype=np.float32)]:
        given = SVC(kernel="precomputed", tol=1e-6).fit(K, y)
        assert_allclose(given.decision_function(function(queries, X)), truth, atol=1e-4)
    assert given.support_vectors_.size == called.support_vectors_.size == 0


def test_a_callable_kernel_takes_any_rows():
    def shared_letters(A, B):
        return [[len(set(a) & set(b)) for b in B] for a in A]

    words = ["abc", "abd", "acd", "xyz", "wxy", "wyz"]
    model = SVC(kernel=shared_letters).fit(words, [0, 0, 0, 1, 1, 1])
    assert_array_equal(model.predict(["bcd", "wxz"]), [0, 1])


def test_a_callable_kernel_is_never_asked_for_a_large_matrix():
    sizes = []

    def kernel(A, B):
        sizes.append(len(A) * len(B))
        return rbf_kernel(A, B)

    X, y = blobs(5000, 4)
    assert SVC(kernel=kernel).fit(X, y).score(X, y) > 0.85
    assert max(sizes) <= 2**21


def test_predictions_ignore_parameters_set_after_the_fit():
    X, y = load_iris(return_X_y=True)
    model = SVC().fit(X, y)
    before = model.decision_function(X)
    assert_array_equal(model.set_params(kernel="poly", gamma=9).decision_function(X), before)


def test_over_a_million_queries_are_all_predicted():
    X = np.linspace(-1, 1, 7)[:, None]
    model = SVC().fit(X, X[:, 0] > 0)
    found = model.decision_function(np.tile(X, (150_000, 1)))
    assert_array_equal(found, np.tile(model.decision_function(X), 150_000))
