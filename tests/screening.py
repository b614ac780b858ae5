"""Tables and functions for screens, which other processes can import."""

import os
import signal
import time
from pathlib import Path

import credibly as cb
from credibly.analyses.estimate import Estimate
from credibly.analyses.result import Result

ROOT = Path(__file__).resolve().parents[1]


def lots(count):
    """Two trays of 20 seeds from each lot."""
    labels = [f"L{index}" for index in range(count)]
    return {"lot": labels * 2, "up": [index % 21 for index in range(2 * count)]}


def germination(rows):
    m = cb.Model()
    m.observe("up", cb.Binomial(20, m.param("p", cb.Beta(1, 1))), rows["up"])
    return m


def result_of(value, level=0.95):
    estimate = Estimate("x", value, value - 1, value + 1, engine="exact", error=0.0)
    return Result(analysis="echo", n=1, level=level, answer="", estimates=[estimate])


def echo(rows, rng, level):
    """Costs nothing, and shows the rows and the seed that it was given."""
    return result_of(float(rows["up"].sum() + rng % 10**6 / 10**6), level)


def dying(rows, rng, level, at, once=None):
    """Kills its own process at one lot: every time, or only while the file `once` is missing."""
    if rows["lot"][0] == at and not (once and once.exists()):
        if once:
            once.write_text(str(os.getpid()))
        os.kill(os.getpid(), signal.SIGKILL)
    return echo(rows, rng, level)


def stalling(rows, rng, level):
    """Says when it reaches the last lot, and never finishes it."""
    if rows["lot"][0] == "last":
        print("stalled", flush=True)
        time.sleep(600)
    return echo(rows, rng, level)
