"""Densities with known answers, as machine code."""

import functools
from types import SimpleNamespace

import numba
import numpy as np
import pytest

from credibly.backends.native import NativeDensity

POINTER = numba.types.CPointer(numba.float64)


def normal_code(x, gradient, context, scratch):
    """Context: dimension, means, then the inverse of a covariance factor."""
    size, value = int(context[0]), 0.0
    for j in range(size):
        gradient[j] = 0.0
    for i in range(size):
        z, row = 0.0, 1 + size * (i + 1)
        for j in range(size):
            z += context[row + j] * (x[j] - context[1 + j])
        for j in range(size):
            gradient[j] -= context[row + j] * z
        value -= z * z / 2
    return value


def log_gamma_code(x, gradient, context, scratch):
    value = 0.0
    for i in range(int(context[0])):
        gradient[i] = context[1] - np.exp(x[i])
        value += context[1] * x[i] - np.exp(x[i])
    return value


def walled_code(x, gradient, context, scratch):
    """A standard normal above -1, and the context's value below."""
    gradient[0] = -x[0]
    return -(x[0] ** 2) / 2 if x[0] > -1 else context[0]


def sloped_code(x, gradient, context, scratch):
    gradient[0] = context[0]
    return context[0] * x[0]


@functools.cache
def machine_code(function):
    return numba.cfunc(numba.float64(POINTER, POINTER, POINTER, POINTER))(function)


def native(function, dimension, *parts):
    context = np.concatenate([np.ravel(part) for part in parts]).astype(float)
    return NativeDensity(machine_code(function).address, context.ctypes.data, dimension, 0, context)


@pytest.fixture(scope="session")
def densities():
    def normal(factor, mean=0.0):
        size = len(factor)
        return native(normal_code, size, size, np.zeros(size) + mean, np.linalg.inv(factor))

    return SimpleNamespace(
        normal=normal,
        log_gamma=lambda size, shape: native(log_gamma_code, size, size, shape),
        walled=lambda beyond: native(walled_code, 1, beyond),
        sloped=lambda slope: native(sloped_code, 1, slope),
    )


@pytest.fixture(scope="session")
def correlated():
    """Make a covariance factor with random axes and the given sds along them."""

    def factor(sds):
        return np.linalg.qr(np.random.default_rng(0).normal(size=(len(sds), len(sds))))[0] * sds

    return factor
