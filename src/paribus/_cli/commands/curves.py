"""`paribus curves`: the numbers behind the plots."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from paribus._analyses.partial_dependence import partial_dependence
from paribus._cli.commands.destinations import check_file
from paribus._cli.commands.subject import Subject, prepare, save_any_model
from paribus._cli.request import Request
from paribus._cli.terminal import Terminal, printable, tell
from paribus._errors import warn
from paribus._files.writing import curves_csv, write_curves
from paribus._findings.judge import judge_curve
from paribus._results.effect_data import EffectData
from paribus._results.effect_tables import left_out_note
from paribus._results.effects import Effects
from paribus._results.finding_sentences import crossing_in_words
from paribus._results.findings import Findings
from paribus._results.shifting import as_geometric_mean
from paribus._results.words import quantity_in_words
from paribus._text import Text, join


def run_curves(request: Request, out: Path | None) -> None:
    check_file("-o", out, (".csv", ".xlsx", ".json"), request)
    terminal = Terminal(request.language)
    subject = prepare(request, terminal, for_report=False)
    effects = Effects(_effects(subject, terminal))
    terminal.note(remark for one in effects._data for remark in one.remarks)
    if request.limit is not None:
        _tell_crossings(subject, effects, request.limit, terminal)
    for axis in (axis for one in effects._data for axis in one.axes if axis.levels_left_out):
        warn(left_out_note(axis))
    if not subject.context.is_logged:
        quantity = quantity_in_words(effects._data[0].metadata)
        terminal.step(Text("The column 'effect' is the average {quantity}.").format(quantity=quantity))
    else:
        target = str(subject.context.target)
        effects = Effects(as_geometric_mean(one, target) for one in effects._data)
        terminal.step(
            Text(
                "The model is of the log of {target}. The column 'effect' is the geometric mean of its "
                "predictions, in the target's own units."
            ).format(target=target)
        )
    save_any_model(subject, request, terminal)
    # Each group has a grid of its own, which only findings can hold.
    is_grouped = subject.found is not None and subject.found.groups
    _write(Findings(subject.found) if subject.found and is_grouped and _is_json(out) else effects, out, terminal)


def _effects(subject: Subject, terminal: Terminal) -> list[EffectData]:
    """Of a logged target, the values are logs; the draws behind a band are in its own units."""
    columns = subject.columns
    entries: list[Any] = [*columns.features, *columns.pairs]
    banded = []
    if (found := subject.found) is not None:
        entries = list(columns.pairs)
        for name in columns.features:
            whole = [one for one in found.findings if one.name == name]
            for one in (*whole, *(own for _, own in found.within_groups(name))):
                shown = one.shown(found.units)
                banded.append(replace(one.effect, refits=shown.refits, level=shown.level))
    if not entries:
        return banded
    if subject.max_rows is None and subject.usual_rows is not None and subject.usual_rows < subject.n_rows:
        subject = replace(subject, max_rows=subject.usual_rows)
        terminal.step(
            Text("Averaging over a sample of {count:,} of the {total:,} rows (--max-rows).").format(
                count=subject.max_rows, total=subject.n_rows
            )
        )
    return [*banded, *partial_dependence(subject.model, subject.X, entries, by=columns.by, **subject.keywords)._data]


def _tell_crossings(subject: Subject, effects: Effects, limit: float, terminal: Terminal) -> None:
    if (found := subject.found) is not None:
        findings = [one for data in (found, *(own for _, own in found.groups)) for one in data.findings]
    else:
        curves = [one for one in effects._data if len(one.axes) == 1]
        findings = [judge_curve(one, subject.n_rows, None, subject.context.is_logged, True) for one in curves]
    for finding in findings:
        for i, meta in enumerate(finding.effect.metadata):
            if (said := crossing_in_words(finding, i, limit)) is not None:
                tell(terminal.say(join([finding.effect.title, str(meta.series) or None, said], ": ")))


def _is_json(out: Path | None) -> bool:
    return out is not None and out.suffix.lower() == ".json"


def _write(effects: Effects | Findings, out: Path | None, terminal: Terminal) -> None:
    if out is None:
        text = curves_csv(effects.to_frame())
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
        return
    if _is_json(out):
        effects.save(out)
    else:
        write_curves(effects.to_frame(), out, terminal.language)
    terminal.step(Text("Wrote {out}").format(out=out))
