"""Inverting a CDF that is costly to evaluate, at many probabilities at once."""

from collections.abc import Callable

import numpy as np

from credibly._types import Floats

_WIDENINGS = 200  # each quadruples the bracket
_STEPS = 200
_TOLERANCE = 1e-8


@np.errstate(all="ignore")
def invert_cdf(
    cdf: Callable[[Floats], Floats], q: Floats, guess: Floats, scale: Floats, discrete: bool = False
) -> Floats:
    """The smallest x with ``cdf(x) >= q``, elementwise, among the integers if ``discrete``.

    ``scale`` is roughly how far ``guess`` may be out. All three arrays broadcast together.

    Examples
    --------
    >>> one = np.ones(1)
    >>> invert_cdf(lambda x: 1 - np.exp(-x), 0.5 * one, one, one).round(6)
    array([0.693147])
    """
    q, guess, scale = np.broadcast_arrays(q, guess, scale)
    if discrete:
        guess, scale = np.round(guess), np.maximum(np.ceil(scale), 1.0)
    (low, at_low), (high, at_high) = (_widen(cdf, q, guess, s * scale) for s in (-1, 1))
    width = 1.0 if discrete else np.maximum(_TOLERANCE * scale, 4 * np.spacing(np.abs(guess)))
    done = np.zeros(q.shape, bool)
    was_above = done.copy()
    for step in range(_STEPS):
        done |= ~(high - low > width)
        if done.all():
            break
        # False position with the Illinois rule; bisection now and then gets past jumps.
        share = 0.5 if discrete or step % 4 == 3 else at_low / (at_low - at_high)
        x = low + (high - low) * np.clip(np.nan_to_num(share, nan=0.5), 1e-3, 1 - 1e-3)
        x = np.floor(x) if discrete else x
        gap = cdf(x) - q
        close = (np.abs(gap) <= _TOLERANCE * np.minimum(q, 1 - q)) & (not discrete)
        above, below = ((gap >= 0) | close) & ~done, (gap < 0) & ~close & ~done
        damping = np.where((above == was_above) & (step > 0), 0.5, 1.0)
        at_low, at_high = (
            np.where(below, gap, at_low * damping),
            np.where(above, gap, at_high * damping),
        )
        low, high, was_above = np.where(below, x, low), np.where(above, x, high), above
        done |= close
    return high


def _widen(
    cdf: Callable[[Floats], Floats], q: Floats, guess: Floats, reach: Floats
) -> tuple[Floats, Floats]:
    """A point beyond the root on the side of ``reach``, and how far the CDF is from q there."""
    for _ in range(_WIDENINGS):
        gap = cdf(guess + reach) - q
        short = np.where(reach > 0, gap < 0, gap >= 0)
        if not short.any():
            break
        reach = np.where(short, 4 * reach, reach)
    return guess + reach, gap
