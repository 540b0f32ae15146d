"""How often regions find a planted switch, and how often they split where the truth is additive.

The limits in region_search.py were chosen on the "tuned" shapes with seeds below 100. These are other shapes and seeds.
"""

import numpy as np
from lightgbm import LGBMClassifier
from region_cases import SHAPES, Case, boosters
from timing import print_table

import paribus

FIRST_SEED = 1_000


def cases(count, has_switch, start):
    return (Case(FIRST_SEED + start + seed, SHAPES["fresh"], has_switch) for seed in range(count))


def share(outcomes):
    return f"{np.mean(outcomes):.1%} of {len(outcomes)}"


def switches(fit, count, start):
    found = [(case, paribus.regions(fit(case), case.X, "x0")["x0"]) for case in cases(count, True, start)]
    return share([case.is_found(one) for case, one in found]), share([len(one) > 2 for _, one in found])


def splits(fit, count, start):
    return share(
        [len(one) > 1 for case in cases(count, False, start) for one in paribus.regions(fit(case), case.X).values()]
    )


def main():
    fits = {name: lambda case, make=make: make().fit(case.X, case.y) for name, make in boosters().items()}
    fits["LightGBM classifier"] = lambda case: LGBMClassifier(verbose=-1).fit(case.X, case.y > np.median(case.y))
    rows = [["the true function", *switches(lambda case: case.truth, 200, 0), splits(lambda case: case.truth, 20, 200)]]
    for n, (name, fit) in enumerate(fits.items(), 1):
        rows.append([name, *switches(fit, 25, 1_000 * n), splits(fit, 25, 1_000 * n + 500)])
    header = ["model", "switch found", "with a needless further split", "features split, additive truth"]
    print_table("Regions of synthetic models", header, rows)


if __name__ == "__main__":
    main()
