"""Synthetic input of any size for each analysis."""

import numpy as np

import credibly as cb


def mean(rows, rng):
    return {"value": rng.normal(100, 15, rows)}


def compare(rows, rng):
    treated = np.arange(rows) % 2
    return {"group": np.array(["a", "b"])[treated], "value": rng.normal(100 + 5 * treated, 15)}


def dose(rows, rng):
    """No two rows share a dose, so that none can be merged."""
    doses = np.geomspace(1, 30, rows)
    responded = rng.binomial(10, 1 / (1 + (5 / doses) ** 2))
    return {"dose": doses, "n": np.full(rows, 10), "responded": responded}


COLUMNS = {"mean": mean, "compare": compare, "dose": dose}


def columns(analysis, rows):
    return COLUMNS[analysis](rows, np.random.default_rng(0))


def analyse(analysis, data):
    if analysis == "compare":
        return cb.compare(data["value"][::2], data["value"][1::2])
    return getattr(cb, analysis)(*data.values())


def write_csv(path, data):
    texts = [np.char.mod("%.7g", x) if x.dtype == float else x.astype(str) for x in data.values()]
    path.write_text("\n".join(map(",".join, [data, *zip(*texts, strict=True)])) + "\n")
    return path


def grouped_model(groups, rows):
    """A varying intercept for each group: ``groups`` + 3 parameters."""
    rng = np.random.default_rng(0)
    group = np.arange(rows) % groups
    m = cb.Model()
    mu, sigma = m.param("mu", cb.Normal(0, 10)), m.param("sigma", cb.HalfNormal(5))
    effect = m.param("effect", cb.Normal(mu, m.param("tau", cb.HalfNormal(5))), groups)
    m.observe("y", cb.Normal(effect[group], sigma), rng.normal(rng.normal(3, 1, groups)[group]))
    return m
