"""Maximum likelihood by Fisher scoring, which is Gauss-Newton when errors are normal."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from credibly._types import Floats

_STEPS, _HALVINGS = 200, 30
# A step that promises less than this gain in deviance moves no estimate by 1e-5 standard errors.
_SETTLED = 1e-11
# With huge counts rounding hides gains this small, and the climb stalls within 0.01 of an error.
_HIDDEN = 1e-4


class Local(NamedTuple):
    """A likelihood at one point. Residuals and their gradients are in standard deviations."""

    deviance: float
    residuals: Floats
    gradients: Floats


class Peak(NamedTuple):
    point: Floats
    covariance: Floats
    deviance: float
    chi_squared: float
    degrees: int


@np.errstate(all="ignore")
def climb(local: Callable[[Floats], Local], start: Floats, rows: int) -> Peak | None:
    """The peak that is reached from `start`, or None if the likelihood of `rows` has none."""
    point, here = start, local(start)
    for _ in range(_STEPS):
        if not np.isfinite(here.gradients).all():
            return None
        step, _, rank, _ = np.linalg.lstsq(here.gradients, here.residuals, rcond=1e-7)
        if rank < len(point):
            return None
        gain = here.residuals @ here.gradients @ step
        if gain < _SETTLED * max(here.deviance, 1e-6):
            return _peak(point, here, rows)
        for _ in range(_HALVINGS):
            if (there := local(point + step)).deviance < here.deviance:
                break
            step = step / 2
        else:
            return _peak(point, here, rows) if gain < _HIDDEN else None
        point, here = point + step, there
    return None


def _peak(point: Floats, here: Local, rows: int) -> Peak:
    covariance = np.linalg.inv(here.gradients.T @ here.gradients).astype(float)
    squares, degrees = float(here.residuals @ here.residuals), rows - len(point)
    return Peak(point, covariance, float(here.deviance), squares, degrees)
