"""Engines for models made of models. An output map is left to the engine inside it, and a sum has one for each part."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from paribus._data.table import Table
from paribus._engines.encoded import checked, finish_sums
from paribus._engines.protocol import Advance, Engine, Finisher, unwatched
from paribus._models.composition import Composition, Mapped, OutputMap, Sum, times
from paribus._models.kernel import Kernel
from paribus._models.links import Link
from paribus._models.structure import Structure
from paribus._types import Floats

CoreEngineFactory: TypeAlias = Callable[[Finisher, Structure[Any]], Engine]

_MOST_HELD = 2**22  # rows' values at once, of one part


def exact_engine(finisher: Finisher, model: Composition, core_engine: CoreEngineFactory) -> Engine:
    if isinstance(model, Structure) and (finisher.is_additive or not isinstance(model.core, Kernel)):
        return core_engine(finisher, model)
    # An offset is added between the model and the finisher, so with one they can't be joined.
    if finisher.offset is None and isinstance(model, Mapped):
        return exact_engine(_MapThenFinish(model.map, finisher), model.inner, core_engine)
    if finisher.offset is None and isinstance(model, Sum) and len(model.parts) == 1:
        scaling = OutputMap(partial(_scaled, model.weights[0], model.intercept), np.sign(model.weights[0]))
        return exact_engine(_MapThenFinish(scaling, finisher, is_affine=True), model.parts[0], core_engine)
    whole = model if isinstance(model, Sum) else Sum((model,), (np.eye(model.n_outputs),), np.zeros(model.n_outputs))
    return SumEngine(finisher, whole, core_engine)


def _scaled(weights: Floats, intercept: Floats, values: Floats) -> Floats:
    scaled = times(values, weights)
    return np.add(scaled, intercept, out=scaled)


class IdentityFinisher:
    """The finisher that changes nothing, as for a sum's parts."""

    offset = None

    @property
    def is_additive(self) -> bool:
        return True

    @property
    def link(self) -> Link | None:
        return None

    def finish(self, additive: Floats) -> Floats:
        return additive

    def n_finished(self, n_additive: int) -> int:
        return n_additive

    def offsets(self, rows: Table) -> Floats | None:
        return None


@dataclass(frozen=True)
class _MapThenFinish(IdentityFinisher):
    """An output map, and then another finisher."""

    map: OutputMap
    outer: Finisher
    is_affine: bool = False

    @property
    def is_additive(self) -> bool:
        return self.is_affine and self.outer.is_additive

    @property
    def link(self) -> Link | None:
        return self.map.link if self.outer.is_additive else None

    def finish(self, additive: Floats) -> Floats:
        return self.outer.finish(self.map.function(additive))

    def n_finished(self, n_additive: int) -> int:
        return self.outer.n_finished(self.map.signs.shape[1])


class SumEngine:
    """Adds up its parts' means or, where something that isn't linear follows, their values for each row."""

    def __init__(self, finisher: Finisher, model: Sum, core_engine: CoreEngineFactory) -> None:
        self.parts = [exact_engine(IdentityFinisher(), part, core_engine) for part in model.parts]
        self.finisher, self.model, self.sweeps = finisher, model, self.parts[0].sweeps
        self.name = "+".join(sorted({name for part in self.parts for name in part.name.split("+")}))
        self.is_quick = all(part.is_quick for part in self.parts)

    def sums(self, rows: Table, weights: Floats | None, advance: Advance = unwatched) -> list[Floats]:
        if self.finisher.is_additive:
            return self._additive_sums(rows, weights, advance)
        weights, totals = np.ones(len(rows)) if weights is None else weights, [np.zeros(())] * len(self.sweeps)
        for block, values in self._blocks(rows):
            # Pairwise sums round alike in every cell, so that a flat curve is exactly flat.
            sums = [np.multiply(own.transpose(1, 2, 0), weights[block], order="C").sum(axis=2) for own in values]
            totals = [total + own for total, own in zip(totals, sums, strict=True)]
            advance(block.stop - block.start)
        return totals

    def row_values(self, rows: Table) -> list[Floats]:
        return [np.concatenate(own) for own in zip(*(values for _, values in self._blocks(rows)), strict=True)]

    def _additive_sums(self, rows: Table, weights: Floats | None, advance: Advance) -> list[Floats]:
        offsets, weight = self.finisher.offsets(rows), float(len(rows) if weights is None else weights.sum())
        level = weight * self.model.intercept
        if offsets is not None:
            level = level + (offsets if weights is None else offsets * weights).sum()
        found = (part.sums(rows, weights, lambda done: advance(done / len(self.parts))) for part in self.parts)
        return [finish_sums(self.finisher, total + level, weight) for total in self._added(found)]

    def _blocks(self, rows: Table) -> Iterator[tuple[slice, list[Floats]]]:
        """Slices of the rows, with their finished values for each sweep."""
        widest = max(max(weights.shape) for weights in self.model.weights)
        size = max(_MOST_HELD // (widest * sum(sweep.n_cells for sweep in self.sweeps) or 1), 1)
        for start in range(0, len(rows), size):
            block = rows.slice(start, min(start + size, len(rows)))
            offsets = self.finisher.offsets(block)
            level = self.model.intercept + (0.0 if offsets is None else offsets[:, None])
            # Cells come first, as the tree engine lays them out.
            totals = self._added([own.swapaxes(0, 1) for own in part.row_values(block)] for part in self.parts)
            finished = [checked(self.finisher.finish(np.add(own, level, out=own))).swapaxes(0, 1) for own in totals]
            yield slice(start, start + len(block)), finished

    def _added(self, found: Iterator[list[Floats]]) -> list[Floats]:
        """For each sweep, the weighted sum of what the parts gave."""
        totals = [times(own, self.model.weights[0]) for own in next(found)]
        for values, weights in zip(found, self.model.weights[1:], strict=True):
            for total, own in zip(totals, values, strict=True):
                total += times(own, weights)
        return totals
