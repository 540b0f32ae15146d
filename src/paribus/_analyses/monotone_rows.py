"""`check_monotone` over the rows of X: checks that each row's own curve moves one way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from paribus._analyses.averages import in_chunks
from paribus._analyses.options import MOST_POINTS
from paribus._analyses.study import Study
from paribus._data.axis import Axis, Sweep, object_points
from paribus._data.block import Block, join_blocks
from paribus._data.grids import axis_at, default_axis, given_axis, levels_in_order, quantile_axis
from paribus._data.made_up import with_values
from paribus._data.table import Table, level_codes
from paribus._data.tally import Tally
from paribus._engines.choose import passes_guard
from paribus._engines.predict import PredictEngine
from paribus._engines.protocol import Advance, Engine
from paribus._engines.steps import step_points
from paribus._errors import InputError
from paribus._models.predictor import Predictor
from paribus._models.reading import read_structure
from paribus._models.structure import DeclinedError
from paribus._proofs import unproved
from paribus._proofs.trials import Allowance, Trials
from paribus._results.input_rows import InputRows
from paribus._results.monotonicity import ClaimData, Counterexample
from paribus._text import Either, Text
from paribus._types import Floats, Ints, Name

WORST_ROWS = 10
_POINTS = 100  # for a model whose steps aren't known: this many even points, and as many quantiles
# Limits of the check before a proof: on predictions compared, on rows, and on rows × steps.
_COMPARED, _ROWS_COMPARED, _MOST_VALUES = 2048, 128, 2**14

_GIVEN_GRID = Text("only the values of `grid` were tried")
_UNKNOWN_STEPS = Text("the model's steps are unknown: {reason}")
_SAMPLE = Text("only a sample of the rows was checked")
_INDIRECT = Text("the feature also acts through a derived column or the offset")
_INFINITE = Text("the column holds infinite values, which were not tried")
_UNSEEN_LEVELS = Text("levels that no row has were not tried")
_HIDDEN_STEPS = Text("its preprocessing or its splits may hide steps that were not tried")


def check_rows(
    study: Study, predictor: Predictor, signs: Mapping[Name, float], allowance: Allowance
) -> tuple[tuple[ClaimData, ...], str]:
    """The claims, and the engines that were used."""
    tried = {name: _values_to_try(study, predictor, name) for name in signs}
    checks = {
        name: _Check(study.engines([Sweep((axis,))])[0], signs[name], allowance) for name, (axis, _) in tried.items()
    }
    found, reasons = _scan(study, checks), {name: why_unproved for name, (_, why_unproved) in tried.items()}
    misread = {}
    for name, (axis, why_unproved) in tried.items():
        if why_unproved in (None, _HIDDEN_STEPS) and not _steps_hold(study, predictor, checks[name].engine, allowance):
            engine = PredictEngine(predictor, [Sweep((_with_values_between(study, axis),))])
            misread[name], reasons[name] = replace(checks[name], engine=engine), why_unproved or unproved.UNFAITHFUL
    if misread:
        checks, found = checks | misread, found | _scan(study, misread)
    claims = tuple(_claim(predictor, checks[name], found[name], reasons[name]) for name in signs)
    return claims, ", ".join(dict.fromkeys(check.engine.name for check in checks.values()))


def _scan(study: Study, checks: Mapping[Name, "_Check"]) -> dict[Name, "_Found"]:
    with study.progress(Text("Monotonicity"), len(checks)) as bar:
        parts = list(study.scan(partial(_check_block, list(checks.values())), bar))
    return dict(zip(checks, map(_merged, zip(*parts, strict=True)), strict=True))


def _steps_hold(study: Study, predictor: Predictor, engine: Engine, allowance: Allowance) -> bool:
    """Verify the steps: the model must match the engine at each step, and match a neighbouring step in between."""
    (steps,), rows, random = engine.sweeps[0].axes, study.typical.table, np.random.default_rng(study.options.seed)
    if isinstance(engine, PredictEngine) and _is_turned_down(predictor, engine.sweeps, study.rows.probe):
        return False
    rows = rows.take(random.permutation(len(rows))[: int(np.clip(_MOST_VALUES // steps.size, 1, _ROWS_COMPARED))])
    curves, axis = engine.row_values(rows)[0][..., 0], _with_values_between(study, steps)
    chosen, positions = random.integers(len(rows), size=_COMPARED), np.resize(random.permutation(axis.size), _COMPARED)
    given = Trials(predictor, rows, 1.0, allowance).predict(with_values(rows, chosen, [(axis, positions)]))
    before = steps.coordinates.searchsorted(axis.coordinates[positions], "right") - 1
    after = steps.coordinates.searchsorted(axis.coordinates[positions])
    gaps = [np.abs(curves[chosen, np.clip(own, 0, steps.size - 1)] - given) for own in (before, after)]
    # A wrapper's float64 results don't show that the trees inside it add in float32.
    is_rough = allowance.relative_rounding > 1e-9 or engine.name != "predict"
    return not (np.minimum(*gaps) > allowance.mismatch(given, float(np.ptp(curves)), is_rough)).any()


def _is_turned_down(predictor: Predictor, sweeps: Sequence[Sweep], probe: Table) -> bool:
    try:
        model = read_structure(predictor, probe)
    except DeclinedError:  # as with a derived column: the guard is never asked
        return False
    return not passes_guard(predictor, predictor, model, sweeps, probe)


def _with_values_between(study: Study, steps: Axis) -> Axis:
    """Add to the steps' points others that span the data, chosen without regard to the model's structure."""
    tally = replace(study.rows.tally(steps.name), missing=0.0)
    if not steps.is_numeric:
        return steps
    return replace(
        steps, points=np.union1d(steps.points, _spanning(steps.name, tally, _POINTS).astype(steps.points.dtype))
    )


def row_pair(predictor: Predictor, rows: Table, row: int, axis: Axis, start: int, end: int) -> Table:
    """Two copies of a row, set to the positions `start` and `end` of the axis, with the model's columns only."""
    return with_values(rows, np.array([row, row]), [(axis, np.array([start, end]))]).select(predictor.needs)


def _values_to_try(study: Study, predictor: Predictor, name: Name) -> tuple[Axis, Text | None]:
    """The values to try, in rising order and without missing, and the reason if trying them is no proof."""
    tally, options = replace(study.rows.tally(name), missing=0.0), study.options
    why_unproved: Text | None = _GIVEN_GRID
    if name in options.given_grids:
        points = given_axis(name, tally, options.given_grids[name]).points
        if len(points) > MOST_POINTS:
            raise InputError(
                Text("The grid of {name!r} has {count:,} points, past the limit of {most:,}. Use fewer.").format(
                    name=name, count=len(points), most=MOST_POINTS
                )
            )
        if tally.has_levels:
            level_codes(axis_at(name, tally, points), tally.values.tolist())  # refuses unknown levels
    elif isinstance(options.grid, str | Mapping):
        try:
            points, is_proof = step_points(predictor, study.rows.probe, name, tally)
            why_unproved = (
                None if is_proof and not tally.has_infinity else _why_steps_fall_short(predictor, name, tally)
            )
        except DeclinedError as reason:
            points, why_unproved = _spanning(name, tally, _POINTS), _UNKNOWN_STEPS.format(reason=reason.text)
    else:
        points = _spanning(name, tally, int(options.grid))
    rising = [level for level in tally.values if level in set(points)] if tally.has_levels else np.unique(points)
    if len(rising) < 2 and why_unproved is not None:
        raise InputError(
            Text("Monotonicity compares values of {name!r}, but there is only one to try.{way_out}").format(
                name=name, way_out=Either(" Give more in `grid`.", "")
            )
        )
    axis = axis_at(name, tally, np.asarray(rising, points.dtype), "number" if points.dtype.kind == "f" else None)
    return axis, why_unproved if study.draw is None else _SAMPLE


def _why_steps_fall_short(predictor: Predictor, name: Name, tally: Tally) -> Text:
    if name in predictor.derived_from or name == predictor.offset:
        return _INDIRECT
    if tally.has_infinity:
        return _INFINITE
    return _UNSEEN_LEVELS if tally.has_levels else _HIDDEN_STEPS


def _spanning(name: Name, tally: Tally, size: int) -> Any:
    if tally.has_levels:
        return levels_in_order(tally, None)
    return np.concatenate([rule(name, tally, size).points for rule in (default_axis, quantile_axis)])


@dataclass(frozen=True)
class _Check:
    engine: Engine
    sign: float
    allowance: Allowance

    def worst_falls(self, curves: Floats) -> Floats:
        """Each curve's largest move the wrong way; 0 where that is allowed."""
        falls = _falls(self.sign * curves).max(axis=-1)
        allowed = self.allowance.tolerance + self.allowance.rounding(np.abs(curves).max(axis=-1))
        return np.where(falls > allowed, falls, 0)


@dataclass(frozen=True)
class _Found:
    """What a check found in some rows."""

    total: Floats  # the weighted sum of the rows' curves
    weight: float
    violating: Ints
    worst: Block  # a few rows, worst first
    falls: Floats  # the largest fall of each of those


def _falls(curves: Floats) -> Floats:
    """For each row and point, how far the curve is below its highest earlier value."""
    return np.asarray(np.maximum.accumulate(curves, axis=-1) - curves)


def _check_block(checks: Sequence[_Check], block: Block, advance: Advance) -> list[_Found]:
    results = []
    for check in checks:
        total, falls = np.zeros(check.engine.sweeps[0].n_cells), []
        for chunk, (values,) in in_chunks(check.engine, block):
            total += np.einsum("r,rc->c", chunk.row_weights, values[..., 0])
            falls.append(check.worst_falls(values[..., 0]))
            advance(len(chunk))
        fall = np.concatenate(falls)
        worst = np.argsort(-fall, kind="stable")[:WORST_ROWS]
        weight = float(block.row_weights.sum())
        results.append(_Found(total, weight, block.positions[fall > 0], block.take(worst), fall[worst]))
    return results


def _merged(parts: Sequence[_Found]) -> _Found:
    falls = np.concatenate([part.falls for part in parts])
    worst = np.argsort(-falls, kind="stable")[:WORST_ROWS]
    violating = np.unique(np.concatenate([part.violating for part in parts]))
    rows = join_blocks([part.worst for part in parts]).take(worst)
    total = np.sum([part.total for part in parts], axis=0)
    return _Found(total, sum(part.weight for part in parts), violating, rows, falls[worst])


def _claim(predictor: Predictor, check: _Check, found: _Found, why_unproved: Text | None) -> ClaimData:
    """Record a claim. Its counterexamples come from the model's own `predict`, whichever engine found them."""
    (sweep,), count = check.engine.sweeps, int((found.falls > 0).sum())
    rows, points, examples = found.worst.slice(0, count), object_points(sweep.axes[0]), []
    curves = (
        PredictEngine(predictor, [sweep]).row_values(rows.table)[0][..., 0] if count else np.zeros((0, len(points)))
    )
    for place, (row, curve) in enumerate(zip(rows.positions.tolist(), curves, strict=True)):
        end = int(_falls(check.sign * curve).argmax())
        start = end - int((check.sign * curve[: end + 1])[::-1].argmax())
        before, after = curve[[start, end]].tolist()
        inputs = InputRows.of(row_pair(predictor, rows.table, place, sweep.axes[0], start, end).native)
        examples.append(Counterexample(row, points[start], points[end], after - before, before, after, inputs))
    average = found.total / found.weight
    average_holds = not check.worst_falls(average)
    direction: Any = "increasing" if check.sign > 0 else "decreasing"
    found_out = (average, average_holds, found.violating, tuple(examples), curves)
    return ClaimData(
        sweep.axes[0], direction, *found_out, None if why_unproved is None else why_unproved.en, why_unproved
    )
