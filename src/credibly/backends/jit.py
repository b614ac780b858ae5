"""How Numba compiles this package's kernels and the sampler's."""

import contextlib
import functools
import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime a kernel cannot allocate, and a view costs no atomic reference count.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """Compile a part of a kernel."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def vectorised(function: Function) -> Function:
    """Compile a loop whose sums may be reordered. NaN and infinity keep their meaning."""
    return cast(Function, numba.njit(fastmath={"contract", "reassoc"}, **_OPTIONS)(function))


class _Unrefreshed:
    """A compiler context that does not load the compiler."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def refresh(self) -> None:
        """Numba would import all its implementations, and SciPy: half of a new process's time."""


class _Cache(FunctionCache):  # type: ignore[misc]
    """Finished kernels call none of Numba's runtime, so they load without it."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return super().load_overload(sig, _Unrefreshed(target_context))


def kernel(function: Function) -> Function:
    """Compile an entry point that releases the GIL and is kept on disk if it can be."""
    # Numba watches only the entry point's own file, but the parts live in the files beside it.
    function.__qualname__ += f"_{_checksum(Path(inspect.getfile(function)).parent):08x}"
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile in each process.
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


@functools.cache
def _checksum(folder: Path) -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py"))))
