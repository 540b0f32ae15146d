"""`regions`: a few plain rules within which a feature's effect is alike, and a curve for each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from paribus._analyses.averages import Average, assemble, in_chunks
from paribus._analyses.options import Options, check_count
from paribus._analyses.region_search import Leaf, RegionSearch
from paribus._analyses.study import Study
from paribus._analyses.tails import NOT_SEEN, Tails, default_tails, needed_points, unless_refused, widened
from paribus._data.axis import Sweep
from paribus._data.block import Block
from paribus._data.tails import TailedAxis
from paribus._engines.choose import Method
from paribus._engines.protocol import Advance, Engine
from paribus._errors import InputError
from paribus._models.links import apply_link
from paribus._models.predictor import Predictor
from paribus._results.effect_data import EffectData, feature_title
from paribus._results.regions import PartitionData, RegionData, Regions, rule_in_words
from paribus._results.series import SeriesMetadata
from paribus._text import Text
from paribus._types import Floats, Ints, Scale

MOST_DEPTH = 5
MOST_POINTS = 1_000  # the search works on a square matrix of them
_RUNS = 10  # people try other depths and features, which repays loading compiled kernels for a small table
_VALUES_AT_ONCE = 2**24
_SUREST = 0.01  # how near to 0 or 1 a share of votes may come on the log-odds scale


def regions(
    model: Any,
    X: Any,
    features: Any = None,
    depth: int = 2,
    *,
    grid: Any = 50,
    weights: Any = None,
    scale: Scale = "response",
    output: Any = None,
    categorical: Any = None,
    max_rows: int | None = 100_000,
    method: Method = "auto",
    seed: int = 0,
    progress: bool | None = None,
) -> Regions:
    """For each feature, rules on the other features that split the rows into regions with different curves.

    Rules are looked for on the link scale where the model has one, so that the bend of a probability is not taken for
    an interaction.

    Args:
        model: A fitted model, a function of a table, or a `Model`.
        X: The rows to average over: a table, an array, or the path of Parquet files.
        features: A name, or a list of names. By default, every input of the model.
        depth: The most conditions in a rule, up to 5.
        grid: The most points for a numeric feature; "splits" for one in every step of a tree model; or `{feature:
            values}`.
        weights: One number for each row, as an array or a column's name.
        scale: Of the curves: "response" for what the model predicts, or "link" for its additive value.
        output: The class or target to explain. By default all of them, or the second of two classes.
        categorical: More columns to treat as unordered levels, such as integer codes.
        max_rows: Search a sample of this many rows.
        method: "auto" reads the model where it can, "predict" only calls it, and "exact" insists on reading it.
        seed: Decides every random sample, so that the same call gives the same result.
        progress: Whether to show a progress bar. By default, on a terminal or in a notebook.

    Returns:
        A `Partition` for each feature: its regions, each with a rule and a curve.

    Examples:
        >>> import pandas, paribus
        >>> X = pandas.DataFrame({"hour": list(range(24)) * 2, "workday": ["NO"] * 24 + ["YES"] * 24})
        >>> rentals = lambda t: t["hour"].where(t["workday"] == "YES", -t["hour"])
        >>> [(region.rule, region.curve.verdict.direction) for region in paribus.regions(rentals, X)["hour"]]
        [('workday = NO', 'decreasing'), ('workday = YES', 'increasing')]
    """
    check_count("depth", depth, least=0, most=MOST_DEPTH)
    options = Options(grid, weights, None, scale or "response", output, categorical, max_rows, method, seed, progress)
    return Regions(partitions_of(model, X, features, options, depth, _RUNS))


def partitions_of(
    model: Any, X: Any, features: Any, options: Options, depth: int, runs: int = 1
) -> list[PartitionData]:
    """Find each feature's regions. Engines are chosen as if the work were to be done `runs` times."""

    def study_on(scale: Scale | None) -> Study:
        return Study(model, X, features, replace(options, scale=scale), keep_weightless=True, single="regions")

    def engine_for(study: Study, batch: Sequence[Sweep]) -> Engine:
        return study.model_set.engines(batch, study.rows.probe, runs * study.n_rows)[0]

    on_link = study_on(None)
    predictor = on_link.model_set.only("regions")
    study = on_link if predictor.scale == options.scale else study_on(options.scale)
    sweeps, rows = study.grid_builder.sweeps(study.entries, study.asked_for_all), study.sample().rows
    if long := [sweep for sweep in sweeps if len(sweep.axes[0].points) > MOST_POINTS]:
        raise InputError(
            Text(
                "The grid of {name!r} has {count:,} points, past the limit of {most:,} for regions. Use fewer."
            ).format(name=long[0].names[0], count=len(long[0].axes[0].points), most=MOST_POINTS)
        )
    search, partitions = RegionSearch(rows, predictor.features, options.categorical_names), []
    metadata: tuple[SeriesMetadata, ...] = ()
    batches = _batches(sweeps, len(rows))

    def evaluate(batch: Sequence[Sweep], tails: Tails) -> list[tuple[Sweep, Floats, Floats]]:
        """Each grid, with the tails that its average curve needs, and the rows' curves on both scales."""
        nonlocal metadata
        wide = [widened(sweep, tails) for sweep in batch]
        engine = engine_for(study, wide)
        shown = _curves(engine, rows, bar.advance)
        searched = shown if study is on_link else _curves(engine_for(on_link, wide), rows, bar.advance)
        metadata = metadata or study.metadata([engine.name], [shown[0].shape[-1]])
        return [
            _narrowed(study, metadata, rows, tails[sweep], curves, additive)
            if sweep in tails
            else (sweep, curves, additive)
            for sweep, curves, additive in zip(batch, shown, searched, strict=True)
        ]

    with study.progress(Text("Regions"), len(batches) * len({study, on_link})) as bar:
        for batch in batches:
            found_tails = default_tails(batch, study.grid_builder)
            evaluated = unless_refused(evaluate, batch, found_tails) if found_tails else []
            for original, (sweep, curves, additive) in zip(batch, evaluated or evaluate(batch, {}), strict=True):
                (axis,) = sweep.axes
                places = axis.locate(rows.table.column(axis.name))
                mass = mass_at(places, rows.row_weights, axis.size)
                shares = mass / mass.sum() if mass.any() else np.full(axis.size, 1 / axis.size)
                found = [search.leaves(axis.name, one, shares, depth) for one in _scales(predictor, additive)]
                leaves, explained, scatter = min(found, key=lambda one: (len(one.leaves), one.scatter))
                weighed, notes = zip(leaves, search.weights_within(leaves), strict=True), study.notes(original)
                if original in found_tails and not evaluated:
                    notes = [*notes, NOT_SEEN.format(name=feature_title(axis.name))]
                own = tuple(_region(study, sweep, notes, metadata, rows, curves, places, *one) for one in weighed)
                partitions.append(PartitionData(own, explained, scatter, study.n_rows, study.rows.n_rows))
    return partitions


def _narrowed(
    study: Study,
    metadata: tuple[SeriesMetadata, ...],
    rows: Block,
    tailed: TailedAxis,
    curves: Floats,
    additive: Floats,
) -> tuple[Sweep, Floats, Floats]:
    axis, weights = tailed.axis, rows.row_weights
    mean = Average(np.einsum("r,rck->ck", weights / weights.sum(), curves)[None])
    mass = mass_at(axis.locate(rows.table.column(axis.name)), weights, axis.size)
    points = needed_points(assemble(study.model_set, Sweep((axis,)), metadata, [mean], mass[None], ()), tailed)
    kept = np.append(points, np.arange(len(axis.points), axis.size))
    shown = curves.take(kept, axis=1)
    searched = shown if additive is curves else additive.take(kept, axis=1)
    return Sweep((replace(axis, points=axis.points[points]),)), shown, searched


def _batches(sweeps: Sequence[Sweep], n_rows: int) -> list[Sequence[Sweep]]:
    size = max(_VALUES_AT_ONCE // (n_rows * max(sweep.n_cells for sweep in sweeps)), 1)
    return [sweeps[start : start + size] for start in range(0, len(sweeps), size)]


def _curves(engine: Engine, rows: Block, advance: Advance) -> list[Floats]:
    """For each sweep, every row's own curve."""
    if engine.is_quick:  # too quick to be worth watching
        advance(len(rows))
        return engine.row_values(rows.table)
    curves: list[Floats] = []
    start = 0
    for chunk, values in in_chunks(engine, rows):
        curves = curves or [np.empty((len(rows), *one.shape[1:])) for one in values]
        for whole, part in zip(curves, values, strict=True):
            whole[start : start + len(chunk)] = part
        start += len(chunk)
        advance(len(chunk))
    return curves


def _scales(predictor: Predictor, curves: Floats) -> Iterator[Floats]:
    """Yield the curves, and also their log-odds if they may be probabilities of a model with no known link."""
    yield curves
    if predictor.adapter.link is not None or curves.min() < 0 or curves.max() > 1:
        return
    shares = curves if 0 < curves.min() <= curves.max() < 1 else curves.clip(_SUREST, 1 - _SUREST)
    if curves.shape[-1] > 2 and np.allclose(curves[0].sum(axis=-1), 1):
        yield np.log(shares) - np.log(shares).mean(axis=-1, keepdims=True)
    else:
        yield apply_link("logit", shares)


def mass_at(places: Ints, weights: Floats, n_cells: int) -> Floats:
    return np.asarray(np.bincount(places + 1, weights, n_cells + 1)[1:] / weights.sum())


def _region(
    study: Study,
    sweep: Sweep,
    notes: Sequence[Text],
    metadata: Sequence[SeriesMetadata],
    rows: Block,
    curves: Floats,
    places: Ints,
    leaf: Leaf,
    weights: Floats,
) -> RegionData:
    """Record one region. `weights` are shares of all rows' weight, and 0 outside the region."""
    mean = np.einsum("r,rck->ck", weights / weights.sum(), curves)  # unlike BLAS, it keeps a flat curve exactly flat
    noise = _noise(curves[leaf.rows] - mean, float(study.unseen[0]))[:, None] if study.unseen[0] else None
    mass = mass_at(places, weights, sweep.n_cells)
    weight = float(study.rows.group_weights.sum() * weights.sum())
    metadata = tuple(replace(meta, n_rows=len(leaf.rows), weight=weight) for meta in metadata)
    effect = assemble(study.model_set, sweep, metadata, [Average(mean[None], noise)], mass[None], notes)
    if leaf.conditions:
        where = Text("For the rows where {rule}.")
        remarks = (*effect.remarks, where.format(rule=rule_in_words(leaf.conditions)))
        effect = replace(effect, unsupported=beyond_rows(effect, mass), remarks=remarks)
    positions = rows.positions[leaf.rows]  # in order; a sample by weight may repeat some
    return RegionData(leaf.conditions, positions[np.diff(positions, prepend=-1) > 0], float(weights.sum()), effect)


def _noise(offsets: Floats, unseen: float) -> Floats:
    """A factor of the covariance of a sample's mean curve."""
    flat = offsets.reshape(len(offsets), -1)
    sizes, directions = np.linalg.eigh(flat.T @ flat * unseen / (len(flat) * (len(flat) - 1)))
    return np.asarray((directions * np.sqrt(sizes.clip(0))).T.reshape(-1, *offsets.shape[1:]))


def beyond_rows(effect: EffectData, mass: Floats) -> Floats:
    """1 at the levels that none of a region's rows has, and outside the range of their numbers."""
    axis, is_held = effect.axes[0], mass > 0
    if axis.is_numeric and (held := axis.coordinates[is_held[: len(axis.points)]]).size:
        is_held[: len(axis.points)] = (axis.coordinates >= held.min()) & (axis.coordinates <= held.max())
    return np.asarray(~is_held, float)
