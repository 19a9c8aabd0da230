"""The partitions of Dask arrays, each uploaded to the private daemon of the worker that has made it."""

import secrets
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

import dask.array as da
import numpy as np
from dask.delayed import delayed
from distributed import Client, get_client, get_worker
from numpy.typing import NDArray

from ._call import Call
from ._labels import text_of
from ._rows import Rows, is_frame
from .errors import Error, InvalidInput, NotFound, Unavailable
from .v1.dataset_pb2 import DeleteDatasetRequest

T = TypeVar("T")

MOST_ATTEMPTS = 4
"""At one step of one partition, before its workers are taken to be dying of it."""


@dataclass(frozen=True)
class Held:
    """A partition, as its worker knows it."""

    index: int
    upload: str
    labels: NDArray[Any]
    codes: NDArray[np.int32]
    """The index of each row's label, or -1 if its weight is 0."""


class Summary(NamedTuple):
    """A partition, as the driver knows it."""

    worker: str
    rows: int
    """Without those of weight 0."""
    labels: NDArray[Any]
    samples: list[tuple[int, Any]]
    """The number and the features of the first row that has each label."""


_held: dict[tuple[str, str, int], Held] = {}
"""By job, worker and index. Workers may share a process."""


def _upload(job: str, index: int, x: Any, y: Any, weights: Any) -> Summary | Error:
    """It returns an error, as `_work` does, so that the driver can number its row."""
    worker = get_worker().address
    if x.shape[0] == 0:
        return Summary(worker, 0, np.empty(0), [])
    try:
        rows = Rows(x, y, weights)
        assert rows.labels
        codes = rows.labels.codes.astype(np.int32)
        if rows.weights is not None:
            codes[rows.weights == 0] = -1
        present, firsts = (found[np.unique(codes) >= 0] for found in np.unique(codes, return_index=True))
        for code, row in zip(present, firsts, strict=True):
            if not text_of(rows.labels.values[code]).strip():
                return _missing_label(int(row))
        if len(present):
            with Call(None) as call:
                _forget(job, [index], worker)
                _held[job, worker, index] = Held(
                    index, call.retry(lambda: call.upload(rows)), rows.labels.values, codes
                )
    except InvalidInput as error:
        return error
    matrix = x.tocsr() if hasattr(x, "tocsr") else x
    samples = [(int(row), matrix[row : row + 1].copy()) for row in firsts]
    return Summary(worker, int(np.count_nonzero(codes >= 0)), rows.labels.values[present], samples)


def _missing_label(row: int) -> Error:
    """The server would first meet it in a sample, and name the row of that."""
    error = InvalidInput()
    error.field, error.row, error._cause = "y", row, "the label is missing"
    return error


def _work(job: str, indices: list[int], step: Callable[[Held], T]) -> dict[int, T | Error]:
    """Leaves out the partitions that this worker lacks, as it does if it stands in for one that has died."""
    worker = get_worker()

    def attempt(held: Held) -> T | Error:
        try:
            return step(held)
        except Error as error:
            return error

    here = [held for index in indices if (held := _held.get((job, worker.address, index)))]
    with ThreadPoolExecutor(worker.state.nthreads) as threads:
        answers = zip(here, threads.map(attempt, here), strict=True)
        return {held.index: answer for held, answer in answers if not isinstance(answer, NotFound | Unavailable)}


def _forget(job: str, indices: list[int], worker: str) -> None:
    for index in indices:
        if held := _held.pop((job, worker, index), None):
            with suppress(Exception), Call(None) as call:  # A daemon that has died has forgotten already.
                call.send("DeleteDataset", DeleteDatasetRequest(id=held.upload), timeout=5)


def _clean(job: str, indices: list[int], dask_worker: Any) -> None:
    _forget(job, indices, dask_worker.address)


def _as_objects(column: Any) -> Any:
    """Has None for each of pandas' missing values, which would otherwise be the label "<NA>"."""
    return column.astype(object).where(column.notna(), None)


def _as_array(values: Any, what: str) -> da.Array:
    if what == "X" and is_frame(values) and any(getattr(dtype, "kind", "O") not in "biuf" for dtype in values.dtypes):
        raise InvalidInput("X: each partition would make other features of text or dates; encode them first")
    if hasattr(values, "to_dask_array"):
        if values.ndim == 1 and not isinstance(values.dtype, np.dtype):
            values = values.map_partitions(_as_objects, meta=(values.name, object), enforce_metadata=False)
        values = values.to_dask_array(lengths=True)
    elif hasattr(values, "tocsr"):
        raise InvalidInput(f"{what}: give sparse rows as a Dask array whose partitions are sparse")
    elif not hasattr(values, "dask"):
        if hasattr(values, "notna"):
            values = (_as_objects(values) if values.isna().any(axis=None) else values).to_numpy()
        elif not hasattr(values, "dtype"):
            values = np.asarray(values)
        if values.dtype == object:
            values = da.from_array(values, chunks=-1)  # Dask cannot choose chunks for objects.
    array: da.Array = da.asarray(values)
    if np.isnan(array.shape).any():
        array = array.copy().compute_chunk_sizes()
    return array


class Partitions:
    """Use it in a `with`, which deletes the uploads."""

    def __init__(self, x: Any, y: Any, sample_weight: Any, client: Client | None) -> None:
        self._client, self._job = client or get_client(), secrets.token_hex(16)
        self.names = [str(name) for name in getattr(x, "columns", ())]
        x = _as_array(x, "X")
        if x.ndim != 2 or 0 in x.shape:
            raise InvalidInput(f"X has the shape {x.shape}, but it takes at least one row of at least one feature")
        blocks = [x.rechunk({1: -1}).to_delayed().ravel()]
        for what, given in (("y", y), ("sample_weight", sample_weight)):
            if given is None and what != "y":
                blocks.append([None] * len(blocks[0]))
            elif (column := _as_array(given, what)).shape != x.shape[:1]:
                raise InvalidInput(f"{what} has the shape {column.shape}, but X has {x.shape[0]} rows")
            else:
                blocks.append(column.rechunk(x.chunks[:1]).to_delayed())
        self._blocks = list(zip(*blocks, strict=True))
        self.starts: list[int] = np.cumsum((0, *x.chunks[0])).tolist()
        self.summaries: dict[int, Summary] = {}
        """Of those that have rows to learn from."""

    def __enter__(self) -> Self:
        try:
            self._upload(list(range(len(self._blocks))))
            if not self.summaries:
                raise InvalidInput("sample_weight: every row has the weight 0")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._client.run(_clean, self._job, list(range(len(self._blocks))), on_error="ignore")

    def _upload(self, indices: list[int]) -> None:
        tasks = [delayed(_upload, pure=False)(self._job, index, *self._blocks[index]) for index in indices]
        for index, summary in zip(indices, self._client.gather(self._client.compute(tasks)), strict=True):
            if (summary := self._checked(index, summary)).samples:
                self.summaries[index] = summary

    def _checked(self, index: int, answer: T | Error) -> T:
        if not isinstance(answer, Error):
            return answer
        if answer.row is not None:
            answer.row += self.starts[index]
            answer._spell({})
        raise answer

    def each(self, step: Callable[[Held], T]) -> dict[int, T]:
        """Returns what a step makes of each partition, in order. It uploads again any whose worker was lost."""
        answers: dict[int, T] = {}
        for attempt in range(MOST_ATTEMPTS):
            missing = sorted(self.summaries.keys() - answers.keys())
            if attempt and missing:
                self._upload(missing)
            by_worker = defaultdict(list)
            for index in missing:
                by_worker[self.summaries[index].worker].append(index)
            tasks = [
                self._client.submit(
                    _work, self._job, indices, step, workers=worker, allow_other_workers=True, pure=False
                )
                for worker, indices in by_worker.items()
            ]
            for some in self._client.gather(tasks):
                answers |= {index: self._checked(index, answer) for index, answer in some.items()}
            if len(answers) == len(self.summaries):
                return dict(sorted(answers.items()))
        raise Unavailable(f"a partition has lost its worker or its daemon {MOST_ATTEMPTS} times in a row")
