"""The other side of the benchmark. It answers each line of JSON on stdin with one on stdout."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import peer_fit
import peer_package
import peer_tables
from numpy.typing import NDArray
from scipy.optimize import nnls
from scipy.sparse import csr_array
from sklearn.linear_model import Perceptron

Array = NDArray[np.float64]


@dataclass
class Job:
    x: Array
    y: Array
    count: int  # of epochs, updates, rows or trials
    text: str  # an address or a path


# What some work took in seconds, and the numbers that it found.
Answer = tuple[float, list[float]]


def fit(job: Job, shuffle: bool = False, weighted: bool = False) -> Answer:
    model = Perceptron(tol=None, max_iter=job.count, shuffle=shuffle, class_weight="balanced" if weighted else None)
    weights = np.abs(job.x[:, 0]) if weighted else None
    began = time.perf_counter()
    model.fit(job.x, job.y, sample_weight=weights)
    return time.perf_counter() - began, [*model.coef_[0], *model.intercept_]


def fit_sparse(request: dict[str, Any]) -> Answer:
    """Without a bias, since scikit-learn slows that for sparse rows. The numbers are the weights that are not 0."""
    rows = request["Rows"]
    with open(request["Data"], "rb") as file:
        y, starts = np.fromfile(file, "<f8", rows), np.fromfile(file, "<i8", rows + 1).astype(np.int32)
        values, indices = np.fromfile(file, "<f8", starts[-1]), np.fromfile(file, "<i4", starts[-1])
    x = csr_array((values, indices, starts), shape=(rows, int(request["Text"])))
    shuffle = request["Task"] == "sparse shuffle"
    model = Perceptron(tol=None, max_iter=request["Count"], shuffle=shuffle, fit_intercept=False)
    began = time.perf_counter()
    model.fit(x, y)
    return time.perf_counter() - began, model.coef_[model.coef_ != 0].tolist()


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
    "weighted": lambda job: fit(job, weighted=True),
    "pocket": pocket,
    "separate": separate,
    "trials": trials,
    "load": load,
}


def answer(request: dict[str, Any]) -> Answer:
    if request["Task"].startswith("sparse"):
        return fit_sparse(request)
    if request["Task"] == "table":
        return peer_tables.train(request["Data"], request["Text"], request["Count"])
    if request["Task"] == "write table":
        return peer_tables.write(request["Data"], request["Rows"])
    if request["Task"] == "accuracy":
        return peer_fit.accuracy(request["Data"], request["Text"], request["Count"])
    if request["Task"] == "write clusters":
        return peer_fit.write(request["Data"], request["Rows"], request["Count"])
    if request["Task"] == "search":
        return peer_fit.search(request["Data"])
    values, rows = np.fromfile(request["Data"], "<f8"), request["Rows"]
    job = Job(values[:-rows].reshape(rows, -1), values[-rows:], request["Count"], request["Text"])
    if request["Task"] in peer_package.TASKS:
        return peer_package.TASKS[request["Task"]](job.x, job.y, job.count)
    return TASKS[request["Task"]](job)


if __name__ == "__main__":
    for line in sys.stdin:
        seconds, numbers = answer(json.loads(line))
        print(json.dumps({"Seconds": seconds, "Numbers": numbers}), flush=True)
