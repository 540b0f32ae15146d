"""The part that each column plays, and the families to choose from. Nothing heavy is imported here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

Family = Literal["linear", "forest", "boosting", "svm"]
FAMILIES: tuple[Family, ...] = get_args(Family)


@dataclass(frozen=True)
class Columns:
    """The columns that a request names, as the table spells them."""

    target: str | None = None
    weights: str | None = None
    features: Sequence[str] = ()
    pairs: Sequence[tuple[str, str]] = ()
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()

    @property
    def aside(self) -> list[str]:
        """Those that are no inputs."""
        return [name for name in (self.target, self.weights, *self.exclude) if name is not None]

    @property
    def named(self) -> list[str]:
        """Those that are to be varied."""
        return [*self.features, *(name for pair in self.pairs for name in pair)]
