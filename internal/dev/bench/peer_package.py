"""The Python package, with everything included: packing, the private daemon and unpacking."""

import time
from typing import Any

import numpy as np
import perceptron
from peer_rows import Answer, arrays, weights_of


def run(command: str, path: str, options: dict[str, Any]) -> Answer:
    x, y = arrays(path)
    model = perceptron.load(options["model"]) if command == "predict" else None
    began = time.perf_counter()
    if model:
        predicted = model.predict(x)
        return Answer(time.perf_counter() - began, [float(np.count_nonzero(predicted != y))])
    if command == "separate":
        verdict = perceptron.separate(x, y, **options).verdict
        return Answer(time.perf_counter() - began, [float(verdict == "separable")])
    if command == "capacity":
        found = perceptron.capacity(options["points"], options["dim"], trials=options["trials"])
        return Answer(time.perf_counter() - began, errors=found.points[0].experiment.separable / options["trials"])
    options["every"] = 1 << 40 if "curve" in options else 0
    if command == "learn":
        result = perceptron.learn([(x, y)], classes=np.arange(y.max() + 1), **options).result
    else:
        result = getattr(perceptron, command)(x, y, **options).result
    weights, bias = result.weights, result.bias
    seconds = time.perf_counter() - began
    errors = result.details.choice.expected_error if command == "fit" else result.errors / len(y)
    return Answer(seconds, weights_of(weights, bias), errors, result.epochs, result.updates)


def history(path: str, epochs: int) -> Answer:
    began = time.perf_counter()
    updates = perceptron.train(*arrays(path), epochs=epochs).history()
    return Answer(time.perf_counter() - began, weights_of(updates.weights[-1], updates.bias[-1]), updates=len(updates))


def loop(path: str, epochs: int) -> Answer:
    began = time.perf_counter()
    for update in perceptron.train(*arrays(path), epochs=epochs):
        last = update
    return Answer(time.perf_counter() - began, weights_of(last.weights, last.bias), updates=last.update)
