"""`paribus demo`: the defining example, then real data, with no file and no network."""

from pathlib import Path
from typing import Any

from sklearn.datasets import load_diabetes

from paribus._analyses.partial_dependence import partial_dependence
from paribus._cli.commands.destinations import check_file
from paribus._cli.commands.report import PAGE_SUFFIXES, report_on
from paribus._cli.commands.subject import fitted_subject
from paribus._cli.request import Request
from paribus._cli.terminal import Terminal, show
from paribus._data.distribution import Distribution
from paribus._files.reading import Sheet
from paribus._paths import replacing
from paribus._plots import chart_bytes
from paribus._results.findings import Finding, Findings
from paribus._results.provenance import Provenance

_ACETIC_ACID = {200: 0.1, 300: 0.2, 400: 0.4, 500: 0.2, 600: 0.1}
_DATA_NAME = "scikit-learn's diabetes data (Efron et al. 2004), unscaled"


def run_demo(out: Path, command: str) -> None:
    check_file("-o", out, PAGE_SUFFIXES)
    picture = out.with_suffix(".png")
    check_file("-o", picture, (".png",))
    _show_the_definition()
    show(f"\n2. Real data: {_DATA_NAME}.\n   What does the disease's progression after a year depend on?\n")
    frame = load_diabetes(as_frame=True, scaled=False).frame.rename(columns={"target": "progression"})
    terminal = Terminal("en")
    request = Request(Path(), target="progression", categorical=["sex"])
    subject = fitted_subject(Sheet(frame.astype({"sex": int})), request, terminal)
    assert subject.found is not None
    found = Findings(subject.found)
    show()
    for name, finding in found.items():
        show(f"   {name:<4} {_in_brief(finding)}")
    show("\n   A change is from the input's first quartile to its third, with its 95% interval.\n")
    report = report_on(subject, terminal, Provenance(data_name=_DATA_NAME, command=command))
    with replacing(picture) as scratch:
        scratch.write_bytes(chart_bytes(found.plot(), "png"))
    report.save(out)
    show(f"\nWrote the figure {picture} and the report {out}. Open the report in a browser.")


def _in_brief(finding: Finding) -> str:
    moves = {"increasing": "rises", "decreasing": "falls"}.get(finding.direction or "", "matters")
    claims = {
        "effect": f"{moves}, {finding.form or 'form not settled'}",
        "none": "no effect",
        "unsettled": "can't tell",
    }
    return f"{claims[finding.status]:<24} change: {finding.size}"


def _show_the_definition() -> None:
    def odour(table: Any) -> Any:
        return table["NH3"] * (table["aca"] - 100)

    effects = partial_dependence(odour, Distribution({"aca": _ACETIC_ACID}), "NH3", grid={"NH3": [5]})
    show("1. Partial dependence: fix one input, and average the model's prediction over the others.")
    show("   With NH3 fixed at 5, and acetic acid (aca) varying:\n")
    show("   aca   probability   predicted odour")
    for aca, probability in _ACETIC_ACID.items():
        show(f"   {aca}   {probability:11}   {odour({'NH3': 5, 'aca': aca}):15}")
    show(f"\n   The partial dependence at NH3 = 5 is {effects['NH3'].values[0]:g}.")
