"""A progress bar that appears only when someone is waiting for it."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

# Seconds. A shorter job would only make the bar flicker, and pay for importing Rich.
_DELAY = 0.5

Update = Callable[[int, int], None]


@contextmanager
def progress_bar(description: str) -> Iterator[Update]:
    """Yield ``update(done, total)``, which draws a bar with the time remaining.

    The bar goes to standard error, only on a terminal, from the first update after half a second.
    It is erased when the block ends. Call `update` from one thread.

    Examples
    --------
    >>> with progress_bar("Sampling") as update:
    ...     update(1, 4)
    """
    watched = sys.stderr is not None and sys.stderr.isatty()
    due = time.monotonic() + _DELAY
    draw: Update | None = None

    def update(done: int, total: int) -> None:
        nonlocal draw
        if draw is None and watched and time.monotonic() >= due:
            draw = stack.enter_context(_rich_bar(description))
        if draw is not None:
            draw(done, total)

    with ExitStack() as stack:
        yield update


@contextmanager
def _rich_bar(description: str) -> Iterator[Update]:
    from rich import progress
    from rich.console import Console

    from credibly.text.layout import printable

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task(printable(description), total=None)
    with bar:
        yield lambda done, total: bar.update(task, completed=done, total=total)
