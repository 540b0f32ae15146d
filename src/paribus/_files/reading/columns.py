"""Deciding what each column is: numbers, dates, true and false, or levels."""

import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from paribus._files.reading import spellings
from paribus._files.reading.assumptions import Assumptions
from paribus._files.reading.cells import MOST_STRAYS, ColumnError, TextCells, TextColumn
from paribus._files.reading.clocks import are_clocks
from paribus._files.reading.dates import read_dates
from paribus._files.reading.missing import codes_by_column
from paribus._files.reading.names import candidates
from paribus._files.reading.numbers import NumberCells
from paribus._files.reading.options import BelowLimit, ReadOptions
from paribus._text import Text
from paribus._types import Array, Bools, Floats, Ints

_NEARLY_ALL, _MOST = 0.95, 0.7  # shares of a file's cells
_MOST_LEVELS_WITH_UNITS = 12  # "36 months" and "60 months" are levels; a hundred weights in kg are not
_WITH_UNIT = r"[+-]?\d[\d.,]* ?(?:[^\d\s.,:-]{1,8}[23]?)|[A-Z]{3} [+-]?\d[\d.,]*"

_MISSING = Text("Read {cells} as missing.")
_CODED = Text("Read {cells} as missing (--missing).")
_NOT_TIMES = Text("holds times, but has {cells}. Correct or empty each such cell, or name it with {--missing}.")
_PROBLEM = Text("The column {name!r} {error}")
_CODES = Text("Kept {cells} with a leading zero or over 15 digits as codes: levels, unless they are dates or times.")
_KEPT_LEVEL = Text("Kept {cells} as a level, not as missing. Empty them if they are missing.")
_LOOKALIKES = Text("Kept {cells} apart from a commoner level that differs only in case, spaces or a full stop.")
_NUMBERS_AS_LEVELS = Text("Read {cells} with numbers as levels, since at least as many cells in the column are words.")
_LIMITS_AS_LEVELS = Text(
    "Read {cells} that may be below a detection limit as levels, since the column has no measured value."
)


class Typed(NamedTuple):
    frame: Any
    problems: dict[str, Text]  # of columns that were left as text
    notes: list[Text]
    detection_limits: dict[str, Floats]


def read_columns(positions: dict[str, int], body: TextCells, options: ReadOptions) -> Typed:
    codes = codes_by_column(options.missing, list(positions))
    sorted_cells = [NumberCells(TextColumn(name, body, position), codes[name]) for name, position in positions.items()]
    marks = {mark: sum(one.count_needing(mark) for one in sorted_cells if one.are_most()) for mark in ".,"}
    reader = _ColumnReader(options, marks, body.separator, candidates(options.target or "", list(positions)))
    values, problems = {}, {}
    for numbers in sorted_cells:
        name = numbers.column.name
        try:
            values[name] = reader.read(numbers)
        except ColumnError as error:
            values[name] = _as_levels(numbers.column, numbers.missing)
            problems[name] = _PROBLEM.format(name=name, error=error.text)
    return Typed(pd.DataFrame(values, copy=False), problems, reader.assumptions.notes(), reader.detection_limits)


class _ColumnReader:
    def __init__(self, options: ReadOptions, marks: dict[str, int], separator: str | None, targets: list[str]) -> None:
        self.options, self._targets = options, targets
        self.marks = marks  # for each decimal mark, how many of the file's cells can be read only with it
        self.separator = separator
        self.assumptions = Assumptions()
        self.detection_limits: dict[str, Floats] = {}

    def _rule_for(self, name: str) -> BelowLimit:
        is_censored = name in self._targets and self.options.below_limit == "half"
        return "limit" if is_censored else self.options.below_limit

    def read(self, numbers: NumberCells) -> Any:
        column, missing = numbers.column, numbers.missing
        dated = column.matching(spellings.DATE, numbers.words)
        truths = column.matching("(?i:true|false)", numbers.words)
        values: Any
        if missing.all():
            values = np.full(len(column.codes), np.nan)
        elif (clocks := _clocks(numbers)).any():
            if (strays := ~clocks & ~missing).any():
                raise ColumnError(_NOT_TIMES.format(cells=column.first(strays, MOST_STRAYS)))
            values = _as_levels(column, missing)  # `with_clocks` makes hours of them
        elif 2 * column.count(dated) > column.count(~missing):
            values = read_dates(column, dated, missing, self.options.date_order, self.assumptions)
        elif (truths | missing).all():
            values = column.spread(column.matching("(?i:true)"))
            if missing.any():
                values = pd.arrays.BooleanArray(values, column.spread(missing))
        elif (codes := _codes(numbers)).any():
            self.assumptions.add(_CODES, column, codes)
            values = _as_levels(column, missing)
        elif numbers.are_most():
            values = numbers.read(self._mark(numbers), self._rule_for(column.name), self.assumptions)
            if numbers.limits is not None:
                self.detection_limits[column.name] = numbers.limits
        else:
            missing = self._missing_among_words(numbers)
            values = _as_levels(column, missing)
        self.assumptions.add(_MISSING, column, missing & ~numbers.coded)
        self.assumptions.add(_CODED, column, numbers.coded)
        return values

    def _mark(self, numbers: NumberCells) -> str:
        settled = self.options.decimal or numbers.evident_mark() or self._file_mark(numbers)
        return settled or numbers.guess_mark(self.separator, self.assumptions)

    def _file_mark(self, numbers: NumberCells) -> str | None:
        """The decimal mark of the file's other columns, if nearly all agree.

        A smaller majority will do where it makes 1.189 the whole number 1189 among other whole numbers.
        """
        column, mark = numbers.column, max(self.marks, key=self.marks.__getitem__)
        makes_whole = not column.matching(f".*[{mark}].*", numbers.measured | numbers.below).any()
        least = _MOST if makes_whole and column.matching(r"-?\d\d+", numbers.measured).any() else _NEARLY_ALL
        return mark if self.marks[mark] > least * sum(self.marks.values()) else None

    def _missing_among_words(self, numbers: NumberCells) -> Bools:
        column = numbers.column
        with_units = column.matching(_WITH_UNIT, numbers.words)
        if with_units.sum() > _MOST_LEVELS_WITH_UNITS and 2 * column.count(with_units) > len(column.codes):
            raise ColumnError(
                Text("holds numbers with units, such as {cell}. Move the unit to the column's name.").format(
                    cell=column.first(with_units)
                )
            )
        missing = column.matching(spellings.MISSING) | numbers.coded
        others = ~numbers.missing
        # NA is Namibia among country codes and North America among regions; "-" is a result beside "+".
        if not (column.matching("[A-Z]{2}")[others].all() or column.matching("EMEA|APAC|LATAM").any()):
            missing |= column.matching("NA")
        if not column.matching(r".?\++").any():
            missing |= column.matching("-+")
        self.assumptions.add(_KEPT_LEVEL, column, numbers.missing & ~missing)
        self.assumptions.add(_LOOKALIKES, column, _lookalikes(column, ~missing))
        self.assumptions.add(_NUMBERS_AS_LEVELS, column, numbers.measured)
        if not numbers.words.any():
            self.assumptions.add(_LIMITS_AS_LEVELS, column, numbers.below | numbers.not_detected)
        return missing


def _clocks(numbers: NumberCells) -> Bools:
    """Cells such as 18:30, in a column that is mostly times."""
    column = numbers.column
    clocks = column.matching(spellings.CLOCK, numbers.words)
    are_most = 2 * column.count(clocks) > column.count(~numbers.missing)
    return clocks & (are_most and are_clocks(column.name, column.chosen(clocks)))


def _codes(numbers: NumberCells) -> Bools:
    """Cells such as 00123, in a column that is all digits."""
    codes = numbers.column.matching(r"0\d+|\d{16,}", numbers.measured)
    if codes.any() and not (numbers.column.matching(r"\d+") | numbers.missing).all():
        codes[:] = False
    return codes


def _lookalikes(column: TextColumn, present: Bools) -> Bools:
    """Flag the rarer spellings of what may be one level. They aren't merged, since aa and Aa are two genotypes."""
    keys = pc.replace_substring_regex(pc.utf8_lower(column.forms), r" |\.$", "")
    differs: Bools = _commonest_alike(keys, column) != _commonest_alike(column.forms, column)
    return present & differs


def _commonest_alike(keys: Any, column: TextColumn) -> Ints:
    """For each text, the position of the commonest with the same key."""
    codes = np.asarray(keys.dictionary_encode().indices)
    commonest_first = np.argsort(-column.counts, kind="stable")
    found: Ints = commonest_first[np.unique(codes[commonest_first], return_index=True)[1]][codes]
    return found


def _as_levels(column: TextColumn, missing: Bools) -> Array:
    # macOS writes Hangul in separate letters, which look the same and would make a second level.
    levels = np.array([unicodedata.normalize("NFC", text) for text in column.texts.to_pylist()], dtype=object)
    # So would a no-break space or a full-width letter. Such a text takes the commoner spelling.
    levels = levels[_commonest_alike(column.forms, column)]
    levels[missing] = np.nan
    return column.spread(levels)
