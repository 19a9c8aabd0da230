"""A trained model, and its file."""

import json
import os
import secrets
import shutil
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import json_format
from numpy.typing import NDArray

from ._labels import classes_of
from ._predict import answers
from ._rows import Matrix, Rows
from ._server import File, ServerLike
from ._weights import Floats, hyperplanes, matrix_of
from .errors import InvalidInput
from .v1 import model_pb2 as pb

NEWEST_FORMAT = 4


class Model:
    """All that prediction needs, and all that training needs to go on. It never changes."""

    def __init__(self, message: pb.Model, server: ServerLike = None, labels: NDArray[Any] | None = None) -> None:
        self.message = message
        """The model as the API has it."""
        self.server = server
        """Where it predicts."""
        self.classes = classes_of(message.classes, labels)
        """With two, the negative one comes first."""

    def __repr__(self) -> str:
        features = self.message.features or len(self.message.feature_names)
        return f"<perceptron.Model of {len(self.classes)} classes and {features} features>"

    def __getstate__(self) -> dict[str, object]:
        return {"message": self.message, "server": self.server, "classes": self.classes}

    @property
    def feature_names(self) -> list[str]:
        """The columns that a row must have. A wide sparse model has no names."""
        return list(self.message.feature_names)

    @cached_property
    def _matrix(self) -> Floats:
        matrix = matrix_of(self.message)
        matrix.flags.writeable = False
        return matrix[0] if len(matrix) == 1 else matrix

    @property
    def weights(self) -> Floats:
        """One for each feature that the columns become. With more than two classes, a row of them for each."""
        return self._matrix[..., :-1]

    @property
    def bias(self) -> Any:
        """A number; with more than two classes, an array."""
        return self._matrix.T[-1]

    @cached_property
    def _for_prediction(self) -> pb.Model:
        """Prediction ignores the training, which can be several times the size of the rest."""
        message = pb.Model()
        message.CopyFrom(self.message)
        message.ClearField("training")
        return message

    def _answers(self, x: Matrix, scores: bool) -> list[pb.PackedPredictions]:
        return answers(Rows(x, like=self.message), self._for_prediction, self.server, scores=scores)

    def _class_indices(self, x: Matrix) -> NDArray[np.int32]:
        return np.concatenate([np.frombuffer(answer.classes, "<i4") for answer in self._answers(x, scores=False)])

    def predict(self, X: Matrix) -> NDArray[Any]:
        """Returns the class of each row. The columns of a DataFrame are matched by name."""
        return self.classes[self._class_indices(X)]

    def scores(self, X: Matrix) -> Floats:
        """Returns each row's score; with more than two classes, a column for each."""
        scores = np.concatenate([np.frombuffer(answer.scores, "<f8") for answer in self._answers(X, scores=True)])
        return scores if hyperplanes(self.message.classes) == 1 else scores.reshape(-1, len(self.classes))

    def save(self, path: File) -> None:
        """Writes the JSON file that `load` and the CLI read. A failure leaves an earlier file as it was."""
        fields = json_format.MessageToDict(self.message, preserving_proto_field_name=True)
        text = json.dumps(fields, ensure_ascii=False, indent=2 if self.message.ByteSize() < 1 << 20 else None)
        target = Path(path).resolve()
        if target.exists():
            if not target.is_file():
                raise InvalidInput(f"{path} is not a regular file")
            target.open("a").close()  # Replacing it would pass over its permissions.
        draft = target.with_name(f".perceptron{secrets.token_hex(8)}")
        try:
            draft.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, draft)
            with draft.open("w", encoding="utf-8") as file:
                print(text, file=file, flush=True)
                os.fsync(file.fileno())
            draft.replace(target)
        except OSError as failure:
            raise OSError(failure.errno, failure.strerror, os.fspath(path)) from None
        finally:
            draft.unlink(missing_ok=True)


def load(path: File, *, server: ServerLike = None) -> Model:
    """Reads a model file, of this package or of the CLI."""
    try:
        fields = json.loads(Path(path).read_bytes(), parse_int=lambda text: -0.0 if text == "-0" else int(text))
        # The version comes first, since a newer file may differ in any other way.
        if (version := int(fields.get("version", 0))) <= NEWEST_FORMAT:
            message = json_format.ParseDict(fields, pb.Model())
            if version < 1 or not (message.feature_names or message.features) or len(message.classes) < 2:
                raise ValueError("the version, the feature names or the classes are missing")
            return Model(message, server)
    except (ValueError, TypeError, AttributeError, json_format.ParseError) as cause:
        raise InvalidInput(f"{path}: this is not a model, or it is damaged: {cause}") from None
    raise InvalidInput(f"{path}: the model has format version {version}, and this package reads up to {NEWEST_FORMAT}")


def message_of(model: Model | None) -> pb.Model | None:
    if model is not None and not isinstance(model, Model):
        raise TypeError(f"model: it takes a perceptron.Model, and not {type(model).__name__}; see perceptron.load")
    return model.message if model else None
