"""Holding a model's structure to the model's own `predict`, before anything is proved from it.

A proof assumes that each feature moves its own columns of a core's matrix and no others. So the structure predicts
here in just that way: from an input's matrix, with only the columns of the feature that moved replaced.
"""

from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from paribus._data.axis import Sweep
from paribus._data.table import Table
from paribus._engines.choose import passes_guard
from paribus._engines.composed import IdentityFinisher
from paribus._models.predictor import Predictor
from paribus._models.structure import DeclinedError, as_dense
from paribus._proofs.parts import Subexpression
from paribus._proofs.trials import Allowance, Curves, Trials
from paribus._proofs.values import AMONG_DATA, EXTREME, NEAR_DATA, Values
from paribus._types import Bools, Floats, Ints, Name

_WORK, _FEWEST_INPUTS, _MOST_INPUTS = 200_000, 256, 2048  # a round takes as many inputs as the model's size allows
_FEWEST_MOVES, _STARTS, _FEWEST_CURVES, _STEPS = 4, 96, 8, 64
# Calls that are spent on setting apart what the model refuses. Other features' gaps and ends often are, and get few.
_MOST_RETRIES = {False: 64, True: 2}
_MOST_ENCODED = 2**22  # numbers in one matrix
_MISSING, _MISSING_UNSEEN = EXTREME + 1, EXTREME + 2  # in place of a remoteness


class MisreadError(Exception):
    """The model doesn't do what its structure says."""


class _Moves(NamedTuple):
    """Inputs in each of which one feature has left its value in a starting input."""

    features: Ints
    starts: Ints
    positions: Ints  # among the feature's values
    remoteness: Ints

    def only(self, kept: Ints | Bools) -> "_Moves":
        return _Moves(*(own[kept] for own in self))


@dataclass(frozen=True)
class Verifier:
    """For one claim. An input is a position among each feature's values, and the claimed feature comes first."""

    predictor: Predictor
    model: Subexpression
    trials: Trials
    allowance: Allowance
    values: Mapping[Name, Values]
    with_gaps: Collection[Name]  # the features that are missing in some of the data
    random: np.random.Generator

    def verify(self, rows: Table) -> Curves | None:
        """A counterexample, if the model's own predictions give one. Raises `MisreadError`. `rows` are real ones."""
        starts = self._nearest(rows.slice(0, min(len(rows), _STARTS)))
        moves = self._moves(len(starts), len(self.values))
        is_taken = ~np.isnan(self._compare(starts, moves))
        starts, moves = starts[np.unique(moves.starts[is_taken])], moves.only(is_taken)
        is_near = (moves.remoteness <= NEAR_DATA) | (moves.remoteness >= _MISSING)
        near = [np.union1d(own, moves.positions[is_near & (moves.features == j)]) for j, own in enumerate(starts.T)]
        if failure := self._refute(near):
            return failure
        self._ask_guard(starts, near[0])
        return None

    @property
    def _n_inputs(self) -> int:
        size = sum(len(core.forest.roots) if core.forest else len(core.routes) for core in self.model.cores)
        return int(np.clip(_WORK // (size + 4 * len(self.values)), _FEWEST_INPUTS, _MOST_INPUTS))

    def _nearest(self, rows: Table) -> Ints:
        found = [own.axis.locate(rows.column(name)) for name, own in self.values.items()]
        usual = [own.most_usual() for own in self.values.values()]
        return np.where(np.transpose(found) < 0, usual, np.transpose(found))

    def _moves(self, n_starts: int, n_features: int) -> _Moves:
        """Of the first features; half are the claimed one's. Each feature goes to both of its ends, and to missing."""
        found = []
        for feature, (name, values) in enumerate(islice(self.values.items(), n_features)):
            own = np.arange(values.axis.size)
            count = max(self._n_inputs // 2 // (n_features - 1 if feature else 1), _FEWEST_MOVES)
            chosen = np.concatenate([own[:1], own[-2:], np.resize(self.random.permutation(own), count)])
            missing = _MISSING if name in self.with_gaps else _MISSING_UNSEEN
            remoteness = np.where(chosen < len(values.axis.points), values.remoteness[chosen], missing)
            starts = self.random.integers(n_starts, size=len(chosen))
            found.append([np.full(len(chosen), feature), starts, chosen, remoteness])
        return _Moves(*np.hstack(found))

    def _refute(self, near: Sequence[Ints]) -> Curves | None:
        """Made-up inputs reach the corners that no row is in. Some get whole curves, and all are compared too."""
        starts = np.column_stack([self.random.choice(own, _STARTS) for own in near])
        (_, claimed), *others = self.values.items()
        steps = claimed.some(_STEPS)
        n_curves = int(np.clip(self._n_inputs // len(steps), _FEWEST_CURVES, _STARTS))
        on_curves, positions = np.arange(n_curves).repeat(len(steps)), np.tile(steps, n_curves)
        curves = _Moves(np.zeros_like(positions), on_curves, positions, claimed.remoteness[positions])
        moves = self._moves(len(starts), 1)
        given = self._compare(starts, _Moves(*np.hstack([curves, moves])), len(positions))
        found = Curves(self.trials.row, claimed.only(steps), given[: len(positions)].reshape(n_curves, -1))
        if not self.trials.fails(found):
            return None
        return found._replace(rows=self.trials.made_up(dict(others), starts[:n_curves, 1:]))

    def _compare(self, starts: Ints, moves: _Moves, n_unchecked: int = 0) -> Floats:
        """The model's own predictions, or NaN where it refuses. The structure is spared the first few moves."""
        size = max(_MOST_ENCODED // max(len(self.values), *(len(core.routes) for core in self.model.cores)), 1)
        # Many a model refuses a gap where it was fitted without one, and with it the whole batch.
        is_unseen = moves.remoteness == _MISSING_UNSEEN
        kinds = np.flatnonzero(~is_unseen), np.flatnonzero(is_unseen)
        batches = deque(own[at : at + size] for own in kinds for at in range(0, len(own), size))
        given, retries = np.full(len(moves.starts), np.nan), dict(_MOST_RETRIES)
        while batches:
            own = moves.only(batch := batches.popleft())
            try:
                given[batch] = self._compare_batch(starts, own, batch >= n_unchecked)
            except (MisreadError, DeclinedError):
                raise
            except Exception:  # from the model, or from a table that can't hold a value
                for piece in _pieces(own):
                    is_optional = bool(own.features[piece][0] > 0 and own.remoteness[piece].min() >= EXTREME)
                    if retries[is_optional] > 0:
                        batches.append(batch[piece])
                        retries[is_optional] -= 1
        if np.isnan(given[moves.features == 0]).all():
            raise DeclinedError("it refuses the inputs on which its structure was to be checked")
        return given

    def _compare_batch(self, starts: Ints, moves: _Moves, is_checked: Bools) -> Floats:
        inputs = starts[moves.starts]
        inputs[np.arange(len(inputs)), moves.features] = moves.positions
        # The starting inputs go in the same table, since a value may change its column's type.
        used, start_of = np.unique(moves.starts, return_inverse=True)
        rows = self.trials.made_up(self.values, np.vstack([starts[used], inputs]))
        predictions = self.predictor.predict(rows.copy())[:, 0]
        at_starts, given = np.split(np.where(np.isfinite(predictions), predictions, np.nan), [len(used)])
        given[np.isnan(at_starts[start_of])] = np.nan
        checked = np.flatnonzero(is_checked & ~np.isnan(given))
        if len(checked):
            origins, start_of = np.unique(start_of[checked], return_inverse=True)
            rows, moves = rows.take(np.append(origins, len(used) + checked)), moves.only(checked)
            usual = np.append(at_starts[origins], given[checked][moves.remoteness <= NEAR_DATA])
            self._require_within(given[checked], usual, *self._bounds(rows, start_of, moves.features))
        return np.asarray(given)

    def _require_within(self, given: Floats, usual: Floats, low: Floats, high: Floats) -> None:
        is_rough = any(core.structure.adds_in_float32 for core in self.model.cores)
        slack = self.allowance.mismatch(given, float(np.ptp(np.quantile(usual, [0.1, 0.9]))), is_rough)
        if not ((low - slack <= given) & (given <= high + slack)).all():
            raise MisreadError

    def _bounds(self, rows: Table, start_of: Ints, features: Ints) -> tuple[Floats, Floats]:
        """What the structure predicts for the last rows, each of which is one of the first with a feature moved."""
        matrices = {}
        for core in self.model.cores:
            encoded = as_dense(core.structure.encode(rows))
            matrices[core] = matrix = encoded[start_of]
            for feature, name in enumerate(self.values):
                moved = [name, *(self.predictor.derived if name in self.predictor.derived_from else ())]
                cells = np.ix_(features == feature, np.concatenate([core.columns(own) for own in moved]))
                matrix[cells] = encoded[-len(features) :][cells]
        has_float32 = any(own.axis.points.dtype in (np.float16, np.float32) for own in self.values.values())
        return self.model.bounds(matrices, 1e-6 if has_float32 else 1e-11)

    def _ask_guard(self, starts: Ints, positions: Ints) -> None:
        """The check that every exact curve must pass. It is never asked about derived columns."""
        claimed = next(iter(self.values.values()))
        among_data = positions[claimed.remoteness[positions] == AMONG_DATA]
        tried = claimed.only(among_data if len(among_data) else positions)
        sweeps, rows = [Sweep((tried.only(tried.some(_STEPS // 2)).axis,))], self.trials.made_up(self.values, starts)
        model = self.model.composition
        assert model is not None
        if not self.predictor.derived and not passes_guard(self.predictor, IdentityFinisher(), model, sweeps, rows):
            raise MisreadError


def _pieces(moves: _Moves) -> Iterator[Bools]:
    """Of a batch that was refused: by kind of value, then by feature, and last by starting input."""
    kinds = np.searchsorted([AMONG_DATA, EXTREME - 1, EXTREME], moves.remoteness)
    halves = (own > np.unique(own).mean() for own in (moves.features, moves.starts))
    for keys in (kinds, moves.features > 0, next(halves), next(halves) & (kinds == 0)):
        if len(distinct := np.unique(keys)) > 1:
            yield from (keys == key for key in distinct)
            return
