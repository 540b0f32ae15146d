"""A model bound to X's columns, a scale and an output: a function from rows to numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paribus._data.source import Source
from paribus._data.table import Table
from paribus._errors import InputError, ModelError, ParibusError, suggestion
from paribus._models.adapters import adapt
from paribus._models.adapters.base import StatedLink
from paribus._models.inputs import columns_read, derive, model_columns
from paribus._models.links import IDENTITY, Link
from paribus._models.model import Model
from paribus._text import Text
from paribus._types import Array, Floats, Name, Scale

# By the bytes in a float: what a sum of some hundred terms can be off by.
_RELATIVE_ROUNDING = {2: 4e-3, 4: 1e-6, 8: 1e-13}


class Predictor:
    """
    Attributes:
        columns: What the model is handed, in order. Derived columns are among them.
        needs: The columns of X that a prediction needs.
        features: The columns whose effects are of interest.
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
        self.adapter, self.derived, self.offset, self.output = (
            adapt(spec.fitted),
            spec.derived,
            spec.offset,
            output,
        )
        own = self.adapter.link
        if spec.link and (scale != "response" or spec.offset is not None) and (own is None or own.name != spec.link):
            self.adapter = StatedLink(self.adapter, spec.link)
        self.scale: Scale = scale or ("response" if self.adapter.link in (None, IDENTITY) else "link")
        self._check_link()
        if self.adapter.classes is not None:
            self._chosen(len(self.adapter.classes))
        self._bind(head, aside, outcome)

    def _bind(self, head: Table | Source, aside: Sequence[Name], outcome: Name) -> None:
        available = [*head.names, *(name for name in self.derived if name not in head.names)]
        if self.offset is not None and self.offset not in available:
            raise InputError(f"`offset` names no column of X: {self.offset!r}. {suggestion(self.offset, available)}")
        if self.adapter.names is None or not head.is_named:
            available = [name for name in available if name not in (self.offset, outcome)]
        self.columns = model_columns(self.adapter, available, head.is_named, aside)
        self.derived_from: list[Name] = []
        if self.derived:
            rows = head if isinstance(head, Table) else head.head(256)
            self.derived_from = columns_read(self.derived, rows)
        read = dict.fromkeys([*(name for name in self.columns if name not in self.derived), *self.derived_from])
        self.features = list(read)
        self.needs = list(head.names) if self.derived else [*read, *[self.offset] * (self.offset is not None)]

    def _check_link(self) -> None:
        link, name = self.adapter.link, type(self.adapter.fitted).__name__
        way_out = "name its link, as in paribus.Model(model, link='log') or link='logit'"
        if link is None and self.scale == "link":
            raise InputError(
                f"scale='link' needs a model with a link, and this {name} has none that is known. "
                f"Use scale='response', or {way_out}."
            )
        if self.offset is not None and (link is None or (link.function is None and self.scale == "response")):
            raise InputError(f"An offset is added on the link scale, which is unknown for this {name}: {way_out}.")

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
        """One row's rounding error: as a share of its own values, and at least. A few huge rows don't raise it."""
        own = self._as_returned(rows.copy())
        sizes, relative = np.abs(own[np.isfinite(own)]).astype(float), _RELATIVE_ROUNDING.get(own.dtype.itemsize, 1e-13)
        if not sizes.size:
            return relative, 0.0
        usual = 1.0 if self._gives_probability else float(np.median(sizes))
        return relative, max(relative * usual, _RELATIVE_ROUNDING[8] * float(sizes.max()))

    @property
    def _gives_probability(self) -> bool:
        return self.scale == "response" and self.adapter.gives == "probability"

    @property
    def caveat(self) -> str | None:
        """What a reader of this model's predictions might not expect."""
        if self.offset is not None or not self.adapter.was_offset:
            return self.adapter.caveat
        return (
            "The model was fitted with an offset or exposure, which is left out here: values are for one unit of "
            "exposure. To include it, name a column that holds its log, as in paribus.Model(model, offset=...)."
        )

    def gauge(self, rows: Table, weights: Floats) -> tuple[Floats, Floats]:
        """For each output, the standard deviation of the predictions and the size of their rounding error."""
        own = self._as_returned(rows.copy())
        values = self.select(own.astype(np.float64))
        finite = np.isfinite(values).all(axis=1)
        if not finite.any():
            raise ModelError(
                "The model returned NaN or infinity for every row. Drop the rows with missing values.",
                "모델이 모든 행에서 NaN이나 무한대를 내놓았습니다. 결측값이 있는 행을 지우세요.",
            )
        values, weights = values[finite], weights[finite]
        variance = np.average((values - np.average(values, 0, weights)) ** 2, 0, weights)
        # The other class of a binary classifier is one minus what the model returned, and rounds like it.
        size = np.abs(own[finite] if own.shape[1] == values.shape[1] else values).max(axis=0).astype(float)
        return np.sqrt(variance), size * _RELATIVE_ROUNDING.get(own.dtype.itemsize, 1e-13)

    def inputs(self, rows: Table) -> tuple[Any, Floats | None]:
        """The table that the model is handed, and the rows' offsets."""
        rows = self.derive(rows)
        return rows.select(self.columns).native, self.offsets(rows)

    def _as_returned(self, rows: Table) -> Array:
        """All outputs, in the model's own precision."""
        x, offsets = self.inputs(rows)
        try:
            if self.scale == "response" and offsets is None:
                return _as_matrix(self.adapter.response(x), len(rows))
            scores = _as_matrix(self.adapter.score(x, offsets), len(rows))
        except ParibusError:
            raise
        except Exception as error:
            raise ModelError(
                "The model failed with {kind}: {error}",
                "모델이 예측하다가 오류를 냈습니다. {kind}: {error}",
                kind=type(error).__name__,
                error=error,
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
            raise InputError(f"The offset {self.offset!r} must be a finite number in every row. Drop the other rows.")
        return column.values.astype(float)

    def outputs(self, count: int) -> list[Any]:
        """The labels of the `count` columns that `predict` returned. A lone target has none."""
        classes = self.adapter.classes
        if classes is not None:
            return [classes[position] for position in self._chosen(len(classes))]
        return [self.output] if count == 1 else list(range(count))

    def quantity(self, output: Any) -> tuple[str, str]:
        """An axis label for one output, and one that all outputs can share."""
        link, target, gives = self.adapter.link, self.adapter.target, self.adapter.gives
        subject = output if self.adapter.classes is not None or output is None else f"target {output}"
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
        classes, width = self.adapter.classes, values.shape[-1]
        if classes is not None and len(classes) == 2 and width == 1:
            return values if self._chosen(2) == [1] else self._gives_probability - values
        if classes is not None and len(classes) != width:
            raise ModelError(f"The model has {len(classes)} classes, but returned {width} values a row.")
        chosen = self._chosen(width)
        return values if len(chosen) == width else values[..., chosen]

    def _chosen(self, width: int) -> list[int]:
        classes = self.adapter.classes
        if self.output is None:
            return [1] if classes is not None and width == 2 else list(range(width))
        options = list(range(width)) if classes is None else classes
        if np.ndim(self.output) or self.output not in options:
            what = (
                Text("the position of one of the model's targets", "모델의 목표 번호")
                if classes is None
                else Text("one of the model's classes", "모델의 클래스")
            )
            raise InputError(
                "{--output} must be {what} ({options}); got {output!r}.",
                "{--output} 값은 {what}({options}) 중 하나여야 하는데 {output!r}입니다.",
                what=what,
                options=list(options),
                output=self.output,
            )
        return [options.index(self.output)]


def _as_matrix(result: Any, n_rows: int) -> Array:
    try:
        values = np.asarray(result)
        values = values if values.dtype.kind == "f" else values.astype(float, casting=_casting(values))
    except (TypeError, ValueError):
        raise ModelError(
            f"The model must return numbers, but returned values such as {np.ravel(np.asarray(result, object))[0]!r}. "
            "For a classifier, pass the model itself or its `predict_proba`."
        ) from None
    if values.ndim not in (1, 2) or len(values) != n_rows or not values.size:
        raise ModelError(
            f"The model must return one prediction a row, but gave shape {values.shape} for {n_rows:,} rows."
        )
    return values.reshape(n_rows, -1)


def _casting(values: Array) -> Any:
    """Text such as "1" is a class label, though NumPy would read it as a number."""
    is_text = values.dtype.kind == "O" and values.size and isinstance(values.flat[0], str)
    return "unsafe" if values.dtype.kind == "O" and not is_text else "same_kind"
