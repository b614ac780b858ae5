"""The stated model, integrated by brute force with SciPy, against the figures and their errors."""

import numpy as np
import pytest
from scipy import interpolate, optimize, special, stats

import credibly as cb
from benchmarks.dose_coverage import DESIGNS, coverage

POINTS = (0.5, 0.025, 0.975)
CURVES = {
    "logit": stats.logistic,
    "probit": stats.norm,
    "cloglog": stats.gumbel_l,
}


def quantiles(axis, masses, points=POINTS):
    """Of a density known at the middles of equal cells."""
    half = (axis[1] - axis[0]) / 2
    fine = np.linspace(axis[0] - half, axis[-1] + half, 20_000)
    cdf = interpolate.CubicSpline(axis, masses).antiderivative()(fine)
    return np.interp(points, (cdf - cdf[0]) / (cdf[-1] - cdf[0]), fine)


def assert_close(estimate, expected, slack=0.0005):
    """Within the stated error, and `slack` of the interval's width for the brute force's own."""
    allowed = estimate.error + slack * (estimate.high - estimate.low)
    found = [estimate.median, estimate.low, estimate.high]
    assert found == pytest.approx(list(expected), abs=allowed)


def curves(doses, midpoints, log_slopes, link="logit"):
    """The prior density, and the share responding, on axes (midpoint, log slope, dose)."""
    x, law = np.log10(doses), CURVES[link]
    span, middle = np.ptp(x), (x.max() + x.min()) / 2
    typical = 8 / span * law.std() / stats.logistic.std()
    prior = np.outer(
        stats.t.pdf(midpoints, 3, middle, span), stats.norm.pdf(log_slopes, np.log(typical), 1.25)
    )
    predictor = np.exp(log_slopes)[:, None] * (x - midpoints[:, None, None]) + law.median()
    return prior, law.cdf(np.minimum(predictor, 50))


@pytest.mark.parametrize("link", CURVES)
@pytest.mark.parametrize("y", [(4, 3, 6, 11, 17, 20), (0, 0, 2, 9, 17, 19)])
def test_counts_with_a_background(link, y):
    doses = np.array([0, 1, 2, 4, 8, 16])
    midpoints, log_slopes = np.linspace(0, 1.3, 130), np.linspace(-0.5, 6.5, 120)
    roots = (np.arange(60) + 0.5) / 60 * 0.75
    prior, shares = curves(doses[1:], midpoints, log_slopes, link)
    joint = np.empty((len(roots), *prior.shape))
    for place, root in enumerate(roots):
        chances, treated = root**2 + (1 - root**2) * shares, np.array(y[1:])
        logs = special.xlogy(treated, chances) + special.xlog1py(20 - treated, -chances)
        control = stats.binom.pmf(y[0], 20, root**2) * stats.beta.pdf(root**2, 0.5, 4.5) * root
        joint[place] = prior * np.exp(logs.sum(axis=2)) * control
    result = cb.dose(doses, 20, y, link=link, threshold=4)
    masses = joint.sum(axis=(0, 2))
    assert_close(result["LD50"], 10 ** quantiles(midpoints, masses))
    assert_close(result["slope"], np.exp(quantiles(log_slopes, joint.sum(axis=(0, 1)))))
    assert_close(result["background"], quantiles(roots, joint.sum(axis=(1, 2))) ** 2)
    bound = result.bounds[1]
    assert bound.lower == pytest.approx(10 ** quantiles(midpoints, masses, 0.05), rel=0.003)
    assert 10 ** quantiles(midpoints, masses, bound.p_below) == pytest.approx(4, rel=0.003)


def test_overdispersed_counts():
    doses, y = np.repeat([1, 2, 4, 8], 2), np.array([1, 5, 3, 11, 9, 16, 15, 19])
    midpoints, log_slopes = np.linspace(-1.5, 2.5, 300), np.linspace(-2, 3, 50)
    prior, shares = curves(doses, midpoints, log_slopes)
    shares = np.clip(shares, 1e-12, 1 - 1e-12)
    plain, dispersed = 2 * stats.binom.pmf(y, 20, shares).prod(axis=2), 0
    for score in np.arange(-4, 4.1, 0.5):
        total = 10 * np.exp(-1.25 * score)
        chance = stats.betabinom.pmf(y, 20, total * shares, total * (1 - shares)).prod(axis=2)
        dispersed += chance * stats.norm.pdf(score) * 0.5
    result = cb.dose(doses, 20, y)
    masses = (prior * (plain + dispersed)).sum(axis=1)
    assert_close(result["LD50"], 10 ** quantiles(midpoints, masses))
    weight = (prior * dispersed).sum() / masses.sum()
    stated = float(result.checks[-1].message.split("probability ")[1][:5])
    assert stated == pytest.approx(weight, abs=0.002)


def test_overdispersed_counts_with_a_background():
    doses, y = np.array([0, 1, 2, 4, 8, 16]), np.array([2, 1, 9, 6, 18, 19])
    midpoints, log_slopes = np.linspace(-1.5, 2.7, 140), np.linspace(-2, 6, 56)
    roots = (np.arange(30) + 0.5) / 30 * 0.9
    prior, shares = curves(doses[1:], midpoints, log_slopes)
    shares, joint = np.pad(shares, [(0, 0), (0, 0), (1, 0)]), []
    for root in roots:
        p = np.clip(root**2 + (1 - root**2) * shares, 1e-12, 1 - 1e-12)
        either = 9 * np.exp((y * np.log(p) + (20 - y) * np.log1p(-p)).sum(axis=2))
        for score in np.arange(-4, 4.1, 2 / 3):
            a, b = (10 * np.exp(-1.25 * score) * each for each in (p, 1 - p))
            logs = special.betaln(a + y, b + 20 - y) - special.betaln(a, b)
            either += np.exp(logs.sum(axis=2)) * stats.norm.pdf(score) * 2 / 3
        joint.append(prior * either * stats.beta.pdf(root**2, 0.5, 4.5) * root)
    result = cb.dose(doses, 20, y)
    assert result.posterior.method == "importance"
    expected = {
        "LD50": 10 ** quantiles(midpoints, np.sum(joint, axis=(0, 2))),
        "slope": np.exp(quantiles(log_slopes, np.sum(joint, axis=(0, 1)))),
        "background": quantiles(roots, np.sum(joint, axis=(1, 2))) ** 2,
    }
    for name, figures in expected.items():  # the stated error is one standard error of the four
        estimate = result[name]
        assert_close(estimate, figures, 3 * estimate.error / (estimate.high - estimate.low))


@pytest.mark.parametrize(
    "options",
    [
        {"n": 20, "responded": [0, 0, 2, 0, 4, 13, 18]},
        {"n": 20, "responded": [0, 2, 0, 14, 18, 20, 20]},
        {"n": 20, "responded": [3, 1, 9, 5, 15, 20, 18]},
        {"n": 50, "responded": [1, 0, 9, 0, 50, 50, 50], "link": "probit"},
        {"response": [101, 97, 99, 90, 71, 52, 44]},
    ],
)
def test_numerical_error_is_within_a_hundredth_of_the_interval(options):
    for each in cb.dose([0, 1, 2, 4, 8, 16, 32], **options).estimates:
        width = each.high - each.low
        if each.quantity.startswith(("LD", "EC")):  # on the log scale, measured at the top
            width = each.high * np.log(each.high / each.low)
        assert each.error <= 0.01 * width, each


def test_a_figure_that_stays_vague_is_refused():
    """A million points hold too few beyond the ends of such an interval."""
    with pytest.raises(cb.ConvergenceError, match="within 1% of its interval"):
        cb.dose([0, 1, 2, 4, 8, 16], 20, [2, 1, 9, 6, 18, 19], level=1 - 1e-6)


def test_flat_prior_is_the_textbook_model():
    x, n, y = cb.datasets.bioassay()
    midpoints, slopes = np.linspace(-2, 2, 2001), np.linspace(0.01, 70, 500)
    shares = special.expit(slopes[:, None] * (x - midpoints[:, None, None]))
    logs = special.xlogy(y, shares) + special.xlog1py(n - y, -shares)
    masses = np.exp(logs.sum(axis=2)) @ slopes  # the slope is the Jacobian
    result = cb.dose(x, n, y, log_dose=True, prior="flat")
    assert_close(result["LD50"], quantiles(midpoints, masses))


def test_groups_with_separate_and_common_slopes():
    doses, counts = np.array([1, 2, 4, 8, 16]), np.array([[2, 5, 11, 16, 19], [0, 2, 5, 12, 17]])
    midpoints, log_slopes = np.linspace(-0.2, 1.6, 361), np.linspace(0, 3, 150)
    prior, shares = curves(doses, midpoints, log_slopes)
    a, b = (prior * stats.binom.pmf(y, 20, shares).prod(axis=2) for y in counts)
    gaps = np.linspace(-1.8, 1.8, 721)
    result = cb.dose(np.tile(doses, 2), 20, counts.ravel(), group=list("aaaaabbbbb"))
    separate = np.convolve(b.sum(axis=1), a.sum(axis=1)[::-1])
    assert_close(result["ratio"], 10 ** quantiles(gaps, separate))
    slope_prior = stats.norm.pdf(log_slopes, np.log(8 / np.log10(16)), 1.25)
    common = np.array([np.convolve(q, p[::-1]) for p, q in zip(a.T, b.T, strict=True)])
    common /= slope_prior[:, None]
    assert_close(result["ratio_common_slope"], 10 ** quantiles(gaps, common.sum(axis=0)))
    assert_close(result["common_slope"], np.exp(quantiles(log_slopes, common.sum(axis=1))))
    factor = common.sum() / separate.sum() / (log_slopes[1] - log_slopes[0])
    assert result.p_common_slope == pytest.approx(factor / (1 + factor), abs=0.005)


def test_continuous_response_against_all_five_parameters():
    doses = np.repeat([0, 1, 2, 4, 8, 16, 32], 3)
    means = 2 + 8 / (1 + (doses / 5) ** 2.5)
    y = means + np.random.default_rng(0).normal(0, 0.4, len(doses))
    span, spread = np.log10(32), np.ptp(y)
    m = cb.Model()
    midpoint = m.param("midpoint", cb.StudentT(3, span / 2, span))
    slope = m.param("slope", cb.LogNormal(np.log(8 / span), 1.25))
    start = m.param("start", cb.Normal(y.mean(), 3 * spread))
    change = m.param("change", cb.Normal(0, 3 * spread))
    sd = np.sqrt(m.param("variance", cb.ScaledInvChi2(0.2, (spread / 100) ** 2)))
    shares = special.expit(slope * (np.log10(doses[3:]) - midpoint))
    m.observe("control", cb.Normal(start, sd), y[:3])
    m.observe("treated", cb.Normal(start + change * shares, sd), y[3:])
    post, result = cb.fit(m), cb.dose(doses, response=y)
    share = -0.2 * start / change
    quantities = {
        "EC50": 10**midpoint,
        "EC20_from_control": 10 ** (midpoint + np.log(share / (1 - share)) / slope),
        "slope": slope,
        "baseline": start,
        "plateau": start + change,
        "sd": sd,
    }
    for name, quantity in quantities.items():
        estimate, marginal = result[name], post[quantity]
        slack = 4 * marginal.error(POINTS).max() / (estimate.high - estimate.low)
        assert_close(estimate, marginal.quantile(POINTS), slack)


def test_a_plateau_with_a_long_tail():
    doses, y = np.array([0, 1, 2, 4, 8, 16, 32]), np.array([101, 97, 99, 90, 71, 52, 44.0])
    midpoints, log_slopes = np.linspace(-5, 9, 700), np.linspace(-2.5, 8, 75)
    prior, shares = curves(doses[1:], midpoints, log_slopes)
    design = np.stack(np.broadcast_arrays(1.0, np.pad(shares, [(0, 0), (0, 0), (1, 0)])), axis=-1)
    centred, spread, parts = y - y.mean(), np.ptp(y), []
    squares, sums = design.swapaxes(-1, -2) @ design, centred @ design
    for variance in np.exp(np.arange(-3, 10, 0.5)):  # Bayesian linear regression at each
        covariance = np.linalg.inv(squares / variance + np.eye(2) / (3 * spread) ** 2)
        mean = np.einsum("...ij,...j", covariance, sums) / variance
        misfit = (centred @ centred - (mean * sums).sum(axis=-1)) / variance
        weight = prior * np.sqrt(np.linalg.det(covariance) / variance**7) * np.exp(-misfit / 2)
        weight *= variance * stats.invgamma.pdf(variance, 0.1, scale=0.1 * (spread / 100) ** 2)
        parts.append([weight, y.mean() + mean.sum(axis=-1), np.sqrt(covariance.sum(axis=(2, 3)))])
    weights, means, sds = np.swapaxes(parts, 0, 1)
    kept = weights > 1e-10 * weights.max()

    def gap(x, q):
        return np.average(special.ndtr((x - means[kept]) / sds[kept]), weights=weights[kept]) - q

    expected = [optimize.brentq(gap, -500, 100, args=(q,)) for q in POINTS]
    assert_close(cb.dose(doses, response=y)["plateau"], expected)


@pytest.mark.parametrize("name", DESIGNS)
def test_coverage_in_a_short_run(name):
    design, assays = DESIGNS[name], 25
    found = coverage(design, assays)
    assert found.refused == 0
    # A design that just meets its target fails this once in 200 runs.
    assert found.covered * assays >= stats.binom.ppf(0.005, assays, design.target)
    if name == "usual":
        assert found.width <= 1.25 * found.fieller_width
