import json
import pickle

import numpy as np
import pandas as pd
import perceptron
import pytest
from numpy.testing import assert_array_equal
from perceptron.estimators import EXPECTED_FAILED_CHECKS
from scipy import sparse
from sklearn import linear_model
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

ESTIMATORS = [perceptron.Perceptron(), perceptron.PocketPerceptron(max_iter=50), perceptron.PerceptronCV()]


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=lambda _: EXPECTED_FAILED_CHECKS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("labels", [[0, 1], ["Yes", "no"], ["10", "9"]])
@pytest.mark.parametrize("more", [{}, {"eta0": 0.3, "fit_intercept": False}, {"class_weight": "balanced"}])
def test_two_classes_have_scikit_learns_bits(noisy, labels, more):
    X, y = noisy[0], np.array(labels)[(noisy[1] + 1) // 2]
    ours, theirs = (
        kind(shuffle=False, max_iter=7, tol=None, **more).fit(X, y)
        for kind in (perceptron.Perceptron, linear_model.Perceptron)
    )
    for name in ("coef_", "intercept_", "classes_"):
        assert_array_equal(getattr(ours, name), getattr(theirs, name), strict=True)
    assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("labels", [["Yes", "no"], ["b", "C", "a"]])
def test_partial_fit_on_pieces_is_one_epoch(noisy, labels):
    X, y = noisy[0], np.array(labels)[np.arange(500) % len(labels)]
    pieces = perceptron.Perceptron(shuffle=False)
    for rows in (slice(1), slice(1, 200), slice(200, None)):
        pieces = pickle.loads(pickle.dumps(pieces.partial_fit(X[rows], y[rows], classes=labels)))
    whole = perceptron.Perceptron(shuffle=False, max_iter=1).fit(X, y)
    assert_array_equal(pieces.coef_, whole.coef_)
    assert_array_equal(pieces.predict(X), whole.predict(X))
    np.testing.assert_allclose(whole.decision_function(X), np.squeeze(X @ whole.coef_.T + whole.intercept_))


def test_a_warm_start_goes_on(noisy):
    twice = perceptron.Perceptron(max_iter=2, warm_start=True, radial=9).fit(*noisy).fit(*noisy)
    assert_array_equal(twice.coef_, perceptron.Perceptron(max_iter=4, radial=9).fit(*noisy).coef_)


def test_partial_fit_keeps_the_width_of_wide_rows(noisy):
    X, y = sparse.hstack([sparse.csr_array((500, 70_000)), noisy[0]], format="csr"), noisy[1]
    twice = perceptron.Perceptron(shuffle=False).partial_fit(X, y, classes=[-1, 1]).partial_fit(X, y)
    assert_array_equal(twice.coef_, perceptron.Perceptron(shuffle=False, max_iter=2).fit(X, y).coef_)


@pytest.mark.parametrize(("last", "message"), [(7, 'row 499: the label "7"'), (np.nan, "leave those rows out")])
def test_partial_fit_refuses_a_bad_label_at_the_callers_row(noisy, last, message):
    with pytest.raises(ValueError, match=message):
        perceptron.Perceptron().partial_fit(noisy[0], [*noisy[1][:-1], last], classes=[-1, 1])


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_going_on_refuses_other_bumps(noisy, method):
    fitted = perceptron.Perceptron(max_iter=1, warm_start=True).fit(*noisy).set_params(radial=4)
    with pytest.raises(ValueError, match="^radial: the bumps cannot change"):
        getattr(fitted, method)(*noisy)


def test_going_on_warns_of_new_categories():
    fitted = perceptron.Perceptron(warm_start=True).fit(pd.DataFrame({"z": ["u", "v"] * 5}), [0, 1] * 5)
    with pytest.warns(perceptron.DataWarning, match="'z' has, in 5 of the rows"):
        fitted.fit(pd.DataFrame({"z": ["u", "new"] * 5}), [0, 1] * 5)


@pytest.mark.parametrize("kind", [perceptron.Perceptron, perceptron.PocketPerceptron, perceptron.PerceptronCV])
def test_a_failed_fit_changes_nothing(noisy, kind):
    X, y = noisy[0][:40], noisy[1][:40]
    unfitted, fitted = kind(), kind().fit(X, y)
    want = fitted.predict(X)
    for estimator in (unfitted, fitted):
        with pytest.raises(ValueError, match="the weight is -1"):
            estimator.fit(X[:, :2], y, sample_weight=-np.ones(40))
    assert_array_equal(fitted.predict(X), want)
    with pytest.raises(NotFittedError):
        unfitted.coef_  # noqa: B018


@pytest.mark.parametrize("class_weight", [{0: 3}, {0: 3, 1: 1, 2: 5}])
def test_class_weights_have_scikit_learns_keys(noisy, class_weight):
    ours, theirs = (
        kind(shuffle=False, max_iter=2, tol=None, class_weight=class_weight).fit(noisy[0], noisy[1] > 0)
        for kind in (perceptron.Perceptron, linear_model.Perceptron)
    )
    assert_array_equal(ours.coef_, theirs.coef_)


def test_weights_refuse_a_change_that_would_have_no_effect():
    fitted = perceptron.Perceptron(max_iter=1).fit(*load_iris(return_X_y=True))
    for values in (fitted.coef_, fitted.intercept_):
        with pytest.raises(ValueError, match="read-only"):
            values[0] = 0


def test_a_search_over_a_pipeline_is_the_same_in_other_processes():
    pipeline = make_pipeline(StandardScaler(), perceptron.Perceptron(max_iter=20))
    here, there = (
        GridSearchCV(pipeline, {"perceptron__average": [False, True]}, n_jobs=jobs).fit(*load_iris(return_X_y=True))
        for jobs in (1, 2)
    )
    assert_array_equal(here.cv_results_["mean_test_score"], there.cv_results_["mean_test_score"])
    assert here.best_score_ > 0.9


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_frame_with_text_and_gaps(estimator):
    X = pd.DataFrame({"age": pd.array([20, None, 60, 30] * 10, "Int64"), "sex": ["f", "m", None, "m"] * 10})
    y = pd.Series(["lived", "died", "died", "died"] * 10, dtype="category")
    estimator.fit(X, y, sample_weight=np.ones(40))
    assert estimator.coef_names_.tolist() == ["age", "age=(missing)", "sex=f", "sex=m", "sex=(missing)"]
    assert estimator.score(X, y) >= 0.75


def test_perceptron_cv_is_the_clis_fit(cli):
    X, y = load_iris(return_X_y=True, as_frame=True)
    X.assign(label=y).to_csv("iris.csv", index=False)
    want = json.loads(cli("fit iris.csv -o jsonl").splitlines()[-1])
    got = perceptron.PerceptronCV().fit(X, y)
    assert got.expected_error_ == want["expected_error"]
    assert got.coef_.tolist() == [plane["weights"] for plane in want["class_weights"]]
    assert len(got.cv_errors_) == len(got.candidates_) > got.best_index_


def test_the_pocket_proves_its_optimum():
    pocket = perceptron.PocketPerceptron(refine=True).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    assert (pocket.errors_, pocket.optimal_) == (1, True)


@pytest.mark.parametrize(
    ("parameters", "y", "message"),
    [
        ({"eta0": -1}, [0, 1, 1], "^eta0: -1"),
        ({"max_iter": "many"}, [0, 1, 1], "^max_iter: "),
        ({"tol": 1e-3}, [0, 1, 1], "^tol: "),
        ({}, ["1", "1.0", "2"], "spell the same class"),
        ({}, pd.Series(["a", None, "b"]), "leave those rows out"),
        ({}, ["a", np.nan, "b"], "leave those rows out"),
        ({}, ["a", pd.NA, "b"], "leave those rows out"),
        ({}, np.ma.array([0, 1, 1], mask=[0, 0, 1]), "leave those rows out"),
        ({"average": 10}, [0, 1, 1], "^average: it cannot be 10"),
        ({"class_weight": {0: 0}}, [0, 1, 1], "^only 1 class has rows whose weight"),
        ({"class_weight": {0: 2, 5: 1}}, [0, 1, 1], '^class_weight: the label "5"'),
    ],
)
def test_refusals_use_the_estimators_own_names(parameters, y, message):
    with pytest.raises(ValueError, match=message):
        perceptron.Perceptron(**parameters).fit([[1], [2], [3]], y)
