"""The demo, the benchmark command and the docs' examples, as a user runs them."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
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


@pytest.mark.parametrize("page", ["README.md", "docs/kernel-svm.md", "docs/linear-classifiers.md"])
def test_the_examples_of_a_page_run(page):
    code = "".join(re.findall(r"(?s)```python\n(.*?)```", (ROOT / page).read_text()))
    assert run("-W", "error", "-c", code).strip()
