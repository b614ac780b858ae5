"""The state of all chains, and running them on threads."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from credibly._types import Floats
from credibly.backends.native import NativeDensity
from credibly.engines.hmc.density import evaluate
from credibly.engines.hmc.integrator import GRADIENT
from credibly.engines.hmc.kernel import CROSSINGS, DONE, LOG_DENSITY, STEP, advance
from credibly.engines.hmc.lanes import padded_rows
from credibly.engines.hmc.metric import Metric
from credibly.engines.hmc.streams import new_streams
from credibly.engines.hmc.trajectory import CURRENT, Transition, work_rows
from credibly.errors import ConvergenceError

Progress: TypeAlias = Callable[[int, int], None]
POLL_SECONDS = 0.05  # How often the calling thread reports progress and looks for Ctrl-C.
WORTH_A_THREAD = 0.0005  # Seconds of work. Waking a thread costs about a fifth of that.
LONGEST_UNWATCHED = 2.0  # Seconds, were every trajectory as long as it may be.
PADDING = 16  # Doubles between two chains' memory, so that they share no cache line.


@dataclass(frozen=True)
class Window:
    """Consecutive draws of all chains. Gradients are kept only while tuning."""

    positions: Floats
    gradients: Floats
    records: Floats

    def __getitem__(self, name: str) -> Floats:
        """A field of `Transition`, with shape (chains, draws)."""
        return self.records[:, :, Transition._fields.index(name)]


class Chains:
    """Chains that each own their memory and random stream, so threads cannot change a result."""

    def __init__(
        self, density: NativeDensity, starts: Floats, seed: np.random.SeedSequence, max_depth: int
    ) -> None:
        self.count, self.dimension = starts.shape
        self.max_depth = max_depth
        self.evaluations = self.count
        start = time.perf_counter()
        values, self.start_gradients = evaluate(density, starts)
        # Timing decides only which thread runs a chain, never a result.
        self._seconds_a_step = (time.perf_counter() - start) / self.count
        usable = np.isfinite(values) & np.isfinite(self.start_gradients).all(axis=1)
        if not usable.all():
            raise ConvergenceError(
                f"The log density or its gradient is not finite where chain {usable.argmin() + 1} "
                "starts. Start it where the data are possible."
            )
        self._density = density
        self._streams = new_streams(seed, self.count)
        self._scratch = np.zeros((self.count, density.scratch_size + PADDING))
        self._functions = [(density.address, density.context, s.ctypes.data) for s in self._scratch]
        self._work = [padded_rows(work_rows(max_depth), self.dimension) for _ in starts]
        for work, start, gradient in zip(self._work, starts, self.start_gradients, strict=True):
            work[[CURRENT, CURRENT + GRADIENT], : self.dimension] = start, gradient
        self._state = np.zeros((self.count, DONE + PADDING))
        self._state[:, LOG_DENSITY] = values
        self._stop = np.zeros(1, np.int64)
        self._steps_a_draw = 0.5  # Too few, since that first timing is mostly Python's own cost.

    @property
    def step_size(self) -> Floats:
        """Each chain's present step size."""
        return self._state[:, STEP].copy()

    def set_step_size(self, step: Floats | float, crossings: float = 0.0) -> None:
        """Set the step sizes. The more ``crossings``, the more gently tuning resumes."""
        self._state[:, STEP], self._state[:, CROSSINGS] = step, crossings

    @contextmanager
    def running(self, threads: int, progress: Progress | None, total: int) -> Iterator[None]:
        """Keep threads for `advance`. None outlives the block, so a later fork is safe."""
        self._stop[0] = self._state[:, DONE] = 0
        self._progress, self._total = progress, total * self.count
        self._threads = min(threads, self.count)
        with ThreadPoolExecutor(self._threads) as self._pool:
            try:
                yield
            finally:
                self._stop[0] = 1
        if progress:
            progress(self._total, self._total)

    def advance(
        self, metric: Metric, draws: int, max_depth: int, target: float | None = None
    ) -> Window:
        """Take more draws, tuning the step size if there is a ``target`` acceptance."""
        window = Window(
            np.empty((self.count, draws, self.dimension)),
            np.empty((self.count, draws if target else 0, self.dimension)),
            np.empty((self.count, draws, len(Transition._fields))),
        )

        def run() -> None:
            for chain in waiting:
                advance(
                    self._functions[chain],
                    packed,
                    self._work[chain],
                    self._streams[chain],
                    self._state[chain],
                    self._stop,
                    min(max_depth, self.max_depth),
                    target or 0.0,
                    window.positions[chain],
                    window.gradients[chain],
                    window.records[chain],
                )

        packed, start = metric.packed, time.perf_counter()
        # The calling thread works too, unless that would keep it from the bar and from Ctrl-C.
        longest = self._seconds_a_step * self.count * draws * 2 ** min(max_depth, self.max_depth)
        expected = self._seconds_a_step * self.count * draws * self._steps_a_draw
        threads = 1 if expected < WORTH_A_THREAD else self._threads
        joins = longest < LONGEST_UNWATCHED
        waiting = iter(range(self.count))  # Shared: each thread takes the next chain.
        tasks = [self._pool.submit(run) for _ in range(threads - joins)]
        if joins:
            run()
        while tasks and wait(tasks, POLL_SECONDS).not_done:
            self._report()
        for task in tasks:
            task.result()
        steps = max(int(window["n_steps"].sum()), 1)
        seconds = (time.perf_counter() - start) * threads
        self._seconds_a_step = min(self._seconds_a_step, seconds / steps)
        self._steps_a_draw = steps / max(self.count * draws, 1)
        self._report()
        self.evaluations += steps
        return window

    def _report(self) -> None:
        if self._progress:
            self._progress(int(self._state[:, DONE].sum()), self._total)
