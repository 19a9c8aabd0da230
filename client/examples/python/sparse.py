"""Train on a scipy CSR matrix of two classes, and follow the weights from their changes.

Set up as for train.py. Run, on a matrix from scipy.sparse.save_npz and labels from numpy.save:

    python sparse.py x.npz y.npy [localhost:50051] [EPOCHS]
"""

import json
import sys
from collections.abc import Iterable, Iterator

import grpc
import numpy as np
from numpy.typing import NDArray
from perceptron.v1.dataset_pb2 import Dataset, DeleteDatasetRequest, Packed, Sparse, UploadDatasetRequest
from perceptron.v1.service_pb2_grpc import PerceptronServiceStub
from perceptron.v1.settings_pb2 import Settings, StreamOptions
from perceptron.v1.training_pb2 import Event, Started, Stop, TrainRequest, TrainResponse
from scipy.sparse import csr_array, load_npz

Array = NDArray[np.float64]

# gRPC refuses a message over 4 MiB.
PART_BYTES = 1 << 20


def parts(x: csr_array, y: Array) -> Iterator[UploadDatasetRequest]:
    rows, features = x.shape
    # The bytes before each row: 12 for a value and its index, and 16 for a row's start and label.
    before = 12 * x.indptr.astype(np.int64) + 16 * np.arange(rows + 1)
    first = 0
    while first < rows:
        end = max(first + 1, int(np.searchsorted(before, before[first] + PART_BYTES)) - 1)
        values = slice(x.indptr[first], x.indptr[end])
        packed = Packed(
            features=features,
            starts=x.indptr[first : end + 1].astype("<i8").tobytes(),
            indices=x.indices[values].astype("<i4").tobytes(),
            x=x.data[values].astype("<f8").tobytes(),
            y=y[first:end].astype("<f8").tobytes(),
        )
        yield UploadDatasetRequest(part=Dataset(packed=packed), total_rows=rows, total_values=x.nnz)
        first = end


def whole_events(call: Iterable[TrainResponse]) -> Iterator[Event]:
    """Yield the events of a stream, and join those that come in parts."""
    joined = bytearray()
    for response in call:
        for event in response.events:
            if not event.HasField("part"):
                yield event
                continue
            joined += event.part.data
            if len(joined) == event.part.total_bytes:
                yield Event.FromString(bytes(joined))
                joined.clear()


def write_over(weights: Array, listed: Sparse) -> None:
    weights[list(listed.indices)] = listed.values


def starting_weights(started: Started) -> Array:
    if len(started.classes) != 2:
        raise ValueError("this example takes two classes")
    if not started.large:
        return np.array(started.weights)
    weights = np.zeros(started.features)
    write_over(weights, started.sparse)
    return weights


def train(channel: grpc.Channel, x: csr_array, y: Array, settings: Settings) -> tuple[Array, float, str]:
    """Return the weights and bias after the last update, and why the run stopped."""
    stub = PerceptronServiceStub(channel)
    upload = stub.UploadDataset(parts(x, y))
    stream = StreamOptions(changes=True)
    call = stub.Train(TrainRequest(dataset=Dataset(id=upload.id), settings=settings, stream=stream))
    try:
        for event in whole_events(call):
            if event.HasField("started"):
                weights, bias = starting_weights(event.started), event.started.bias
            elif event.HasField("update"):
                write_over(weights, event.update.changes)
                bias = event.update.bias
            elif event.HasField("result"):
                stop = Stop.Name(event.result.stop)
    finally:
        call.cancel()
        stub.DeleteDataset(DeleteDatasetRequest(id=upload.id))
    return weights, bias, stop


def main(x_path: str, y_path: str, address: str = "localhost:50051", epochs: str = "1000") -> None:
    x = csr_array(load_npz(x_path))
    x.sum_duplicates()  # The server refuses a repeated index.
    with grpc.insecure_channel(address) as channel:
        weights, bias, stop = train(channel, x, np.load(y_path), Settings(max_epochs=int(epochs)))
    indices = np.flatnonzero(weights)
    print(json.dumps({"stop": stop, "indices": indices.tolist(), "values": weights[indices].tolist(), "bias": bias}))


if __name__ == "__main__":
    if not 3 <= len(sys.argv) <= 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
