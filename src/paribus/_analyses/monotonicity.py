"""Whether every row's prediction moves one way as a feature rises."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from paribus._analyses.averages import in_chunks
from paribus._analyses.evidence import Hashes, fingerprints, versions
from paribus._analyses.options import Options, check_choice
from paribus._analyses.study import Study
from paribus._data.axis import Axis, Sweep, object_points
from paribus._data.block import Block, join_blocks
from paribus._data.grids import axis_at, default_axis, given_axis, levels_in_order, quantile_axis
from paribus._data.table import level_codes
from paribus._data.tally import Tally
from paribus._engines.choose import Method
from paribus._engines.predict import PredictEngine
from paribus._engines.protocol import Advance, Engine
from paribus._engines.steps import step_points
from paribus._errors import InputError, InputTypeError
from paribus._models.predictor import Predictor
from paribus._models.structure import DeclinedError
from paribus._results.monotonicity import ClaimData, Counterexample, Monotonicity, MonotonicityData
from paribus._text import Either, Text
from paribus._types import Floats, Ints, Name, Scale

_SIGNS = {"increasing": 1.0, "decreasing": -1.0}
_WORST_ROWS = 10
_POINTS = 100  # for a model whose steps aren't known: this many even points, and as many quantiles


def check_monotone(
    model: Any,
    X: Any,
    directions: Mapping[Any, str],
    tolerance: float = 0,
    *,
    grid: Any = None,
    weights: Any = None,
    scale: Scale = "response",
    output: Any = None,
    max_rows: int | None = None,
    method: Method = "auto",
    seed: int = 0,
    progress: bool | None = None,
) -> Monotonicity:
    """Check, for every row, that the prediction never moves the wrong way as a feature rises.

    Args:
        directions: `{feature: "increasing" or "decreasing"}`.
        tolerance: The largest move the wrong way that passes, in the units of `scale`.
        grid: By default every step of a tree model; for other models, points from the least value to the greatest.
        weights: They count in the average only: rows without weight are checked too.

    The other arguments are those of `partial_dependence`.
    """
    _check_claims(directions, tolerance)
    settings = (weights, None, scale or "response", output, None, max_rows, method, seed, progress)
    options = Options({} if grid is None else grid, *settings)
    study = Study(model, X, list(directions), options, keep_weightless=True, single="check_monotone")
    predictor = study.lineup.only("check_monotone")
    axes, doubts = zip(*(_values_to_try(study, predictor, name) for name in directions), strict=True)
    engines = [study.engines([Sweep((axis,))])[0] for axis in axes]
    width = engines[0].row_values(study.rows.probe.slice(0, 1))[0].shape[-1]
    if width > 1:
        raise InputError(
            "{check} checks one output, and the model has {width}. {choose} {--output}.",
            "{check} 명령은 출력 하나만 검사하는데, 이 모델의 출력은 {width}개입니다. "
            "{--output} 옵션으로 하나를 고르세요.",
            check=Either("`check_monotone`", "paribus check"),
            width=width,
            choose=Either("Pass", "Choose one with"),
        )
    rounding = predictor.row_rounding(study.rows.probe)
    checks = [
        _Check(e, _SIGNS[way], float(tolerance), *rounding) for e, way in zip(engines, directions.values(), strict=True)
    ]
    with study.progress("Monotonicity", len(checks)) as bar:
        hashes, parts = zip(*study.scan(partial(_check_block, predictor, checks), bar), strict=True)
    claims = tuple(
        _claim(predictor, check, _merged(found), float(study.rows.group_weights.sum()), doubt)
        for check, found, doubt in zip(checks, zip(*parts, strict=True), doubts, strict=True)
    )
    track = study.tracks([", ".join(dict.fromkeys(engine.name for engine in engines))], [1])[0]
    counts = tuple((claim.axis.name, len(claim.violating_rows)) for claim in claims)
    holds = not any(count for _, count in counts)
    evidence = (*fingerprints(hashes), versions(predictor))
    return Monotonicity(MonotonicityData(claims, track, predictor.scale, float(tolerance), holds, counts, *evidence))


def _check_claims(directions: Any, tolerance: Any) -> None:
    if not isinstance(directions, Mapping) or not directions:
        raise InputTypeError(f"The claim must be {{feature: 'increasing' or 'decreasing'}}; got {directions!r}.")
    for name, direction in directions.items():
        check_choice(f"the direction of {name}", direction, list(_SIGNS))
    if not isinstance(tolerance, Real) or not 0 <= float(tolerance) < np.inf:
        raise InputError(
            "{--tolerance} must be a number, 0 or more; got {value!r}.",
            "{--tolerance} 값은 0 이상의 수여야 하는데 {value!r}입니다.",
            value=tolerance,
        )


def _values_to_try(study: Study, predictor: Predictor, name: Name) -> tuple[Axis, str | None]:
    """A rising axis without missing, and why trying it is no proof, if it isn't."""
    tally, options = replace(study.rows.tally(name), missing=0.0), study.options
    if tally.kind == "levels":
        raise InputError(
            "Monotonicity needs a numeric or ordered feature, but {name!r} has unordered levels. {way_out}",
            "단조성은 숫자나 순서가 있는 변수에서만 따질 수 있는데, {name!r} 열은 순서 없는 범주입니다. {way_out}",
            name=name,
            way_out=Either(
                "Make it an ordered category.",
                Text(
                    "Give it as numbers, or as an ordered category in a Parquet file.",
                    "숫자로 바꾸거나, Parquet 파일에 순서 있는 범주로 저장하세요.",
                ),
            ),
        )
    doubt: str | None = "only the values of `grid` were tried"
    if name in options.given_grids:
        points = given_axis(name, tally, options.given_grids[name]).points
        if tally.has_levels:
            level_codes(axis_at(name, tally, points), tally.values.tolist())  # refuses unknown levels
    elif isinstance(options.grid, str | Mapping):
        try:
            points, is_proof = step_points(predictor, study.rows.probe, name, tally)
            doubt = None if is_proof and not tally.has_infinity else _why_steps_fall_short(predictor, name, tally)
        except DeclinedError as reason:
            points, doubt = _spanning(name, tally, _POINTS), f"the model's steps are unknown: {reason}"
    else:
        points = _spanning(name, tally, int(options.grid))
    rising = [level for level in tally.values if level in set(points)] if tally.has_levels else np.unique(points)
    if len(rising) < 2 and doubt is not None:
        raise InputError(
            "Monotonicity compares values of {name!r}, but there is only one to try.{way_out}",
            "단조성을 따지려면 {name!r} 열의 값이 둘 이상이어야 하는데 하나뿐입니다.",
            name=name,
            way_out=Either(" Give more in `grid`.", ""),
        )
    axis = axis_at(name, tally, np.asarray(rising, points.dtype), "number" if points.dtype.kind == "f" else None)
    return axis, doubt if study.draw is None else "only a sample of the rows was checked"


def _why_steps_fall_short(predictor: Predictor, name: Name, tally: Tally) -> str:
    if name in predictor.derived_from or name == predictor.offset:
        return "the feature also acts through a derived column or the offset"
    if tally.has_infinity:
        return "the column holds infinite values, which were not tried"
    if tally.has_levels:
        return "levels that no row has were not tried"
    return "its preprocessing or its splits may hide steps that were not tried"


def _spanning(name: Name, tally: Tally, size: int) -> Any:
    if tally.has_levels:
        return levels_in_order(tally, None)
    return np.concatenate([rule(name, tally, size).points for rule in (default_axis, quantile_axis)])


@dataclass(frozen=True)
class _Check:
    engine: Engine
    sign: float
    tolerance: float
    relative_rounding: float
    least_rounding: float

    def worst_falls(self, curves: Floats) -> Floats:
        """Each curve's largest move the wrong way; 0 where that is allowed."""
        falls = _falls(self.sign * curves).max(axis=-1)
        rounding = np.maximum(self.relative_rounding * np.abs(curves).max(axis=-1), self.least_rounding)
        return np.where(falls > self.tolerance + rounding, falls, 0)


@dataclass(frozen=True)
class _Found:
    total: Floats  # the weighted sum of the rows' curves
    violating: Ints
    worst: Block  # a few rows, worst first
    falls: Floats  # theirs


def _falls(curves: Floats) -> Floats:
    """For each row and point, how far the curve is below its highest earlier value."""
    return np.asarray(np.maximum.accumulate(curves, axis=-1) - curves)


def _check_block(
    predictor: Predictor, checks: Sequence[_Check], block: Block, advance: Advance
) -> tuple[Hashes, list[_Found]]:
    results = []
    for check in checks:
        total, falls = np.zeros(check.engine.sweeps[0].n_cells), []
        for chunk, (values,) in in_chunks(check.engine, block):
            total += np.einsum("r,rc->c", chunk.row_weights, values[..., 0])
            falls.append(check.worst_falls(values[..., 0]))
            advance(len(chunk))
        fall = np.concatenate(falls)
        worst = np.argsort(-fall, kind="stable")[:_WORST_ROWS]
        results.append(_Found(total, block.positions[fall > 0], block.take(worst), fall[worst]))
    return Hashes.of(predictor, block.table), results


def _merged(parts: Sequence[_Found]) -> _Found:
    falls = np.concatenate([part.falls for part in parts])
    worst = np.argsort(-falls, kind="stable")[:_WORST_ROWS]
    violating = np.unique(np.concatenate([part.violating for part in parts]))
    rows = join_blocks([part.worst for part in parts]).take(worst)
    return _Found(np.sum([part.total for part in parts], axis=0), violating, rows, falls[worst])


def _claim(predictor: Predictor, check: _Check, found: _Found, weight: float, doubt: str | None) -> ClaimData:
    """Counterexamples are taken from the model's own `predict`, whichever engine found them."""
    (sweep,), count = check.engine.sweeps, int((found.falls > 0).sum())
    rows, points, examples = found.worst.slice(0, count), object_points(sweep.axes[0]), []
    curves = (
        PredictEngine(predictor, [sweep]).row_values(rows.table)[0][..., 0] if count else np.zeros((0, len(points)))
    )
    for row, curve in zip(rows.positions.tolist(), curves, strict=True):
        end = int(_falls(check.sign * curve).argmax())
        start = end - int((check.sign * curve[: end + 1])[::-1].argmax())
        before, after = curve[[start, end]].tolist()
        examples.append(Counterexample(row, points[start], points[end], after - before, before, after))
    average = found.total / weight
    average_holds = not check.worst_falls(average)
    direction: Any = "increasing" if check.sign > 0 else "decreasing"
    return ClaimData(sweep.axes[0], direction, average, average_holds, found.violating, tuple(examples), curves, doubt)
