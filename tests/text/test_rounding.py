import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from credibly.text.rounding import probability, rounded, rounded_row


@pytest.mark.parametrize(
    ("value", "uncertainty", "expected"),
    [
        (1234.5, 340, "1230"),
        (5.4321, 0.0996, "5.43"),
        (-0.001, 1.0, "0.0"),
        (1e8 + 0.2, 0.0063, "100000000.2000"),
        (1.23456e12, 2.5e9, "1.2346e12"),
        (1e8 + 0.2, 0.0, "100000000.2"),
        (2.5e-9, math.nan, "2.5e-9"),
        (2.5, math.inf, "2.5"),
        (-math.inf, 1.0, "-inf"),
        (0.5, 1e-300, "0.5000000000000000"),
    ],
)
def test_last_place(value, uncertainty, expected):
    assert rounded(value, uncertainty) == expected


@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=3), st.floats(1e-300, 1e300))
def test_a_row_reads_back_and_shares_an_exponent(values, uncertainty):
    row = rounded_row(values, uncertainty)
    slack = max(0.051 * uncertainty, 1e-15 * max(map(abs, values)))
    assert [float(text) for text in row] == pytest.approx(values, rel=0, abs=slack)
    visible = [text for text in row if abs(float(text)) > slack * 2]
    assert len({text.partition("e")[2] for text in visible}) <= 1


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0.312, 0.00041, 0.958], ["0.31", "0.0004", "0.96"]),
        ([0.312, 2.7e-12, 0.958], ["0.31", "3e-12", "0.96"]),
        ([-0.312, -0.958, -0.0041], ["-0.31", "-0.96", "-0.004"]),
        ([0.312, 0.0, 0.958], ["0.31", "0.00", "0.96"]),
        ([0.00041, -0.312, 0.312], ["0.00", "-0.31", "0.31"]),
    ],
)
def test_an_interval_that_excludes_zero_does_not_print_as_reaching_it(values, expected):
    assert rounded_row(values, 0.31) == expected


@given(st.floats(0, 1))
def test_a_probability_is_never_certain(p):
    assert 0 < float(probability(p).lstrip("<> ")) < 1
