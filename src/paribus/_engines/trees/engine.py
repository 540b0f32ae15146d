"""Exact partial dependence of a tree model, for all sweeps in one pass over the rows or a few."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from paribus._data.axis import Sweep
from paribus._data.table import Table
from paribus._engines.encoded import checked, columns_of, encode_axes, encoded_parts, finish_sums
from paribus._engines.protocol import Advance, Finisher, unwatched
from paribus._engines.trees.block_plans import plan_by_row, plan_for_sums
from paribus._engines.trees.blocks import PassRunner
from paribus._engines.trees.passes import Pass, plan_passes
from paribus._engines.trees.prepared import PreparedForest
from paribus._models.forest import Forest
from paribus._models.links import LOG, LOGIT, apply_link
from paribus._models.structure import DeclinedError, Structure
from paribus._text import Text
from paribus._threads import in_threads
from paribus._types import Array, Floats, Ints

BlockSums = Callable[[PassRunner, slice, Ints], Floats]  # for a part of the rows, and a block within it


class TreeEngine:
    name, is_quick = "trees", True

    def __init__(self, finisher: Finisher, structure: Structure[Forest], sweeps: Sequence[Sweep], probe: Table) -> None:
        if any(len(set(sweep.names)) != len(sweep.axes) or len(sweep.axes) > 2 for sweep in sweeps):
            raise DeclinedError(Text("trees are read for one feature or two at a time"))
        self.finisher, self.structure, self.sweeps = finisher, structure, sweeps
        self.forest = forest = PreparedForest(structure.core, columns_of(structure, list(structure.columns)))
        encoded, columns = encode_axes(structure, probe, sweeps), {}
        for axis, values in encoded.items():
            own = columns_of(structure, [axis.name])
            columns[axis.name] = own[forest.is_used[own]]
            encoded[axis] = forest.mark_missing(values.T[forest.is_used[own]], columns[axis.name]).T
        self.passes = plan_passes(sweeps, encoded, columns, len(forest.place), forest.n_outputs)
        self._ends = np.cumsum([0, *(sweep.n_cells for sweep in sweeps)])
        self._n_outputs = finisher.n_finished(forest.n_outputs)

    def sums(self, rows: Table, weights: Floats | None, advance: Advance = unwatched) -> list[Floats]:
        def advance_pass(n_rows: float) -> None:
            advance(n_rows / len(self.passes))

        summing = self._additive_sums if self.finisher.is_additive else self._sums_by_row
        return np.split(summing(rows, weights, advance_pass), self._ends[1:])[:-1]

    def row_values(self, rows: Table) -> list[Floats]:
        values, offsets = np.empty((self._ends[-1], len(rows), self._n_outputs)), self.finisher.offsets(rows)

        def work(runner: PassRunner, part: slice, block: slice) -> None:
            for results, slab in self._finished(runner, block, _within(offsets, part, block)):
                values[:, part][results, block] = checked(slab)

        for part, matrix, one_pass in self._visits(rows):
            runner = PassRunner(self.forest, one_pass, plan_by_row(self.forest, one_pass, len(matrix)), matrix)
            list(in_threads(partial(work, runner, part), runner.slices()))
        return [own.transpose(1, 0, 2) for own in np.split(values, self._ends[1:])[:-1]]

    def _additive_sums(self, rows: Table, weights: Floats | None, advance: Advance) -> Floats:
        """Where the mean of the predictions follows from the mean of the leaves, rows need only be counted."""
        totals, offsets = np.zeros((self._ends[-1], self.forest.n_outputs)), self.finisher.offsets(rows)
        for part, matrix, one_pass in self._visits(rows):
            plan = plan_for_sums(self.forest, one_pass, len(matrix), weights is not None)
            runner = PassRunner(self.forest, one_pass, plan, matrix)
            totals[one_pass.results] += runner.sums(_within(weights, part), advance)
        weight = float(len(rows) if weights is None else weights.sum())
        totals += weight * self.structure.core.intercept
        if offsets is not None:
            totals += (offsets if weights is None else offsets * weights).sum()
        return finish_sums(self.finisher, totals, weight)

    def _sums_by_row(self, rows: Table, weights: Floats | None, advance: Advance) -> Floats:
        offsets, link = self.finisher.offsets(rows), self.finisher.link
        weights = np.ones(len(rows)) if weights is None else weights

        def finished(runner: PassRunner, part: slice, block: Ints) -> Floats:
            slabs, own = self._finished(runner, block, _within(offsets, part, block)), weights[part][block]
            return np.concatenate([(slab * own[:, None]).sum(axis=1) for _, slab in slabs])

        def through_link(runner: PassRunner, part: slice, block: Ints) -> Floats:
            own = np.zeros(len(block)) if offsets is None else offsets[part][block]
            starts = self.structure.core.intercept[:, None] + own
            return runner.link_sums(block, starts, weights[part][block], link == LOGIT)

        if link is None or link not in (LOG, LOGIT):
            return checked(self._add_blocks(finished, rows, self._n_outputs, advance))
        weight = float(weights.sum())
        means = self._add_blocks(through_link, rows, self.forest.n_outputs, advance) / (weight or 1)
        # What `finish` does after the link is additive, so it is given the values whose predictions are these means.
        additive = apply_link(link.name, np.minimum(means, 1) if link == LOGIT else means)
        return checked(self.finisher.finish(additive) * weight)

    def _add_blocks(self, work: BlockSums, rows: Table, n_outputs: int, advance: Advance) -> Floats:
        """Blocks don't depend on the number of threads and are added in order, so neither does the rounding."""
        totals = np.zeros((self._ends[-1], n_outputs))
        for part, matrix, one_pass in self._visits(rows):
            runner = PassRunner(self.forest, one_pass, plan_by_row(self.forest, one_pass, len(matrix)), matrix)
            blocks = runner.blocks()
            for sums in in_threads(partial(work, runner, part), blocks):
                totals[one_pass.results] += sums
                advance(len(matrix) / len(blocks))
        return totals

    def _visits(self, rows: Table) -> Iterator[tuple[slice, Array, Pass]]:
        for part, matrix in encoded_parts(self.structure, rows):
            for one_pass in self.passes:
                yield part, matrix, one_pass

    def _finished(
        self, runner: PassRunner, block: slice | Ints, offsets: Floats | None
    ) -> Iterator[tuple[Ints, Floats]]:
        """Places among the cells of all sweeps, with the rows' predictions there, of shape (cells, rows, outputs)."""
        start = self.structure.core.intercept + (0.0 if offsets is None else offsets[:, None])
        for slab, values in runner.row_values(block):
            values += start
            with np.errstate(all="ignore"):  # a value that isn't finite is reported later
                finished = self.finisher.finish(values)
            yield runner.one_pass.results[slab], finished


def _within(values: Floats | None, part: slice, block: slice | Ints = slice(None)) -> Floats | None:
    return None if values is None else values[part][block]
