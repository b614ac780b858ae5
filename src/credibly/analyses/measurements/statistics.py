"""Predictive checks of the normal model, by formula.

Each statistic is unmoved by a change of location or scale. Its distribution in replicated data is
then the same for every mean and sd, so the check needs no draws. Each test gives the
probability that a replicate is at least as extreme as the values.
"""

import math

import numpy as np

from credibly._types import Floats

# Below this the approximations to skewness and kurtosis fail, and so few values show neither.
FEWEST_FOR_SHAPE = 8
# The variance of Bowley's skewness in normal samples, times n.
_BOWLEY_VARIANCE = 1.84


def reach(values: Floats) -> float:
    """How many sds the farthest value lies from the mean."""
    return float(np.abs(values - values.mean()).max() / values.std(ddof=1))


def farthest(values: Floats) -> float:
    """For the value farthest from the mean, in sds: Grubbs's bound, which is tight when small."""
    from scipy.special import stdtr

    n = len(values)
    share = n * (reach(values) / (n - 1)) ** 2
    t = math.sqrt((n - 2) * share / max(1 - share, 1e-16))
    return min(2 * n * float(stdtr(n - 2, -t)), 1.0)


def heavy_tails(values: Floats) -> float:
    """For kurtosis, by the approximation of Anscombe and Glynn (1983)."""
    n = len(values)
    if n < FEWEST_FOR_SHAPE:
        return 1.0
    squares = _scores(values) ** 2
    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    x = (float(np.mean(squares * squares)) - 3 * (n - 1) / (n + 1)) / math.sqrt(variance)
    skew = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9))
    skew *= math.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    a = 6 + 8 / skew * (2 / skew + math.sqrt(1 + 4 / skew**2))
    cube = (1 - 2 / a) / max(1 + x * math.sqrt(2 / (a - 4)), 1e-12)
    return _above((1 - 2 / (9 * a) - cube ** (1 / 3)) / math.sqrt(2 / (9 * a)))


def right_skew(values: Floats) -> float:
    """For skewness, by the approximation of D'Agostino (1970)."""
    n = len(values)
    if n < FEWEST_FOR_SHAPE:
        return 1.0
    z = _scores(values)
    y = float(np.mean(z * z * z)) * math.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    kurtosis = 3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3)
    w2 = math.sqrt(2 * (kurtosis / ((n - 2) * (n + 5) * (n + 7) * (n + 9)) - 1)) - 1
    return _above(math.asinh(y * math.sqrt((w2 - 1) / 2)) / math.sqrt(math.log(w2) / 2))


def lopsided_middle(values: Floats) -> float:
    """For the skewness of the quartiles, either way, which wild values do not move."""
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
    bowley = (low + high - 2 * median) / (high - low) if high > low else 0.0
    return 2 * _above(abs(bowley) * math.sqrt(len(values) / _BOWLEY_VARIANCE))


def drift(values: Floats) -> tuple[float, float]:
    """For a trend either way, and for likeness between neighbours. Both use ranks."""
    n = len(values)
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[index]
    trend = float(np.mean(_scores(ranks) * _scores(np.arange(n, dtype=np.float64))))
    # Bartels's rank form of von Neumann's ratio has mean 2, and this variance.
    ratio = float(np.sum(np.diff(_scores(ranks)) ** 2)) / n
    variance = 4 * (n - 2) * (5 * n * n - 2 * n - 9) / (5 * n * (n + 1) * (n - 1) ** 2)
    return 2 * _above(abs(trend) * math.sqrt(n - 1)), _above((2 - ratio) / math.sqrt(variance))


def autocorrelation(values: Floats) -> float:
    """The correlation of each value with the next."""
    z = _scores(values)
    return float(z[1:] @ z[:-1]) / len(z)


def _scores(values: Floats) -> Floats:
    deviations = values - values.mean()
    return np.asarray(deviations / deviations.std())


def _above(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2
