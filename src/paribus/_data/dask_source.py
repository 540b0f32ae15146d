"""A Dask DataFrame. Jobs go to the partitions, and only their results come back."""

import pickle
import sys
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cloudpickle
import dask
from joblib import parallel_config
from threadpoolctl import threadpool_limits

from paribus._data.pandas_table import PandasTable
from paribus._data.source import NO_ROWS, Part, Source, T, check_distinct, naming, run_job
from paribus._data.table import Table
from paribus._errors import InputError
from paribus._threads import Inheriting, limit_threads
from paribus._types import Name


class DaskSource(Source):
    is_remote = True

    def __init__(self, frame: Any) -> None:
        self._frame, self.names = frame, frame.columns.tolist()
        check_distinct(self.names)

    def map(self, job: Callable[[Part], T], columns: Sequence[Name]) -> Iterator[T]:
        frame = self._frame[list(columns)]
        kinds = {name: _kind(dtype) for name, dtype in frame.dtypes.items()}
        # One task holds the job, so each worker fetches it once, and it can be made again if its worker dies.
        shared = dask.delayed(pickle.loads)(
            cloudpickle.dumps(Inheriting(job)), dask_key_name=f"paribus-job-{uuid.uuid4().hex}"
        )
        with naming("the Dask DataFrame"):
            partitions = frame.to_delayed()
        tasks = [dask.delayed(_run)(shared, number, part, kinds) for number, part in enumerate(partitions)]
        client = _client()
        return _on_this_machine(tasks) if client is None else _on_cluster(client, tasks)

    def head(self, n: int) -> Table:
        for number in range(self._frame.npartitions):
            with naming(_origin(number)):
                rows = self._frame.partitions[number].map_partitions(_first, n).compute()
            if len(rows):
                return PandasTable(rows)
        raise InputError(NO_ROWS)


def _first(frame: Any, n: int) -> Any:
    return frame.head(n)


def _run(job: Callable[[Part], T], number: int, frame: Any, kinds: dict[Name, str]) -> T:
    for name, kind in kinds.items():
        if name not in frame or (_kind(frame[name].dtype) != kind and frame[name].notna().any()):
            found = f"holds {frame[name].dtype}, not {kind}" if name in frame else "is absent"
            raise InputError(
                f"All parts must have one schema, but in {_origin(number)} the column {name!r} {found}. Convert it."
            )
    # Dask runs one task for each of a worker's cores, so a task's own threads would only fight over them.
    with limit_threads(1), threadpool_limits(1), parallel_config(backend="sequential"):
        return run_job(job, Part(number, PandasTable(frame).select(list(kinds)), _origin(number)))


def _kind(dtype: Any) -> str:
    """A dtype's broad kind. Missing values turn integers into floats, and booleans into objects, in some partitions."""
    return "numbers" if dtype.kind in "fiu" else "dates" if dtype.kind == "M" else "text, categories or booleans"


def _client() -> Any:
    try:
        return sys.modules["distributed"].default_client()
    except (KeyError, ValueError):
        return None


def _on_cluster(client: Any, tasks: list[Any]) -> Iterator[Any]:
    with warnings.catch_warnings():
        # The model makes the graph large. Scattering it, as Dask advises, would lose it with a worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        futures = deque(client.compute(tasks))
    try:
        for number in range(len(tasks)):
            with naming(_origin(number)):
                result = futures.popleft().result()
            yield result
    finally:
        client.cancel(list(futures))


def _on_this_machine(tasks: list[Any]) -> Iterator[Any]:
    # The thread limit is global to the process, so concurrent tasks can't each restore it. This outer block does.
    with threadpool_limits(1):
        try:
            results: tuple[Any, ...] = dask.compute(*tasks)
        except InputError:
            raise
        except Exception:
            for number, task in enumerate(tasks):  # find the one that can't be read
                with naming(_origin(number)):
                    task.compute()
            raise
    return iter(results)


def _origin(number: int) -> str:
    return f"partition {number}"
