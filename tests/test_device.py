"""What the kernel machines' `device` does with or without a card."""

import os
import pickle
import subprocess
import sys

import dask.array as da
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel
from store_models import FOLDER
from svm_truth import data_for, values_of

import pyoptim
from pyoptim import SMO, SVC, SVCCV, SVR, SVRCV, NuSVC, NuSVR, OneClassSVM, _core

each_machine = pytest.mark.parametrize(
    "machine", [SVC, NuSVC, SVR, NuSVR, OneClassSVM, SVCCV, SVRCV]
)
without_a_card = pytest.mark.skipif(not _core.cuda_obstacle(), reason="there is a card")


@each_machine
@pytest.mark.parametrize("device", ["gpu", "cuda:0", None, 0])
def test_an_unknown_device_is_refused(machine, device):
    with pytest.raises(ValueError, match=r"'device' parameter .* one of 'cpu', 'cuda'"):
        machine(device=device).fit(*data_for(machine(), 40, 3))


def test_an_unknown_device_is_refused_after_the_fit():
    X, y = data_for(SVC(), 40, 3)
    with pytest.raises(ValueError, match="'device' parameter"):
        SVC().fit(X, y).set_params(device="gpu").predict(X)


@without_a_card
@each_machine
@pytest.mark.parametrize("solver", [None, SMO("max_violating_pair")])
def test_a_fit_says_what_is_missing(machine, solver):
    with pytest.raises(RuntimeError) as caught:
        machine(device="cuda", solver=solver).fit(*data_for(machine(), 40, 3))
    assert str(caught.value) == _core.cuda_obstacle()


def test_a_hidden_card_is_missing():
    script = "import pyoptim; pyoptim.SVC(device='cuda').fit([[0], [1]], [0, 1])"
    env = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, "-c", script]
    errors = subprocess.run(command, env=env, capture_output=True, text=True, check=False).stderr
    assert errors.splitlines()[-1].startswith("RuntimeError")
    assert "CUDA" in errors.splitlines()[-1]


@without_a_card
@each_machine
def test_a_fitted_model_falls_back_on_the_cpu(machine):
    X, y = data_for(machine(), 40, 3)
    model = machine().fit(X, y)
    before = values_of(model, X)
    loaded = pickle.loads(pickle.dumps(model.set_params(device="cuda")))
    assert loaded.device == "cuda"
    assert_array_equal(values_of(model, X), before)
    assert_array_equal(values_of(loaded, X), before)


@pytest.mark.parametrize("kernel", ["precomputed", rbf_kernel])
def test_a_kernel_that_is_given_always_predicts_on_the_cpu(kernel):
    X, y = data_for(SVC(), 40, 3)
    K = rbf_kernel(X)
    model = SVC(kernel=kernel).fit(K, y)
    before = model.decision_function(K)
    assert_array_equal(model.set_params(device="cuda").decision_function(K), before)


@each_machine
def test_a_dask_collection_is_refused(machine):
    X, y = data_for(machine(), 40, 3)
    with pytest.raises(TypeError, match=r"(device='cuda'|CV) cannot work on a Dask collection"):
        machine(device="cuda").fit(da.from_array(X), y)


def test_a_pickle_from_before_the_parameter_is_on_the_cpu():
    stored = (FOLDER / "SVC-probability.pickle").read_bytes()
    assert b"device" not in stored
    model = pickle.loads(stored)["model"]
    assert model.get_params()["device"] == clone(model).device == "cpu"
    assert "device" not in repr(model)


def test_show_config_says_whether_cuda_can_be_used(capsys):
    pyoptim.show_config()
    assert (_core.cuda_obstacle() or "cuda: available") in capsys.readouterr().out
