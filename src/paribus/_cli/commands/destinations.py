"""Refusing a file that can't or mustn't be written, before the work that would fill it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from paribus._cli.request import Request
from paribus._errors import InputError
from paribus._paths import DATA, MODEL, check_not_input, os_reason, protect
from paribus._text import Text, join


def check_file(flag: str, path: Path | None, suffixes: Sequence[str], request: Request | None = None) -> None:
    """The inputs of `request` are protected from here on, though they are not yet read."""
    for source, what in [(request.data, DATA), *((one, MODEL) for one in request.model)] if request else ():
        protect(source, what)
    if path is None:
        return
    place = _resolved(flag, path)
    with _under(flag):
        check_not_input(path)
    if os.path.exists(place) and not place.is_file():
        raise InputError(
            Text("{flag} takes a file, and {path!r} is a folder or a device. Add a file name.").format(
                flag=flag, path=str(path)
            )
        )
    if path.suffix.lower() not in suffixes:
        raise InputError(
            Text("{flag} takes a name that ends in {suffixes}, not {file!r}.").format(
                flag=flag, suffixes=join(suffixes, Text(" or ", "choices")), file=path.name
            )
        )
    if not os.path.isdir(place.parent):
        raise InputError(
            Text("{flag} {path!r} is in a folder that doesn't exist. Make it, or choose another.").format(
                flag=flag, path=str(path)
            )
        )
    _check_writable(flag, path, place.parent)


def check_folder(flag: str, path: Path, names: Sequence[str], suffix: str) -> None:
    """The folder need not exist yet. It will get files with these names, and others with this suffix."""
    place = _resolved(flag, path)
    existing = next(one for one in (place, *place.parents) if os.path.exists(one))
    if not existing.is_dir():
        raise InputError(
            Text("{flag} takes a folder, and {path!r} is a file. Choose another name.").format(
                flag=flag, path=str(existing)
            )
        )
    _check_writable(flag, path, existing)
    with _under(flag):
        for name in (*names, *(file.name for file in place.glob(f"*{suffix}"))):
            check_not_input(path / name)


@contextmanager
def _under(flag: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(join([flag, error.text], ": ")) from None


def _resolved(flag: str, path: Path) -> Path:
    try:
        place = path.expanduser().resolve()
        place.stat()
    except (FileNotFoundError, NotADirectoryError):
        pass
    except (OSError, RuntimeError) as error:
        raise InputError(
            Text("{flag} can't use {path!r}: {reason}.").format(flag=flag, path=str(path), reason=os_reason(error))
        ) from error
    return place


def _check_writable(flag: str, path: Path, folder: Path) -> None:
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(
            Text("{flag} {path!r} is in a folder that you may not write to. Choose another.").format(
                flag=flag, path=str(path)
            )
        )
