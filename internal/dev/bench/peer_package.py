"""The Python package beside scikit-learn, with everything included: packing, the private daemon and unpacking."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import perceptron
from numpy.typing import NDArray
from sklearn import linear_model
from sklearn.datasets import load_iris

Array = NDArray[np.float64]
Answer = tuple[float, list[float]]


def iris(kind: Any, x: Array, y: Array, epochs: int) -> Answer:
    """With 0 epochs each has its defaults. Then scikit-learn stops after about ten, and the package after 1,000."""
    x, y = load_iris(return_X_y=True)
    fits, options = 50, {"max_iter": epochs, "tol": None} if epochs else {}
    began = time.perf_counter()
    for _ in range(fits):
        kind(**options).fit(x, y)
    return (time.perf_counter() - began) / fits, []


def fit(x: Array, y: Array, epochs: int) -> Answer:
    began = time.perf_counter()
    model = perceptron.Perceptron(max_iter=epochs, shuffle=False).fit(x, y)
    return time.perf_counter() - began, [*model.coef_[0], *model.intercept_]


def history(x: Array, y: Array, epochs: int) -> Answer:
    began = time.perf_counter()
    updates = perceptron.train(x, y, epochs=epochs).history()
    return time.perf_counter() - began, [*updates.weights[-1], updates.bias[-1], len(updates)]


def loop(x: Array, y: Array, epochs: int) -> Answer:
    began = time.perf_counter()
    for update in perceptron.train(x, y, epochs=epochs):
        last = update
    return time.perf_counter() - began, [*last.weights, last.bias, last.update]


def predict(kind: Any, x: Array, y: Array, rows: int) -> Answer:
    model = kind(max_iter=1, shuffle=False, tol=None).fit(x[:rows], y[:rows])
    began = time.perf_counter()
    predicted = model.predict(x)
    return time.perf_counter() - began, [float(np.sum(predicted != y))]


TASKS: dict[str, Callable[[Array, Array, int], Answer]] = {
    "package fit": fit,
    "package history": history,
    "package loop": loop,
    "package iris": partial(iris, perceptron.Perceptron),
    "package predict": partial(predict, perceptron.Perceptron),
    "iris": partial(iris, linear_model.Perceptron),
    "predict": partial(predict, linear_model.Perceptron),
}
