"""A search's result speaks for its folds as well as for its refit."""

import pytest
from every_estimator import SEARCHES, data_for, make
from sklearn.exceptions import ConvergenceWarning


@pytest.mark.parametrize("name", SEARCHES)
def test_folds_that_are_cut_short_fail_the_search(name):
    X, y = data_for(name, 60, 4, 2, 0)
    with pytest.warns(ConvergenceWarning) as caught:
        result = make(name, max_time=1e-9).fit(X, y).result_
    assert (result.success, result.status) == (False, 2)
    assert result.message in [str(warning.message) for warning in caught]


@pytest.mark.parametrize("name", ["LassoCV", "LogisticRegressionCV"])
def test_folds_that_end_as_planned_do_not_warn(name):
    assert make(name, tol=0).fit(*data_for(name, 60, 4, 2, 0)).result_.status == 7
