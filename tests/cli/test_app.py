import csv
import hashlib
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from credibly._version import __version__
from credibly.cli import app
from tests.cli import toy
from tests.made_up import ranked_figure

DATA = b"Weighings\n\nmass,batch\n-1.5,a\n-2.5,a\n-3.1,a\n"


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_bytes(DATA)
    return tmp_path / "in.csv"


@pytest.fixture
def credibly(monkeypatch, capsys):
    def call(*words):
        monkeypatch.setattr(app, "COMMANDS", [*app.COMMANDS, toy.toy])
        monkeypatch.setattr("sys.argv", ["credibly", *map(str, words)])
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(DATA)))
        with pytest.raises(SystemExit) as stop:
            app.main()
        return stop.value.code, *capsys.readouterr()

    return call


def test_version(credibly):
    assert credibly("--version") == (0, f"credibly {__version__}\n", "")


@pytest.mark.parametrize("command", [*app.COMMANDS, toy.toy])
def test_help_has_an_example(credibly, command):
    status, out, _ = credibly(command.name, "--help")
    assert status == 0
    assert f"  credibly {command.name}" in out.partition("Example")[2]


def test_json_carries_notes_and_provenance_but_no_folder(credibly, data):
    status, out, _ = credibly("toy", data, "--json", "--seed", 7, "--level", 0.9)
    found = json.loads(out)
    assert (status, found["answer"], found["level"]) == (0, "Seed 7.", 0.9)
    assert "Weighings" in found["notes"][0]
    assert found["provenance"]["command"] == "credibly toy in.csv --json --seed 7 --level 0.9"
    assert found["provenance"]["inputs"][0]["sha256"] == hashlib.sha256(DATA).hexdigest()


def test_a_chart_and_a_report_are_written_beside_the_answer(credibly, monkeypatch):
    monkeypatch.setattr("credibly.analyses.result.Result.figures", lambda _: [ranked_figure(3)])
    status, out, err = credibly("toy", "-", "--plot", "a.svg", "--report", "a.html")
    assert (status, out.splitlines()[0], err) == (0, "Seed 0.", "")
    assert "Compound 2" in Path("a.svg").read_text(encoding="utf-8")
    assert hashlib.sha256(DATA).hexdigest() in Path("a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("label", ["=A1", "+A1", "-A1", "@A1", " =A1"])
def test_csv_keeps_labels_text_and_numbers_whole(credibly, label):
    credibly("toy", "in.csv", f"--label={label}", "--out", "out.csv")
    (row,) = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert (row["group"], float(row["median"])) == (f"'{label}", (-1.5 - 2.5 - 3.1) / 3)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("in.csv --out ./in.csv", "over the input"),
        ("in.csv --report soft.html", "over the input"),
        ("in.csv --plot hard.png", "over the input"),
        ("- --out in.csv", "over the input"),
        ("in.csv --out new.csv --report twin.html", "over --out"),
        ("absent.csv --out nowhere/a.csv", "folder does not exist"),
        ("in.csv --report other.xlsx", "must end in .html"),
        ("absent.csv", "Cannot read absent.csv"),
        ("in.csv --level 95", "0.95"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(credibly, data, words, message):
    os.symlink("in.csv", "soft.html")
    os.symlink("new.csv", "twin.html")
    os.link("in.csv", "hard.png")
    status, out, err = credibly("toy", *words.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert (data.read_bytes(), len(os.listdir())) == (DATA, 4)


@pytest.mark.parametrize(
    ("option", "status"), [("--label=fail", 1), ("--label=interrupt", 130), ("--unknown", 2)]
)
def test_exit_status(credibly, option, status):
    assert credibly("toy", "in.csv", option)[0] == status


def test_a_closed_pipe_is_quiet_and_nothing_heavy_is_imported():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, toy.__file__, "toy", "in.csv", "--out", "out.csv"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr.count("\n")) == (141, 1)
    assert Path("out.csv").exists()
    assert not {"rich", "altair", "jinja2", "vl_convert"} & set(done.stderr.split())
