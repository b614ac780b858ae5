"""Large tables, against maximum likelihood on every row: with so many, the posterior is normal."""

import tracemalloc

import numpy as np
import pytest
from scipy import optimize, special, stats

import credibly as cb

FEW = np.array([0, 1, 2, 4, 8, 16, 32.0])
SCORES = stats.norm.ppf([0.5, 0.025, 0.975])


def rise(doses, log_ld50=0.7, slope=4.6):
    with np.errstate(divide="ignore"):
        return special.expit(slope * (np.log10(doses) - log_ld50))


def normal_limits(log_likelihood, start):
    """Each parameter's median and 95% limits, by Newton's method on central differences."""
    point, steps = np.array(start, float), 1e-3 * np.diag(np.abs(start))
    for _ in range(3):
        slopes = [log_likelihood(point + a) - log_likelihood(point - a) for a in steps]
        bends = [
            [
                sum(i * j * log_likelihood(point + i * a + j * b) for i in (1, -1) for j in (1, -1))
                for a in steps
            ]
            for b in steps
        ]
        covariance = -4 * steps @ np.linalg.inv(bends) @ steps
        point += covariance @ (np.array(slopes) / (2 * np.diag(steps)))
    return point[:, None] + np.sqrt(np.diag(covariance))[:, None] * SCORES


def assert_near(estimate, expected):
    """The normal law is itself out by a few hundredths of an sd at these sizes."""
    found, width = [estimate.median, estimate.low, estimate.high], estimate.high - estimate.low
    assert found == pytest.approx(list(expected), abs=0.015 * width)
    assert estimate.error < 0.01 * width


def test_a_million_animals_one_a_row(tmp_path):
    doses = np.resize(FEW, 10**6)
    dead = np.random.default_rng(0).binomial(1, 0.05 + 0.95 * rise(doses))
    n, y = ([weights[doses == dose].sum() for dose in FEW] for weights in (dead * 0 + 1, dead))
    expected = normal_limits(
        lambda v: stats.binom.logpmf(y, n, v[2] + (1 - v[2]) * rise(FEW, *v[:2])).sum(),
        [0.7, 4.6, 0.05],
    )
    result = cb.dose(doses, responded=dead)
    assert result.n == 10**6
    assert_near(result["LD50"], 10 ** expected[0])
    assert_near(result["slope"], expected[1])
    assert_near(result["background"], expected[2])
    cb.report(result, tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 3e6


def test_many_overdispersed_tanks():
    rng, doses = np.random.default_rng(0), np.resize(FEW, 210_000)
    chances = 0.05 + 0.95 * rise(doses)
    dead = rng.binomial(10, rng.beta(9 * chances, 9 * (1 - chances)))
    tanks = np.array([np.bincount(dead[doses == dose], minlength=11) for dose in FEW])

    def log_likelihood(v):
        p = v[2] + (1 - v[2]) * rise(FEW, *v[:2])[:, None]
        return (tanks * stats.betabinom.logpmf(np.arange(11), 10, v[3] * p, v[3] * (1 - p))).sum()

    expected = normal_limits(log_likelihood, [0.7, 4.6, 0.05, 9])
    result = cb.dose(doses, 10, dead, classical=True)
    assert_near(result["LD50"], 10 ** expected[0])
    assert_near(result["slope"], expected[1])
    assert_near(result["background"], expected[2])
    (classical,) = result.classical
    assert classical.degrees == len(doses) - 3
    assert classical.heterogeneity == pytest.approx(1 + 9 * 0.1, rel=0.02)  # 1 + (n - 1) rho


@pytest.mark.parametrize("slope", [4.6, 200])
def test_every_row_at_its_own_dose(slope):
    doses = np.geomspace(1, 30, 200_000)
    dead, x = np.random.default_rng(0).binomial(10, rise(doses, 0.7, slope)), np.log10(doses)

    def log_likelihood(v):
        logits = v[1] * (x - 0.7) - v[0] + 1
        return (dead * logits - 10 * np.logaddexp(0, logits)).sum()

    shift, slopes = normal_limits(log_likelihood, [1, slope])
    tracemalloc.start()
    result = cb.dose(doses, 10, dead)
    curve, check = result.figures()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_near(result["LD50"], 10 ** (0.7 + (shift - 1) / slopes[0]))
    assert_near(result["slope"], slopes)
    assert "200,000 doses were pooled" in result.notes[-1]
    assert peak < 2000 * len(doses)  # 2 GB for a million rows
    assert max(len(each.series[0].dose) for each in (curve, check)) <= 200


@pytest.mark.parametrize("doses", [np.resize(FEW, 70_000), np.geomspace(0.3, 100, 70_000)])
def test_many_continuous_responses(doses):
    def curve(doses, log_ec50, slope, start, end):
        return start + (end - start) * rise(doses, log_ec50, slope)

    y = np.random.default_rng(0).normal(curve(doses, 0.7, 4.6, 100, 20), 5)
    best, covariance = optimize.curve_fit(curve, doses, y, [0.7, 4.6, 100, 20])
    expected = best[:, None] + np.sqrt(np.diag(covariance))[:, None] * SCORES
    squares = ((y - curve(doses, *best)) ** 2).sum()
    result = cb.dose(doses, response=y)
    assert_near(result["EC50"], 10 ** expected[0])
    for name, figures in zip(["slope", "baseline", "plateau"], expected[1:], strict=True):
        assert_near(result[name], figures)
    assert_near(result["sd"], np.sqrt(squares / stats.chi2.isf([0.5, 0.025, 0.975], len(y) - 4)))


def test_identical_rows_count_as_often_as_they_appear():
    doses, dead = np.repeat([1, 2, 4, 8], 3), np.array([1, 1, 4, 3, 3, 3, 9, 5, 9, 9, 9, 10])
    peak = optimize.minimize(
        lambda v: -stats.binom.logpmf(dead, 10, rise(doses, *v)).sum(), [0.4, 4], tol=1e-9
    )
    p = rise(doses, *peak.x)
    (classical,) = cb.dose(doses, 10, dead, ld=50, classical=True).classical
    assert classical.doses[0].estimate == pytest.approx(10 ** peak.x[0], rel=1e-5)
    pearson = ((dead - 10 * p) ** 2 / (10 * p * (1 - p))).sum()
    assert (classical.chi_squared, classical.degrees) == (pytest.approx(pearson, rel=1e-4), 10)


def test_too_many_distinct_overdispersed_counts_are_refused():
    rng, doses = np.random.default_rng(0), np.resize(FEW[1:], 40_000)
    dead = rng.binomial(10**6, rng.beta(9 * rise(doses), 9 * (1 - rise(doses))))
    with pytest.raises(cb.DataError, match="past the limit of 50,000"):
        cb.dose(doses, 10**6, dead)


def test_doses_that_cannot_be_pooled_are_refused_until_they_are_fewer():
    doses = np.geomspace(0.3, 100, 96_000)
    y = np.random.default_rng(0).normal(100 - 80 * rise(doses), 1e-3)
    with pytest.raises(cb.ConvergenceError, match="cannot be pooled"):
        cb.dose(doses, response=y)
    sd = cb.dose(doses[::8], response=y[::8])["sd"]
    expected = np.sqrt(1e-6 + 0.2 * (np.ptp(y) / 100) ** 2 / 12_000)  # with the prior's squares
    assert sd.median == pytest.approx(expected, rel=4 / np.sqrt(2 * 12_000))
