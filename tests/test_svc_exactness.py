import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from svm_truth import KERNELS, assert_exact, blobs, dense, pair_values, svm_truth

from pyoptim import SVC, _core

# Rows, features, classes and density that reach each layout, precision and cache path.
SHAPES = {
    "one block": (97, 5, 2, 1.0),
    "float64 rounds": (601, 17, 3, 1.0),
    "narrow": (1301, 9, 2, 1.0),
    "cached": (1103, 131, 3, 1.0),
    "sparse": (1009, 70, 2, 0.1),
    "rare columns": (907, 900, 3, 0.03),
}


@pytest.fixture(params=_core.instruction_sets())
def instruction_set(request, force_instruction_set):
    force_instruction_set(request.param)
    assert _core.active_instruction_set() == request.param


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("shape", SHAPES)
def test_fit_and_decision_values_hold_in_float64(shape, kernel):
    rows, features, classes, density = SHAPES[shape]
    X, y = blobs(rows, features, classes, density=density)
    queries = blobs(53, features, classes, seed=1, density=density)[0]
    model = SVC(kernel=kernel, coef0=0.5, decision_function_shape="ovo").fit(X, y)
    assert_exact(model, X, y)
    truth = pair_values(model, X, y, queries)
    assert_allclose(model.decision_function(queries), truth, rtol=0, atol=model.tol / 2)


def test_the_environment_names_the_instruction_set_at_import():
    script = (
        "import os, pyoptim; del os.environ['PYOPTIM_INSTRUCTION_SET'];"
        "pyoptim.SVC().fit([[0], [1]], [0, 1]); pyoptim.show_config()"
    )

    def run(name):
        env = {**os.environ, "PYOPTIM_INSTRUCTION_SET": name}
        command = [sys.executable, "-c", script]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False)

    baseline = _core.instruction_sets()[0]
    assert f"instruction set: {baseline}" in run(baseline).stdout
    assert "ValueError: PYOPTIM_INSTRUCTION_SET is 'mmx'" in run("mmx").stderr


@pytest.mark.parametrize("tol", [0.1, 1e-6, 1e-10])
@pytest.mark.parametrize("features", [6, 150])
def test_any_tolerance_above_the_floor_is_met(features, tol):
    X, y = blobs(1500, features)
    model = SVC(C=10, tol=tol).fit(X, y)
    assert_exact(model, X, y)
    assert_allclose(model.decision_function(X), pair_values(model, X, y, X), rtol=0, atol=tol / 2)


@pytest.mark.parametrize("rows", [60, 1500])
def test_a_tolerance_below_the_floor_names_the_floor(rows):
    X, y = blobs(rows, 4)
    with pytest.warns(ConvergenceWarning, match="rounding floor of about"):
        model = SVC(C=10, tol=1e-30).fit(X, y)
    assert not model.result_.success
    assert svm_truth(model, X, y)[0] < 1e-11


@pytest.mark.parametrize("shrinking", [True, False])
def test_rows_let_in_by_stages_are_all_checked(shrinking):
    X, y = blobs(7000, 4, noise=0.1)
    assert_exact(SVC(C=3, shrinking=shrinking).fit(X, y), X, y)


def test_a_rare_class_that_the_first_stage_misses():
    X, _ = blobs(20000, 3)
    y = np.arange(len(X)) == 12345
    assert_exact(SVC(C=100).fit(X, y), X, y)


def repeated_rows(rng):
    X = np.repeat(rng.standard_normal((12, 6)), 150, axis=0)
    return X, rng.random(len(X)) < np.repeat(rng.uniform(0.3, 0.7, 12), 150)


def tight_clusters(rng):
    X, y = repeated_rows(rng)
    return X + 1e-6 * rng.standard_normal(X.shape), y


def binary_features(rng):
    X = (rng.random((1800, 200)) < 0.5) * 1.0
    return X, X[:, :9].sum(1) + rng.standard_normal(len(X)) > 4.5


def heavy_tails(rng):
    X = rng.standard_t(2, (1800, 8))
    return X, X[:, 0] + rng.standard_normal(len(X)) > 0


@pytest.mark.parametrize("make", [repeated_rows, tight_clusters, binary_features, heavy_tails])
@pytest.mark.parametrize("C", [1, 300])
def test_rounding_errors_that_add_up_are_bounded(make, C):
    X, y = make(np.random.default_rng(0))
    model = SVC(C=C).fit(X, y)
    assert_exact(model, X, y)
    truth = pair_values(model, X, y, X)
    assert_allclose(model.decision_function(X), truth, rtol=0, atol=model.tol / 2)
    clear = np.abs(truth) > 1e-9
    assert_array_equal(model.predict(X)[clear], truth[clear] > 0)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("classes", [2, 3])
def test_large_coefficients_on_a_nearly_constant_kernel(classes):
    X, y = blobs(2000, 30, classes)
    model = SVC(C=33.3, gamma=1e-10, class_weight="balanced", decision_function_shape="ovo")
    assert_exact(model.fit(X, y), X, y)
    assert_allclose(model.decision_function(X), pair_values(model, X, y, X), atol=model.tol / 2)


def test_labels_on_the_boundary_have_their_float64_sign():
    X, y = blobs(3000, 20)
    model = SVC().fit(X, y)
    values = model.decision_function(X)
    below, above = X[values < 0][:100], X[values > 0][:100]
    for _ in range(27):
        middle = (below + above) / 2
        positive = (pair_values(model, X, y, middle) > 0)[:, None]
        below, above = np.where(positive, below, middle), np.where(positive, middle, above)
    assert not model.predict(below).any()
    assert model.predict(above).all()


@pytest.mark.parametrize("shape", SHAPES)
def test_threads_cache_size_and_storage_change_no_bit(shape):
    rows, features, classes, density = SHAPES[shape]
    X, y = blobs(2 * rows, features, classes, density=density)
    first = SVC(gamma=0.02, n_jobs=1).fit(X, y)
    for data, options in [(X, {"n_jobs": 3}), (X, {"cache_size": 0.4}), (sp.csr_array(X), {})]:
        other = SVC(gamma=0.02, **options).fit(data, y)
        assert_array_equal(sp.csr_array(other.dual_coef_).toarray(), first.dual_coef_)
        assert_array_equal(other.intercept_, first.intercept_)
        assert_array_equal(other.decision_function(data), first.decision_function(X))


@pytest.mark.parametrize("shape", SHAPES)
def test_decision_values_do_not_depend_on_the_batch(shape):
    rows, features, classes, density = SHAPES[shape]
    X, y = blobs(rows, features, classes, density=density)
    model = SVC().fit(X, y)
    pieces = [model.decision_function(part) for part in np.split(X, [1, 3, 20, 71])]
    assert_array_equal(np.concatenate(pieces), model.decision_function(X))


@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
@pytest.mark.parametrize("density", [1.0, 0.1])
def test_distant_clusters_keep_their_small_distances(kernel, density):
    X, y = blobs(300, 20, density=density)
    X[:100, 3] += 1e9
    model = SVC(kernel=kernel, gamma=0.2, tol=1e-5).fit(X, y)
    assert svm_truth(model, X, y)[0] <= model.tol
    assert_allclose(model.decision_function(X), pair_values(model, X, y, X), atol=model.tol / 2)


def test_linear_kernel_with_more_weights_than_stored_entries():
    X = sp.random_array((300, 400_000), density=2e-5, rng=np.random.default_rng(0)).tolil()
    y = np.arange(300) % 4
    X[np.arange(300), y] = 1
    X[:, 9] = 50 + np.random.default_rng(0).random((300, 1))
    X = X.tocsr()
    model = SVC(kernel="linear", decision_function_shape="ovo").fit(X, y)
    truth = (X @ model.coef_.T).toarray() + model.intercept_
    assert_allclose(model.decision_function(X), truth, atol=model.tol / 2)
    assert model.score(X, y) == 1


@pytest.mark.parametrize(("C", "tol"), [(100, 1e-6), (1.3, 1e-6), (100, 1e-11)])
@pytest.mark.parametrize(("features", "density"), [(150, 1.0), (2000, 0.03)])
def test_a_check_of_thousands_of_free_rows(features, density, C, tol):
    X, y = blobs(2311, features, density=density, noise=1)
    stored = sp.csr_array(X) if density < 1 else X
    model = SVC(C=C, tol=tol, n_jobs=1).fit(stored, y)
    assert np.count_nonzero(abs(dense(model.dual_coef_)) < C) > 1100
    assert_exact(model, X, y)
    threaded = SVC(C=C, tol=tol, n_jobs=3).fit(stored, y)
    assert_array_equal(dense(threaded.dual_coef_), dense(model.dual_coef_))
