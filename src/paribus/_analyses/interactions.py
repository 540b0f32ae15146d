"""Friedman and Popescu's (2008) H² statistics of interaction.

With centred partial dependences PD, evaluated at the rows' own values, and the centred prediction F:

    a pair: H²_jk = Σ (PD_jk − PD_j − PD_k)² / Σ PD_jk²
    a feature: H²_j = Σ (F − PD_j − PD_−j)² / Σ F², where PD_−j is the dependence on all other features
    the model: H² = Σ (F − Σ_j PD_j)² / Σ F²
"""

import itertools
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from paribus._analyses.averages import in_chunks
from paribus._analyses.options import Entry, Options
from paribus._analyses.study import Study
from paribus._data.axis import Axis, Sweep
from paribus._data.block import Block
from paribus._data.column import UnusableColumnError
from paribus._data.grids import own_axis
from paribus._engines.choose import Method
from paribus._engines.predict import predict_rows
from paribus._errors import InputError, warn
from paribus._models.links import IDENTITY
from paribus._models.predictor import Predictor
from paribus._results.interactions import Interactions, InteractionsData, Pair
from paribus._text import Text
from paribus._types import Floats, Ints, Name, Scale

MOST_ROWS = 10_000
_SCREENED_FEATURES = 10


def interactions(
    model: Any,
    X: Any,
    features: Any = None,
    *,
    weights: Any = None,
    scale: Scale | None = None,
    output: Any = None,
    categorical: Any = None,
    max_rows: int | None = 500,
    method: Method = "auto",
    seed: int = 0,
    progress: bool | None = None,
) -> Interactions:
    """How much each feature, and each pair, interacts: Friedman and Popescu's H².

    Args:
        model: A fitted model, a function of a table, or a `Model`.
        X: The rows to average over: a table, an array, or the path of Parquet files.
        features: A list of names, all of whose pairs are measured, or a list of pairs. By default, every input of the
            model. Without an exact engine, only the ten names that interact most overall are paired.
        weights: One number for each row, as an array or a column's name.
        scale: "response" or "link". By default the link, where the model has one, since on the response scale even a
            logistic regression shows interactions.
        output: The class or target, if the model has several. Of two classes, by default the second.
        categorical: More columns to treat as unordered levels, such as integer codes.
        max_rows: The size of the sample of rows, up to 10,000. The work grows with its square.
        method: "auto" reads the model where it can, "predict" only calls it, and "exact" insists on reading it.
        seed: Decides every random sample, so that the same call gives the same result.
        progress: Whether to show a progress bar. By default, on a terminal or in a notebook.

    Returns:
        H² for the whole model, for each feature and for each pair.

    Examples:
        >>> import pandas, paribus
        >>> X = pandas.DataFrame({"a": [-1, -1, 1, 1], "b": [-1, 1, -1, 1], "c": [0, 1, 2, 3]})
        >>> found = paribus.interactions(lambda t: 3 * t["a"] * t["b"] + t["c"], X)
        >>> round(found.strength["a", "b"], 6), round(found.strength["a", "c"], 6)
        (3.0, 0.0)
    """
    options = Options(50, weights, None, scale, output, categorical, max_rows, method, seed, progress)
    study = Study(model, X, features, options)
    predictor = study.model_set.only("interactions")
    if study.n_rows > MOST_ROWS:
        raise InputError(
            f"The work of `interactions` grows with the square of the rows, so its limit is {MOST_ROWS:,}; "
            f"got {study.n_rows:,}. Lower `max_rows`."
        )
    measure = _Measure(study, predictor)
    asked = [name for name in dict.fromkeys(itertools.chain(*study.entries)) if measure.can_vary(name)]
    singles = [entry[0] for entry in study.entries if len(entry) == 1 and entry[0] in asked]
    total, overall = measure.one_at_a_time(list(dict.fromkeys([*asked, *measure.inputs])))
    leading = sorted(singles, key=lambda name: -overall[name])[: _SCREENED_FEATURES if measure.is_slow else None]
    named = [entry for entry in study.entries if len(entry) == 2]
    pairs = _distinct([*named, *itertools.combinations([name for name in singles if name in leading], 2)])
    left_out = _distinct([*pairs, *itertools.combinations(singles, 2)])[len(pairs) :]
    found = sorted(measure.in_pairs(pairs), key=lambda pair: -pair.strength)
    ranked = tuple(sorted(((name, overall[name]) for name in asked), key=lambda item: -item[1]))
    meta = study.metadata([", ".join(measure.methods)], [1])[0]
    bent_by = measure.bent_by if total else None
    return Interactions(InteractionsData(meta, predictor.scale, total, ranked, tuple(found), tuple(left_out), bent_by))


def _distinct(pairs: Sequence[Entry]) -> list[tuple[Name, Name]]:
    first: dict[frozenset[Name], tuple[Name, Name]] = {}
    for a, b in pairs:
        first.setdefault(frozenset((a, b)), (a, b))
    return list(first.values())


def _bent_by(predictor: Predictor, predictions: Floats) -> Literal["link", "unknown link"] | None:
    """Whether a link, known or not, may create interactions on this scale. Probabilities always have one."""
    link = predictor.adapter.link
    if predictor.scale == "link":
        return None
    if link not in (None, IDENTITY):
        return "link"
    may_be_probability = link is None and predictions.min() >= 0 and predictions.max() <= 1
    return "unknown link" if predictor.adapter.gives == "probability" or may_be_probability else None


class _Measure:
    """Computes H² on one sample of rows. `one_at_a_time` comes first, since `in_pairs` uses its curves."""

    def __init__(self, study: Study, predictor: Predictor) -> None:
        self._study, self._predictor = study, predictor
        self._rows: Block = study.sample().rows
        self._shares = self._rows.row_weights / self._rows.row_weights.sum()
        self._own: dict[Name, tuple[Axis, Ints]] = {}
        self._curves: dict[Name, Floats] = {}
        self.methods: dict[str, None] = {}
        predictions = predict_rows(predictor, self._rows.table)
        if predictions.shape[1] > 1:
            raise InputError(
                f"`interactions` explains one output, and the model has {predictions.shape[1]}. Pass `output`."
            )
        self.bent_by = _bent_by(predictor, predictions)
        self._rounding = float(predictor.spread_and_rounding(self._rows.table, self._shares)[1][0])
        # An offset column is a term of its own, and no part of what the features explain.
        is_own_term = predictor.offset is not None and predictor.offset not in predictor.derived
        offsets = predictor.offsets(self._rows.table) if is_own_term and predictor.is_additive else None
        self._offsets = np.zeros(len(self._rows)) if offsets is None else predictor.finish(offsets[:, None])[:, 0]
        self._predictions = self._centred(predictions[:, 0] - self._offsets)
        others = [predictor.offset] if is_own_term and offsets is None else []
        self.inputs = [name for name in [*predictor.features, *others] if self.can_vary(name, quietly=True)]

    def can_vary(self, name: Name, quietly: bool = False) -> bool:
        try:
            if name not in self._own:
                self._own[name] = own_axis(name, self._rows.table.column(name))
        except UnusableColumnError as error:
            if not quietly and not self._study.asked_for_all:
                raise
            if not quietly:
                warn(Text("Skipped a column. {problem}").format(problem=error.text))
        return name in self._own

    def one_at_a_time(self, names: Sequence[Name]) -> tuple[float, dict[Name, float]]:
        """The total H², and each feature's against all the others."""
        sweeps = [Sweep((self._own[name][0],)) for name in names]
        (engine,) = self._study.engines(sweeps)
        self.methods[engine.name], self.is_slow = None, not engine.is_quick
        own = [self._own[name][1] for name in names]
        masses = [np.bincount(at, self._shares, sweep.n_cells) for at, sweep in zip(own, sweeps, strict=True)]
        curves = [np.zeros(sweep.n_cells) for sweep in sweeps]
        others = np.empty((len(names), len(self._rows)))
        start = 0
        with self._study.progress(Text("Interactions of each feature")) as bar:
            for chunk, values in in_chunks(engine, self._rows):
                rows = slice(start, start + len(chunk))
                start = rows.stop
                for j, one in enumerate(values):
                    curves[j] += self._shares[rows] @ one[..., 0]
                    others[j, rows] = one[..., 0] @ masses[j]  # the dependence on all features but this one
                bar.advance(len(chunk))
        self._curves = {name: self._centred(curve[at]) for name, curve, at in zip(names, curves, own, strict=True)}
        overall = {
            name: self._share(
                self._predictions - self._curves[name] - self._centred(rest - self._offsets), self._predictions
            )
            for name, rest in zip(names, others, strict=True)
        }
        return self._share(self._predictions - sum(self._curves.values()), self._predictions), overall

    def in_pairs(self, pairs: Sequence[tuple[Name, Name]]) -> list[Pair]:
        if not pairs:
            return []
        sweeps, cell_of = [], []
        for pair in pairs:
            axes, positions = zip(*(self._own[name] for name in pair), strict=True)
            _, first, inverse = np.unique(
                positions[0] * axes[1].size + positions[1], return_index=True, return_inverse=True
            )
            rows = np.sort(first)  # in the rows' order, pairs that share a feature can share the engine's work
            sweeps.append(Sweep(axes, tuple(at[rows] for at in positions)))
            cell_of.append(np.searchsorted(rows, first)[inverse])
        (engine,) = self._study.engines(sweeps)
        self.methods[engine.name] = None
        with self._study.progress(Text("Interactions of pairs")) as bar:
            means = engine.sums(self._rows.table, self._shares, bar.advance)
        found = []
        for pair, mean, cells in zip(pairs, means, cell_of, strict=True):
            joint = self._centred(mean[cells, 0])
            excess = joint - self._curves[pair[0]] - self._curves[pair[1]]
            found.append(Pair(pair, self._share(excess, joint), self._size(excess)))
        return found

    def _centred(self, values: Floats) -> Floats:
        return np.asarray(values - self._shares @ values)

    def _size(self, values: Floats) -> float:
        """The root mean square, or 0 where that is only rounding."""
        size = float(np.sqrt(self._shares @ values**2))
        return size if size > self._rounding else 0.0

    def _share(self, part: Floats, whole: Floats) -> float:
        return (self._size(part) / self._size(whole)) ** 2 if self._size(whole) else 0.0
