from xml.etree import ElementTree

import pytest

from credibly import plot
from credibly.errors import DataError
from credibly.plot.saving import svg
from tests.made_up import dose_figures, made_up_result, measurement_figures, ranked_figure


def texts(figure):
    return [text.strip() for text in ElementTree.fromstring(svg(plot.draw(figure))).itertext()]


def test_labels_that_mean_something_to_vega_are_drawn_as_they_are():
    names = ("a.b", "w[kg]", "constructor", "if", "\"'\\<")
    for figure in measurement_figures(names)[:2]:
        assert {*names, "Lead (µg/L)"} <= set(texts(figure))


def test_curves_and_marks_keep_legends_of_their_own():
    found = texts(measurement_figures(n=500)[0])
    assert {"normal", "Student-t", "discounted", "below a limit"} <= set(found)


def test_only_a_log_axis_sets_a_control_apart():
    assert {"control", "0", "LD50", "Dose (mg/L)"} <= set(texts(dose_figures()[0]))
    assert "control" not in texts(dose_figures(log=False)[0])


def test_few_groups_are_named_and_many_are_ranked():
    assert "Compound 4" in texts(ranked_figure(5))
    assert {"Rank", "10,000"} <= set(texts(ranked_figure(10_000)))


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.svg", b"<svg"), ("a.PDF", b"%PDF")]
)
def test_the_suffix_sets_the_format(tmp_path, name, start):
    plot.save(plot.result(made_up_result()), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(DataError, match=r"\.png or \.svg or \.pdf"):
        plot.save(plot.draw(ranked_figure(1)), tmp_path / "a.jpg")
