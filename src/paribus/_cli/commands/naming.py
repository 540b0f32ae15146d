"""From names as typed to the table's columns and the model's classes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from paribus._cli.request import Request
from paribus._errors import InputError
from paribus._files.model_files.labels import as_written, positions
from paribus._files.reading import find_column, find_columns
from paribus._fitting.roles import Columns
from paribus._models.adapters import adapt
from paribus._models.model import Model


@contextmanager
def _blaming(flag: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError("{flag}: {error}", "{flag}: {error}", flag=flag, error=error.text) from error


def names_in(flag: str, lists: Iterable[str], known: Sequence[str]) -> list[str]:
    with _blaming(flag):
        return list(dict.fromkeys(name for text in lists for name in find_columns(text, known)))


def _name(flag: str, text: str | None, known: Sequence[str]) -> str | None:
    with _blaming(flag):
        return None if text is None else find_column(text, known)


def _pair(text: str, known: Sequence[str]) -> tuple[str, str]:
    names = names_in("--pair", [text], known)
    if len(names) != 2:
        raise InputError(
            "--pair takes two different columns, as in --pair A,B, not {text!r}.",
            "--pair에는 --pair A,B처럼 서로 다른 열 두 개를 적어야 합니다: {text!r}",
            text=text,
        )
    return names[0], names[1]


def find_named(request: Request, known: Sequence[str]) -> Columns:
    columns = Columns(
        target=_name("--target", request.target, known),
        weights=_name("--weights", request.weights, known),
        features=names_in("--features", request.features, known),
        pairs=list(dict.fromkeys(_pair(text, known) for text in request.pair)),
        exclude=names_in("--exclude", request.exclude, known),
        categorical=names_in("--categorical", request.categorical, known),
    )
    if columns.target is not None and columns.target == columns.weights:
        raise InputError(
            "{name!r} can't be both --target and --weights. Choose another column for one.",
            "{name!r} 열을 --target과 --weights에 함께 쓸 수 없습니다. 한쪽에는 다른 열을 지정하세요.",
            name=columns.target,
        )
    for name in columns.named:
        if name == columns.target or name in columns.exclude:
            flag = "--target" if name == columns.target else "--exclude"
            raise InputError(
                "{name!r} is in {flag}, so it is no input. Leave it out of --features and --pair.",
                "{name!r} 열은 {flag}에 지정되어 입력 변수가 아닙니다. --features와 --pair에서 빼세요.",
                name=name,
                flag=flag,
            )
    return columns


def classes_of(model: Any) -> list[Any] | None:
    return adapt(model.fitted if isinstance(model, Model) else model).classes


def find_output(text: str | None, classes: Sequence[Any] | None) -> Any:
    """The class that `text` spells. Without classes, it is the position of one of several targets."""
    if text is None:
        return None
    if classes is None:
        if not text.isdecimal():
            raise InputError(
                "--output {text!r} names a class, but the model predicts numbers. Leave it out.",
                "--output {text!r}: 이 모델은 클래스가 아니라 숫자를 예측합니다. 이 옵션을 빼세요.",
                text=text,
            )
        return int(text)
    if (position := positions([text], classes)[0]) < 0:
        raise InputError(
            "--output must be one of the classes {classes}, not {text!r}.",
            "--output {text!r}: 모델의 클래스({classes}) 중 하나여야 합니다.",
            classes=[as_written(one) for one in classes],
            text=text,
        )
    return classes[position]
