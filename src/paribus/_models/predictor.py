"""A model bound to X's columns, a scale and an output: a function from rows to numbers."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from paribus._data.excerpt import Excerpt
from paribus._data.source import Source
from paribus._data.table import Table
from paribus._errors import InputError, ModelError, ParibusError, suggestion
from paribus._models.adapters import adapt
from paribus._models.adapters.base import Adapter, FixedOffset, StatedLink
from paribus._models.adapters.survival import adapt_survival
from paribus._models.behaviour import RELATIVE_ROUNDING, Behaviour, BehaviourProbe, is_known_ordinary, rounds
from paribus._models.inputs import columns_read, derive, model_columns
from paribus._models.links import IDENTITY, Link
from paribus._models.misreading import misreading
from paribus._models.model import Model
from paribus._text import Text, label
from paribus._types import Array, Floats, Name, Scale

_LABEL_ROWS = 2_000  # looked at where a few rows all have the same label
_MOST_CLASSES = 10
_FIRST_ROWS = 64  # from which an adapter learns what the outputs are


class Predictor:
    """Calls one model on rows of X, with its derived columns and offset, and returns the chosen outputs.

    Attributes:
        library: The adapter of the model as it was fitted. `adapter` adds a stated link or a fixed offset to it.
        offset: The column of offsets, if there is one.
        columns: What the model is handed, in order. Derived columns are among them.
        needs: The columns of X that a prediction needs.
        features: The columns whose effects are of interest.
        behaviour: How the model may be called. It is taken to be ordinary until `examine` finds otherwise.
        compared_outputs: For each model that it is compared with, the classes and the one that is explained.
    """

    def __init__(
        self,
        model: Any,
        head: Table | Source,
        scale: Scale | None,
        output: Any,
        aside: Sequence[Name] = (),
        outcome: Name = None,
    ) -> None:
        """Without a `scale`, use the link if there is one. `outcome` is a column that no model is shown unasked."""
        spec = model if isinstance(model, Model) else Model(model)
        self.library = adapt(spec.fitted) if spec.times is None else adapt_survival(spec.fitted, spec.times)
        self.adapter: Adapter = self.library
        self.derived, self.times, self.batch_size = spec.derived, spec.times, spec.batch_size
        has_spare = head.is_named or self.library.width != len({*head.names, *spec.derived} - set(aside))
        possible_offsets = [*head.names, *spec.derived] if has_spare else []
        self.offset, self.fixed_offset = _column_or_number(spec.offset, possible_offsets)
        self.output = output if spec.output is None else spec.output
        self.behaviour, self.was_examined = spec._behaviour or Behaviour(), spec._behaviour is not None
        self.compared_outputs: list[tuple[list[Any], Any]] = []
        self._bind(head, aside, outcome)
        with suppress(Exception):  # if it refuses these rows, a later call says why
            self.library.learn(lambda: self._first_inputs(head))
        own = self.adapter.link
        if spec.link and (scale != "response" or spec.offset is not None) and (own is None or own.name != spec.link):
            self.adapter = StatedLink(self.adapter, spec.link)
        self.scale: Scale = scale or ("response" if self.adapter.link in (None, IDENTITY) else "link")
        self._check_link(spec.offset is not None)
        if self.fixed_offset is not None:
            self.adapter = FixedOffset(self.adapter, self.fixed_offset)
        if self.adapter.classes is not None:
            self._chosen(len(self.adapter.classes))

    def _first_inputs(self, head: Table | Source) -> Any:
        size = min(self.batch_size or _FIRST_ROWS, _FIRST_ROWS)
        rows = head.slice(0, min(size, len(head))) if isinstance(head, Table) else head.head(size)
        return self.derive(rows.copy()).select(self.columns).native

    def _bind(self, head: Table | Source, aside: Sequence[Name], outcome: Name) -> None:
        self._feature_of = {member: name for name, members in head.dummies.items() for member in members}
        available = [
            *(name for name in head.names if name not in head.dummies),
            *(name for name in self.derived if name not in head.names),
        ]
        if self.offset is not None and self.offset not in available:
            raise InputError(
                Text("`offset` names no column of X: {offset!r}. {hint}").format(
                    offset=self.offset, hint=suggestion(self.offset, available)
                )
            )
        if self.adapter.names is None or not head.is_named:
            available = [name for name in available if name not in (self.offset, outcome)]
        self.columns = model_columns(self.adapter, available, head.is_named, aside)
        self.derived_from = list(dict.fromkeys(map(self.feature_of, columns_read(self.derived, head))))
        given = [name for name in self.columns if name not in self.derived]
        self.features = list(dict.fromkeys([*map(self.feature_of, given), *self.derived_from]))
        needs = [*given, *self.features]
        if self.offset is not None:
            needs.append(self.offset)
        self.needs = list(head.names if self.derived else dict.fromkeys(needs))

    @property
    def settable(self) -> list[Name]:
        """The columns that make up one input: the features, and the offset unless it is derived from them."""
        if self.offset is None or self.offset in self.derived:
            return list(self.features)
        return list(dict.fromkeys([*self.features, self.offset]))

    def feature_of(self, column: Name) -> Name:
        """The column itself, unless it is one of a feature's dummies."""
        return self._feature_of.get(column, column)

    def examine(self, tables: Iterable[Table], varied: Sequence[Name] = ()) -> None:
        """Learn the model's behaviour and outputs from the first of these tables that it takes."""
        if not self.derived and is_known_ordinary(self.adapter.fitted):
            return
        features = list(dict.fromkeys([*varied, *self.features]))
        for rows in (tables := iter(tables)):
            probe = BehaviourProbe(self._as_returned, rows, features, bool(self.derived))
            with np.errstate(all="ignore"):
                if (behaviour := probe.behaviour()) is not None:
                    self.behaviour = behaviour
                    self._check_formula(probe, varied)
                    names, labels = self._names_given(probe), self._gives_labels(probe, tables)
                    self.behaviour = replace(behaviour, output_names=names, gives_labels=labels)
                    return

    def check_levels(self, first_rows: Table) -> None:
        with suppress(ModelError):  # a derived column may need other rows
            handed = self.derive(first_rows.copy()).select(self.columns)
            self.behaviour = replace(self.behaviour, misreading=misreading(self.adapter.fitted, handed))

    def _check_formula(self, probe: BehaviourProbe, varied: Sequence[Name]) -> None:
        """Refuse a formula such as `I(x - x.mean())`: on changed rows it would compute another mean than in fitting."""
        if not self.behaviour.mixes_rows or self.derived or not getattr(self.library, "has_formula", False):
            return
        for name in varied:
            if name in self.features and probe.is_mixed(name, self.behaviour.index):
                raise ModelError(
                    Text(
                        "The model's formula computes something from all the rows of {name!r}, such as their mean, and "
                        "would do so again from the changed rows. Write center({name}) or standardize({name}), which "
                        "remember the training rows, or put the number itself in the formula. Then fit it again."
                    ).format(name=name)
                )

    def _names_given(self, probe: BehaviourProbe) -> tuple[Any, ...] | None:
        """The names of the outputs, if the model returns a table whose columns have usable names."""
        width = probe.expected(self.behaviour.index).shape[1]
        if self.adapter.classes is not None or self.times is not None or (width == 1 and self.output is None):
            return None
        size = min(self.batch_size or len(probe.rows), len(probe.rows))
        table = self.adapter.response(self.inputs(probe.rows.slice(0, size).copy())[0])
        names = tuple(_column_names(table))
        # A name that is also another output's position would make `output` ambiguous.
        is_clear = all(name == j or name not in range(width) for j, name in enumerate(names))
        return names if is_clear and len(set(names)) == width else None

    def _gives_labels(self, probe: BehaviourProbe, larger: Iterator[Table]) -> bool:
        if self.scale == "link" or self.times is not None:
            return False
        values = probe.expected(self.behaviour.index)
        if np.isin(values, (-1, 0, 1, 2)).all() and not np.ptp(values) and (more := next(larger, None)) is not None:
            with suppress(ModelError):
                values = self._as_returned(more.take(np.arange(0, len(more), -(-len(more) // _LABEL_ROWS))))
        found, fitted = np.unique(values).tolist(), self.adapter.fitted
        # A plain function may well give counts or grades, so only a `predict` is suspected of more classes.
        is_predict = hasattr(fitted, "predict") or getattr(fitted, "__name__", None) == "predict"
        are_classes = 2 <= len(found) <= _MOST_CLASSES and found in ([*range(n, n + len(found))] for n in (0, 1))
        return values.shape[1] == 1 and (found in ([0, 1], [-1, 1]) or (is_predict and are_classes))

    def _check_link(self, has_offset: bool) -> None:
        link, name = self.adapter.link, type(self.adapter.fitted).__name__
        way_out = Text("name its link, as in paribus.Model(model, link='log') or link='logit'")
        if link is None and self.scale == "link":
            raise InputError(
                Text(
                    "scale='link' needs a model with a link, and this {name} has none that is known. Use "
                    "scale='response', or {way_out}."
                ).format(name=name, way_out=way_out)
            )
        if has_offset and (link is None or (link.function is None and self.scale == "response")):
            raise InputError(
                Text("An offset is added on the link scale, which is unknown for this {name}: {way_out}.").format(
                    name=name, way_out=way_out
                )
            )

    @property
    def link(self) -> Link | None:
        """The model's link, unless only the model knows how its scores become predictions."""
        link = self.adapter.link
        return None if link is None or link.function is None else link

    @property
    def is_additive(self) -> bool:
        """Whether `finish` commutes with averaging."""
        return self.scale == "link" or self.link in (None, IDENTITY)

    def predict(self, rows: Table) -> Floats:
        """Shape (rows, outputs), possibly with NaN. `rows` must be a copy, since models may write to it."""
        return self.select(self._as_returned(rows).astype(np.float64, copy=False))

    def row_rounding(self, rows: Table) -> tuple[float, float]:
        """A prediction's relative rounding error, and a floor for its absolute one that outliers don't raise."""
        own = self._as_returned(rows.copy())
        sizes, relative = np.abs(own[np.isfinite(own)]).astype(float), RELATIVE_ROUNDING.get(own.dtype.itemsize, 1e-13)
        if not sizes.size:
            return relative, 0.0
        usual = 1.0 if self._gives_probability else float(np.median(sizes))
        return relative, max(relative * usual, RELATIVE_ROUNDING[8] * float(sizes.max()))

    @property
    def _gives_probability(self) -> bool:
        return self.scale == "response" and self.adapter.gives == "probability"

    @property
    def caveat(self) -> Text | None:
        """What a reader of this model's predictions might not expect."""
        lacks_offset = self.offset is None and self.adapter.was_offset
        return self.adapter.without_offset if lacks_offset else self.adapter.caveat

    @property
    def warnings(self) -> list[Text]:
        return [one for one in (self.behaviour.warning, self.behaviour.misreading) if one]

    @property
    def notes(self) -> list[Text]:
        """What to know before trusting any of this model's effects."""
        labels = Text(
            "The model returns a few whole numbers, which look like class labels, not probabilities. Their average "
            "counts votes, and hides any change that doesn't flip a label. Pass `predict_proba` if there is one."
        )
        return [one for one in (*self.warnings, self.caveat, self.behaviour.gives_labels and labels) if one]

    def spread_and_rounding(self, rows: Table, weights: Floats) -> tuple[Floats, Floats]:
        """For each output, the standard deviation of the predictions and the size of their rounding error."""
        own = self._as_returned(rows.copy())
        values = self.select(own.astype(np.float64))
        finite = np.isfinite(values).all(axis=1)
        if not finite.any():
            raise ModelError(
                Text("The model returned NaN or infinity for every row. Drop the rows with missing values.")
            )
        values, weights = values[finite], weights[finite]
        variance = np.average((values - np.average(values, 0, weights)) ** 2, 0, weights)
        # The other class of a binary classifier is one minus what the model returned, and rounds like it.
        size = np.abs(own[finite] if own.shape[1] == values.shape[1] else values).max(axis=0).astype(float)
        return np.sqrt(variance), size * RELATIVE_ROUNDING.get(own.dtype.itemsize, 1e-13)

    def inputs(self, rows: Table) -> tuple[Any, Floats | None]:
        """What the adapter is handed for a copy of some rows: the model's own kind of table, and the offsets."""
        rows = derive(self.derived, rows, self.behaviour.index)
        return rows.select(self.columns).native, self.offsets(rows)

    def _as_returned(self, rows: Table, behaviour: Behaviour | None = None) -> Array:
        """All outputs, in the model's own precision."""
        behaviour = behaviour or self.behaviour
        if behaviour.mixes_rows and isinstance(rows, Excerpt):
            return self._call(rows.whole.copy(), behaviour)[rows.places]
        if (
            behaviour.mixes_rows
            or not behaviour.reads_index
            or behaviour.takes_repeated_labels
            or rows.labels.is_unique
        ):
            return self._call(rows, behaviour)
        turns = rounds(rows.labels)
        values = np.concatenate([self._call(rows.take(turn), behaviour) for turn in turns])
        return values[np.argsort(np.concatenate(turns))]

    def _call(self, rows: Table, behaviour: Behaviour) -> Array:
        rows, size = derive(self.derived, rows, behaviour.index), self.batch_size
        if size is None or len(rows) <= size:
            return self._call_once(rows)
        batches = (rows.slice(start, min(start + size, len(rows))).copy() for start in range(0, len(rows), size))
        return np.concatenate(
            [self._call_once(one if behaviour.index == "own" else one.renumbered()) for one in batches]
        )

    def _call_once(self, rows: Table) -> Array:
        x, offsets = rows.select(self.columns).native, self.offsets(rows)
        try:
            if self.scale == "response" and offsets is None:
                return _as_matrix(self.adapter.response(x), len(rows))
            scores = _as_matrix(self.adapter.score(x, offsets), len(rows))
        except ParibusError:
            raise
        except Exception as error:
            raise ModelError(
                Text("The model failed with {kind}: {error}").format(kind=type(error).__name__, error=error)
            ) from error
        return self._on_scale(scores)

    def finish(self, additive: Floats) -> Floats:
        """What `predict` returns, from additive values with outputs on the last axis.

        Additive values are the adapter's `score`, or its `response` if that is wanted and there is no `link` to it.
        """
        return self.select(self._on_scale(additive))

    def n_finished(self, n_additive: int) -> int:
        return int(self.finish(np.zeros((1, n_additive))).shape[1])

    def offsets(self, rows: Table) -> Floats | None:
        if self.offset is None:
            return None
        column = rows.column(self.offset)
        if column.kind not in ("number", "integer") or column.missing is not None or np.isinf(column.values).any():
            raise InputError(
                Text("The offset {name!r} must be a finite number in every row. Drop the other rows.").format(
                    name=self.offset
                )
            )
        return column.values.astype(float)

    def outputs(self, count: int) -> list[Any]:
        """The labels of the `count` columns that `predict` returned. A lone target has none."""
        classes = self.adapter.classes
        if classes is not None:
            return [classes[position] for position in self._chosen(len(classes))]
        if self._output_names is not None:
            return [self._output_names[position] for position in self._chosen(len(self._output_names))]
        return [self.output] if count == 1 else list(range(count))

    @property
    def _output_names(self) -> Sequence[Any] | None:
        return self.times or self.library.quantiles or self.behaviour.output_names

    def position_of(self, output: Any) -> int | None:
        """For an output with a name of its own, the position that stands for it too."""
        return None if self._output_names is None else self._output_names.index(output)

    def quantity(self, output: Any) -> tuple[str, str]:
        """An axis label for one output, and one that all outputs can share."""
        link, target, gives = self.adapter.link, self.adapter.target, self.adapter.gives
        is_labelled = self.adapter.classes is not None or output is None or isinstance(output, str)
        subject = output if is_labelled else f"target {output}"
        if self.times is not None:
            subject = f"survival past {label(output)}"
        elif self.library.quantiles and output is not None:
            subject = f"quantile {label(output)}"
        if self.scale == "link" and link is not None and link.name != "identity":
            is_plain = link.factor == 1 and link.name in ("log", "logit")
            general = "raw score" if not is_plain else "log-odds" if link.name == "logit" else "log prediction"
        else:
            general = gives
        if general == "probability" and subject is not None:
            return f"P({subject})", general
        if general.endswith("prediction") and (subject or target):
            return f"{general.replace('prediction', 'predicted')} {subject or target}", general
        return general if subject is None else f"{general} of {subject}", general

    def derive(self, rows: Table) -> Table:
        return derive(self.derived, rows)

    def _on_scale(self, additive: Array) -> Array:
        return additive if self.link is None or self.scale == "link" else self.link.inverse(additive)

    def select(self, values: Floats) -> Floats:
        """The chosen outputs, from all that the model gives on the last axis."""
        classes, width = self.adapter.classes, values.shape[-1]
        if classes is not None and len(classes) == 2 and width == 1:
            return values if self._chosen(2) == [1] else self._gives_probability - values
        if classes is not None and len(classes) != width:
            raise ModelError(
                Text("The model has {count} classes, but returned {width} values a row.").format(
                    count=len(classes), width=width
                )
            )
        chosen = self._chosen(width)
        return values if len(chosen) == width else values[..., chosen]

    def _chosen(self, width: int) -> list[int]:
        classes = self.adapter.classes
        if self.output is None:
            return [1] if classes is not None and width == 2 else list(range(width))
        positions = list(range(width))
        spellings, what = [positions], Text("the position of one of the model's targets")
        if classes is not None:
            spellings, what = [classes], Text("one of the model's classes")
        elif self._output_names is not None:
            spellings, what = [list(self._output_names), positions], Text("one of the model's outputs")
        for options in spellings:
            if not np.ndim(self.output) and self.output in options:
                return [options.index(self.output)]
        raise InputError(
            Text("{--output} must be {what} ({options}); got {output!r}.").format(
                what=what, options=list(spellings[0]), output=self.output
            )
        )


def _column_or_number(offset: Any, names: Sequence[Name]) -> tuple[Name, float | None]:
    """An integer is a column if one has that name, as those of an array do unless the model takes them all."""
    is_number = isinstance(offset, Real) and not (isinstance(offset, Integral) and offset in names)
    return (None, float(offset)) if is_number else (offset, None)


def _column_names(result: Any) -> list[Any]:
    """Of a table from any library; none for an array."""
    return list(getattr(result, "column_names", None) or getattr(result, "columns", ()))


def _as_matrix(result: Any, n_rows: int) -> Array:
    try:
        values = np.asarray(result)
        values = values if values.dtype.kind == "f" else values.astype(float, casting=_casting(values))
    except (TypeError, ValueError):
        raise ModelError(
            Text(
                "The model must return numbers, but returned values such as {value!r:.60}. "
                "For a classifier, pass the model itself or its `predict_proba`."
            ).format(value=np.ravel(np.asarray(result, object))[0])
        ) from None
    if values.ndim not in (1, 2) or len(values) != n_rows or not values.size:
        raise ModelError(
            Text("The model must return one prediction a row, but gave shape {shape} for {count:,} rows.").format(
                shape=values.shape, count=n_rows
            )
        )
    return values.reshape(n_rows, -1)


def _casting(values: Array) -> Any:
    """Text such as "1" is a class label, though NumPy would read it as a number."""
    is_text = values.dtype.kind == "O" and values.size and isinstance(values.flat[0], str)
    return "unsafe" if values.dtype.kind == "O" and not is_text else "same_kind"
