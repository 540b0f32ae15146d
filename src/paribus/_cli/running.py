"""Running a command, and turning however it ends into an exit status."""

import io
import os
import sys
import traceback
import warnings
from collections.abc import Sequence
from itertools import pairwise

import typer.main

from paribus._cli.app import CheckFailedError, UndecidedError, app
from paribus._cli.terminal import Terminal
from paribus._cli.usage import UsageError, complaint
from paribus._commands import command_line
from paribus._errors import ParibusError, ParibusWarning
from paribus._locales import languages
from paribus._paths import os_reason, own_inputs
from paribus._progress import BAR_LANGUAGE
from paribus._text import Language, Text

DONE, CHECK_FAILED, BAD_INPUT, CRASHED, UNDECIDED = 0, 1, 2, 3, 4
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports these signals

_CANT_WRITE = Text("Can't write the results: {reason}.")
_NO_MEMORY = Text("There is not enough memory. Use fewer rows or columns, or give --max-rows.")
_CRASH = Text("paribus itself failed. Please report the lines above, with the command that you ran.")


def run(arguments: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected results are UTF-8 whatever the system's code page, so that no name is lost.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    terminal = Terminal(_language_in(arguments))
    try:
        status = _status(arguments, terminal)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        status = PIPE_CLOSED
    except OSError as error:
        terminal.refuse(_CANT_WRITE.format(reason=os_reason(error)))
        status = BAD_INPUT
    else:
        return status
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try to flush again at exit
    return status


def _language_in(arguments: Sequence[str]) -> Language:
    """Read from the bare arguments, since an error may be that they can't be parsed."""
    words = [word for argument in arguments for word in argument.split("=", 1)]
    asked = [value for flag, value in pairwise(words) if flag == "--language" and value in languages()]
    return asked[-1] if asked else "en"


def _status(arguments: Sequence[str], terminal: Terminal) -> int:
    typed = command_line(["paribus", *arguments])
    before = BAR_LANGUAGE.set(terminal.language)
    try:
        with warnings.catch_warnings(), own_inputs():
            _show_warnings_as_notes(terminal)
            command = typer.main.get_command(app)
            status = command.main(list(arguments) or ["--help"], "paribus", standalone_mode=False, obj=typed)
    except UsageError as error:
        if terminal.language == "en":
            error.show()
        else:
            terminal.refuse(complaint(error))
        return BAD_INPUT
    except SystemExit as end:
        # Typer ends with 1 when a pipe closes, and that status is kept for a failed check.
        return PIPE_CLOSED if end.code == 1 else end.code if isinstance(end.code, int) else CRASHED
    except CheckFailedError:
        return CHECK_FAILED
    except UndecidedError:
        return UNDECIDED
    except ParibusError as error:
        terminal.refuse(error.text)
        return BAD_INPUT
    except MemoryError:
        terminal.refuse(_NO_MEMORY)
        return BAD_INPUT
    except Exception:
        traceback.print_exc()
        terminal.refuse(_CRASH)
        return CRASHED
    finally:
        BAR_LANGUAGE.reset(before)
    return status or DONE


def _show_warnings_as_notes(terminal: Terminal) -> None:
    """Each of our own, once. Those of other libraries are about code that the user didn't write."""

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if isinstance(message, ParibusWarning):
            terminal.note([message.text])

    warnings.simplefilter("ignore")
    warnings.simplefilter("always", ParibusWarning)
    warnings.showwarning = show
