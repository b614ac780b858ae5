import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import credibly.distributions as d
from credibly.expr import variable
from credibly.expr.program import schedule
from tests.distributions.families import assert_gradient, at


@pytest.fixture(autouse=True)
def many_digits():
    with mp.workdps(50):
        yield


def test_a_large_offset_costs_no_digits():
    y, mu = 5e9 + np.array([0.3, 0.1, 0.4, 0.2, 0.5]), 5e9 + 0.1
    found = at(lambda m, s: d.Normal(m, s).log_density(y).sum(), mu, 0.1)
    assert_allclose(found, stats.norm(0, 0.1).logpdf(y - mu).sum(), rtol=1e-13)


@pytest.mark.parametrize("nu", [0.5, 1999, 2001, 1e6, 1e12, 1e200])
def test_student_t_density_for_any_nu(nu):
    with mp.workdps(250):
        n = mp.mpf(nu)
        peak = mp.loggamma((n + 1) / 2) - mp.loggamma(n / 2) - mp.log(n * mp.pi) / 2
        expected = float(peak - (n + 1) / 2 * mp.log1p(9 / n))
    assert_allclose(at(lambda v: d.StudentT(v, 0, 1).log_density(3), nu), expected, rtol=1e-11)


@pytest.mark.parametrize("nu", [1, 4, 300, 9e4, 2e5, 1e13])
@pytest.mark.parametrize("z", [-60, -7, -1e-3, -2e-6, 0, 1e-9, 0.5])
def test_student_t_cdf_in_the_tails_and_at_the_centre(nu, z):
    n = mp.mpf(nu)
    peak = mp.loggamma((n + 1) / 2) - mp.loggamma(n / 2) - mp.log(n * mp.pi) / 2
    edge = -(n + 1) / 2 * mp.log1p(z * z / n)
    with mp.workdps(20):
        area = mp.quad(
            lambda t: mp.exp(-(n + 1) / 2 * mp.log1p(t * t / n) - edge), [-mp.inf, z - 1, z]
        )
    expected = float(peak + edge + mp.log(area))
    assert_allclose(at(d.StudentT(nu, 0, 1).log_cdf, z), expected, rtol=1e-9)
    assert_gradient(lambda v, m: d.StudentT(v, m, 1).log_cdf(z), nu, 0, step=1e-4)


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (lambda: d.Gamma(3, 1).log_sf(2000), lambda: mp.gammainc(3, 2000, regularized=True)),
        (lambda: d.Gamma(900, 1).log_cdf(90), lambda: mp.gammainc(900, 0, 90, regularized=True)),
        (lambda: d.Poisson(2).log_sf(400), lambda: mp.gammainc(401, 0, 2, regularized=True)),
        (lambda: d.Beta(800, 5).log_cdf(0.2), lambda: mp.betainc(800, 5, 0, 0.2, True)),
        (lambda: d.Binomial(2000, 0.5).log_cdf(1), lambda: 2001 / mp.mpf(2) ** 2000),
        (lambda: d.BetaBinomial(2000, 1e18, 1e18).log_cdf(1), lambda: 2001 / mp.mpf(2) ** 2000),
        (lambda: d.Cauchy(0, 1).log_cdf(-1e200), lambda: 1e-200 / mp.pi),
        (lambda: d.HalfNormal(1).log_cdf(1e-30), lambda: mp.erf(1e-30 / mp.sqrt(2))),
        (lambda: d.Normal(0, 1).log_sf(100), lambda: mp.ncdf(-100)),
    ],
)
def test_far_tails(found, expected):
    assert_allclose(found().value, float(mp.log(expected())), rtol=1e-9)


@pytest.mark.parametrize("p", [0, 1])
def test_certain_trials(p):
    y = np.array([0, 2, 5])
    expected = np.where(y == 5 * p, 0, -np.inf)
    assert_allclose(at(lambda v: d.Binomial(5, v).log_density(y), p), expected, atol=1e-14)
    assert_allclose(d.Binomial(5, p).log_density(y).value, expected, atol=1e-14)
    assert at(lambda v: d.Bernoulli(v).log_density([p, p]).sum(), p) == 0
    assert at(lambda v: d.Poisson(v).log_density([0, 0]).sum(), 0) == 0
    found = at(lambda v: d.BetaBinomial(5, 9 * v, 9 * (1 - v)).log_density(5 * p), p)
    assert_allclose(found, 0, atol=1e-11)


@pytest.mark.parametrize("sign", [-1, 1])
def test_infinite_logits(sign):
    y = np.array([0, 2, 5])
    found = at(lambda b: d.Binomial(5, logit=b * np.full(3, np.inf)).log_density(y), sign)
    assert_allclose(found, np.where(y == 2.5 + 2.5 * sign, 0, -np.inf), atol=1e-14)
    assert d.Bernoulli(logit=sign * np.inf).log_density(sign > 0).value == 0


@pytest.mark.parametrize("eta", [-800, -40, 0, 40, 600, 800])
@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_links_keep_both_tails(link, eta):
    if link == "cloglog":
        eta = min(eta, 600)  # exp(800) is not a float
    ours, p, q = {
        "logit": (special.expit, lambda x: 1 / (1 + mp.exp(-x)), lambda x: 1 / (1 + mp.exp(x))),
        "probit": (special.ndtr, mp.ncdf, lambda x: mp.ncdf(-x)),
        "cloglog": (
            lambda x: 1 - np.exp(-np.exp(x)),
            lambda x: -mp.expm1(-mp.exp(x)),
            lambda x: mp.exp(-mp.exp(x)),
        ),
    }[link]
    y = [0, 2, 5]
    expected = [float(mp.log(mp.binomial(5, k) * p(eta) ** k * q(eta) ** (5 - k))) for k in y]
    found = at(lambda x: d.Binomial(5, ours(x)).log_density(y), eta)
    assert_allclose(found, expected, rtol=1e-12, atol=1e-14)
    assert_gradient(lambda x: d.Binomial(5, ours(x)).log_density(y), eta)


@pytest.mark.parametrize("large", [1e12, 1e18, 1e100])
def test_the_limit_of_no_overdispersion(large):
    y = np.arange(11)
    found = at(lambda k: d.BetaBinomial(10, 0.3 * k, 0.7 * k).log_density(y), large)
    assert_allclose(found, stats.binom(10, 0.3).logpmf(y), atol=1e-9)
    found = at(lambda k: d.NegativeBinomial(3, k).log_density(y), large)
    assert_allclose(found, stats.poisson(3).logpmf(y), atol=1e-9)
    found = d.NegativeBinomial(20, large).log_cdf(y).value
    assert_allclose(found, stats.poisson(20).logcdf(y), atol=1e-6)


def hot_steps(build, y):
    mu, sigma = variable("mu"), variable("sigma", low=0)
    p = variable("p", low=0, high=1)
    return schedule([mu, sigma, p], [build(mu, sigma, p).log_density(y).sum()]).steps


@pytest.mark.parametrize(
    "build",
    [
        lambda mu, sigma, p: d.Normal(mu, sigma),
        lambda mu, sigma, p: d.LogNormal(mu, sigma),
        lambda mu, sigma, p: d.Gamma(sigma, p),
        lambda mu, sigma, p: d.Exponential(sigma),
        lambda mu, sigma, p: d.Poisson(sigma),
        lambda mu, sigma, p: d.Binomial(9, p),
        lambda mu, sigma, p: d.Censored(d.Normal(mu, sigma), upper=5),
    ],
)
def test_sufficient_statistics_leave_no_loop_and_no_guard(build):
    steps = hot_steps(build, [1, 2, 5, 5, 3])
    assert max(step.size for step in steps) == 1
    assert "where" not in {step.op for step in steps}


def test_new_data_give_the_same_structure():
    def build(mu, sigma, p):
        return d.Binomial(5, logit=mu + sigma * np.array([1.0, 2, 3]))

    first, second = ([s[:3] for s in hot_steps(build, y)] for y in ([0, 0, 0], [1, 5, 2]))
    assert first == second
    assert [op for op, *_ in first].count("softplus") == 1
