"""What every analysis returns."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from credibly._version import __version__
from credibly.analyses import display
from credibly.analyses.estimate import Estimate, check_level
from credibly.tables import Labels, Numbers, Source
from credibly.text.layout import TextTable

if TYPE_CHECKING:
    from credibly.analyses.figures import Figure


@dataclass(frozen=True)
class Check:
    """A test of the model against the data, with a sentence on what it found."""

    name: str
    passed: bool
    message: str
    p_value: float | None = None


@dataclass(frozen=True)
class Failure:
    """A group that could not be fitted, and why."""

    by: str
    message: str


@dataclass(frozen=True)
class Provenance:
    """What is needed to repeat an analysis. The command line fills it in."""

    seed: int | None = None
    command: str | None = None
    inputs: tuple[Source, ...] = ()
    version: str = __version__


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """The answer of an analysis, with all that a reader needs to judge it.

    An analysis subclasses this as ``@dataclass(frozen=True, kw_only=True, eq=False)``, and may
    override `figures`, `extra_tables` and `extra_json`. Those run only when their output is asked
    for, so costly work belongs in them. All text is plain: it is escaped where it is shown.

    Attributes
    ----------
    title : str
        The heading of the report, set on the class.
    analysis : str
        The command's name.
    n : int
        The values or animals used.
    level : float
        The probability of each interval.
    answer : str
        The opening sentences. `Estimate.phrase` words an estimate for them.
    estimates : sequence of Estimate
        ``result["LD50"]`` finds one, and ``result["ratio", "B"]`` one for a group or `by` label.
    priors, notes : sequence of str
        One line or sentence each.
    checks : sequence of Check
        Printed text shows those that failed; JSON and the report show all.
    failures : sequence of Failure
        Any failure makes the command's exit status 1.
    columns : mapping of str to str
        The header used for each role, such as ``{"dose": "Conc (mg/L)"}``.
    left_out : int
        Rows left out because a value was missing.
    methods : str
        A paragraph ready to paste into a paper.
    data : sequence of Numbers or Labels
        The columns used, for the report. They may differ in length.
    provenance : Provenance
    posterior : Posterior or None
        The fit behind the answer, for further questions.

    Examples
    --------
    >>> mass = Estimate("mean", 101.54, 101.2048, 101.8752, engine="exact", error=0.0, unit="g")
    >>> answer = f"The mean is {mass.phrase(0.95)}."
    >>> result = Result(analysis="mean", n=5, level=0.95, answer=answer, estimates=[mass])
    >>> result
    The mean is 101.54 g (95% interval 101.20 to 101.88).
    <BLANKLINE>
    quantity  median      95% interval  unit
    mean      101.54  101.20 to 101.88  g
    <BLANKLINE>
    Data:    n = 5.
    Engine:  exact.
    >>> result["mean"].high
    101.8752
    """

    title: ClassVar[str] = "Analysis"

    analysis: str
    n: int
    level: float
    answer: str
    estimates: Sequence[Estimate]
    priors: Sequence[str] = ()
    checks: Sequence[Check] = ()
    notes: Sequence[str] = ()
    failures: Sequence[Failure] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    left_out: int = 0
    methods: str = ""
    data: Sequence[Numbers | Labels] = ()
    provenance: Provenance = Provenance()
    posterior: Any = None

    def __init_subclass__(cls) -> None:
        # The dataclass decorator writes its own repr unless the subclass has one.
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]

    def __post_init__(self) -> None:
        check_level(self.level)
        if isinstance(self.priors, str) or isinstance(self.notes, str):
            raise TypeError("Give priors and notes as sequences of strings, not as one string.")

    def figures(self) -> Sequence["Figure"]:
        """The data for the result's charts. The first is the one that ``--plot`` saves."""
        return ()

    def extra_tables(self) -> Mapping[str, TextTable]:
        """Tables to show after the estimates, by heading."""
        return {}

    def extra_json(self) -> Mapping[str, Any]:
        """Keys to add to `to_dict`. NumPy values may be left as they are."""
        return {}

    def __getitem__(self, key: str | tuple[Any, ...]) -> Estimate:
        quantity, *given = (key,) if isinstance(key, str) else key
        labels = list(map(_spelled, given))
        named = [each for each in self.estimates if each.quantity == quantity]
        if not named:
            known = list(dict.fromkeys(each.quantity for each in self.estimates))
            raise KeyError(f"There is no estimate of {quantity!r}. Choose from {known}.")
        found = [each for each in named if _labels(each)[: len(labels)] == labels]
        exact = [each for each in found if _labels(each) == labels]
        if len(exact or found) != 1:
            example = ", ".join(map(repr, [quantity, *_labels((found or named)[0])]))
            raise KeyError(f"{len(found)} estimates match {key!r}. Name one, as in [{example}].")
        return (exact or found)[0]

    def __contains__(self, quantity: str) -> bool:
        return any(each.quantity == quantity for each in self.estimates)

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)

    def rows(self) -> list[dict[str, Any]]:
        """One tidy row for each estimate, at full precision, ready for a data frame."""
        return [{**each.to_dict(), "level": self.level} for each in self.estimates]

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON values: a figure that is not finite becomes None."""
        standard = {
            "analysis": self.analysis,
            "n": self.n,
            "level": self.level,
            "answer": self.answer,
            "estimates": [each.to_dict() for each in self.estimates],
            "failures": [asdict(each) for each in self.failures],
            "priors": self.priors,
            "checks": [asdict(each) for each in self.checks],
            "notes": self.notes,
            "columns": self.columns,
            "left_out": self.left_out,
            "provenance": asdict(self.provenance),
        }
        extra = self.extra_json()
        if taken := standard.keys() & extra.keys():
            raise ValueError(f"extra_json() may not replace the keys {sorted(taken)}.")
        return {key: _strict(value) for key, value in {**standard, **extra}.items()}


def _spelled(label: Any) -> str:
    """A label such as the number 2, as the text that it became when its column was read."""
    from credibly.tables import as_labels

    return label if isinstance(label, str) else as_labels([label]).levels[0]


def _labels(estimate: Estimate) -> list[str]:
    return [each for each in (estimate.by, estimate.group, estimate.versus) if each is not None]


def _strict(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): _strict(each) for key, each in value.items()}
    return [_strict(each) for each in value]
