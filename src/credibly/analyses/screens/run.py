"""``each``."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from typing import Any

import numpy as np

from credibly._types import Seed
from credibly.analyses.estimate import check_level
from credibly.analyses.result import Failure, Provenance
from credibly.analyses.screens.built_in import plan
from credibly.analyses.screens.dispatch import Dispatch
from credibly.analyses.screens.groups import Groups
from credibly.analyses.screens.pools import cluster
from credibly.analyses.screens.result import Interrupted, Screen
from credibly.analyses.screens.summary import summarise
from credibly.analyses.screens.task import Task
from credibly.errors import DataError
from credibly.tables import as_table
from credibly.text.progress import progress_bar


def each(
    table: Any,
    by: str,
    function: Callable[..., Any],
    *,
    rng: Seed = 0,
    level: float = 0.95,
    executor: Executor | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Screen:
    """Fit each group of a table on its own, and gather the estimates in one table.

    Parameters
    ----------
    table : Table, path, dict of columns, or data frame
    by : str
        The column whose labels make the groups.
    function : callable
        ``cb.mean``, ``cb.compare``, ``cb.dose``, or a function of your own that takes a group's
        rows as a `Table` and returns a `Model`, a `Posterior` or an analysis's result. If it
        accepts ``rng`` or ``level``, it is given the group's seed and the level.
    rng : int, Generator, SeedSequence or None
        With a group's label, this fixes the group's seed.
    level : float
        The probability of each interval.
    executor : concurrent.futures.Executor, optional
        Where to run. By default, on all cores once the work repays starting them.
    scheduler : str, optional
        The address of a running Dask scheduler, in place of an executor.
    **options
        Passed to `function`. For a ready-made analysis, columns are given by name.

    Returns
    -------
    Screen
        A group that cannot be fitted is in its ``failures``.

    Raises
    ------
    DataError
        If the mistake concerns the whole table, or no group can be fitted.
    KeyboardInterrupt
        On Ctrl-C. Its ``partial`` is the `Screen` of the groups that had finished.

    Examples
    --------
    >>> import credibly as cb
    >>> def germination(rows):
    ...     m = cb.Model()
    ...     m.observe("up", cb.Binomial(20, m.param("p", cb.Beta(1, 1))), rows["up"])
    ...     return m
    >>> screen = cb.each({"lot": ["A", "A", "B"], "up": [9, 11, 18]}, "lot", germination)
    >>> round(screen["p", "A"].median, 3)
    0.5
    """
    check_level(level)
    if executor is not None and scheduler is not None:
        raise TypeError("Give an executor or a scheduler's address, not both.")
    if executor is not None and not isinstance(executor, Executor):
        raise TypeError(
            f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}. "
            "For a Dask client, give client.get_executor(pure=False)."
        )
    whole = as_table(table)
    labels = whole.labels(whole.find(by, "--by"))
    if not len(labels):
        raise DataError("The table has no rows.")
    planned = plan(function, options, whole, labels)
    groups, seed = Groups.of(planned.table, labels), _run_seed(rng)
    task = Task(planned.function, seed, level, planned.details, len(labels.levels))

    def finished() -> Screen:
        outcomes = [dispatch.outcomes[index] for index in sorted(dispatch.outcomes)]
        provenance = Provenance(seed, inputs=(whole.source,) if whole.source else ())
        notes = [*dispatch.notes, *whole.notes]
        return summarise(outcomes, labels, level, notes, provenance)

    with progress_bar(f"Fitting {len(groups):,} groups") as progress:
        dispatch = Dispatch(task, groups, progress)
        try:
            with nullcontext(executor) if scheduler is None else cluster(scheduler) as chosen:
                dispatch.run(chosen)
        except KeyboardInterrupt:
            raise Interrupted(finished()) from None
    screen = finished()
    if not screen.groups:
        raise _all_failed(screen.failures)
    return screen


def _run_seed(rng: Seed) -> int:
    if isinstance(rng, int | np.integer):
        return int(rng)
    return int(np.random.default_rng(rng).integers(2**63))


def _all_failed(failures: Sequence[Failure]) -> DataError:
    """When every group fails, the mistake is in the options, the function or the whole table."""
    message, count = Counter(each.message for each in failures).most_common(1)[0]
    if count == len(failures):
        return DataError(f"No group could be fitted. {message}")
    label = next(each.by for each in failures if each.message == message)
    return DataError(f"No group could be fitted. For example, {label!r}: {message}")
