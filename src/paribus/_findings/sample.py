"""Which rows a report uses. The bounds follow from sizes and never from timing, so that a report repeats."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from paribus._analyses.options import Entry, Options, as_list
from paribus._analyses.study import Study
from paribus._data.block import Block
from paribus._data.grids import default_axis
from paribus._data.table import Table
from paribus._data.tally import tally_of
from paribus._errors import InputError
from paribus._models.composition import leaves
from paribus._models.kernel import Kernel
from paribus._models.linear import Linear
from paribus._models.predictor import Predictor
from paribus._models.reading import read_structure
from paribus._text import Text
from paribus._types import Array, Name

POOL_ROWS = 25_000
_PREDICTIONS = 400_000  # for the curves of a model that can only be called
_KERNEL_VALUES = 4_000_000  # rows times support vectors
_FEWEST_ROWS, _MOST_CALLED_ROWS = 100, 2_000
_POINTS, _PAIRS = 50, 15
_FEWEST_PAIR_POINTS, _PAIR_POINTS = 10, 20
# Predictions for each of `max_rows`: to measure interactions, for each input; and to draw one pair.
_FOR_PAIRING, _FOR_A_SURFACE = 20, 50


@dataclass(frozen=True)
class Limits:
    curves: int  # rows that a curve averages over
    pairing: int  # rows for interactions, whose work grows with the square
    pair_method: Literal["auto", "predict"]
    is_read: bool = True  # else some model is only called

    @property
    def checked(self) -> int:
        """Rows for what needs only one prediction a row: scores, and observed against predicted."""
        return 20 * self.curves

    @property
    def surfaces(self) -> int:
        """Fewer than for curves, since a surface has eight times the points."""
        return min(max(self.curves // 5, _FEWEST_ROWS), self.curves, 200 if self.pair_method == "predict" else 1_000)


class BoundedSample:
    """A bounded sample of X in memory, which every part of the report draws on."""

    def __init__(self, model: Any, X: Any, y: Any, features: Any, pairs: Any, options: Options) -> None:
        size = max(POOL_ROWS, options.max_rows or 0)
        study = Study(model, X, features, replace(options, max_rows=size), y, n_averaged=options.max_rows)
        self.model, self.model_set, self.n_all = study.model_set.examined(), study.model_set, study.rows.n_rows
        self.block: Block = study.sample().rows
        self.is_weighted, self.asked_for_all = study.rows.is_weighted, study.asked_for_all
        entries = [*study.entries, *_read_pairs(study, pairs, self.block.table)]
        self.pairs = list(dict.fromkeys(entry for entry in entries if len(entry) == 2))
        singles = [entry[0] for entry in entries if len(entry) == 1]
        self.features = singles or list(dict.fromkeys(name for pair in self.pairs for name in pair))
        table, used = self.block.table, {*study.model_set.needs, *(name for entry in entries for name in entry)}
        self.table = table.select([name for name in table.names if name in used]) if table.is_named else table
        categorical = [name for name in options.categorical_names if name in self.table.names]
        self.options = replace(options, weights=self.block.weights, categorical=categorical)
        limits = [_limits(one, study.rows.probe, len(self.features)) for one in study.model_set.predictors]
        slowest = min(limits, key=lambda one: one.pairing)
        curves, pairing = options.max_rows or min(one.curves for one in limits), slowest.pairing
        if options.max_rows:
            n_inputs = len(study.model_set.features)
            affordable = int(np.sqrt(_FOR_PAIRING * curves * n_inputs / (n_inputs + _PAIRS)))
            pairing = min(pairing, curves, max(affordable, 2) if slowest.pair_method == "predict" else curves)
        self.limits = replace(slowest, curves=curves, pairing=pairing, is_read=all(one.is_read for one in limits))

    def study(self, features: list[Any], max_rows: int, y: Array | None = None, grid: int = _POINTS) -> Study:
        return Study(self.model, self.table, features, replace(self.options, max_rows=max_rows, grid=grid), y)

    def curve_study(self, features: list[Any]) -> Study:
        options = replace(self.options, max_rows=self.limits.curves, grid=_POINTS)
        return Study(self.model, self.table, features, options)

    def surface_size(self, pairs: Iterable[Sequence[Name]]) -> dict[str, int]:
        """The `grid` and `max_rows` of pairs. Within `max_rows`, each costs about as much as a curve."""
        rows = self.limits.surfaces
        if not self.options.max_rows or self.limits.pair_method != "predict":
            return {"grid": _PAIR_POINTS, "max_rows": rows}
        predictions = _FOR_A_SURFACE * self.options.max_rows
        points = int(np.clip(np.sqrt(predictions / rows), _FEWEST_PAIR_POINTS, _PAIR_POINTS))
        cells = max(math.prod(self._n_positions(name, points) for name in pair) for pair in pairs)
        return {"grid": points, "max_rows": int(np.clip(predictions // cells, 2, rows))}

    def _n_positions(self, name: Name, points: int) -> int:
        tally = tally_of(self.table.column(name), None, name in self.options.categorical_names)
        return default_axis(name, tally, points).size

    def keywords(self, **changes: Any) -> dict[str, Any]:
        """The keywords that every analysis takes."""
        names = ("weights", "output", "categorical", "seed", "progress")
        return {name: getattr(self.options, name) for name in names} | {"max_rows": self.limits.curves} | changes


def _read_pairs(study: Study, pairs: Any, table: Table) -> list[Entry]:
    wanted = [] if pairs is None else [pairs] if isinstance(pairs, tuple) else as_list(pairs)
    wanted = [tuple(pair) if isinstance(pair, list) else pair for pair in wanted]
    entries = study.model_set.entries(wanted) if wanted else []
    for entry in entries:
        if len(entry) != 2:
            raise InputError(f"`pairs` must be a list of pairs, such as [('a', 'b')]; got {entry[0]!r}.")
        unread: list[Name] = [name for name in entry if name not in table.names]
        if unread:
            raise InputError(
                Text("A pair must be two inputs of the model, but it doesn't read {name!r}.").format(name=unread[0])
            )
    return entries


def _limits(predictor: Predictor, probe: Table, n_features: int) -> Limits:
    try:
        with np.errstate(all="ignore"):
            cores = [leaf.core for leaf in leaves(read_structure(predictor, probe))]
    except Exception:  # as in the choice of an engine: the model can still be called
        cores = []
    if kernels := [core for core in cores if isinstance(core, Kernel)]:
        n_centres = sum(len(terms.centres) for core in kernels for terms in core.terms)
        return Limits(int(np.clip(_KERNEL_VALUES // max(n_centres, 1), _FEWEST_ROWS, POOL_ROWS)), 200, "auto")
    if cores and all(isinstance(core, Linear) for core in cores):
        return Limits(POOL_ROWS, 200, "auto")
    called = int(np.clip(_PREDICTIONS // (_POINTS * n_features), _FEWEST_ROWS, _MOST_CALLED_ROWS))
    pairing = int(np.clip(np.sqrt(_PREDICTIONS / (len(predictor.features) + _PAIRS)), 30, 100))
    # For so few rows, calling a tree model takes far less than compiling its kernels for pairs on a first run.
    return Limits(POOL_ROWS if cores else called, pairing, "predict", is_read=bool(cores))
