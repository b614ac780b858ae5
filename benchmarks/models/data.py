"""The data of the seven models and the nine posteriordb posteriors."""

import numpy as np

from benchmarks import posteriordb
from benchmarks.case import Case
from credibly import datasets


def normal(rng, scale):
    y = datasets.ten_values()
    return Case("normal", {"n": len(y), "y": y}, ("mu", "sigma"), 2)


def newcomb_t(rng, scale):
    y = datasets.newcomb()
    return Case("newcomb_t", {"n": len(y), "y": y}, ("mu", "sigma"), 2)


def bioassay(rng, scale):
    x, animals, deaths = datasets.bioassay()
    data = {"n": len(x), "x": x, "animals": animals.astype(int), "y": deaths.astype(int)}
    return Case("bioassay", data, ("alpha", "beta"), 2)


def two_groups(rng, scale):
    n, m = round(47 * scale), round(42 * scale)
    data = {"n": n, "m": m, "a": 100 + 2 * rng.standard_t(2, n), "b": 99 + rng.standard_t(2, m)}
    return Case("two_groups", data, ("nu", "mu", "sigma"), 5)


def schools(rng, scale):
    y, sigma = [28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]
    data = {"y": np.array(y, float), "sigma": np.array(sigma, float)}
    return Case("schools", data, ("mu", "tau", "z"), 10)


def logistic(rng, scale):
    n, k = round(500 * scale), 20
    x = rng.standard_normal((n, k))
    y = rng.logistic(size=n) < 0.5 + x @ rng.normal(0, 0.5, k)
    return Case("logistic", {"n": n, "k": k, "x": x, "y": y.astype(int)}, ("alpha", "beta"), k + 1)


def volatility(rng, scale):
    n = round(100 * scale)
    y = rng.standard_t(10, n) * np.exp(0.15 * rng.standard_normal(n).cumsum())
    return Case("volatility", {"n": n, "y": y}, ("sigma", "nu", "z"), n + 2)


MAKERS = (normal, newcomb_t, bioassay, two_groups, schools, logistic, volatility)


def from_posteriordb(name):
    """The published data, with the response and design of a regression made ready for the peers."""
    data, reference = posteriordb.load(name)
    scored = tuple(dict.fromkeys(label.partition("[")[0] for label in reference))
    if name not in ("eight_schools", "low_dim_gauss_mix"):
        y, x = _regression(name, data)
        data |= {"n": len(y), "k": x.shape[1], "response": y, "design": x}
    return Case(name, data, scored, len(reference))


def _regression(name, data):
    if name == "sblrc":
        return data["y"], data["X"]
    if name == "arK":
        return posteriordb.lagged(data)
    if name == "diamonds":
        return data["Y"], posteriordb.centred(data)
    return posteriordb.design(name, data)
