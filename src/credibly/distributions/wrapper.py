"""What the distributions that modify another have in common."""

from collections.abc import Callable
from typing import Self

from credibly.distributions.base import Distribution
from credibly.distributions.guards import Domain
from credibly.errors import ModelError
from credibly.expr import Expr
from credibly.expr.structure import common_shape


class Wrapper(Distribution):
    """A distribution made from ``base`` and some parameters of its own."""

    def __init__(self, base: Distribution, own: dict[str, Expr], domain: Domain) -> None:
        family = type(self).__name__
        if not isinstance(base, Distribution) or base.event_ndim:
            raise ModelError(
                f"{family} needs a distribution of single values, such as cb.Normal(mu, sigma), "
                f"not {base!r}."
            )
        self._domains = dict.fromkeys(own, domain)
        self._assemble(base, own)

    def _assemble(self, base: Distribution, own: dict[str, Expr]) -> None:
        self.base, self._own = base, own
        # A name that both use keeps its plain spelling for the outer one.
        inner = {"base." * (name in own) + name: x for name, x in base.parameters.items()}
        self.parameters = inner | own
        self.shape = common_shape(base.shape, *(x.shape for x in own.values()))

    def location_scale(self) -> tuple[Expr, Expr] | None:
        return self.base.location_scale()

    def select(self, pick: Callable[[Expr], Expr]) -> Self:
        chosen = super().select(lambda x: x)
        chosen._assemble(self.base.select(pick), {name: pick(x) for name, x in self._own.items()})
        return chosen

    def __repr__(self) -> str:
        listed = "".join(f", {name}={x}" for name, x in self._own.items())
        return f"{type(self).__name__}({self.base}{listed})"
