"""Classifiers for scikit-learn."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, _safe_indexing, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, column_or_1d, validate_data

from ._labels import array_of, factorize, find, text_of
from ._learn import learn
from ._model import Model
from ._options import ClassWeight, Settings
from ._rows import Matrix, is_frame
from ._run import Result, Run
from ._server import File, ServerLike
from ._table import Kind
from ._train import fit, pocket, train
from ._weights import Floats
from .errors import Error, InvalidInput
from .v1.dataset_pb2 import ColumnReport

RandomState = int | np.random.RandomState | None

EXPECTED_FAILED_CHECKS = dict.fromkeys(
    ("check_sample_weight_equivalence_on_dense_data", "check_sample_weight_equivalence_on_sparse_data"),
    "a weight of 2 makes one step of twice the size, which is not what two visits to the row do",
)
"""For `check_estimator`. scikit-learn's own Perceptron fails the same checks."""


def _read_only(values: Floats) -> Floats:
    values.flags.writeable = False
    return values


class _Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """
    Attributes
    ----------
    classes_ : the labels, sorted.
    model_ : the `perceptron.Model`.
    result_ : the `perceptron.Result` of the last fit.
    coef_, intercept_ : as in scikit-learn. They cannot be changed.
    coef_names_ : the feature of each weight, such as "Sex=female" or "x1*x2". A wide sparse model has none.
    columns_ : what each column of a DataFrame was taken for. It is empty if all are numbers without gaps.
    n_iter_ : the epochs that were begun.
    """

    classes_: NDArray[Any]
    model_: Model
    result_: Result
    coef_names_: NDArray[Any]
    columns_: list[ColumnReport]
    n_iter_: int
    n_features_in_: int
    random_state: RandomState
    class_weight: ClassWeight
    kinds: Mapping[str, Kind] | None
    server: ServerLike
    _parameters: ClassVar[Mapping[str, str]] = {
        "rate": "eta0",
        "epochs": "max_iter",
        "seed": "random_state",
        "no_bias": "fit_intercept=False",
        "folds": "cv",
    }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _features(self, x: Matrix, reset: bool) -> Any:
        """The server checks every value. Only where that is quick do we too, for the messages that users know."""
        given: Any = x
        is_small = getattr(x, "size", 0) < 1 << 16
        is_plain = type(x) is np.ndarray and given.dtype == np.float64 and given.ndim == 2 and given.size > 0
        if is_frame(x) or is_plain and (not is_small or np.isfinite(given).all()):
            return validate_data(self, x, reset=reset, skip_check_array=True)
        return validate_data(self, x, reset=reset, accept_sparse="csr", ensure_all_finite=is_small)

    def _labels(self, y: ArrayLike | None, classes: ArrayLike | None = None) -> tuple[Any, NDArray[Any]]:
        """Returns the labels to send, and all the classes."""
        if y is None:
            raise InvalidInput(f"{type(self).__name__} requires y to be passed, but the target y is None")
        labels = y if hasattr(y, "dtype") and np.ndim(y) == 1 else column_or_1d(array_of(y), warn=True)
        present = factorize(labels, "y")[0]
        values = present if classes is None else factorize(classes, "classes")[0]
        if any(not text_of(value) for value in (*present, *values)):
            raise InvalidInput("y has a label that is NaN, None or empty; leave those rows out")
        if values.dtype.kind not in "biuU":
            check_classification_targets(values if classes is not None else labels)
        if len(values) < 2:
            raise InvalidInput(f"y has {len(values)} class, and a classifier needs at least 2")
        return labels, np.sort(values)

    def _seed(self) -> int:
        state = self.random_state
        return int(state if isinstance(state, Integral) else check_random_state(state).randint(2**31))

    def _data(self, x: Any, classes: NDArray[Any], sample_weight: ArrayLike | None) -> dict[str, Any]:
        """Returns the options that every kind of run has."""
        weights = None if sample_weight is None else _check_sample_weight(sample_weight, x, dtype=np.float64)
        positive = classes[1] if len(classes) == 2 else None  # The server's own order has no regard to case.
        options = {"sample_weight": weights, "class_weight": self._class_weight(classes), "positive": positive}
        return options | {"kinds": self.kinds, "server": self.server, "every": 0}

    def _class_weight(self, classes: NDArray[Any]) -> ClassWeight:
        """As in scikit-learn, the key 1 is the class True, and a fold may lack a class if all the rest have a key."""
        if not isinstance(self.class_weight, Mapping):
            return self.class_weight
        own = {label: label for label in classes}
        weights = {own.get(key, key): weight for key, weight in self.class_weight.items()}
        return {label: weights[label] for label in own} if own.keys() <= weights.keys() else weights

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """A failure leaves the estimator as it was, and is worded with the names of its parameters."""
        before = vars(self).copy()
        try:
            yield
        except BaseException as error:
            self.__dict__ = before
            if isinstance(error, Error):
                error._spell(self._parameters)
                name, colon, rest = str(error).partition(": ")
                error.args = (self._parameters.get(name, name) + colon + rest,)
            raise

    def _keep(self, run: Run, classes: NDArray[Any]) -> Self:
        result = run.result
        indices = find(result.model.message.classes, classes)
        if None in indices and run.started.absent_rows:
            raise InvalidInput("only 1 class has rows whose weight is not 0, and a classifier needs at least 2")
        if None in indices or len(indices) < len(classes) and not run.started.absent_rows:
            raise InvalidInput(f"some of the labels {classes.tolist()} spell the same class; give each one spelling")
        # A class whose rows all have the weight 0 is absent.
        present, self._positions = np.unique(np.array(indices), return_inverse=True)
        self.classes_, self.result_, self.model_, self.n_iter_ = classes[present], result, result.model, result.epochs
        self.coef_names_, self.columns_ = np.array(run.started.feature_names[:], object), list(run.started.columns)
        return self

    def _by_class(self, values: Floats) -> Floats:
        """Puts the first axis, which has the server's classes, in the order of `classes_`."""
        if len(self.classes_) > 2:
            return values[np.argsort(self._positions)]
        return values[np.newaxis] if self._positions[1] else -values[np.newaxis]

    @property
    def coef_(self) -> Floats:
        return _read_only(self._by_class(self._model().weights))

    @property
    def intercept_(self) -> Floats:
        return _read_only(self._by_class(np.asarray(self._model().bias)))

    def _model(self) -> Model:
        check_is_fitted(self)
        self.model_.server = self.server
        return self.model_

    def predict(self, X: Matrix) -> NDArray[Any]:
        """Returns the class of each row. Of two classes, a score of exactly 0 means the second."""
        model = self._model()
        predicted: NDArray[Any] = self.classes_[self._positions][model._class_indices(self._features(X, reset=False))]
        return predicted

    def decision_function(self, X: Matrix) -> Floats:
        """Returns each row's score; with more than two classes, a column for each."""
        scores = self._by_class(self._model().scores(self._features(X, reset=False)).T)
        return scores[0] if len(scores) == 1 else scores.T

    def save(self, path: File) -> None:
        """Writes the model file that the CLI and `perceptron.load` read."""
        self._model().save(path)


class Perceptron(_Classifier):
    """The perceptron. With two classes and `shuffle=False`, its weights are those of scikit-learn's with `tol=None`.

    More classes are learned jointly, and not one against the rest.

    Parameters
    ----------
    fit_intercept, max_iter, shuffle, eta0, random_state, class_weight, warm_start : as in scikit-learn.
    tol : only None. A run stops early when no row is a mistake, and for no other reason.
    average : keep the mean of the weights over all visits, which generalizes better.
    standardize : train on features of mean 0 and deviation 1. `coef_` is still in the data's own units.
    min_score : update until every row's score is past this margin.
    degree : train on all the monomials up to this degree.
    radial, radial_width : train on so many Gaussian bumps.
    kinds : what to take some columns of a DataFrame for: "numbers", "categories", "words" or "times".
    server : the address of a daemon, or a `perceptron.Server`. None starts a private one.
    """

    _bumps: tuple[int | None, float | None]

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: None = None,
        shuffle: bool = True,
        eta0: float = 1.0,
        random_state: RandomState = 0,
        class_weight: ClassWeight = None,
        warm_start: bool = False,
        average: bool = False,
        standardize: bool = False,
        min_score: float = 0.0,
        degree: int = 1,
        radial: int | None = None,
        radial_width: float | None = None,
        kinds: Mapping[str, Kind] | None = None,
        server: ServerLike = None,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol
        self.shuffle = shuffle
        self.eta0 = eta0
        self.random_state = random_state
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.average = average
        self.standardize = standardize
        self.min_score = min_score
        self.degree = degree
        self.radial = radial
        self.radial_width = radial_width
        self.kinds = kinds
        self.server = server

    def _rule(self, earlier: Model | None) -> dict[str, Any]:
        if earlier and (self.radial, self.radial_width) != self._bumps:
            raise InvalidInput("radial: the bumps cannot change once they are fitted; call fit without warm_start")
        self._bumps = self.radial, self.radial_width
        if self.tol is not None:
            raise InvalidInput("tol: a run stops early only when no row is a mistake; pass None, and set max_iter")
        same = {name: getattr(self, name) for name in ("average", "standardize", "min_score", "degree")}
        return same | {"rate": self.eta0, "no_bias": not self.fit_intercept}

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        earlier = getattr(self, "model_", None) if self.warm_start else None
        labels, classes = self._labels(y, self.classes_ if earlier else None)
        with self._fitting():
            x = self._features(X, reset=not earlier)
            options = self._rule(earlier) | self._data(x, classes, sample_weight)
            options |= {"model": earlier, "epochs": self.max_iter, "order": "shuffle" if self.shuffle else "cyclic"}
            if not earlier:
                options |= {"radial": self.radial, "radial_width": self.radial_width}
            return self._keep(train(x, labels, seed=self._seed(), **options), classes)

    def partial_fit(
        self, X: Matrix, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Makes one pass over some rows. The first call needs all the `classes`, unless `fit` has been called."""
        earlier = getattr(self, "model_", None)
        if classes is None and not earlier:
            raise InvalidInput("classes must be passed on the first call to partial_fit")
        if (self.radial, self.radial_width) != (None, None) and not earlier:
            raise InvalidInput("radial: bumps are centred on rows drawn from all, so call fit before partial_fit")
        labels, known = self._labels(y, self.classes_ if classes is None else classes)
        if earlier and not np.array_equal(known, self.classes_):
            raise InvalidInput(f"classes={known} is not the same as on the last call, {self.classes_}")
        with self._fitting():
            x = self._features(X, reset=not earlier)
            options = self._rule(earlier) | self._data(x, known, sample_weight)
            options |= {"model": earlier, "classes": None if earlier else known}
            batch, order = [x, labels, options.pop("sample_weight")], None
            if self.shuffle and len(labels) == x.shape[0]:
                order = np.random.default_rng(self._seed()).permutation(len(labels))
                batch = [None if column is None else _safe_indexing(column, order) for column in batch]
            try:
                return self._keep(learn([(batch[0], batch[1], batch[2])], **options), known)
            except Error as error:
                if order is not None and error.row is not None:
                    error.row = int(order[error.row])
                raise


class PocketPerceptron(_Classifier):
    """The pocket algorithm, which keeps the weights with the fewest errors on the training rows.

    Parameters
    ----------
    ratchet : count the errors only of weights that have lasted longer than the pocket's.
    refine, effort : go on to search for still fewer errors, and for a proof that none exist. It takes two classes.
    The others are those of `Perceptron`. With `shuffle`, rows are drawn at random.

    Attributes
    ----------
    errors_ : those of the weights on the training rows.
    optimal_ : whether it is proved that no hyperplane makes fewer.
    """

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        shuffle: bool = True,
        eta0: float = 1.0,
        random_state: RandomState = 0,
        class_weight: ClassWeight = None,
        standardize: bool = False,
        degree: int = 1,
        radial: int | None = None,
        radial_width: float | None = None,
        ratchet: bool = False,
        refine: bool = False,
        effort: float | None = None,
        kinds: Mapping[str, Kind] | None = None,
        server: ServerLike = None,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.eta0 = eta0
        self.random_state = random_state
        self.class_weight = class_weight
        self.standardize = standardize
        self.degree = degree
        self.radial = radial
        self.radial_width = radial_width
        self.ratchet = ratchet
        self.refine = refine
        self.effort = effort
        self.kinds = kinds
        self.server = server

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        labels, classes = self._labels(y)
        same = ("standardize", "degree", "radial", "radial_width", "ratchet", "refine", "effort")
        options = {name: getattr(self, name) for name in same}
        options |= {"rate": self.eta0, "no_bias": not self.fit_intercept, "epochs": self.max_iter, "seed": self._seed()}
        with self._fitting():
            x = self._features(X, reset=True)
            options |= self._data(x, classes, sample_weight)
            self._keep(pocket(x, labels, order="random" if self.shuffle else "cyclic", **options), classes)
        self.errors_ = self.result_.errors
        self.optimal_ = self.result_.details.optimal or self.errors_ == 0
        return self


class PerceptronCV(_Classifier):
    """Cross-validates some settings, and trains the best on all the rows, as `perceptron fit` does.

    Parameters
    ----------
    cv : the number of folds.
    candidates : the settings to choose from, as options of `perceptron.train`. None takes some that suit the data.
    The others are those of `Perceptron`.

    Attributes
    ----------
    expected_error_, expected_error_interval_ : the share of errors to expect on new rows, and its interval of 95%.
    candidates_, cv_errors_, best_index_ : the settings that were compared, the errors of each, and the one chosen.
    """

    expected_error_: float
    expected_error_interval_: tuple[float, float]
    cv_errors_: Floats
    best_index_: int

    def __init__(
        self,
        *,
        cv: int = 5,
        candidates: Sequence[Settings] | None = None,
        random_state: RandomState = 0,
        class_weight: ClassWeight = None,
        kinds: Mapping[str, Kind] | None = None,
        server: ServerLike = None,
    ) -> None:
        self.cv = cv
        self.candidates = candidates
        self.random_state = random_state
        self.class_weight = class_weight
        self.kinds = kinds
        self.server = server

    def fit(
        self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Rows with the same value in `groups` stay in one fold."""
        if not isinstance(self.cv, Integral):
            raise InvalidInput(
                "cv: it takes a number, since the server draws the folds; for groups, pass groups to fit"
            )
        labels, classes = self._labels(y)
        with self._fitting():
            x = self._features(X, reset=True)
            options = self._data(x, classes, sample_weight) | {"groups": groups}
            run = fit(x, labels, folds=self.cv, candidates=self.candidates, seed=self._seed(), **options)
            plan, *events = run.events()
            self._keep(run, classes)
        self.candidates_ = list(plan.plan.candidates)
        self.cv_errors_ = np.full(len(self.candidates_), np.nan)
        for score in (event.score for event in events if event.score.HasField("errors")):
            self.cv_errors_[score.candidate] = score.errors
        choice = self.result_.details.choice
        self.best_index_, self.expected_error_ = choice.candidate, choice.expected_error
        self.expected_error_interval_ = (choice.expected_error_low, choice.expected_error_high)
        return self
