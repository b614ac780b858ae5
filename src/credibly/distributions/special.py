"""Special functions on the log scale, as expressions that keep their digits at the extremes."""

import math
from collections.abc import Sequence

import numpy as np

from credibly.expr import Expr, constant, ops
from credibly.expr.graph import ONE
from credibly.expr.ranges import is_finite

LOG_2 = math.log(2)
LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)

# Here the rounding error of gammaln and the next term of Stirling's series are both near 1e-12.
_STIRLING_FROM = 1e3
# Below this a tail is about to underflow, and so far out that a short continued fraction serves.
_FAR_TAIL = 1e-200
_FRACTION_LEVELS = 3
# One minus a probability is good to 1e-12 while it is above this.
_SAFE_COMPLEMENT = 1e-4
_MOST_NEGATIVE = constant(np.finfo(np.float64).min)


def times(a: Expr, b: Expr) -> Expr:
    """A product in which zero beats infinity, at no cost where neither side can be infinite."""
    return a * b if is_finite(b) and is_finite(a) else ops.multiply_or_zero(a, b)


def log_one_minus_exp(a: Expr) -> Expr:
    """log(1 - exp(a)), for a <= 0."""
    return ops.log(-ops.apply("expm1", a))


def log_ratio(part: Expr, whole: Expr) -> Expr:
    """``part - whole`` for log probabilities: never above 0, and -inf if both are."""
    difference = part - ops.apply("maximum", whole, _MOST_NEGATIVE)
    return ops.apply("minimum", difference, constant(0.0))


def log_rising_excess(a: Expr, k: Expr) -> Expr:
    """log(Gamma(a + k) / (Gamma(a) a^k)), which tends to 0 as ``a`` grows."""
    top = a + k
    direct = ops.gammaln(top) - (ops.gammaln(a) + k * ops.log(a))
    small = a < _STIRLING_FROM
    if small.is_constant and small.attr.all():
        return direct
    ratio = k / a
    stirling = (top - 0.5) * ops.log1p(ratio) - k - ratio / (12 * top)
    return ops.where(small, direct, stirling)


def log_beta(a: Expr, b: Expr) -> Expr:
    return ops.gammaln(a) + ops.gammaln(b) - ops.gammaln(a + b)


def log_choose(n: Expr, k: Expr) -> Expr:
    return ops.gammaln(n + 1) - ops.gammaln(k + 1) - ops.gammaln(n - k + 1)


def log_gammainc(a: Expr, x: Expr) -> Expr:
    """The log of the regularised lower incomplete gamma function (DLMF 8.9.1 in the far tail)."""
    terms = []
    for m in range(_FRACTION_LEVELS):
        terms += [(-(a + m) * x, a + (2 * m + 1)), ((m + 1) * x, a + (2 * m + 2))]
    far = _gamma_kernel(a, x) - ops.log(_continued_fraction(a, terms))
    return _log_or_far(ops.apply("gammainc", a, x), far)


def log_gammaincc(a: Expr, x: Expr) -> Expr:
    """The log of the regularised upper incomplete gamma function (Legendre's fraction far out)."""
    excess = x - a
    terms = [(m * (a - m), excess + (2 * m + 1)) for m in range(1, _FRACTION_LEVELS)]
    far = _gamma_kernel(a, x) - ops.log(_continued_fraction(excess + 1, terms))
    return _log_or_far(ops.apply("gammaincc", a, x), far)


def log_betainc(a: Expr, b: Expr, x: Expr, rest: Expr) -> Expr:
    """The log of the regularised incomplete beta function (DLMF 8.17.22 in the far tail).

    ``rest`` is 1 - x, computed without that subtraction.
    """
    terms = []
    for m in range(_FRACTION_LEVELS):
        odd = a + (2 * m + 1)
        terms.append((-((a + m) / (a + 2 * m) * (a + b + m) / odd) * x, ONE))
        terms.append(((m + 1) * (b - (m + 1)) / (odd * (odd + 1)) * x, ONE))
    kernel = a * ops.log(x) + b * ops.log(rest) - (ops.log(a) + log_beta(a, b))
    far = kernel - ops.log(_continued_fraction(ONE, terms))
    direct = _log_or_far(ops.apply("betainc", a, b, x), far)
    other_side = ops.apply("betainc", b, a, rest)
    use_other = (rest < x) & (other_side < 1 - _SAFE_COMPLEMENT)
    return ops.where(use_other, ops.log1p(-other_side), direct)


def _gamma_kernel(a: Expr, x: Expr) -> Expr:
    return a * ops.log(x) - x - ops.gammaln(a)


def _continued_fraction(first: Expr, terms: Sequence[tuple[Expr, Expr]]) -> Expr:
    """first + a1 / (b1 + a2 / (b2 + ...)), for ``terms`` of (a, b)."""
    denominators = [first] + [b for _, b in terms]
    value = denominators.pop()
    for numerator, _ in reversed(terms):
        value = denominators.pop() + numerator / value
    return value


def _log_or_far(probability: Expr, far: Expr) -> Expr:
    return ops.where(probability < _FAR_TAIL, far, ops.log(probability))
