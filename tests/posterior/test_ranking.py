import numpy as np
import pytest
from scipy import stats

import credibly as cb

Y = np.array([1.0, 3.0, 2.0, 0.0, 2.0])


def fitted(prior, y=Y, method="auto"):
    m = cb.Model()
    m.observe("y", cb.Normal(m.param("mu", prior), 1), y)
    return cb.fit(m, method)


def test_student_t_is_preferred_for_newcomb(newcomb):
    ranking = cb.rank_models({"normal": newcomb(), "<t>": newcomb(5)})
    assert list(ranking) == ["<t>", "normal"]
    gaps = ranking["normal"].loo.pointwise - ranking["<t>"].loo.pointwise
    assert ranking["normal"].difference == pytest.approx(gaps.sum())
    assert ranking["normal"].difference < -20
    assert ranking["normal"].difference_se == pytest.approx(gaps.std(ddof=1) * 66**0.5)
    assert "<t> predicts left-out rows best" in repr(ranking)
    assert "<t>" not in ranking._repr_html_()


def test_rows_are_matched_by_name():
    def two(names):
        m = cb.Model()
        mu = m.param("mu", cb.Flat())
        for name in names:
            m.observe(name, cb.Normal(mu, 2), {"a": Y, "b": Y[:3] + 1}[name])
        return cb.fit(m)

    ranking = cb.rank_models({"ab": two("ab"), "ba": two("ba")})
    assert max(rank.difference_se for rank in ranking.values()) < 0.05
    assert "about as well" in " ".join(repr(ranking).split())


@pytest.mark.parametrize("compare", [cb.bayes_factor, lambda a, b: cb.rank_models({1: a, 2: b})])
def test_unlike_data_are_refused(compare):
    post = fitted(cb.Normal(0, 3))
    for other in (Y[:4], Y * 2):
        with pytest.raises(cb.ModelError, match="differ from"):
            compare(post, fitted(cb.Normal(0, 3), other))
    m = cb.Model()
    m.observe("y", cb.Poisson(m.param("rate", cb.Gamma(1, 1))), Y)
    with pytest.raises(cb.ModelError, match="probabilities and the other densities"):
        compare(post, cb.fit(m))
    with pytest.raises(cb.ModelError, match="is a Model"):
        compare(post, m)


@pytest.mark.parametrize("method", ["exact", "grid", "importance", "smc"])
def test_the_bayes_factor_of_two_normal_priors(method):
    found = cb.bayes_factor(fitted(cb.Normal(0, 3), method=method), fitted(cb.Normal(0, 0.5)))
    wide, narrow = (stats.multivariate_normal(cov=np.eye(5) + s**2).logpdf(Y) for s in (3, 0.5))
    assert abs(found.log - (wide - narrow)) <= 4 * found.error + 1e-9
    assert found.value == pytest.approx(np.exp(found.log))
    assert "under the first model" in repr(found)


def test_a_bayes_factor_needs_an_evidence():
    post = fitted(cb.Normal(0, 3))
    mu = post.solution.definition.nodes[0]
    for other, message in [
        (fitted(cb.Flat()), "second model is improper"),
        (fitted(cb.Normal(0, 1), method="nuts"), "gives no evidence"),
        (post.given(mu > 1), "Build the condition"),
    ]:
        with pytest.raises(cb.ModelError, match=message):
            cb.bayes_factor(post, other)
