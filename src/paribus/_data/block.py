"""Blocks of rows with their weights, groups and outcomes, and the arguments that supply those."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paribus._data.column import Column, as_series, read_column
from paribus._data.source import Part, Source
from paribus._data.table import Table
from paribus._errors import InputError, suggestion
from paribus._text import Text
from paribus._types import Array, Floats, Ints, Name


@dataclass(frozen=True)
class Block:
    """Some rows of X, with the weight, group and outcome of each."""

    table: Table
    positions: Ints  # the rows' positions in X
    weights: Floats | None = None  # None when all rows count alike
    groups: Ints | None = None
    outcomes: Array | None = None

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def row_groups(self) -> Ints:
        return np.zeros(len(self), np.int64) if self.groups is None else self.groups

    def _arrays_at(self, rows: Any) -> list[Any]:
        """The per-row arrays at these rows, in the order of the fields."""
        arrays = (self.positions, self.weights, self.groups, self.outcomes)
        return [None if array is None else array[rows] for array in arrays]

    def take(self, rows: Ints) -> "Block":
        return Block(self.table.take(rows), *self._arrays_at(rows))

    def slice(self, start: int, stop: int) -> "Block":
        return Block(self.table.slice(start, stop), *self._arrays_at(np.s_[start:stop]))

    def subsample(self, most: int, seed: int | Sequence[int] = 0) -> "Block":
        """At most this many of the rows, drawn without replacement and kept in order."""
        if len(self) <= most:
            return self
        return self.take(np.sort(np.random.default_rng(seed).choice(len(self), most, replace=False)))

    def by_group(self) -> Iterator[tuple[int, "Block"]]:
        if self.groups is None:
            yield 0, self
            return
        for group in np.unique(self.groups):
            yield int(group), self.take(np.flatnonzero(self.groups == group))


def join_blocks(blocks: Sequence[Block]) -> Block:
    first, *others = blocks = [block for block in blocks if len(block)]
    if not others:
        return first
    fields = zip(*(block._arrays_at(slice(None)) for block in blocks), strict=True)
    joined: list[Any] = [None if arrays[0] is None else np.concatenate(arrays) for arrays in fields]
    return Block(first.table.append([block.table for block in others]), *joined)


class PerRow:
    """An argument with one value a row, given as a column's name or as an array."""

    def __init__(self, argument: str, given: Any, source: Source) -> None:
        self.argument = argument
        self.name: Name = None
        self._series: Any = None
        if np.isscalar(given):
            if given not in source.names:
                raise InputError(
                    Text("`{argument}` names no column of X: {given!r}. {hint}").format(
                        argument=argument, given=given, hint=suggestion(given, source.names)
                    )
                )
            self.name = given
            return
        if source.n_rows is None:
            raise InputError(f"With a table beyond memory, `{argument}` must name a column; got an array.")
        shape = np.shape(given)
        if shape not in ((source.n_rows,), (source.n_rows, 1)):
            raise InputError(
                f"`{argument}` must be one column's name or have one value for each of the {source.n_rows:,} "
                f"rows of X, but its shape (length) is {shape}."
            )
        self._series = as_series(given if len(shape) == 1 else np.asarray(given)[:, 0])

    @property
    def title(self) -> Name:
        return self.name if self._series is None else self._series.name

    def read(self, part: Part) -> Column:
        if self._series is None:
            return part.table.column(self.name)
        return read_column(self._series.iloc[part.start : part.start + len(part.table)], self.argument)


def read_per_row(source: Source, **given: Any) -> tuple[list[PerRow | None], list[Name]]:
    """Wrap each given argument as a `PerRow`. Returns them in order, and the names of the columns that they use."""
    read = [None if value is None else PerRow(argument, value, source) for argument, value in given.items()]
    return read, [one.name for one in read if one is not None and one.name is not None]


def read_weights(weights: PerRow | None, part: Part) -> Floats | None:
    if weights is None:
        return None
    column = weights.read(part)
    if column.levels is not None or column.kind == "date":
        raise InputError(
            Text("{--weights} must be numbers, but holds values such as {value!r}.").format(value=column.labels()[0])
        )
    values = column.values.astype(float)
    if column.missing is not None:
        values[column.missing] = np.nan
    if (bad := np.flatnonzero(~np.isfinite(values) | (values < 0))).size:
        raise InputError(
            Text(
                "{--weights} must be finite and not negative, but row {row:,} has {value}. "
                "Give such rows a weight of 0 to leave them out."
            ).format(row=part.start + bad[0], value=values[bad[0]])
        )
    return values
