"""How often `unsupported` is right, on synthetic tables where it is known which combinations are impossible."""

import sys

import numpy as np
import pandas as pd
from timing import print_table

import paribus

SHARES = np.array([0.003, 0.01, 0.037, 0.15, 0.3, 0.5])
LEVELS = np.array(list("abcdef"))
MARGINS = [
    lambda u: u,
    lambda u: -np.log1p(-u),
    lambda u: np.round(1_000 * u),
    lambda u: np.tan(3 * (u - 0.5)),
]


# Each shape gives a partner's values from the rows' levels, and then which rows each level could have.
def own_bands(random, level):
    """Each level has a stretch of the partner to itself, as a credit grade has of the interest rate."""
    place = random.permutation(6)
    return (place[level] + random.random(len(level))) / 6, level == np.arange(6)[:, None]


def windows(random, level, pinning=6):
    """Each level keeps to a window of the partner, and windows overlap."""
    width = np.where(np.arange(6) < pinning, random.uniform(0.03, 0.3, 6), 1)
    low = random.random(6) * (1 - width)
    values = low[level] + width[level] * random.random(len(level))
    return values, (low[:, None] <= values) & (values <= (low + width)[:, None])


def rare_windows(random, level):
    """Only the three rarest levels do."""
    return windows(random, level, pinning=3)


def nested(random, level):
    """Each level goes with two of twelve levels of the partner."""
    allowed = np.array([random.choice(12, 2, replace=False) for _ in range(6)])
    codes = allowed[level, random.integers(2, size=len(level))]
    return codes.astype(str), (codes[None, :, None] == allowed[:, None, :]).any(axis=2)


def two_windows(random, level):
    """Each level keeps to two narrow windows."""
    lows = random.random((6, 2)) * 0.95
    values = lows[level, random.integers(2, size=len(level))] + 0.05 * random.random(len(level))
    offsets = values[None, :, None] - lows[:, None, :]
    return values, ((offsets >= 0) & (offsets <= 0.05)).any(axis=2)


def bells(random, level):
    """The partner is normal around each level's own mean. Beyond four standard deviations is impossible."""
    means = random.uniform(0.2, 0.8, 6)
    values = np.clip(means[level] + 0.03 * random.normal(size=len(level)), 0, 0.999)
    return values, np.abs(values - means[:, None]) < 0.12


SHAPES = [own_bands, windows, rare_windows, nested, two_windows, bells]


def bystanders(random, n_rows):
    return {
        "normal": random.normal(size=n_rows),
        "skewed": random.lognormal(0, 1.5, n_rows),
        "count": random.poisson(1.0, n_rows),
        "flag": random.random(n_rows) < 0.02,
        "gappy": np.where(random.random(n_rows) < 0.1, np.nan, random.random(n_rows)),
        "town": random.choice(25, n_rows, p=random.dirichlet(np.ones(25))).astype(str),
    }


def effects_of(table, features=None):
    return paribus.partial_dependence(lambda t: np.zeros(len(t)), table, features, max_rows=2)


def levels_of(random, n_rows):
    return random.permutation(np.repeat(np.arange(6), np.round(SHARES * n_rows).astype(int)))


def flagged_and_impossible(shape, n_rows, seed):
    """For each level, the share of rows that is flagged there, and the share that is impossible there."""
    random = np.random.default_rng([seed, n_rows])
    level = levels_of(random, n_rows)
    partner, is_possible = shape(random, level)
    partner = MARGINS[seed % len(MARGINS)](partner) if partner.dtype.kind == "f" else partner
    table = pd.DataFrame({"level": LEVELS[level], "partner": partner} | bystanders(random, len(level)))
    return effects_of(table, "level")["level"].unsupported, 1 - is_possible.mean(axis=1)


def false_alarms(n_rows, seed):
    """Among independent inputs: the share of points, and of a pair's cells, flagged for over 5% of the rows."""
    random = np.random.default_rng([seed, n_rows, 1])
    level = levels_of(random, n_rows)
    table = pd.DataFrame({"level": LEVELS[level]} | bystanders(random, len(level)))
    effects = effects_of(table, [*table, ("normal", "skewed"), ("level", "normal"), ("level", "town")])
    flags = {key: (effect.unsupported > 0.05).ravel() for key, effect in effects.items()}
    pooled = (np.concatenate([own for key, own in flags.items() if isinstance(key, kind)]) for kind in (str, tuple))
    return flags["level"].mean(), *(own.mean() for own in pooled)


def main(seeds):
    rows = []
    for shape in SHAPES:
        for n_rows in (1_000, 5_000, 50_000):
            flagged, impossible = np.stack([flagged_and_impossible(shape, n_rows, seed) for seed in seeds], axis=1)
            found = np.minimum(flagged, impossible)
            by_level = [f"{a / b:.0%}" if b else "" for a, b in zip(found.sum(0), impossible.sum(0), strict=True)]
            excess = (flagged - found).mean()
            rows.append(
                (shape.__name__, f"{n_rows:,}", *by_level, f"{found.sum() / impossible.sum():.0%}", f"{excess:.1%}")
            )
    header = ["shape", "rows", *(f"level of {share:.1%}" for share in SHARES), "all", "flagged but possible"]
    print_table("Impossible combinations that are flagged", header, rows)
    rows = [
        (f"{n_rows:,}", *(f"{share:.2%}" for share in np.mean([false_alarms(n_rows, seed) for seed in seeds], axis=0)))
        for n_rows in (300, 1_000, 5_000, 50_000)
    ]
    print_table("Points flagged among independent inputs", ["rows", "levels", "all curves", "pairs"], rows)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:] or (5_000, 10))
    main(range(first, first + count))
