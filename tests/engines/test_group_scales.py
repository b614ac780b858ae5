"""The scale of group effects and of random walks, against formulas for its marginal density."""

import numpy as np
import pytest
from scipy import special, stats

import credibly as cb
from tests.chapter import Q

Y, SD = np.array([28, 8, -3, 7, -1, 1, 18, 12]), np.array([15, 10, 16, 11, 9, 11, 10, 18])
either_form = pytest.mark.parametrize("centred", [True, False])


def schools(count, centred):
    m = cb.Model()
    mu, tau = m.param("mu", cb.Flat()), m.param("tau", cb.Flat(lower=0))
    if centred:
        effects = m.param("theta", cb.Normal(mu, tau), count)
    else:
        effects = mu + tau * m.param("z", cb.Normal(0, 1), count)
    m.observe("y", cb.Normal(effects, SD[:count]), Y[:count])
    return m


def scale_quantiles(count):
    """With the effects and their mean integrated out, the scale is left alone."""
    tau, y = np.geomspace(1e-4, 1e7, 100_000), Y[:count]
    precision = 1 / (tau[:, None] ** 2 + SD[:count] ** 2)
    total = precision.sum(axis=1)
    misfit = precision @ y**2 - (precision @ y) ** 2 / total
    weights = tau * np.sqrt(precision.prod(axis=1) / total) * np.exp(-misfit / 2)
    return np.interp(Q, weights.cumsum() / weights.sum(), tau)


def error_ratio(scales, count):
    """The largest over quantiles of the real error over the stated, as root mean squares."""
    real = [tau.quantile(Q) - scale_quantiles(count) for tau in scales]
    stated = [tau.error(Q) for tau in scales]
    return np.sqrt(np.square(real).sum(axis=0) / np.square(stated).sum(axis=0)).max()


@either_form
def test_eight_groups_are_enough_for_a_flat_prior(centred):
    scales = [cb.fit(schools(8, centred), rng=seed)["tau"] for seed in range(30)]
    assert error_ratio(scales, 8) <= 1.5


@either_form
@pytest.mark.parametrize("count", [3, 4])
def test_a_few_groups_are_partly_centred(count, centred):
    fits = [cb.fit(schools(count, centred), rng=seed) for seed in range(30)]
    assert error_ratio([post["tau"] for post in fits], count) <= 1.5
    # Written by hand, a first try sometimes passes as it stands.
    assert (all if centred else any)(post.diagnostics["partly_centred"] for post in fits)
    # The tail falls as tau ** (1 - count).
    assert not np.isfinite([post["tau"].std() for post in fits]).any()
    assert count == 4 or not np.isfinite([post["tau"].mean() for post in fits]).any()


def laplace_evidence(gap, scale, sd):
    """The log density of a Laplace variable plus normal noise."""
    sides = (-d / scale + special.log_ndtr(d / sd - sd / scale) for d in (gap, -gap))
    return np.logaddexp(*sides) + (sd / scale) ** 2 / 2 - np.log(2 * scale)


def normal_evidence(gap, scale, sd):
    return stats.norm.logpdf(gap, 0, np.hypot(scale, sd))


@pytest.mark.parametrize(
    ("family", "evidence"), [(cb.Normal, normal_evidence), (cb.Laplace, laplace_evidence)]
)
def test_a_scale_written_as_its_logarithm(family, evidence):
    y, sd = np.array([1.0, -0.7, 0.5]), 0.2
    m = cb.Model()
    mu, log_tau = m.param("mu", cb.Normal(0, 50)), m.param("log_tau", cb.Normal(0, 2))
    m.observe("y", cb.Normal(m.param("theta", family(mu, np.exp(log_tau)), 3), sd), y)
    logs, means = np.linspace(-9, 7, 800), np.sinh(np.linspace(-5.5, 5.5, 1001))
    heights = evidence(y - means[:, None], np.exp(logs)[:, None, None], sd).sum(axis=2)
    heights += np.log(np.gradient(means)) - means**2 / 5000 - logs[:, None] ** 2 / 8
    weights = special.softmax(heights).sum(axis=1)
    expected = np.interp(Q, weights.cumsum() - weights / 2, logs)
    found = [cb.fit(m, rng=seed)["log_tau"] for seed in range(30)]
    real = np.square([each.quantile(Q) - expected for each in found]).sum(axis=0)
    assert (real <= 1.5**2 * np.square([each.error(Q) for each in found]).sum(axis=0)).all()


@pytest.mark.parametrize(
    ("prior", "scale", "message"),
    [
        (cb.Flat(), np.exp, "'t' falls"),
        (cb.Flat(), lambda t: 10**-t, "'t' rises"),
        (cb.LogFlat(), lambda t: 1 / np.sqrt(t), "'t' rises"),
        (cb.LogFlat(), lambda t: t, "'t' goes to 0"),
    ],
)
@pytest.mark.parametrize("family", [cb.Normal, cb.Laplace])
def test_a_scale_that_can_vanish_is_improper_however_distinct_the_groups(
    family, prior, scale, message
):
    m = cb.Model()
    effects = m.param("theta", family(m.param("mu", cb.Flat()), scale(m.param("t", prior))), 8)
    m.observe("y", cb.Normal(effects, 0.1), Y)
    with pytest.raises(cb.ImproperPosteriorError, match=message):
        cb.fit(m)


def test_gamma_effects_that_are_much_alike():
    y = np.array([5, 6, 4, 7, 5, 6])
    m = cb.Model()
    mean, shape = m.param("mean", cb.LogNormal(1, 2)), m.param("shape", cb.LogNormal(2, 1.5))
    m.observe("y", cb.Poisson(m.param("rates", cb.Gamma(shape, shape / mean), 6)), y)
    a, b = np.linspace(-3, 6, 300)[:, None], np.linspace(-5, 10, 1500)
    density = stats.norm.pdf(a, 1, 2) * stats.norm.pdf(b, 2, 1.5)
    for count in y:
        density = density * stats.nbinom.pmf(count, np.exp(b), 1 / (1 + np.exp(a - b)))
    weights = density.sum(axis=0)
    expected = np.exp(np.interp(Q, (weights.cumsum() - weights / 2) / weights.sum(), b))
    found = [cb.fit(m, rng=seed)["shape"] for seed in range(30)]
    real = np.square([each.quantile(Q) - expected for each in found]).sum(axis=0)
    assert (real <= 1.5**2 * np.square([each.error(Q) for each in found]).sum(axis=0)).all()


def test_nested_effects():
    rng = np.random.default_rng(0)
    y = rng.normal(size=3) + rng.normal(0, 0.3, (2, 3)) + rng.normal(0, 0.2, (2, 3))
    m = cb.Model()
    mu, between = m.param("mu", cb.Flat()), m.param("between", cb.HalfCauchy(2))
    batches = m.param("batches", cb.Normal(mu, between), 3)
    within = m.param("within", cb.HalfNormal(1))
    m.observe("y", cb.Normal(m.param("casks", cb.Normal(batches, within), (2, 3)), 0.2), y)
    a, b = np.geomspace(1e-4, 1e3, 3000)[:, None], np.arange(0.002, 5, 0.004)
    inner, outer = b**2 + 0.04, a**2 + (b**2 + 0.04) / 2
    misfit = 6 * y.var(axis=0).mean() / inner + 3 * y.mean(axis=0).var() / outer + b**2
    weights = (a / (4 + a**2) / inner**1.5 / outer * np.exp(-misfit / 2)).sum(axis=1)
    expected = np.interp(Q, (weights.cumsum() - weights / 2) / weights.sum(), a[:, 0])
    found = cb.fit(m, "nuts")["between"]
    assert (np.abs(found.quantile(Q) - expected) <= 4 * found.error(Q)).all()


@pytest.mark.parametrize("noise", [0.01, 1.0])
def test_a_random_walk_however_well_it_is_seen(noise):
    rng = np.random.default_rng(0)
    y = rng.normal(0, 0.3, 60).cumsum() + rng.normal(0, noise, 60)
    m = cb.Model()
    walk = m.param("walk", cb.GaussianRandomWalk(m.param("step", cb.HalfNormal(1))), 60)
    m.observe("y", cb.Normal(walk, noise), y)
    values, vectors = np.linalg.eigh(np.minimum.outer(*[np.arange(1, 61)] * 2))
    step = np.arange(0.00005, 3, 0.0001)
    variances = step[:, None] ** 2 * values + noise**2
    misfit = (np.log(variances) + (y @ vectors) ** 2 / variances).sum(axis=1) + step**2
    weights = np.exp((misfit.min() - misfit) / 2)
    found = cb.fit(m)["step"]
    expected = np.interp(Q, weights.cumsum() / weights.sum(), step)
    assert (np.abs(found.quantile(Q) - expected) <= 4 * found.error(Q)).all()


@either_form
def test_two_are_too_few(centred):
    with pytest.raises(cb.ImproperPosteriorError, match="'tau' rising"):
        cb.fit(schools(2, centred))


@either_form
def test_smc_reaches_the_long_tail_of_four_or_refuses(centred):
    for seed in range(3):
        try:
            tau = cb.fit(schools(4, centred), "smc", rng=seed)["tau"]
        except cb.ConvergenceError:
            continue
        assert error_ratio([tau], 4) < 4
