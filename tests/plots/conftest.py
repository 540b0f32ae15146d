import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def table():
    """Synthetic and independent columns, of every kind that is awkward to draw."""
    rng, n = np.random.default_rng(0), 240
    bands = ["<25", "25-29", "30-35", ">35"]
    return pd.DataFrame(
        {
            "a": rng.normal(size=n),
            "b": rng.uniform(size=n),
            "dose": rng.lognormal(0, 2, n),
            "zeros": np.append(np.zeros(n - 7), np.geomspace(2, 5000, 7)),
            "tiny": rng.uniform(1, 9, n) * 1e-10,
            "huge": rng.uniform(1, 9, n) * 1e9,
            "kids": rng.integers(0, 3, n),
            "flag": rng.random(n) < 0.3,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
            "band": pd.Categorical(rng.choice(bands, n), bands, ordered=True),
            "job": [f"Department of very long administrative names, unit {i % 40}" for i in range(n)],
            "month": [f"m{i % 12}" for i in range(n)],
            "sex": rng.choice(["f", "m"], n),
            "gap": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
            "hole": np.where(rng.random(n) < 0.1, np.nan, rng.uniform(size=n)),
        }
    )
