"""The HTML page."""

import base64
import itertools
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from paribus._paths import safe_file_name
from paribus._report import method
from paribus._report.audit import Audit
from paribus._report.cautions import cautions
from paribus._report.charts import PageChart, feature_charts, pair_charts
from paribus._report.comparison import differences
from paribus._report.contrasts import MOST_ON_PAGE, Contrasts
from paribus._report.fit_checks import check_charts
from paribus._report.opening import opening
from paribus._report.paragraph import methods_paragraph
from paribus._report.results import ResultRow, results_table, unit_of
from paribus._report.sentences import describe
from paribus._report.summary import summarise
from paribus._report.svg import inline
from paribus._report.workbook import results_workbook
from paribus._results.findings_data import FindingData, FindingsData
from paribus._results.monotonicity import MonotonicityData
from paribus._results.words import say
from paribus._text import Language, Text, join, label

_RANGE = re.compile(r"(?<=\d) (to|~) (?=[-−+]?\d)")
_LONG_WORD = re.compile(r"\S{15}|[가-힣]\S{8}")
_PAIRS_FOUND = Text(
    "Two features act together when the effect of one depends on the other. These charts are shaped by chance "
    "more easily than the curves above, so take them as leads."
)
_NO_PAIRS = Text("Among the {count} leading features, no pair acts together to a notable degree in {model}.")


def environment(language: Language) -> Environment:
    """For one page: its templates get `language`, `t` for words, and what the macros of parts.html call."""
    pages = Environment(
        loader=PackageLoader("paribus._report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value.say(language) if isinstance(value, Text) else value,
    )
    counter = itertools.count(1)
    pages.globals.update(
        language=language,
        t=lambda english, **facts: Text(english).format(**facts).say(language),
        drawn=partial(_drawn, counter),
        inlined=partial(_inlined, counter),
        file_name=partial(safe_file_name, taken=set()),
    )
    pages.filters["unbroken"] = lambda text: _RANGE.sub("\xa0\\1\xa0", say(text, language))
    # Only such cells may break inside a word, or a table would break short words to give the long ones room.
    pages.filters["may_break"] = lambda text: Markup(' class="long"' * bool(_LONG_WORD.search(say(text, language))))
    return pages


def render(content: FindingsData, language: Language, checks: Sequence[MonotonicityData] = ()) -> str:
    n_models = len({meta.series.model for meta in content.findings[0].effect.metadata})
    unlike = {one.name: text for one, text in differences(content)} if n_models > 1 else {}
    metrics, scores = method.score_table(content.context.scores)
    return (
        environment(language)
        .get_template("page.html")
        .render(
            content=content,
            audit=Audit(checks, language) if checks else None,
            context=content.context,
            title=_title(content),
            byline=_byline(content),
            summary=summarise(content),
            opening=opening(content, language),
            quantity=unit_of(content),
            outputs=list(dict.fromkeys(label(meta.series.output) for meta in content.findings[0].effect.metadata)),
            contrasts=Contrasts(content) if content.context.fitting else None,
            most_contrasts=MOST_ON_PAGE,
            checks=check_charts(content, language),
            results=results_table(content),
            workbook=base64.b64encode(results_workbook(content, language)).decode(),
            anchors={one.name: f"feature-{n}" for n, one in enumerate(content.charted, 1)},
            paragraph=methods_paragraph(content),
            features=[_feature(content, one, unlike.get(one.name), language) for one in content.charted],
            n_models=n_models,
            pairs=pair_charts(content, language),
            pairs_note=_pairs_note(content),
            facts=method.facts(content),
            metrics=metrics,
            scores=scores,
            score_note=method.score_note(content),
        )
    )


def _drawn(counter: "itertools.count[int]", chart: PageChart) -> tuple[Markup, dict[str, Any]]:
    svg, places = chart.for_page()
    return _inlined(counter, svg), places


def _inlined(counter: "itertools.count[int]", svg: bytes) -> Markup:
    return Markup(inline(svg, f"chart{next(counter)}"))


def _title(content: FindingsData) -> Text | str:
    context = content.context
    if context.title or not context.target:
        return context.title or Text("What the model does with each feature")
    return Text("What moves the predicted {target}").format(target=context.target)


def _byline(content: FindingsData) -> Text:
    rows = Text("{count:,} rows").format(count=content.context.n_all)
    return join([content.context.data_name, rows, content.context.model_name], " · ")


def _feature(content: FindingsData, finding: FindingData, unlike: Text | None, language: Language) -> dict[str, Any]:
    said = cautions(finding, content.context)
    return {
        "title": finding.effect.title,
        "status": finding.status,
        "status_name": ResultRow(finding, finding.lead).status,
        "sentences": [*describe(finding, content.context), *([unlike] if unlike else [])],
        "cautions": join(said) if said else None,
        "charts": feature_charts(content, finding, language),
    }


def _pairs_note(content: FindingsData) -> Text | str:
    if any(one.strength is not None for one in content.pairings):
        return _PAIRS_FOUND
    model = Text("this model") if content.paired_model is None else label(content.paired_model)
    return _NO_PAIRS.format(count=content.n_paired, model=model) if content.n_paired > 1 else ""
