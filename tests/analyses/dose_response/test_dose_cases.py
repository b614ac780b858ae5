"""Everyday assays on which maximum likelihood, or a careless prior, goes wrong."""

import math

import numpy as np
import pytest

import credibly as cb


def numbers(text):
    return np.array(text.split(), dtype=float)


def fit(doses, n, responded, **options):
    return cb.dose(numbers(doses), n, numbers(responded), **options)


def figures(estimate):
    return estimate.median, estimate.low, estimate.high


def failed(result):
    return [check.name for check in result.checks if not check.passed]


@pytest.mark.parametrize(
    ("doses", "n", "responded", "expected"),
    [
        ("1 2 4 8", 10, "1 3 7 9", (2.83, 1.83, 4.36)),
        ("1 2 4 8", 10, "0 0 10 10", (2.83, 2.18, 3.66)),
        ("1 2 4 8 16", 10, "0 0 3 10 10", (4.40, 3.74, 5.56)),
        ("0 1 2 4 8 16", 20, "4 3 6 11 17 20", (4.23, 2.96, 6.11)),
    ],
    ids=["ordinary", "separation", "one partial response", "controls respond"],
)
def test_ld50(doses, n, responded, expected):
    result = fit(doses, n, responded)
    assert figures(result["LD50"]) == pytest.approx(expected, abs=0.011)
    assert result.answer.startswith("The LD50 is ")
    assert not failed(result)


def test_one_partial_response_leans_on_the_prior():
    notes = " ".join(fit("1 2 4 8 16", 10, "0 0 3 10 10").notes)
    assert "LD10 and LD90 lean on the prior" in notes
    assert "lean" not in str(fit("1 2 4 8 16", 10, "0 0 3 10 10", sensitivity=False))
    assert "lean" not in str(fit("0 1 2 4 8 16", 20, "4 3 6 11 17 20"))


def test_range_missed():
    result = fit("6.25 12.5 25 50 100", 20, "0 0 1 2 4")
    assert result.answer == "The LD50 is > 100, the highest dose tested, with probability 0.999."
    assert result["LD50"].median > 200  # the prior is not cut at the tested range


@pytest.mark.parametrize(
    ("doses", "n", "responded", "printed", "remark"),
    [
        ("1 10 100", 10, "10 10 10", "< 1", "Every treated animal responded"),
        ("1 10 100", 10, "0 0 0", "> 100", "No treated animal responded"),
        ("0 100", 10, "0 0", "> 100", "No treated animal responded"),
        ("1 2 4 8", 20, "4 5 4 5", "> 8", "no clear effect of dose"),
    ],
    ids=["all respond", "none respond", "limit test", "no dose effect"],
)
def test_beyond_the_tested_doses(doses, n, responded, printed, remark):
    result = fit(doses, n, responded)
    assert f"The LD50 is {printed}," in result.answer
    assert remark in result.answer
    assert result["LD50"].beyond == {">": "above", "<": "below"}[printed[0]]
    assert 0.95 < result["LD50"].p_beyond <= 1


def test_survivors_need_their_flag():
    doses, dead = numbers("0 1 2 4 8 16"), numbers("4 3 6 11 17 20")
    result = cb.dose(doses, 20, unaffected=20 - dead)
    assert result["LD50"] == cb.dose(doses, 20, dead)["LD50"]
    assert "falls with dose" in result.notes[0]
    with pytest.raises(cb.DataError, match="--unaffected"):
        cb.dose(doses, 20, 20 - dead)
    with pytest.raises(cb.DataError, match="--responded"):
        cb.dose(doses, 20, unaffected=dead)


def test_the_direction_is_never_guessed():
    assert cb.dose([1, 10, 100], 10, unaffected=[10, 10, 10])["LD50"].beyond == "above"


def test_one_animal_a_row_equals_the_pooled_table():
    assert 3 < fit("1 2 3 4 5 6", None, "0 0 1 0 1 1")["LD50"].median < 4
    single = fit("1 2 4 1 2 4 1 2 4", None, "0 0 1 0 1 1 1 0 1")
    assert single.estimates == fit("1 2 4", 3, "1 1 3").estimates
    assert single.n == 9


def test_percentages_are_refused():
    with pytest.raises(cb.DataError, match=r"row 2.*30 responded of 10.*percentages"):
        fit("1 2 4 8", 10, "10 30 70 90")
    with pytest.raises(cb.DataError, match=r"row 1.*0\.1 is not 0 or 1.*proportions"):
        fit("1 2 4 8", None, "0.1 0.3 0.7 0.9")


def test_doses_over_twelve_decades():
    result = fit("1e-12 1e-9 1e-6 1e-3 1", 10, "0 1 5 9 10")
    assert result["LD50"].median == pytest.approx(1e-6, rel=0.01)  # by symmetry


def test_doses_already_logged():
    with pytest.raises(cb.DataError, match="--log-dose"):
        fit("-2 -1 0 1", 5, "0 1 3 5")
    logged = fit("-2 -1 0 1", 5, "0 1 3 5", log_dose=True)
    plain = fit("0.01 0.1 1 10", 5, "0 1 3 5")
    assert "background" not in logged
    assert figures(logged["LD50"]) == pytest.approx(np.log10(figures(plain["LD50"])))


def test_overdispersion_widens_the_interval():
    result = fit("1 1 2 2 4 4 8 8", 20, "0 6 2 13 8 19 14 20")
    assert result["LD50"].low < 2.18 / 1.2
    assert result["LD50"].high > 3.37 * 1.2
    assert failed(result) == ["dispersion"]  # the scatter is not blamed on the curve


def test_misfit_leads_the_output():
    text = str(fit("1 3 10 30 100", 20, "2 9 18 12 4"))
    assert text.startswith("The curve misses the data at doses 1, 10 and 100")


def test_one_bad_group():
    result = fit("1 2 4 8 " * 2, 10, "1 3 7 9 0 0 10 10", group=list("aaaabbbb"))
    assert figures(result["LD50", "a"]) == pytest.approx((2.83, 1.83, 4.36), abs=0.011)
    assert figures(result["LD50", "b"]) == pytest.approx((2.83, 2.18, 3.66), abs=0.011)
    assert result["ratio", "b", "a"].median == pytest.approx(1, abs=0.01)


def test_no_plateau():
    result = cb.dose(numbers("0 12 25 50 100 200"), response=numbers("100 97 93 86 76 62"))
    assert result["EC50"].printed()[0] == result["EC50_from_control"].printed()[0] == "> 200"
    assert result["EC50"].low > 0
    assert 25 < result["EC10_from_control"].median < 50  # where the data pass 90 and 80
    assert 50 < result["EC20_from_control"].median < 100
    assert failed(result) == ["plateau"]
    assert "EC20 (from control)" in str(result)
    assert "EC20 (between asymptotes)" in str(result)


def test_a_change_that_is_never_reached_is_null_in_json():
    response = numbers("10 10.2 9.9 9.7 8.6 8.4 7.1 7.0 6.9 7.1 7 7")
    result = cb.dose(np.repeat([0, 1, 2, 4, 8, 16], 2), response=response)
    assert result["EC50_from_control"].median == math.inf
    assert result.to_dict()["estimates"][5]["median"] is None
    assert "never move that far" in " ".join(result.notes)
    assert "> 16" in str(result)


@pytest.mark.parametrize(
    ("doses", "responded"),
    [("1 2 4 8", "0 0 10 10"), ("1 2 4", "0 3 10"), ("1 2", "0 0"), ("0 1 2 4", "1 2 5 9")],
)
def test_flat_prior_is_refused_where_improper(doses, responded):
    with pytest.raises(cb.ImproperPosteriorError, match="Leave out --prior"):
        fit(doses, 10, responded, prior="flat")


def test_classical_says_what_does_not_exist():
    separated = fit("1 2 4 8", 10, "0 0 10 10", classical=True)
    assert "estimate does not exist" in " ".join(separated.notes)
    shallow = fit("1 2 4 8", 10, "3 4 5 6", classical=True)
    assert shallow.classical[0].doses[1].low is None
    assert "limits do not exist" in " ".join(shallow.notes)
