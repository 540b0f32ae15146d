"""Finding out how a model may be called.

Rows are stacked, cut into batches and numbered afresh before a model sees them. That gives the definition only if the
model treats each row alone, ignores the index, and gives the same answer twice. A few small calls tell.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from paribus._data.axis import Axis
from paribus._data.column import UnusableColumnError
from paribus._data.grids import own_axis
from paribus._data.table import Table
from paribus._errors import ParibusError
from paribus._models.adapters import own_library
from paribus._text import Text
from paribus._types import Array, Ints, Name

Index = Literal["fresh", "own", "own for derived"]  # the last: the model itself then gets a fresh one

# By the bytes in a float: what a sum of some hundred terms can be off by.
RELATIVE_ROUNDING = {2: 4e-3, 4: 1e-6, 8: 1e-13}
_BATCH_ROUNDING = 2e-5  # of the spread: a network in float32 adds in another order for another number of rows
_ROW_WISE_CALLS = re.compile(r"(?<![\w.])(?:[CIQ]|Treatment|center|standardize|bs|cr|np\.(?:log|log1p|exp|sqrt))\(")
_METHODS = ("fit", "predict", "predict_proba", "decision_function", "transform", "get_params")
_EXTRA_ROWS, _MOST_KEYS, _MOST_GAPS, _MOST_SEARCHED_COLUMNS = 24, 8, 8, 64

_RANDOM = Text(
    "The model is random: it gave the same rows different predictions in two calls, so results hold its noise. "
    "If it is a network, switch off dropout, as with `eval()`."
)
_MIXES_ROWS = Text(
    "The model mixes rows: a row's prediction depends on the other rows, as with a rank or a column's mean. "
    "The whole table is changed and predicted at once, so results show what happens if all rows change together, "
    "not if one does. To see one row's effect, use constants from the training rows instead."
)


@dataclass(frozen=True)
class Behaviour:
    """What trial calls showed: whether a model reads the index, mixes rows or is random, and what it returns."""

    index: Index = "fresh"
    takes_repeated_labels: bool = False  # it has been given X's own, and they repeat
    mixes_rows: bool = False
    is_random: bool = False
    gives_labels: bool = False
    output_names: tuple[Any, ...] | None = None
    misreading: Text | None = None  # of a column of X

    @property
    def reads_index(self) -> bool:
        return self.index != "fresh"

    @property
    def is_ordinary(self) -> bool:
        """Whether a prediction is a function of the row's values alone."""
        return not (self.reads_index or self.mixes_rows or self.is_random)

    @property
    def warning(self) -> Text | None:
        return _RANDOM if self.is_random else _MIXES_ROWS if self.mixes_rows else None


def is_known_ordinary(value: Any) -> bool:
    """Whether a model, with every step and setting inside it, is code of a library that treats each row alone."""
    if isinstance(value, list | tuple | Mapping):
        return all(map(is_known_ordinary, value.values() if isinstance(value, Mapping) else value))
    is_code = callable(value) or any(hasattr(value, name) for name in _METHODS)
    if not is_code or isinstance(value, type | np.ufunc):
        return True
    library = own_library(value)
    if library == "statsmodels":
        return hasattr(value, "model") and _is_row_wise_formula(str(getattr(value.model, "formula", None)))
    if library == "sklearn" and type(value).__name__ == "FunctionTransformer" and _is_row_wise_call(value):
        return True
    if library == "sklearn":
        draws = type(value).__module__ == "sklearn.dummy" or getattr(value, "sample_posterior", False)
        return not draws and (not hasattr(value, "get_params") or is_known_ordinary(value.get_params(deep=False)))
    return library in ("lightgbm", "xgboost", "catboost")


def _is_row_wise_call(step: Any) -> bool:
    options = step.kw_args or {}
    if step.func in (pd.DataFrame.sub, pd.DataFrame.truediv):
        return bool(pd.api.types.is_scalar(options.get("other", ())))
    return step.func is np.interp or (step.func is np.prod and options.get("axis") == 1)


def _is_row_wise_formula(formula: str) -> bool:
    """Whether it has nothing but arithmetic, and functions that go value by value or remember the training rows."""
    return not re.search(r"[\w.]\s*\(|\.[^\W\d]|[\[@]", _ROW_WISE_CALLS.sub(" ", formula.partition("~")[2]))


def rows_with_gaps(table: Table) -> Ints:
    """A few rows with missing values, which a model may fill in from the other rows."""
    found = set()
    for name in table.names[:_MOST_SEARCHED_COLUMNS]:
        with suppress(UnusableColumnError):
            if (missing := table.column(name).missing) is not None:
                found.add(int(missing.argmax()))
    return np.array(sorted(found)[:_MOST_GAPS], np.int64)


class BehaviourProbe:
    """Calls a model on a few rows: as they are, among other rows, and alone."""

    def __init__(
        self, predict: Callable[[Table, Behaviour], Array], rows: Table, features: Sequence[Name], has_derived: bool
    ) -> None:
        self.rows, self._predict, self._features = rows, predict, features
        self._indexes: list[Index] = ["fresh"] if rows.labels is None else ["own", "fresh"]
        if has_derived and rows.labels is not None:
            self._indexes.insert(1, "own for derived")
        self._labels_repeat = rows.labels is not None and not rows.labels.is_unique
        self._order = np.random.default_rng(0).permutation(len(rows))
        self._answers: dict[Index, Array | None] = {}
        self._elsewhere: dict[Index, tuple[Array | None, dict[int, Array | None]]] = {}  # among others, and alone
        self._noise = 0.0

    def behaviour(self) -> Behaviour | None:
        """None if the model refuses these rows, and so shows nothing."""
        first = next((index for index in self._indexes if self._answer(index) is not None), None)
        if first is None:
            return None
        expected = self.expected(first)
        is_plain = self._is_row_wise("fresh", expected)
        is_exact = is_plain and self._is_row_wise("fresh", expected, is_strict=True)
        again = None if is_exact else self._call(self.rows.copy(), first)
        is_random = again is not None and not self._agree(expected, again, is_strict=True)
        if is_plain:
            self._answers["fresh"] = expected
            return Behaviour(is_random=is_random)
        if is_random and again is not None and again.shape == expected.shape:
            gaps = np.abs(again - expected)
            self._noise = 3 * float(gaps[np.isfinite(gaps)].max(initial=0))
        return replace(self._index_and_mixing(), is_random=is_random)

    def expected(self, index: Index) -> Array:
        """The predictions for the rows as they are, with an index that the model is known to take."""
        values = self._answer(index)
        assert values is not None
        return values

    def _answer(self, index: Index) -> Array | None:
        if index not in self._answers:
            values = self._call(self.rows.copy(), index)
            self._answers[index] = values if values is not None and np.isfinite(values).any() else None
        return self._answers[index]

    def is_mixed(self, name: Name, index: Index) -> bool:
        """Whether a row's prediction moves when the other rows take its own value of this feature."""
        axis, positions = own_axis(name, self.rows.column(name))
        expected, everyone = self.expected(index), np.arange(len(self.rows))
        for end in (0, len(axis.points) - 1):
            found, unmoved = self._call(self.rows.take(everyone, [(axis, everyone * 0 + end)]), index), positions == end
            if found is None or not self._agree(expected, np.where(unmoved[:, None], found, expected)):
                return True
        return False

    def _index_and_mixing(self) -> Behaviour:
        answers = {index: values for index in self._indexes if (values := self._answer(index)) is not None}
        # A model that aligns on an index other than the one it expects shows that by NaN.
        most = max(np.isfinite(values).sum() for values in answers.values())
        usable = [index for index, values in answers.items() if np.isfinite(values).sum() == most]
        if "fresh" in answers and self._is_row_wise("fresh", answers["fresh"]):
            if self._agree(answers["fresh"], answers[usable[0]]) or self._needs_order(answers["fresh"]):
                return Behaviour()
            usable = usable[:1]
        for index in usable:
            if index != "fresh" and self._is_row_wise(index, answers[index]):
                return Behaviour(index, self._labels_repeat)
        return Behaviour(usable[0], self._labels_repeat, mixes_rows=True)

    def _needs_order(self, expected: Array) -> bool:
        """Whether the model counts on the labels 0, 1, 2… being in order, as one that looks rows up doesn't."""
        found = self._call(self.rows.renumbered().take(self._order), "own")
        return found is None or not self._agree(expected[self._order], found)

    def _is_row_wise(self, index: Index, expected: Array, is_strict: bool = False) -> bool:
        if index not in self._elsewhere:
            # Only a row alone shows a model that reads its column's least or greatest value, or fills a gap from it.
            farthest = int(np.nan_to_num(np.abs(expected - expected[0]).sum(axis=1)).argmax())
            among = self._among_extra_rows(index)
            lone_rows = {0, farthest, *rows_with_gaps(self.rows).tolist()}
            alone = {row: self._call(self.rows.take(np.array([row])), index) for row in lone_rows}
            self._elsewhere[index] = among, alone
        (among, alone), found = self._elsewhere[index], expected.copy()
        for row, values in alone.items():
            if values is not None and values.shape[1] == found.shape[1]:  # many a sound model fails on one row
                found[row] = values[0]
        return among is not None and all(self._agree(expected, one, is_strict) for one in (among, found))

    def _among_extra_rows(self, index: Index) -> Array | None:
        """The rows' predictions when they are shuffled, and follow extra rows that have other rows' group keys."""
        random = np.random.default_rng(1)
        chosen = np.append(random.integers(len(self.rows), size=_EXTRA_ROWS), self._order)
        changes = []
        for axis, positions in self._possible_keys():
            givers = chosen.copy()
            swapped = np.flatnonzero(random.random(_EXTRA_ROWS) < 0.5)
            givers[swapped] = random.integers(len(self.rows), size=len(swapped))
            changes.append((axis, positions[givers]))
        try:
            values = self._call(self.rows.take(chosen, changes), index)
        except (TypeError, ValueError, NotImplementedError):  # a column of a type that can't be set
            values = None
        if values is None and changes:  # the model may refuse a made-up row
            values = self._call(self.rows.take(chosen), index)
        return None if values is None else values[_EXTRA_ROWS:][np.argsort(self._order)]

    def _possible_keys(self) -> list[tuple[Axis, Ints]]:
        """Columns that the model might group by, with so many levels that each of these rows may be alone in one."""
        keys = []
        for name in self._features[:_MOST_SEARCHED_COLUMNS]:
            with suppress(UnusableColumnError):
                column = self.rows.column(name)
                is_measured = column.kind == "number" and (column.values % 1 > 0).any()
                if not is_measured and len(np.unique(column.values)) > len(self.rows) / 4:
                    keys.append(own_axis(name, column))
        return keys[:_MOST_KEYS]

    def _call(self, rows: Table, index: Index) -> Array | None:
        try:
            return self._predict(rows, Behaviour(index, self._labels_repeat))
        except ParibusError:
            return None

    def _agree(self, expected: Array, found: Array, is_strict: bool = False) -> bool:
        """Whether they are equal to rounding. Unless strict, allow for batch sizes and the model's own noise too."""
        if expected.shape != found.shape:
            return False
        finite = np.where(np.isfinite(expected), expected, np.nan).astype(float)
        size, spread = np.nan_to_num([np.fmax.reduce(abs(finite)), np.fmax.reduce(finite) - np.fmin.reduce(finite)])
        is_single = np.array_equal(finite.astype(np.float32), finite, equal_nan=True)
        allowed = size * RELATIVE_ROUNDING[min(expected.dtype.itemsize, 4 if is_single else 8)]
        if not is_strict:
            allowed = 10 * allowed + _BATCH_ROUNDING * spread + self._noise
        return bool(np.isclose(found, expected, 0, allowed, equal_nan=True).all())


def rounds(labels: Any) -> list[Ints]:
    """Split the rows into batches without repeated index labels, which would break a model that aligns on them."""
    codes = labels.factorize()[0]
    turns = labels.to_series().groupby(codes).cumcount().to_numpy()
    return np.split(np.argsort(turns, kind="stable"), np.cumsum(np.bincount(turns))[:-1])
