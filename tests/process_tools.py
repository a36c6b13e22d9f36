"""Peak memory in a process of its own, and Ctrl-C in this one."""

import os
import signal
import subprocess
import sys
import threading

import pytest

reads_proc = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

SCRIPT = """
import pathlib, re, numpy as np, scipy.sparse as sp
from pyoptim import SVC
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
rng = np.random.default_rng(0)
{setup}
pathlib.Path("/proc/self/clear_refs").write_text("5")
before = peak()
{work}
print((peak() - before) / 1024)
"""


def megabytes(setup, work):
    script = SCRIPT.format(setup=setup, work=work)
    return float(subprocess.check_output([sys.executable, "-c", script], timeout=300))


def interrupted(call):
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        timer.cancel()
