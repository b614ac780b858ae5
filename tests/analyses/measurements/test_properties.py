import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import credibly as cb
from benchmarks.measurement_coverage import simulate
from credibly.analyses.measurements import statistics
from credibly.analyses.measurements.charts import replicated_reaches
from credibly.analyses.measurements.compression import compressed
from credibly.analyses.measurements.sample import Sample
from credibly.tables import as_numbers

LOCATIONS = {"mean", "next", "robust_location"}
few = settings(max_examples=8)


@st.composite
def samples(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    return rng.standard_t(draw(st.sampled_from([2, 30])), draw(st.integers(6, 60)))


def figures(estimate):
    return np.array([estimate.median, estimate.low, estimate.high])


def assert_transformed(values, a, b, digits=0.0):
    plain, moved = cb.mean(values), cb.mean(a * np.asarray(values) + b)
    for row in plain.estimates:
        expected = a * figures(row) + b if row.quantity in LOCATIONS else abs(a) * figures(row)
        found = moved[row.quantity]
        margin = abs(a) * row.error + found.error + digits + 1e-12 * (abs(a) + abs(b))
        assert np.sort(figures(found)) == pytest.approx(np.sort(expected), abs=margin)


@few
@given(samples(), st.sampled_from([1e-9, -1e-3, -1.0, 7.0, 1e6]), st.sampled_from([0, -40, 1e4]))
def test_a_linear_change_of_unit_transforms_the_answer(values, a, b):
    assert_transformed(values, a, a * b)


@pytest.mark.parametrize(
    ("values", "a", "b"),
    [
        ([0.3, 0.1, 0.4, 0.2, 0.5], 1, 5e9),
        ([2.01, 2.03, 1.98, 2.02], 1e-7, 0),
        ([5.0] * 9 + [4.9, 5.1, 5.3], 1e6, 0),
    ],
)
def test_offsets_and_units_change_nothing(values, a, b):
    assert_transformed(values, a, b, digits=8 * np.spacing(float(b)))


@few
@given(samples(), samples(), st.integers(0, 100))
def test_row_order_changes_no_estimate(a, b, seed):
    values, labels = np.concatenate([a, b]), np.repeat(["a", "b"], [len(a), len(b)])
    order = np.random.default_rng(seed).permutation(len(values))
    first, second = (cb.compare(values[i], group=labels[i], reference="a") for i in (..., order))
    for row in first.estimates:
        key = (row.quantity, *filter(None, [row.group, row.versus]))
        assert figures(second[key]) == pytest.approx(figures(row), abs=1e-5)


@few
@given(samples(), samples(), st.booleans())
def test_swapping_the_reference_flips_the_sign(a, b, paired):
    a, b = (a[: len(b)], b[: len(a)]) if paired else (a, b)
    forward, back = (cb.compare(a, b, reference=name, paired=paired) for name in "ab")
    assert '"b" minus "a"' in forward.answer
    assert '"a" minus "b"' in back.answer
    for row in forward.estimates:
        if row.quantity.endswith(("difference", "effect_size")):
            other = back[row.quantity]
            margin = row.error + other.error + 1e-9
            assert -figures(other)[[0, 2, 1]] == pytest.approx(figures(row), abs=margin)
            if row.p_positive is not None:
                assert row.p_positive + other.p_positive == pytest.approx(1, abs=1e-3)


@few
@given(samples(), samples())
def test_a_change_of_unit_scales_a_difference(a, b):
    plain, moved = cb.compare(a, b), cb.compare(1e6 * a - 3e7, 1e6 * b - 3e7)
    for name in ("difference", "robust_difference"):
        assert figures(moved[name]) / 1e6 == pytest.approx(figures(plain[name]), abs=1e-4)


@pytest.mark.parametrize("n", [30, 1000, 200_000])
@pytest.mark.parametrize("nu", [1.0, 3.0, 50.0])
def test_compression_moves_the_likelihood_by_far_less_than_the_grid_does(n, nu):
    values = np.sort(np.random.default_rng(n).standard_t(nu, n))
    points, weights = compressed(values, np.ones(n))
    # A posterior sd each way in the location and in the scale.
    moves = np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]]) * 1.4 / n**0.5
    law = stats.t(nu, moves[:, :1], np.exp(moves[:, 1:]))
    gaps = law.logpdf(points) @ weights - law.logpdf(values).sum(axis=1)
    assert np.ptp(gaps) < 1e-3
    assert len(points) < 400


@pytest.mark.parametrize(
    ("values", "step"),
    [
        ([5.0] * 9 + [5.2, 5.5], 0.1),
        ([5.00] * 6 + [5.25, 4.75, 5.50], 0.25),
        (np.array([5.0] * 9 + [4.9, 5.1, 5.3]) * 2.54 + 1 / 3, 0.254),
        ([1.2, 3.4, 3.4, 5.9, 7.1, 9.8, 12.5], None),
    ],
)
def test_the_step_comes_from_the_gaps(values, step):
    assert Sample.of(as_numbers(values)).step == pytest.approx(step)


@pytest.mark.parametrize(
    ("values", "step"),
    [
        ([5, 5, 5, 5, 50], 1),
        ([1.2, 1.2, 1.2, 1.2, 12], 0.1),
        ([0, 0, 0, 0, 45, 45], 1),
        ([5, 5, 5, 5, 50, 97], 1),
        ([0, 0, 0, 0, 0, 3.71, 8.23, 12.9], 0.01),
        ([5, 5, 5, 5, 5.5], 0.5),
        ([10, 10, 10, 20], 10),
        ([12.7] * 4 + [15.2] * 9 + [17.8] * 3, 2.5),
    ],
)
def test_the_way_to_a_stray_value_is_not_a_step(values, step):
    assert Sample.of(as_numbers(values)).step == pytest.approx(step)


def test_the_checks_match_scipy():
    y = np.random.default_rng(0).gamma(9, size=60)
    for ours, theirs in (
        (statistics.heavy_tails, stats.kurtosistest),
        (statistics.right_skew, stats.skewtest),
    ):
        assert ours(y) == pytest.approx(theirs(y, alternative="greater").pvalue)


@pytest.mark.parametrize("n", [10, 1000, 1001, 100_000])
def test_the_charted_replicates_pass_the_critical_value_of_grubbs_as_often_as_they_should(n):
    t = stats.t.isf(0.05 / (2 * n), n - 2)
    critical = (n - 1) / n**0.5 * t / (n - 2 + t * t) ** 0.5
    reaches = replicated_reaches(n)
    assert stats.binomtest(int((reaches > critical).sum()), len(reaches), 0.05).pvalue > 0.001


def test_the_other_checks_raise_false_alarms_at_their_stated_rate():
    found = [
        (statistics.farthest(y), statistics.lopsided_middle(y), *statistics.drift(y))
        for y in np.random.default_rng(0).normal(size=(2000, 60))
    ]
    assert np.mean(np.array(found) < 0.05, axis=0) == pytest.approx([0.05] * 4, abs=0.015)


def test_the_leading_interval_covers_and_is_short_with_wild_values():
    found = simulate(20, wild=True, samples=60)
    assert found.leading >= stats.binom.ppf(0.001, 60, 0.95) / 60
    assert found.length < 0.7
