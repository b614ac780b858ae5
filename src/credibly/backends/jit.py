"""How Numba compiles this package's kernels and the sampler's."""

import contextlib
import functools
import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime a kernel cannot allocate, and a view costs no atomic reference count.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """Compile a part of a kernel."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def vectorised(function: Function) -> Function:
    """Compile a loop whose sums may be reordered. NaN and infinity keep their meaning."""
    return cast(Function, numba.njit(fastmath={"contract", "reassoc"}, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile an entry point that releases the GIL and is kept on disk if it can be."""
    # Numba watches only the entry point's own file, but the parts live in the files beside it.
    function.__qualname__ += f"_{_checksum(Path(inspect.getfile(function)).parent):08x}"
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile in each process.
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


@functools.cache
def _checksum(folder: Path) -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py"))))
