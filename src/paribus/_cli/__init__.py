"""The command line: options, users' files, saved models and exit codes."""

import sys
from collections.abc import Sequence
from typing import NoReturn


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    from paribus._cli.running import run

    sys.exit(run(sys.argv[1:] if arguments is None else arguments))
