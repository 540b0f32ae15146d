"""Giving a file's columns the names and levels that a model was trained with."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from paribus._errors import InputError, listing, suggestion
from paribus._files.model_files import boosters
from paribus._files.model_files.labels import as_written, is_text, positions
from paribus._files.reading.clocks import as_hours
from paribus._files.reading.names import candidates
from paribus._files.reading.sheet import refusal
from paribus._files.reading.spellings import MISSING_VALUE
from paribus._models.adapters import adapt
from paribus._models.model import Model
from paribus._models.trained import LevelInput, booster_library, encoder_levels
from paribus._models.wrappers import receiver
from paribus._text import Filled, Text, join, listed

_BOOSTER_LEVELS = {
    "lightgbm": boosters.lightgbm_levels,
    "xgboost": boosters.xgboost_levels,
    "catboost": boosters.catboost_levels,
}


class CountedNote(Filled):
    """A note about some cells. Parts of one table may give the same `finding`, each with a count of its own."""

    def __init__(self, template: Text, count: int, **facts: object) -> None:
        super().__init__(template, facts | {"count": count})
        self.finding = template.format(count=0, **facts)


def model_columns(model: Any, frame: Any, others: Iterable[str] = ()) -> list[str]:
    """The frame's columns that the model takes, in the model's order. It suits an aligned frame too.

    `others` (the target, weights, excluded columns) matters only for a model that records no names.
    """
    return [name for name in _match(_described(model), list(frame.columns), set(others)) if name in frame]


def align(model: Any, frame: Any, others: Iterable[str] = ()) -> tuple[Any, list[Text]]:
    """A frame that the model can take, and what was assumed. Columns that it doesn't take stay as they are."""
    described = _described(model)
    inner = receiver(described.fitted)
    names = _match(described, list(frame.columns), set(others))
    notes = _name_notes(described, names)
    aligned = frame.rename(columns=names).copy(deep=False)
    inputs, library = list(names.values()), booster_library(inner)
    if library:  # derived columns are not there yet, but hold their place
        levels = _BOOSTER_LEVELS[library](inner, aligned.reindex(columns=inputs))
    else:
        levels = dict(encoder_levels(inner, inputs))
    problems = []
    for name in (name for name in inputs if name in aligned):
        if hasattr(described.fitted, "paribus_"):
            aligned[name] = _times_as_fitted(aligned[name], levels.get(name))
        try:
            if name in levels:
                aligned[name] = _with_levels(aligned[name], levels[name], notes)
            elif library and is_text(aligned[name]):
                aligned[name] = _as_numbers(aligned[name], notes)
        except InputError as error:
            problems.append(error.text)
    if problems:
        raise refusal(problems)
    return aligned, notes + (boosters.xgboost_notes(inner) if library == "xgboost" else [])


def _described(model: Any) -> Model:
    return model if isinstance(model, Model) else Model(model)


def _match(model: Model, columns: list[str], others: set[str]) -> dict[str, str]:
    """From the file's name of each input to the name under which the model can take it."""
    adapter = adapt(model.fitted)
    columns = list(dict.fromkeys([*columns, *model.derived]))
    if adapter.names is None:
        inputs = [name for name in columns if name not in others and name != model.offset]
        if adapter.width and adapter.width != len(inputs):
            raise InputError(
                Text(
                    "The model was fitted on {width} columns without names, and the file offers {count}: {names}. "
                    "Keep just its columns, in training order; leave out the rest with --exclude."
                ).format(width=adapter.width, count=len(inputs), names=inputs)
            )
        return {name: name for name in inputs}
    return _match_names(adapter.names, columns, adapter.spelling, booster_library(receiver(model.fitted)) == "lightgbm")


def _match_names(
    recorded: list[str], columns: list[str], spelling: Callable[[str], str], underscores: bool
) -> dict[str, str]:
    spelled = {name: name if name in recorded else spelling(name) for name in columns}
    exact = set(recorded)
    spare = [name for name in columns if spelled[name] not in exact]
    matched: dict[str, str] = {}
    absent = []
    for wanted in recorded:
        same = [wanted] if wanted in spelled else [name for name in columns if spelled[name] == wanted]
        found = same or candidates(wanted, spare)
        if not found and underscores:
            found = candidates(wanted.replace("_", " "), spare)
        if len(found) > 1:
            raise InputError(
                Text("The model's column {name!r} could be any of {found}. Rename one to it.").format(
                    name=wanted, found=found
                )
            )
        if not found or found[0] in matched:
            absent.append(wanted)
        else:
            matched[found[0]] = found[0] if same else wanted
    if absent:
        hint = join(["", suggestion(absent[0], spare)]) if spare else ""
        raise InputError(
            Text("The model needs columns that the file lacks: {names}. Add or rename them.{hint}").format(
                names=absent, hint=hint
            )
        )
    return matched


def _name_notes(model: Model, names: dict[str, str]) -> list[Text]:
    if adapt(model.fitted).names is None:
        return [
            Text("The model records no column names, so it gets the file's columns in order: {names}.").format(
                names=list(names)
            )
        ]
    pairs = ", ".join(f"{old!r} → {new!r}" for old, new in names.items() if old != new)
    note = Text("Renamed columns to the model's names: {pairs}.")
    return [note.format(pairs=pairs)] if pairs else []


def _times_as_fitted(column: Any, trained: LevelInput | None) -> Any:
    """paribus fits times such as 18:30 as hours, unless it took them for codes."""
    wants_text = trained is not None and is_text(trained.labels)
    hours = as_hours(column) if column.dtype.kind in "mOU" and not wants_text else None
    return column if hours is None else hours


def _as_numbers(column: Any, notes: list[Text]) -> Any:
    """Months written 01 to 12 were read as codes, but pandas gave the model numbers."""
    name, values = column.name, column.dropna().unique()
    # A folder's keys are categories, whatever was written.
    has_own_levels = column.dtype.name == "category" and (column.cat.ordered or column.cat.categories.dtype != "int32")
    if has_own_levels or not all(re.fullmatch("[0-9]+", str(value)) for value in values):
        raise InputError(
            Text(
                "The model takes numbers for {name!r}, but the file has {values}. "
                "Give the numbers that it was trained on, or save a pipeline that includes the encoding."
            ).format(name=name, values=[as_written(value) for value in values[:3]])
        )
    notes.append(
        Text("The model takes numbers for {name!r}, so its digits were read as numbers, not as levels.").format(
            name=name
        )
    )
    return pd.to_numeric(column.astype(object))


def _with_levels(column: Any, trained: LevelInput, notes: list[Text]) -> Any:
    name = column.name
    if trained.assumed:
        notes.append(trained.assumed.format(name=repr(name)))
    codes, values = pd.factorize(column)  # missing is -1, which picks the entry added last below
    if trained.labels is None:
        return _as_any_text(name, codes, values, notes)
    _note_levels_read_as_missing(name, int((codes < 0).sum()), trained, notes)
    found = np.array([*positions(values, trained.labels), -1])
    unseen = (found[codes] < 0) & (codes >= 0)
    if unseen.any():
        strangers = [as_written(value) for value in values[found[:-1] < 0]]
        _report_unseen(name, strangers, int(unseen.sum()), trained, (found < 0).all(), notes)
    if trained.as_category:
        return pd.Categorical.from_codes(found[codes], trained.labels, ordered=trained.ordered)
    if is_text(trained.labels) == is_text(column) and all(
        value == trained.labels[at] for value, at in zip(values, found, strict=False) if at >= 0
    ):
        return column
    relabelled = [trained.labels[at] if at >= 0 else value for value, at in zip(values, found, strict=False)]
    return pd.Series(np.array([*relabelled, np.nan], dtype=object)[codes], index=column.index).infer_objects()


def _note_levels_read_as_missing(name: str, count: int, trained: LevelInput, notes: list[Text]) -> None:
    if count and (lost := listing(x for x in trained.labels if re.fullmatch(MISSING_VALUE, str(x)))):
        notes.append(
            CountedNote(
                Text(
                    "The model has the level {lost} in {name!r}, but the missing cells ({count:,}) stay missing. "
                    "If they are meant as that level, give the data as Parquet."
                ),
                count,
                lost=lost,
                name=name,
            )
        )


def _as_any_text(name: str, codes: Any, values: Any, notes: list[Text]) -> Any:
    if count := int((codes < 0).sum()):
        notes.append(
            CountedNote(
                Text("CatBoost takes no missing level, so the empty cells of {name!r} ({count:,}) became 'nan'."),
                count,
                name=name,
            )
        )
    return np.array([*map(as_written, values), "nan"], dtype=object)[codes]


def _report_unseen(
    name: str, strangers: list[str], count: int, trained: LevelInput, none_known: Any, notes: list[Text]
) -> None:
    if none_known or trained.unseen == "refused":
        raise InputError(
            Text(
                "The model wasn't trained with {strangers} in {name!r} (cells: {count:,}). It knows {levels}. "
                "Spell the levels as in training, or remove those rows."
            ).format(strangers=listed(strangers, 5), name=name, count=count, levels=trained.labels.tolist())
        )
    fate = (
        Text("They count as missing.")
        if trained.unseen == "missing"
        else Text("Its encoder gives them all one value, which may be that of another level.")
    )
    notes.append(
        CountedNote(
            Text("The model wasn't trained with {strangers} in {name!r} (cells: {count:,}). {fate}"),
            count,
            strangers=listed(strangers, 5),
            name=name,
            fate=fate,
        )
    )
