"""How often verdicts are right, on synthetic effects whose form is known. Prints tables of confusions.

    python benchmarks/verdicts.py [--exact 500] [--fitted 40] [--first-seed 100000]

The thresholds were tuned on seeds below 10,000.
"""

import argparse

import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor, RandomForestRegressor
from threadpoolctl import threadpool_limits
from verdict_cases import draw_problem
from xgboost import XGBRegressor

import paribus

MODELS = {
    "random forest": lambda: RandomForestRegressor(random_state=0),
    "LightGBM": lambda: LGBMRegressor(n_jobs=1, verbose=-1),
    "XGBoost": lambda: XGBRegressor(n_jobs=1),
    "HistGradientBoosting": lambda: HistGradientBoostingRegressor(random_state=0),
    "GradientBoosting": lambda: GradientBoostingRegressor(random_state=0),
}
FORMS = ["flat", "linear", "saturating", "accelerating", "s-shaped", "step", "peak", "valley", "irregular"]
TARGETS = {"exact functions": 0.99, "fitted models": 0.90}


def trials(seed, model_name=None):
    """One record for each feature of a problem, judged on a fitted model or else on the truth itself."""
    problem = draw_problem(seed)
    model = MODELS[model_name]().fit(problem.X, problem.y) if model_name else problem.truth
    effects = paribus.partial_dependence(model, problem.X, max_rows=200, progress=False)
    for name, effect in problem.effects.items():
        verdict = effects[name].verdict
        yield {
            "model": model_name or "exact",
            "law": effect.law,
            "truth": effect.form,
            "verdict": verdict.form,
            "right": (verdict.direction, verdict.form) == (effect.direction, effect.form),
        }


def show(title, records):
    results = pd.DataFrame(records)
    print(f"\n## {title}: {results.right.mean():.1%} of {len(results):,} right (target {TARGETS[title]:.0%})\n")
    confusions = pd.crosstab(results.truth, results.verdict).reindex(index=FORMS, columns=FORMS, fill_value=0)
    print("| truth \\ verdict | " + " | ".join(FORMS) + " |")
    print("|---|" + "--:|" * len(FORMS))
    for truth, counts in confusions.iterrows():
        print(f"| {truth} | " + " | ".join(str(count or "") for count in counts) + " |")
    for column in ("model", "law"):
        shares = results.groupby(column, sort=False).right.mean()
        print("\n" + ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--exact", type=int, default=500, help="problems judged on their true function")
    parser.add_argument("--fitted", type=int, default=40, help="problems for each kind of model")
    parser.add_argument("--first-seed", type=int, default=200_000)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.exact)
    show("exact functions", [record for seed in seeds for record in trials(seed)])
    runs = enumerate(list(MODELS) * options.fitted, start=options.first_seed)
    show("fitted models", [record for seed, name in runs for record in trials(seed, name)])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
