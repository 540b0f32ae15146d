"""Each chart's numbers as a table, with one row for each position along its x-axis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from paribus._data.axis import Axis
from paribus._results.effect_data import EffectData, feature_title
from paribus._results.observed import BinsData
from paribus._results.series import output_numbers
from paribus._results.units import Units
from paribus._results.words import position_label
from paribus._text import Text, join, number
from paribus._types import Floats

Cell = Text | str

_LOWER, _UPPER = Text("lower {level:g}% bound"), Text("upper {level:g}% bound")


@dataclass(frozen=True, eq=False)
class TableColumn:
    head: Cell
    cells: Sequence[Cell]  # rounded for reading
    values: Floats | None = None  # for copying
    output: int | None = None  # the class that it belongs to, if there are several
    is_detail: bool = False  # in the tip only when that class is shown alone


@dataclass(frozen=True)
class NumberTable:
    columns: Sequence[TableColumn]
    across: str | None = None  # for a surface: the feature whose values head the columns
    quantity: Text | None = None  # and what the cells hold

    @property
    def rows(self) -> list[tuple[tuple[Cell, str], ...]]:
        """Each cell as it is read, and as it is copied."""
        return list(zip(*(zip(one.cells, _exact(one), strict=True) for one in self.columns), strict=True))


def _exact(column: TableColumn) -> list[str]:
    if column.values is None:
        return [""] * len(column.cells)
    finite = column.values[np.isfinite(column.values)]
    # More digits for values that are large beside their differences.
    is_close = len(finite) > 1 and np.ptp(finite) < 0.01 * np.abs(finite).max()
    digits = 15 if is_close or np.abs(finite).max(initial=0) >= 1e6 else 6
    return [f"{value:z.{digits}g}" if np.isfinite(value) else "" for value in column.values.tolist()]


def curve_numbers(
    effect: EffectData,
    ale: EffectData | None,
    others: Mapping[Text, EffectData],
    units: Units,
    band: Floats | None = None,
    level: float = 0.95,
) -> NumberTable:
    """Unlike the curves, `band` is in the target's units already."""
    axis, columns = effect.axes[0], []
    beside = {**({} if ale is None else {Text("ALE"): ale}), **others}
    for i, (meta, output) in enumerate(zip(effect.metadata, output_numbers(effect.metadata), strict=True)):
        series = str(meta.series) if len(effect.metadata) > 1 else None
        columns.append(_column(units.series_name(meta), effect.values[:, i], units, output))
        for name, edge in () if band is None else zip((_LOWER, _UPPER), band[..., i], strict=True):
            head = join([name.format(level=100 * level), series], ": ")
            columns.append(_column(head, edge, replace(units, is_logged=False), output, True))
        for name, other in beside.items():
            if i < len(other.metadata):
                columns.append(_column(join([name, series], ": "), values_on(axis, other, i), units, output, True))
    columns.append(_percentages(Text("share of the data"), effect.mass[:, 0], 1))
    if effect.unsupported is not None and effect.unsupported.any():
        columns.append(_percentages(Text("rows unlike the data"), effect.unsupported, 0))
    return NumberTable([position_column(axis), *columns])


def bin_numbers(bins: BinsData, units: Units, is_weighted: bool) -> NumberTable:
    metadata, columns = bins.effect.metadata, []
    for i, (meta, output) in enumerate(zip(metadata, output_numbers(metadata), strict=True)):
        series = str(meta.series) or None
        if meta.series.model == metadata[0].series.model:
            name = join([Text("observed"), str(replace(meta.series, model=None)) or None], ": ")
            columns.append(_column(name, bins.observed[:, i], units, output))
        columns.append(_column(join([Text("predicted"), series], ": "), bins.predicted[:, i], units, output))
        name = join([Text("partial dependence"), series], ": ")
        columns.append(_column(name, bins.effect.values[:, i], units, output, True))
    name, weight = Text("weight") if is_weighted else Text("rows"), bins.weight[:, 0]
    weights = TableColumn(name, [number(one) for one in weight.tolist()], weight)
    return NumberTable([position_column(bins.effect.axes[0]), *columns, weights])


def surface_numbers(surface: EffectData, down: int, units: Units) -> NumberTable:
    """The axis `down` runs down the rows."""
    first, second = surface.axes[down], surface.axes[1 - down]
    values = np.moveaxis(surface.values[..., 0], down, 0)
    cells = np.reshape(units.numbers(values.ravel()), values.shape)
    columns = [
        TableColumn(position_label(second, j), cells[:, j].tolist(), units.own(values[:, j]))
        for j in range(second.size)
    ]
    return NumberTable(
        [position_column(first), *columns], feature_title(second.name), units.series_name(surface.metadata[0])
    )


def values_on(axis: Axis, other: EffectData, series: int) -> Floats:
    """Another curve at this axis' positions, and NaN where it has no value."""
    own, values = other.axes[0], other.values[:, series]
    if axis.is_numeric and len(own.points):
        found = np.interp(axis.coordinates, own.coordinates, values[: len(own.points)], left=np.nan, right=np.nan)
    else:
        by_level = dict(zip(own.points, values, strict=False))
        found = np.array([by_level.get(level, np.nan) for level in axis.points])
    missing = values[-1] if own.has_missing else np.nan
    return np.append(found, [missing] if axis.has_missing else [])


def _column(head: Cell, values: Floats, units: Units, output: int | None, is_detail: bool = False) -> TableColumn:
    return TableColumn(head, units.numbers(values), units.own(values), output, is_detail and output is not None)


def _percentages(head: Text, shares: Floats, decimals: int) -> TableColumn:
    return TableColumn(head, [f"{share:z.{decimals}%}" for share in shares.tolist()], shares)


def position_column(axis: Axis) -> TableColumn:
    is_number = axis.kind in ("number", "integer")
    values = np.append(axis.coordinates, [np.nan] if axis.has_missing else []) if is_number else None
    return TableColumn(feature_title(axis.name), [position_label(axis, i) for i in range(axis.size)], values)
