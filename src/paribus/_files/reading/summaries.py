"""Rows that are no samples: totals, a laboratory's limits, and footnotes."""

import re
from typing import Any

import numpy as np

from paribus._files.reading.cells import Cells, is_word, matches
from paribus._text import Text
from paribus._types import Bools

_FOOT_ROWS = 30
_SAMPLE_NAME = re.compile(r"\w[\w./-]*")
_LIMITS = r"(?i:lod|loq|mdl|detection limit)|(?:검출|정량) ?한계|(?:배출)?(?:허용)?기준[치값]"
_SUBTOTAL = r"(?i:sub-?total)|소 *계"
_TOTAL = r"(?i:(?:grand )?totals?|sum|summe|gesamt|mean):?|[합총] *계|계|총합계?|평 *균|표준 ?편차|중앙값"
# These are common as levels too: a rating, a name, a state.
_STATISTIC = r"(?i:average|median|min|max|sd|stdev):?|최[대소]값?|최[댓솟]값"
_SUMMARY = re.compile(f"{_TOTAL}|{_STATISTIC}")
_FOOTNOTE = re.compile(r"[*※#]+ ?[^\W\d]|(?i:notes?|sources?|주|출처|자료|비고) ?[:)]|이하 ?여백")


def without_summaries(body: Cells, width: int, notes: list[Text]) -> Cells:
    """Totals among the data stay, with a note: in many tables "Total" is a level."""
    body = leave_out_summaries(body, _summary_rows(body, width), notes)
    if len(rows := np.flatnonzero(_labelled(body, _TOTAL))):
        where = body.describe(rows)
        notes.append(
            Text(
                f"Kept rows that may be totals or means ({len(rows):,}). If they are, delete them: {where.en}.",
                f"합계나 평균일 수 있는 행 {len(rows):,}개를 포함했습니다. 시료가 아니라면 지우세요: {where.ko}.",
            )
        )
    return body


def leave_out_summaries(body: Cells, rows: Bools, notes: list[Text]) -> Cells:
    if not rows.any():
        return body
    what = Text("of totals, limits or footnotes", "합계, 한계값, 각주로 보이는")
    notes.append(body.left_out(np.flatnonzero(rows), what))
    return body.keep(~rows)


def _labelled(body: Cells, pattern: str) -> Bools:
    """The rows that have such a label in one of the first two columns."""
    return np.asarray(np.any([matches(column, pattern) for column in body.columns[:2]], axis=0))


def _summary_rows(body: Cells, width: int) -> Bools:
    """Subtotals and a laboratory's row of limits anywhere, and the totals and footnotes that end the table."""
    found = matches(body.columns[0], _LIMITS)
    if found.sum() > 3:  # then it is a level
        found[:] = False
    found |= _labelled(body, _SUBTOTAL)
    foot = max(len(body) - _FOOT_ROWS, 0)
    for index, row in reversed(list(enumerate(body.rows(foot, len(body)), foot))):
        filled = list(filter(None, row))
        words = list(filter(is_word, filled))
        is_footnote = (len(words) == len(filled) == 1 and width > 2 and not _SAMPLE_NAME.fullmatch(words[0])) or (
            _FOOTNOTE.match(filled[0]) and 2 * len(filled) <= width + 1
        )
        is_total = len(words) == 1 and _SUMMARY.fullmatch(words[0])
        if is_total:  # a word that other rows hold too is a level, like a rating of "Average"
            is_total = body.columns[row.index(words[0])].index(words[0]).as_py() == index
        if not (is_footnote or is_total or found[index]):
            break
        found[index] = True
    return found


def ends_in_sums(frame: Any) -> bool:
    """Whether the last row is a total that has no label: each of its numbers is the sum of many above."""
    columns = [values for _, values in frame.items() if values.dtype.kind in "if" and values.iloc[-1:].any()]
    return bool(columns) and all(_is_sum(values.iloc[-1], values.iloc[:-1]) for values in columns)


def _is_sum(last: float, above: Any) -> bool:
    # Among small whole numbers of either sign, one equals the sum of the others by chance.
    telling = (above.abs() > 0).sum() >= 5 and abs(last) > above.abs().max()
    return bool(telling and np.isclose(above.sum(), last, rtol=1e-4, atol=0))
