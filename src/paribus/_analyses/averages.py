"""Means of an engine's values taken row by row, where standard errors or the rows' own curves are wanted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from paribus._data.block import Block
from paribus._engines.protocol import Advance, Engine
from paribus._errors import InputError
from paribus._types import Floats, Ints

MOST_INDIVIDUAL_VALUES = 500_000_000
_CHUNK_VALUES = 2**22
_BUCKETS = 64


@dataclass(frozen=True)
class Average:
    """One model over one sweep. Arrays end in (groups, cells, outputs)."""

    mean: Floats
    noise: Floats | None = None
    individual: Floats | None = None


def in_chunks(engine: Engine, block: Block) -> Iterator[tuple[Block, list[Floats]]]:
    """Row values in bounded pieces. The first ones are small, so that a slow model is noticed early."""
    start, size = 0, max(min(64, _CHUNK_VALUES // sum(sweep.n_cells for sweep in engine.sweeps)), 1)
    while start < len(block):
        chunk = block.slice(start, start + size)
        values = engine.row_values(chunk.table)
        yield chunk, values
        start, size = start + size, max(min(8 * size, _CHUNK_VALUES // sum(one[0].size for one in values)), 1)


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
    """Running sums about the first row's values, which keeps a large mean from swamping the variance."""

    def __init__(self, is_sampled: bool) -> None:
        self._is_sampled, self._weight, self.count = is_sampled, 0.0, 0

    def add(self, values: Floats, weights: Floats, buckets: Ints) -> None:
        if not self.count:
            self._origin = values[0].copy()
            self._sum, self._squares = np.zeros_like(self._origin), np.zeros_like(self._origin)
            self._bucket_sums = np.zeros((_BUCKETS * self._is_sampled, *self._origin.shape))
            self._bucket_counts = np.zeros(_BUCKETS)
        values -= self._origin
        self.count, self._weight = self.count + len(values), self._weight + weights.sum()
        self._sum += np.einsum("r,rck->ck", weights, values)
        if self._is_sampled:  # its rows then count alike
            membership = (buckets == np.arange(_BUCKETS)[:, None]).astype(float)
            self._squares += np.einsum("rck,rck->ck", values, values)
            self._bucket_sums += np.tensordot(membership, values, 1)
            self._bucket_counts += membership.sum(axis=1)

    def mean(self) -> Floats:
        return np.asarray(self._origin + self._sum / self._weight)

    def noise(self, unseen: float) -> Floats:
        """Random buckets' deviations carry the errors' correlation; their size is set by the exact variance."""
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
