"""Collects the rows on which a model is refitted."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paribus._data.block import Block, join_blocks, read_per_row
from paribus._data.column import Column, UnusableColumnError
from paribus._data.inputs import open_source
from paribus._data.population import Population, Surveyor
from paribus._data.table import Table
from paribus._errors import InputError, warn
from paribus._types import Ints, Name

MOST_STREAMED_ROWS = 100_000
_MOST_KEPT_LEVELS = 100


def training_rows(X: Any, y: Any, weights: Any, seed: int) -> tuple[Block, list[Name]]:
    """Every row of a table in memory, or else a sample; and the columns that hold `y` and the weights."""
    if y is None:
        raise InputError("`y` must be an array or a column's name; got None.")
    source = open_source(X)
    (weighting, outcomes), aside = read_per_row(source, weights=weights, y=y)
    rows = Population(source, source.names, Surveyor((), (), weighting, None, False), outcomes)
    size = source.n_rows or MOST_STREAMED_ROWS
    if size < rows.n_rows:
        warn(f"The refits use a sample of {size:,} of the {rows.n_rows:,} rows, so the bands are those of that many.")
    draw = rows.draw(size, (seed, 4), by_weight=False)
    return join_blocks([picked for _, (picked,) in rows.scan(len, [draw])]), aside


def level_strata(table: Table, names: Sequence[Name], classes: Column | None) -> list[Ints]:
    """Each row's code in the classes and in every column with few levels, so that a resample can keep all levels."""
    codes = [] if classes is None else [np.unique(classes.values, return_inverse=True)[1]]
    for name in (name for name in names if name in table.names):
        try:
            column = table.column(name)
        except UnusableColumnError:
            continue
        if column.levels is not None and len(column.levels) <= _MOST_KEPT_LEVELS:
            codes.append(column.values.astype(np.int64))
    return codes
