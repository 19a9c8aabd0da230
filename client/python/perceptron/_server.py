"""Where calls go, and the connections that take them there."""

import atexit
import ctypes
import ipaddress
import os
import re
import secrets
import sys
import threading
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self
from weakref import WeakSet

import grpc
from google.protobuf.message_factory import GetMessageClass

from ._daemon import Daemon
from ._relay import Relay
from .errors import InvalidInput, Unauthenticated
from .v1 import service_pb2

File = str | os.PathLike[str]


@dataclass(frozen=True)
class Server:
    """A running perceptrond. For plain text and no token, its address alone will do as `server=`."""

    address: str
    _: KW_ONLY
    tls: bool = False
    """Connect with TLS, which `ca` and `cert` imply."""
    ca: File | None = None
    """Trust the authorities in this file, and not the usual ones."""
    cert: File | None = None
    """The file of this client's certificate."""
    key: File | None = None
    """The file of its key."""
    token: str | None = field(default=None, repr=False)
    """A bearer token. It is left out of pickles, so other processes need `token_file` or $PERCEPTRON_TOKEN."""
    token_file: File | None = None
    """The file of a bearer token. With neither, $PERCEPTRON_TOKEN serves if it is set."""
    patience: float = 15
    """The seconds for which a call waits for a server that it has lost. 0 never retries."""

    def __post_init__(self) -> None:
        if not self.address:
            raise InvalidInput("server: the address is empty; leave it out for a private daemon")
        if (self.cert is None) != (self.key is None):
            raise InvalidInput("server: cert and key go together")
        if self.token is not None and self.token_file is not None:
            raise InvalidInput("server: there is both token and token_file; leave one out")

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"token": None, "_lost_token": self.token is not None or "_lost_token" in vars(self)}

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _is_secure(self) -> bool:
        return self.tls or self.ca is not None or self.cert is not None

    def _is_local(self) -> bool:
        host = self.address.rpartition(":")[0].strip("[]")
        try:
            return host == "localhost" or self.address.startswith("unix:") or ipaddress.ip_address(host).is_loopback
        except ValueError:
            return False

    def _bearer(self) -> str:
        """Returns the token to send, or ""."""
        token = Path(self.token_file).read_text() if self.token_file else self.token
        token = (token or os.environ.get("PERCEPTRON_TOKEN", "")).strip()
        if not token and vars(self).get("_lost_token"):
            raise Unauthenticated("server: the token was left out of the pickle; use token_file or $PERCEPTRON_TOKEN")
        if not re.fullmatch(r"[!-~]*", token):
            raise InvalidInput("server: a token is one word of ASCII letters, digits and signs")
        if token and not self._is_secure() and not self._is_local():
            raise InvalidInput("server: a token is never sent in the clear beyond loopback; use TLS")
        return token


ServerLike = Server | str | None


class Connection:
    """A channel that all the calls to one server share."""

    def __init__(self, server: Server | None) -> None:
        self.daemon = None if server else Daemon()
        self.server = server or Server(self.daemon.address if self.daemon else "", patience=1)
        self.reached = server is None
        """Until a call has had an answer, a failure is more likely a wrong address than a passing fault."""
        self.affinity = secrets.token_hex(16)
        self.relay = Relay(partial(open_channel, self.server)) if _is_forked else None
        self.methods = methods_of(self.relay or open_channel(self.server))
        self.streams = WeakSet[Any]()

    def has_ended(self) -> bool:
        return any(helper and helper.process.poll() is not None for helper in (self.daemon, self.relay))

    def release(self) -> None:
        if self.daemon:
            self.daemon.release()
        if self.relay:
            self.relay.control.close()


def methods_of(channel: Any) -> dict[str, Any]:
    """Returns the RPCs by name. Unlike those of a generated stub, they also take a request that is encoded already."""

    def encode(request: Any) -> Any:
        return request if isinstance(request, bytes) else request.SerializeToString()

    service, methods = service_pb2.DESCRIPTOR.services_by_name["PerceptronService"], {}
    for method in service.methods:
        kind = "_".join(
            "stream" if streams else "unary" for streams in (method.client_streaming, method.server_streaming)
        )
        decode = GetMessageClass(method.output_type).FromString
        methods[method.name] = getattr(channel, kind)(f"/{service.full_name}/{method.name}", encode, decode)
    return methods


def open_channel(server: Server) -> grpc.Channel:
    options = [
        ("grpc.enable_http_proxy", int(not server._is_local())),
        ("grpc.enable_retries", 0),  # gRPC would keep a copy of every upload, to send it again.
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 2000),
        ("grpc.keepalive_time_ms", 30_000),
        ("SingleThreadedUnaryStream", 1),  # A thread for each run would double the time of a small one.
        ("grpc.use_local_subchannel_pool", 1),
    ]
    if not server._is_secure():
        return grpc.insecure_channel(server.address, options)
    ca, key, cert = (Path(file).read_bytes() if file else None for file in (server.ca, server.key, server.cert))
    return grpc.secure_channel(server.address, grpc.ssl_channel_credentials(ca, key, cert), options)


_lock = threading.Lock()
_connections: dict[Server | None, Connection] = {}
_is_forked = False
"""Whether this process is a copy of one that has used gRPC."""


def server_of(server: ServerLike) -> Server | None:
    if server is None or isinstance(server, Server):
        return server
    if isinstance(server, str):
        return Server(server)
    raise TypeError(f"server: it takes an address or a perceptron.Server, and not {type(server).__name__}")


def connect(server: Server | None) -> Connection:
    """Returns the connection to a server. For None it starts the private daemon, unless that is running."""
    with _lock:
        known = _connections.get(server)
        if known and known.has_ended():
            known.release()
            known = None
        if not known:
            known = _connections[server] = Connection(server)
        return known


@atexit.register
def _stop() -> None:
    private = _connections.get(None)
    if private and private.daemon:
        private.daemon.stop()


def _after_fork() -> None:
    """A child makes its own connections, and does not keep its parent's daemon alive."""
    global _lock, _is_forked
    _lock, _is_forked = threading.Lock(), "grpc._channel" in sys.modules
    for connection in _connections.values():
        connection.release()
        for inherited in (connection, *connection.streams):
            # To free it, even at exit, would cancel the parent's calls.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(inherited))
    _connections.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
