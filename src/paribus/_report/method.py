"""How a report was made."""

import re
from collections.abc import Sequence

from paribus._report.summary import NOT_CROSS_VALIDATED, scale_note, score_label
from paribus._results.findings_data import FindingsData
from paribus._results.provenance import Provenance
from paribus._results.scores import METRIC_MEANINGS, METRIC_NAMES, Score
from paribus._results.words import name_list
from paribus._text import Text, join

_ALL_ROWS = Text("Each curve averages over all {all} rows.")
_SOME_ROWS = Text("Each curve averages over a random sample of {some} of the {all} rows.")
_CHECKED = Text("Observed values come from {count} of them.")
_PAIRED = Text("Pairs average over {count} rows.")
_WEIGHTED = Text("Rows count by their weights.")
_CURVES = Text("Partial dependence: set one feature to the same value in every row, predict, and take the average.")
_SAMPLED = Text("{draws:,} posterior draws, from {rows:,} rows")
_CROSS_VALIDATED = Text("Scores are cross-validated: each row was predicted by a model that had not seen it.")
_SCORED_HERE = Text("Scored on {count} rows of this data.")


def facts(content: FindingsData) -> list[tuple[Text, Text | str]]:
    context = content.context
    rows: list[tuple[Text, Text | str | None]] = [
        (Text("Data", "report"), context.data_name),
        (Text("Target"), context.target),
        (Text("Model"), context.model_name),
        (Text("Settings"), context.model_settings or _sampling(context)),
        (Text("Rivals' settings, in the last fold"), _rivals(context.scores)),
        (Text("Columns left out"), ", ".join(context.excluded)),
        (Text("Rows"), _rows(content)),
        (Text("Curves"), join([_CURVES, scale_note(content)])),
        (
            Text("Columns that can't be varied"),
            name_list(content.skipped, len(content.skipped)),
        ),
        (Text("Random seed"), str(content.context.seed)),
        (Text("Versions"), ", ".join(" ".join(one) for one in context.versions)),
    ]
    return [(name, value) for name, value in rows if value and str(value)]


def _sampling(context: Provenance) -> Text | None:
    fitting = context.fitting
    return None if fitting is None else _SAMPLED.format(draws=fitting.n_draws, rows=fitting.n_fitted)


def _rivals(scores: Sequence[Score]) -> Text:
    settings = {one.name: one.settings for one in scores if one.settings and not one.is_chosen}
    return join((join([name, _short(own)], ": ") for name, own in settings.items()), "; ")


def _short(settings: str) -> str:
    """Without long runs of digits, or of values."""
    settings = re.sub(r"array\(\[([^,]+), .*, ([^,\]]+)\]\)", lambda found: f"{found[1]} ... {found[2]}", settings)
    return re.sub(r"\d+\.\d{4,}(e[-+]\d+)?", lambda found: f"{float(found[0]):.3g}", settings)


def _rows(content: FindingsData) -> Text:
    n_rows = content.findings[0].effect.metadata[0].n_rows
    averaged = (_ALL_ROWS if n_rows == content.context.n_all else _SOME_ROWS).format(
        some=f"{n_rows:,}", all=f"{content.context.n_all:,}"
    )
    checked = (
        _CHECKED.format(count=f"{content.context.n_checked:,}")
        if content.findings[0].bins and content.context.n_checked != n_rows
        else None
    )
    paired = _PAIRED.format(count=f"{content.pairings[0].surface.metadata[0].n_rows:,}") if content.pairings else None
    return join([averaged, checked, paired, _WEIGHTED if content.context.is_weighted else None])


def score_note(content: FindingsData) -> Text:
    context = content.context
    metrics = dict.fromkeys(one.metric for one in context.scores)
    meanings = [join([METRIC_NAMES[metric], METRIC_MEANINGS[metric]], ": ") for metric in metrics]
    if context.is_cross_validated:
        return join([_CROSS_VALIDATED, *meanings])
    return join([_SCORED_HERE.format(count=f"{context.n_checked:,}"), NOT_CROSS_VALIDATED, *meanings])


def score_table(scores: Sequence[Score]) -> tuple[list[Text], list[tuple[Score, list[str]]]]:
    """The metrics; and for each model, one of its scores and a cell for each metric."""
    metrics = list(dict.fromkeys(one.metric for one in scores))
    cells = {(one.name, one.metric): score_label(one.value, one.metric) for one in scores}
    models = {one.name: one for one in scores}
    rows = [(one, [cells.get((name, metric), "") for metric in metrics]) for name, one in models.items()]
    return [METRIC_NAMES[metric] for metric in metrics], rows
