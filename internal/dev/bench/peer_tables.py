"""The peer's work on tables: pandas, and a pipeline of scikit-learn's."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from peer_rows import Answer
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def read(path: str) -> pd.DataFrame:
    """Return the table in a file, whose last column is the label."""
    match Path(path).suffix:
        case ".gz":  # Adult
            return pd.read_csv(path, header=None, skipinitialspace=True).rename(columns=str)
        case ".jsonl":
            return pd.read_json(path, lines=True)
        case ".parquet":
            return pd.read_parquet(path)
        case ".xlsx":
            return pd.read_excel(path)
    return pd.read_csv(path)


def encoder(x: pd.DataFrame) -> ColumnTransformer:
    numbers = list(x.select_dtypes("number"))
    words = [name for name in x if name == "note"]
    return make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore"), [name for name in x if name not in numbers + words]),
        *[(CountVectorizer(binary=True, min_df=2), name) for name in words],
    )


def train(path: str, test_path: str, epochs: int) -> Answer:
    """Go from the files to the share of errors: on the test file if there is one, or else on the training rows."""
    began = time.perf_counter()
    table = read(path)
    x, y = table.iloc[:, :-1], table.iloc[:, -1]
    encode = encoder(x)
    model = SGDClassifier(
        loss="perceptron", penalty=None, learning_rate="constant", eta0=1, average=True, max_iter=epochs, tol=None
    )
    features = encode.fit_transform(x)
    model.fit(features, y)
    if test_path:
        test = read(test_path)
        features, y = encode.transform(test.iloc[:, :-1]), test.iloc[:, -1].str.rstrip(".")
    errors = float(np.mean(model.predict(features) != y))
    return Answer(time.perf_counter() - began, errors=errors)


def write(path: str, rows: int, seed: int) -> Answer:
    """Save a table of 8 numbers with gaps, 4 categories and a note, with 5% of its labels flipped."""
    rng = np.random.default_rng(seed)
    numbers, codes = rng.standard_normal((rows, 8)).round(4), rng.zipf(1.5, (rows, 4)) % 50
    words = rng.zipf(1.2, (rows, 12)) % 20_000
    score = numbers.sum(axis=1) + (codes % 2 - 0.5).sum(axis=1) + (words % 2 - 0.5).sum(axis=1)
    table = pd.DataFrame(np.where(rng.random(numbers.shape) < 0.02, np.nan, numbers)).add_prefix("number")
    for j in range(4):
        table[f"category{j}"] = [f"value{code}" for code in codes[:, j]]
    table["note"] = [" ".join(f"word{word}" for word in row) for row in words]
    table["answer"] = np.where((score > 0) != (rng.random(rows) < 0.05), "yes", "no")
    match Path(path).suffix:
        case ".jsonl":
            table.to_json(path, orient="records", lines=True)
        case ".parquet":
            table.to_parquet(path)
        case ".xlsx":
            table.to_excel(path, index=False)
        case _:
            table.to_csv(path, index=False)
    return Answer()
