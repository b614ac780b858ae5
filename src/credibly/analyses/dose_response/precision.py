"""The numerical error that every figure is held to: try harder, and then refuse."""

from collections.abc import Iterable

import numpy as np

from credibly.analyses.dose_response.fitted import DRAWS, MOST_EFFORT, Fit
from credibly.analyses.dose_response.marginals import TOLERANCE, Drawn, Quantity
from credibly.errors import ConvergenceError

# An interval of many powers of ten cannot have its top known to a hundredth. From these efforts on,
# it is enough that the error is small on the log scale. Draws gain less from an effort than points.
_FAIR_FOR_POINTS, _FAIR_FOR_DRAWS = 2, 1
# An error foretold to be this many times too large may yet do, since points grow faster than draws.
_LUCK = 1.5


def sharpened(fit: Fit, rng: "np.random.Generator") -> Fit:
    """The fit, with as much effort as its figures need."""
    if fit.sampled or not _grid_serves(fit):
        fit = fit.resampled(rng)
    while worth_more_effort(fit.quantities, fit.effort):
        fit = fit.with_more_effort(rng)
    refuse_vague(fit.quantities, fit.assay.about("The"))
    return fit


def worth_more_effort(quantities: Iterable[Quantity], effort: int) -> bool:
    def worth(each: Quantity) -> bool:
        if out_of_reach(each, effort):
            return False
        fair = _FAIR_FOR_DRAWS if isinstance(each.marginal, Drawn) else _FAIR_FOR_POINTS
        return each.vague or (effort < fair and each.sampled and each.shown_doubt > TOLERANCE)

    return effort < MOST_EFFORT and any(map(worth, quantities))


def out_of_reach(quantity: Quantity, effort: int) -> bool:
    """Whether a figure can be left out, and would stay vague with the most draws."""
    best = quantity.doubt * (DRAWS[effort] / DRAWS[MOST_EFFORT]) ** 0.5
    return quantity.optional and best > _LUCK * TOLERANCE


def refuse_vague(quantities: Iterable[Quantity], opening: str) -> None:
    for each in quantities:
        if each.vague and not each.optional:
            raise ConvergenceError(
                f"{opening} {each.label or each.name} cannot be computed to within "
                f"{TOLERANCE:.0%} of its interval: the best error is {each.doubt:.1%}. "
                "Ask for a lower --level, or add doses that give a partial response."
            )


def _grid_serves(fit: Fit) -> bool:
    """A grid can pass its checks, and yet fail to give a quantile or a probability in a funnel."""
    try:
        _ = fit.estimates(None), fit.below_threshold
    except ConvergenceError:
        return False
    return not any(each.vague and not each.sampled for each in fit.quantities)
