"""A channel for a fork, where gRPC hangs or aborts once the parent has used it. A new process makes the calls."""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

import grpc


@dataclass
class Failure(grpc.RpcError):  # type: ignore[misc]
    status: grpc.StatusCode
    message: str | None
    trailers: tuple[Any, ...] = ()

    def code(self) -> grpc.StatusCode:
        return self.status

    def details(self) -> str | None:
        return self.message

    def trailing_metadata(self) -> tuple[Any, ...]:
        return self.trailers


class Responses:
    """One call, on a socket of its own. Requests end with None, and responses with None or a failure's fields."""

    def __init__(self, end: socket.socket, messages: Iterable[object], decode: Callable[[bytes], Any]) -> None:
        self._end, self._decode = end, decode
        self._pipe = Connection(os.dup(end.fileno()))
        threading.Thread(target=self._send, args=[messages], daemon=True).start()

    def _send(self, messages: Iterable[object]) -> None:
        with suppress(OSError):  # The responses say why.
            for message in messages:
                self._pipe.send(message)

    def __iter__(self) -> Iterator[Any]:
        try:
            while isinstance(received := self._pipe.recv(), bytes):
                yield self._decode(received)
        except (EOFError, ConnectionError):
            received = (grpc.StatusCode.UNAVAILABLE, "the process that relays the calls has ended")
        finally:
            self.cancel()
        if received:
            raise Failure(*received)

    def result(self) -> Any:
        [response] = self
        return response

    def cancel(self) -> None:
        with suppress(OSError):
            self._end.shutdown(socket.SHUT_RDWR)
        self._end.close()


class Relay:
    """Makes calls as a channel does. Its process ends with this one."""

    def __init__(self, open_channel: Callable[[], grpc.Channel]) -> None:
        """`open_channel` must pickle."""
        self._open_channel = open_channel
        self.control, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as relay; relay.serve()"],
                stdin=theirs.fileno(),
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,
            )

    def _method(self, path: str, encode: Any, decode: Any) -> Any:
        def start(request: Any, **options: object) -> Responses:
            def messages() -> Iterator[object]:
                yield self._open_channel, path, options
                yield from map(encode, request if isinstance(request, Iterator) else [request])
                yield None

            ours, theirs = socket.socketpair()
            with theirs, suppress(OSError):  # If the relay has ended, the responses say so.
                socket.send_fds(self.control, [b"."], [theirs.fileno()])
            return Responses(ours, messages(), decode)

        return start

    unary_stream = stream_stream = _method

    def unary_unary(self, *arguments: Any) -> Any:
        return Unary(self._method(*arguments))

    stream_unary = unary_unary


@dataclass
class Unary:
    future: Callable[..., Responses]

    def __call__(self, request: object, **options: object) -> Any:
        return self.future(request, **options).result()


def serve() -> None:
    control, channels = socket.socket(fileno=0), list[grpc.Channel]()
    while ends := socket.recv_fds(control, 1, 1)[1]:
        pipe = Connection(ends[0])
        with suppress(EOFError, OSError):
            open_channel, path, options = pipe.recv()
            channels = channels or [open_channel()]
            threading.Thread(
                target=_forward, args=(pipe, channels[0].stream_stream(path), options), daemon=True
            ).start()
    os._exit(0)


def _forward(pipe: Connection, method: Any, options: dict[str, Any]) -> None:
    """On the wire every kind of call is a stream each way."""
    begun = threading.Event()

    def cancel_when_closed() -> None:
        with suppress(EOFError, OSError):
            pipe.recv()
        begun.wait()
        call.cancel()

    def requests() -> Iterator[bytes]:
        try:
            yield from iter(pipe.recv, None)
        except (EOFError, OSError):
            cancel_when_closed()
        else:
            threading.Thread(target=cancel_when_closed, daemon=True).start()

    call = method(requests(), **options)
    begun.set()
    with suppress(OSError):
        try:
            for response in call:
                pipe.send(response)
            pipe.send(None)
        except grpc.RpcError:
            pipe.send((call.code(), call.details(), tuple(map(tuple, call.trailing_metadata() or ()))))
    call.cancel()
