"""How many threads the current task may use, sharing work among them, and forking beside them."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from importlib import import_module
from typing import Generic, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

ROWS_WORTH_THREADS = 30_000  # a shorter column is done before another thread has started

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)

compiling = threading.RLock()  # held while a kernel is compiled or loaded
_limiting = threading.Lock()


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


class Inheriting(Generic[Task, Result]):
    """Work for another thread or process, under the scikit-learn settings of the thread that made it."""

    def __init__(self, work: Callable[[Task], Result]) -> None:
        self._work = work
        self._settings: dict[str, object] = getattr(sys.modules.get("sklearn"), "get_config", dict)()

    def __call__(self, task: Task) -> Result:
        if not self._settings:
            return self._work(task)
        with import_module("sklearn").config_context(**self._settings):
            return self._work(task)


def in_threads(work: Callable[[Task], Result], tasks: Iterable[Task], is_worthwhile: bool = True) -> Iterable[Result]:
    """The tasks' results, in order. Few tasks are begun ahead, so memory is bounded and Ctrl-C is quick."""
    count = min(threads(), len(tasks)) if isinstance(tasks, Sized) else threads()
    if count <= 1 or not is_worthwhile:
        yield from map(work, tasks)
        return
    work = Inheriting(work)
    pool, begun = ThreadPoolExecutor(count, "paribus"), deque[Future[Result]]()
    try:
        for task in tasks:
            begun.append(pool.submit(work, task))
            if len(begun) > 2 * count:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def with_blas_in_threads(work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """`in_threads` for work that multiplies matrices. BLAS gets one thread meanwhile, or the two would collide."""
    # The limit holds for the whole process, so only one caller at a time may set it and put it back.
    if min(threads(), len(tasks)) <= 1 or not _limiting.acquire(blocking=False):
        return [*map(work, tasks)]
    try:
        with import_module("threadpoolctl").threadpool_limits(1, "blas"):
            return [*in_threads(work, tasks)]
    finally:
        _limiting.release()


def _own_modules() -> list[str]:
    return [name for name in list(sys.modules) if name.startswith(f"{__package__}.")]


def _before_fork() -> None:
    """Wait for other threads' compiling and imports. A forked child lacks those threads, and would wait for ever."""
    compiling.acquire()
    loaded: list[str] = []
    while loaded != (loaded := _own_modules()):
        for name in loaded:
            import_module(name)  # waits for a thread that is importing it


def _in_child() -> None:
    compiling.release()
    # Before Python 3.12, a cached property holds a lock of its class while it is computed.
    classes = (one for name in _own_modules() for one in vars(sys.modules[name]).values() if isinstance(one, type))
    for member in (member for one in classes for member in vars(one).values()):
        if isinstance(member, cached_property) and hasattr(member, "lock"):
            member.lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=compiling.release, after_in_child=_in_child)
