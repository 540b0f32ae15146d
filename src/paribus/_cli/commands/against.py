"""`paribus check --against`: whether a model's curves are still the saved ones."""

from dataclasses import replace
from pathlib import Path

from paribus._analyses.compare import compare, saved_curves
from paribus._cli.commands.destinations import check_file
from paribus._cli.commands.opened import Opening
from paribus._cli.commands.sources import check_one_model, sha256, sources_of
from paribus._cli.request import Request
from paribus._cli.terminal import Terminal, show
from paribus._errors import InputError
from paribus._paths import protect
from paribus._plots import words
from paribus._results.effects import Effects
from paribus._text import Text

_SAVED = Text("Saved curves", "저장된 곡선 파일")
_SAVED_HASH = Text("SHA-256 of the saved curves", "저장된 곡선 파일의 SHA-256")


def run_against(
    request: Request, against: Path, has_claims: bool, tolerance: float, out: Path | None, command: str
) -> bool:
    """Returns whether the curves hold."""
    if has_claims:
        raise InputError(
            "--against and the flags about monotonicity are two checks, each with its own tolerance. Run them apart.",
            "--against와 단조성 옵션은 허용 오차가 서로 다른 별개의 검사입니다. 따로 실행하세요.",
        )
    check_one_model("check", request)
    protect(against, Text("saved curves'", "저장된 곡선"))
    check_file("-o", out, (".html", ".json"), request)
    saved, terminal = saved_curves(against), Terminal(request.language)
    if request.by is None and saved[0].by is not None:
        request = replace(request, by=str(saved[0].by))
    opening = Opening(request, terminal)
    keywords = opening.subject(request).keywords
    since = compare(Effects(saved), opening.model, opening.X, tolerance, by=opening.columns.by, **keywords)
    if out is not None:
        if out.suffix.lower() == ".json":
            since.save(out)
        else:
            from paribus._report.filed import Origin  # loads Jinja
            from paribus._report.since import write_comparison

            sources = [*sources_of(request), (_SAVED, against.name), (_SAVED_HASH, sha256(against))]
            origin = Origin(sources, [*terminal.warnings, *terminal.notes], command)
            write_comparison(since._data, out, request.language, origin)
        terminal.step(Text("Wrote the evidence to {out}", "검사 기록을 저장했습니다: {out}").format(out=out))
    quantity = words.quantity(since._data.gaps[0].now.metadata, request.language)
    show(since._data.in_words(quantity, terminal.say))
    return since.holds
