"""The events of a run, each once, however often its server is lost."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from datetime import timedelta
from typing import Any

import grpc

from ._call import Call
from .errors import Error
from .v1.training_pb2 import Event, Resume, Snapshots, Started, Update

Events = Generator[Event, None, None]


def whole_events(call: Call, method: str, request: object) -> Events:
    """Yields the events of a stream, with those that came in parts joined."""
    joined = bytearray()
    with call.stream(method, request) as responses:
        for response in responses:
            for event in response.events:
                if not event.HasField("part"):
                    yield event
                    continue
                joined += event.part.data
                if len(joined) >= event.part.total_bytes:
                    event, joined = Event.FromString(bytes(joined)), bytearray()
                    yield event


def last_record(snapshots: Snapshots) -> bytes:
    return snapshots.records[-8 * (3 + snapshots.hyperplanes * (snapshots.features + 1)) :]


def last_update(event: Event) -> int:
    """Returns the number of an update, or of the last of some snapshots."""
    return event.update.update or int.from_bytes(last_record(event.snapshots)[:8], "little")


class Bookmark:
    """How far the caller has got in a run."""

    def __init__(self) -> None:
        self.started: Started | None = None
        self._weights: Event | None = None
        self._epoch: Event | None = None
        self._visit = self._bound = 0
        # Some events have no number, and come again in every attempt.
        self._unnumbered = self._repeated = 0
        # The part of a time limit that is used. A replay does not count, and then `_counted` is None.
        self._used = 0.0
        self._counted: float | None = None

    def has_begun(self) -> bool:
        return self.started is not None or self._unnumbered > 0

    def resume(self) -> Resume | None:
        """Begins an attempt."""
        self._repeated, self._counted = self._unnumbered, None
        if self.started is None:
            return None
        resume = Resume(last_weights=self._weights, last_epoch=self._epoch.epoch if self._epoch else None)
        resume.last_visit, resume.lower_bound = self._visit, self._bound
        resume.time_used.FromTimedelta(timedelta(seconds=self._used))
        last = resume.last_weights
        if last.HasField("snapshots"):
            last.snapshots.records = last_record(last.snapshots)
        elif self._weights and self.started.changes:
            weights = last.update if last.HasField("update") else last.pocket
            weights.ClearField("changes")
            weights.ClearField("class_weights")
        return resume

    def advance(self, event: Event) -> bool:
        """Takes the next event of an attempt, and reports whether the caller has yet to see it."""
        match event.WhichOneof("kind"):
            case "snapshots" | "update" | "pocket":
                self._weights = event
            case "epoch":
                self._epoch = event
            case "bound":
                self._bound = event.bound.lower_bound
            case "visit":
                self._visit = event.visit.visit
            case "started" if not self._start(event.started):
                return False
            case "plan" | "score" | "trial" | "named" | "checkpoint" if not event.checkpoint.HasField("tally"):
                if self._repeated:
                    self._repeated -= 1
                    return False
                self._unnumbered += 1
                return True
        now = time.monotonic()
        self._used, self._counted = self._used + now - (self._counted or now), now
        return True

    def _start(self, started: Started) -> bool:
        if not started.rows:  # It is that of a model that is learning.
            self._weights = Event(update=Update(update=started.updates))
        elif self.started is not None:
            started.bounds.CopyFrom(self.started.bounds)  # Their last bits depend on the CPU.
            if not self.started.HasField("bounds"):
                started.ClearField("bounds")
            if started != self.started:
                raise Error("the resumed stream starts differently, so it is another run")
            return False
        self.started = started
        return True


def resumed(call: Call, method: str, request_at: Callable[[Bookmark], object], last: Any = "result") -> Events:
    """Yields the events of a stream, up to one of the kind `last`. It asks for a new request for each attempt."""
    mark = Bookmark()
    with call:
        while True:
            try:
                with closing(whole_events(call, method, request_at(mark))) as events:
                    for event in filter(mark.advance, events):
                        call.progressed()
                        if event.HasField(last):
                            finish(events)
                            call.delete_uploads()
                            yield event
                            return
                        yield event
                raise Error("the stream ended without a result")
            except grpc.RpcError as failure:
                call.recover(failure)


def finish(events: Iterator[object]) -> None:
    """Waits for the end of a stream that has had its last event, so that the server does not take it for cancelled."""
    try:
        next(events, None)
    except grpc.RpcError:
        return  # No later failure takes the answer back.
