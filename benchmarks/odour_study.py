"""What `paribus report` claims on synthetic odour samples, whose true effects are known, and on pure noise.

python benchmarks/odour_study.py [FIRST_SEED [SAMPLES]]
"""

import contextlib
import io
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import print_table

from paribus._cli.commands.preparing import prepare
from paribus._cli.commands.report import report_on
from paribus._cli.request import Request
from paribus._cli.terminal import Voice
from paribus._findings.context import Context
from paribus._fitting.fit import fit_best, set_task
from paribus._fitting.roles import Columns

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import odour_samples as odour

FIRST_SEED = 1000  # the rules were chosen on seeds below 100


def findings_on(seed):
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        request, voice = Request(odour.write_export(Path(folder, "odour.csv"), seed), target=odour.TARGET), Voice("en")
        report = report_on(prepare(request, voice, for_report=True), voice, Context())
    return {finding.name: finding for finding in report._content.findings}


def noise_beats_baseline(seed):
    table = odour.measurements(seed)
    table[odour.TARGET] = np.random.default_rng(seed).permutation(table[odour.TARGET])
    return fit_best(set_task(table, Columns(target=odour.TARGET), 0)[0]).beats_baseline


def outcome(finding, true_form):
    """One of the table's columns."""
    if finding.status != "effect":
        return {"unsettled": "not settled", "none": "no effect"}[finding.status]
    verdict = finding.verdicts[0]
    if verdict.direction != "increasing":
        return "settled, not rising"
    if not finding.has_shape:
        return "rising, shape open"
    return "rising, true form" if verdict.form == true_form else "rising, other form"


def main(first_seed=FIRST_SEED, samples=20):
    seeds = range(first_seed, first_seed + samples)
    truth = odour.TRUE_FORMS | dict.fromkeys(odour.WITHOUT_EFFECT, "flat")
    found = []
    for seed in seeds:
        findings = findings_on(seed)
        found.append({name: outcome(findings[name], form) for name, form in truth.items()})
        print(f"seed {seed}:", "; ".join(found[-1].values()), file=sys.stderr, flush=True)
    columns = ["rising, true form", "rising, shape open", "rising, other form", "settled, not rising"]
    columns += ["not settled", "no effect"]
    print_table(
        f"The report's claims on {samples} synthetic samples of 200 rows",
        ["compound", "truth", *columns],
        [
            [name, form, *(sum(one[name] == column for one in found) for column in columns)]
            for name, form in truth.items()
        ],
    )
    right = sum(
        all(one[name].startswith("rising") for name in odour.TRUE_FORMS)
        and all(one[name] in ("not settled", "no effect") for name in odour.WITHOUT_EFFECT)
        for one in found
    )
    print(f"\nAll four settled as rising, and neither of the other two: {right} of {samples}.", flush=True)
    print(f"With the target shuffled, said to beat the baseline: {sum(map(noise_beats_baseline, seeds))} of {samples}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
