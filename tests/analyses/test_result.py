import json
import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from credibly.analyses.estimate import Estimate
from credibly.analyses.figures import Histogram
from tests.made_up import HOSTILE, estimate, made_up_result


def test_an_estimate_from_a_marginal():
    found = estimate(mu=1, sigma=1, signed=True)
    assert (found.low, found.high) == pytest.approx((-0.959964, 2.959964))
    assert (found.p_positive, found.error) == pytest.approx((0.841345, 0.000975))


@pytest.mark.parametrize(
    ("mu", "tested", "printed"),
    [(110, (1, 100), ("> 100", "90", "> 100")), (90, (100, 800), ("< 100", "< 100", "110"))],
)
def test_beyond_the_tested_range(mu, tested, printed):
    found = estimate(mu=mu, sigma=10, tested=tested)
    assert found.printed() == printed
    assert found.p_beyond == pytest.approx(0.841345)


def test_a_lopsided_interval_keeps_its_low_end():
    wide = Estimate("LD50", 5.123, 0.001234, 12345.6, engine="grid", error=0)
    assert wide.printed() == ("5.1", "0.0012", "12000")


def test_a_tiny_low_end_is_not_printed_as_zero():
    rate = Estimate("background", 0.21, 0.0003, 0.62, engine="grid", error=0)
    assert rate.printed() == ("0.21", "0.0003", "0.62")


def test_lookup_never_guesses():
    estimates = [estimate("LD50", 1, group="A"), estimate("LD50", 2, group="B")]
    result = replace(made_up_result(), estimates=estimates)
    assert result["LD50", "B"].median == 2
    with pytest.raises(KeyError, match=r"2 estimates match.*'LD50', 'A'"):
        result["LD50"]
    with pytest.raises(KeyError, match="Choose from"):
        result["LD90"]


@pytest.mark.parametrize("label", [2, 2.0, np.int64(2), "2"])
def test_lookup_by_a_label_that_was_a_number(label):
    estimates = [estimate("LD50", 10, group="1"), estimate("LD50", 20, group="2")]
    assert replace(made_up_result(), estimates=estimates)["LD50", label].median == 20


def test_a_subclass_prints_its_answer_first_and_pickles():
    result = pickle.loads(pickle.dumps(made_up_result()))
    assert repr(result).startswith(
        "Site B is higher than A by 1.20 µg/L (95% interval 0.42 to 1.98)"
    )
    assert "1 row left out" in " ".join(str(result).split())


def test_labels_stay_text():
    result = made_up_result(HOSTILE, HOSTILE)
    assert "\x1b" not in str(result)
    assert "<script" not in result._repr_html_()


def test_json_is_strict():
    unbounded = Estimate("LD50", np.float64(2), 1, math.inf, engine="grid", error=math.nan)
    result = replace(made_up_result(), n=np.int64(3), estimates=[unbounded])
    (row,) = json.loads(json.dumps(result.to_dict(), allow_nan=False))["estimates"]
    assert (row["median"], row["high"], row["error"]) == (2, None, None)


@given(st.lists(st.integers(-500, 500), min_size=1), st.sampled_from([0, 1e8 + 0.2]))
def test_a_histogram_holds_every_value(steps, offset):
    bars = Histogram.of(offset + np.array(steps) / 10)
    assert bars.density @ np.diff(bars.edges) == pytest.approx(1, rel=1e-5)
