import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import perceptron
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

AND = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), [-1, -1, -1, 1]
XOR = AND[0], [-1, 1, 1, -1]


def test_the_history_is_whole_after_part_of_a_loop():
    run = perceptron.train(*AND, curve=True)
    updates = [update for update, _ in zip(run, range(3), strict=False)]
    assert [(u.update, u.epoch, u.row, u.weights.tolist(), u.bias) for u in updates] == [
        (1, 1, 0, [0, 0], -1),
        (2, 1, 3, [1, 1], 0),
        (3, 2, 0, [1, 1], -1),
    ]
    history = run.history()
    assert history.weights.shape == (18, 2)
    assert [epoch.mistakes for epoch in history.epochs] == [2, 3, 3, 2, 2, 3, 2, 1, 0]
    assert history.epochs[0].errors == 3
    assert (run.result.stop, run.result.weights.tolist(), run.result.bias) == ("converged", [3, 2], -4)


def test_a_history_that_was_too_long_to_keep_is_refused_and_not_cut(noisy, monkeypatch):
    monkeypatch.setattr("perceptron._history.KEPT_BYTES", 1000)
    assert len(perceptron.train(*noisy, epochs=5).history()) > 100
    run = perceptron.train(*noisy, epochs=5)
    assert run.result.epochs == 5
    with pytest.raises(perceptron.Error, match=r"call history\(\) first"):
        run.history()


@pytest.mark.parametrize("classes", [2, 3])
def test_every_form_of_the_same_rows_gives_the_same_bits(noisy, classes):
    X, y = np.where(noisy[0] > 0, noisy[0], 0), np.arange(500) % classes
    want = perceptron.train(X, y, epochs=2).history()
    for form in (np.asfortranarray(X), X.tolist(), sparse.coo_array(X), pd.DataFrame(X)):
        assert_array_equal(perceptron.train(form, y, epochs=2).history().weights, want.weights)
    assert_array_equal(
        perceptron.learn([(X[:99], y[:99]), (X[99:], y[99:]), (X, y)], classes=range(classes)).history().weights,
        want.weights,
    )

    wide = sparse.hstack([sparse.csr_array((500, 70_000)), X], format="csr")
    run = perceptron.train(wide, y, epochs=1, every=20)
    first = next(iter(run))
    assert run.started.changes
    assert_array_equal(first.weights[..., 70_000:], want.weights[19])
    assert_array_equal(run.history().weights[..., 70_000:], want.weights[want.epoch == 1][19::20])


def test_visits_come_once_each_though_the_server_is_lost(daemon, noisy):
    run = perceptron.train(*noisy, epochs=400, order="shuffle_once", visits=True, every=0, server=daemon.address)
    numbers = []
    for event in run.events():
        if event.HasField("visit"):
            numbers.append(event.visit.visit)
        if event.visit.visit == 700:
            daemon.restart()
    assert numbers == list(range(1, 200_001))


def test_bounds_come_in_the_events():
    run = perceptron.train(*AND, bounds=True)
    assert [event.update.norm.value for event in run.events() if event.HasField("update")][-1] == 29
    assert run.history().weights[-1].tolist() == [3, 2]


def test_a_model_that_passes_a_message_comes_in_parts_and_predicts(tmp_path):
    X = sparse.eye_array(400_000, format="csr")
    y = np.arange(400_000) % 2
    model = perceptron.train(X, y, every=0, no_bias=True).result.model
    assert model.message.ByteSize() > 4 << 20
    assert_array_equal(model.predict(X), y)


def test_scores_that_pass_a_message_come_in_turns():
    X, y = np.arange(30_000.0)[:, None], np.arange(30_000) % 40
    model = perceptron.train(X, y, epochs=1, every=0).result.model
    assert_array_equal(model.scores(X), X * model.weights.T + model.bias)


def test_a_run_that_is_cut_short_leaves_its_latest_weights(noisy):
    with perceptron.train(*noisy, epochs=10**9, degree=2) as run:
        next(iter(run))
    assert_array_equal(run.model.weights, run.history().weights[-1])
    assert run.model.predict(noisy[0]).shape == (500,)
    with pytest.raises(perceptron.Error, match="cut short"):
        _ = run.result

    with perceptron.pocket(*noisy, epochs=10**9) as run:
        next(update for update in run if update.update == 500)
    assert np.sum(run.model.predict(noisy[0]) != noisy[1]) == run.history().pocket[-1].errors


def test_a_run_goes_on_from_a_model(noisy):
    first = perceptron.train(*noisy, epochs=2, average=True, order="shuffle").result.model
    both = perceptron.train(*noisy, epochs=3, model=pickle.loads(pickle.dumps(first))).result
    assert_array_equal(both.weights, perceptron.train(*noisy, epochs=5, average=True, order="shuffle").result.weights)


@pytest.mark.parametrize("labels", [[False, True], [0.5, 1e-7], ["007", "8"], [b"a", b"b"], [2**60, 2**60 + 1]])
def test_predictions_are_the_callers_own_labels(labels):
    y = np.array(labels)[[0, 0, 0, 1]]
    predicted = perceptron.train(AND[0], y).result.model.predict(AND[0])
    assert (predicted.tolist(), predicted.dtype) == (y.tolist(), y.dtype)


@pytest.mark.parametrize("dtype", ["timestamp[ns]", "timestamp[us, tz=CET]", "date32"])
def test_arrow_dates_are_dates(dtype):
    pytest.importorskip("pyarrow")
    days = pd.DataFrame({"day": pd.to_datetime(["2020-01-01", "2020-01-05", None, "2021-01-01"])})
    arrow = days.copy().astype(f"{dtype}[pyarrow]")  # pandas 3.0 overwrites the gap in what it converts.
    want, got = (perceptron.train(frame, AND[1]).result.model for frame in (days, arrow))
    assert_array_equal(got.scores(arrow), want.scores(days))


@pytest.mark.parametrize("values", [[False, True], [2**60, 2**60 + 1]])
def test_categories_are_the_same_in_any_dtype(values):
    plain, y = pd.DataFrame({"z": values * 4}), [0, 1] * 4
    assert perceptron.train(plain.astype("category"), y).result.model.predict(plain).tolist() == y
    result = perceptron.train(plain, y, kinds={"z": "categories"}, test=(plain, y)).result
    assert (result.errors, result.details.held_out.errors) == (0, 0)
    assert result.model.predict(plain.astype("category")).tolist() == y


def test_columns_with_several_levels_are_matched_by_name():
    frame = pd.DataFrame(AND[0], columns=pd.MultiIndex.from_tuples([("a", "min"), ("a", "max")]))
    model = perceptron.train(frame, AND[1]).result.model
    assert_array_equal(model.scores(frame.iloc[:, ::-1]), model.scores(frame))


def test_options_take_numpys_numbers():
    assert perceptron.train(*AND, time_limit=np.int64(60), average=np.False_).result.converged


def test_the_estimators_are_listed_before_they_are_imported():
    assert "Perceptron" in dir(perceptron)


def test_a_frame_gives_the_model_of_the_cli_and_they_share_files(cli):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": np.where(rng.random(40_000) < 0.1, np.nan, rng.normal(size=40_000)),
            "town": rng.choice(["Oslo", "Århus", None], 40_000),
            "note": [f"some words of note {a} and w{b}" for a, b in rng.integers(50, size=(40_000, 2))],
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=40_000), "D"),
            "bought": rng.choice(["no", "yes"], 40_000),
        }
    )
    frame.to_csv("shop.csv", index=False)
    cli("train shop.csv --epochs 2 --save cli.json")
    model = perceptron.train(frame.drop(columns="bought"), frame["bought"], epochs=2, every=0).result.model
    assert_array_equal(model.weights, perceptron.load("cli.json").weights)

    model.save("python.json")
    *predictions, summary = map(json.loads, cli("predict python.json shop.csv -o jsonl").splitlines())
    assert_array_equal(model.scores(frame.iloc[:, ::-1]), [p["score"] for p in predictions])
    assert summary["errors"] == np.sum(model.predict(frame) != frame["bought"])
    with pytest.warns(
        perceptron.DataWarning, match="'town' has, in 40000 of the rows, a value that training never saw"
    ):
        model.predict(frame.assign(town="Bergen"))


def test_a_column_that_is_left_out_is_told_of():
    frame = pd.DataFrame({"x": range(40), "id": [f"u{i}" for i in range(40)], "zip": [1, 2] * 20})
    with pytest.warns(perceptron.DataWarning, match="'id' is left out"):
        run = perceptron.train(frame, [0, 1] * 20, kinds={"zip": "categories"})
    assert run.started.feature_names == ["x", "zip=1", "zip=2"]


def test_learn_keeps_its_model_after_a_bad_row_or_a_failure_of_the_batches():
    run = perceptron.learn([AND, (AND[0], [None, -1, 7, 1])], classes=[-1, 1])
    predictions = []
    with pytest.raises(perceptron.InvalidInput, match="row 6"):
        predictions.extend(event.prediction.row for event in run.events() if event.HasField("prediction"))
    assert (predictions, run.result.stop, run.model.weights.tolist()) == ([4], "failed", [1, 0])

    def batches():
        yield AND
        raise KeyError("the caller's own")

    run = perceptron.learn(batches(), classes=[-1, 1])
    with pytest.raises(KeyError):
        run.history()
    assert run.model.weights.tolist() == [1, 1]


def test_names(daemon, noisy):
    at = {"server": daemon.address}
    want = perceptron.train(*noisy, epochs=3).history().weights
    assert_array_equal(perceptron.train(*noisy, epochs=3, name="run", detach=True, **at).history().weights, want)
    daemon.restart()
    assert_array_equal(perceptron.watch("run", **at).history().weights, want)

    perceptron.learn([AND], classes=[-1, 1], name="live", **at).history()
    with perceptron.watch("live", **at) as watcher:
        assert perceptron.learn([AND] * 9, name="live", **at).result.updates == 18
        assert next(u for u in watcher if u.update == 18).weights.tolist() == [3, 2]
    assert perceptron.predict("live", AND[0], **at).tolist() == AND[1]

    perceptron.put("copy", perceptron.get("live", **at), **at)
    perceptron.delete("live", **at)
    assert [named.name for named in perceptron.models(**at)] == ["copy", "run"]
    with pytest.raises(LookupError):
        perceptron.get("live", **at)
    endless = perceptron.train(*noisy, epochs=10**9, every=0, name="endless", **at)
    perceptron.cancel("endless", **at)
    with pytest.raises(perceptron.Error) as ended:
        _ = endless.result
    assert ended.value.reason == "ENDED"


def test_proofs():
    found = perceptron.separate(*AND)
    assert (found.verdict, found.exact, found.widest) == ("separable", True, True)
    assert found.margin == pytest.approx(8**-0.5)
    assert perceptron.separate(*XOR).witness.point.tolist() == [0.5, 0.5]
    assert perceptron.separate(*XOR, degree=2).model.predict(XOR[0]).tolist() == XOR[1]
    assert perceptron.separate(*XOR).witness.fractions == [0.5] * 4
    line = [[0], [1], [2], [3]], ["a", "b", "c", "a"]
    assert perceptron.separate(*line).witness.rivals == ["b", "a", "b"]  # The b lies between the a rows.
    assert perceptron.separate(*line, classes=["b", "c"]).verdict == "separable"
    assert perceptron.separate(line[0][:3], line[1][:3]).weights.shape == (3, 1)
    refined = perceptron.pocket(*XOR, refine=True, every=0)
    assert (refined.result.errors, refined.lower_bound) == (1, 1)
    assert perceptron.capacity([4, 5], [2, 3]).count.tolist() == [[8, 10], [14, 22]]
    assert perceptron.capacity(20_000, 20_000).count == 2**20_000
    assert perceptron.capacity(X=[[0, 0], [1, 1], [2, 2]]).count == 6
    assert perceptron.capacity(3, 3, trials=10).measured == 1


def test_the_manuals_check_of_a_witness(cli, capsys):
    root = Path(__file__).resolve().parents[3]
    Path("iris.csv").write_bytes((root / "internal/ml/data/iris.csv").read_bytes())
    proof = cli("separate iris.csv -o jsonl")
    check = (root / "docs/proofs.md").read_text().split("```python\n")[1].split("```")[0]
    Path("proof.json").write_text(proof)
    exec(check, {})
    assert capsys.readouterr().out == "not separable\n"
    Path("proof.json").write_text(proof.replace('"rows":[83,', '"rows":[82,'))
    with pytest.raises(AssertionError):
        exec(check, {})


LATE_NAN = np.r_[np.zeros((200_000, 2)), [[0, np.nan]]]


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: perceptron.train(*AND, epochs=0), ValueError, "^epochs: 0 is less than 1"),
        (lambda: perceptron.train(*AND, epochs=1.5), ValueError, "^epochs: it cannot be 1.5"),
        (lambda: perceptron.train(*AND, epoch=1), TypeError, "unexpected keyword argument 'epoch'"),
        (lambda: perceptron.train(*AND, order="up"), ValueError, "not one of cyclic, shuffle, random"),
        (lambda: perceptron.train(*AND, groups=[1, 1, 2, 2]), ValueError, "neither is given"),
        (lambda: perceptron.train(*AND, groups=[1, 1, 2, 2], holdout=None), ValueError, "neither is given"),
        (lambda: perceptron.train(*AND, holdout="half"), ValueError, "^holdout: it cannot be 'half'"),
        (lambda: perceptron.train(*AND, test=AND[0]), ValueError, r"^test: it takes \(X, y\)"),
        (lambda: perceptron.train(pd.DataFrame({"z": [[1], [2]]}), [0, 1]), ValueError, "the column 'z' has a cell"),
        (lambda: perceptron.learn([AND], classes={-1, 1}), ValueError, "^classes .* takes a list"),
        (lambda: perceptron.train(*AND, name="a"), ValueError, "the private daemon keeps nothing"),
        (lambda: perceptron.train(*AND, rate=1e308).result, OverflowError, "not finite"),
        (lambda: perceptron.train(AND[0], [1, 2]), ValueError, r"y has the shape \(2,\), but X has 4 rows"),
        (lambda: perceptron.train([1, 2], [1, 2]), ValueError, r"X has the shape \(2,\)"),
        (lambda: perceptron.train([["a"], ["b"]], [1, 2]), ValueError, "in a DataFrame"),
        (lambda: perceptron.train(LATE_NAN, np.arange(200_001) % 2), ValueError, "row 200000"),
        (lambda: perceptron.train(*AND).result.model.predict(LATE_NAN), ValueError, "row 200000"),
        (lambda: perceptron.learn(AND, classes=[-1, 1]), ValueError, "each batch is"),
        (lambda: perceptron.load(__file__), ValueError, "this is not a model"),
        (lambda: perceptron.capacity(*AND), ValueError, "as X="),
    ],
)
def test_errors_are_ordinary_and_name_the_place(call, kind, message):
    with pytest.raises(kind, match=message) as caught:
        call()
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
