"""What can go wrong. Each error is also the built-in exception that a caller would expect."""

import os
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

import grpc
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet


class Error(Exception):
    """A failure of a call."""

    reason: str = ""
    """The API's stable name for it, such as "TOO_LARGE". It is empty unless the server has answered."""
    field: str = ""
    """The field of the request that is at fault, if there is one."""
    row: int | None = None
    """The row that is at fault, from 0."""
    _cause: str = ""

    def _spell(self, names: Mapping[str, str]) -> None:
        """Words the server's message with the caller's names for the fields."""

        def name(path: str) -> str:
            if path.startswith("--"):
                return f" (perceptrond {path})"
            path = re.sub(r"^(settings|stream|setup)\.(settings\.|stream\.)?", "", path)
            own = _PARAMETERS.get(path) or re.sub(r"^(dataset|part)\b.*", "the data", path)
            return names.get(own, own)

        if self._cause:
            place = [name(self.field)] * bool(self.field) + [f"row {self.row}"] * (self.row is not None)
            cause = re.sub(r"\$\$|\$\{(.*?)\}", lambda found: name(str(found[1])) if found[1] else "$", self._cause)
            self.args = (": ".join([*place, cause]),)


class InvalidInput(Error, ValueError):
    """The data or an option is wrong."""


class TooLarge(InvalidInput):
    """The request is past a stated limit."""


class Overflow(Error, OverflowError):
    """A score or a weight is not finite."""


class NotFound(Error, LookupError):
    """The server has no such name or upload."""


class Unavailable(Error, ConnectionError):
    """The server cannot be reached, or has no room for now."""


class Unauthenticated(Error, PermissionError):
    """The token is missing or wrong."""


class DataWarning(UserWarning):
    """Some of the data has had no effect."""


_PARAMETERS = {
    "max_epochs": "epochs",
    "max_updates": "updates",
    "max_events_per_second": "events_per_second",
    "dataset.positive": "positive",
    "dataset.classes": "classes",
    "dataset.label": "y",
    "dataset.features": "the width of X",
    "holdout.fraction": "holdout",
    "holdout.test": "test",
    "holdout.test.packed": "test",
    "column.kind": "kinds",
    "column.date_order": "pandas.to_datetime",
}

_BY_CODE: dict[grpc.StatusCode, type[Error]] = {
    grpc.StatusCode.INVALID_ARGUMENT: InvalidInput,
    grpc.StatusCode.ALREADY_EXISTS: InvalidInput,
    grpc.StatusCode.OUT_OF_RANGE: Overflow,
    grpc.StatusCode.NOT_FOUND: NotFound,
    grpc.StatusCode.UNAVAILABLE: Unavailable,
    grpc.StatusCode.UNAUTHENTICATED: Unauthenticated,
}


def _fields(message: bytes, number: int) -> Iterator[bytes]:
    fields: Any = UnknownFieldSet(Empty.FromString(message))
    for field in fields:
        if field.field_number == number and isinstance(field.data, bytes):
            yield field.data


def _text(message: bytes, number: int) -> str:
    return next(_fields(message, number), b"").decode()


def _from_rpc(failure: grpc.RpcError, first_row: int = 0) -> Error:
    """Reads the google.rpc.ErrorInfo among the details of a status. Rows count from `first_row`."""
    status = next((v for key, v in failure.trailing_metadata() or () if key == "grpc-status-details-bin"), b"")
    details = _fields(status if isinstance(status, bytes) else b"", 3)
    info = next((value for d in details if _text(d, 1).endswith(".ErrorInfo") for value in _fields(d, 2)), b"")
    reason, about = _text(info, 1), {_text(entry, 1): _text(entry, 2) for entry in _fields(info, 3)}
    kind = {"TOO_LARGE": TooLarge, "BUSY": Unavailable}.get(reason) or _BY_CODE.get(failure.code(), Error)
    error = kind(failure.details())
    error.reason, error.field, error._cause = reason, about.get("field", ""), about.get("cause", "")
    error.row = first_row + int(about["row"]) if "row" in about else None
    error._spell({})
    return error


def _raise(error: Error) -> NoReturn:
    """Raises an error without gRPC's own as its context, since Dask would pickle that too, and fail."""
    try:
        raise error from None
    finally:
        error.__context__ = None


def _warn(message: str) -> None:
    """Warns in the name of the nearest caller outside this package."""
    level, frame, package = 1, sys._getframe(), os.path.dirname(__file__)
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, DataWarning, stacklevel=level)
