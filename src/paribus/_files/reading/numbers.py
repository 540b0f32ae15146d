"""Columns of numbers: decimal marks, thousands, signs and detection limits."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paribus._files.reading import spellings
from paribus._files.reading.assumptions import Assumptions
from paribus._files.reading.cells import MOST_STRAYS, ColumnError, TextColumn, matches
from paribus._files.reading.missing import Codes
from paribus._files.reading.options import BelowLimit
from paribus._text import Text, join
from paribus._types import Array, Bools, Floats

_WHOLE = r"-?\d+"
_PLAIN = r"-?\d+(?:\.\d+)?"
_OTHER_MARK = {".": ",", ",": "."}
_SHARE_OF_LIMIT = {"half": 0.5, "zero": 0.0, "limit": 1.0, "missing": np.nan}
_TAKEN_AS = {
    "half": Text("half the limit"),
    "zero": Text("zero"),
    "limit": Text("the limit"),
    "missing": Text("missing", "read as"),
}
_DECIMAL_COMMA = Text("Read the comma as a decimal mark in {cells}.")
_THOUSANDS = Text("Read thousands separators in {cells}.")
_GUESSED_POINT = Text("Read the point as a decimal mark in {cells}. If it marks thousands, give --decimal ','.")
_SIGNS = Text("Dropped the percent or currency sign from {cells}, without rescaling.")
_BRACKETS = Text("Read {cells} in brackets or with a final minus as negative.")
_WORDS = Text("holds numbers, but has {cells}. Correct or empty each such cell, or name it with {--missing}.")
_TWO_MARKS = Text(
    "is read with {mark!r} as its decimal mark, but has {cell}. Use one mark throughout, or name it with {--decimal}."
)
_PERCENT_OR_NOT = Text(
    "has both {percent} and {bare}, which could be a percentage or a fraction. Write them all one way."
)
_TWO_CURRENCIES = Text("has both {one} and {other}. Use one currency.")


def _grammar(mark: str) -> str:
    decimal, group = f"[{mark}]", f"[{_OTHER_MARK[mark]}' ]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
    return rf"[+-]?(?:(?:{whole})(?:{decimal}\d*)?|{decimal}\d+)(?:[eE][+-]?\d+)?"


def _remove(texts: Any, pattern: str) -> Any:
    return pc.replace_substring_regex(texts, pattern, "")


class NumberCells:
    """The cells of a column sorted into kinds, before the decimal mark is known."""

    def __init__(self, column: TextColumn, codes: Codes) -> None:
        self.column, self._codes = column, codes
        self.coded: Bools = np.array(pc.is_in(column.forms, pa.array(codes.texts, pa.string())), dtype=bool)
        plain = column.matching(_PLAIN) & ~self.coded  # most cells: spare them the long patterns
        others = ~plain & ~self.coded
        self.missing = column.matching(spellings.MISSING_VALUE, others) | self.coded
        self.not_detected = column.matching(spellings.NOT_DETECTED, others)
        self.below = column.matching(spellings.BELOW_LIMIT, others)
        formatted = column.matching(spellings.NUMBER, others)
        self._formatted = formatted | self.below
        bare = _remove(column.chosen(self._formatted), rf" ?(?:{spellings.SIGNS}|미만) ?|^(?:<=?|≤) ?|\)")
        bare = pc.replace_substring_regex(pc.replace_substring(bare, "(", "-"), "^(.*)-$", r"-\1")
        self._digits = pc.replace_with_mask(column.forms, pa.array(self._formatted), bare)
        self._fits = {mark: (plain | formatted | self.below) & matches(self._digits, _grammar(mark)) for mark in ".,"}
        readable = self._fits["."] | self._fits[","]
        self.below &= readable
        self.measured = readable & ~self.below
        self.words = ~(readable | self.missing | self.not_detected)
        self.limits: Floats | None = None  # of each row, once `read` has found cells below one

    def are_most(self) -> bool:
        """Whether this is a column of numbers. Alone, `ND` may be North Dakota, and `<25` an age band."""
        if not self.measured.any():
            censored = self.below.sum() == 1 or (self.below.any() and self.not_detected.any())
            return bool(censored and not self.words.any())
        return self.column.count(~self.words & ~self.missing) > self.column.count(self.words)

    def count_needing(self, mark: str) -> int:
        """How many cells are numbers only with this decimal mark."""
        return self.column.count(self._fits[mark] & ~self._fits[_OTHER_MARK[mark]])

    def evident_mark(self) -> str | None:
        """The decimal mark that the column's own cells require, if any do."""
        point, comma = map(self.count_needing, ".,")
        return None if point == comma == 0 else "." if point >= comma else ","

    def guess_mark(self, separator: str | None, assumptions: Assumptions) -> str:
        """Guess the decimal mark, or refuse, when nothing in the file settles it: 1,234 and 1.234 have two readings."""
        if separator in (",", None):
            return "."
        unclear = self.column.matching(r".*[.,].*", self.measured | self.below)
        if unclear.any() and (separator == ";" or self.column.matching(".*,.*", unclear).any()):
            raise ColumnError(
                Text(
                    "has {cell}, where the mark could stand for decimals or for thousands. "
                    "Give the decimal mark, '.' or ',', with {--decimal}."
                ).format(cell=self.column.first(unclear))
            )
        assumptions.add(_GUESSED_POINT, self.column, unclear)
        return "."

    def read(self, mark: str, below_limit: BelowLimit, assumptions: Assumptions) -> Array:
        column, present = self.column, self.measured | self.below
        if faults := list(self._faults(mark)):
            raise ColumnError(join(faults, Text(" It also ")))
        digits = self._digits.filter(pa.array(present))
        if self._formatted.any() or mark == ",":
            digits = pc.replace_substring(_remove(digits, f"^[+]|[{_OTHER_MARK[mark]}' ]"), ",", ".")
        values = np.full(len(present), np.nan)
        values[present] = np.asarray(digits.cast(pa.float64()))
        if np.isinf(values).any():
            raise ColumnError(
                Text("has {cell}, which is too large. Correct the cell.").format(cell=column.first(np.isinf(values)))
            )
        coded = self.measured & np.isin(values, self._codes.numbers)
        values[coded] = np.nan
        self.coded |= coded
        self._note_spelling(mark, assumptions)
        if self.below.any() or self.not_detected.any():
            self._fill_limits(values, below_limit, assumptions)
        elif present.all() and not coded.any() and matches(digits, _WHOLE).all() and np.abs(values).max() < 2**53:
            return column.spread(values.astype(np.int64))
        return column.spread(values)

    def _faults(self, mark: str) -> Iterator[Text]:
        column = self.column
        if self.words.any():
            yield _WORDS.format(cells=column.first(self.words, MOST_STRAYS))
        if (misfits := (self.measured | self.below) & ~self._fits[mark]).any():
            yield _TWO_MARKS.format(mark=mark, cell=column.first(misfits))
        percent = column.matching(".*%", self._formatted)
        if percent.any() and (bare := self.measured & ~percent & ~column.matching("0", self.measured)).any():
            yield _PERCENT_OR_NOT.format(percent=column.first(percent), bare=column.first(bare))
        used = [which for sign in "$€£¥" if (which := column.matching(f".*[{sign}].*", self._formatted)).any()]
        if len(used) > 1:
            yield _TWO_CURRENCIES.format(one=column.first(used[0]), other=column.first(used[1]))

    def _note_spelling(self, mark: str, assumptions: Assumptions) -> None:
        column = self.column
        among = self._formatted if mark == "." else self.measured | self.below
        if mark == ",":
            assumptions.add(_DECIMAL_COMMA, column, column.matching(".*,.*", among), examples=False)
        assumptions.add(_THOUSANDS, column, column.matching(rf".*\d[{_OTHER_MARK[mark]}' ]\d.*", among))
        assumptions.add(_SIGNS, column, column.matching(f".*(?:{spellings.SIGNS}).*", self._formatted))
        assumptions.add(_BRACKETS, column, column.matching(".*[)-]", self._formatted))

    def _fill_limits(self, values: Floats, rule: BelowLimit, assumptions: Assumptions) -> None:
        if (negative := self.measured & (values < 0)).any() and self.below.any() and rule == "half":
            raise ColumnError(
                Text(
                    "has {limit}, but half a limit means nothing beside negative values such as {negative}. "
                    "Choose another rule with {--below-limit}."
                ).format(limit=self.column.first(self.below), negative=self.column.first(negative))
            )
        what = Text("Read {{cells}} below the detection limit as {taken} (--below-limit).").format(
            taken=_TAKEN_AS[rule]
        )
        assumptions.add(what, self.column, self.below | self.not_detected)
        if self.not_detected.any():
            values[self.not_detected] = self._borrow_limit(values, rule, assumptions)
        censored = self.below | self.not_detected
        self.limits = self.column.spread(np.where(censored, values, np.nan))
        values[censored] *= _SHARE_OF_LIMIT[rule]

    def _borrow_limit(self, values: Floats, rule: BelowLimit, assumptions: Assumptions) -> float:
        """`ND` states no limit: take the column's lowest stated one, or else its smallest positive value."""
        source: Bools = self.below if self.below.any() else self.measured & (values > 0)
        if rule in ("zero", "missing"):  # no value in the table rests on the limit
            return float(values[source].min()) if source.any() else 0.0
        if not source.any():
            raise ColumnError(
                Text(
                    "has {cell}, and no limit or positive value to go by. "
                    "Write the limit, as in <0.01, or give {--below-limit=rule}."
                ).format(cell=self.column.first(self.not_detected), rule="zero")
            )
        limit = float(values[source].min())
        origin = (
            Text("lowest limit stated in the column") if self.below.any() else Text("column's smallest positive value")
        )
        what = Text("For {{cells}} with no limit given, took the limit to be {limit:g}, the {origin}.").format(
            limit=limit, origin=origin
        )
        assumptions.add(what, self.column, self.not_detected)
        return limit
