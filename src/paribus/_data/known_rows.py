"""Gives a `Distribution` what analyses ask of a table: tallies, groups and samples of rows."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from paribus._data.axis import Axis, Sweep
from paribus._data.block import Block, join_blocks
from paribus._data.column import objects
from paribus._data.dummies import BASE, DummyTable
from paribus._data.grids import given_axis, levels_in_order, weights_along
from paribus._data.laws import Law, Listed
from paribus._data.nodes import given, random_rows
from paribus._data.pandas_table import PandasTable
from paribus._data.population import check_groups
from paribus._data.table import Dummies
from paribus._data.tally import Tally
from paribus._errors import InputError, listing
from paribus._types import Floats, Name


class KnownRows:
    """The rows that a `Distribution` stands for.

    Attributes:
        lawless: Features that have only a grid, whose points then count as equally likely.
    """

    def __init__(
        self, laws: Sequence[Law], grids: Mapping[Name, Any], categorical: Collection[Name], by: Any, dummies: Dummies
    ) -> None:
        self.lawless = [name for name in grids if not any(name in law.names for law in laws)]
        all_laws = [*laws, *(_even_law(name, grids[name]) for name in self.lawless)]
        for name, members in dummies.items():
            all_laws = _with_dummies(all_laws, name, members)
        self._laws = [_with_categories(law, categorical) for law in all_laws]
        if not self._laws:
            raise InputError("The Distribution has no entries. Give at least one column a law.")
        self._categorical = categorical
        self.groups: list[Name] = [None] if by is None else self._groups(by)
        self.laws_by_group = [given(self._laws, by, group) for group in self.groups]

    def _groups(self, by: Any) -> list[Name]:
        finite = [name for law in self._laws if isinstance(law, Listed) for name in law.names]
        if not isinstance(by, Hashable) or by not in finite or self.tally(by).missing:
            raise InputError(
                f"With a Distribution, `by` must name an entry with a table of values, none missing; got {by!r:.60}. "
                f"Those with a table are: {listing(finite) or 'none'}."
            )
        check_groups(tally := _tally(self._laws, by, as_levels=True))
        return list(levels_in_order(tally, None))

    def tally(self, name: Name) -> Tally:
        return _tally(self._laws, name, name in self._categorical)

    def draw(self, size: int, seed: tuple[int, int]) -> Block:
        """Random rows, the same number for each group."""
        each = max(size // len(self.groups), 2)
        blocks = [
            replace(random_rows(laws, each, (*seed, group)), groups=np.full(each, group))
            for group, laws in enumerate(self.laws_by_group)
        ]
        return join_blocks(blocks)

    def mass(self, sweep: Sweep) -> Floats:
        """The probability nearest each cell, of shape (groups, cells). A pair is taken as independent."""
        return np.array(
            [reduce(np.outer, [_mass(laws, axis) for axis in sweep.axes]).ravel() for laws in self.laws_by_group]
        )


def _even_law(name: Name, values: Any) -> Listed:
    points = given_axis(name, None, values).points
    column = pd.Series(points.tolist() if points.dtype == object else points)
    return Listed((name,), [column], np.full(len(points), 1 / len(points)))


def _with_dummies(laws: Sequence[Law], name: Name, members: Sequence[Name]) -> list[Law]:
    """Complete the law of a one-hot feature: add the dummies to a law of its levels, or the levels to theirs."""
    owners = [law for law in laws if {name, *members} & {*law.names}]
    law = owners[0] if len(owners) == 1 and isinstance(owners[0], Listed) else None
    given = set() if law is None else {name, *members} & {*law.names}
    if law is None or given not in ({name}, {*members}):
        raise InputError(
            f"The dummies of {name!r} are not independent, so the Distribution must have one entry for them: "
            f"{name!r}, with a probability for each of its levels ({listing([BASE, *members])})."
        )
    columns = dict(zip(law.names, law.columns, strict=True))
    if name not in columns:
        table = DummyTable(PandasTable(pd.DataFrame(columns)), {name: members})
        columns[name] = pd.Series(table.column(name).labels())
    elif odd := [level for level in columns[name] if level != BASE and level not in members]:
        raise InputError(f"The levels of {name!r} are {listing([BASE, *members])}; got {listing(odd)}.")
    else:
        columns |= {member: (columns[name] == member).astype(int) for member in members}
    joint = replace(law, names=tuple(columns), columns=list(columns.values()), dummies={**law.dummies, name: members})
    return [joint if one is law else one for one in laws]


def _with_categories(law: Law, categorical: Collection[Name]) -> Law:
    """Text that is declared categorical gets that dtype, for models that were fitted on it."""
    if not isinstance(law, Listed):
        return law
    columns = [
        column.astype(pd.CategoricalDtype(column.dropna().unique()))
        if name in categorical and column.dtype.kind == "O"
        else column
        for name, column in zip(law.names, law.columns, strict=True)
    ]
    return replace(law, columns=columns)


def _tally(laws: Sequence[Law], name: Name, as_levels: bool = False) -> Tally:
    tally = next(law for law in laws if name in law.names).tally(name)
    if as_levels and not tally.has_levels:
        return replace(tally, kind="levels", values=objects(tally.values))
    return tally


def _mass(laws: Sequence[Law], axis: Axis) -> Floats:
    tally = _tally(laws, axis.name)
    return np.asarray(weights_along(axis, tally) / (tally.weights.sum() + tally.missing))
