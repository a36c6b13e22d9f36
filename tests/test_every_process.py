"""Interrupts, threads, forks, memory and locales: what holds for every estimator alike."""

import ctypes
import gc
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from inspect import CO_GENERATOR
from pathlib import Path

import numpy as np
import pytest
from every_estimator import (
    KERNEL_MACHINES,
    NAMES,
    SETTINGS,
    data_for,
    every_estimator,
    make,
    values,
)
from numpy.testing import assert_array_equal
from process_tools import megabytes, reads_proc
from sklearn.model_selection import GridSearchCV
from store_models import FOLDER

import pyoptim


def fit_and_apply(name, **settings):
    X, y = data_for(name, 500, 40, classes=3)
    return values(make(name, probability=True, **settings).fit(X, y), X)


@every_estimator
def test_threads_change_no_bit(name):
    alone = fit_and_apply(name, n_jobs=1)
    with ThreadPoolExecutor(2) as pool:
        for together in pool.map(lambda jobs: fit_and_apply(name, n_jobs=jobs), [2, 3]):
            assert_array_equal(together, alone)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@every_estimator
def test_a_fit_after_fork(name):
    parent = fit_and_apply(name, n_jobs=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fit_and_apply, [name], {"n_jobs": 2}).get(60), parent)


@every_estimator
def test_a_grid_search_in_worker_processes(name):
    def first_value(model, X, y):
        return values(model, X)[0]

    search = GridSearchCV(make(name), {"tol": [1e-3]}, scoring=first_value, cv=2, refit=False)
    here, there = (search.set_params(n_jobs=n).fit(*data_for(name)).best_score_ for n in (1, 2))
    assert here == there


def is_ended_by_a_signal(fit, *data):
    # Processor time, so that a busy machine does not move the signal out of the fit.
    handler = signal.signal(signal.SIGPROF, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_PROF, 0.002)
        fit(*data)
        signal.setitimer(signal.ITIMER_PROF, 0)
    except KeyboardInterrupt:
        return True
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
    return False


@every_estimator
def test_a_signal_ends_a_long_fit_and_keeps_the_last_model(name):
    small = data_for(name)
    for rows in (4000, 16_000, 64_000):
        model = make(name, alpha=1e-6, eps=1e-6).fit(*small)
        before, wanted = pickle.dumps(model), values(model, small[0])
        if (
            is_ended_by_a_signal(model.fit, *data_for(name, rows, 300))
            and model.n_features_in_ == 3
        ):
            break
    assert pickle.dumps(model) == before
    assert_array_equal(values(model.fit(*small), small[0]), wanted)


@every_estimator
def test_a_signal_ends_a_long_prediction(name):
    X, y = data_for(name, features=300)
    model = make(name).fit(X, y)
    wanted = model.predict(X)
    assert is_ended_by_a_signal(model.predict, np.broadcast_to(X[0], (5_000_000, 300)))
    assert_array_equal(model.predict(X), wanted)


def calls_until(limit, action):
    """Interrupts the action at that call of one of our functions, and returns how many it made."""
    package, calls = str(Path(pyoptim.__file__).parent), 0

    def count(frame, event, _):
        nonlocal calls
        # An exception raised while a generator is being discarded would be lost.
        ours = (
            frame.f_code.co_filename.startswith(package)
            and not frame.f_code.co_flags & CO_GENERATOR
        )
        calls += ours
        if ours and calls == limit:
            raise KeyboardInterrupt

    tracer = sys.gettrace()
    sys.settrace(count)
    try:
        action()
    except KeyboardInterrupt:
        pass
    finally:
        sys.settrace(tracer)
    return calls


@every_estimator
def test_an_interrupt_anywhere_leaves_the_old_model_or_the_new(name):
    old, new = data_for(name), data_for(name, 40, 4, classes=3)
    before = pickle.dumps(make(name).fit(*old))
    model = pickle.loads(before)
    before = pickle.dumps(model)
    total = calls_until(0, lambda: model.fit(*new))
    wanted = values(model, new[0])
    for limit in {*range(1, total, total // 12 + 1), *range(total - 8, total + 1)}:
        model = pickle.loads(before)
        state = dict(vars(model))
        assert calls_until(limit, lambda model=model: model.fit(*new)) >= limit
        if model.n_features_in_ == 4:
            assert_array_equal(values(model, new[0]), wanted)
        else:
            assert vars(model).keys() == state.keys()
            assert all(vars(model)[key] is state[key] for key in state)


class HeapFigures(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_size_t * 10)]


def memory_in_use():
    """Bytes from malloc, and blocks from Python's own allocator."""
    gc.collect()
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
    read = ctypes.CDLL(None).mallinfo2
    read.restype = HeapFigures
    counts = read().counts
    return counts[4] + counts[7], sys.getallocatedblocks()


@pytest.fixture
def quick_collections():
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.mark.usefixtures("quick_collections")
@pytest.mark.skipif(not hasattr(ctypes.CDLL(None), "mallinfo2"), reason="needs glibc's counts")
@every_estimator
def test_memory_is_flat_over_many_fits(name):
    X, y = data_for(name)
    model, fits = make(name), 30

    def memory_after_fits():
        for _ in range(fits):
            values(model.fit(X, y), X)
        return memory_in_use()

    # A leak shows in every round, and a cache that is still filling only in some.
    last = memory_after_fits()
    for _ in range(5):
        first, last = last, memory_after_fits()
        if last[0] - first[0] < 16 * fits and last[1] - first[1] < fits:
            return
    pytest.fail(f"Bytes and blocks went from {first} to {last} in {fits} fits.")


@reads_proc
def test_no_linear_model_widens_float32():
    models = [(name, SETTINGS.get(name, {})) for name in NAMES if name not in KERNEL_MACHINES]
    setup = (
        "import pyoptim\n"
        "X = rng.standard_normal((50_000, 200), 'f4'); y = (X[:, 0] + X[:, 1] ** 3 > 0) * 1\n"
        f"models = {models}"
    )
    work = (
        "for name, given in models: getattr(pyoptim, name)(**given, n_jobs=2).fit(X, y).predict(X)"
    )
    assert megabytes(setup, work) < 2 * 38  # X takes 38 MB


def test_model_files_under_a_decimal_comma(tmp_path):
    making = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "comma"]
    if not shutil.which("localedef") or subprocess.run(making, capture_output=True).returncode:
        pytest.skip("no locale can be made here")
    script = """
import locale, sys, pyoptim
pyoptim.save_libsvm_model(pyoptim.load_libsvm_model(sys.argv[1]), "plain")
locale.setlocale(locale.LC_ALL, "comma")
assert locale.str(0.5) == "0,5"
pyoptim.save_libsvm_model(pyoptim.load_libsvm_model(sys.argv[1]), "local")
"""
    command = [sys.executable, "-c", script, FOLDER / "SVC-probability.libsvm"]
    subprocess.run(command, cwd=tmp_path, env={**os.environ, "LOCPATH": tmp_path}, check=True)
    assert (tmp_path / "local").read_bytes() == (tmp_path / "plain").read_bytes()
