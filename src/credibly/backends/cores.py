"""How many threads compiled code and linear algebra may use."""

import os
import threading
from contextlib import ContextDecorator
from typing import Any


def usable_cores() -> int:
    """The cores on which this process may run, or fewer if ``OMP_NUM_THREADS`` says so.

    Process pools and Dask set that variable in their workers, which already fill the machine.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores or 1, int(limit))) if limit.isdecimal() else cores or 1


class _OneThreadOfBlas(ContextDecorator):
    """Holds NumPy's linear algebra to one thread, until the last of any overlapping uses ends.

    Its matrices here are small, and its idle threads spin for long enough to take a core from the
    sampler. The count also changes the last bits of its sums.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._controller: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if self._controller is None:
                from threadpoolctl import ThreadpoolController

                self._controller = ThreadpoolController().select(user_api="blas")
            if not self._users:
                self._limit = self._controller.limit(limits=1)
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


one_thread_of_blas = _OneThreadOfBlas()
