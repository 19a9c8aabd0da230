"""A run as its caller sees it."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, Literal, Self, cast

import numpy as np

from ._history import History, Recorder, Update, record_of, record_type, updates_in
from ._latest import Latest
from ._model import Model
from ._stream import Events
from ._table import warn_of_unused
from ._weights import Floats
from .errors import Error
from .v1 import model_pb2
from .v1 import training_pb2 as pb

Stop = Literal["converged", "max_epochs", "max_updates", "time_limit", "end_of_input", "failed"]


@dataclass(frozen=True, eq=False)
class Result:
    """How a run ended. A spent budget says nothing about whether the rows can be separated."""

    stop: Stop
    epochs: int
    updates: int
    errors: int
    """On the training rows. For `learn`, those of its predictions, each made before its row was learned."""
    model: Model
    details: pb.Result = field(repr=False)
    """All that the server has said, such as `held_out`, `optimal`, `cycle`, `trials` and `choice`."""

    @property
    def converged(self) -> bool:
        return self.stop == "converged"

    @property
    def weights(self) -> Floats:
        return self.model.weights

    @property
    def bias(self) -> Any:
        return self.model.bias


class Progress:
    """What has been received. It does not refer to its `Run`, so a run that is dropped is cancelled at once."""

    latest: Latest

    def __init__(self) -> None:
        self.recorder = Recorder()
        self.result: pb.Result | None = None

    def follow(self, source: Events) -> Events:
        with closing(source):
            for event in source:
                kind = event.WhichOneof("kind")
                if kind == "started":
                    self.latest = Latest(event.started)
                elif hasattr(self, "latest"):
                    self.latest.observe(event, kind)
                if kind == "result":
                    self.result = event.result
                self.recorder.add(event, kind)
                yield event

    def batches(self, events: Events) -> Generator[Iterator[Update], None, None]:
        with closing(events):
            dtype = record_type(self.latest.started)
            for event in events:
                match event.WhichOneof("kind"):
                    case "started":
                        dtype = record_type(event.started)
                    case "snapshots":
                        yield updates_in(np.frombuffer(event.snapshots.records, dtype))
                    case "update":
                        yield updates_in(np.frombuffer(record_of(event.update, self.latest.running()), dtype))


class Run:
    """A run that has started. It goes on as fast as it is read, and is for one thread.

    Iterate over it for each `Update` as it happens, or ask for its `history()` or its `result`. Ctrl-C, `close`, the
    end of a `with` and dropping it all cancel it, and `model` then has the latest weights.
    """

    def __init__(self, source: Events, model_of: Callable[[model_pb2.Model], Model]) -> None:
        self._progress, self._model_of = Progress(), model_of
        self._events = self._progress.follow(source)
        self._first = deque[pb.Event]()
        for event in self._events:
            self._first.append(event)
            if event.HasField("started"):
                break
        else:
            raise Error("the stream ended before the run had started")
        self._updates = chain.from_iterable(self._progress.batches(self._events))
        warn_of_unused(self.started.columns)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._events.close()

    @property
    def started(self) -> pb.Started:
        """What the server made of the request: the classes, the features' names and the settings in full."""
        return self._progress.latest.started

    def __iter__(self) -> Iterator[Update]:
        return self._updates

    def events(self) -> Iterator[pb.Event]:
        """Yields the API's own events in place of `Update`s: epochs, improvements, predictions and the rest."""
        while self._first:
            yield self._first.popleft()
        for event in self._events:  # noqa: UP028, since `yield from` would cancel the run if the caller left the loop.
            yield event

    def history(self) -> History:
        """Waits for the end, and returns all the updates. After Ctrl-C or `close`, it returns those that arrived."""
        return self._history

    @cached_property
    def _history(self) -> History:
        recorder = self._progress.recorder
        if not recorder.is_whole():
            raise Error("too many updates have gone by to be kept; call history() first, or pass every=")
        recorder.limit = math.inf
        deque(self._events, maxlen=0)
        return recorder.history()

    @cached_property
    def result(self) -> Result:
        """Waits for the end. If nothing else matters, `every=0` saves the time of sending the updates."""
        deque(self._events, maxlen=0)
        details = self._progress.result
        if details is None:
            raise Error("the run was cut short, so it has no result; its `model` has the latest weights")
        stop = cast(Stop, pb.Stop.Name(details.stop).removeprefix("STOP_").lower())
        errors = details.errors or details.tally.errors
        return Result(stop, details.epochs, details.updates, errors, self._model_of(details.model), details)

    @property
    def lower_bound(self) -> int:
        """The errors that `refine` has so far proved every hyperplane to make. It does not wait."""
        return self._progress.latest.lower_bound

    @property
    def model(self) -> Model:
        """The latest weights that have arrived; for the pocket, the best. It does not wait."""
        return self._model_of(self._progress.latest.model())
