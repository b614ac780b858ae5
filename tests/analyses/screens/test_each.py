import json
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import credibly as cb
from tests.screening import echo, germination, lots, result_of


@pytest.mark.parametrize("function", [germination, lambda rows: cb.fit(germination(rows))])
def test_a_model_or_a_posterior_gives_the_beta_quantiles(function):
    table = {"lot": ["a", "b", "a"], "up": [3, 18, 5]}
    screen = cb.each(table, "LOT", function, level=0.9)
    for label, law in {"a": stats.beta(9, 33), "b": stats.beta(19, 3)}.items():
        found = screen["p", label]
        assert [found.median, found.low, found.high] == pytest.approx(law.ppf([0.5, 0.05, 0.95]))
    assert [(row["by"], row["n"]) for row in screen.rows()] == [("a", 2), ("b", 1)]


def test_each_element_of_a_vector_gets_a_row():
    def model(rows):
        m = cb.Model()
        m.observe("up", cb.Binomial(20, m.param("p", cb.Beta(1, 1), shape=2)), rows["up"])
        return m

    screen = cb.each({"lot": ["a", "a"], "up": [3, 15]}, "lot", model)
    assert screen["p[1]", "a"].high == pytest.approx(stats.beta(16, 6).ppf(0.975))


@given(st.permutations(range(6)), st.integers(0, 2**70))
def test_a_seed_depends_on_the_label_and_not_on_the_order(order, seed):
    def run(indices, rng):
        table = {"lot": [f"L{index}" for index in indices], "up": [0] * len(indices)}
        return {each.by: each.median for each in cb.each(table, "lot", echo, rng=rng).estimates}

    found = run(order, seed)
    assert found == run(range(6), seed) != run(order, seed + 1)
    assert len(set(found.values())) == 6


def test_a_group_that_fails_costs_only_itself():
    def fragile(rows):
        return result_of(1 / int(rows["up"][0])) if rows["up"][0] != 2 else None

    screen = cb.each({"lot": list("abcd"), "up": ["1", "0", "2", "x"]}, "lot", fragile)
    reasons = {each.by: each.message for each in screen.failures}
    assert list(screen.groups) == ["a"]
    assert reasons["b"].startswith("ZeroDivisionError")
    assert "returned NoneType" in reasons["c"]
    assert "row 4" in reasons["d"]


@pytest.mark.parametrize(
    ("by", "function", "words"),
    [
        ("batch", echo, "no column 'batch'"),
        ("lot", lambda rows: rows["down"], "No group could be fitted.*no column 'down'"),
        ("lot", partial(echo, level=0.5), "same level"),
    ],
)
def test_a_mistake_about_the_whole_table_is_one_error(by, function, words):
    with pytest.raises(cb.DataError, match=words):
        cb.each(lots(3), by, function)


def test_ctrl_c_carries_what_has_finished():
    def impatient(rows):
        if rows["lot"][0] == "L2":
            raise KeyboardInterrupt
        return result_of(0.0)

    with pytest.raises(KeyboardInterrupt) as stop:
        cb.each(lots(5), "lot", impatient)
    assert list(stop.value.partial.groups) == ["L0", "L1"]
    assert stop.value.partial.to_dict()["partial"]
    assert str(stop.value.partial).startswith("PARTIAL")


def test_ten_thousand_groups_print_briefly_and_make_a_small_report(tmp_path):
    def some_fail(rows, rng, level):
        if rng % 5 == 0:
            raise ValueError("<b>long</b> " * 500)
        return echo(rows, rng, level)

    screen = cb.each(lots(10_000), "lot", some_fail)
    assert screen.finished == 10_000
    assert len(str(screen).splitlines()) < 70
    cb.report(screen, page := tmp_path / "screen.html")
    assert page.stat().st_size < 3e6
    assert "x, ranked" in page.read_text()
    assert "<b>long" not in page.read_text()
    json.dumps(screen.to_dict(), allow_nan=False)


ASSAYS = {
    "compound": ["a"] * 4 + ["weak"] * 4 + ["typo"] * 4,
    "Conc (uM)": [1, 2, 4, 8] * 3,
    "n": [10] * 12,
    "dead": [1, 3, 7, 9, 0, 0, 1, 2, 1, 3, 70, 9],
}


def test_dose_takes_its_keywords_and_agrees_with_one_assay():
    screen = cb.each(ASSAYS, "compound", cb.dose, ld=50, link="probit", threshold=2, level=0.9)
    alone = cb.dose([1, 2, 4, 8], 10, [1, 3, 7, 9], ld=50, link="probit", level=0.9)
    assert screen["LD50", "a"].high == pytest.approx(alone["LD50"].high, rel=0.01)
    assert [each.by for each in screen.failures] == ["typo"]
    assert "above the tested range" in screen.needs_a_look["weak"]
    assert "a" not in screen.needs_a_look
    assert screen.groups["a"].details


def test_an_unknown_keyword_is_refused_at_once():
    with pytest.raises(TypeError, match="lnk"):
        cb.each(ASSAYS, "compound", cb.dose, lnk="probit")


def test_the_column_is_chosen_once_and_is_never_the_by_column():
    # Within a batch, the masses 1 to 4 would pass for row numbers.
    table = {"t": [2.5] * 4 + [3.5] * 4, "mass": [1, 2, 3, 4, 5.5, 6, 7, 8.5]}
    screen = cb.each(table, "t", cb.mean)
    assert screen.columns == {"labels": "t", "values": "mass"}
    assert screen["mean", "2.5"].high == pytest.approx(
        stats.t(3, 2.5, np.std([1, 2, 3, 4], ddof=1) / 2).ppf(0.975)
    )
    with pytest.raises(cb.DataError, match="both --by and --column"):
        cb.each(table, "t", cb.mean, column="T")


def test_every_group_is_compared_with_the_same_reference():
    table = {
        "site": ["x"] * 6 + ["y"] * 6 + ["z"] * 6,
        "arm": list("ccctttttt" + "ccccccttt"),
        "mass": [1.1, 2, 3, 5, 6, 7.5, 5, 6, 7.5, 1.1, 2, 3, 1, 2, "oops", 4, 5, 6],
    }
    screen = cb.each(table, "site", cb.compare)
    found = [each for each in screen.estimates if each.quantity == "difference"]
    assert [(each.by, each.versus) for each in found] == [("x", "c"), ("y", "c")]
    assert found[0].median == pytest.approx(found[1].median)
    assert [each.by for each in screen.failures] == ["z"]
