"""Rewrites one output of a composed model as sums of cores inside non-decreasing functions."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from paribus._data.table import Table
from paribus._models import links
from paribus._models.composition import Composition, Mapped, Sum, affine, leaves, through_link
from paribus._models.forest import Forest
from paribus._models.linear import Linear
from paribus._models.predictor import Predictor
from paribus._models.preprocessing.routes import Route, Stage, read_routes
from paribus._models.reading import read_prediction, read_unfinished
from paribus._models.structure import DeclinedError, Structure, as_dense
from paribus._text import Text
from paribus._types import Floats, Ints, Name


@dataclass(frozen=True, eq=False)
class Core:
    """A forest or a linear model, with the route by which each column of its matrix is computed from a feature."""

    structure: Structure[Any]
    routes: list[Route | None]
    constants: Floats  # a row of the matrix, with zero in every column that depends on a feature

    @property
    def forest(self) -> Forest | None:
        return self.structure.core if isinstance(self.structure.core, Forest) else None

    def columns(self, name: Name) -> Ints:
        return self.structure.columns.get(name, np.zeros(0, np.int64))

    def values(self, matrix: Floats) -> tuple[Floats, Floats]:
        """The core's outputs, and Σ |slope × value| for each, which bounds the rounding error."""
        core = self.structure.core
        if isinstance(core, Forest):
            return core.values(matrix), np.zeros((len(matrix), len(core.intercept)))
        looked_up = (one.scores[tuple(matrix[:, one.columns].astype(int).T)] for one in core.lookups)
        return np.asarray(sum(looked_up, matrix @ core.slopes + core.intercept)), np.abs(matrix) @ np.abs(core.slopes)


class Rise(NamedTuple):
    """A function that is non-decreasing in each of its arguments."""

    function: Callable[[Floats], Floats]
    arguments: tuple["Subexpression", ...]
    follows_shifts: bool = False


@dataclass(eq=False)
class Subexpression:
    """A constant, plus weighted outputs of cores, plus non-decreasing functions of further subexpressions."""

    constant: float = 0.0
    weights: dict[Core, Floats] = field(default_factory=dict)
    rises: list[Rise] = field(default_factory=list)
    composition: Composition | None = None  # what the whole was unfolded from

    def parts(self) -> Iterator["Subexpression"]:
        yield self
        for rise in self.rises:
            for argument in rise.arguments:
                yield from argument.parts()

    @property
    def cores(self) -> list[Core]:
        return list(dict.fromkeys(core for part in self.parts() for core in part.weights))

    def bounds(self, matrices: Mapping[Core, Floats], rounding: float) -> tuple[Floats, Floats]:
        """Each row's least and greatest value, if a linear sum may be off by `rounding` × Σ |slope × value|."""
        outputs = {core: core.values(matrix) for core, matrix in matrices.items()}
        found = [self._value(outputs, error) for error in (-rounding, 0.0, rounding)]
        overflows = ~np.isfinite(sum(sizes.sum(axis=1) for _, sizes in outputs.values()))
        return np.where(overflows, -np.inf, np.fmin.reduce(found)), np.where(overflows, np.inf, np.fmax.reduce(found))

    def _value(self, outputs: Mapping[Core, tuple[Floats, Floats]], error: float) -> Floats:
        total = np.full(len(next(iter(outputs.values()))[0]), self.constant)
        for core, own in self.weights.items():
            values, sizes = outputs[core]
            total += values @ own + error * (sizes @ np.abs(own))
        for rise in self.rises:
            total += rise.function(np.stack([one._value(outputs, error) for one in rise.arguments], -1))
        return total


def read_model(predictor: Predictor, probe: Table) -> Subexpression:
    """Read the predictor's output as a `Subexpression`, or raise `DeclinedError`. `probe` is one row."""
    cores: dict[int, Core] = {}
    if predictor.offset is None:
        model = read_prediction(predictor, probe)
    else:
        offset = _offset_core(predictor)
        model, cores = _with_offset(predictor, probe, offset), {id(offset.structure): offset}
    for leaf in leaves(model):
        if not isinstance(leaf.core, Forest | Linear):
            raise DeclinedError(Text("it is a kernel model, not a tree, linear or additive one"))
        if id(leaf) not in cores:
            routes, row = read_routes(leaf, probe), as_dense(leaf.encode(probe))[0]
            cores[id(leaf)] = Core(leaf, routes, np.where([route is None for route in routes], row, 0.0))
    return replace(_Unfolder(cores).part(model, np.ones(1)), composition=model)


def _offset_core(predictor: Predictor) -> Core:
    def encode(rows: Table) -> Floats:
        return np.asarray(predictor.inputs(rows.copy())[1]).reshape(-1, 1)

    structure = Structure(Linear(np.ones((1, 1)), np.zeros(1)), encode, {predictor.offset: np.zeros(1, np.int64)})
    return Core(structure, [Route(-1, Stage(np.asarray, 0, np.zeros(0)), degree=None)], np.zeros(1))


def _with_offset(predictor: Predictor, probe: Table, offset: Core) -> Composition:
    model: Composition = Sum((read_unfinished(predictor, probe), offset.structure), (np.eye(1),) * 2, np.zeros(1))
    if predictor.scale == "response":
        model = through_link(model, predictor.adapter.known_link())
    level = predictor.select(np.zeros(1))
    return affine(model, predictor.select(np.eye(1)) - level, level)


@dataclass(frozen=True)
class _Unfolder:
    cores: Mapping[int, Core]  # by the identity of their structures

    def part(self, model: Composition, weights: Floats) -> Subexpression:
        """The subexpression for the weighted sum of the model's outputs."""
        part = Subexpression()
        self._add(part, model, weights)
        return part

    def _add(self, part: Subexpression, model: Composition, weights: Floats) -> None:
        if not weights.any():
            return
        if isinstance(model, Structure):
            core = self.cores[id(model)]
            part.weights[core] = part.weights.get(core, 0.0) + weights
        elif isinstance(model, Sum):
            part.constant += float(model.intercept @ weights)
            for inner, own in zip(model.parts, model.weights, strict=True):
                self._add(part, inner, own @ weights)
        else:
            rise = self._softmax if model.map.link == links.SOFTMAX else self._rise
            part.rises += [rise(model, output, weights[output]) for output in np.flatnonzero(weights).tolist()]

    def _rise(self, model: Mapped, output: int, weight: float) -> Rise:
        signs = model.map.signs[:, output] * np.sign(weight)
        if np.isnan(signs).any():
            raise DeclinedError(Text("its output goes through a function that is not known to be monotone"))
        directions = np.diag(signs)[signs != 0] if signs.any() else np.zeros((1, len(signs)))
        arguments = tuple(self.part(model.inner, own) for own in directions)
        return Rise(partial(_mapped, model.map.function, directions, output, weight), arguments)

    def _softmax(self, model: Mapped, output: int, weight: float) -> Rise:
        """Write a class's softmax probability as a function that rises with its lead over each other class.

        p_k = expit(−log Σ_{j≠k} exp(−(s_k − s_j))) for scores s, whichever way the scores themselves move.
        """
        sign, each = float(np.sign(weight)), np.eye(model.n_outputs)
        leads = tuple(self.part(model.inner, sign * (each[output] - other)) for other in np.delete(each, output, 0))
        log_odds = Subexpression(rises=[Rise(partial(_soft_minimum, sign), leads, follows_shifts=True)])
        return Rise(partial(_mapped, links.LOGIT.inverse, np.array([[sign]]), 0, weight), (log_odds,))


def _mapped(
    function: Callable[[Floats], Floats], directions: Floats, output: int, weight: float, values: Floats
) -> Floats:
    return np.asarray(weight * function(values @ directions)[..., output])


def _soft_minimum(sign: float, values: Floats) -> Floats:
    return np.asarray(-sign * np.logaddexp.reduce(-sign * values, axis=-1))
