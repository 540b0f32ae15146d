"""Builds the `Expression` that the search bounds, from the model as read and the cells of its features."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

import numpy as np

from paribus._models.forest import Forest
from paribus._proofs.cells import Cells, thresholds_of
from paribus._proofs.expression import Expression, RisingMap
from paribus._proofs.parts import Core, Subexpression
from paribus._proofs.terms import END, START, Terms, mask_of, table_terms
from paribus._types import Floats, Name


class Assembly:
    """The model as trees over cells, for one claim.

    A feature without cells is relaxed: each of its columns may take any value, whatever the others take. That adds
    inputs which may not exist, so a proof still holds, but a fall is not yet a counterexample.

    Attributes:
        variables: The index, among the search's variables, of each feature that has cells.
        sizes: How many cells each variable has.
    """

    def __init__(self, model: Subexpression, claimed: Name, sign: float, cells: Mapping[Name, Cells]) -> None:
        self._model, self._sign, self._cells = model, sign, cells
        others = [name for name in cells if name != claimed]
        self.variables = {claimed: START} | {name: number for number, name in enumerate(others, END + 1)}
        self.sizes = [cells[name].values.axis.size for name in (claimed, claimed, *others)]
        self._columns = {core: dict(self._variables_in(core)) for core in model.cores}

    def _variables_in(self, core: Core) -> Iterator[tuple[int, tuple[int, Floats]]]:
        """Yield each column that the core splits on, with its variable and the column's value in each cell."""
        owners = {column: (name, j) for name, own in core.structure.columns.items() for j, column in enumerate(own)}
        lookups = () if core.forest else core.structure.core.lookups
        split = np.unique(core.forest.column).tolist() if core.forest else {j for one in lookups for j in one.columns}
        for column in sorted(set(split) - {-1}):
            name, place = owners.get(column, (None, -1))
            if place >= 0 and name in self._cells:
                yield column, (self.variables[name], self._cells[name].columns[core][:, place])
            else:
                values = np.append(thresholds_of(core, column), [np.inf, np.nan] if core.forest else [])
                self.sizes.append(len(values))
                yield column, (len(self.sizes) - 1, values)

    def whole(self) -> Expression:
        return self._expression(self._model)

    def parts(self) -> Iterator[Expression]:
        """Yield, for each part, the terms that depend on the claimed feature. If no part falls, the whole doesn't."""
        for part in self._model.parts():
            yield Expression(0.0, tuple(self._terms(part, only_claimed=True)))

    def _expression(self, part: Subexpression) -> Expression:
        intercept = part.constant + sum(
            float(core.structure.core.intercept @ own) for core, own in part.weights.items()
        )
        maps = (
            RisingMap(
                partial(_signed, self._sign, rise.function),
                tuple(map(self._expression, rise.arguments)),
                rise.follows_shifts,
            )
            for rise in part.rises
        )
        return Expression(self._sign * intercept, tuple(self._terms(part, only_claimed=False)), tuple(maps))

    def _terms(self, part: Subexpression, only_claimed: bool) -> Iterator[Terms]:
        for name, cells in self._cells.items():
            if part in cells.slopes and (not only_claimed or self.variables[name] == START):
                scores = cells.slopes[part] if self._sign > 0 else cells.slopes[part][:, [0, 2, 1, 3]] * [-1, -1, -1, 1]
                if self.variables[name] == START:  # its values are compared, not its cells
                    scores = scores[:, [0, 0, 0, 3]]
                yield table_terms([self.variables[name]], [np.arange(len(scores))], scores)
        for core, weights in part.weights.items():
            if core.forest:
                yield self._trees(core, core.forest, self._sign * weights)
                continue
            yield from self._lookups(core, self._sign * weights, only_claimed)
            if not only_claimed:
                yield self._other_slopes(core, self._sign * weights)

    def _lookups(self, core: Core, weights: Floats, only_claimed: bool) -> Iterator[Terms]:
        for lookup in core.structure.core.lookups:
            variables, bins = zip(*(self._columns[core][column] for column in lookup.columns), strict=True)
            if not only_claimed or START in variables:
                scores = lookup.scores @ weights
                classes = [own.astype(np.int64) for own in bins]
                yield table_terms(variables, classes, np.stack([scores, scores, scores, np.abs(scores)], -1))

    def _other_slopes(self, core: Core, weights: Floats) -> Terms:
        """A single leaf for the linear terms of constant and relaxed columns. The latter make it unbounded."""
        slopes = core.structure.core.slopes @ weights
        level = float(core.constants @ slopes)
        is_free = any(slopes[own].any() for name, own in core.structure.columns.items() if name not in self._cells)
        scores = [level, -np.inf, np.inf, 0] if is_free else [level, level, level, 0]
        return table_terms([START], [np.zeros(1, np.int64)], np.array([scores]))

    def _trees(self, core: Core, forest: Forest, weights: Floats) -> Terms:
        columns, width = self._columns[core], forest.value.shape[1]
        of_trees = weights[forest.first_output[:, None] + np.arange(width)] / forest.divisor
        of_nodes = np.repeat(of_trees, np.diff(forest.roots, append=len(forest.value)), axis=0)
        value = np.einsum("nk,nk->n", forest.value, of_nodes)
        variable = np.full(forest.column.max() + 2, -1)
        variable[list(columns)] = [own for own, _ in columns.values()]

        @cache
        def goes_left(node: int) -> int:
            return mask_of(forest.goes_left(node, columns[int(forest.column[node])][1]))

        roots = forest.roots[of_trees.any(axis=1)].astype(np.int64)
        links = (forest.left.astype(np.int64), forest.right.astype(np.int64))
        return Terms(roots, *links, variable[forest.column], goes_left, value, value, value, np.abs(value))


def _signed(sign: float, function: Callable[[Floats], Floats], values: Floats) -> Floats:
    return sign * function(sign * values)
