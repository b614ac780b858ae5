"""Output files, written whole or not at all."""

import contextlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from credibly.errors import DataError

PathName = str | os.PathLike[str]

CSV_SUFFIXES = (".csv",)
CHART_SUFFIXES = (".png", ".svg", ".pdf")
PAGE_SUFFIXES = (".html", ".htm")


def check_writable(path: PathName, suffixes: Sequence[str]) -> Path:
    """The file that writing to `path` would replace, once links are followed.

    Raises `DataError` if it cannot be written, or if the name lacks one of `suffixes`: a slip
    such as ``--report data.xlsx`` must not cost anyone a file.
    """
    target = Path(os.path.realpath(os.path.expanduser(path)))
    if Path(path).suffix.lower() not in suffixes:
        fault = f"its name must end in {' or '.join(suffixes)}"
    elif not target.parent.is_dir():
        fault = "its folder does not exist. Create the folder, or choose another"
    elif target.exists() and not target.is_file():
        fault = "it is not an ordinary file. Choose another name"
    elif not all(os.access(part, os.W_OK) for part in (target, target.parent) if part.exists()):
        fault = "it or its folder is read-only. Choose another place"
    else:
        return target
    raise DataError(f"Cannot write {os.fspath(path)}: {fault}.")


def write_atomically(target: Path, content: bytes) -> None:
    """Write to a path from `check_writable`. On any failure the old file stays as it was."""
    draft = target.with_name(f".credibly-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as stream:
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error
    finally:
        draft.unlink(missing_ok=True)
