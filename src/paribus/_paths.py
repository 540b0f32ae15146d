"""Safe file names, and writing files so that no input is overwritten and no failure leaves half a file."""

import errno
import os
import re
import shutil
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from paribus._errors import InputError
from paribus._text import Text, verbatim

_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(\.|$)")
_NAME_BYTES = 120  # of the 255 that file systems allow, so that two fit in a pair's name
_OS_REASONS = {
    errno.ENOENT: Text("No such file or directory"),
    errno.EACCES: Text("Permission denied"),
    errno.EPERM: Text("Operation not permitted"),
    errno.EISDIR: Text("Is a directory"),
    errno.ENOTDIR: Text("Not a directory"),
    errno.ENAMETOOLONG: Text("File name too long"),
    errno.ENOSPC: Text("No space left on device"),
    errno.EROFS: Text("Read-only file system"),
}
DATA, MODEL = Text("data"), Text("model")
_REPLACES = Text("Writing {path!r} would replace the {what} file. Choose another name or folder.")
_JOINS = Text(
    "{path!r} is inside the {what} folder {folder!r}, all of whose files are read as one table. Write it elsewhere."
)

_inputs: dict[Path, Text] = {}  # each file or folder that was given to read, and what it holds


def os_reason(error: Exception) -> Text:
    """Why the system refused, for a message."""
    english = getattr(error, "strerror", None) or str(error)
    return _OS_REASONS.get(getattr(error, "errno", 0), verbatim(english)).with_english(english)


def protect(path: str | os.PathLike[str], what: Text) -> None:
    """Record an input, which `replacing` then refuses to write over."""
    _inputs[_real(path)] = what


@contextmanager
def own_inputs() -> Iterator[None]:
    """Protect a command's inputs only until it ends. Inputs of calls from Python stay protected."""
    before = dict(_inputs)
    try:
        yield
    finally:
        _inputs.clear()
        _inputs.update(before)


def check_not_input(path: str | os.PathLike[str]) -> None:
    """Refuse to write over an input, or into a folder that is one, under any name or through any link."""
    target = _real(path)
    places = {_identity(place): place for place in (target, *target.parents)}
    for source, what in list(_inputs.items()):
        if (identity := _identity(source)) and (place := places.get(identity)):
            if place.is_dir():
                raise InputError(_JOINS.format(path=os.fspath(path), what=what, folder=str(source)))
            raise InputError(_REPLACES.format(path=os.fspath(path), what=what))


def _real(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _identity(path: Path) -> object:
    """A key that is equal for all names of one file, or None if it doesn't exist. Some drives have no inodes."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return (status.st_dev, status.st_ino) if status.st_ino else path
    return None


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which takes the place of `path` once it is whole."""
    check_not_input(path)
    target = _real(path)
    _inputs.pop(target, None)  # an input of this name has since been moved away
    scratch = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise InputError(
            Text(
                "Can't write {path!r}: {reason}. "
                "Name a file in a folder that exists, and close any program that has it open."
            ).format(path=os.fspath(path), reason=os_reason(error))
        ) from error
    finally:
        if scratch.exists():
            scratch.unlink()


def safe_file_name(text: str, taken: set[str] | None = None) -> str:
    """A name, without a suffix, that is one ordinary file on Windows, macOS and Linux.

    Pass one `taken` set for a whole folder: it records each name, and a clash gets a number.
    """
    name = re.sub(r"[^\w()+.-]+", "_", unicodedata.normalize("NFKC", text))
    name = name.encode()[:_NAME_BYTES].decode(errors="ignore").strip("._-") or "chart"
    if _WINDOWS_DEVICE.match(name):
        name = "_" + name
    if taken is None:
        return name
    unique, number = name, 1
    while unique.casefold() in taken:
        number += 1
        unique = f"{name}-{number}"
    taken.add(unique.casefold())
    return unique
