"""What the distributions that modify one other distribution have in common."""

import copy
from collections.abc import Callable
from typing import Self

from credibly.distributions.base import Distribution, Support
from credibly.distributions.guards import all_of, at_most
from credibly.errors import ModelError
from credibly.expr import Expr, ops
from credibly.expr.graph import ONE
from credibly.expr.structure import common_shape


class Wrapper(Distribution):
    """A distribution made from ``base``, with some settings of its own."""

    base: Distribution
    _settings: dict[str, Expr]

    def _wrap(self, base: Distribution, settings: dict[str, Expr]) -> None:
        self.base, self._settings = base, settings
        inherited = {f"base.{k}" if k in settings else k: x for k, x in base.parameters.items()}
        self.parameters = inherited | settings
        self.shape = common_shape(base.shape, *(x.shape for x in settings.values()))

    @property
    def spacing(self) -> float:
        return self.base.spacing

    def location_scale(self) -> tuple[Expr, Expr] | None:
        return self.base.location_scale()

    def select(self, pick: Callable[[Expr], Expr]) -> Self:
        chosen = copy.copy(self)
        chosen._wrap(self.base.select(pick), {k: pick(x) for k, x in self._settings.items()})
        return chosen

    def __repr__(self) -> str:
        listed = "".join(f", {name}={x}" for name, x in self._settings.items())
        return f"{type(self).__name__}({self.base}{listed})"


class Limited(Wrapper):
    """A wrapper whose settings are a lower limit, an upper limit or both."""

    @property
    def support(self) -> Support:
        inner = self.base.support
        return Support(
            _tighter("maximum", self._settings.get("lower"), inner.lower),
            _tighter("minimum", self._settings.get("upper"), inner.upper),
            inner.kind,
        )

    def _valid(self, *, for_density: bool = False) -> Expr:
        limits = self._settings.values()
        ordered = at_most(*limits) if len(limits) == 2 else ONE
        return all_of(self.base._valid(for_density=for_density), ordered)


def check_part(family: str, part: object, *, proper: bool = True) -> None:
    """Refuse what cannot be wrapped or mixed."""
    if not isinstance(part, Distribution):
        raise ModelError(f"{family} needs a distribution such as Normal(0, 1), not {part!r}.")
    if part.event_ndim:
        raise ModelError(f"{family} needs a distribution of single values, and {part} is joint.")
    if proper and not part.proper:
        raise ModelError(f"{family} needs a proper distribution, and {part} has infinite mass.")


def _tighter(op: str, own: Expr | None, inherited: Expr | None) -> Expr | None:
    if own is None or inherited is None:
        return inherited if own is None else own
    return ops.apply(op, own, inherited)
