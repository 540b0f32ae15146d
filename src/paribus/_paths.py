"""Naming a file after users' text, and writing one so that a failure leaves the old one as it was."""

import errno
import os
import re
import shutil
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paribus._errors import InputError
from paribus._text import Text

_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(\.|$)")
_NAME_BYTES = 120  # of the 255 that file systems allow, so that two fit in a pair's name
_REASONS_IN_KOREAN = {
    errno.ENOENT: "그런 파일이나 폴더가 없습니다",
    errno.EACCES: "권한이 없거나 다른 프로그램이 쓰고 있습니다",
    errno.EPERM: "권한이 없습니다",
    errno.EISDIR: "파일이 아니라 폴더입니다",
    errno.ENOTDIR: "경로 중간에 폴더가 아닌 것이 있습니다",
    errno.ENAMETOOLONG: "이름이 너무 깁니다",
    errno.ENOSPC: "디스크가 가득 찼습니다",
    errno.EROFS: "읽기 전용 디스크입니다",
}


def os_reason(error: Exception) -> Text:
    """Why the system refused, for a message."""
    english = getattr(error, "strerror", None) or str(error)
    return Text(english, _REASONS_IN_KOREAN.get(getattr(error, "errno", 0), english))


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
            "Can't write {path!r}: {reason}. "
            "Name a file in a folder that exists, and close any program that has it open.",
            "{path!r} 파일을 쓸 수 없습니다: {reason}. "
            "있는 폴더 안의 파일을 지정하고, 그 파일을 열어 둔 프로그램은 닫으세요.",
            path=os.fspath(path),
            reason=os_reason(error),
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
