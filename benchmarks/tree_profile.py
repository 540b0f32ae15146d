"""Where the time of one call goes, for some of the cases of `all_curves`."""

import time
from collections import Counter
from contextlib import ExitStack
from pkgutil import resolve_name
from unittest.mock import patch

from all_curves import usual_cases
from timing import fastest, print_table

import paribus

REPEATS = 10
SHOWN = {"LightGBM, 300": "LightGBM", "XGBoost": "XGBoost", "random forest": "forest"}
STAGES = {
    "sorting columns for the grids": ["_analyses.study:Study.__init__"],
    "exporting and reading the model": ["_engines.choose:read_structure", "_engines.choose:_exact_engine"],
    "the guard, and the spread of predictions": [
        "_engines.choose:compare_with_model",
        "_analyses.study:Study.metadata",
    ],
    "the rows at each grid point": ["_analyses.partial_dependence:cell_weights"],
    "kernels": ["_analyses.partial_dependence:group_sums"],
    "`unsupported`": ["_analyses.support:Support.__init__", "_analyses.support:Support.of"],
}


def timed(place, stage, spent):
    function, (module, path) = resolve_name(f"paribus.{place}"), place.split(":")
    owner, _, name = path.rpartition(".")

    def call(*arguments, **options):
        start = time.perf_counter()
        result = function(*arguments, **options)
        spent[stage] += time.perf_counter() - start
        return result

    return patch.object(resolve_name(f"paribus.{module}:{owner}"), name, call)


def shares(model, X):
    paribus.partial_dependence(model, X)
    spent = Counter()
    with ExitStack() as stack:
        for stage, places in STAGES.items():
            for place in places:
                stack.enter_context(timed(place, stage, spent))
        total = sum(fastest(lambda: paribus.partial_dependence(model, X), 1) for _ in range(REPEATS))
    return [f"{part / total:.0%}" for part in (*(spent[stage] for stage in STAGES), total - spent.total())]


if __name__ == "__main__":
    columns = [shares(model, X) for name, model, X, _ in usual_cases() if name.startswith(tuple(SHOWN))]
    print_table("Shares of one call", ["stage", *SHOWN.values()], zip([*STAGES, "the rest"], *columns, strict=True))
