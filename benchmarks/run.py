"""Run the named benchmarks, or all that time something. Each gets a process of its own."""

import subprocess
import sys
from pathlib import Path

TIMINGS = ["tree_engine", "smooth_engines", "proofs", "predict_engine", "large_tables", "commands", "reports"]

if __name__ == "__main__":
    for name in sys.argv[1:] or TIMINGS:
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
