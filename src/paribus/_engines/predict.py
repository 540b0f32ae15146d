"""The definition: copy the rows, set the feature, predict."""

from collections.abc import Iterator, Sequence

import numpy as np

from paribus._data.axis import Sweep
from paribus._data.excerpt import in_context
from paribus._data.repeats import Repeats
from paribus._data.table import Changes, Table
from paribus._engines.protocol import Advance, unwatched
from paribus._errors import ModelError
from paribus._models.predictor import Predictor
from paribus._text import Either, Text, join
from paribus._types import Floats, Ints

_BATCH_BYTES = 2**25


class PredictEngine:
    name, is_quick = "predict", False

    def __init__(self, predictor: Predictor, sweeps: Sequence[Sweep], why: Text | None = None) -> None:
        """`why` no exact engine took the model, as a clause; None if none was asked to."""
        self.predictor, self.sweeps, self.why = predictor, sweeps, why

    def sums(self, rows: Table, weights: Floats | None, advance: Advance = unwatched) -> list[Floats]:
        weights = np.ones(len(rows)) if weights is None else weights
        repeats, all_cells = self._repeats(rows), sum(sweep.n_cells for sweep in self.sweeps)
        totals = []
        for sweep in self.sweeps:
            distinct, copy_of = repeats.outside(sweep.names)
            merged = weights if copy_of is None else np.bincount(copy_of, weights)
            total = None
            for members, cells, values in self._batches(rows, distinct, sweep):
                total = np.zeros((sweep.n_cells, values.shape[2])) if total is None else total
                # Pairwise sums round alike in every cell, so that a flat curve is exactly flat.
                total[cells] += np.multiply(values.transpose(0, 2, 1), merged[members], order="C").sum(axis=2)
                advance(len(rows) * values.shape[0] * values.shape[1] / (all_cells * len(distinct)))
            assert total is not None
            totals.append(total)
        return totals

    def row_values(self, rows: Table) -> list[Floats]:
        repeats, results = self._repeats(rows), []
        for sweep in self.sweeps:
            distinct, copy_of = repeats.outside(sweep.names)
            result = None
            for members, cells, values in self._batches(rows, distinct, sweep):
                result = np.empty((len(distinct), sweep.n_cells, values.shape[2])) if result is None else result
                result[members, cells] = values.transpose(1, 0, 2)
            assert result is not None
            results.append(result if copy_of is None else result[copy_of])
        return results

    def _repeats(self, rows: Table) -> Repeats:
        return Repeats(rows, self.predictor.behaviour.is_ordinary)

    def _batches(self, rows: Table, chosen: Ints, sweep: Sweep) -> Iterator[tuple[slice, slice, Floats]]:
        """Slices of the chosen rows and of the cells, with their values, of shape (cells, rows, outputs)."""
        if self.predictor.behaviour.mixes_rows:
            return self._cell_by_cell(rows, sweep)
        return self._stacked(rows, chosen, sweep)

    def _cell_by_cell(self, rows: Table, sweep: Sweep) -> Iterator[tuple[slice, slice, Floats]]:
        whole, places = in_context(rows)
        everyone = np.arange(len(whole))
        for cell, point in enumerate(zip(*sweep.positions, strict=True)):
            changes = [(axis, np.full(len(whole), at)) for axis, at in zip(sweep.axes, point, strict=True)]
            values = predict_changed(self.predictor, whole, everyone, changes, places)
            yield slice(None), slice(cell, cell + 1), values[None]

    def _stacked(self, rows: Table, chosen: Ints, sweep: Sweep) -> Iterator[tuple[slice, slice, Floats]]:
        size, positions = batch_rows(self.predictor, rows), sweep.positions
        for members in _even_slices(len(chosen), size):
            batch = chosen[members]
            for cells in _even_slices(sweep.n_cells, max(size // len(batch), 1)):
                changes = [(axis, at[cells].repeat(len(batch))) for axis, at in zip(sweep.axes, positions, strict=True)]
                count = cells.stop - cells.start
                values = predict_changed(self.predictor, rows, np.tile(batch, count), changes)
                yield members, cells, values.reshape(count, len(batch), -1)


def batch_rows(predictor: Predictor, rows: Table) -> int:
    if predictor.behaviour.mixes_rows:
        return len(rows)
    return max(min(predictor.adapter.batch_rows, _BATCH_BYTES // rows.row_bytes), 1)


def predict_rows(predictor: Predictor, rows: Table, changes: Changes = ()) -> Floats:
    """Each row's prediction, after any changes of its own, in batches of bounded size."""
    everyone, batches = np.arange(len(rows)), _even_slices(len(rows), batch_rows(predictor, rows))
    return np.concatenate(
        [predict_changed(predictor, rows, everyone[b], [(axis, at[b]) for axis, at in changes]) for b in batches]
    )


def predict_changed(
    predictor: Predictor, rows: Table, chosen: Ints, changes: Changes, wanted: Ints | slice = np.s_[:]
) -> Floats:
    """Finite predictions for the changed rows, or an error that names the grid point at fault."""
    try:
        values = predictor.predict(rows.take(chosen, changes))[wanted]
    except ModelError as error:
        culprit = _first_failure(predictor, rows, chosen, changes)
        raise ModelError(join([_where(changes, culprit), error.text], "")) from (error.__cause__ or error)
    if np.isfinite(values).all():
        return values
    row, output = np.argwhere(~np.isfinite(values))[0]
    what = "NaN" if np.isnan(values[row, output]) else Text("infinity")
    raise ModelError(
        Text(
            "{where}The model returned {what}, which can't be averaged. "
            "Drop the rows that it can't predict, such as those with missing values{or_grid}."
        ).format(where=_where(changes, row), what=what, or_grid=Either(", or give a `grid` that it can", ""))
    )


def _first_failure(predictor: Predictor, rows: Table, chosen: Ints, changes: Changes) -> int:
    """Narrow a failing batch down to a row, by halves."""
    start, stop = 0, len(chosen)
    while changes and any(at[start:stop].min() != at[start:stop].max() for _, at in changes):
        middle = (start + stop) // 2
        try:
            predictor.predict(rows.take(chosen[start:middle], [(axis, at[start:middle]) for axis, at in changes]))
            start = middle
        except ModelError:
            stop = middle
    return start


def _where(changes: Changes, row: int) -> Text | str:
    points = [axis.describe(at[row]) for axis, at in changes]
    at = Text("At {points}: ")
    return at.format(points=join(points, Text(" and ", "conditions"))) if changes else ""


def _even_slices(count: int, most: int) -> list[slice]:
    pieces = -(-count // most)
    return [slice(count * i // pieces, count * (i + 1) // pieces) for i in range(pieces)]
