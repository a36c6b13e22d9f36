"""The examples that draw, run as a user would run them."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from sklearn.datasets import make_regression

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def table_of(tmp_path, monkeypatch, capsys):
    """Run an example, check its picture, and return the numbers that it prints, row by row."""

    def run(name):
        picture = tmp_path / "picture.png"
        monkeypatch.setattr(sys, "argv", [name, str(picture)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        assert pyplot.imread(picture).std() > 0.05
        rows = capsys.readouterr().out.splitlines()[1:]
        return np.array([re.split(r"\s{2,}", row)[1:] for row in rows], dtype=float)

    pyplot.switch_backend("agg")
    yield run
    pyplot.close("all")


def test_descent_methods(table_of):
    table = table_of("descent_methods.py")
    X, y = make_regression(n_samples=100, n_features=2, noise=0.1, random_state=0)
    assert_allclose(table[:2, :2], [np.linalg.lstsq(X, y, rcond=None)[0]] * 2, atol=1e-4)
    assert_allclose(table[2:, :2], table[:2, :2], atol=1)


def test_lasso_methods(table_of):
    *subgradient, coordinate = table_of("lasso_methods.py")
    assert coordinate[1] == 0
    for row in subgradient:
        assert row[1] != 0
        assert 0 < row[2] - coordinate[2] < 0.1


def test_smo_pair_rules(table_of):
    steps, objectives, violations = table_of("smo_pair_rules.py").T
    assert_allclose(objectives, objectives[0], rtol=1e-5)
    assert violations.max() <= 1e-3
    assert steps[0] < steps[-1]
