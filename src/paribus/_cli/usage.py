"""Typer's complaints about the command itself, in Korean."""

from typing import Any

import typer

# Typer exports only this subclass, from Click or from its own copy of Click.
UsageError: Any = typer.BadParameter.__base__


def usage_in_korean(error: Any) -> str:
    command = error.ctx.command_path if error.ctx else "paribus"
    return f"{_complaint(error)} 도움말: {command} --help"


def _complaint(error: Any) -> str:
    if parameter := getattr(error, "param", None):
        name = parameter.opts[0] if parameter.param_type_name == "option" else parameter.metavar
        if hasattr(error, "param_type"):
            return f"꼭 필요한 {name} 값이 빠졌습니다."
        return f"{name} 값이 잘못되었습니다. 쓸 수 있는 값: {_allowed(parameter, error.ctx)}."
    if hasattr(error, "possibilities") and hasattr(error, "option_name"):
        near = f" 비슷한 옵션: {', '.join(error.possibilities)}." if error.possibilities else ""
        return f"{error.option_name} 옵션은 없습니다.{near}"
    if hasattr(error, "option_name"):
        return f"{error.option_name} 옵션에 값이 빠졌거나, 받지 않는 값이 붙었습니다."
    if commands := getattr(error.ctx.command, "commands", None):
        return f"명령은 다음 중 하나여야 합니다: {', '.join(commands)}."
    return "남는 인수가 있습니다. 공백이 든 이름은 따옴표로 묶고, 여러 열은 A,B처럼 공백 없이 적으세요."


def _allowed(parameter: Any, context: Any) -> str:
    if parameter.metavar not in ("N", "X"):
        return "읽을 수 있는 경로" if parameter.metavar else str(parameter.get_help_record(context)[0])
    limits = getattr(parameter, "type", parameter)
    least, most = getattr(limits, "min", None), getattr(limits, "max", None)
    words = [f"{limit:,} {side}" for limit, side in ((least, "이상"), (most, "이하")) if limit is not None]
    return " ".join([*words, "정수" if parameter.metavar == "N" else "숫자"])
