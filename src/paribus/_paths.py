"""Naming a file after users' text, and writing one so that a failure leaves the old one as it was."""

import os
import re
import shutil
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paribus._errors import InputError

_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(\.|$)")
_NAME_BYTES = 120  # of the 255 that file systems allow, so that two fit in a pair's name


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which takes the place of `path` once it is whole."""
    target = Path(path).expanduser().resolve()
    scratch = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise InputError(
            f"Can't write {os.fspath(path)!r}: {error.strerror or error}. "
            "Name a file in a folder that exists, and close any program that has it open."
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
