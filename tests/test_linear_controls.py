"""The common controls, and solver objects, on logistic regression and the linear SVMs."""

import os
import pickle
import pickletools
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
from linear_truth import MODELS, assert_optimal, make, objective_and_gap, sample
from numpy.testing import assert_allclose, assert_array_equal
from process_tools import interrupted, megabytes, reads_proc
from sklearn.exceptions import ConvergenceWarning

import pyoptim as po

every_model = pytest.mark.parametrize("name", MODELS)


@pytest.mark.parametrize(
    "shape",
    [
        {"rows": 9000, "columns": 30},
        {"rows": 3000, "columns": 20, "classes": 3},
        {"rows": 150, "columns": 1500},
        {"rows": 1500, "columns": 2500, "density": 0.02},
    ],
)
@every_model
def test_threads_change_no_bit(name, shape):
    X, y = sample(name, **shape)
    X = sp.csr_array(X) if "density" in shape else X
    alone, shared = (make(name, C=0.1, n_jobs=count).fit(X, y) for count in (1, 3))
    assert_array_equal(alone.coef_, shared.coef_)
    assert_array_equal(alone.intercept_, shared.intercept_)
    assert alone.result_.optimality == shared.result_.optimality


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ({"max_iter": 1}, 1, "max_iter"),
        ({"max_time": 1e-9}, 2, "max_time"),
        ({"callback": lambda state: True}, 3, "callback"),
    ],
)
@every_model
def test_a_fit_cut_short_says_how_far_it_got(name, options, status, words):
    X, y = sample(name, 500, 20)
    with pytest.warns(ConvergenceWarning, match=words) as caught:
        model = make(name, tol=1e-12, fit_intercept=False, **options).fit(X, y)
    result = model.result_
    assert caught[0].filename == __file__
    assert (result.success, result.status) == (False, status)
    assert f"{result.optimality:.3g}" in result.message
    objective = objective_and_gap(model, X, y)[0]
    best = make(name, fit_intercept=False).fit(X, y).result_.fun
    assert_allclose(result.fun, objective, rtol=1e-10)
    assert 1 - best / objective <= result.optimality


@every_model
def test_a_callback_sees_every_problem_and_changes_nothing(name):
    X, y = sample(name, 300, 8, classes=3)
    seen = []
    model = make(name, callback=seen.append).fit(X, y)
    assert_array_equal(model.coef_, make(name).fit(X, y).coef_)
    problems = [0, 1, 2] if "hinge" in name else [0]
    assert sorted({state.problem for state in seen}) == problems
    history = model.result_.history
    ends = np.flatnonzero(np.diff(history.problem, append=9))
    assert_array_equal(history.problem[ends], problems)
    assert history.optimality[ends].max() == model.result_.optimality
    assert_allclose(history.fun[ends].sum(), model.result_.fun)


def test_verbose_shows_optimality_against_tol(capsys):
    X, y = sample("logistic")
    po.LogisticRegression().fit(X, y)
    assert capsys.readouterr() == ("", "")
    for model in (po.LogisticRegression(), po.LinearSVC(), po.LogisticRegressionCV(Cs=2)):
        model.set_params(verbose=True).fit(X, y)
        last = capsys.readouterr().err.rsplit("\r", 1)[1]
        assert "100%" in last
        assert "tol 0.0001" in last


@every_model
def test_a_warm_start_saves_steps_and_keeps_the_optimum(name):
    X, y = sample(name, 500, 20, classes=3)
    model = make(name, tol=1e-9, warm_start=True).fit(X + 2, y)
    cold = model.result_.nit
    assert model.sparsify().fit(X + 2, y).result_.nit < cold
    assert_optimal(model.set_params(C=3).fit(X + 2, y), X + 2, y)
    assert_optimal(model.fit(X * 1e3, y), X * 1e3, y, rounding=1e-9)
    assert_optimal(model.set_params(fit_intercept=False).fit(X, y), X, y)
    assert_optimal(model.fit(X[:, :5], y), X[:, :5], y)


@pytest.mark.parametrize("name", ["logistic", "logistic-l1", "squared-hinge", "hinge"])
def test_a_warm_start_with_a_class_that_had_no_weight(name):
    X, y = sample(name, classes=3)
    model = make(name, warm_start=True).fit(X, y, y != 1)
    assert_optimal(model.fit(X, y), X, y)


@pytest.mark.parametrize("name", ["logistic", "logistic-l1", "hinge"])
def test_ctrl_c_ends_a_fit_and_keeps_the_last_model(name):
    X, y = sample(name)
    model = make(name, tol=1e-10, C=100).fit(X, y)
    before = model.coef_
    many = sample(name, 20_000, 100, classes=60)
    interrupted(lambda: model.fit(*many))
    assert model.coef_ is before
    assert_array_equal(model.fit(X, y).coef_, before)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fits_in_threads_and_after_a_fork():
    X, y = sample("hinge", 3000, 20)

    def fit(_=None):
        return make("hinge", random_state=3).fit(X, y).coef_

    alone = fit()
    with ThreadPoolExecutor(2) as pool:
        assert all(np.array_equal(alone, coef) for coef in pool.map(fit, range(4)))
    if (child := os.fork()) == 0:
        signal.alarm(60)
        os._exit(int(not np.array_equal(fit(), alone)))
    assert os.waitpid(child, 0)[1] == 0


@reads_proc
def test_memory_stays_within_one_copy_and_is_flat():
    setup = (
        "from pyoptim import LinearSVC, LogisticRegression\n"
        "X = rng.standard_normal((100_000, 100), 'f4'); y = X[:, 0] + X[:, 1] ** 3 > 0\n"
        "S = sp.random_array((3000, 100_000), density=1e-4, rng=rng).tocsc()\n"
        "models = LogisticRegression(), LogisticRegression(l1_ratio=1), LinearSVC(loss='hinge')\n"
        "models = [model.set_params(C=0.01, n_jobs=2).fit(X[:60, :3], y[:60]) for model in models]"
    )
    work = "for model in models: model.fit(X, y).predict(X); model.fit(S, y[:3000]).predict(S)"
    assert megabytes(setup, work) < 38 + 30  # X takes 38 MB
    assert megabytes(setup, "for k in range(5000): models[k % 3].fit(X[:60, :3], y[:60])") < 2


@pytest.mark.parametrize("name", ["logistic-l1", "hinge", "svr"])
def test_a_sparsified_model_predicts_and_pickles(name):
    X, y = sample(name, classes=3)
    model = make(name).fit(X, y)
    coef, predicted = model.coef_, model.predict(X)
    stored = pickle.dumps(model.sparsify())
    words = {word for _, word, _ in pickletools.genops(stored) if isinstance(word, str)}
    modules = {word for word in words if word.startswith(("pyoptim", "scipy", "sklearn"))}
    assert modules <= {"pyoptim.svm", "pyoptim.linear_model"}
    loaded = pickle.loads(stored)
    assert sp.issparse(loaded.coef_)
    assert_array_equal(loaded.predict(X), predicted, strict=True)
    assert_array_equal(loaded.densify().coef_, coef, strict=True)


@pytest.mark.parametrize("storage", [np.asarray, sp.csc_array])
@pytest.mark.parametrize(
    ("name", "classes", "solver"),
    [
        ("logistic-net", 2, po.GradientDescent()),
        ("logistic", 2, po.StochasticGradientDescent(saga=True, tol=1e-8, random_state=0)),
        ("squared-hinge-l1", 3, po.CoordinateDescent()),
        ("hinge", 3, po.SubgradientDescent()),
        ("squared-svr", 2, po.GradientDescent()),
    ],
)
def test_a_solver_object_finds_the_same_model(name, classes, solver, storage):
    X, y = sample(name, classes=classes)
    kinked = name == "hinge"
    shared = {"C": 0.5, "intercept_scaling": 2.0, "tol": 1e-5 if kinked else 1e-9}
    if "svr" not in name:
        shared["class_weight"] = {1: 2}
    weights = np.arange(60) % 3
    model = make(name, solver=solver, **shared).fit(storage(X), y, weights)
    wanted = make(name, **{**shared, "tol": 1e-12}).fit(X, y, weights)
    assert_allclose(model.coef_, wanted.coef_, atol=0.02 if kinked else 1e-5)
    assert_allclose(model.intercept_, wanted.intercept_, atol=0.02 if kinked else 1e-5)


def test_a_solver_objects_settings_win():
    X, y = sample("logistic", classes=3)
    model = po.LogisticRegression(tol=0.1, max_iter=1, solver=po.Newton(tol=1e-12, max_iter=99))
    assert objective_and_gap(model.fit(X, y), X, y)[1] < 2e-12
    fixed = po.GradientDescent(0.1, max_iter=7, tol=0)
    for no_penalty in ({"C": np.inf}, {"alpha": 0}):
        assert po.LogisticRegression(**no_penalty, solver=fixed).fit(X, y > 0).n_iter_ == 7


@pytest.mark.parametrize(
    ("name", "classes", "options", "words"),
    [
        ("logistic", 2, {}, "intercept unpenalised"),
        ("logistic", 3, {"fit_intercept": False}, "multinomial"),
        ("logistic", 2, {"fit_intercept": False, "standardize": True}, "standardize"),
        ("hinge", 2, {"fit_intercept": False}, "SubgradientDescent"),
    ],
)
def test_a_solver_object_that_does_not_fit_is_refused(name, classes, options, words):
    with pytest.raises(ValueError, match=words):
        make(name, solver=po.GradientDescent(), **options).fit(*sample(name, classes=classes))
