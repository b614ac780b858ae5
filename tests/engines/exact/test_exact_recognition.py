"""What must be left to other engines, and what must be refused."""

import numpy as np
import pytest

import credibly as cb
from credibly.engines.exact import solve

X, Y = np.array([1.0, 2, 3, 4, 5]), np.array([1.0, 3, 2, 6, 4])


def start():
    m = cb.Model()
    return m, m.param("mu", cb.Flat()), m.param("sigma", cb.LogFlat())


NEAR_MISSES = {
    "factor": lambda m, mu, s: m.factor("f", -mu * mu),
    "curved mean": lambda m, mu, s: m.observe("z", cb.Normal(mu * mu, s), Y),
    "scale in the mean": lambda m, mu, s: m.observe("z", cb.Normal(mu + s, s), Y),
    "mean in the scale": lambda m, mu, s: m.observe("z", cb.Normal(0, mu * s), Y),
    "shifted scale": lambda m, mu, s: m.observe("z", cb.Normal(mu, s + 1), Y),
    "another power": lambda m, mu, s: m.observe("z", cb.Normal(mu, s * s), Y),
    "known and unknown": lambda m, mu, s: m.observe("z", cb.Normal(mu, 1), Y),
    "two scales": lambda m, mu, s: m.observe("z", cb.Normal(mu, m.param("t", cb.LogFlat())), Y),
    "scale as a rate": lambda m, mu, s: m.observe("z", cb.Poisson(s), Y),
    "heavy tails": lambda m, mu, s: m.observe("z", cb.StudentT(4, mu, s), Y),
    "truncated": lambda m, mu, s: m.observe("z", cb.Truncated(cb.Normal(mu, s), 0, 9), Y),
    "unscaled prior": lambda m, mu, s: m.observe(
        "z", cb.Normal(m.param("b", cb.Normal(0, 9)), s), Y
    ),
    "bounded mean": lambda m, mu, s: m.observe(
        "z", cb.Normal(m.param("b", cb.Flat(lower=0)), s), Y
    ),
    "ordered": lambda m, mu, s: m.param("b", cb.Normal(0, 1), shape=2, ordered=True),
    "hyperprior": lambda m, mu, s: m.param("b", cb.Gamma(s, 1)),
    "gamma on an sd": lambda m, mu, s: m.observe(
        "z", cb.Normal(0, m.param("b", cb.Gamma(2, 1))), Y
    ),
    "half a chance": lambda m, mu, s: m.observe(
        "z", cb.Binomial(9, m.param("p", cb.Beta(1, 1)) / 2), Y
    ),
    "narrow uniform": lambda m, mu, s: m.observe(
        "z", cb.Binomial(9, m.param("p", cb.Uniform(0, 0.9))), Y
    ),
}


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_near_misses(name):
    m, mu, sigma = start()
    m.observe("y", cb.Normal(mu, sigma), Y)
    assert solve(m.definition()) is not None
    NEAR_MISSES[name](m, mu, sigma)
    assert solve(m.definition()) is None


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        ([], "no observed value"),
        ([4.2], "one value is too few"),
        ([5, 5, 5], "all equal"),
        ([0.1] * 7, "all equal"),
    ],
)
def test_too_little_data(y, cause):
    m, mu, sigma = start()
    m.observe("y", cb.Normal(mu, sigma), y)
    with pytest.raises(cb.ImproperPosteriorError, match=f"{cause}.*proper prior"):
        solve(m.definition())


def test_perfect_fit():
    m, mu, sigma = start()
    m.observe("y", cb.Normal(mu + m.param("b", cb.Flat()) * (X + 1000), sigma), 0.1 * X - 0.3)
    with pytest.raises(cb.ImproperPosteriorError, match=r"sigma .* perfectly"):
        solve(m.definition())


def test_direction_is_named():
    m, mu, sigma = start()
    a, b = m.param("a", cb.Flat()), m.param("b", cb.Flat())
    m.observe("y", cb.Normal(mu + a * X + b * 2 * X, sigma), Y)
    with pytest.raises(cb.ImproperPosteriorError, match=r"changes a by 1, b by -0\.5\."):
        solve(m.definition())


def test_vague_proper_priors_are_not_called_improper():
    m = cb.Model()
    m.observe("y", cb.Normal(m.param("b", cb.Normal(0, 1e20), shape=2).sum(), 1), Y)
    assert solve(m.definition()) is None


def test_empty_group_and_no_events():
    m = cb.Model()
    m.observe("y", cb.Normal(m.param("mu", cb.Flat(), shape=3)[[0, 2]], 1), [1, 2])
    with pytest.raises(cb.ImproperPosteriorError, match=r"mu\[1\]"):
        solve(m.definition())
    m = cb.Model()
    m.observe("y", cb.Poisson(m.param("rate", cb.LogFlat())), [0, 0])
    with pytest.raises(cb.ImproperPosteriorError, match="too few events"):
        solve(m.definition())


def test_stacked_scalars_are_groups(exact, groups):
    m, mu, sigma = start()
    g = np.array([0, 0, 1, 1, 1])
    mus, sigmas = (
        np.stack([mu, m.param("b", cb.Flat())]),
        np.stack([sigma, m.param("t", cb.LogFlat())]),
    )
    m.observe("y", cb.Normal(mus[g], sigmas[g]), Y)
    apart = groups(Y[:2], Y[2:])[0]
    assert exact(m)["t"].median() == pytest.approx(apart["sigma1"].median())
    assert exact(m).log_evidence == pytest.approx(apart.log_evidence)
