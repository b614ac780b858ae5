"""Public data sets, with published or independent maximum-likelihood answers."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import credibly as cb
from credibly.analyses.dose_response import dose_of_table


@pytest.fixture
def read(shared_data):
    return lambda name: cb.read_table(shared_data / "dose" / f"{name}.csv")


def limits(fit, quantity="LD50"):
    (found,) = (each for each in fit.doses if each.quantity == quantity)
    return found


LAMPREY = {
    "May": (1.250, 1.184, 1.306),
    "June": (2.659, 2.590, 2.737),
    "August": (4.009, 3.651, 4.348),
    "September": (2.120, 1.981, 2.233),
}
KNOWN = {
    "finney71": ({}, [4.85]),
    "budworm": ({"group": "sex"}, [2**2.229262, 2**3.263587]),
    "bliss_beetle": ({"log_dose": True}, [60.717 / 34.270]),
    "lamprey_tox": ({"group": "month"}, [each[0] for each in LAMPREY.values()]),
    "selenium": ({"group": "type"}, [252.3, 378.5, 119.7, 88.8]),
    "nicotine": ({}, [0.0361]),
    "earthworms": ({"unaffected": "y"}, [0.292]),
    "ryegrass": ({}, [3.05795]),
    "s_alba": ({"group": "herbicide"}, [66.89, 28.63]),
}


@pytest.mark.parametrize("name", KNOWN)
def test_known_values_lie_inside_the_interval(read, name):
    options, known = KNOWN[name]
    result = dose_of_table(read(name), ld=50, sensitivity=False, **options)
    ours = [each for each in result.estimates if each.quantity in ("LD50", "EC50")]
    for estimate, value in zip(ours, known, strict=True):
        assert estimate.low < value < estimate.high


def test_hamilton(read):
    for name, rows in read("hamilton").split("set").items():
        result = dose_of_table(rows, ld=50, classical=True, sensitivity=False)
        found = result.classical[0].doses
        assert bool(found) == (name not in ("dr1a", "dr4a", "dr4b"))
        assert all(result["LD50"].low < each.estimate < result["LD50"].high for each in found)


def test_cadmium_snails_match_the_published_posterior(read):
    ours = dose_of_table(read("cadmium_snail_day21"))["LD50"]
    assert (ours.median, ours.low, ours.high) == pytest.approx((236.2, 210.4, 253.5), rel=0.05)


def test_finney(read):
    (fit,) = dose_of_table(read("finney71"), link="probit", classical=True).classical
    assert limits(fit).estimate == pytest.approx(4.8455, abs=1e-4)
    assert fit.slope == pytest.approx(4.213, abs=1e-3)


def test_budworm_with_a_common_slope(read):
    table = read("budworm")
    logs = np.log2(table["dose"])
    result = cb.dose(logs, 20, table["y"], group=table["sex"], log_dose=True, classical=True)
    male, female = (limits(each) for each in result.classical if each.common_slope)
    assert male.estimate == pytest.approx(2.229262, abs=1e-5)
    assert (female.estimate, female.log_se) == pytest.approx((3.263587, 0.229754), abs=1e-4)
    difference = result["difference_common_slope", "F", "M"]
    assert difference.low < female.estimate - male.estimate < difference.high
    assert result["difference"].p_positive > 0.99


def test_classical_ratio_and_slopes_of_heterogeneous_groups():
    doses = np.repeat([1, 2, 4, 8], 2)
    counts = np.array([[0, 6, 2, 13, 8, 19, 14, 20], [0, 1, 0, 5, 3, 12, 11, 19]])

    def chances(log_ld50, slope):
        return special.expit(slope * (np.log10(doses) - log_ld50))

    def loss(y, *curve):
        return -stats.binom.logpmf(y, 20, chances(*curve)).sum()

    alone = [optimize.minimize(lambda v, y=y: loss(y, *v), [0.5, 4], tol=1e-9) for y in counts]
    common = optimize.minimize(
        lambda v: loss(counts[0], v[0], v[2]) + loss(counts[1], v[1], v[2]), [0.5, 0.5, 4]
    )
    variance = pearson = 0
    for y, peak in zip(counts, alone, strict=True):
        p, (middle, slope) = chances(*peak.x), peak.x
        gradients = np.array([np.full(8, -slope), np.log10(doses) - middle])
        squares = ((y - 20 * p) ** 2 / (20 * p * (1 - p))).sum()
        variance += squares / 6 * np.linalg.inv(gradients * 20 * p * (1 - p) @ gradients.T)[0, 0]
        pearson += squares
    result = cb.dose(np.tile(doses, 2), 20, counts.ravel(), group=[1] * 8 + [2] * 8, classical=True)
    ratio, arms = result.classical[1].ratio, stats.norm.ppf([0.5, 0.025, 0.975]) * variance**0.5
    expected = 10 ** (alone[1].x[0] - alone[0].x[0] + arms)
    assert [ratio.estimate, ratio.low, ratio.high] == pytest.approx(expected, rel=1e-4)
    f = 2 * (common.fun - alone[0].fun - alone[1].fun) / (pearson / 12)
    assert f"F is {f:.2f} on 1 and 12 df" in result.classical[2].note


@pytest.mark.parametrize(
    ("link", "line", "deviance"),
    [
        ("logit", (-60.717, 34.270), 11.23),
        ("probit", (-34.935, 19.728), 10.12),
        ("cloglog", (-39.572, 22.041), 3.45),
    ],
)
def test_bliss(read, link, line, deviance):
    result = dose_of_table(read("bliss_beetle"), log_dose=True, link=link, classical=True)
    (fit,) = result.classical
    assert (fit.intercept, fit.slope) == pytest.approx(line, abs=1e-3)
    assert fit.deviance == pytest.approx(deviance, abs=0.005)


@pytest.mark.parametrize("month", LAMPREY)
def test_lamprey_fieller_limits(read, month):
    rows = read("lamprey_tox").split("month")[month]
    treated = rows.take(rows["nominal_dose"] > 0)
    (fit,) = dose_of_table(treated, link="probit", classical=True).classical
    found = limits(fit)
    assert (found.estimate, found.low, found.high) == pytest.approx(LAMPREY[month], abs=0.002)
    assert (fit.heterogeneity > 1) == (month in ("June", "August"))


def test_nicotine_has_a_background(read):
    (fit,) = dose_of_table(read("nicotine"), classical=True).classical
    assert limits(fit).estimate == pytest.approx(0.0361, abs=5e-5)
    assert fit.background == pytest.approx(0.073, abs=5e-4)


def test_ryegrass_by_least_squares(read):
    (fit,) = dose_of_table(read("ryegrass"), ld=(10, 50, 90), classical=True).classical
    estimates = [each.estimate for each in fit.doses]
    assert estimates == pytest.approx([1.46371, 3.05795, 6.38864], rel=1e-4)
    assert (fit.doses[1].low, fit.doses[1].high) == pytest.approx((2.67053, 3.44538), rel=1e-3)
