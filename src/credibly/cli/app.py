"""The list of commands, and how a run ends."""

import gc
import io
import os
import sys
from typing import NoReturn

import click

from credibly._version import __version__
from credibly.cli.compare import compare
from credibly.cli.demo import demo
from credibly.cli.dose import dose
from credibly.cli.mean import mean
from credibly.errors import CrediblyError
from credibly.text.layout import printable

# Each file imports its analysis inside the function, so that no command pays for another.
COMMANDS = [demo, mean, compare, dose]

_RARELY = 50_000  # allocations between collections
_BAD_INPUT = 2
# What a shell reports for a process ended by SIGINT, and by SIGPIPE.
_INTERRUPTED, _BROKEN_PIPE = 130, 141


def main() -> None:
    """Run the command in ``sys.argv``, and exit."""
    # A run is mostly imports. Sweeping their objects for cycles, and starting threads for linear
    # algebra that is all small, would add a quarter to it.
    gc.set_threshold(_RARELY)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label that the terminal cannot encode must not cost the user the answer.
        sys.stdout.reconfigure(errors="backslashreplace")
    for command in COMMANDS:
        _credibly.add_command(command)
    try:
        _credibly(prog_name="credibly", windows_expand_args=False)
    finally:
        gc.freeze()  # or the interpreter sweeps them all again as it exits


class _Commands(click.Group):
    """Click would end on Ctrl-C or a closed pipe with 1, which here means that some fits failed."""

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(_INTERRUPTED)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the last flush
            sys.exit(_BROKEN_PIPE)
        except CrediblyError as error:
            _fail(str(error))
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="credibly %(version)s", help="Show the version.")
def _credibly() -> None:
    """Bayesian analysis of small data, with its numerical error stated.

    Run 'credibly COMMAND --help' for a command's options and an example.

    Exit status: 0 done, 1 some --by fits failed, 2 bad input or usage.
    """


def _fail(message: str) -> NoReturn:
    click.echo(f"Error: {printable(' '.join(message.splitlines()))}", err=True)
    sys.exit(_BAD_INPUT)
