"""Regions and pairs are drawn from a few rows. How many rows they hold, and where, is counted in all at hand."""

from dataclasses import replace

import numpy as np
import pandas as pd

from paribus._analyses.averages import cell_weights
from paribus._analyses.regions import beyond_rows, mass_at
from paribus._data.axis import Sweep
from paribus._data.block import Block
from paribus._results.effect_data import EffectData
from paribus._results.regions import Condition, PartitionData, RegionData
from paribus._types import Bools


def recounted(partition: PartitionData, rows: Block) -> PartitionData:
    return replace(partition, regions=tuple(_recounted(one, rows) for one in partition.regions))


def within_rows(surface: EffectData, rows: Block) -> EffectData:
    """A pair whose own curves are not faded. As a region is, it is faded only beyond the values that its rows have."""
    sweep = Sweep(surface.axes)
    mass = cell_weights([sweep], 1, rows)[0].reshape(sweep.shape) / rows.row_weights.sum()
    is_held = mass > 0
    for side, axis in enumerate(surface.axes):
        if axis.is_numeric:
            own = np.moveaxis(mass > 0, side, 0)[: len(axis.points)]
            between = np.maximum.accumulate(own) & np.maximum.accumulate(own[::-1])[::-1]
            np.moveaxis(is_held, side, 0)[: len(axis.points)] |= between
    return replace(surface, mass=mass[..., None], unsupported=np.asarray(~is_held, float), unsupported_by_series=None)


def _recounted(region: RegionData, rows: Block) -> RegionData:
    effect, axis = region.effect, region.effect.axes[0]
    weights = rows.row_weights * np.all([_holds(one, rows) for one in region.conditions], axis=0)
    mass = mass_at(axis.locate(rows.table.column(axis.name)), weights, axis.size)
    effect = replace(effect, mass=np.tile(mass[:, None], len(effect.metadata)), unsupported=beyond_rows(effect, mass))
    return replace(region, share=float(weights.sum() / rows.row_weights.sum()), effect=effect)


def _holds(condition: Condition, rows: Block) -> Bools:
    name, operator, value = condition
    column = rows.table.column(name)
    values = pd.Series(column.labels())
    missing = np.zeros(len(values), bool) if column.missing is None else column.missing
    if operator in ("is missing", "is not missing"):
        return np.asarray(missing == (operator == "is missing"))
    if operator[0] in "<>":
        return np.where(missing, "missing" in operator, (values <= value) == (operator[0] == "<"))
    levels = value if operator in ("in", "not in") else (value,)
    is_listed = np.where(missing, None in levels, values.isin([one for one in levels if one is not None]))
    return np.asarray(is_listed == (operator in ("==", "in")))
