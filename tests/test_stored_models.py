"""Models that earlier versions stored. `python tests/store_models.py` adds those of a new kind."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from store_models import FOLDER, KINDS

from pyoptim import load_libsvm_model


def load(kind):
    record = pickle.loads((FOLDER / f"{kind}.pickle").read_bytes())
    return record["model"], KINDS[kind][2](np.array(record["X"])), record["y"], record["outputs"]


def assert_outputs(model, X, outputs):
    # Kernel sums may run in float32, in an order that depends on the instruction set.
    slack = 1e-5 if hasattr(model, "support_") else 1e-12
    for method, wanted in outputs.items():
        assert_allclose(getattr(model, method)(X), wanted, rtol=0, atol=slack, err_msg=method)


@pytest.mark.parametrize("kind", KINDS)
def test_a_stored_model_predicts_as_it_did_and_can_be_fitted_again(kind):
    model, X, y, outputs = load(kind)
    assert_outputs(model, X, outputs)
    assert_outputs(pickle.loads(pickle.dumps(model)), X, outputs)
    fresh = clone(model).fit(X, y)
    assert {name for name in vars(fresh) if name[0] != "_"} <= set(dir(model))
    if hasattr(model, "partial_fit"):
        steps = model.t_
        assert model.partial_fit(X, y).t_ == steps + len(y)
    assert_outputs(model.fit(X, y), X, {"predict": fresh.predict(X)})


def test_a_stored_libsvm_file():
    _, X, _, outputs = load("SVC-probability")
    assert_outputs(load_libsvm_model(FOLDER / "SVC-probability.libsvm"), X, outputs)
