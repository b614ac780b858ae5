import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from credibly.backends.choice import evaluate
from credibly.expr import as_expr, variable


@pytest.mark.parametrize(("width", "count"), [(1, 0), (1, 40_000), (700, 100), (2500, 3)])
def test_every_block_size_gives_the_same_answer(width, count):
    rng = np.random.default_rng(0)
    data, points = rng.normal(size=width), rng.normal(size=(2, count))
    a, b = variable("a"), variable("b")
    wave = np.sin(a + b * data)
    expected = np.sin(points[0, :, None] + points[1, :, None] * data)
    found = evaluate([a, b], [wave, (wave * data).sum(), np.cumsum(wave)], points)
    assert_allclose(found[0], expected)
    assert_allclose(found[1], expected @ data, atol=1e-10)
    assert_allclose(found[2], expected.cumsum(axis=1), atol=1e-10)


def test_outputs_may_be_inputs_constants_or_repeats():
    x, points = variable("x"), np.array([[1.0, 2.0]])
    same, fixed, again = evaluate([x], [x, as_expr([3, 4]), x], points)
    assert_array_equal(fixed, [[3, 4], [3, 4]])
    assert_array_equal(same, again)
    assert not np.shares_memory(same, points)


def test_invalid_arithmetic_gives_nan_and_no_warning():
    x = variable("x")
    assert_array_equal(evaluate([x], [np.log(x)], np.array([[-1.0, 0.0]]))[0], [np.nan, -np.inf])
