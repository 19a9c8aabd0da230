"""Predict, for any number of rows."""

from collections import Counter, deque
from collections.abc import Iterator
from typing import Any

import grpc

from ._call import Call
from ._rows import Rows
from ._server import ServerLike
from .errors import _warn
from .v1.model_pb2 import Model, PackedPredictions, PredictRequest

IN_FLIGHT = 3
"""The parts that are asked about at once, so that one is packed while another is answered."""
RESENT_MODEL_BYTES = 64 << 10
"""Up to this size a model costs less to send with every part than to upload."""


def answers(
    rows: Rows, model: Model, server: ServerLike, *, name: str = "", scores: bool = False
) -> list[PackedPredictions]:
    """Returns those for all the rows, in order. With a name, `model` is only its header."""
    received: list[PackedPredictions] = []
    left = deque((start, stop, 0) for start, stop in rows.parts)  # with the rows of each that have their answer

    def ask(start: int, stop: int, skip: int) -> bytes:
        request = PredictRequest(name=name, packed=True, scores=scores, skip_rows=skip)
        if not name:
            call.stage_model(model, request.model, RESENT_MODEL_BYTES)
        return rows.encode(request, "dataset", start, stop)

    def responses() -> Iterator[Any]:
        """Yields one for the first of `left`, as that stands each time."""
        pending: dict[tuple[int, int, int], grpc.Future[Any]] = {}
        try:
            while left:
                if len(rows.parts) == 1:  # A future would take a thread.
                    yield call.send("Predict", ask(*left[0]))
                    continue
                for part in (left[i] for i in range(min(IN_FLIGHT, len(left)))):
                    pending[part] = pending.get(part) or call.start("Predict", ask(*part))
                yield pending.pop(left[0]).result()
        finally:
            for future in pending.values():
                future.cancel()

    with Call(server, name) as call:
        while left:
            try:
                for response in responses():
                    call.progressed()
                    received.append(response.packed)
                    start, stop, _ = left.popleft()
                    if response.rows_left:
                        left.appendleft((start, stop, stop - start - response.rows_left))
            except grpc.RpcError as failure:
                call.recover(failure, first_row=left[0][0])
    _warn_of_cells(received, model)
    return received


def _warn_of_cells(received: list[PackedPredictions], model: Model) -> None:
    for field, what in (
        ("unseen", "a value that training never saw, which adds nothing"),
        ("new_gaps", "a gap, which training never had there"),
    ):
        counts = sum((Counter(dict(getattr(answer, field))) for answer in received), Counter[int]())
        for column, count in sorted(counts.items()):
            _warn(f"the column {model.feature_names[column]!r} has, in {count} of the rows, {what}")
