"""How long `paribus report` takes from start to end, beside the first release.

Arguments choose the tables. "california" takes minutes, and runs only if it is named.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from timing import print_table, processor_seconds

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
RELEASE = "c771e0f"
REPORTS = {
    "odour": ("odour-synthetic-cp949.csv", "--target", "복합악취", "--language", "ko"),
    "bike": ("bike-rentals.csv", "--target", "cnt", "--exclude", "casual,registered"),
    "california": ("california-housing.csv", "--target", "median_house_value"),
}


def run(source, table, kernels):
    """Seconds on the clock and on the processors. `kernels` is where compiled ones are kept."""
    name, *flags = REPORTS[table]
    settings = os.environ | {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": str(kernels)}
    command = [sys.executable, "-m", "paribus", "report", str(DATA / name), *flags]
    start, before = time.perf_counter(), processor_seconds()
    subprocess.run(command, cwd=kernels.parent, env=settings, check=True, capture_output=True)
    return time.perf_counter() - start, processor_seconds() - before


def first_and_later(source, table, kernels):
    """A run with no compiled kernel; and, if that one compiled any, another that finds them."""
    first = run(source, table, kernels)
    return first, run(source, table, kernels) if any(kernels.rglob("*.nbc")) else None


def row(table, folder):
    now, old = (
        first_and_later(source, table, folder / f"kernels-{name}-{table}")
        for name, source in (("now", ROOT / "src"), ("release", folder / "src"))
    )
    seconds = [f"{one[0]:.1f}" if one else "compiles nothing" for one in (*now, *old)]
    ratios = [ours / theirs for ours, theirs in zip(now[1] or now[0], old[1] or old[0], strict=True)]
    return [table, *seconds, *(f"{ratio:.2f}" for ratio in ratios)]


def main():
    if not DATA.is_dir():
        print("Skipped the reports: the real tables (../shared/data) are not beside this checkout.")
        return
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, check=True, capture_output=True).stdout
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        subprocess.run([sys.executable, "-m", "compileall", "-q", ROOT / "src", folder], check=True)
        rows = [row(table, Path(folder)) for table in sys.argv[1:] or ("odour", "bike")]
    header = ["table", "first run", "later", f"{RELEASE}, first run", f"{RELEASE}, later", "ratio", "of processor time"]
    print_table("Reports, in seconds", header, rows)


if __name__ == "__main__":
    main()
