"""The questions whose answers are proved: is the data separable, and how many labelings are."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._call import Call
from ._model import Model
from ._options import fill
from ._rows import Matrix, Rows
from ._server import ServerLike
from ._table import Kind, warn_of_unused
from ._weights import Floats
from .errors import InvalidInput
from .v1 import capacity_pb2, separate_pb2

Verdict = Literal["separable", "not separable", "undecided"]


@dataclass(frozen=True, eq=False)
class Witness:
    """A point that is a convex combination of some positive rows, and also of some negative ones.

    Among more classes it may take several of them, and then has no `y` or `point`.
    """

    rows: NDArray[np.int64]
    coefficients: Floats
    y: NDArray[np.int64]
    """The class of each row: -1 or +1."""
    point: Floats
    labels: list[str]
    """The class of each row, as text."""
    rivals: list[str]
    """With more than two classes, the one that each must score above."""
    fractions: list[Fraction]
    """The coefficients exactly. There are none if the proof is an error bound, or if they are too long to send."""


@dataclass(frozen=True, eq=False)
class Separation:
    """A verdict with its proof: a model that makes no mistake, or a witness that none can."""

    verdict: Verdict
    exact: bool
    """Whether the proof was checked in exact arithmetic. If not, a witness rests on a rigorous error bound."""
    model: Model | None
    margin: float | None
    widest: bool
    """Whether that margin is proved to be the widest, to one part in a million."""
    witness: Witness | None
    details: separate_pb2.SeparateResponse = field(repr=False)

    @property
    def weights(self) -> Floats | None:
        return self.model.weights if self.model else None

    @property
    def bias(self) -> Any:
        return self.model.bias if self.model else None


def witness_of(w: separate_pb2.Witness) -> Witness:
    # A Decimal reads a number that is too long for `int`.
    fractions = [Fraction(*(int(Decimal(part)) for part in text.split("/"))) for text in w.fractions]
    rows, coefficients, y, point = map(np.array, (w.rows, w.coefficients, w.y, w.point))
    return Witness(rows, coefficients, y, point, list(w.labels), list(w.rivals), fractions)


def separation_of(details: separate_pb2.SeparateResponse, server: ServerLike, labels: NDArray[Any]) -> Separation:
    verdict = cast(
        Verdict, separate_pb2.Verdict.Name(details.verdict).removeprefix("VERDICT_").lower().replace("_", " ")
    )
    witness = witness_of(details.witness) if details.HasField("witness") else None
    model = Model(details.model, server, labels) if details.HasField("model") else None
    return Separation(verdict, details.exact, model, details.margin or None, details.widest, witness, details)


def separate(
    X: Matrix,
    y: ArrayLike,
    *,
    positive: object = None,
    classes: Iterable[object] | None = None,
    no_bias: bool = False,
    degree: int | None = None,
    radial: int | None = None,
    radial_width: float | None = None,
    seed: int | None = None,
    time_limit: float | None = None,
    sample_weight: ArrayLike | None = None,
    kinds: Mapping[str, Kind] | None = None,
    server: ServerLike = None,
) -> Separation:
    """Decides whether some weights make no mistake: on all classes, on two `classes`, or on `positive` and the rest.

    Rows of weight 0 are absent.
    """
    rows = Rows(X, y, sample_weight, positive=positive, classes=classes, kinds=kinds)
    if not rows.labels:
        raise InvalidInput("y: the labels are missing")
    request = fill(separate_pb2.SeparateRequest(), no_bias=no_bias, degree=degree, time_limit=time_limit)
    fill(request, radial=radial, radial_width=radial_width, seed=seed)

    def attempt() -> Any:
        call.stage(rows, request.dataset)
        return call.send("Separate", request)

    with Call(server) as call:
        details = call.retry(attempt)
    warn_of_unused(details.columns)
    if details.HasField("model"):
        details.model.label_name = rows.labels.name
    return separation_of(details, server, rows.labels.values)


@dataclass(frozen=True, eq=False)
class Capacity:
    """Of the labelings of P points, those that N weights can separate.

    The arrays have a row for each N and a column for each P, less any axis for which one number was given.
    """

    count: Any
    """Whole numbers of any size, or None past 50,000 digits. For `X` without `trials`, the count that was proved."""
    fraction: Any
    """Their share of all the labelings."""
    measured: Any
    """With `trials`, the share of those that were proved separable."""
    points: list[capacity_pb2.CapacityPoint] = field(repr=False)
    """All that the server has said of each pair, such as the interval of an experiment."""
    details: capacity_pb2.CapacityResult = field(repr=False)
    """For `X`, whether the count is `exact`, and the points in `general_position`."""


def capacity(
    points: int | Iterable[int] | None = None,
    dimensions: int | Iterable[int] | None = None,
    *,
    X: ArrayLike | None = None,
    no_bias: bool = False,
    trials: int | None = None,
    seed: int | None = None,
    epochs: int | None = None,
    server: ServerLike = None,
) -> Capacity:
    """Gives Cover's numbers, for which a bias counts among the dimensions; or counts the labelings of `X`."""
    request = fill(capacity_pb2.CapacityRequest(), no_bias=no_bias, trials=trials, seed=seed, epochs=epochs)
    shape = []
    for name, given in (("dimensions", dimensions), ("points", points)):
        values = list(given) if isinstance(given, Iterable) else [given] * (given is not None)
        shape += [len(values)] * isinstance(given, Iterable)
        try:
            getattr(request, name).extend(values)
        except (TypeError, ValueError):
            raise InvalidInput(f"{name}: it takes whole numbers; give rows of your own as X=") from None
    rows = None if X is None else Rows(np.asarray(X))
    pairs: list[capacity_pb2.CapacityPoint] = []

    def attempt() -> capacity_pb2.CapacityResult:
        if rows:
            call.stage(rows, request.dataset)
        request.skip_pairs = len(pairs)
        with call.stream("Capacity", request) as responses:
            for event in (event for response in responses for event in response.events):
                call.progressed()
                pairs.extend([event.point] * event.HasField("point"))
        result: capacity_pb2.CapacityResult = event.result
        return result

    with Call(server) as call:
        details = call.retry(attempt)

    def shaped(values: list[Any], dtype: type = float) -> Any:
        return np.array(values, dtype).reshape(shape)[()]

    # int() alone refuses more than 4,300 digits.
    counts = [int(Decimal(text)) if text else None for text in (details.count or pair.count for pair in pairs)]
    fractions = [int(details.count) / 2**pair.points if details.count else pair.fraction for pair in pairs]
    measured = shaped([pair.experiment.separable / trials for pair in pairs]) if trials else None
    return Capacity(shaped(counts, object), shaped(fractions), measured, pairs, details)
