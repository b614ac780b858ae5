"""Simulation-based calibration (Talts et al. 2018) of each engine.

Draw parameters from the prior and data from the model, then fit. If the fit is right, the posterior
probability below the true value is uniform.

    python -m benchmarks.calibration [--simulations 1000]
"""

import argparse

import numpy as np
from scipy import stats

import credibly as cb

X = np.linspace(-1, 1, 6)
NOISE = np.array([0.5, 1.0, 1.5, 2.0])


def conjugate(y):
    m = cb.Model()
    variance = m.param("variance", cb.ScaledInvChi2(5, 1.5))
    mu = m.param("mu", cb.Normal(0, np.sqrt(variance)))
    m.observe("y", cb.Normal(mu, np.sqrt(variance)), np.zeros(4) if y is None else y)
    return m


def robust(y):
    m = cb.Model()
    mu, sigma = m.param("mu", cb.Normal(0, 1)), m.param("sigma", cb.LogNormal(0, 0.7))
    m.observe("y", cb.StudentT(4, mu, sigma), np.zeros(4) if y is None else y)
    return m


def logistic(y):
    m = cb.Model()
    a, b = m.param("a", cb.Normal(0, 1.5)), m.param("b", cb.HalfNormal(3))
    m.observe("y", cb.Binomial(4, logit=a + b * X), np.zeros(6) if y is None else y)
    return m


def hierarchical(y):
    m = cb.Model()
    mu, tau = m.param("mu", cb.Normal(0, 2)), m.param("tau", cb.HalfNormal(1.5))
    theta = m.param("theta", cb.Normal(mu, tau), 4)
    m.observe("y", cb.Normal(theta, NOISE), np.zeros(4) if y is None else y)
    return m


SAMPLERS = ("importance", "smc", "nuts")
CASES = [
    (conjugate, "exact"),
    *((model, method) for model in (robust, logistic) for method in ("grid", *SAMPLERS)),
    *((hierarchical, method) for method in ("smc", "nuts")),
]


def calibrate(model, method, simulations, seed=0):
    """The smallest Bonferroni-adjusted p-value of uniformity, and how many fits were refused."""
    truth = model(None).prior_predictive(simulations, rng=seed)
    data = truth.pop("y")
    ranks = []
    for i, y in enumerate(data):
        try:
            post = cb.fit(model(y), method, rng=i)
        except cb.ConvergenceError:
            continue
        nodes = post.solution.definition.quantities
        ranks.append(np.hstack([post.prob(nodes[name] < truth[name][i]) for name in truth]))
    p_values = stats.kstest(np.array(ranks), "uniform").pvalue
    return min(1.0, p_values.min() * len(p_values)), simulations - len(ranks)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=1000)
    simulations = parser.parse_args().simulations
    print("| Model | Engine | p-value | Refused |\n|---|---|---|---|")
    for model, method in CASES:
        p_value, refused = calibrate(model, method, simulations)
        print(f"| {model.__name__} | {method} | {p_value:.2f} | {refused} |")
