import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import credibly as cb

A, B = cb.datasets.windshields()
POINTS = [0.5, 0.025, 0.975]


def figures(estimate):
    return np.array([estimate.median, estimate.low, estimate.high])


def mean_law(values):
    return stats.t(len(values) - 1, np.mean(values), stats.sem(values))


def test_the_windshields_give_their_known_answer():
    result = cb.compare(A, B, rope=0.5)
    difference = result["difference"]
    assert difference.p_positive == pytest.approx(0.972280, abs=1e-5)
    assert figures(difference) == pytest.approx([1.209855, -0.033701, 2.453410], abs=1e-5)
    assert (difference.group, difference.versus) == ("b", "a")
    assert '"b" minus "a"' in result.answer
    a, b = mean_law(A), mean_law(B)
    inside = integrate.quad(lambda x: a.pdf(x) * (b.cdf(x + 0.5) - b.cdf(x - 0.5)), 0, 30)[0]
    assert result.p_equivalent == {"b": pytest.approx(inside, abs=1e-5)}
    assert result.rows()[0]["p_equivalent"] == result.p_equivalent["b"]
    assert result.posterior["mean[b]"].median() == pytest.approx(B.mean())


def test_ratio_of_spreads_and_effect_size():
    result, rng, count = cb.compare(A, B), np.random.default_rng(0), 1_000_000
    ratio = B.std(ddof=1) / A.std(ddof=1) * np.sqrt(stats.f.ppf(POINTS, 8, 12))
    assert figures(result["sd_ratio"]) == pytest.approx(ratio)
    sds = [np.sqrt(y.var() * len(y) / rng.chisquare(len(y) - 1, count)) for y in (A, B)]
    a, b = (rng.normal(y.mean(), sd / len(y) ** 0.5) for y, sd in zip((A, B), sds, strict=True))
    expected = np.quantile((b - a) / np.hypot(*sds) * 2**0.5, POINTS)
    assert figures(result["effect_size"]) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("sizes", [(9, 13), (3, 13), (2, 2)])
def test_quadrature_and_draws_agree_with_the_closed_forms(sizes):
    a, b = A[: sizes[0]], B[: sizes[1]]
    exact, numerical = cb.compare(a, b), cb.compare(a, b, priors={"sd": cb.LogFlat()})
    for name, margin in (("difference", 1), ("sd_ratio", 1), ("effect_size", 4)):
        found = numerical[name]
        assert figures(found) == pytest.approx(figures(exact[name]), abs=margin * found.error)
        assert found.error < 0.02 * (found.high - found.low)
    expected = exact["difference"].p_positive
    assert numerical["difference"].p_positive == pytest.approx(expected, abs=1e-3)


def test_robust_difference_agrees_with_draws_of_the_two_fits():
    result = cb.compare([*A, 40], B)
    a, b = (
        g.robust.posterior["location"].draws(400_000, i)
        for i, g in enumerate(result.groups.values())
    )
    assert result.leading == "robust"
    assert result.estimates[0].quantity == "robust_difference"
    assert figures(result.estimates[0]) == pytest.approx(np.quantile(b - a, POINTS), abs=0.015)
    assert result.estimates[0].p_positive == pytest.approx(np.mean(b > a), abs=0.002)
    assert {"robust_scale_ratio", "robust_effect_size", "sd_ratio"} <= {
        each.quantity for each in result.estimates
    }


def test_every_layout_gives_the_same_answer(tmp_path):
    expected, labels = figures(cb.compare(A, B)["difference"]), ["x"] * 9 + ["y"] * 13
    for name, values in (("x", A), ("y", B)):
        (tmp_path / f"{name}.csv").write_text("\n".join(["hardness", *map(str, values)]))
    stacked = pd.DataFrame({"line": labels, "hardness": [*A, *B]})
    for result in (
        cb.compare({"x": A, "y": B}),
        cb.compare([*A, *B], group=labels),
        cb.compare(stacked),
        cb.compare(stacked[::-1], column="Hardness", group="line", reference="X"),
        cb.compare(pd.DataFrame({"x": pd.Series(A), "y": pd.Series(B)})),
        cb.compare(tmp_path / "x.csv", tmp_path / "y.csv"),
    ):
        assert figures(result["difference", "y", "x"]) == pytest.approx(expected)
        assert result.n == 22


def test_each_of_several_groups_meets_the_reference():
    result = cb.compare({"a": A, "b": B, "c": B + 1, "d": [14.0, 15.0]}, reference="b")
    assert result["difference", "c", "b"].median == pytest.approx(1)
    assert result["difference", "a"].median == pytest.approx(-1.209855, abs=1e-5)
    assert result["robust_difference", "c"].median == pytest.approx(1, abs=1e-3)
    assert [type(figure).__name__ for figure in result.figures()] == [
        "PosteriorFigure",
        "DataFigure",
        "CheckFigure",
    ]


def test_pairs_stay_aligned_across_gaps():
    a, b = [1.0, None, 3.2, 4.1, 5.3, 6.0], [1.9, 50.0, 3.9, "NA", 6.6, 6.4]
    result = cb.compare(a, b, paired=True)
    assert figures(result["difference"]) == pytest.approx(
        mean_law([0.9, 0.7, 1.3, 0.4]).ppf(POINTS)
    )
    assert (result.n, result.left_out) == (4, 2)


def test_stacked_pairs_are_matched_by_their_column():
    frame = pd.DataFrame(
        {
            "subject": [*"pqrs", *"srqpt"],
            "time": [*"aaaabbbbb"],
            "y": [1, 2, 4, 8, 9.5, 5, 2.5, 3, 7],
        }
    )
    result = cb.compare(frame, paired=True)
    assert figures(result["difference"]) == pytest.approx(mean_law([2, 0.5, 1, 1.5]).ppf(POINTS))
    assert (result.columns["pairs"], result.left_out) == ("subject", 1)


def test_a_limit_in_a_pair_bounds_the_difference():
    result = cb.compare(["<1", 2.0, 3.0, 4.0], [2.0, 2.6, 4.3, 4.9], paired=True)
    expected = cb.mean([">1", 0.6, 1.3, 0.9])["mean"]
    assert figures(result["difference"]) == pytest.approx(figures(expected), abs=1e-3)


def test_logs_give_a_ratio():
    result, logs = (
        cb.compare(A, B, log=True, rope=1.1),
        cb.compare(np.log(A), np.log(B), rope=np.log(1.1)),
    )
    assert figures(result["ratio"]) == pytest.approx(np.exp(figures(logs["difference"])))
    assert result.p_equivalent["b"] == pytest.approx(logs.p_equivalent["b"])
    assert 'The ratio, "b" over "a"' in result.answer


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ((A,), {}, "two groups or more"),
        ((A, [5, 5, 5]), {}, "'b' has 3 values that are all 5"),
        ((A, B), {"paired": True}, "'a' has 9 and 'b' has 13"),
        (([0.1, 0.2, 0.7], [0.4, 0.5, 1.0]), {"paired": True}, "all 0.3"),
        ((["<1", 2, 3], ["<1", 4, 4]), {"paired": True}, "row 1: both"),
        ((A, B), {"reference": "z"}, "The groups are 'a', 'b'"),
        ((A, B), {"rope": -1}, "positive half-width"),
        ((A, B), {"rope": 0.5, "log": True}, "ratio above 1"),
        ((A,), {"group": "ab"}, "need a table"),
        ((A,), {"group": ["a", "b"]}, "9 values but 2 labels"),
        ((np.arange(600.0),), {"group": np.arange(600) // 2}, "300 groups"),
        (({"a (g)": A, "b (kg)": A},), {}, "different units"),
        ((pd.DataFrame({"tool": [1, 2, 1] * 3, "y": A}),), {}, "--group"),
    ],
)
def test_refusals_give_the_cause(data, options, message):
    with pytest.raises(cb.DataError, match=message):
        cb.compare(*data, **options)


@pytest.mark.parametrize(("paired", "label"), [(False, "value"), (True, "Difference in value")])
def test_the_chart_of_the_data_says_what_its_points_are(paired, label):
    result = cb.compare([1.1, 2.4, 2.9, 4.2], [2.3, 3.1, 4.4, 4.8], paired=paired)
    assert result.figures()[1].x.label == label


def test_the_reciprocal_of_a_rope_is_rounded():
    assert "between 0.8333 and 1.2 is" in cb.compare(A, B, log=True, rope=1.2).answer
