"""What the pages of one row and of a comparison share: a record of where their numbers came from."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from paribus._paths import replacing
from paribus._report.audit import Fact
from paribus._report.page import environment
from paribus._text import Language, Text

KIND_OF_MODEL, QUANTITY = Text("Kind of model"), Text("Quantity")


@dataclass(frozen=True)
class Origin:
    """What the command line knows and a result doesn't."""

    sources: Sequence[Fact] = ()  # the files
    assumptions: Sequence[Text] = ()
    command: str | None = None


def write_filed(template: str, path: str | os.PathLike[str], language: Language, **content: Any) -> None:
    text = environment(language).get_template(template).render(**content)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
