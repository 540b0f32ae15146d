"""Typer's complaints about the command itself, in words that can be translated."""

from typing import Any

import typer

from paribus._text import Text, join

# Typer exports only this subclass, from Click or from its own copy of Click.
UsageError: Any = typer.BadParameter.__base__


def complaint(error: Any) -> Text:
    command = error.ctx.command_path if error.ctx else "paribus"
    return join([_fault(error), Text("For help: {command} --help", "도움말: {command} --help").format(command=command)])


def _fault(error: Any) -> Text:
    if parameter := getattr(error, "param", None):
        name = parameter.opts[0] if parameter.param_type_name == "option" else parameter.metavar
        if hasattr(error, "param_type"):
            return Text("{name} is required.", "꼭 필요한 {name} 값이 빠졌습니다.").format(name=name)
        wrong = Text(
            "{name} has a wrong value. It takes {allowed}.", "{name} 값이 잘못되었습니다. 쓸 수 있는 값: {allowed}."
        )
        return wrong.format(name=name, allowed=_allowed(parameter, error.ctx))
    if hasattr(error, "possibilities") and hasattr(error, "option_name"):
        unknown = Text("There is no option {name}.", "{name} 옵션은 없습니다.").format(name=error.option_name)
        near = Text("Similar options: {names}.", "비슷한 옵션: {names}.")
        return join([unknown, near.format(names=", ".join(error.possibilities)) if error.possibilities else None])
    if hasattr(error, "option_name"):
        return Text(
            "{name} lacks its value, or has one that it doesn't take.",
            "{name} 옵션에 값이 빠졌거나, 받지 않는 값이 붙었습니다.",
        ).format(name=error.option_name)
    if commands := getattr(error.ctx.command, "commands", None):
        return Text("The command must be one of {names}.", "명령은 다음 중 하나여야 합니다: {names}.").format(
            names=", ".join(commands)
        )
    return Text(
        "An argument is left over. Quote a name that has spaces, and list columns without spaces, as in A,B.",
        "남는 인수가 있습니다. 공백이 든 이름은 따옴표로 묶고, 여러 열은 A,B처럼 공백 없이 적으세요.",
    )


def _allowed(parameter: Any, context: Any) -> Text | str:
    if parameter.metavar not in ("N", "X"):
        return (
            Text("a path that can be read", "읽을 수 있는 경로")
            if parameter.metavar
            else parameter.get_help_record(context)[0]
        )
    kind = Text("a whole number", "정수") if parameter.metavar == "N" else Text("a number", "숫자")
    sides = {"min": Text("from {limit:,}", "{limit:,} 이상"), "max": Text("up to {limit:,}", "{limit:,} 이하")}
    bounded = getattr(parameter, "type", parameter)
    ends = [(side, getattr(bounded, end, None)) for end, side in sides.items()]
    limits = [side.format(limit=limit) for side, limit in ends if limit is not None]
    return Text("{kind} {limits}", "{limits} {kind}").format(kind=kind, limits=join(limits)) if limits else kind
