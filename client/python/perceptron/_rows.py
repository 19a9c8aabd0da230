"""Arrays, sparse matrices and DataFrames as the parts of a data set."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from google.protobuf.message import Message
from numpy.typing import ArrayLike, NDArray

from ._labels import Labels, factorize, text_of
from ._table import Kind, Table
from .errors import InvalidInput, TooLarge
from .v1.dataset_pb2 import Dataset, Packed

PART_BYTES = 1 << 20
"""It leaves room in a message of 4 MiB for a test set, a model and names."""
MOST_ROW_BYTES = 3 << 20


class Shaped(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...


Matrix = ArrayLike | Shaped
"""An array of numbers, a scipy sparse matrix or a pandas DataFrame, with a row for each example."""


def is_frame(x: object) -> bool:
    return hasattr(x, "columns") and (hasattr(x, "iloc") or hasattr(x, "to_pandas"))


def numbers(values: Any, what: str) -> NDArray[Any]:
    """Returns an array that can become float64. It copies only what is not an array of real numbers already."""
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cMm":
            raise TypeError(f"its type is {array.dtype}")
        return array if array.dtype.kind in "biuf" else array.astype(np.float64)
    except (TypeError, ValueError) as cause:
        advice = "; give text and dates in a DataFrame" if what == "X" else ""
        raise InvalidInput(f"{what} is not an array of real numbers ({cause}){advice}") from None


def packed(values: NDArray[Any], dtype: str = "<f8") -> bytes:
    return values.astype(dtype, copy=False).tobytes()


class Dense:
    def __init__(self, x: Matrix, gaps: bool) -> None:
        masked = np.ma.isMaskedArray(x)
        self.x, self.gaps = numbers(np.ma.array(x, dtype=float).filled(np.nan) if masked else x, "X"), gaps
        self.shape = self.x.shape
        self.row_bytes: int | NDArray[np.int64] = 8 * self.shape[-1] if self.shape else 0

    def take(self, into: Packed, start: int, stop: int) -> NDArray[Any]:
        """Describes some rows, and returns their values."""
        for _ in range(self.shape[1] * self.gaps):
            into.columns.add()
        return self.x[start:stop]


class Sparse:
    def __init__(self, x: Any) -> None:
        self.shape, self.x = x.shape, x.tocsr()
        if not self.x.has_canonical_format:
            self.x = self.x.copy()
            self.x.sum_duplicates()
        self.values = numbers(self.x.data, "X")
        self.row_bytes: int | NDArray[np.int64] = 8 + 12 * np.diff(self.x.indptr).astype(np.int64)

    def take(self, into: Packed, start: int, stop: int) -> NDArray[Any]:
        starts = self.x.indptr[start : stop + 1]
        into.starts = packed(starts, "<i8")
        into.indices = packed(self.x.indices[starts[0] : starts[-1]], "<i4")
        return self.values[starts[0] : starts[-1]]


class Rows:
    """The caller's data, which must not change while a call sends it."""

    def __init__(
        self,
        x: Matrix,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        positive: object = None,
        classes: Iterable[object] | None = None,
        kinds: Mapping[str, Kind] | None = None,
        like: Any = None,
    ) -> None:
        """`like` is the message of a model that the rows are for, whose columns have their kinds already."""
        self.matrix: Dense | Sparse | Table
        if is_frame(x):
            self.matrix = Table(x, kinds or {}, like)
        elif kinds:
            raise InvalidInput("kinds: it names the columns of a DataFrame, and X is none")
        else:
            self.matrix = Sparse(x) if hasattr(x, "tocsr") else Dense(x, gaps=bool(like and like.encodings))
        shape = self.matrix.shape
        if len(shape) != 2 or 0 in shape:
            raise InvalidInput(f"X has the shape {shape}, but it takes at least one row of at least one feature")
        if shape[1] > 1 << 26:
            raise TooLarge(f"X has {shape[1]} features, and the limit is {1 << 26}")
        self.count: int = shape[0]
        self.features: int = shape[1]
        self.listed_values = int(self.matrix.x.indptr[-1]) if isinstance(self.matrix, Sparse) else 0
        self.positive = text_of(positive)
        if isinstance(classes, str):
            raise InvalidInput(f"classes: it takes two labels, and not {classes!r}")
        self.pair = [] if classes is None else [text_of(label) for label in classes]
        self.labels = None if y is None else Labels(y)
        self.weights = None if sample_weight is None else numbers(sample_weight, "sample_weight")
        self.groups = None if groups is None else factorize(groups, "groups")[1]
        codes = self.labels.codes if self.labels else None
        for what, column in (("y", codes), ("sample_weight", self.weights), ("groups", self.groups)):
            if column is not None and column.shape != (self.count,):
                raise InvalidInput(f"{what} has the shape {column.shape}, but X has {self.count} rows")
        self.parts = self._cut(self.matrix.row_bytes + 3 * 8)
        """The start and the stop of each."""

    def _cut(self, sizes: int | NDArray[np.int64]) -> list[tuple[int, int]]:
        if np.max(sizes) > MOST_ROW_BYTES:
            raise TooLarge(f"row {np.argmax(sizes)} takes {np.max(sizes)} bytes, and the limit is {MOST_ROW_BYTES}")
        if isinstance(sizes, int):
            return list(pairwise([*range(0, self.count, max(1, PART_BYTES // sizes)), self.count]))
        ends, cuts = np.cumsum(sizes), [0]
        while (start := cuts[-1]) < self.count:
            stop = np.searchsorted(ends, ends[start] - sizes[start] + PART_BYTES, side="right")
            cuts.append(max(start + 1, int(stop)))
        return list(pairwise(cuts))

    def _take(self, into: Packed, start: int, stop: int) -> NDArray[Any]:
        into.features = self.features
        if self.labels:
            into.y = packed(self.labels.codes[start:stop])
            into.labels.extend(self.labels.texts)
        if self.weights is not None:
            into.weights = packed(self.weights[start:stop])
        if self.groups is not None:
            into.groups = packed(self.groups[start:stop])
        return np.ascontiguousarray(self.matrix.take(into, start, stop), "<f8")

    def fill(self, into: Dataset) -> None:
        into.packed.x = self._take(into.packed, 0, self.count).tobytes()

    def encode(self, request: Message, field: str, start: int, stop: int) -> bytes:
        """Returns the bytes of a request with some rows in a field. A message would copy the values several times."""
        described = Packed()
        values = self._take(described, start, stop)
        head = described.SerializeToString() + _opening(described, "x", values.nbytes)
        head = _opening(Dataset(), "packed", len(head) + values.nbytes) + head
        head = _opening(request, field, len(head) + values.nbytes) + head
        return b"".join((request.SerializeToString(), head, values.data))


def _opening(message: Message, field: str, size: int) -> bytes:
    """Returns the tag and the length of a field of so many bytes, which is less than 2^28."""
    tag = message.DESCRIPTOR.fields_by_name[field].number << 3 | 2
    return bytes([tag, size & 127 | 128, size >> 7 & 127 | 128, size >> 14 & 127 | 128, size >> 21])
