"""The examples' three projects and the docs' programs, built against an installed wheel."""

import importlib
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import LowLevelCallable
from sklearn.datasets import load_digits

import pyoptim

ROOT = Path(__file__).parents[2]
PACKAGE = Path(pyoptim.get_include()).parent
HEADERS = PACKAGE / "include" / "pyoptim"
X, Y = load_digits(return_X_y=True)
X, Y = np.ascontiguousarray(X), Y * 1.0


def run(*command, **keywords):
    return subprocess.check_output(list(map(str, command)), text=True, timeout=600, **keywords)


def copy_of(example, factory):
    return shutil.copytree(ROOT / "examples" / example, factory.mktemp(example) / "source")


def build(example, factory):
    source = copy_of(example, factory)
    run("cmake", "-S", source, "-B", source / "build", f"-Dpyoptim_DIR={pyoptim.get_cmake_dir()}")
    run("cmake", "--build", source / "build")
    return source / "build"


def test_the_cpp_project(tmp_path_factory):
    tour = build("cpp", tmp_path_factory) / "tour"
    printed = dict(re.findall(r"(?m)^([a-z ]+): (.*)", run(tour)))
    assert printed["rbf accuracy"] == printed["own kernel accuracy"] == "1"
    assert int(printed["rounds seen"]) >= 3
    assert printed["minimum"] == "1 1"
    assert printed["endless run"] == "cancelled"
    assert "libpython" not in run("ldd", tour)


@pytest.fixture(scope="module")
def predict(tmp_path_factory):
    return build("c", tmp_path_factory) / "predict"


@pytest.mark.parametrize(
    "model",
    [pyoptim.SVC(), pyoptim.NuSVC(probability=True), pyoptim.SVR(), pyoptim.OneClassSVM()],
    ids=repr,
)
def test_the_c_project_predicts_as_the_python_model_did(model, predict, tmp_path):
    pyoptim.save_libsvm_model(model.fit(X[::2], Y[::2]), tmp_path / "model")
    rows = io.StringIO()
    np.savetxt(rows, X)
    printed = run(predict, tmp_path / "model", X.shape[1], input=rows.getvalue())
    assert_array_equal(np.array(printed.split(), float), model.predict(X))


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    target = tmp_path_factory.mktemp("site")
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-build-isolation"]
    run(*install, "--target", target, copy_of("cython", tmp_path_factory))
    (target / "pyoptim").symlink_to(PACKAGE)  # side by side, as in site-packages
    run(sys.executable, "-c", "import compiled", cwd=target)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(target)
        return importlib.import_module("compiled")


def test_the_cython_project_trains_and_minimises(compiled):
    found = compiled.classify(X[:900], Y[:900], X, 10)
    assert_array_equal(found, pyoptim.SVC(C=10).fit(X[:900], Y[:900]).predict(X))
    with pytest.raises(ValueError, match="C must"):
        compiled.classify(X, Y, X, -1)
    x = np.zeros(3)
    assert compiled.descend(x)
    assert_allclose(x, 1, atol=1e-6)


def test_a_compiled_objective_needs_no_python_in_the_loop(compiled):
    parts = (LowLevelCallable.from_cython(compiled, name) for name in ("valley", "valley_gradient"))
    function = pyoptim.Function(*parts)

    def python_calls(steps):
        events = []
        solver = pyoptim.GradientDescent(step=1e-4, tol=0, max_iter=steps)
        sys.setprofile(lambda *event: events.append(event[1]))
        try:
            assert solver.minimize(function, np.zeros(3)).nit == steps
        finally:
            sys.setprofile(None)
        return len(events)

    assert python_calls(10) >= python_calls(100_000)
    assert_allclose(pyoptim.GradientDescent().minimize(function, np.zeros(3)).x, 1, atol=1e-6)


@pytest.mark.parametrize(("language", "compiler"), [("cpp", "c++ -std=c++20"), ("c", "cc")])
def test_the_programs_in_the_docs_run_without_cmake(language, compiler, tmp_path):
    source = tmp_path / f"main.{language}"
    page = (ROOT / "docs/native.md").read_text()
    source.write_text(re.search(rf"(?s)```{language}\n(.*?)```", page)[1])
    library = PACKAGE / "lib"
    flags = [f"-I{pyoptim.get_include()}", f"-L{library}", f"-Wl,-rpath,{library}", "-lpyoptim"]
    run(*compiler.split(), "-Wall", "-Wextra", "-Werror", source, *flags, cwd=tmp_path)
    assert run(tmp_path / "a.out", cwd=tmp_path).split()[-4:] == ["0", "1", "1", "0"]


def test_each_header_stands_alone_and_needs_only_the_standard_library():
    headers = sorted(HEADERS.iterdir())
    compiler = os.environ.get("CXX", "c++")
    run(compiler, "-std=c++20", "-fsyntax-only", f"-I{HEADERS.parent}", "-w", "-xc++", *headers)
    for header in headers:
        for name in re.findall(r"#include <(.*)>", header.read_text()):
            assert re.fullmatch(r"[a-z_]+|stdint\.h", name), header


def test_the_pxd_declares_all_of_the_c_header():
    def names(path):
        return set(re.findall(r"(?i)\bpyoptim_\w+", path.read_text()))

    assert names(PACKAGE / "__init__.pxd") == names(HEADERS / "c_api.h") - {"PYOPTIM_C_API_H"}


def test_the_wheel_holds_types_and_one_copy_of_the_core():
    assert (PACKAGE / "py.typed").exists()
    assert (PACKAGE / "_core" / "__init__.pyi").exists()
    files = [path for path in PACKAGE.parent.glob("pyoptim*/**/*") if path.is_file()]
    message = b"one-vs-one pairs; the limit is"
    assert [path.name for path in files if message in path.read_bytes()] == ["libpyoptim.so"]
    exported = run("nm", "--dynamic", "--defined-only", PACKAGE / "lib" / "libpyoptim.so")
    assert all(re.search(r" (_Z[A-Z]+7)?pyoptim", line) for line in exported.splitlines())
