"""Compiling kernels with Numba. Importing this module doesn't import Numba."""

import hashlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts. There is no fast-math: NaN and infinity are data.
_FLAGS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_ready: set[Path] = set()  # the folders whose kernels have run in this process
_first_call = threading.Lock()


def step(function: Function) -> Function:
    """Compile a function into each kernel that calls it."""
    from numba.extending import register_jitable

    # `njit` would compile it again for each constant argument.
    return cast(Function, register_jitable(forceinline=True, **_FLAGS)(function))


def kernel(function: Function) -> Function:
    """Compile a function on its first call, or load it from the disk cache. It runs without the GIL."""
    import numba

    folder = Path(function.__code__.co_filename).parent
    # Numba notices changes to the kernel's own file only. Cache files are named after this, which covers its steps.
    function.__qualname__ += f"_{_fingerprint(folder)}"
    try:
        compiled = numba.njit(function, cache=True, **_FLAGS)
    except RuntimeError:  # no folder for the cache can be written to
        compiled = numba.njit(function, **_FLAGS)

    def call(*arguments: Any) -> Any:
        if not compiled.signatures:
            with _first_call, _announcing(folder not in _ready):
                compiled.compile(tuple(map(numba.typeof, arguments)))
                _ready.add(folder)
        return compiled(*arguments)

    call.__dict__["compiled"] = compiled
    return cast(Function, call)


@contextmanager
def _announcing(is_wanted: bool) -> Iterator[None]:
    """Say so if Numba starts compiling, which it doesn't for a kernel that it finds in the cache."""
    from numba.core import event

    lines = ["paribus: compiling its kernels, which takes a few seconds, the first time only."] * is_wanted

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
