"""What every analysis of rows starts from: the models, the surveyed rows and the grids."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from numbers import Integral
from operator import length_hint
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from paribus._analyses.averages import add_up
from paribus._analyses.folder_keys import suited_source
from paribus._analyses.grid_builder import GridBuilder
from paribus._analyses.model_set import ModelSet
from paribus._analyses.options import Options
from paribus._data.axis import Sweep
from paribus._data.block import Block, join_blocks, read_per_row
from paribus._data.column import UnusableColumnError
from paribus._data.dummies import dummies_note, source_with_dummies, undeclared_dummies
from paribus._data.excerpt import Excerpt
from paribus._data.inputs import open_source
from paribus._data.population import Population, Surveyor
from paribus._data.repeats import Repeats
from paribus._data.sampling import Draw, GroupSample, group_samples
from paribus._data.source import MemorySource
from paribus._data.table import Table
from paribus._engines.protocol import Advance, Engine, unwatched
from paribus._errors import InputError, warn
from paribus._models.behaviour import rows_with_gaps
from paribus._models.model import dummies_of
from paribus._progress import Progress
from paribus._results.series import SeriesMetadata
from paribus._text import Text
from paribus._types import Floats, Name

T = TypeVar("T")
Keep = Callable[[Block], object]

_TYPICAL_ROWS = 2_000
_WIDE_ROWS, _WIDE_CELLS = 20_000, 1_000_000
_MOST_WIDE_GROUPS = 5  # more groups share as many rows
# A model's behaviour is examined on one row for every 40 predictions to come, within these limits.
_PREDICTIONS_A_TRIED_ROW, _FEWEST_TRIED, _MOST_TRIED = 40, 32, 4_096
_FEWEST_BEFORE_A_GRID = 256
_SEARCHED_ROWS = 10_000  # rows searched for missing values
# For a model that mixes rows: the most that a sample is predicted among, and the most that are read into memory.
MOST_AROUND_SAMPLE, MOST_GATHERED = 10_000, 1_000_000
_ADVICE = Text(
    "To average over a sample of the rows, pass {--max-rows=count}, say. Fewer features or grid points help too."
).format(count=1000)


class ScanResult(NamedTuple, Generic[T]):
    """What one pass over X gave."""

    rows: Block
    sums: T


def _no_sums(_: Block) -> Any:
    return ()


class Study:
    """One call's models, rows and grids. Making it reads X once, and tries each model on a few rows.

    Attributes:
        model_set: The models, each bound to X's columns.
        entries: The features and pairs that were asked for, each as a tuple of names.
        rows: X with its weights and groups, and a tally of each feature's values.
        grid_builder: Makes the grids from those tallies.
        draw: The sample that `max_rows` asks for; None if every row is averaged.
    """

    def __init__(
        self,
        model: Any,
        X: Any,
        features: Any,
        options: Options,
        y: Any = None,
        *,
        keep_weightless: bool = False,
        single: str | None = None,
        argument: str = "features",
        has_grid: bool = True,
        n_averaged: int | None = None,
    ) -> None:
        """Bind the models to X, and survey the rows.

        Args:
            keep_weightless: Whether rows of weight 0 are kept.
            single: The analysis's name, if it takes no pairs.
            argument: What errors call the `features` argument.
            has_grid: False if each row is predicted only about twice, and not at every grid point.
            n_averaged: How many rows will be averaged, if `max_rows` only draws a pool to choose them from.
        """
        source = source_with_dummies(suited_source(open_source(X), model, options, y), dummies_of(model))
        (weights, outcomes, by), aside = read_per_row(source, weights=options.weights, y=y, by=options.by)
        self.options, self.model_set = options, ModelSet(model, source, options, aside, outcomes and outcomes.name)
        self.entries = self.model_set.entries(
            features, [one.name for one in (weights, outcomes) if one is not None], argument
        )
        if single and (pairs := [entry for entry in self.entries if len(entry) > 1]):
            raise InputError(f"`{single}` takes single features; got the pair {pairs[0]!r}. Use a list of names.")
        self.asked_for_all = features is None
        varied = list(dict.fromkeys(name for entry in self.entries for name in entry))
        read = {*self.model_set.needs, *varied, *aside}
        surveyor = Surveyor(varied, options.categorical_names, weights, by, keep_weightless)
        columns = [name for name in source.names if name in read]
        self.rows = Population(source, columns, surveyor, outcomes)
        self.model_set.examine(self.rows.probe, partial(self._tables_to_try, has_grid, n_averaged), varied)
        if self.model_set.mixes_rows and (whole := self._whole_table()) is not None:
            self.rows = Population(MemorySource(Excerpt(whole), in_one_part=True), columns, surveyor, outcomes)
        self.grid_builder = GridBuilder(self.rows.tally, self.model_set, self.rows.probe, options)
        self._n_wide = min(max(_WIDE_CELLS // max(len(read), 1), _TYPICAL_ROWS), _WIDE_ROWS)
        self._samples: list[Block] = []
        self.draw = self._plan_sample()
        self.group_rows = self.rows.group_rows if self.draw is None else self.draw.sizes(self.rows.group_rows)

    def _tables_to_try(self, has_grid: bool, n_averaged: int | None) -> Iterator[Table]:
        """Yield tables on which to examine a model: a few rows, and then all rows, for a model that takes no fewer."""
        n_all = self.rows.source.n_rows
        if n_all is None:
            yield self.rows.probe
            return
        n_averaged = min(self.rows.n_rows, n_averaged or self.options.max_rows or n_all)
        size = n_averaged * (self._predictions_a_row() if has_grid else 2) // _PREDICTIONS_A_TRIED_ROW
        fewest = _FEWEST_BEFORE_A_GRID if has_grid else _FEWEST_TRIED
        size = min(int(np.clip(size, fewest, _MOST_TRIED)), max(n_averaged, _FEWEST_TRIED), self.rows.n_rows)
        draw = self.rows.draw(size, (0, 5), by_group=False, by_weight=False)
        parts = list(self.rows.scan(_edges, [draw]))
        searched, last = parts[0][0][0], parts[-1][0][1]
        gappy = searched.take(rows_with_gaps(searched.table))
        blocks = [searched.slice(0, 1), last, gappy, *(drawn for _, (drawn,) in parts)]
        rows = join_blocks([Block(block.table, block.positions) for block in blocks])
        yield rows.table.take(np.sort(np.unique(rows.positions, return_index=True)[1]))
        if len(rows) < n_all <= MOST_GATHERED:
            yield self.rows.whole()

    def _predictions_a_row(self) -> float:
        """Estimate the predictions that each row will need, allowing for equal rows sharing theirs."""
        most = int(self.options.grid) if isinstance(self.options.grid, Integral) else Options.grid
        head = self.rows.source.head(_MOST_TRIED).select(self.model_set.needs)
        repeats, total = Repeats(head), 0.0
        for entry in self.entries:
            points = np.prod([self._n_points(name, most) for name in entry])
            total += points * len(repeats.outside(entry)[0]) / len(head)
        return total

    def _n_points(self, name: Name, most: int) -> int:
        if name in self.options.given_grids:
            return length_hint(self.options.given_grids[name], most)
        try:
            return min(len(self.rows.tally(name).values), most)
        except UnusableColumnError:
            return 0

    def _whole_table(self) -> Table | None:
        """All rows in one table, for a model that mixes rows. None if a sample is to stand for them."""
        n_rows = self.rows.n_rows
        if n_rows > max(self.options.max_rows or n_rows, MOST_AROUND_SAMPLE):
            warn(
                Text(
                    "The model is shown the sample as its whole table, since there are more than {most:,} rows."
                ).format(most=MOST_AROUND_SAMPLE)
            )
            return None
        if self.rows.source.n_rows is None and n_rows > MOST_GATHERED:
            raise InputError(
                Text(
                    "A model that mixes rows needs them all in memory, and the limit for reading them in is {most:,}; "
                    "got {count:,}. {advice}"
                ).format(most=MOST_GATHERED, count=n_rows, advice=_ADVICE)
            )
        return self.rows.whole()

    def _plan_sample(self) -> Draw | None:
        size, n_groups = self.options.max_rows, len(self.rows.groups)
        if size is None or size >= self.rows.n_rows:
            return None
        if size < 2 * n_groups:
            raise InputError(
                Text("{--max-rows} must allow two rows for each of the {count} groups; got {size}.").format(
                    count=n_groups, size=size
                )
            )
        return self.rows.draw(size, (self.options.seed, 0))

    @property
    def n_rows(self) -> int:
        return int(self.group_rows.sum())

    @property
    def unseen(self) -> Floats:
        """Each group's finite population correction: 0 if all its rows are averaged, 1 for draws with replacement."""
        share = 1 - self.group_rows / self.rows.group_rows
        return np.ceil(share) if self.rows.is_weighted else share

    def engines(self, sweeps: Sequence[Sweep]) -> list[Engine]:
        return self.model_set.engines(sweeps, self.rows.probe, self.n_rows)

    def metadata(self, methods: Sequence[str], widths: Sequence[int]) -> tuple[SeriesMetadata, ...]:
        group_rows = dict(zip(self.rows.groups, self.group_rows, strict=True))
        weights = dict(zip(self.rows.groups, self.rows.group_weights.tolist(), strict=True))
        metadata = self.model_set.metadata(methods, widths, group_rows, self.typical)
        return tuple(replace(meta, weight=weights[meta.series.group]) for meta in metadata)

    def notes(self, sweep: Sweep) -> list[Text]:
        """Notes on a sweep's features: undeclared dummies, and cycles along a date."""
        return self.notes_on([axis.name for axis in sweep.axes if axis.size <= 2]) + self.grid_builder.notes(sweep)

    def notes_on(self, names: Sequence[Name]) -> list[Text]:
        """Notes on any of these features that look like undeclared dummies."""
        flags = {name for name in names if len(self.rows.tally(name).values) <= 2}
        return [dummies_note(members) for members in self._undeclared_dummies if flags & {*members}] if flags else []

    @cached_property
    def _undeclared_dummies(self) -> list[list[Name]]:
        return undeclared_dummies(self.typical.table, self.model_set.features)

    def progress(self, title: Text, passes: float = 1) -> Progress:
        return Progress(title, self.n_rows * passes, self.options.progress, _ADVICE, self.model_set.fallback)

    @property
    def typical(self) -> Block:
        """A bounded sample of the rows, for estimates such as support. It is picked during any earlier pass."""
        return self._picked()[0]

    @property
    def wide(self) -> Block:
        """A larger sample than `typical`, in which rare levels have rows too."""
        return self._picked()[1]

    @cached_property
    def by_group(self) -> list[GroupSample | None]:
        """A bounded sample of each group's rows; none unless there are several groups."""
        count = len(self.rows.groups)
        return group_samples(self._picked()[2], count, self.options.categorical_names) if count > 1 else []

    def _picked(self) -> list[Block]:
        if not self._samples:
            add_up(self._pass(_no_sums))
        return self._samples

    def sample(self, summing: Callable[[Block], T] = _no_sums) -> ScanResult[T]:
        """The rows that are averaged, in memory; and from the same pass, any sums over every row."""
        picks: list[Block] = []
        sums = add_up(self._pass(summing, self.draw or self.rows.draw(self.n_rows, (0, 0)), picks.append))
        rows = join_blocks(picks)
        if self.model_set.mixes_rows and not isinstance(rows.table, Excerpt):
            rows = replace(rows, table=Excerpt(rows.table))
        return ScanResult(rows, sums)

    def scan(self, job: Callable[[Block, Advance], T], progress: Progress) -> Iterator[T]:
        """The job's results on the rows that are averaged, part by part, in one pass."""
        if self.draw is not None:
            return iter([job(self.sample().rows, progress.advance)])
        return self._watched_pass(job, progress)

    def sum_and_keep(self, job: Callable[[Block, Advance], T], progress: Progress, n_kept: int) -> ScanResult[T]:
        """The job's sums over every row, and from the same pass that many distinct rows."""
        picks: list[Block] = []
        draw = self.rows.draw(n_kept, (self.options.seed, 2), by_weight=False)
        sums = add_up(self._watched_pass(job, progress, draw, picks.append))
        return ScanResult(join_blocks(picks), sums)

    def _watched_pass(
        self, job: Callable[[Block, Advance], T], progress: Progress, draw: Draw | None = None, keep: Keep = len
    ) -> Iterator[T]:
        is_remote = self.rows.source.is_remote
        watched = partial(_counted, job, unwatched if is_remote else progress.advance)
        for result, n_rows in self._pass(watched, draw, keep):
            if is_remote:
                progress.advance(n_rows)
            yield result

    def _pass(self, job: Callable[[Block], T], draw: Draw | None = None, keep: Keep = len) -> Iterator[T]:
        """The job's result for each part. `keep` is handed the part's share of the draw."""
        draws = [self.rows.draw(size, (self.options.seed, 1), by_group=False) for size in (_TYPICAL_ROWS, self._n_wide)]
        if (n_groups := len(self.rows.groups)) > 1:
            draws.append(self.rows.draw(self._n_wide * min(n_groups, _MOST_WIDE_GROUPS), (self.options.seed, 6)))
        picks = []
        for result, drawn in self.rows.scan(job, draws if draw is None else [*draws, draw]):
            picks.append(drawn[: len(draws)])
            for block in drawn[len(draws) :]:
                keep(block)
            yield result
        self._samples = [join_blocks(parts) for parts in zip(*picks, strict=True)]


def _edges(block: Block) -> tuple[Block, Block]:
    """A block's first rows and its last one, where a rule on a sorted index, such as "from June on", shows."""
    return block.slice(0, _SEARCHED_ROWS), block.slice(len(block) - 1, len(block))


def _counted(job: Callable[[Block, Advance], T], advance: Advance, block: Block) -> tuple[T, int]:
    return job(block, advance), len(block)
