import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import credibly.distributions as d
from tests.distributions.families import assert_follows, assert_gradient, at, draws

COV = np.array([[2, 0.6, 0], [0.6, 1, -0.3], [0, -0.3, 0.5]])
each_batch = pytest.mark.parametrize("batch", [(), (1,), (4,), (2, 2)])


@each_batch
def test_mv_normal(batch):
    x, mu = np.random.default_rng(0).normal(size=(*batch, 3)), [1, 2, 3]
    expected = stats.multivariate_normal(mu, COV).logpdf(x)
    found = at(lambda m: d.MvNormal(m, COV).log_density(x), mu)
    assert found.shape == batch
    assert_allclose(found, expected)
    assert_gradient(lambda m: d.MvNormal(m, COV).log_density(x), 0.5)


@each_batch
def test_dirichlet(batch):
    alpha = np.array([0.5, 1, 4])
    x = np.random.default_rng(0).dirichlet(alpha, batch)
    expected = np.reshape(stats.dirichlet(alpha).logpdf(x.reshape(-1, 3).T), batch)
    assert_allclose(at(lambda a, y: d.Dirichlet(a).log_density(y), alpha, x), expected)
    assert_gradient(lambda a: d.Dirichlet(a * alpha).log_density(x), 2)
    assert not (at(d.Dirichlet(alpha).log_density, 2 * x) > -np.inf).any()
    assert not (at(lambda a: d.Dirichlet(a).log_density(x), -alpha) > -np.inf).any()


@each_batch
@pytest.mark.parametrize("sigma", [2, [1, 2, 3]])
def test_random_walk(batch, sigma):
    x = np.random.default_rng(0).normal(size=(*batch, 3))
    expected = stats.norm(0, sigma).logpdf(np.diff(x, prepend=0)).sum(-1)
    assert_allclose(at(lambda s, y: d.GaussianRandomWalk(s).log_density(y), sigma, x), expected)


def test_samplers_and_moments():
    along = np.array([1, -2, 1])
    sample = draws(d.MvNormal([1, 2, 4], COV), (20_000, 3))
    assert_follows(sample @ along, stats.norm(1, np.sqrt(along @ COV @ along)).cdf)
    assert_follows(draws(d.Dirichlet([0.5, 1, 4]), (20_000, 3))[:, 0], stats.beta(0.5, 5).cdf)
    assert_allclose(draws(d.Dirichlet([1e-4, 1e-4]), (100, 2)).sum(-1), 1)
    assert_follows(draws(d.GaussianRandomWalk(2), (20_000, 9))[:, -1], stats.norm(0, 6).cdf)
    twin = stats.dirichlet([0.5, 1, 4])
    assert_allclose([m.value for m in d.Dirichlet(twin.alpha).moments()], [twin.mean(), twin.var()])
