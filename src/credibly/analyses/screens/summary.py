"""From the groups' outcomes to one result."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

from credibly.analyses.result import Check, Failure, Provenance
from credibly.analyses.screens import ranking
from credibly.analyses.screens.result import Screen
from credibly.analyses.screens.task import Fitted, Outcome
from credibly.tables import Labels
from credibly.text.rounding import percent

Item = TypeVar("Item")
_DETAILS = 'Answers to the options that are not estimates are under "groups" in --json.'


def summarise(
    outcomes: Sequence[Outcome],
    labels: Labels,
    level: float,
    notes: Sequence[str],
    provenance: Provenance,
) -> Screen:
    """Say once what holds for every group, and count what does not."""
    fitted = [each for each in outcomes if isinstance(each, Fitted)]
    total, details = len(labels.levels), any(each.details for each in fitted)
    return Screen(
        analysis=fitted[0].analysis if fitted else "each",
        n=sum(each.n for each in fitted),
        level=level,
        answer=_answer(fitted, len(outcomes), total, labels.name),
        estimates=[estimate for each in fitted for estimate in each.estimates],
        failures=[each for each in outcomes if isinstance(each, Failure)],
        priors=_priors(fitted),
        checks=_checks(fitted),
        notes=[*_common(each.notes for each in fitted), *notes, *([_DETAILS] if details else [])],
        columns={
            "labels": labels.name,
            **dict(_common([*each.columns.items()] for each in fitted)),
        },
        left_out=sum(each.left_out for each in fitted),
        methods=(
            f'The rows for each value of "{labels.name}" were analysed on their own with credibly '
            f"{provenance.version}. Estimates are posterior medians with equal-tailed "
            f"{percent(level)} intervals, with no pooling between groups and no adjustment for "
            f"their number.{_example(fitted)}"
        ),
        provenance=provenance,
        groups={each.by: each for each in fitted},
        total=total,
    )


def _answer(fitted: Sequence[Fitted], finished: int, total: int, by: str) -> str:
    sentences = [f'Fitted {len(fitted):,} of {_groups(total)} by "{by}".']
    if finished < total:
        sentences.insert(0, "PARTIAL: the run was interrupted.")
    if failed := finished - len(fitted):
        sentences.append(f"{failed:,} could not be fitted.")
    if flagged := sum(bool(each.concerns) for each in fitted):
        sentences.append(f"{flagged:,} {'needs' if flagged == 1 else 'need'} a look.")
    ranked = ranking.ranked([estimate for each in fitted for estimate in each.estimates])
    if len(ranked) > 1:
        low, high = ranked[0], ranked[-1]
        sentences.append(
            f"The {low.name} runs from {ranking.figure(low)} ({low.by}) "
            f"to {ranking.figure(high)} ({high.by})."
        )
    return " ".join(sentences)


def _example(fitted: Sequence[Fitted]) -> str:
    return f' For "{fitted[0].by}": {fitted[0].methods}' if fitted and fitted[0].methods else ""


def _priors(fitted: Sequence[Fitted]) -> Sequence[str]:
    if len({each.priors for each in fitted}) <= 1:
        return fitted[0].priors if fitted else ()
    lead = f"They follow each group's own data. For {fitted[0].by}:"
    return [lead, *fitted[0].priors]


def _checks(fitted: Sequence[Fitted]) -> list[Check]:
    made = Counter(name for each in fitted for name in {check.name for check in each.checks})
    missed = Counter(n for each in fitted for n in {c.name for c in each.checks if not c.passed})
    return [
        Check(
            name,
            not missed[name],
            f'The "{name}" check was not passed by {missed[name]:,} of {_groups(count)}.'
            if missed[name]
            else f'The "{name}" check was passed by {_groups(count)}.',
        )
        for name, count in sorted(made.items())
    ]


def _common(lists: Iterable[Sequence[Item]]) -> list[Item]:
    """What is in every list, in the order of the first."""
    first, *others = [*lists] or [()]
    return [item for item in first if all(item in other for other in others)]


def _groups(count: int) -> str:
    return "1 group" if count == 1 else f"{count:,} groups"
