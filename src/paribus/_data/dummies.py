"""Presents the 0/1 columns of a one-hot encoded feature as a single column of levels."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Generic

import numpy as np

from paribus._data.axis import Axis
from paribus._data.column import Column, column_of, objects
from paribus._data.grids import own_axis
from paribus._data.source import Part, Source, T
from paribus._data.table import Changes, Dummies, Table, TableView, level_codes
from paribus._errors import InputError, suggestion
from paribus._text import Text
from paribus._types import Bools, Ints, Name

BASE = "(base)"

_MOST_SEARCHED = 500  # columns
# Columns that are never 1 together count as dummies if independent columns would be in at least this many rows. Columns
# whose names share a stem need less evidence.
_LEAST_EXPECTED, _LEAST_EXPECTED_WITH_STEM = 10.0, 2.0


class DummyTable(TableView):
    """A table with an extra column of levels for each set of dummies. The model's `native` table is unchanged."""

    def __init__(self, inner: Table, dummies: Dummies) -> None:
        self.inner, self.dummies, self.names = inner, dummies, [*inner.names, *dummies]

    def column(self, name: Name) -> Column:
        if name not in self.dummies:
            return self.inner.column(name)
        return Column("levels", self.codes(name), levels=objects([BASE, *self.dummies[name]]), own_order=True)

    def codes(self, name: Name, first_row: int = 0) -> Ints:
        """Each row's level: 0 for the base, 1 for the first dummy, and so on."""
        members, codes = self.dummies[name], np.zeros(len(self), np.int64)
        for code, member in enumerate(members, 1):
            is_set = _is_set(self.inner.column(member), member, first_row)
            if (twice := np.flatnonzero(is_set & (codes > 0))).size:
                raise InputError(
                    Text(
                        "At most one of the dummies of {name!r} may be 1 in a row, but row {row:,} has both {a!r} and "
                        "{b!r}. Mend such rows, or leave out of `dummies` the columns of other features."
                    ).format(name=name, row=first_row + twice[0], a=members[codes[twice[0]] - 1], b=member)
                )
            codes[is_set] = code
        return codes

    def select(self, names: Sequence[Name]) -> Table:
        kept = {name: self.dummies[name] for name in names if name in self.dummies}
        real = dict.fromkeys(
            [*(name for name in names if name not in kept), *(one for members in kept.values() for one in members)]
        )
        return with_dummies(self.inner.select(list(real)), kept)

    def slice(self, start: int, stop: int) -> Table:
        return self._around(self.inner.slice(start, stop))

    def take(self, rows: Ints, changes: Changes = ()) -> Table:
        spelled = [(part, positions) for axis, positions in changes for part in self._dummy_axes(axis)]
        return self._around(self.inner.take(rows, spelled))

    def with_column(self, name: Name, values: Any) -> Table:
        if name in self.dummies:
            return self.take(np.arange(len(self)), [own_axis(name, column_of(values, name))])
        return self._around(self.inner.with_column(name, values))

    def append(self, others: Sequence[Table]) -> Table:
        return self._around(self.inner.append([other.select(self.inner.names) for other in others]))

    def _around(self, inner: Table) -> Table:
        return DummyTable(inner, self.dummies)

    def _dummy_axes(self, axis: Axis) -> list[Axis]:
        """Translate an axis of levels into one 0/1 axis for each dummy. Any other axis is returned as it is."""
        if axis.name not in self.dummies:
            return [axis]
        members = self.dummies[axis.name]
        if axis.has_missing:
            raise InputError(
                Text("{name!r} is made of dummies, so it can't be missing. Use {base!r} for none of them.").format(
                    name=axis.name, base=BASE
                )
            )
        codes = level_codes(axis, [BASE, *members])
        return [Axis(member, "boolean", codes == code) for code, member in enumerate(members, 1)]


def with_dummies(table: Table, dummies: Dummies) -> Table:
    return DummyTable(table, dummies) if dummies else table


def _is_set(column: Column, name: Name, first_row: int) -> Bools:
    values = column.labels()
    is_set, is_clear = np.asarray(values == 1), np.asarray(values == 0)
    is_odd = ~(is_set | is_clear) | column.is_missing
    if is_odd.any():
        row = int(is_odd.argmax())
        raise InputError(
            Text("The dummy {name!r} must be 0 or 1 in every row, but row {row:,} has {value!r}.").format(
                name=name,
                row=first_row + row,
                value=None if column.is_missing[row] else objects(values[row : row + 1])[0],
            )
        )
    return is_set


def source_with_dummies(source: Source, dummies: Dummies) -> Source:
    """Add the dummies' features to a source, except those that it has from an earlier analysis."""
    new = {name: members for name, members in dummies.items() if name not in source.dummies}
    return _DummySource(source, new) if new else source


class _DummySource(Source):
    def __init__(self, inner: Source, dummies: Dummies) -> None:
        check_dummies(dummies, inner.names)
        self._inner, self.dummies, self.names = inner, dummies, [*inner.names, *dummies]
        self.n_rows, self.is_named, self.is_remote = inner.n_rows, inner.is_named, inner.is_remote

    def map(self, job: Callable[[Part], T], columns: Sequence[Name]) -> Iterator[T]:
        kept = {name: members for name, members in self.dummies.items() if name in columns}
        read = {*columns, *(member for members in kept.values() for member in members)}
        return self._inner.map(_WithDummies(job, kept), [name for name in self._inner.names if name in read])

    def head(self, n: int) -> Table:
        return DummyTable(self._inner.head(n), self.dummies)


@dataclass(frozen=True)
class _WithDummies(Generic[T]):
    job: Callable[[Part], T]
    dummies: Dummies

    def __call__(self, part: Part) -> T:
        table = DummyTable(part.table, self.dummies)
        for name in self.dummies:
            table.codes(name, part.start)  # refuses impossible rows, whatever is being varied
        return self.job(replace(part, table=table))


def undeclared_dummies(rows: Table, names: Sequence[Name]) -> list[list[Name]]:
    """Find sets of 0/1 columns that are never 1 in the same row, where chance doesn't explain that."""
    flags = {}
    for name in names[:_MOST_SEARCHED]:
        with suppress(InputError):
            flags[name] = _is_set(rows.column(name), name, 0)
    if len(flags) < 2:
        return []
    found, matrix = list(flags), np.array(list(flags.values()), np.float32)
    together, sets = matrix @ matrix.T, list[list[int]]()
    counts = together.diagonal()

    def belongs(new: int, members: list[int]) -> bool:
        share_stem = _stem([found[j] for j in (new, *members)]) != ""
        expected = counts[new] * counts[members].sum() / len(rows)
        is_telling = expected >= (_LEAST_EXPECTED_WITH_STEM if share_stem else _LEAST_EXPECTED)
        return not together[new, members].any() and (is_telling or (share_stem and len(members) > 1))

    for j in np.argsort(-counts, kind="stable").tolist():
        if (home := next((members for members in sets if belongs(j, members)), None)) is None:
            sets.append([j])
        else:
            home.append(j)
    return [[found[j] for j in sorted(members)] for members in sets if len(members) > 1]


def dummies_note(members: Sequence[Name]) -> Text:
    return Text(
        "{members} look like dummies of one feature: no row has two of them set. Varying one alone makes "
        "rows that can't exist. Pass paribus.Model(model, dummies={{{stem!r}: [...]}}), "
        "with these columns, to vary them together."
    ).format(members=list(members), stem=_stem(members) or "name")


def _stem(names: Sequence[Name]) -> str:
    """The prefix that names share: "site" for "site_hill" and "site_port", or "site[T.hill]" and "site[T.port]"."""
    letters = takewhile(lambda each: len(set(each)) == 1, zip(*map(str, names), strict=False))
    match = re.match(r"([^\[]+)[_=\[ .:-]", "".join(each[0] for each in letters))
    return match[1] if match else ""


def check_dummies(dummies: Dummies, names: Sequence[Name]) -> None:
    for name, members in dummies.items():
        if absent := [member for member in members if member not in names]:
            raise InputError(
                Text("`dummies` names no column of X: {name!r}. {hint}").format(
                    name=absent[0], hint=suggestion(absent[0], names)
                )
            )
        if name in names:
            raise InputError(
                Text(
                    "`dummies` makes a feature {name!r}, but X has a column of that name too. Drop the column, or give "
                    "the feature another name."
                ).format(name=name)
            )
