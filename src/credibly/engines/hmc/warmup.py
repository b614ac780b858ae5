"""The schedule of warm-up: windows that each end in a new metric, then one for the step size."""

from itertools import chain, repeat

import numpy as np

from credibly._types import Floats
from credibly.engines.hmc.chains import Chains, Window
from credibly.engines.hmc.estimation import NOTABLE_GAIN, NOTABLE_WIDENING, Estimator, widening
from credibly.engines.hmc.metric import Metric
from credibly.engines.hmc.step_size import first_step, settle

LONGEST_WARM_UP = 1000  # Stan's default, which is known to be enough for most models.
# (draws, largest tree depth). While the metric may be poor, windows are short and trees shallow,
# since the gradients correct a scale however little the chain has moved.
WINDOWS = ((10, 4), (15, 5), (20, 5), (25, 6), (30, 6), (40, 7), (60, 8), (100, 10), (150, 10))
POOLED_WINDOWS = 3  # Older windows were drawn with a worse metric, and are short.
UPHEAVAL_GAIN = 2.0  # After a larger change, the old step size says nothing about the new.
SETTLED_DRIFT = 1.0  # Sd of half-window means of the log density, in its within-half sds.
RESUMED_CROSSINGS = 4.0  # Tuning resumes gently when the metric has changed little.
FINAL_REJECTIONS = 6.0  # The last window is long enough to expect so many rejections.
LONGEST_FINAL_WINDOW = 300
FEWEST_THINNED = 10  # Thinning leaves at least the length of the shortest window.
MOST_VALUES = 4_000_000  # Draws are thinned beyond this, to bound memory in high dimensions.


@np.errstate(all="ignore")  # The chains of an improper density may run off to infinity.
def warm_up(
    chains: Chains, metric: Metric, estimator: Estimator, target: float, steps: int | None
) -> tuple[Metric, int]:
    """Tune the chains for ``steps`` draws, or until settled. Return the metric and the count."""
    budget = LONGEST_WARM_UP if steps is None else steps
    final = min(final_window(target), budget // 3)
    done = 0
    recent: list[Window] = []
    for draws, depth in chain(WINDOWS, repeat(WINDOWS[-1])):
        if done + draws + final > budget:
            break
        window = chains.advance(metric, draws, depth, target)
        # The first window only leaves the starts behind.
        steady = done > 0 and drift(window["log_density"]) < SETTLED_DRIFT
        done += draws
        recent = [*recent[1 - POOLED_WINDOWS :], window] if steady else []
        old = metric
        metric, gain = estimator.from_draws(*_centred_rows(recent or [window]), old)
        _resume_tuning(chains, window, gain)
        settled = steady and gain < NOTABLE_GAIN and widening(old, metric) < NOTABLE_WIDENING
        if settled and steps is None:
            budget = done + final
    if budget > done:
        tune_step_size(chains, metric, target, budget - done)
    return metric, budget


def final_window(target: float) -> int:
    """The draws that it takes to tune the step size alone."""
    return min(round(FINAL_REJECTIONS / (1 - target)), LONGEST_FINAL_WINDOW)


def tune_step_size(chains: Chains, metric: Metric, target: float, draws: int) -> None:
    window = chains.advance(metric, draws, chains.max_depth, target)
    chains.set_step_size(settle(window["step_size"]), RESUMED_CROSSINGS)


def drift(log_density: Floats) -> float:
    """How far the halves of all chains disagree. Large while any chain is still climbing."""
    chains, draws = log_density.shape
    halves = log_density[:, draws % 2 :].reshape(2 * chains, -1)
    within = np.sort(halves.var(axis=1))[chains]
    return float(np.sqrt(halves.mean(axis=1).var() / within)) if within > 0 else np.inf


def _centred_rows(windows: list[Window]) -> tuple[Floats, Floats]:
    """Draws and gradients about each chain's own mean, so separate modes do not inflate them."""

    def centred(parts: list[Floats]) -> Floats:
        stride = 1 + sum(part.size for part in parts) // MOST_VALUES
        stride = min(stride, parts[-1].shape[1] // FEWEST_THINNED)
        values = np.concatenate([part[:, ::stride] for part in parts], axis=1)
        values -= values[:, -1:].copy()  # Exact at any offset, unlike the mean.
        values -= values.mean(axis=1, keepdims=True)
        return values.reshape(-1, values.shape[2])

    return centred([w.positions for w in windows]), centred([w.gradients for w in windows])


def _resume_tuning(chains: Chains, window: Window, gain: float) -> None:
    if gain < UPHEAVAL_GAIN:
        chains.set_step_size(settle(window["step_size"]), RESUMED_CROSSINGS)
    elif (window.positions != window.positions[:, :1]).any():
        chains.set_step_size(first_step(chains.dimension))
