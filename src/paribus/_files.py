"""Writing a file so that a failure leaves the old one as it was."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paribus._errors import InputError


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
