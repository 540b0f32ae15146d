"""Putting sentences together."""

from collections.abc import Sequence

from paribus._data.axis import Axis
from paribus._results.effect_data import feature_title
from paribus._results.series import SeriesMetadata, shared_quantity
from paribus._text import AND_MORE, Language, Text, join, label, verbatim
from paribus._types import Name

MISSING = Text("missing")
GENERAL = {
    "prediction": Text("prediction"),
    "probability": Text("probability"),
    "decision score": Text("decision score", "axis label"),
    "raw score": Text("raw score"),
    "log-odds": Text("log-odds"),
    "log prediction": Text("log prediction"),
}
_AMOUNTS = {"median": Text("median"), "probability": GENERAL["probability"]}  # of a table's times and shares


def say(text: object, language: Language) -> str:
    return text.say(language) if isinstance(text, Text) else str(text)


def capitalised(text: Text) -> Text:
    """Capitalise the English only, since a translation may begin with a user's name for something."""
    return text.with_english(text.en[0].upper() + text.en[1:])


def name_list(names: Sequence[Name], most: int = 12) -> Text:
    most += len(names) == most + 1  # "and 1 more" would save nothing
    shown = ", ".join(map(feature_title, names[:most]))
    more = len(names) - most
    return AND_MORE.format(shown=shown, more=more) if more > 0 else verbatim(shown)


def quantity_in_words(metadata: Sequence[SeriesMetadata]) -> Text:
    """What these series measure. They keep its English, and other languages build it from its parts."""
    english, kinds = shared_quantity(metadata), {meta.general for meta in metadata}
    if not kinds <= GENERAL.keys():
        return verbatim(english)
    general, subject = kinds.pop() if len(kinds) == 1 else "prediction", subject_of(metadata)
    kind = GENERAL[general]
    if subject is None:
        return kind.with_english(english)
    if general == "prediction":
        kind = _AMOUNTS.get(english.partition(" ")[0], kind)
    words = Text("P({subject})") if general == "probability" else Text("{kind} of {subject}")
    return words.format(kind=kind, subject=subject).with_english(english)


def subject_of(metadata: Sequence[SeriesMetadata]) -> Text | None:
    """The class or target that all of these series are about."""
    if len({meta.quantity for meta in metadata}) > 1:
        return None
    meta = metadata[0]
    output, is_amount = meta.series.output, meta.general in ("prediction", "log prediction")
    if output is not None:
        return Text("target {output}").format(output=output) if is_amount else verbatim(output)
    return verbatim(meta.target) if is_amount and meta.target else None


def base_in_words(places: Sequence[tuple[Name, str | None, bool]]) -> Text:
    """A `Shift`'s base, such as "age = 40"."""
    exact, between = Text("{name} = {at}"), Text("{name} = {at} (interpolated)")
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
