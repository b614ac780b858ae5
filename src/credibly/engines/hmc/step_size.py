"""Tuning the step size by stochastic approximation.

Unlike dual averaging, whose iterates keep swinging, this converges on the target acceptance
within a few dozen draws: the gain falls only when the error changes sign (Kesten 1958).
"""

import math

import numpy as np

from credibly._types import Floats
from credibly.backends.jit import compiled

GAIN = 0.9  # At a target of 0.8, a rejected trajectory first cuts the step to a fifth.
DECAY = 0.75  # Between 0.5 and 1, as averaging of the iterates requires.
LARGEST_CUT = 2.5  # In log step: one bad trajectory must not make the next ones very long.
LARGEST_STEP = 1e3  # In round coordinates, only a flat density accepts such steps.
SMALLEST_STEP = 1e-100  # Keeps the log finite when every step is rejected.
AGREEMENT = math.log(2.0)  # Chains whose steps differ by less are taken to differ by chance.


def first_step(dimension: int) -> float:
    """Nearly the right step for a standard normal. Too long a step is the cheaper mistake."""
    return float(1.3 * dimension**-0.25)


@compiled
def adjust(
    step: float, crossings: float, last_error: float, acceptance: float, target: float
) -> tuple[float, float, float]:
    """The next step size, count of sign changes, and error."""
    error = acceptance - target
    if error * last_error < 0.0:
        crossings += 1.0
    gain = GAIN / math.sqrt(1.0 - target) / (1.0 + crossings) ** DECAY
    step *= math.exp(max(gain * error, -LARGEST_CUT))
    return min(max(step, SMALLEST_STEP), LARGEST_STEP), crossings, error


def settle(history: Floats) -> Floats:
    """Each chain's step from the steps it tried, shared among the chains that agree."""
    own = np.log(history[:, history.shape[1] // 3 :]).mean(axis=1)
    agree = np.abs(own - np.sort(own)[len(own) // 2]) < AGREEMENT
    steps: Floats = np.exp(np.where(agree, own[agree].mean(), own))
    return steps
