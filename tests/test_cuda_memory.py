"""A card whose memory is full. Nothing else should use the card meanwhile."""

import subprocess
import sys

import pytest

from pyoptim import _core

pytestmark = pytest.mark.skipif(bool(_core.cuda_obstacle()), reason=_core.cuda_obstacle())

SCRIPT = """
from ctypes import CDLL, byref, c_int, c_size_t, c_uint64, c_void_p
import numpy as np
from pyoptim import SVC

driver = CDLL("libcuda.so.1")

def call(name, *arguments):
    status = driver[name](*arguments)
    assert status == 0, (name, status)

def free_bytes():
    free, total = c_size_t(), c_size_t()
    call("cuMemGetInfo_v2", byref(free), byref(total))
    return free.value

rng = np.random.default_rng(0)
small = rng.standard_normal((2000, 10))
large = np.tile(rng.standard_normal((1000, 1000), "f4"), (250, 1))  # 1 GB
model = SVC(gamma=0.01, device="cuda")
before = model.fit(small, small[:, 0] > 0).decision_function(small)

card, context, blocks = c_int(), c_void_p(), []
call("cuInit", 0)
call("cuDeviceGet", byref(card), 0)
call("cuDevicePrimaryCtxRetain", byref(context), card)
call("cuCtxSetCurrent", context)
while (spare := free_bytes() - (300 << 20)) > 32 << 20:
    blocks.append(c_uint64())
    call("cuMemAlloc_v2", byref(blocks[-1]), c_size_t(min(spare, 4 << 30)))

try:
    model.set_params(max_time=20).fit(large, large[:, 0] > 0)
except MemoryError as error:
    print(error)
else:
    raise SystemExit("The fit found room.")
assert np.array_equal(model.decision_function(small), before)
assert np.array_equal(model.fit(small, small[:, 0] > 0).decision_function(small), before)

for block in blocks:
    call("cuMemFree_v2", block)
assert model.fit(large, large[:, 0] > 0).result_.success
"""


def test_a_full_card_raises_memory_error_and_later_fits_work():
    message = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True, timeout=300)
    assert "memory" in message
