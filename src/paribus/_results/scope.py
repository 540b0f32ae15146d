"""The inputs that a claim about all inputs covers."""

from dataclasses import dataclass
from typing import Any

from paribus._results.effect_data import feature_title
from paribus._text import Text, join, label, listed
from paribus._types import Name

_BETWEEN = Text("{name} from {low} to {high}")
_AT_LEAST = Text("{name} from {low} up")
_AT_MOST = Text("{name} up to {high}")
_PRESENT = Text("{name} not missing")
_AMONG = Text("{name} only {values}")
_AMONG_OR_MISSING = Text("{name} only {values} or missing")
_ONLY_MISSING = Text("{name} missing")
_ALL = Text("all inputs")
_ALL_WITHIN = Text("all inputs with {limits}")


def in_full(value: Any) -> str:
    """A value with all of its digits, since a rounded one may lie on the other side of a tree's split."""
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else label(value)


@dataclass(frozen=True)
class Limit:
    """One feature's allowed values: a list, or else an inclusive range whose ends are None where it is open."""

    name: Name
    low: Any = None
    high: Any = None
    values: tuple[Any, ...] | None = None
    with_missing: bool = False

    @property
    def words(self) -> Text:
        name = feature_title(self.name)
        if self.values is not None:
            wording = _ONLY_MISSING if not self.values else _AMONG_OR_MISSING if self.with_missing else _AMONG
            shown = [value if isinstance(value, str | int | float) else label(value) for value in self.values]
            return wording.format(name=name, values=listed(shown, len(shown)))
        if self.low is None:
            wording = _PRESENT if self.high is None else _AT_MOST
        else:
            wording = _AT_LEAST if self.high is None else _BETWEEN
        return wording.format(name=name, low=in_full(self.low), high=in_full(self.high))


@dataclass(frozen=True)
class Scope:
    """Every input that the model takes, within the limits."""

    limits: tuple[Limit, ...]
    whole_numbers: tuple[Name, ...]  # the features whose type holds no fractions
    seconds: float

    @property
    def words(self) -> Text:
        return _ALL_WITHIN.format(limits=join([one.words for one in self.limits], "; ")) if self.limits else _ALL
