"""What the plots draw, read back from the axes."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn.svm
from lasso_truth import make_d
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pyoptim import SVC, SVCCV, SVRCV, OneClassSVM, plot
from pyoptim.linear_model import (
    ElasticNetCV,
    Lasso,
    LassoCV,
    LinearRegression,
    LogisticRegressionCV,
    lasso_path,
)
from pyoptim.objectives import LeastSquares
from pyoptim.solvers import CoordinateDescent, GradientDescent

X, Y = make_blobs(90, centers=[[0, 0], [4, 0], [2, 4]], random_state=0)
OBJECTIVE = LeastSquares(np.c_[X, np.ones(90)], Y)
OPTIMUM = np.linalg.lstsq(OBJECTIVE.X, Y, rcond=None)[0]


@pytest.fixture
def ax():
    axes = Figure().subplots()
    yield axes
    axes.figure.draw_without_rendering()


def recorded(**options):
    return GradientDescent(record=True, **options).minimize(OBJECTIVE)


def outlines(ax, gid):
    drawn = [item for item in ax.collections if item.get_gid() == gid]
    return [np.vstack(item.allsegs[0]) for item in drawn]


def dots(ax, label):
    return next(item for item in ax.collections if item.get_label() == label).get_offsets()


def test_trajectory_draws_iterates_over_level_sets(ax):
    runs = {
        "gradient": recorded(),
        "coordinate": CoordinateDescent(record=True).minimize(OBJECTIVE),
    }
    assert plot.trajectory(OBJECTIVE, runs, optimum=OPTIMUM, coordinates=(2, 0), ax=ax) is ax
    for line, (label, run) in zip(ax.lines[:2], runs.items(), strict=True):
        assert line.get_label() == label
        assert_array_equal(line.get_xydata(), run.history.x[:, [2, 0]])
    assert_array_equal(ax.lines[2].get_xydata(), [OPTIMUM[[2, 0]]])
    contours = ax.collections[0]
    for level, segments in zip(contours.levels, contours.allsegs, strict=True):
        values = [OBJECTIVE([w0, OPTIMUM[1], w2]) for w2, w0 in np.vstack(segments)]
        assert_allclose(values, level, rtol=1e-2)


@pytest.mark.parametrize("step", [0.2, 50])
def test_a_diverging_path_leaves_the_frame(step, ax):
    with pytest.warns(match="Diverged"):
        wild = recorded(step=step)
    plot.trajectory(OBJECTIVE, {"calm": recorded(), "wild": wild}, resolution=20, ax=ax)
    assert np.abs(ax.get_xlim()).max() < abs(wild.history.x[:, 0]).max() / 10
    assert np.ptp(ax.get_xlim()) < 2 * np.ptp(ax.lines[0].get_xdata())


def test_convergence_draws_the_excess_and_the_averaged_answer(ax):
    run, minimum = recorded(step=0.01, max_iter=20, tol=0, average=True), OBJECTIVE(OPTIMUM)
    assert plot.convergence(run, minimum=minimum, ax=ax) is ax
    wanted = [(k, OBJECTIVE(w) - minimum) for k, w in enumerate(run.history.x)]
    assert_allclose(ax.lines[0].get_xydata(), wanted)
    assert_allclose(ax.collections[0].get_offsets(), [[20, OBJECTIVE(run.x) - minimum]])
    assert ax.get_yscale() == "log"


def test_convergence_of_a_fit_that_starts_at_its_optimum(ax):
    plot.convergence(Lasso(1e6).fit(X, Y), quantity="optimality", ax=ax)
    assert_array_equal(ax.lines[0].get_xydata(), [[0, 0]])
    assert ax.get_yscale() == "linear"


def test_convergence_gives_each_pair_of_classes_a_line(ax):
    model = SVC().fit(X, Y)
    plot.convergence({"svm": model}, quantity="optimality", ax=ax)
    assert [line.get_xdata()[-1] for line in ax.lines] == list(model.n_iter_)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["svm"]


@pytest.mark.parametrize(
    "store", [np.asarray, sp.csr_array, lambda X: pd.DataFrame(X, columns=["a", "b"])]
)
def test_boundary_margins_and_support_vectors(store, ax):
    labels = np.where(Y == 0, "no", "yes")
    model = SVC(kernel="linear").fit(store(X), labels)
    assert plot.decision_boundary(model, store(X), labels, resolution=30, ax=ax) is ax
    curves = [*outlines(ax, "boundary"), *outlines(ax, "margin")]
    for curve, level in zip(curves, [0, -1, 1], strict=True):
        assert_allclose(model.decision_function(store(curve)), level, atol=1e-3)
    assert_array_equal(dots(ax, "support vectors"), X[model.support_])
    assert_array_equal(dots(ax, "no"), X[Y == 0])


def test_multiclass_margins_are_against_the_closest_rival(ax):
    model = SVC(kernel="linear").fit(X, Y)
    plot.decision_boundary(model, X, Y, ax=ax)
    assert model.decision_function_shape == "ovr"
    assert len(outlines(ax, "region")) == 3
    rivals = [([0, 1], [1, 1]), ([0, 2], [-1, 1]), ([1, 2], [-1, -1])]
    for curve, (pairs, signs) in zip(outlines(ax, "margin"), rivals, strict=True):
        values = (curve @ model.coef_.T + model.intercept_)[:, pairs] * signs
        assert_allclose(values.min(axis=1), 1, atol=0.02)


@pytest.mark.parametrize("kind", [OneClassSVM, sklearn.svm.OneClassSVM])
def test_one_class_has_a_frontier_and_no_margin(kind, ax):
    model = kind(nu=0.2, gamma=0.2).fit(X)
    plot.decision_boundary(model, X, resolution=150, ax=ax)
    assert_allclose(model.decision_function(*outlines(ax, "boundary")), 0, atol=5e-3)
    assert_array_equal(dots(ax, "outlier"), X[model.predict(X) == -1])
    assert_array_equal(dots(ax, "support vectors"), X[model.support_])
    assert not outlines(ax, "margin")


def test_a_classifier_that_is_no_svm_has_only_regions(ax):
    plot.decision_boundary(LogisticRegression().fit(X, Y), X, resolution=20, ax=ax)
    assert len(outlines(ax, "region")) == 3
    assert not outlines(ax, "margin")
    assert ax.get_legend_handles_labels()[1] == ["0", "1", "2"]


def test_no_two_classes_share_a_colour(ax):
    points, labels = make_blobs(60, centers=12, random_state=0)
    plot.decision_boundary(SVC().fit(points, labels), points, labels, resolution=20, ax=ax)
    classes = ax.get_legend_handles_labels()[0][:12]
    assert len({tuple(item.get_facecolor()[0]) for item in classes}) == 12


def test_support_vectors_in_a_pipeline_are_in_the_callers_units(ax):
    search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), {"svc__C": [1, 2]}).fit(X, Y)
    plot.decision_boundary(search, X, Y, resolution=20, ax=ax)
    assert_array_equal(dots(ax, "support vectors"), X[search.best_estimator_[-1].support_])
    ax.clear()
    plot.decision_boundary(search, X[::-1], resolution=20, ax=ax)
    assert "support vectors" not in ax.get_legend_handles_labels()[1]


def tick_texts(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_grid_scores_takes_the_best_over_a_third_parameter(ax):
    grid = {"C": [1000.0, 0.1], "epsilon": [0.01, 0.5], "gamma": ["scale", 1, 0.01]}
    search = GridSearchCV(sklearn.svm.SVR(), grid, cv=2).fit(X, Y)
    assert plot.grid_scores(search, ax=ax) is ax
    scores = search.cv_results_["mean_test_score"].reshape(2, 2, 3).max(axis=1)[::-1, ::-1]
    assert_array_equal(ax.images[0].get_array(), scores)
    assert (ax.get_xlabel(), tick_texts(ax.xaxis)) == ("gamma", ["0.01", "1", "scale"])
    assert (ax.get_ylabel(), tick_texts(ax.yaxis)) == ("C", ["0.1", "1000"])
    column, row = ax.patches[0].get_xy()[:4].mean(axis=0).astype(int)
    assert scores[row, column] == search.best_score_


@pytest.mark.parametrize("kind", [SVCCV, SVRCV])
def test_grid_scores_of_our_own_searches(kind, ax):
    Cs, gammas = [0.01, 10.0], [0.01, 0.3, 30.0]
    search = kind(Cs=Cs, gammas=gammas, cv=3).fit(X, Y)
    plot.grid_scores(search, ax=ax)
    results = pd.DataFrame(search.cv_results_)
    scores = results.pivot_table("mean_test_score", "param_C", "param_gamma", aggfunc="max")
    assert_array_equal(ax.images[0].get_array(), scores)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("gamma", "C")
    column, row = ax.patches[0].get_xy()[:4].mean(axis=0).astype(int)
    assert (Cs[row], gammas[column]) == (search.best_params_["C"], search.best_params_["gamma"])


def test_grid_scores_with_one_parameter_and_several_metrics(ax):
    scoring = ["accuracy", "f1_macro"]
    search = GridSearchCV(SVC(), {"C": [0.01, 1]}, scoring=scoring, refit=False).fit(X, Y)
    with pytest.raises(ValueError, match="metric must be one of"):
        plot.grid_scores(search, ax=ax)
    plot.grid_scores(search, metric="f1_macro", ax=ax)
    assert_array_equal(ax.images[0].get_array(), [search.cv_results_["mean_test_f1_macro"]])


def test_grid_scores_leaves_untried_settings_blank(ax):
    grids = [{"kernel": ["linear"], "C": [1]}, {"C": [1, 2], "gamma": [0.5]}]
    plot.grid_scores(GridSearchCV(SVC(), grids).fit(X, Y), x="C", y="gamma", ax=ax)
    assert_array_equal(np.ma.getmaskarray(ax.images[0].get_array()), [[0, 0], [0, 1]])


def test_grid_scores_tells_arrays_and_close_numbers_apart(ax):
    grid = {"alphas": [np.array([1, 0.1]), np.array([9.0, 3])], "tol": [0.001, 0.001001]}
    search = GridSearchCV(LassoCV(cv=2), grid, cv=2).fit(X, Y)
    plot.grid_scores(search, x="tol", ax=ax)
    assert_array_equal(ax.images[0].get_array().ravel(), search.cv_results_["mean_test_score"])
    assert tick_texts(ax.xaxis) == ["0.001", "0.001001"]


def test_a_path_shows_the_weights_and_the_errors():
    X, y = make_d()
    model = ElasticNetCV(l1_ratio=[0.2, 0.9], alphas=7).fit(X, y)
    above, below = plot.regularization_path(model, ax=Figure().subplots(2))
    assert_allclose(above.lines[0].get_xdata(), model.alphas_[1])
    assert_allclose(above.lines[1].get_ydata(), model.coef_path_.toarray()[:, 1])
    assert_allclose(below.lines[0].get_ydata(), model.mse_path_[1].mean(axis=1))
    assert below.lines[-1].get_xdata()[0] == model.alpha_

    model = LogisticRegressionCV(Cs=[1, 0.1, 10]).fit(X, y > 0)
    above, below = plot.regularization_path(model, ax=Figure().subplots(2))
    assert len(above.lines) == 3 + 1
    assert_allclose(below.lines[0].get_ydata(), model.scores_.mean(axis=0)[0, [1, 0, 2]])

    path = lasso_path(X, y, alphas=5)
    (only,) = plot.regularization_path(path, ax=Figure().subplots())
    assert_allclose(only.lines[0].get_ydata(), path[1][0])
    with pytest.raises(ValueError, match="fitted LassoCV"):
        plot.regularization_path(Lasso().fit(X, y))


def test_a_path_of_several_classes_names_each_weights_class(ax):
    model = LogisticRegressionCV(Cs=[0.1, 1], cv=2).fit(X, np.array(["a", "b", "c"])[Y])
    plot.regularization_path(model, ax=ax)
    lines, labels = ax.get_legend_handles_labels()
    assert labels == [f"x{feature}, class {label}" for label in "abc" for feature in (0, 1)]
    assert_allclose(lines[3].get_ydata(), model.coefs_paths_[:, 0, :, 1, 1].mean(axis=0))


def test_a_path_of_one_alpha_is_drawn_as_dots(ax):
    plot.regularization_path(lasso_path(X, Y, alphas=[0.01]), ax=ax)
    assert [line.get_marker() for line in ax.lines] == ["o", "o"]


@pytest.mark.parametrize(
    ("draw", "words"),
    [
        (lambda: plot.trajectory(OBJECTIVE, GradientDescent().minimize(OBJECTIVE)), "record=True"),
        (lambda: plot.trajectory(OBJECTIVE, recorded(), coordinates=(0, 3)), "out of 3"),
        (lambda: plot.trajectory(OBJECTIVE, recorded(), optimum=[0, 0]), "same number"),
        (lambda: plot.trajectory(OBJECTIVE, recorded(), resolution=1), "resolution"),
        (lambda: plot.convergence(SVC()), "fitted estimator"),
        (lambda: plot.convergence(LinearRegression().fit(X, Y)), "no history"),
        (lambda: plot.convergence(recorded(), quantity="time"), "quantity must"),
        (lambda: plot.convergence(recorded(), quantity="optimality", minimum=0), "minimum"),
        (lambda: plot.decision_boundary(SVC(), X), "not fitted"),
        (lambda: plot.decision_boundary(SVC().fit(X, Y), OBJECTIVE.X), "X has 3"),
        (lambda: plot.decision_boundary(SVC().fit(X, Y), X, Y + 1), r"labels \[3\]"),
        (lambda: plot.decision_boundary(LinearRegression().fit(X, Y), X), "neither"),
        (lambda: plot.regularization_path((np.ones(3), np.ones((2, 4, 3)))), "one target"),
        (lambda: plot.grid_scores(GridSearchCV(SVC(), {})), "fitted search"),
        (
            lambda: plot.grid_scores(GridSearchCV(SVC(), {"C": [1]}).fit(X, Y), x="nu"),
            "not searched",
        ),
    ],
)
def test_errors_name_the_cause(draw, words):
    with pytest.raises(ValueError, match=words):
        draw()


def test_matplotlib_is_needed_only_to_draw():
    script = (
        "import sys; sys.modules['matplotlib'] = None\n"
        "from pyoptim import SVC, plot\n"
        "plot.convergence(SVC().fit([[0], [1]], [0, 1]))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert "'plot' extra" in run.stderr.splitlines()[-1]
