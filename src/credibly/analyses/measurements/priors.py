"""The priors of the two models, and the user's replacements."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from credibly.distributions import Distribution, LogNormal
from credibly.errors import DataError, ModelError

# nu has a median of 6, and nine chances in ten of lying between 1.4 and 60: from tails nearly as
# heavy as Cauchy's to tails that a few hundred values cannot tell from the normal's.
_NU_MEDIAN, _NU_SPREAD = 5.0, 1.5
NU_ABOVE_ONE = LogNormal(math.log(_NU_MEDIAN), _NU_SPREAD)
# Rounded values cannot tell apart scales far below their step. A prior flat in the logarithm would
# then pin the location to the very edge between two cells, so it fades below this share of a step.
FADING_SCALE = 0.1


@dataclass(frozen=True)
class Priors:
    """What replaces each default, if anything. `fixed_nu` leaves nu no prior at all."""

    mean: Distribution | None = None
    sd: Distribution | None = None
    nu: Distribution | None = None
    fixed_nu: float | None = None

    @classmethod
    def of(cls, given: Mapping[str, Distribution] | None, nu: float | None) -> "Priors":
        """Check the ``priors`` and ``nu`` arguments."""
        given = {} if given is None else given
        if not isinstance(given, Mapping) or not set(given) <= {"mean", "sd", "nu"}:
            raise ModelError(
                "priors must be a dict whose keys are among 'mean', 'sd' and 'nu', such as "
                f"{{'sd': cb.HalfNormal(2)}}, not {given!r}."
            )
        for name, prior in given.items():
            if not isinstance(prior, Distribution) or prior.shape:
                raise ModelError(
                    f"The prior of {name!r} must be a distribution of one number, such as "
                    f"cb.Gamma(2, 0.1), not {prior!r}."
                )
            lower = prior.support.lower
            if name != "mean" and (lower is None or lower.value < 0):
                raise ModelError(
                    f"The prior of {name!r}, {prior}, allows negative values. Choose one that "
                    "does not, such as cb.HalfNormal or cb.Gamma."
                )
        if nu is not None and not 1 <= nu < math.inf:
            raise DataError(f"--nu is {nu:g}, but must be 1 or more. 4 is a usual choice.")
        if nu is not None and "nu" in given:
            raise ModelError("nu is both fixed and given a prior. Choose one.")
        return cls(given.get("mean"), given.get("sd"), given.get("nu"), nu)

    @property
    def conjugate(self) -> bool:
        """Whether the normal model has its default priors, under which it has a closed form."""
        return self.mean is None and self.sd is None

    @property
    def replaced(self) -> bool:
        return not self.conjugate or self.nu is not None

    def in_words(self, robust: bool, rounded: bool) -> str:
        """One line, for the normal model alone or with Student's t."""
        mean = "flat" if self.mean is None else f"~ {self.mean}"
        sd = "flat in the logarithm" if self.sd is None else f"~ {self.sd}"
        if not robust:
            return f"mean {mean}; sd {sd}."
        if rounded and self.sd is None:
            sd += f", the scale's fading out below {FADING_SCALE:g} of a rounding step"
        nu = f"- 1 ~ LogNormal(ln {_NU_MEDIAN:g}, {_NU_SPREAD:g})"
        if self.nu is not None:
            nu = f"~ {self.nu}"
        if self.fixed_nu is not None:
            nu = f"fixed at {self.fixed_nu:g}"
        return f"mean and location {mean}; sd and scale {sd}; nu {nu}."
