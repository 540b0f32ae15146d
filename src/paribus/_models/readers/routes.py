"""The route from a feature to each column of a core's matrix: where on the way its direction may change.

Cut the feature's number line wherever a stage's input passes one of the stage's thresholds, stage after stage. On each
piece the column is then monotone, or a polynomial, or else unknown.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from paribus._data.table import Table
from paribus._models.forest import float32_threshold
from paribus._models.readers.origins import Origin
from paribus._models.readers.pipelines import trace, transformers_of
from paribus._models.readers.shapes import PieceShape, shape_of, step_shape
from paribus._models.structure import DeclinedError, Structure, Trend, as_dense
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
    source: Origin  # the column of X that it starts from, and the name that it has by now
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
    reading, names = encoder.reading, encoder.predictor.columns
    raw = [Route(Origin(j, label=name), Stage(_unchanged, j, _OVERFLOWS)) for j, name in enumerate(names)]
    columns, sources = range(len(reading.sources)), reading.sources.tolist()
    known = encoder.final.column_shapes(reading, partial(encoder.preprocessed, probe))
    shapes = [known.get(j) or shape_of(reading.trends.get(j, Trend.SAME), reading.cuts.get(j)) for j in columns]
    last = partial(_transformed, _unchanged, encoder.steps)
    routes = _through(_follow(encoder.steps, [*raw], _unchanged), sources, shapes, last)
    owners = {j: encoder.predictor.feature_of(names[one.source.position]) for j, one in enumerate(routes) if one}
    if owners != {j: name for name, own in structure.columns.items() for j in own.tolist()}:
        raise DeclinedError("its columns can't be followed through its steps")
    return routes


def both_sides(cuts: Floats) -> Floats:
    """Thresholds that set each value apart, also in a step that compares in float32."""
    with np.errstate(over="ignore"):
        values = np.union1d(cuts, cuts.astype(np.float32))
    return np.union1d(values, np.nextafter(values, -np.inf))


def _follow(steps: Iterable[Any], routes: list[Route | None], read: Read) -> list[Route | None]:
    for step in steps:
        if step is None or isinstance(step, str):
            continue
        kind = type(step).__name__
        if kind == "Pipeline":
            routes = _follow(transformers_of(step), routes, read)
        elif kind == "FrozenEstimator":
            routes = _follow([step.estimator], routes, read)
        elif kind in ("ColumnTransformer", "FeatureUnion"):
            routes = _side_by_side(step, routes, read)
        else:
            origins = trace([step], [Origin(j, label=one and one.source.label) for j, one in enumerate(routes)])
            shapes = [step_shape(step, origin) for origin in origins]
            routes = [
                route and replace(route, source=route.source._replace(label=origin.label))
                for route, origin in zip(
                    _through(routes, [origin.position for origin in origins], shapes, read), origins, strict=True
                )
            ]
        read = partial(_transformed, read, [step])
    return routes


def _side_by_side(step: Any, routes: list[Route | None], read: Read) -> list[Route | None]:
    """A branch's weight changes no column's form."""
    outputs = []
    for name, branch, *_ in getattr(step, "transformers_", None) or step.transformer_list:
        chosen = step._transformer_to_input_indices[name] if hasattr(step, "transformers_") else range(len(routes))
        if len(chosen) and not (isinstance(branch, str) and branch == "drop"):
            outputs += _follow([branch], [routes[j] for j in chosen], partial(_columns, read, list(chosen)))
    return outputs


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
    x = read(x)
    for step in steps:
        x = step.transform(x)
    return x


def _columns(read: Read, positions: int | list[int], x: Any) -> Any:
    from sklearn.utils import _safe_indexing

    return _safe_indexing(read(x), positions, axis=1)
