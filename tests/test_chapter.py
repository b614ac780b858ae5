"""Every figure of the chapter, through the public interface."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import credibly as cb
from credibly import datasets
from tests.chapter import (
    ANSWERS,
    LOG_EVIDENCE,
    ROUNDING,
    Q,
    bioassay,
    nodes,
    normal,
    student,
    weak_priors,
)

TEXTBOOK = {"alpha": (-4, 8), "beta": (-10, 40)}


def exactly(values):
    return approx(values, abs=2 * ROUNDING)


def test_ten_values():
    model = normal(datasets.ten_values())
    mu, sigma = nodes(model)
    post = cb.fit(model)
    assert post.method == "exact"
    assert post["mu"].quantile(Q) == exactly([105.288010, 118, 130.711990])
    assert post["mu"].std() == exactly(6.371813)
    assert post["sigma"].quantile(Q) == exactly([12.222926, 18.456752, 32.441344])
    assert post["sigma"].mean() == exactly(19.444825)
    assert post.prob(sigma < 15) == exactly(0.180021)
    new = post.predict(cb.Normal(mu, sigma))
    assert new.quantile(Q) == exactly([75.839098, 118, 160.160903])
    assert np.ptp(new.interval()) / np.ptp(post["mu"].interval()) == approx(np.sqrt(11))


@pytest.mark.parametrize(
    ("lowest", "mu", "sigma"),
    [
        (-100, [23.570591, 26.212121, 28.853652], [9.173804, 10.800753, 12.971620]),
        (0, [26.480197, 27.75, 29.019803], [4.330054, 5.110491, 6.156647]),
    ],
)
def test_newcomb_normal(lowest, mu, sigma):
    y = datasets.newcomb()
    post = cb.fit(normal(y[y > lowest]))
    assert post["mu"].quantile(Q) == exactly(mu)
    assert post["sigma"].quantile(Q) == exactly(sigma)
    assert post["mu"].interval().high < datasets.SPEED_OF_LIGHT


def test_student_t_comes_closer_to_the_speed_of_light():
    plain = cb.fit(normal(datasets.newcomb()))["mu"].mean()
    assert datasets.SPEED_OF_LIGHT - plain == approx(6.81, abs=0.005)
    assert cb.fit(student())["mu"].mean() - plain == approx(1.29, abs=0.005)


@pytest.mark.parametrize("model", ANSWERS)
def test_grid(model):
    post = cb.fit(model())
    assert post.method == "grid"
    for name, (mean, *quantiles, sd) in ANSWERS[model].items():
        spread = post[name].std()
        assert post[name].mean() == approx(mean, abs=0.001 * spread)
        assert post[name].quantile(Q) == approx(quantiles, abs=0.01 * spread)
        assert sd is None or spread == approx(sd, rel=0.001)
    if model in LOG_EVIDENCE:
        assert post.log_evidence == approx(
            LOG_EVIDENCE[model], abs=post.log_evidence.error + ROUNDING
        )


# At 1,000 draws a tail quantile's MCSE is itself noisy, and one seed in a hundred passes four of
# them. The longer runs are the sharper test; test_stated_error covers the default over 200 seeds.
@pytest.mark.parametrize(
    ("model", "draws"), [(student, 1000), (weak_priors, 1000), *((m, 25_000) for m in ANSWERS)]
)
def test_nuts(model, draws):
    post = cb.fit(model(), method="nuts", draws=draws)
    for name, (mean, *quantiles, _) in ANSWERS[model].items():
        assert abs(post[name].mean() - mean) < 4 * post[name].error()
        assert (np.abs(post[name].quantile(Q) - quantiles) < 4 * post[name].error(Q)).all()


def test_the_two_priors_give_close_but_different_answers():
    flat, weak = (cb.fit(m)["sigma"] for m in (normal(datasets.ten_values()), weak_priors()))
    assert weak.median() - flat.median() == approx(19.410050 - 18.456752, abs=0.01)


def correlation(post, a, b):
    return (post[a * b].mean() - post[a].mean() * post[b].mean()) / (post[a].std() * post[b].std())


def test_bioassay():
    model = bioassay()
    alpha, beta = nodes(model)
    post = cb.fit(model)
    assert correlation(post, alpha, beta) == approx(0.650984, abs=0.001)
    assert post.mode() == exactly({"alpha": 0.846580, "beta": 7.748817})
    assert post.prob(beta <= 0) == approx(4.011e-6, rel=0.1)
    rising = post.given(beta > 0)
    ld50 = rising[-alpha / beta]
    assert ld50.quantile(Q) == approx([-0.275750, -0.111730, 0.103422], abs=0.01 * 0.09)
    assert rising.prob(-alpha / beta < 0) == approx(0.899075, abs=0.001)
    assert np.isnan(ld50.mean())


def test_bioassay_normal_approximation():
    model = bioassay()
    alpha, beta = nodes(model)
    post = cb.fit(model, method="laplace")
    assert [post[x].mean() for x in (alpha, beta)] == exactly([0.846580, 7.748817])
    assert [post[x].std() for x in (alpha, beta)] == approx([1.019085, 4.872768], rel=1e-5)
    assert correlation(post, alpha, beta) == approx(0.714087, abs=1e-5)


@pytest.mark.parametrize(
    ("points", "best", "means", "ld50"),
    [
        (50, [0.897959, 8.367347], [1.312933, 11.615175], -0.106759),
        (100, [0.848485, 7.676768], [1.312817, 11.613945], -0.106758),
        (200, [0.824121, 7.587940], [1.312758, 11.613322], -0.106757),
    ],
)
def test_textbook_grid(points, best, means, ld50):
    model = bioassay()
    alpha, beta = nodes(model)
    post = cb.fit(model, method="grid", bounds=TEXTBOOK, points=points)
    assert list(post.mode().values()) == exactly(best)
    assert [post[x].mean() for x in (alpha, beta)] == exactly(means)
    assert post.given(beta > 0)[-alpha / beta].mean() == exactly(ld50)
    assert post.diagnostics["mass_outside"] == approx(0.00071, abs=0.000005)
    assert post["beta"].error() >= abs(means[1] - 11.635556) - 2 * ROUNDING
    assert post["beta"].median() == approx(10.657927, abs=0.01 * 5.77)


def test_windshields():
    m = cb.Model()
    means = []
    for line, y in datasets.windshields()._asdict().items():
        means.append(m.param(f"mu_{line}", cb.Flat()))
        m.observe(line, cb.Normal(means[-1], m.param(f"sigma_{line}", cb.LogFlat())), y)
    post = cb.fit(m)
    assert post.method == "exact"
    assert post.prob(means[1] > means[0]) == approx(0.972280, abs=1e-5)
    assert post[means[1] - means[0]].quantile(Q) == approx(
        [-0.033701, 1.209855, 2.453410], abs=1e-5
    )
