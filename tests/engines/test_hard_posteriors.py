"""Posteriors that exist but defeat the usual tools, with no help from the user."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import optimize, stats

import credibly as cb
from tests.chapter import Q, normal, student

CHECKED = ["auto", "grid", "importance", "smc", "nuts"]


def agrees(marginal, quantiles):
    """Within four stated errors, and rounding."""
    slack = 4 * marginal.error(Q) + 16 * np.spacing(np.abs(quantiles))
    return (np.abs(marginal.quantile(Q) - quantiles) <= slack).all()


def quadrature(x, log_density):
    """The quantiles of a density on a fine, even grid."""
    weights = np.exp(log_density - log_density.max())
    return np.interp(Q, (weights.cumsum() - weights / 2) / weights.sum(), x)


SHIFTED = [
    5e9 + np.array([0.3, 0.1, 0.4, 0.2, 0.5]),
    np.array([2.01e-7, 2.03e-7, 1.98e-7, 2.02e-7]),
]


@pytest.mark.parametrize("method", CHECKED)
@pytest.mark.parametrize("y", [*SHIFTED, -3e15 + 1e12 * np.arange(9.0) ** 0.5])
def test_offset_and_scale(y, method):
    post = cb.fit(normal(y), method)
    near = y - y[0]
    assert agrees(post["mu"], y[0] + stats.t(len(y) - 1, near.mean(), stats.sem(near)).ppf(Q))
    assert agrees(post["sigma"], np.sqrt(near.var() * len(y) / stats.chi2(len(y) - 1).isf(Q)))


@pytest.mark.parametrize("method", [*CHECKED, "laplace"])
@pytest.mark.parametrize(("a", "b"), [(1, 5e9), (1e-9, 2e-7), (-1e8, 0)])
def test_a_robust_fit_follows_its_units(a, b, method):
    y = np.array([0.25, 0.125, 0.5, 0.375, 0.625, 3.0, 0.4375, 0.1875, 0.75, 0.3125])
    plain, moved = (cb.fit(student(values, 4), method) for values in (y, a * y + b))
    for name, expected in (
        ("mu", a * plain["mu"].median() + b),
        ("sigma", abs(a) * plain["sigma"].median()),
    ):
        slack = 6 * np.nan_to_num(moved[name].error(0.5)) + 0.002 * moved[name].std()
        assert moved[name].median() == approx(expected, abs=slack, rel=0)


@pytest.mark.parametrize("method", ["auto", "nuts"])
@pytest.mark.parametrize(("unit", "height"), [(1e4, 1e-6), (1e-3, 5e7), (1, 1)])
def test_a_nonlinear_model_needs_no_starting_values(unit, height, method):
    t = unit * np.linspace(0, 5, 30)
    y = height * (2 * np.exp(-0.7 * t / unit) + 0.3 + np.random.default_rng(0).normal(0, 0.02, 30))
    m = cb.Model()
    a, c = m.param("a", cb.Normal(0, 100 * height)), m.param("c", cb.Normal(0, 100 * height))
    rate = m.param("rate", cb.LogNormal(0, 10))
    m.observe("y", cb.Normal(a * np.exp(-rate * t) + c, m.param("sigma", cb.LogFlat())), y)
    best, covariance = optimize.curve_fit(
        lambda t, a, k, c: a * np.exp(-k * t) + c, t / unit, y / height
    )
    assert cb.fit(m, method)["rate"].median() * unit == approx(
        best[1], abs=0.2 * covariance[1, 1] ** 0.5
    )


@pytest.mark.parametrize("method", ["auto", "smc"])
@pytest.mark.parametrize("gap", [5, 400])
def test_two_modes(gap, method):
    m = cb.Model()
    mu = m.param("mu", cb.Flat())
    m.observe("y", cb.StudentT(1, mu, 0.2), np.add.outer([-gap, gap], [-0.1, 0, 0.1]).ravel())
    post = cb.fit(m, method)
    assert post.prob(mu > 0) == approx(0.5, abs=max(0.001, 4 * post[mu > 0].error()))
    left, right = post["mu"].hdi(0.95)
    assert left.low < -gap < left.high < 0 < right.low < gap < right.high
    assert "mu" in str(post)


def test_unequal_modes_among_several_parameters():
    m = cb.Model()
    x = m.param("x", cb.Normal(1, 3))
    others = m.param("others", cb.Normal(0, 1), 4)
    m.observe("y", cb.Normal(x * x, 0.5), [16.0])
    m.observe("z", cb.Normal(others, 1), [1, 2, 3, 4])
    post = cb.fit(m)
    assert post.method == "smc"
    grid = np.linspace(-6, 6, 100_000)
    weights = stats.norm.pdf(grid, 1, 3) * stats.norm.pdf(16, grid**2, 0.5)
    assert post.prob(x > 0) == approx(
        weights[grid > 0].sum() / weights.sum(), abs=4 * post[x > 0].error()
    )


def test_the_best_of_many_modes():
    t = np.sort(np.random.default_rng(1).uniform(0, 10, 25))
    y = np.sin(7.3 * t) + np.random.default_rng(2).normal(0, 0.3, 25)
    m = cb.Model()
    m.observe("y", cb.Normal(np.sin(m.param("w", cb.Uniform(0, 12)) * t), 0.3), y)
    grid = np.linspace(0, 12, 400_001)
    expected = quadrature(grid, stats.norm.logpdf(y, np.sin(np.outer(grid, t)), 0.3).sum(axis=1))
    assert cb.fit(m)["w"].quantile(Q) == approx(expected, abs=1e-4)


@pytest.mark.parametrize("method", CHECKED)
@pytest.mark.parametrize("successes", [0, 20])
def test_a_proportion_at_its_limit(successes, method):
    m = cb.Model()
    m.observe("y", cb.Binomial(20, m.param("p", cb.Beta(1, 1))), successes)
    post = cb.fit(m, method)
    assert agrees(post["p"], stats.beta(1 + successes, 21 - successes).ppf(Q))
    ((low, high),) = post["p"].hdi()
    assert 0 <= low < high <= 1
    assert high - low == approx(stats.beta(1, 21).ppf(0.95), rel=0.1)
    assert post.mode()["p"] == approx(successes / 20, abs=1e-9)


@pytest.mark.parametrize("method", CHECKED)
@pytest.mark.parametrize("y", [[0.9, 3.1, 2.2, 4.7, 1.5], [1e-6, 7e-6, 3e-6]])
def test_the_end_of_a_uniform(y, method):
    m = cb.Model()
    m.observe("y", cb.Uniform(0, m.param("theta", cb.LogFlat())), y)
    post = cb.fit(m, method)
    assert agrees(post["theta"], stats.pareto(len(y), scale=max(y)).ppf(Q))
    assert post.draws(rng=0)["theta"].min() >= max(y)


@pytest.mark.parametrize("method", ["auto", "smc", "nuts"])
@pytest.mark.parametrize("y", [[1.0, 2.0, 6.0], [1.0, 2.0, 6.0, 7.5]])
def test_a_kink_or_a_flat_top(y, method):
    m = cb.Model()
    m.observe("y", cb.Laplace(m.param("mu", cb.Flat()), 1.5), y)
    grid = np.linspace(-20, 30, 500_001)
    assert agrees(
        cb.fit(m, method)["mu"], quadrature(grid, -np.abs(grid[:, None] - y).sum(1) / 1.5)
    )


def test_a_cliff_across_several_parameters():
    m = cb.Model()
    x = m.param("x", cb.Normal(0, 1), 4)
    m.factor("floor", np.where(x.sum() > 1, 0.0, -np.inf))
    assert agrees(cb.fit(m)[x.sum()], stats.truncnorm(0.5, np.inf, scale=2).ppf(Q))


def test_a_change_point():
    t = np.arange(20.0)
    y = np.where(t < 12, 0.0, 1.5) + np.random.default_rng(0).normal(size=20)
    m = cb.Model()
    m.observe("y", cb.Normal(np.where(t < m.param("when", cb.Uniform(0, 19)), 0, 1.5), 1), y)
    grid = np.linspace(0, 19, 190_001)
    log_density = stats.norm.logpdf(y, np.where(t < grid[:, None], 0, 1.5)).sum(axis=1)
    assert cb.fit(m)["when"].quantile(Q) == approx(quadrature(grid, log_density), abs=0.02)


def groups(y, sd, offset=0.0):
    m = cb.Model()
    mu, tau = m.param("mu", cb.Normal(offset, 5)), m.param("tau", cb.HalfCauchy(5))
    m.observe("y", cb.Normal(m.param("theta", cb.Normal(mu, tau), len(y)), sd), y + offset)
    # With theta and mu integrated out, tau is left alone.
    grid = (np.arange(200_000) + 0.5) / 2000
    precision = 1 / (grid[:, None] ** 2 + sd**2)
    total = precision.sum(axis=1) + 1 / 25
    fit = (precision * y).sum(axis=1) ** 2 / total - (precision * y * y).sum(axis=1)
    log_density = 0.5 * (np.log(precision).sum(axis=1) - np.log(total) + fit) - np.log(25 + grid**2)
    return m, quadrature(grid, log_density)


@pytest.mark.parametrize("offset", [0, 5e9])
def test_eight_schools_centred(offset):
    y, sd = np.array([28, 8, -3, 7, -1, 1, 18, 12]), np.array([15, 10, 16, 11, 9, 11, 10, 18])
    model, expected = groups(y, sd, offset)
    post = cb.fit(model)
    assert post.diagnostics["non_centred"] == ("theta",)
    assert agrees(post["tau"], expected)
    with pytest.raises(cb.ModelError, match="no mode"):
        post.mode()


@pytest.mark.parametrize("count", [10, 60])
@pytest.mark.parametrize("noise", [0.02, 2, 20])
def test_groups_however_well_the_data_determine_them(noise, count):
    rng = np.random.default_rng(count)
    model, expected = groups(rng.normal(0, np.hypot(4, noise), count), np.full(count, noise))
    assert agrees(cb.fit(model, "nuts")["tau"], expected)


@pytest.mark.parametrize("prior", [cb.LogNormal, cb.Cauchy, lambda mu, s: cb.StudentT(4, mu, s)])
def test_effects_of_other_families_are_non_centred_too(prior):
    m = cb.Model()
    m.param("effects", prior(0, m.param("tau", cb.HalfNormal(1))), 8)
    post = cb.fit(m)
    assert post.diagnostics["non_centred"] == ("effects",)
    assert agrees(post["tau"], stats.halfnorm.ppf(Q))


def test_local_scales_under_proper_priors_are_not_called_improper():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(50, 8))
    m = cb.Model()
    scales = m.param("overall", cb.HalfCauchy(1)) * m.param("local", cb.HalfStudentT(3, 1), 8)
    y = 2 * x[:, 0] + rng.normal(size=50)
    m.observe("y", cb.Normal(x @ m.param("b", cb.Normal(0, scales)), 1), y)
    assert cb.fit(m)["b"].median()[0] == approx(np.linalg.lstsq(x[:, :1], y)[0][0], abs=0.1)


def test_neals_funnel():
    m = cb.Model()
    v = m.param("v", cb.Normal(0, 3))
    m.param("x", cb.Normal(0, np.exp(v / 2)), 9)
    assert agrees(cb.fit(m)["v"], stats.norm(0, 3).ppf(Q))
