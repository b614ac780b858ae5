"""Each command's own report, from a file in which every label holds a script."""

import csv
import subprocess
import sys

import numpy as np
import pytest

import credibly as cb
from credibly.text.layout import printable
from tests.browser import check_page
from tests.made_up import HOSTILE

UNIT = "<script>/L"
DOSES = [0, 1, 2, 4, 8, 16]
DEAD = {HOSTILE: [0, 2, 5, 11, 17, 20], "B": [0, 1, 2, 6, 12, 18]}
VALUES = {HOSTILE: [9.8, 10.1, 10.0, 9.9, 10.2, "<9.7", 14], "B": [10.9, 11.4, 10.6, 11.2, 11.8]}
LENGTHS = [7.9, 7.4, 6.1, 3.2, 1.1, 0.6, 8.2, 7.1, 6.5, 2.8, 1.4, 0.4]

MEASURED = [["group", f"{HOSTILE} ({UNIT})"], *([g, y] for g in VALUES for y in VALUES[g])]
COUNTS = [
    ["group", f"dose ({UNIT})", "n", HOSTILE],
    *([g, dose, 20, dead] for g in DEAD for dose, dead in zip(DOSES, DEAD[g], strict=True)),
]
RESPONSES = [[f"dose ({UNIT})", HOSTILE], *zip(DOSES * 2, LENGTHS, strict=True)]
REPORTS = {
    "mean": (MEASURED[:8], ["mean", "--reference", "10", "--tolerance", "0.9"], 3),
    "compare": (MEASURED, ["compare"], 3),
    "counts": ([row[1:] for row in COUNTS[:7]], ["dose", "--responded", HOSTILE], 2),
    "groups": (COUNTS, ["dose", "--responded", HOSTILE, "--group", "group"], 3),
    "continuous": (RESPONSES, ["dose", "--response", HOSTILE], 2),
    "screen": (COUNTS, ["dose", "--responded", HOSTILE, "--by", "group", "--ld", "50"], 3),
}


@pytest.mark.parametrize("kind", REPORTS)
def test_every_chart_draws_and_a_script_stays_text(kind, tmp_path):
    rows, arguments, charts = REPORTS[kind]
    with open(tmp_path / "in.csv", "w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)
    command = [sys.executable, "-m", "credibly", *arguments, "in.csv", "--report", "out.html"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "\x1b" not in done.stdout
    text = check_page(tmp_path / "out.html", charts)
    assert printable(HOSTILE) in text
    assert f"({UNIT})" in text


@pytest.mark.parametrize("analyse", [cb.mean, lambda y: cb.compare(y[::2], y[1::2])])
def test_a_million_rows_make_a_small_page(analyse, tmp_path):
    values = np.random.default_rng(0).standard_t(3, 1_000_000)
    cb.report(analyse(values), page := tmp_path / "report.html")
    assert page.stat().st_size < 3_000_000
    assert "n = 1,000,000" in check_page(page, charts=3)


def test_a_posterior_is_pointed_to_its_charts(tmp_path):
    with pytest.raises(cb.ModelError, match=r"not a Posterior.*cb\.plot\.save"):
        cb.report(cb.mean([1.2, 2.5, 4.1]).posterior, tmp_path / "report.html")
