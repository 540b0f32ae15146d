"""The table of contrasts, as numbers for a workbook and in words for the page."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from paribus._report.results import FEATURE, RATIO, Cell, change_head, with_level, with_minus
from paribus._results.contrast_table import contrast_rows
from paribus._results.effect_data import feature_title
from paribus._results.estimate import Estimate
from paribus._results.finding_sentences import ratio_in_words, value_in_words, with_interval
from paribus._results.findings_data import FindingsData
from paribus._results.words import MISSING
from paribus._text import Text, join, label

MOST_ON_PAGE = 200  # rows

_FROM, _TO, _P = Text("From", "contrast"), Text("To", "contrast"), Text("p")
_COUNTS = {"rows": Text("Rows", "count"), "events": Text("Events")}


def _measure(row: dict[str, Any], key: str) -> Cell:
    one = Estimate(row[key], row[f"{key}_lower"], row[f"{key}_upper"])
    return None if math.isnan(one.value) else with_minus((with_interval if key == "change" else ratio_in_words)(one))


class Contrasts:
    def __init__(self, content: FindingsData) -> None:
        context, first = content.context, content.findings[0]
        assert context.fitting is not None
        self._content, self._axes = content, {one.name: one.draws.axis for one in content.findings}
        self._rows = contrast_rows(content, dict(context.reference), dict(context.per))
        labels = {"feature": FEATURE, "group": join([context.fitting.by]), "output": Text("Class")}
        self._labels = {key: head for key, head in labels.items() if self._has(key)}
        self._counts = {key: head for key, head in _COUNTS.items() if self._has(f"{key}_end")}
        ratios = {"counts": Text("Rate ratio"), "times": Text("Time ratio")}
        self._measures = {"change": change_head(content)}
        if first.draws.link != "identity":  # a plain quantity's zero may mean nothing
            self._measures["ratio"] = ratios.get(context.fitting.response, RATIO)
        if first.draws.link == "logit":
            self._measures["ratio"] = Text("Ratio of probabilities")
            self._measures["odds_ratio"] = Text("Odds ratio")

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def heads(self) -> list[Text]:
        measures = (with_level(head, self._content) for head in self._measures.values())
        counts = (join([head, Text(" (from / to)")], "") for head in self._counts.values())
        return [*self._labels.values(), _FROM, _TO, *measures, _P, *counts]

    def in_words(self) -> Iterator[list[Cell]]:
        for row in self._rows[:MOST_ON_PAGE]:
            ends = (value_in_words(self._axes[row["feature"]], row[end]) for end in ("start", "end"))
            measures = (_measure(row, key) for key in self._measures)
            pairs = ((row[f"{key}_start"], row[f"{key}_end"]) for key in self._counts)
            counts = (None if None in pair else "{:,.0f} / {:,.0f}".format(*pair) for pair in pairs)
            chance = "< 0.001" if row["p_value"] < 0.001 else f"{row['p_value']:.3f}"
            yield [*self._names(row), *ends, *measures, chance, *counts]

    def as_numbers(self) -> Iterator[Sequence[Any]]:
        level = f"{100 * self._content.findings[0].draws.level:g}%"
        sides = {
            "": None,
            "_lower": Text("lower {level}").format(level=level),
            "_upper": Text("upper {level}").format(level=level),
        }
        heads = {
            key + side: join([head, name], ": ") for key, head in self._measures.items() for side, name in sides.items()
        }
        heads["p_value"] = _P
        for key, head in self._counts.items():
            heads |= {f"{key}_start": join([head, _FROM], ": "), f"{key}_end": join([head, _TO], ": ")}
        yield [*self._labels.values(), _FROM, _TO, *heads.values()]
        for row in self._rows:
            ends = (MISSING if row[end] is None else row[end] for end in ("start", "end"))
            yield [*self._names(row), *ends, *(row[key] for key in heads)]

    def _has(self, key: str) -> bool:
        return any(row[key] is not None for row in self._rows)

    def _names(self, row: dict[str, Any]) -> list[Cell]:
        others = (Text("all") if row[key] is None else label(row[key]) for key in list(self._labels)[1:])
        return [feature_title(row["feature"]), *others]
