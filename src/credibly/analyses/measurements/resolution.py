"""The step to which values were rounded."""

import numpy as np

from credibly._types import Floats

# The step is sought among the smallest gap's first few fractions, to this share of itself.
_FRACTIONS, _TOLERANCE = 10, 0.01
# The steps that instruments are read to, times a power of ten.
_USUAL_STEPS = (1.0, 2.0, 2.5, 5.0, 10.0)
# Decimal places under the smallest gap's first. A finer step would change no digit that is printed.
_FINEST_PLACE = 2


def rounding_step(distinct: Floats, counts: Floats) -> float:
    """The step that two or more rising values, each seen `counts` times, were rounded to.

    Gaps show it in any unit. But one gap, or unrelated gaps to stray values, show only how far
    those values lie from the rest, and then the recorded digits decide.

    Examples
    --------
    >>> rounding_step(np.array([3.0, 6.0, 12.0]), np.array([4.0, 1.0, 1.0]))
    3.0
    >>> rounding_step(np.array([5.0, 50.0]), np.array([4.0, 1.0]))
    1.0
    """
    gaps = np.diff(distinct)
    smallest = float(gaps.min())
    if len(gaps) > 1:
        for parts in range(1, _FRACTIONS + 1):
            if _divides(smallest / parts, gaps):
                return smallest / parts
        # Values that were converted and rounded again still repeat, at slightly uneven gaps.
        if np.mean(counts > 1) > 0.5:
            return smallest
    return _recorded_step(distinct, smallest)


def _recorded_step(values: Floats, gap: float) -> float:
    """The gap if it is a usual step, and otherwise the last decimal place that the values use."""
    power = float(10 ** np.floor(np.log10(gap)))
    usual = [power * step for step in _USUAL_STEPS if abs(power * step / gap - 1) < _TOLERANCE]
    places = [power / 10**place for place in range(_FINEST_PLACE + 1)]
    return next((step for step in (*usual, *places) if _divides(step, values)), places[-1])


def _divides(step: float, values: Floats) -> bool:
    multiples = values / step
    return bool(np.abs(multiples - multiples.round()).max() < _TOLERANCE)
