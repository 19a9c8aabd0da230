"""One call of the caller's, over all its attempts: its uploads, and its waits for a lost server."""

import os
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self, TypeVar
from urllib.parse import quote

import grpc

from ._rows import PART_BYTES, Rows
from ._server import ServerLike, connect, server_of
from .errors import Error, Unavailable, _from_rpc, _raise
from .v1.dataset_pb2 import Dataset, DeleteDatasetRequest, UploadDatasetRequest
from .v1.model_pb2 import DeleteModelRequest, Model, UploadModelRequest

T = TypeVar("T")


class Call:
    """Use it in a `with`, which deletes its uploads."""

    def __init__(self, server: ServerLike, name: str = "") -> None:
        """With a name, a proxy can send the call to the replica that all clients use for it."""
        self._server, self._name = server_of(server), quote(name)
        self._token = self._server._bearer() if self._server else ""
        self._connection = connect(self._server)
        self._datasets: dict[Rows, str] = {}
        self._model = ""
        self._waited = 0.0
        self._process = os.getpid()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._is_inherited():
            self.delete_uploads()

    def _is_inherited(self) -> bool:
        return self._process != os.getpid()

    def _metadata(self) -> list[tuple[str, str]]:
        bearer = [("authorization", "Bearer " + self._token)] if self._token else []
        return [("perceptron-affinity", self._name or self._connection.affinity), *bearer]

    def send(self, method: str, request: object, timeout: float | None = None) -> Any:
        return self._connection.methods[method](request, metadata=self._metadata(), timeout=timeout)

    @contextmanager
    def stream(self, method: str, request: object) -> Iterator[Iterator[Any]]:
        """Gives the responses of a stream, and cancels it afterwards."""
        responses = self.send(method, request)
        self._connection.streams.add(responses)

        def own() -> Iterator[Any]:
            for response in responses:
                yield response
                if self._is_inherited():
                    raise Error("the run belongs to the process that started it, and this is a fork of that")

        try:
            yield own()
        finally:
            if not self._is_inherited():
                responses.cancel()

    def start(self, method: str, request: object) -> "grpc.Future[Any]":
        future: grpc.Future[Any] = self._connection.methods[method].future(request, metadata=self._metadata())
        return future

    def upload(self, rows: Rows) -> str:
        """Returns the id of an upload that the caller must delete."""

        totals = UploadDatasetRequest(total_rows=rows.count, total_values=rows.listed_values)
        return self._send_parts("UploadDataset", (rows.encode(totals, "part", *part) for part in rows.parts))

    def _send_parts(self, method: str, parts: Iterator[object]) -> str:
        future = self.start(method, parts)
        try:
            return str(future.result().id)
        finally:
            future.cancel()

    def stage(self, rows: Rows, into: Dataset) -> None:
        """Puts rows in a request, or the id of their upload if they are too many."""
        into.Clear()
        if len(rows.parts) == 1:
            rows.fill(into)
        else:
            into.id = self._datasets[rows] = self._datasets.get(rows) or self.upload(rows)
        into.positive, into.classes[:] = rows.positive, rows.pair

    def stage_model(self, model: Model, into: Model, most_bytes: int = PART_BYTES) -> None:
        """Puts a model in a request, or the id of its upload if it is larger than `most_bytes`."""
        if not self._model and model.ByteSize() > most_bytes:
            encoded = model.SerializeToString()
            parts = (encoded[i : i + PART_BYTES] for i in range(0, len(encoded), PART_BYTES))
            requests = (UploadModelRequest(part=part, total_bytes=len(encoded)) for part in parts)
            self._model = self._send_parts("UploadModel", requests)
        into.CopyFrom(Model(id=self._model) if self._model else model)

    def delete_uploads(self) -> None:
        """An upload expires anyway, and a failure here must not cost the caller the answer."""
        deletions: list[tuple[str, object]] = [
            ("DeleteDataset", DeleteDatasetRequest(id=upload)) for upload in self._datasets.values()
        ]
        deletions += [("DeleteModel", DeleteModelRequest(id=self._model))] * bool(self._model)
        self._datasets, self._model = {}, ""
        for method, request in deletions:
            with suppress(grpc.RpcError, ValueError):  # ValueError is that of a closed channel.
                self.send(method, request, timeout=5)

    def progressed(self) -> None:
        """Notes that the server has answered, so that the patience starts anew."""
        self._waited, self._connection.reached = 0, True

    def retry(self, attempt: Callable[[], T]) -> T:
        while True:
            try:
                answer = attempt()
                self.progressed()
                return answer
            except grpc.RpcError as failure:
                self.recover(failure)

    def recover(self, failure: grpc.RpcError, first_row: int = 0) -> None:
        """Waits before the next attempt, or raises the failure if another could not end otherwise."""
        error = _from_rpc(failure, first_row)
        if not self._is_passing(failure.code(), error) or self._waited >= self._connection.server.patience:
            if isinstance(error, Unavailable) and not error.reason:
                error.args = (f"no perceptrond answers at {self._connection.server.address}: {error}",)
            _raise(error)
        if failure.code() == grpc.StatusCode.NOT_FOUND:
            self.delete_uploads()
        # Jitter keeps the clients of a lost replica from all coming back at once.
        pause = min(0.05 + self._waited, 2) * random.SystemRandom().uniform(0.7, 1.3)
        self._waited += pause
        time.sleep(pause)
        self._connection = connect(self._server)

    def _is_passing(self, code: grpc.StatusCode, error: Error) -> bool:
        match code:
            case grpc.StatusCode.UNAVAILABLE:
                return self._connection.reached or bool(error.reason)
            case grpc.StatusCode.INTERNAL | grpc.StatusCode.CANCELLED:
                return not error.reason  # A proxy resets the stream when its replica dies.
            case grpc.StatusCode.NOT_FOUND:
                return error.reason != "UNKNOWN_NAME" and bool(self._datasets or self._model)
        return error.reason == "STALLED" or error.reason == "BUSY" and self._waited > 0
