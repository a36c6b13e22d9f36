"""Prints how fits end under caps on address space. Each runs in a fork, so a crash is an answer."""

import json
import os
import re
import resource
import sys
from pathlib import Path

import numpy as np
from every_estimator import NAMES, data_for, make, values

MEGABYTE = 2**20
LIMITS = resource.getrlimit(resource.RLIMIT_AS)
ENDS = ["fitted", "MemoryError", "wrong", "another error"]


def cap(room):
    used = 1024 * int(re.search(r"VmSize:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    resource.setrlimit(resource.RLIMIT_AS, (used + room, LIMITS[1]))


def lift_cap():
    """It must itself need no memory."""
    resource.setrlimit(resource.RLIMIT_AS, LIMITS)


def end_of(model, X, y, room):
    """A fit must give what it gives without a cap, and a failure must keep the model before."""
    few = X[:60]
    before = values(model.fit(few, y[:60]), few)
    cap(int(room * MEGABYTE))
    try:
        model.fit(X, y)
    except MemoryError:
        lift_cap()
        return "MemoryError" if np.array_equal(values(model, few), before) else "wrong"
    lift_cap()
    capped = values(model, few)
    return "fitted" if np.array_equal(values(model.fit(X, y), few), capped) else "wrong"


def in_a_fork(*arguments):
    if (child := os.fork()) == 0:
        try:
            os._exit(ENDS.index(end_of(*arguments)))
        except Exception as error:
            print(repr(error), file=sys.stderr, flush=True)
            os._exit(ENDS.index("another error"))
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return ENDS[code] if 0 <= code < len(ENDS) else f"crashed with {code}"


if __name__ == "__main__":
    ends = {}
    for name in NAMES:
        X, y = data_for(name, 700, 150)
        ends[name] = [in_a_fork(make(name, n_jobs=2), X, y, room) for room in (0, 1, 4, 9, 11)]
    # Its kernel rows take 100 MB.
    X, y = data_for("SVC", 5000, 150)
    ends["cache"] = [
        in_a_fork(make("SVC", n_jobs=1, cache_size=4000), X, y, room) for room in (40, 100)
    ]
    print(json.dumps(ends))
