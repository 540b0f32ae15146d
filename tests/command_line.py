"""Running the command line in this process, and synthetic files for it."""

import contextlib
import io
from typing import NamedTuple

import numpy as np
import pandas as pd

from paribus._cli.running import run


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def table(self):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out))

    @property
    def error(self):
        """The one message of a refusal."""
        assert (self.status, self.out) == (2, ""), self.err
        assert "Traceback" not in self.err
        assert sum(line.startswith("Error: ") for line in self.err.splitlines()) == 1
        return self.err.partition("Error: ")[2]


def paribus(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        status = run([str(argument) for argument in arguments])
    return Outcome(status, out.getvalue(), err.getvalue())


def loans(n_rows=120, seed=0):
    """Risk rises with Debt, falls with Income, and is higher in the south."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "Debt": random.uniform(0, 10, n_rows).round(2),
            "Income": random.uniform(20, 80, n_rows).round(1),
            "Region": random.choice(["north", "south"], n_rows),
        }
    )
    risk = 50 + 2 * table["Debt"] - 0.5 * table["Income"] + 5 * (table["Region"] == "south")
    return table.assign(Risk=(risk + random.normal(0, 1, n_rows)).round(2))


def by_definition(predict, X, name, values, weights=None):
    return [np.average(predict(X.assign(**{name: value})), weights=weights) for value in values]
