"""Published figures, and each family against scipy.stats."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, stats

import credibly as cb

LEVELS = np.array([0.025, 0.5, 0.975])
TEN = np.array([93, 112, 122, 135, 122, 150, 118, 90, 124, 114.0])
NEWCOMB = np.fromstring(
    "28 26 33 24 34 -44 27 16 40 -2 29 22 24 21 25 30 23 29 31 19 24 20 36 32 36 28 25 21 28 29 "
    "37 25 28 26 30 32 36 26 30 22 36 23 27 27 28 27 31 27 26 33 26 32 32 24 39 28 24 25 32 25 "
    "29 27 28 29 16 23",
    sep=" ",
)
LINE_1 = [13.357, 14.928, 14.896, 15.297, 14.82, 12.067, 14.824, 13.865, 17.447]
LINE_2 = [15.98, 14.206, 16.011, 17.25, 15.993, 15.722, 17.143, 15.23, 15.125, 16.609, 14.735]
LINE_2 += [15.881, 15.789]


def printed(found, expected):
    assert_allclose(found, expected, rtol=0, atol=1e-6)


def same_law(marginal, law, rtol=1e-9):
    levels = np.array([1e-7, 0.025, 0.5, 0.9]).reshape(-1, *[1] * len(marginal.shape))
    assert_allclose(marginal.quantile(levels.ravel()), law.ppf(levels), rtol=rtol)
    assert_allclose([marginal.mean(), marginal.std()], [law.mean(), law.std()], rtol=rtol)
    x = np.mean(law.ppf(0.7))
    assert_allclose([marginal.cdf(x), marginal.sf(x)], [law.cdf(x), law.sf(x)], rtol=100 * rtol)


def test_ten_values(groups):
    post, mu, sigma = groups(TEN)
    printed(post[mu].quantile(LEVELS), [105.288010, 118, 130.711990])
    printed(post[sigma].quantile(LEVELS), [12.222926, 18.456752, 32.441344])
    printed([post[mu].std(), post[sigma].mean()], [6.371813, 19.444825])
    printed(post.prob(sigma < 15), 0.180021)
    printed(post.predict(cb.Normal(mu, sigma)).quantile(LEVELS), [75.839098, 118, 160.160903])
    assert post.mode() == pytest.approx({"mu0": 118, "sigma0": np.sqrt(10 * TEN.var() / 11)})
    assert post.method == "exact"
    assert not post.log_evidence.comparable


def test_newcomb(groups):
    post, mu, sigma, kept_mu, kept_sigma = groups(NEWCOMB, NEWCOMB[NEWCOMB > 0])
    printed(post[mu].quantile(LEVELS), [23.570591, 26.212121, 28.853652])
    printed(post[sigma].quantile(LEVELS), [9.173804, 10.800753, 12.971620])
    printed(post[kept_mu].quantile(LEVELS), [26.480197, 27.75, 29.019803])
    printed(post[kept_sigma].quantile(LEVELS), [4.330054, 5.110491, 6.156647])


def test_windshields(groups):
    post, mu1, s1, mu2, s2 = groups(LINE_1, LINE_2)
    printed(post.prob(mu2 > mu1), 0.972280)
    printed(post[mu2 - mu1].quantile(LEVELS), [-0.033701, 1.209855, 2.453410])
    ratio = stats.f(12, 8, scale=np.var(LINE_1, ddof=1) / np.var(LINE_2, ddof=1))
    same_law(post[s1**2 / s2**2], ratio)
    assert_allclose(post[s1 / s2].quantile(LEVELS), np.sqrt(ratio.ppf(LEVELS)), rtol=1e-10)
    assert_allclose(post.prob(s1 > 2 * s2), ratio.sf(4), rtol=1e-10)


def test_nist(groups, shared_data):
    def read(name):
        path = shared_data / "measurements" / f"nist_{name}.csv"
        return np.loadtxt(path, delimiter=",", skiprows=1, usecols=-1)

    post, mu, sigma = groups(read("mcmc01"))
    printed(post[mu].quantile(LEVELS) - 1e8, [0.132819, 0.2, 0.267181])
    assert_allclose(post[sigma].quantile(LEVELS), [0.069871704, 0.103462818, 0.175493355], 2e-7)
    for name, mean, s in [("michelso", 299.8524, 0.0790105478190518), ("numacc4", 1e7 + 0.2, 0.1)]:
        post, mu, sigma = groups(read(name))
        assert_allclose(post[mu].mean(), mean, rtol=1e-15)
        assert_allclose(post[sigma**-2].mean() ** -0.5, s, rtol=1e-8)


@given(st.integers(0, 999), st.integers(-9, 9), st.sampled_from([0, 1e3, 5e9]))
def test_offset_and_scale(groups, seed, power, offset):
    y = np.random.default_rng(seed).permutation(40)[:6] / 8
    post, mu, sigma = groups(2.0 ** (3 * power) * (y + offset))
    truth = stats.t(5, y.mean(), stats.sem(y)).ppf(LEVELS)
    found = post[mu].quantile(LEVELS) / 2.0 ** (3 * power) - offset
    assert (abs(found - truth) <= post[mu].error(LEVELS) / 2.0 ** (3 * power)).all()
    assert_allclose(post[sigma**-2].mean() * 4.0 ** (3 * power), 1 / y.var(ddof=1), rtol=1e-12)


@pytest.mark.parametrize(
    ("prior", "power", "df"),
    [
        (lambda: cb.LogFlat(), 0.5, 9),
        (lambda: cb.LogFlat(), -0.5, 9),
        (lambda: cb.Flat(lower=0), 1, 8),
        (lambda: cb.Flat(lower=0), 0.5, 7),
    ],
)
def test_improper_scale_priors(exact, prior, power, df):
    m = cb.Model()
    mu, x = m.param("mu", cb.Flat()), m.param("x", prior())
    m.observe("first", cb.Normal(mu, x**power), TEN[:3])
    m.observe("rest", cb.Normal(mu, x**power), TEN[3:])
    post, squares = exact(m), 10 * TEN.var()
    same_law(post[mu], stats.t(df, 118, np.sqrt(squares / df / 10)))
    same_law(post[x ** (2 * power)], stats.invgamma(df / 2, scale=squares / 2))

    def integrand(log_x):
        v = np.exp(2 * power * log_x)
        flat = np.exp(log_x) if df < 9 else 1
        return flat * (2 * np.pi * v) ** -4.5 * np.exp(-squares / v / 2) / np.sqrt(10)

    grid = np.linspace(-30, 30, 3001)
    printed(post.log_evidence, np.log(integrate.trapezoid(integrand(grid), grid)))


@pytest.mark.parametrize("scale", [lambda v: np.sqrt(v / 4), lambda v: 0.5 * np.sqrt(v)])
def test_conjugate_regression(exact, scale):
    rng = np.random.default_rng(1)
    x, y, weights = rng.normal(size=(12, 3)), rng.normal(size=12), rng.uniform(0.5, 2, 12)
    m = cb.Model()
    v = m.param("v", cb.ScaledInvChi2(5, 2))
    beta = m.param("beta", cb.Normal(1, scale(v)), shape=3)
    m.observe("y", cb.Normal(x @ beta + 3, weights * np.sqrt(v)), y)
    post = exact(m)
    prior_mean, shape = x.sum(axis=1) + 3, np.diag(weights**2) + x @ x.T / 4
    evidence = stats.multivariate_t(prior_mean, 2 * shape, df=5).logpdf(y)
    assert abs(post.log_evidence - evidence) <= post.log_evidence.error < 1e-9
    assert post.log_evidence.comparable
    squares = 10 + (y - prior_mean) @ np.linalg.solve(shape, y - prior_mean)
    cov = np.linalg.inv(x.T / weights**2 @ x + 4 * np.eye(3))
    centre = cov @ (x.T / weights**2 @ (y - 3) + 4)
    same_law(post[v], stats.invgamma(8.5, scale=squares / 2))
    same_law(post[beta], stats.t(17, centre, np.sqrt(np.diag(cov) * squares / 17)))
    width = np.sqrt((np.diag(x @ cov @ x.T) + 1) * squares / 17)
    same_law(post.predict(cb.Normal(x @ beta, np.sqrt(v))), stats.t(17, x @ centre, width))
    assert_allclose(post.mode()["v"], squares / (17 + 3 + 2))
    draws = post.draws(100_000, rng=0)
    assert_allclose(
        np.cov(draws["beta"].T), cov * squares / 15, atol=0.05 * cov.max() * squares / 15
    )


def test_line_far_from_the_origin(exact):
    rng = np.random.default_rng(2)
    x, y = np.arange(20.0), np.round(rng.normal(size=20) * 64) / 64
    m = cb.Model()
    a, b, s = m.param("a", cb.Flat()), m.param("b", cb.Flat()), m.param("s", cb.LogFlat())
    m.observe("y", cb.Normal(a + b * (x + 1e9), s), y + 1e8)
    slope, fit = exact(m)[b], stats.linregress(x, y)
    miss = abs(slope.quantile(LEVELS) - stats.t(18, fit.slope, fit.stderr).ppf(LEVELS))
    assert (miss <= slope.error(LEVELS)).all()
    assert slope.error() < 1e-4 * fit.stderr


def test_known_scales_in_a_hierarchy(exact):
    y, se = np.array([28, 8, -3, 7.0]), np.array([15, 10, 16, 11.0])
    m = cb.Model()
    mu = m.param("mu", cb.Normal(1, 20))
    m.observe("y", cb.Normal(m.param("theta", cb.Normal(mu, 5), shape=4), se), y)
    post, variances = exact(m), se**2 + 25
    precision = (1 / variances).sum() + 1 / 400
    same_law(post[mu], stats.norm(((y / variances).sum() + 1 / 400) / precision, precision**-0.5))
    same_law(
        post[np.exp(mu / 9)], stats.lognorm(post[mu].std() / 9, 0, np.exp(post[mu].mean() / 9))
    )
    marginal = stats.multivariate_normal(np.ones(4), np.diag(variances) + 400)
    assert_allclose(post.log_evidence, marginal.logpdf(y), rtol=1e-12)


def test_proportions_and_rates(exact):
    m = cb.Model()
    p, q = m.param("p", cb.Beta(2, 3), shape=2), m.param("q", cb.Uniform(0, 1))
    rate = m.param("rate", cb.Gamma(3, 2))
    m.observe("hits", cb.Binomial([10, 20], p), [4, 19])
    m.observe("none", cb.Bernoulli(q), np.zeros(20))
    m.observe("counts", cb.Poisson(rate * [2.5]), [7])
    post = exact(m)
    same_law(post[p], stats.beta([6, 21], [9, 4]))
    same_law(post[1 - q], stats.beta(21, 1))
    same_law(post[rate], stats.gamma(10, scale=1 / 4.5))
    evidence = stats.betabinom([10, 20], 2, 3).logpmf([4, 19]).sum() - np.log(21)
    assert_allclose(post.log_evidence, evidence + stats.nbinom(3, 2 / 4.5).logpmf(7), rtol=1e-12)
    assert_allclose(np.hstack(list(post.mode().values())), [5 / 13, 20 / 23, 0, 2])
    future = post.predict(cb.Binomial(5, p[0])).cdf([0, 2])
    assert_allclose(future, stats.betabinom(5, 6, 9).cdf([0, 2]), atol=1e-3)


@pytest.mark.parametrize("pooled", [False, True])
def test_thousands_of_groups(exact, pooled):
    y = np.random.default_rng(3).normal(size=(8, 5000))
    g = np.tile(np.arange(5000), 8)
    m = cb.Model()
    mu = m.param("mu", cb.Flat(), shape=5000)
    sigma = m.param("sigma", cb.LogFlat(), shape=() if pooled else 5000)
    m.observe("y", cb.Normal(mu[g], sigma if pooled else sigma[g]), y.ravel())
    post, variances = exact(m), y.var(axis=0, ddof=1)
    df, variances = (35_000, variances.mean()) if pooled else (7, variances)
    assert_allclose(post[mu].quantile(0.9), stats.t(df, y.mean(0), np.sqrt(variances / 8)).ppf(0.9))
    steps = post[mu[1:4] - mu[0]]
    assert_allclose(steps.median(), y.mean(0)[1:4] - y.mean(0)[0], atol=1e-6)
    both = stats.t(df, y.mean(0), np.sqrt(variances / 8)).sf(0)[:2].prod()
    assert post.prob((mu[0] > 0) & (mu[1] > 0)) == pytest.approx(both, abs=1e-3)


@pytest.mark.parametrize(("n", "finite"), [(2, [0, 0, 0, 0]), (3, [1, 0, 1, 0]), (4, [1, 1, 1, 1])])
def test_moments_that_do_not_exist(groups, n, finite):
    post, mu, sigma, other, _ = groups(TEN[:n], TEN)
    found = [post[mu].mean(), post[mu].std(), post[sigma].mean(), post[sigma].std()]
    assert list(np.isfinite(found)) == finite
    assert list(np.isfinite([post[mu - other].mean(), post[mu - other].std()])) == finite[:2]
    assert np.isnan(post[np.exp(other / 1000)].mean())
    assert np.isfinite(post[np.log(sigma)].std())


def test_monotone_functions(groups):
    post, mu, sigma = groups(TEN)
    for function, x in [
        (lambda x: 3 - 2 * np.exp(x / 100), mu),
        (lambda x: 1 / (1 + np.exp(-x / 90)), mu),
        (lambda x: -2 / np.sqrt(x + 1), sigma),
        (lambda x: (x + 1) ** -1.5, sigma),
    ]:
        expected = np.sort(function(post[x].quantile(LEVELS)))
        assert_allclose(post[function(x)].quantile(LEVELS), expected, rtol=1e-12)
        assert_allclose(post[function(x)].cdf(expected), LEVELS, rtol=1e-9)
    log_variance = stats.loggamma(4.5)
    same_law(post[np.log(5 * TEN.var()) - 2 * np.log(sigma)], log_variance)
    assert post.prob(sigma < -1) == 0
    assert post.prob(np.exp(mu) > -1) == 1
