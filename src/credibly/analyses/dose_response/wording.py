"""The answer, in sentences."""

from collections.abc import Sequence

from credibly.analyses.dose_response.assay import spoken
from credibly.analyses.dose_response.settings import Settings
from credibly.analyses.estimate import Estimate
from credibly.analyses.result import Check
from credibly.text.rounding import probability

# With more groups than this, sentences are harder to read than the table.
_MOST_SPOKEN = 4


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def answer(estimates: Sequence[Estimate], checks: Sequence[Check], settings: Settings) -> str:
    """Any misfit first, since it qualifies all that follows, and then the figure that is wanted."""
    name = settings.name(settings.headline)
    doses = [each for each in estimates if each.quantity == name]
    misfits, flat = (
        [each.message for each in checks if each.name == kind and not each.passed]
        for kind in ("fit", "dose effect")
    )
    if len(doses) > _MOST_SPOKEN:
        ends = (extreme(doses, key=lambda each: each.median) for extreme in (min, max))
        lowest, highest = (
            f"{each.phrase(settings.level)} for {spoken(each.group)}" for each in ends
        )
        summary = f"The {name} of the {len(doses)} groups runs from {lowest} to {highest}."
        return " ".join([*misfits[:_MOST_SPOKEN], summary])
    sentences = [_effective_dose(each, settings) for each in doses]
    sentences += [
        _comparison(each, name, settings.level)
        for each in estimates
        if each.quantity in ("ratio", "difference")
    ]
    return " ".join([*misfits, *flat, *sentences])


def compared_beyond(estimates: Sequence[Estimate], settings: Settings) -> list[str]:
    """A note on the groups whose effective dose is only bounded, if there are any."""
    name = settings.name(settings.headline)
    beyond = [repr(each.group) for each in estimates if each.quantity == name and each.beyond]
    note = (
        f"The {name} of {', '.join(beyond)} lies beyond the tested doses, so the size of any "
        "comparison with it comes mostly from the prior."
    )
    return [note] if beyond else []


def leaning(names: Sequence[str]) -> str:
    verb = "leans" if len(names) == 1 else "lean"
    return (
        f"{listed(names)} {verb} on the prior of the slope, which the data say little about. "
        "More doses with a partial response would help."
    )


def _effective_dose(estimate: Estimate, settings: Settings) -> str:
    subject = f"The {estimate.name}" + (f" of {spoken(estimate.group)}" if estimate.group else "")
    if estimate.p_beyond is None:
        return f"{subject} is {estimate.phrase(settings.level)}."
    figure = " ".join(filter(None, [estimate.printed()[0], estimate.unit]))
    end = "highest" if estimate.beyond == "above" else "lowest"
    chance = probability(estimate.p_beyond)
    return f"{subject} is {figure}, the {end} dose tested, with probability {chance}."


def _comparison(estimate: Estimate, name: str, level: float) -> str:
    word = "over" if estimate.quantity == "ratio" else "minus"
    return (
        f"The {name} of {spoken(estimate.group)} {word} that of {spoken(estimate.versus)} is "
        f"{estimate.phrase(level)}."
    )
