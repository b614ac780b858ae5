"""Many values as a few weighted ones that give the same Student-t likelihood."""

import numpy as np

from credibly._types import Floats

# A two-point Gauss rule errs as the fourth power of a bin's width, and an estimate's sd falls as
# the root of n, so bins narrow as its eighth root. This is their width at n = 1, in spreads.
_WIDTH = 0.5
# No bin holds more than this share of the values for each unit of its width, so that a tight
# cluster, on which the fit may settle, is divided too.
_SHARE = 0.8


def compressed(values: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Points and weights that keep the count and the first three moments of each narrow bin.

    `values` are distinct, rising, and in spreads from their centre. Bins widen away from the
    centre, as the log density of Student's t straightens out. They mirror if the values do.

    Examples
    --------
    >>> values = np.linspace(-3, 3, 100_001)
    >>> points, weights = compressed(values, np.ones(len(values)))
    >>> len(points) < 100, round(weights @ np.log1p(points**2) / np.log1p(values**2).sum(), 6)
    (True, np.float64(1.0))
    """
    total = counts.sum()
    width = _WIDTH / total ** (1 / 8)
    rank = (counts.cumsum() - (counts + total) / 2) / total
    position = np.round(np.arcsinh(values) / width)
    crowding = np.round(rank / (_SHARE * width))
    starts = np.flatnonzero(np.diff(position + crowding, prepend=-np.inf))
    sizes = np.diff(starts, append=len(values))
    few = sizes <= 2

    mass = np.add.reduceat(counts, starts)
    mean = np.add.reduceat(counts * values, starts) / mass
    deviations = values - np.repeat(mean, sizes)
    squares = counts * deviations * deviations
    variance = (np.add.reduceat(squares, starts) / mass)[~few]
    lean = (np.add.reduceat(squares * deviations, starts) / mass)[~few] / (2 * variance)
    reach = np.sqrt(lean * lean + variance)
    mass, middle = mass[~few], mean[~few] + lean
    upper = mass * (1 - lean / reach) / 2

    kept = np.repeat(few, sizes)
    points = np.concatenate([values[kept], middle - reach, middle + reach])
    return points, np.concatenate([counts[kept], mass - upper, upper])
