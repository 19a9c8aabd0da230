"""Train perceptrons, stream their weights, and prove whether data is linearly separable.

The work is done by a daemon: a private one that starts at the first call, or the one that `server=` names.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._history import History, Update
from ._learn import learn
from ._model import Model, load
from ._names import cancel, delete, get, models, predict, put
from ._proofs import Capacity, Separation, Witness, capacity, separate
from ._run import Result, Run
from ._server import Server
from ._train import fit, pocket, train, watch
from .errors import DataWarning, Error, InvalidInput, NotFound, Overflow, TooLarge, Unauthenticated, Unavailable

if TYPE_CHECKING:
    from . import dask as dask
    from .estimators import Perceptron, PerceptronCV, PocketPerceptron
else:

    def __getattr__(name: str) -> object:
        """Imports scikit-learn and Dask, which take a second, only for a program that uses them."""
        if name == "dask":
            return import_module(".dask", __name__)
        if name in __all__:
            return getattr(import_module(".estimators", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "Capacity",
    "DataWarning",
    "Error",
    "History",
    "InvalidInput",
    "Model",
    "NotFound",
    "Overflow",
    "Perceptron",
    "PerceptronCV",
    "PocketPerceptron",
    "Result",
    "Run",
    "Separation",
    "Server",
    "TooLarge",
    "Unauthenticated",
    "Unavailable",
    "Update",
    "Witness",
    "cancel",
    "capacity",
    "delete",
    "fit",
    "get",
    "learn",
    "load",
    "models",
    "pocket",
    "predict",
    "put",
    "separate",
    "train",
    "watch",
]
