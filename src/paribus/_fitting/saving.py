"""Saving a fitted model as plain scikit-learn, with what a later run needs to draw the same curves."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from paribus._paths import replacing


@dataclass(frozen=True)
class Record:
    """How a model was fitted. It is saved as a plain dict in `paribus_`, so that the file loads without paribus."""

    target: str
    is_logged: bool = False
    categorical: list[str] = field(default_factory=list)
    max_rows: int | None = None
    dates: list[str] = field(default_factory=list)


def in_own_units(model: Any, record: Record, rows: Any) -> Any:
    """The model as users get it. One of a log is wrapped, so that it predicts the target itself."""
    whole = through_link(model, "log", rows) if record.is_logged else model
    whole.paribus_ = asdict(record)
    return whole


def save_model(model: Any, path: Path) -> None:
    import joblib

    with replacing(path) as scratch:
        joblib.dump(model, scratch, compress=3)


def through_link(model: Any, link: Literal["log", "logit"], rows: Any) -> Any:
    """From a fitted model of the target's log or log-odds, one of the target."""
    import numpy as np
    from scipy import special
    from sklearn.base import clone
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.frozen import FrozenEstimator

    forward, back = (np.log, np.exp) if link == "log" else (special.logit, special.expit)
    whole = TransformedTargetRegressor(FrozenEstimator(model), func=forward, inverse_func=back)
    whole.fit(rows, np.full(len(rows), 0.5))
    whole.regressor, whole.regressor_ = clone(model), model  # thawed, or fitting it again would do nothing
    return whole


def record_of(model: Any) -> Record | None:
    """The record of a model that paribus fitted, and None for any other."""
    saved = getattr(model, "__dict__", {}).get("paribus_")
    return (
        None if saved is None else Record(**{one.name: saved[one.name] for one in fields(Record) if one.name in saved})
    )
