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

_NORMAL_NAMES = ("sd_ratio", "effect_size")
_ROBUST_NAMES = ("robust_scale_ratio", "robust_effect_size")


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
    def detailed(self) -> tuple[bool, ...]:
        """For each model whose spreads are reported, whether it is the robust one."""
        return (True, False) if self.robust else (False,)


def independent(groups: Mapping[str, Group], setting: Setting) -> dict[str, Contrast]:
    """Each group against the reference. Each has its own spread, and its own nu."""
    tabulated = cache(Tabulated.of)
    seed = int(np.random.default_rng(setting.rng).integers(2**63))

    @cache
    def drawn(fit: Fit, name: str) -> tuple[Floats, ...]:
        # Seeded by name, so that a change of reference or of order meets the same draws.
        own = zlib.crc32(name.encode(errors="replace"))
        return fit.draws(DRAWS, np.random.default_rng([seed, own]))

    def difference(first: Group, second: Group, a: Marginal, b: Marginal) -> Difference:
        return Difference(tabulated(a, len(first.sample)), tabulated(b, len(second.sample)))

    def locations(first: Group, second: Group, robust: bool) -> Marginal | Difference:
        a, b = first.fit(robust), second.fit(robust)
        if a.posterior is b.posterior:
            return a.posterior[b.location - a.location]
        return difference(first, second, a.location_marginal, b.location_marginal)

    def spreads(first: Group, second: Group, robust: bool) -> list[Estimate]:
        """The ratio of spreads, and the effect size."""
        a, b, level = first.fit(robust), second.fit(robust), setting.level
        names = _ROBUST_NAMES if robust else _NORMAL_NAMES
        if a.posterior is b.posterior:
            effect = (b.location - a.location) / np.sqrt((a.scale**2 + b.scale**2) / 2)
            return [
                summarise(name, a.posterior[quantity], level, a.posterior.method)
                for name, quantity in zip(names, (b.scale / a.scale, effect), strict=True)
            ]
        logs = difference(first, second, a.log_scale_marginal, b.log_scale_marginal)
        centre_a, scale_a, _ = drawn(a, first.name)
        centre_b, scale_b, _ = drawn(b, second.name)
        effects = Draws((centre_b - centre_a) / np.hypot(scale_a, scale_b) * np.sqrt(2))
        return [
            exponential(summarise(names[0], logs, level, _engine(a, b))),
            summarise(names[1], effects, level, "draws"),
        ]

    def contrast(first: Group, second: Group) -> Contrast:
        laws = {model: locations(first, second, model == "robust") for model in models}
        engines = {
            model: _engine(first.fit(model == "robust"), second.fit(model == "robust"))
            for model in models
        }
        rows = _difference_rows(laws, engines, second, setting)
        rows += [row for robust in setting.detailed for row in spreads(first, second, robust)]
        return Contrast(laws, _labelled(rows, second.name, setting))

    models = ("normal", "robust") if any(g.robust for g in groups.values()) else ("normal",)
    first = groups[setting.reference]
    return {name: contrast(first, group) for name, group in groups.items() if group is not first}


def paired(label: str, differences: Group, setting: Setting) -> Contrast:
    """One group against the reference, from the fits of the differences within pairs."""
    both = {"normal": differences.normal, "robust": differences.robust}
    fits = {model: fit for model, fit in both.items() if fit}
    laws = {model: fit.location_marginal for model, fit in fits.items()}
    engines = {model: fit.posterior.method for model, fit in fits.items()}
    rows = _difference_rows(laws, engines, differences, setting)
    for fit in dict.fromkeys(map(differences.fit, setting.detailed)):
        scale = scale_row(differences, fit, setting.level)
        name = "effect_size" if fit.nu is None else "robust_effect_size"
        effect = fit.posterior[fit.location / fit.scale]
        rows.append(replace(scale, label=f"{scale.name} of differences"))
        rows.append(summarise(name, effect, setting.level, fit.posterior.method))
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


def _engine(a: Fit, b: Fit) -> str:
    """The less exact of the two."""
    return max(a.posterior.method, b.posterior.method, key=lambda name: (name != "exact", name))


def _labelled(rows: list[Estimate], label: str, setting: Setting) -> list[Estimate]:
    return [replace(row, group=label, versus=setting.reference) for row in rows]
