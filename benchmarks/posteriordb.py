"""Nine posteriors of stan-dev/posteriordb, in credibly. Their data stay outside the project."""

import gzip
import json
from pathlib import Path

import numpy as np

import credibly as cb

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data" / "posteriordb"
REFERENCE_DRAWS = 10_000


def load(name):
    """The data, and the reference draws' summary by parameter name."""
    (path,) = FOLDER.glob(f"{name}-*.json.gz")
    content = json.loads(gzip.decompress(path.read_bytes()))
    return {key: np.array(value) for key, value in content["data"].items()}, content["reference"]


def design(name, d):
    """The response and predictors of the plain regressions."""
    if name == "kidiq":
        y, columns = d["kid_score"], [d["mom_iq"]]
    elif name == "earnings":
        y, columns = d["earn"], [d["height"]]
    elif name == "mesquite":
        sizes = ("diam1", "diam2", "canopy_height", "total_height", "density")
        y, columns = np.log(d["weight"]), [*(np.log(d[size]) for size in sizes), d["group"]]
    elif name == "nes1972":
        ages = [d["age_discrete"] == age for age in (2, 3, 4)]
        y = d["partyid7"]
        columns = [d["real_ideo"], d["race_adj"], *ages, d["educ1"], d["gender"], d["income"]]
    return y.astype(float), np.column_stack([np.ones(len(y)), *columns])


def lagged(d):
    y, lags = d["y"], int(d["K"])
    return y[lags:], np.column_stack([y[lags - k : -k] for k in range(1, lags + 1)])


def centred(d):
    return d["X"][:, 1:] - d["X"][:, 1:].mean(axis=0)


def model(name, d):
    m = cb.Model()
    if name == "eight_schools":
        mu, tau = m.param("mu", cb.Normal(0, 5)), m.param("tau", cb.HalfCauchy(5))
        theta = m.param("theta", cb.Normal(mu, tau), 8)
        m.observe("y", cb.Normal(theta, d["sigma"]), d["y"])
    elif name == "sblrc":
        beta = m.param("beta", cb.Normal(0, 10), d["X"].shape[1])
        m.observe("y", cb.Normal(d["X"] @ beta, m.param("sigma", cb.HalfNormal(10))), d["y"])
    elif name == "arK":
        y, x = lagged(d)
        alpha = m.param("alpha", cb.Normal(0, 10))
        beta = m.param("beta", cb.Normal(0, 10), x.shape[1])
        m.observe("y", cb.Normal(alpha + x @ beta, m.param("sigma", cb.HalfCauchy(2.5))), y)
    elif name == "low_dim_gauss_mix":
        mu = m.param("mu", cb.Normal(0, 2), 2, ordered=True)
        sigma, theta = m.param("sigma", cb.HalfNormal(2), 2), m.param("theta", cb.Beta(5, 5))
        components = [cb.Normal(mu[k], sigma[k]) for k in range(2)]
        m.observe("y", cb.Mixture([theta, 1 - theta], components), d["y"])
    elif name == "diamonds":
        x = centred(d)
        b = m.param("b", cb.Normal(0, 1), x.shape[1])
        intercept = m.param("Intercept", cb.StudentT(3, 8, 10))
        sigma = m.param("sigma", cb.HalfStudentT(3, 10))
        m.observe("Y", cb.Normal(intercept + x @ b, sigma), d["Y"])
    else:
        y, x = design(name, d)
        beta = m.param("beta", cb.Flat(), x.shape[1])
        sigma = m.param("sigma", cb.HalfCauchy(2.5) if name == "kidiq" else cb.Flat(lower=0))
        m.observe("y", cb.Normal(x @ beta, sigma), y)
    return m


NAMES = [
    "eight_schools",
    "kidiq",
    "earnings",
    "mesquite",
    "nes1972",
    "sblrc",
    "arK",
    "low_dim_gauss_mix",
    "diamonds",
]
