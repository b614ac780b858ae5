"""The data of the held-out models."""

import numpy as np

from benchmarks.case import Case


def survival(rng, scale):
    """Weibull regression, with each subject followed for a different time."""
    n, k = round(200 * scale), 3
    x = np.column_stack([rng.integers(0, 2, n), rng.standard_normal((n, k - 1))])
    time = np.exp(2.5 + x @ [0.6, -0.3, 0.1]) * rng.weibull(1.4, n)
    limit = rng.uniform(8, 36, n)
    died = time < limit
    data = {"k": k, "x": x, "y": np.minimum(time, limit), "limit": limit}
    data |= {"n_died": int(died.sum()), "x_died": x[died], "t_died": time[died]}
    data |= {"n_alive": int((~died).sum()), "x_alive": x[~died], "t_alive": limit[~died]}
    return Case("survival", data, ("shape", "alpha", "beta"), k + 2, "held_out")


def counts(rng, scale):
    """Negative binomial regression with an exposure and correlated predictors."""
    n, k = round(300 * scale), 6
    x = 0.8 * rng.standard_normal((n, k)) + 0.6 * rng.standard_normal((n, 1))
    exposure = np.log(rng.uniform(0.5, 4, n))
    y = rng.poisson(np.exp(1 + exposure + x @ rng.normal(0, 0.3, k)) * rng.gamma(2, 1 / 2, n))
    data = {"n": n, "k": k, "x": x, "exposure": exposure, "y": y}
    return Case("counts", data, ("phi", "alpha", "beta"), k + 2, "held_out")


def grouped(rng, scale):
    """Logistic regression with an intercept for each of 30 groups of unequal size."""
    n, k, groups = round(400 * scale), 2, 30
    x, group = rng.standard_normal((n, k)), rng.choice(groups, n, p=rng.dirichlet([3] * groups))
    y = rng.logistic(size=n) < rng.normal(-0.4, 0.8, groups)[group] + x @ [0.7, -0.4]
    data = {"n": n, "k": k, "groups": groups, "x": x, "group": group, "y": y.astype(int)}
    return Case("grouped", data, ("mu", "tau", "z", "beta"), groups + k + 2, "held_out")


def nonlinear(rng, scale):
    """A Gompertz growth curve that the data leave short of its plateau."""
    n = round(60 * scale)
    t = np.linspace(0, 14, n)
    y = rng.normal(12 * np.exp(-np.exp(-0.3 * (t - 6))), 0.7)
    scored = ("plateau", "rate", "middle", "sigma")
    return Case("nonlinear", {"n": n, "t": t, "y": y}, scored, 4, "held_out")


def mixture(rng, scale):
    """Two Poisson regressions with one slope, mixed."""
    n = round(300 * scale)
    x = rng.standard_normal(n)
    y = rng.poisson(np.exp(np.where(rng.random(n) < 0.65, 0.7, 2.0) + 0.3 * x))
    return Case("mixture", {"n": n, "x": x, "y": y}, ("alpha", "beta", "weight"), 4, "held_out")


MAKERS = (survival, counts, grouped, nonlinear, mixture)
