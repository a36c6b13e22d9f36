"""The demo and the benchmark commands, as a user runs them."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import dump_svmlight_file
from svm_truth import blobs

ROOT = Path(__file__).parent.parent


def run(*arguments):
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True, timeout=300)


def test_the_demo_prints_both_libraries():
    rows = re.findall(
        r"(?m)^(pyoptim|scikit-learn) +(0\.\d+) +(\S+)", run(ROOT / "examples/demo.py")
    )
    assert [name for name, _, _ in rows] == ["pyoptim", "scikit-learn"]
    assert all(float(accuracy) > 0.98 for _, accuracy, _ in rows)
    assert float(rows[0][2]) <= 1e-3


def test_the_benchmark_reads_a_users_files(tmp_path):
    X, y = blobs(80, 3)
    pd.DataFrame(X).assign(label=np.array(["no", "yes"])[y]).to_csv(tmp_path / "a.csv", index=False)
    dump_svmlight_file(X, y, str(tmp_path / "b.txt"))
    printed = run(ROOT / "benchmarks/kernel_svm.py", tmp_path / "a.csv", tmp_path / "b.txt")
    assert printed.count("| 80 x 3 |") == 2


def test_the_survey_compares_at_equal_accuracy(tmp_path):
    globs = "SVR.fit/tiny", "LinearSVC.fit/tiny", "Newton.fit/tiny", "SGD*.partial_fit/tiny*"
    command = [sys.executable, ROOT / "benchmarks/survey.py", *globs, "--json", tmp_path / "a.json"]
    # Its exit status depends on timings.
    subprocess.run([*command, "--budget", "0"], timeout=300, check=False)
    records = json.loads((tmp_path / "a.json").read_text())
    assert len(records) == len(globs)
    for record in records:
        assert "failure" not in record["pyoptim"]
        assert record["ratio"] > 0


def test_the_chart_gives_each_familys_geometric_mean(tmp_path):
    page = "| problem | fit |\n| --- | --- |\n| svc/a | 2.0x |\n| svc/b | over 18.0x |\n"
    (tmp_path / "page.md").write_text(page)
    run(ROOT / "benchmarks/chart.py", tmp_path / "page.md", tmp_path / "chart.svg")
    assert {"svc", "6.0x"} <= set(
        re.findall(">([^<]+)</text", (tmp_path / "chart.svg").read_text())
    )
