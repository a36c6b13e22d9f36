"""Every estimator inside scikit-learn's own, against the same steps taken by hand."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from every_estimator import (
    CLASSIFIERS,
    NAMES,
    SEARCHES,
    data_for,
    every_classifier,
    every_estimator,
    make,
    values,
)
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.metadata_routing import get_routing_for_object

WEIGHTS = np.random.default_rng(1).uniform(0.5, 2, 60)
GROUPS = np.arange(60) % 7
SCORED_SEARCHES = [name for name in SEARCHES if "scoring" in make(name).get_params()]


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def frames_for(name, classes=2):
    X, y = data_for(name, classes=classes)
    index = np.arange(60)[::-1]  # so that picking by label would pick other rows
    y = np.array(["a", "b", "c"])[y] if name in CLASSIFIERS else y
    return pd.DataFrame(X, index, ["p", "q", "r"]), pd.Series(y, index)


def takes_weights_unasked(consumer, method):
    return bool(get_routing_for_object(consumer).consumes(method, ["sample_weight"]))


def weighted(name, **settings):
    return make(name, **settings).set_fit_request(sample_weight=True)


@every_estimator
def test_a_pipeline_routes_weights_and_names(name, routing):
    X, y = frames_for(name)
    scaler = StandardScaler().set_output(transform="pandas").set_fit_request(sample_weight=False)
    pipeline = make_pipeline(scaler, weighted(name)).fit(X, y, sample_weight=WEIGHTS)
    scaled = scaler.transform(X)
    assert_array_equal(
        values(pipeline, X), values(make(name).fit(scaled, y, sample_weight=WEIGHTS), scaled)
    )
    assert list(pipeline[-1].feature_names_in_) == list(X)


@every_estimator
def test_weights_that_were_not_requested_go_as_to_scikit_learns_own(name, routing):
    X, y = frames_for(name)
    pipeline = make_pipeline(make(name))
    assert takes_weights_unasked(Ridge(), "fit")
    wanted = values(make(name).fit(X, y, sample_weight=WEIGHTS), X)
    assert_array_equal(values(pipeline.fit(X, y, sample_weight=WEIGHTS), X), wanted)
    assert name == "OneClassSVM" or takes_weights_unasked(make(name), "score")


@every_estimator
def test_a_grid_search_scores_each_fold(name, routing):
    X, y = frames_for(name)

    def first_value(model, X, y):
        return values(model, X)[0]

    search = GridSearchCV(weighted(name), {"tol": [1e-3, 1e-4]}, scoring=first_value, cv=KFold(2))
    search.fit(X, y, sample_weight=WEIGHTS)
    by_hand = make(name, tol=1e-4).fit(X.iloc[30:], y.iloc[30:], sample_weight=WEIGHTS[30:])
    assert search.cv_results_["split0_test_score"][1] == values(by_hand, X.iloc[:30])[0]


@every_classifier
def test_calibration(name, routing):
    X, y = frames_for(name, classes=3)
    split = np.arange(40), np.arange(40, 60)
    model = CalibratedClassifierCV(weighted(name), cv=[split]).fit(X, y, sample_weight=WEIGHTS)
    by_hand = make(name).fit(X.iloc[:40], y.iloc[:40], sample_weight=WEIGHTS[:40])
    assert_array_equal(values(model.calibrated_classifiers_[0].estimator, X), values(by_hand, X))
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert model.score(X, y) > 0.5


@every_classifier
def test_one_against_the_rest(name, routing):
    X, y = frames_for(name, classes=3)
    model = OneVsRestClassifier(weighted(name, nu=0.3)).fit(X, y, sample_weight=WEIGHTS)
    by_hand = [
        values(make(name, nu=0.3).fit(X, y == label, sample_weight=WEIGHTS), X) for label in "abc"
    ]
    assert_array_equal(model.decision_function(X).T, by_hand)


@every_classifier
def test_bagging(name):
    X, y = frames_for(name)
    bag = BaggingClassifier(make(name), 3, random_state=0).fit(X, y)
    for member, rows in zip(bag.estimators_, bag.estimators_samples_, strict=True):
        by_hand = clone(member).fit(
            X.to_numpy(), y == "b", sample_weight=np.bincount(rows, minlength=60)
        )
        assert_array_equal(values(member, X.to_numpy()), values(by_hand, X.to_numpy()))
    assert bag.score(X, y) > 0.7


@pytest.mark.parametrize("name", [name for name in NAMES if name != "OneClassSVM"])
def test_feature_elimination_drops_the_noise(name, routing):
    X, y = frames_for(name)
    wanted = ["p"] if name in CLASSIFIERS else ["p", "r"]
    selector = RFE(weighted(name, kernel="linear"), n_features_to_select=len(wanted))
    assert list(selector.fit(X, y, sample_weight=WEIGHTS).get_feature_names_out()) == wanted


def fold_scores(search):
    if hasattr(search, "cv_results_"):
        return search.cv_results_["mean_test_score"]
    return search.scores_ if hasattr(search, "scores_") else search.mse_path_


@pytest.mark.parametrize("name", SEARCHES)
def test_groups_reach_the_splitter_of_a_search(name):
    X, y = frames_for(name)
    wanted = fold_scores(
        make(name, cv=list(GroupKFold(3).split(X, y, GROUPS))).fit(X, y, sample_weight=WEIGHTS)
    )
    direct = make(name, cv=GroupKFold(3)).fit(X, y, WEIGHTS, GROUPS)
    assert_array_equal(fold_scores(direct), wanted)
    with sklearn.config_context(enable_metadata_routing=True):
        for alias in ("groups", "patients"):
            search = weighted(name, cv=GroupKFold(3).set_split_request(groups=alias))
            everything = [(np.arange(60), np.arange(60))]
            metadata = {"sample_weight": WEIGHTS, alias: GROUPS}
            outer = cross_validate(
                make_pipeline(search),
                X,
                y,
                cv=everything,
                scoring=lambda *_: 0,
                params=metadata,
                return_estimator=True,
            )
            assert_array_equal(fold_scores(outer["estimator"][0][-1]), wanted)
        with pytest.raises(TypeError, match="groups"):
            make(name).fit(X, y, groups=GROUPS)
    with pytest.raises(TypeError, match="enable_metadata_routing"):
        make(name).fit(X, y, patients=GROUPS)


@pytest.mark.parametrize("name", SCORED_SEARCHES)
def test_the_scorer_of_a_search_gets_what_it_asks_for(name, routing):
    X, y = frames_for(name)

    def total(truth, predicted, sample_weight=None):
        return -1 if sample_weight is None else np.sum(sample_weight)

    for request, wanted in [(True, WEIGHTS.sum()), (False, -3), ("costs", GROUPS.sum())]:
        scorer = make_scorer(total).set_score_request(sample_weight=request)
        extra = {"costs": pd.Series(GROUPS, X.index)} if request == "costs" else {}
        search = make(name, scoring=scorer).fit(X, y, WEIGHTS, **extra)
        assert 3 * fold_scores(search).mean() == pytest.approx(wanted)
        assert search.score(X, y, WEIGHTS, **extra) == pytest.approx(max(wanted, -1))
    search = make(name, scoring=make_scorer(total))
    assert 3 * fold_scores(search.fit(X, y, WEIGHTS)).mean() == pytest.approx(WEIGHTS.sum())
