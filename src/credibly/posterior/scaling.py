"""How a distribution moves as one factor of its density is raised to a power near 1.

With the power at exp(a), the CDF F changes at the rate dF/da = E[(s - E s); X <= x], where s is
the factor's logarithm. Every figure here is an integral of that rate, so no step is chosen and no
weights can degenerate.
"""

import math
from typing import NamedTuple

import numpy as np

from credibly._types import Floats

# The distance depends on how far the draws reach, and its threshold was set with 4,000 of them.
_REACH = 1 / 4000
# Quantiles are averaged over this sd in log odds, which bridges the gaps between a grid's nodes.
_BAND = 0.6
_LOG_ODDS = np.log([[0.025 / 0.975], [1.0], [0.975 / 0.025]])
_ONE_SIGMA = math.log(0.8413 / 0.1587)


class Response(NamedTuple):
    """How a quantity answers to a change in the weight of the prior, or of the likelihood.

    Attributes
    ----------
    sensitivity : float
        The cumulative Jensen-Shannon distance moved, for each doubling of the power.
    low, median, high : float
        The rates at which the 2.5%, 50% and 97.5% points move, in spreads for each doubling. The
        spread is half the width of the central 68%, which is the sd of a normal distribution.
    """

    sensitivity: float
    low: float
    median: float
    high: float


def responses(values: Floats, weights: Floats, scores: Floats) -> list[Response]:
    """The response of ``values`` to each row of ``scores``, the logarithms of the factors."""
    order = np.argsort(values)
    weights, scores = weights[order], scores[:, order]
    cdf = weights.cumsum()
    start, stop = np.searchsorted(cdf, [_REACH, 1 - _REACH])
    widths = np.diff(values[order[start : stop + 1]])
    if not widths.any():
        return [Response(0.0, 0.0, 0.0, 0.0)] * len(scores)
    rates = ((scores - (scores @ weights)[:, None]) * weights).cumsum(axis=1)[:, start:stop]
    sides = np.array([cdf[start:stop], 1 - cdf[start:stop]])
    # To second order, the squared distance is the integral of dF^2 / (4 F ln 2) over that of 2 F.
    # The larger of its values for the quantity and for its negative is taken.
    squares = (rates * rates) @ (widths / sides).T / (8 * math.log(2) * (sides @ widths))
    log_odds = np.log(sides[0] / sides[1])
    bands = np.exp(-0.5 * ((log_odds - _LOG_ODDS) / _BAND) ** 2) / (_BAND * math.sqrt(2 * math.pi))
    shifts = -rates @ (bands * (widths / (sides[0] * sides[1]))).T
    edges = np.tanh((log_odds + _ONE_SIGMA) / _BAND) - np.tanh((log_odds - _ONE_SIGMA) / _BAND)
    spread = max(float(edges @ widths) / 4, np.finfo(float).tiny)
    table = math.log(2) * np.column_stack([np.sqrt(squares.max(axis=1)), shifts / spread])
    return [Response(*row) for row in (table + 0.0).tolist()]
