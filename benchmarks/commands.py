"""How long the commands take from start to end, each in a process of its own."""

import subprocess
import sys
import tempfile

from timing import fastest, print_table, processor_seconds


def row(title, arguments, repeats=1):
    command, before = [sys.executable, "-m", "paribus", *map(str, arguments)], processor_seconds()
    with tempfile.TemporaryDirectory() as folder:
        seconds = fastest(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True), repeats)
    return [title, f"{seconds:.2f}", f"{(processor_seconds() - before) / repeats:.2f}"]


def main():
    rows = [row("--help", ["--help"], repeats=5), row("demo", ["demo"])]
    print_table("Commands", ["command", "seconds", "processor seconds"], rows)


if __name__ == "__main__":
    main()
