"""The subject of a command that was given a saved model."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from paribus._cli.commands.naming import classes_of, find_named, find_output, names_in
from paribus._cli.commands.streaming import HEAD_ROWS, PreparedSource, count_missing, large_parquet
from paribus._cli.commands.subject import Subject, note_rows_without_target
from paribus._cli.request import Request
from paribus._cli.terminal import Voice
from paribus._data.inputs import open_source
from paribus._errors import InputError, listing
from paribus._files.model_files import align, model_columns, open_model
from paribus._files.model_files.labels import positions
from paribus._files.reading import ReadOptions, Sheet, read_table
from paribus._fitting.inputs import with_plain_types
from paribus._fitting.saving import record_of
from paribus._models.model import Model
from paribus._models.predictor import Predictor
from paribus._text import Text

_TARGET_AS_INPUT = Text(
    "The target {name} is one of the columns that the model takes. If the model uses it, the score means nothing.",
    "목표 열({name})이 모델의 입력에 들어 있습니다. 모델이 이 열을 쓴다면 점수는 의미가 없습니다.",
)


class Opening:
    """A saved model, and the data with the names and levels that it was trained on."""

    def __init__(self, request: Request, voice: Voice, keeps_target: bool = False) -> None:
        assert request.model is not None
        options = ReadOptions(**request.reading)
        large = None if options.sheet else large_parquet(request.data)
        sheet = Sheet(large[0].head(HEAD_ROWS).native) if large else read_table(request.data, options)
        self._known = list(sheet.frame.columns)
        self._columns = columns = find_named(request, self._known)
        self.model = open_model(request.model)
        self.record = record_of(self.model)
        self._classes = classes_of(self.model)
        self.output = find_output(request.output, self._classes)
        taken = model_columns(self.model, sheet.frame, columns.aside)
        is_needed = keeps_target or columns.target in taken
        self._dropped = [] if columns.target is None or is_needed else [columns.target]
        used = self._used(taken)
        recorded = self.record.categorical if self.record else []
        sheet.require(used, [*columns.categorical, *recorded])
        voice.note(sheet.notes)
        if keeps_target and columns.target in taken:
            voice.warn([_TARGET_AS_INPUT.format(name=repr(columns.target))])
        self.n_rows = large[1] if large else len(sheet.frame)
        if columns.target is not None:
            gaps = count_missing(large[0], columns.target) if large else sheet.frame[columns.target].isna().sum()
            note_rows_without_target(columns.target, int(gaps), self.n_rows, voice)
            self.n_rows -= int(gaps)
        if large:
            self.X: Any = PreparedSource(large[0], used, self._prepare, sheet.frame)
        else:
            self.X, notes = self._prepare(sheet.frame[used])
            voice.note(notes)
        self._name_columns(used, recorded)

    def _name_columns(self, used: list[str], recorded: list[str]) -> None:
        """From the file's names to the model's."""
        source, columns = open_source(self.X), self._columns
        self._renamed = dict(
            zip((name for name in used if name not in self._dropped), map(str, source.names), strict=True)
        )
        aside = [name for name in (columns.target, columns.weights) if name is not None]
        self._inputs = [str(name) for name in Predictor(self.model, source, "response", self.output, aside).features]
        features = columns.features or [old for old in self._in_models_order() if old not in columns.aside]
        if not features:
            raise InputError("Every input of the model is in --exclude. Keep at least one.")
        self.columns = replace(
            columns,
            target=self._renamed.get(columns.target or ""),
            weights=self._renamed.get(columns.weights or ""),
            features=self._as_inputs("--features", features),
            pairs=[(a, b) for a, b in (self._as_inputs("--pair", pair) for pair in columns.pairs)],
            categorical=[new for old, new in self._renamed.items() if old in columns.categorical or new in recorded],
        )

    def inputs_in(self, flag: str, lists: Iterable[str]) -> list[str]:
        return self._as_inputs(flag, names_in(flag, lists, self._known))

    def _as_inputs(self, flag: str, names: Iterable[str]) -> list[str]:
        for name in (names := list(names)):
            if self._renamed.get(name) not in self._inputs:
                raise InputError(f"{flag}: The model doesn't read {name!r}. Its inputs are {listing(self._inputs)}.")
        return [self._renamed[name] for name in names]

    def _in_models_order(self) -> list[str]:
        in_file = {new: old for old, new in self._renamed.items()}
        return [in_file[name] for name in self._inputs]

    def _used(self, taken: list[str]) -> list[str]:
        columns = self._columns
        used = {*taken, columns.target, columns.weights}
        if isinstance(self.model, Model):
            used |= {
                str(self.model.offset),
                *(name for name in self._known if self.model.derived and name not in columns.exclude),
            }
        return sorted((name for name in self._known if name in used), key=lambda name: name in self._dropped)

    def _prepare(self, frame: Any) -> tuple[Any, list[Text]]:
        target = self._columns.target
        if self.record:
            frame = with_plain_types(frame)
        if target is not None and frame[target].hasnans:
            frame = frame[frame[target].notna()]
        if target is not None and self._classes is not None:
            frame = frame.assign(**{target: _as_classes(frame[target], self._classes)})
        return align(self.model, frame.drop(columns=self._dropped), self._columns.aside)


def _as_classes(target: Any, classes: list[Any]) -> Any:
    """The target in the model's own labels, where each of its values is one: 1 for "1", say."""
    codes, values = pd.factorize(target)
    found = positions(values, classes)
    return target if -1 in found else pd.Index(classes).take(found).take(codes).to_numpy()


def opened_subject(request: Request, voice: Voice, keeps_target: bool) -> Subject:
    opening = Opening(request, voice, keeps_target)
    model, record = opening.model, opening.record
    subject = Subject(model, opening.X, opening.columns, opening.output, request.max_rows, request.seed, opening.n_rows)
    if record is None:
        return subject
    # The same curves as in the run that fitted it.
    subject = replace(subject, usual_rows=record.max_rows)
    return replace(subject, model=model.regressor_, log_of=record.target) if record.is_logged else subject
