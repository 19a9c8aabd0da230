"""Training and proofs for Dask arrays that are larger than any one machine.

Each worker uploads its partitions once, to a private daemon beside it. Only weights and a few rows travel after that.
Neither answer depends on the workers, so one may be lost in mid-run.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from distributed import Client
from numpy.typing import NDArray

from . import _proofs
from ._call import Call
from ._labels import find, text_of
from ._model import Model
from ._options import ClassWeight, check_names, fill
from ._partitions import Held, Partitions
from ._proofs import Separation, separation_of
from ._run import Run
from ._stream import Bookmark, resumed
from ._train import train as train_here
from ._weights import Floats, matrix_of, put
from .errors import InvalidInput, TooLarge
from .v1 import model_pb2, separate_pb2
from .v1.dataset_pb2 import Dataset
from .v1.settings_pb2 import Settings, StreamOptions
from .v1.training_pb2 import TrainRequest

__all__ = ["Mixture", "separate", "train"]


class MixingOptions(TypedDict, total=False):
    """As for `perceptron.train`."""

    rate: float
    rule: Literal["fixed", "error_correction", "absolute"]
    min_score: float
    no_bias: bool
    degree: int
    order: Literal["cyclic", "shuffle"]
    seed: int
    class_weight: ClassWeight
    positive: object


@dataclass(frozen=True, eq=False)
class Mixture:
    """How a run of `train` ended."""

    stop: Literal["converged", "max_epochs"]
    """It has converged if every partition has gone through all its rows with no mistake."""
    epochs: int
    updates: int
    errors: int
    """Those of the model, on all the rows."""
    mistakes: NDArray[np.int64]
    """Those of each epoch, over all the partitions."""
    model: Model

    @property
    def converged(self) -> bool:
        return self.stop == "converged"

    @property
    def weights(self) -> Floats:
        return self.model.weights

    @property
    def bias(self) -> Any:
        return self.model.bias


def train(
    X: Any,
    y: Any,
    *,
    epochs: int = 100,
    sample_weight: Any = None,
    client: Client | None = None,
    **options: Unpack[MixingOptions],
) -> Mixture:
    """Iterative parameter mixing (McDonald, Hall and Mann, 2010).

    In each epoch every partition makes one pass from the same weights, and the next starts from the mean of theirs. It
    converges if the rows are separable. The result depends on how the rows are cut into partitions.
    """
    for name in options.keys() & {"standardize", "average", "radial", "schedule"}:
        raise InvalidInput(f"{name}: each partition would do that in its own way, so their weights could not be mixed")
    check_names("train", options, MixingOptions)
    class_weight = options.get("class_weight")
    if class_weight == "balanced":
        raise InvalidInput("class_weight: each partition would balance its own rows; give each class its weight")
    if isinstance(class_weight, Mapping) and 0 in class_weight.values():
        raise InvalidInput("class_weight: a weight of 0 could empty a partition; leave rows out with sample_weight")
    if {"random", "batch"} & {options.get("order"), options.get("rule")}:
        raise InvalidInput("each partition must visit its rows one by one, in cyclic or shuffled order")
    if fill(Settings(), epochs=epochs).max_epochs < 1:
        raise InvalidInput(f"epochs: {epochs} is less than 1")
    with Partitions(X, y, sample_weight, client) as partitions:
        start = _start(partitions, options)
        model, is_large, mistakes = start.model, start.started.large, list[int]()
        settings = start.started.training.settings
        model.message.ClearField("training")
        while len(mistakes) < epochs and (not mistakes or mistakes[-1]):
            answers = partitions.each(partial(_epoch, model.message, settings, len(mistakes))).values()
            mistakes.append(sum(updates for updates, _ in answers))
            if mistakes[-1]:
                total = reduce(np.add, (matrix_of(ended) for _, ended in answers))
                put(total / len(answers), model.message, is_large)
        errors = sum(partitions.each(partial(_errors, model.message)).values()) if mistakes[-1] else 0
    if partitions.names and model.message.feature_names:
        model.message.feature_names[:] = partitions.names
    stop: Literal["converged", "max_epochs"] = "max_epochs" if mistakes[-1] else "converged"
    return Mixture(stop, len(mistakes), sum(mistakes), errors, np.array(mistakes), model)


def _labels(partitions: Partitions) -> NDArray[Any]:
    return np.unique(np.concatenate([summary.labels for summary in partitions.summaries.values()]))


def _start(partitions: Partitions, options: MixingOptions) -> Run:
    """Returns a run on one row of each class that has had no update, for the server's own zero model of such rows."""
    from scipy import sparse

    rows = {
        text_of(label): x
        for summary in partitions.summaries.values()
        for label, (_, x) in zip(summary.labels, summary.samples, strict=True)
    }
    labels = _labels(partitions)
    samples = [rows[text_of(label)] for label in labels] * 20  # So few rows of each would look like a measurement.
    x = sparse.vstack(samples) if sparse.issparse(samples[0]) else np.vstack(samples)
    with train_here(x, np.tile(labels, 20), epochs=1, every=0, **options) as run:
        return run


def _epoch(model: model_pb2.Model, settings: Settings, epoch: int, held: Held) -> tuple[int, model_pb2.Model]:
    request = TrainRequest(dataset=Dataset(id=held.upload), stream=StreamOptions(every=0))
    request.settings.max_epochs = 1
    call = Call(None)

    def request_at(mark: Bookmark) -> TrainRequest:
        start = model_pb2.Model()
        start.CopyFrom(model)
        start.training.settings.CopyFrom(settings)
        start.training.settings.seed = int(
            np.random.SeedSequence([settings.seed, epoch, held.index]).generate_state(1)[0]
        )
        call.stage_model(start, request.model)
        return request

    *_, last = resumed(call, "Train", request_at)
    last.result.model.ClearField("training")
    return last.result.updates, last.result.model


def _errors(model: model_pb2.Model, held: Held) -> int:
    predicted = bytearray()

    def attempt() -> None:
        request = model_pb2.PredictRequest(dataset=Dataset(id=held.upload), packed=True, skip_rows=len(predicted) // 4)
        call.stage_model(model, request.model)
        predicted.extend(call.send("Predict", request).packed.classes)

    with Call(None) as call:
        while len(predicted) < 4 * len(held.codes):
            call.retry(attempt)
    found = find([text_of(label) for label in held.labels], np.array(model.classes))
    class_of = np.array([(0 if model.one_against_rest else -1) if k is None else k for k in found])
    own = class_of[held.codes]
    return int(np.count_nonzero((np.frombuffer(predicted, "<i4") != own) & (held.codes >= 0) & (own >= 0)))


MOST_SAMPLE_VALUES = 1 << 27


def separate(
    X: Any,
    y: Any,
    *,
    positive: object = None,
    no_bias: bool = False,
    degree: int | None = None,
    sample_weight: Any = None,
    client: Client | None = None,
) -> Separation:
    """Decides whether a hyperplane separates two classes of dense rows, with the proofs of `perceptron.separate`.

    It solves a sample, adds the worst rows of all the partitions to it, and repeats. A witness among the sample is one
    for all the rows. A separator is checked on every partition in exact arithmetic, and is the widest for all the rows
    once none lies nearer to it than the sample's do.
    """
    with Partitions(X, y, sample_weight, client) as partitions:
        labels = _labels(partitions)
        sample = {
            partitions.starts[index] + row: (x, label)
            for index, summary in partitions.summaries.items()
            for label, (row, x) in zip(summary.labels, summary.samples, strict=True)
        }
        if any(hasattr(x, "tocsr") for x, _ in sample.values()):
            raise InvalidInput("X: the partitions must be dense, as the solver's rows are")
        while True:
            numbers = sorted(sample)
            x = np.vstack([sample[number][0] for number in numbers])
            if x.size > MOST_SAMPLE_VALUES:
                raise TooLarge(f"the sample has grown to {len(x)} rows, and still does not settle the question")
            labelled = np.array([sample[number][1] for number in numbers], labels.dtype)
            details = _proofs.separate(x, labelled, positive=positive, no_bias=no_bias, degree=degree).details
            details.witness.rows[:] = [numbers[row] for row in details.witness.rows]
            if not details.HasField("model") or not _check(partitions, details, sample, labels):
                break
    details.rows = sum(summary.rows for summary in partitions.summaries.values())
    details.ClearField("update_bound")  # It is that of the sample.
    if not details.witness.rows:
        details.ClearField("witness")
    if details.HasField("model"):
        details.model.training.ClearField("rows_digest")
        details.model.feature_names[:] = partitions.names or details.model.feature_names[:]
    return separation_of(details, None, labels)


def _check(
    partitions: Partitions, details: separate_pb2.SeparateResponse, sample: dict[int, Any], labels: NDArray[Any]
) -> bool:
    """Adds to the sample the rows that do worse than its own, and reports whether there were any.

    If there were none, it makes `details` the answer for all the rows.
    """
    wanted = max(1000, 4 * len(details.weights))
    each = max(wanted // len(partitions.summaries), len(details.weights)) + 1
    checks = partitions.each(partial(_worst, details.model, each))
    separates = all(check.separates for check in checks.values())
    margin = min(check.margin for check in checks.values())
    if separates and margin >= details.margin:
        return False
    worst = [(partitions.starts[index] + s.row, s) for index, check in checks.items() for s in check.worst]
    new = sorted(((number, s) for number, s in worst if number not in sample), key=lambda row: row[1].y * row[1].score)
    negative, positive = find(details.classes, labels)
    assert positive is not None or negative is not None
    sides = {-1: negative if negative is not None else int(positive == 0), 1: positive}
    sample |= {number: (np.array([s.x]), labels[sides[s.y]]) for number, s in new[:wanted]}
    if not new and separates:
        details.margin, details.widest = margin, margin >= details.margin_bound * (1 - 1e-6) > 0
    elif not new:
        details.CopyFrom(separate_pb2.SeparateResponse(verdict=separate_pb2.VERDICT_UNDECIDED, classes=details.classes))
    return bool(new)


def _worst(model: model_pb2.Model, rows: int, held: Held) -> separate_pb2.CheckResponse:
    request = separate_pb2.CheckRequest(dataset=Dataset(id=held.upload), worst=rows)

    def attempt() -> separate_pb2.CheckResponse:
        call.stage_model(model, request.model)
        response: separate_pb2.CheckResponse = call.send("Check", request)
        return response

    with Call(None) as call:
        return call.retry(attempt)
