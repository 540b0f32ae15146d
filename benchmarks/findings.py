"""How often findings are right on synthetic studies, and how long they take.

    findings.py [STUDIES [FIRST_SEED [CONDITION ...]]]

With 0 studies, only the timings. The method's rules were tuned on seeds below 1,000.
"""

import resource
import sys
from collections import Counter
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from synthetic_studies import CONDITIONS, study, tally
from timing import fastest

import paribus

CALIFORNIA = Path(__file__).resolve().parents[2] / "shared" / "data" / "california-housing.csv"


def one_study(seed, condition, n_rows=200):
    table, keywords, truths = study(seed, condition, n_rows)
    return tally(paribus.findings(table, "y", **keywords), truths)


SHARES = {
    "found": "effects",
    "denied": "effects",
    "true form": "effects",
    "wrong form": "effects",
    "false effects": "idle",
    "called none": "idle",
    "sizes held": "sizes",
    "places held": "places",
}


def accuracy(seeds, conditions):
    print("| noise | " + " | ".join(SHARES) + " |\n" + "|---" * (len(SHARES) + 1) + "|")
    for condition in conditions:
        counts = Counter()
        for one in joblib.Parallel(n_jobs=2)(joblib.delayed(one_study)(seed, condition) for seed in seeds):
            counts.update(one)
        cells = [f"{counts[name] / max(counts[whole], 1):.0%} of {counts[whole]}" for name, whole in SHARES.items()]
        print(f"| {condition} | " + " | ".join(cells) + " |", flush=True)


def timings():
    print("\n| rows × 6 | seconds | over 200 rows |\n|---|---|---|")
    times = []
    for n_rows in (200, 2_000, 20_000, 200_000):
        table = study(1_000, n_rows=n_rows).table
        times.append(fastest(lambda table=table: paribus.findings(table, "y"), repeats=2 if n_rows == 200 else 1))
        print(f"| {n_rows:,} | {times[-1]:.1f} | {times[-1] / times[0]:.1f} |", flush=True)
    if CALIFORNIA.exists():
        seconds = fastest(lambda: paribus.findings(CALIFORNIA, "median_house_value"), repeats=1)
        print(f"| California housing, 20,640 × 9 | {seconds:.1f} | {seconds / times[0]:.1f} |")
    random = np.random.default_rng(1_000)
    X = pd.DataFrame(random.normal(size=(2_000, 300))).add_prefix("x")
    wide = X.assign(y=X["x0"] + np.tanh(2 * X["x1"]) + X["x2"] ** 2 / 2 + random.normal(size=2_000))
    classes = (0.7 * X.iloc[:, :4].to_numpy() @ random.normal(size=(4, 20)) + random.gumbel(size=(2_000, 20))).argmax(
        axis=1
    )
    for name, table in (("2,000 × 300", wide), ("2,000 × 6, 20 classes", X.iloc[:, :6].assign(y=classes.astype(str)))):
        seconds = fastest(lambda table=table: paribus.findings(table, "y"), repeats=1)
        print(f"| {name} | {seconds:.1f} | {seconds / times[0]:.1f} |", flush=True)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    count, first = (int(one) for one in [*sys.argv[1:3], *("30", "1000")[len(sys.argv[1:3]) :]])
    if count:
        accuracy(np.arange(first, first + count).tolist(), sys.argv[3:] or CONDITIONS)
    if len(sys.argv) == 1 or not count:
        timings()
