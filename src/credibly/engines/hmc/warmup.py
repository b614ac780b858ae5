"""The schedule of warm-up: windows that each end in a new metric, then one for the step size."""

import numpy as np

from credibly._types import Floats
from credibly.engines.hmc.chains import Chains, Window
from credibly.engines.hmc.estimation import Estimator, misfit
from credibly.engines.hmc.metric import Metric
from credibly.engines.hmc.step_size import first_step, settle

LONGEST_WARM_UP = 1000  # Stan's default, which is known to be enough for most models.
# (draws, largest tree depth). While the metric may be poor, windows are short and trees shallow,
# since the gradients correct a scale however little the chain has moved.
WINDOWS = ((10, 4), (15, 5), (20, 5), (25, 6), (30, 6), (40, 7), (60, 8), (100, 10), (150, 10))
FEWEST_WINDOWS = 2  # The first only leaves the starts behind.
SETTLED_GAIN = 1.1  # A new metric that fits no better than this shows that the old one was good.
UPHEAVAL_GAIN = 2.0  # After a larger change, the old step size says nothing about the new.
SETTLED_DRIFT = 1.0  # Sd of half-window means of the log density, in its within-half sds.
RESUMED_CROSSINGS = 4.0  # Tuning resumes gently when the metric has changed little.
FINAL_REJECTIONS = 6.0  # The last window is long enough to expect so many rejections.
LONGEST_FINAL_WINDOW = 300
PATIENCE = 60.0  # Draws of warm-up that each unit of misfit earns before warm-up may end.
MOST_PATIENCE = 300


def warm_up(
    chains: Chains, metric: Metric, estimator: Estimator, target: float, steps: int | None
) -> tuple[Metric, int]:
    """Tune the chains for ``steps`` draws, or until settled. Return the metric and the count."""
    budget = LONGEST_WARM_UP if steps is None else steps
    final = min(round(FINAL_REJECTIONS / (1 - target)), LONGEST_FINAL_WINDOW, budget // 3)
    done = index = 0
    kept: list[Window] = []
    while True:
        draws, depth = WINDOWS[min(index, len(WINDOWS) - 1)]
        if done + draws + final > budget:
            break
        window = chains.advance(metric, draws, depth, target)
        done, index = done + draws, index + 1
        steady = index >= FEWEST_WINDOWS and drift(window["log_density"]) < SETTLED_DRIFT
        offsets, gradients = _centred_rows([*kept, window] if steady else [window])
        kept = [*kept[-1:], window] if steady else []
        metric, gain = estimator.from_draws(offsets, gradients, metric)
        _resume_tuning(chains, window, gain)
        if steps is None and steady and gain < SETTLED_GAIN:
            if done >= min(PATIENCE * (misfit(metric, offsets, gradients) - 1), MOST_PATIENCE):
                budget = done + final
    if budget > done:
        window = chains.advance(metric, budget - done, chains.max_depth, target)
        chains.set_step_size(settle(window["step_size"]), RESUMED_CROSSINGS)
    return metric, budget


def drift(log_density: Floats) -> float:
    """How far the halves of all chains disagree. Large while any chain is still climbing."""
    chains, draws = log_density.shape
    halves = log_density[:, draws % 2 :].reshape(2 * chains, -1)
    within = np.sort(halves.var(axis=1))[chains]
    return float(np.sqrt(halves.mean(axis=1).var() / within)) if within > 0 else np.inf


def _centred_rows(windows: list[Window]) -> tuple[Floats, Floats]:
    """Draws and gradients about each chain's own mean, so separate modes do not inflate them."""

    def centred(parts: list[Floats]) -> Floats:
        values = np.concatenate(parts, axis=1)
        values -= values[:, -1:].copy()  # Exact at any offset, unlike the mean.
        values -= values.mean(axis=1, keepdims=True)
        return values.reshape(-1, values.shape[2])

    return centred([w.positions for w in windows]), centred([w.gradients for w in windows])


def _resume_tuning(chains: Chains, window: Window, gain: float) -> None:
    if gain < UPHEAVAL_GAIN:
        chains.set_step_size(settle(window["step_size"]), RESUMED_CROSSINGS)
    elif (window.positions != window.positions[:, :1]).any():
        chains.set_step_size(first_step(chains.dimension))
