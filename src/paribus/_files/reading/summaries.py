"""Finds rows that are not samples: totals, statistics, a laboratory's limits, and footnotes."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow.compute as pc

from paribus._files.reading.cells import TextCells, is_word, matches
from paribus._text import Text
from paribus._types import Bools, Floats, Ints

_FOOT_ROWS = 30
_LEAST_SUMMED = 3  # two rows and their sum may be men, women and all
_SAMPLE_NAME = re.compile(r"\w[\w./-]*")
_LIMITS = r"(?i:lod|loq|mdl|detection limit)|(?:검출|정량) ?한계|(?:배출)?(?:허용)?기준[치값]"
_SUBTOTAL = r"(?i:sub-? ?totals?|zwischensumme|sous-total)|소 *계|小計"
_TOTAL = (
    r"(?i:totals?|sum|summe|gesamt(?:ergebnis|summe)?|ergebnis|mean|mittelwert|total général)"
    r"|[합총] *계|계|총합계?|요약|평 *균값?|표준 ?편차|중앙값|[合総总集][計计]"
)
# These are common as levels too: a rating, a name, a state.
_STATISTIC = (
    r"(?i:average|avg|median|min(?:imum)?|max(?:imum)?|sd|st(?:andard|d)?\.? ?dev(?:iation)?(?:\.?[ps])?|std)\.?"
    r"|최[대소]값?|최[댓솟]값"
)
# These count as statistics only beside others, since N is also nitrogen, and SE Sweden.
_AMBIGUOUS_STATISTIC = (
    r"(?i:n|count|varp?|variance|se|sem|st(?:andard|d)\.? ?err(?:or)?|%? ?(?:cv|rsd) ?%?|range|mode|product"
    r"|q[13]|iqr|skew(?:ness)?|kurt(?:osis)?|anzahl)|개수|건수|시료 ?수|분산|표준 ?오차|변동 ?계수|범위|최[고저]"
)
_OF_ALL = r"(?:(?i:grand|overall) |전체 ?|총 ?)"
_FOOTNOTE = re.compile(r"[*※#]+ ?[^\W\d]|(?i:notes?|sources?|주|출처|자료|비고) ?[:)]|이하 ?여백")


def _label(words: str) -> str:
    """A pattern for these words as a row's label, as in `Total`, `Grand Total:` and `Mean (n=30)`."""
    return rf"{_OF_ALL}?(?:{words})(?: ?\(.*\))? ?:?"


_ANY = f"{_SUBTOTAL}|{_TOTAL}|{_STATISTIC}|{_AMBIGUOUS_STATISTIC}"
_SUMMARY = re.compile(_label(f"{_TOTAL}|{_STATISTIC}") + f"|{_OF_ALL}(?:{_AMBIGUOUS_STATISTIC})")
_ANY_SUMMARY = re.compile(_label(_ANY))
_OF_A_GROUP = re.compile(rf"(.+?)(?: - | |(?=[가-힣]))(?:{_ANY}):?|(?:{_ANY})(?: for | of |: | - | )(.+)")
_MAY_BE_TOTAL = rf"{_label(f'{_SUBTOTAL}|{_TOTAL}')}|.+ (?:{_SUBTOTAL}|{_TOTAL})"
_SUM_OR_MEAN = f"{_SUBTOTAL}|{_TOTAL}|(?i:average|avg)"
_MAY_ADD_UP = rf"{_label(_SUM_OR_MEAN)}|.+ (?:{_SUM_OR_MEAN})|(?:{_SUM_OR_MEAN}):? .+|(?i:all|overall)|전체|전국"


def labelled_summaries(body: TextCells, width: int) -> Bools:
    """Flag summary rows by their labels, before any cell is read as a number."""
    found = matches(body.columns[0], _LIMITS)
    if found.sum() > 3:  # then it is a level
        found[:] = False
    for position in range(len(body.columns)):
        found |= _subtotals(body, position)
    return found | _foot(body, width, found)


def _having(column: Any, pattern: str) -> Bools:
    """Like `matches`, but quick where few cells hold a letter."""
    found: Bools = ~np.array(pc.utf8_is_digit(pc.utf8_slice_codeunits(column, -1)), dtype=bool)
    found |= np.array(pc.utf8_is_alpha(pc.utf8_slice_codeunits(column, 0, 1)), dtype=bool)
    encoded = column.filter(found).dictionary_encode()
    found[found] = matches(encoded.dictionary, pattern)[np.asarray(encoded.indices)]
    return found


def _subtotals(body: TextCells, position: int) -> Bools:
    """Flag rows labelled `Subtotal`, and those such as Excel's `East Total` next to the rows of East."""
    column = body.columns[position]
    labelled = _having(column, rf"(?:.* )?{_label(_ANY)}|.+(?:[소합총]계|평균)|(?:{_ANY}):? .+")
    found = np.zeros(len(body), dtype=bool)
    if not labelled.any():
        return found
    found[labelled] = matches(column.filter(labelled), _label(_SUBTOTAL))
    encoded = column.dictionary_encode()
    texts, codes = encoded.dictionary.to_pylist(), np.asarray(encoded.indices)
    code_of = {text: code for code, text in enumerate(texts)}
    group = np.full(len(texts), -1)
    for code in np.unique(codes[labelled]):
        if parts := _OF_A_GROUP.fullmatch(texts[code]):
            group[code] = code_of.get(parts[1] or parts[2], -1)
    is_label = group[codes] >= 0
    is_other = matches(encoded.dictionary, f"|{_OF_ALL}(?:{_ANY})|{_TOTAL}")[codes]
    rows, members = np.flatnonzero(is_label), np.flatnonzero(~is_label & ~is_other)
    if not len(rows) or not len(members):
        return found
    after = np.searchsorted(members, rows)
    neighbours = codes[members[np.clip([after - 1, after], 0, len(members) - 1)]]
    is_placed = (neighbours == group[codes[rows]]).any(axis=0)
    # "Bilirubin Total" follows "Bilirubin" for each patient, and "Pro Max" follows "Pro", but their rows are full.
    filled = np.sum([np.asarray(pc.binary_length(one)) > 0 for one in body.columns], axis=0)
    is_sparse = filled[rows] < np.median(filled[members])
    is_firm = matches(column.take(rows), rf".+(?:{_SUBTOTAL}| (?:{_TOTAL})|[합총]계)|(?:{_SUBTOTAL}|{_TOTAL}):? .+")
    is_single = np.bincount(codes)[codes[rows]] == 1
    is_of_each_group = len(set(group[codes[rows]])) == len(set(codes[members])) > 1
    sure = is_placed & ((is_sparse & (is_firm | (is_placed.sum() > 1))) | is_of_each_group | (is_firm & is_single))
    found[rows[~np.isin(codes[rows], codes[rows[~sure]])]] = True
    return found


def _foot(body: TextCells, width: int, found: Bools) -> Bools:
    """Flag the statistics and footnotes that end the table."""
    start, end = len(body), len(body)
    named = firm = unnamed = 0
    first = max(end - _FOOT_ROWS, 0)
    for index, row in reversed(list(enumerate(body.rows(first, end), first))):
        filled = list(filter(None, row))
        words = list(filter(is_word, filled))
        if found[index] or _is_footnote(filled, words, width):
            start = index if start == index + 1 else start
            continue
        # A word that other rows hold too is a level, like a rating of "Average".
        if len(words) > 1 or (words and body.columns[row.index(words[0])].index(words[0]).as_py() != index):
            break
        if words and _ANY_SUMMARY.fullmatch(words[0]):
            named += 1
            if _SUMMARY.fullmatch(words[0]):
                firm += 1
            # Among several known statistics, a few that aren't known are statistics too.
            start = index if firm and named > unnamed else start
        else:
            unnamed += 1
    return np.arange(end) >= start


def _is_footnote(filled: list[str], words: list[str], width: int) -> bool:
    is_sentence = len(words) == len(filled) == 1 and width > 2 and not _SAMPLE_NAME.fullmatch(words[0])
    return is_sentence or bool(_FOOTNOTE.match(filled[0]) and 2 * len(filled) <= width + 1)


def computed_summaries(body: TextCells, frame: Any) -> Bools:
    """Flag summary rows by their numbers: each is the sum or the mean of the rows beside it."""
    found = np.zeros(len(body), dtype=bool)
    numbers = [column for _, column in frame.items() if column.dtype.kind in "if"]
    if not numbers:
        return found
    suspects = list(_suspects(body, frame))
    is_suspect = np.any([found, *(rows for rows, _ in suspects)], axis=0)
    for rows, is_labelled in suspects:
        if rows.any() and 3 * rows.sum() <= len(body):
            fits = [
                _fits(one.to_numpy(float), rows, is_suspect, is_labelled) for one in numbers if one[rows].notna().any()
            ]
            needed = len(fits) / 2 if is_labelled else len(fits)
            if sum(fits) >= max(needed, 1):
                found |= rows
    found[-1] |= _ends_in_sums(numbers, ~found)
    return found


def _suspects(body: TextCells, frame: Any) -> Iterator[tuple[Bools, bool]]:
    """Yield sets of rows that may be summaries, each to be judged as a whole, and whether they have a label."""
    for column in body.columns:
        if (labelled := _having(column, _MAY_ADD_UP)).any():
            kinds = pc.extract_regex(column.filter(labelled), rf"(?:^| )(?P<kind>{_SUM_OR_MEAN})(?:$|[: (])").field(
                "kind"
            )
            codes = np.full(len(body), -1)
            codes[labelled] = np.asarray(pc.fill_null(kinds, "").dictionary_encode().indices)
            yield from ((codes == code, True) for code in range(codes.max() + 1))
    if words := [column.isna() for _, column in frame.items() if column.dtype.kind not in "if"]:
        yield np.all(words, axis=0), False


def _fits(values: Floats, rows: Bools, is_suspect: Bools, is_labelled: bool) -> bool:
    """Whether each of these rows holds the sum, or each the mean, of the block above it, below it, or of all."""
    block = np.cumsum(is_suspect & ~np.r_[False, is_suspect[:-1]])  # a run of suspects starts the block below it
    counted = ~is_suspect & ~np.isnan(values)
    sums, counts, squares = (
        np.bincount(block[counted], weights, block[-1] + 1) for weights in (values[counted], None, values[counted] ** 2)
    )
    sums, counts, squares = (np.r_[one, one.sum(), 0] for one in (sums, counts, squares))
    stated, own = values[rows], block[rows]
    sides: Ints = np.array([own - 1, own, np.full(len(own), -2)])
    means = sums / np.maximum(counts, 1)
    spreads = np.sqrt(np.maximum(squares / np.maximum(counts, 1) - means**2, 0))
    is_telling = (counts >= _LEAST_SUMMED) & (spreads > 1e-6 * abs(means))
    rounding = 0.02 if is_labelled else 0.001  # of the spread, within which a sample may lie by chance
    for computed, tolerance in ((sums, 1e-3 * abs(sums)), (means, rounding * spreads + 1e-9 * abs(means))):
        agrees = abs(computed[sides] - stated) <= tolerance[sides]
        if agrees.any(axis=0).all() and (agrees & is_telling[sides] & (stated != 0)).any():
            return True
    return False


def _ends_in_sums(numbers: list[Any], kept: Bools) -> bool:
    """Whether the last row is a total that has no label: each of its numbers is the sum of many above."""
    columns = [values[kept] for values in numbers if kept[-1] and values.iloc[-1:].any()]
    return bool(columns) and all(_is_sum(values.iloc[-1], values.iloc[:-1]) for values in columns)


def _is_sum(last: float, above: Any) -> bool:
    # Among small whole numbers of either sign, one equals the sum of the others by chance.
    telling = (above.abs() > 0).sum() >= 5 and abs(last) > above.abs().max()
    return bool(telling and np.isclose(above.sum(), last, rtol=1e-4, atol=0))


def leave_out(body: TextCells, rows: Bools, notes: list[Text]) -> TextCells:
    if not rows.any():
        return body
    what = Text("of totals, statistics, limits or footnotes")
    notes.append(body.left_out(np.flatnonzero(rows), what))
    return body.keep(~rows)


def kept_note(body: TextCells) -> list[Text]:
    """A note on rows that look like totals but were kept, since in many tables "Total" is a level."""
    rows = np.flatnonzero(np.any([_having(column, _MAY_BE_TOTAL) for column in body.columns[:3]], axis=0))
    note = Text("Kept rows that may be totals or means ({count:,}). If they are, delete them: {where}.")
    return [note.format(count=len(rows), where=body.describe(rows))] if len(rows) else []
