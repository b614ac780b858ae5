"""The choice of back end for a batch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property

from credibly._types import Floats
from credibly.backends.batch import BatchFunction
from credibly.expr import Expr
from credibly.expr.program import Program, schedule

# Elements of arithmetic in one call that NumPy does in about the time of a compile.
_REPAYS_COMPILING = ContextVar("repays_compiling", default=30_000_000)
# The same, for the time of binding data to machine code that an earlier fit compiled.
_REPAYS_BINDING = 200_000


@contextmanager
def many_alike() -> Iterator[None]:
    """Declare that so many fits of one model are coming that compiling it is as good as free."""
    token = _REPAYS_COMPILING.set(_REPAYS_BINDING)
    try:
        yield
    finally:
        _REPAYS_COMPILING.reset(token)


class Function:
    """A program on whichever back end suits the size of each batch.

    The back ends differ in their last digits, so the choice rests on size alone and never on what
    happens to be compiled already: the same call always gives the same bits.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self.cost = program.cost

    @cached_property
    def with_numpy(self) -> BatchFunction:
        return BatchFunction(self.program)

    def __reduce__(self) -> tuple[type["Function"], tuple[Program]]:
        return Function, (self.program,)

    @cached_property
    def _compiled(self) -> Callable[[Floats], list[Floats]]:
        from credibly.backends.llvm import CompiledBatch

        return CompiledBatch(self.program)

    def __call__(self, points: Floats) -> list[Floats]:
        large = self.cost * points.shape[1] >= _REPAYS_COMPILING.get()
        return self._compiled(points) if large else self.with_numpy(points)


def evaluate(inputs: Sequence[Expr], outputs: Sequence[Expr], points: Floats) -> list[Floats]:
    """Each output at each column of ``points``, with the points on the first axis.

    Examples
    --------
    >>> import numpy as np
    >>> from credibly.expr import variable
    >>> x = variable("x")
    >>> evaluate([x], [x * [1, 10]], np.array([[2.0, 3.0]]))[0]
    array([[ 2., 20.],
           [ 3., 30.]])
    """
    results = Function(schedule(inputs, outputs))(points)
    count = points.shape[1]
    return [r.T.reshape(count, *e.shape) for r, e in zip(results, outputs, strict=True)]
