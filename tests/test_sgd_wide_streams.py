"""`partial_fit` on rows so wide that most columns are absent from each batch."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from pyoptim import SGDClassifier, SGDRegressor

WIDTH, ROWS = 40_000, 40


def batches(classes):
    rng = np.random.default_rng(classes)
    for first in (0, 200, 100):  # some columns leave, and some come back
        places = 79 * (first + rng.integers(300, size=ROWS * 6))
        values = rng.normal(size=ROWS * 6) * np.where(places % 5 == 0, 10, 1)
        X = sp.csr_array((values, places, 6 * np.arange(ROWS + 1)), (ROWS, WIDTH))
        yield X, rng.integers(classes, size=ROWS) if classes else 3 + rng.normal(size=ROWS)


def stream(classes, form, **options):
    model = (SGDClassifier if classes else SGDRegressor)(alpha=0.01, random_state=0, **options)
    for X, y in batches(classes):
        model.partial_fit(form(X), y, **({"classes": range(classes)} if classes else {}))
    return model


def with_stored_zeros(X):
    """The same rows with every column present, so that none is set aside."""
    full = sp.csr_array(np.ones(X.shape))
    full.data = X.toarray().ravel()
    return full


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    "options",
    [{}, {"penalty": "elasticnet"}, {"learning_rate": "invscaling"}, {"batch_size": 7}],
    ids=str,
)
def test_absent_columns_are_trained_as_zeros_would_be(classes, intercept, options):
    found = stream(classes, sp.csr_array, fit_intercept=intercept, **options)
    whole = stream(classes, with_stored_zeros, fit_intercept=intercept, **options)
    assert np.count_nonzero(whole.coef_) > 50
    assert_allclose(found.coef_, whole.coef_, rtol=1e-9, atol=1e-13)
    assert_allclose(found.intercept_, whole.intercept_, rtol=1e-9)
    assert_allclose(found.result_.fun, whole.result_.fun, rtol=1e-9)
    assert_allclose(found.result_.optimality, whole.result_.optimality, rtol=1e-9)


@pytest.mark.parametrize("options", [{"penalty": "l1"}, {"alpha": 1e-7}, {}], ids=str)
def test_a_stream_that_fills_most_columns(options):
    rng = np.random.default_rng(5)
    X = sp.random_array((400, WIDTH + 3), density=0.003, format="csr", rng=rng)
    X.data *= np.where(X.indices % 5 == 0, 10, 1)
    y = rng.normal(size=400)
    found, whole = (SGDRegressor(random_state=0, **options) for _ in range(2))
    for first in range(0, 400, 25):
        rows = slice(first, first + 25)
        found.partial_fit(X[rows], y[rows])
        whole.partial_fit(with_stored_zeros(X[rows]), y[rows])
    assert len(found._training_state["columns"]["means"]) == X.shape[1]
    assert_allclose(found.coef_, whole.coef_, atol=1e-12)
    assert_allclose(found.result_.fun, whole.result_.fun, rtol=1e-9)


def test_a_common_column_is_trained_by_the_rows_that_lack_it():
    rng = np.random.default_rng(0)
    X = sp.csr_array(rng.random((30, 4)) * (rng.random((30, 4)) < 0.5))
    X.resize(30, WIDTH)
    found, whole = SGDRegressor(), SGDRegressor()
    for row, target in enumerate(rng.normal(size=30)):
        found.partial_fit(X[[row]], [target])
        whole.partial_fit(with_stored_zeros(X[[row]]), [target])
    assert_allclose(found.coef_, whole.coef_, rtol=1e-9)


def test_a_named_schedule_pays_the_l1_penalty_as_on_narrow_rows():
    options = {"learning_rate": "constant", "penalty": "elasticnet", "l1_ratio": 0.5}
    wide, narrow = (stream(3, form, **options) for form in (sp.csr_array, lambda X: X[:, ::79]))
    assert 50 < np.count_nonzero(narrow.coef_) == np.count_nonzero(wide.coef_)
    assert_allclose(wide.coef_[:, ::79], narrow.coef_, rtol=1e-9)


def test_a_batch_with_no_entries_only_shrinks_the_weights():
    model = stream(0, sp.csr_array, learning_rate="constant", eta0=1e-3, fit_intercept=False)
    before = model.coef_.copy()
    model.partial_fit(sp.csr_array((5, WIDTH)), np.ones(5))
    assert_allclose(model.coef_, before * (1 - 1e-3 * 0.01) ** 5, rtol=1e-13)


def test_threads_do_not_change_a_bit():
    assert_array_equal(*(stream(3, sp.csr_array, n_jobs=count).coef_ for count in (1, 3)))


def crowded(rows=6000, used=30_000):
    """Common and rare columns, on scales from 0.01 to 100."""
    rng = np.random.default_rng(0)
    places = (used ** rng.random(rows * 40)).astype(int) - 1
    scales = 10 ** rng.uniform(-2, 2, used)
    values = rng.exponential(size=len(places)) * scales[places]
    X = sp.csr_array((values, places, 40 * np.arange(rows + 1)), (rows, used))
    X.sum_duplicates()
    return X, X @ (rng.normal(size=used) / scales) + rng.normal(size=rows)


def in_batches(X, y, size, form=sp.csr_array):
    model = SGDRegressor(alpha=0.01, random_state=0)
    for first in range(0, len(y), size):
        model.partial_fit(form(X[first : first + size]), y[first : first + size])
    return model


def widened(X, width=2**20):
    return sp.csr_array((X.data, X.indices, X.indptr), (X.shape[0], width))


@pytest.mark.parametrize("size", [50, 3000])
def test_forgetting_faint_columns_costs_little(size):
    X, y = crowded()
    narrow, wide = in_batches(X, y, size), in_batches(widened(X), y, size)
    objectives = [
        np.mean((model.predict(rows) - y) ** 2) + model.alpha * model.coef_ @ model.coef_
        for model, rows in ((narrow, X), (wide, widened(X)))
    ]
    assert objectives[1] < 1.02 * objectives[0] < y.var()
    assert 0 < len(wide._training_state["listed"]) < 0.8 * len(np.unique(X.indices))


def test_the_columns_that_are_kept_stand_for_the_rest():
    rng = np.random.default_rng(1)
    X = sp.random_array((4000, 2**17), density=3e-4, format="csr", rng=rng)
    state = in_batches(X, rng.normal(size=4000), 200)._training_state
    squares = state["columns"]["variances"] + state["columns"]["means"] ** 2
    assert len(squares) < len(np.unique(X.indices)) / 4
    for part in (slice(0, 2**16), slice(2**16, 2**17)):
        kept = (part.start <= state["listed"]) & (state["listed"] < part.stop)
        assert_allclose(squares[kept].sum(), X[:, part].power(2).sum() / 4000, rtol=0.05)


def test_a_large_column_that_comes_late_gets_its_own_step():
    X, y = crowded()
    late = np.random.default_rng(2).normal(size=len(y)) * (np.arange(len(y)) >= 4000)
    X = sp.hstack([X, 1e6 * late[:, None]], format="csr")
    narrow, wide = (in_batches(rows, y + 50 * late, 100).coef_[30_000] for rows in (X, widened(X)))
    assert 25e-6 < wide < 50e-6  # most of the way there
    assert_allclose(wide, narrow, rtol=0.05)


def test_rare_columns_of_large_values_do_not_slow_the_others():
    rng = np.random.default_rng(4)
    loud = 1000 * sp.random_array((2000, 2**17), density=2e-4, format="csr", rng=rng)
    X = widened(sp.random_array((1000, 1000), density=5e-3, format="csr", rng=rng), 2**17)
    y = X @ rng.normal(size=2**17)
    models = [SGDRegressor(random_state=0).partial_fit(s * loud, np.zeros(2000)) for s in (1, 1e-3)]
    for model in models * 100:
        model.partial_fit(X, y)
    assert models[0].score(X, y) > 0.8 * models[1].score(X, y) > 0.5


def test_what_is_forgotten_depends_on_neither_storage_nor_pickling():
    rng = np.random.default_rng(3)
    X = sp.random_array((450, WIDTH), density=0.003, format="csr", rng=rng) / 5
    y = rng.normal(size=450)
    found = in_batches(X[:300], y[:300], 150)
    assert 0 < len(found._training_state["listed"]) < len(np.unique(X[:300].indices))
    found = pickle.loads(pickle.dumps(found)).partial_fit(X[300:], y[300:])
    assert_allclose(found.coef_, in_batches(X, y, 150, with_stored_zeros).coef_, atol=1e-10)


@pytest.mark.parametrize("column", [0, WIDTH - 1])
def test_weights_edited_to_nan_are_refused(column):
    model = stream(0, sp.csr_array)
    model.coef_[column], seen = np.nan, model.t_
    with pytest.raises(ValueError, match="weights to start from contain NaN"):
        model.partial_fit(*next(batches(0)))
    assert model.t_ == seen
