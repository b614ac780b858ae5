"""Quasi-random points: a rank-1 lattice rule, in independently shifted copies.

Each copy covers the unit cube far more evenly than random points do, and the copies' disagreement
measures the error. The generating vector is built component by component with the FFT (Nuyens and
Cools 2006), which takes far less time than importing SciPy's Sobol' sequence.
"""

from functools import lru_cache

import numpy as np

from credibly._types import Floats, Ints

COPIES = 16
# Points in a copy, at each level: primes near powers of two, each with a primitive root.
_PRIMES = (
    (127, 3),
    (257, 3),
    (509, 2),
    (1021, 10),
    (2039, 7),
    (4093, 2),
    (8191, 17),
    (16381, 2),
    (32749, 2),
    (65521, 17),
    (131071, 3),
)
LEVELS = len(_PRIMES)
_EDGE = 2.0**-53


def size(level: int) -> int:
    """How many points ``uniforms`` gives."""
    return COPIES * _PRIMES[level][0]


def uniforms(dimension: int, level: int, rng: "np.random.Generator", fold: bool = True) -> Floats:
    """Points inside the unit cube, one a column, copy after copy.

    Lattices suit periodic integrands, and to ``fold`` (the tent map) makes any integrand periodic.
    One that vanishes on the cube's faces does better without.
    """
    shifted = _lattice(dimension, level)[:, None, :] + rng.random((dimension, COPIES, 1))
    points = shifted.reshape(dimension, -1)
    points -= np.rint(points) if fold else np.floor(points)
    np.abs(points, out=points)
    points *= (1 + fold) * (1 - 2 * _EDGE)
    points += _EDGE
    return points


def normals(dimension: int, level: int, rng: "np.random.Generator") -> Floats:
    """``uniforms``, mapped to the standard normal."""
    from scipy.special import ndtri

    points = uniforms(dimension, level, rng)
    return np.asarray(ndtri(points, out=points))


def _lattice(dimension: int, level: int) -> Floats:
    prime = _PRIMES[level][0]
    return _generator(dimension, level)[:, None] * np.arange(prime) % prime / prime


@lru_cache(maxsize=256)
def _generator(dimension: int, level: int) -> Ints:
    prime, root = _PRIMES[level]
    powers = np.ones(1, np.int64)
    while len(powers) < prime - 1:
        powers = np.concatenate([powers, powers * pow(root, len(powers), prime) % prime])
    powers = powers[: (prime - 1) // 2]  # the kernel is symmetric, so half the group is enough
    x = powers / prime
    kernel = 2 * np.pi**2 * (x * x - x + 1 / 6)
    spectrum = np.fft.rfft(kernel)
    weight = min(0.5, 0.7 / dimension)  # small, so that pairs of coordinates count the most
    product = 1 + weight * kernel
    chosen = [0]
    for _ in range(dimension - 1):
        scores = np.fft.irfft(spectrum * np.fft.rfft(product).conj(), len(powers))
        # Rounded, so that ties break the same way on every machine.
        chosen.append(int(np.argmin(np.round(scores / np.abs(scores).max(), 9))))
        product *= 1 + weight * np.roll(kernel, -chosen[-1])
    return powers[chosen]
