"""Cuts a feature's values into finitely many cells, which together show all that the model does with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from paribus._data.axis import Axis
from paribus._data.made_up import with_levels, with_values
from paribus._data.table import Table
from paribus._data.tally import Tally
from paribus._errors import ModelError, ParibusError
from paribus._models.predictor import Predictor
from paribus._models.preprocessing.routes import Route, Stage, both_sides
from paribus._models.structure import as_dense
from paribus._proofs.parts import Core, Subexpression
from paribus._proofs.pieces import Pieces, UnknownPiecesError, accepted, bins_of
from paribus._proofs.values import NumericRange, Values, listed_values
from paribus._results.scope import Limit
from paribus._text import Text
from paribus._types import Array, Bools, Floats, Ints, Name

_FEW = 64  # up to this many cells are kept apart, even where the model treats some alike
_SAMPLED_DIGITS, _ALL_DIGITS = 6, 38
_FAR = 1e300
_MOST_ENCODED = 2**22  # numbers in one matrix


@dataclass(frozen=True, eq=False)
class Cells:
    """A feature's cells. Cell i holds value i and all up to the next. Trees and score tables are constant in it."""

    values: Values
    columns: dict[Core, Floats] = field(default_factory=dict)  # (cells, the feature's columns in the core's matrix)
    # For each part that is linear in the feature's columns, shape (cells, 4): the term's value, its minimum and maximum
    # in the cell, and the magnitude of what was summed.
    slopes: dict[Subexpression, Floats] = field(default_factory=dict)
    are_all: bool = False  # whether the cells hold every value in the claim's scope
    keep_order: bool = False  # whether in each cell, every part's term is monotone up to the next value
    agree: bool = False  # whether all parts' terms also move in the same direction
    probes: Values | None = None  # the values at which the cells are checked against the model

    def without_missing(self) -> "Cells":
        return self.only(np.arange(len(self.values.axis.points)))

    def only(self, kept: Ints) -> "Cells":
        columns = {core: own[kept] for core, own in self.columns.items()}
        slopes = {part: own[kept] for part, own in self.slopes.items()}
        return replace(self, values=self.values.only(kept), columns=columns, slopes=slopes)


def thresholds_of(core: Core, column: int) -> Floats:
    """The sorted thresholds with which the core's trees or score tables compare a column."""
    forest = core.forest
    if forest is None:
        tables = (zip(one.columns, one.scores.shape, strict=False) for one in core.structure.core.lookups)
        return np.arange(
            max((size for table in tables for own, size in table if own == column), default=0), dtype=float
        )
    found = [forest.thresholds(column)]
    if forest.splits_on_levels(column):
        n_levels = 32 * np.diff(forest.level_bounds)[forest.column == column].max()
        found += [both_sides(np.arange(-1.0, n_levels + 1)), both_sides(np.array(forest.missing_bands.get(column, ())))]
    if core.structure.encode_with_zeros:  # a zero is then left out of a sparse matrix, and counts as missing
        found.append(both_sides(np.zeros(1)))
    return np.unique(np.concatenate(found))


class Cutter:
    """Finds the cells of one feature. If the model couldn't be read, the cells are only some values to try."""

    def __init__(self, predictor: Predictor, model: Subexpression | None, row: Table, name: Name) -> None:
        """`row` is any row that the model accepts."""
        self._predictor, self._row, self._name, self._is_read = predictor, row, name, model is not None
        self._cores = [] if model is None else [core for core in model.cores if len(core.columns(name))]
        self._routes: list[Route] = [
            route for core in self._cores for column in core.columns(name) if (route := core.routes[column])
        ]
        self._slopes = (
            {} if model is None else {part: own for part in model.parts() if (own := self._slopes_in(part)).any()}
        )
        # These arrays have one entry for each of the feature's columns, core after core.
        self._has_slope = np.any([np.zeros(len(self._routes), bool), *self._slopes.values()], axis=0)
        self._thresholds = [thresholds_of(core, column) for core in self._cores for column in core.columns(name)]

    def _slopes_in(self, part: Subexpression) -> Floats:
        slopes: list[Floats] = [np.zeros(0)]
        for core in self._cores:
            columns, is_linear = core.columns(self._name), core.forest is None and core in part.weights
            slopes.append(
                core.structure.core.slopes[columns] @ part.weights[core] if is_linear else np.zeros(len(columns))
            )
        return np.concatenate(slopes)

    @property
    def known_levels(self) -> list[Any] | None:
        """The levels that the model's encoders list, or None if they aren't known."""
        if self._name in self._row.dummies and self._is_read:
            return []  # the table lists them all
        if any(route.levels is None for route in self._routes) or not self._is_read:
            return None
        return list(dict.fromkeys(level for route in self._routes for level in route.levels or ()))

    def cells(self, tally: Tally, limit: Limit | None) -> Cells:
        is_listed = limit is not None and limit.values is not None
        if tally.kind in ("number", "integer") and not is_listed:
            numbers = NumericRange(self._name, tally, limit, any(route.degree != 0 for route in self._sloped))
            narrow = numbers.within_type() if tally.kind == "integer" else None
            if narrow is not None and self._overflows(narrow, tally.values.dtype):
                ranks = np.unique(np.concatenate([narrow.samples(_ALL_DIGITS), narrow.scattered(), narrow.evenly()]))
                return self._of_values(narrow.values(ranks), are_all=False)
            try:
                return self._of_numbers(numbers)
            except UnknownPiecesError:
                return self._of_values(numbers.values(numbers.samples(_SAMPLED_DIGITS)), are_all=False)
        known, values = self.known_levels, self._listed(tally, limit)
        self._row = with_levels(self._row, self._name, values.axis.points)
        are_known = tally.has_levels and known is not None and not tally.thinned
        return self._of_values(values, is_listed or are_known or tally.kind == "boolean" or not self._cores)

    def probes(self, tally: Tally, limit: Limit | None) -> Values:
        """Values at which to check the structure, for a feature that a proof doesn't cut into cells."""
        if tally.kind not in ("number", "integer") or (limit is not None and limit.values is not None):
            return self._listed(tally, limit)
        numbers = NumericRange(self._name, tally, limit, is_smooth=True)
        if any(route.levels is not None for route in self._routes):  # they are codes, and others are often refused
            return numbers.values(numbers.usual)
        # Where trees take the feature as it is, their thresholds are values of it.
        columns = [(core, column) for core in self._cores for column in core.columns(self._name).tolist()]
        raw = [
            own
            for (core, column), own in zip(columns, self._thresholds, strict=True)
            if core.forest and column not in core.structure.trends and not core.forest.splits_on_levels(column)
        ]
        near = numbers.line.nearest(np.concatenate([np.zeros(0), *raw]))
        ranks = np.clip(np.concatenate([numbers.outward(), near, near + 1]), numbers.first, numbers.last)
        return numbers.values(np.unique(ranks))

    def _listed(self, tally: Tally, limit: Limit | None) -> Values:
        values = listed_values(self._name, tally, limit, self.known_levels or ())
        if self._name in self._row.dummies:  # none of them set is a level, so it is never missing
            return values.without_missing()
        return values

    def _overflows(self, numbers: NumericRange, dtype: np.dtype[np.generic]) -> bool:
        """Whether the pipeline's arithmetic overflows on an integer column, which would falsify the terms as read."""
        # A step that takes numbers for labels may tell 1 from 1.0, but not one type of integer from another.
        is_narrow = dtype.itemsize < 8
        is_compared = np.array([is_narrow or route.degree != 0 for route in self._routes], bool)
        is_changed = [column in core.structure.trends for core in self._cores for column in core.columns(self._name)]
        if not (is_compared & np.array(is_changed, bool)).any():
            return False
        axis = numbers.axis(numbers.samples(_ALL_DIGITS))

        def encode(positions: Ints, wider: type | None = None) -> Floats:
            rows = self._rows(axis, positions)
            rows = rows if wider is None else rows.with_column(self._name, axis.points[positions].astype(wider))
            return np.hstack([as_dense(one.structure.encode(rows)[:, one.columns(self._name)]) for one in self._cores])

        def differs(positions: Ints) -> bool:
            try:
                own, exact = encode(positions), encode(positions, np.int64 if is_narrow else np.float64)
            except Exception:  # the model refuses some of them
                return len(positions) > 1 and any(map(differs, np.array_split(positions, 2)))
            # NumPy's functions of small integers compute in float16.
            return not np.allclose(own[:, is_compared], exact[:, is_compared], rtol=1e-2, atol=1e-2, equal_nan=True)

        return differs(np.arange(axis.size))

    @property
    def _sloped(self) -> list[Route]:
        return [route for route, has_slope in zip(self._routes, self._has_slope, strict=True) if has_slope]

    def _of_values(self, values: Values, are_all: bool) -> Cells:
        """Make a cell of each value that the model accepts."""
        positions = np.arange(values.axis.size)
        if self._is_read and are_all:
            # Missing goes alone, since it may change the column's type.
            batches = np.split(positions, [len(values.axis.points)])
            is_kept = np.concatenate([accepted(partial(self._encode, values.axis), own) for own in batches])
            are_all = not self._is_taken(values.axis, positions[~is_kept]).any()
        else:
            is_kept = self._is_taken(values.axis, positions)
            if self._cores:
                is_kept[is_kept] = accepted(partial(self._encode, values.axis), positions[is_kept])
        values = values.only(positions[is_kept])
        matrix = self._matrix(values.axis)
        return self._cells(values, matrix, np.zeros(len(matrix), bool), [], are_all and self._is_read)

    def _of_numbers(self, numbers: NumericRange) -> Cells:
        """Make cells of a numeric range, from the ends of its pieces and round values inside them."""
        if not self._is_read:
            raise UnknownPiecesError
        pieces = Pieces(numbers.line, numbers.first, numbers.last, numbers.data, partial(self._takes_ranks, numbers))
        polynomials = self._cut(pieces, numbers)
        samples = numbers.samples(_ALL_DIGITS if any(route.degree != 0 for route in self._sloped) else 0)
        plain = np.union1d(samples[pieces.holding(samples) >= 0], numbers.inside(pieces.firsts, pieces.lasts))
        ranks = np.unique(np.concatenate([plain, pieces.firsts, pieces.lasts]))
        values, are_all = numbers.values(ranks, np.isin(ranks, plain)), True
        if values.axis.has_missing and not accepted(partial(self._encode, values.axis), np.array([len(ranks)]))[0]:
            are_all = not self._is_taken(values.axis, np.array([len(ranks)]))[0]
            values = values.only(np.arange(len(ranks)))
        try:
            matrix = self._matrix(values.axis)
        except Exception as error:  # the model refuses a value between two that it takes
            raise UnknownPiecesError from error
        padding = np.zeros(2 if values.axis.has_missing else 1, bool)  # for the last value, and for missing
        is_joined = np.append(np.diff(pieces.holding(ranks)) == 0, padding)
        signatures = self._signatures(matrix)
        differs = signatures[1:] != signatures[:-1]
        should_be_level = ~self._has_slope | [route.degree == 0 for route in self._routes] if self._routes else []
        if differs[is_joined[:-1]][:, should_be_level].any():
            raise UnknownPiecesError
        is_open = is_joined & np.append(np.diff(ranks) > 1, padding)
        cells = self._cells(values, matrix, is_open, polynomials, are_all)
        scattered = numbers.scattered()
        probes = numbers.values(np.union1d(ranks, scattered[pieces.holding(scattered) >= 0]))
        cells = replace(cells, probes=probes if values.axis.has_missing else probes.without_missing())
        return cells if len(ranks) <= _FEW else _merged(cells, differs.any(axis=1))

    def _cut(self, pieces: Pieces, numbers: NumericRange) -> list[Subexpression]:
        """Cut the pieces at thresholds and turning points. Returns the polynomial parts, now monotone on each piece."""
        is_split = np.array([len(own) > 0 for own in self._thresholds], bool)
        if any(not route.is_monotone and route.degree is None for route in self._chosen(is_split | self._has_slope)):
            raise UnknownPiecesError
        for stage in dict.fromkeys(stage for route in self._routes for stage in route.stages):
            evaluate = partial(self._at_stage, stage, numbers)
            pieces.drop_refused(evaluate)
            pieces.cut_where(evaluate, [stage.thresholds])

        def columns(ranks: Ints) -> Floats:
            return self._encode(numbers.axis(ranks), np.arange(len(ranks)), with_zeros=True)

        pieces.drop_refused(columns)
        is_curved = is_split & np.array([not route.is_monotone for route in self._routes], bool)
        functions = [np.eye(len(is_curved))[column] for column in np.flatnonzero(is_curved)]
        polynomials = [part for part, own in self._slopes.items() if len(self._bases(own)) == 1]
        for weights in [*functions, *(self._slopes[part] for part in polynomials)]:
            degree, (base,) = max(route.degree or 0 for route in self._chosen(weights != 0)), self._bases(weights)
            if degree > 1:
                assert base is not None
                # A polynomial is fitted on a short piece, where a turn near the data isn't lost beside far values.
                pieces.cut_after(numbers.samples(_ALL_DIGITS))
                pieces.cut_at_turns(
                    partial(self._at_stage, base, numbers), partial(_weighted, columns, weights), degree
                )
        if is_split.any():
            pieces.cut_where(lambda ranks: columns(ranks)[:, is_split], [own for own in self._thresholds if len(own)])
        return polynomials

    def _chosen(self, is_chosen: Bools) -> list[Route]:
        return [self._routes[column] for column in np.flatnonzero(is_chosen)]

    def _bases(self, weights: Floats) -> Sequence[Stage | None]:
        """The distinct stages of which the weighted columns are polynomials, and a None for each that isn't one."""
        routes = [route for route in self._chosen(weights != 0) if route.degree != 0]
        bases = {(one.base.read, one.base.column): one.base for one in routes if one.degree is not None}
        return [*bases.values(), *(None for route in routes if route.degree is None)]

    def _cells(
        self, values: Values, matrix: Floats, is_open: Bools, polynomials: list[Subexpression], are_all: bool
    ) -> Cells:
        """Bound each linear term within each cell. `is_open` marks the cells that hold more than their own value."""
        following, slopes, directions = np.arange(len(matrix)) + is_open, {}, [np.zeros(len(matrix))]
        for part, weights in self._slopes.items():
            terms = np.clip(matrix[:, weights != 0] * weights[weights != 0], -_FAR, _FAR)
            total, changes = terms.sum(axis=1), terms[following] - terms
            low, high = (extreme(total, total[following]) for extreme in (np.minimum, np.maximum))
            direction = np.sign(total[following] - total)
            if part not in polynomials and not all(route.is_monotone for route in self._chosen(weights != 0)):
                low[is_open], high[is_open], direction[is_open] = -np.inf, np.inf, np.nan
            elif part not in polynomials:
                is_mixed = (changes > 0).any(axis=1) & (changes < 0).any(axis=1)
                low, high = (extreme(terms, terms[following]).sum(axis=1) for extreme in (np.minimum, np.maximum))
                direction[is_mixed] = np.nan
            slopes[part] = np.column_stack([total, low, high, np.abs(terms).sum(axis=1)])
            directions.append(direction)
        signs = np.array(directions)
        keep_order = not np.isnan(signs).any()
        agree = keep_order and not ((signs > 0).any(axis=0) & (signs < 0).any(axis=0)).any()
        ends = np.cumsum([len(core.columns(self._name)) for core in self._cores], dtype=int)
        columns = dict(zip(self._cores, np.hsplit(matrix, ends), strict=False))
        return Cells(values, columns, slopes, are_all, keep_order, agree)

    def _signatures(self, matrix: Floats) -> Floats:
        """One row for each value, equal for two values that the model can't tell apart."""
        is_read = [len(own) > 0 for own in self._thresholds]
        return np.where(self._has_slope, matrix, bins_of(matrix, self._thresholds) * is_read)

    def _matrix(self, axis: Axis) -> Floats:
        batches = np.split(np.arange(axis.size), [len(axis.points)])
        return np.concatenate(
            [np.zeros((0, len(self._routes))), *(self._encode(axis, own) for own in batches if len(own))]
        )

    def _encode(self, axis: Axis, positions: Ints, with_zeros: bool = False) -> Floats:
        """The feature's columns in each core's matrix."""
        width, found = max((core.structure.width for core in self._cores), default=1), []
        for batch in np.array_split(positions, len(positions) * width // _MOST_ENCODED + 1):
            rows, matrices = self._rows(axis, batch), [np.zeros((len(batch), 0))]
            for core in self._cores:
                encode = (with_zeros and core.structure.encode_with_zeros) or core.structure.encode
                matrices.append(as_dense(encode(rows)[:, core.columns(self._name)]))
            found.append(np.hstack(matrices))
            if np.isnan(found[-1][:, self._has_slope]).any():  # it would spoil every bound that it is added to
                raise ModelError(Text("A term of the model is NaN."))
        return np.concatenate(found)

    def _at_stage(self, stage: Stage, numbers: NumericRange, ranks: Ints) -> Floats:
        rows = self._predictor.derive(self._rows(numbers.axis(ranks), np.arange(len(ranks))))
        return stage(rows.select(self._predictor.columns).native)[:, None]

    def _takes_ranks(self, numbers: NumericRange, ranks: Ints) -> Bools:
        return self._is_taken(numbers.axis(ranks), np.arange(len(ranks)))

    def _is_taken(self, axis: Axis, positions: Ints) -> Bools:
        """Whether the model's own `predict` gives a finite number for each of these values."""
        is_taken = np.zeros(axis.size, bool)

        def predict(batch: Array) -> None:
            is_taken[batch] = True
            rows = self._rows(axis, batch)
            try:
                is_taken[batch] = np.isfinite(self._predictor.predict(rows)[:, 0])
            except ParibusError:
                is_taken[batch] = False
                raise

        for batch in np.split(positions, [positions.searchsorted(len(axis.points))]):
            accepted(predict, batch)
        return is_taken[positions]

    def _rows(self, axis: Axis, positions: Ints) -> Table:
        return with_values(self._row, np.zeros(len(positions), np.int64), [(axis, positions)])


def _weighted(columns: Any, weights: Floats, ranks: Ints) -> Floats:
    terms = columns(ranks)[:, weights != 0] * weights[weights != 0]
    return np.column_stack([terms.sum(axis=1), np.abs(terms).sum(axis=1)])


def _merged(cells: Cells, differs: Bools) -> Cells:
    """Merge each run of values that the model can't tell apart into one cell, which keeps the most typical."""
    starts = np.append(True, differs)
    starts[len(cells.values.axis.points) :] = True
    firsts = np.flatnonzero(starts)
    merged = cells.only(np.lexsort([cells.values.strangeness, np.cumsum(starts)])[firsts])
    for part, own in cells.slopes.items():
        merged.slopes[part][:, 1] = np.minimum.reduceat(own[:, 1], firsts)
        merged.slopes[part][:, 2] = np.maximum.reduceat(own[:, 2], firsts)
    return merged
