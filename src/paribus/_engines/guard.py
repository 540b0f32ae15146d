"""Checking an exact engine against the model's own predictions, and falling back on them."""

from collections.abc import Sequence

import numpy as np

from paribus._data.axis import Sweep
from paribus._data.table import Table
from paribus._engines.predict import PredictEngine
from paribus._engines.protocol import Advance, Engine, unwatched
from paribus._errors import ModelError
from paribus._models.predictor import Predictor
from paribus._models.structure import DeclinedError
from paribus._text import Text
from paribus._types import Floats, Ints

_ROWS, _SWEEPS, _CELLS = 10, 20, 40  # how many of each the comparison takes, in all
_FLOAT32_ROUNDING = 1e-6
_FAR_LARGER = 100


class GuardedEngine:
    """An exact engine that leaves to the model any rows that it can't do. The model's answer or error then stands."""

    def __init__(self, exact: Engine, fallback: PredictEngine) -> None:
        self.exact, self.fallback, self.name, self.sweeps = exact, fallback, exact.name, exact.sweeps
        self.is_quick = exact.is_quick

    def sums(self, rows: Table, weights: Floats | None, advance: Advance = unwatched) -> list[Floats]:
        reported = 0.0

        def watch(done: float) -> None:
            nonlocal reported
            reported += done
            advance(done)

        # An engine's own arithmetic would round away weights near the least float. A power of two changes no digit.
        power = 0 if weights is None else int(np.frexp(weights.max(initial=0))[1])
        try:
            with np.errstate(all="ignore"):
                sums = self.exact.sums(rows, None if weights is None else np.ldexp(weights, -power), watch)
                return [np.ldexp(own, power) for own in sums]
        except (ModelError, DeclinedError):
            share = 1 - reported / len(rows)
        return self.fallback.sums(rows, weights, lambda done: advance(done * share))

    def row_values(self, rows: Table) -> list[Floats]:
        try:
            with np.errstate(all="ignore"):
                return self.exact.row_values(rows)
        except (ModelError, DeclinedError):
            pass
        return self.fallback.row_values(rows)


def compare_with_model(engine: Engine, predictor: Predictor, probe: Table, adds_in_float32: bool) -> None:
    """Decline unless a few rows' mean at a few cells is the model's own, to its rounding."""
    if not engine.sweeps:
        return
    rows = probe.take(_evenly_spaced(len(probe), _ROWS))
    chosen = _evenly_spaced(len(engine.sweeps), _SWEEPS)
    cells = {index: _some_cells(engine.sweeps[index], _CELLS // len(chosen), index) for index in chosen.tolist()}
    tables = [_at_cells(rows, engine.sweeps[index], own) for index, own in cells.items()]
    values = _predict_all(predictor, tables)
    if not np.isfinite(values).all():
        raise DeclinedError(Text("it predicts NaN or infinity"))
    expected = values.reshape(-1, len(rows), values.shape[1]).mean(axis=1)
    sums = engine.sums(rows, None)
    found = np.concatenate([sums[index][own] for index, own in cells.items()]) / len(rows)
    if found.shape != expected.shape:
        raise DeclinedError(
            Text("it gives {count} outputs, and its structure {found}").format(
                count=expected.shape[1], found=found.shape[1]
            )
        )
    by_cell = values.reshape(len(expected), len(rows), -1)
    gap, size = np.abs(found - expected), _near_each(np.abs(by_cell).max(axis=1))
    spread = np.minimum(np.ptp(values, axis=0), _near_each(2 * np.abs(by_cell - np.median(values, axis=0)).max(axis=1)))
    # A probability near 0 may have been taken from one near 1, and has that one's rounding.
    size = np.maximum(size, predictor.adapter.gives == "probability")
    if (gap <= 1e-6 * spread + 1e-11 * size).all():
        return
    _, rounding = predictor.spread_and_rounding(
        rows, np.ones(len(rows))
    )  # far greater for a model that adds in float32
    if adds_in_float32:  # which a wrapper's float64 results don't show
        rounding = np.maximum(rounding, _FLOAT32_ROUNDING * size)
    if not (gap <= 1e-6 * spread + 50 * rounding).all():
        raise DeclinedError(
            Text("its own predictions differ from those of its structure, by up to {most:.3g}").format(most=gap.max())
        )


def _near_each(sizes: Floats) -> Floats:
    """Each cell's scale for the tolerance: the largest size, capped so that one outlier can't loosen them all."""
    return np.asarray(np.minimum(sizes.max(axis=0), _FAR_LARGER * np.maximum(sizes, np.median(sizes, axis=0))))


def _evenly_spaced(count: int, most: int) -> Ints:
    return np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(np.int64))


def _some_cells(sweep: Sweep, count: int, seed: int) -> Ints:
    """The last cell, where a missing value is, and others at random."""
    others = np.random.default_rng(seed).integers(sweep.n_cells, size=count - 1)
    return np.unique(np.append(others, sweep.n_cells - 1))


def _at_cells(rows: Table, sweep: Sweep, cells: Ints) -> Table:
    changes = [(axis, at[cells].repeat(len(rows))) for axis, at in zip(sweep.axes, sweep.positions, strict=True)]
    return rows.take(np.tile(np.arange(len(rows)), len(cells)), changes)


def _predict_all(predictor: Predictor, tables: Sequence[Table]) -> Floats:
    """In one call if possible, since a call on a few rows is nearly all overhead."""
    try:
        tables = [tables[0].append(tables[1:])]
    except Exception:  # a grid widened a column's type, and this kind of table won't mix the two
        return np.concatenate([predictor.predict(table) for table in tables])
    return predictor.predict(tables[0])
