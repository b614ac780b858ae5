import io

import pytest

from credibly.text import progress


@pytest.mark.parametrize(
    ("terminal", "delay", "shown"), [(True, 0, True), (True, 3600, False), (False, 0, False)]
)
def test_the_bar_needs_a_terminal_and_a_wait(monkeypatch, terminal, delay, shown):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(progress, "_DELAY", delay)
    monkeypatch.setenv("TERM", "xterm")
    with progress.progress_bar("[bold]Fitting") as update:
        update(1, 2)
    assert ("[bold]Fitting" in stream.getvalue()) == shown
    assert bool(stream.getvalue()) == shown
