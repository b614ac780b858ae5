"""R-hat and effective sample size of one series, stored as half-chains end to end."""

import math

from credibly._types import Floats
from credibly.backends.jit import compiled, vectorised


@vectorised
def _total(values: Floats) -> float:
    total = 0.0
    for i in range(values.size):
        total += values[i]
    return total


@vectorised
def _autocovariance(series: Floats, length: int, lag: int) -> float:
    total = 0.0
    for start in range(0, series.size, length):
        early, late = series[start : start + length - lag], series[start + lag :]
        for i in range(early.size):
            total += early[i] * late[i]
    return total / series.size


@compiled
def centre(series: Floats, length: int) -> tuple[float, float]:
    """Centre each half-chain in place. Return the within-chain and the pooled variance."""
    count = series.size // length
    grand_mean = between = 0.0
    for index in range(count):
        half = series[index * length : (index + 1) * length]
        # Taking the first value off first leaves a constant half-chain exactly zero.
        first = half[0]
        for i in range(length):
            half[i] -= first
        rest = _total(half) / length
        for i in range(length):
            half[i] -= rest
        deviation = first + rest - grand_mean
        grand_mean += deviation / (index + 1)
        between += deviation * (first + rest - grand_mean)
    variance = _autocovariance(series, length, 0)
    return variance * length / (length - 1), variance + between / (count - 1)


@compiled
def effective_size(series: Floats, length: int, within: float, pooled: float) -> float:
    """Effective size of a centred series, by Geyer's (1992) initial monotone sequence."""
    if pooled == 0.0:
        return float(series.size)
    floor = 1.0 - within / pooled
    even, odd = 1.0, floor + _autocovariance(series, length, 1) / pooled
    time, pair, lag = -1.0, math.inf, 2
    while lag < length - 2 and even + odd > 0.0:
        pair = min(pair, even + odd)
        time += 2.0 * pair
        even = floor + _autocovariance(series, length, lag) / pooled
        odd = floor + _autocovariance(series, length, lag + 1) / pooled
        lag += 2
    if even > 0.0 or even + odd >= 0.0:
        time += even
    return series.size / max(time, 1.0 / math.log10(series.size))
