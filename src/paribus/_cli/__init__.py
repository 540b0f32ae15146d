"""The command line: options, users' files, saved models and exit codes."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    # Libraries leave many objects that are never garbage. Going through them, at exit too, takes most of a second.
    gc.set_threshold(*gc.get_threshold()[:2], 1_000)
    atexit.register(gc.freeze)
    from paribus._cli.running import run

    # By default OpenMP's threads spin while they wait, which makes boosters many times slower on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    sys.exit(run(sys.argv[1:] if arguments is None else arguments))
