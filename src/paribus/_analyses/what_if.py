"""`what_if`: the average change in the prediction when some columns change in every row."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from paribus._analyses.averages import add_up
from paribus._analyses.contrasts import Contrast, ContrastSums, average_change, averaging, contrasts_of
from paribus._analyses.options import Options, check_level
from paribus._analyses.study import Study
from paribus._analyses.support import Support, Supports, most_blamed
from paribus._data.block import Block
from paribus._data.new_values import NewValues, new_values
from paribus._data.table import Table
from paribus._engines.choose import Method
from paribus._engines.protocol import Advance
from paribus._errors import InputError, InputTypeError
from paribus._results.changes import WhatIf, WhatIfData
from paribus._text import Text
from paribus._types import Floats, Ints, Name, Scale

MOST_KEPT = 1_000_000  # rows of a table beyond memory whose own changes are kept


def what_if(
    model: Any,
    X: Any,
    changes: Mapping[Any, Any],
    *,
    level: float = 0.95,
    weights: Any = None,
    by: Any = None,
    scale: Scale = "response",
    output: Any = None,
    categorical: Any = None,
    max_rows: int | None = None,
    method: Method = "auto",
    seed: int = 0,
    progress: bool | None = None,
) -> WhatIf:
    """How much the average prediction, and each row's, would change if these columns changed at once.

    Args:
        model: A fitted model, a function of a table, a `Model`, or a dict of them to compare.
        X: The rows to average over: a table, an array, or the path of Parquet files.
        changes: For each column, its new value (None for missing), or a function. A function gets the whole column
            once, also of a table beyond memory: as a polars Series of a polars table, a NumPy array of an array, and
            else a pandas Series. Whole numbers come as int64, and again as floats if the result may have overflowed.
        level: The confidence level of the interval, which only a statsmodels result gets.
        weights: One number for each row, as an array or a column's name.
        by: A column's name or an array. Each group of rows gets a series of its own.
        scale: "response" for what the model predicts, or "link" for its additive value, such as the log-odds.
        output: The class or target to explain. By default all of them, or the second of two classes.
        categorical: More columns to treat as unordered levels, such as integer codes.
        max_rows: Average over a sample of this many rows. By default, every row counts.
        method: "auto" or "predict". Both call the model, since there is no exact engine for this.
        seed: Decides every random sample, so that the same call gives the same result.
        progress: Whether to show a progress bar. By default, on a terminal or in a notebook.

    Returns:
        The average change, with each row's own.

    Examples:
        >>> import pandas, paribus
        >>> X = pandas.DataFrame({"income": [100.0, 300.0], "debt": [5.0, 1.0]})
        >>> change = paribus.what_if(lambda t: t["income"] - t["debt"], X, {"income": lambda v: v * 1.5, "debt": 0})
        >>> change.value, change.individual
        (103.0, array([ 55., 151.]))
    """
    if not isinstance(changes, Mapping):
        raise InputTypeError(f"`changes` must map columns to values or functions; got {changes!r:.80}.")
    if not changes:
        raise InputError("`changes` must name at least one column, but is empty.")
    level = check_level(level)
    options = Options(50, weights, by, scale or "response", output, categorical, max_rows, method, seed, progress)
    study = Study(
        model, X, list(changes), options, keep_weightless=True, single="what_if", argument="changes", has_grid=False
    )
    contrasts, names = contrasts_of(study, "what_if"), [name for (name,) in study.entries]
    settings = [new_values(name, changes[name], study.rows.source, study.rows.tally(name)) for name in names]
    kept = None
    if study.rows.source.n_rows is None and study.draw is None and study.n_rows > MOST_KEPT:
        kept = np.sort(np.random.default_rng([seed, 2]).choice(study.n_rows, MOST_KEPT, replace=False))
    with study.progress(Text("What if")) as bar:
        parts, rows, groups, individual = zip(
            *study.scan(partial(_change, contrasts, settings, kept), bar), strict=True
        )
    sums, supports = add_up(parts), Supports(study).for_changing(names)
    unsupported, partners = zip(*(_lost(one, group, settings) for group, one in enumerate(supports)), strict=True)
    typical = study.typical
    moved = typical.table.take(np.arange(len(typical)), [one.at(typical.positions) for one in settings])
    remarks = [
        f"The change to {name} leaves {share:.0%} of the rows without the value that they had, as `map` does to "
        "values that it isn't given."
        for name in names
        if callable(changes[name]) and (share := _share_emptied(typical.table, moved, name)) >= 0.005
    ]
    data = WhatIfData(
        averaging(study, sums, level, [*remarks, *study.notes_on(names if len(names) == 1 else [])]),
        tuple(names),
        average_change(study, contrasts, sums, level),
        np.concatenate(individual),
        np.concatenate(rows),
        max(unsupported),
        most_blamed(own for own, share in zip(partners, unsupported, strict=True) if share),
        None if by is None else np.concatenate(groups),
        None if by is None else np.array(unsupported),
    )
    return WhatIf(data)


def _lost(support: Support, group: int, settings: Sequence[NewValues]) -> tuple[float, tuple[Name, ...]]:
    """The share of a group's rows that the change leaves unsupported, and the features that cause it."""
    moved = support.rows.take(np.arange(len(support.rows)), [one.at(support.positions) for one in settings])
    return support.of_moved(moved, [one.name for one in settings], group)


def _share_emptied(before: Table, after: Table, name: Name) -> float:
    had_none, has_none = (table.column(name).missing for table in (before, after))
    return 0.0 if has_none is None else float(np.mean(has_none if had_none is None else has_none & ~had_none))


def _change(
    contrasts: Sequence[Contrast], settings: Sequence[NewValues], kept: Ints | None, block: Block, advance: Advance
) -> tuple[list[ContrastSums], Ints, Ints, Floats]:
    """Each model's sums; and the positions, groups and own changes of the rows that are kept."""
    changes = [one.at(block.positions) for one in settings]
    sums, individual = zip(*(contrast.of(block, (), changes) for contrast in contrasts), strict=True)
    chosen = slice(None) if kept is None else np.isin(block.positions, kept)
    advance(len(block))
    return list(sums), block.positions[chosen], block.row_groups[chosen], np.hstack(individual)[chosen]
