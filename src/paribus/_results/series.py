"""Series: the output, group and model that each line of a result stands for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from paribus._errors import InputError
from paribus._text import Text, label


@dataclass(frozen=True)
class Series:
    """What one line of a result stands for. What doesn't apply is None.

    Attributes:
        output: The class or target.
        group: The group of `by`.
        model: The key in the dict of models.
    """

    output: Any = None
    group: Any = None
    model: Any = None

    def __str__(self) -> str:
        return ", ".join(label(part) for part in (self.model, self.group, self.output) if part is not None)


@dataclass(frozen=True)
class SeriesMetadata:
    """A series, and how its numbers were made."""

    series: Series
    quantity: str  # such as "P(bad)"
    general: str  # for an axis that several outputs share, such as "probability"
    method: str
    n_rows: int
    spread: float  # the standard deviation of the model's predictions
    rounding: float  # the size of the model's floating-point error
    target: str | None = None  # the name of what is predicted, if known
    position: int | None = None  # a named output's position, by which it can also be chosen
    weight: float | None = None  # the total weight of the group's rows, sampled or not


def shared_quantity(metadata: Sequence[SeriesMetadata]) -> str:
    for names in ({meta.quantity for meta in metadata}, {meta.general for meta in metadata}):
        if len(names) == 1:
            return names.pop()
    return "prediction"


def shared_method(metadata: Sequence[SeriesMetadata]) -> str:
    return ", ".join(dict.fromkeys(meta.method for meta in metadata))


def output_numbers(metadata: Sequence[SeriesMetadata]) -> list[int | None]:
    """Each series' place among the classes or targets, if there are several."""
    outputs = _distinct(meta.series.output for meta in metadata)
    return [outputs.index(meta.series.output) if len(outputs) > 1 else None for meta in metadata]


def matching(metadata: Sequence[SeriesMetadata], **wanted: Any) -> list[int]:
    """Positions of the series that have these labels."""
    kept = list(range(len(metadata)))
    for field, value in wanted.items():
        if value is None:
            continue
        known = _distinct(getattr(metadata[i].series, field) for i in kept)
        by_position = [i for i in kept if field == "output" and metadata[i].position == value]
        kept = [i for i in kept if getattr(metadata[i].series, field) == value] or by_position
        if not kept:
            none = Text("This result has none to choose.")
            choice = none if known == [None] else Text("Choose from {names}.").format(names=known)
            raise InputError(
                Text("No series has {field} {value!r}. {choice}").format(field=field, value=value, choice=choice)
            )
    return kept


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(values))
