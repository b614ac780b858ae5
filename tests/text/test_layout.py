import pytest
from hypothesis import given
from hypothesis import strategies as st

from credibly.text.layout import TextTable, paragraph, printable


@given(st.text(st.characters(exclude_categories=())))
def test_printable_text_is_one_encodable_line(text):
    shown = printable(text)
    assert len(shown.splitlines()) <= 1
    assert b"\x1b" not in shown.encode()
    assert printable(shown) == shown


def test_wide_letters_keep_columns_aligned():
    table = TextTable(["group", "n"], [["対照", "5"], ["a", "> 10"]])
    assert str(table).splitlines() == ["group     n", "対照      5", "a      > 10"]


def test_cells_stay_text():
    table = TextTable(["<b>"], [["<script>\x1b"]])
    assert "&lt;script&gt;\\x1b" in table.html()
    assert "<b>" not in table.html()
    assert "\x1b" not in str(table)


def test_a_ragged_table_is_refused():
    with pytest.raises(ValueError, match="one cell for each"):
        TextTable(["a", "b"], [["1"]])


def test_a_paragraph_hangs_from_its_lead():
    first, second = paragraph("word " * 20, "Note: ").splitlines()
    assert first.startswith("Note: word")
    assert second.startswith("      word")


def test_an_interval_past_a_limit_aligns_as_a_figure():
    table = TextTable(["interval"], [["30 to > 32"], ["1 to 2"]])
    assert str(table).endswith("\n    1 to 2")
