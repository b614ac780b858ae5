"""R-hat, effective sample sizes and Monte Carlo standard errors."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from credibly._types import Floats
from credibly.backends.cores import usable_cores
from credibly.posterior.convergence.kernels import effective_sizes, rank_diagnostics
from credibly.posterior.convergence.ranks import normal_scores, sort_rows

FEWEST_DRAWS = 4  # Each half of a chain needs two draws to have a variance.
TAIL = 0.05  # Tail ESS is that of the 5% and 95% quantiles.
ONE_SIGMA_TAIL = 0.1586553  # The normal probability below -1.
EXPANSION_SHAPE = 10.0  # From here on, the expansion of beta quantiles is within 0.003 sd.
BLOCK_VALUES = 64_000  # A block and its few copies stay in cache, and memory stays bounded.
THREADED_BLOCKS = 3  # With fewer blocks, starting threads costs what they save.


@dataclass(frozen=True)
class Convergence:
    """Diagnostics with one entry for each quantity.

    Every entry is NaN if a draw is not finite or a chain has fewer than four draws.

    Attributes
    ----------
    rhat : ndarray
        Rank-normalised split R-hat, the larger of bulk and folded. NaN for a constant quantity
        and for a single chain.
    ess_bulk, ess_tail : ndarray
        Effective sample size of the ranks, and the smaller of those of the 5% and 95% quantiles.
    """

    rhat: Floats
    ess_bulk: Floats
    ess_tail: Floats


def diagnose(draws: Floats) -> Convergence:
    """Diagnose draws of shape (chains, draws, quantities).

    Examples
    --------
    >>> draws = np.random.default_rng(1).normal(size=(4, 1000, 2))
    >>> draws[0, :, 1] += 1
    >>> diagnose(draws).rhat < 1.01
    array([ True, False])
    """
    results = _by_block(_Block.diagnose, draws, outputs=3)
    if len(draws) == 1:
        results[0] = np.nan
    return Convergence(*results)


def mcse_mean(draws: Floats) -> Floats:
    """Monte Carlo standard error of each mean, from draws of shape (chains, draws, quantities).

    Examples
    --------
    >>> mcse_mean(np.random.default_rng(1).normal(size=(4, 2500, 1))).round(2)
    array([0.01])
    """
    return _by_block(_Block.mcse_mean, draws).ravel()


def mcse_quantile(draws: Floats, q: float) -> Floats:
    """Monte Carlo standard error of each ``q`` quantile, with draws as for `mcse_mean`.

    Examples
    --------
    >>> mcse_quantile(np.random.default_rng(1).normal(size=(4, 2500, 1)), 0.5).round(2)
    array([0.01])
    """
    return _by_block(lambda block: block.mcse_quantile(q), draws).ravel()


class _Block:
    """A few quantities, laid out as the kernels want them."""

    def __init__(self, draws: Floats) -> None:
        chains, count, quantities = draws.shape
        self.length = count // 2
        self.size = 2 * chains * self.length
        parts = [draws[:, : self.length], draws[:, -self.length :]]
        parts.append(draws[:, self.length : -self.length])
        self.rows = np.empty((quantities, chains * count))
        for index, part in enumerate(parts):
            start = index * chains * self.length
            columns = self.rows[:, start : start + chains * part.shape[1]]
            columns.reshape(quantities, chains, -1)[:] = part.transpose(2, 0, 1)
        with np.errstate(invalid="ignore", over="ignore"):
            self.finite = np.isfinite(np.ptp(self.rows, axis=1))
        self.rows[~self.finite] = 0.0

    def diagnose(self) -> Floats:
        ordered, order = sort_rows(self.rows)
        tails = [self._effective_sizes(_quantile(ordered, q)) for q in (TAIL, 1 - TAIL)]
        results = np.empty((3, len(ordered)))
        work, folded_order = np.empty((2, self.size)), np.empty(self.size, np.int64)
        scores = normal_scores(self.size)
        rank_diagnostics(ordered, order, self.length, scores, work, folded_order, results)
        results[2] = np.minimum(*tails)
        return results

    def mcse_mean(self) -> Floats:
        sizes = self._effective_sizes(np.full(len(self.rows), np.nan))
        shifted = self.rows - self.rows[:, :1]
        shifted -= shifted.mean(axis=1, keepdims=True)
        variance: Floats = np.einsum("ij,ij->i", shifted, shifted) / (shifted.shape[1] - 1)
        return np.sqrt(variance / sizes)

    def mcse_quantile(self, q: float) -> Floats:
        ordered = np.sort(self.rows)
        count, size = ordered.shape
        sizes = self._effective_sizes(_quantile(ordered, q))
        low, high = _one_sigma_interval(sizes * q + 1, sizes * (1 - q) + 1)
        ranks = np.array([np.floor(low * size - 1), np.ceil(high * size - 1)])
        ends = ordered[np.arange(count), ranks.clip(0, size - 1).astype(int)]
        errors: Floats = (ends[1] - ends[0]) / 2
        return errors

    def _effective_sizes(self, cuts: Floats) -> Floats:
        sizes = np.empty(len(self.rows))
        effective_sizes(self.rows, self.length, cuts, np.empty(self.size), sizes)
        return sizes


def _by_block(compute: Callable[[_Block], Floats], draws: Floats, outputs: int = 1) -> Floats:
    chains, count, quantities = draws.shape
    results = np.full((outputs, quantities), np.nan)
    if count < FEWEST_DRAWS:
        return results
    width = max(1, BLOCK_VALUES // (chains * count))

    def fill(start: int) -> None:
        block = _Block(draws[:, :, start : start + width])
        results[:, start : start + width] = np.where(block.finite, compute(block), np.nan)

    starts = range(0, quantities, width)
    if len(starts) < THREADED_BLOCKS:
        list(map(fill, starts))
    else:
        with ThreadPoolExecutor(usable_cores()) as pool:
            list(pool.map(fill, starts))
    return results


def _quantile(ordered: Floats, q: float) -> Floats:
    last = ordered.shape[1] - 1
    below = int(q * last)
    low, high = ordered[:, below], ordered[:, min(below + 1, last)]
    quantiles: Floats = low + (high - low) * (q * last - below)
    return quantiles


def _one_sigma_interval(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The central 68.27% of Beta(a, b).

    The Cornish-Fisher expansion serves all but short or poorly mixed runs, and needs no SciPy.
    """
    if min(a.min(), b.min()) < EXPANSION_SHAPE:
        from scipy.special import betaincinv

        return betaincinv(a, b, ONE_SIGMA_TAIL), betaincinv(a, b, 1 - ONE_SIGMA_TAIL)
    total = a + b
    sd = np.sqrt(a * b / (total + 1)) / total
    skewness_squared = 4 * (b - a) ** 2 * (total + 1) / ((total + 2) ** 2 * a * b)
    excess_kurtosis = (1.5 * (total + 2) * skewness_squared - 6) / (total + 3)
    reach = sd * (1 + (skewness_squared - excess_kurtosis) / 12)
    return a / total - reach, a / total + reach
