"""The keyword arguments of training. They have the names and the defaults of the CLI's flags."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, Literal, TypedDict, TypeVar

from google.protobuf.message import Message
from numpy.typing import ArrayLike

from ._labels import text_of
from ._rows import numbers
from .errors import InvalidInput
from .v1 import settings_pb2 as pb

ClassWeight = Mapping[Any, float] | Literal["balanced"] | None


class Rule(TypedDict, total=False):
    """What an update does."""

    rate: float
    rule: Literal["fixed", "error_correction", "batch", "absolute"]
    schedule: Literal["constant", "inverse"]
    min_score: float
    no_bias: bool
    average: bool
    standardize: bool
    degree: int
    class_weight: ClassWeight
    init: Literal["zero", "random"]
    weights: ArrayLike
    bias: float
    seed: int


class Settings(Rule, total=False):
    """The whole of how a run on some rows goes."""

    epochs: int
    updates: int
    time_limit: float
    """In seconds."""
    order: Literal["cyclic", "shuffle", "shuffle_once", "random"]
    radial: int | None
    radial_width: float | None
    ratchet: bool
    refine: bool
    effort: float | None


class Thinning(TypedDict, total=False):
    every: int
    """Send every so many updates. 0 sends none, which is quickest if only the result matters."""
    events_per_second: float


class Stream(Thinning, total=False):
    curve: bool
    """Give each epoch's errors and loss."""
    bounds: bool
    """Give the terms of the convergence theorem, in the events."""
    from_update: int
    visits: bool
    """Give an event for every visit, with its row, its score and whether it is a mistake."""
    max_visits: int


_FIELDS = {
    "epochs": "max_epochs",
    "updates": "max_updates",
    "events_per_second": "max_events_per_second",
    "holdout": "fraction",
}
_ZERO_LOOKS_UNSET = ("min_score", "no_bias", "standardize", "average", "ratchet", "refine")

M = TypeVar("M", bound=Message)


def check_names(function: str, options: Mapping[str, object], known: Any) -> None:
    for name in options.keys() - known.__annotations__.keys():
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")


def fill(message: M, **values: Any) -> M:
    """Sets the fields of a message to those values that are not None, and names any that does not suit."""
    for name, value in values.items():
        if value is None:
            continue
        field = message.DESCRIPTOR.fields_by_name[_FIELDS.get(name, name)]
        if field.enum_type:
            choices = {v.name.split("_", 1)[1].lower(): v.number for v in field.enum_type.values if v.number}
            if (number := choices.get(str(value).replace("-", "_"))) is None:
                raise InvalidInput(f"{name}: {value!r} is not one of {', '.join(choices)}")
            value = number
        try:
            value = value.item() if hasattr(value, "item") else value
            if field.type == field.TYPE_BOOL and value not in (False, True):
                raise ValueError("it takes True or False")
            if field.message_type:
                getattr(message, name).FromTimedelta(
                    value if isinstance(value, timedelta) else timedelta(seconds=value)
                )
            else:
                setattr(message, field.name, value)
        except (TypeError, ValueError, OverflowError) as cause:
            raise InvalidInput(f"{name}: it cannot be {value!r} ({cause})") from None
    return message


def class_weighting(weight: ClassWeight) -> pb.ClassWeighting | None:
    if weight is None:
        return None
    if isinstance(weight, Mapping):
        return pb.ClassWeighting(by_label=[fill(pb.LabelWeight(label=text_of(k)), weight=w) for k, w in weight.items()])
    if weight != "balanced":
        raise InvalidInput(f"class_weight: it takes a dict or 'balanced', and not {weight!r}")
    return pb.ClassWeighting(balanced=True)


def settings_of(options: Mapping[str, Any], goes_on: bool = False) -> pb.Settings:
    """In a run that goes on from a model, the options that are given override its own."""
    given = {name: options[name] for name in options.keys() & Settings.__annotations__.keys()}
    settings = pb.Settings(class_weight=class_weighting(given.pop("class_weight", None)))
    if (weights := given.pop("weights", None)) is not None:
        settings.weights.extend(numbers(weights, "weights").ravel().tolist())
    if goes_on:
        settings.overrides.extend(name for name in (*_ZERO_LOOKS_UNSET, "class_weight") if name in options)
    return fill(settings, **given)


def stream_of(options: Mapping[str, Any]) -> pb.StreamOptions:
    given = {name: options[name] for name in options.keys() & Stream.__annotations__.keys()}
    return fill(pb.StreamOptions(packed=not given.get("bounds")), **given)
