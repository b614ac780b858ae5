"""How many threads compiled code may use."""

import os


def usable_cores() -> int:
    """The cores on which this process may run, or fewer if ``OMP_NUM_THREADS`` says so.

    Process pools and Dask set that variable in their workers, which already fill the machine.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores or 1, int(limit))) if limit.isdecimal() else cores or 1
