"""Where chunks run: this machine's cores, a user's executor, or a Dask cluster."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from credibly.analyses.screens.worker import prepare_process
from credibly.errors import CrediblyError, DataError, MissingExtraError

# Read when a library loads, so a worker never starts threads that it will not use.
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
# A running scheduler answers in milliseconds.
_CONNECT_SECONDS = 3
# Enough for workers that were started a moment ago to join.
_JOIN_SECONDS = 10


def cores() -> int:
    """The cores that this process may use, within its affinity and its container's quota."""
    from loky import cpu_count

    return int(cpu_count())


@contextmanager
def local_pool() -> Iterator[Executor]:
    """A process for each core, none of which outlives the block.

    loky's processes neither fork nor import ``__main__``, so a script needs no guard.
    """
    from loky import ProcessPoolExecutor

    environment = dict.fromkeys(_THREAD_VARIABLES, "1")
    pool = ProcessPoolExecutor(cores(), initializer=prepare_process, env=environment)
    try:
        try:
            pool.submit(os.getpid).result()
        except RuntimeError as error:
            raise CrediblyError(f"A worker process could not be started: {error}") from error
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def capacity(executor: Executor) -> int:
    """How many chunks an executor runs at once. The interface has no public way to ask."""
    if client := getattr(executor, "_client", None):
        return max(1, int(sum(client.nthreads().values())))
    return getattr(executor, "_max_workers", None) or cores()


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """An executor on a running Dask cluster, which is left running."""
    try:
        import distributed
    except ImportError as error:
        raise MissingExtraError.for_extra("Running on a Dask cluster", "dask") from error
    if not address.strip():
        raise DataError("The scheduler's address is empty. Give one such as tcp://127.0.0.1:8786.")
    with _connect(distributed, address) as client:
        try:
            client.wait_for_workers(1, timeout=_JOIN_SECONDS)
        except TimeoutError as error:
            raise CrediblyError(
                f"The Dask scheduler at {address} has no workers. "
                f"Start some with: dask worker {address}"
            ) from error
        yield client.get_executor(pure=False)


def _connect(distributed: Any, address: str) -> Any:
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, OverflowError) as error:
        raise CrediblyError(
            f"No Dask scheduler answered at {address}. Check that 'dask scheduler' is running, "
            "and give the address that it printed, such as tcp://127.0.0.1:8786."
        ) from error
