"""Grows a small tree on the other features, whose leaves hold rows with similar curves (Herbinger et al. 2022).

Each row's centred ICE curve is a vector. A split into sides of weights w_L and w_R removes |S_L|² (w_L + w_R) / (w_L
w_R) of their weighted sum of squares, where S_L is the weighted sum of the left side's deviations from the mean. So
running sums score every split at once.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from paribus._data.block import Block
from paribus._data.column import Column, UnusableColumnError, as_numbers, objects
from paribus._data.level_order import level_order
from paribus._data.tally import quantile_positions
from paribus._results.regions import Condition
from paribus._types import Bools, Floats, Ints, Name

_BINS = 64  # the last is for missing, and the one before it for all rare levels
_MISSING, _RARE = _BINS - 1, _BINS - 2
_LEAST_LEVEL_ROWS, _MOST_LISTED = 3, 6
_DIRECTIONS = 8  # principal components of the curves, in which splits are searched
_LEAST_ROWS, _LEAST_WEIGHT = 5, 0.02  # of a region
_ALL_BUT = 0.9  # "is missing" is preferred, as the plainer rule, if it has this share of the best cut's gain
_LEAST_OF_ALL = 0.02  # the share of all rows' variance that any split must remove

# A split counts if it removes a share in `_SHARES` of its rows' variance, with a size, relative to the predictions'
# spread, of at least the matching `_SIZES`. What boosters learn from noise is either small or spread over many
# features. See benchmarks/region_rates.py.
_SHARES, _SIZES = (0.15, 0.3, 0.5, 0.7, 0.9, 0.99), (0.22, 0.15, 0.11, 0.06, 0.03, 0.01)


@dataclass(frozen=True, eq=False)
class Leaf:
    conditions: tuple[Condition, ...]
    rows: Ints


class Found(NamedTuple):
    leaves: list[Leaf]
    explained: float  # the share of the variance of the rows' centred curves that the split removes
    scatter: float  # their standard deviation before the split, relative to that of the predictions


class _Split(NamedTuple):
    gain: float
    goes_left: Bools
    sides: tuple[Condition, Condition]


class RegionSearch:
    """Searches for regions. The features are binned once, and serve the curves of any of them."""

    def __init__(self, block: Block, names: Sequence[Name], categorical: Collection[Name]) -> None:
        self._weights = block.row_weights / block.row_weights.sum()
        self._features: list[_Numbers | _Levels] = []
        for name in names:
            try:
                column = block.table.column(name)
            except UnusableColumnError:
                continue
            is_levels = column.levels is not None or column.kind == "boolean" or name in categorical
            self._features.append((_Levels if is_levels else _Numbers)(name, column, self._weights))
        self._codes = np.array([one.codes for one in self._features], np.uint8).reshape(-1, len(block)).T.copy()

    def leaves(self, name: Name, curves: Floats, shares: Floats, depth: int) -> Found:
        """Find the regions of one feature. `curves` has shape (rows, cells, outputs), and `shares` weigh the cells."""
        offsets, measure, covariance = self._measured(curves, shares)
        total, everyone = max(float(np.trace(covariance)), 0.0), Leaf((), np.arange(len(curves)))
        variances, directions = np.linalg.eigh(covariance)
        if not _is_real(variances[-1], total):  # no split removes more than the main direction holds
            return Found([everyone], 0.0, total**0.5)
        scores = offsets @ (measure @ directions[:, -_DIRECTIONS:])
        leaves = list(self._grow(name, everyone, scores, float(variances[:-_DIRECTIONS].sum()), total, depth))
        if len(leaves) == 1:
            return Found(leaves, 0.0, total**0.5)
        weights = self.weights_within(leaves)
        apart = ((weights / weights.sum(axis=1, keepdims=True) - self._weights) @ offsets) @ measure
        return Found(leaves, min(float(weights.sum(axis=1) @ (apart**2).sum(axis=1)) / total, 1.0), total**0.5)

    def weights_within(self, leaves: Sequence[Leaf]) -> Floats:
        """Each row's weight in each leaf, of shape (leaves, rows). They sum to 1 in all."""
        weights = np.zeros((len(leaves), len(self._weights)))
        for own, leaf in zip(weights, leaves, strict=True):
            own[leaf.rows] = self._weights[leaf.rows]
        return weights

    def _measured(self, curves: Floats, shares: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the flattened curves less the first, a matrix that standardises them, and their covariance after it.

        The matrix centres and scales a curve, so that its squared length is a share of the predictions' variance. All
        comes from one product of the rows, since any pass over them costs as much as the model's trees.
        """
        offsets, width = (curves - curves[0]).reshape(len(curves), -1), curves.shape[2]
        weighted = offsets if np.ptp(self._weights) == 0 else offsets * np.sqrt(len(curves) * self._weights)[:, None]
        mean = self._weights @ offsets
        raw = weighted.T @ weighted / len(curves) - np.outer(mean, mean)
        average = curves[0] + mean.reshape(-1, width)
        variance = shares @ (np.diag(raw).reshape(-1, width) + (average - shares @ average) ** 2)
        variance = np.maximum(variance, (1e-10 * np.abs(average).max(axis=0)) ** 2 + 1e-300)  # or rounding would count
        centring = (np.eye(len(shares)) - shares[:, None]) * np.sqrt(shares)
        measure = np.kron(centring, np.diag((width * variance) ** -0.5))
        return offsets, measure, measure.T @ raw @ measure

    def _grow(self, name: Name, leaf: Leaf, scores: Floats, rest: float, total: float, depth: int) -> Iterator[Leaf]:
        """Split a leaf recursively. `rest` is the variance in the components that `scores` leave out."""
        split = None
        if depth:
            weights, own = self._weights[leaf.rows], scores[leaf.rows]
            own -= weights @ own / weights.sum()
            amounts = np.column_stack([own * weights[:, None], weights, weights > 0])
            variances = np.linalg.eigvalsh(amounts[:, :-2].T @ own)
            variance = float(variances.sum() + rest * weights.sum())
            least = max(_SHARES[0] * variance, _LEAST_OF_ALL * total)
            if variances[-1] >= least and _is_real(variances[-1], variance):
                split = self._best(name, leaf.rows, amounts, variance, least)
        if split is None or not _is_real(split.gain, variance):
            yield leaf
            return
        for side, condition in zip((split.goes_left, ~split.goes_left), split.sides, strict=True):
            kept = (one for one in leaf.conditions if not condition.implies(one))
            yield from self._grow(name, Leaf((*kept, condition), leaf.rows[side]), scores, rest, total, depth - 1)

    def _best(self, name: Name, rows: Ints, amounts: Floats, variance: float, least: float) -> _Split | None:
        from scipy import sparse

        count = len(self._features)
        bins = self._codes[rows] + _BINS * np.arange(count, dtype=np.int32)
        members = (np.ones(bins.size), bins.ravel(), count * np.arange(len(rows) + 1))
        sums = (sparse.csc_array(members, (count * _BINS, len(rows))) @ amounts).reshape(count, _BINS, amounts.shape[1])
        rough = np.array(
            [-1.0 if one.name == name else one.gain(own) for one, own in zip(self._features, sums, strict=True)]
        )
        # Bins blur a cut a little, so the runner-up may be the best after all.
        hopeful = [j for j in np.argsort(-rough, kind="stable")[:2] if rough[j] > 0.7 * max(least, rough.max())]
        splits = [self._features[j].split(rows, amounts, sums[j], variance) for j in hopeful]
        return max((one for one in splits if one.gain >= least), key=lambda one: one.gain, default=None)


def _is_real(gain: float, variance: float) -> bool:
    return bool(
        variance > 0 and gain >= _SHARES[0] * variance and gain >= np.interp(gain / variance, _SHARES, _SIZES) ** 2
    )


def _gains(lefts: Floats, whole: Floats) -> Floats:
    """The variance that each split removes. Sums have the scores, then the weight, then the count, on a last axis."""
    weights, rows = (np.stack([lefts[..., j], whole[j] - lefts[..., j]]) for j in (-2, -1))
    is_allowed = ((weights >= _LEAST_WEIGHT) & (rows >= _LEAST_ROWS)).all(axis=0)
    squares = np.einsum("...k,...k->...", lefts[..., :-2], lefts[..., :-2])
    return np.asarray(squares * whole[-2] / np.where(is_allowed, weights[0] * weights[1], np.inf))


class _Numbers:
    """Splits a number or a date at a threshold, with the missing values on either side or alone."""

    def __init__(self, name: Name, column: Column, weights: Floats) -> None:
        self.name, self._column, self._missing = name, column, column.is_missing
        self._values = as_numbers(column.values)
        present = np.flatnonzero(~self._missing)
        self._order = present[np.argsort(self._values[present])]
        self.codes = np.full(len(weights), _MISSING)
        if len(present):
            ordered = self._values[self._order]
            edges = np.unique(ordered[quantile_positions(weights[self._order], np.arange(1, _MISSING) / _MISSING)])
            self.codes[self._order] = np.searchsorted(edges, ordered)

    def gain(self, sums: Floats) -> float:
        return float(self._cuts(sums[:_MISSING].cumsum(axis=0), sums[_MISSING]).max())

    @staticmethod
    def _cuts(below: Floats, missing: Floats) -> Floats:
        """The gain of each cut, with the missing above it; and then, if there are any, below it."""
        return _gains(np.stack([below, below + missing]) if missing[-1] else below[None], below[-1] + missing)

    def split(self, rows: Ints, amounts: Floats, sums: Floats, variance: float) -> _Split:
        place = np.full(len(self.codes), -1)
        place[rows] = np.arange(len(rows))
        ordered = self._order[place[self._order] >= 0]
        values, has_missing = self._values[ordered], len(ordered) < len(rows)
        last = np.flatnonzero(np.append(values[1:] != values[:-1], True))  # of each distinct value
        gains = self._cuts(amounts[place[ordered]].cumsum(axis=0)[last], sums[_MISSING])
        side, at = np.unravel_index(gains.argmax(), gains.shape)
        if gains[0, -1] >= _ALL_BUT * gains.max():  # a booster sends a few extreme values along with the missing
            side, at = np.unravel_index(len(last) - 1, gains.shape)
        if at == len(last) - 1:
            alone = Condition(self.name, "is not missing", None), Condition(self.name, "is missing", None)
            return _Split(float(gains[side, at]), ~self._missing[rows], alone)
        is_plain = self._column.kind == "number" and len(last) > 2 and (values % 1).any()
        rounded = self._round_cut(values[last], gains[side], int(at), variance) if is_plain else None
        at = at if rounded is None else np.searchsorted(values[last], rounded, "right") - 1
        low, high = objects(self._column.at(ordered[last[[at, at + 1]]]).labels())
        if self._column.kind == "date" and self._column.zone is None:
            low, high = self._column.values[ordered[last[[at, at + 1]]]]
        cut = low if rounded is None else rounded
        if len(last) == 2 and not has_missing:
            sides = Condition(self.name, "==", low), Condition(self.name, "==", high)
        else:
            below = "<= or missing" if has_missing and side == 1 else "<="
            above = "> or missing" if has_missing and side == 0 else ">"
            sides = Condition(self.name, below, cut), Condition(self.name, above, cut)
        goes_left = np.where(self._missing[rows], side == 1, self._values[rows] <= values[last[at]])
        return _Split(float(gains[side, at]), goes_left, sides)

    def _round_cut(self, distinct: Floats, gains: Floats, best: int, variance: float) -> float | None:
        """The threshold with the fewest digits that splits almost as well as the best, or None."""
        middle, enough = distinct[best] / 2 + distinct[best + 1] / 2, gains[best] - 0.01 * (variance - gains[best])
        if not np.isfinite(middle):
            return None
        first = -int(np.log10(np.abs(distinct[best : best + 2]).max())) - 1
        for cut in (round(float(middle), digits) + 0.0 for digits in range(first, first + 15)):
            # The threshold must split the same way once it is cast to the column's dtype, such as float32.
            at, as_held = np.searchsorted(distinct, [cut, self._column.values.dtype.type(cut)], "right") - 1
            if at == as_held and 0 <= at < len(distinct) - 1 and gains[at] >= min(enough, gains[best]):
                return cut
        return None


class _Levels:
    """Splits levels, with missing as one, by ordering them along their curves' first principal component."""

    def __init__(self, name: Name, column: Column, weights: Floats) -> None:
        self.name, present = name, np.flatnonzero(~column.is_missing)
        _, first, level_of, counts = np.unique(
            column.values[present], return_index=True, return_inverse=True, return_counts=True
        )
        common = np.sort(np.argsort(-counts, kind="stable")[:_RARE])
        common = common[counts[common] >= _LEAST_LEVEL_ROWS]
        labels = column.at(present[first[common]]).labels()
        order = level_order(levels := list(labels) if labels.dtype.kind == "M" else labels.tolist(), column.own_order)
        self._labels: dict[int, Any] = {code: levels[place] for code, place in enumerate(order)}
        code_of = np.full(len(counts), _RARE)
        code_of[common[order]] = np.arange(len(common))
        self.codes = np.full(len(weights), _MISSING)
        self.codes[present] = code_of[level_of]

    def gain(self, sums: Floats) -> float:
        return float(self._in_order(sums)[1].max())

    @staticmethod
    def _in_order(sums: Floats) -> tuple[Ints, Floats]:
        """The bins that have weight, and the gain of a cut after each."""
        seen = np.flatnonzero(sums[:, -2])
        totals, weights = sums[seen, :-2], sums[seen, -2:-1]
        main = np.linalg.eigh(totals.T @ (totals / weights))[1][:, -1]
        order = seen[np.argsort(totals @ main / weights[:, 0], kind="stable")]
        return order, _gains(sums[order].cumsum(axis=0), sums.sum(axis=0))

    def split(self, rows: Ints, _: Floats, sums: Floats, __: float) -> _Split:
        order, gains = self._in_order(sums)
        codes = self.codes[rows]
        chosen = np.sort(order[: gains.argmax() + 1])
        others = np.setdiff1d(codes, chosen)
        # The side that is named level by level comes first: the one without the rare levels, or the shorter.
        listed, rest = sorted((chosen, others), key=lambda side: (_RARE in side, len(side), side[0]))
        named = self._condition(listed)
        is_long = _RARE in rest or len(rest) > _MOST_LISTED or named.operator == "is missing"
        sides = named, named.opposite() if is_long else self._condition(rest)
        return _Split(float(gains.max()), np.isin(codes, listed), sides)

    def _condition(self, codes: Ints) -> Condition:
        levels = tuple(self._labels.get(code) for code in codes.tolist())
        if len(levels) > 1:
            return Condition(self.name, "in", levels)
        return Condition(self.name, "is missing" if levels[0] is None else "==", levels[0])
