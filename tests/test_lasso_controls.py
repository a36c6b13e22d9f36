import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from lasso_truth import Truth, largest_alpha, make_d, make_data
from numpy.testing import assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from pyoptim import ElasticNet, Lasso, LassoCV, lasso_path


@pytest.mark.parametrize("shape", [(6000, 60, 1), (700, 900, 1), (3000, 3000, 0.01)])
def test_results_are_the_same_for_any_number_of_threads(shape):
    X, y = make_data(*shape[:2], density=shape[2])
    alpha = 0.05 * largest_alpha(X, y)
    X = X if shape[2] == 1 else sp.csr_array(X)
    for make in (
        lambda jobs: Lasso(alpha, n_jobs=jobs),
        lambda jobs: LassoCV(alphas=4, eps=0.2, cv=2, n_jobs=jobs),
    ):
        first, *others = (make(jobs).fit(X, y) for jobs in (1, 2, 5))
        for other in others:
            assert_array_equal(other.coef_, first.coef_)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"max_iter": 1}, "Raise max_iter"),
        ({"max_time": 1e-9}, "Raise max_time"),
        ({"callback": lambda state: state.nit == 1}, "callback"),
        ({"tol": 1e-25}, "rounding floor"),
    ],
)
def test_a_fit_that_falls_short_says_why_and_how_far(settings, words):
    X, y = make_data(40, 300)
    with pytest.warns(ConvergenceWarning, match=words):
        model = Lasso(0.01, **settings).fit(X, y)
    assert not model.result_.success
    assert model.result_.nit < 40
    assert model.dual_gap_ == pytest.approx(Truth(model, X, y).gap(), abs=1e-9)
    with pytest.warns(ConvergenceWarning, match=words):
        lasso_path(X, y, alphas=[0.02, 0.01], **settings)
    with pytest.warns(ConvergenceWarning) as caught:
        LassoCV(alphas=[0.02, 0.01], **settings).fit(X, y)
    assert words in str(caught[0].message)


def test_a_search_that_is_cut_short_is_no_success_even_if_its_refit_is():
    X, y = make_d()
    with pytest.warns(ConvergenceWarning, match="cross-validation") as caught:
        result = LassoCV(max_time=1e-9).fit(X, y).result_
    assert result.optimality <= 1e-4
    assert (result.success, result.status) == (False, 2)
    assert [str(warning.message) for warning in caught] == [result.message]


def test_no_tolerance_runs_to_the_floor_without_a_warning():
    result = Lasso(0.01, tol=0).fit(*make_data(40, 300)).result_
    assert result.optimality < 1e-13
    assert not result.success


def test_progress_is_shown_and_kept(capsys):
    seen = []
    model = Lasso(0.01, verbose=True, callback=seen.append).fit(*make_data(40, 300))
    assert "optimality" in capsys.readouterr().err
    assert [state.fun for state in seen] == model.result_.history.fun.tolist()
    assert (np.diff(model.result_.history.fun) <= 0).all()


def test_an_interrupted_fit_leaves_the_last_one():
    def interrupt(_state):
        raise KeyboardInterrupt

    X, y = make_d()
    model = Lasso(0.1).fit(X, y)
    before = model.coef_
    with pytest.raises(KeyboardInterrupt):
        model.set_params(callback=interrupt).fit(X, -y)
    assert model.coef_ is before


def test_a_search_survives_pickling():
    X, y = make_d()
    model = LassoCV().fit(X, y)
    loaded = pickle.loads(pickle.dumps(model))
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert_array_equal(loaded.coef_path_.toarray(), model.coef_path_.toarray())


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"alpha": -1}, "'alpha' parameter"),
        ({"l1_ratio": 2}, "'l1_ratio' parameter"),
        ({"penalty_factor": [1, 1]}, "penalty_factor must have shape"),
        ({"penalty_factor": [1, -1, 1]}, "not negative"),
        ({"bounds": (1, 0)}, "no value"),
        ({"bounds": (-2, -1), "positive": True}, "no value"),
    ],
)
def test_bad_settings_are_named(settings, words):
    with pytest.raises(ValueError, match=words):
        ElasticNet(**settings).fit(*make_d())


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array, sp.csc_array])
@pytest.mark.parametrize("features", [3, 200])
@pytest.mark.parametrize(("value", "words"), [(np.nan, "NaN"), (np.inf, "inf"), (1e200, "large")])
def test_bad_values_are_refused(value, words, features, form):
    X, y = make_data(30, features)
    X[4, 2] = value
    with pytest.raises(ValueError, match=words):
        Lasso().fit(form(X), y)
    if not np.isfinite(value):
        with pytest.raises(ValueError, match=words):
            Lasso().fit(form(X), y, np.arange(30) != 4)
    with pytest.raises(ValueError, match=words):
        Lasso().fit(form(X[:, :2]), X[:, 2])


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_array])
@pytest.mark.parametrize("index", [-1, 60])
def test_indices_out_of_range_are_refused(kind, index):
    X, y = make_d()
    X = kind(X)
    X.indices[7] = index
    with pytest.raises(ValueError, match="malformed"):
        Lasso().fit(X, y)


def test_a_constant_target_needs_only_the_intercept():
    model = LassoCV().fit(make_d()[0], np.full(60, 0.3))
    assert not model.coef_.any()
    assert model.intercept_ == 0.3
