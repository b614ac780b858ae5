import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import optimize, special, stats

import credibly as cb

FIVE = [101.2, 101.9, 101.5, 101.4, 101.7]
WILD = [9.8, 10.1, 10.0, 9.9, 10.2, 10.0, 14.0]
POINTS = [0.5, 0.025, 0.975]


def figures(estimate):
    return np.array([estimate.median, estimate.low, estimate.high])


def scores(n):
    """A sample as normal as one can be, in a fixed shuffled order."""
    return np.random.default_rng(n).permutation(stats.norm.ppf((np.arange(n) + 0.5) / n))


def brute_force(log_likelihood, locations, scales, nus):
    """The location's quantiles on a plain grid, under the default priors."""
    mu, sigma, nu = np.ix_(locations, scales, nus)
    log_prior = stats.norm.logpdf(np.log(nu - 1), np.log(5), 1.5)
    log_density = (
        log_likelihood(stats.t(nu[..., None], mu[..., None], sigma[..., None])) + log_prior
    )
    mass = np.exp(log_density - log_density.max()).sum(axis=(1, 2))
    return np.interp(POINTS, (mass.cumsum() - mass / 2) / mass.sum(), locations)


NUS = 1 + np.geomspace(0.01, 2000, 14)


def test_normal_model_has_the_textbook_closed_forms():
    result, n, m, s = cb.mean(FIVE), 5, np.mean(FIVE), np.std(FIVE, ddof=1)
    t = stats.t.ppf(POINTS, n - 1)
    assert figures(result["mean"]) == pytest.approx(m + s * t / n**0.5, rel=1e-12)
    assert figures(result["next"]) == pytest.approx(m + s * t * (1 + 1 / n) ** 0.5, rel=1e-12)
    assert figures(result["sd"]) == pytest.approx(s * (4 / stats.chi2.isf(POINTS, 4)) ** 0.5)
    assert result["mean"].engine == "exact"
    assert result.posterior["mean"].median() == pytest.approx(m)


def test_a_summary_gives_what_its_values_give():
    summary, values = cb.mean(n=5, mean=np.mean(FIVE), sd=np.std(FIVE, ddof=1)), cb.mean(FIVE)
    for name in ("mean", "sd", "next"):
        assert figures(summary[name]) == pytest.approx(figures(values[name]), rel=1e-10)
    assert "robust_location" not in summary


def test_robust_fit_agrees_with_a_plain_grid():
    y = cb.datasets.newcomb()[:20]
    expected = brute_force(
        lambda t: t.logpdf(y).sum(-1), np.linspace(12, 42, 401), np.geomspace(1, 40, 40), NUS
    )
    assert figures(cb.mean(y)["robust_location"]) == pytest.approx(expected, abs=0.01)


def test_coarse_rounding_is_fitted_as_intervals():
    result = cb.mean([5.0] * 9 + [4.9, 5.1, 5.3])
    cells, counts = np.array([4.9, 5.0, 5.1, 5.3]), np.array([1, 9, 1, 1])

    def log_likelihood(t):
        fading = -((0.01 / t.args[2][..., 0]) ** 2)
        return np.log(t.cdf(cells + 0.05) - t.cdf(cells - 0.05) + 1e-300) @ counts + fading

    grid = np.linspace(4.85, 5.15, 201), np.geomspace(1e-3, 0.5, 30), NUS
    assert figures(result["robust_location"]) == pytest.approx(
        brute_force(log_likelihood, *grid), abs=3e-4
    )
    assert result["robust_scale"].low > 0
    assert "rounded to 0.1." in " ".join(result.notes)
    assert result.groups["values"].robust.posterior.draws(500, 0)["nu"].min() >= 1


@pytest.mark.parametrize("values", [[1, 1, 2], [5, 5, 5, 5, 6], [0, 1] * 20])
def test_values_in_two_cells_fit_on_the_grid_and_raise_no_alarm(values):
    result = cb.mean(values)
    robust = result["robust_location"]
    assert (result.leading, robust.engine) == ("normal", "grid")
    assert robust.low < np.mean(values) < robust.high
    assert "fading out below 0.1 of a rounding step" in result.priors[0]


@pytest.mark.parametrize("values", [[5, 5, 5, 5, 50], [5] * 9 + [50, 97], [5] * 7 + [8.5, 41]])
def test_far_values_are_not_explained_by_rounding(values):
    result = cb.mean(values)
    assert "rounded" not in str(result)
    assert "Most values are exactly 5." in result.notes[0]
    assert "Half or more of the values are one number" in str(result.checks[0].message)
    assert result["mean"].median == pytest.approx(np.mean(values))
    assert result.groups["values"].robust is None


def test_a_chance_tie_leaves_the_robust_fit_its_say():
    result = cb.mean([2.31, 2.31, 2.47, 2.18, 25.5])
    assert result.leading == "robust"
    assert 2.18 < result["robust_location"].median < 2.47


def test_an_outlier_is_named_and_the_robust_answer_leads():
    result = cb.mean(WILD)
    assert result.answer.startswith("The robust mean is 10.0")
    assert "an outlier that the normal model cannot explain" in result.answer
    assert "discounts 14 (row 7)." in result.notes[0]
    assert result["robust_scale"].name == "robust scale"
    assert result["robust_scale"].median < 0.3 < result["sd"].low


def test_fixed_nu_that_is_large_gives_the_normal_answer():
    result = cb.mean(FIVE, nu=1e6)
    assert figures(result["robust_location"]) == pytest.approx(figures(result["mean"]), abs=1e-3)
    assert "nu fixed at 1e+06" in result.priors[0]


def test_strong_evidence_is_never_a_bare_one():
    result = cb.mean([9.9, 10.0, 10.1, 10.0, 10.2, 9.8], reference=0)
    assert result.answer.endswith("is above 0 is > 0.999.")
    assert cb.mean(WILD, reference=0).answer.endswith("is above 0 is > 0.999.")


def test_probabilities_have_their_closed_forms():
    result = cb.mean(FIVE, reference=101.3, lower=101, upper=102)
    m, s = np.mean(FIVE), np.std(FIVE, ddof=1)
    assert result.p_above == pytest.approx(stats.t.sf(101.3, 4, m, s / 5**0.5))
    assert result.p_within == pytest.approx(np.diff(stats.t.cdf([101, 102], 4, m, s * 1.2**0.5))[0])
    assert cb.mean(FIVE, lower=m).p_within == pytest.approx(0.5)
    assert result.rows()[0]["p_within"] == result.to_dict()["p_within"] == result.p_within


def test_tolerance_factors_are_the_published_ones():
    found = cb.mean(n=43, mean=10, sd=2, tolerance=0.9, level=0.99).tolerance
    assert found.one_sided_factor == pytest.approx(1.873954, abs=5e-7)
    assert (found.lower, found.upper) == pytest.approx((10 - 3.747908, 10 + 3.747908), abs=1e-5)


@pytest.mark.parametrize("n", [2, 10, 1000])
def test_two_sided_tolerance_holds_its_share_as_often_as_it_says(n):
    k = cb.mean(n=n, mean=0, sd=1, tolerance=0.9).tolerance.high
    rng, count = np.random.default_rng(n), 200_000
    m, s = rng.normal(0, n**-0.5, count), np.sqrt(rng.chisquare(n - 1, count) / (n - 1))
    held = special.ndtr(m + k * s) - special.ndtr(m - k * s)
    assert np.mean(held >= 0.9) == pytest.approx(0.95, abs=0.002)


def test_tolerance_from_draws_agrees_with_the_formula():
    y = 10 + scores(25)
    exact = cb.mean(y, tolerance=0.9).tolerance
    drawn = cb.mean(y, tolerance=0.9, priors={"mean": cb.Cauchy(10, 1e4)}).tolerance
    assert 0 < drawn.error < 0.02
    for end in ("lower", "upper", "low", "high"):
        assert getattr(drawn, end) == pytest.approx(getattr(exact, end), abs=4 * drawn.error)


def test_limits_are_fitted_as_censored():
    y = 1 + 0.5 * scores(60)
    seen, count = y[y >= 0.8], np.sum(y < 0.8)
    result = cb.mean([x if x >= 0.8 else "<0.8" for x in y])

    def loss(p):
        return -stats.norm.logpdf(seen, *p).sum() - count * stats.norm.logcdf(0.8, *p)

    best = optimize.minimize(loss, [1, 0.5], method="Nelder-Mead").x
    assert result.n == 60
    assert [result["mean"].median, result["sd"].median] == pytest.approx(best, abs=0.015)
    assert result["robust_location"].median == pytest.approx(1, abs=0.02)
    assert all(check.passed for check in result.checks)
    assert f"{count} values are limits, fitted as censored." in result.notes
    mirrored = cb.mean([-x if x >= 0.8 else ">-0.8" for x in y])
    assert mirrored["mean"].high == pytest.approx(-result["mean"].low, abs=1e-3)


def test_skew_is_told_from_outliers_and_log_fits_it():
    y = np.exp(scores(50))
    for values in (y, [x if x > 0.5 else "<0.5" for x in y]):
        plain = cb.mean(values)
        assert (plain.leading, "Use --log" in plain.answer) == ("normal", True)
        assert not plain.groups["values"].discounted.any()
    logged = cb.mean(y, log=True, reference=1)
    assert figures(logged["geometric_mean"]) == pytest.approx(
        np.exp(figures(cb.mean(np.log(y))["mean"]))
    )
    assert logged.p_above == pytest.approx(0.5)
    assert all(check.passed for check in logged.checks)
    assert cb.mean([*(10 + scores(30)), 25]).leading == "robust"


@pytest.mark.parametrize(
    ("values", "finding"),
    [([0] * 30 + list(np.exp(scores(20))), "one number"), (np.exp(scores(400)) - 1, "skewed")],
)
def test_the_mean_leads_where_student_t_would_mislead(values, finding):
    result = cb.mean(values)
    assert result.leading == "normal"
    assert finding in result.answer


def test_drift_is_reported_unless_the_rows_are_sorted():
    y = scores(40) + np.linspace(0, 4, 40)
    assert "later rows tend to be higher" in cb.mean(y).checks[-1].message
    for ordered in (np.sort(y), np.sort(y)[::-1], scores(40)):
        assert all(check.passed for check in cb.mean(ordered).checks)


def test_gaps_are_left_out_and_counted():
    result = cb.mean([*FIVE[:2], None, "NA", "", *FIVE[2:]])
    assert (result.n, result.left_out) == (5, 3)
    assert result["mean"] == cb.mean(FIVE)["mean"]
    assert "3 rows left out" in str(result)


@pytest.mark.parametrize("kind", [np.array, tuple, pd.Series, pl.Series])
def test_any_column_will_do(kind):
    assert cb.mean(kind(FIVE)).estimates == cb.mean(FIVE).estimates


def test_a_frame_gives_its_column_and_unit():
    result = cb.mean(pd.DataFrame({"id": range(5), "Mass (g)": FIVE}))
    assert result.answer == "The mean is 101.54 g (95% interval 101.20 to 101.88)."
    assert result.columns == {"values": "Mass (g)"}
    assert pickle.loads(pickle.dumps(cb.mean)) is cb.mean


def test_the_uncertainty_sets_the_last_place_at_any_size():
    assert (
        "1.0154e-7 (95% interval 1.0120e-7 to 1.0188e-7)" in cb.mean(np.array(FIVE) * 1e-9).answer
    )


def test_priors_can_be_replaced_and_a_line_says_when_they_matter():
    assert len(cb.mean(FIVE).priors) == 1
    assert "leans on these priors" in cb.mean([1.0, 2.0]).priors[1]
    result = cb.mean(FIVE, priors={"mean": cb.Normal(100, 0.1), "sd": cb.LogNormal(0, 1e-3)})
    assert result["mean"].median == pytest.approx((100 * 100 + sum(FIVE)) / 105, abs=1e-3)
    assert "Normal(mu=100, sigma=0.1)" in result.priors[0]
    assert "leans on these priors" in result.priors[1]


def test_one_value_is_enough_with_a_prior_on_the_sd():
    result = cb.mean([4.2], priors={"sd": cb.LogNormal(0, 1e-3)})
    assert figures(result["mean"]) == pytest.approx(stats.norm.ppf(POINTS, 4.2), abs=0.01)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([], {}, "has no values"),
        ([4.2], {}, "only one value, 4.2.*Measure at least one more"),
        ([5, 5, 5], {}, "3 values that are all 5.*Record more digits"),
        ([0.1 + 0.2, 0.3], {}, "all 0.3"),
        (["<1", "<1", "<2"], {}, "only limits"),
        (["<1", "<1", 2], {}, "only one measured value"),
        ([1, 2, np.inf], {}, "row 3"),
        ([1e200, 2e200], {}, "Change its unit"),
        ([1, 0, 2], {"log": True}, "row 2: 0 has no logarithm"),
        (FIVE, {"nu": 0.5}, "1 or more"),
        (FIVE, {"tolerance": 90}, "Write 90% as 0.9"),
        (FIVE, {"lower": 2, "upper": 1}, "must be below --upper"),
        (FIVE, {"reference": np.nan}, "finite"),
        (FIVE, {"reference": 0, "log": True}, "above 0"),
        (FIVE, {"n": 5}, "not both"),
        (FIVE, {"priors": {"mu": cb.Flat()}}, "'mean', 'sd' and 'nu'"),
        (FIVE, {"priors": {"sd": cb.Normal(0, 1)}}, "negative"),
        (None, {"n": 5, "mean": 1}, "Missing: sd"),
        (None, {"n": 1, "mean": 1, "sd": 1}, "from 2 to"),
        ({"a": FIVE, "b": FIVE}, {}, "Choose one with --column"),
    ],
)
def test_refusals_give_the_cause(values, options, message):
    with pytest.raises(cb.CrediblyError, match=message):
        cb.mean(values, **options)
