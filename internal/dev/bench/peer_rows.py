"""The rows that the peers work on, from each of their sources, and the form of an answer."""

import base64
import json
import time
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyarrow import csv
from scipy import sparse
from sklearn.datasets import load_svmlight_file

Array = NDArray[np.float64]
Rows = tuple[Any, Array]


@dataclass
class Answer:
    seconds: float = 0
    numbers: list[float] = field(default_factory=list)
    errors: float = 0
    epochs: int = 0
    updates: int = 0


def weights_of(weights: Any, bias: Any) -> list[float]:
    """Returns those of the last class that are not 0, and then its bias."""
    last = np.atleast_2d(weights)[-1]
    return [*last[last != 0].tolist(), float(np.ravel(bias)[-1])]


@lru_cache(1)
def arrays(path: str) -> Rows:
    with open(path, "rb") as file:
        rows, features, listed = np.fromfile(file, "<i8", 3)
        y, x = np.fromfile(file, "<f8", rows), np.fromfile(file, "<f8", listed or rows * features)
        if not listed:
            return x.reshape(rows, features), y
        starts = np.fromfile(file, "<i8", rows + 1).astype(np.int32)
        return sparse.csr_array((x, np.fromfile(file, "<i4", listed), starts), shape=(rows, features)), y


def from_csv(path: str) -> Rows:
    table = csv.read_csv(path, csv.ReadOptions(autogenerate_column_names=True))
    columns = [column.to_numpy() for column in table.columns]
    return np.column_stack(columns[:-1]), columns[-1].astype(np.float64)


def from_json(path: str, features: int) -> Rows:
    xs, ys = [], []
    for line in Path(path).read_bytes().splitlines():
        packed = json.loads(line)["part"]["packed"]
        x, y, indices, starts = (base64.b64decode(packed.get(name, "")) for name in ("x", "y", "indices", "starts"))
        ys.append(np.frombuffer(y))
        if starts:
            csr = np.frombuffer(x), np.frombuffer(indices, "<i4"), np.frombuffer(starts, "<i8").astype(np.int32)
            xs.append(sparse.csr_array(csr, shape=(len(ys[-1]), features)))
        else:
            xs.append(np.frombuffer(x).reshape(-1, features))
    return (sparse.vstack if starts else np.vstack)(xs), np.concatenate(ys)


def read(path: str, features: int) -> Rows:
    match Path(path).suffix:
        case ".csv":
            return from_csv(path)
        case ".svm":
            x, y = load_svmlight_file(path, n_features=features, zero_based=False)
            return sparse.csr_array((x.data, x.indices.astype(np.int32), x.indptr.astype(np.int32)), x.shape), y
        case ".jsonl":
            return from_json(path, features)
    return arrays(path)


def load(path: str, reader: str) -> Answer:
    """Reads a CSV file and no more. The numbers are its first row, without the label."""
    began = time.perf_counter()
    if reader == "pyarrow":
        table = csv.read_csv(path, csv.ReadOptions(autogenerate_column_names=True))
        return Answer(time.perf_counter() - began, [column[0].as_py() for column in table.columns[:-1]])
    values = np.loadtxt(path, delimiter=",")
    return Answer(time.perf_counter() - began, values[0, :-1].tolist())
