"""The gettext catalogues: one file a language, such as `ko.po`, beside this one."""

from functools import cache
from importlib.resources import files


@cache
def languages() -> tuple[str, ...]:
    """English, and the code of each language that has a catalogue."""
    names = sorted(file.name for file in files(__name__).iterdir())
    return ("en", *(name.removesuffix(".po") for name in names if name.endswith(".po")))


@cache
def translations(language: str) -> dict[tuple[str | None, str], str]:
    """Each finished translation, by its context and its English."""
    if language == "en":
        return {}
    from babel.messages.pofile import read_po

    with files(__name__).joinpath(f"{language}.po").open("rb") as file:
        return {(one.context, str(one.id)): str(one.string) for one in read_po(file) if one.string and not one.fuzzy}
