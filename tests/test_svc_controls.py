import os
import pickle
import pickletools
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from process_tools import interrupted
from sklearn.exceptions import ConvergenceWarning
from svm_truth import blobs, svm_truth

import pyoptim
from pyoptim import SMO, SVC

X, y = blobs(3000, 10, 3)


def test_the_result_and_its_history():
    result = SVC().fit(X, y).result_
    assert (result.success, result.status) == (True, 0)
    history = result.history
    ends = np.flatnonzero(np.diff(history.problem, append=3))
    assert_array_equal(history.problem[ends], [0, 1, 2])
    assert history.nit[ends].sum() == result.nit
    assert history.optimality[ends].max() == result.optimality
    assert_allclose(history.fun[ends].sum(), result.fun)
    assert np.all(np.diff(history.fun[history.problem == 0]) < 1e-3)


def stop_by_raising(state):
    if state.nit > 0:
        raise StopIteration


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_iter": 40}, "Raise max_iter"),
        ({"max_time": 1e-9}, "Raise max_time"),
        ({"callback": lambda state: state.optimality < 0.1}, "callback stopped"),
        ({"callback": stop_by_raising}, "callback stopped"),
    ],
)
def test_a_fit_cut_short_says_how_far_it_got(options, words):
    with pytest.warns(ConvergenceWarning, match=words) as caught:
        model = SVC(**options).fit(X, y)
    assert caught[0].filename == __file__
    assert (model.result_.success, model.fit_status_) == (False, 1)
    assert_allclose(model.result_.optimality, svm_truth(model, X, y)[0], rtol=1e-9)
    assert f"{model.result_.optimality:.3g}" in model.result_.message
    assert model.n_iter_.max() <= options.get("max_iter", np.inf)
    assert model.predict(X).shape == y.shape


def test_a_callback_sees_every_pair_and_changes_nothing():
    seen = []
    model = SVC(callback=lambda state: seen.append((state.problem, threading.get_ident())))
    assert_array_equal(model.fit(X, y).dual_coef_, SVC().fit(X, y).dual_coef_)
    assert set(seen) == {(pair, threading.get_ident()) for pair in range(3)}


@pytest.mark.parametrize("name", ["callback", "kernel"])
def test_an_exception_in_a_callable_comes_back_unchanged(name):
    error = KeyError("mine")

    def fail(*arguments):
        raise error

    with pytest.raises(KeyError) as caught:
        SVC(**{name: fail}).fit(X, y)
    assert caught.value is error


def test_verbose_shows_optimality_against_tol(capsys):
    SVC().fit(X, y)
    assert capsys.readouterr() == ("", "")
    model = SVC(verbose=True).fit(X, y)
    last = capsys.readouterr().err.rsplit("\r", 1)[1]
    assert "100%" in last
    assert f"optimality {model.result_.optimality:.2g}, tol 0.001" in last


@pytest.mark.parametrize("classes", [2, 6])
def test_ctrl_c_ends_a_fit_and_keeps_the_last_model(classes):
    data, labels = blobs(400_000, 10, classes, noise=5)
    model = SVC(C=100).fit(X, y)
    before = model.predict(X)
    interrupted(lambda: model.fit(data, labels))
    assert_array_equal(model.predict(X), before)
    assert_array_equal(model.fit(X, y).predict(X), before)


def test_ctrl_c_ends_a_prediction():
    model = SVC().fit(X, y)
    interrupted(lambda: model.predict(np.broadcast_to(X[0], (20_000_000, 10))))
    assert model.score(X, y) > 0.8


def test_fits_and_predictions_in_two_threads_at_once():
    alone, shared = SVC().fit(X, y), SVC().fit(X, y)
    with ThreadPoolExecutor(2) as pool:
        fits = list(pool.map(lambda _: SVC().fit(X, y), range(4)))
        values = list(pool.map(shared.decision_function, [X] * 4))
    for fit, value in zip(fits, values, strict=True):
        assert_array_equal(fit.dual_coef_, alone.dual_coef_)
        assert_array_equal(value, alone.decision_function(X))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fit_after_fork():
    parent = SVC().fit(X, y)
    if (child := os.fork()) == 0:
        signal.alarm(60)
        os._exit(int(not np.array_equal(SVC().fit(X, y).predict(X), parent.predict(X))))
    assert os.waitpid(child, 0)[1] == 0


def test_threads_follow_omp_num_threads(monkeypatch, capsys):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    pyoptim.show_config()
    assert "threads: 1\n" in capsys.readouterr().out


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
def test_a_pickle_holds_plain_arrays_under_public_names(storage):
    model = SVC(solver=SMO("max_violating_pair")).fit(storage(X), y)
    stored = pickle.dumps(model)
    words = {word for _, word, _ in pickletools.genops(stored) if isinstance(word, str)}
    modules = {word for word in words if word.startswith(("pyoptim", "scipy", "sklearn"))}
    assert modules == {"pyoptim.svm", "pyoptim.solvers"}
    loaded = pickle.loads(stored)
    assert_array_equal(loaded.decision_function(X), model.decision_function(X))
    assert_array_equal(loaded.result_.history.fun, model.result_.history.fun)
    assert type(loaded.support_vectors_) is type(model.support_vectors_)


def test_a_pickle_from_a_later_format_is_refused():
    state = SVC().__getstate__()
    with pytest.raises(ValueError, match="format version 99"):
        SVC().__setstate__({**state, "format_version": 99})


def test_a_pickle_whose_arrays_disagree_is_refused():
    model = SVC().fit(X, y)
    model.n_support_[0] += 1000
    with pytest.raises(ValueError, match="altered"):
        pickle.loads(pickle.dumps(model))
