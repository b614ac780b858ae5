import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

import credibly as cb
from tests.chapter import Q, nodes, normal, student


@pytest.mark.parametrize(
    ("mean", "data"), [((5,), (5, 1)), ((3, 1), (3,)), ((4,), (5,)), ((2,), ())]
)
def test_shapes_never_broadcast_in_silence(mean, data):
    m = cb.Model()
    mu = m.param("mu", cb.Flat(), mean)
    with pytest.raises(cb.DataError) as caught:
        m.observe("y", cb.Normal(mu, 1), np.zeros(data))
    assert f"shape {data}" in str(caught.value)
    assert f"shape {mean}" in str(caught.value)


@pytest.mark.parametrize(
    ("likelihood", "data", "where"),
    [
        (lambda p: cb.Normal(p, 1), [1, 2, np.nan, 4], "y[2]"),
        (lambda p: cb.Normal(p, 1), [1, 2, np.inf, 4], "y[2]"),
        (lambda p: cb.Normal(p, 1), [[1, 2], [None, 4]], "y[1, 0]"),
        (lambda p: cb.Normal(p, 1), np.ma.masked_equal([1, -99], -99), "y[1]"),
        (lambda p: cb.Normal(p, 1), ["1", "x"], "y"),
        (lambda p: cb.Binomial(5, p), [1, 6], "y[1]"),
        (lambda p: cb.Poisson(p), [1, 0, 2.5], "y[2]"),
        (lambda p: cb.Exponential(p), [-1, 1], "y[0]"),
    ],
)
def test_bad_data_are_named_by_position(likelihood, data, where):
    m = cb.Model()
    p = m.param("p", cb.Beta(1, 1))
    with pytest.raises(cb.DataError) as caught:
        m.observe("y", likelihood(p), data)
    assert where in str(caught.value)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda m, x: m.param("x", cb.Flat()),
        lambda m, x: m.param("k", cb.Poisson(3)),
        lambda m, x: m.param("k", cb.Normal),
        lambda m, x: m.param("k", stats.norm()),
        lambda m, x: m.param("k", cb.Normal([0, 0], 1), 3),
        lambda m, x: m.param("k", cb.Normal(0, 1), -1),
        lambda m, x: m.param("k", cb.Normal(0, 1), 10**9),
        lambda m, x: m.param("k", cb.Normal(0, 1), ordered=True),
        lambda m, x: m.observe("y", cb.Flat(), 1),
        lambda m, x: m.derive("x", 2 * x),
        lambda m, x: m.prior_predictive(),
        lambda m, x: cb.fit(cb.Model()),
    ],
)
def test_mistakes_in_a_model(mistake):
    m = cb.Model()
    x = m.param("x", cb.Flat())
    with pytest.raises(cb.ModelError):
        mistake(m, x)


@pytest.mark.parametrize("build", [normal, student])
def test_another_models_parameters_are_refused(build):
    mine, other = build([1, 2, 4]), build([1, 2, 4])
    stranger, post = nodes(other)[0], cb.fit(mine)
    for use in (
        lambda: post[stranger],
        lambda: post.prob(stranger > 0),
        lambda: post.given(stranger > 0),
        lambda: post.predict(cb.Normal(stranger, 1)),
        lambda: mine.derive("twice", 2 * stranger),
        lambda: mine.observe("z", cb.Normal(stranger, 1), 0),
    ):
        with pytest.raises(cb.ModelError, match="another"):
            use()


@pytest.mark.parametrize("method", ["auto", "grid", "nuts"])
def test_later_changes_do_not_reach_a_posterior(method):
    def build(x, y):
        m = cb.Model()
        m.observe("y", cb.Normal(m.param("b", cb.Flat()) * x, 1), y)
        return m

    x, y = np.array([1.0, 2, 3]), np.array([1.0, 3, 2])
    untouched, model = cb.fit(build(x, y), method), build(x, y)
    post = cb.fit(model, method)
    x *= 9
    y += 100
    late = model.param("late", cb.Normal(0, 1))
    model.observe("more", cb.Normal(nodes(model)[0], 0.1), 50)
    post.draws()["b"][:] = 0
    assert post.summary() == untouched.summary()
    assert post.mode() == untouched.mode()
    with pytest.raises(cb.ModelError, match="after the fit"):
        post[late]


@pytest.mark.parametrize("method", ["auto", "grid"])
@pytest.mark.parametrize("kind", [np.int8, np.uint8])
def test_narrow_integers(kind, method):
    m = cb.Model()
    p = m.param("p", cb.Beta(kind(100), kind(100)))
    m.observe("y", cb.Binomial(kind(120), p), np.array([100, 110], kind))
    assert cb.fit(m, method)["p"].quantile(Q) == approx(stats.beta(310, 130).ppf(Q), abs=1e-4)


def test_derived_quantities_and_factors():
    m = cb.Model()
    x = m.param("x", cb.Flat())
    m.factor("pull", -0.5 * (x - np.array([1, 3])) ** 2)
    m.derive("pair", [x, 2 * x])
    post = cb.fit(m)
    assert post["pair"].mean() == approx([2, 4])
    assert post["pair"].std() == approx(np.sqrt([0.5, 2]))
    assert list(post.summary()) == ["x", "pair[0]", "pair[1]"]
    assert post.draws(7)["pair"].shape == (7, 2)
