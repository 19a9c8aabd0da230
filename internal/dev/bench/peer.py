"""The other side of the benchmark. It answers each line of JSON on stdin with one on stdout."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import grpc
import numpy as np
from perceptron.v1.settings_pb2 import Settings
from scipy.optimize import nnls
from sklearn.linear_model import Perceptron
from train import Array, train


@dataclass
class Job:
    x: Array
    y: Array
    count: int  # of epochs, updates, rows or trials
    text: str  # an address or a path


# What some work took in seconds, and the numbers that it found.
Answer = tuple[float, list[float]]


def fit(job: Job, shuffle: bool = False) -> Answer:
    model = Perceptron(tol=None, max_iter=job.count, shuffle=shuffle)
    began = time.perf_counter()
    model.fit(job.x, job.y)
    return time.perf_counter() - began, [*model.coef_[0], *model.intercept_]


def pocket(job: Job) -> Answer:
    """Only the counting of errors is timed, and not Python's loop over the rows."""
    x, y, positive = job.x, job.y, job.y > 0
    w, b, row, spent = np.zeros(x.shape[1]), 0.0, 0, 0.0
    fewest, best = int(np.count_nonzero(~positive)), [*w, b]
    for _ in range(job.count):
        while y[row] * (x[row] @ w + b) > 0:
            row = (row + 1) % len(y)
        w, b, row = w + y[row] * x[row], b + y[row], (row + 1) % len(y)
        began = time.perf_counter()
        errors = int(np.count_nonzero((x @ w >= -b) != positive))
        spent += time.perf_counter() - began
        if errors < fewest:
            fewest, best = errors, [*w, b]
    return spent, best


def row_by_row(job: Job) -> Answer:
    model, classes = Perceptron(shuffle=False), np.array([-1.0, 1.0])
    began = time.perf_counter()
    for row in range(job.count):
        model.partial_fit(job.x[row : row + 1], job.y[row : row + 1], classes=classes)
    return time.perf_counter() - began, [*model.coef_[0], *model.intercept_]


def stream(job: Job) -> Answer:
    """The example client, with each update's weights made into an array."""
    weights, bias = np.zeros(0), 0.0
    with grpc.insecure_channel(job.text) as channel:
        began = time.perf_counter()
        for event in train(channel, job.x, job.y, Settings(max_epochs=job.count)):
            if event.HasField("update"):
                weights, bias = np.array(event.update.weights), event.update.bias
        return time.perf_counter() - began, [*weights, bias]


def is_separable(signed: Array) -> bool:
    columns = np.vstack([signed.T, np.ones(len(signed))])
    target = np.zeros(len(columns))
    target[-1] = 1
    return bool(nnls(columns, target)[1] > 1e-9)


def separate(job: Job) -> Answer:
    signed = job.y[:, None] * np.column_stack([job.x, np.ones(len(job.y))])
    began = time.perf_counter()
    verdict = is_separable(signed)
    return time.perf_counter() - began, [float(verdict)]


def trials(job: Job) -> Answer:
    rng = np.random.default_rng(0)
    began = time.perf_counter()
    found = sum(is_separable(rng.standard_normal(job.x.shape)) for _ in range(job.count))
    return time.perf_counter() - began, [found / job.count]


def load(job: Job) -> Answer:
    began = time.perf_counter()
    table = np.loadtxt(job.text, delimiter=",")
    return time.perf_counter() - began, [*table[0, :-1]]


TASKS: dict[str, Callable[[Job], Answer]] = {
    "cyclic": fit,
    "shuffle": lambda job: fit(job, shuffle=True),
    "pocket": pocket,
    "row by row": row_by_row,
    "stream": stream,
    "separate": separate,
    "trials": trials,
    "load": load,
}


def answer(request: dict[str, Any]) -> Answer:
    values, rows = np.fromfile(request["Data"], "<f8"), request["Rows"]
    job = Job(values[:-rows].reshape(rows, -1), values[-rows:], request["Count"], request["Text"])
    return TASKS[request["Task"]](job)


if __name__ == "__main__":
    for line in sys.stdin:
        seconds, numbers = answer(json.loads(line))
        print(json.dumps({"Seconds": seconds, "Numbers": numbers}), flush=True)
