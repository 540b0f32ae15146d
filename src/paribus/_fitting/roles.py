"""The part that each column plays, and the choices of family and learner. Nothing heavy is imported here."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from paribus._errors import InputError
from paribus._text import Text, verbatim

FamilyName = Literal["quantity", "count", "share", "classes"]
FAMILIES: tuple[FamilyName, ...] = get_args(FamilyName)
Learner = Literal["additive", "linear", "forest", "boosting", "svm"]
LEARNERS: tuple[Learner, ...] = get_args(Learner)
RIVALS = LEARNERS[1:]
# The arguments that name one column each.
ROLES = ("target", "weights", "exposure", "frequency", "trials", "event", "nondetect", "time", "by")


@dataclass(frozen=True)
class Columns:
    """The columns that a request names, as the table spells them."""

    target: str | None = None
    weights: str | None = None
    features: Sequence[str] = ()
    pairs: Sequence[tuple[str, str]] = ()
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    groups: Sequence[str] = ()
    time: str | None = None
    by: str | None = None
    exposure: str | None = None
    frequency: str | None = None
    trials: str | None = None
    event: str | None = None
    nondetect: str | None = None
    cyclic: Mapping[str, float | None] = field(default_factory=dict)  # each one's period; None for no circle

    @property
    def roles(self) -> list[tuple[str, str]]:
        """Each argument that names a column, with the name."""
        given = [("groups", name) for name in self.groups] + [(role, getattr(self, role)) for role in ROLES]
        return sorted(((role, name) for role, name in given if name is not None), key=lambda one: one[0] != "target")

    @property
    def with_roles(self) -> list[str]:
        return [name for _, name in self.roles]

    @property
    def aside(self) -> list[str]:
        """The columns that are not inputs."""
        inputs = ("by", "time") if self.time in self.named else ("by",)
        return [*(name for role, name in self.roles if role not in inputs), *self.exclude]

    @property
    def named(self) -> list[str]:
        """The inputs that were asked for by name, alone or in a pair."""
        return [*self.features, *(name for pair in self.pairs for name in pair)]

    def check(self, is_fitted: bool) -> None:
        """Refuse a column that is named for two parts. A model that was given may read its weights too."""
        for (first, name), (second, other) in itertools.combinations(self.roles, 2):
            if name == other and not (second == "by" and first in ("groups", "time")):
                raise InputError(
                    Text("{name!r} can't be both {first} and {second}. Choose another column for one.").format(
                        name=name, first=argument(first), second=argument(second)
                    )
                )
        parts = {
            name: role for role, name in self.roles if role == "target" or (is_fitted and role not in ("time", "by"))
        }
        for name in self.named:
            if name in parts or name in self.exclude:
                raise InputError(
                    Text("{name!r} is in {part}, so it is no input. Leave it out of {asked}.").format(
                        name=name,
                        part=argument(parts.get(name, "exclude")),
                        asked=argument("features" if name in self.features else "pair"),
                    )
                )


def argument(name: str) -> Text:
    """An argument's name, as a keyword for Python and as a flag for the command line."""
    return verbatim(f"{{--{name}}}").format()
