"""Putting sentences together in both languages at once.

No Korean particle follows a name or a number unless it fits any last syllable.
"""

from collections.abc import Sequence

from paribus._data.axis import Axis
from paribus._results.effect_data import feature_title
from paribus._text import AND_MORE, Language, Text, label, verbatim
from paribus._text import join as join
from paribus._types import Name

MISSING = Text("missing", "결측")


def say(text: object, language: Language) -> str:
    return text.say(language) if isinstance(text, Text) else str(text)


def name_list(names: Sequence[Name], most: int = 12) -> Text:
    most += len(names) == most + 1  # "and 1 more" would save nothing
    shown = ", ".join(map(feature_title, names[:most]))
    more = len(names) - most
    return AND_MORE.format(shown=shown, more=more) if more > 0 else verbatim(shown)


def base_in_words(places: Sequence[tuple[Name, str | None, bool]]) -> Text:
    """A `Shift`'s base, such as "age = 40"."""
    exact, between = Text("{name} = {at}", "{name} = {at}"), Text("{name} = {at} (interpolated)", "{name} = {at}(보간)")
    said = [
        (between if is_interpolated else exact).format(name=name, at=MISSING if value is None else value)
        for name, value, is_interpolated in places
    ]
    return join(said, ", ")


def position_label(axis: Axis, position: int) -> Text | str:
    """A grid value, with enough digits to tell it from its neighbours."""
    if position >= len(axis.points):
        return MISSING
    near = axis.coordinates[max(position - 1, 0) : position + 2]
    gaps = abs(near[1:] - near[:-1])
    return label(axis.points[position], 10 * float(gaps.min()) if len(gaps) else None)
