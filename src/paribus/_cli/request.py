"""What the user asked for. Nothing heavy is imported here, so that --help is quick."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paribus._fitting.roles import FamilyName, Learner
from paribus._text import Language


@dataclass(frozen=True)
class Request:
    """The flags that the commands share, as typed. Each item of a list may name several columns."""

    data: Path
    reading: dict[str, Any] = field(default_factory=dict)  # the fields of `ReadOptions`
    target: str | None = None
    model: Sequence[Path] = ()  # several are compared
    features: Sequence[str] = ()
    pair: Sequence[str] = ()
    weights: str | None = None
    groups: Sequence[str] = ()
    time: str | None = None
    by: str | None = None
    exposure: str | None = None
    frequency: str | None = None
    trials: str | None = None
    event: str | None = None
    nondetect: str | None = None
    cyclic: Sequence[str] = ()
    family: FamilyName | None = None
    limit: float | None = None
    reference: Sequence[str] = ()
    per: Sequence[str] = ()
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    output: str | None = None
    fit: Learner | None = None
    log_target: bool | None = None
    save_model: Path | None = None
    max_rows: int | None = None
    seed: int = 0
    language: Language = "en"
