import csv
import json
import subprocess
import sys

import pytest

from credibly.cli import app

DATA = "Batch,Mass (g)\nA,1.2\nA,1.9\nA,1.5\nA,NA\nA,1.4\nB,2.2\nB,2.9\nB,2.1\nB,2.65\n"


@pytest.fixture
def credibly(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(DATA)
    (tmp_path / "wide.csv").write_text("x,y,z\n1.1,2.3,5\n2.4,3.1,4\n2.9,4.4,7\n")

    def call(line):
        monkeypatch.setattr("sys.argv", ["credibly", *line.split()])
        with pytest.raises(SystemExit) as stop:
            app.main()
        return stop.value.code, *capsys.readouterr()

    return call


def test_compare_opens_with_the_answer_and_names_its_data(credibly):
    status, out, _ = credibly("compare in.csv")
    assert status == 0
    assert out.startswith('The difference, "B" minus "A", is 0.96 g')
    assert 'values from "Mass (g)"; groups from "Batch"; 1 row left out' in " ".join(out.split())
    assert credibly("compare in.csv")[1] == out


def test_mean_json_and_csv(credibly):
    found = json.loads(credibly("mean wide.csv --column z --reference 5 --json --out t.csv")[1])
    names = [row["quantity"] for row in found["estimates"]]
    assert names == ["mean", "sd", "next", "robust_location", "robust_scale"]
    assert (found["analysis"], found["n"]) == ("mean", 3)
    with open("t.csv", encoding="utf-8-sig") as stream:
        assert float(next(csv.DictReader(stream))["p_above"]) == found["p_above"]


@pytest.mark.parametrize(
    ("line", "quantity", "median"),
    [
        ("mean --n 9 --mean 4 --sd 1", "mean", 4),
        ("mean wide.csv --column z --log --nu 4", "geometric_mean", 140 ** (1 / 3)),
        ("compare wide.csv --columns y x --paired", "difference", -3.4 / 3),
        ("compare wide.csv --column x --column y --column z --reference y", "difference", -3.4 / 3),
        ("compare in.csv in.csv --rope 1", "difference", 0),
    ],
)
def test_flags(credibly, line, quantity, median):
    first = json.loads(credibly(f"{line} --json")[1])["estimates"][0]
    assert (first["quantity"], first["median"]) == (quantity, pytest.approx(median, abs=1e-6))


def test_by_gives_each_group_its_mean(credibly):
    rows = json.loads(credibly("mean in.csv --by Batch --json")[1])["estimates"]
    means = {row["by"]: row["median"] for row in rows if row["quantity"] == "mean"}
    assert means == pytest.approx({"A": 1.5, "B": 2.4625})


@pytest.mark.parametrize("line", ["mean in.csv --log --tolerance 0.9", "compare in.csv --rope 1"])
def test_report(credibly, tmp_path, line):
    assert credibly(f"{line} --report r.html")[0] == 0
    assert "Values and fitted models" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("line", ["mean", "mean wide.csv", "compare in.csv --reference C"])
def test_bad_input_is_one_line_and_status_two(credibly, line):
    status, out, error = credibly(line)
    assert (status, out, error.count("\n")) == (2, "", 1)


@pytest.mark.usefixtures("credibly")
@pytest.mark.parametrize("command", ["mean", "compare"])
def test_nothing_heavy_is_imported(command):
    run = [sys.executable, "-X", "importtime", "-m", "credibly", command, "in.csv"]
    imports = subprocess.run(run, capture_output=True, text=True, check=True).stderr
    for heavy in ("numba", "llvmlite", "scipy.stats", "scipy.optimize", "altair", "narwhals"):
        assert f" {heavy}\n" not in imports
