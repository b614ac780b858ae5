"""What was done, in words."""

from collections.abc import Sequence

from credibly._version import __version__
from credibly.analyses.dose_response import dispersion
from credibly.analyses.dose_response.continuous import ContinuousFit
from credibly.analyses.dose_response.fitted import Fit
from credibly.analyses.dose_response.rows import Rows
from credibly.text.rounding import percent


def direction(rows: Rows, fits: Sequence[Fit]) -> str:
    """How the response was read, and which way it goes."""
    name = rows.outcome.name
    if rows.role == "response":
        ways = [fit.direction() for fit in fits if isinstance(fit, ContinuousFit)]
        if len(set(ways)) == 1:
            return f'"{name}" {ways[0]} with dose.'
        pairs = zip(fits, ways, strict=True)
        return f'With dose, "{name}" {", ".join(f"{way} in {f.assay.group}" for f, way in pairs)}.'
    counted, way = (
        ("responders", "rises") if rows.role == "responded" else ("the unaffected", "falls")
    )
    sentence = f'"{name}" is read as the count of {counted}, which {way} with dose'
    sentence += f" ({fits[0].settings.link.name} link)."
    if not any(fit.assay.has_control for fit in fits):
        return sentence
    if fits[0].settings.flat:
        return f"{sentence} No control responded, so the background is taken to be 0."
    return f"{sentence} LDx is measured from the control's response."


def priors(fits: Sequence[Fit]) -> list[str]:
    """The priors, with what all groups share said once."""
    found: list[str] = []
    for lines in zip(*(fit.priors() for fit in fits), strict=True):
        own = [fit.assay.about(line) for fit, line in zip(fits, lines, strict=True)]
        found += lines[:1] if len(set(lines)) == 1 else own
    return [f"{line}." for line in found]


def methods(fits: Sequence[Fit]) -> str:
    """A paragraph for a paper."""
    settings = fits[0].settings
    scale = "the log dose as given" if fits[0].assay.scale.logged else "log10 dose"
    if settings.continuous:
        parts = [
            f"Responses were fitted by a Bayesian four-parameter logistic curve on {scale}, with "
            "normal errors of constant variance. ECx is the dose at x% of the way between the "
            "asymptotes, and ECx from control the dose that changes the control's response by x%."
        ]
    else:
        parts = [f"Counts were fitted by a Bayesian {settings.link.name} curve on {scale}."]
        if any(fit.assay.has_control for fit in fits) and not settings.flat:
            parts.append(
                "The background response was estimated with the curve (Abbott's formula), and LDx "
                "is the dose that affects x% of those that the background would spare."
            )
        parts.append("Counts were binomial." if settings.flat else dispersion.METHOD)
    if len(fits) > 1:
        parts.append("Each group had its own curve; a common slope was weighed by its evidence.")
    engines = " and ".join(dict.fromkeys(fit.posterior.method for fit in fits))
    parts.append(
        f"Priors: {' '.join(priors(fits))} Estimates are posterior medians with equal-tailed "
        f"{percent(settings.level)} intervals, computed by credibly {__version__} ({engines})."
    )
    return " ".join(parts)
