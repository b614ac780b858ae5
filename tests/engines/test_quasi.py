import numpy as np
import pytest

from credibly.engines import quasi


@pytest.mark.parametrize("level", range(quasi.LEVELS))
def test_each_level_has_a_primitive_root(level):
    prime, root = quasi._PRIMES[level]
    assert len({pow(root, k, prime) for k in range(prime - 1)}) == prime - 1


@pytest.mark.parametrize("dimension", [1, 3, 10])
def test_a_smooth_integral_is_far_better_than_by_random_points(dimension):
    points = quasi.uniforms(dimension, 3, np.random.default_rng(0))
    assert points.shape == (dimension, quasi.size(3))
    assert 0 < points.min() < points.max() < 1
    values = np.exp(points.mean(axis=0))
    exact = (dimension * np.expm1(1 / dimension)) ** dimension
    assert abs(values.mean() - exact) < 0.05 * values.std() / np.sqrt(len(values))
