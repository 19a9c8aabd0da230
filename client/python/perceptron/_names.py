"""The models that a daemon keeps under names."""

from typing import Any

import grpc
import numpy as np
from numpy.typing import NDArray

from ._call import Call
from ._labels import classes_of
from ._model import Model
from ._predict import answers
from ._rows import Matrix, Rows
from ._server import Server, ServerLike
from .errors import InvalidInput, NotFound, _from_rpc, _raise
from .v1 import model_pb2
from .v1 import names_pb2 as pb


def check_server(name: str, server: ServerLike) -> None:
    if name and server is None:
        raise InvalidInput("name: the private daemon keeps nothing; start perceptrond, and give its address in server=")


def models(*, server: Server | str) -> list[pb.NamedModel]:
    """Lists the names."""
    with Call(server) as call:
        return list(call.retry(lambda: call.send("ListModels", pb.ListModelsRequest())).models)


def fetch(name: str, server: ServerLike, header_only: bool) -> model_pb2.Model | None:
    """Returns None if the name's run has no weights yet."""

    def attempt() -> bytes:
        with call.stream("GetModel", pb.GetModelRequest(name=name, header_only=header_only)) as responses:
            return b"".join(response.part for response in responses)

    check_server(name, server)
    with Call(server, name) as call:
        encoded = call.retry(attempt)
    return model_pb2.Model.FromString(encoded) if encoded else None


def get(name: str, *, server: Server | str) -> Model:
    """Returns the latest model under a name."""
    if message := fetch(name, server, header_only=False):
        return Model(message, server)
    raise NotFound(f"the run under {name!r} has no weights yet")


def predict(name: str, X: Matrix, *, server: Server | str) -> NDArray[Any]:
    """Returns the class of each row under the latest weights of a name, which may be learning."""
    header = fetch(name, server, header_only=True) or model_pb2.Model()
    parts = answers(Rows(X, like=header), header, server, name=name)
    return np.concatenate([classes_of(part.labels, None)[np.frombuffer(part.classes, "<i4")] for part in parts])


def _change(method: str, request: Any, server: ServerLike, model: Model | None = None) -> Any:
    """Makes a call that is not safe to repeat."""
    check_server(request.name, server)
    with Call(server, request.name) as call:
        try:
            if model:
                call.stage_model(model.message, request.model)
            return call.send(method, request)
        except grpc.RpcError as failure:
            _raise(_from_rpc(failure))


def put(name: str, model: Model, *, server: Server | str, replace: bool = False) -> None:
    """Keeps a model under a name."""
    _change("PutModel", pb.PutModelRequest(name=name, replace=replace), server, model)


def cancel(name: str, *, server: Server | str) -> None:
    """Ends whatever writes to a name, which keeps its weights."""
    _change("CancelRun", pb.CancelRunRequest(name=name), server)


def delete(name: str, *, server: Server | str) -> None:
    """Makes the daemon forget a name."""
    _change("DeleteModel", model_pb2.DeleteModelRequest(name=name), server)
