"""The newest weights among the events of a run, so that one which is cut short still leaves a model."""

import numpy as np

from ._stream import last_record
from ._weights import Floats, matrix_of, model_at, overwrite
from .v1.model_pb2 import Model
from .v1.training_pb2 import Event, Started


class Latest:
    """For the pocket it keeps the best weights, and with averaging the last mean if one has come."""

    def __init__(self, started: Started) -> None:
        self.started = started
        self.lower_bound = 0
        self._classes = list(started.classes)
        self._running: Floats | None = None
        self._update = started.updates
        self._snapshots: Event | None = None
        self._pocket: tuple[Floats, int] | None = None
        self._whole: tuple[Model, int] | None = None  # of the last checkpoint or result

    def observe(self, event: Event, kind: str | None) -> None:
        match kind:
            case "snapshots":
                self._snapshots = event
            case "update":
                overwrite(self.running(), event.update, self._classes)
                self._update = event.update.update
            case "pocket":
                # The pocket's changes count from the start, and not from the updates.
                matrix = self._pocket[0] if self._pocket else matrix_of(self.started)
                self._pocket = overwrite(matrix, event.pocket, self._classes), event.pocket.update
            case "bound":
                self.lower_bound = event.bound.lower_bound
            case "checkpoint" if event.checkpoint.HasField("model"):
                self._whole = event.checkpoint.model, event.checkpoint.updates
            case "result":
                if not event.result.model.HasField("training") and self._whole:  # It had no room for it.
                    event.result.model.training.CopyFrom(self._whole[0].training)
                self._whole = event.result.model, event.result.updates

    def running(self) -> Floats:
        """Returns the weights after the last update, which the next one may overwrite."""
        if self._snapshots:
            snapshots, self._snapshots = self._snapshots.snapshots, None
            record = last_record(snapshots)
            self._update = int.from_bytes(record[:8], "little")
            self._running = np.frombuffer(record, "<f8")[3:].reshape(snapshots.hyperplanes, -1)
        elif self._running is None:
            self._running = matrix_of(self.started)
        return self._running

    def model(self) -> Model:
        running = self.running()
        # An update does not carry the mean, so with averaging an earlier checkpoint is the better model.
        if self._whole and (self._whole[1] >= self._update or self._pocket or self.started.settings.average):
            return self._whole[0]
        return model_at(self.started, *(self._pocket or (running, self._update)))
