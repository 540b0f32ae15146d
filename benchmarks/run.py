"""Run the named benchmarks, or all that time something. Each gets a process of its own."""

import subprocess
import sys
from pathlib import Path

TIMINGS = [
    "all_curves",
    "tree_profile",
    "tree_scaling",
    "smooth_engines",
    "composed_models",
    "predict_engine",
]
TIMINGS += ["large_tables", "proofs", "questions", "rows_and_changes", "commands", "reports"]

if __name__ == "__main__":
    for name in sys.argv[1:] or TIMINGS:
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
