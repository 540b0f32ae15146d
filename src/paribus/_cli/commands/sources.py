"""The files that a page was made from, so that it can be tied to them later."""

import hashlib
from pathlib import Path

from paribus._cli.request import Request
from paribus._errors import InputError
from paribus._text import Text


def check_one_model(command: str, request: Request) -> None:
    if len(request.model) > 1:
        raise InputError(
            "`{command}` takes one --model. Run it for each.",
            "`{command}`에는 --model을 하나만 지정하세요. 모델마다 따로 실행하세요.",
            command=command,
        )


def sources_of(request: Request) -> list[tuple[Text, Text | str]]:
    (model,) = request.model
    sources: list[tuple[Text, Text | str]] = [(Text("Data", "자료"), request.data.name)]
    if request.data.expanduser().is_file():  # and not a folder of parts
        sources.append((Text("SHA-256 of the data file", "자료 파일의 SHA-256"), sha256(request.data)))
    return [
        *sources,
        (Text("Model file", "모델 파일"), model.name),
        (Text("SHA-256 of the model file", "모델 파일의 SHA-256"), sha256(model)),
    ]


def sha256(path: Path) -> str:
    with path.expanduser().open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
