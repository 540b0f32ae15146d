"""Checks a model's structure against the model's own `predict`, before anything is proved from it.

A proof assumes that each feature moves its own columns of a core's matrix and no others. So the structure is made to
predict in just that way: from an input's matrix, with only the columns of the moved feature replaced.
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
from paribus._text import Text
from paribus._types import Bools, Floats, Ints, Name

_WORK, _FEWEST_INPUTS, _MOST_INPUTS = 200_000, 256, 2048  # a round takes as many inputs as the model's size allows
_FEWEST_MOVES, _STARTS, _FEWEST_CURVES, _STEPS = 4, 96, 8, 64
# Calls spent on isolating refused inputs, by whether those are optional. Other features' missing and extreme values are
# optional, as models often refuse them.
_MOST_RETRIES = {False: 64, True: 2}
_MOST_ENCODED = 2**22  # numbers in one matrix
_MISSING, _MISSING_UNSEEN = EXTREME + 1, EXTREME + 2  # in place of a remoteness


class MisreadError(Exception):
    """The model doesn't do what its structure says."""


class _MovedInputs(NamedTuple):
    """Inputs that each differ from a starting input in one feature."""

    features: Ints
    starts: Ints
    positions: Ints  # among the feature's values
    remoteness: Ints

    def only(self, kept: Ints | Bools) -> "_MovedInputs":
        return _MovedInputs(*(own[kept] for own in self))


@dataclass(frozen=True)
class Verifier:
    """Verifies the structure for one claim. An input is a position among each feature's values, claimed one first."""

    predictor: Predictor
    model: Subexpression
    trials: Trials
    allowance: Allowance
    values: Mapping[Name, Values]
    with_gaps: Collection[Name]  # the features that are missing in some of the data
    random: np.random.Generator

    def verify(self, rows: Table) -> Curves | None:
        """Verify near these real rows. Returns any counterexample found, and raises `MisreadError` on a mismatch."""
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

    def _moves(self, n_starts: int, n_features: int) -> _MovedInputs:
        """Random moves of the first `n_features`, half of them of the claimed one. Each visits its ends and missing."""
        found = []
        for feature, (name, values) in enumerate(islice(self.values.items(), n_features)):
            own = np.arange(values.axis.size)
            count = max(self._n_inputs // 2 // (n_features - 1 if feature else 1), _FEWEST_MOVES)
            chosen = np.concatenate([own[:1], own[-2:], np.resize(self.random.permutation(own), count)])
            missing = _MISSING if name in self.with_gaps else _MISSING_UNSEEN
            remoteness = np.where(chosen < len(values.axis.points), values.remoteness[chosen], missing)
            starts = self.random.integers(n_starts, size=len(chosen))
            found.append([np.full(len(chosen), feature), starts, chosen, remoteness])
        return _MovedInputs(*np.hstack(found))

    def _refute(self, near: Sequence[Ints]) -> Curves | None:
        """Look for a counterexample on random inputs, which reach corners that no row is in, and verify there too."""
        starts = np.column_stack([self.random.choice(own, _STARTS) for own in near])
        (_, claimed), *others = self.values.items()
        steps = claimed.some(_STEPS)
        n_curves = int(np.clip(self._n_inputs // len(steps), _FEWEST_CURVES, _STARTS))
        on_curves, positions = np.arange(n_curves).repeat(len(steps)), np.tile(steps, n_curves)
        curves = _MovedInputs(np.zeros_like(positions), on_curves, positions, claimed.remoteness[positions])
        moves = self._moves(len(starts), 1)
        given = self._compare(starts, _MovedInputs(*np.hstack([curves, moves])), len(positions))
        found = Curves(self.trials.row, claimed.only(steps), given[: len(positions)].reshape(n_curves, -1))
        if not self.trials.fails(found):
            return None
        return found._replace(rows=self.trials.made_up(dict(others), starts[:n_curves, 1:]))

    def _compare(self, starts: Ints, moves: _MovedInputs, n_unchecked: int = 0) -> Floats:
        """Compare the structure with the model on all moves but the first `n_unchecked`.

        Returns the model's own predictions, with NaN where it refuses.
        """
        size = max(_MOST_ENCODED // max(len(self.values), *(len(core.routes) for core in self.model.cores)), 1)
        # A model fitted without missing values often refuses one, and the whole batch with it, so they go apart.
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
                for subset in _split_batch(own):
                    is_optional = bool(own.features[subset][0] > 0 and own.remoteness[subset].min() >= EXTREME)
                    if retries[is_optional] > 0:
                        batches.append(batch[subset])
                        retries[is_optional] -= 1
        if np.isnan(given[moves.features == 0]).all():
            raise DeclinedError(Text("it refuses the inputs on which its structure was to be checked"))
        return given

    def _compare_batch(self, starts: Ints, moves: _MovedInputs, is_checked: Bools) -> Floats:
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
        """Bound the structure's prediction for the last rows, each an earlier row with one feature moved."""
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
        """Run the check that exact engines must pass. It doesn't apply to a model with derived columns."""
        claimed = next(iter(self.values.values()))
        among_data = positions[claimed.remoteness[positions] == AMONG_DATA]
        tried = claimed.only(among_data if len(among_data) else positions)
        sweeps, rows = [Sweep((tried.only(tried.some(_STEPS // 2)).axis,))], self.trials.made_up(self.values, starts)
        model = self.model.composition
        assert model is not None
        if not self.predictor.derived and not passes_guard(self.predictor, IdentityFinisher(), model, sweeps, rows):
            raise MisreadError


def _split_batch(moves: _MovedInputs) -> Iterator[Bools]:
    """Split a refused batch: by kind of value if possible, else by feature, and else by starting input."""
    kinds = np.searchsorted([AMONG_DATA, EXTREME - 1, EXTREME], moves.remoteness)
    halves = (own > np.unique(own).mean() for own in (moves.features, moves.starts))
    for keys in (kinds, moves.features > 0, next(halves), next(halves) & (kinds == 0)):
        if len(distinct := np.unique(keys)) > 1:
            yield from (keys == key for key in distinct)
            return
