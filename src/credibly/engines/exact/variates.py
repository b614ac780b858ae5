"""Gamma, beta and Student-t variates from normal scores.

Inverting a CDF at every point is slow, so each quantile function is tabulated, on a scale on which
it is nearly a line: log, logit or arcsinh.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from credibly._types import Bools, Floats
from credibly.engines.exact.laws import either, special, student_point

TABLE_ERROR = 1e-6
"""A bound on what interpolation costs, as a share of the spread."""
TINY = float(np.finfo(np.float64).tiny)
# No proposal puts weight that matters past this score, and this step keeps to the bound above.
_REACH, _STEP = 12.0, 1 / 16
# Below this shape, the quantiles underflow inside the table's reach.
_SMALLEST_SHAPE = 0.25


def gamma(shape: float, scores: Floats) -> Floats:
    return np.exp(_interpolated(_log_gamma, (shape,), scores))


def beta(a: float, b: float, scores: Floats) -> Floats:
    return np.asarray(special().expit(_interpolated(_logit_beta, (a, b), scores)))


def student(df: float, scores: Floats) -> Floats:
    return np.sinh(_interpolated(_arcsinh_student, (df / 2,), scores))


def _interpolated(exact: Callable[..., Floats], shapes: tuple[float, ...], z: Floats) -> Floats:
    if min(shapes) < _SMALLEST_SHAPE:
        return exact(z, *shapes)
    cubics = _table(exact, shapes)
    place = (np.clip(z, -_REACH, _REACH) + _REACH) / _STEP
    cell = place.astype(np.intp)
    place -= cell
    result: Floats = cubics[0].take(cell)
    for coefficients in cubics[1:]:
        result *= place
        result += coefficients.take(cell)
    return result


@lru_cache(maxsize=256)
def _table(exact: Callable[..., Floats], shapes: tuple[float, ...]) -> Floats:
    """For each cell, the cubic through its ends and their neighbours, highest power first."""
    steps = round(_REACH / _STEP)
    values = exact(np.arange(-steps - 1, steps + 3) * _STEP, *shapes)
    before, left, right, after = values[:-3], values[1:-2], values[2:-1], values[3:]
    square = (before + right) / 2 - left
    cube = (after - before) / 6 + (left - right) / 2
    return np.array([cube, square, right - left - square - cube, left])


def _log_inverse(name: str, upper: Bools, z: Floats, *shapes: float) -> Floats:
    inverses = getattr(special(), f"{name}cinv"), getattr(special(), f"{name}inv")
    nearer = special().ndtr(-np.abs(z))
    return np.log(np.fmax(either(upper, *inverses, *map(np.array, shapes), nearer), TINY))


def _log_gamma(z: Floats, shape: float) -> Floats:
    return _log_inverse("gammainc", z > 0, z, shape)


def _logit_beta(z: Floats, a: float, b: float) -> Floats:
    return _log_inverse("betainc", z > 0, z, a, b) - _log_inverse("betainc", z <= 0, z, b, a)


@np.errstate(divide="ignore", over="ignore")
def _arcsinh_student(z: Floats, shape: float) -> Floats:
    return np.copysign(np.arcsinh(student_point(2 * shape, special().ndtr(-np.abs(z)))), z)
