"""The codes that a user says stand for a missing value."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from paribus._errors import InputError
from paribus._files.reading.cells import in_ascii
from paribus._files.reading.names import find_column
from paribus._text import Text


@dataclass(frozen=True)
class Codes:
    """One column's codes. A number matches by its value, however it is written."""

    texts: tuple[str, ...] = ()

    @property
    def numbers(self) -> list[float]:
        numbers = []
        for text in self.texts:
            with suppress(ValueError):
                numbers.append(float(text))
        return numbers


def codes_by_column(items: Iterable[str] | None, columns: Sequence[str]) -> dict[str, Codes]:
    """Parse `--missing` items, such as `-999,n.m.` for every column, or `Age=99` for one."""
    texts: dict[str, list[str]] = {name: [] for name in columns}
    for item in items or ():
        name, _, listed = item.rpartition("=")
        try:
            chosen = [find_column(name, columns)] if name else columns
        except InputError as error:
            raise InputError(Text("--missing: {error}").format(error=error.text)) from error
        for name in chosen:
            texts[name] += filter(None, (in_ascii(code).strip() for code in listed.split(",")))
    return {name: Codes(tuple(own)) for name, own in texts.items()}


def without_codes(frame: Any, codes: dict[str, Codes]) -> Any:
    """Replace the codes by missing values, in a table that already has its dtypes."""
    frame = frame.copy(deep=False)
    for name, column in frame.items():
        if not codes[name].texts or column.dtype.kind in "bMm":
            continue
        # In the column's own precision: a float32's -999.9 is not the double's.
        numbers = np.array(codes[name].numbers, np.float32 if column.dtype.name.lower() == "float32" else float)
        coded = numbers if column.dtype.kind in "iuf" else [*codes[name].texts, *numbers]
        if column.dtype.name == "category":
            frame[name] = column.cat.remove_categories([level for level in column.cat.categories if level in coded])
        else:
            frame[name] = column.mask(column.isin(coded))
    return frame
