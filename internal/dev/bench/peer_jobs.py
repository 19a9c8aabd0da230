"""Each command's job, done with scikit-learn, numpy or scipy. The options have the names of the CLI's flags."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import peer_fit
import perceptron
from peer_rows import Answer, Array, arrays, read, weights_of
from pyarrow import csv, table
from scipy import sparse
from scipy.optimize import nnls
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Perceptron, SGDClassifier
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

Options = dict[str, Any]


def lifted(x: Any, options: Options) -> Any:
    if "degree" in options:
        x = PolynomialFeatures(options["degree"], include_bias=False).fit_transform(x)
    if "radial" in options:
        x = Nystroem(gamma=0.5 / options["radial_width"] ** 2, n_components=options["radial"]).fit_transform(x)
    if "standardize" in options:
        x = StandardScaler(with_mean=not sparse.issparse(x)).fit_transform(x)
    return x


def classifier(options: Options) -> Any:
    """Its plain update stands in for the rules that scikit-learn lacks, and its rate falls with the visits."""
    return SGDClassifier(
        loss="hinge" if "min_score" in options else "perceptron",
        penalty=None,
        learning_rate="invscaling" if "schedule" in options else "constant",
        power_t=1,
        eta0=options.get("rate", 1),
        fit_intercept="no_bias" not in options,
        shuffle=options.get("order", "cyclic") in ("shuffle", "random"),
        average="average" in options,
        class_weight=options.get("class_weight"),
        max_iter=options.get("epochs", 1),
        tol=None,
    )


def predictions(x: Any, weights: Array, bias: Any) -> Any:
    return x @ weights[0] >= -bias[0] if len(weights) == 1 else (x @ weights.T + bias).argmax(axis=1)


def answer_of(seconds: float, x: Any, y: Array, weights: Array, bias: Any) -> Answer:
    return Answer(seconds, weights_of(weights, bias), float(np.mean(predictions(x, weights, bias) != y)))


def batch(x: Any, y: Array, options: Options) -> Answer:
    began = time.perf_counter()
    signs, w, b = 2 * y - 1, np.zeros(x.shape[1]), 0.0
    for _ in range(options["epochs"]):
        step = signs * (signs * (x @ w + b) <= 0)
        w, b = w + step @ x, b + step.sum()
    return answer_of(time.perf_counter() - began, x, y, w[None], [b])


def train(x: Any, y: Array, options: Options) -> Answer:
    if options.get("rule") == "batch":
        return batch(x, y, options)
    weights = 1.0 + np.arange(len(y)) % 3 if "row_weight" in options else None
    began = time.perf_counter()
    if options.get("order") == "shuffle-once":
        order = np.random.default_rng(0).permutation(len(y))
        x, y = x[order], y[order]
    if "holdout" in options:
        x, _, y, _ = train_test_split(x, y, test_size=options["holdout"], stratify=y)
    for training, test in StratifiedKFold(options["folds"]).split(x, y) if "folds" in options else ():
        classifier(options).fit(x[training], y[training]).score(x[test], y[test])
    x = lifted(x, options)
    for _ in range(options.get("repeat", 0)):
        classifier(options).fit(x, y).score(x, y)
    model = classifier(options).fit(x, y, sample_weight=weights)
    for _ in range(options["epochs"] if "curve" in options else 0):
        np.count_nonzero(predictions(x, model.coef_, model.intercept_) != y)
    return answer_of(time.perf_counter() - began, x, y, model.coef_, model.intercept_)


def pocket(x: Any, y: Array, options: Options) -> Answer:
    """Only the counting of errors is timed, and not Python's loop over the rows."""
    x, y, classes = lifted(x, options), y.astype(np.intp), int(y.max()) + 1
    by_feature = np.zeros((x.shape[1], classes))
    weights, bias, row, spent = by_feature.T, np.zeros(classes), -1, 0.0
    used = slice(1, 2) if classes == 2 else slice(None)
    fewest, best = np.count_nonzero(predictions(x, weights[used], bias[used]) != y), (weights.copy(), bias.copy())
    for _ in range(options["updates"]):
        while True:
            row = (row + 1) % len(y)
            z = x[[row]].toarray()[0] if sparse.issparse(x) else x[row]
            scores, own = weights @ z + bias, y[row]
            rival = int(np.argmax(np.where(np.arange(classes) == own, -np.inf, scores)))
            if scores[own] <= scores[rival]:
                break
        for k, sign in ((own, 1), (rival, -1)):
            if classes > 2 or k == 1:
                weights[k] += sign * z
                bias[k] += sign
        current = np.ascontiguousarray(weights[used]) if classes == 2 else weights
        began = time.perf_counter()
        errors = np.count_nonzero(predictions(x, current, bias[used]) != y)
        spent += time.perf_counter() - began
        if errors < fewest:
            fewest, best = errors, (weights.copy(), bias.copy())
    return answer_of(spent, x, y, best[0][used], best[1][used])


def learn(x: Any, y: Array, options: Options) -> Answer:
    """The product counts errors on rows that it has yet to learn, so these are on a third that is held out."""
    began = time.perf_counter()
    x = lifted(x, options)
    model = classifier(options).fit(x, y)
    seconds, cut = time.perf_counter() - began, len(y) // 3
    errors = 1 - classifier(options).fit(x[cut:], y[cut:]).score(x[:cut], y[:cut])
    return Answer(seconds, weights_of(model.coef_, model.intercept_), errors)


def predict(x: Any, y: Array, options: Options) -> Answer:
    ours, model = perceptron.load(options["model"]), Perceptron()
    model.coef_, model.intercept_, model.classes_ = np.atleast_2d(ours.weights), np.ravel(ours.bias), np.unique(y)
    began = time.perf_counter()
    if "output" in options:
        csv.write_csv(
            table({"class": model.predict(x), "score": model.decision_function(x).reshape(len(y), -1).max(1)}),
            options["output"],
        )
    else:
        model.predict(x)
    seconds = time.perf_counter() - began
    # scikit-learn gives a score of 0 to the other class.
    return Answer(seconds, [float(np.count_nonzero(predictions(x, model.coef_, model.intercept_) != y))])


def is_separable(signed: Array) -> bool:
    columns = np.vstack([signed.T, np.ones(len(signed))])
    target = np.zeros(len(columns))
    target[-1] = 1
    return bool(nnls(columns, target)[1] > 1e-9)


def separate(x: Any, y: Array, options: Options) -> Answer:
    began = time.perf_counter()
    z = lifted(x, options) if "no_bias" in options else np.column_stack([lifted(x, options), np.ones(len(y))])
    verdict = is_separable((2 * y[:, None] - 1) * z)
    return Answer(time.perf_counter() - began, [float(verdict)])


def capacity(x: Any, y: Array, options: Options) -> Answer:
    rng, shape = np.random.default_rng(0), (options["points"], options["dim"])
    began = time.perf_counter()
    found = sum(is_separable(rng.standard_normal(shape)) for _ in range(options["trials"]))
    return Answer(time.perf_counter() - began, errors=found / options["trials"])


def fit(x: Any, y: Array, options: Options) -> Answer:
    return peer_fit.search(x, y)


JOBS: dict[str, Callable[[Any, Array, Options], Answer]] = {
    job.__name__: job for job in (train, pocket, learn, predict, separate, capacity, fit)
}


def run(command: str, path: str, features: int, options: Options, scale: float) -> Answer:
    """Reading the rows counts too, unless they are arrays."""
    if path.endswith(".arrays"):
        arrays(path)
    began = time.perf_counter()
    x, y = read(path, features)
    reading = time.perf_counter() - began
    answer = JOBS[command](x, y, options)
    answer.seconds = reading + scale * answer.seconds
    return answer
