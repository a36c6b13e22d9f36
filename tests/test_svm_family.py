"""The formulations beside C-SVC."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import sklearn.svm
from libsvm import svmutil
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from svm_truth import (
    KERNELS,
    assert_exact,
    blobs,
    data_for,
    dense,
    pair_values,
    small_data,
    values_of,
)

from pyoptim import SMO, SVC, SVR, NuSVC, NuSVR, OneClassSVM

MACHINES = [NuSVC(nu=0.55, decision_function_shape="ovo"), SVR(), NuSVR(), OneClassSVM(nu=0.2)]
each_machine = pytest.mark.parametrize("machine", MACHINES, ids=lambda m: type(m).__name__)
D, D_LABELS, D_TARGETS = small_data()


@each_machine
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("rows", "features", "density"), [(90, 4, 1), (1500, 120, 1), (1400, 60, 0.1)]
)
def test_fit_and_values_hold_in_float64(machine, kernel, rows, features, density):
    X, y = data_for(machine, rows, features, 3, density=density)
    weights = np.random.default_rng(0).uniform(0.5, 2, rows)
    model = clone(machine).set_params(kernel=kernel, gamma=0.2 / features, coef0=0.1)
    model.fit(sp.csr_array(X) if density < 1 else X, y, weights)
    assert_exact(model, X, y, weights)
    assert_allclose(values_of(model, X), pair_values(model, X, y, X), rtol=0, atol=model.tol / 2)


@each_machine
@pytest.mark.parametrize("rule", ["max_violating_pair", "kkt_max_step", "kkt_random"])
def test_every_pair_rule(machine, rule):
    X, y = data_for(machine, 120, 3)
    assert_exact(clone(machine).set_params(solver=SMO(rule)).fit(X, y), X, y)


@each_machine
@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
def test_attributes_agree_with_scikit_learn(machine, storage):
    X, y = data_for(machine, 140, 5)
    ours = clone(machine).set_params(tol=1e-9, gamma=0.3)
    peer = getattr(sklearn.svm, type(machine).__name__)()
    shared = peer.get_params().keys() - {"cache_size", "probability"}
    theirs = peer.set_params(**{name: getattr(ours, name) for name in shared}).fit(storage(X), y)
    ours.fit(storage(X), y)
    assert_array_equal(ours.support_, theirs.support_)
    assert_array_equal(ours.n_support_, theirs.n_support_)
    assert np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)
    for name in [
        "dual_coef_",
        "intercept_",
        "support_vectors_",
        *["offset_"] * hasattr(theirs, "offset_"),
    ]:
        assert type(getattr(ours, name)) is type(getattr(theirs, name))
        assert_allclose(dense(getattr(ours, name)), dense(getattr(theirs, name)), atol=2e-3)
    assert_allclose(values_of(ours, X), values_of(theirs, storage(X)), atol=1e-4)


@pytest.mark.parametrize(
    ("machine", "options"),
    list(zip(MACHINES, ["-s 1 -n 0.55", "-s 3", "-s 4", "-s 2 -n 0.2"], strict=True)),
)
def test_the_objective_is_libsvms(machine, options):
    X, y = data_for(machine, 1300, 6)
    ours = clone(machine).set_params(gamma=0.3, tol=1e-6).fit(X, y)
    printed = []
    parameters = svmutil.svm_parameter(f"{options} -g 0.3 -e 1e-6")
    parameters.print_func = type(parameters.print_func)(lambda text: printed.append(text.decode()))
    svmutil.svm_train(svmutil.svm_problem(y, X), parameters)
    objective = float("".join(printed).split("obj = ")[1].split(",")[0])
    assert_allclose(ours.result_.fun, objective, rtol=1e-5)


@each_machine
def test_given_kernels_threads_and_pickles(machine):
    X, y = data_for(machine, 1400, 6, 3)
    base = clone(machine).set_params(gamma=1 / 6, tol=1e-7)
    truth = values_of(clone(base).set_params(n_jobs=1).fit(X, y), X)
    threaded = clone(base).set_params(n_jobs=3).fit(X, y)
    assert_array_equal(values_of(pickle.loads(pickle.dumps(threaded)), X), truth)
    for kernel, data in [(rbf_kernel, X), ("precomputed", rbf_kernel(X))]:
        model = clone(base).set_params(kernel=kernel).fit(data, y)
        assert_allclose(values_of(model, data), truth, atol=1e-5)


@each_machine
def test_integer_weights_offsets_and_zero_weights(machine):
    X, y = data_for(machine, 60, 3)
    weights = np.random.default_rng(0).integers(0, 4, 60)
    model = clone(machine).set_params(tol=1e-10)
    repeated = values_of(clone(model).fit(X.repeat(weights, 0), y.repeat(weights)), X)
    assert_allclose(values_of(model.fit(X, y, weights), X), repeated, atol=1e-7)
    assert_array_equal(X[model.support_], model.support_vectors_)
    assert_allclose(values_of(model.fit(X + 1e8, y, weights), X + 1e8), repeated, atol=1e-5)


@each_machine
def test_a_fit_cut_short_warns_and_still_predicts(machine):
    X, y = data_for(machine, 300, 3)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = clone(machine).set_params(max_iter=5).fit(X, y)
    assert np.sum(model.n_iter_) == 5
    assert np.isfinite(values_of(model, X)).all()


@pytest.mark.parametrize(("C", "nu"), [(1e4, 0.5), (1, 1), (10, 0.97)])
def test_a_nu_svr_whose_tube_closes(C, nu):
    ours = NuSVR(C=C, nu=nu, gamma=1, tol=1e-8).fit(D, D_TARGETS)
    assert_exact(ours, D, D_TARGETS)
    theirs = sklearn.svm.NuSVR(C=C, nu=nu, gamma=1, tol=1e-8).fit(D, D_TARGETS)
    assert_allclose(ours.predict(D), theirs.predict(D), atol=1e-4)


def test_class_weights_of_a_nu_svc_are_row_weights():
    by_class = NuSVC(nu=0.01, gamma=0.5, class_weight={1: 100, -1: 1}).fit(D, D_LABELS)
    by_row = NuSVC(nu=0.01, gamma=0.5).fit(D, D_LABELS, np.where(D_LABELS > 0, 100, 1))
    assert_array_equal(by_class.decision_function(D), by_row.decision_function(D))
    with pytest.raises(ValueError, match="infeasible"):
        NuSVC(class_weight={1: 100, -1: 1}).fit(D, D_LABELS)


def test_an_infeasible_nu_is_refused_before_any_kernel_work():
    with pytest.raises(ValueError, match=r"largest feasible nu is 0\.333"):
        NuSVC(kernel=lambda A, B: 1 / 0).fit(D, np.arange(60) < 10)


@pytest.mark.parametrize(("kernel", "rows"), [("linear", 60), ("linear", 2000), ("rbf", 2000)])
def test_a_nu_that_leaves_no_margin(kernel, rows):
    with pytest.raises(ValueError, match="Raise nu"):
        NuSVC(kernel=kernel, nu=0.01).fit(*blobs(rows, 3, noise=1))


@pytest.mark.parametrize("machine", [OneClassSVM(nu=1), NuSVC(nu=1)])
def test_a_nu_of_one(machine):
    model = clone(machine).fit(D, np.arange(60) % 2)
    assert len(model.support_) == 60
    assert np.isfinite(model.decision_function(D)).all()


@pytest.mark.parametrize("rows", [500, 4000])
def test_a_tiny_nu_rejects_no_training_row(rows):
    X = np.random.default_rng(0).random((rows, 4))
    model = OneClassSVM(nu=1e-6).fit(X)
    assert_exact(model, X, np.zeros(rows))
    assert_array_equal(model.predict(X), 1)
    assert model.predict([[3, 3, 3, 3]]) == -1


def test_one_class_rejects_only_rows_at_their_bound():
    X = blobs(3000, 5)[0]
    model = OneClassSVM(nu=0.1).fit(X)
    at_bound = model.support_[model.dual_coef_[0] == 1]
    assert 250 < np.sum(model.predict(X) < 0) <= 300
    assert set(np.flatnonzero(model.predict(X) < 0)) <= set(at_bound)
    assert_array_equal(OneClassSVM().fit_predict(np.ones((5, 2))), 1)


@pytest.mark.parametrize("kernel", ["rbf", "linear", rbf_kernel])
@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
def test_targets_inside_the_tube(storage, kernel):
    model = SVR(kernel=kernel).fit(storage(D), np.linspace(0.04, 0.16, 60))
    assert len(model.support_) == 0
    assert_allclose(pickle.loads(pickle.dumps(model)).predict(storage(D)), 0.10)


@pytest.mark.parametrize(("value", "words"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_bad_targets_are_named(value, words):
    with pytest.raises(ValueError, match=f"y contains {words} at row 3"):
        SVR().fit(D, np.where(np.arange(60) == 3, value, 0))


WARM = [SVC(decision_function_shape="ovo"), *MACHINES]


@pytest.mark.parametrize("machine", WARM, ids=lambda m: type(m).__name__)
def test_a_warm_start_resumes_and_follows_new_rows(machine):
    X, y = data_for(machine, 1100, 5, 3)
    cold = clone(machine).set_params(gamma=0.2).fit(X, y)
    model = clone(cold).set_params(warm_start=True, max_iter=50)
    with pytest.warns(ConvergenceWarning):
        model.fit(X[:1080], y[:1080])
    assert_exact(model.set_params(max_iter=-1).fit(X[:1080], y[:1080]), X[:1080], y[:1080])
    assert_exact(model.fit(X, y), X, y)
    assert model.result_.nit < cold.result_.nit
    assert model.fit(X, y).result_.nit <= cold.result_.nit / 50
    other = data_for(machine, 200, 2, seed=1)
    assert_exact(model.fit(*other), *other)


@pytest.mark.parametrize("machine", [SVC(), SVR(), NuSVR()], ids=lambda m: type(m).__name__)
def test_a_warm_start_follows_c(machine):
    X, y = data_for(machine, 900, 5)
    model = clone(machine).set_params(warm_start=True)
    for C in [1, 1.5, 30, 0.2]:
        assert_exact(model.set_params(C=C).fit(X, y), X, y)


def test_a_nu_svc_stopped_before_it_has_a_margin_says_so():
    with pytest.warns(ConvergenceWarning, match="raise nu"):
        model = NuSVC(nu=0.1, max_iter=1000).fit(*blobs(300, 2, noise=2))
    assert model.result_.optimality > model.tol
