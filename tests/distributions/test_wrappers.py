import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats

import credibly.distributions as d
from credibly.backends.choice import evaluate
from credibly.expr import variable
from credibly.expr.program import schedule
from tests.distributions.families import assert_follows, assert_gradient, at, draws

INF = np.inf


@given(st.floats(-60, 60), st.floats(0.01, 5), st.sampled_from(["both", "lower", "upper"]))
def test_truncated_normal_matches_scipy(start, width, ends):
    lower, upper = -INF if ends == "upper" else start, INF if ends == "lower" else start + width
    ours, twin = d.Truncated(d.Normal(0, 1), lower, upper), stats.truncnorm(lower, upper)
    x = np.r_[twin.ppf([0.01, 0.5, 0.99]), start - 1, start + 9]
    assert_allclose(ours.log_density(x).value, twin.logpdf(x), rtol=1e-8, atol=1e-8)
    assert_allclose(np.exp(ours.log_cdf(x).value), twin.cdf(x), atol=1e-8)
    assert_allclose(np.exp(ours.log_sf(x).value), twin.sf(x), atol=1e-8)


@pytest.mark.parametrize(
    ("dist", "cdf"),
    [
        (d.Truncated(d.Normal(0, 1), -1, 2), stats.truncnorm(-1, 2).cdf),
        (d.Truncated(d.Normal(0, 1), 2), stats.truncnorm(2, INF).cdf),
        (d.Truncated(d.Normal(0, 1), upper=-50), stats.truncnorm(-INF, -50).cdf),
        (d.Truncated(d.Gamma(1, 1), 5000), stats.expon(5000).cdf),
        (d.Truncated(d.StudentT(3, 0, 1), 1e5), stats.pareto(3, scale=1e5).cdf),
        (d.Truncated(d.LogFlat(), 0.1, 50), stats.loguniform(0.1, 50).cdf),
        (d.Truncated(d.Flat(lower=1), -3, 4), stats.uniform(1, 3).cdf),
        (
            d.Truncated(d.Poisson(2), 9),
            lambda x: 1 - stats.poisson(2).sf(x) / stats.poisson(2).sf(8),
        ),
        (d.Censored(d.Normal(0, 1), -1, 1), lambda x: np.where(x < 1, special.ndtr(x), 1)),
        (d.Rounded(d.Normal(0, 1), 0.1), lambda x: special.ndtr(x + 0.05)),
        (
            d.Mixture([0.3, 0.7], [d.Normal(0, 1), d.Exponential(2)]),
            lambda x: 0.3 * special.ndtr(x) + 0.7 * stats.expon(0, 0.5).cdf(x),
        ),
    ],
    ids=lambda x: str(x) if isinstance(x, d.Distribution) else "",
)
def test_sampler_and_cdf(dist, cdf):
    sample = draws(dist, (4000,))
    assert_follows(sample, cdf)
    x = sample[:20]
    assert np.isfinite(dist.log_density(x).value).all()
    assert_allclose(np.exp(dist.log_cdf(x).value), cdf(x), atol=1e-8)
    assert_allclose(np.exp(dist.log_sf(x).value), 1 - cdf(x), atol=1e-8)


def test_truncation_at_limits_that_are_parameters():
    limit = variable("limit")
    limits = np.linspace(-1, 30, 3000)
    dist = d.Truncated(d.Normal(np.array([0, 1]), 1), lower=limit)
    sample = dist.sample(
        lambda e: evaluate([limit], [e], limits[None])[0], (3000, 2), np.random.default_rng(0)
    )
    shares = stats.norm([0, 1]).logsf(sample) - stats.norm([0, 1]).logsf(limits[:, None])
    assert_follows(np.exp(shares).ravel(), stats.uniform.cdf)
    assert_gradient(
        lambda m, a, b: d.Truncated(d.StudentT(4, m, 2), a, b).log_density([1, 2]), 9, 0.5, 3
    )
    assert_gradient(lambda m: d.Truncated(d.Normal(m, 2), [0, -INF], [INF, 3]).log_density(1), 1)


def test_truncating_an_improper_density():
    assert_allclose(
        d.Truncated(d.LogFlat(), 1, 9).log_density(2).value, stats.loguniform(1, 9).logpdf(2)
    )
    for limits in [(1, None), (0, 9), (None, 9)]:
        dist = d.Truncated(d.LogFlat(), *limits)
        assert not dist.proper
        assert_allclose(dist.log_density([2, 4]).value, -np.log([2, 4]))


def test_censoring_by_row():
    y, lower, upper = np.array([0.5, 1, 2, 3, 3]), [0.5, 0.5, None, -INF, 0], [9, 9, 2, INF, 3]
    x = np.arange(5.0)
    twin = stats.t(4, 0.3 * x, 2)
    expected = np.choose([0, 1, 2, 1, 2], [twin.logcdf(y), twin.logpdf(y), twin.logsf(y)])

    def dist(slope):
        return d.Censored(d.StudentT(4, slope * x, 2), lower, upper)

    assert_allclose(at(lambda b: dist(b).log_density(y), 0.3), expected)
    assert_allclose(at(lambda b: dist(b).log_density(y).sum(), 0.3), expected.sum())
    assert_allclose(at(lambda b, v: dist(b).log_density(v), 0.3, y), expected)
    assert_gradient(lambda b: dist(b).log_density(y), 0.3)
    slope = variable("slope")
    steps = schedule([slope], [dist(slope).log_density(y)]).steps
    assert max(step.size for step in steps if step.op == "betainc") == 2


def test_censored_counts_and_rounded_values_include_the_limit():
    twin = stats.poisson(3)
    found = d.Censored(d.Poisson(3), 1, 4).log_density([0, 1, 2, 4, 5]).value
    assert_allclose(np.exp(found), [0, twin.cdf(1), twin.pmf(2), twin.sf(3), 0])
    found = d.Censored(d.Rounded(d.Normal(0, 1), 1), -1, 1).log_density([-1, 0, 1]).value
    assert_allclose(np.exp(found), np.diff(special.ndtr([-INF, -0.5, 0.5, INF])))


@pytest.mark.parametrize("x", [-300, -9, 0, 0.3, 9, 300])
@pytest.mark.parametrize("step", [1e-20, 1e-9, 1e-4, 1e-3, 0.1])
def test_rounding_in_both_tails(x, step):
    nodes, weights = np.polynomial.legendre.leggauss(40)
    for ours, twin in [
        (lambda m, s: d.Normal(m, s), stats.norm(0, 2)),
        (lambda m, s: d.StudentT(4, m, s), stats.t(4, 0, 2)),
    ]:
        expected = special.logsumexp(twin.logpdf(x + nodes * step / 2), b=weights * step / 2)
        found = d.Rounded(ours(0, 2), step).log_density(x).value
        assert_allclose(found, expected, rtol=1e-9)
        assert_gradient(
            lambda m, s, ours=ours: d.Rounded(ours(m, s), step).log_density(x), 0, 2, step=1e-4
        )


def test_rounding_at_the_edge_of_the_support():
    found = d.Rounded(d.Exponential(1), 1).log_density([-1, 0, 1, 900]).value
    width = np.log(-np.expm1(-1))
    assert_allclose(found, [-INF, np.log(-np.expm1(-0.5)), width - 0.5, width - 899.5])


def test_mixture_of_different_supports():
    y = np.array([-1, 0, 0.5, 4])
    twins = [stats.norm(0, 2), stats.lognorm(1), stats.uniform(0, 3)]
    expected = np.log([0.2, 0.3, 0.5] @ np.array([twin.pdf(y) for twin in twins]))

    def density(weights, sigma, top):
        parts = [d.Normal(0, 2), d.LogNormal(0, sigma), d.Uniform(0, top)]
        return d.Mixture(weights, parts).log_density(y)

    assert_allclose(at(density, [0.2, 0.3, 0.5], 1, 3), expected)
    assert_gradient(lambda w, s, t: density([w, 0.5 - w, 0.5], s, t), 0.2, 1, 3)
    for wrong in [([0.2, 0.3, 0.9], 1, 3), ([-0.1, 0.6, 0.5], 1, 3), ([0.2, 0.3, 0.5], -1, 3)]:
        assert not (at(density, *wrong) > -INF).any()


def test_mixture_slope_where_components_tie():
    def density(a, b):
        return d.Mixture([0.5, 0.5], [d.Normal(a, 1), d.Normal(b, 1)]).log_density([1, 2])

    assert_gradient(density, 0, 0)


def test_zero_inflated_counts():
    dist = d.Mixture([0.25, 0.75], [d.Poisson(0), d.Poisson(4)])
    assert_allclose(
        np.exp(dist.log_density([0, 3]).value), [0.25, 0] + 0.75 * stats.poisson(4).pmf([0, 3])
    )
    assert_allclose([moment.value for moment in dist.moments()], [3, 6])
