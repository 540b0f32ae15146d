"""Measuring and printing, for every benchmark."""

import resource
import threading
import time
import tracemalloc

import numpy as np
import psutil


def fastest(call, repeats=3):
    """The least wall-clock time of a few calls, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def by_turns(calls, repeats=5):
    """Each call's median time. They take turns, so that a busy moment of the machine slows all of them."""
    return np.median([[fastest(call, 1) for call in calls] for _ in range(repeats)], axis=0)


def processor_seconds():
    """Those used so far by the processes that this one has started."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def peak_megabytes(call):
    """The larger of two rises: resident memory, which hides freed pages that are used again, and what Python and
    NumPy allocate, which leaves out other libraries.
    """
    process, done = psutil.Process(), threading.Event()
    readings = [process.memory_info().rss]

    def watch():
        while not done.wait(0.002):
            readings.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    tracemalloc.start()
    try:
        call()
        allocated = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        done.set()
        watcher.join()
    return max(max(readings) - readings[0], allocated) / 1e6


def print_table(title, header, rows):
    """A Markdown table, ready for the docs."""
    print(f"\n## {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
