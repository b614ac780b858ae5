"""One group under both models, with the verdict between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from credibly._types import Bools, Seed
from credibly.analyses.measurements.checks import FALSE_ALARMS, Shape, shape_of
from credibly.analyses.measurements.models import Fit, fit_normal, fit_robust
from credibly.analyses.measurements.priors import Priors
from credibly.analyses.measurements.sample import Sample
from credibly.errors import DataError

# Of two values, neither can be told to be the wild one.
_FEWEST_FOR_ROBUST = 3
# A value is discounted if Student's t gives it under this share of a central value's weight, and
# it is also too many scales out for a normal sample.
_DISCOUNTED_WEIGHT, _DISCOUNTED_SCALES = 0.2, 3.0


@dataclass(frozen=True, eq=False)
class Group:
    """A sample and its fits.

    Attributes
    ----------
    name : str
    sample : Sample
    normal : Fit
    robust : Fit or None
        None for fewer than three values, for a summary, or if `sample.collapses`.
    threshold : float
        The p-value under which the normal model is rejected.
    """

    name: str
    sample: Sample
    normal: Fit
    robust: Fit | None
    threshold: float = FALSE_ALARMS

    def fit(self, robust: bool) -> Fit:
        """Student's t if it is asked for and there is one, otherwise the normal model."""
        return self.robust if robust and self.robust else self.normal

    @cached_property
    def shape(self) -> Shape:
        if self.robust is None and not self.sample.collapses:
            return Shape("normal", None)
        return shape_of(self.sample, self.normal, self.robust, self.threshold)

    @cached_property
    def discounted(self) -> Bools:
        """The values that Student's t all but sets aside. A skewed sample's tail is not wild."""
        if self.robust is None or self.shape.kind not in ("normal", "wild"):
            return np.zeros(len(self.sample), bool)
        nu, location, scale = self.robust.medians
        scores = (self.sample.values - location) / scale
        reach = max(np.sqrt(nu * (1 / _DISCOUNTED_WEIGHT - 1)), _DISCOUNTED_SCALES)
        # A limit is wild only if all that lies past it is.
        outward = self.sample.column.censored * scores >= 0
        return np.asarray((np.abs(scores) > reach) & outward)


def fit_group(
    name: str,
    sample: Sample,
    priors: Priors,
    rng: Seed,
    *,
    normal: Fit | None = None,
    threshold: float = FALSE_ALARMS,
) -> Group:
    """Fit both models, or only Student's t if the `normal` fit is at hand."""
    check_enough(name, sample, priors)
    enough = sample.varies and len(sample) >= _FEWEST_FOR_ROBUST and not sample.collapses
    robust = fit_robust(sample, priors, rng) if enough else None
    return Group(name, sample, normal or fit_normal(sample, priors, rng), robust, threshold)


def check_enough(name: str, sample: Sample, priors: Priors) -> None:
    """Refuse values that say nothing about their spread, unless a prior does."""
    measured = len(sample) - sample.censored
    if sample.varies or (measured and priors.sd is not None and priors.sd.proper):
        return
    subject = f"{sample.column.origin}: {name!r}" if sample.column.origin else repr(name)
    if not len(sample):
        raise DataError(f"{subject} has no values. Give at least two that differ.")
    if not measured:
        raise DataError(
            f"{subject} has only limits, such as <0.5, which fix neither a mean nor a spread. "
            "Report the limit, or give at least two measured values that differ."
        )
    kind, value = "measured value" if sample.censored else "value", f"{sample.tally[0][0]:.12g}"
    if measured == 1:
        found, remedy = f"only one {kind}, {value}", "Measure at least one more"
    else:
        found, remedy = f"{measured:,} {kind}s that are all {value}", "Record more digits"
    raise DataError(
        f"{subject} has {found}, so its spread is unknown and no interval can be given. {remedy}, "
        "or from Python give the sd a prior, as in priors={'sd': cb.LogNormal(0, 1)}."
    )
