"""What is done with one group, and the few rows that come back from it."""

import hashlib
import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from credibly.analyses.estimate import Estimate, interval_points
from credibly.analyses.result import Check, Failure, Result
from credibly.analyses.screens.ranking import ranked
from credibly.backends.choice import many_alike
from credibly.engines.choice import fit
from credibly.errors import CrediblyError, ModelError
from credibly.model import Model
from credibly.model.definition import element_names
from credibly.posterior.posterior import Posterior
from credibly.tables import Table

# Characters. Room for any of credibly's own messages, but not for a printed array.
_LONGEST_REASON = 800
# From this many groups, compiling the few shapes of a model repays each worker.
_MANY = 1000


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """A group's `Result` without its posterior and its data."""

    by: str
    n: int
    estimates: Sequence[Estimate]
    analysis: str = "each"
    answer: str = ""
    checks: Sequence[Check] = ()
    notes: Sequence[str] = ()
    priors: Sequence[str] = ()
    methods: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    left_out: int = 0
    details: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def concerns(self) -> list[str]:
        """Why the group needs a look, if it does."""
        beyond = [
            f"The {each.name} is {each.beyond} the tested range."
            for each in ranked(self.estimates)
            if each.beyond
        ]
        failed = [check.message for check in self.checks if not check.passed]
        return list(dict.fromkeys([*beyond, *failed]))


Outcome = Fitted | Failure


def group_seed(seed: int, label: str) -> int:
    """A seed that depends on nothing but the run's seed and the group's label."""
    digest = hashlib.sha256(f"{seed}:{label}".encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:8])


@dataclass(frozen=True)
class Task:
    """A function of a group's rows, with the settings of the run."""

    function: partial[Any]
    seed: int
    level: float
    details: bool
    groups: int

    def __call__(self, label: str, rows: Table) -> Outcome:
        """Fit one group. Whatever goes wrong costs that group only."""
        try:
            with many_alike() if self.groups >= _MANY else nullcontext():
                return self._fit(label, rows)
        except Exception as error:
            return Failure(label, _reason(error))

    @cached_property
    def _wanted(self) -> set[str]:
        """Which of ``rng`` and ``level`` the function accepts and has not been given."""
        parameters = inspect.signature(self.function).parameters
        takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
        accepted = {name for name in ("rng", "level") if takes_any or name in parameters}
        return accepted - self.function.keywords.keys()

    def _fit(self, label: str, rows: Table) -> Fitted:
        seed = group_seed(self.seed, label)
        offered = {"rng": seed, "level": self.level}
        found = self.function(rows, **{name: offered[name] for name in self._wanted})
        if isinstance(found, Model):
            found = fit(found, rng=seed)
        if isinstance(found, Posterior):
            return Fitted(by=label, n=len(rows), estimates=[*_estimates(found, label, self.level)])
        if isinstance(found, Result):
            return _stripped(found, label, self.level, self.details)
        raise ModelError(
            f"The function returned {type(found).__name__}. It must return a cb.Model, a "
            "posterior from cb.fit, or the result of an analysis."
        )


def _estimates(posterior: Posterior, label: str, level: float) -> Iterator[Estimate]:
    points = interval_points(level)
    for quantity in posterior.solution.definition.quantities:
        marginal = posterior[quantity]
        figures = np.reshape(marginal.quantile(points), (3, -1)).T.tolist()
        errors = np.reshape(marginal.error(points), (3, -1)).max(axis=0).tolist()
        names = element_names(quantity, marginal.shape)
        for name, row, error in zip(names, figures, errors, strict=True):
            yield Estimate(name, *row, engine=posterior.method, error=error, by=label, label=name)


def _stripped(result: Result, label: str, level: float, details: bool) -> Fitted:
    if result.level != level:
        raise ModelError(
            f"The function gave intervals at level {result.level:g}, but cb.each has "
            f"level={level:g}. Give both the same level."
        )
    return Fitted(
        by=label,
        n=result.n,
        estimates=[replace(each, by=label) for each in result.estimates],
        analysis=result.analysis,
        answer=result.answer,
        checks=tuple(result.checks),
        notes=tuple(result.notes),
        priors=tuple(result.priors),
        methods=result.methods,
        columns=dict(result.columns),
        left_out=result.left_out,
        details=dict(result.extra_json()) if details else {},
    )


def _reason(error: Exception) -> str:
    text = " ".join(str(error).split())
    if not isinstance(error, CrediblyError):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    return shortened(text, _LONGEST_REASON)


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
