"""What the CLI writes for other tools, read with those tools."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import perceptron
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

onnxruntime.disable_telemetry_events()


def exported(cli, model, X):
    model.save("model.json")
    cli("export model.json model.onnx")
    onnx.checker.check_model("model.onnx", full_check=True)
    session = onnxruntime.InferenceSession("model.onnx", providers=["CPUExecutionProvider"])
    return session.run(None, {"X": np.asarray(X, np.float64)})


@pytest.mark.parametrize("labels", [[-1, 1], ["no", "yes"], [1, 5, 7], ["a", "é", "c", "d"]])
@pytest.mark.parametrize("options", [{}, {"degree": 3}, {"degree": 4, "standardize": True}])
def test_onnx_has_our_bits_even_on_the_boundary(cli, labels, options):
    rng = np.random.default_rng(3)
    X = rng.integers(-3, 4, (2000, 5)) / 10 + (2000 if options.get("standardize") else 0)
    model = perceptron.train(X, rng.choice(labels, 2000), epochs=3, every=0, **options).result.model
    assert bool(model.message.centre) == ("standardize" in options)
    classes, scores = exported(cli, model, X)
    assert classes.tolist() == model.predict(X).tolist()
    assert_array_equal(scores, model.scores(X), strict=True)


@pytest.mark.parametrize("options", [{}, {"standardize": True}])
def test_onnx_of_radial_bases(cli, noisy, options):
    model = perceptron.train(noisy[0], np.arange(500) % 3, radial=40, epochs=3, every=0, **options).result.model
    X = np.r_[noisy[0], noisy[0][:5] + 1e4]
    classes, scores = exported(cli, model, X)
    assert_array_equal(classes, model.predict(X))
    assert_allclose(scores, model.scores(X), rtol=0, atol=1e-11)


@pytest.mark.filterwarnings("ignore::perceptron.DataWarning")
def test_onnx_fills_gaps(cli, noisy):
    X = noisy[0].copy()
    X[::7, 1] = np.nan
    model = perceptron.train(pd.DataFrame(X), noisy[1], epochs=3, degree=2).result.model
    X[::5, 4] = np.nan
    assert_array_equal(exported(cli, model, X)[1], model.scores(X))


def test_onnx_of_a_large_model(cli):
    X = np.random.default_rng(4).normal(size=(3000, 4))
    model = perceptron.train(X, np.arange(3000) % 250, epochs=1, every=0).result.model
    assert model.message.version == 3
    assert_array_equal(exported(cli, model, X)[1], model.scores(X))


def test_onnx_keeps_the_spelling_of_classes(cli):
    model = perceptron.train([[-1], [1]], ["a", "b"]).result.model
    model.message.classes[:] = ["007", "010"]
    assert exported(cli, model, [[-1], [1]])[0].tolist() == ["007", "010"]


def board(folder):
    events = EventAccumulator(folder, {"scalars": 0, "histograms": 0}).Reload()
    return {tag: {s.step: s.value for s in events.Scalars(tag)} for tag in events.Tags()["scalars"]}, events


def test_tensorboard_has_the_figures_of_the_stream(cli):
    records = [json.loads(line) for line in cli("train --example and --curve -o jsonl").splitlines()]
    assert cli("train --example and --tensorboard run") == cli("train --example and")
    scalars, events = board("run")
    for tag in ("mistakes", "errors", "loss"):
        assert scalars[tag] == {r["epoch"]: r[tag] for r in records if r["event"] == "epoch"}
    updates = [r for r in records if r["event"] == "update"]
    assert scalars["weights/x2"] == {0: 0} | {r["update"]: r["weights"][1] for r in updates}
    assert scalars["bias"][18] == -4
    last = events.Histograms("weights")[-1].histogram_value
    assert (last.min, last.max, last.sum, sum(last.bucket)) == (2, 3, 5, 2)


def test_tensorboard_of_a_thinned_stream_ends_with_the_last_weights(cli):
    cli("train --example and --every 5 --tensorboard run")
    bias = board("run")[0]["bias"]
    assert (list(bias), bias[18]) == ([0, 5, 10, 15, 18], -4)


def test_tensorboard_of_the_other_commands(cli, daemon):
    result = json.loads(cli("pocket --example iris --epochs 900 --tensorboard pocket -o jsonl").splitlines()[-1])
    scalars, _ = board("pocket")
    assert list(scalars["pocket/errors"].values())[-1] == result["errors"]
    steps = list(scalars["weights/setosa/sepal_length"])
    assert steps[:1000] == list(range(1000))
    assert steps[-1] == result["updates"] > 2 * len(steps)

    cli(f"fit --example iris --tensorboard fit --name iris --server {daemon.address}")
    cli(f"watch iris --tensorboard watch --server {daemon.address}")
    assert board("watch")[0] == board("fit")[0]
    assert {"candidates/errors", "mistakes", "errors", "loss", "bias/virginica"} <= board("fit")[0].keys()

    cli("learn --example and --classes=-1,1 --tensorboard learn")
    scalars, _ = board("learn")
    assert (scalars["mistakes"], scalars["errors"]) == ({1: 1, 4: 2}, {1: 1, 4: 2})
    assert scalars["weights/x1"] == {0: 0, 1: 0, 2: 1}

    Path("wide.svm").write_text("1 1:1 100000:2\n-1 2:3\n")
    cli("train wide.svm --tensorboard wide")
    assert board("wide")[1].Histograms("weights")[-1].histogram_value.min == -3
