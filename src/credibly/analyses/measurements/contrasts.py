"""One group against the reference: the difference, the ratio of spreads and the effect size."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from credibly._types import Floats, Seed
from credibly.analyses.estimate import Estimate
from credibly.analyses.measurements.difference import Difference, Tabulated
from credibly.analyses.measurements.estimates import (
    DRAWS,
    Draws,
    exponential,
    scale_row,
    summarise,
)
from credibly.analyses.measurements.group import Group
from credibly.analyses.measurements.models import Fit
from credibly.posterior.marginal import Marginal


@dataclass(frozen=True, eq=False)
class Contrast:
    """The law of the difference under each model, and the rows, the leading one first."""

    laws: Mapping[str, Marginal | Difference]
    rows: list[Estimate]


@dataclass(frozen=True)
class Setting:
    """What all the contrasts of one comparison share. `robust` says that Student's t leads."""

    reference: str
    level: float
    log: bool
    robust: bool
    rng: Seed

    @property
    def prefix(self) -> str:
        return "robust_" if self.robust else ""


def independent(groups: Mapping[str, Group], setting: Setting) -> dict[str, Contrast]:
    """Each group against the reference. Each has its own spread, and its own nu."""
    tabulated = cache(Tabulated.of)
    seed = int(np.random.default_rng(setting.rng).integers(2**63))

    @cache
    def drawn(group: Group) -> tuple[Floats, ...]:
        # Seeded by name, so that a change of reference or of order meets the same draws.
        own = zlib.crc32(group.name.encode(errors="replace"))
        return group.fit(setting.robust).draws(DRAWS, np.random.default_rng([seed, own]))

    def locations(a: Fit, b: Fit) -> Marginal | Difference:
        if a.posterior is b.posterior:
            return a.posterior[b.location - a.location]
        return Difference(tabulated(a.location_marginal), tabulated(b.location_marginal))

    def contrast(first: Group, second: Group) -> Contrast:
        laws = {"normal": locations(first.normal, second.normal)}
        engines = {"normal": _engine(first.normal, second.normal)}
        if any(group.robust for group in groups.values()):
            laws["robust"] = locations(first.fit(True), second.fit(True))
            engines["robust"] = _engine(first.fit(True), second.fit(True))
        a, b = first.fit(setting.robust), second.fit(setting.robust)
        name = "robust_scale_ratio" if setting.robust else "sd_ratio"
        if a.posterior is b.posterior:
            ratio = summarise(name, a.posterior[b.scale / a.scale], setting.level, "exact")
            pooled = np.sqrt((a.scale**2 + b.scale**2) / 2)
            effect = _effect(a.posterior[(b.location - a.location) / pooled], setting)
        else:
            logs = Difference(tabulated(a.log_scale_marginal), tabulated(b.log_scale_marginal))
            ratio = exponential(summarise(name, logs, setting.level, _engine(a, b)))
            (centre_a, scale_a, _), (centre_b, scale_b, _) = drawn(first), drawn(second)
            pooled = np.hypot(scale_a, scale_b) / np.sqrt(2)
            effect = _effect(Draws((centre_b - centre_a) / pooled), setting)
        rows = [*_difference_rows(laws, engines, second, setting), ratio, effect]
        return Contrast(laws, _labelled(rows, second.name, setting))

    first = groups[setting.reference]
    return {name: contrast(first, group) for name, group in groups.items() if group is not first}


def paired(label: str, differences: Group, setting: Setting) -> Contrast:
    """One group against the reference, from the fits of the differences within pairs."""
    both = {"normal": differences.normal, "robust": differences.robust}
    fits = {model: fit for model, fit in both.items() if fit}
    laws = {model: fit.location_marginal for model, fit in fits.items()}
    engines = {model: fit.posterior.method for model, fit in fits.items()}
    fit = differences.fit(setting.robust)
    scale = scale_row(differences, fit, setting.level)
    effect = fit.posterior[fit.location / fit.scale]
    rows = [
        *_difference_rows(laws, engines, differences, setting),
        replace(scale, label=f"{scale.name} of differences"),
        summarise(f"{setting.prefix}effect_size", effect, setting.level, fit.posterior.method),
    ]
    return Contrast(laws, _labelled(rows, label, setting))


def _difference_rows(
    laws: Mapping[str, Marginal | Difference],
    engines: Mapping[str, str],
    group: Group,
    setting: Setting,
) -> list[Estimate]:
    rows = []
    for model in sorted(laws, reverse=setting.robust):
        law, prefix = laws[model], "robust_" if model == "robust" else ""
        row = summarise(f"{prefix}difference", law, setting.level, engines[model])
        row = replace(row, p_positive=float(law.sf(0.0)), unit=group.sample.unit)
        if setting.log:
            rows.append(exponential(row, quantity=f"{prefix}ratio", unit=None, p_positive=None))
            row = replace(row, label=f"{row.name} of logs")
        rows.append(row)
    return rows


def _effect(law: Marginal | Draws, setting: Setting) -> Estimate:
    engine = "draws" if isinstance(law, Draws) else "exact"
    return summarise(f"{setting.prefix}effect_size", law, setting.level, engine)


def _engine(a: Fit, b: Fit) -> str:
    """The less exact of the two."""
    return max(a.posterior.method, b.posterior.method, key=lambda name: (name != "exact", name))


def _labelled(rows: list[Estimate], label: str, setting: Setting) -> list[Estimate]:
    return [replace(row, group=label, versus=setting.reference) for row in rows]
