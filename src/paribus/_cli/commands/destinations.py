"""Refusing a file that can't or mustn't be written, before the work that would fill it."""

import os
from collections.abc import Sequence
from pathlib import Path

from paribus._cli.request import Request
from paribus._errors import InputError


def check_file(flag: str, path: Path | None, suffixes: Sequence[str], request: Request | None = None) -> None:
    if path is None:
        return
    place = _resolved(flag, path)
    for what, source in [("data", request.data), *(("model", one) for one in request.model)] if request else ():
        if os.path.exists(place) and _is_same(place, source.expanduser()):
            raise InputError(f"{flag} {str(path)!r} would replace the {what} file. Choose another name.")
    if os.path.exists(place) and not place.is_file():
        raise InputError(f"{flag} takes a file, and {str(path)!r} is a folder or a device. Add a file name.")
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{flag} takes a name that ends in {' or '.join(suffixes)}, not {path.name!r}.")
    if not os.path.isdir(place.parent):
        raise InputError(f"{flag} {str(path)!r} is in a folder that doesn't exist. Make it, or choose another.")
    _check_writable(flag, path, place.parent)


def check_folder(flag: str, path: Path) -> None:
    """The folder need not exist yet."""
    place = _resolved(flag, path)
    existing = next(one for one in (place, *place.parents) if os.path.exists(one))
    if not existing.is_dir():
        raise InputError(f"{flag} takes a folder, and {str(existing)!r} is a file. Choose another name.")
    _check_writable(flag, path, existing)


def _resolved(flag: str, path: Path) -> Path:
    try:
        place = path.expanduser().resolve()
        place.stat()
    except (FileNotFoundError, NotADirectoryError):
        pass
    except (OSError, RuntimeError) as error:
        raise InputError(f"{flag} can't use {str(path)!r}: {getattr(error, 'strerror', error)}.") from error
    return place


def _is_same(place: Path, source: Path) -> bool:
    return os.path.exists(source) and place.samefile(source)


def _check_writable(flag: str, path: Path, folder: Path) -> None:
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"{flag} {str(path)!r} is in a folder that you may not write to. Choose another.")
