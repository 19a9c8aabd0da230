"""Weights as one matrix: a line for each hyperplane, with its bias last."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .v1 import dataset_pb2
from .v1.model_pb2 import Model
from .v1.training_pb2 import Started

Floats = NDArray[np.float64]


def hyperplanes(classes: Sequence[str]) -> int:
    return 1 if len(classes) == 2 else len(classes)


def weight_count(model: Model) -> int:
    """Returns the number of weights of one class."""
    listing = (dataset_pb2.COLUMN_KIND_CATEGORIES, dataset_pb2.COLUMN_KIND_WORDS)
    widths = [(e.buckets or (len(e.vocabulary) if e.kind in listing else 1)) + e.gaps for e in model.encodings]
    inputs = sum(widths) or model.features or len(model.feature_names)
    if model.HasField("radial"):
        return len(model.radial.centres) // inputs
    return math.comb(inputs + model.degree, model.degree) - 1


def overwrite(matrix: Floats, message: Any, classes: Sequence[str]) -> Floats:
    """Writes over a matrix the weights or the changes that a model or an event has."""
    for plane in message.class_weights or [message] * (len(classes) == 2):
        line = matrix[0 if plane is message else classes.index(plane.label)]
        if plane.weights:
            line[:-1] = plane.weights[:]
        for listed in (getattr(plane, "sparse", None), getattr(plane, "changes", None)):
            if isinstance(listed, dataset_pb2.Sparse) and listed.indices:
                line[listed.indices[:]] = listed.values[:]
        line[-1] = plane.bias
    return matrix


def matrix_of(message: Model | Started) -> Floats:
    features = message.features if isinstance(message, Started) else weight_count(message)
    classes = list(message.classes)
    return overwrite(np.zeros((hyperplanes(classes), features + 1)), message, classes)


def put(matrix: Floats, model: Model, large: bool) -> None:
    """Gives a model the weights of a matrix, in place of its own."""
    for field in ("weights", "sparse", "class_weights"):
        model.ClearField(field)
    planes: list[Any] = [model] if len(matrix) == 1 else [model.class_weights.add(label=c) for c in model.classes]
    for plane, line in zip(planes, matrix, strict=True):
        plane.bias = line[-1]
        if large:
            indices = np.flatnonzero(line[:-1])
            plane.sparse.CopyFrom(dataset_pb2.Sparse(indices=indices.tolist(), values=line[indices].tolist()))
        else:
            plane.weights.extend(line[:-1].tolist())


def model_at(started: Started, matrix: Floats, update: int) -> Model:
    """Returns the model of a run that has these weights after an update."""
    model = Model(
        feature_names=started.input_names or started.feature_names,
        features=0 if started.feature_names else started.features,
        classes=started.classes,
        one_against_rest=started.one_against_rest,
        label_case=started.label_case,
        degree=started.settings.degree,
        centre=started.centre,
        encodings=started.encodings,
        radial=started.radial if started.HasField("radial") else None,
        training=started.training,
    )
    if model.training.scaling.mean and update > started.updates:  # A running scaling has moved on.
        model.training.ClearField("scaling")
        model.training.settings.standardize = False
    model.training.updates += update - started.updates
    put(matrix, model, started.large)
    is_plain = all(e.kind == dataset_pb2.COLUMN_KIND_NUMBERS and not e.gaps for e in model.encodings)
    model.version = 4 if not is_plain or model.HasField("radial") else 3 if started.large else 2 if model.centre else 1
    return model
