"""How many threads the current task may use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


def threads() -> int:
    """How many threads the engines use: one for each core at hand, unless the environment asks for fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    settings = (os.environ.get(name, "").partition(",")[0].strip() for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"))
    asked = next((int(text) for text in settings if text.isdecimal() and int(text)), cores)
    return min(cores, asked, thread_limit() or cores)


def thread_limit() -> int | None:
    return _limit.get()


@contextmanager
def limit_threads(most: int) -> Iterator[None]:
    """Cap the engines' and the boosters' threads, for the calling thread."""
    token = _limit.set(max(most, 1))
    try:
        yield
    finally:
        _limit.reset(token)
