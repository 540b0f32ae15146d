"""The ranked table. Only a feature with an effect gets a size, a direction and a shape."""

from collections.abc import Sequence
from dataclasses import dataclass

from paribus._results.findings_data import FindingData, Status
from paribus._results.units import Units
from paribus._results.verdict import DIRECTION_NAMES, FORM_NAMES
from paribus._text import Text

_ARROWS = {"increasing": "↗\ufe0e\u00a0", "decreasing": "↘\ufe0e\u00a0"}  # the selector keeps them from becoming emoji


@dataclass(frozen=True)
class Row:
    title: str
    status: Status
    series: str = ""  # which one the row is about, where there are several
    bar: int = 0  # in percent of the largest
    size: str = ""
    direction: Text | str = "–"
    form: Text | str = "–"
    extent: Text | str = ""


def ranking(findings: Sequence[FindingData], units: Units) -> list[Row]:
    return [
        _effect_row(one, findings[0].importance, units) if one.status == "effect" else Row(one.effect.title, one.status)
        for one in findings
    ]


def _effect_row(finding: FindingData, largest: float, units: Units) -> Row:
    effect, found = finding.effect, finding.conclusion
    values = effect.values[:, finding.lead]
    shown = units.numbers(values)
    direction: Text | str = "–"
    is_only_missing = found.missing_matters and found.direction is None
    form = Text("missing or not", "결측 여부") if is_only_missing else Text("unclear", "불확실")
    if found.form is not None:
        form = FORM_NAMES[found.form]
    if found.direction is not None:
        arrow, name = _ARROWS.get(found.direction, ""), DIRECTION_NAMES[found.direction]
        direction = Text(arrow + name.en, arrow + name.ko)
    return Row(
        effect.title,
        finding.status,
        series=str(effect.tracks[finding.lead].series) if len(effect.tracks) > 1 else "",
        bar=round(100 * finding.importance / (largest or 1)),
        size=units.size(finding.importance),
        direction=direction,
        form=form,
        extent=Text("{low} to {high}", "{low} ~ {high}").format(
            low=shown[values.argmin()], high=shown[values.argmax()]
        ),
    )
