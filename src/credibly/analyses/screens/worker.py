"""The worker's side: a chunk of groups in, their rows out."""

import gc
import io
import os
import pickle
import signal
import sys
import threading
import time
from contextlib import AbstractContextManager

from threadpoolctl import threadpool_limits

from credibly._version import __version__
from credibly.analyses.screens.groups import Groups
from credibly.analyses.screens.task import Outcome, Task
from credibly.errors import CrediblyError

# How often a worker looks whether the process that started it is still there.
_ORPHAN_SECONDS = 1.0
_RARELY = 20_000  # allocations between collections


def one_thread() -> AbstractContextManager[object]:
    """Hold BLAS to one thread from now on, since the count changes the last bits of its sums.

    Used in a ``with`` statement, the limit ends with the block.
    """
    # Only a loaded library can be limited, and SciPy brings a BLAS of its own.
    import scipy.special  # noqa: F401

    limit: AbstractContextManager[object] = threadpool_limits(1, user_api="blas")
    return limit


def fit_chunk(task: Task | bytes, groups: Groups, version: str) -> tuple[list[Outcome], float]:
    """The groups' outcomes, and the seconds that they took.

    A task for another process comes as cloudpickle's bytes, so any executor can carry a lambda.
    """
    if version != __version__:
        raise CrediblyError(f"It has credibly {__version__}, not {version}.")
    loaded: Task = pickle.loads(task) if isinstance(task, bytes) else task
    # Never undone: the limit belongs to the process, where another thread may be in mid-chunk.
    one_thread()
    start = time.perf_counter()
    return [loaded(label, rows) for label, rows in groups], time.perf_counter() - start


def prepare_process() -> None:
    """Leave Ctrl-C and the terminal to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Fits make many small objects, and sweeping them for cycles so often takes a tenth of the time.
    gc.set_threshold(_RARELY)
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr = _Unwatched(sys.stderr.buffer, errors="backslashreplace", line_buffering=True)
    threading.Thread(target=_exit_after, args=(os.getppid(),), daemon=True).start()


class _Unwatched(io.TextIOWrapper):
    """A stream on which an engine draws no progress bar over the screen's own."""

    def isatty(self) -> bool:
        return False


def _exit_after(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_ORPHAN_SECONDS)
    os._exit(1)
