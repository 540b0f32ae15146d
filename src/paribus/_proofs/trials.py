"""Looking for counterexamples with the model's own `predict`, which is also what confirms each one."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paribus._data.made_up import with_values
from paribus._data.table import Table, in_batches
from paribus._engines.predict import batch_rows
from paribus._errors import ModelError
from paribus._models.predictor import Predictor
from paribus._proofs.values import AMONG_DATA, EXTREME, NEAR_DATA, Values
from paribus._types import Floats, Ints, Name

_MOST_RETRIES = 64  # calls spent on isolating the refused rows of a batch
_RANDOM_INPUTS, _CLIMBS, _MOST_MOVES = 96, 3, 6
_VALUES_TRIED = 48


@dataclass(frozen=True)
class Allowance:
    """How far a prediction may move the wrong way: the tolerance, and the model's rounding."""

    tolerance: float
    relative_rounding: float
    least_rounding: float

    def rounding(self, sizes: Floats) -> Floats:
        return np.asarray(np.fmax(self.relative_rounding * np.abs(sizes), self.least_rounding))

    def mismatch(self, predictions: Floats, spread: float, adds_in_float32: bool) -> Floats:
        """How far a structure's values may be from the model's own. A steep calibration magnifies rounding."""
        return spread * (1e-3 if adds_in_float32 else 1e-5) + np.fmax(
            50 * self.rounding(predictions), np.abs(predictions) * (1e-5 if adds_in_float32 else 1e-9)
        )


class Moves(NamedTuple):
    """Each curve's largest move the wrong way."""

    starts: Ints
    ends: Ints
    excesses: Floats  # beyond the allowance: a violation if above zero


def worst_moves(rising: Floats, allowance: Allowance) -> Moves:
    """Find the largest fall in each curve. `rising` has one curve a row, with NaN where the model gives no number."""
    highest = np.fmax.accumulate(rising, axis=-1)
    excesses = highest - rising - allowance.tolerance - allowance.rounding(np.fmax(abs(highest), abs(rising)))
    excesses = np.where(np.isnan(excesses), -np.inf, excesses)
    ends, each = excesses.argmax(axis=-1), np.arange(len(rising))
    is_top = (rising == highest[each, ends, None]) & (np.arange(rising.shape[-1]) <= ends[:, None])
    return Moves(rising.shape[-1] - 1 - is_top[:, ::-1].argmax(axis=-1), ends, excesses[each, ends])


class Curves(NamedTuple):
    """The model's own predictions for some rows, at values of the claimed feature."""

    rows: Table
    values: Values
    predictions: Floats  # (rows, values)


class Trials:
    """Calls the model to test one claim. A made-up input is given as a position among each feature's values."""

    def __init__(self, predictor: Predictor, row: Table, sign: float, allowance: Allowance) -> None:
        self._predictor, self.row, self.sign, self._allowance = predictor, row, sign, allowance

    def predict(self, rows: Table) -> Floats:
        """Predict, with NaN for a row that the model refuses, and perhaps for some rows beside it."""
        found, size = np.full(len(rows), np.nan), batch_rows(self._predictor, rows)
        batches = in_batches(len(rows), size)
        most = len(batches) + _MOST_RETRIES
        for batch in batches:  # the loop appends the halves of a refused batch
            try:
                found[batch] = self._predictor.predict(rows.take(batch))[:, 0]
            except ModelError:
                if len(batch) > 1 and len(batches) < most:
                    batches += np.array_split(batch, 2)
        return np.where(np.isfinite(found), found, np.nan)

    def curves(self, rows: Table, values: Values) -> Curves:
        # Order the rows by value, so that those with a value that the model refuses lie together.
        chosen, positions = np.tile(np.arange(len(rows)), values.axis.size), np.arange(values.axis.size)
        changed = with_values(rows, chosen, [(values.axis, positions.repeat(len(rows)))])
        return Curves(rows, values, self.predict(changed).reshape(-1, len(rows)).T)

    def moves(self, curves: Curves) -> Moves:
        """Each curve's worst move, among the values nearest to the data that show any violation."""
        for reach in range(AMONG_DATA, EXTREME + 1):
            near = np.where(curves.values.remoteness <= reach, self.sign * curves.predictions, np.nan)
            moves = worst_moves(near, self._allowance)
            if (moves.excesses > 0).any():
                break
        return moves

    def fails(self, curves: Curves) -> bool:
        return bool((self.moves(curves).excesses > 0).any())

    def made_up(self, features: Mapping[Name, Values], inputs: Ints) -> Table:
        changes = [(values.axis, own) for values, own in zip(features.values(), inputs.T, strict=True)]
        return with_values(self.row, np.zeros(len(inputs), np.int64), changes)

    def random_inputs(self, features: Mapping[Name, Values], random: np.random.Generator) -> Ints:
        columns = []
        for values in features.values():
            near = np.flatnonzero(values.remoteness <= max(NEAR_DATA, values.remoteness.min()))
            columns.append(random.choice(near, _RANDOM_INPUTS))
            if values.axis.has_missing:
                columns[-1][random.random(_RANDOM_INPUTS) < 0.1] = len(values.axis.points)
        return np.array(columns, np.int64).reshape(len(features), _RANDOM_INPUTS).T

    def climb(self, claimed: Values, others: Mapping[Name, Values], inputs: Ints, deadline: float) -> Curves | None:
        """From the worst of these inputs, change other features for as long as that makes the fall larger."""
        curves = self.curves(self.made_up(others, inputs), claimed)
        moves = self.moves(curves)
        for start in np.argsort(-moves.excesses, kind="stable")[:_CLIMBS]:
            current = inputs[start]
            for _ in range(_MOST_MOVES):
                curves = self.curves(self.made_up(others, current[None]), claimed)
                move = self.moves(curves)
                if move.excesses[0] > 0:
                    return curves
                if not others or move.starts[0] == move.ends[0] or time.monotonic() >= deadline:
                    break
                better = self._improved(claimed.only(np.append(move.starts, move.ends)), others, current)
                if better is None:
                    break
                current = better
        return None

    def _improved(self, ends: Values, others: Mapping[Name, Values], current: Ints) -> Ints | None:
        """Find an input with a larger fall, or None. Features are changed one at a time, and the best are combined."""

        def falls(inputs: Ints) -> Floats:
            before, after = self.curves(self.made_up(others, inputs), ends).predictions.T
            return np.where(np.isnan(before - after), -np.inf, self.sign * (before - after))

        tried = [values.some(_VALUES_TRIED) for values in others.values()]
        tried = [own[values.remoteness[own] <= NEAR_DATA] for own, values in zip(tried, others.values(), strict=True)]
        changed = np.repeat(np.arange(len(tried)), [len(own) for own in tried])
        neighbours = np.tile(current, (len(changed) + 1, 1))
        neighbours[np.arange(len(changed)), changed] = np.concatenate(tried)
        found = falls(neighbours)
        best = np.argsort(-found, kind="stable")[: (found > found[-1]).sum()]
        best = best[np.sort(np.unique(changed[best], return_index=True)[1])]
        if not len(best):
            return None
        together = np.tile(current, (len(best), 1))
        for count, neighbour in enumerate(best):
            together[count:, changed[neighbour]] = neighbours[neighbour, changed[neighbour]]
        return np.asarray(together[falls(together).argmax()])
