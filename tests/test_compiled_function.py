"""Function with a scipy.LowLevelCallable. The Cython example covers one that is really compiled."""

import ctypes

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import LowLevelCallable

from pyoptim import CoordinateDescent, Function, GradientDescent

DOUBLES = ctypes.POINTER(ctypes.c_double)
CENTRE = np.array([1.0, -2.0, 3.0])


def offset(n, x, user_data):
    return np.subtract(x[:n], ctypes.cast(user_data, DOUBLES)[:n])


@ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int, DOUBLES, ctypes.c_void_p)
def value(n, x, user_data):
    found = np.cosh(offset(n, x, user_data)).sum()
    x[0] = np.nan  # the solver's own point must not change
    return found


@ctypes.CFUNCTYPE(None, ctypes.c_int, DOUBLES, DOUBLES, ctypes.c_void_p)
def gradient(n, x, out, user_data):
    np.ctypeslib.as_array(out, (n,))[:] = np.sinh(offset(n, x, user_data))


def compiled(function, **keywords):
    return LowLevelCallable(function, ctypes.c_void_p(CENTRE.ctypes.data), **keywords)


@pytest.mark.parametrize("solver", [GradientDescent(), CoordinateDescent()])
def test_it_takes_the_steps_that_python_callables_take(solver):
    plain = Function(lambda x: np.cosh(x - CENTRE).sum(), lambda x: np.sinh(x - CENTRE))
    result = solver.minimize(Function(compiled(value), compiled(gradient)), np.zeros(3))
    assert result.success
    assert_allclose(result.x, CENTRE, atol=1e-7)
    assert_array_equal(result.x, solver.minimize(plain, np.zeros(3)).x)


@pytest.mark.parametrize("x", ["double const *", "const double *"])
def test_x_may_be_const_and_the_gradient_may_be_python(x):
    function = Function(compiled(value, signature=f"double (int, {x}, void *)"), np.sinh)
    assert function.value(CENTRE) == 3
    assert_array_equal(function.gradient(CENTRE), np.sinh(CENTRE))


def test_another_signature_is_refused_at_once():
    with pytest.raises(ValueError, match=r"value must have the signature 'double \(int, double"):
        Function(compiled(gradient))
    with pytest.raises(ValueError, match="gradient must have the signature 'void"):
        Function(compiled(value), compiled(value))
