"""The kernel machines on the card, against float64 and against the CPU."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from process_tools import interrupted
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
    svm_truth,
    values_of,
)

from pyoptim import SMO, SVC, SVCCV, SVR, SVRCV, NuSVC, NuSVR, OneClassSVM, _core

pytestmark = pytest.mark.skipif(bool(_core.cuda_obstacle()), reason=_core.cuda_obstacle())

MACHINES = [
    SVC(decision_function_shape="ovo"),
    NuSVC(nu=0.55, decision_function_shape="ovo"),
    SVR(),
    NuSVR(),
    OneClassSVM(nu=0.2),
]
CLASSIFIER = MACHINES[0]
each_machine = pytest.mark.parametrize("machine", MACHINES, ids=lambda m: type(m).__name__)
each_kernel = pytest.mark.parametrize("kernel", KERNELS)
each_storage = pytest.mark.parametrize("storage", [np.asarray, sp.csr_array])


def on_card(machine, **options):
    return clone(machine).set_params(device="cuda", **options)


def on_cpu(model):
    """Return a copy, with its fit if it has one."""
    return pickle.loads(pickle.dumps(model)).set_params(device="cpu")


def assert_holds_in_float64(model, X, y, weights=None):
    assert_exact(model, X, y, weights)
    queries = X[:301]
    truth = pair_values(model, X, y, queries, weights)
    assert_allclose(values_of(model, queries), truth, rtol=0, atol=model.tol / 2)


@each_machine
@each_kernel
@pytest.mark.parametrize(
    ("rows", "features", "density"), [(90, 4, 1), (2100, 50, 1), (1400, 60, 0.1)]
)
def test_every_formulation_and_kernel_with_weights(machine, kernel, rows, features, density):
    X, y = data_for(machine, rows, features, 3, density=density)
    X = sp.csr_array(X) if density < 1 else X
    weights = np.random.default_rng(0).uniform(0.5, 2, rows)
    model = on_card(machine, kernel=kernel, gamma=0.2 / features, coef0=0.1)
    assert_holds_in_float64(model.fit(X, y, weights), X, y, weights)


@each_machine
@each_kernel
def test_very_wide_sparse_rows(machine, kernel):
    narrow, y = data_for(machine, 700, 400, density=0.03)
    narrow = sp.csr_array(narrow)
    spread = narrow.data, narrow.indices * 100_003, narrow.indptr
    X = sp.csr_array(spread, shape=(700, 50_000_000))
    model = on_card(machine, kernel=kernel, gamma=0.02, coef0=0.1).fit(X, y)
    assert_exact(model, narrow, y)
    truth = pair_values(model, narrow, y, narrow)
    assert_allclose(values_of(model, X), truth, rtol=0, atol=model.tol / 2)


@each_kernel
def test_sparse_rows_of_common_and_rare_words(kernel):
    rng = np.random.default_rng(0)
    X = rng.random((900, 2500)) * (rng.random((900, 2500)) < 3 / np.arange(3, 2503))
    X[:20], X[20] = 0, 0.05
    y = X[:, :30] @ rng.standard_normal(30) + 0.3 * rng.standard_normal(900) > 0
    model = on_card(CLASSIFIER, kernel=kernel, gamma=0.05).fit(sp.csr_array(X), y)
    assert_holds_in_float64(model, sp.csr_array(X), y)


@pytest.mark.parametrize("kernel", ["rbf", "poly", "laplacian"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("features", [1, 3, 17, 50, 130, 784])
def test_any_width(features, dtype, kernel):
    X, y = blobs(1303, features)
    X = X.astype(dtype)
    model = on_card(CLASSIFIER, kernel=kernel, gamma=1 / features, coef0=0.5)
    assert_holds_in_float64(model.fit(X, y), X, y)


@each_storage
@pytest.mark.parametrize("machine", [CLASSIFIER, SVR(epsilon=0.01)], ids=["SVC", "SVR"])
@pytest.mark.parametrize("rows", [2, 3, 31, 33, 128, 129, 511, 513, 1024, 1025, 2049])
def test_any_height(rows, machine, storage):
    X, y = data_for(machine, rows, 5)
    assert_holds_in_float64(on_card(machine).fit(storage(X), y), X, y)


@pytest.mark.parametrize(
    ("machine", "rows", "features"),
    [
        (CLASSIFIER, 30_000, 4),
        (SVC(shrinking=False), 12_000, 4),
        (CLASSIFIER, 9000, 50),
        (NuSVC(nu=0.2), 12_000, 4),
        (SVR(epsilon=0.5), 15_000, 4),
        (NuSVR(nu=0.1), 12_000, 4),
        (OneClassSVM(nu=0.05), 30_000, 4),
    ],
    ids=str,
)
def test_enough_rows_for_shrinking(machine, rows, features):
    X, y = data_for(machine, rows, features, noise=0.1)
    assert_exact(on_card(machine).fit(X, y), X, y)


def test_enough_sparse_rows_for_shrinking():
    X, y = blobs(12_000, 20, density=0.2, noise=0.1)
    assert_exact(on_card(CLASSIFIER).fit(sp.csr_array(X), y), X, y)


@each_machine
@pytest.mark.parametrize(("features", "density"), [(6, 1), (130, 1), (60, 0.1)])
def test_a_tight_tolerance(machine, features, density):
    X, y = data_for(machine, 1500, features, density=density)
    X = sp.csr_array(X) if density < 1 else X
    assert_holds_in_float64(on_card(machine, tol=1e-8).fit(X, y), X, y)


@each_machine
@pytest.mark.parametrize("rule", ["max_violating_pair", "kkt_max_step", "kkt_random"])
def test_every_pair_rule(machine, rule):
    X, y = data_for(machine, 120, 3)
    assert_exact(on_card(machine, solver=SMO(rule)).fit(X, y), X, y)


def test_ten_classes_with_class_weights_and_rows_of_weight_zero():
    X, y = blobs(5000, 20, 10)
    weights = np.random.default_rng(0).integers(0, 3, len(y)) * 1.0
    model = on_card(CLASSIFIER, class_weight="balanced").fit(X, y, weights)
    assert_holds_in_float64(model, X, y, weights)


@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_agree_with_the_cpu(classes):
    X, y = blobs(1500, 8, classes)
    cpu = SVC(probability=True, tol=1e-7).fit(X, y)
    assert_allclose(on_card(cpu).fit(X, y).predict_proba(X), cpu.predict_proba(X), atol=1e-4)


@each_storage
@pytest.mark.parametrize(
    "search",
    [SVCCV(Cs=[0.3, 3]), SVRCV(Cs=[0.3, 3], epsilons=[0.1, 0.3])],
    ids=["SVCCV", "SVRCV"],
)
def test_a_search_agrees_with_the_cpu(search, storage):
    X, y = data_for(search, 1800, 8, 3, density=0.5)
    cpu = clone(search).set_params(gammas=[0.02, 0.3], cv=3, tol=1e-6).fit(storage(X), y)
    card = on_card(cpu).fit(storage(X), y)
    scores = [model.cv_results_["mean_test_score"] for model in (card, cpu)]
    assert_allclose(*scores, atol=1e-3)
    assert card.best_estimator_.device == "cuda"
    assert_exact(card.best_estimator_, X, y)


@each_machine
def test_a_fit_cut_short_resumes_on_the_card(machine):
    X, y = data_for(machine, 1500, 5)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = on_card(machine, max_iter=50, warm_start=True).fit(X, y)
    assert np.sum(model.n_iter_) == 50
    assert_exact(model.set_params(max_iter=-1).fit(X, y), X, y)


@each_storage
@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
@pytest.mark.parametrize("features", [6, 130])
@pytest.mark.parametrize(("moved", "distance"), [(1500, 1e8), (500, 30), (500, 1e4), (500, 1e9)])
def test_a_large_offset_or_two_distant_clusters(moved, distance, features, kernel, storage):
    X, y = blobs(1500, features, density=0.3)
    X[:moved, 3] += distance
    model = on_card(CLASSIFIER, kernel=kernel, gamma=1 / features).fit(storage(X), y)
    assert svm_truth(model, X, y)[0] <= model.tol
    truth = pair_values(model, X, y, X[::5])
    assert_allclose(model.decision_function(storage(X[::5])), truth, rtol=0, atol=model.tol / 2)


@pytest.mark.parametrize("scale", [1e-30, 1e-6, 1e6, 1e30])
def test_scales_beyond_short_floats(scale):
    X, y = blobs(1500, 70)
    assert_holds_in_float64(on_card(CLASSIFIER).fit(scale * X, y), scale * X, y)


@pytest.mark.parametrize("C", [1, 300])
@pytest.mark.parametrize("jitter", [0, 1e-6])
@pytest.mark.parametrize("features", [6, 130])
def test_repeated_rows_that_disagree(features, jitter, C):
    rng = np.random.default_rng(0)
    X = np.repeat(rng.standard_normal((12, features)), 150, axis=0)
    X += jitter * rng.standard_normal(X.shape)
    y = rng.random(len(X)) < np.repeat(rng.uniform(0.3, 0.7, 12), 150)
    assert_holds_in_float64(on_card(CLASSIFIER, C=C).fit(X, y), X, y)


@each_storage
@each_kernel
@pytest.mark.parametrize(("features", "classes"), [(5, 2), (130, 2), (40, 10)])
def test_a_model_from_the_cpu_predicts_alike_on_the_card(features, classes, kernel, storage):
    X, y = blobs(1500, features, classes, density=0.3)
    model = clone(CLASSIFIER).set_params(kernel=kernel).fit(storage(X), y)
    queries = blobs(5003, features, seed=1, density=0.3)[0]
    values, labels = model.decision_function(queries), model.predict(queries)
    model.set_params(device="cuda")
    for given in (queries, np.asfortranarray(queries), sp.csr_array(queries)):
        assert_allclose(model.decision_function(given), values, rtol=0, atol=model.tol)
        assert_array_equal(model.predict(given), labels)
    assert model._native_device == "cuda"
    assert_array_equal(model.set_params(device="cpu").decision_function(queries), values)


@each_storage
@pytest.mark.parametrize(("features", "classes"), [(5, 2), (130, 3)])
def test_a_prediction_does_not_depend_on_the_rows_beside_it(features, classes, storage):
    X, y = blobs(2500, features, classes, density=0.3)
    model = on_card(CLASSIFIER).fit(storage(X), y)
    X[7] *= 1e6
    whole = model.decision_function(storage(X))
    pieces = [model.decision_function(storage(part)) for part in np.split(X, [2, 5, 20, 271])]
    assert_array_equal(np.concatenate(pieces), whole)
    assert_array_equal(model.decision_function(storage(X[::-1]))[::-1], whole)
    # The CPU answers a single row.
    assert_allclose(model.decision_function(storage(X[:1])), whole[:1], rtol=0, atol=model.tol)


def test_a_model_without_support_vectors():
    X = blobs(60, 3)[0]
    model = on_card(SVR()).fit(X, np.linspace(0.04, 0.16, 60))
    assert len(model.support_) == 0
    assert_allclose(model.predict(X), 0.10)


@pytest.mark.parametrize(
    ("rows", "features", "classes", "density"),
    [(20_000, 10, 2, 1), (4000, 130, 5, 1), (4000, 300, 3, 0.05)],
)
def test_repeats_and_threads_change_no_bit(rows, features, classes, density):
    X, y = blobs(rows, features, classes, density=density)
    X = sp.csr_array(X) if density < 1 else X
    first = on_card(CLASSIFIER, n_jobs=1).fit(X, y)
    with ThreadPoolExecutor(2) as pool:
        others = list(pool.map(lambda n: on_card(first, n_jobs=n).fit(X, y), [1, 3, None]))
    for other in others:
        assert_array_equal(dense(other.dual_coef_), dense(first.dual_coef_))
        assert_array_equal(other.intercept_, first.intercept_)
        assert_array_equal(other.decision_function(X), first.decision_function(X))


def test_a_pickle_predicts_where_there_is_no_card():
    X, y = blobs(1500, 10, 3)
    model = on_card(CLASSIFIER).fit(X, y)
    script = (
        "import pickle, sys; from pyoptim import _core; assert _core.cuda_obstacle();"
        "model, X = pickle.load(sys.stdin.buffer);"
        "pickle.dump(model.decision_function(X), sys.stdout.buffer)"
    )
    answer = subprocess.check_output(
        [sys.executable, "-c", script],
        input=pickle.dumps((model, X)),
        env={**os.environ, "CUDA_VISIBLE_DEVICES": ""},
        timeout=120,
    )
    assert_array_equal(pickle.loads(answer), on_cpu(model).decision_function(X))
    assert_allclose(pickle.loads(answer), model.decision_function(X), rtol=0, atol=model.tol)


@pytest.mark.parametrize("classes", [2, 6])
def test_ctrl_c_ends_a_long_fit_and_keeps_the_last_model(classes):
    X, y = blobs(1500, 10, 3)
    noise = blobs(400_000, 10, classes, noise=5)
    model = on_card(CLASSIFIER, C=100).fit(X, y)
    before = model.decision_function(X)
    interrupted(lambda: model.fit(*noise))
    sent = []

    def interrupt_among_the_rounds(state):
        if state.nit > 0 and not sent:
            sent.append(time.perf_counter())
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()

    with pytest.raises(KeyboardInterrupt):
        model.set_params(callback=interrupt_among_the_rounds).fit(*noise)
    assert time.perf_counter() - sent[0] < 2
    model.set_params(callback=None)
    assert_array_equal(model.decision_function(X), before)
    assert_array_equal(model.fit(X, y).decision_function(X), before)


@pytest.mark.parametrize("kernel", ["precomputed", rbf_kernel])
def test_a_kernel_that_is_given_is_refused(kernel):
    X, y = blobs(50, 3)
    with pytest.raises(ValueError, match=r"precomputed|callable|built-in"):
        on_card(CLASSIFIER, kernel=kernel).fit(rbf_kernel(X), y)
