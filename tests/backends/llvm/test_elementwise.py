import itertools

import mpmath
import numpy as np
import pytest
from scipy import special

from credibly.backends.llvm import CompiledBatch
from credibly.expr import ops, variable
from credibly.expr.graph import ZERO
from credibly.expr.primitives import ELEMENTWISE
from credibly.expr.program import schedule

ARITY = dict.fromkeys(ELEMENTWISE, 1) | {"betainc": 3, "where": 3}
ARITY |= dict.fromkeys(["add", "sub", "mul", "mulz", "div", "pow", "gammainc", "gammaincc"], 2)
ARITY |= dict.fromkeys(["maximum", "minimum", "lt", "le", "eq"], 2)
LARGEST = np.finfo(float).max
EDGES = [0.0, 5e-324, 1e-310, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 8.5, 800.0, LARGEST, np.inf]
EDGES = [*EDGES, *(-x for x in EDGES), np.nan]


def across_points(op, *columns):
    inputs = [variable("x") for _ in columns]
    return CompiledBatch(schedule(inputs, [ops.apply(op, *inputs)]))(np.array(columns))[0][0]


def ulps(found, expected, floor=0.0):
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(found[~finite], expected[~finite])
    scale = np.clip(np.abs(expected[finite]), floor, LARGEST / 2)
    return (np.abs(found[finite] - expected[finite]) / np.spacing(scale)).max()


def whole_range(count):
    rng = np.random.default_rng(0)
    any_bits = rng.integers(0, 0x7FF0 << 48, count).view(np.float64)
    near_one = 1 + rng.normal(size=count) * 10 ** rng.uniform(-16, 0, count)
    spans = [rng.uniform(0, top, count) for top in (1e-308, 1, 3, 12, 50, 750)]
    x = np.concatenate([any_bits, near_one, near_one + 1, *spans, np.linspace(709, 710, count)])
    return np.concatenate([x, -x, EDGES])


@pytest.mark.parametrize("op", ELEMENTWISE)
@np.errstate(all="ignore")
def test_edges_match_numpy_in_every_layout(op, run_density):
    edges = EDGES if ARITY[op] < 3 else [0.0, 0.25, 2.0, -1.0, np.inf, np.nan]
    columns = np.array(list(itertools.product(edges, repeat=ARITY[op]))).T
    if op == "gammaln":  # SciPy overflows on subnormal numbers, where the answer is near 700
        columns = columns[:, ~((abs(columns[0]) < 1e-300) & (columns[0] != 0))]
    expected = ELEMENTWISE[op](*columns)

    def in_density(shape, points):
        inputs = [variable("x", shape) for _ in columns]
        return run_density(schedule(inputs, [ZERO, ops.apply(op, *inputs), *inputs[1:]]), points)

    as_vector = in_density(expected.shape, columns.reshape(-1, 1))[1 : 1 + expected.size, 0]
    for found in (across_points(op, *columns), as_vector, in_density((), columns)[1]):
        np.testing.assert_allclose(found, expected, rtol=1e-14)


@pytest.mark.parametrize(
    ("op", "reference"),
    [
        ("exp", np.exp),
        ("expm1", np.expm1),
        ("log", np.log),
        ("log1p", np.log1p),
        ("softplus", lambda x: np.logaddexp(0, x)),
        ("expit", lambda x: np.where(x < -700, np.exp(x), special.expit(x))),
    ],
)
@np.errstate(all="ignore")
def test_accuracy_over_the_whole_range(op, reference, processor):
    x = whole_range(20_000)
    assert ulps(across_points(op, x), reference(x)) <= 4


@np.errstate(all="ignore")
def test_accuracy_of_powers(processor):
    rng = np.random.default_rng(1)
    x = whole_range(20_000)
    for y in (rng.uniform(-760, 720, x.size) / np.log(abs(x)), rng.normal(size=x.size), x[::-1]):
        assert ulps(across_points("pow", x, y), np.power(x, y)) <= 4


# Digamma is a difference near its root, so there its error is in ulps of one.
@pytest.mark.parametrize(
    ("op", "exact", "floor"), [("gammaln", mpmath.loggamma, 0), ("digamma", mpmath.digamma, 1)]
)
def test_accuracy_of_gamma_functions(op, exact, floor, processor):
    x = whole_range(250)
    x = x[(x > 0) & (x < np.inf)]
    with mpmath.workdps(40):
        expected = np.array([float(exact(value)) for value in x])
    assert ulps(across_points(op, x), expected, floor) <= 8


@pytest.mark.parametrize(
    ("op", "reference"), [("gammaln", special.gammaln), ("digamma", special.psi)]
)
def test_gamma_functions_of_negative_numbers(op, reference):
    x = np.random.default_rng(2).uniform(-30, 5, 2000)
    np.testing.assert_allclose(across_points(op, x), reference(x), rtol=1e-11, atol=1e-12)
