"""The scikit-learn estimators."""

import contextlib
import copy
import html
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._answers import Answers, Explanation, gather, write_csv
from ._data import Data, Inputs, column_names, is_path, read_labels, spell_label, target_count
from ._library import (
    MORE,
    DataError,
    Handle,
    SAEPError,
    StrPath,
    UsageError,
    c_text,
    call,
    call_for_json,
    call_for_text,
)
from ._model import Member, Model, members_of
from ._parameters import Parameters, parameter_help
from ._session import Session
from ._settings import model_file, monotone_option, row_weights
from ._signals import asks_for_signals
from ._teacher import predictions_of

if TYPE_CHECKING:
    from typing_extensions import Self


class SAEPEstimator(Parameters, BaseEstimator):
    """What the classifier and the regressor share."""

    model_: Model
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    def fit(
        self,
        X: Inputs,
        y: ArrayLike | StrPath | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        eval_set: Any = None,
        groups: ArrayLike | None = None,
    ) -> "Self":
        """Searches for an ensemble and prunes it.

        After Ctrl-C the estimator holds the best ensemble so far, if a round had finished.

        Parameters
        ----------
        X : array, sparse matrix, frame or path
            A table; pictures as rows x height x width (x channels); with `signal`, signals as
            cases x channels x time, or a list of such cases; or anything `saep fit` reads.
        y : array or path, optional
            The answers. Leave it out where `X` holds them: see `target`. Several columns are
            several targets, in which NaN is a gap.
        sample_weight : array, optional
            How much each row counts.
        eval_set : (X, y) or path, optional
            The rows that choose and prune members, in place of held-out training rows.
        groups : array, optional
            Rows of one group are held out together.
        """
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)
        data = Data(X, signal=self._reads_signals())
        if data.shape and data.shape[0] == 1:
            raise DataError("cannot learn from 1 sample; some rows train and others select")
        options = self._library_options(data) | self._attach_answers(data, y)
        sample_weight = row_weights(self.class_weight, y, sample_weight)
        if self.teacher is not None and not is_path(self.teacher):
            data.set_teacher(predictions_of(options.pop("teacher"), X, y, groups, data.labels))
        if sample_weight is not None:
            data.set_weights(sample_weight)
        if groups is not None:
            data.set_groups(groups)
        if eval_set is not None:
            data.set_validation(self._validation(eval_set, data))

        with model_file(self.like) as like, Session(options | {"like": like}) as session:
            session.use_cluster()
            search = Handle.create("search", "create", data, session)
            try:
                while call("search_step", search) == MORE:
                    pass
                self._take_result(search, data, session)
                if self.held_out_predictions:
                    self._take_held_out(search, session)
            except SAEPError:
                if isinstance(session.held, KeyboardInterrupt):
                    with contextlib.suppress(SAEPError):
                        self._take_result(search, data, session)
                raise
            finally:
                search.close()
        return self

    def _reads_signals(self) -> bool:
        if self.__sklearn_is_fitted__():
            return bool(self.model_.description["inputs"][0]["kind"] == "signal")
        return asks_for_signals(vars(self))

    def _task(self) -> str | None:
        raise NotImplementedError

    def _library_options(self, data: Data) -> dict[str, Any]:
        options: dict[str, Any] = self.get_params(deep=False)
        del options["class_weight"]
        if is_path(self.held_out_predictions):
            call("output_check", c_text(options["held_out_predictions"]))
        if self.like is not None and self.preset == "default":  # that of `like` is meant
            del options["preset"]
        return options | {
            "task": self._task(),
            "monotone": monotone_option(self.monotone, data.names),
            "positive": None if self.positive is None else spell_label(self.positive),
            "held_out_predictions": self.held_out_predictions or None,
        }

    def __sklearn_clone__(self) -> "Self":
        """An estimator given as `like` stays fitted."""
        bare = copy.copy(self)
        bare.like = None
        clone: Self = BaseEstimator.__sklearn_clone__(bare)
        clone.like = self.like
        return clone

    def _attach_several(self, data: Data, y: Any, training: Data | None) -> dict[str, Any]:
        names = column_names(y) or [f"y{index}" for index in range(target_count(y))]
        kinds = [isinstance(self, ClassifierMixin)] * len(names)
        known = list(training.targets) if training else names
        if self.__sklearn_is_fitted__():
            known = [str(target.name) for target in self.model_.targets]
            kinds = [bool(target.classes) for target in self.model_.targets]
        if len(known) != len(names):
            raise DataError(f"y has {len(names)} targets, but the model has {len(known)}")
        if sorted(known) == sorted(names):
            data.add_targets(y, names, [kinds[known.index(name)] for name in names])
        else:
            data.add_targets(y, known, kinds)
        return {} if training or self.__sklearn_is_fitted__() else {"target": names}

    def _attach_answers(self, data: Data, y: Any, training: Data | None = None) -> dict[str, Any]:
        """Returns the options that say where the answers are, if they are not in memory."""
        if is_path(y):
            return {"labels": y}
        if y is not None and target_count(y) > 1:
            return self._attach_several(data, y, training)
        if y is not None:
            data.set_answers(y, as_classes=isinstance(self, ClassifierMixin))
        elif data.shape is not None and self.target is None:
            raise UsageError(
                f"{type(self).__name__} requires y to be passed, but the target y is None; "
                "pass y, or name its column with target="
            )
        return {}

    def _validation(self, eval_set: Any, training: Data) -> Data:
        if isinstance(eval_set, list) and len(eval_set) == 1:  # as LightGBM takes it
            eval_set = eval_set[0]
        X, y = eval_set if isinstance(eval_set, tuple) else (eval_set, None)
        data = Data(X, training.names, sparse=training.sparse, signal=self._reads_signals())
        if self._attach_answers(data, y, training):
            raise UsageError("the answers of eval_set must be an array, or a column of its file")
        if (weights := row_weights(self.class_weight, y, None)) is not None:
            data.set_weights(weights)
        return data

    def _take_result(self, search: Handle, data: Data, session: Session) -> None:
        handle = Handle("model")
        call("search_model", search, handle.out)
        model = Model(handle)
        report = call_for_json("search_report", search, model)
        self._adopt(model, list(data.targets.values()) or [data.labels])
        self.report_ = report
        self.notes_ = session.notes
        if data.names:
            self.feature_names_in_ = np.array(data.names, object)
        if data.width is not None:
            self.n_features_in_ = data.width

    def _take_held_out(self, search: Handle, session: Session) -> None:
        answers = gather(self.model_, session, "search_held_out", search)
        self.held_out_predictions_ = self._scores(answers)
        if not isinstance(path := self.held_out_predictions, bool | np.bool_ | None):
            write_csv(self.model_, answers, path, bool(self.keep_formulas))

    def _adopt(self, model: Model, labels: list[dict[str, Any]]) -> None:
        """`labels` are each target's as `fit` was given them, if it was."""
        self.model_ = model
        self.n_outputs_ = len(model.targets)

    def _scores(self, answers: Answers) -> Any:
        """Probabilities or values, in scikit-learn's shapes."""
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        """Plain data only, with the model as its file: skops stores no functions or handles."""
        state = dict(super().__getstate__())
        if "model_" in state:
            state["model_"] = self.model_.to_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if isinstance(contents := state.get("model_"), bytes):
            self.model_ = Model.from_bytes(contents)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        tags.input_tags.three_d_array = True
        tags.non_deterministic = self.time_limit is not None
        return tags

    @property
    def _fitted(self) -> Model:
        check_is_fitted(self)
        return self.model_

    @property
    def members_(self) -> list[Member]:
        """The members that were kept, oldest first."""
        return members_of(self._fitted)

    @property
    def history_(self) -> list[dict[str, Any]]:
        """For each round: its candidates, the one added, the pruner's scores and the one pruned."""
        return list(self._fitted.description["rounds"])

    @property
    def disagreement_(self) -> float:
        """The share of rows on which two members' votes differ, averaged over pairs."""
        return float(self._fitted.description["disagreement"])

    @property
    def _columns_in(self) -> list[str]:
        """The columns that `fit` was given; for a path or a loaded model, those that it reads."""
        names = self._fitted.input_names
        if self._fitted.description["inputs"][0]["kind"] in ("image", "signal", "sparse"):
            return names
        if hasattr(self, "feature_names_in_"):
            given = [name.strip() for name in self.feature_names_in_]
        else:
            given = [f"column_{index + 1}" for index in range(getattr(self, "n_features_in_", 0))]
        return given if set(given) >= set(names) else names

    def _by_column(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """From the model's inputs to `_columns_in`, along the last axis."""
        columns = self._columns_in
        places = {name: index for index, name in reversed(list(enumerate(columns)))}
        spread = np.zeros((*values.shape[:-1], len(columns)))
        spread[..., [places[name] for name in self.model_.input_names]] = values
        return spread

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of how far the columns move typical rows' predictions."""
        if self._fitted.description["inputs"][0]["kind"] in ("image", "signal"):
            raise AttributeError("feature_importances_ is for tables, not pictures or signals")
        return self._by_column(self.model_.importance())

    def explain(self, X: Inputs) -> Explanation:
        """Each column's effect on each row's prediction, as `saep predict --reasons` finds it."""
        answers = self._answers(X, reasons=1)
        target = slice(None) if len(self.model_.targets) > 1 else 0
        effects = self._by_column(answers.effects[:, target])
        return Explanation(self._columns_in, answers.baselines[:, target], effects)

    def _rows(self, X: Inputs) -> Data:
        """Columns match by name where both sides have names, and else by position."""
        inputs = self._fitted.description["inputs"]
        if self._reads_signals():
            return Data(X, signal=True)
        names = getattr(self, "feature_names_in_", None)
        width = getattr(self, "n_features_in_", None)
        by_position = not column_names(X) or (names is None and width is not None)
        sparse = any(column["kind"] == "sparse" for column in inputs)
        positional = None if names is None else list(names)
        data = Data(X, positional, by_position=by_position, sparse=sparse)
        is_table = inputs[0]["kind"] != "image"
        if is_table and by_position and None not in (width, data.width) and data.width != width:
            raise DataError(
                f"X has {data.width} features, but {type(self).__name__} is expecting "
                f"{width} features as input"
            )
        return data

    def _session(self, command: str, /, **options: Any) -> Session:
        return Session(self._options_for(command) | options)

    def _answers(self, X: Inputs, **options: Any) -> Answers:
        data = self._rows(X)
        with self._session("predict", **options) as session:
            return gather(self.model_, session, "model_predict", self.model_, data, session)

    def evaluate(
        self,
        X: Inputs,
        y: ArrayLike | StrPath | None = None,
        *,
        importance: bool = False,
        threshold: float | None = None,
    ) -> dict[str, Any]:
        """The metrics of `saep evaluate`; with `importance`, also what each column is worth."""
        data = self._rows(X)
        answers = {} if y is None else self._attach_answers(data, y)
        options = {"importance": importance, "threshold": threshold} | answers
        with self._session("evaluate", **options) as session:
            return call_for_json("model_evaluate", self.model_, data, session)

    def save(self, path: StrPath) -> None:
        """Writes the model file that `saep.load`, the command and the C library read."""
        call("model_save", self._fitted, c_text(path))

    def export(
        self,
        path: StrPath,
        format: str | None = None,
        name: str | None = None,
        *,
        interval: float | None = None,
        threshold: float | None = None,
        integer: bool | None = None,
        portable: bool | None = None,
    ) -> None:
        """Writes "onnx", "c" or "arduino", by default as the extension says. `name` is the C prefix."""
        texts = (None if text is None else c_text(text) for text in (format, path, name))
        usage = {"interval": interval, "threshold": threshold, "portable": portable}
        with Session(usage | {"integer": integer}) as session:
            call("model_export_with", self._fitted, *texts, session)

    def to_html(self, X: Inputs = None, y: ArrayLike | StrPath | None = None) -> str:
        """The model's report, as one self-contained page; with rows, also how it fares on them."""
        model, title = self._fitted, c_text(type(self).__name__)
        if X is None:
            return call_for_text("model_html", model, title)
        data = self._rows(X)
        answers = {} if y is None else self._attach_answers(data, y)
        with self._session("evaluate", **answers) as session:
            return call_for_text("model_html_with", model, title, data, session)

    def _repr_html_(self) -> str:
        if not self.__sklearn_is_fitted__():
            return f"<pre>{html.escape(repr(self))}</pre>"
        # A frame keeps the page's styles out of the notebook.
        return (
            f'<iframe sandbox="allow-scripts" title="Model report" srcdoc="{html.escape(self.to_html())}" '
            'style="width: 100%; height: 40em; border: 0"></iframe>'
        )

    def _repr_mimebundle_(self, **_options: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}


class SAEPClassifier(ClassifierMixin, SAEPEstimator):
    """A small, pruned ensemble of networks that predicts classes from tables, signals or pictures.

    It takes the options of `saep fit` with underscores; None leaves one to the preset.
    """

    classes_: Any  # an array; with several targets, a list of them

    def _task(self) -> str:
        if self.task == "regression":
            raise UsageError("SAEPClassifier cannot do regression; use SAEPRegressor")
        if self.task == "anomaly":
            raise UsageError("SAEPClassifier cannot detect anomalies; use SAEPDetector")
        return self.task or "multiclass"  # which the library calls binary if it finds two classes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if tags.classifier_tags:
            tags.classifier_tags.multi_label = True
        return tags

    def _adopt(self, model: Model, labels: list[dict[str, Any]]) -> None:
        super()._adopt(model, labels)
        given = labels if len(labels) == len(model.targets) else [{}] * len(model.targets)
        found = [read_labels(target.classes, own) for target, own in zip(model.targets, given)]
        # scikit-learn expects sorted classes.
        orders = [np.argsort(classes, kind="stable") for classes in found]
        ordered = [classes[order] for classes, order in zip(found, orders)]
        self._columns: Any = orders if len(found) > 1 else orders[0]
        self.classes_ = ordered if len(found) > 1 else ordered[0]

    def _for_each_target(self, value: Any) -> list[Any]:
        return value if isinstance(value, list) else [value]

    @property
    def threshold_(self) -> float | None:
        """The probability from which the positive class is predicted, if `decide` picked one."""
        threshold: float | None = self._fitted.description.get("threshold")
        return threshold

    def _scores(self, answers: Answers) -> Any:
        scores = []
        for target, order in zip(self.model_.targets, self._for_each_target(self._columns)):
            own = answers.outputs[:, target.outputs][:, order]
            scores.append(own / own.sum(axis=1, keepdims=True))  # they were rounded as float32
        return scores if len(scores) > 1 else scores[0]

    def predict_proba(self, X: Inputs) -> Any:
        """A probability for each row and each of `classes_`; for several targets, a list."""
        return self._scores(self._answers(X))

    def predict_log_proba(self, X: Inputs) -> Any:
        scores = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return [np.log(own) for own in scores] if isinstance(scores, list) else np.log(scores)

    def predict(self, X: Inputs, *, threshold: float | None = None) -> NDArray[Any]:
        """Each row's class, in the type that `fit` was given.

        It is the likeliest, unless `decide` picked a threshold or one is given here.
        """
        choices = self._answers(X, threshold=threshold).choices
        if len(unread := np.flatnonzero(choices[:, 0] < 0)):
            raise DataError(
                f"{len(unread)} of the files cannot be read, the first in row {unread[0]}; "
                "predict_proba gives NaN for those"
            )
        each = zip(*map(self._for_each_target, (self.classes_, self._columns)), choices.T)
        return _side_by_side([classes[np.argsort(order)][own] for classes, order, own in each])


class SAEPRegressor(RegressorMixin, SAEPEstimator):
    """A small, pruned ensemble of networks that predicts numbers from tables, signals or pictures.

    It takes the options of `saep fit` with underscores; None leaves one to the preset.
    """

    def _task(self) -> str | None:
        if self.class_weight is not None:
            raise UsageError("class_weight is for SAEPClassifier; give fit a sample_weight")
        if self.task == "several":  # each target's own values decide
            return None
        if self.task not in (None, "regression"):
            raise UsageError(f"SAEPRegressor cannot do the task {self.task}; use SAEPClassifier")
        return "regression"

    def _scores(self, answers: Answers) -> NDArray[Any]:
        return _side_by_side(
            [
                np.append(read_labels(target.classes, {}).astype(object), [None])[choices]
                if target.classes
                else answers.outputs[:, target.outputs.start]
                for target, choices in zip(self.model_.targets, answers.choices.T)
            ]
        )

    def predict(self, X: Inputs) -> NDArray[Any]:
        """A value for each row, or for each row and target."""
        return self._scores(self._answers(X))

    def predict_interval(self, X: Inputs, coverage: float = 0.9) -> NDArray[np.float64]:
        """[rows][low, high], between which that share of the answers lie.

        With several targets it is [rows][targets][low, high].
        """
        ranges = self._answers(X, interval=coverage).ranges
        return ranges if ranges.shape[1] > 1 else ranges[:, 0]


class SAEPDetector(OutlierMixin, SAEPEstimator):
    """A small, pruned ensemble that learns what normal rows or signals are like.

    As in scikit-learn, `predict` gives -1 for an anomaly, and lower scores are stranger.
    It takes the options of `saep fit` with underscores; None leaves one to the preset.
    """

    offset_ = 0.0

    def _task(self) -> str:
        if self.task not in (None, "anomaly"):
            raise UsageError(f"SAEPDetector cannot do the task {self.task}")
        return "anomaly"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags

    def _attach_answers(self, data: Data, y: Any, training: Data | None = None) -> dict[str, Any]:
        """Only `evaluate` and the page read `y`, in which 1 or -1 marks an anomaly."""
        if is_path(y):
            return {"labels": y}
        if y is not None and self.__sklearn_is_fitted__():
            marks = np.asarray(y)
            if not np.isin(marks, (-1, 1) if (marks == -1).any() else (0, 1)).all():
                raise DataError("y marks anomalies by 1 among 0s, or by -1 among 1s")
            data.set_classes(marks == (-1 if (marks == -1).any() else 1), ["0", "1"])
            return {"classes": "0"}
        return {}

    def _scores(self, answers: Answers) -> NDArray[np.float64]:
        return -answers.outputs[:, 0]

    def score_samples(self, X: Inputs) -> NDArray[np.float64]:
        """Minus the score of `saep predict`; an alarm is below 0."""
        return self._scores(self._answers(X))

    def decision_function(self, X: Inputs) -> NDArray[np.float64]:
        return self.score_samples(X)

    def predict(self, X: Inputs) -> NDArray[np.int64]:
        """1 for each normal row, and -1 for each anomaly."""
        scores = self.score_samples(X)
        if np.isnan(scores).any():
            raise DataError("some of the files cannot be read; score_samples gives NaN for those")
        return np.where(scores < 0, -1, 1)


def _side_by_side(columns: list[NDArray[Any]]) -> NDArray[Any]:
    if len(columns) == 1:
        return columns[0]
    alike = len({column.dtype.kind for column in columns}) == 1
    numbers = all(column.dtype.kind in "iuf" for column in columns)
    return np.column_stack([own if alike or numbers else own.astype(object) for own in columns])


for _kind in (SAEPClassifier, SAEPRegressor, SAEPDetector):
    _kind.__doc__ = (_kind.__doc__ or "").rstrip(" ") + parameter_help()


def load(path: StrPath) -> SAEPClassifier | SAEPRegressor | SAEPDetector:
    """A fitted estimator from a model file, whoever wrote it."""
    model = Model(Handle.create("model", "load", c_text(path)))
    classes = all(target.classes for target in model.targets)
    detects = model.description["task"] == "anomaly"
    estimator = SAEPClassifier() if classes else SAEPDetector() if detects else SAEPRegressor()
    estimator._adopt(model, [])
    return estimator
