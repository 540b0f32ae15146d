"""Deciding claims about all inputs, by the cheapest means that will do.

1. If every tree and term is monotone by itself, so is the model.
2. Real rows, and a climb from made-up ones, refute most other claims.
3. Branch and bound settles the rest: first for each part of the model alone, then for the whole.

No proof is given before the structure has been verified against the model.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from paribus._data.block import Block
from paribus._data.column import UnusableColumnError
from paribus._data.made_up import with_levels, with_values
from paribus._data.table import Table
from paribus._data.tally import Tally
from paribus._errors import InputError
from paribus._models.predictor import Predictor
from paribus._models.structure import DeclinedError
from paribus._proofs import unproved
from paribus._proofs.assembly import Assembly
from paribus._proofs.cells import Cells, Cutter
from paribus._proofs.expression import Expression
from paribus._proofs.limits import OVER
from paribus._proofs.parts import Subexpression
from paribus._proofs.search import BoxSearch, Candidate, OutOfTimeError, TooLargeError, check_time
from paribus._proofs.terms import END, START, cells_in, first_cell
from paribus._proofs.trials import Allowance, Curves, Trials
from paribus._proofs.values import Values, is_within
from paribus._proofs.verification import MisreadError, Verifier
from paribus._results.monotonicity import Proof
from paribus._results.scope import Limit
from paribus._text import Text, number
from paribus._types import Ints, Name

_STEPS_TRIED, _STEPS_CLIMBED = 256, 64
# How many predictions are spent on real rows: in all, once a counterexample is known, and for a proof's chart.
_PREDICTIONS, _PREDICTIONS_IF_REFUTED, _PREDICTIONS_IF_PROVED = 2**16, 2**14, 2**11
_FIRST_ROWS = 8
_QUICK_CANDIDATES, _MOST_UNCONFIRMED = 4, 100
_BLIND_ROUNDS = 8  # of random inputs, for a model that can only be called
_STOPS: dict[type, Text] = {OutOfTimeError: unproved.OUT_OF_TIME, TooLargeError: unproved.TOO_LARGE}


@dataclass(frozen=True)
class Attempt:
    """What came of one claim: a proof, a counterexample (`failure`), or else the reason why there is neither."""

    on_rows: Curves  # the curves of the first few starting rows
    proof: Proof | None = None
    failure: Curves | None = None
    why_unproved: Text | None = None


class Prover:
    """Decides claims about one model.

    Attributes:
        starts: The rows that are tried first. Their positions are -1 if they had to be moved into the limits.
    """

    def __init__(
        self,
        predictor: Predictor,
        model: Subexpression | Text,
        row: Table,
        tally: Callable[[Name], Tally],
        limits: Mapping[Name, Limit],
        allowance: Allowance,
    ) -> None:
        """`model` is the model as read, or the reason why it couldn't be read. `row` is any row that it accepts."""
        self._predictor, self._row, self._tally, self._limits = predictor, row, tally, limits
        self._model = model if isinstance(model, Subexpression) else None
        self._unread = model if isinstance(model, Text) else None
        self._allowance, self._cells = allowance, dict[Name, Cells]()

    def decide(
        self, signs: Mapping[Name, float], rows: Block, most_rows: int, seconds: float, seed: int
    ) -> list[Attempt]:
        """Decide each claim. All get the quick steps first, and those that stay open share the time that is left."""
        end, self._random = time.monotonic() + seconds, np.random.default_rng(seed)
        self.starts = self._within_limits(rows.take(self._random.permutation(len(rows))[:most_rows]))
        try:
            return self._decide(signs, end, seconds)
        except MisreadError:  # nothing that was read can be trusted, but the model can still be called
            self._model, self._unread, self._cells = None, unproved.UNFAITHFUL, {}
            return self._decide(signs, end, seconds)

    def _decide(self, signs: Mapping[Name, float], end: float, seconds: float) -> list[Attempt]:
        attempts = {name: self._try_quick_steps(name, sign, end) for name, sign in signs.items()}
        waiting = [name for name, own in attempts.items() if own.proof is None and own.failure is None]
        for done, name in enumerate(waiting):
            deadline = time.monotonic() + (end - time.monotonic()) / (len(waiting) - done)
            try:
                attempts[name] = self._search(name, signs[name], attempts[name], deadline)
            except (OutOfTimeError, TooLargeError, DeclinedError) as error:
                reason = error.text if isinstance(error, DeclinedError) else None
                why = _STOPS.get(type(error), unproved.UNREAD).format(seconds=seconds, reason=reason)
                attempts[name] = replace(attempts[name], why_unproved=attempts[name].why_unproved or why)
        return list(attempts.values())

    def trials(self, sign: float) -> Trials:
        return Trials(self._predictor, self._row, sign, self._allowance)

    def _cells_of(self, name: Name) -> Cells:
        if name not in self._cells:
            cells = self._cells[name] = self._cut(name, self._limits.get(name))
            if not cells.values.axis.size:
                raise InputError(
                    Text("The model refuses every value of {name!r} that the claim covers. Widen {over}.").format(
                        name=name, over=OVER
                    )
                )
            self._row = with_levels(self._row, name, cells.values.axis.points)
        return self._cells[name]

    def _cut(self, name: Name, limit: Limit | None) -> Cells:
        return self._cutter(name).cells(self._tally(name), limit)

    def _cutter(self, name: Name) -> Cutter:
        return Cutter(self._predictor, None if name in self._predictor.derived_from else self._model, self._row, name)

    def _cells_in_order(self, name: Name) -> Cells:
        """The claimed feature's cells. An ordered level that the column's dtype doesn't list is left out."""
        cells, tally = self._cells_of(name).without_missing(), self._tally(name)
        if tally.kind != "ordered":
            return cells
        levels, ordered = cells.values.axis.points.tolist(), set(tally.values.tolist())
        if not ordered.issuperset(levels):
            return replace(cells.only(np.flatnonzero([level in ordered for level in levels])), are_all=False)
        return cells if cells.are_all or tally.thinned else self._cut(name, Limit(name, values=tuple(levels)))

    def _within_limits(self, rows: Block) -> Block:
        is_kept = np.ones(len(rows), bool)
        for name, limit in self._limits.items():
            is_kept &= is_within(limit, self._tally(name), rows.table.column(name))
        if is_kept.any():
            return rows.take(np.flatnonzero(is_kept))
        table, everyone = rows.table, np.arange(len(rows))
        for name in self._limits:
            values = self._cells_of(name).values
            change = (values.axis, np.full(len(rows), values.most_usual()))
            table = with_values(with_levels(table, name, values.axis.points), everyone, [change])
        return Block(table, np.full(len(rows), -1), rows.weights)

    def _try_quick_steps(self, name: Name, sign: float, deadline: float) -> Attempt:
        """Try to prove the claim term by term, and to refute it on real rows."""
        cells, trials = self._cells_in_order(name), self.trials(sign)
        if not cells.values.axis.size:
            raise InputError(
                Text("Monotonicity compares values of {name!r}, but the model takes none that it covers.").format(
                    name=name
                )
            )
        why_unproved, is_proved = self._reason_against_proof(name, cells), False
        if self._model is not None and why_unproved is None:
            assembly = Assembly(self._model, name, sign, {name: cells})
            is_proved = all(terms.never_fall(assembly.sizes) for part in assembly.parts() for terms in part.terms)
        tried = cells.values.only(cells.values.some(_STEPS_CLIMBED if is_proved else _STEPS_TRIED))
        on_rows = self._on_rows(trials, tried, _PREDICTIONS_IF_PROVED if is_proved else _PREDICTIONS, deadline)
        if trials.fails(on_rows):
            return Attempt(on_rows, failure=on_rows)
        try:
            if is_proved and (failure := self._verify(name, sign, {name: cells})):
                return Attempt(on_rows, failure=failure)
        except DeclinedError as error:
            return Attempt(on_rows, why_unproved=unproved.UNREAD.format(reason=error.text))
        return Attempt(on_rows, "each term" if is_proved else None, why_unproved=why_unproved)

    def _reason_against_proof(self, name: Name, cells: Cells) -> Text | None:
        if self._unread is not None:
            return self._unread
        if name in self._predictor.derived_from:
            return unproved.DERIVED.format(name=name)
        if not cells.are_all:
            return unproved.UNKNOWN_VALUES.format(names=[name])
        return None if cells.keep_order else unproved.OPPOSED.format(name=name)

    def _on_rows(self, trials: Trials, values: Values, n_predictions: int, deadline: float) -> Curves:
        most, parts = max(n_predictions // values.axis.size, _FIRST_ROWS), list[Curves]()
        done = 0
        while done < min(most, len(self.starts)) and (not done or time.monotonic() < deadline):
            stop = min(max(4 * done, _FIRST_ROWS), most, len(self.starts))
            parts.append(trials.curves(self.starts.table.slice(done, stop), values))
            done = stop
            if trials.fails(parts[-1]):
                most = min(most, _PREDICTIONS_IF_REFUTED // values.axis.size)
        return Curves(self.starts.table.slice(0, done), values, np.concatenate([one.predictions for one in parts]))

    def _verify(self, claimed: Name, sign: float, cells: Mapping[Name, Cells]) -> Curves | None:
        """Check the structure at the `cells` that a proof rests on. Returns any counterexample that turns up.

        Raises `MisreadError` if the structure and the model disagree.
        """
        assert self._model is not None
        values = {name: own.probes or own.values for name, own in cells.items()}
        values[claimed] = values[claimed].without_missing()
        for name in self._predictor.settable:
            if name not in values and (probes := self._probes_of(name)) is not None:
                values[name] = probes
        with_gaps, trials = {name for name in values if self._tally(name).missing}, self.trials(sign)
        verifier = Verifier(self._predictor, self._model, trials, self._allowance, values, with_gaps, self._random)
        return verifier.verify(self.starts.table)

    def _probes_of(self, name: Name) -> Values | None:
        try:
            probes = self._cutter(name).probes(self._tally(name), self._limits.get(name))
        except UnusableColumnError:
            return None
        self._row = with_levels(self._row, name, probes.axis.points)
        return probes

    def _search(self, name: Name, sign: float, sofar: Attempt, deadline: float) -> Attempt:
        """Climb from random inputs towards a counterexample, and failing that, run branch and bound."""
        cells = {name: self._cells_in_order(name)} | dict(self._other_cells(name, deadline))
        trials, claimed = self.trials(sign), cells[name].values
        others = {other: own.values for other, own in cells.items() if other != name}
        climbed = claimed.only(claimed.some(_STEPS_CLIMBED))
        for _ in range(1 if sofar.why_unproved is None else _BLIND_ROUNDS):
            check_time(deadline)
            inputs = trials.random_inputs(others, self._random)
            if failure := trials.climb(climbed, others, inputs, deadline):
                return Attempt(sofar.on_rows, failure=failure)
        if self._model is None or name in self._predictor.derived_from:
            return sofar
        if failure := self._verify(name, sign, cells):
            return Attempt(sofar.on_rows, failure=failure)
        read = {other: own for other, own in cells.items() if other not in self._predictor.derived_from}
        whole = {other: own for other, own in read.items() if own.are_all or other == name}
        free = [one for core in self._model.cores for one in core.structure.columns if one not in whole]
        search = _CheckedSearch(trials, name, cells, self._allowance, deadline)
        found = search.run(Assembly(self._model, name, sign, whole), is_real=not free)
        if isinstance(found, Text) and free:
            found = unproved.UNKNOWN_VALUES.format(names=list(dict.fromkeys(free)))
            if len(read) > len(whole):  # the values that are known may still hold a counterexample
                among_known = search.run(Assembly(self._model, name, sign, read), is_real=True)
                found = among_known if isinstance(among_known, Curves) else found
        if isinstance(found, Curves):
            return Attempt(sofar.on_rows, failure=found)
        why_unproved = sofar.why_unproved or found
        return Attempt(sofar.on_rows, None if why_unproved else "search", why_unproved=why_unproved)

    def _other_cells(self, claimed: Name, deadline: float) -> Iterator[tuple[Name, Cells]]:
        for name in self._predictor.settable:
            check_time(deadline)
            try:
                if name != claimed:
                    yield name, self._cells_of(name)
            except UnusableColumnError:
                continue


@dataclass(frozen=True)
class _CheckedSearch:
    """Runs branch and bound for one claim, and checks each candidate with the model's own `predict`."""

    trials: Trials
    name: Name
    cells: Mapping[Name, Cells]
    allowance: Allowance
    deadline: float

    def run(self, assembly: Assembly, is_real: bool) -> Curves | Text | None:
        """Return a counterexample, a reason for having no proof, or None for a proof.

        `is_real` says that no feature is relaxed, so every box holds possible inputs.
        """
        found = self._never_falls(assembly, assembly.parts())
        if found is not False:
            return None if found is True else found
        whole, agree = assembly.whole(), self.cells[self.name].agree
        opposed = None if agree else unproved.OPPOSED.format(name=self.name)
        if whole.maps and not self.allowance.tolerance:
            found = self._never_falls(assembly, iter([whole]))
            if found is not False:
                return opposed if found is True else found
        return self._within_allowance(assembly, whole, _MOST_UNCONFIRMED if is_real else 1) or opposed

    def _never_falls(self, assembly: Assembly, expressions: Iterator[Expression]) -> Curves | bool:
        """Search with no tolerance, which is far quicker, since only neighbouring cells need be compared.

        Returns a counterexample, True if nothing falls, or False if that is still open.
        """
        for expression in expressions:
            candidates, is_clear = BoxSearch(expression, assembly.sizes, 0.0, self.deadline).candidates(), True
            for candidate in islice(candidates, _QUICK_CANDIDATES):
                is_clear = False
                if self.trials.fails(curves := self._curves(assembly, candidate)[0]):
                    return curves
            if not is_clear:
                return False
        return True

    def _within_allowance(self, assembly: Assembly, whole: Expression, most_misses: int) -> Curves | Text | None:
        tolerance, misses = self.allowance.tolerance, []
        limit = max(tolerance + self.allowance.least_rounding, np.finfo(float).tiny)
        try:
            for candidate in BoxSearch(whole, assembly.sizes, limit, self.deadline).candidates():
                curves, ends = self._curves(assembly, candidate)
                if self.trials.fails(curves):
                    return curves
                # The structure and the model each round in their own way.
                if not candidate.fall <= tolerance + 2 * self.allowance.rounding(curves.predictions[0, ends]).max():
                    misses.append(candidate.fall)
                if len(misses) == most_misses:
                    break
        except OutOfTimeError:
            if not misses:
                raise
        return unproved.UNCONFIRMED.format(fall=number(max(misses))) if misses else None

    def _curves(self, assembly: Assembly, candidate: Candidate) -> tuple[Curves, Ints]:
        """The curve of the candidate's most typical input, and the positions on it of the fall's two ends."""
        others = {name: own.values for name, own in self.cells.items() if name != self.name}
        chosen = [
            values.most_usual(
                cells_in(candidate.masks[assembly.variables[name]]) if name in assembly.variables else None
            )
            for name, values in others.items()
        ]
        claimed, ends = self.cells[self.name].values, [first_cell(candidate.masks[end]) for end in (START, END)]
        positions = np.union1d(claimed.some(_STEPS_TRIED), ends)
        rows = self.trials.made_up(others, np.array([chosen], np.int64))
        return self.trials.curves(rows, claimed.only(positions)), positions.searchsorted(ends)
