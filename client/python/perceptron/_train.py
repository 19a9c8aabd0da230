"""The calls that start a run on some rows, or follow one."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._call import Call
from ._model import Model, message_of
from ._names import check_server, fetch
from ._options import ClassWeight, Settings, Stream, check_names, class_weighting, fill, settings_of, stream_of
from ._rows import Matrix, Rows, is_frame
from ._run import Run
from ._server import Server, ServerLike
from ._stream import Bookmark, Events, resumed
from ._table import Kind
from .errors import InvalidInput
from .v1 import model_pb2
from .v1.fit_pb2 import FitRequest
from .v1.settings_pb2 import StreamOptions
from .v1.training_pb2 import PocketRequest, TrainRequest
from .v1.watch_pb2 import WatchRequest


class Data(TypedDict, total=False):
    sample_weight: ArrayLike | None
    groups: ArrayLike | None
    """Rows of one group stay on one side of a holdout, and in one fold."""
    positive: object
    """The class to set against the rest."""
    classes: Sequence[object]
    """Two classes. The rows of any other are absent."""
    kinds: Mapping[str, Kind] | None
    """What to take some columns of a DataFrame for."""
    holdout: float
    """The share of each class that only judges the result."""
    test: tuple[Matrix, ArrayLike]
    """Other rows that only judge the result."""
    folds: int
    name: str
    """Have the daemon keep the run under this name."""
    replace: bool
    detach: bool
    """Leave the run to the daemon. The `Run` that is returned only watches it."""
    server: ServerLike


class RunOptions(Settings, Stream, Data, total=False):
    model: Model | None
    """Go on from this model, with its settings unless others are given."""
    repeat: int


class FitOptions(Stream, Data, total=False):
    seed: int
    class_weight: ClassWeight
    candidates: Sequence[Settings] | None
    """The settings to choose from, with the plainest first."""


def train(X: Matrix, y: ArrayLike, **options: Unpack[RunOptions]) -> Run:
    """Runs the perceptron: from zero, in cyclic order and at rate 1, for at most 1,000 epochs unless told otherwise."""
    check_names("train", options, RunOptions)
    return _start("Train", _run_request(TrainRequest(), options), X, y, options)


def pocket(X: Matrix, y: ArrayLike, **options: Unpack[RunOptions]) -> Run:
    """Runs the pocket algorithm, which keeps the weights with the fewest errors. It starts and visits at random."""
    check_names("pocket", options, RunOptions)
    return _start("Pocket", _run_request(PocketRequest(), options), X, y, options)


def fit(X: Matrix, y: ArrayLike, **options: Unpack[FitOptions]) -> Run:
    """Cross-validates some candidates, and starts the best on all the rows. Its updates come only with `every`."""
    check_names("fit", options, FitOptions)
    request = FitRequest(class_weight=class_weighting(options.get("class_weight")))
    for candidate in options.get("candidates") or ():
        check_names("a candidate of fit", candidate, Settings)
        request.candidates.append(settings_of(candidate))
    return _start("Fit", fill(request, seed=options.get("seed")), X, y, options)


def watch(name: str, *, server: Server | str, **options: Unpack[Stream]) -> Run:
    """Follows a name: a run from its start, or any other model from its current weights and without end."""
    check_names("watch", options, Stream)
    header = fetch(name, server, header_only=True)
    return Run(
        _watched(name, stream_of(options), server), model_maker(server, None, header.label_name if header else "")
    )


def model_maker(server: ServerLike, labels: NDArray[Any] | None, label_name: str) -> Callable[[model_pb2.Model], Model]:
    def model_of(message: model_pb2.Model) -> Model:
        message.label_name = label_name
        return Model(message, server, labels)

    return model_of


def _run_request(request: TrainRequest | PocketRequest, options: RunOptions) -> TrainRequest | PocketRequest:
    request.settings.CopyFrom(settings_of(options, goes_on=options.get("model") is not None))
    return fill(request, repeat=options.get("repeat"))


def _start(method: str, request: Any, x: Matrix, y: ArrayLike, options: Mapping[str, Any]) -> Run:
    server, name, earlier = options.get("server"), options.get("name", ""), options.get("model")
    model, kinds, stream = message_of(earlier), options.get("kinds"), stream_of(options)
    check_server(name, server)
    is_split = method == "Fit" or any(options.get(key) is not None for key in ("holdout", "folds"))
    if options.get("groups") is not None and not is_split:
        raise InvalidInput("groups: it keeps rows on one side of holdout or in one of folds, and neither is given")
    about = {key: options.get(key) for key in ("groups", "positive", "classes")}
    rows = Rows(x, y, options.get("sample_weight"), kinds=kinds, like=model, **about)
    if not rows.labels:
        raise InvalidInput("y: the labels are missing")
    test = None if options.get("test") is None else _test_rows(options["test"], kinds, model)
    fill(request, **{key: options.get(key) for key in ("folds", "name", "replace", "detach")})
    fill(request.holdout, holdout=options.get("holdout"))
    if not request.detach:
        request.stream.CopyFrom(stream)
    label_name = rows.labels.name or (model.label_name if model else "")
    if name:
        request.call_id, request.origin.label_name = secrets.token_hex(16), label_name
    call = Call(server)

    def request_at(mark: Bookmark) -> object:
        call.stage(rows, request.dataset)
        if test:
            call.stage(test, request.holdout.test)
        if model:
            call.stage_model(model, request.model)
        if resume := mark.resume():
            request.resume.CopyFrom(resume)
        request.replace &= not mark.has_begun()  # The name is then no longer to be taken from another.
        return request

    events = resumed(call, method, request_at, last="named" if request.detach else "result")
    if request.detach:
        list(events)
        events = _watched(name, stream, server)
    labels = rows.labels.values
    if earlier:
        labels = np.concatenate(
            [earlier.classes, labels], dtype=None if earlier.classes.dtype == labels.dtype else object
        )
    return Run(events, model_maker(server, labels, label_name))


def _test_rows(test: Any, kinds: Mapping[str, Kind] | None, model: model_pb2.Model | None) -> Rows:
    if not isinstance(test, tuple | list) or len(test) not in (2, 3):
        raise InvalidInput("test: it takes (X, y)")
    return Rows(*test, kinds=kinds if is_frame(test[0]) else None, like=model or model_pb2.Model())


def _watched(name: str, stream: StreamOptions, server: ServerLike) -> Events:
    return resumed(
        Call(server, name), "Watch", lambda mark: WatchRequest(name=name, stream=stream, resume=mark.resume())
    )
