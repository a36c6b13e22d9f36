"""Fits in a process whose address space is capped."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from every_estimator import every_estimator

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(scope="module")
def ends():
    script = Path(__file__).with_name("capped_fits.py")
    # Otherwise malloc keeps spare address space from before the cap.
    settings = {**os.environ, "MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "65536"}
    return json.loads(subprocess.check_output([sys.executable, script], timeout=300, env=settings))


@every_estimator
def test_a_fit_gives_the_same_model_or_a_memory_error(name, ends):
    assert set(ends[name]) <= {"fitted", "MemoryError"}


def test_the_tightest_cap_is_felt(ends):
    assert ends["SVC"][0] == "MemoryError"


def test_the_kernel_cache_makes_do_with_what_there_is(ends):
    assert ends["cache"] == ["fitted", "fitted"]
