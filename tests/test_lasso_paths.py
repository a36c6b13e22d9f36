import numpy as np
import pytest
import scipy.sparse as sp
from lasso_truth import Truth, make_d, make_data
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit

from pyoptim import ElasticNet, ElasticNetCV, Lasso, LassoCV, enet_path, lasso_path

TIGHT = {"tol": 1e-12, "max_iter": 10**6}


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("name", ["lasso_path", "enet_path"])
@pytest.mark.parametrize("shape", [(90, 15), (30, 120)])
def test_paths_agree_with_scikit_learns(shape, name, positive):
    X, y = make_data(*shape)
    settings = {"alphas": 12, "eps": 0.05, "positive": positive, "return_n_iter": True, **TIGHT}
    ours, theirs = globals()[name](X, y, **settings), getattr(linear_model, name)(X, y, **settings)
    assert [np.shape(part) for part in ours] == [np.shape(part) for part in theirs]
    assert_allclose(ours[0], theirs[0])
    assert_allclose(ours[1], theirs[1], atol=1e-5)


@pytest.mark.parametrize("l1_ratio", [1, 0.5])
@pytest.mark.parametrize("shape", [(300, 40, 1), (30, 500, 1), (300, 900, 0.02)])
def test_every_gap_of_a_path_is_that_of_numpy(shape, l1_ratio):
    X, y = make_data(*shape[:2], density=shape[2])
    settings = {"l1_ratio": l1_ratio, "fit_intercept": True}
    path = enet_path(sp.csc_array(X) if shape[2] < 1 else X, y, return_intercepts=True, **settings)
    assert not path[1][:, 0].any()
    for alpha, coef, gap, intercept in zip(path[0], path[1].T, *path[2:], strict=True):
        model = ElasticNet(alpha, **settings)
        model.coef_ = coef
        truth = Truth(model, X, y)
        assert gap <= 1e-4 * y.var()
        assert gap == pytest.approx(truth.gap(), abs=1e-10)
        assert intercept == pytest.approx(truth.intercept)


def test_the_grid_starts_where_the_first_penalised_weight_moves():
    X, y = make_data(80, 10)
    settings = {"penalty_factor": np.arange(10) % 3, "standardize": True, "fit_intercept": True}
    coefs = lasso_path(X, y, alphas=2, eps=0.999, tol=1e-12, **settings)[1]
    assert np.count_nonzero(coefs, axis=0).tolist() == [4, 5]


@pytest.mark.parametrize(
    "cv", [None, KFold(3, shuffle=True, random_state=0), ShuffleSplit(3, random_state=0)]
)
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sp.csr_array])
@pytest.mark.parametrize("shape", [(93, 18), (31, 110)])
def test_searches_agree_with_scikit_learns(shape, form, cv):
    X, y = make_data(*shape)
    settings = {"alphas": 6, "eps": 0.03, "cv": cv, **TIGHT}
    for name, more, weights in [
        ("LassoCV", {}, None),
        ("ElasticNetCV", {"l1_ratio": [0.4, 0.9]}, 1 + np.arange(len(y)) % 3),
    ]:
        ours = globals()[name](**settings, **more).fit(form(X), y, weights)
        theirs = getattr(linear_model, name)(**settings, **more).fit(X, y, sample_weight=weights)
        for attribute in ("alphas_", "mse_path_", "alpha_", "coef_", "intercept_"):
            found, wanted = getattr(ours, attribute), getattr(theirs, attribute)
            assert_allclose(found, wanted, rtol=1e-4, atol=1e-4, strict=True)
        assert getattr(ours, "l1_ratio_", None) == getattr(theirs, "l1_ratio_", None)


def test_the_rule_of_one_standard_error():
    X, y = make_data(60, 40)
    model = LassoCV(rule="1se", cv=GroupKFold(4), tol=1e-10).fit(X, y, groups=np.arange(60) % 7)
    means = model.mse_path_.mean(axis=1)
    best = means.argmin()
    chosen = np.argmax(means <= means[best] + model.mse_path_[best].std(ddof=1) / 2)
    assert chosen < best
    assert model.alpha_ == model.alphas_[chosen]
    assert_allclose(model.coef_, Lasso(model.alpha_, tol=1e-10).fit(X, y).coef_, atol=1e-7)
    assert_allclose(model.coef_path_.toarray()[chosen], model.coef_, atol=1e-7)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda X, y: enet_path(X, y, l1_ratio=0), "Pass alphas"),
        (lambda X, y: lasso_path(X, X), "multi-task"),
        (lambda X, y: lasso_path(X, y, alphas=[1, -1]), "not negative"),
        (lambda X, y: LassoCV(cv=61).fit(X, y), "61 folds"),
        (lambda X, y: ElasticNetCV(l1_ratio=[]).fit(X, y), "l1_ratio"),
        (lambda X, y: LassoCV().fit(X, y, np.arange(60) > 20), "Fold 0 of cv has no test rows"),
    ],
)
def test_bad_calls_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call(*make_d())
