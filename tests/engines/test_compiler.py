"""Compiling once, caching, and running on threads."""

import os
import subprocess
import sys
import textwrap
import threading
import time

import pytest

from paribus._threads import in_threads, limit_threads, threads

KERNEL = """
from steps import twice
from paribus._engines.compiler import kernel

@kernel
def total(x):
    return twice(x) + 1
"""
STEP = """
from paribus._engines.compiler import inlined

@inlined
def twice(x):
    return {factor} * x
"""
PROGRAM = """
from toy import total
print(total(10))
"""


def run(folder, factor=2, program=PROGRAM, **settings):
    """The kernel's result in a new process, and how often that said that it was compiling."""
    for name, text in {"toy.py": KERNEL, "steps.py": STEP.format(factor=factor)}.items():
        if not (folder / name).exists() or (folder / name).read_text() != text:
            (folder / name).write_text(text)
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | settings
    done = subprocess.run(
        [sys.executable, "-B", "-c", textwrap.dedent(program)],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), done.stderr.count("compiling")


def test_a_kernel_compiles_once_and_again_when_a_step_changes(tmp_path):
    assert run(tmp_path) == ("21", 1)
    assert run(tmp_path) == ("21", 0)
    assert run(tmp_path, factor=3) == ("31", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache folder is moved as on Linux")
def test_an_install_that_cannot_be_written_to(tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even root
    assert run(tmp_path, XDG_CACHE_HOME=str(blocked), HOME=str(blocked)) == ("21", 1)
    assert run(tmp_path, XDG_CACHE_HOME=str(tmp_path / "home")) == ("21", 1)
    assert run(tmp_path, XDG_CACHE_HOME=str(tmp_path / "home")) == ("21", 0)


DAMAGING = """
import importlib, pathlib, toy
from unittest import mock

def again():
    print(importlib.reload(toy).total(10), sum(toy.total.compiled.stats.cache_hits.values()), end="; ")

again()
for ending, spoil in [
    ("nbi", lambda data: data[:30]),
    ("nbc", lambda data: data[:-99]),
    ("nbc", lambda data: data[:900] + bytes(500) + data[1400:]),
]:
    (path,) = pathlib.Path("__pycache__").glob(f"*.{ending}")
    path.write_bytes(spoil(path.read_bytes()))
    again()
    again()
path.write_bytes(b"")
with mock.patch("pathlib.Path.unlink", side_effect=PermissionError):
    again()
with mock.patch("os.replace", side_effect=OSError("the disk is full")):
    again()
"""
FORKING = """
import functools, os, signal, threading, time, toy
from numba.core import event
from paribus._engines import compiler

class Prepared:
    @functools.cached_property
    def total(self):
        try:
            return toy.total(10)
        finally:
            time.sleep(0.3)

class Watcher(event.Listener):
    def on_start(self, _):
        begun.set()

    def on_end(self, _):
        pass

compiler.Prepared, begun = Prepared, threading.Event()
event.register("numba:compile", Watcher())
threading.Thread(target=lambda: Prepared().total).start()
begun.wait()
if not os.fork():
    signal.alarm(60)
    os._exit(Prepared().total)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


def test_a_damaged_cache_costs_one_compilation(tmp_path):
    assert run(tmp_path, program=DAMAGING)[0] == "21 0; " + "21 0; 21 1; " * 3 + "21 0; 21 0;"


@pytest.mark.skipif(sys.platform != "linux", reason="forking beside threads is usual on Linux only")
def test_a_child_that_is_forked_during_a_compilation_finishes(tmp_path):
    assert run(tmp_path, program=FORKING)[0] == "21"


def test_each_tree_kernel_has_one_signature():
    from tree_models import fitted

    import paribus
    from paribus._engines.trees import bitsets, descent, exponential, leaves

    for name in ("forest", "lightgbm binary", "xgboost levels", "catboost levels", "tree of one leaf"):
        model, frame = fitted(name)
        many = frame.sample(5000, replace=True, random_state=0)
        for weights in (None, many["same"].to_numpy()):
            paribus.partial_dependence(model, many, ["a", ("b", "c")], grid=4, weights=weights, method="exact")
    counting = bitsets.fill_bitsets, bitsets.run_program
    for kernel in (*counting, descent.descend, leaves.integrate, exponential.sum_through_link):
        assert len(kernel.compiled.signatures) == 1


def test_results_come_in_order():
    def work(task):
        time.sleep(0.002 * (task % 3))
        return task * task

    assert list(in_threads(work, range(20))) == [task * task for task in range(20)]


def test_threads_have_the_callers_scikit_learn_settings(monkeypatch):
    import sklearn

    monkeypatch.setattr("paribus._threads.threads", lambda: 2)
    with sklearn.config_context(transform_output="pandas"):
        assert set(in_threads(lambda _: sklearn.get_config()["transform_output"], range(4))) == {"pandas"}


def test_one_thread_is_the_callers_own():
    with limit_threads(1):
        assert set(in_threads(lambda _: threading.get_ident(), range(5))) == {threading.get_ident()}


def test_an_interruption_leaves_the_other_tasks_undone():
    begun = []

    def work(task):
        begun.append(task)
        if task == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(in_threads(work, range(10_000)))
    assert len(begun) <= 5 + 2 * threads()


def test_threads_follow_the_environment(monkeypatch):
    for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    cores = threads()
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert threads() == 1
    monkeypatch.setenv("NUMBA_NUM_THREADS", "9999")
    assert threads() == cores
