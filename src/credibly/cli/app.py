"""The list of commands, and how a run ends."""

import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated, NoReturn

import typer

from credibly._version import __version__
from credibly.cli.compare import compare
from credibly.cli.demo import demo
from credibly.cli.dose import dose
from credibly.cli.mean import mean
from credibly.cli.options import with_shared_options
from credibly.errors import CrediblyError
from credibly.text.layout import printable

# One function a command, named as the user types it; `credibly.cli.runner.run` shows the form.
# Each file imports its analysis inside the function, so that no command pays for another.
COMMANDS: list[Callable[..., None]] = [demo, mean, compare, dose]

_RARELY = 50_000  # allocations between collections
_BAD_INPUT = 2
# What a shell reports for a process ended by SIGPIPE. Typer gives Ctrl-C its 130.
_BROKEN_PIPE = 141


def main() -> None:
    """Run the command in ``sys.argv``, and exit."""
    # A run is mostly imports. Sweeping their objects for cycles, and starting threads for linear
    # algebra that is all small, would add a quarter to it.
    gc.set_threshold(_RARELY)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label that the terminal cannot encode must not cost the user the answer.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _build()(prog_name="credibly")
    except CrediblyError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except SystemExit as stop:
        # Typer gives a broken pipe the status 1, which here means that some fits failed.
        if isinstance(stop.__context__, BrokenPipeError):
            sys.exit(_BROKEN_PIPE)
        raise
    finally:
        gc.freeze()  # or the interpreter sweeps them all again as it exits


def _build() -> typer.Typer:
    # Plain help has no colour to leak into a pipe, and does not import Rich.
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_credibly)
    for command in COMMANDS:
        app.command()(with_shared_options(command))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"credibly {__version__}")
        raise typer.Exit


def _credibly(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Bayesian analysis of small data, with its numerical error stated.

    Run 'credibly COMMAND --help' for a command's options and an example.

    Exit status: 0 done, 1 some --by fits failed, 2 bad input or usage.
    """


def _fail(message: str) -> NoReturn:
    typer.echo(f"Error: {printable(' '.join(message.splitlines()))}", err=True)
    sys.exit(_BAD_INPUT)
