"""The log gamma function and its derivative for finite, positive arguments, with no branch.

Large arguments use Stirling's series (DLMF 5.11.1, 5.11.2). The recurrence moves small ones to
within a half of 2, where a polynomial keeps the zeros of gammaln at 1 and 2 exact.
"""

import math

from credibly.backends.llvm.elementary import log_of_positive, multiply_add, polynomial
from credibly.backends.llvm.ir import Value

# From here on, Stirling's series with these Bernoulli numbers is exact to rounding.
_LARGE = 8.5
_BERNOULLI = {
    2: 1 / 6, 4: -1 / 30, 6: 1 / 42, 8: -1 / 30,
    10: 5 / 66, 12: -691 / 2730, 14: 7 / 6, 16: -3617 / 510,
}  # fmt: skip
# mpmath.chebyfit of gammaln(2 + u) / u and of digamma(2 + u) on [-0.5, 0.5], lowest power first.
_GAMMALN_NEAR_TWO = (
    0.42278433509846713, 0.3224670334241132, -0.06735230105319563,
    0.02058080842778338, -0.007385551028935545, 0.002890510330865901,
    -0.0011927539009983087, 0.0005096695196526673, -0.00022315497746292723,
    9.945761692157133e-05, -4.4923727564247656e-05, 2.050601970174762e-05,
    -9.45628851510172e-06, 4.3828545383846665e-06, -1.9743106888421067e-06,
    9.242852225162277e-07, -5.811277768921246e-07, 2.7475390051909663e-07,
)  # fmt: skip
_DIGAMMA_NEAR_TWO = (
    0.42278433509846713, 0.6449340668482264, -0.20205690315959524,
    0.08232323371113867, -0.036927755143244, 0.01734306198438618,
    -0.008349277388351162, 0.004077356201158327, -0.0020083926597339397,
    0.000994575044648632, -0.0004941910706674096, 0.0002460877865122942,
    -0.00012269116296546469, 6.123704338305966e-05, -3.0710978704203905e-05,
    1.53436270842166e-05, -7.231701017698152e-06, 3.6145567803015683e-06,
    -2.627891771944428e-06, 1.3137798782020037e-06,
)  # fmt: skip


def _recurrence(x: Value) -> tuple[Value, Value, Value]:
    """``u``, ``p`` and the slope of ``p``, where gamma(x) is gamma(2 + u) times ``p``.

    Below 1.5 it is gamma(2 + u) over ``p``.
    """
    nearest = x.intrinsic("rint")
    product = (nearest < 1).select(multiply_add(x, x, x), (nearest < 2).select(x, 1))
    slope = (nearest < 1).select(multiply_add(x, 2, 1), (nearest < 2).select(1, 0))
    for shift in range(1, int(_LARGE) - 1):
        needed = nearest > shift + 1
        slope = needed.select(multiply_add(slope, x - shift, product), slope)
        product = needed.select(product * (x - shift), product)
    return x - nearest, product, slope


def gammaln_of_positive(x: Value) -> Value:
    u, product, _ = _recurrence(x)
    large = x >= _LARGE
    logarithm = log_of_positive(large.select(x, product))
    moved = (x < 1.5).select(-logarithm, logarithm)
    small = multiply_add(u, polynomial(u, _GAMMALN_NEAR_TWO), moved)
    inverse = 1 / x
    series = polynomial(inverse * inverse, [b / (n * (n - 1)) for n, b in _BERNOULLI.items()])
    rest = multiply_add(inverse, series, 0.5 * math.log(2 * math.pi) - 0.5)
    return large.select(multiply_add(x - 0.5, logarithm - 1, rest), small)


def digamma_of_positive(x: Value) -> Value:
    u, product, slope = _recurrence(x)
    large = x >= _LARGE
    # The same logarithm as in gammaln, so that a loop with both takes it once.
    logarithm = log_of_positive(large.select(x, product))
    ratio = large.select(1, slope) / large.select(x, product)
    small = polynomial(u, _DIGAMMA_NEAR_TWO) + (x < 1.5).select(-ratio, ratio)
    series = polynomial(ratio * ratio, [b / n for n, b in _BERNOULLI.items()])
    return large.select(multiply_add(-ratio, multiply_add(ratio, series, 0.5), logarithm), small)
