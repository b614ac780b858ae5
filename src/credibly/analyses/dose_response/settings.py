"""What was asked for."""

from dataclasses import dataclass

from credibly.analyses.dose_response.links import Link
from credibly.analyses.estimate import check_level
from credibly.errors import DataError

# More effective doses than this make a curve, which the chart already shows.
_MOST_PERCENTS = 99


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The checked options of `dose`."""

    continuous: bool
    link: Link
    percents: tuple[float, ...]
    prior: str
    threshold: float | None
    classical: bool
    sensitivity: bool
    level: float

    def __post_init__(self) -> None:
        check_level(self.level)
        if self.prior not in ("default", "flat"):
            raise DataError(f"There is no prior {self.prior!r}. Give --prior default or flat.")
        if not 0 < len(self.percents) <= _MOST_PERCENTS or not all(
            0 < percent < 100 for percent in self.percents
        ):
            raise DataError(
                f"--ld needs 1 to {_MOST_PERCENTS} percentages between 0 and 100, such as "
                f"10,50,90, but was given {list(self.percents)}."
            )
        if self.continuous and (self.flat or self.link.name != "logit"):
            raise DataError(
                "A continuous response is fitted by the four-parameter logistic, whose posterior "
                "is improper under flat priors. Leave out --link and --prior."
            )

    @property
    def flat(self) -> bool:
        return self.prior == "flat"

    def name(self, percent: float) -> str:
        """What an effective dose is called, such as LD50."""
        return f"{'EC' if self.continuous else 'LD'}{percent:.10g}"

    @property
    def headline(self) -> float:
        """The percentage that the answer opens with."""
        return min(self.percents, key=lambda percent: abs(percent - 50))
