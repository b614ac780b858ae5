import json
import subprocess
import sys

import pytest

ASSAY = "Dose (mg/kg),Exposed,Dead\n0,20,4\n1,20,3\n2,20,6\n4,20,11\n8,20,17\n16,20,20\n"


def run(folder, *words):
    (folder / "assay.csv").write_text(ASSAY)
    command = [sys.executable, "-X", "importtime", "-m", "credibly", "dose", "assay.csv", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_the_answer_comes_first_and_nothing_heavy_is_imported(tmp_path):
    done = run(tmp_path)
    assert done.stdout.startswith("The LD50 is 4.2 mg/kg (95% interval 3.0 to 6.1).")
    for heavy in ("numba", "llvmlite", "scipy.stats", "scipy.optimize", "altair"):
        assert heavy not in done.stderr


def test_json_and_files(tmp_path):
    options = ["--ld", "20,50", "--threshold", "3", "--classical", "--json"]
    done = run(tmp_path, *options, "--out", "t.csv", "--plot", "c.svg", "--report", "r.html")
    found = json.loads(done.stdout)
    assert (found["analysis"], found["n"]) == ("dose", 120)
    names = [each["quantity"] for each in found["estimates"]]
    assert names == ["LD20", "LD50", "slope", "background"]
    assert found["bounds"][1]["p_below"] == pytest.approx(0.03, abs=0.01)
    assert found["classical"][0]["doses"][1]["quantity"] == "LD50"
    for name in ("t.csv", "c.svg", "r.html"):
        assert "LD50" in (tmp_path / name).read_text()


def test_a_repeated_ld_adds_to_the_list(tmp_path):
    found = json.loads(run(tmp_path, "--ld", "10", "--ld", "50,90", "--json").stdout)
    assert [each["quantity"] for each in found["estimates"]][:3] == ["LD10", "LD50", "LD90"]


def test_bad_input_is_a_message(tmp_path):
    done = run(tmp_path, "--unaffected", "Dead")
    assert done.returncode == 2
    assert "name it with --responded" in done.stderr
    assert "Traceback" not in done.stderr
