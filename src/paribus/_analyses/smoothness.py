"""Whether a model has a derivative along a numeric feature, found out from a few predictions.

Trees may hide in a function, a stack or a pipeline's bins, so the model's type can't tell.
"""

from enum import Enum
from functools import cached_property

import numpy as np

from paribus._data.new_values import set_to
from paribus._data.table import Table
from paribus._data.tally import Tally
from paribus._engines.predict import predict_rows
from paribus._errors import ModelError
from paribus._models.composition import leaves
from paribus._models.forest import Forest
from paribus._models.predictor import Predictor
from paribus._models.reading import read_parts
from paribus._models.structure import DeclinedError
from paribus._types import Floats, Name

PROBED_ROWS = 8
_POINTS, _PIECES = 7, 16
# On zooming in, a jump keeps more than this share of its size. A kink keeps 1/16, and the start of a square root 1/4.
_KEPT_BY_A_JUMP = 0.4


class Smoothness(Enum):
    SMOOTH = "smooth"
    STEPS = "steps"  # or no change at all in the rows that were tried
    LEVELS = "levels"  # whole numbers are read as names


class Prober:
    """Probes one model's smoothness on a few rows.

    Attributes:
        rounding: The relative error of the model's predictions.
    """

    def __init__(self, predictor: Predictor, rows: Table) -> None:
        self._predictor, self._rows = predictor, rows
        self.rounding = predictor.row_rounding(self._rows)[0]

    def smoothness(self, name: Name, tally: Tally, nudge: float, rounding: float) -> Smoothness:
        """Classify the model along a feature. `nudge` is the step over which a derivative would be taken."""
        points, is_whole = _spread_over(tally, nudge), bool((tally.values % 1 == 0).all())
        try:
            values = self._along(name, np.append(points, points + nudge / 10), self._rows)
        except ModelError:
            predict_rows(self._predictor, self._rows)  # raises if the fault is not this feature's
            if is_whole:
                return Smoothness.STEPS if self._predictor.adapter.counts_in_whole_numbers() else Smoothness.LEVELS
            raise
        at, beside = np.split(values, 2, axis=1)
        if np.abs(at - beside).max() > 1e-15 * np.abs(at).max():
            jumps = self._jumps(name, points, at, rounding) or self._jumps_in_gap(name, tally, rounding)
            return Smoothness.STEPS if jumps else Smoothness.SMOOTH
        if is_whole and (name in self._levels_of_trees or self._is_ignored_between(name, tally, at)):
            return Smoothness.LEVELS
        return Smoothness.STEPS

    def _along(self, name: Name, points: Floats, rows: Table) -> Floats:
        """The rows' predictions at these points, of shape (rows, points, outputs)."""
        repeated = rows.take(np.arange(len(rows)).repeat(len(points)))
        values = predict_rows(self._predictor, repeated, [set_to(name, np.tile(points, len(rows)))])
        return values.reshape(len(rows), len(points), -1)

    def _jumps(self, name: Name, points: Floats, values: Floats, rounding: float) -> bool:
        """Whether the curve has a jump. Zoom in where it most departs from the trend: a jump won't shrink."""
        rows, noise, sizes = self._rows, 20 * rounding * np.abs(values).max(), [np.inf]
        for zooms_left in reversed(range(7 if rounding < 1e-9 else 4)):
            widths, rises = np.diff(points)[:, None], np.diff(values, axis=1)
            excess = np.abs(rises - widths * np.median(rises / widths, axis=1, keepdims=True)).max(axis=2)
            excess *= rises.any(axis=2)  # a level piece may stand out, but holds no jump
            row, piece = np.unravel_index(excess.argmax(), excess.shape)
            sizes.append(excess[row, piece])
            if sizes[-1] <= noise or (len(sizes) > 2 and sizes[-1] < sizes[-2] / 100):
                return False
            rows, points = rows.take(np.array([row])), np.linspace(points[piece], points[piece + 1], _PIECES + 1)
            if not zooms_left or points[1] - points[0] <= rounding * abs(points[0]):
                break
            values = self._along(name, points, rows)
        return bool(sizes[-1] > _KEPT_BY_A_JUMP * sizes[-2])

    def _jumps_in_gap(self, name: Name, tally: Tally, rounding: float) -> bool:
        """Look for a jump inside the data's widest gap, where a tree's jump looks like its trend from outside."""
        values = tally.values.astype(float)
        if len(values) <= _PIECES or (gaps := np.diff(values)).max() < np.ptp(values) / 4:
            return False
        points = np.linspace(values[gaps.argmax()], values[gaps.argmax() + 1], _POINTS)
        return self._jumps(name, points, self._along(name, points, self._rows), rounding)

    def _is_ignored_between(self, name: Name, tally: Tally, between: Floats) -> bool:
        """Whether only whole numbers move the prediction, as when an encoder passes over unknown levels."""
        if (between != between[:, :1]).any():
            return False
        whole = tally.values[np.argsort(-tally.weights)[:3]].astype(float)
        below, at, above = np.split(self._along(name, np.add.outer([-0.01, 0, 0.01], whole).ravel(), self._rows), 3, 1)
        return bool(((below == above) & (at != above)).any())

    @cached_property
    def _levels_of_trees(self) -> set[Name]:
        """The features that trees split as levels. Predictions can't show it, as boosters truncate a level's number."""
        try:
            forests = [one for one in leaves(read_parts(self._predictor, self._rows)) if isinstance(one.core, Forest)]
        except (DeclinedError, ModelError):
            return set()
        columns = ((one.core, name, own) for one in forests for name, own in one.columns.items())
        return {name for forest, name, own in columns if any(map(forest.splits_on_levels, own))}


def _spread_over(tally: Tally, nudge: float) -> Floats:
    """Points among the data's values, but not on them: some trees split exactly there."""
    knots = np.unique(tally.quantiles(np.linspace(0.01, 0.99, _POINTS))).astype(float)
    if len(knots) < 2:
        knots = tally.values[[0, -1]] if len(tally.values) > 1 else knots + nudge * np.array([-100, 100])
    return np.asarray(np.interp(np.linspace(0.0137, 0.9771, _POINTS), np.linspace(0, 1, len(knots)), knots))
