"""The part that each column plays, and the families to choose from. Nothing heavy is imported here."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from paribus._errors import InputError
from paribus._text import Text

Family = Literal["additive", "linear", "forest", "boosting", "svm"]
FAMILIES: tuple[Family, ...] = get_args(Family)
RIVALS = FAMILIES[1:]
ROLES = ("target", "weights", "exposure", "groups", "time", "by")  # the arguments that name one column each


@dataclass(frozen=True)
class Columns:
    """The columns that a request names, as the table spells them."""

    target: str | None = None
    weights: str | None = None
    features: Sequence[str] = ()
    pairs: Sequence[tuple[str, str]] = ()
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    groups: str | None = None
    time: str | None = None
    by: str | None = None
    exposure: str | None = None

    @property
    def roles(self) -> dict[str, str]:
        given = {role: getattr(self, role) for role in ROLES}
        return {role: name for role, name in given.items() if name is not None}

    @property
    def aside(self) -> list[str]:
        """Those that are no inputs."""
        time = None if self.time in self.named else self.time
        names = (self.target, self.weights, self.exposure, self.groups, time, *self.exclude)
        return [name for name in names if name is not None]

    @property
    def named(self) -> list[str]:
        """Those that are to be varied."""
        return [*self.features, *(name for pair in self.pairs for name in pair)]

    def check(self, is_fitted: bool) -> None:
        """Refuse a column that is named for two parts. A model that was given may read its weights too."""
        for (first, name), (second, other) in itertools.combinations(self.roles.items(), 2):
            if name == other and not (second == "by" and first in ("groups", "time")):
                raise InputError(
                    "{name!r} can't be both {first} and {second}. Choose another column for one.",
                    "{name!r} 열을 {first}, {second} 두 곳에 함께 쓸 수 없습니다. 한쪽에는 다른 열을 지정하세요.",
                    name=name,
                    first=argument(first),
                    second=argument(second),
                )
        no_inputs = ("target", "weights", "exposure", "groups") if is_fitted else ("target",)
        parts = {name: role for role, name in self.roles.items() if role in no_inputs}
        for name in self.named:
            if name in parts or name in self.exclude:
                raise InputError(
                    "{name!r} is in {part}, so it is no input. Leave it out of {asked}.",
                    "{name!r} 열은 {part}에 지정되어 입력 변수가 아닙니다. {asked}에서 빼세요.",
                    name=name,
                    part=argument(parts.get(name, "exclude")),
                    asked=argument("features" if name in self.features else "pair"),
                )


def argument(name: str) -> Text:
    """As Python and the command line each spell it."""
    return Text(*[f"{{--{name}}}"] * 2).format()
