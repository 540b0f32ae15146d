"""Opening the saved models that --model names, and reading the data as they take it."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paribus._analyses.model_set import ModelSet
from paribus._analyses.options import Options
from paribus._cli.commands.naming import classes_of, find_named, find_output, names_in
from paribus._cli.commands.streaming import HEAD_ROWS, PreparedSource, gaps_and_ends, large_parquet
from paribus._cli.request import Request
from paribus._cli.terminal import Terminal
from paribus._data.inputs import open_source
from paribus._errors import InputError
from paribus._files.model_files import align_all, can_share, model_columns, open_model, recoding
from paribus._files.model_files.labels import positions
from paribus._files.reading import ReadOptions, Sheet, read_table, with_digit_dates
from paribus._files.reading.clocks import with_clocks
from paribus._files.reading.digit_dates import digits_left_as_numbers
from paribus._files.suspicions import censored_times, missing_codes_at
from paribus._fitting.inputs import rows_without_target, with_plain_types
from paribus._fitting.saving import record_of
from paribus._models.model import Model
from paribus._results.provenance import Provenance
from paribus._text import Text, join

_TARGET_AS_INPUT = Text(
    "The target {name} is one of the columns that the model takes. If the model uses it, the score means nothing."
)


def model_files(request: Request) -> dict[str, Path]:
    """Each file under its name; under its path as typed where names repeat."""
    paths = request.model
    if len({path.expanduser().resolve() for path in paths}) < len(paths):
        raise InputError(Text("--model names the same file twice. To compare models, give each one's own file."))
    names = [path.name for path in paths]
    return dict(zip(names if len(set(names)) == len(names) else map(str, paths), paths, strict=True))


class OpenedModels:
    """Saved models, and the data with the names and levels that they were trained on."""

    def __init__(self, request: Request, terminal: Terminal, keeps_target: bool = False) -> None:
        options = ReadOptions(**request.reading, language=request.language)
        large = large_parquet(request.data, options)
        sheet = (
            Sheet(large.head(HEAD_ROWS).native, large.notes)
            if large
            else read_table(request.data, options, digit_dates=False)
        )
        self._known = list(sheet.frame.columns)
        self._columns = columns = find_named(request, self._known)
        self.models = {name: open_model(path) for name, path in model_files(request).items()}
        self.records = [record_of(model) for model in self.models.values()]
        self._classes = classes_of(next(iter(self.models.values())))
        self.output = find_output(request.output, self._classes)
        taken = [name for model in self.models.values() for name in model_columns(model, sheet.frame, columns.aside)]
        is_needed = keeps_target or columns.target in taken
        self._dropped = [] if columns.target is None or is_needed else [columns.target]
        used = self._used(taken)
        recorded = [name for record in self.records if record for name in record.categorical]
        sheet.require(used, [*columns.categorical, *recorded], roles=used)
        terminal.note(sheet.notes)
        if keeps_target and columns.target in taken:
            terminal.warn([_TARGET_AS_INPUT.format(name=repr(columns.target))])
        self.n_rows = large.length if large else len(sheet.frame)
        gaps, extremes = gaps_and_ends(large or open_source(sheet.frame), used)
        if columns.target is not None:
            terminal.note(rows_without_target(columns.target, gaps[columns.target], self.n_rows))
            self.n_rows -= gaps[columns.target]
            terminal.warn(censored_times(sheet.frame, columns.target))
        quantities = [name for name in used if name not in (*columns.categorical, *recorded)]
        terminal.warn(missing_codes_at({name: extremes[name] for name in quantities}))
        self._dates = [name for record in self.records if record for name in record.dates if name in used]
        self._date_order, self._day_zero = options.date_order, sheet.day_zero
        terminal.note(digits_left_as_numbers(sheet.frame[[name for name in quantities if name not in self._dates]]))
        self._aligned = list(self.models.values())
        if len(self.models) > 1:
            self._recode_if_at_odds(self._usable(sheet.frame[used]), terminal)
        if large:
            self.X: Any = PreparedSource(large, used, self._prepare, sheet.frame)
        else:
            self.X, notes = self._prepare(sheet.frame[used])
            terminal.note(notes)
        self._name_columns(used, recorded)
        self.context = Provenance(
            n_left_out=0 if columns.target is None else gaps[columns.target],
            below_limit=tuple((self._renamed.get(name, name), count) for name, count in sheet.below_limit),
            below_limit_rule=sheet.below_limit_rule,
        )

    @property
    def model(self) -> Any:
        return one_or_all(self.models)

    def _recode_if_at_odds(self, frame: Any, terminal: Terminal) -> None:
        """Models that want a column in different forms each get the file's own, and recode it for themselves."""
        others = list(self._columns.aside)
        if can_share(self._aligned, frame, others):
            return
        for name, model in self.models.items():
            terminal.note([join([name, note], ": ") for note in align_all([model], frame, others)[1]])
        self.models = {name: recoding(model, frame, others) for name, model in self.models.items()}
        self._aligned = []

    def _name_columns(self, used: list[str], recorded: list[str]) -> None:
        """From the file's names to the model's."""
        source, columns = open_source(self.X), self._columns
        self._renamed = dict(
            zip((name for name in used if name not in self._dropped), map(str, source.names), strict=True)
        )
        aside = [name for name in (columns.target, columns.weights, columns.by) if name is not None]
        model_set = ModelSet(self.model, source, Options(output=self.output), aside)
        self._inputs = [str(name) for name in model_set.features]
        features = columns.features or [old for old in self._in_models_order() if old not in columns.aside]
        if not features:
            raise InputError(Text("Every input of the model is in --exclude. Keep at least one."))
        self.columns = replace(
            columns,
            target=self._renamed.get(columns.target or ""),
            weights=self._renamed.get(columns.weights or ""),
            by=self._renamed.get(columns.by or ""),
            features=self._as_inputs("--features", features),
            pairs=[(a, b) for a, b in (self._as_inputs("--pair", pair) for pair in columns.pairs)],
            categorical=[new for old, new in self._renamed.items() if old in columns.categorical or new in recorded],
        )

    def inputs_in(self, flag: str, lists: Iterable[str]) -> list[str]:
        return self._as_inputs(flag, names_in(flag, lists, self._known))

    def _as_inputs(self, flag: str, names: Iterable[str]) -> list[str]:
        for name in (names := list(names)):
            if self._renamed.get(name) not in self._inputs:
                raise InputError(
                    Text("{flag}: The model doesn't read {name!r}. Its inputs are {inputs}.").format(
                        flag=flag, name=name, inputs=self._inputs
                    )
                )
        return [self._renamed[name] for name in names]

    def _in_models_order(self) -> list[str]:
        in_file = {new: old for old, new in self._renamed.items()}
        return [in_file[name] for name in self._inputs]

    def _used(self, taken: list[str]) -> list[str]:
        columns = self._columns
        used = {*taken, columns.target, columns.weights, columns.by}
        for model in (one for one in self.models.values() if isinstance(one, Model)):
            used |= {
                str(model.offset),
                *(name for name in self._known if model.derived and name not in columns.exclude),
            }
        return sorted((name for name in self._known if name in used), key=lambda name: name in self._dropped)

    def _prepare(self, frame: Any) -> tuple[Any, list[Text]]:
        return align_all(self._aligned, self._usable(frame), list(self._columns.aside))

    def _usable(self, frame: Any) -> Any:
        target = self._columns.target
        if any(self.records):
            dates = with_digit_dates(frame[self._dates], self._date_order, self._day_zero)[0]
            frame = with_plain_types(frame).assign(**dates)
            if target is not None and self._classes is None:
                frame = frame.assign(**with_clocks(frame[[target]])[0])
        if target is not None and frame[target].hasnans:
            frame = frame[frame[target].notna()]
        if target is not None and self._classes is not None:
            frame = frame.assign(**{target: _as_classes(frame[target], self._classes)})
        return frame.drop(columns=self._dropped)


def _as_classes(target: Any, classes: list[Any]) -> Any:
    """The target in the model's own labels, where each of its values is one: 1 for "1", say."""
    codes, values = pd.factorize(target)
    found = positions(values, classes)
    return target if -1 in found else pd.Index(classes).take(found).take(codes).to_numpy()


def one_or_all(models: dict[str, Any]) -> Any:
    """One model as itself, and several as the dict that compares them."""
    return models if len(models) > 1 else next(iter(models.values()))


def check_one_model(command: str, request: Request) -> None:
    if len(request.model) > 1:
        raise InputError(Text("`{command}` takes one --model. Run it for each.").format(command=command))


def sources_of(request: Request) -> list[tuple[Text, Text | str]]:
    """The files that a page was made from, with their hashes, so that it can be tied to them later."""
    (model,) = request.model
    sources: list[tuple[Text, Text | str]] = [(Text("Data"), request.data.name)]
    if request.data.expanduser().is_file():  # and not a folder of parts
        sources.append((Text("SHA-256 of the data file"), sha256(request.data)))
    return [
        *sources,
        (Text("Model file"), model.name),
        (Text("SHA-256 of the model file"), sha256(model)),
    ]


def sha256(path: Path) -> str:
    with path.expanduser().open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
