"""What every analysis of rows starts from: the models, the surveyed rows and the grids."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from paribus._analyses.lineup import Lineup
from paribus._analyses.options import Options
from paribus._analyses.sums import add_up
from paribus._analyses.sweeps import Gridder
from paribus._data.axis import Sweep
from paribus._data.block import Block, join_blocks, read_per_row
from paribus._data.inputs import open_source
from paribus._data.population import Population
from paribus._data.sampling import Draw
from paribus._data.survey import Surveyor
from paribus._engines.protocol import Advance, Engine, unwatched
from paribus._errors import InputError
from paribus._progress import Progress
from paribus._results.series import Track
from paribus._text import Text
from paribus._types import Floats

T = TypeVar("T")

_TYPICAL_ROWS = 2_000
_ADVICE = Text(
    "To average over a sample of the rows, pass {--max-rows=count}, say.",
    "일부 행만 뽑아 평균하려면 {--max-rows=count}처럼 지정하세요.",
).format(count=1000)


def _no_sums(_: Block) -> list[Floats]:
    return []


class Study:
    """
    Attributes:
        typical: After `scan` or `sample`, a bounded sample of the rows, for estimates such as support.
        kept: After a `scan` of every row, as many distinct rows as it was told to `keep`.
    """

    typical: Block
    kept: Block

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
    ) -> None:
        """`single` names an analysis that takes no pairs."""
        source = open_source(X)
        (weights, outcomes, by), aside = read_per_row(source, weights=options.weights, y=y, by=options.by)
        self.options, self.lineup = options, Lineup(model, source, options, aside, outcomes and outcomes.name)
        self.entries = self.lineup.entries(features, [one.name for one in (weights, outcomes) if one is not None])
        if single and (pairs := [entry for entry in self.entries if len(entry) > 1]):
            raise InputError(f"`{single}` takes single features; got the pair {pairs[0]!r}. Use a list of names.")
        self.asked_for_all = features is None
        varied = list(dict.fromkeys(name for entry in self.entries for name in entry))
        read = {*self.lineup.needs, *varied, *aside}
        surveyor = Surveyor(varied, options.categorical_names, weights, by, keep_weightless)
        self.rows = Population(source, [name for name in source.names if name in read], surveyor, outcomes)
        self.gridder = Gridder(self.rows.tally, self.lineup, self.rows.probe, options)
        self.draw = self._plan_sample()
        self.group_rows = self.rows.group_rows if self.draw is None else self.draw.sizes(self.rows.group_rows)

    def _plan_sample(self) -> Draw | None:
        size, n_groups = self.options.max_rows, len(self.rows.groups)
        if size is None or size >= self.rows.n_rows:
            return None
        if size < 2 * n_groups:
            raise InputError(
                "{--max-rows} must allow two rows for each of the {count} groups; got {size}.",
                "{--max-rows} 값은 집단 {count}개마다 두 행 이상이 되어야 하는데 {size}입니다.",
                count=n_groups,
                size=size,
            )
        return self.rows.draw(size, (self.options.seed, 0))

    @property
    def n_rows(self) -> int:
        return int(self.group_rows.sum())

    @property
    def unseen(self) -> Floats:
        """For each group, the factor on a sample mean's variance: 0 for all rows, 1 for draws with replacement."""
        share = 1 - self.group_rows / self.rows.group_rows
        return np.ceil(share) if self.rows.is_weighted else share

    def engines(self, sweeps: Sequence[Sweep]) -> list[Engine]:
        return self.lineup.engines(sweeps, self.rows.probe, self.n_rows)

    def tracks(self, methods: Sequence[str], widths: Sequence[int]) -> tuple[Track, ...]:
        group_rows = dict(zip(self.rows.groups, self.group_rows, strict=True))
        return self.lineup.tracks(methods, widths, group_rows, self.typical)

    def progress(self, title: str, passes: float = 1) -> Progress:
        return Progress(title, self.n_rows * passes, self.options.progress, _ADVICE)

    def sample(self, summing: Callable[[Block], list[Floats]] = _no_sums) -> tuple[Block, list[Floats]]:
        """The rows that are averaged, in memory; and from the same pass, any sums over every row."""
        draws = [self.draw or self.rows.draw(self.n_rows, (0, 0)), self._typical]
        picks = []

        def parts() -> Iterator[list[Floats]]:
            for sums, picked in self.rows.scan(summing, draws):
                picks.append(picked)
                yield sums

        totals = add_up(parts())
        block, self.typical = (join_blocks(blocks) for blocks in zip(*picks, strict=True))
        return block, totals

    def scan(self, job: Callable[[Block, Advance], T], progress: Progress, keep: int = 0) -> Iterator[T]:
        """The job's results on the rows that are averaged, part by part, in one pass."""
        if self.draw is not None:
            yield job(self.sample()[0], progress.advance)
            return
        draws = [self._typical]
        if keep:
            draws.append(self.rows.draw(keep, (self.options.seed, 2), by_weight=False))
        is_remote, picks = self.rows.source.is_remote, []
        watched = partial(_counted, job, unwatched if is_remote else progress.advance)
        for (result, n_rows), picked in self.rows.scan(watched, draws):
            picks.append(picked)
            if is_remote:
                progress.advance(n_rows)
            yield result
        blocks = [join_blocks(parts) for parts in zip(*picks, strict=True)]
        self.typical, self.kept = blocks[0], blocks[-1]

    @property
    def _typical(self) -> Draw:
        return self.rows.draw(_TYPICAL_ROWS, (self.options.seed, 1), by_group=False)


def _counted(job: Callable[[Block, Advance], T], advance: Advance, block: Block) -> tuple[T, int]:
    return job(block, advance), len(block)
