"""A linear or additive model as plain arrays."""

from dataclasses import dataclass, replace

from paribus._types import Floats


@dataclass(frozen=True)
class Lookup:
    """A term that is looked up in a table. Its columns of the matrix hold bin numbers, one for each axis."""

    columns: tuple[int, ...]
    scores: Floats  # (bins of the first column, bins of any others..., outputs)


@dataclass(frozen=True)
class Linear:
    """matrix @ slopes + intercept + each lookup's score"""

    slopes: Floats  # (columns, outputs)
    intercept: Floats  # (outputs,)
    lookups: tuple[Lookup, ...] = ()

    def times(self, weights: Floats, shift: Floats) -> "Linear":
        """The model whose outputs are `outputs @ weights + shift`."""
        lookups = tuple(replace(one, scores=one.scores @ weights) for one in self.lookups)
        return Linear(self.slopes @ weights, self.intercept @ weights + shift, lookups)


class FirstLayer(Linear):
    """What a neural network's first hidden units add up, before their activation."""
