"""A DataFrame as typed columns. The server turns those into features."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from .errors import InvalidInput, _warn
from .v1 import dataset_pb2 as pb

Kind = Literal["numbers", "categories", "words", "times"]


class Column:
    """Numbers with NaN for a gap, or the codes of some texts."""

    def __init__(self, name: str, series: Any, kind: Kind | None) -> None:
        import pandas as pd

        self.name, self.texts, self.kind = name, None, kind
        if series.dtype.kind == "c":
            raise InvalidInput(f"the column {series.name!r} has complex numbers")
        if isinstance(series.dtype, pd.ArrowDtype) and series.dtype.kind in "Mm":
            series = series.array.__arrow_array__().to_pandas(date_as_object=False)
        if series.dtype.kind == "M":
            series, self.kind = series - pd.Timestamp(0, unit="s", tz=series.dt.tz and "UTC"), kind or "times"
        if series.dtype.kind == "m":
            series = series.dt.total_seconds()
        # As a float, the category True would be 1, and large whole numbers would merge.
        if series.dtype.kind in ("f" if kind == "categories" else "biuf"):
            self.values = series.to_numpy(dtype=np.float64, na_value=np.nan)
            return
        if isinstance(series.dtype, pd.CategoricalDtype):
            self.kind = kind or "categories"
        try:
            self.values, different = pd.factorize(series)
        except TypeError as cause:
            raise InvalidInput(f"the column {series.name!r} has a cell that is not one value ({cause})") from None
        # A gap has the code -1, and so the last text.
        self.texts = [v if isinstance(v, bytes) else str(v).encode() for v in different.tolist()] + [b""]

    def row_bytes(self) -> int | NDArray[np.int64]:
        """Is at least the size of each cell in a part, or else that of the list of texts is small."""
        sizes = np.array([len(text) + 4 for text in self.texts or ()], np.int64)
        return 8 if self.texts is None or len(sizes) <= 64 and sizes.sum() <= 512 else 8 + sizes[self.values]


class Table:
    def __init__(self, frame: Any, kinds: Mapping[str, Kind], like: Any) -> None:
        frame = frame if hasattr(frame, "iloc") else frame.to_pandas()
        for name, kind in kinds.items():
            if name not in frame.columns or kind not in get_args(Kind):
                raise InvalidInput(
                    f"kinds: it takes columns of X, each one of {get_args(Kind)}; not {name!r}: {kind!r}"
                )
        names = [str(name) for name in frame.columns]
        unnamed = [f"x{j + 1}" for j in range(len(names))]
        by_position = like and list(like.feature_names) == unnamed and not set(unnamed) <= set(names)
        if by_position or not any(isinstance(name, str | tuple) for name in frame.columns):
            names = [""] * len(names)
        encodings = zip(like.feature_names, like.encodings, strict=False) if like else ()
        known: dict[str, Kind] = {name: "categories" for name, e in encodings if e.kind == pb.COLUMN_KIND_CATEGORIES}
        self.columns = [
            Column(name, cells, kinds.get(key) or known.get(name or unnamed[j]))
            for j, (name, (key, cells)) in enumerate(zip(names, frame.items(), strict=True))
        ]
        for column in self.columns if like else ():
            column.kind = kinds.get(column.name)
        self.shape: tuple[int, ...] = frame.shape
        self.row_bytes: int | NDArray[np.int64] = sum(column.row_bytes() for column in self.columns)

    def take(self, into: pb.Packed, start: int, stop: int) -> NDArray[np.float64]:
        cells = np.empty((stop - start, len(self.columns)), "<f8")
        for j, column in enumerate(self.columns):
            message = into.columns.add(name=column.name, kind=f"COLUMN_KIND_{column.kind or 'unspecified'}".upper())
            if column.texts is None:
                cells[:, j] = column.values[start:stop]
            else:
                used, cells[:, j] = np.unique(column.values[start:stop], return_inverse=True)
                message.text.extend([column.texts[code] for code in used.tolist()])
        return cells


def warn_of_unused(reports: Iterable[pb.ColumnReport]) -> None:
    why = {pb.COLUMN_KIND_IDS: "nearly every row has a value of its own", pb.COLUMN_KIND_EMPTY: "it is empty"}
    for report in reports:
        if report.kind in why:
            _warn(f"the column {report.name!r} is left out, since {why[report.kind]}")
        elif report.unseen:
            what = "a value that has no weight, which adds nothing"
            _warn(f"the column {report.name!r} has, in {report.unseen} of the rows, {what}")
