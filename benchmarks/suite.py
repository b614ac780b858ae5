"""Which models there are, and the right answer to each."""

import hashlib
import pickle
import sys
from pathlib import Path

import numpy as np

from benchmarks import posteriordb
from benchmarks.held_out import data as held_out
from benchmarks.models import data as models

OUTPUT = Path(__file__).resolve().parents[1] / "build" / "benchmarks"

_MAKERS = {make.__name__: make for make in (*models.MAKERS, *held_out.MAKERS)}
_SEVEN = [make.__name__ for make in models.MAKERS]
GROUPS = {
    "all": [*_SEVEN, *posteriordb.NAMES],
    "seven": _SEVEN,
    "posteriordb": posteriordb.NAMES,
    "held-out": [make.__name__ for make in held_out.MAKERS],
}
CHOICES = [*GROUPS, *_MAKERS, *posteriordb.NAMES]

# Means and sds by dense quadrature, independent of credibly.
_QUADRATURE = {
    "normal": ([118.035311, 20.489311], [6.643697, 5.719055]),
    "newcomb_t": ([27.499722, 4.857485], [0.681806, 0.570031]),
    "bioassay": ([1.314707, 11.635556], [1.102076, 5.773096]),
}
# 40,000 careful draws put a mean within about 0.01 sd, as posteriordb's reference draws do.
_LONG_RUN = {"samples": 10_000, "delta": 0.9}


def expand(names):
    return list(dict.fromkeys(each for name in names for each in GROUPS.get(name, [name])))


def available(name):
    return name in _MAKERS or posteriordb.FOLDER.is_dir()


def make_case(name, seed, scale):
    if name in _MAKERS:
        return _MAKERS[name](np.random.default_rng(seed), scale)
    return models.from_posteriordb(name)


def reference(case):
    """The means and sds of the scored quantities. A long run is kept on disk for next time."""
    if case.name in _QUADRATURE:
        return np.array(_QUADRATURE[case.name])
    if case.name in posteriordb.NAMES:
        known = posteriordb.load(case.name)[1].values()
        return np.array([[each["mean"], each["sd"]] for each in known]).T
    key = hashlib.sha256(pickle.dumps((case, case.written_in("stan"), _LONG_RUN))).hexdigest()
    path = OUTPUT / f"reference-{case.name}-{key[:12]}.npy"
    if not path.exists():
        print(f"Making the reference for {case.name}, once", file=sys.stderr)
        np.save(path, _long_run(case))
    return np.load(path)


def _long_run(case):
    from arviz_stats.base import array_stats

    from benchmarks.contenders.with_stanli import Driver

    chains = case.columns(Driver(case).sample(1, **_LONG_RUN), leading=2)
    if not array_stats.rhat(chains, chain_axis=0, draw_axis=1).max() < 1.01:
        raise RuntimeError("the chains of the reference run disagree; try another --data-seed")
    return np.array([chains.mean((0, 1)), chains.std((0, 1))])
