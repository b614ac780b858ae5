"""The demo's printed figures, against closed forms and quadrature in SciPy."""

import contextlib
import io
import re
import sys

import pytest
from pytest import approx  # noqa: PT013

from credibly.cli import main
from tests.browser import check_page


class Terminal(io.StringIO):
    def isatty(self):
        return True


def run(*words, stderr=io.StringIO):
    out, err = io.StringIO(), stderr()
    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(out):
        patch.setattr(sys, "argv", ["credibly", "demo", *map(str, words)])
        with contextlib.redirect_stderr(err), pytest.raises(SystemExit) as stop:
            main()
    return stop.value.code, out.getvalue(), err.getvalue()


@pytest.fixture(scope="module")
def sections():
    status, out, err = run()
    assert (status, err) == (0, "")
    assert max(map(len, out.splitlines())) <= 80
    _, *pieces = re.split(r"^((?:Part|Exercise) \d)\. ", out, flags=re.MULTILINE)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


@pytest.mark.parametrize(
    ("section", "row", "expected"),
    [
        ("Part 1", "mu", [118, 105.288010, 130.711990]),
        ("Part 1", "sigma", [18.456752, 12.222926, 32.441344]),
        ("Part 1", "next value", [118, 75.839098, 160.160903]),
        ("Part 2", "mu", [26.212121, 23.570591, 28.853652]),
        ("Part 2", "sigma", [10.800753, 9.173804, 12.971620]),
        ("Part 3", "alpha", [1.222854, -0.585766, 3.739652]),
        ("Part 3", "beta", [10.657927, 3.449128, 25.414413]),
        ("Part 3", "LD50", [-0.111730, -0.275750, 0.103422]),
        ("Exercise 1", "mu2 - mu1", [1.209855, -0.033701, 2.453410]),
        ("Exercise 2", "mu", [27.498944, 26.161032, 28.842610]),
        ("Exercise 2", "sigma", [4.815546, 3.861768, 6.092599]),
        ("Exercise 3", "mu, dropped", [27.75, 26.480197, 29.019803]),
        ("Exercise 3", "sigma, dropped", [5.110491, 4.330054, 6.156647]),
        ("Exercise 6", "mu, weak priors", [118.030865, 104.773612, 131.323595]),
        ("Exercise 6", "sigma, weak priors", [19.410050, 12.658514, 34.619965]),
    ],
)
def test_tables_are_right_within_their_stated_error(sections, section, row, expected):
    pattern = rf"^{row}  +(\S+) +(\S+) to (\S+) +(\S+)$"
    *printed, error = re.search(pattern, sections[section], re.MULTILINE).groups()
    rounding = 0.5 * 10.0 ** -len(printed[0].partition(".")[2])
    multiple = 4 if "NUTS" in sections[section] else 1
    assert list(map(float, printed)) == approx(expected, abs=rounding + multiple * float(error))


@pytest.mark.parametrize(
    ("section", "pattern"),
    [
        ("Part 1", r"3\.32 times.*probability 0\.180"),
        ("Part 2", r"6\.81 ns short.*none had a value as low as Newcomb's -44"),
        ("Part 3", r"probability 0\.000004\."),
        ("Exercise 1", r"probability 0\.972,"),
        ("Exercise 2", r"1\.3 ns closer"),
        ("Exercise 4", r"probability 0\.899\."),
        ("Exercise 5", r"0\.00071 of the mass.*11\.636"),
        ("Exercise 5", r" 50 1\.3129 11\.6152 -0\.10676 \d+\.\d "),
        ("Exercise 5", r" 100 1\.3128 11\.6139 -0\.10676 \d+\.\d "),
        ("Exercise 5", r" 200 1\.3128 11\.6133 -0\.10676 \d+\.\d"),
    ],
)
def test_sentences_and_grids(sections, section, pattern):
    assert re.search(pattern, " ".join(sections[section].split()))


def test_the_report_holds_every_step_and_a_terminal_hears_of_compiling(tmp_path, sections):
    status, out, err = run("--report", page := tmp_path / "lesson.html", stderr=Terminal)
    assert status == 0
    assert "compile" in err
    text = check_page(page, charts=18)
    assert len(sections) == 9
    for expected in (*sections, "105.29 to 130.71", "0.899"):
        assert expected in text
        assert expected in out


def test_a_wrong_name_is_refused_before_any_work(tmp_path):
    (data := tmp_path / "data.csv").write_text("1\n")
    status, out, err = run("--report", data)
    assert (status, out, data.read_text()) == (2, "", "1\n")
    assert ".html" in err
