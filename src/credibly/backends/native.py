"""The calling convention between a compiled model and the compiled sampler."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NativeDensity:
    """A log density and its gradient as machine code, bound to its data.

    The function at ``address`` has the C signature
    ``double f(const double *x, double *gradient, const void *context, double *scratch)``.
    It returns the log density, which may be NaN or infinite, and fills ``gradient``. It writes
    nowhere but there and to ``scratch``, so threads with a scratch array each may share it.
    """

    address: int
    context: int
    dimension: int
    scratch_size: int
    owner: object
    """Whatever must stay alive for the two addresses to stay valid."""
