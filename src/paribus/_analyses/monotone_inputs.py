"""`check_monotone` over all possible inputs: runs the prover, and records what it found."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from paribus._analyses.monotone_rows import WORST_ROWS, row_pair
from paribus._analyses.study import Study
from paribus._data.axis import object_points
from paribus._data.block import Block
from paribus._data.column import UnusableColumnError
from paribus._data.table import Table
from paribus._engines.choose import reason
from paribus._errors import InputError, ModelError
from paribus._models.predictor import Predictor
from paribus._proofs import unproved
from paribus._proofs.cells import Cutter
from paribus._proofs.limits import OVER, read_limit
from paribus._proofs.parts import Subexpression, read_model
from paribus._proofs.prover import Attempt, Prover
from paribus._proofs.trials import Allowance, Curves, Trials, worst_moves
from paribus._proofs.values import AMONG_DATA, NEAR_DATA
from paribus._results.input_rows import InputRows
from paribus._results.monotonicity import ClaimData, Counterexample
from paribus._results.scope import Scope
from paribus._text import Text
from paribus._types import Floats, Ints, Name


def check_inputs(
    study: Study,
    predictor: Predictor,
    signs: Mapping[Name, float],
    allowance: Allowance,
    over: Mapping[Name, Any],
    seconds: float,
) -> tuple[tuple[ClaimData, ...], str, Scope]:
    """The claims, how the model was examined, and the inputs that were covered."""
    row, tally = _taken_row(predictor, study.rows.probe), study.rows.tally
    with np.errstate(all="ignore"):
        model = _read(predictor, row, study.options.method)
        read = model if isinstance(model, Subexpression) else None
        limits = {
            name: read_limit(name, given, tally(name), Cutter(predictor, read, row, name).known_levels)
            for name, given in over.items()
        }
        for name in signs.keys() & limits.keys():
            limit = limits[name]
            if limit.values is not None:
                is_single = len(limit.values) < 2
            else:
                is_single = limit.low is not None and limit.low == limit.high
            if is_single:
                raise InputError(
                    Text("Monotonicity compares values of {name!r}, but {over} leaves only one. Widen it.").format(
                        name=name, over=OVER
                    )
                )
        prover = Prover(predictor, model, row, tally, limits, allowance)
        attempts = prover.decide(signs, study.typical, study.n_rows, seconds, study.options.seed)
        claims = tuple(
            _claim(predictor, prover.trials(sign), allowance, prover.starts, attempt)
            for sign, attempt in zip(signs.values(), attempts, strict=True)
        )
    scope = Scope(tuple(limits.values()), tuple(_whole_numbers(study, predictor)), seconds)
    return claims, "predict" if read is None else "structure", scope


def _taken_row(predictor: Predictor, probe: Table) -> Table:
    is_taken = np.isfinite(predictor.predict(probe.copy())[:, 0])
    if not is_taken.any():
        raise ModelError(Text("The model returned NaN or infinity for every row. Drop the rows with missing values."))
    return probe.take(np.flatnonzero(is_taken)[:1])


def _read(predictor: Predictor, row: Table, method: str) -> Subexpression | Text:
    """The model's structure, or why there is none."""
    if method == "predict":
        return unproved.NOT_ASKED
    try:
        return read_model(predictor, row)
    except Exception as error:  # whatever went wrong, the model can still be called
        if method == "exact":
            raise InputError(
                f"method='exact' needs a model that can be read, but {reason(error)}. "
                "Use method='auto', which then looks for a counterexample by calling the model."
            ) from error
        return unproved.UNREAD.format(reason=reason(error))


def _whole_numbers(study: Study, predictor: Predictor) -> Iterator[Name]:
    for name in predictor.features:
        try:
            if study.rows.tally(name).kind == "integer":
                yield name
        except UnusableColumnError:
            continue


def _claim(predictor: Predictor, trials: Trials, allowance: Allowance, starts: Block, attempt: Attempt) -> ClaimData:
    curves, n_tried = attempt.failure or attempt.on_rows, len(attempt.on_rows.rows)
    is_of_rows = curves is attempt.on_rows
    positions = starts.positions[:n_tried] if is_of_rows else np.full(len(curves.rows), -1)
    moves = trials.moves(curves)
    failing = np.flatnonzero(moves.excesses > 0)
    worst = failing[np.argsort(-moves.excesses[failing], kind="stable")][:WORST_ROWS]
    points, examples = object_points(curves.values.axis), []
    for place, start, end in zip(worst, moves.starts[worst], moves.ends[worst], strict=True):
        inputs = row_pair(predictor, curves.rows, place, curves.values.axis, start, end)
        before, after = trials.predict(inputs).tolist()  # of the very table that is handed out
        row = None if positions[place] < 0 else int(positions[place])
        examples.append(
            Counterexample(row, points[start], points[end], after - before, before, after, InputRows.of(inputs.native))
        )
    shown = _shown(curves, np.append(moves.starts[worst], moves.ends[worst]))
    values = curves.values.only(shown)
    on_rows = curves.predictions[:, shown] if is_of_rows else trials.curves(attempt.on_rows.rows, values).predictions
    average = _average(on_rows, starts.row_weights[:n_tried])
    why_unproved = unproved.REFUTED if examples else attempt.why_unproved
    return ClaimData(
        axis=values.axis,
        direction="increasing" if trials.sign > 0 else "decreasing",
        average=average,
        average_holds=bool(worst_moves(trials.sign * average[None], allowance).excesses[0] <= 0),
        violating_rows=np.setdiff1d(positions[failing], [-1]),
        counterexamples=tuple(examples),
        worst_curves=curves.predictions[worst][:, shown],
        no_proof_because=None if why_unproved is None else why_unproved.en,
        why_unproved=why_unproved,
        proof=attempt.proof,
        n_rows_tried=int((starts.positions[:n_tried] >= 0).sum()),
    )


def _shown(curves: Curves, ends: Ints) -> Ints:
    """The values for a chart: those among the data, and out to the counterexamples."""
    remoteness = curves.values.remoteness
    reach = AMONG_DATA if (remoteness == AMONG_DATA).sum() > 1 else max(NEAR_DATA, remoteness.min())
    wanted = np.append(np.flatnonzero(remoteness <= reach), ends)
    between = np.arange(wanted.min(), wanted.max() + 1)
    return np.union1d(wanted, between[remoteness[between] <= remoteness[wanted].max()])


def _average(curves: Floats, weights: Floats) -> Floats:
    """The mean curve, over the rows that have a prediction wherever any row has one."""
    is_given = ~np.isnan(curves)
    is_whole = (is_given == is_given.any(axis=0)).all(axis=1)
    weights = weights[is_whole] if weights[is_whole].any() else np.ones(is_whole.sum())
    return np.asarray(weights @ curves[is_whole] / weights.sum())
