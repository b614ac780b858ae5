import numpy as np
import pytest

from credibly.engines.hmc.estimation import Estimator
from credibly.engines.hmc.metric import Metric


def estimate(kind, factor, count, old=None):
    noise = np.random.default_rng(1).normal(size=(count, len(factor)))
    old = old or Metric.diagonal(np.ones(len(factor)))
    return Estimator(kind, 0.0).from_draws(noise @ factor.T, -noise @ np.linalg.inv(factor), old)[0]


def leftover_sds(metric, factor):
    return np.linalg.svd(metric.whiten(factor.T, factor.T)[0], compute_uv=False)


def test_a_few_draws_give_a_normals_covariance(correlated):
    factor = correlated([0.1, 1, 2, 3, 10]) * np.logspace(-9, 9, 5)[:, None]
    np.testing.assert_allclose(leftover_sds(estimate("dense", factor, 15), factor), 1, rtol=1e-4)


def test_independent_coordinates_get_a_diagonal_metric():
    sds = np.logspace(-9, 9, 50)
    metric = estimate("auto", np.diag(sds), 4)
    assert metric.name == "diagonal"
    np.testing.assert_allclose(metric.scales, sds)


def test_a_guessed_factor_is_reproduced(correlated):
    factor = correlated([1e-6, 1, 2, 3, 10])
    metric = Estimator("dense", 0.0).from_guess(factor, np.ones((1, 5)))
    np.testing.assert_allclose(leftover_sds(metric, factor), 1, rtol=1e-6)


@pytest.mark.parametrize(("cost", "name"), [(0.0, "diagonal"), (1e6, "dense")])
def test_mild_correlation_is_corrected_only_for_a_dear_gradient(correlated, cost, name):
    factor = correlated(np.linspace(0.95, 1.05, 20))
    assert Estimator("auto", cost).from_guess(factor, np.ones((1, 20))).name == name


def test_scarce_draws_do_not_displace_a_good_guess(correlated):
    factor = correlated(np.logspace(-2, 1, 60))
    guess = Estimator("auto", 0.0).from_guess(factor, np.ones((1, 60)))
    assert estimate("auto", factor, 40, guess) is guess
