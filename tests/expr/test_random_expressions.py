"""One random recipe, run on arrays and on variables, must give the same answer."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special

from credibly.backends.choice import evaluate
from credibly.expr import numpy_api, variable
from credibly.expr.affine import affine
from credibly.expr.derivatives import gradient
from credibly.expr.ranges import is_finite, value_range
from credibly.expr.traversal import substitute

SHAPES = [(), (1,), (3,), (2, 3), (2, 1), (1, 1), (2, 1, 3), (0,), (2, 0)]


def data_like(a):
    return np.cos(1 + np.arange(np.size(a))).reshape(np.shape(a))


def matrix(rows, columns):
    return data_like(np.empty((rows, columns)))


LINEAR = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: -a,
    lambda a, b: 1 - a,
    lambda a, b: 0 * a + b,
    lambda a, b: data_like(a) * a / 3,
    lambda a, b: data_like(a) - np.sum(b),
    lambda a, b: np.sum(a),
    lambda a, b: np.sum(a, axis=0),
    lambda a, b: np.sum(a, axis=-1, keepdims=True),
    lambda a, b: np.cumsum(a),
    lambda a, b: np.cumsum(a, axis=0),
    lambda a, b: np.diff(a),
    lambda a, b: a[::-1],
    lambda a, b: a[..., None],
    lambda a, b: a[[0, 0, -1]],
    lambda a, b: a[-1],
    lambda a, b: a[data_like(a) > 0],
    lambda a, b: np.transpose(a),
    lambda a, b: np.ravel(a),
    lambda a, b: np.tile(a, 2),
    lambda a, b: np.repeat(a, 2),
    lambda a, b: np.broadcast_to(a, (2, *np.shape(a))),
    lambda a, b: np.stack([a, b], axis=-1),
    lambda a, b: np.stack([a, data_like(a)]),
    lambda a, b: np.concatenate([np.ravel(a), np.ravel(b)]),
    lambda a, b: matrix(2, np.size(a)) @ np.ravel(a),
    lambda a, b: np.ravel(a) @ matrix(np.size(a), 1),
]
NONLINEAR = [
    lambda a, b: a * b,
    lambda a, b: a**2,
    lambda a, b: np.sum((data_like(a) - np.sum(b)) ** 2 * data_like(a)),
    lambda a, b: a / (1 + b * b),
    lambda a, b: np.exp(np.sin(a)),
    lambda a, b: np.log(special.expit(a)),
    lambda a, b: np.log(1 - special.ndtr(np.cos(a))),
    lambda a, b: np.logaddexp(a, b),
    lambda a, b: np.where(a > 0.123, np.log(a), b),
    lambda a, b: np.where(a > 0.123, np.sqrt(a), -1),
    lambda a, b: np.maximum(a, b + 0.123),
    lambda a, b: np.outer(a, b),
    lambda a, b: np.outer(a, b) @ np.ravel(b),
    lambda a, b: np.outer(a, b) @ np.outer(b, a),
]


@st.composite
def recipes(draw, steps):
    """Variables, a point, an expression and what NumPy makes of the same steps."""
    shapes = draw(st.lists(st.sampled_from(SHAPES), min_size=2, max_size=2))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    arrays = [rng.uniform(-1, 2, shape) for shape in shapes]
    inputs = [variable(f"v{i}", shape, -1, 2) for i, shape in enumerate(shapes)]
    point = np.concatenate([a.ravel() for a in arrays])[:, None]
    expressions = list(inputs)
    for step in draw(st.lists(st.sampled_from(steps), min_size=2, max_size=7)):
        other = draw(st.integers(0, len(arrays) - 1))
        try:
            with np.errstate(all="ignore"):
                result = np.asarray(step(arrays[-1], arrays[other]))
        except (ValueError, IndexError):
            continue
        # NumPy lets a scalar have an axis 0 in sums, which an expression refuses.
        if result.size < 200 and (arrays[-1].ndim or step not in LINEAR[8:12]):
            arrays.append(result)
            expressions.append(step(expressions[-1], expressions[other]))
    assume(np.abs(arrays[-1]).max(initial=0) < 1e4)
    return inputs, point, expressions[-1], arrays[-1]


@settings(max_examples=400)
@given(recipes(LINEAR + NONLINEAR))
def test_values_ranges_and_gradients(recipe):
    inputs, point, expression, expected = recipe
    assert expression.shape == expected.shape
    total = np.sum(expression * data_like(expected))
    value, summed = evaluate(inputs, [expression, total], point)
    assert_allclose(value[0], expected, rtol=1e-9, atol=1e-10)
    assert_allclose(summed[0], np.sum(expected * data_like(expected)), rtol=1e-9, atol=1e-9)

    low, high = value_range(expression)
    assert ((low - 1e-12 <= value) & (value <= high + 1e-12)).all()

    slopes = np.concatenate([g.ravel() for g in evaluate(inputs, gradient(total, inputs), point)])
    above, below = (
        evaluate(inputs, [total], point + h * np.eye(len(point)))[0] for h in (1e-6, -1e-6)
    )
    assert_allclose(slopes, (above - below) / 2e-6, rtol=1e-4, atol=1e-5)

    doubled = substitute([expression], {x: 2 * x for x in inputs})
    assert_allclose(evaluate(inputs, doubled, point / 2)[0], value, rtol=1e-9, atol=1e-10)


@settings(max_examples=150)
@given(recipes(LINEAR))
def test_affine_form(recipe):
    inputs, point, expression, expected = recipe
    form = affine(expression)
    x = [v.ravel() for v in evaluate(inputs, form.inputs, point)]
    found = form.offset + form.matrix @ np.concatenate([np.empty(0), *x])
    assert_allclose(found, expected.ravel(), atol=1e-10)
    assert is_finite(expression)


def test_what_is_not_affine_or_finite():
    x = variable("x", (2,))
    assert all(affine(e) is None for e in (x * x, 1 / x, np.exp(x), x * np.inf))
    assert not any(is_finite(e) for e in (1 / x, np.log(x), x * np.inf))


EVENTS = ("logical", "bitwise", "invert")


@pytest.mark.parametrize("name", numpy_api._UFUNCS)
def test_every_elementwise_function(name):
    function = getattr(np, name, None) or getattr(special, name)
    point = np.random.default_rng(0).uniform(0.1, 0.9, (function.nin, 4))
    inputs = [variable(f"v{i}", (4,)) for i in range(function.nin)]

    def call(args):
        return function(*([a > 0.5 for a in args] if name.startswith(EVENTS) else args))

    expression, column = call(inputs), point.reshape(-1, 1)
    assert_allclose(evaluate(inputs, [expression], column)[0][0], call(point), rtol=1e-12)
    slopes = np.ravel(evaluate(inputs, gradient(expression.sum(), inputs), column))
    moves = 1e-6 * np.eye(point.size).reshape(-1, *point.shape)
    expected = [(call(point + h).sum() - call(point - h).sum()) / 2e-6 for h in moves]
    assert_allclose(slopes, expected, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize("function", [np.max, np.min, np.prod, np.mean, np.var, np.std])
def test_reductions(function, axis):
    x, values = variable("x", (2, 3)), matrix(2, 3)
    found = evaluate([x], [function(x, axis=axis)], values.reshape(-1, 1))[0][0]
    assert_allclose(found, function(values, axis=axis))
