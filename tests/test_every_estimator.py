"""Storage, weights and bad data: what holds for every estimator alike."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from every_estimator import (
    CLASSIFIERS,
    KERNEL_MACHINES,
    NAMES,
    REGRESSORS,
    SEARCHES,
    STOCHASTIC,
    data_for,
    every_estimator,
    make,
    values,
)
from numpy.testing import assert_allclose
from storage import frozen, unaligned, untidy, wide_indices

EXACT = [name for name in NAMES if name not in STOCHASTIC]
SINGLE_FITS = [name for name in EXACT if name not in SEARCHES]


def precise(name, **settings):
    return make(name, **settings) if name in STOCHASTIC else make(name, tol=1e-10, **settings)


FORMS = {
    "float32": lambda X: X.astype(np.float32),
    "float16": lambda X: X.astype(np.float16),
    "integer": lambda X: X.astype(np.int8),
    "big-endian": lambda X: X.astype(">f8"),
    "Fortran order": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "read-only": lambda X: frozen(X.copy()),
    "lists": np.ndarray.tolist,
    "data frame": pd.DataFrame,
    "CSR matrix": sp.csr_matrix,
    "CSC": sp.csc_array,
    "COO": sp.coo_array,
    "float32 CSR": lambda X: sp.csr_array(X, dtype=np.float32),
    "int64 indices": wide_indices,
    "untidy CSR": lambda X: untidy(X, np.int32),
}


@every_estimator
def test_every_storage_gives_the_same_model(name, tmp_path):
    X, y = data_for(name)
    X = (2 * X).round()  # which every type holds exactly
    np.save(tmp_path / "X.npy", X)
    plain = precise(name).fit(X, y)
    wanted = values(plain, X)
    atol = 1e-8 if name in KERNEL_MACHINES else 1e-4
    forms = {**FORMS, "mapped": lambda _: np.load(tmp_path / "X.npy", mmap_mode="r")}
    for form, store in forms.items():
        stored = store(X)
        before = pickle.dumps(stored)
        assert_allclose(values(precise(name).fit(stored, y), X), wanted, atol=atol, err_msg=form)
        assert_allclose(values(plain, stored), wanted, atol=1e-9, err_msg=form)
        if not sp.issparse(stored):
            assert pickle.dumps(stored) == before, form
    flags = X > 0
    assert_allclose(
        *(values(precise(name, nu=0.8).fit(Z, y), Z) for Z in (flags, flags * 1.0)), atol=atol
    )


@every_estimator
def test_a_refused_fit_names_the_cause_and_keeps_the_last_model(name):
    X, y = data_for(name)
    model = make(name).fit(X, y)
    before = pickle.dumps(model)
    X, y = data_for(name, features=4)
    first = np.arange(60) == 0
    cases = [("(?i)weight", X, y, np.where(first, bad, 1.0)) for bad in (-1, np.nan, np.inf)] + [
        ("(?i)weight", X, y, np.zeros(60)),
        ("(?i)weight", X, y, np.ones(59)),
        ("NaN", np.where(first[:, None], np.nan, X), y, None),
        ("(?i)inf", sp.csr_array(np.where(first[:, None], np.inf, X)), y, None),
        ("0 sample", X[:0], y[:0], None),
    ]
    if name != "OneClassSVM":
        cases += [("NaN", X, np.where(first, np.nan, y), None), ("59", X, y[1:], None)]
    if name in CLASSIFIERS:
        cases += [("class", X, 0 * y, None)]
    for words, data, targets, weights in cases:
        with pytest.raises(ValueError, match=words):
            model.fit(data, targets, sample_weight=weights)
        assert pickle.dumps(model) == before


@pytest.mark.parametrize("balance", [None, "balanced"])
@pytest.mark.parametrize("name", EXACT)
def test_integer_weights_are_repeats(name, balance):
    X, y = data_for(name)
    counts = np.random.default_rng(1).integers(0, 4, 60)
    rows = np.repeat(np.arange(60), counts)

    def fit(ids, weights):
        folds = [(ids % 3 != fold, ids % 3 == fold) for fold in range(3)]
        cv = [tuple(map(np.flatnonzero, fold)) for fold in folds]
        model = precise(name, class_weight=balance, cv=cv, gammas=["scale"])
        return values(model.fit(X[ids], y[ids], sample_weight=weights), X)

    assert_allclose(fit(np.arange(60), counts), fit(rows, None), atol=1e-4)


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("name", EXACT)
def test_a_large_offset_in_the_features_changes_nothing(name, store):
    X, y = data_for(name)
    X = (X + 1e8) - 1e8
    shifted = make(name, tol=1e-6).fit(store(X + 1e8), y)
    assert_allclose(values(shifted, X + 1e8), values(precise(name).fit(X, y), X), atol=1e-2)


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("name", REGRESSORS)
def test_an_offset_in_the_targets_shifts_the_fit(name, store):
    X, y = data_for(name)
    shifted = precise(name).fit(store(X), y + 1000)
    assert_allclose(shifted.predict(X) - 1000, precise(name).fit(X, y).predict(X), atol=1e-4)


@pytest.mark.parametrize("scale", [1e-200, 1e-8, 1e200])
@pytest.mark.parametrize("name", ["NuSVC", "LinearRegression", "Lasso", "ElasticNetCV"])
def test_only_the_ratios_of_weights_count(name, scale):
    X, y = data_for(name)
    weights = np.linspace(0.5, 2, 60)
    scaled = precise(name).fit(X, y, scale * weights)
    assert_allclose(values(scaled, X), values(precise(name).fit(X, y, weights), X), atol=1e-4)


@pytest.mark.parametrize("name", SINGLE_FITS)
def test_predictions_follow_an_edited_intercept(name):
    X, y = data_for(name)
    model = make(name).fit(X, y)
    before = values(model, X)
    model.intercept_ += 1
    for edited in (model, pickle.loads(pickle.dumps(model))):
        assert_allclose(values(edited, X), before + 1, atol=1e-5)


@every_estimator
def test_identical_rows_with_opposite_targets(name):
    X, y = np.tile(data_for(name, 20)[0], (2, 1)), np.repeat([-1, 1], 20)
    if name == "NuSVC":
        with pytest.raises(ValueError, match="Raise nu"):
            make(name).fit(X, y)
        return
    model = precise(name).fit(X, y)
    assert np.isfinite(values(model, X)).all()
    assert name in STOCHASTIC or model.result_.success


@every_estimator
@pytest.mark.parametrize("value", [1e100, 1e-208])
def test_an_extreme_feature_is_fitted_or_named(name, value):
    y = np.arange(12) % 2
    X = value * y[:, None]
    try:
        model = make(name, gammas=None).fit(X, y)
    except ValueError as error:
        assert re.search("(?i)column 0|overflow|underflow", str(error))  # noqa: PT017
        return
    assert np.isfinite(values(model, X)).all()
    if value > 1 and name != "OneClassSVM":
        assert_allclose(model.predict(X), y, atol=0.11)


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("name", [name for name in NAMES if name not in KERNEL_MACHINES])
def test_a_constant_column_gets_no_weight(name, store):
    X, y = data_for(name)
    model = precise(name).fit(store(np.c_[X, np.full(60, 0.1)]), y)
    assert_allclose(model.coef_[..., 3], 0, atol=1e-5)
