"""Partial dependence under a known distribution."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from paribus._analyses.averages import Average, assemble, check_individual_size, row_by_row
from paribus._analyses.grid_builder import GridBuilder
from paribus._analyses.model_set import ModelSet
from paribus._analyses.options import Entry, Options
from paribus._analyses.tails import Tails, default_tails, narrowed, trying_tails, widened
from paribus._data.axis import Sweep
from paribus._data.distribution import Distribution
from paribus._data.excerpt import Excerpt
from paribus._data.known_rows import KnownRows
from paribus._data.nodes import REPLICATES, Nodes
from paribus._data.population import PROBE_ROWS
from paribus._engines.protocol import Engine, unwatched
from paribus._errors import InputError, listing, warn
from paribus._models.model import dummies_of
from paribus._progress import Progress
from paribus._results.effect_data import EffectData
from paribus._text import Text
from paribus._types import Floats, Name

_POINTS = (1024, 4096, 16384)  # Sobol points in a replicate, tried in turn until the error is small enough
_SMALL_ENOUGH = 1e-4  # of the curve's size
_MOST_PREDICTIONS = 50_000_000  # no finer rule is tried beyond this; `stderr` shows the precision reached
_MOST_DRAWN = 100_000_000  # numbers in a sample
_MIXED_ROWS = 10_000


def expected_effects(
    model: Any, X: Distribution, features: Any, options: Options, n_kept: int | None
) -> list[EffectData]:
    if options.weights is not None:
        raise InputError("A Distribution carries its own weights, as probabilities. Leave out `weights`.")
    if n_kept is None and options.max_rows is None:
        raise InputError("A Distribution has no rows of its own. Say how many to draw, as in individual=100.")
    expectation = _Expectation(model, X, features, options, n_kept)
    sweeps, effects = expectation.sweeps, []
    with Progress(Text("Partial dependence"), len(sweeps), options.progress) as progress:
        for sweep in sweeps:
            effects += trying_tails(expectation.effects, [sweep], default_tails([sweep], expectation.grid_builder))
            progress.advance(1)
    return effects


class _Expectation:
    def __init__(self, model: Any, X: Distribution, features: Any, options: Options, n_kept: int | None) -> None:
        self.known = KnownRows(X._laws, options.given_grids, options.categorical_names, options.by, dummies_of(model))
        self._typical = self.known.draw(512, (options.seed, 1))
        self.probe = self._typical.table.slice(0, PROBE_ROWS)
        self.model_set = ModelSet(model, self._typical.table, options)
        entries = self.model_set.entries(features)
        _check_lawless(self.known, self.model_set, entries)
        self._examine([name for entry in entries for name in entry])
        self.grid_builder = GridBuilder(self.known.tally, self.model_set, self.probe, options)
        self.sweeps = self.grid_builder.sweeps(entries, features is None)
        if self.model_set.mixes_rows:  # such a model needs a real table, so rows are drawn in place of nodes
            options = replace(options, max_rows=options.max_rows or max(n_kept or 0, _MIXED_ROWS))
        self._options, n_drawn = options, options.max_rows or n_kept or 0
        self._check_size(n_drawn, n_drawn if n_kept is None else min(n_kept, n_drawn))
        self._sample = self.known.draw(n_drawn, (options.seed, 0))
        if self.model_set.mixes_rows:
            self._sample = replace(self._sample, table=Excerpt(self._sample.table))
        self._kept = None if n_kept == 0 else np.arange(len(self._sample))[:n_kept]

    def _examine(self, varied: Sequence[Name]) -> None:
        self.model_set.examine(
            self.probe, lambda: [self._typical.table.slice(PROBE_ROWS, 2 * PROBE_ROWS), self._typical.table], varied
        )
        if any(one.behaviour.reads_index and one.behaviour.warning is None for one in self.model_set.predictors):
            raise InputError(
                "The model looks rows up by their index, and a Distribution has no rows of its own. "
                "Make what it looks up a column, and give that an entry."
            )

    def _check_size(self, n_drawn: int, n_kept: int) -> None:
        check_individual_size(n_kept * len(self.known.groups) * sum(sweep.n_cells for sweep in self.sweeps))
        if (count := n_drawn * len(self.probe.names)) > _MOST_DRAWN:
            raise InputError(
                f"{n_drawn:,} rows would take {count:,} numbers, past the limit of {_MOST_DRAWN:,} that are drawn "
                "from a Distribution. Lower `max_rows` or `individual`."
            )

    def effects(self, sweeps: Sequence[Sweep], tails: Tails) -> list[EffectData]:
        """The one sweep's effect, with the tails that its verdict needs."""
        (sweep,) = sweeps
        if sweep not in tails:
            return [self._effect(sweep, slice(None))]
        bulk = tails[sweep].bulk
        effect = narrowed(self._effect(widened(sweep, tails), slice(bulk[0], bulk[-1] + 1)), tails[sweep])
        groups = [self.known.groups.index(meta.series.group) for meta in effect.metadata]
        return [replace(effect, mass=self.known.mass(Sweep(effect.axes))[groups].T)]

    def _effect(self, sweep: Sweep, bulk: slice) -> EffectData:
        rules = [Nodes(laws, sweep.names) for laws in self.known.laws_by_group]
        n_rows = self._options.max_rows or sum(rule.n_rows(_POINTS[0]) for rule in rules)
        engines = self.model_set.engines([sweep], self.probe, n_rows)
        averages, counts = zip(*(self._average(engine, rules, bulk) for engine in engines), strict=True)
        widths, methods = [one.mean.shape[-1] for one in averages], [engine.name for engine in engines]
        metadata = self.model_set.metadata(
            methods, widths, dict(zip(self.known.groups, counts[0], strict=True)), self._typical
        )
        metadata = tuple(replace(meta, weight=1.0) for meta in metadata)  # so that weights are probabilities
        effect = assemble(
            self.model_set, sweep, metadata, averages, self.known.mass(sweep), self.grid_builder.notes(sweep)
        )
        return replace(effect, by=self._options.by, rows=self._kept)

    def _average(self, engine: Engine, rules: Sequence[Nodes], bulk: slice) -> tuple[Average, Sequence[int]]:
        """The average, and each group's number of rows."""
        seed, is_sampled, individual = self._options.seed, self._options.max_rows is not None, None
        if is_sampled or self._kept is not None:
            unseen = np.full(len(rules), float(is_sampled))
            (drawn,) = row_by_row(engine, self._sample, unseen, self._kept, unwatched, seed)
            if is_sampled:
                return drawn, np.bincount(self._sample.row_groups).tolist()
            individual = drawn.individual
        means, noises, counts = zip(*(_integrate(engine, rule, seed, bulk) for rule in rules), strict=True)
        noise = None if all(rule.is_exact for rule in rules) else np.stack(noises, axis=1)
        return Average(np.stack(means), noise, individual), counts


def _integrate(engine: Engine, rule: Nodes, seed: int, bulk: slice) -> tuple[Floats, Floats, int]:
    """Integrate until the cells of the `bulk` are precise. Returns the mean, its noise and the rows used."""
    for points in _POINTS:
        blocks = rule.replicates(points, seed)
        means = np.array([engine.sums(b.table, b.weights)[0] / math.fsum(b.row_weights) for b in blocks])
        mean = means.mean(axis=0)
        noise = np.zeros((REPLICATES + 1, *mean.shape))
        noise[:-1] = (means - mean) / math.sqrt(REPLICATES * (REPLICATES - 1))
        if not rule.is_exact:  # allow for rounding, and for a tail that was truncated
            noise[-1] = 1e-13 * np.maximum(np.abs(mean), np.abs(mean[bulk]).max(axis=0))
        is_good = (np.sqrt((noise**2).sum(axis=0))[bulk] <= _SMALL_ENOUGH * np.abs(mean[bulk]).max(axis=0)).all()
        if is_good or 4 * rule.n_rows(points) * len(mean) > _MOST_PREDICTIONS:
            break
    return mean, noise, rule.n_rows(points)


def _check_lawless(known: KnownRows, model_set: ModelSet, entries: Sequence[Entry]) -> None:
    """Check the features that have a grid but no entry in the distribution, and warn where that affects others."""
    has_no_names = any(one.adapter.names is None and one.adapter.width for one in model_set.predictors)
    if has_no_names and not all(isinstance(name, int) for name in known.lawless):
        raise InputError(
            f"The model takes its columns by position, so the place of {listing(known.lawless)} is unknown. "
            "Give every column an entry in the Distribution, in the model's order."
        )
    for name in known.lawless:
        if len(known.tally(name).values) > 1 and any(name not in entry for entry in entries):
            warn(f"{name!r} has no entry in the Distribution, so other features' curves average evenly over its grid.")
