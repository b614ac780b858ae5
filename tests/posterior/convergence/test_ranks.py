import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from credibly.posterior.convergence.ranks import normal_scores, sort_rows


@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=50))
def test_sorting_is_exact(values):
    ordered, order = sort_rows(np.array([values]))
    assert ordered[0].tolist() == sorted(values) == [values[i] for i in order[0]]
    assert sorted(order[0]) == list(range(len(values)))


def test_values_that_differ_in_their_last_bits_are_sorted():
    row = np.append(0.0, 1 + np.arange(100)[::-1] * 2.0**-52)
    np.testing.assert_array_equal(sort_rows(row[None])[0][0], np.sort(row))


def test_scores_are_bloms():
    expected = stats.norm.ppf((np.arange(1, 10.5, 0.5) - 3 / 8) / 10.25)
    np.testing.assert_allclose(normal_scores(10), expected, atol=1e-14)
