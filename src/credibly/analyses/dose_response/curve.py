"""The location and slope of a curve: their priors, and coordinates that keep a grid small."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from credibly._types import Floats
from credibly.analyses.dose_response.assay import Assay, DoseScale
from credibly.analyses.dose_response.links import Link
from credibly.analyses.dose_response.settings import Settings
from credibly.distributions import Flat, Normal, StudentT
from credibly.expr import Expr
from credibly.model import Model

# Doses are chosen to bracket the midpoint, but may miss it by far: hence heavy tails, and a scale
# of the whole tested span.
_MIDPOINT_DEGREES = 3
# Doses are chosen to run from about 2% to 98% response, which is 8 logits.
_TYPICAL_RISE = 8.0
SLOPE_SPREAD = 1.25
"""The prior sd of the log slope: 95% of it lies within a factor of 12 either way."""
_LOGISTIC_SD = math.pi / math.sqrt(3)
# The predictor is stretched beyond about this many logits, where data stop telling it apart.
_KNEE = 3.0
# Divided out again. The posterior is known to be proper, and Flat would have `fit` test that.
_STAND_IN = Normal(0, 10)


@dataclass(frozen=True, eq=False)
class Curve:
    """The linear predictor ``level + slope * (x - pivot)``, as expressions of a model."""

    link: Link
    pivot: float
    level: Expr
    log_slope: Expr

    @classmethod
    def added_to(cls, model: Model, assay: Assay, shares: Floats, settings: Settings) -> Self:
        """Add a curve's two parameters. `shares` is the rough effect at each treated dose.

        The priors are stated for the midpoint and slope, whose posterior is a curved ridge or a
        funnel when few doses give a partial response. The level at a pivot is far rounder. This
        changes the coordinates only: the factor carries the prior over, with its Jacobian.
        """
        link = settings.link
        pivot, gap = _pivot(assay.x, shares, assay.sizes[assay.treated])
        prior = Flat() if settings.flat else Normal(math.log(typical_slope(link)), SLOPE_SPREAD)
        log_slope = model.param("log_rise", prior)
        place = model.param("place", _STAND_IN)
        level: Any
        if gap:  # any midpoint in the gap fits, so the level's range grows with the slope
            stretch = 1 + gap * np.exp(log_slope)
            level = place * stretch
        else:
            stretch = np.cosh(place / _KNEE)
            level = _KNEE * np.sinh(place / _KNEE)
        curve = cls(link, pivot, level + link.predictor(0.5), log_slope)
        if settings.flat:
            density = log_slope
        else:
            density = StudentT(_MIDPOINT_DEGREES, 0, 1).log_density(curve.x_at(50)) - log_slope
        model.factor("prior of place", density + np.log(stretch) - _STAND_IN.log_density(place))
        _name_quantities(model, curve, assay.scale, settings)
        return curve

    def predictor(self, x: Floats) -> Any:
        return self.level + np.exp(self.log_slope) * (x - self.pivot)

    def spared(self, x: Floats, control: bool = False) -> Any:
        """The share that the curve leaves at each `x`, after a control's 1 if asked."""
        spared = self.link.spared(self.predictor(x))
        return np.concatenate([np.ones(1), spared]) if control else spared

    def x_at(self, percent: float) -> Any:
        """Where the curve has made this percentage of its rise."""
        rise = self.link.predictor(percent / 100) - self.level
        return self.pivot + rise * np.exp(-self.log_slope)


def typical_slope(link: Link) -> float:
    """The prior median of the predictor's rise over the tested doses."""
    return _TYPICAL_RISE * link.sd / _LOGISTIC_SD


def describe_priors(scale: DoseScale, settings: Settings) -> str:
    if settings.flat:
        return "flat on the intercept and on the slope, which is taken to be positive"
    midpoint = ("" if scale.logged else "log10 ") + settings.name(50)
    return (
        f"{midpoint} ~ StudentT({_MIDPOINT_DEGREES}, {scale.middle:.4g}, {scale.span:.3g}); "
        f"slope ~ LogNormal(log {typical_slope(settings.link) / scale.span:.3g}, {SLOPE_SPREAD})"
    )


def _name_quantities(model: Model, curve: Curve, scale: DoseScale, settings: Settings) -> None:
    for percent in settings.percents:
        log_dose = scale.log_dose(curve.x_at(percent))
        model.derive(settings.name(percent), log_dose if scale.logged else 10**log_dose)
    model.derive("slope", np.exp(curve.log_slope) / scale.span)


def _pivot(x: Floats, shares: Floats, sizes: Floats) -> tuple[float, float]:
    """Where the data best fix the curve's level, and half the gap there if they jump across it."""
    misplaced = np.append(0.0, np.cumsum(sizes * (2 * shares - 1)))
    step = int(np.argmin(misplaced))
    if 0 < step < len(x) and shares[step - 1] == 0 and shares[step] == 1:
        return float(x[step] + x[step - 1]) / 2, float(x[step] - x[step - 1]) / 2
    information = sizes * shares * (1 - shares)
    if step in (0, len(x)) or not information.any():
        return float(x[min(step, len(x) - 1)]), 0.0
    return float(information @ x / information.sum()), 0.0
