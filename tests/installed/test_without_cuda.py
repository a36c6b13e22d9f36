"""The default build has no CUDA back end, and says how to get one."""

import pytest

import pyoptim


def test_a_fit_on_the_card_names_the_build_option():
    with pytest.raises(RuntimeError, match=r"no CUDA back end.*PYOPTIM_CUDA=ON"):
        pyoptim.SVC(device="cuda").fit([[0], [1]], [0, 1])
