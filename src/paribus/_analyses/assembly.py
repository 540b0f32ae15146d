"""From each model's arrays to one result, whose series run through the models, the groups and the outputs."""

from collections.abc import Sequence

import numpy as np

from paribus._analyses.averages import Average
from paribus._analyses.lineup import Lineup
from paribus._data.axis import Sweep
from paribus._results.effect_data import EffectData
from paribus._results.series import Track
from paribus._types import Floats


def assemble(
    lineup: Lineup, sweep: Sweep, tracks: tuple[Track, ...], averages: Sequence[Average], mass: Floats
) -> EffectData:
    """An effect from each model's average, and each group's share of rows in each cell."""
    noises = [np.zeros(0) if one.noise is None else one.noise for one in averages]
    own = [one.individual for one in averages if one.individual is not None]
    return EffectData(
        "partial dependence",
        sweep.axes,
        tracks,
        lineup.has_series_axis(tracks),
        lineup.scale,
        values=as_series([one.mean for one in averages], sweep.shape),
        mass=for_each_series(mass, [one.mean.shape[-1] for one in averages], sweep.shape),
        noise=as_series(noises, sweep.shape) if noises[0].size else None,
        individual=as_series(own, sweep.shape) if own else None,
        remarks=(
            *lineup.caveats,
            *(f"The model doesn't read {name}." for name in sweep.names if name not in lineup.needs),
        ),
    )


def as_series(by_model: Sequence[Floats], shape: Sequence[int]) -> Floats:
    """From one array of (..., groups, cells, outputs) a model to one of (..., *shape, series)."""
    moved = [np.moveaxis(array, -3, -2) for array in by_model]
    flat = [array.reshape(*array.shape[:-3], *shape, -1) for array in moved]
    return flat[0] if len(flat) == 1 else np.concatenate(flat, axis=-1)


def for_each_series(by_group: Floats, widths: Sequence[int], shape: Sequence[int]) -> Floats:
    """From (groups, cells) to (*shape, series)."""
    return as_series([by_group[..., None].repeat(width, axis=-1) for width in widths], shape)
