"""What `mean` and `compare` return."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from credibly.analyses.estimate import MarginalLike
from credibly.analyses.figures import Axis, Density, Figure, PosteriorFigure
from credibly.analyses.measurements import statistics
from credibly.analyses.measurements.charts import MOST_PANELS, check_figures, data_figure
from credibly.analyses.measurements.group import Group
from credibly.analyses.measurements.tolerance import Tolerance
from credibly.analyses.result import Result
from credibly.text.layout import TextTable
from credibly.text.rounding import percent, rounded_row


@dataclass(frozen=True, kw_only=True, eq=False)
class Measurements(Result):
    """A `Result` that also holds each group's two fits.

    Attributes
    ----------
    leading : {"normal", "robust"}
        The model behind the opening sentence.
    groups : mapping of str to Group
        ``.normal.posterior`` and ``.robust.posterior`` answer further questions.
    """

    leading: str
    groups: Mapping[str, Group]

    def extra_json(self) -> Mapping[str, Any]:
        return {"leading": self.leading, "groups": list(map(_facts, self.groups.values()))}

    def _caption(self, marked: str | None) -> str:
        shaded = f"The shaded part is the {percent(self.level)} interval."
        return f"{shaded} The upright dashed line marks {marked}." if marked else shaded


@dataclass(frozen=True, kw_only=True, eq=False)
class MeanResult(Measurements):
    """The answer of `mean`. Its `posterior` is the leading model's, as are the figures below.

    Attributes
    ----------
    p_above : float or None
        The probability that the mean is above `reference`.
    p_within : float or None
        The probability that the next value lies within the limits.
    tolerance : Tolerance or None
    """

    title = "Mean"

    reference: float | None = None
    p_above: float | None = None
    p_within: float | None = None
    tolerance: Tolerance | None = None

    def extra_json(self) -> Mapping[str, Any]:
        tolerance = self.tolerance and asdict(self.tolerance)
        asked = {"reference": self.reference, "p_above": self.p_above, "p_within": self.p_within}
        return {**super().extra_json(), **asked, "tolerance": tolerance}

    def rows(self) -> list[dict[str, Any]]:
        """The estimates, with the answer to each further question on the leading row."""
        first, *others = super().rows()
        asked = {"p_above": self.p_above, "p_within": self.p_within}
        if self.tolerance:
            asked |= {f"tolerance_{key}": value for key, value in asdict(self.tolerance).items()}
        asked = {key: value for key, value in asked.items() if value is not None}
        return [first | asked, *(row | dict.fromkeys(asked) for row in others)]

    def extra_tables(self) -> Mapping[str, TextTable]:
        if (found := self.tolerance) is None:
            return {}
        first = self.estimates[0]
        margin = min(first.median - first.low, abs(found.low) if first.low > 0 else first.high)
        limits = [found.low, found.high, found.lower, found.upper]
        low, high, lower, upper = rounded_row(limits, max(margin, found.error))
        unit = f" {first.unit}" if first.unit else ""
        rows = [
            ["two-sided", f"between {low} and {high}{unit}"],
            ["lower", f"above {lower}{unit}"],
            ["upper", f"below {upper}{unit}"],
        ]
        header = ["tolerance", "limits"]
        if found.one_sided_factor is not None:
            header.append("factor")
            factors = [found.two_sided_factor, found.one_sided_factor, found.one_sided_factor]
            rows = [[*row, f"{k:.4f}"] for row, k in zip(rows, factors, strict=True)]
        heading = (
            f"With probability {percent(found.probability)}, at least {percent(found.share)} of "
            "the population lies:"
        )
        return {heading: TextTable(header, rows)}

    def figures(self) -> Sequence[Figure]:
        (group,) = self.groups.values()
        column = group.sample.column
        fits = {"normal": group.normal, "robust": group.robust}
        laws = {
            name: fit.in_powers_of_ten if group.sample.log else fit.location_marginal
            for name, fit in fits.items()
            if fit
        }
        posterior = PosteriorFigure(
            title="Posterior of the geometric mean"
            if group.sample.log
            else "Posterior of the mean",
            caption=self._caption(None if self.reference is None else "the reference"),
            x=Axis(column.name, column.unit, log=group.sample.log),
            series=[
                Density.from_marginal(name, law, self.level, log10=group.sample.log)
                for name, law in laws.items()
            ],
            reference=self.reference,
        )
        if not self.data:
            return [posterior]
        return [posterior, data_figure([group], column.name), *check_figures([group])]


@dataclass(frozen=True, kw_only=True, eq=False)
class CompareResult(Measurements):
    """The answer of `compare`.

    Its `posterior` is that of the normal model of all groups, with the quantities ``mean[A]`` and
    ``sd[A]`` for a group A. With limits or replaced priors there is no such joint fit, and it is
    None: see `groups`. For two paired columns it is the leading model's, of their differences.

    Attributes
    ----------
    reference : str
        The group that is subtracted.
    rope : tuple of float or None
        The region of practical equivalence.
    p_equivalent : mapping of str to float
        For each other group, the probability that the leading difference lies in that region.
    differences : mapping
        The law of each difference, by group and model.
    measured : Axis
        What was measured.
    paired : bool
        Whether `groups` hold the differences within pairs.
    """

    title = "Comparison"

    reference: str
    rope: tuple[float, float] | None
    p_equivalent: Mapping[str, float]
    differences: Mapping[tuple[str, str], MarginalLike] = field(default_factory=dict)
    measured: Axis
    paired: bool

    def extra_json(self) -> Mapping[str, Any]:
        asked = {"reference": self.reference, "rope": self.rope, "p_equivalent": self.p_equivalent}
        return {**super().extra_json(), **asked}

    def rows(self) -> list[dict[str, Any]]:
        """The estimates, with `p_equivalent` beside each leading difference."""
        rows = super().rows()
        if self.rope is None:
            return rows
        leading = self.estimates[0].quantity
        for row in rows:
            found = self.p_equivalent[row["group"]] if row["quantity"] == leading else None
            row["p_equivalent"] = found
        return rows

    def figures(self) -> Sequence[Figure]:
        labels = list(dict.fromkeys(label for label, _ in self.differences))
        if len(labels) == 1:
            laws = {model: law for (_, model), law in self.differences.items()}
            title = f"{labels[0]} minus {self.reference}"
        else:
            laws = {label: self.differences[label, self.leading] for label in labels[:MOST_PANELS]}
            title = f"Differences from {self.reference}"
        caption = self._caption("no difference")
        if len(labels) > MOST_PANELS:
            caption += f" The first {MOST_PANELS} of {len(labels):,} differences are shown."
        groups = list(self.groups.values())
        difference = f"Difference in {self.measured.label}"
        posterior = PosteriorFigure(
            title=title,
            caption=caption,
            x=Axis(difference, groups[0].sample.unit),
            series=[Density.from_marginal(name, law, self.level) for name, law in laws.items()],
            reference=0.0,
        )
        values = difference if self.paired else self.measured.label
        return [posterior, data_figure(groups, values), *check_figures(groups)]


def _facts(group: Group) -> dict[str, Any]:
    sample = group.sample
    ordered = sample.varies and group.robust is not None
    return {
        "name": group.name,
        "n": len(sample),
        "censored": sample.censored,
        "log": sample.log,
        "shape": group.shape.kind,
        "nu": group.robust and group.robust.medians[0],
        "step": group.robust and sample.step,
        "discounted_rows": sample.column.rows[group.discounted],
        "autocorrelation": statistics.autocorrelation(sample.values) if ordered else None,
    }
