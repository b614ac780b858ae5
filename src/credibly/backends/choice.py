"""The choice of back end for a batch."""

from collections.abc import Callable
from functools import cached_property

from credibly._types import Floats
from credibly.backends.batch import BatchFunction
from credibly.expr.program import Program

# Elements of arithmetic in one call that NumPy does in about the time of a compile.
_REPAYS_COMPILING = 30_000_000


class Function:
    """A program on whichever back end suits the size of each batch.

    The back ends differ in their last digits, so the choice rests on size alone and never on what
    happens to be compiled already: the same call always gives the same bits.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self.cost = program.cost
        self.with_numpy = BatchFunction(program)

    def __reduce__(self) -> tuple[type["Function"], tuple[Program]]:
        return Function, (self.program,)

    @cached_property
    def _compiled(self) -> Callable[[Floats], list[Floats]]:
        from credibly.backends.llvm import CompiledBatch

        return CompiledBatch(self.program)

    def __call__(self, points: Floats) -> list[Floats]:
        large = self.cost * points.shape[1] >= _REPAYS_COMPILING
        return self._compiled(points) if large else self.with_numpy(points)
