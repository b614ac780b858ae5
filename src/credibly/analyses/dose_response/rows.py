"""The user's columns, checked and split into one assay a group."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from credibly._types import Bools, Floats
from credibly.analyses.dose_response.assay import Assay
from credibly.errors import DataError
from credibly.tables import Labels, Numbers, as_labels, as_numbers
from credibly.tables.names import listing

# Each group is compared with the reference by many draws. A screen belongs under --by.
_MOST_GROUPS = 100
# Far above any count of animals or cells in a vessel, and where gammaln still keeps its digits.
_MOST_ANIMALS = 1e9
_AS_COUNTS = "If these are percentages or proportions, convert them to counts."


def control_words(logged: bool) -> tuple[str, ...]:
    """The words that stand for a dose of 0, which has no logarithm."""
    return () if logged else ("control", "ctrl", "untreated")


def tested(responded: Numbers, spared: Numbers, n: Numbers | None) -> Numbers:
    """The animals in each row, from both counts. They must add up to `n`, if there is one."""
    for column in (responded, spared):
        _refuse_limits(column)
        _refuse_percentages(column)
        _refuse_fractions(column)
    name = f"{responded.name} + {spared.name}"
    total = replace(spared, name=name, unit=None, values=responded.values + spared.values)
    if n is not None:
        remedy = "Correct it, or choose one count with --responded or --unaffected."
        _refuse(n, np.abs(n.values - total.values) > 0, f"is not {name}. {remedy}")
    return total if n is None else n


@dataclass(frozen=True, eq=False)
class Rows:
    """The complete rows. `role` says what `outcome` is: responded, unaffected or response."""

    role: str
    dose: Numbers
    n: Numbers | None
    outcome: Numbers
    group: Labels | None
    left_out: int

    @classmethod
    def of(cls, dose: Any, n: Any, outcomes: dict[str, Any], group: Any, logged: bool) -> Self:
        given = [role for role, values in outcomes.items() if values is not None]
        if len(given) != 1:
            raise DataError(
                "Give one of --responded, --unaffected and --response, but found "
                f"{' and '.join(given) or 'none'}."
            )
        role = given[0]
        if role == "response" and n is not None:
            raise DataError("--n belongs with counts, and --response is continuous. Leave one out.")
        doses = as_numbers(dose, "dose", control_words(logged))
        outcome = as_numbers(outcomes[role], role)
        if isinstance(n, int | float | np.number):
            n = np.full(len(doses), n)
        sizes = None if n is None else as_numbers(n, "n")
        labels = None if group is None else as_labels(group)
        kept = _complete([each for each in (doses, sizes, outcome) if each is not None], labels)
        return cls(
            role,
            doses.take(kept),
            None if sizes is None else sizes.take(kept),
            outcome.take(kept),
            None if labels is None else labels.take(kept),
            int((~kept).sum()),
        )

    @property
    def columns(self) -> list[Numbers | Labels]:
        return [each for each in (self.group, self.dose, self.n, self.outcome) if each is not None]

    def assays(self, logged: bool) -> list[Assay]:
        """One assay for each group, in order of first appearance."""
        if not logged:
            _refuse(
                self.dose,
                self.dose.values < 0,
                "is a negative dose. If the doses are logarithms, add --log-dose.",
            )
        n, y = self._sizes_and_outcomes()
        levels = (None,) if self.group is None else self.group.levels
        if len(levels) > _MOST_GROUPS:
            raise DataError(
                f"There are {len(levels):,} groups, past the limit of {_MOST_GROUPS} for --group. "
                "Use --by, which fits each on its own."
            )
        assays = []
        for code, label in enumerate(levels):
            own = slice(None) if self.group is None else self.group.codes == code
            arrays = self.dose.values[own], n[own], y[own]
            if self.role != "response" and (n[own] == 1).all():
                arrays = _pooled(arrays[0], arrays[2])
            assays.append(Assay.of(label, *arrays, logged))
        return assays

    def reference(self, name: object) -> int:
        """The place of the group that the others are compared with."""
        if name is None:
            return 0
        if self.group is None:
            raise DataError("--reference names a group, so it needs --group.")
        label = as_labels([name]).levels[0]
        if label not in self.group.levels:
            raise DataError(
                f"There is no group {label!r} (--reference). "
                f"The groups are {listing(self.group.levels)}."
            )
        return self.group.levels.index(label)

    def _sizes_and_outcomes(self) -> tuple[Floats, Floats]:
        outcome, y = self.outcome, self.outcome.values
        if self.role == "response":
            return np.ones(len(y)), y
        _refuse_percentages(outcome)
        if self.n is None:
            n = np.ones(len(y))
            _refuse(
                outcome,
                (y != 0) & (y != 1),
                f"is not 0 or 1, as it must be with one animal a row. {_AS_COUNTS} "
                "Name the column of animals tested with --n.",
            )
        else:
            n = self.n.values
            _refuse(
                self.n,
                (n < 1) | (n > _MOST_ANIMALS) | (n % 1 != 0),
                f"is not a number of animals. Give a whole number from 1 to {_MOST_ANIMALS:,.0f}.",
            )
            _refuse_fractions(outcome)
            _refuse(outcome, y > n, f"{self.role} of {n[np.argmax(y > n)]:.15g}. {_AS_COUNTS}")
        return n, n - y if self.role == "unaffected" else y


def _complete(columns: list[Numbers], labels: Labels | None) -> Bools:
    """Which rows have every value."""
    lengths = [(each.name, len(each)) for each in [*columns, labels] if each is not None]
    if len({length for _, length in lengths}) > 1:
        found = ", ".join(f"{name!r} has {length}" for name, length in lengths)
        raise DataError(f"The columns need one value a row, but {found}.")
    for column in columns:
        _refuse_limits(column)
    kept = ~np.isnan([column.values for column in columns]).any(axis=0)
    if not kept.any():
        raise DataError("No row has both a dose and a response. Check the columns.")
    return np.asarray(kept)


def _refuse_limits(column: Numbers) -> None:
    _refuse(column, column.censored != 0, "is given as a limit. Write the value itself.")


def _refuse_percentages(column: Numbers) -> None:
    if column.unit == "%":
        raise DataError(f"Column {column.name!r} holds percentages. Convert them to counts.")


def _refuse_fractions(column: Numbers) -> None:
    _refuse(column, (column.values < 0) | (column.values % 1 > 0), f"is not a count. {_AS_COUNTS}")


def _refuse(column: Numbers, faulty: Bools, complaint: str) -> None:
    if faulty.any():
        first = int(np.argmax(faulty))
        raise DataError(
            f"{column.where(first)}, column {column.name!r}: "
            f"{column.values[first]:.15g} {complaint}"
        )


def _pooled(dose: Floats, responded: Floats) -> tuple[Floats, Floats, Floats]:
    """Single animals as one row a dose."""
    doses, index = np.unique(dose, return_inverse=True)
    return doses, np.bincount(index).astype(float), np.bincount(index, responded).astype(float)
