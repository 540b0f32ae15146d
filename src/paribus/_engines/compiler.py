"""Compiling kernels with Numba. Importing this module doesn't import Numba."""

import gc
import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar, cast

from paribus._threads import compiling

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts. There is no fast-math: NaN and infinity are data.
_FLAGS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_ready: set[Path] = set()  # the folders whose kernels have run in this process


def inlined(function: Function) -> Function:
    """Compile a function into each kernel that calls it."""
    from numba.extending import register_jitable

    from paribus._engines.inline_compiler import InlineCompiler

    # `njit` would compile it again for each constant argument.
    return cast(Function, register_jitable(forceinline=True, pipeline_class=InlineCompiler, **_FLAGS)(function))


def kernel(function: Function) -> Function:
    """Compile a function on its first call, or load it from the disk cache. It runs without the GIL."""
    return cast(Function, _Kernel(function))


class _Kernel:
    def __init__(self, function: Any) -> None:
        import numba

        self._folder = Path(function.__code__.co_filename).parent
        # Numba notices changes to the kernel's own file only. This names its cache files after the whole folder.
        function.__qualname__ += f"_{_fingerprint(self._folder)}"
        self._name, self._uncached = function.__qualname__, numba.njit(function, **_FLAGS)
        try:
            self.compiled = numba.njit(function, cache=True, **_FLAGS)
        except RuntimeError:  # no folder for the cache can be written to
            self.compiled = self._uncached

    def __call__(self, *arguments: Any) -> Any:
        if not self.compiled.overloads:
            import numba

            with compiling, _without_collecting(), _announcing(self._folder not in _ready):
                self._compile(tuple(map(numba.typeof, arguments)))
                _ready.add(self._folder)
        return self.compiled(*arguments)

    def _compile(self, signature: Any) -> None:
        if self.compiled is not self._uncached and not self.compiled.overloads:
            # Numba passes on whatever reading or writing its files raises. A kernel's own fault recurs below.
            with suppress(Exception), _checked_files(Path(self.compiled.stats.cache_path), self._name):
                self.compiled.compile(signature)
        if not self.compiled.overloads:
            self.compiled = self._uncached
            self.compiled.compile(signature)


@contextmanager
def _checked_files(folder: Path, name: str) -> Iterator[None]:
    """Remove a kernel's cache files unless they are as they were written. Numba would run damaged machine code."""
    seal = folder / f"{name}.sha256"

    def files() -> list[Path]:
        return sorted(folder.glob(f"*.{name}-*.nb[ic]"))

    def digest() -> bytes:
        return hashlib.sha256(b"".join(path.read_bytes() for path in files())).digest()

    sealed = seal.read_bytes() if seal.exists() else None
    if sealed != digest():
        for path in files():
            path.unlink(missing_ok=True)
    yield
    if sealed != (written := digest()):
        seal.write_bytes(written)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Compiling makes so many objects that Python would search all of its memory for cycles again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def _announcing(is_wanted: bool) -> Iterator[None]:
    """Say so if Numba starts compiling, which it doesn't for a kernel that it finds in the cache."""
    from numba.core import event

    lines = ["paribus: compiling its kernels, which takes a few seconds, the first time only."] if is_wanted else []

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            if lines:
                print(lines.pop(), file=sys.stderr, flush=True)

        def on_end(self, _: Any) -> None:
            """Nothing is left to say."""

    with event.install_listener("numba:compile", Announcer()):
        yield


@cache
def _fingerprint(folder: Path) -> str:
    """Changes with anything that the machine code of a folder's kernels depends on."""
    digest = hashlib.sha256(f"{sys.version} {metadata.version('numba')} {_FLAGS}".encode())
    for path in sorted(folder.glob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
