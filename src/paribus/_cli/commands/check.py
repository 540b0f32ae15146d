"""`paribus check`: whether every row's prediction moves the claimed way."""

from collections.abc import Sequence
from pathlib import Path

from paribus._analyses.monotonicity import check_monotone
from paribus._cli.commands.destinations import check_file
from paribus._cli.commands.opened import Opening
from paribus._cli.request import Request
from paribus._cli.terminal import Voice, show, tell
from paribus._errors import InputError
from paribus._results.monotonicity import Claim
from paribus._text import label, number

_SHOWN = 5


def run_check(
    request: Request, increasing: Sequence[str], decreasing: Sequence[str], tolerance: float, out: Path | None
) -> bool:
    if not increasing and not decreasing:
        raise InputError(
            "Name the inputs to check with --increasing or --decreasing, as in --increasing Debt,Age.",
            "검사할 변수를 --increasing이나 --decreasing으로 지정하세요. 예: --increasing Debt,Age",
        )
    if len(request.model) > 1:
        raise InputError(
            "`check` takes one --model. Run it for each.",
            "`check`에는 --model을 하나만 지정하세요. 모델마다 따로 실행하세요.",
        )
    check_file("-o", out, (".json",), request)
    opening = Opening(request, Voice(request.language))
    rising, falling = opening.inputs_in("--increasing", increasing), opening.inputs_in("--decreasing", decreasing)
    if both := [name for name in rising if name in falling]:
        raise InputError(
            "{names} can't be both --increasing and --decreasing. Leave it out of one.",
            "--increasing과 --decreasing에 함께 적은 변수가 있습니다: {names}. 한쪽에서 빼세요.",
            names=both,
        )
    directions = dict.fromkeys(rising, "increasing") | dict.fromkeys(falling, "decreasing")
    result = check_monotone(
        opening.model,
        opening.X,
        directions,
        tolerance,
        output=opening.output,
        max_rows=request.max_rows,
        seed=request.seed,
    )
    if out is not None:
        result.save(out)
        tell(f"Wrote the evidence to {out}")
    show(repr(result))
    for name, claim in result.items():
        if not claim.holds:
            _show_counterexamples(name, claim)
    return result.holds


def _show_counterexamples(name: str, claim: Claim) -> None:
    show(f"\nThe worst rows for {name} (the first row of data is row 0):")
    for example in claim.counterexamples[:_SHOWN]:
        before, after = (number(value, example.change) for value in (example.before, example.after))
        # In full, since a rounded value may lie on the other side of a tree's split.
        start, end = (value if isinstance(value, float) else label(value) for value in (example.start, example.end))
        show(f"  row {example.row}: {name} {start} -> {end} moves the prediction {before} -> {after}")
