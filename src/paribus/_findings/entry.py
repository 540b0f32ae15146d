"""`paribus.findings`: from a table and the name of its target to what the data settles."""

import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from paribus._analyses.options import as_list, check_count, check_level
from paribus._commands import python_call
from paribus._data.column import as_series
from paribus._data.source import check_distinct
from paribus._errors import InputError, InputTypeError, check_choice
from paribus._files.model_files.labels import positions
from paribus._files.reading import Sheet, find_column, read_table
from paribus._files.reading.options import BelowLimit, DateOrder, ReadOptions
from paribus._findings.table import Asked, judge_table
from paribus._fitting.fit import fit_task
from paribus._fitting.preparing import prepare_sheet
from paribus._fitting.roles import FAMILIES, LEARNERS, Columns, FamilyName, Learner
from paribus._fitting.target import Scale
from paribus._fitting.task import Task
from paribus._results.findings import Findings
from paribus._results.provenance import Provenance
from paribus._text import Text, join


def findings(
    table: Any,
    target: Any,
    *,
    features: Any = None,
    exclude: Any = None,
    categorical: Any = None,
    groups: Any = None,
    time: Any = None,
    by: Any = None,
    weights: Any = None,
    exposure: Any = None,
    frequency: Any = None,
    trials: Any = None,
    event: Any = None,
    nondetect: Any = None,
    cyclic: Mapping[Any, float | None] | None = None,
    family: FamilyName | None = None,
    log_target: bool | None = None,
    fit: Learner | None = None,
    pairs: Any = None,
    level: float = 0.95,
    seed: int = 0,
    output: Any = None,
    max_rows: int | None = None,
    progress: bool | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    date_order: DateOrder | None = None,
    below_limit: BelowLimit = "half",
    missing: Any = None,
) -> Findings:
    """For each input of a table: whether it has an effect on the target, which way, in what form, and how large.

    A Bayesian additive model is fitted, and every claim comes from its posterior. An argument that names one column may
    be an array too, with one value for each row.

    Args:
        table: A table in memory, or the path of a CSV, Excel or Parquet file. It is never changed.
        target: The column to explain: numbers, counts or classes.
        features: The inputs to report on. The others stay in the model, unless they are in `exclude`.
        exclude: Columns that are not inputs.
        categorical: Columns of numbers to take as levels, such as codes.
        groups: The column that says which rows share a subject, site or batch; or several, nested or crossed. Groups
            may differ in their level and in their slopes.
        time: The column that orders the rows in time. By default, the table's only date column. It is an input only if
            it is in `features`.
        by: A column of 2 to 12 levels. Each level gets findings too, and `Finding.differs` says whether they differ.
        weights: How much each row counts, beside the others.
        exposure: For counts, the time or size at risk. Curves are then rates.
        frequency: How many identical cases each row stands for.
        trials: The target is the successes out of this many, or their share. Curves are then probabilities.
        event: The target is a time, and this says whether the event was seen (true, 1, or the greater of two codes) or
            the time was cut short. Curves are then median times.
        nondetect: True where the target holds only a detection limit. A file's cells such as <0.01 say so themselves.
        cyclic: The period of each input that runs around a circle, as `{"wind": 360}`. None turns off a guess.
        family: What the target is, in place of the guess: "quantity", "count", "share" or "classes".
        log_target: Whether to fit the target's log. By default, if it is skewed and its errors multiply.
        fit: "linear", "forest", "boosting" or "svm", for that learner's curves in place of the additive model's.
        pairs: Pairs of inputs whose surfaces the report is to draw, beside those that act together.
        level: The probability that each interval and band holds, by the posterior.
        seed: Decides every draw and fold, so that the same call gives the same result.
        output: The class to explain. Of two, by default the second.
        max_rows: The rows that a rival learner's curves average over. The additive model's own use every row.
        progress: Whether to show a progress bar. By default, on a terminal or in a notebook.
        sheet: A workbook's sheet, by name or number. This and the arguments below are for reading a file.
        encoding: The text's encoding, such as "utf-8" or "cp949". By default, detected.
        separator: What parts the cells: one character, or "tab". By default, detected.
        decimal: The decimal mark: a point or a comma. By default, detected.
        header_row: The row of the column names, from 1. By default, detected.
        date_order: "dmy", "mdy" or "ymd", for dates such as 01/02/03.
        below_limit: What an input's ND and <0.01 become: "half", "zero", "limit" or "missing". Any but the first holds
            for the target too.
        missing: Cells to read as missing, such as `[-999]`, or for one column `["Age=99"]`.

    Returns:
        A `Finding` for each input, the largest effects first.

    Examples:
        >>> import numpy as np, pandas as pd, paribus
        >>> random = np.random.default_rng(0)
        >>> table = pd.DataFrame({"dose": random.uniform(0, 10, 100)})
        >>> table["growth"] = 2 * table["dose"] + random.normal(size=100)
        >>> dose = paribus.findings(table, "growth")["dose"]
        >>> dose.status, dose.direction, dose.form, round(dose.change(2, 7).value)
        ('effect', 'increasing', 'linear', 10)
    """
    command = python_call("paribus.findings", findings, locals())
    check_count("seed", seed, least=0, most=2**32 - 1)
    if log_target is not None and not isinstance(log_target, bool | np.bool_):
        raise InputTypeError(f"`log_target` must be True, False or None; got {log_target!r}.")
    if target is None:
        raise InputError("`target` must name the column to explain; got None.")
    for argument, value, choices in (("family", family, FAMILIES), ("fit", fit, LEARNERS)):
        if value is not None:
            check_choice(argument, value, choices)
    asked = Asked(check_level(level), output, max_rows, progress)
    codes = None if missing is None else [str(code) for code in as_list(missing)]
    name = None if sheet is None else str(sheet)
    read = _sheet(
        table, ReadOptions(name, encoding, separator, decimal, header_row, date_order, below_limit, codes), target
    )
    frame = read.frame
    given = {"target": target, "time": time, "by": by, "weights": weights, "exposure": exposure}
    given |= {"frequency": frequency, "trials": trials, "event": event, "nondetect": nondetect}
    lists = {"features": features, "exclude": exclude, "categorical": categorical}
    named: dict[str, Any] = {role: _column(frame, role, one) for role, one in given.items() if one is not None}
    named |= {role: _names(frame, role, one) for role, one in lists.items() if one is not None}
    columns = Columns(
        **named, groups=_groups(frame, groups), pairs=_pairs(frame, pairs), cyclic=_periods(frame, cyclic)
    )
    prepared = prepare_sheet(read, columns, Scale(family, None if log_target is None else bool(log_target)), seed)
    asked = asked._replace(output=_output(output, prepared.task))
    below = [one for one in read.below_limit if one[0] != columns.target or prepared.task.censored is None]
    context = Provenance(command=command, below_limit=tuple(below), below_limit_rule=read.below_limit_rule)
    if isinstance(table, str | os.PathLike):
        context = replace(context, data_name=Path(table).name)
    return judge_table(prepared, fit_task(prepared.task, log_target, fit, progress=progress), asked, context)


def _sheet(table: Any, options: ReadOptions, target: Any) -> Sheet:
    """The table, in a frame of paribus's own that can take new columns. The command line passes a file as read."""
    if isinstance(table, Sheet):
        return table
    if isinstance(table, str | os.PathLike):
        return read_table(table, replace(options, target=target if isinstance(target, str) else None))
    if given := [name for name, value in asdict(options).items() if value != getattr(ReadOptions(), name)]:
        raise InputError(f"`{given[0]}` is for reading a file, and `table` is in memory. Leave it out.")
    if isinstance(table, dict | list | np.ndarray):
        try:
            table = pd.DataFrame(table)
        except ValueError as error:
            raise InputError(f"`table` must have rows and columns: {error}.") from error
    if not isinstance(table, pd.DataFrame):
        other = nw.from_native(table, pass_through=True)
        if not isinstance(other, nw.DataFrame | nw.LazyFrame):
            raise InputTypeError(f"`table` must be a table, or the path of a file; got {type(table).__name__}.")
        table = other.lazy().collect().to_pandas()
    names = [str(name) for name in table.columns]
    check_distinct(names)
    if table.empty:
        raise InputError(Text("`table` has no data. It needs at least one row, a target and an input."))
    return Sheet(table.set_axis(names, axis="columns").reset_index(drop=True)).with_times()


def _output(output: Any, task: Task) -> Any:
    """The class, also where it is spelled as text, as on a command line."""
    if output is None:
        return None
    if task.classes is None:
        raise InputError(
            Text("{--output} names a class, but {name!r} holds numbers, so it must be left out.").format(
                name=task.target
            )
        )
    classes = task.classes.tolist()
    if output not in classes and (position := positions([str(output)], classes)[0]) < 0:
        raise InputError(
            Text("{--output} must be one of the classes {classes}, not {output!r}.").format(
                classes=classes, output=output
            )
        )
    return classes[classes.index(output) if output in classes else position]


def _groups(frame: Any, groups: Any) -> list[str]:
    """A list as long as the table holds one grouping's values, and any other holds groupings."""
    is_several = isinstance(groups, list | tuple) and len(groups) != len(frame)
    if is_several and not all(isinstance(one, str) or np.ndim(one) or str(one) in frame for one in groups):
        is_several = False
    several = [] if groups is None else groups if is_several else [groups]
    return list(dict.fromkeys(_column(frame, "groups", one) for one in several))


def _pairs(frame: Any, pairs: Any) -> list[tuple[str, str]]:
    found = [
        _names(frame, "pairs", list(one) if isinstance(one, tuple) else one)
        for one in ([pairs] if isinstance(pairs, tuple) else pairs or [])
    ]
    if any(len(one) != 2 for one in found):
        raise InputError(f"`pairs` must be a list of pairs, such as [('a', 'b')]; got {pairs!r:.80}.")
    return [(first, second) for first, second in found]


def _periods(frame: Any, cyclic: Any) -> dict[str, float | None]:
    if cyclic is not None and not isinstance(cyclic, Mapping):
        raise InputTypeError(f"`cyclic` must map inputs to their periods, such as {{'wind': 360}}; got {cyclic!r:.80}.")
    return {_names(frame, "cyclic", [name])[0]: period for name, period in (cyclic or {}).items()}


def _column(frame: Any, role: str, value: Any) -> str:
    """The column's name. An array is added to the frame."""
    if isinstance(value, str) or not hasattr(value, "__len__"):
        return _names(frame, role, [value])[0]
    if np.ndim(value) != 1 or len(value) != len(frame):
        raise InputError(f"`{role}` must be a column's name, or one value for each of the {len(frame):,} rows.")
    series = as_series(value)
    # A column of the table itself must not stay among the inputs.
    if (name := str(getattr(value, "name", role))) in frame and frame[name].equals(series):
        return name
    name = next(role + "_" * i for i in range(len(frame.columns) + 1) if role + "_" * i not in frame)
    frame[name] = series.set_axis(frame.index)
    return name


def _names(frame: Any, role: str, wanted: Any) -> list[str]:
    try:
        return list(dict.fromkeys(find_column(str(name), frame.columns) for name in as_list(wanted)))
    except InputError as error:
        raise InputError(join([f"`{role}`", error.text], ": ")) from error
