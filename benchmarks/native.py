"""The same work through Python, C++ and C, and one-row prediction beside LIBSVM.

It needs an installed pyoptim, CMake and the `bench` extra. The native callers are in native/.
"""

import argparse
import ctypes
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np
from kernel_data import CLASSIFICATION, Data, clusters, friedman
from timing import best_seconds, print_header, print_row

import pyoptim

Timed = tuple[float, float, Any]

LARGE: dict[str, Callable[[], Data]] = {
    "SVC": lambda: clusters(30_000, 30, 2),
    "SVR": lambda: friedman(30_000, 10),
    "LogisticRegression": lambda: clusters(300_000, 100, 2),
    "LinearRegression": lambda: friedman(400_000, 100),
}
ONE_ROW: dict[str, tuple[Any, Callable[[], Data]]] = {
    "cancer": (pyoptim.SVC(), CLASSIFICATION["cancer"]),
    "cancer, linear": (pyoptim.SVC(kernel="linear"), CLASSIFICATION["cancer"]),
    "digits": (pyoptim.SVC(), CLASSIFICATION["digits"]),
    "narrow": (pyoptim.SVC(), lambda: clusters(10_000, 4, 2)),
    "wide": (pyoptim.SVC(), lambda: clusters(2_000, 500, 2)),
    "friedman": (pyoptim.SVR(), lambda: friedman(5_000, 10)),
}


def build(folder: Path) -> None:
    """Compile the native callers against the installed library."""
    source = Path(__file__).with_suffix("")
    options = ["-DCMAKE_BUILD_TYPE=Release", f"-Dpyoptim_DIR={pyoptim.get_cmake_dir()}"]
    subprocess.check_output(["cmake", "-S", source, "-B", folder, *options])
    subprocess.check_output(["cmake", "--build", folder])


def timed(
    fit: Callable[[], Any],
    predict: Callable[[Any], Any],
    free: Callable[[Any], Any] = lambda _: None,
) -> Timed:
    """Return the seconds to fit and to predict, and the predictions."""
    start = time.perf_counter()
    model = fit()
    seconds = time.perf_counter() - start
    result = seconds, best_seconds(lambda: predict(model), budget=0.12), predict(model)
    free(model)
    return result


def through_python(name: str, X: Any, y: Any) -> Timed:
    """Time the estimator of that name."""
    return timed(lambda: getattr(pyoptim, name)().fit(X, y), lambda model: model.predict(X))


def through_native(callers: ctypes.CDLL, language: str, name: str, X: Any, y: Any) -> Timed:
    """Time the functions of native/from_c.c or native/from_cpp.cpp."""
    fit, predict, free = (callers[f"{language}_{verb}"] for verb in ("fit", "predict", "free"))
    fit.restype = ctypes.c_void_p
    matrix = X.ctypes, *map(ctypes.c_int64, X.shape)

    def apply(model: ctypes.c_void_p) -> Any:
        out = np.empty(len(X))
        predict(model, *matrix, out.ctypes)
        return out

    return timed(lambda: ctypes.c_void_p(fit(name.encode(), *matrix, y.ctypes)), apply, free)


def compare_languages(folder: Path, names: list[str], repeats: int) -> None:
    """Print the best of several turns for each language. All must predict the same."""
    callers = ctypes.CDLL(str(folder / "libcallers.so"))
    print_header("estimator", "data", "step", "Python, ms", "C++, ms", "C, ms", "spread")
    for name in names:
        X, y = (np.ascontiguousarray(part, float) for part in LARGE[name]())
        seconds = []
        for _ in range(repeats):
            turn = [through_python(name, X, y)]
            turn += [through_native(callers, language, name, X, y) for language in ("cpp", "c")]
            for *_, found in turn[1:]:
                np.testing.assert_array_equal(found, turn[0][2])
            seconds.append([result[:2] for result in turn])
        for step, best in zip(("fit", "predict"), np.min(seconds, axis=0).T, strict=True):
            times = (f"{1e3 * value:.1f}" for value in best)
            spread = f"{best.max() / best.min() - 1:.1%}"
            print_row([name, "{} x {}".format(*X.shape), step, *times, spread])


def compare_one_row(folder: Path) -> None:
    """Print the time for one row from C++, and LIBSVM's from the same model file."""
    files = distribution("libsvm-official").files or []
    libsvm = next(file.locate() for file in files if file.match("libsvm/clib*.so"))
    print_header(
        "data", "support vectors", "pyoptim, µs", "LIBSVM, µs", "ratio", "allocations", "differing"
    )
    for name, (model, load) in ONE_ROW.items():
        X, y = load()
        pyoptim.save_libsvm_model(model.fit(X, y), folder / "model")
        X[:300].tofile(folder / "rows")
        printed = subprocess.check_output(
            [folder / "one_row", str(libsvm), folder / "model", folder / "rows", str(X.shape[1])],
            env=os.environ | {"OMP_NUM_THREADS": "1"},  # one core each
        )
        ours, theirs, allocations, differing = map(float, printed.split())
        size = "{} x {}".format(*model.support_vectors_.shape)
        times = f"{1e6 * ours:.2f}", f"{1e6 * theirs:.2f}", f"{theirs / ours:.1f}"
        print_row([name, size, *times, int(allocations), int(differing)])


def main() -> None:
    """Run the comparisons that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(LARGE)} and one-row")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--build", type=Path, help="a folder to keep the compiled callers in")
    arguments = parser.parse_args()
    parts = arguments.parts or [*LARGE, "one-row"]
    if unknown := set(parts) - {*LARGE, "one-row"}:
        parser.error(f"unknown parts: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.build or Path(scratch)).resolve()
        build(folder)
        if names := [name for name in LARGE if name in parts]:
            compare_languages(folder, names, arguments.repeats)
        if "one-row" in parts:
            compare_one_row(folder)


if __name__ == "__main__":
    main()
