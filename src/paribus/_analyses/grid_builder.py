"""Makes the sweep of each feature or pair that was asked for, as the `grid` keyword says."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np

from paribus._analyses.model_set import ModelSet
from paribus._analyses.options import MOST_POINTS, Entry, Options
from paribus._data.axis import Axis, Sweep
from paribus._data.column import UnusableColumnError
from paribus._data.cycles import CycleAxis, in_step
from paribus._data.grids import axis_at, default_axis, given_axis
from paribus._data.table import Table
from paribus._data.tails import TailedAxis, with_tails
from paribus._data.tally import Tally
from paribus._engines.predict import PredictEngine
from paribus._engines.steps import step_points
from paribus._errors import InputError, ModelError, warn
from paribus._models.structure import DeclinedError
from paribus._text import Text
from paribus._types import Floats, Name

MOST_CELLS = 1_000_000
_PAIR_POINTS = 20
_TRIED_ROWS = 4
_HUGE = 1e100  # a prediction whose square would soon overflow

AxisRule = Callable[[Name, Tally, int], Axis]


class GridBuilder:
    """Makes the axes of one call, and caches them."""

    def __init__(self, tally: Callable[[Name], Tally], model_set: ModelSet, probe: Table, options: Options) -> None:
        self._tally, self._model_set, self._probe, self._options = tally, model_set, probe, options
        self._axes: dict[tuple[Name, int], Axis] = {}
        self._defaults: dict[Axis, tuple[CycleAxis, int]] = {}  # with the most points

    def sweeps(
        self,
        entries: Sequence[Entry],
        skip: bool,
        rule: AxisRule = default_axis,
        size: int = 50,
    ) -> list[Sweep]:
        """A sweep for each entry. With `skip`, a column that can't be varied gets a warning instead of an error."""
        size = int(self._options.grid) if isinstance(self._options.grid, Integral) else size
        sweeps, problems = [], []
        for entry in entries:
            try:
                points = size if len(entry) == 1 else min(size, _PAIR_POINTS)
                sweeps.append(_checked(Sweep(tuple(self._axis(name, points, rule) for name in entry))))
            except UnusableColumnError as error:
                problems.append(error)
        if problems and not (skip and sweeps):
            raise problems[0]
        if not sweeps:
            raise InputError(Text("X must have a column to vary, but has none."))
        for problem in problems:
            warn(Text("Skipped a column. {problem}").format(problem=problem.text))
        return sweeps

    def tails(self, sweep: Sweep) -> TailedAxis | None:
        """For a curve on a default grid, that grid with points beyond its ends."""
        if len(sweep.axes) > 1 or sweep.axes[0] not in self._defaults:
            return None
        stepped, size = self._defaults[sweep.axes[0]]
        tailed = with_tails(stepped.axis, stepped.tally, size)
        if tailed is None or not tailed.are_strays.any():
            return tailed
        at_strays = self._tried(replace(tailed.axis, points=tailed.axis.points[tailed.are_strays]))
        return tailed if at_strays is not None and np.abs(at_strays).max() < _HUGE else tailed.without_strays()

    def notes(self, sweep: Sweep) -> list[Text]:
        """Any notes on the sweep's default grids."""
        return [note for axis in sweep.axes if axis in self._defaults and (note := self._defaults[axis][0].note)]

    def _tried(self, axis: Axis) -> Floats | None:
        """A few rows' mean prediction at each point, for every model and output; None if a model refuses one."""
        rows, sweeps = self._probe.slice(0, _TRIED_ROWS), [Sweep((replace(axis, has_missing=False),))]
        try:
            with np.errstate(all="ignore"):
                sums = [PredictEngine(one, sweeps).sums(rows, None)[0] for one in self._model_set.predictors]
        except ModelError:
            return None
        return np.hstack(sums) / len(rows)

    def _axis(self, name: Name, size: int, rule: AxisRule) -> Axis:
        if (name, size) not in self._axes:
            self._axes[name, size] = self._new_axis(name, self._tally(name), size, rule)
        return self._axes[name, size]

    def _new_axis(self, name: Name, tally: Tally, size: int, rule: AxisRule) -> Axis:
        if name in self._options.given_grids:
            return given_axis(name, tally, self._options.given_grids[name])
        if not isinstance(self._options.grid, str) or tally.has_levels or not len(tally.values):
            if rule is not default_axis:
                return rule(name, tally, size)
            stepped = in_step(default_axis(name, tally, size), tally, size, self._tried)
            self._defaults[stepped.axis] = stepped, size
            return stepped.axis
        try:
            points = [step_points(one, self._probe, name, tally).points for one in self._model_set.predictors]
        except DeclinedError as reason:
            raise InputError(
                f"grid='splits' needs a tree model that can be read, but {reason}. Use a number of points."
            ) from None
        return axis_at(name, tally, np.unique(np.concatenate(points)))


def _checked(sweep: Sweep) -> Sweep:
    size, most = np.prod([len(axis.points) for axis in sweep.axes]), MOST_POINTS if len(sweep.axes) == 1 else MOST_CELLS
    if size > most:
        raise InputError(
            Text("The grid of {names} has {size:,} points, past the limit of {most:,}. Use fewer.").format(
                names=" × ".join(map(repr, sweep.names)), size=size, most=most
            )
        )
    return sweep
