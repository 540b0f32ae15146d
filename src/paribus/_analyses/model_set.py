"""The model, or the models being compared, and the series that they give."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from paribus._analyses.options import Entry, Options, check_names, read_entries
from paribus._data.axis import Sweep
from paribus._data.block import Block
from paribus._data.column import UnusableColumnError
from paribus._data.source import Source
from paribus._data.table import Table
from paribus._data.tails import are_wild
from paribus._engines.choose import EngineRequest, choose_engine
from paribus._engines.predict import PredictEngine
from paribus._engines.protocol import Engine
from paribus._errors import InputError, ModelError, warn
from paribus._models.model import Model, with_behaviour
from paribus._models.predictor import Predictor
from paribus._results.series import Series, SeriesMetadata
from paribus._text import Text
from paribus._types import Name, Scale

_SPREAD_ROWS = 512
_MOST_SEARCHED = 500  # columns, for outliers: a sparse matrix may have a million
_NOT_READ = Text("This {model} is called for every row at every grid point, since no exact engine can read it: {why}.")
_EACH_CELL = Text(
    "A neural network, or a feature that a derived column comes from, takes work for every row at every grid point."
)
_ASKED_TO_CALL = Text(
    "With method='predict' the model is called for every row at every grid point; 'auto' reads it if it can."
)


class ModelSet:
    """A `Predictor` for each model. A result has a series for each model, group and output, in that order."""

    def __init__(
        self, model: Any, head: Table | Source, options: Options, aside: Sequence[Name] = (), outcome: Name = None
    ) -> None:
        self.is_comparison = isinstance(model, Mapping)
        models = model if self.is_comparison else {None: model}
        if not models:
            raise InputError(Text("A dict of models must hold at least one, but is empty."))
        self.labels, self._models = list(models), list(models.values())
        self.predictors = [
            Predictor(one, head, options.scale, options.output, aside, outcome) for one in models.values()
        ]
        if any(isinstance(one, Model) and one.output is not None for one in models.values()):
            _share_outputs(self.predictors)
        self.features = list(dict.fromkeys(name for one in self.predictors for name in one.features))
        self.needs = list(dict.fromkeys(name for one in self.predictors for name in one.needs))
        self._derived = [name for one in self.predictors for name in one.derived]
        self._names, self._dummies, self._options = head.names, head.dummies, options
        self._fallback: Text | None = None

    def examine(self, probe: Table, tables: Callable[[], Iterable[Table]], varied: Sequence[Name]) -> None:
        """Find out how each model may be called, and warn where that changes what results mean."""
        if untried := [one for one in self.predictors if not one.was_examined]:
            for predictor in untried:
                predictor.examine(tables(), varied)
                predictor.check_levels(probe)
            for warning in self.warnings:
                warn(warning)

    @property
    def warnings(self) -> list[Text]:
        return list(dict.fromkeys(warning for one in self.predictors for warning in one.warnings))

    def examined(self) -> Any:
        """The model, or dict of models, with its behaviour attached, so that later analyses needn't examine it."""
        known = [with_behaviour(model, one.behaviour) for model, one in zip(self._models, self.predictors, strict=True)]
        return dict(zip(self.labels, known, strict=True)) if self.is_comparison else known[0]

    @property
    def mixes_rows(self) -> bool:
        return any(one.behaviour.mixes_rows for one in self.predictors)

    @property
    def scale(self) -> Scale:
        return self.predictors[0].scale

    @property
    def caveats(self) -> list[Text]:
        return list(dict.fromkeys(one.caveat for one in self.predictors if one.caveat))

    @property
    def notes(self) -> list[Text]:
        return list(dict.fromkeys(note for one in self.predictors for note in one.notes))

    def only(self, statistic: str) -> Predictor:
        if self.is_comparison:
            raise InputError(
                Text("{statistic} takes one model; got a dict of {count}. Call it for each.").format(
                    statistic=statistic, count=len(self.labels)
                )
            )
        return self.predictors[0]

    def entries(self, features: Any, aside: Sequence[Name] = (), argument: str = "features") -> list[Entry]:
        """The features and pairs that were asked for. By default, every input but those `aside`, such as weights.

        A column that is `aside` stays if the model is known to read it.
        """
        check_names("grid", self._options.given_grids, self._names)
        check_names("categorical", self._options.categorical_names, self._names)
        if features is None:
            is_read = any(one.adapter.names is not None or one.adapter.width for one in self.predictors)
            return [(name,) for name in self.features if is_read or name not in aside]
        entries = read_entries(features, [*self._names, *self._derived] if self._derived else self._names, argument)
        if derived := [name for entry in entries for name in entry if name in self._derived]:
            raise InputError(
                Text(
                    "{name!r} is a derived column, which is computed from others and can't be set. Vary the columns "
                    "that it comes from."
                ).format(name=derived[0])
            )
        for feature, members in self._dummies.items():
            if asked := [name for entry in entries for name in entry if name in members]:
                raise InputError(
                    Text(
                        "{name!r} is one of the dummies of {feature!r}. Vary {feature!r}, which sets them all."
                    ).format(name=asked[0], feature=feature)
                )
        return entries

    def engines(self, sweeps: Sequence[Sweep], probe: Table, n_rows: int) -> list[Engine]:
        engines = [
            choose_engine(one, sweeps, EngineRequest(self._options.method, probe, n_rows)) for one in self.predictors
        ]
        for engine in engines:
            if isinstance(engine, PredictEngine):
                self._fallback = _why_called(engine)
            elif not engine.is_quick:
                self._fallback = self._fallback or _EACH_CELL
        return engines

    def fallback(self) -> Text | None:
        """Why a model is called at every grid point, if one of the engines so far does that."""
        return self._fallback

    def metadata(
        self, methods: Sequence[str], widths: Sequence[int], group_rows: Mapping[Name, int], sample: Block
    ) -> tuple[SeriesMetadata, ...]:
        """The metadata of each series, given each model's engine and number of outputs."""
        metadata = []
        sample = sample.subsample(_SPREAD_ROWS)
        sample = _without_outliers(sample, self.features)
        for label, predictor, method, width in zip(self.labels, self.predictors, methods, widths, strict=True):
            outputs = list(zip(predictor.outputs(width), *_spread_and_rounding(predictor, sample, width), strict=True))
            target = predictor.adapter.target
            metadata += [
                SeriesMetadata(
                    Series(output, group, label),
                    *predictor.quantity(output),
                    method,
                    int(n),
                    spread,
                    error,
                    target,
                    predictor.position_of(output),
                )
                for group, n in group_rows.items()
                for output, spread, error in outputs
            ]
        return tuple(metadata)

    def has_series_axis(self, metadata: Sequence[SeriesMetadata]) -> bool:
        return self.is_comparison or self._options.by is not None or len(metadata) > 1


def _share_outputs(predictors: Sequence[Predictor]) -> None:
    """Tell each classifier of the others' classes, so that `y` may use the labels of any of them."""
    chosen = [(one, classes, one.outputs(len(classes))) for one in predictors if (classes := one.adapter.classes)]
    single = [(one, classes, outputs[0]) for one, classes, outputs in chosen if len(outputs) == 1]
    for one, _, _ in single:
        one.compared_outputs = [(classes, output) for _, classes, output in single]


def _why_called(engine: PredictEngine) -> Text:
    if engine.why is None:
        return _ASKED_TO_CALL
    return _NOT_READ.format(model=type(engine.predictor.adapter.fitted).__name__, why=engine.why)


def _without_outliers(sample: Block, features: Sequence[Name]) -> Block:
    """Drop rows with an extreme input. One could set a linear model's spread, and make every effect look small."""
    is_wild = np.zeros(len(sample), bool)
    for name in features[:_MOST_SEARCHED]:
        with suppress(UnusableColumnError):
            is_wild |= are_wild(sample.table.column(name))
    return sample.take(np.flatnonzero(~is_wild)) if 0 < is_wild.sum() < len(sample) / 2 else sample


def _spread_and_rounding(predictor: Predictor, sample: Block, width: int) -> tuple[list[float], list[float]]:
    """Each output's spread and rounding; zero if the model takes the rows only at grid values."""
    try:
        spread, rounding = predictor.spread_and_rounding(sample.table, sample.row_weights)
    except ModelError:
        return [0.0] * width, [0.0] * width
    return spread.tolist(), rounding.tolist()
