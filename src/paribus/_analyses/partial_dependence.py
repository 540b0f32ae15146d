"""Partial dependence (Friedman 2001): PD(v) = Σ_i w_i f(v, x_i) / Σ_i w_i.

Here x_i is row i's other features, w_i its weight, and v a value of one feature or of a pair.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from paribus._analyses.averages import (
    Average,
    add_up,
    assemble,
    cell_weights,
    check_individual_size,
    for_each_series,
    group_sums,
    row_by_row,
    tallied_weights,
    with_support,
)
from paribus._analyses.bands import with_bands, with_expected_bands
from paribus._analyses.expectation import expected_effects
from paribus._analyses.options import Options, check_count, check_level
from paribus._analyses.study import Study
from paribus._analyses.support import Supports
from paribus._analyses.tails import Tails, default_tails, narrowed, trying_tails, widened
from paribus._data.axis import Sweep
from paribus._data.block import Block
from paribus._data.distribution import Distribution
from paribus._engines.choose import Method
from paribus._engines.protocol import Advance, Engine, unwatched
from paribus._progress import Progress
from paribus._results.effect_data import EffectData
from paribus._results.effects import Effects
from paribus._text import Text
from paribus._types import Floats, Ints, Scale


def partial_dependence(
    model: Any,
    X: Any,
    features: Any = None,
    *,
    grid: Any = 50,
    weights: Any = None,
    by: Any = None,
    individual: bool | int = False,
    scale: Scale = "response",
    output: Any = None,
    categorical: Any = None,
    max_rows: int | None = None,
    method: Method = "auto",
    seed: int = 0,
    progress: bool | None = None,
    level: float | None = None,
) -> Effects:
    """The model's average prediction as each feature, or pair of features, runs over a grid.

    At each value of the grid, every row gets that value and keeps its others, and the predictions are averaged.

    Args:
        model: A fitted model, a function of a table, a `Model`, or a dict of them to compare.
        X: The rows to average over: a table, an array, the path of Parquet files, or a `Distribution`. It is never
            changed.
        features: A name, a pair (a tuple), or a list of them. By default, every input of the model. The columns of an
            array go by position.
        grid: The most points for a numeric feature (for a pair, at most 20 an axis); "splits" for one point in every
            step of a tree model; or `{feature: values}`, which are used as given.
        weights: One number for each row, as an array or a column's name.
        by: A column's name or an array. Each group of rows gets a curve of its own. Rows without a value make the group
            "(missing)".
        individual: True keeps each averaged row's own curve (ICE). A number keeps a sample of that many.
        scale: "response" for the prediction, probability or decision score. "link" for the model's additive value, such
            as the log-odds or the log; it is refused where none is known.
        output: What to explain: a class label, a target's position, a time, or a column of the table that the model
            returns. By default all of them, or the second of two classes.
        categorical: More columns to treat as unordered levels, such as integer codes.
        max_rows: Average over a sample of this many rows, over all groups together. By default, every row counts.
        method: "auto" reads the model where it can, "predict" only calls it, and "exact" insists on reading it.
        seed: Decides every random sample, so that the same call gives the same result.
        progress: Whether to show a progress bar. By default, on a terminal or in a notebook.
        level: For a statsmodels result, fill `lower` and `upper` with a confidence band of this level, such as 0.95.

    Returns:
        A `Curve` for each feature and a `Surface` for each pair.

    Examples:
        >>> import paribus
        >>> aca = paribus.Distribution({"aca": {200: 0.1, 300: 0.2, 400: 0.4, 500: 0.2, 600: 0.1}})
        >>> odour = lambda t: t["NH3"] * (t["aca"] - 100)
        >>> paribus.partial_dependence(odour, aca, "NH3", grid={"NH3": [5]})["NH3"].values
        array([1500.])
    """
    options = Options(grid, weights, by, scale or "response", output, categorical, max_rows, method, seed, progress)
    if not isinstance(individual, bool | np.bool_):
        check_count("individual", individual, least=0)
    n_kept = None if isinstance(individual, bool | np.bool_) and individual else int(individual)
    level = None if level is None else check_level(level)
    if isinstance(X, Distribution):
        effects = expected_effects(model, X, features, options, n_kept)
        return Effects(effects if level is None else with_expected_bands(effects, model, X, options, level))
    study = Study(model, X, features, options)
    sweeps = study.grid_builder.sweeps(study.entries, skip=study.asked_for_all)
    effects = effects_of(study, sweeps, n_kept)
    return Effects(effects if level is None else with_bands(effects, study, level))


def effects_of(
    study: Study, sweeps: Sequence[Sweep], n_kept: int | None = 0, saved: Tails | None = None
) -> list[EffectData]:
    """The partial dependence over each sweep. `n_kept` is the number of ICE curves wanted; None for all.

    A curve on a default grid is evaluated in its tails too, and keeps those that change its verdict.
    `saved` has the tails of other grids.
    """
    n_kept = study.n_rows if n_kept is None else min(n_kept, study.n_rows)
    check_individual_size(n_kept * len(study.rows.groups) * sum(sweep.n_cells for sweep in sweeps))
    tails = {**default_tails(sweeps, study.grid_builder), **(saved or {})}
    return trying_tails(partial(_evaluate, study, n_kept), sweeps, tails)


def _evaluate(study: Study, n_kept: int, sweeps: Sequence[Sweep], tails: Tails) -> list[EffectData]:
    """Average the predictions over the sweeps and their tails, drop the tails that don't matter, and add support."""
    # A sweep's mass is the weight of the rows nearest each of its cells. Most are known from the first pass.
    engines = study.engines([widened(sweep, tails) for sweep in sweeps])
    masses = _tallied_masses(study, sweeps)
    to_weigh = [sweep for sweep in sweeps if sweep not in masses]
    with study.progress(Text("Partial dependence"), len(engines)) as progress:
        # Sums stream. A sample's standard error, or an ICE curve for every row, needs each row's own values.
        average = _from_sums if study.draw is None and n_kept < study.n_rows else _from_rows
        averages, weights, rows = average(study, engines, to_weigh, n_kept, progress)
    masses.update(zip(to_weigh, weights, strict=True))
    widths = [one[0].mean.shape[-1] for one in averages]
    metadata, totals = study.metadata([engine.name for engine in engines], widths), study.rows.group_weights[:, None]
    found = []
    for sweep, *by_model in zip(sweeps, *averages, strict=True):
        tailed, mass = tails.get(sweep), masses[sweep] / totals
        if tailed is not None:
            mass = tailed.spread_out(mass)
        effect = assemble(study.model_set, widened(sweep, tails), metadata, by_model, mass, study.notes(sweep))
        if tailed is not None:
            effect = narrowed(effect, tailed)
        is_same_grid = tailed is None or np.array_equal(effect.axes[0].points, sweep.axes[0].points)
        found.append((sweep if is_same_grid else Sweep(effect.axes), effect))
    masses |= _masses_of(study, [sweep for sweep, _ in found if sweep not in masses])
    supports, effects = Supports(study), []
    for sweep, effect in found:
        unsupported, partners = supports.of(sweep, masses[sweep])
        mass = for_each_series(masses[sweep] / totals, widths, sweep.shape)
        effect = replace(effect, mass=mass, by=study.rows.by, rows=rows, partners=partners)
        effects.append(with_support(effect, unsupported))
    return effects


def _masses_of(study: Study, sweeps: Sequence[Sweep]) -> dict[Sweep, Floats]:
    """Each sweep's mass. The rows are read again for those that the first pass can't give."""
    masses = _tallied_masses(study, sweeps)
    if rest := [sweep for sweep in sweeps if sweep not in masses]:
        parts = study.rows.scan(partial(cell_weights, rest, len(study.rows.groups)))
        masses.update(zip(rest, add_up(weights for weights, _ in parts), strict=True))
    return masses


def _tallied_masses(study: Study, sweeps: Sequence[Sweep]) -> dict[Sweep, Floats]:
    """The masses that follow from the first pass's tallies: those of single features, without groups."""
    curves = [sweep for sweep in sweeps if len(sweep.axes) == len(study.rows.groups) == 1]
    found = {sweep: tallied_weights(sweep.axes[0], study.rows.tally(sweep.names[0])) for sweep in curves}
    return {sweep: weights for sweep, weights in found.items() if weights is not None}


class _Averages(NamedTuple):
    averages: list[list[Average]]  # by model and sweep
    weights: list[Floats]  # by sweep that was to be weighed
    kept: Ints | None  # the rows whose own curves are among the averages


class _Sums(NamedTuple):
    weights: list[Floats]  # by sweep that was to be weighed
    predictions: list[list[Floats]]  # by model and sweep


def _sums(engines: Sequence[Engine], to_weigh: Sequence[Sweep], n_groups: int, block: Block, advance: Advance) -> _Sums:
    weights = cell_weights(to_weigh, n_groups, block)
    return _Sums(weights, [group_sums(engine, n_groups, block, advance) for engine in engines])


def _from_sums(
    study: Study, engines: Sequence[Engine], to_weigh: Sequence[Sweep], n_kept: int, progress: Progress
) -> _Averages:
    """Add up the engines' sums over all rows, part by part. ICE curves come from a sample of `n_kept` rows."""
    n_groups = len(study.rows.groups)
    job = partial(_sums, engines, to_weigh, n_groups)
    kept, sums = study.sum_and_keep(job, progress, n_kept) if n_kept else (None, add_up(study.scan(job, progress)))
    averages = [[Average(one / study.rows.group_weights[:, None, None]) for one in model] for model in sums.predictions]
    if kept is None:
        return _Averages(averages, sums.weights, None)
    for engine, model in zip(engines, averages, strict=True):
        own = row_by_row(engine, kept, np.zeros(n_groups), np.arange(n_kept), unwatched, 0)
        model[:] = [replace(whole, individual=part.individual) for whole, part in zip(model, own, strict=True)]
    return _Averages(averages, sums.weights, kept.positions)


def _from_rows(
    study: Study, engines: Sequence[Engine], to_weigh: Sequence[Sweep], n_kept: int, progress: Progress
) -> _Averages:
    """Average each row's own values, for rows that are held in memory."""
    seed = study.options.seed
    sample, masses = study.sample(partial(cell_weights, to_weigh, len(study.rows.groups)))
    kept = np.sort(np.random.default_rng([seed, 2]).choice(len(sample), n_kept, replace=False)) if n_kept else None
    averages = [row_by_row(engine, sample, study.unseen, kept, progress.advance, seed) for engine in engines]
    return _Averages(averages, masses, None if kept is None else sample.positions[kept])
