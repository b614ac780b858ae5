"""Handing out the groups, so that no worker waits and no worker's death loses a result."""

import math
import time
from collections import Counter, deque
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from functools import cached_property

from credibly._version import __version__
from credibly.analyses.result import Failure
from credibly.analyses.screens import pools
from credibly.analyses.screens.groups import Groups
from credibly.analyses.screens.task import Outcome, Task
from credibly.analyses.screens.worker import fit_chunk, one_thread
from credibly.errors import CrediblyError, ModelError
from credibly.text.progress import Update

# Workers take about a second to start and import, which less work than this would not repay.
_WORTH_SECONDS = 3.0
# So many groups repay it whatever the model, and go to the workers untimed.
_WORTH_GROUPS = 1000
# This much of the first fit may be imports and compiling, which say nothing about the rest.
_WARM_UP_SECONDS = 2.0
# Long enough to hide the cost of sending a chunk, and short enough to lose little to Ctrl-C.
_CHUNK_SECONDS = 0.25
# A run of groups that fail at once must not make a huge chunk of the slow ones after it.
_LARGEST_CHUNK = 100
# One chunk running and one waiting, for each worker.
_CHUNKS_EACH = 2
# How often to ask whether workers have joined a cluster or left it.
_RECOUNT_SECONDS = 2.0
# One death may be chance. A group that is alone at two is their cause.
_DEATHS = 2
_KILLER = "Each worker that ran this group died, by a crash or for want of memory."

_Running = dict[Future[tuple[list[Outcome], float]], range]


class Dispatch:
    """One run over all groups. `outcomes` holds those that have finished, by position."""

    def __init__(self, task: Task, groups: Groups, progress: Update) -> None:
        self.outcomes: dict[int, Outcome] = {}
        self.notes: list[str] = []
        self._task, self._groups, self._progress = task, groups, progress
        self._next = 0
        self._size = 1
        self._suspects: deque[int] = deque()
        self._deaths: Counter[int] = Counter()

    def run(self, executor: Executor | None) -> None:
        """Fit every group: on the executor while it lasts, or else on this machine."""
        with one_thread():
            if executor is None:
                self._run_here()
            elif not self._run_on(executor):
                self.notes.append("The executor stopped working, so this machine fitted the rest.")
        while len(self.outcomes) < len(self._groups):
            with pools.local_pool() as pool:
                self._run_on(pool)

    def _run_here(self) -> None:
        """Fit groups in this process until what is left would repay starting workers."""
        total, timed = len(self._groups), 0.0
        for index, (label, rows) in enumerate(self._groups):
            left, pace = total - index, timed / max(index - 1, 1)
            worth = left >= _WORTH_GROUPS or (left > 1 and left * pace > _WORTH_SECONDS)
            if worth and self._can_share:
                return
            start = time.perf_counter()
            self._record(index, [self._task(label, rows)])
            self._next = index + 1
            timed += max(0.0, time.perf_counter() - start - (0 if index else _WARM_UP_SECONDS))

    @cached_property
    def _can_share(self) -> bool:
        try:
            return pools.cores() > 1 and bool(self._pickled)
        except ModelError as error:
            self.notes.append(f"One core was used. {error}")
            return False

    @cached_property
    def _pickled(self) -> bytes:
        import cloudpickle

        try:
            return bytes(cloudpickle.dumps(self._task))
        except Exception as error:
            raise ModelError(
                f"The function cannot be sent to another process ({error}). Open any file, lock "
                "or connection inside the function."
            ) from error

    def _run_on(self, executor: Executor) -> bool:
        """Fit the groups that are left. False if the executor broke first."""
        task = self._task if isinstance(executor, ThreadPoolExecutor) else self._pickled
        running: _Running = {}
        counted = -math.inf
        try:
            while len(self.outcomes) < len(self._groups):
                if time.monotonic() - counted > _RECOUNT_SECONDS:
                    room, counted = _CHUNKS_EACH * pools.capacity(executor), time.monotonic()
                while chunk := self._next_chunk(len(running), room):
                    work = self._groups.cut(chunk)
                    running[executor.submit(fit_chunk, task, work, __version__)] = chunk
                    self._next = max(self._next, chunk.stop)
                self._collect(running)
        except (BrokenExecutor, CancelledError, OSError):
            self._suspect(*running.values())
            return False
        finally:
            # A loky pool is ended by killing its workers, which it cannot do past a cancelled task.
            if not type(executor).__module__.startswith("loky"):
                for future in running:
                    future.cancel()
        return True

    def _next_chunk(self, running: int, room: int) -> range:
        """What to send now, if anything. A suspect runs alone, so that a death can be put to it."""
        if self._suspects:
            return range(0) if running else range(self._suspects[0], self._suspects[0] + 1)
        if running >= room:
            return range(0)
        # Chunks shrink towards the end, so that the workers finish together.
        share = math.ceil((len(self._groups) - self._next) / room)
        return range(self._next, self._next + min(self._size, share))

    def _collect(self, running: _Running) -> None:
        """Wait for a chunk or more, and record them."""
        # Without a timeout, Ctrl-C does not end the wait on Windows.
        for future in wait(running, _RECOUNT_SECONDS, FIRST_COMPLETED).done:
            try:
                outcomes, seconds = future.result()
            except (BrokenExecutor, CancelledError):
                raise
            except Exception as error:
                # Dask's word for a task that has outlived several workers.
                if type(error).__name__ != "KilledWorker":
                    raise CrediblyError(
                        "A worker could not run the analysis. It needs the same credibly, and "
                        f"the modules that the function uses. {type(error).__name__}: {error}"
                    ) from error
                self._suspect(running.pop(future))
            else:
                self._record(running.pop(future).start, outcomes)
                fitting = len(outcomes) * _CHUNK_SECONDS / max(seconds, 1e-9)
                self._size = max(1, int(min(fitting, 2 * self._size, _LARGEST_CHUNK)))

    def _suspect(self, *chunks: range) -> None:
        """Queue again the groups that were out when a worker died, or give up on a killer."""
        for index in (index for chunk in chunks for index in chunk):
            if index not in self._deaths:
                self._deaths[index] = 0
                self._suspects.append(index)
                continue
            self._deaths[index] += 1
            if self._deaths[index] == _DEATHS:
                self._record(index, [Failure(self._groups.labels[index], _KILLER)])

    def _record(self, first: int, outcomes: list[Outcome]) -> None:
        self.outcomes.update(enumerate(outcomes, first))
        if self._suspects and self._suspects[0] == first:
            self._suspects.popleft()
        self._progress(len(self.outcomes), len(self._groups))
