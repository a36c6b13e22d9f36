"""Adds a pickle to stored_models/ for each kind that has none. Those there are never remade."""

import pickle
from pathlib import Path

import pandas as pd
import scipy.sparse as sp
from every_estimator import NAMES, data_for, make

import pyoptim

FOLDER = Path(__file__).parent / "stored_models"
METHODS = ["predict", "decision_function", "predict_proba", "score_samples"]
KINDS = {
    **{name: (name, {}, lambda X: X) for name in NAMES},
    "SVC-probability": ("SVC", {"probability": True, "kernel": "poly"}, lambda X: X),
    "SVC-sparse": ("SVC", {"kernel": "linear", "solver": pyoptim.SMO()}, sp.csr_array),
    "SVR-precomputed": ("SVR", {"kernel": "precomputed"}, lambda X: X @ X.T),
    "SGDClassifier-averaged": (
        "SGDClassifier",
        {"loss": "log_loss", "average": True},
        sp.csr_array,
    ),
    "LinearRegression-named": (
        "LinearRegression",
        {},
        lambda X: pd.DataFrame(X, None, list("pqr")),
    ),
}


def store(kind):
    name, settings, storage = KINDS[kind]
    plain, y = data_for(name, rows=24, classes=3)
    X = storage(plain)
    model = make(name, **settings).fit(X, y)
    outputs = {method: getattr(model, method)(X) for method in METHODS if hasattr(model, method)}
    # Plain lists, so that the record depends on neither pandas nor NumPy's random streams.
    record = {
        "model": model,
        "X": plain.tolist(),
        "y": y.tolist(),
        "outputs": {method: output.tolist() for method, output in outputs.items()},
    }
    (FOLDER / f"{kind}.pickle").write_bytes(pickle.dumps(record, protocol=4))
    if kind == "SVC-probability":
        pyoptim.save_libsvm_model(model, FOLDER / f"{kind}.libsvm")


if __name__ == "__main__":
    for kind in KINDS:
        if not (FOLDER / f"{kind}.pickle").exists():
            store(kind)
