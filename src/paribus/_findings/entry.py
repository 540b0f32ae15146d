"""`paribus.findings`: from a table and the name of its target to what the data settles."""

import os
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from paribus._analyses.options import as_list, check_count, check_level
from paribus._data.column import as_series
from paribus._data.source import check_distinct
from paribus._errors import InputError, InputTypeError, listing
from paribus._files.reading import Sheet, find_column, read_table, with_digit_dates
from paribus._findings.table import Asked, judge_table
from paribus._fitting.fit import fit_best
from paribus._fitting.roles import Columns
from paribus._fitting.setting import setting_of_sheet
from paribus._results.findings import Findings
from paribus._results.provenance import Provenance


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
    log_target: bool | None = None,
    level: float = 0.95,
    seed: int = 0,
    output: Any = None,
    max_rows: int | None = None,
    progress: bool | None = None,
) -> Findings:
    """For each input: whether it has an effect on the target, which way, in what form, where, and how large.

    Args:
        table: A table in memory, or the path of a CSV, Excel or Parquet file. It is never changed.
        target: The column to explain: numbers, counts or classes.
        features: The inputs to report on. The others stay in the model, unless they are in `exclude`.
        exclude: Columns that are no inputs.
        categorical: Columns of numbers to take as levels, such as codes.
        groups: The column that says which rows share a subject, site or batch.
        time: The column that orders the rows in time; by default the table's only date column.
        by: A column of levels: findings for each of them too, and whether they differ.
        weights: How much each row counts.
        exposure: For counts, the time or size at risk. Curves are then rates.
        log_target: Whether to fit the target's log; by default if it is skewed and that fits better.
        level: Of the intervals.
        seed: Decides every draw and fold.
        output: The class to explain; of two, by default the second.
        max_rows: The rows that a rival's curves average over, if one clearly wins.
        progress: Whether to show a bar; by default on a terminal or in a notebook.

    `groups`, `time`, `by`, `weights` and `exposure` may be arrays too, with one value for each row.

    >>> import numpy as np, pandas as pd, paribus
    >>> random = np.random.default_rng(0)
    >>> table = pd.DataFrame({"dose": random.uniform(0, 10, 100)})
    >>> table["growth"] = 2 * table["dose"] + random.normal(size=100)
    >>> dose = paribus.findings(table, "growth")["dose"]
    >>> dose.status, dose.direction, dose.form, round(dose.change(2, 7).value)
    ('effect', 'increasing', 'linear', 10)
    """
    check_count("seed", seed, least=0, most=2**32 - 1)
    if log_target is not None and not isinstance(log_target, bool | np.bool_):
        raise InputTypeError(f"`log_target` must be True, False or None; got {log_target!r}.")
    if target is None:
        raise InputError("`target` must name the column to explain; got None.")
    asked, sheet = Asked(check_level(level), output, max_rows, progress), _sheet(table)
    given = {"target": target, "groups": groups, "time": time, "by": by, "weights": weights, "exposure": exposure}
    roles = {role: _column(sheet.frame, role, value) for role, value in given.items() if value is not None}
    lists = {"features": features, "exclude": exclude, "categorical": categorical}
    names = {role: _names(sheet.frame, role, value) for role, value in lists.items() if value is not None}
    setting = setting_of_sheet(sheet, Columns(**roles, **names), log_target, seed)  # type: ignore[arg-type]
    classes = [] if setting.task.classes is None else setting.task.classes.tolist()
    if output is not None and output not in classes:
        choice = f"one of the classes {listing(classes)}" if classes else "left out for a target of numbers"
        raise InputError(f"`output` must be {choice}; got {output!r}.")
    name = Path(table).name if isinstance(table, str | os.PathLike) else None
    context = Provenance(data_name=name, below_limit=sheet.below_limit, below_limit_rule=sheet.below_limit_rule)
    return judge_table(setting, fit_best(setting.task, log_target, output=output, progress=progress), asked, context)


def _sheet(table: Any) -> Sheet:
    """Its frame is paribus's own, so that columns can be added to it."""
    if isinstance(table, str | os.PathLike):
        return read_table(table)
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
        raise InputError("`table` has no data. It needs at least one row, a target and an input.")
    return Sheet(*with_digit_dates(table.set_axis(names, axis="columns").reset_index(drop=True)))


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
        raise InputError(f"`{role}`: {error}") from error
