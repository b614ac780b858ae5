"""How each contender is driven.

A driver has ``warm_up()``, which compiles, ``run(seed)``, which gives a timed ``Answer``, and
``print_summary()``, which is what a new process does in the cold race.
"""

from importlib import import_module

OURS = ("credibly", "credibly-nuts")
PEERS = ("stanli", "pymc", "numpyro")


def driver(contender, case):
    library, _, method = contender.partition("-")
    module = import_module(f"benchmarks.contenders.with_{library}")
    return module.Driver(case, method) if method else module.Driver(case)
