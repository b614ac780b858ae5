"""The result of a dose-response analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from credibly.analyses.dose_response.classical import Classical, classical_table
from credibly.analyses.dose_response.fitted import Fit
from credibly.analyses.dose_response.rows import Rows
from credibly.analyses.result import Result
from credibly.text.layout import TextTable
from credibly.text.rounding import percent, probability, rounded

if TYPE_CHECKING:
    from credibly.analyses.figures import Figure

# The digits of a smaller chance of being below the threshold are not computed.
_FAINT = 0.001


@dataclass(frozen=True)
class Bound:
    """An effective dose's one-sided lower bound (BMDL), and its chance of being below a dose."""

    quantity: str
    group: str | None
    lower: float
    threshold: float | None
    p_below: float | None


@dataclass(frozen=True, kw_only=True, eq=False)
class DoseResult(Result):
    """A `Result` whose `posterior` knows each LDx or ECx, and the slope, by name.

    With groups, `posterior` maps each label to its own.

    Attributes
    ----------
    bounds : list of Bound
    p_common_slope : float or None
        With groups, the probability that they share one slope, from even odds.
    classical : sequence of Classical
        The maximum-likelihood fits, if they were asked for.
    """

    title = "Dose-response"

    fits: Sequence[Fit]
    rows_used: Rows
    p_common_slope: float | None
    classical: Sequence[Classical]

    @cached_property
    def bounds(self) -> list[Bound]:
        threshold = self.fits[0].settings.threshold
        return [
            Bound(
                each.name,
                fit.assay.group,
                each.quantile(1 - self.level),
                threshold,
                fit.below_threshold.get(each.name),
            )
            for fit in self.fits
            for each in fit.effective_doses
            if not each.vague
        ]

    def figures(self) -> Sequence["Figure"]:
        from credibly.analyses.dose_response.charts import figures

        return figures(self.fits, self.rows_used, self.estimates)

    def extra_tables(self) -> Mapping[str, TextTable]:
        tables = {"One-sided lower bounds (BMDL)": self._bound_table()}
        limits = "Wald" if self.fits[0].settings.continuous else "Fieller"
        for common, manner in ((False, f"with {limits} limits"), (True, "with a common slope")):
            if fits := [each for each in self.classical if each.common_slope == common]:
                tables[f"Maximum likelihood, {manner}"] = classical_table(fits, self.level)
        return tables

    def extra_json(self) -> Mapping[str, Any]:
        return {
            "link": self.fits[0].settings.link.name,
            "bounds": [asdict(each) for each in self.bounds],
            "p_common_slope": self.p_common_slope,
            "classical": [asdict(each) for each in self.classical],
        }

    def _bound_table(self) -> TextTable:
        rows = [self._bound_cells(each) for each in self.bounds]
        return TextTable(list(rows[0]), [list(row.values()) for row in rows])

    def _bound_cells(self, bound: Bound) -> dict[str, str]:
        estimate = self[(bound.quantity,) if bound.group is None else (bound.quantity, bound.group)]
        scale = next(fit.assay.scale for fit in self.fits if fit.assay.group == bound.group)
        if bound.lower > scale.highest:
            lower = f"> {scale.highest:.6g}"
        elif estimate.beyond == "below":
            lower = f"< {scale.lowest:.6g}"
        else:
            arm = estimate.median - bound.lower
            lower = rounded(bound.lower, arm if scale.logged else min(arm, bound.lower))
        cells = {"quantity": estimate.name}
        if bound.group is not None:
            cells["group"] = bound.group
        cells[f"{percent(self.level)} bound"] = lower
        if bound.p_below is not None:
            chance = f"< {_FAINT}" if bound.p_below < _FAINT else probability(bound.p_below)
            cells[f"P(< {bound.threshold:.6g})"] = chance
        return cells
