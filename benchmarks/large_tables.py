"""Streaming Parquet on one machine and on a local Dask cluster. It writes 10 GB of synthetic rows, then deletes it."""

import multiprocessing
import resource
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import dask.dataframe as dd
import distributed
import lightgbm
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.datasets import make_friedman1
from timing import fastest, print_table

import paribus

NAMES = [f"x{j}" for j in range(20)]
ROW_GROUP = 1_000_000


def write(path, millions):
    random = np.random.default_rng(millions)
    with pq.ParquetWriter(path, pa.schema(dict.fromkeys(NAMES, pa.float64())), use_dictionary=False) as writer:
        for _ in range(millions):
            writer.write_table(pa.table({name: random.random(ROW_GROUP) for name in NAMES}))
    return path


def streamed(model, path):
    """Seconds, and the peak memory of this whole process."""
    warnings.filterwarnings("ignore", "Partial dependence will take")
    paribus.partial_dependence(model, pd.DataFrame(np.eye(20), columns=NAMES), method="exact")  # loads the kernels
    seconds = fastest(lambda: paribus.partial_dependence(model, path), repeats=1)
    status = Path("/proc/self/status")
    if not status.exists():
        return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # On Linux, ru_maxrss carries over from the parent process.
    return seconds, int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1e3


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def on_cluster(model, path, n_workers):
    settings = {"n_workers": n_workers, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster):
        rows = dd.read_parquet(path, split_row_groups=True)
        paribus.partial_dependence(model, dd.from_pandas(rows.head(10_000), npartitions=8), method="exact")
        return fastest(lambda: paribus.partial_dependence(model, rows), repeats=1)


def main():
    X, y = make_friedman1(200_000, 20, noise=1.0, random_state=0)
    model = lightgbm.LGBMRegressor(n_estimators=300, num_leaves=63, verbose=-1).fit(pd.DataFrame(X, columns=NAMES), y)
    with tempfile.TemporaryDirectory() as folder:
        paths = {millions: write(Path(folder, f"{millions}.parquet"), millions) for millions in (5, 6, 50)}
        runs = {millions: in_new_process(streamed, model, paths[millions]) for millions in (5, 50)}
        rows = [(f"{n} million", f"{seconds:.1f}", f"{peak:,.0f}") for n, (seconds, peak) in runs.items()]
        print_table("20 curves of 300 LightGBM trees, from a Parquet file", ["rows", "seconds", "peak MB"], rows)
        print(f"\nPeak memory at 50 million rows over that at 5 million: {runs[50][1] / runs[5][1]:.2f} (target 1.2).")
        paribus.partial_dependence(model, pd.DataFrame(X, columns=NAMES))
        start = time.perf_counter()
        paribus.partial_dependence(model, pd.read_parquet(paths[5]))
        in_memory = time.perf_counter() - start
        print(f"Streaming 5 million rows over reading, then calling: {runs[5][0] / in_memory:.2f} (target 1.3).")
        one, two = (on_cluster(model, paths[6], n_workers) for n_workers in (1, 2))
        rows = [(1, f"{one:.1f}", "1.00"), (2, f"{two:.1f}", f"{one / two:.2f}")]
        print_table(
            "The same on Dask: 6 million rows in 6 partitions", ["workers of one core", "seconds", "speed-up"], rows
        )


if __name__ == "__main__":
    main()
