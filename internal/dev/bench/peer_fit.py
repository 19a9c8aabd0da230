"""The peer's work beside fit: scikit-learn's classifiers, and its search among them."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import peer_tables
from peer_rows import Answer, Array
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

FOLDS = 5
# How to read a published file, where it is not headerless CSV; its label, if not the last; and what to leave out.
FILES: dict[str, dict[str, Any]] = {
    "Heart.csv": {"header": 0, "drop": ["Unnamed: 0"]},
    "SMSSpamCollection.gz": {"sep": "\t", "quoting": 3, "names": ["class", "note"], "label": "class"},
    "agaricus-lepiota.data": {"header": 0, "label": "edibility"},
    "breast-cancer-wisconsin.data": {"drop": [0]},
    "glass.data": {"drop": [0]},
    "hw1_18_train.dat": {"sep": r"\s+"},
    "iris.csv": {"header": 0},
    "penguins.csv": {"header": 0, "label": "sex"},
    "winequality-red.csv": {"header": 0, "sep": ";"},
}


def read(path: Path) -> pd.DataFrame:
    """Return the labelled rows of a published file, with the label last."""
    if path.suffix == ".xlsx":
        table = pd.read_excel(path)
    elif path.name == "heart_scale":
        x, y = load_svmlight_file(path)
        table = pd.DataFrame(np.column_stack([x.toarray(), y]))
    else:
        options = {"header": None, "na_values": "?", **FILES.get(path.name, {})}
        drop, label = options.pop("drop", []), options.pop("label", None)
        table = pd.read_csv(path, **options).drop(columns=drop)
        if label:
            table["last"] = table.pop(label)
    table.columns = [name if name == "note" else f"column{j}" for j, name in enumerate(table.columns[:-1])] + ["label"]
    return table.dropna(subset="label").astype({"label": str})


def accuracy(path: str, folder: str, seed: int) -> Answer:
    """Save a file's outer folds in file order. Return the errors of logistic regression and of SVC, and the rows."""
    table, errors = read(Path(path)), [0.0, 0.0]
    x, y = table.iloc[:, :-1], table["label"]
    for fold, (training, test) in enumerate(StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(x, y)):
        table.iloc[training].to_csv(f"{folder}/training{fold}.csv", index=False)
        table.iloc[test].to_csv(f"{folder}/test{fold}.csv", index=False)
        for k, classifier in enumerate([LogisticRegression(max_iter=1000), SVC()]):
            model = make_pipeline(peer_tables.encoder(x), classifier).fit(x.iloc[training], y.iloc[training])
            errors[k] += float(np.sum(model.predict(x.iloc[test]) != y.iloc[test]))
    return Answer(numbers=[*errors, len(y)])


def search(x: Array, y: Array) -> Answer:
    """Finds the best of five linear and three curved candidates, on all the cores."""
    began = time.perf_counter()
    grid = [
        {"model": [LogisticRegression()], "model__C": [0.01, 0.1, 1, 10, 100]},
        {"model": [SVC()], "model__C": [0.3, 1, 3]},
    ]
    best = GridSearchCV(Pipeline([("scale", StandardScaler()), ("model", SVC())]), grid, cv=FOLDS, n_jobs=-1).fit(x, y)
    return Answer(time.perf_counter() - began, errors=1 - best.best_score_)
