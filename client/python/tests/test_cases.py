"""The cases that all the libraries share."""

import json
from pathlib import Path

import numpy as np
import perceptron
import pytest

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"
CASES = json.loads((TESTDATA / "cases.json").read_bytes())["cases"]


def made(rows, features, classes):
    s = 1
    values = np.array([s := s * 48271 % (2**31 - 1) for _ in range(rows * (features + 1))]).reshape(rows, -1)
    return values[:, :-1] % 19 - 9, [f"class {v % classes}" for v in values[:, -1]]


def answer(case, daemon, path):
    X, y = made(**case["made"]) if "made" in case else (case.get("x"), case.get("y"))
    server = daemon.address
    match case["call"]:
        case "capacity":
            return {"count": str(perceptron.capacity(case["points"], case["dimension"], server=server).count)}
        case "predict":
            return {"classes": perceptron.load(TESTDATA / case["model"], server=server).predict(X).tolist()}
        case "separate":
            found = perceptron.separate(X, y, server=server)
            return {"verdict": found.verdict} | ({"witness": found.witness.rows.tolist()} if found.witness else {})
        case "learn":
            run = perceptron.learn([(X, y)], classes=case["classes"], server=server)
        case _:
            run = perceptron.train(X, y, epochs=case["epochs"], server=server)
    for update in run if case.get("lose_server") else ():
        if update.update in (1, 20_000):
            daemon.restart()
    history = run.history()
    run.result.model.save(path)
    return {
        "updates": len(history),
        "sum_of_rows": history.row.sum(),
        "sum_of_squares": (history.weights**2).sum() + (history.bias**2).sum(),
        "biases": np.ravel(history.bias[-1]).tolist(),
        "errors": np.sum(perceptron.load(path, server=server).predict(X) != y),
    }


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_case(case, daemon, tmp_path):
    try:
        got = answer(case, daemon, tmp_path / "model.json")
    except perceptron.Error as error:
        got = {"reason": error.reason, "field": error.field}
    assert got == case["want"]
