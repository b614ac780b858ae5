"""Columns, options and their refusals."""

import pickle
from functools import partial

import numpy as np
import pytest

import credibly as cb
from credibly.analyses.dose_response import dose_of_table

DOSES, N, DEAD = [1, 2, 4, 8], [10] * 4, [1, 3, 7, 9]
ALIVE = [9, 7, 3, 1]


def test_columns_are_recognised_and_echoed():
    table = {"Conc (µg/L)": DOSES, "No. alive": ALIVE, "Total": N}
    result = pickle.loads(pickle.dumps(partial(dose_of_table, unaffected="no alive")))(table)
    assert result.answer.startswith("The LD50 is 2.83 µg/L (95% interval")
    assert result.columns == {"dose": "Conc (µg/L)", "n": "Total", "unaffected": "No. alive"}
    assert "unaffected" in dose_of_table({"dose": DOSES, "n": N, "Survivors": ALIVE}).columns


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({"x": DOSES, "n": N, "dead": DEAD}, {}, "--dose"),
        ({"dose": DOSES, "conc": DOSES, "n": N, "dead": DEAD}, {}, "--dose"),
        ({"dose": DOSES, "n": N, "total": N, "dead": DEAD}, {}, "--n"),
        ({"dose": DOSES, "fish": N, "dead": DEAD}, {}, "--n"),
        ({"dose": DOSES, "n": N, "z": DEAD}, {}, "--responded"),
        ({"dose": DOSES, "n": [11] * 4, "dead": DEAD, "alive": ALIVE}, {}, "row 1.*--unaffected"),
        ({"dose": DOSES, "mortality": [10, 30, 70, 90], "alive": ALIVE}, {}, "--unaffected"),
        ({"dose": DOSES, "immobile": DEAD, "alive": N}, {}, "--unaffected"),
        ({"dose": DOSES, "immobile": DEAD, "alive": N}, {"responded": "immobile"}, "--n"),
        ({"dose": DOSES, "n": N, "response": DEAD}, {}, "count or a measurement"),
        ({"dose": DOSES, "response": [0, 0, 1, 1]}, {}, "count or a measurement"),
        ({"log dose": DOSES, "n": N, "dead": DEAD}, {}, "--log-dose"),
        ({"dose": DOSES, "n": [100] * 4, "dead (%)": DEAD}, {}, "percentages"),
        ({"dose": DOSES, "n": N}, {"n": "n", "responded": "n"}, "cannot serve twice"),
    ],
)
def test_a_doubt_names_the_flag(table, options, message):
    with pytest.raises(cb.DataError, match=message):
        dose_of_table(table, **options)


@pytest.mark.parametrize(
    "table",
    [
        {"dose": [0, *DOSES], "n": [10, *N], "dead": [0, *DEAD]},
        {"Conc": [0, *DOSES], "Dead": [0, *DEAD], "Alive": [10, *ALIVE]},
        {"Conc": [0, *DOSES], "Dead": [0, *DEAD], "Alive": [10, *ALIVE], "Total": [10, *N]},
        {"dose": ["Control", *DOSES], "n": [10, *N], "dead": [0, *DEAD]},
    ],
)
def test_tables_as_labs_write_them(table):
    assert cb.dose(table, ld=50).estimates == cb.dose([0, *DOSES], 10, [0, *DEAD], ld=50).estimates


@pytest.mark.parametrize("named", [{"responded": "Dead"}, {"unaffected": "Alive"}])
@pytest.mark.parametrize("dead", [DEAD, [0, 0, 1, 1]])
def test_naming_one_count_keeps_its_opposite(named, dead):
    table = {"dose": DOSES, "Dead": dead, "Alive": 10 - np.array(dead), "lot": ["a"] * 4}
    assert cb.dose(table, **named).estimates == cb.dose(DOSES, 10, dead).estimates
    assert cb.each(table, "lot", cb.dose, **named).n == 40


@pytest.mark.parametrize("cell", [-1, 2.5, ">3"])
def test_a_faulty_count_of_survivors_is_named(cell):
    with pytest.raises(cb.DataError, match="row 3, column 'Alive'"):
        cb.dose({"dose": DOSES, "Dead": DEAD, "Alive": [9, 7, cell, 1]})


def test_a_list_of_doses_may_name_its_control():
    named, plain = (cb.dose([first, *DOSES], 10, [0, *DEAD]) for first in ("Control", 0))
    assert named.estimates == plain.estimates


@pytest.mark.parametrize(
    "options",
    [
        {"n": 20, "responded": [1, 0, 3, 9, 15, 19] * 2, "link": "probit", "classical": True},
        {"n": 20, "responded": [0, 0, 2, 8, 14, 20, 2, 6, 13, 19, 20, 15]},
        {"response": [99, 95, 70, 31, 9, 2, 102, 97, 85, 52, 20, 6], "group": [1] * 6 + [2] * 6},
    ],
)
def test_a_result_survives_pickling(options):
    result = cb.dose([0, 1, 2, 4, 8, 16] * 2, **options)
    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_dict() == result.to_dict()
    assert len(copy.figures()) == len(result.figures())


def test_a_control_has_no_logarithm():
    with pytest.raises(cb.DataError, match="'Control' is not a number"):
        cb.dose({"dose": ["Control", *DOSES], "n": [10, *N], "dead": [0, *DEAD]}, log_dose=True)


@pytest.mark.parametrize("n", [36_000, 1_000_000])
def test_overdispersion_leaves_the_same_doubt_however_many_animals(n):
    """Vessels then show their own chances exactly, and the posterior tends to a limit."""
    shares = np.array([3000, 12000, 27000, 35700]) / 36_000
    few, many = (cb.dose([1, 3, 9, 27], k, (k * shares).round())["LD50"] for k in (12_000, n))
    assert (many.low, many.high) == pytest.approx((few.low, few.high), rel=0.03)


def test_pooled_labels_are_pointed_out():
    table = {"sex": list("MMMMFFFF"), "dose": DOSES * 2, "n": N * 2, "dead": DEAD * 2}
    assert "without regard to 'sex'" in dose_of_table(table).notes[-1]


def test_gaps_are_left_out_and_counted():
    result = cb.dose([1, 2, None, 4, 8, 16], 10, [1, 3, 5, 7, 9, "NA"])
    assert (result.n, result.left_out) == (40, 2)
    assert result.estimates == cb.dose(DOSES, 10, DEAD).estimates


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"responded": None}, "found none"),
        ({"unaffected": ALIVE}, "found responded and unaffected"),
        ({"responded": [1, 3, 7]}, "one value a row"),
        ({"responded": [1, -3, 7, 9]}, "row 2.*not a count"),
        ({"responded": [None] * 4}, "No row"),
        ({"n": 0}, "not a number of animals"),
        ({"dose": [0] * 4}, "only controls"),
        ({"dose": ["<1", 2, 4, 8]}, "row 1.*limit"),
        ({"link": "log"}, "--link"),
        ({"prior": "wide"}, "--prior"),
        ({"ld": [0, 50]}, "--ld"),
        ({"ld": "half"}, "--ld"),
        ({"threshold": 0}, "--threshold"),
        ({"level": 95}, "0.95"),
        ({"reference": "a"}, "needs --group"),
        ({"group": list("aabb"), "reference": "c"}, "no group 'c'"),
        ({"responded": None, "response": DEAD}, "--n belongs with counts"),
        ({"responded": None, "n": None, "response": DEAD}, "needs 5 values"),
        ({"responded": None, "n": None, "response": DEAD, "link": "probit"}, "Leave out --link"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(cb.DataError, match=message):
        cb.dose(**{"dose": DOSES, "n": 10, "responded": DEAD, **options})


def test_too_many_groups():
    with pytest.raises(cb.DataError, match="--by"):
        cb.dose(np.ones(101), 10, np.ones(101), group=np.arange(101))


def test_the_reference_can_be_chosen():
    columns = [*DOSES, *(10 * each for each in DOSES)], 10, DEAD * 2
    result = cb.dose(*columns, group=[1] * 4 + [2] * 4, reference=2)
    assert result["ratio", "1", "2"].median == pytest.approx(0.1, rel=0.01)
    assert "group 1 over that of group 2" in result.answer
    assert result.posterior["2"]["LD50"].median() == pytest.approx(10 * 8**0.5, rel=0.003)


@pytest.mark.parametrize(
    "options",
    [
        {"n": 20, "responded": [0, 1, 2, 3, 9, 11, 18, 19]},
        {"n": 20, "responded": [0, 1, 0, 9, 3, 17, 20, 14]},
        {"response": [9.8, 10.1, 8.8, 9.1, 5.2, 4.7, 1.1, 0.9]},
    ],
    ids=["binomial", "overdispersed", "continuous"],
)
def test_figures_hold_the_data_and_the_curve(options):
    curve, check = cb.dose([0, 0, 1, 1, 3, 3, 9, 9], ld=50, **options).figures()
    (series,), (predicted,) = curve.series, check.series
    assert series.band.x[0] == 0
    assert (series.band.low <= series.band.high).all()
    assert len(series.observed) == len(predicted.band.x) == 8
    inside = (predicted.band.low <= predicted.observed) & (
        predicted.observed <= predicted.band.high
    )
    assert inside.sum() >= 7
    assert [estimate.quantity[2:] for estimate, _ in series.marks] == ["50"]


@pytest.mark.parametrize(("threshold", "printed"), [(396.6, "> 0.999"), (20, "< 0.001")])
def test_a_threshold_far_out_in_a_tail_is_answered(threshold, printed):
    """A fifth of the fall lies between the doses 104 and 157, and the noise is about 2."""
    doses = [0, *(69.63 * 1.5 ** np.arange(7))]
    y = [-0.95, -3.01, -9.77, -31.01, -69.55, -90.96, -100.59, -104.22]
    result = cb.dose(doses, response=y, ld=20, threshold=threshold)
    assert result.bounds[0].p_below == pytest.approx(float(threshold > 157), abs=0.001)
    assert printed in str(result)
