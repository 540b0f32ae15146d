"""Running a command, and turning however it ends into an exit status."""

import io
import os
import shlex
import sys
import traceback
import warnings
from collections.abc import Sequence

import typer.main

from paribus._cli.app import CheckFailedError, app
from paribus._cli.terminal import in_flags, tell
from paribus._errors import ParibusError, ParibusWarning

DONE, CHECK_FAILED, BAD_INPUT, CRASHED = 0, 1, 2, 3
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports these signals


def run(arguments: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected results are UTF-8 whatever the system's code page, so that no name is lost.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        status = _status(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        status = PIPE_CLOSED
    except OSError as error:
        tell(f"Error: Can't write the results: {error.strerror}.")
        status = BAD_INPUT
    else:
        return status
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try to flush again at exit
    return status


def _status(arguments: Sequence[str]) -> int:
    typed = shlex.join(["paribus", *arguments])
    try:
        with warnings.catch_warnings():
            _show_warnings_as_notes()
            typer.main.get_command(app).main(list(arguments) or ["--help"], prog_name="paribus", obj=typed)
    except SystemExit as end:
        # Typer ends with 1 when a pipe closes, and that status is kept for a failed check.
        return PIPE_CLOSED if end.code == 1 else end.code if isinstance(end.code, int) else CRASHED
    except CheckFailedError:
        return CHECK_FAILED
    except ParibusError as error:
        tell(f"Error: {in_flags(str(error))}")
        return BAD_INPUT
    except MemoryError:
        tell("Error: There is not enough memory. Use fewer rows or columns, or give --max-rows.")
        return BAD_INPUT
    except Exception:
        traceback.print_exc()
        tell("Error: paribus itself failed. Please report the lines above, with the command that you ran.")
        return CRASHED
    return DONE


def _show_warnings_as_notes() -> None:
    """Each of our own, once. Those of other libraries are about code that the user didn't write."""
    shown = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            tell(f"Note: {in_flags(str(message))}")

    warnings.simplefilter("ignore")
    warnings.simplefilter("always", ParibusWarning)
    warnings.showwarning = show
