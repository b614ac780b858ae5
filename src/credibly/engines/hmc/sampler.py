"""The sampler as its callers see it."""

import numpy as np

from credibly._types import Floats
from credibly.backends.cores import usable_cores
from credibly.backends.native import NativeDensity
from credibly.engines.hmc.chains import Chains, Progress
from credibly.engines.hmc.estimation import Estimator, Kind
from credibly.engines.hmc.run import Run
from credibly.engines.hmc.step_size import first_step
from credibly.engines.hmc.warmup import LONGEST_WARM_UP, final_window, tune_step_size, warm_up
from credibly.errors import ModelError

DEEPEST_TREE = 30  # A billion gradients for one draw.


class Sampler:
    """Several chains of NUTS that share a metric. The draws do not depend on ``threads``.

    Parameters
    ----------
    density : NativeDensity
    starts : ndarray of shape (chains, dimension)
        Points at which the log density and its gradient are finite.
    seed : numpy.random.SeedSequence
    scale : ndarray, optional
        A guess of the spread: a vector of sds, or a matrix A such that A A' is the covariance.
    metric : {"auto", "diagonal", "dense"}
        "auto" corrects only the directions that repay the work.
    target_accept : float
        The mean acceptance to tune for. Higher means smaller steps.
    max_depth : int
        A trajectory has fewer than ``2**max_depth`` steps.
    threads : int, optional
        By default, one for each core.
    progress : callable, optional
        Called as ``progress(done, total)`` on the calling thread, counting the draws of all
        chains. Each call of `warm_up` or `sample` counts from zero and ends at its total.
    gradient_cost : float
        Roughly the arithmetic operations in one gradient. The dearer it is, the more directions
        "auto" corrects.
    """

    def __init__(
        self,
        density: NativeDensity,
        starts: Floats,
        seed: np.random.SeedSequence,
        *,
        scale: Floats | None = None,
        metric: Kind = "auto",
        target_accept: float = 0.8,
        max_depth: int = 10,
        threads: int | None = None,
        progress: Progress | None = None,
        gradient_cost: float = 0.0,
    ) -> None:
        starts = np.ascontiguousarray(starts, dtype=float)
        scale = None if scale is None else np.asarray(scale, dtype=float)
        _check_shapes(density.dimension, starts, scale)
        _check_settings(metric, target_accept, max_depth, threads)
        self._chains = Chains(density, starts, seed, int(max_depth))
        self._chains.set_step_size(first_step(density.dimension))
        self._estimator = Estimator(metric, gradient_cost)
        self._metric = self._estimator.from_guess(scale, self._chains.start_gradients)
        self._target = float(target_accept)
        self._threads = threads or usable_cores()
        self._progress = progress
        self._warmup = 0

    def warm_up(self, steps: int | None = None) -> None:
        """Tune the metric and step size for ``steps`` draws, or by default until they settle."""
        _require(steps is None or steps >= 0, f"Warm-up must be 0 steps or more, not {steps}.")
        total = LONGEST_WARM_UP if steps is None else steps
        with self._chains.running(self._threads, self._progress, total):
            self._metric, taken = warm_up(
                self._chains, self._metric, self._estimator, self._target, steps
            )
        self._warmup += taken

    @property
    def spread(self) -> Floats:
        """The sd of each coordinate, by the metric."""
        return self._metric.sds

    def retune(self, target_accept: float) -> None:
        """Tune the step size for another acceptance, keeping the metric."""
        steps = final_window(target_accept)
        with self._chains.running(self._threads, self._progress, steps):
            tune_step_size(self._chains, self._metric, target_accept, steps)
        self._warmup += steps

    def sample(self, draws: int) -> Run:
        """Continue each chain for ``draws`` draws, with the tuning fixed."""
        _require(draws >= 0, f"draws must be 0 or more, not {draws}.")
        chains = self._chains
        with chains.running(self._threads, self._progress, draws):
            window = chains.advance(self._metric, draws, chains.max_depth)
        return Run(
            positions=window.positions,
            log_density=window["log_density"].copy(),
            energy=window["energy"].copy(),
            diverging=window["diverging"].astype(bool),
            tree_depth=window["tree_depth"].astype(np.int64),
            n_steps=window["n_steps"].astype(np.int64),
            acceptance=window["acceptance"].copy(),
            step_size=chains.step_size,
            metric=self._metric.name,
            warmup=self._warmup,
            gradients=chains.evaluations,
        )


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise ModelError(message)


def _check_shapes(size: int, starts: Floats, scale: Floats | None) -> None:
    _require(
        starts.shape[1:] == (size,) and starts.size > 0,
        f"starts must have a row of {size} values for each chain, not shape {starts.shape}.",
    )
    if scale is not None:
        _require(
            scale.shape in ((size,), (size, size)),
            f"scale must have shape ({size},) or ({size}, {size}), not {scale.shape}.",
        )


def _check_settings(metric: str, target: float, max_depth: int, threads: int | None) -> None:
    _require(
        metric in ("auto", "diagonal", "dense"),
        f"metric must be 'auto', 'diagonal' or 'dense', not {metric!r}.",
    )
    _require(0 < target < 1, f"target_accept must lie between 0 and 1, not {target}.")
    _require(
        1 <= max_depth <= DEEPEST_TREE,
        f"max_depth must be from 1 to {DEEPEST_TREE}, not {max_depth}.",
    )
    _require(threads is None or threads >= 1, f"threads must be 1 or more, not {threads}.")
