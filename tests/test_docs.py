"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import credibly as cb

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def named(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@named([page for page in PAGES if blocks(page, "python")])
def test_python_blocks_run_in_order_from_any_folder(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@named([page for page in PAGES if any("examples/" in b for b in blocks(page, "console"))])
def test_commands_on_shipped_files_print_what_is_shown(page):
    for block in blocks(page, "console"):
        command, _, shown = block.partition("\n")
        if command.startswith("$ credibly") and "examples/" in command:
            arguments = [sys.executable, "-m", *shlex.split(command)[1:]]
            done = subprocess.run(arguments, cwd=ROOT, capture_output=True, encoding="utf-8")
            assert done.stdout.split() == shown.split()


@named(PAGES)
def test_links(page):
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists(), link


def test_every_public_name_exists_and_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for name in set(cb.__all__) - {"__version__", "Expr", "Interval"}:
        assert getattr(cb, name).__doc__, name
        assert re.search(rf"\b{name}\b", manual), name
