"""What a fitted model records of the levels in its training columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from paribus._models.wrappers import receiver, steps_of
from paribus._text import Text

Unseen = Literal["missing", "kept", "refused"]


@dataclass(frozen=True)
class LevelInput:
    """How a model takes a column of levels."""

    labels: Any  # in training order; None if it takes any text
    unseen: Unseen = "missing"
    as_category: bool = True
    ordered: bool = False
    assumed: Text | None = None  # a note on what was assumed of the labels, with a place for {name}


def booster_library(model: Any) -> str:
    """The booster library that the model or one of its base classes is from, or else ""."""
    packages = (base.__module__.split(".")[0] for base in type(model).__mro__)
    return next((name for name in packages if name in ("lightgbm", "xgboost", "catboost")), "")


def booster_of(model: Any) -> Any:
    return model.get_booster() if hasattr(model, "get_booster") else getattr(model, "booster_", model)


def encoder_levels(model: Any, names: list[str]) -> Iterator[tuple[str, LevelInput]]:
    """The levels of scikit-learn's encoders that are handed these columns, at most imputed."""
    if hasattr(model, "steps"):
        steps = (step for step in steps_of(model) if type(step).__name__ != "SimpleImputer")
        yield from encoder_levels(next(steps, None), names)
    elif hasattr(model, "transformers_"):
        for _, step, chosen in model.transformers_:
            yield from encoder_levels(step, _chosen_names(chosen, names))
    elif getattr(model, "is_categorical_", None) is not None:  # histogram boosting
        categorical = _chosen_names(model.is_categorical_, names)
        encoder = model._preprocessor.named_transformers_["encoder"]
        for name, labels in zip(categorical, encoder.categories_, strict=True):
            yield name, LevelInput(pd.Index(labels).dropna())
    elif len(getattr(model, "categories_", ())) == len(names) > 0:
        unseen: Unseen = "refused" if getattr(model, "handle_unknown", None) == "error" else "kept"
        for name, labels in zip(names, model.categories_, strict=True):
            yield name, LevelInput(pd.Index(labels).dropna(), unseen, as_category=False)
    elif hasattr(model, "named_estimators_"):  # voting and stacking
        for member in model.estimators_:
            yield from encoder_levels(receiver(member), names)


def _chosen_names(chosen: Any, names: list[str]) -> list[str]:
    """The names picked by any of a ColumnTransformer's ways to choose columns."""
    series = pd.Series(names, index=names)
    picked = chosen if isinstance(chosen, slice) or pd.api.types.is_list_like(chosen) else [chosen]
    keys = [picked.start, picked.stop] if isinstance(picked, slice) else list(picked)
    by_name = any(isinstance(key, str) for key in keys)
    return list((series.loc if by_name else series.iloc)[picked if isinstance(picked, slice) else keys])
