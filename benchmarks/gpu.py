"""Time the kernel SVMs on the GPU beside all of this machine's cores, as Markdown tables."""

import argparse
import ctypes
import json
import os
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import kernel_data
import numpy as np
from sklearn.base import clone
from timing import best_seconds, print_header, print_row

import pyoptim
from pyoptim import _core

QUERIES = 50_000
WARM_UP_ROWS = 4000
SLAB_VALUES = 2**30

Record = dict[str, Any]


class Workload(NamedTuple):
    """An estimator, and the shape of its data."""

    estimator: Any
    rows: int
    features: int
    classes: int = 2


WORKLOADS = {
    "tall": Workload(pyoptim.SVC(), 500_000, 50),
    "wide": Workload(pyoptim.SVC(), 100_000, 784),
    "classes": Workload(pyoptim.SVC(), 250_000, 100, 10),
    "search": Workload(pyoptim.SVCCV(Cs=[0.3, 1, 3], gammas=[0.005, 0.01, 0.02]), 80_000, 50),
}


def card_name() -> str:
    """Ask the driver for the name of the first visible card."""
    driver, name = ctypes.CDLL("libcuda.so.1"), ctypes.create_string_buffer(256)
    card = ctypes.c_int()
    driver.cuInit(0)
    driver.cuDeviceGet(ctypes.byref(card), 0)
    driver.cuDeviceGetName(name, len(name), card)
    return name.value.decode()


def seconds_of(call: Callable[[], Any]) -> float:
    """Time one call."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def measure(model: Any, X: Any, y: Any) -> Record:
    """Time one fit and one prediction, after a small one of each."""
    model.fit(X[:WARM_UP_ROWS], y[:WARM_UP_ROWS]).predict(X[:WARM_UP_ROWS])
    return {
        "fit": seconds_of(partial(model.fit, X, y)),
        "predict": seconds_of(partial(model.predict, X[:QUERIES])),
        "support_vectors": len(model.support_),
        "optimality": model.result_.optimality,
        "objective": model.result_.fun,
        "iterations": int(model.result_.nit),
        "chosen": getattr(model, "best_params_", None),
    }


def product_seconds(X: Any, support: Any) -> float:
    """Time cuBLAS on the float32 product of all rows with the support vectors, in slabs."""
    os.environ["CUPY_TF32"] = "0"
    cupy = import_module("cupy")
    rows = cupy.asarray(X.astype(np.float32))
    # cuBLAS is fastest on whole tiles, so the time is scaled from a round number of columns.
    columns = -(-len(support) // 128) * 128
    vectors = rows[cupy.asarray(np.resize(support, columns))]
    height = min(SLAB_VALUES // columns // 256 * 256, len(X))
    out = cupy.empty((height, columns), np.float32)

    def multiply() -> None:
        for start in range(0, len(X), height):
            slab = rows[start : start + height]
            cupy.dot(slab, vectors.T, out=out[: len(slab)])
        cupy.cuda.Device().synchronize()

    multiply()
    return best_seconds(multiply) * len(support) / columns


def run(workload: Workload, devices: list[str], scale: float) -> Record:
    """Measure one workload on each device."""
    rows = round(scale * workload.rows)
    X, y = kernel_data.noisy_clusters(rows, workload.features, workload.classes)
    record: Record = {"rows": rows, "features": workload.features, "classes": workload.classes}
    for device in devices:
        model = clone(workload.estimator).set_params(device=device)
        record[device] = measure(model, X, y)
    if workload.classes == 2 and isinstance(model, pyoptim.SVC) and find_spec("cupy"):
        record["product"] = product_seconds(X, model.support_)
        import_module("cupy").get_default_memory_pool().free_all_blocks()
    return record


def timing_cells(record: Record, phase: str) -> list[str]:
    """Return the CPU's seconds, the card's, and their ratio."""
    card = record["cuda"][phase]
    if "cpu" not in record:
        return ["", f"{card:.3f}", ""]
    cpu = record["cpu"][phase]
    return [f"{cpu:.2f}", f"{card:.3f}", f"{cpu / card:.1f}x"]


def fit_cells(record: Record) -> list[str]:
    """Return a row of the table of fits."""
    card, cpu, product = record["cuda"], record.get("cpu"), record.get("product")
    return [
        f"{record['rows']:,} x {record['features']:,}",
        f"{card['support_vectors']:,}",
        *timing_cells(record, "fit"),
        f"{product:.3f}" if product else "",
        f"{card['fit'] / product:.1f}" if product else "",
        f"{card['optimality']:.1e}",
        f"{abs(card['objective'] / cpu['objective'] - 1):.0e}" if cpu else "",
    ]


def main() -> None:
    """Print the workloads that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"of {', '.join(WORKLOADS)}; by default all")
    parser.add_argument("--no-cpu", action="store_true", help="time only the GPU")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the rows")
    parser.add_argument("--json", type=Path, help="a file for every measurement")
    given = parser.parse_args()
    if unknown := set(given.workloads) - WORKLOADS.keys():
        parser.error(f"unknown workloads: {', '.join(sorted(unknown))}")
    if obstacle := _core.cuda_obstacle():
        parser.exit(1, f"{obstacle}\n")

    records: dict[str, Record] = {}
    report = {"card": card_name(), "cores": _core.available_cores(), "workloads": records}
    print(f"{report['card']} against {report['cores']} cores ({_core.active_instruction_set()})")
    if not find_spec("cupy"):
        print("Install CuPy for the cuBLAS columns.")
    timings = "CPU, s", "GPU, s", "speed-up"
    yardstick = "cuBLAS product, s", "fit / product"
    print_header("fit", "shape", "support vectors", *timings, *yardstick, "KKT", "objective gap")
    for name in given.workloads or WORKLOADS:
        devices = ["cuda"] if given.no_cpu else ["cpu", "cuda"]
        records[name] = run(WORKLOADS[name], devices, given.scale)
        print_row([name, *fit_cells(records[name])])
        if given.json:
            given.json.write_text(json.dumps(report, indent=1))
    print_header("prediction", "rows", *timings)
    for name, record in records.items():
        print_row([name, f"{min(QUERIES, record['rows']):,}", *timing_cells(record, "predict")])


if __name__ == "__main__":
    main()
