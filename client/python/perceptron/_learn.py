"""Learning from rows as they arrive."""

import secrets
from collections.abc import Iterable, Mapping
from contextlib import closing
from itertools import chain
from typing import Any, Unpack

import grpc
from numpy.typing import ArrayLike

from ._backlog import Backlog
from ._call import Call
from ._labels import column_of, text_of
from ._model import Model, message_of
from ._names import check_server, fetch
from ._options import Rule, Thinning, check_names, fill, settings_of, stream_of
from ._rows import Matrix, Rows, Sparse
from ._run import Run
from ._server import ServerLike
from ._stream import Events, finish, last_update, whole_events
from ._table import Kind
from ._train import model_maker
from .errors import Error, InvalidInput, NotFound
from .v1 import model_pb2
from .v1 import training_pb2 as pb
from .v1.learn_pb2 import LearnRequest, LearnSetup

Batch = tuple[Matrix, ArrayLike | None] | tuple[Matrix, ArrayLike | None, ArrayLike | None]


class LearnOptions(Rule, Thinning, total=False):
    classes: ArrayLike | None
    """Every label that will occur. It is needed unless there is `positive`, or a model to go on from."""
    positive: object
    kinds: Mapping[str, Kind] | None
    model: Model | None
    new_classes: bool
    skip_bad: bool
    name: str
    """Learn under this name, and go on from the model that it has."""
    replace: bool
    producer: str
    first_row: int
    server: ServerLike


def learn(batches: Iterable[Batch], **options: Unpack[LearnOptions]) -> Run:
    """Predicts each row and then learns from it, in constant memory, until the batches end.

    A batch is `(X, y)` or `(X, y, sample_weight)`. A row with no label is only predicted, and the answer is among the
    run's `events()`. All batches but the first are drawn on another thread, while the run is read.
    """
    check_names("learn", options, LearnOptions)
    given: Mapping[str, Any] = options
    server, name, earlier = given.get("server"), given.get("name", ""), given.get("model")
    check_server(name, server)
    model = message_of(earlier)
    like = model or (_header(name, server) if name and not given.get("replace") else None)
    all_rows = (_rows_of(batch, given.get("kinds"), like) for batch in batches)
    if (first := next(all_rows, None)) is None:
        raise InvalidInput("there are no batches")
    classes = None if given.get("classes") is None else column_of(given["classes"], "classes")
    setup = LearnSetup(
        settings=settings_of(given, goes_on=like is not None),
        stream=stream_of(given),
        classes=[text_of(label) for label in (() if classes is None else classes)],
        positive=text_of(given.get("positive")),
    )
    if like is None and isinstance(first.matrix, Sparse):
        setup.features = first.features
    elif like and not like.encodings:
        setup.features = like.features  # Unset, it would widen a wide model to 2^26.
    fill(setup, **{k: given.get(k) for k in ("name", "replace", "producer", "first_row", "new_classes", "skip_bad")})
    label_name = first.labels and first.labels.name or (like.label_name if like else "")
    if name:
        setup.call_id, setup.origin.label_name = secrets.token_hex(16), label_name
    learning = Learning(Call(server, name), setup, model, Backlog(chain([first], all_rows), setup.first_row))
    labels = earlier.classes if earlier else classes
    if labels is None and first.labels:
        labels = first.labels.values
    return Run(learning.events(), model_maker(server, labels, label_name))


def _header(name: str, server: ServerLike) -> model_pb2.Model | None:
    try:
        return fetch(name, server, header_only=True)
    except NotFound:
        return None


def _rows_of(batch: Batch, kinds: Mapping[str, Kind] | None, like: model_pb2.Model | None) -> Rows:
    if not isinstance(batch, tuple | list) or len(batch) not in (2, 3):
        raise InvalidInput("each batch is (X, y) or (X, y, sample_weight); for just one, pass [(X, y)]")
    return Rows(*batch, kinds=kinds, like=like)


class Learning:
    """A call of Learn, over all its attempts. It hands each event on once."""

    def __init__(self, call: Call, setup: LearnSetup, model: model_pb2.Model | None, backlog: Backlog) -> None:
        self.call, self.setup, self.model, self.backlog = call, setup, model, backlog
        self.checkpoint: pb.Checkpoint | None = None
        # What the caller has had: the classes, the row after the last prediction, and the rows of the last tally.
        self.classes = self.predicted = self.tallied = 0
        self.failed: pb.Event | None = None
        """A result that an error follows. It is held back while another attempt may get further."""

    def events(self) -> Events:
        try:
            with self.call:
                yield from self._attempts()
        except Error:
            if self.failed:
                yield self.failed
            raise
        finally:
            self.backlog.restart()
        if self.backlog.failure:
            raise self.backlog.failure

    def _attempts(self) -> Events:
        while True:
            try:
                with closing(whole_events(self.call, "Learn", self.backlog.requests(self._first()))) as events:
                    for event in events:
                        if event.HasField("result") and event.result.stop != pb.STOP_FAILED:
                            finish(events)
                            yield event
                            return
                        for fresh in self._take(event):
                            self.call.progressed()
                            self.failed = None
                            yield fresh
                raise Error("the stream ended without a result")
            except grpc.RpcError as failure:
                self.call.recover(failure)

    def _first(self) -> LearnRequest:
        request = LearnRequest(setup=self.setup)
        request.setup.first_row = self.backlog.restart()
        if self.checkpoint:
            self.call.delete_uploads()  # They are of an earlier model.
            request.setup.checkpoint.CopyFrom(self.checkpoint)
            self.call.stage_model(self.checkpoint.model, request.setup.checkpoint.model)
        elif self.model:
            self.call.stage_model(self.model, request.setup.model)
        return request

    def _take(self, event: pb.Event) -> list[pb.Event]:
        """Returns the events to hand on for one that has come."""
        match event.WhichOneof("kind"):
            case "started":
                return self._start(event)
            case "update" | "snapshots":
                self.setup.last_update = last_update(event)
            case "prediction":
                if event.prediction.row < self.predicted:
                    return []
                self.predicted = event.prediction.row + 1
            case "tally":
                rows = event.tally.rows + event.tally.unlabelled + event.tally.skipped
                if rows <= self.tallied:
                    return []
                self.tallied = rows
            case "checkpoint" if event.checkpoint.HasField("tally"):
                self.call.progressed()
                self.backlog.trim(event.checkpoint.rows, event.checkpoint.ByteSize())
                if not self.setup.name:
                    self.checkpoint = event.checkpoint
                    if event.checkpoint.updates < self.setup.last_update:
                        return []
            case "result":
                self.failed = event
                return []
        return [event]

    def _start(self, event: pb.Event) -> list[pb.Event]:
        started, setup, last = event.started, self.setup, self.setup.last_update
        if self.backlog.is_empty():
            self.call.progressed()
        setup.last_update, setup.replace = max(last, started.updates), False
        if len(started.classes) > self.classes:
            self.classes = len(started.classes)
            return [event]
        is_thinned = setup.stream.max_events_per_second or setup.stream.HasField("every") and setup.stream.every != 1
        if setup.name and started.updates > last and not is_thinned:
            return [pb.Event(gap=pb.Gap(first_update=last + 1, last_update=started.updates))]
        return []
