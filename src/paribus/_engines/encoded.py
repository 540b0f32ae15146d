"""What the exact engines share: rows and grids as the matrices that a model's core takes."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from paribus._data.axis import Axis, Sweep
from paribus._data.table import Table
from paribus._engines.protocol import Finisher
from paribus._errors import ModelError
from paribus._models.structure import Structure, as_dense
from paribus._text import Text
from paribus._types import Array, Floats, Ints, Name

_MOST_ENCODED = 2**22  # numbers in one matrix
_MOST_SHARING, _MOST_SHARED_POSITIONS = 64, 512  # axes in one table, and the size of each
_NO_COLUMNS: Ints = np.zeros(0, np.int64)


def columns_of(structure: Structure[Any], names: Sequence[Name]) -> Ints:
    """The matrix columns of these features, one feature after another. One that the model ignores has none."""
    return np.concatenate([structure.columns.get(name, _NO_COLUMNS) for name in names])


def encode_axis(structure: Structure[Any], probe: Table, axis: Axis) -> Floats:
    """The feature's matrix columns at each position, of shape (positions, columns).

    Raises `ModelError` if the model refuses a position, even of a feature that it then ignores.
    """
    return _encode_together(structure, probe, [axis])[axis]


def encode_axes(structure: Structure[Any], probe: Table, sweeps: Sequence[Sweep]) -> dict[Axis, Floats]:
    """`encode_axis` for each axis of the sweeps. Columns are encoded apart, so one table can carry many axes."""
    alone: list[list[Axis]] = []
    shared: list[dict[Name, Axis]] = []
    for axis in dict.fromkeys(axis for sweep in sweeps for axis in sweep.axes):
        # Fractions in a column of whole numbers may change the type in which the other columns are handled.
        if axis.size > _MOST_SHARED_POSITIONS or axis.kind != probe.column(axis.name).kind:
            alone.append([axis])
        elif room := [axes for axes in shared if axis.name not in axes and len(axes) < _MOST_SHARING]:
            room[0][axis.name] = axis
        else:
            shared.append({axis.name: axis})
    batches = [*alone, *(list(axes.values()) for axes in shared)]
    return {axis: grid for axes in batches for axis, grid in _encode_together(structure, probe, axes).items()}


def _encode_together(structure: Structure[Any], probe: Table, axes: Sequence[Axis]) -> dict[Axis, Floats]:
    longest, size = max(axis.size for axis in axes), _rows_at_once(structure, probe)
    pieces: dict[Axis, list[Floats]] = {axis: [] for axis in axes}
    for start in range(0, longest, size):
        positions = np.arange(start, min(start + size, longest))
        changes = [(axis, np.minimum(positions, axis.size - 1)) for axis in axes]
        matrix = structure.encode(probe.take(np.zeros_like(positions), changes))
        for axis, own in pieces.items():
            own.append(as_dense(matrix[:, columns_of(structure, [axis.name])]))
    return {axis: np.concatenate(own)[: axis.size] for axis, own in pieces.items()}


def encoded_parts(structure: Structure[Any], rows: Table, is_sparse: bool = False) -> Iterator[tuple[slice, Array]]:
    """Slices of the rows with their matrices, each of bounded size however wide the encoding is."""
    size = _MOST_ENCODED // structure.n_outputs or 1
    size = size if is_sparse else min(size, _rows_at_once(structure, rows))
    for start in range(0, len(rows), size):
        stop = min(start + size, len(rows))
        yield slice(start, stop), structure.encode(rows.slice(start, stop))


def finish_sums(finisher: Finisher, additive: Floats, weight: float) -> Floats:
    """Weighted sums of predictions from those of additive values, for an additive finisher."""
    return checked(finisher.finish(additive / (weight or 1)) * weight)


def checked(values: Floats) -> Floats:
    if not np.isfinite(values).all():
        raise ModelError(Text("The model returned NaN or infinity, which can't be averaged."))
    return values


def _rows_at_once(structure: Structure[Any], rows: Table) -> int:
    return max(_MOST_ENCODED // max(structure.width, rows.row_bytes // 8), 1)
