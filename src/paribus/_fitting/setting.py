"""From a table and the names of its columns to a task: every check that needs no fitting."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paribus._data.column import as_numbers, read_column
from paribus._errors import InputError
from paribus._files.reading import Sheet
from paribus._files.suspicions import censored_times, codes_as_quantities, missing_codes
from paribus._fitting.inputs import choose_inputs, is_number, require_finite, rows_without_target, with_plain_types
from paribus._fitting.leaks import leak_warnings
from paribus._fitting.roles import Columns, argument
from paribus._fitting.task import FEWEST_IN_CLASS, Task
from paribus._results.provenance import Response
from paribus._text import Either, Text
from paribus._types import Array, Bools, Floats, Ints

FEWEST_ROWS = 10
MOST_CLASSES = 20
MOST_BY = 12
_FEW_ROWS, _FEW_GROUPS, _MANY_LEVELS = 50, 5, 20
_GROUP_NAME = re.compile(
    r"(?i)(^|[^a-z])(id|subject|patient|participant|person|animal|chick|site|farm|station|plot|block|batch|lot|school|"
    r"clinic|hospital|cent(er|re)|household|family|cluster|store|lab|herd|litter)([^a-z]|$)"
    r"|농장|농가|지점|사업장|측정소|시설|환자|피험자|대상자|병원|학교|배치|개체"
)

_LEFT_OUT = {
    "weights": Text("Left out the rows of weight 0 (rows: {count:,}).", "가중치가 0인 행 {count:,}개는 제외했습니다."),
    "exposure": Text(
        "Left out the rows of no exposure (rows: {count:,}).", "노출량이 0인 행 {count:,}개는 제외했습니다."
    ),
}
_RARE = Text(
    "Left out the classes of under {least} rows: {names} (rows: {count:,}).",
    "행이 {least}개 미만인 범주는 제외했습니다: {names} (행 {count:,}개).",
)
_DATED = Text(
    "Took {name!r} as the order of the rows in time, and allowed for noise that drifts with it.",
    "{name!r} 열을 행의 시간 순서로 보고, 시간에 따라 흘러가는 잡음을 고려했습니다.",
)
_UNGROUPED = Text(
    "{name!r} looks like a subject or a site. If its rows share their noise, say so with --groups (in Python, "
    "groups={name!r}): otherwise intervals are too narrow, and chance may pass for an effect.",
    "{name!r} 열은 대상자나 측정 지점을 나타내는 것 같습니다. 값이 같은 행끼리 잡음을 공유한다면 --groups 옵션으로 "
    "지정하세요. 그러지 않으면 구간이 실제보다 좁아지고 우연이 효과처럼 보일 수 있습니다.",
)
_AS_COUNTS = Text(
    "{name!r} starts at zero and has a long tail, so it was fitted as counts are: effects multiply."
    " For effects that add, give {no_log}.",
    "{name!r} 값은 0에서 시작하고 한쪽으로 치우쳐 있어 횟수 자료처럼 학습했습니다. 효과는 곱으로 작용합니다. "
    "더하는 효과로 보려면 {no_log} 옵션을 지정하세요.",
)
_TOO_FEW = Text(
    "The data can't tell: {count:,} rows are too few for any claim about {width:,} inputs.",
    "행 {count:,}개는 입력 변수 {width:,}개에 대해 결론을 내리기에 너무 적어, 이 자료로는 알 수 없습니다.",
)
_FEW = Text(
    "There are only {count} rows, so scores and shapes may change much with a few more.",
    "행이 {count}개뿐이어서, 자료가 조금만 늘어도 점수와 곡선의 모양이 크게 달라질 수 있습니다.",
)
_FEW_OF_GROUPS = Text(
    "There are only {count} groups, so little can be said of an input that is the same within each.",
    "집단이 {count}개뿐이어서, 집단 안에서 값이 같은 변수에 대해서는 말할 수 있는 것이 거의 없습니다.",
)


class Setting(NamedTuple):
    task: Task
    rows: Any  # the table's rows that are in the task, with all of their columns
    notes: list[Text]
    warnings: list[Text]
    n_read: int


def setting_of_sheet(sheet: Sheet, columns: Columns, log_target: bool | None, seed: int) -> Setting:
    columns.check(is_fitted=True)
    roles = list(columns.roles.values())
    used = [name for name in sheet.frame.columns if name not in columns.exclude or name in roles]
    levels = [*columns.categorical, *(name for name in (columns.groups, columns.by) if name is not None)]
    sheet.require(used, levels, roles=roles)
    setting = setting_of_rows(with_plain_types(sheet.frame), columns, log_target, seed)
    task, rows, numbers = setting.task, setting.rows, setting.task.inputs.numbers
    warnings = missing_codes(rows, [*numbers, *(name for name in roles if name not in (*levels, *numbers))])
    warnings += censored_times(rows, task.target) + leak_warnings(task) + _size_warnings(task)
    notes = [*sheet.notes, *setting.notes, *codes_as_quantities(rows, numbers), *_group_notes(rows, task.columns)]
    return setting._replace(notes=notes, warnings=warnings)


def setting_of_rows(frame: Any, columns: Columns, log_target: bool | None, seed: int) -> Setting:
    """A target is logged here only if that was asked for."""
    rows, notes = _usable_rows(frame, columns)
    target = rows[columns.target]
    as_classes = columns.target in columns.categorical or not is_number(target)
    as_classes = as_classes or (target.nunique() == 2 and columns.exposure is None)
    _check_target(target, as_classes)
    if as_classes:
        common, rare = _common_rows(target)
        rows, notes = rows[common], notes + rare
    if columns.by is not None:
        _check_by(rows[columns.by])
        columns = replace(columns, categorical=list(dict.fromkeys([*columns.categorical, columns.by])))
    if columns.time is None and (date := _only_date(rows, columns)) is not None:
        columns, notes = replace(columns, time=date), [*notes, _DATED.format(name=date)]
    offered = [name for name in frame.columns if name not in columns.aside]
    inputs, left_out = choose_inputs(rows, offered, columns.named, columns.categorical)
    response = _response(rows[columns.target], as_classes, columns.exposure is not None, log_target)
    notes += [_AS_COUNTS.format(name=columns.target, no_log=Either("log_target=False", "--no-log-target"))] * (
        response == "counts" and columns.exposure is None
    )
    y = _labels(rows[columns.target]) if as_classes else rows[columns.target].to_numpy(float)
    exposure = None if columns.exposure is None else rows[columns.exposure].to_numpy(float)
    task = Task(
        rows[inputs.names],
        np.log(y) if response == "log" else y if exposure is None else y / exposure,
        response,
        columns,
        np.unique(y) if as_classes else None,
        inputs,
        seed,
        given_weights=None if columns.weights is None else rows[columns.weights].to_numpy(float),
        exposure=exposure,
        groups=None if columns.groups is None else _group_codes(rows[columns.groups]),
        time=None if columns.time is None else _moments(rows[columns.time]),
    )
    return Setting(task, rows, left_out + notes, [], len(frame))


def _usable_rows(frame: Any, columns: Columns) -> tuple[Any, list[Text]]:
    rows = frame[frame[columns.target].notna()]
    notes = rows_without_target(str(columns.target), len(frame) - len(rows), len(frame))
    for role in ("weights", "exposure"):
        if role in columns.roles:
            counts = _amounts(rows[columns.roles[role]], role) > 0
            notes += [_LEFT_OUT[role].format(count=int((~counts).sum()))] * (not counts.all())
            rows = rows[counts]
    return rows, notes


def _amounts(column: Any, role: str) -> Floats:
    if not is_number(column):
        raise InputError(
            "{role} must name a column of numbers, but {name!r} holds {found!r}.",
            "{role}에는 숫자 열을 지정해야 하는데, {name!r} 열에는 {found!r} 같은 값이 있습니다.",
            role=argument(role),
            name=column.name,
            found=column.tolist()[0],
        )
    amounts: Floats = column.to_numpy(float)
    if len(bad := amounts[~np.isfinite(amounts) | (amounts < 0)]):
        raise InputError(
            "{role} must be zero or more in every row, but {name!r} has {found}. Correct it.",
            "{role} 값은 모든 행에서 0 이상이어야 하는데, {name!r} 열에 그렇지 않은 값({found})이 있습니다. 고치세요.",
            role=argument(role),
            name=column.name,
            found=Text("an empty cell", "빈 칸") if np.isnan(bad[0]) else f"{bad[0]:g}",
        )
    if not amounts.any():
        raise InputError(
            "{role} must be above zero in some rows, but {name!r} is all zeros.",
            "{role} 값은 일부 행에서라도 0보다 커야 하는데, {name!r} 열은 모두 0입니다.",
            role=argument(role),
            name=column.name,
        )
    return amounts


def _check_target(target: Any, as_classes: bool) -> None:
    name, distinct = target.name, target.nunique()
    if len(target) < FEWEST_ROWS:
        raise InputError(
            "Fitting a model takes at least {least} rows with a target, and there are {count}.",
            "모델을 학습하려면 목표 값이 있는 행이 {least}개 이상 필요한데 {count}개뿐입니다.",
            least=FEWEST_ROWS,
            count=len(target),
        )
    if target.dtype.kind in "mM":
        raise InputError(
            "The target must hold numbers or classes, but {name!r} holds dates or times. Choose another.",
            "목표 변수는 숫자나 범주여야 하는데 {name!r} 열은 날짜 또는 시간입니다. 다른 열을 고르세요.",
            name=name,
        )
    if distinct < 2:
        raise InputError(
            "The target must vary, but {name!r} is {value!r} in every row. Choose another.",
            "목표 변수는 값이 변해야 하는데 {name!r} 열은 모든 행에서 {value!r}입니다. 다른 열을 고르세요.",
            name=name,
            value=target.tolist()[0],
        )
    if not as_classes:
        require_finite(target)
    elif distinct > MOST_CLASSES:
        raise InputError(
            "A target may have at most {most} classes, but {name!r} has {count:,}, such as {some}. "
            "Merge them, or choose another target.",
            "목표 변수의 범주는 {most}개까지인데 {name!r} 열에는 {count:,}개({some} 등)가 있습니다. "
            "범주를 합치거나 다른 열을 고르세요.",
            most=MOST_CLASSES,
            name=name,
            count=distinct,
            some=target.unique()[:3].tolist(),
        )


def _response(target: Any, as_classes: bool, has_exposure: bool, log_target: bool | None) -> Response:
    found = Text("classes", "범주") if as_classes else f"{target.min():g}"
    if has_exposure:
        if as_classes or target.min() < 0 or (target % 1).any():
            raise InputError(
                "{--exposure} is for a target of counts, whole numbers from 0 up, but {name!r} has {found}. "
                "For a target that is already a rate, give the exposure as {--weights}.",
                "{--exposure} 옵션은 0 이상의 정수(횟수)인 목표 변수에만 쓰는데, {name!r} 열에는 그렇지 않은 값"
                "({found})이 있습니다. 이미 비율로 나눈 값이라면 노출량을 {--weights}에 지정하세요.",
                name=target.name,
                found=found if as_classes or target.min() < 0 else f"{target[target % 1 != 0].iloc[0]:g}",
            )
        if log_target is not None:
            raise InputError(
                "With {--exposure}, effects always multiply the rate. Leave out {--log-target}.",
                "{--exposure} 옵션을 쓰면 효과는 항상 발생률에 곱으로 작용합니다. {--log-target} 옵션을 빼세요.",
            )
        return "counts"
    if log_target and (as_classes or target.min() <= 0):
        raise InputError(
            "{--log-target} needs numbers above zero, but {name!r} has {found}. Leave it out.",
            "{--log-target} 옵션은 0보다 큰 숫자에만 쓰는데, {name!r} 열에는 그렇지 않은 값({found})이 있습니다. "
            "이 옵션을 빼세요.",
            name=target.name,
            found=found,
        )
    if as_classes:
        return "classes"
    return "log" if log_target else "counts" if log_target is None and _is_like_counts(target) else "quantity"


def _is_like_counts(target: Any) -> bool:
    """Counts, or amounts such as claims that are often nil: their spread grows with their mean."""
    zeros, skew = (target == 0).mean(), target.skew()
    if target.min() != 0:
        return False
    is_counted = not (target % 1).any() and target.var() > 0.7 * target.mean() and (zeros >= 0.01 or target.mean() < 20)
    return bool(skew > 0.3 if is_counted else zeros >= 0.1 and skew > 1)


def _common_rows(target: Any) -> tuple[Bools, list[Text]]:
    """The rows whose class is frequent enough to learn."""
    counts = target.astype(object).value_counts()
    rare = counts[counts < FEWEST_IN_CLASS]
    if len(counts) - len(rare) < 2:
        raise InputError(
            "A model needs two classes of at least {least} rows, but {name!r} has fewer of {names}. "
            "Merge classes, or add rows.",
            "행이 {least}개 이상인 범주가 둘은 있어야 하는데, {name!r} 열의 다음 범주는 그보다 적습니다: {names}. "
            "범주를 합치거나 행을 늘리세요.",
            least=FEWEST_IN_CLASS,
            name=target.name,
            names=rare.index.tolist(),
        )
    note = _RARE.format(least=FEWEST_IN_CLASS, names=rare.index.tolist(), count=rare.sum())
    return ~target.isin(rare.index).to_numpy(), [note] if len(rare) else []


def _labels(target: Any) -> Array:
    """Classes as scikit-learn takes them: it refuses fractions, and 1.0 reads better as 1."""
    plain = target.astype(object).infer_objects()
    if plain.dtype.kind == "f":
        plain = plain.astype(str if (plain % 1).any() else int)
    return np.asarray(plain.to_numpy())


def _check_by(column: Any) -> None:
    if not 2 <= (count := column.nunique()) <= MOST_BY:
        raise InputError(
            "{--by} must name a column of 2 to {most} levels, but {name!r} has {count:,}.",
            "{--by}에는 범주가 2개에서 {most}개 사이인 열을 지정해야 하는데, {name!r} 열에는 {count:,}개가 있습니다.",
            most=MOST_BY,
            name=column.name,
            count=count,
        )


def _group_codes(column: Any) -> Ints:
    """A row without a group is a group of its own."""
    codes, levels = pd.factorize(column)
    if len(levels) < 2:
        raise InputError(
            "{--groups} needs at least two groups, but all rows of {name!r} are in one. Leave it out.",
            "{--groups}에는 집단이 둘 이상 필요한데, {name!r} 열은 모든 행이 한 집단입니다. 이 옵션을 빼세요.",
            name=column.name,
        )
    codes[codes < 0] = len(levels) + np.arange((codes < 0).sum())
    return np.asarray(codes, np.int64)


def _only_date(rows: Any, columns: Columns) -> str | None:
    dates = [name for name in rows.columns if rows[name].dtype.kind == "M" and name not in columns.exclude]
    is_free = len(dates) == 1 and dates[0] not in (*columns.roles.values(), *columns.categorical)
    return str(dates[0]) if is_free and rows[dates[0]].nunique() > 2 else None


def _moments(column: Any) -> Floats:
    """On a number line. A row without a time stands in the middle."""
    if column.dtype == "category" and column.cat.ordered:
        column = column.cat.codes.where(column.notna())
    elif column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    elif column.dtype.kind not in "iufM":
        dates = pd.to_datetime(column.astype(object), format="ISO8601", errors="coerce", utc=True)
        if len(odd := column[dates.isna() & column.notna()]):
            raise InputError(
                "{--time} must name a column of dates or numbers, but {name!r} holds {found!r}.",
                "{--time}에는 날짜나 숫자 열을 지정해야 하는데, {name!r} 열에는 {found!r} 같은 값이 있습니다.",
                name=column.name,
                found=odd.tolist()[0],
            )
        column = dates
    moments = np.where(column.notna(), as_numbers(read_column(column).values), np.nan)
    if len(np.unique(moments[np.isfinite(moments)])) < 2:
        raise InputError(
            "{--time} must order the rows, but {name!r} has only one value. Leave it out.",
            "{--time} 열로 행의 순서를 정해야 하는데, {name!r} 열에는 값이 하나뿐입니다. 이 옵션을 빼세요.",
            name=column.name,
        )
    return np.where(np.isfinite(moments), moments, np.median(moments[np.isfinite(moments)]))


def _size_warnings(task: Task) -> list[Text]:
    n_rows, n_groups = len(task.y), _FEW_GROUPS if task.groups is None else int(task.groups.max()) + 1
    if not task.has_enough_rows:
        return [_TOO_FEW.format(count=n_rows, width=len(task.inputs.names))]
    few = [_FEW.format(count=n_rows)] * (n_rows < _FEW_ROWS)
    return few + [_FEW_OF_GROUPS.format(count=n_groups)] * (n_groups < _FEW_GROUPS)


def _group_notes(rows: Any, columns: Columns) -> list[Text]:
    others = [name for name in rows.columns if name not in columns.roles.values()]
    names = [] if columns.groups is not None else [name for name in others if _looks_like_groups(rows[name])]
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
