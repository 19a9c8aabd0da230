import os
import signal

import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import perceptron
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from perceptron import _partitions
from perceptron._partitions import Partitions
from scipy import sparse
from sklearn.model_selection import GridSearchCV


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options, silence_logs=50) as cluster, Client(cluster) as client:
        yield client


def separable(rows, features, margin=0.0):
    rng = np.random.default_rng(2)
    X = rng.normal(size=(rows, features))
    scores = X @ rng.normal(size=features) + 0.3
    return X[abs(scores) > margin], (scores[abs(scores) > margin] > 0).astype(int)


def spread(X, y, rows):
    return da.from_array(X, chunks=(rows, 2)), da.from_array(y, chunks=rows + 7)


def mixed_by_hand(X, y, rows, epochs):
    w = np.zeros(X.shape[1] + 1)
    for _ in range(epochs):
        ends = []
        for start in range(0, len(X), rows):
            ends.append(w.copy())
            for x, label in zip(X[start : start + rows], y[start : start + rows], strict=True):
                if label * (ends[-1] @ [*x, 1]) <= 0:
                    ends[-1] += label * np.r_[x, 1]
        w = sum(ends) / len(ends)
    return w


def test_mixing_is_the_papers_even_where_a_partition_has_one_class(client, noisy):
    X, y = (column[np.argsort(noisy[1])] for column in noisy)
    got = perceptron.dask.train(*spread(X, y, 150), epochs=4)
    assert_array_equal([*got.weights, got.bias], mixed_by_hand(X, y, 150, 4))
    assert (got.stop, got.errors) == ("max_epochs", np.sum(got.model.predict(X) != y))
    as_sparse = da.from_array(X, chunks=(150, -1)).map_blocks(sparse.csr_matrix)
    assert_array_equal(perceptron.dask.train(as_sparse, y, epochs=4).weights, got.weights)


def test_mixing_converges_on_three_separable_classes(client):
    X, y = separable(900, 2, margin=0.2)
    labels = np.array(["b", "C", "a"])[y + (np.arange(len(y)) % 3 == 0) * (2 - y)]
    X = np.c_[X, labels == "a"]
    got = perceptron.dask.train(*spread(X, labels, 200), order="shuffle", epochs=500)
    assert got.converged
    assert got.mistakes[-1] == 0 < got.mistakes[0]
    assert_array_equal(got.model.predict(X), labels)


def test_the_proofs_are_those_of_one_machine(client):
    X, y = separable(40_000, 5)
    here, there = perceptron.separate(X, y), perceptron.dask.separate(*spread(X, y, 7000))
    assert (there.verdict, there.exact, there.widest) == ("separable", True, True)
    assert there.margin == pytest.approx(here.margin, rel=2e-6)
    assert_array_equal(there.model.predict(X), y)

    y[31_234] ^= 1
    witness = perceptron.dask.separate(*spread(X, y, 7000)).witness
    assert 31_234 in witness.rows
    assert perceptron.separate(X[witness.rows], y[witness.rows]).verdict == "not separable"
    weights = np.arange(40_000) != 31_234
    without = perceptron.dask.separate(*spread(X, y, 7000), sample_weight=weights)
    assert (without.verdict, without.details.rows) == ("separable", 39_999)

    ring = np.where(np.hypot(*X[:, :2].T) < 1, "in", np.where(X[:, 0] > 0, "left", "right"))
    assert perceptron.dask.separate(*spread(X[:, :2], ring, 7000), positive="in", degree=2).verdict == "separable"


@pytest.mark.parametrize(
    "call", [lambda X, y: perceptron.dask.train(X, y, epochs=5), lambda X, y: perceptron.dask.separate(X, y)]
)
def test_a_worker_that_is_killed_changes_nothing(client, monkeypatch, call):
    data, uploads, steps = spread(*separable(20_000, 4), 2500), [], []
    each, upload = Partitions.each, Partitions._upload
    monkeypatch.setattr(Partitions, "_upload", lambda self, indices: (uploads.extend(indices), upload(self, indices)))
    client.wait_for_workers(2)
    want = call(*data)
    assert uploads == list(range(8))

    def killing(self, step):
        steps.append(step)
        if len(steps) == 2:
            os.kill(client.run(os.getpid)[self.summaries[0].worker], signal.SIGKILL)
        return each(self, step)

    monkeypatch.setattr(Partitions, "each", killing)
    assert_array_equal(call(*data).weights, want.weights)
    assert len(uploads) > 16
    assert set(client.run(lambda: len(_partitions._held)).values()) == {0}


def test_a_search_runs_on_the_workers(client, noisy):
    search = GridSearchCV(perceptron.Perceptron(max_iter=5), {"average": [False, True]}, n_jobs=-1)
    want = GridSearchCV(search.estimator, search.param_grid).fit(*noisy)
    with joblib.parallel_config("dask", scatter=list(noisy)):
        search.fit(*noisy)
    assert_array_equal(search.cv_results_["mean_test_score"], want.cv_results_["mean_test_score"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("wrap", [lambda y: y, lambda y: dd.from_pandas(y, npartitions=3)])
def test_labels_may_be_a_series_and_a_missing_one_names_its_row(client, dtype, wrap):
    X, y = separable(90, 2)
    frame, labels = dd.from_pandas(pd.DataFrame(X, columns=["a", "b"]), npartitions=2), np.array(["no", "yes"])[y]
    series = pd.Series(labels, dtype=dtype)
    assert_array_equal(perceptron.dask.separate(frame, wrap(series)).model.predict(X), labels)
    with pytest.raises(ValueError, match="^y: row 77: the label is missing"):
        perceptron.dask.train(frame, wrap(series.mask(series.index == 77)))


def test_a_pandas_frame_is_one_partition(client, noisy):
    frame = pd.DataFrame(noisy[0]).add_prefix("c")
    got = perceptron.dask.train(frame, noisy[1], epochs=2)
    assert_array_equal(got.weights, perceptron.train(*noisy, epochs=2).result.weights)
    assert list(got.model.message.feature_names) == list(frame.columns)


def test_errors_count_every_spelling_of_a_class(client, noisy):
    X, y = noisy
    spelled = np.where(np.arange(len(y)) % 2, y.astype(int).astype(str), y.astype(float).astype(str))
    got = perceptron.dask.train(*spread(X, spelled, 150), epochs=2)
    assert got.errors == perceptron.dask.train(*spread(X, y, 150), epochs=2).errors


def test_refusals_name_the_row_or_the_reason(client, noisy):
    X, y = noisy
    with pytest.raises(ValueError, match="^standardize: each partition"):
        perceptron.dask.train(X, y, standardize=True)
    with pytest.raises(ValueError, match="^class_weight: a weight of 0"):
        perceptron.dask.train(X, y, class_weight={1: 0})
    with pytest.raises(ValueError, match="^X: give sparse rows as a Dask array"):
        perceptron.dask.train(sparse.csr_matrix(X), y)
    X[321, 2] = np.inf
    with pytest.raises(ValueError, match="row 321"):
        perceptron.dask.train(*spread(X, y, 100))
