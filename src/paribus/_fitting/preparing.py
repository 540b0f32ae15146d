"""From a table and the names of its columns to a task: every check that needs no fitting."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paribus._data.column import as_numbers, read_column
from paribus._errors import InputError
from paribus._files.reading import Sheet
from paribus._files.suspicions import censored_times, codes_as_quantities, missing_codes
from paribus._fitting.circles import periods_of
from paribus._fitting.inputs import (
    MOST_LEVELS,
    as_ordered_bands,
    choose_inputs,
    is_number,
    rows_without_target,
    with_plain_types,
)
from paribus._fitting.leaks import leak_warnings
from paribus._fitting.roles import Columns, argument
from paribus._fitting.target import Scale, common_rows, read_target, stated_family
from paribus._fitting.task import Task
from paribus._text import Text
from paribus._types import Floats, Ints

MOST_BY = 12
_MOST_CASES = 200_000  # that a table of counts is spelled out to; more are sampled
_MOST_IN_SECOND_GROUPING = 2_000
_FEW_ROWS, _SPARE_ROWS, _FEW_GROUPS, _MANY_LEVELS = 50, 4, 5, 20
_GROUP_NAME = re.compile(
    r"(?i)(^|[^a-z])(id|subject|patient|participant|person|animal|chick|site|farm|station|plot|block|batch|lot|school|"
    r"clinic|hospital|cent(er|re)|household|family|cluster|store|lab|herd|litter)([^a-z]|$)"
    r"|농장|농가|지점|사업장|측정소|시설|환자|피험자|대상자|병원|학교|배치|개체"
)

_LEFT_OUT = {
    "weights": Text("Left out the rows of weight 0 (rows: {count:,})."),
    "trials": Text("Left out the rows of no trials (rows: {count:,})."),
    "exposure": Text("Left out the rows of no exposure (rows: {count:,})."),
}
_DATED = Text("Took {name!r} as the order of the rows in time, and allowed for noise that drifts with it.")
_UNGROUPED = Text(
    "{name!r} looks like a subject or a site. If its rows share their noise, say so with --groups (in Python, "
    "groups={name!r}): otherwise intervals are too narrow, and chance may pass for an effect."
)
_TOO_FEW = Text("The data can't tell much: {count:,} rows are too few for {width:,} inputs.")
_CASES = Text("The {rows:,} rows stand for {total:,} cases.")
_SAMPLED_CASES = Text("A random {count:,} of them were used, so intervals are wider than all of them would give.")
_LIKE_FREQUENCIES = Text(
    "{name!r} holds whole numbers, and the table lists each combination once. If they count cases, give "
    "{--frequency=name}: as weights they are only relative, and the findings rest on {count:,} rows."
)
_FEW = Text("There are only {count} rows, so scores and shapes may change much with a few more.")
_FEW_OF_GROUPS = Text("There are only {count} groups, so little can be said of an input that is the same within each.")


class Prepared(NamedTuple):
    task: Task
    rows: Any  # the table's rows that are in the task, with all of their columns
    notes: list[Text]
    warnings: list[Text]
    n_read: int


def prepare_sheet(sheet: Sheet, columns: Columns, scale: Scale, seed: int) -> Prepared:
    columns.check(is_fitted=True)
    roles = columns.with_roles
    used = [name for name in sheet.frame.columns if name not in columns.exclude or name in roles]
    flags = (columns.by, columns.event, columns.nondetect)
    levels = [*columns.categorical, *columns.groups, *(name for name in flags if name is not None)]
    sheet.require(used, levels, roles=roles)
    frame, columns = _with_nondetects(with_plain_types(sheet.frame), sheet, columns, scale)
    prepared = prepare_rows(frame, columns, scale, seed)
    task, rows, numbers = prepared.task, prepared.rows, prepared.task.inputs.numbers
    warnings = missing_codes(rows, [*numbers, *(name for name in roles if name not in (*levels, *numbers))])
    warnings += censored_times(rows, task.target) if columns.event is None else []
    warnings += leak_warnings(task) + _size_warnings(task)
    notes = [*sheet.notes, *prepared.notes, *codes_as_quantities(rows, numbers), *_group_notes(rows, task.columns)]
    return prepared._replace(notes=notes, warnings=warnings)


def prepare_rows(frame: Any, columns: Columns, scale: Scale, seed: int) -> Prepared:
    """Choose the rows and the inputs, and read the target. A quantity is logged here only if that was asked for."""
    listed, notes = _usable_rows(frame, columns)
    rows = listed if columns.frequency is None else _cases(listed, columns.frequency, seed, notes)
    family = stated_family(rows[columns.target], columns, scale)
    if family == "classes":
        common, rare = common_rows(rows[columns.target])
        rows, notes = rows[common], notes + rare
    places, rows = rows.index.to_numpy(), rows.reset_index(drop=True)
    if columns.by is not None:
        _check_by(rows[columns.by])
        columns = replace(columns, categorical=list(dict.fromkeys([*columns.categorical, columns.by])))
    if columns.time is None and (date := _only_date(rows, columns)) is not None:
        columns, notes = replace(columns, time=date), [*notes, _DATED.format(name=date)]
    offered = [name for name in frame.columns if name not in columns.aside]
    # A summary lists each level once, which would make its text look like the rows' names.
    is_summary = columns.frequency is not None or columns.trials is not None
    labels = [
        name for name in offered if is_summary and rows[name].dtype.kind == "O" and rows[name].nunique() <= MOST_LEVELS
    ]
    screened = rows if columns.frequency is None else listed
    inputs, left_out = choose_inputs(screened, offered, columns.named, [*columns.categorical, *labels])
    periods, circles = periods_of(rows, inputs, columns.cyclic)
    target = read_target(rows, columns, family, scale.log_target)
    X = rows[inputs.names].assign(**{name: as_ordered_bands(rows[name]) for name in inputs.levels})
    # Weights that turned out to be trials are no weights as well.
    weights = None if target.trials is not None and columns.trials is None else columns.weights
    task = Task(
        X,
        target.y,
        target.response,
        columns,
        np.unique(target.y) if family == "classes" else None,
        replace(inputs, periods=periods),
        seed,
        given_weights=None if weights is None else rows[weights].to_numpy(float),
        exposure=None if columns.exposure is None else rows[columns.exposure].to_numpy(float),
        trials=target.trials,
        censored=target.censored,
        groups=_groupings(rows, columns.groups) if columns.groups else None,
        cells=None if columns.frequency is not None else _cells(X),
        time=None if columns.time is None else _moments(rows[columns.time]),
        is_dated=columns.time is not None and rows[columns.time].dtype.kind == "M",
        places=places,
    )
    return Prepared(task, rows, left_out + notes + target.notes + circles, [], len(frame) - len(listed) + len(places))


def _with_nondetects(frame: Any, sheet: Sheet, columns: Columns, scale: Scale) -> tuple[Any, Columns]:
    """A file's cells such as <0.01 in a quantity hold its limit, unless the user gave another rule for them."""
    limits = sheet.detection_limits.get(str(columns.target))
    is_quantity = scale.family in (None, "quantity") and not (columns.exposure or columns.trials or columns.event)
    if limits is None or sheet.below_limit_rule != "half" or not is_quantity or columns.target in columns.categorical:
        return frame, columns
    is_below, name = np.isfinite(limits), columns.nondetect or f"{columns.target} < limit"
    flags = is_below if columns.nondetect is None else frame[name].where(~is_below, frame[name].max())
    return frame.assign(**{name: flags}), replace(columns, nondetect=name)


def _usable_rows(frame: Any, columns: Columns) -> tuple[Any, list[Text]]:
    rows, notes = frame, []
    for name in (one for one in (columns.target, columns.event, columns.nondetect) if one is not None):
        notes += rows_without_target(name, int(rows[name].isna().sum()), len(rows))
        rows = rows[rows[name].notna()]
    for role, name in columns.roles:
        if role in ("weights", "exposure", "trials", "frequency"):
            counts = _amounts(rows[name], role) > 0
            if role in _LEFT_OUT and not counts.all():
                notes.append(_LEFT_OUT[role].format(count=int((~counts).sum())))
            rows = rows[counts]
    return rows, notes


def _cases(rows: Any, name: str, seed: int, notes: list[Text]) -> Any:
    """Each row as many times as its frequency says."""
    counts = rows[name].to_numpy(float)
    if (counts % 1).any():
        raise InputError(
            Text(
                "{--frequency} counts cases, so it needs whole numbers, but {name!r} has {found:g}. "
                "For relative weights, give {--weights}."
            ).format(name=name, found=counts[counts % 1 != 0][0])
        )
    notes.append(_CASES.format(rows=len(rows), total=int(counts.sum())))
    if counts.sum() > _MOST_CASES:
        # A systematic sample keeps every cell's share.
        marks = np.cumsum(counts) * (_MOST_CASES / counts.sum()) + np.random.default_rng(seed).random()
        counts = np.diff(np.floor(marks), prepend=0)
        notes.append(_SAMPLED_CASES.format(count=int(counts.sum())))
    return rows.iloc[np.repeat(np.arange(len(rows)), counts.astype(np.int64))]


def _amounts(column: Any, role: str) -> Floats:
    if not is_number(column):
        raise InputError(
            Text("{role} must name a column of numbers, but {name!r} holds {found!r}.").format(
                role=argument(role), name=column.name, found=column.tolist()[0]
            )
        )
    amounts: Floats = column.to_numpy(float)
    if len(bad := amounts[~np.isfinite(amounts) | (amounts < 0)]):
        raise InputError(
            Text("{role} must be zero or more in every row, but {name!r} has {found}. Correct it.").format(
                role=argument(role),
                name=column.name,
                found=Text("an empty cell") if np.isnan(bad[0]) else f"{bad[0]:g}",
            )
        )
    if not amounts.any():
        raise InputError(
            Text("{role} must be above zero in some rows, but {name!r} is all zeros.").format(
                role=argument(role), name=column.name
            )
        )
    return amounts


def _cells(X: Any) -> Ints:
    """A code for each row, shared by rows with the same inputs.

    One input may differ, if the rest have so many values that chance would not repeat them. One mixture that is
    tested at several ages is such a cell.
    """
    hashes = np.column_stack([pd.util.hash_pandas_object(X[name], index=False) for name in X])
    hashes *= 2 * np.arange(1, hashes.shape[1] + 1, dtype=np.uint64) + 1
    whole = hashes.sum(axis=1)
    distinct = X.nunique().to_numpy()
    cells = pd.factorize(whole)[0]
    for j in np.argsort(distinct)[:3]:
        others = pd.factorize(whole - hashes[:, j])[0]
        is_no_chance = np.log(np.delete(distinct, j).clip(1)).sum() > np.log(20.0 * len(X)) + np.log(distinct.max())
        if is_no_chance and others.max() < 0.7 * cells.max():
            return np.asarray(others, np.int64)
    return np.asarray(cells, np.int64)


def _groupings(rows: Any, names: Sequence[str]) -> Ints:
    codes = np.column_stack([_group_codes(rows[name]) for name in names])
    if len(names) > 1 and (count := np.sort(codes.max(axis=0))[-2] + 1) > _MOST_IN_SECOND_GROUPING:
        raise InputError(
            Text(
                "Of {--groups}, only one column may have over {most:,} groups, but the second has {count:,}. "
                "Leave it out, or use fewer rows."
            ).format(most=_MOST_IN_SECOND_GROUPING, count=count)
        )
    return codes


def _size_warnings(task: Task) -> list[Text]:
    n_rows, warnings = len(task.y), []
    if n_rows < len(task.inputs.names) + _SPARE_ROWS and task.trials is None:
        warnings.append(_TOO_FEW.format(count=n_rows, width=len(task.inputs.names)))
    elif n_rows < _FEW_ROWS and task.trials is None:
        warnings.append(_FEW.format(count=n_rows))
    if task.groups is not None and (n_groups := int(task.groups.max()) + 1) < _FEW_GROUPS:
        warnings.append(_FEW_OF_GROUPS.format(count=n_groups))
    weights = task.given_weights
    if weights is not None and not (weights % 1).any() and np.ptp(weights) and not task.columns.frequency:
        cases = task.X.assign(**{task.target: task.y})
        if cases.nunique().max() <= n_rows / 2 and not cases.duplicated().any():
            warnings.append(_LIKE_FREQUENCIES.format(name=task.columns.weights, count=n_rows))
    return warnings


def _check_by(column: Any) -> None:
    if not 2 <= (count := column.nunique()) <= MOST_BY:
        raise InputError(
            Text("{--by} must name a column of 2 to {most} levels, but {name!r} has {count:,}.").format(
                most=MOST_BY, name=column.name, count=count
            )
        )


def _group_codes(column: Any) -> Ints:
    """A row without a group is a group of its own."""
    codes, levels = pd.factorize(column)
    if len(levels) < 2:
        raise InputError(
            Text("{--groups} needs at least two groups, but all rows of {name!r} are in one. Leave it out.").format(
                name=column.name
            )
        )
    codes[codes < 0] = len(levels) + np.arange((codes < 0).sum())
    return np.asarray(codes, np.int64)


def _only_date(rows: Any, columns: Columns) -> str | None:
    dates = [name for name in rows.columns if rows[name].dtype.kind == "M" and name not in columns.exclude]
    is_free = len(dates) == 1 and dates[0] not in (*columns.with_roles, *columns.categorical)
    return str(dates[0]) if is_free and rows[dates[0]].nunique() > 2 else None


def _moments(column: Any) -> Floats:
    """Each row's time as a number. A row without one gets the median."""
    if column.dtype == "category" and column.cat.ordered:
        column = column.cat.codes.where(column.notna())
    elif column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    elif column.dtype.kind not in "iufM":
        dates = pd.to_datetime(column.astype(object), format="ISO8601", errors="coerce", utc=True)
        if len(odd := column[dates.isna() & column.notna()]):
            raise InputError(
                Text("{--time} must name a column of dates or numbers, but {name!r} holds {found!r}.").format(
                    name=column.name, found=odd.tolist()[0]
                )
            )
        column = dates
    moments = np.where(column.notna(), as_numbers(read_column(column).values), np.nan)
    if len(np.unique(moments[np.isfinite(moments)])) < 2:
        raise InputError(
            Text("{--time} must order the rows, but {name!r} has only one value. Leave it out.").format(
                name=column.name
            )
        )
    return np.where(np.isfinite(moments), moments, np.median(moments[np.isfinite(moments)]))


def _group_notes(rows: Any, columns: Columns) -> list[Text]:
    others = [name for name in rows.columns if name not in columns.with_roles]
    names = [] if columns.groups else [name for name in others if _looks_like_groups(rows[name])]
    return [_UNGROUPED.format(name=name) for name in names[:2]]


def _looks_like_groups(column: Any) -> bool:
    values = column.dropna()
    is_text = not is_number(values) and values.dtype.kind not in "bmM"
    if not (is_text or (is_number(values) and not (values % 1).any())):
        return False
    levels = pd.Series(values.astype(str).unique() if is_text else values.unique())
    if not 3 <= len(levels) <= len(values) / 1.5:
        return False
    name = re.sub("(?<=[a-z])(?=[A-Z])", " ", str(column.name))
    if _GROUP_NAME.search(name.rstrip("s") if is_text else name):  # numbers under a plural count things
        return True
    # Such as S01, S02, ...
    is_numbered = is_text and len(levels) >= 6 and levels.str.replace(r"\d+$", "", regex=True).nunique() == 1
    return bool(is_numbered or (is_text and len(levels) >= _MANY_LEVELS))
