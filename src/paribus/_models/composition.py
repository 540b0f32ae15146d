"""Models made of other models. Each is a function of one model's outputs (`Mapped`), or a weighted sum (`Sum`)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from paribus._models import links
from paribus._models.linear import Linear
from paribus._models.links import Link
from paribus._models.structure import Structure
from paribus._types import Floats


@dataclass(frozen=True, eq=False)
class OutputMap:
    """A function of each row's outputs, which are on the last axis.

    `signs` follow from its parameters, and are never sampled. As an input rises, an output never falls (1), never
    rises (-1), stays as it is (0), or may do anything (NaN).
    """

    function: Callable[[Floats], Floats]
    signs: Floats  # (inputs, outputs)
    link: Link | None = None  # if the function is this link's inverse


@dataclass(frozen=True, eq=False)
class Mapped:
    inner: "Composition"
    map: OutputMap

    @property
    def n_outputs(self) -> int:
        return int(self.map.signs.shape[1])


@dataclass(frozen=True, eq=False)
class Sum:
    """The intercept, plus each part's outputs times its matrix of weights."""

    parts: tuple["Composition", ...]
    weights: tuple[Floats, ...]  # (the part's outputs, outputs)
    intercept: Floats  # (outputs,)

    @property
    def n_outputs(self) -> int:
        return len(self.intercept)


Composition: TypeAlias = Structure[Any] | Mapped | Sum


@dataclass(frozen=True)
class Shares:
    """Divides outputs, none of which is negative, by their sum."""

    if_all_zero: float

    def __call__(self, values: Floats) -> Floats:
        total = np.einsum("...k->...", values)[..., None]
        return np.asarray(np.divide(values, total, out=np.full_like(values, self.if_all_zero), where=total != 0))


def leaves(model: Composition) -> list[Structure[Any]]:
    """The cores of a model, each with its own way from X's columns."""
    if isinstance(model, Structure):
        return [model]
    return leaves(model.inner) if isinstance(model, Mapped) else [leaf for part in model.parts for leaf in leaves(part)]


def affine(model: Composition, weights: Any, intercept: Any = 0.0) -> Composition:
    """`outputs @ weights + intercept`. `weights` is a matrix, or else a factor for each output or for all."""
    matrix = np.asarray(weights, float)
    matrix = matrix if matrix.ndim == 2 else np.eye(model.n_outputs) * matrix
    level = np.zeros(matrix.shape[1]) + intercept
    if np.array_equal(matrix, np.eye(model.n_outputs)) and not level.any():
        return model
    if isinstance(model, Sum):
        return Sum(model.parts, tuple(own @ matrix for own in model.weights), model.intercept @ matrix + level)
    if isinstance(model, Structure) and isinstance(model.core, Linear):
        return replace(model, core=model.core.times(matrix, level))
    return Sum((model,), (matrix,), level)


def average(models: Sequence[Composition], weights: Any = None) -> Composition:
    if len(models) == 1:
        return models[0]
    shares = np.ones(len(models)) if weights is None else np.asarray(weights, float)
    same = np.eye(models[0].n_outputs)
    return Sum(tuple(models), tuple(same * share for share in shares / shares.sum()), np.zeros(len(same)))


def side_by_side(models: Sequence[Composition]) -> Composition:
    """One model with all these models' outputs, in order."""
    if len(models) == 1:
        return models[0]
    ends = np.cumsum([model.n_outputs for model in models])
    return Sum(tuple(models), tuple(np.split(np.eye(ends[-1]), ends[:-1])), np.zeros(ends[-1]))


def one_by_one(model: Composition, function: Callable[[Floats], Floats], signs: Any) -> Mapped:
    """Apply a function to each output separately. `signs` gives its direction, for each output or for all."""
    return Mapped(model, OutputMap(function, np.diag(np.zeros(model.n_outputs) + signs)))


def competing(model: Composition, function: Callable[[Floats], Floats]) -> Mapped:
    """Apply a function such as softmax, whose outputs rise with their own input and fall with the others."""
    return Mapped(model, OutputMap(function, 2 * np.eye(model.n_outputs) - 1))


def through_link(model: Composition, link: Link) -> Composition:
    """From additive values to predictions."""
    assert link.function is not None
    model, link = affine(model, link.factor), replace(link, factor=1.0)
    if link == links.IDENTITY:
        return model
    sign = link.sign or np.nan
    mapped = competing(model, link.inverse) if link == links.SOFTMAX else one_by_one(model, link.inverse, sign)
    return Mapped(model, replace(mapped.map, link=link))


def times(values: Floats, weights: Floats) -> Floats:
    """`values @ weights`, without the cost of many tiny products."""
    if weights.shape == (1, 1):
        return np.asarray(values * weights[0])
    return (values.reshape(-1, len(weights)) @ weights).reshape(*values.shape[:-1], -1)
