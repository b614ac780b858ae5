"""What a fit says about itself."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self


class Attempt(NamedTuple):
    """An engine, or a setting of one, that did not give the answer, and why."""

    method: str
    reason: str


@dataclass(frozen=True, repr=False)
class Diagnostics(Mapping[str, Any]):
    """The engine's checks, as a mapping from name to figure, and what was tried before it."""

    method: str
    description: str
    """One line on how the answer was found and checked."""
    figures: Mapping[str, Any] = field(default_factory=dict)
    tried: tuple[Attempt, ...] = ()

    def __getitem__(self, name: str) -> Any:
        return self.figures[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.figures)

    def __len__(self) -> int:
        return len(self.figures)

    def __repr__(self) -> str:
        lines = [f"not {attempt.method}: {attempt.reason}" for attempt in self.tried]
        lines.append(f"{self.method}: {self.description}")
        for name, value in self.figures.items():
            lines.append(f"  {name}: {f'{value:.4g}' if isinstance(value, float) else value}")
        return "\n".join(lines)


class Evidence(float):
    """The log of the integral of prior times likelihood.

    Attributes
    ----------
    error : float
        Its numerical error; NaN if the engine states none.
    comparable : bool
        False under an improper prior, whose arbitrary constant is part of the number.
    """

    error: float
    comparable: bool

    def __new__(cls, value: float, error: float = 0.0, comparable: bool = True) -> Self:
        evidence = super().__new__(cls, value)
        evidence.error, evidence.comparable = float(error), comparable
        return evidence
