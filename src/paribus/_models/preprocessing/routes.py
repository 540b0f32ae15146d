"""The route from a feature to each column of a core's matrix: where on the way its direction may change.

Cut the feature's number line wherever a stage's input passes one of the stage's thresholds, stage after stage. On each
piece the column is then monotone, or a polynomial, or else unknown.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from paribus._data.table import Table
from paribus._models.forest import float32_threshold
from paribus._models.preprocessing.origins import Origin, SampleRow
from paribus._models.preprocessing.pipelines import Branch, branches_of, columns_at, trace, transformed
from paribus._models.preprocessing.shapes import PieceShape, shape_of, step_shape
from paribus._models.structure import DeclinedError, Structure, Trend, as_dense
from paribus._models.wrappers import active_steps, run_steps
from paribus._text import Text
from paribus._types import Floats

Read = Callable[[Any], Any]  # from the table that the model is handed to the one that some step is

_LAST_FLOAT32 = float(float32_threshold(np.array([np.finfo(np.float32).max], float))[0])
# Many a step refuses infinity, or what float32 takes for it.
_OVERFLOWS = np.array([-np.inf, np.nextafter(-_LAST_FLOAT32, -np.inf), _LAST_FLOAT32, np.finfo(float).max])


@dataclass(frozen=True, eq=False)
class Stage:
    """One column of a step's input, and each t for which it matters whether a value is above t."""

    read: Read
    column: int
    thresholds: Floats

    def __call__(self, x: Any) -> Floats:
        return as_dense(_columns(self.read, self.column, x)).ravel()


@dataclass(frozen=True)
class Route:
    source: int  # the position of the column of X that it starts from
    base: Stage  # the column is a polynomial of this one, which is monotone on each piece
    degree: int | None = 1  # None if it is of no known form
    is_monotone: bool = True
    stages: tuple[Stage, ...] = ()
    levels: Sequence[Any] | None = None  # those that the model knows, if it lists them
    keeps_labels: bool = True

    def through(self, shape: PieceShape, stage: Stage) -> "Route":
        """`stage` is the step's input."""
        levels = shape.levels if self.keeps_labels else self.levels
        route = replace(self, levels=levels, keeps_labels=self.keeps_labels and shape.keeps_labels)
        if self.degree == 0:
            return route
        if self.is_monotone:
            route = replace(route, stages=(*self.stages, stage), is_monotone=shape.is_monotone)
        elif len(shape.cuts) or self.degree is None or shape.degree is None:
            return replace(route, degree=None)
        if shape.degree is None:
            return replace(route, degree=None)
        if self.degree is None:
            return replace(route, base=stage, degree=shape.degree)
        return replace(route, degree=self.degree * shape.degree)


def read_routes(structure: Structure[Any], probe: Table) -> list[Route | None]:
    """One for each column of the matrix; None for a constant."""
    encoder: Any = structure.encode
    reading, names = encoder.reading, encoder.inputs.columns
    raw = [Route(j, Stage(_unchanged, j, _OVERFLOWS)) for j in range(len(names))]
    columns, sources = range(len(reading.sources)), reading.sources.tolist()
    known = encoder.final.column_shapes(reading, partial(encoder.preprocessed, probe))
    shapes = [known.get(j) or shape_of(reading.trends.get(j, Trend.SAME), reading.cuts.get(j)) for j in columns]
    last = partial(_transformed, _unchanged, encoder.steps)
    routes = _through(
        _follow(encoder.steps, [*raw], _unchanged, partial(encoder.first_step_input, probe)), sources, shapes, last
    )
    owners = {j: encoder.inputs.feature_of(names[one.source]) for j, one in enumerate(routes) if one}
    if owners != {j: name for name, own in structure.columns.items() for j in own.tolist()}:
        raise DeclinedError(Text("its columns can't be followed through its steps"))
    return routes


def both_sides(cuts: Floats) -> Floats:
    """Thresholds that set each value apart, also in a step that compares in float32."""
    with np.errstate(over="ignore"):
        values = np.union1d(cuts, cuts.astype(np.float32))
    return np.union1d(values, np.nextafter(values, -np.inf))


def _follow(steps: Iterable[Any], routes: list[Route | None], read: Read, sample_row: SampleRow) -> list[Route | None]:
    for step in active_steps(steps):
        branches = branches_of(step, len(routes), sample_row)
        if branches is None:
            origins = trace([step], [Origin(j) for j in range(len(routes))], sample_row)
            shapes = [step_shape(step, origin) for origin in origins]
            routes = _through(routes, [origin.position for origin in origins], shapes, read)
        else:
            routes = [route for branch in branches for route in _follow_branch(branch, routes, read, sample_row)]
        read, sample_row = partial(_transformed, read, [step]), cache(partial(transformed, [step], sample_row))
    return routes


def _follow_branch(branch: Branch, routes: list[Route | None], read: Read, sample_row: SampleRow) -> list[Route | None]:
    """A branch's weight changes no column's form."""
    inputs = routes if branch.columns is None else [routes[j] for j in branch.columns]
    own = partial(_columns, read, branch.columns)
    return _follow(branch.steps, inputs, own, lambda: columns_at(sample_row(), branch.columns))


def _through(
    routes: Sequence[Route | None], sources: Sequence[int], shapes: Sequence[PieceShape], read: Read
) -> list[Route | None]:
    """The routes of a step's outputs. Those of one input share a stage."""
    cuts: dict[int, dict[int, Floats]] = {}
    for source, shape in zip(sources, shapes, strict=True):
        cuts.setdefault(source, {})[id(shape.cuts)] = shape.cuts
    stages = {
        source: Stage(read, source, np.union1d(both_sides(np.concatenate([*own.values()])), _OVERFLOWS))
        for source, own in cuts.items()
    }
    inputs = (routes[source] if source >= 0 else None for source in sources)
    return [
        route and route.through(shape, stages[source])
        for route, source, shape in zip(inputs, sources, shapes, strict=True)
    ]


def _unchanged(x: Any) -> Any:
    return x


def _transformed(read: Read, steps: Sequence[Any], x: Any) -> Any:
    return run_steps(steps, read(x))


def _columns(read: Read, positions: int | list[int] | None, x: Any) -> Any:
    return columns_at(read(x), positions)
