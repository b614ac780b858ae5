"""Pareto tails: how heavy one is, and smoothing importance weights by it.

From Vehtari, Simpson, Gelman, Yao and Gabry, "Pareto smoothed importance sampling" (2024), with
the estimator of Zhang and Stephens (2009).
"""

import math

import numpy as np

from credibly._types import Floats

RELIABLE_K = 0.7
"""Above this tail index, an average converges too slowly to be of use."""

_SHORTEST_TAIL = 5
# A weak prior, worth this many points, pulls the index towards one half.
_PRIOR_POINTS = 10


def _tail_length(count: int, efficiency: float = 1.0) -> int:
    return math.ceil(min(0.2 * count, 3 * math.sqrt(count / efficiency)))


@np.errstate(all="ignore")
def _fit(excess: Floats) -> tuple[float, float]:
    """Shape and scale of a generalised Pareto distribution, from sorted excesses."""
    count = len(excess)
    quartile = excess[int(count / 4 + 0.5) - 1] if count >= _SHORTEST_TAIL else 0.0
    if quartile <= 0:
        return math.nan, math.nan
    steps = 30 + int(math.sqrt(count))
    rates = 1 / excess[-1] + (1 - np.sqrt(steps / (np.arange(steps) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-rates[:, None] * excess).mean(axis=1)
    profile = np.nan_to_num(count * (np.log(-rates / shapes) - shapes - 1), nan=-np.inf)
    weights = np.exp(profile - profile.max())
    rate = rates @ weights / weights.sum()
    shape = np.log1p(-rate * excess).mean()
    return float((count * shape + _PRIOR_POINTS / 2) / (count + _PRIOR_POINTS)), -shape / rate


def tail_index(values: Floats) -> float:
    """Pareto k of the largest ``values``: moments of order 1 / k and up do not exist.

    NaN where the largest values are too few, or mostly tied.
    """
    start = len(values) - _tail_length(len(values)) - 1
    top = np.sort(np.partition(values, start)[start:])
    return _fit(top[1:] - top[0])[0]


def smooth(log_ratios: Floats, efficiency: float = 1.0) -> tuple[Floats, float]:
    """Log weights, on the ratios' scale, with the largest replaced by a fitted tail; and its k.

    ``efficiency`` is the draws' effective size over their number. If the largest ratios are all
    but equal, there is no tail: nothing changes and k is -inf.
    """
    start = len(log_ratios) - _tail_length(len(log_ratios), efficiency) - 1
    places = np.argpartition(log_ratios, start)[start:]
    places = places[np.argsort(log_ratios[places])]
    peak = log_ratios[places[-1]]
    top = np.exp(log_ratios[places] - peak)
    k, scale = _fit(top[1:] - top[0])
    if math.isnan(k) or top[0] > 1 - 1e-6:
        return log_ratios, -math.inf if top[0] > 0.5 else math.inf
    log_survival = np.log1p(-(np.arange(len(top) - 1) + 0.5) / (len(top) - 1))
    fitted = top[0] + scale * (np.expm1(-k * log_survival) / k if k else -log_survival)
    smoothed = log_ratios.copy()
    smoothed[places[1:]] = peak + np.log(np.minimum(fitted, 1.0))
    return smoothed, k
