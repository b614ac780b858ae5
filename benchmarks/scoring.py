"""The judge: every contender's answer is scored by this same code."""

import numpy as np

# A mean or an sd this many posterior sds out is five standard errors at an ESS of 400.
WRONG = 0.25
# Fewer repeated runs than this say too little about a variance to confirm anything.
_LEAST_REPEATS = 10


def score(answer, reference):
    """The figures of one run. ``error`` is the largest among the means, in posterior sds."""
    from arviz_stats.base import array_stats

    mean, sd = reference
    error = float(np.max(np.abs(answer.mean - mean) / sd))
    sd_error = float(np.max(np.abs(answer.sd / sd - 1)))
    row = {"engine": answer.engine, "error": error, "sd_error": sd_error}
    row |= {"seconds": answer.seconds, "summary_seconds": answer.summary_seconds}
    if answer.chains is None:
        row["ess"] = answer.claimed_size
    else:
        sizes = array_stats.ess(answer.chains, chain_axis=0, draw_axis=1, method="bulk")
        row["ess"] = float(sizes.min())
    if not (error < WRONG and sd_error < WRONG):
        row["failure"] = f"wrong: a mean is {error:.2g} sd out, and an sd {sd_error:.2g}"
    return row


def confirmed_size(runs):
    """The effective size that the spread between runs supports, for the worst estimate.

    Each column of ``runs`` estimates the mean of something with unit variance. The worst of many
    noisy variances is too large, so this errs against the engine.
    """
    if len(runs) < _LEAST_REPEATS:
        return 0.0
    return float(1 / runs.var(axis=0, ddof=1).max())
