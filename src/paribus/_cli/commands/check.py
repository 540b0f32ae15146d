"""`paribus check`: whether a model is monotone as claimed or, with --against, whether its curves are the saved ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from paribus._analyses.compare import compare, saved_curves
from paribus._analyses.monotonicity import check_monotone
from paribus._cli.commands.destinations import check_file
from paribus._cli.commands.opened import OpenedModels, check_one_model, sha256, sources_of
from paribus._cli.commands.subject import subject_of
from paribus._cli.request import Request
from paribus._cli.terminal import Terminal, show
from paribus._data.inputs import open_source
from paribus._errors import InputError
from paribus._files.model_files.labels import positions
from paribus._paths import protect
from paribus._results.effect_data import feature_title
from paribus._results.effects import Effects
from paribus._results.monotonicity import ClaimData, MonotonicityData, Outcome
from paribus._results.monotonicity_words import claim_line, heading, input_value, source_of
from paribus._results.scope import in_full
from paribus._text import Text, join, number

_SHOWN = 5

_WORST_ROWS = Text("The worst rows for {name} (the first row of data is row 0):")
_WORST_INPUTS = Text("Counterexamples for {name}:")
_MOVE = Text("  {source}: {name} {start} -> {end} moves the prediction {before} -> {after}")
_OTHERS = Text("    with {values}")
_SAVED = Text("Saved curves")
_SAVED_HASH = Text("SHA-256 of the saved curves")


@dataclass(frozen=True)
class Claims:
    """The flags that say what is claimed, as typed."""

    increasing: Sequence[str]
    decreasing: Sequence[str]
    tolerance: float
    all_inputs: bool
    within: Sequence[str]
    seconds: float


def run_check(request: Request, claims: Claims, out: Path | None, command: str) -> Outcome:
    """Check monotonicity. A pass on the rows is returned as "proved", since no proof was asked for."""
    if not claims.increasing and not claims.decreasing:
        raise InputError(
            Text(
                "Name the inputs to check with --increasing or --decreasing, as in --increasing Debt,Age. "
                "Or name saved curves with --against."
            )
        )
    if request.weights is not None or request.by is not None:
        raise InputError(
            Text(
                "--weights and --by are for --against. Monotonicity is checked for every row alike, so leave them out."
            )
        )
    check_one_model("check", request)
    check_file("-o", out, (".html", ".json"), request)
    terminal = Terminal(request.language)
    opened = OpenedModels(request, terminal)
    over: Any = _limits(claims.within, opened) or ("all" if claims.all_inputs else "rows")
    result = check_monotone(
        opened.model,
        opened.X,
        _directions(claims, opened),
        claims.tolerance,
        over=over,
        seconds=claims.seconds,
        output=opened.output,
        max_rows=request.max_rows,
        seed=request.seed,
    )
    if out is not None:
        if out.suffix.lower() == ".json":
            result.save(out)
        else:
            _write_page(result._data, out, request, terminal, command)
        terminal.step(Text("Wrote the evidence to {out}").format(out=out))
    _show(result._data, terminal)
    return "proved" if result else result.outcome


def _directions(claims: Claims, opened: OpenedModels) -> dict[str, str]:
    rising = opened.inputs_in("--increasing", claims.increasing)
    falling = opened.inputs_in("--decreasing", claims.decreasing)
    if both := [name for name in rising if name in falling]:
        raise InputError(
            Text("{names} can't be both --increasing and --decreasing. Leave it out of one.").format(names=both)
        )
    return dict.fromkeys(rising, "increasing") | dict.fromkeys(falling, "decreasing")


def _limits(texts: Sequence[str], opened: OpenedModels) -> dict[str, Any]:
    limits = [_limit(text, opened) for text in texts]
    if repeated := [name for name, count in Counter(name for name, _ in limits).items() if count > 1]:
        raise InputError(
            Text("--within limits {names} more than once. Give one range or one list for each input.").format(
                names=repeated
            )
        )
    return dict(limits)


def _limit(text: str, opened: OpenedModels) -> tuple[str, Any]:
    """From Age=18..100, Age=18.. or Job=fixed,none."""
    typed, _, given = text.rpartition("=")
    names = opened.inputs_in("--within", [typed]) if typed else []
    try:
        (name,) = names
        column = open_source(opened.X).head(1_000).column(name)
        is_range = ".." in given and column.kind != "levels"
        values: list[Any] = [value.strip() or None for value in given.split(".." if is_range else ",")]
        if column.levels is not None:
            found = positions([value or "" for value in values], column.levels)
            values = [own if at < 0 else column.levels[at] for own, at in zip(values, found, strict=True)]
        elif column.kind != "date":
            values = [None if value is None else float(value) for value in values]
        if not given or (is_range and len(values) != 2):
            raise ValueError(given)
    except ValueError:
        raise InputError(
            Text("--within takes a range or some values, as in Age=18..100 or Job=fixed,none; got {text!r}.").format(
                text=text
            )
        ) from None
    return name, tuple(values) if is_range else values


def _write_page(check: MonotonicityData, out: Path, request: Request, terminal: Terminal, command: str) -> None:
    from paribus._report.audit import write_audit  # loads matplotlib and Jinja

    write_audit(check, out, request.language, sources_of(request), [*terminal.warnings, *terminal.notes], command)


def _show(check: MonotonicityData, terminal: Terminal) -> None:
    for line in (heading(check), *(claim_line(claim, check) for claim in check.claims)):
        show(terminal.say(line))
    for claim in check.claims:
        if claim.counterexamples:
            show("\n" + terminal.say(join(_counterexamples(claim), "\n")))


def _counterexamples(claim: ClaimData) -> list[Text]:
    name, examples = feature_title(claim.axis.name), claim.counterexamples[:_SHOWN]
    lines = [(_WORST_INPUTS if examples[0].row is None else _WORST_ROWS).format(name=name)]
    for example in examples:
        before, after = (number(value, example.change) for value in (example.before, example.after))
        ends = {"start": in_full(example.start), "end": in_full(example.end)}
        lines.append(_MOVE.format(source=source_of(example), name=name, before=before, after=after, **ends))
        others = [one for one in example._rows.columns if one.name != claim.axis.name] if example._rows else []
        if example.row is None and others:
            values = [join([feature_title(one.name), input_value(one.values[0])], " = ") for one in others]
            lines.append(_OTHERS.format(values=join(values, ", ")))
    return lines


def run_against(
    request: Request, against: Path, has_claims: bool, tolerance: float, out: Path | None, command: str
) -> bool:
    """`check --against`. Returns whether the model's curves are still the saved ones."""
    from paribus._plots import words  # loads matplotlib

    if has_claims:
        raise InputError(
            Text(
                "--against and the flags about monotonicity are two checks, each with its own tolerance. "
                "Run them apart."
            )
        )
    check_one_model("check", request)
    protect(against, Text("saved curves'"))
    check_file("-o", out, (".html", ".json"), request)
    saved, terminal = saved_curves(against), Terminal(request.language)
    if request.by is None and saved[0].by is not None:
        request = replace(request, by=str(saved[0].by))
    opened = OpenedModels(request, terminal)
    keywords = subject_of(opened, request).keywords
    since = compare(Effects(saved), opened.model, opened.X, tolerance, by=opened.columns.by, **keywords)
    if out is not None:
        if out.suffix.lower() == ".json":
            since.save(out)
        else:
            from paribus._report.filed import Origin  # loads Jinja
            from paribus._report.since import write_comparison

            sources = [*sources_of(request), (_SAVED, against.name), (_SAVED_HASH, sha256(against))]
            origin = Origin(sources, [*terminal.warnings, *terminal.notes], command)
            write_comparison(since._data, out, request.language, origin)
        terminal.step(Text("Wrote the evidence to {out}").format(out=out))
    quantity = words.quantity(since._data.gaps[0].now.metadata, request.language)
    show(since._data.in_words(quantity, terminal.say))
    return since.holds
