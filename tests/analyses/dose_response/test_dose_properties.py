"""What must not change an answer, and that any plausible assay gets one."""

import json

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import credibly as cb

DOSES = np.array([1.0, 2, 4, 8, 16])
counts = st.lists(st.integers(0, 10), min_size=5, max_size=5).map(sorted).map(np.array)
few = settings(max_examples=10)


def fit(*columns, **options):
    return cb.dose(*columns, sensitivity=False, **options)


def assert_same(first, second, change=lambda values: values):
    """`second` is `change` of `first`, within their stated errors."""
    values = np.array([first.median, first.low, first.high])
    expected = change(values)
    allowed = np.abs(change(values + first.error) - expected).max() + second.error
    assert [second.median, second.low, second.high] == pytest.approx(expected, abs=allowed)


@few
@given(counts, st.integers(0, 1), st.sampled_from([1e-9, 0.3, 1e6]))
def test_dose_units(y, control, factor):
    doses, y = np.append(0, DOSES), np.append(control, y)
    first, second = fit(doses, 10, y), fit(factor * doses, 10, y)
    for name in ("LD10", "LD50", "LD90"):
        assert_same(first[name], second[name], lambda values: factor * values)
        assert first[name].beyond == second[name].beyond
    for name in ("slope", "background"):
        assert_same(first[name], second[name])


@few
@given(counts, counts, st.permutations(range(10)))
def test_row_order(first, second, order):
    doses, y = np.tile(DOSES, 2), np.append(first, second)
    assert fit(doses, 10, y).estimates == fit(doses[order], 10, y[order]).estimates


@few
@given(counts, st.sampled_from(["logit", "probit", "cloglog"]))
def test_deaths_or_survivors(y, link):
    dead, alive = fit(DOSES, 10, y, link=link), fit(DOSES, 10, unaffected=10 - y, link=link)
    assert dead.estimates == alive.estimates


@few
@given(counts, st.sampled_from(["logit", "probit"]))
def test_symmetric_links_mirror(y, link):
    x = np.log10(DOSES)
    dead = fit(x, 10, y, link=link, log_dose=True)
    alive = fit(-x, 10, 10 - y, link=link, log_dose=True)
    assert_same(dead["LD10"], alive["LD90"], lambda values: -values[[0, 2, 1]])
    assert_same(dead["slope"], alive["slope"])


@pytest.mark.parametrize(("factor", "offset"), [(1e-9, 0), (-1, 0), (1, 5e9)])
def test_response_units_and_direction(factor, offset):
    doses = np.repeat([0, 1, 2, 4, 8, 16], 2)
    y = np.array([10.2, 9.7, 9.9, 9.3, 8.0, 8.6, 4.9, 5.4, 2.2, 2.7, 1.9, 1.5])
    first, second = fit(doses, response=y), fit(doses, response=factor * y + offset)
    assert_same(first["EC50"], second["EC50"])
    assert ("falls" if factor > 0 else "rises") in second.notes[0]
    assert ("EC50_from_control" in second) == (factor > 0)


@given(
    st.lists(st.floats(0, 1), min_size=2, max_size=7).map(sorted),
    st.sampled_from([1, 5, 20, 1000]),
    st.booleans(),
    st.sampled_from(["logit", "probit", "cloglog"]),
)
@example([0, 0.5, 0.912], 1000, False, "logit")
@example([0, 0, 0.912, 0.917], 1000, False, "probit")
@example([0, 0.4, 0.4, 0.4, 0.4, 1], 5, True, "cloglog")
def test_any_rising_assay_is_answered(shares, n, control, link):
    doses = 3.0 ** np.arange(len(shares)) - control
    result = cb.dose(doses, n, np.round(n * np.array(shares)), link=link, classical=True)
    assert result["LD10"].median < result["LD50"].median < result["LD90"].median
    assert "nan" not in str(result)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["n"] == n * len(shares)
