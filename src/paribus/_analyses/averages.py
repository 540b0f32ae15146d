"""Turns rows' predictions into weighted means, and the models' means into one `EffectData`.

Sums over blocks of rows merge by addition. Values are kept row by row only for standard errors or ICE curves.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from paribus._analyses.model_set import ModelSet
from paribus._data.axis import Axis, Sweep
from paribus._data.block import Block
from paribus._data.column import Column
from paribus._data.excerpt import Excerpt
from paribus._data.grids import weights_along
from paribus._data.tally import Tally
from paribus._engines.protocol import Advance, Engine
from paribus._errors import InputError
from paribus._results.effect_data import EffectData
from paribus._results.series import SeriesMetadata
from paribus._text import Text
from paribus._threads import ROWS_WORTH_THREADS, in_threads
from paribus._types import Array, Floats, Ints

Sums = TypeVar("Sums")  # an array, or a list or named tuple of sums

MOST_INDIVIDUAL_VALUES = 500_000_000
_CHUNK_VALUES = 2**22
_EXCERPT_VALUES = 2**25  # larger, since each chunk of an excerpt costs a prediction of its whole table
_BUCKETS = 64
NOT_READ = Text("The model doesn't read {name}.")
_MOST_RECORDED_INPUTS = 500  # since every curve of a saved result lists them


@dataclass(frozen=True)
class Average:
    """One model's mean prediction over one sweep. All arrays end in (groups, cells, outputs).

    Attributes:
        noise: A factor of the sampling covariance: products summed over its first axis give that covariance.
        individual: The ICE curves of the rows that were kept.
    """

    mean: Floats
    noise: Floats | None = None
    individual: Floats | None = None


def group_sums(engine: Engine, n_groups: int, block: Block, advance: Advance) -> list[Floats]:
    """For each sweep, sums of shape (groups, cells, outputs)."""
    if isinstance(block.table, Excerpt) and n_groups > 1:  # one prediction of the whole table serves all groups
        return add_up(_sums_by_group(chunk, values, n_groups, advance) for chunk, values in in_chunks(engine, block))
    totals: list[Floats] = []
    for group, rows in block.by_group():
        sums = engine.sums(rows.table, rows.weights, advance)
        totals = totals or [np.zeros((n_groups, *one.shape)) for one in sums]
        for total, one in zip(totals, sums, strict=True):
            total[group] = one
    return totals


def _sums_by_group(block: Block, values: Sequence[Floats], n_groups: int, advance: Advance) -> list[Floats]:
    weights = (block.row_groups == np.arange(n_groups)[:, None]) * block.row_weights
    advance(len(block))
    return [np.tensordot(weights, one, 1) for one in values]


def cell_weights(sweeps: Sequence[Sweep], n_groups: int, block: Block) -> list[Floats]:
    """For each sweep, the weight of the rows nearest each cell, of shape (groups, cells)."""
    in_pairs = {axis for sweep in sweeps if len(sweep.axes) > 1 for axis in sweep.axes}
    located: dict[Axis, Array] = {
        axis: axis.locate(block.table.column(axis.name)).astype(np.int32) for axis in in_pairs
    }

    def weigh(task: tuple[Sweep, Column | None]) -> Floats:
        sweep, column = task
        positions = [located[axis] if column is None else axis.locate(column) for axis in sweep.axes]
        return bin_sums(sweep, positions, n_groups, block, block.weights)

    tasks = ((sweep, None if sweep.axes[0] in located else block.table.column(sweep.names[0])) for sweep in sweeps)
    return list(in_threads(weigh, tasks, len(block) > ROWS_WORTH_THREADS))


def tallied_weights(axis: Axis, tally: Tally) -> Floats | None:
    """What `cell_weights` gives for one group and one axis, computed from the tally. None if that isn't exact."""
    if not axis.is_numeric or tally.has_levels or tally.thinned or tally.has_infinity:
        return None
    return weights_along(axis, tally)[None]


def bin_sums(sweep: Sweep, positions: Sequence[Ints], n_groups: int, block: Block, amounts: Floats | None) -> Floats:
    """Sum `amounts` by group and cell, leaving out the rows at position -1."""
    # Shift the positions by one, so that -1 falls in an extra first bin, which is dropped afterwards.
    shape, cells = (n_groups, *(size + 1 for size in sweep.shape)), block.groups
    for size, at in zip(shape[1:], positions, strict=True):
        cells = at + 1 if cells is None else cells * size + at + 1
    assert cells is not None
    sums = np.bincount(cells, amounts, int(np.prod(shape))).reshape(shape)
    return sums[(slice(None), *[slice(1, None)] * len(positions))].reshape(n_groups, -1).astype(float)


def add_up(parts: Iterable[Sums]) -> Sums:
    """Add up the parts' sums, element by element through nested lists and tuples."""
    return reduce(_add, parts)


def _add(first: Any, second: Any) -> Any:
    if not isinstance(first, list | tuple):
        return first + second
    added = [_add(a, b) for a, b in zip(first, second, strict=True)]
    return getattr(first, "_make", type(first))(added)


def in_chunks(engine: Engine, block: Block) -> Iterator[tuple[Block, list[Floats]]]:
    """Yield chunks of rows with their values at every cell. Early chunks are small, to notice a slow model soon."""
    first, most = (len(block), _EXCERPT_VALUES) if isinstance(block.table, Excerpt) else (64, _CHUNK_VALUES)
    start, size = 0, max(min(first, most // sum(sweep.n_cells for sweep in engine.sweeps)), 1)
    while start < len(block):
        chunk = block.slice(start, start + size)
        values = engine.row_values(chunk.table)
        yield chunk, values
        start, size = start + size, max(min(8 * size, most // sum(one[0].size for one in values)), 1)


def row_by_row(
    engine: Engine, block: Block, unseen: Floats, kept: Ints | None, advance: Advance, seed: int
) -> list[Average]:
    """Each sweep's average over a sample.

    Args:
        unseen: For each group, the share of its rows that the sample misses: 0 for all rows, 1 with replacement.
        kept: The rows of the block whose own values are wanted, in order.
    """
    n_groups, start = len(unseen), 0
    buckets = np.random.default_rng(seed).permutation(len(block)) % _BUCKETS
    moments = [[_Moments(share > 0) for share in unseen] for _ in engine.sweeps]
    individual: list[Floats] = []
    for chunk, values in in_chunks(engine, block):
        for group in np.unique(chunk.row_groups):
            members = np.flatnonzero(chunk.row_groups == group)
            for by_group, one in zip(moments, values, strict=True):
                by_group[group].add(one[members], chunk.row_weights[members], buckets[start + members])
        if kept is not None:
            individual = individual or _room_for(len(kept), n_groups, values)
            places = np.arange(*np.searchsorted(kept, [start, start + len(chunk)]))
            for target, one in zip(individual, values, strict=True):
                target[places, block.row_groups[kept[places]]] = one[kept[places] - start]
        start += len(chunk)
        advance(len(chunk))
    return [_average(by_group, unseen, individual[i] if individual else None) for i, by_group in enumerate(moments)]


def check_individual_size(count: int) -> None:
    if count > MOST_INDIVIDUAL_VALUES:
        raise InputError(
            f"The rows' own curves would take {count:,} numbers, past the limit of {MOST_INDIVIDUAL_VALUES:,}. "
            "Keep a sample of them, as in individual=100."
        )


def _room_for(n_rows: int, n_groups: int, values: Sequence[Floats]) -> list[Floats]:
    check_individual_size(n_rows * n_groups * sum(one[0].size for one in values))
    return [np.full((n_rows, n_groups, *one.shape[1:]), np.nan) for one in values]


class _Moments:
    """Running sums for a mean and its error. They are taken about the first row's values, to avoid cancellation."""

    def __init__(self, is_sampled: bool) -> None:
        self._is_sampled, self._weight, self.count = is_sampled, 0.0, 0

    def add(self, values: Floats, weights: Floats, buckets: Ints) -> None:
        if not self.count:
            self._origin = values[0].copy()
            self._sum, self._squares = np.zeros_like(self._origin), np.zeros_like(self._origin)
            self._bucket_sums = np.zeros((_BUCKETS if self._is_sampled else 0, *self._origin.shape))
            self._bucket_counts = np.zeros(_BUCKETS)
        values -= self._origin
        self.count, self._weight = self.count + len(values), self._weight + weights.sum()
        self._sum += np.einsum("r,rck->ck", weights, values)
        if self._is_sampled:  # a sample's rows have equal weights
            membership = (buckets == np.arange(_BUCKETS)[:, None]).astype(float)
            self._squares += np.einsum("rck,rck->ck", values, values)
            self._bucket_sums += np.tensordot(membership, values, 1)
            self._bucket_counts += membership.sum(axis=1)

    def mean(self) -> Floats:
        return np.asarray(self._origin + self._sum / self._weight)

    def noise(self, unseen: float) -> Floats:
        """A factor of the mean's sampling covariance, with one row for each bucket.

        The correlation between cells comes from the deviations of random buckets of rows. Each cell is then scaled to
        its standard error, √(s² × `unseen` / n), where `unseen` is the finite population correction.
        """
        if not self._is_sampled:
            return np.zeros((_BUCKETS, *self._origin.shape))
        offset = self._sum / self._weight
        variance = np.maximum(self._squares - self.count * offset**2, 0) / (self.count - 1)
        deviations = self._bucket_sums - self._bucket_counts[:, None, None] * offset
        size = np.sqrt((deviations**2).sum(axis=0))
        # Buckets that happen to agree say nothing of correlation, so the error is then taken as common.
        pattern = np.divide(deviations, size, out=np.full_like(deviations, _BUCKETS**-0.5), where=size > 0)
        return np.asarray(pattern * np.sqrt(variance * unseen / self.count))


def _average(by_group: Sequence[_Moments], unseen: Floats, individual: Floats | None) -> Average:
    seen = next(one for one in by_group if one.count)
    mean = np.stack([(one if one.count else seen).mean() for one in by_group])
    if not unseen.any():
        return Average(mean, None, individual)
    return Average(
        mean, np.stack([one.noise(share) for one, share in zip(by_group, unseen, strict=True)], 1), individual
    )


def assemble(
    model_set: ModelSet,
    sweep: Sweep,
    metadata: tuple[SeriesMetadata, ...],
    averages: Sequence[Average],
    mass: Floats,
    notes: Sequence[Text] = (),
) -> EffectData:
    """An effect from each model's average, and each group's share of rows in each cell."""
    noises = [np.zeros(0) if one.noise is None else one.noise for one in averages]
    own = [one.individual for one in averages if one.individual is not None]
    return EffectData(
        "partial dependence",
        sweep.axes,
        metadata,
        model_set.has_series_axis(metadata),
        model_set.scale,
        values=as_series([one.mean for one in averages], sweep.shape),
        mass=for_each_series(mass, [one.mean.shape[-1] for one in averages], sweep.shape),
        noise=as_series(noises, sweep.shape) if noises[0].size else None,
        individual=as_series(own, sweep.shape) if own else None,
        inputs=tuple(model_set.features) if len(model_set.features) <= _MOST_RECORDED_INPUTS else None,
        remarks=(
            *model_set.notes,
            *notes,
            *(NOT_READ.format(name=name) for name in sweep.names if name not in model_set.needs),
        ),
    )


def with_support(effect: EffectData, unsupported: Floats) -> EffectData:
    """Attach the unsupported shares, of shape (groups, cells), to each group's series."""
    by_group = unsupported.T.reshape(*effect.values.shape[:-1], -1).astype(float)
    groups = [meta.series.group for meta in effect.metadata]
    distinct = list(dict.fromkeys(groups))
    return effect.with_support(by_group[..., [distinct.index(group) for group in groups]])


def as_series(by_model: Sequence[Floats], shape: Sequence[int]) -> Floats:
    """Join the models' arrays of shape (..., groups, cells, outputs) into one of shape (..., *shape, series)."""
    moved = [np.moveaxis(array, -3, -2) for array in by_model]
    flat = [array.reshape(*array.shape[:-3], *shape, -1) for array in moved]
    return flat[0] if len(flat) == 1 else np.concatenate(flat, axis=-1)


def for_each_series(by_group: Floats, widths: Sequence[int], shape: Sequence[int]) -> Floats:
    """Repeat an array of shape (groups, cells) for each model and output, giving shape (*shape, series)."""
    return as_series([by_group[..., None].repeat(width, axis=-1) for width in widths], shape)
