"""How long the commands take from start to end, each in a process of its own."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import fastest, print_table

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
REPORTS = {
    "odour-synthetic-cp949.csv": (30, "--target", "복합악취", "--language", "ko"),
    "bike-rentals.csv": (None, "--target", "cnt", "--exclude", "casual,registered"),
    "california-housing.csv": (90, "--target", "median_house_value"),
}


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def row(title, limit, arguments, repeats=1):
    command, before = [sys.executable, "-m", "paribus", *map(str, arguments)], processor_seconds()
    with tempfile.TemporaryDirectory() as folder:
        seconds = fastest(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True), repeats)
    return [title, f"{seconds:.2f}", f"{(processor_seconds() - before) / repeats:.2f}", limit or ""]


def main():
    rows = [row("--help", 0.5, ["--help"], repeats=5), row("demo", None, ["demo"])]
    if DATA.is_dir():
        rows += [
            row(f"report {name}", limit, ["report", DATA / name, *flags]) for name, (limit, *flags) in REPORTS.items()
        ]
    else:
        print("Skipped the reports: the real tables (../shared/data) are not beside this checkout.")
    print_table("Commands", ["command", "seconds", "processor seconds", "target"], rows)


if __name__ == "__main__":
    main()
