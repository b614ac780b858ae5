from dataclasses import replace

from credibly.analyses.result import Failure, Provenance
from credibly.pages import report
from credibly.tables import Source
from credibly.text.layout import printable
from tests.browser import check_page
from tests.made_up import HOSTILE, made_up_result, ranked_figure


def test_every_chart_draws_and_a_script_stays_text(tmp_path):
    result = replace(
        made_up_result(HOSTILE, unit=HOSTILE),
        failures=[Failure(HOSTILE, HOSTILE)],
        provenance=Provenance(7, HOSTILE, (Source(HOSTILE, "ab" * 32, HOSTILE),)),
    )
    report(result, tmp_path / "report.html")
    text = check_page(tmp_path / "report.html", charts=7)
    for expected in (result.answer, result.methods, result.checks[0].message, *result.priors):
        assert printable(expected) in text
    assert "ab" * 32 in text


def test_a_million_rows_and_ten_thousand_groups_make_a_small_page(tmp_path):
    result, ranked = made_up_result(n=1_000_000), ranked_figure(10_000)
    result = replace(result, estimates=ranked.estimates, drawn=(*result.drawn[:3], ranked))
    report(result, page := tmp_path / "report.html")
    assert page.stat().st_size < 3_000_000
    text = page.read_text(encoding="utf-8")
    assert "1,000 of 1,000,000 rows" in text
    assert "1,000 of 10,000 estimates" in text
