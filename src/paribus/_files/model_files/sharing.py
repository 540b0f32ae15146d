"""One table for several saved models, which may have been trained with different names or levels."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from paribus._data.pandas_table import PandasTable
from paribus._files.model_files.aligning import align, model_columns
from paribus._models.predictor import Predictor
from paribus._text import Text


def align_all(models: Collection[Any], frame: Any, others: Collection[str]) -> tuple[Any, list[Text]]:
    """A frame for models that `can_share` one, and what was assumed."""
    notes: list[Text] = []
    for model in models:
        frame, own = align(model, frame, others)
        notes += own
    return frame, list(dict.fromkeys(notes))


def can_share(models: Collection[Any], frame: Any, others: Collection[str]) -> bool:
    """Whether the models want the same name, values and order of levels in every column that they have in common."""
    if len(models) < 2:
        return True
    versions: dict[str, list[Any]] = {}
    for model in models:
        for name, column in _as_trained(model, frame, others).items():
            versions.setdefault(name, []).append(column)
    return all(_agree(columns) for columns in versions.values() if len(columns) > 1)


def _as_trained(model: Any, frame: Any, others: Collection[str]) -> dict[str, Any]:
    """The columns that the model takes, by the file's name for each."""
    aligned = align(model, frame, others)[0]
    return {name: aligned.iloc[:, frame.columns.get_loc(name)] for name in model_columns(model, frame, others)}


def _agree(columns: list[Any]) -> bool:
    first, orders = columns[0], {tuple(one.cat.categories) for one in columns if one.dtype.name == "category"}
    return len(orders) < 2 and all(
        one.name == first.name and one.astype(object).equals(first.astype(object)) for one in columns[1:]
    )


def recoding(model: Any, frame: Any, others: Collection[str]) -> "Recoding":
    """The model as one that takes the file's own names and levels. No exact engine can read it."""
    own = _as_trained(model, frame, others)
    predictor = Predictor(model, PandasTable(align(model, frame, others)[0]), "response", None, list(others))
    kind = RecodingClassifier if predictor.adapter.gives == "probability" else Recoding
    return kind(predictor, frame, own)


class Recoding:
    def __init__(self, predictor: Predictor, frame: Any, own: Mapping[str, Any]) -> None:
        self._predictor, self._names = predictor, {name: column.name for name, column in own.items()}
        self._levels = {
            name: pd.Series(column.array, index=frame[name].astype(object))[~frame[name].duplicated().to_numpy()]
            for name, column in own.items()
            if not column.equals(frame[name])
        }
        self.feature_names_in_ = list(dict.fromkeys([*own, *(name for name in predictor.needs if name in frame)]))

    def __call__(self, rows: Any) -> Any:
        recoded = {name: levels.reindex(rows[name].astype(object)).array for name, levels in self._levels.items()}
        return self._predictor.predict(PandasTable(rows.assign(**recoded).rename(columns=self._names)))


class RecodingClassifier(Recoding):
    @property
    def classes_(self) -> Any:
        return self._predictor.adapter.classes

    def predict_proba(self, rows: Any) -> Any:
        return self(rows)
