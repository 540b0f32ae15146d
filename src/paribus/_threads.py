"""How many threads the current task may use, and sharing work among them."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

ROWS_WORTH_THREADS = 30_000  # a shorter column is done before another thread has started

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


def in_threads(work: Callable[[Task], Result], tasks: Iterable[Task], is_worthwhile: bool = True) -> Iterable[Result]:
    """The tasks' results, in order. Few tasks are begun ahead, so memory is bounded and Ctrl-C is quick."""
    count = min(threads(), len(tasks)) if isinstance(tasks, Sized) else threads()
    if count <= 1 or not is_worthwhile:
        yield from map(work, tasks)
        return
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
