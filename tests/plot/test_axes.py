import pytest
from hypothesis import given
from hypothesis import strategies as st

from credibly.analyses.figures import Axis
from credibly.plot.axes import Scale


def check_ticks(scale):
    assert len(scale.ticks) >= 2
    for value, label in scale.ticks.items():
        assert float(label.replace("\N{MINUS SIGN}", "-")) == pytest.approx(value, rel=1e-15, abs=0)
        assert scale.low <= value <= scale.high


@given(st.sampled_from([0, -3, 100, 1e8 + 0.2]), st.floats(0.01, 100), st.integers(-12, 12))
def test_linear_ticks_say_where_they_are(offset, span, power):
    check_ticks(Scale.covering(Axis("x"), [offset * 10.0**power, (offset + span) * 10.0**power]))


@given(st.floats(-15, 9), st.floats(0, 20))
def test_log_ticks_say_where_they_are(start, span):
    check_ticks(Scale.covering(Axis("x", log=True), [0, 10**start, 10 ** (start + span + 1e-6)]))
