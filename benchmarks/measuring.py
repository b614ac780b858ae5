"""Timing a whole process, and printing what was measured."""

import os
import platform
import subprocess
import sys
import threading
from importlib import metadata
from pathlib import Path
from time import perf_counter

from benchmarks.worker import Failure

ROOT = Path(__file__).resolve().parents[1]


def time_python(arguments, limit, **variables):
    """The seconds that a new interpreter takes, and what it prints."""
    environment = os.environ | variables
    # Without bytecode, large packages start slowly.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    start = perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=ROOT, env=environment, **pipes
    ) as child:
        # With a timeout of its own, communicate() polls, which adds up to 50 ms.
        timer = threading.Timer(limit, child.kill)
        timer.start()
        try:
            output, errors = child.communicate()
        finally:
            timer.cancel()
    seconds = perf_counter() - start
    if seconds >= limit:
        raise Failure(f"stopped after {limit:g} s")
    if child.returncode:
        raise Failure((errors.strip() or f"exit status {child.returncode}").splitlines()[-1])
    return seconds, output


def number(x):
    return f"{x:,.0f}" if x >= 100 else f"{x:.3g}"


def duration(seconds):
    return f"{number(seconds)} s" if seconds >= 1 else f"{number(1000 * seconds)} ms"


def verdict(holds):
    return "holds" if holds else "**missed**"


def print_row(cells):
    texts = (" ".join(str(cell).split()).replace("|", r"\|") for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def print_table(title, header, rows):
    """Print a Markdown table, each row as soon as ``rows`` yields it."""
    print(f"\n### {title}\n")
    print_row(header)
    print_row(["---"] * len(header))
    for row in rows:
        print_row(row)


def print_setting(packages=()):
    """The hardware and the versions."""
    installed = {each.name.lower(): each.version for each in metadata.distributions()}
    names = ("credibly", "numpy", "numba", "llvmlite", *packages)
    versions = ", ".join(f"{name} {installed[name]}" for name in names if name in installed)
    threads = [f"{key}={value}" for key, value in os.environ.items() if key.endswith("NUM_THREADS")]
    machine = [_processor(), f"{os.cpu_count()} cores", platform.system(), *threads]
    print(f"{', '.join(machine)}. Python {platform.python_version()}, {versions}.")


def _processor():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())
