"""Typer's complaints about the command itself, in words that can be translated."""

from typing import Any

import typer

from paribus._text import Text, join

# Typer exports only this subclass, from Click or from its own copy of Click.
UsageError: Any = typer.BadParameter.__base__


def complaint(error: Any) -> Text:
    command = error.ctx.command_path if error.ctx else "paribus"
    return join([_fault(error), Text("For help: {command} --help").format(command=command)])


def _fault(error: Any) -> Text:
    if parameter := getattr(error, "param", None):
        name = parameter.opts[0] if parameter.param_type_name == "option" else parameter.metavar
        if hasattr(error, "param_type"):
            return Text("{name} is required.").format(name=name)
        wrong = Text("{name} has a wrong value. It takes {allowed}.")
        return wrong.format(name=name, allowed=_allowed(parameter, error.ctx))
    if hasattr(error, "possibilities") and hasattr(error, "option_name"):
        unknown = Text("There is no option {name}.").format(name=error.option_name)
        near = Text("Similar options: {names}.")
        return join([unknown, near.format(names=", ".join(error.possibilities)) if error.possibilities else None])
    if hasattr(error, "option_name"):
        return Text("{name} lacks its value, or has one that it doesn't take.").format(name=error.option_name)
    if commands := getattr(error.ctx.command, "commands", None):
        return Text("The command must be one of {names}.").format(names=", ".join(commands))
    return Text("An argument is left over. Quote a name that has spaces, and list columns without spaces, as in A,B.")


def _allowed(parameter: Any, context: Any) -> Text | str:
    if parameter.metavar not in ("N", "X"):
        return Text("a path that can be read") if parameter.metavar else parameter.get_help_record(context)[0]
    kind = Text("a whole number") if parameter.metavar == "N" else Text("a number")
    sides = {"min": Text("from {limit:,}"), "max": Text("up to {limit:,}")}
    bounded = getattr(parameter, "type", parameter)
    ends = [(side, getattr(bounded, end, None)) for end, side in sides.items()]
    limits = [side.format(limit=limit) for side, limit in ends if limit is not None]
    return Text("{kind} {limits}").format(kind=kind, limits=join(limits)) if limits else kind
