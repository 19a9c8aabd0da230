"""Train on numpy arrays of two classes, and print the weights as they arrive.

Set up, in this folder:

    pip install -r requirements.txt
    python -m grpc_tools.protoc -I ../../../proto --python_out=. --pyi_out=. \\
        --grpc_python_out=. ../../../proto/perceptron/v1/*.proto

Run, on a file of numbers with the label last and no header:

    python train.py and.csv [localhost:50051] [EPOCHS]
"""

import json
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, suppress

import grpc
import numpy as np
from numpy.typing import NDArray
from perceptron.v1.dataset_pb2 import Dataset, DeleteDatasetRequest, Packed, UploadDatasetRequest
from perceptron.v1.service_pb2_grpc import PerceptronServiceStub
from perceptron.v1.settings_pb2 import Settings
from perceptron.v1.training_pb2 import Event, Stop, TrainRequest

Array = NDArray[np.float64]

# gRPC refuses a message over 4 MiB.
PART_BYTES = 1 << 20


def parts(x: Array, y: Array) -> Iterator[UploadDatasetRequest]:
    rows, features = x.shape
    step = max(1, PART_BYTES // (8 * (features + 1)))
    for first in range(0, rows, step):
        packed = Packed(
            features=features,
            x=x[first : first + step].astype("<f8").tobytes(),
            y=y[first : first + step].astype("<f8").tobytes(),
        )
        yield UploadDatasetRequest(part=Dataset(packed=packed), total_rows=rows)


def train(channel: grpc.Channel, x: Array, y: Array, settings: Settings) -> Generator[Event, None, None]:
    """Yield the events of a run. Closing the iterator cancels it."""
    stub = PerceptronServiceStub(channel)
    upload = stub.UploadDataset(parts(x, y))
    call = stub.Train(TrainRequest(dataset=Dataset(id=upload.id), settings=settings))
    try:
        for response in call:
            yield from response.events
    finally:
        call.cancel()
        stub.DeleteDataset(DeleteDatasetRequest(id=upload.id))


def main(path: str, address: str = "localhost:50051", epochs: str = "1000") -> None:
    table = np.loadtxt(path, delimiter=",", ndmin=2)
    x, y, settings = table[:, :-1], table[:, -1], Settings(max_epochs=int(epochs))
    with grpc.insecure_channel(address) as channel, closing(train(channel, x, y, settings)) as events:
        for event in events:
            if event.HasField("update"):
                u = event.update
                print(json.dumps({"update": u.update, "weights": list(u.weights), "bias": u.bias}))
            elif event.HasField("result"):
                r = event.result
                print(json.dumps({"stop": Stop.Name(r.stop), "weights": list(r.weights), "bias": r.bias}))


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 4:
        sys.exit(__doc__)
    with suppress(BrokenPipeError):  # as after `| head`
        main(*sys.argv[1:])
