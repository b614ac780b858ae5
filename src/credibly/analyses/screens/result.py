"""What a screen returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from credibly.analyses import display
from credibly.analyses.figures import Figure
from credibly.analyses.result import Failure, Result
from credibly.analyses.screens import ranking
from credibly.analyses.screens.task import Fitted, shortened
from credibly.text.layout import TextTable

# On a terminal: every estimate up to here, or else so many at each end of the ranking.
_MOST_PRINTED, _ENDS = 30, 5
# On a terminal, the groups that need a look and the characters of each reason.
_LOOKS_PRINTED, _REASON_PRINTED = 5, 64
# About two lines for each of many failures.
_FAILURE_PRINTED = 120
# In a report, which stays small enough to send by email.
_LOOKS_REPORTED, _REASON_REPORTED = 1000, 300


@dataclass(frozen=True, kw_only=True, eq=False)
class Screen(Result):
    """A `Result` for many groups. ``screen["LD50", label]`` finds one estimate.

    Attributes
    ----------
    groups : mapping of str to Fitted
        Each fitted group's own ``answer``, ``checks``, ``notes``, ``priors`` and ``concerns``.
    total : int
        The groups in the table.
    """

    title = "Screen"

    groups: Mapping[str, Fitted]
    total: int

    @property
    def finished(self) -> int:
        """The groups that were fitted or failed. Less than `total` only after Ctrl-C."""
        return len(self.groups) + len(self.failures)

    @property
    def needs_a_look(self) -> dict[str, str]:
        """Why, for each group that failed a check or has its headline beyond the tested range."""
        return {by: " ".join(each.concerns) for by, each in self.groups.items() if each.concerns}

    def rows(self) -> list[dict[str, Any]]:
        """One tidy row for each estimate, with its group's ``n`` and any reason for a ``look``."""
        looks = self.needs_a_look
        return [
            row | {"n": self.groups[row["by"]].n, "look": looks.get(row["by"])}
            for row in super().rows()
        ]

    def figures(self) -> Sequence[Figure]:
        return ranking.charts(self.estimates, self.level)

    def extra_tables(self) -> Mapping[str, TextTable]:
        return self._ends() | self._looks(_LOOKS_REPORTED, _REASON_REPORTED)

    def extra_json(self) -> Mapping[str, Any]:
        groups = [
            {"by": by, "n": each.n, "answer": each.answer, "look": each.concerns}
            | {"notes": each.notes, "priors": each.priors, "details": each.details}
            for by, each in self.groups.items()
        ]
        return {"partial": self.finished < self.total, "groups": groups}

    def __repr__(self) -> str:
        return display.as_text(self._brief())

    def _repr_html_(self) -> str:
        return display.as_html(self._brief())

    def _brief(self) -> Result:
        """The screen as a result that fits on a screen."""
        kept = {each.name: getattr(self, each.name) for each in fields(Result)}
        if len(self.failures) > _LOOKS_PRINTED:
            kept["failures"] = [
                Failure(each.by, shortened(each.message, _FAILURE_PRINTED))
                for each in self.failures
            ]
        if ends := self._ends():
            count = f"--out or .rows() gives all {len(self.estimates):,} estimates."
            engines = f"Engine: {display.engine_sentence(self)}"
            kept |= {"estimates": (), "notes": [count, *self.notes, engines]}
        return _Brief(**kept, tables=ends | self._looks(_LOOKS_PRINTED, _REASON_PRINTED))

    def _ends(self) -> dict[str, TextTable]:
        if len(self.estimates) <= _MOST_PRINTED:
            return {}
        ranked = ranking.ranked(self.estimates)
        if len(ranked) <= _MOST_PRINTED:
            return {f"{ranked[0].name}, ranked:": display.estimate_table(ranked, self.level)}
        table = display.estimate_table([*ranked[:_ENDS], *ranked[-_ENDS:]], self.level)
        return {f"The {_ENDS} lowest and the {_ENDS} highest:": table}

    def _looks(self, most: int, longest: int) -> dict[str, TextTable]:
        looks = self.needs_a_look
        rows = [(by, shortened(why, longest)) for by, why in list(looks.items())[:most]]
        cut = f" (the first {most:,} of {len(looks):,})" if len(looks) > most else ""
        return {f"Groups that need a look{cut}:": TextTable(["by", "why"], rows)} if rows else {}


@dataclass(frozen=True, kw_only=True, eq=False)
class _Brief(Result):
    tables: Mapping[str, TextTable]

    def extra_tables(self) -> Mapping[str, TextTable]:
        return self.tables


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a screen.

    Attributes
    ----------
    partial : Screen
        The groups that had finished.
    """

    def __init__(self, partial: Screen) -> None:
        super().__init__(
            f"{partial.finished:,} of {partial.total:,} groups had finished. "
            "They are in this exception's .partial."
        )
        self.partial = partial
