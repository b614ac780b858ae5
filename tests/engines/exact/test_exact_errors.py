"""Where there is no formula, the real error is no greater than the stated one."""

import numpy as np
import pytest
from scipy import integrate, special, stats

import credibly as cb
from credibly.engines.exact import variates

LEVELS = np.array([0.025, 0.5, 0.975])


def sample(seed, sizes=(2, 3, 5, 12, 60)):
    rng = np.random.default_rng(seed)
    return rng.normal(size=rng.choice(sizes)) * 10 ** rng.uniform(-2, 2)


def mean_law(y):
    return stats.t(len(y) - 1, y.mean(), stats.sem(y))


def sd_law(y):
    return stats.invgamma((len(y) - 1) / 2, scale=len(y) * y.var() / 2)


def holds(post, event, truth):
    error = post[event].error()
    assert abs(post.prob(event) - truth) <= error
    assert error <= min(1e-3, 0.11 * max(min(truth, 1 - truth), 1e-5))


@pytest.mark.parametrize("seed", range(25))
def test_difference_of_means(groups, seed):
    narrow, wide = sorted([sample(seed), sample(seed + 100)], key=stats.sem)
    post, first, _, second, _ = groups(narrow, wide)
    z = np.linspace(-8, 8, 16_001)
    nodes = narrow.mean() - np.sign(z) * stats.sem(narrow) * special.stdtrit(
        len(narrow) - 1, special.ndtr(-abs(z))
    )

    def cdf(x):
        return integrate.trapezoid(stats.norm.pdf(z) * mean_law(wide).cdf(x + nodes), z)

    holds(post, second < first, cdf(0))
    reach = stats.sem(wide)
    holds(post, abs(second - first) < reach, cdf(reach) - cdf(-reach))
    holds(post, (second - first < 0) | (second - first > reach), 1 - cdf(reach) + cdf(0))
    difference = post[second - first]
    for q, x, error in zip(
        LEVELS, difference.quantile(LEVELS), difference.error(LEVELS), strict=True
    ):
        assert cdf(x - error) <= q <= cdf(x + error)


@pytest.mark.parametrize("seed", range(10))
def test_tolerance_limit_is_noncentral_t(groups, seed):
    y = sample(seed, (3, 5, 43))
    post, mu, sigma = groups(y)
    limit, root = post[mu + 1.28 * sigma], np.sqrt(len(y))
    truth = y.mean() + stats.sem(y) * stats.nct(len(y) - 1, 1.28 * root).ppf(LEVELS)
    assert (abs(limit.quantile(LEVELS) - truth) <= limit.error(LEVELS)).all()
    assert abs(limit.mean() - y.mean() - 1.28 * post[sigma].mean()) <= limit.error()


def test_effect_size_and_difference_of_new_values(groups):
    post, mu1, s1, mu2, s2 = groups(np.arange(9.0), np.arange(13.0) ** 1.2)
    effect = post[(mu2 - mu1) / np.sqrt((s1**2 + s2**2) / 2)]
    new = post.predict(cb.Normal(mu2 - mu1, np.sqrt(s1**2 + s2**2)))
    for marginal in (effect, new):
        draws = marginal.draws(400_000, rng=0)
        below = (draws[:, None] <= marginal.quantile(LEVELS)).mean(axis=0)
        assert (abs(below - LEVELS) < 4 * np.sqrt(LEVELS * (1 - LEVELS) / len(draws))).all()
        assert marginal.std() == pytest.approx(draws.std(), rel=0.01)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("p", [0.2, 1e-3, 2e-6])
def test_compound_events(groups, seed, p):
    a, b = sample(seed), sample(seed + 50)
    post, mu1, _, mu2, s2 = groups(a, b)
    high, root = mean_law(a).isf, np.sqrt(p)
    holds(post, (mu1 > high(root)) & (s2 * s2 < sd_law(b).ppf(root)), p)
    holds(post, abs(mu1 - a.mean()) > high(p / 2) - a.mean(), p)
    holds(post, (mu1 > high(0.3 + p)) & (mu1 < high(0.3)), p)
    holds(post, (mu1 - a.mean()) ** 2 > (high(p / 2) - a.mean()) ** 2, p)
    either = (mu1 > high(p / 2)) | (mu2 < mean_law(b).ppf(p / 2))
    holds(post, ~either, (1 - p / 2) ** 2)


@pytest.mark.parametrize("seed", range(6))
def test_quantiles_and_tails_of_a_square(groups, seed):
    y = sample(seed, (6, 12, 60))
    post, mu, _ = groups(y)
    square, law = post[(mu - y.mean()) ** 2], stats.f(1, len(y) - 1, scale=stats.sem(y) ** 2)
    assert (abs(square.quantile(LEVELS) - law.ppf(LEVELS)) <= square.error(LEVELS)).all()
    assert abs(square.mean() - law.mean()) <= square.error()
    assert square.sf(law.isf(2e-6)) == pytest.approx(2e-6, rel=0.1)


def test_jumps_in_one_dimension(groups):
    y = np.arange(7.0)
    post, mu, _ = groups(y)
    for p in np.geomspace(1e-6, 0.9, 80):
        holds(post, (mu - 3) ** 2 > (mean_law(y).isf(p / 2) - 3) ** 2, p)


@pytest.mark.parametrize("p", [0.4, 1e-5])
def test_given(groups, p):
    y = np.arange(10.0)
    post, mu, _ = groups(y)
    restricted = post.given(mu > mean_law(y).isf(p))
    truth = mean_law(y).isf(p * (1 - LEVELS))
    assert (abs(restricted[mu].quantile(LEVELS) - truth) <= restricted[mu].error(LEVELS)).all()
    draws = restricted.draws(500, rng=0)
    assert draws["mu0"].min() > mean_law(y).isf(p)
    assert draws["sigma0"].std() > 0


def test_unseen_event_has_an_error(groups):
    post, mu, sigma = groups(np.arange(30.0))
    for event in [(mu > 200) & (sigma < 9), mu * mu < -1]:
        assert post.prob(event) < 1e-9
        assert 0 < post[event].error() < 1e-6


def test_two_proportions_and_many(exact):
    m = cb.Model()
    p = m.param("p", cb.Beta(1, 1), shape=12)
    m.observe("y", cb.Binomial(30, p), 2 * np.arange(12))
    post, laws = exact(m), stats.beta(1 + 2 * np.arange(12), 31 - 2 * np.arange(12))
    holds(post, p[0] > p[7], stats.beta(15, 17).expect(stats.beta(1, 31).sf, epsabs=1e-14))
    total = post[p.sum()]
    assert abs(total.mean() - laws.mean().sum()) <= total.error()
    assert total.error(LEVELS).max() < 0.011 * np.sqrt(laws.var().sum())


@pytest.mark.parametrize("seed", range(4))
def test_larger_of_two_means(groups, seed):
    a, b = sample(seed), sample(seed + 50)
    post, mu1, _, mu2, _ = groups(a, b)
    larger = post[np.maximum(mu1, mu2)]
    x = larger.quantile(LEVELS) + np.array([[-1], [1]]) * larger.error(LEVELS)
    low, high = mean_law(a).cdf(x) * mean_law(b).cdf(x)
    assert ((low <= LEVELS) & (high >= LEVELS)).all()


@pytest.mark.parametrize("shape", [0.1, 0.25, 0.5, 4, 1e5])
def test_tables_keep_to_their_bound(shape):
    z = np.linspace(-4.5, 4.5, 777)
    for found, law in [
        (variates.gamma(shape, z), stats.gamma(shape)),
        (variates.beta(shape, 3, z), stats.beta(shape, 3)),
        (variates.student(2 * shape, z), stats.t(2 * shape)),
    ]:
        assert abs(law.cdf(found) - special.ndtr(z)).max() < variates.TABLE_ERROR


@pytest.mark.parametrize("p", [1e-3, 2e-6])
def test_events_over_a_vector(exact, p):
    m = cb.Model()
    b = m.param("b", cb.Normal(0, 1), shape=5)
    post = exact(m)
    holds(post, np.all(b > stats.norm.isf(p**0.2)), p)
    holds(post, np.any(b > stats.norm.ppf((1 - p) ** 0.2)), p)
    holds(post, (b * b).sum() < stats.chi2(5).ppf(p), p)
    holds(post, (b > stats.norm.isf(p**0.2)).sum() > 4.5, p)
    assert post.prob(b[0] < np.inf) == 1
