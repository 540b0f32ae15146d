"""A progress bar, and a warning when the work will be slow."""

import sys
import time
from collections.abc import Callable
from contextvars import ContextVar
from types import TracebackType
from typing import TYPE_CHECKING, Self

from paribus._errors import warn
from paribus._text import Language, Text, join

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

BAR_LANGUAGE: ContextVar[Language] = ContextVar("BAR_LANGUAGE", default="en")
_QUIET_SECONDS = 1.0  # shorter work needs no bar
_SETTLING_SECONDS = 2.0
_SLOW_SECONDS, _SLOW_FALLBACK_SECONDS = 60.0, 15.0


class Progress:
    """A bar on standard error, and one warning with `advice` if the work is going to be slow.

    `fallback` says why the work takes the slow way, if it does. The warning then comes sooner, and for less.
    """

    def __init__(
        self,
        title: Text,
        total: float,
        show: bool | None,
        advice: Text | str | None = None,
        fallback: Callable[[], Text | None] = lambda: None,
    ) -> None:
        self._title, self._total, self._advice, self._fallback = title, total, advice, fallback
        self._show = _is_watched() if show is None else show
        self._start = time.monotonic()
        self._next_drawing = self._start + (0 if show else _QUIET_SECONDS)
        self._done = 0.0
        self._bar: Bar | None = None
        self._first: tuple[float, float] | None = None

    def advance(self, amount: float) -> None:
        self._done += amount
        now = time.monotonic()
        # The pace is taken after the first step, which may have paid for compiling.
        since, done_then = self._first or (self._start, 0.0)
        self._first = self._first or (now, self._done)
        left = (now - since) / max(self._done - done_then, 1e-300) * max(self._total - self._done, 0)
        if self._advice:
            why = self._fallback()
            # Where the model is only called, nothing is compiled, and even one step tells the pace.
            is_settled = now - self._start > _SETTLING_SECONDS if why else done_then and now - since > _SETTLING_SECONDS
            if is_settled and left > (_SLOW_FALLBACK_SECONDS if why else _SLOW_SECONDS):
                self._warn(left, join([why, self._advice]))
        if self._show and now >= self._next_drawing:
            self._bar = bar = self._bar or _started_bar(self._title, self._total)
            bar.update(bar.task_ids[0], completed=self._done, left=_left(_duration(left)), refresh=True)
            self._next_drawing = now + 0.2

    def _warn(self, left: float, advice: Text) -> None:
        self._clear()
        self._advice = None
        warn(
            Text("{title} will take about {left} more. {advice}").format(
                title=self._title, left=_duration(left), advice=advice
            )
        )

    def _clear(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._clear()


def _started_bar(title: Text, total: float) -> "Bar":
    from rich.console import Console
    from rich.progress import BarColumn
    from rich.progress import Progress as Bar

    # Rich's own display for notebooks needs ipywidgets.
    console = Console(stderr=True, force_terminal=True, force_interactive=True, force_jupyter=False)
    columns = ("{task.description}", BarColumn(24), "{task.percentage:3.0f}%, {task.fields[left]}")
    bar = Bar(
        *columns, console=console, transient=True, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
    )
    bar.start()
    bar.add_task(title.say(BAR_LANGUAGE.get()), total=total, left=_left("?"))
    return bar


def _left(duration: Text | str) -> str:
    return Text("{duration} left").format(duration=duration).say(BAR_LANGUAGE.get())


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def _duration(seconds: float) -> Text:
    if seconds < 90:
        return Text("{seconds:.0f} seconds").format(seconds=seconds)
    if seconds < 5400:
        return Text("{minutes:.0f} minutes").format(minutes=seconds / 60)
    return Text("{hours:,.1f} hours").format(hours=seconds / 3600)
