"""`partial_fit` on rows so wide that most columns are absent from each batch."""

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
