import numpy as np
import pytest
import scipy.sparse as sp
from cases import seeds
from lasso_truth import Truth, largest_alpha, make_d, make_data
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyoptim import (
    CoordinateDescent,
    ElasticNet,
    ElasticNetCV,
    GradientDescent,
    Lasso,
    LassoCV,
    SubgradientDescent,
)

# By summaries, by exact products, by float32 products, and by column updates.
SHAPES = [(200, 20, 1.0), (40, 300, 1.0), (600, 400, 1.0), (400, 1500, 0.02)]
FORMS = [
    np.ascontiguousarray,
    np.asfortranarray,
    sp.csr_array,
    sp.csc_matrix,
    lambda X: X.astype(np.float32),
    lambda X: sp.csc_array(X.astype(np.float32)),
    lambda X: np.repeat(X, 2, axis=1)[::-1, ::2][::-1],
]


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([Lasso(), ElasticNet(), LassoCV(cv=3), ElasticNetCV(cv=3)])
def test_scikit_learns_checks(estimator, check):
    if "sample_weight_equivalence" in check.func.__name__:
        # These compare two fits to 1e-7, which is closer than the default tol promises.
        estimator = clone(estimator).set_params(tol=1e-13)
    check(estimator)


@pytest.mark.parametrize("l1_ratio", [1.0, 0.3])
@pytest.mark.parametrize("tol", [1e-2, 1e-4, 1e-11])
@pytest.mark.parametrize(("rows", "features", "density"), SHAPES)
def test_the_gap_is_that_of_numpy_for_every_form_of_x(rows, features, density, tol, l1_ratio):
    X, y = make_data(rows, features, density=density)
    for form in FORMS:
        model = ElasticNet(0.03 * largest_alpha(X, y), l1_ratio=l1_ratio, tol=tol).fit(form(X), y)
        truth = Truth(model, form(X), y)
        assert model.result_.success
        assert model.result_.optimality <= tol
        assert model.result_.optimality == pytest.approx(truth.gap() / y.var(), abs=1e-12)
        assert model.dual_gap_ == pytest.approx(model.result_.optimality * y.var())
        assert model.result_.fun == pytest.approx(truth.objective, rel=1e-11)
        assert model.intercept_ == pytest.approx(truth.intercept, abs=1e-10)


@pytest.mark.parametrize("settings", [{}, {"positive": True}, {"fit_intercept": False}])
@pytest.mark.parametrize("name", ["Lasso", "ElasticNet"])
@pytest.mark.parametrize("shape", [(100, 12), (50, 200)])
def test_weights_agree_with_scikit_learns(shape, name, settings):
    X, y = make_data(*shape)
    Y, weights = np.column_stack([y, X[:, 0] - y]), np.arange(len(y)) % 4
    settings = {"alpha": 0.2, "tol": 1e-13, **settings}
    theirs = getattr(linear_model, name)(max_iter=10**6, **settings)
    for targets in (y, Y[:, :1], Y):
        ours = globals()[name](**settings).fit(X, targets, weights)
        theirs.fit(X, targets, weights)
        for attribute in ("coef_", "intercept_", "dual_gap_", "n_iter_"):
            assert np.shape(getattr(ours, attribute)) == np.shape(getattr(theirs, attribute))
        assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
        assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-6)
        assert_allclose(ours.sparse_coef_.toarray(), theirs.sparse_coef_.toarray(), atol=1e-6)


def random_problem(seed):
    """Unscaled, shifted, repeated and constant columns, under a random choice of every option."""
    rng = np.random.default_rng(seed)
    rows, features = rng.choice([3, 30, 150, 550]), rng.choice([4, 40, 350])
    X, y = make_data(rows, features, seed, rng.choice([0, 1]), rng.choice([1, 0.1]))
    if rng.random() < 0.3:
        X += 10 * X[:, :1]
    if rng.random() < 0.5:
        X *= 10 ** rng.uniform(-2, 2, features)
    X[:, 0] += rng.choice([0, 100])
    X[:, 1] = rng.choice([0, 7]) if rng.random() < 0.5 else X[:, 2]
    model = ElasticNet(
        y.std() * 10 ** rng.uniform(-3.5, 0),
        l1_ratio=rng.choice([1, 1, 0.5, 0]),
        fit_intercept=rng.random() < 0.7,
        standardize=rng.random() < 0.3,
        positive=rng.random() < 0.2,
        penalty_factor=rng.choice([0, 0.5, 3], features, p=[0.04, 0.48, 0.48])
        if rng.random() < 0.4
        else None,
        bounds=[None, None, None, (-0.3, 0.5), (0.01, np.inf)][rng.integers(5)],
        tol=1e-10,
    )
    weights = np.append(rng.integers(0, 3, rows - 2), [1, 2.5]) if rng.random() < 0.4 else None
    return model, FORMS[rng.integers(4)](X), y, weights


@pytest.mark.filterwarnings("ignore:.*rounding floor")
@pytest.mark.parametrize("seed", sorted({*seeds(120), 1445, 2926, 3054, 3417}))
def test_awkward_problems_are_solved(seed):
    model, X, y, weights = random_problem(seed)
    truth = Truth(model.fit(X, y, weights), X, y, weights)
    # Bounds can force weights that dwarf y, and then the floor is above this tol.
    assert model.result_.success or model.bounds is not None
    assert truth.violation() < 1e-4
    assert model.result_.fun == pytest.approx(truth.objective, rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_standardize_is_scaling_the_columns(form):
    X, y = make_data(80, 10, density=0.5)
    X *= np.geomspace(1e-3, 1e3, 10)
    model = ElasticNet(0.2, standardize=True, tol=1e-12).fit(form(X), y)
    scaled = linear_model.ElasticNet(0.2, tol=1e-13).fit(X / X.std(axis=0), y)
    assert_allclose(model.coef_ * X.std(axis=0), scaled.coef_, atol=1e-5)


def test_an_unpenalised_column_is_regressed_out():
    X, y = make_data(80, 10)
    model = Lasso(0.3, penalty_factor=np.arange(10) > 0, tol=1e-12).fit(X, y)
    basis = np.linalg.qr(np.column_stack([np.ones(80), X[:, 0]]))[0]
    rest = np.eye(80) - basis @ basis.T
    theirs = linear_model.Lasso(0.3, tol=1e-13).fit(rest @ X[:, 1:], rest @ y)
    assert_allclose(model.coef_[1:], theirs.coef_, atol=1e-8)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_no_l1_penalty_gives_least_squares_or_ridge_and_a_constant_gets_no_weight(form):
    X, y = make_d()
    padded = form(np.column_stack([X, np.full(60, 0.1)]))
    for ours, theirs in [
        (Lasso(0), linear_model.LinearRegression()),
        (ElasticNet(0.5, l1_ratio=0, tol=1e-13), linear_model.Ridge(0.5 * 60)),
    ]:
        assert ours.fit(padded, y).coef_[3] == 0
        assert_allclose(ours.coef_[:3], theirs.fit(X, y).coef_, atol=1e-6)


@pytest.mark.parametrize("form", FORMS[:4])
@pytest.mark.parametrize("shape", [(60, 3), (30, 200)])
def test_a_large_offset_changes_nothing(shape, form):
    X, y = make_data(*shape)
    X = (X + 1e8) - 1e8
    plain = Lasso(0.1, tol=1e-12).fit(X, y)
    assert_allclose(Lasso(0.1, tol=1e-12).fit(form(X + 1e8), y).coef_, plain.coef_, atol=1e-7)


def test_float32_products_give_way_where_columns_are_nearly_dependent():
    X, y = make_data(700, 400)
    X = X[:, :1] + 1e-4 * X
    model = Lasso(1e-6, tol=1e-5).fit(np.asfortranarray(X), y)
    assert model.result_.success
    assert Truth(model, X, y).gap() < 1.1e-5 * y.var()


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_array])
def test_unsorted_repeated_and_read_only_entries(kind):
    X, y = make_data(40, 30, density=0.3)
    tidy = kind(X)
    lines = np.split(np.arange(tidy.nnz), tidy.indptr[1:-1])
    order = np.concatenate([np.append(line[::-1], line) for line in lines])
    messy = kind((tidy.data[order] / 2, tidy.indices[order], 2 * tidy.indptr), shape=X.shape)
    messy.indices, messy.indptr = messy.indices.astype(np.int64), messy.indptr.astype(np.int64)
    messy.data.flags.writeable = messy.indices.flags.writeable = False
    model = Lasso(0.05, tol=1e-12)
    assert_allclose(clone(model).fit(messy, y).coef_, model.fit(X, y).coef_, atol=1e-8)
    assert_array_equal(messy.indices, tidy.indices[order])


def test_a_warm_start_at_the_solution_takes_no_round():
    X, y = make_data(40, 300)
    model = Lasso(0.1, warm_start=True).fit(X, y)
    assert model.result_.nit > 1
    assert model.fit(X, y).result_.nit == 0
    assert Truth(model.set_params(alpha=0.5).fit(X, y), X, y).gap() <= 1e-4 * y.var()
    with pytest.raises(ValueError, match="300 weights to start from"):
        model.fit(X[:, :5], y)


@pytest.mark.parametrize(
    ("solver", "slack"),
    [
        (GradientDescent(tol=1e-10, max_iter=10**5), 1e-9),
        (CoordinateDescent(tol=1e-10), 1e-9),
        (SubgradientDescent(tol=0, max_iter=20000), 1e-3),
    ],
)
@pytest.mark.parametrize(
    "settings",
    [
        {"l1_ratio": 0.5, "standardize": True, "bounds": (-1, 0.5)},
        {"l1_ratio": 1, "penalty_factor": np.array([1, 2, 0.5]), "positive": True},
    ],
)
def test_a_solver_object_finds_the_same_minimum(solver, slack, settings):
    X, y = make_d()
    best = ElasticNet(0.1, tol=1e-12, **settings).fit(X + 5, y)
    model = ElasticNet(0.1, solver=solver, **settings).fit(X + 5, y)
    truth = Truth(model, X + 5, y)
    assert truth.objective == pytest.approx(best.result_.fun, rel=slack)
    assert model.result_.fun == pytest.approx(truth.objective)
    assert model.intercept_ == pytest.approx(truth.intercept)
    assert model.dual_gap_ >= truth.objective - best.result_.fun - 1e-12


def test_a_solver_object_takes_sparse_x_only_without_an_intercept():
    X, y = make_d()
    model = Lasso(0.1, solver=CoordinateDescent(tol=1e-10), fit_intercept=False)
    assert Truth(model.fit(sp.csc_array(X), y), X, y).violation() < 1e-8
    with pytest.raises(ValueError, match="intercept unpenalised on sparse X"):
        model.set_params(fit_intercept=True).fit(sp.csc_array(X), y)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("shape", [(3, 30), (40, 300), (200, 30)])
def test_no_penalty_on_dependent_columns_gives_modest_weights(shape, form):
    X, y = make_data(*shape)
    X = np.column_stack([X, X[:, :5] + X[:, 5:10]]) + 2
    model = Lasso(0, tol=1e-10).fit(form(X), y)
    shortest = linear_model.LinearRegression().fit(X, y)
    assert_allclose(model.predict(X), shortest.predict(X), atol=1e-3)
    assert np.linalg.norm(model.coef_) < 100 * np.linalg.norm(shortest.coef_)


def test_an_offset_that_hides_a_fit_without_an_intercept_is_named():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 8))
    y = X @ rng.normal(size=8) + rng.normal(size=600)
    with pytest.warns(ConvergenceWarning, match="fit_intercept=True"):
        assert not Lasso(0.01, fit_intercept=False).fit(X + 1e7, y + 1e7).result_.success
