"""The updates of a run as arrays."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._weights import Floats, hyperplanes, matrix_of, overwrite
from .errors import Error, TooLarge
from .v1 import training_pb2 as pb

KEPT_BYTES = 256 << 20
"""What a run keeps of the events that have gone by, in case `history` is called later."""
MOST_REBUILT_BYTES = 4 << 30


class Update(NamedTuple):
    """The weights after one update."""

    update: int
    """Its number, from 1."""
    epoch: int
    """From 1."""
    row: int
    """The row that caused it, from 0; -1 under the batch rule."""
    weights: Floats
    """With more than two classes, a row for each."""
    bias: Any
    """A number; with more than two classes, an array."""


@dataclass(frozen=True, eq=False)
class History:
    """The fields of `Update`, each with a row for every update that was sent."""

    update: NDArray[np.int64]
    epoch: NDArray[np.int64]
    row: NDArray[np.int64]
    weights: Floats
    bias: Floats
    epochs: list[pb.Epoch] = field(repr=False)
    """The end of each epoch: its `mistakes`, and with `curve=True` its `errors` and `loss`."""
    pocket: list[pb.Improvement] = field(repr=False)
    """Each time that the pocket took better weights."""

    def __len__(self) -> int:
        return len(self.update)


def record_type(started: pb.Started) -> np.dtype[np.void]:
    planes = hyperplanes(started.classes)
    shape = (started.features + 1,) if planes == 1 else (planes, started.features + 1)
    return np.dtype([("update", "<i8"), ("epoch", "<i8"), ("row", "<i8"), ("matrix", "<f8", shape)])


def columns(records: NDArray[np.void]) -> tuple[Any, Any, Any, Any, Any]:
    matrix = records["matrix"]
    return records["update"], records["epoch"], records["row"], matrix[..., :-1], matrix[..., -1]


def updates_in(records: NDArray[np.void]) -> Iterator[Update]:
    update, epoch, row, weights, bias = columns(records)
    biases = bias.tolist() if bias.ndim == 1 else bias
    return map(Update, update.tolist(), epoch.tolist(), row.tolist(), weights, biases)


def record_of(update: pb.Update, matrix: Floats) -> bytes:
    """Returns an update as `Snapshots` would have it."""
    numbers = np.array([update.update, update.epoch, update.row if update.HasField("row") else -1], "<i8")
    return numbers.tobytes() + matrix.astype("<f8", copy=False).tobytes()


class Recorder:
    """Keeps the events of a run for its history."""

    def __init__(self) -> None:
        self.limit: float = KEPT_BYTES
        self._bytes = 0
        self._records = bytearray()
        self._events: list[pb.Event] = []

    def is_whole(self) -> bool:
        return self._bytes >= 0

    def add(self, event: pb.Event, kind: str | None) -> None:
        if not self.is_whole():
            return
        if kind == "snapshots":
            self._records += event.snapshots.records
        elif kind in ("started", "update", "epoch", "pocket"):
            encoded = event.SerializeToString()  # The event itself would keep its whole batch in memory.
            self._events.append(pb.Event.FromString(encoded))
            self._bytes += 512 + len(encoded)
        if self._bytes + len(self._records) > self.limit:
            self._bytes, self._records, self._events = -1, bytearray(), []

    def history(self) -> History:
        def only(kind: Any) -> list[Any]:
            return [getattr(event, kind) for event in self._events if event.HasField(kind)]

        dtype, *others = {record_type(started) for started in only("started")}
        if others:
            raise Error("the model has gained a class, so its weights do not make one array; iterate over the run")
        if (size := len(only("update")) * dtype.itemsize) > MOST_REBUILT_BYTES:
            raise TooLarge(f"the whole weights of all the updates take {size} bytes; pass every=, or read events()")
        for record in rebuilt(self._events):
            self._records += record
        return History(*columns(np.frombuffer(self._records, dtype)), only("epoch"), only("pocket"))


def rebuilt(events: Iterable[pb.Event]) -> Iterator[bytes]:
    """Yields the record of each update that came as an event of its own."""
    for event in events:
        if event.HasField("started"):
            matrix, classes = matrix_of(event.started), list(event.started.classes)
        elif event.HasField("update"):
            yield record_of(event.update, overwrite(matrix, event.update, classes))
