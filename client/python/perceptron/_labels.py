"""The caller's labels, which may be of any type, and the server's classes, which are text."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InvalidInput, TooLarge

MOST_LABELS = 10_000
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,4})?", re.ASCII)


def text_of(label: object) -> str:
    """Returns "" for a missing label."""
    if label is None or isinstance(label, float | np.floating) and np.isnan(label):
        return ""
    if type(label).__name__ in ("NAType", "NaTType"):  # Those of pandas, which may not be installed.
        return ""
    return label.decode() if isinstance(label, bytes) else str(label)


def array_of(y: ArrayLike) -> NDArray[Any]:
    """Keeps the gaps that numpy would lose: it drops a mask, and makes text of a NaN in a list of texts."""
    given: Any = y
    array = np.asarray(given)
    if hasattr(given, "isna") and np.any(given.isna()):
        return np.where(np.asarray(given.isna()), np.array(None), np.asarray(given.astype(object)))
    if np.ma.is_masked(given):
        return np.where(given.mask, np.array(None), array)
    if isinstance(given, list | tuple) and array.dtype.kind == "U" and (array == "nan").any():
        return np.array(given, object)
    return array


def column_of(y: ArrayLike, what: str) -> NDArray[Any]:
    column = array_of(y)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1:
        raise InvalidInput(f"{what} has the shape {column.shape}, but it takes a list or a column of values")
    return column


def factorize(y: ArrayLike, what: str) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """Returns the different values of a column, and the index of each row's among them."""
    column = column_of(y, what)
    if column.dtype != object:
        values, codes = np.unique(column, return_inverse=True)
        return values, codes.astype("<f8")
    found: dict[object, int] = {}
    codes = np.array([found.setdefault(v, len(found)) for v in column.tolist()])
    return np.fromiter(found, object, len(found)), codes.astype("<f8")


class Labels:
    def __init__(self, y: ArrayLike) -> None:
        self.values, self.codes = factorize(y, "y")
        if len(self.values) > MOST_LABELS:
            raise TooLarge(f"y has {len(self.values)} different labels, and the limit is {MOST_LABELS}")
        self.texts = [text_of(value) for value in self.values]
        name = getattr(y, "name", "")
        self.name = name if isinstance(name, str) and hasattr(y, "iloc") else ""


def _key(text: str) -> Decimal | str:
    """Is the same for a label and for the class that the server makes of it."""
    number = text.strip().replace("\N{MINUS SIGN}", "-")
    return Decimal(number) if NUMBER.fullmatch(number) else unicodedata.normalize("NFC", text.strip())


def find(classes: Sequence[str], values: NDArray[Any]) -> list[int | None]:
    """Returns the index among the caller's values of each of the server's classes."""
    texts = [text_of(value) for value in values]
    exact, alike = ({key(text): i for i, text in enumerate(texts)} for key in (str, _key))
    return [exact[name] if name in exact else alike.get(_key(name)) for name in classes]


def classes_of(classes: Sequence[str], values: NDArray[Any] | None) -> NDArray[Any]:
    """Returns the server's classes as the caller's own values if those are known, or else as numbers or text."""
    if values is not None and None not in (indices := find(classes, values)):
        return values.take(np.array(indices, np.intp))
    if all(re.fullmatch(r"-?\d+", name, re.ASCII) for name in classes):
        return np.array([int(name) for name in classes])
    if all(NUMBER.fullmatch(name) for name in classes):
        return np.array([float(name) for name in classes])
    return np.array(list(classes))
