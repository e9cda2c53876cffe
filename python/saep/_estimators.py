"""The scikit-learn estimators."""

import contextlib
import html
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._data import Data, Inputs, column_names, is_path, read_labels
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
            A table; pictures as rows x height x width (x channels); or anything `saep fit` reads.
        y : array or path, optional
            The answers. Leave it out where `X` holds them: see `target`.
        sample_weight : array, optional
            How much each row counts.
        eval_set : (X, y) or path, optional
            The rows that choose and prune members, in place of held-out training rows.
        groups : array, optional
            Rows of one group are held out together.
        """
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)
        data = Data(X)
        if data.shape and data.shape[0] == 1:
            raise DataError("cannot learn from 1 sample; some rows train and others select")
        options = self.get_params(deep=False) | self._attach_answers(data, y)
        if self.teacher is not None and not is_path(self.teacher):
            data.set_teacher(predictions_of(options.pop("teacher"), X, y, groups, data.labels))
        if sample_weight is not None:
            data.set_weights(sample_weight)
        if groups is not None:
            data.set_groups(groups)
        if eval_set is not None:
            data.set_validation(self._validation(eval_set, data))

        with Session(options | {"task": self._task()}) as session:
            session.use_cluster()
            search = Handle.create("search", "create", data, session)
            try:
                while call("search_step", search) == MORE:
                    pass
                self._take_result(search, data, session)
            except SAEPError:
                if isinstance(session.held, KeyboardInterrupt):
                    with contextlib.suppress(SAEPError):
                        self._take_result(search, data, session)
                raise
            finally:
                search.close()
        return self

    def _task(self) -> str:
        raise NotImplementedError

    def _attach_answers(self, data: Data, y: Any) -> dict[str, Any]:
        """Returns the options that say where the answers are, if they are not in memory."""
        if is_path(y):
            return {"labels": y}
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
        data = Data(X, training.names, sparse=training.sparse)
        if self._attach_answers(data, y):
            raise UsageError("the answers of eval_set must be an array, or a column of its file")
        return data

    def _take_result(self, search: Handle, data: Data, session: Session) -> None:
        handle = Handle("model")
        call("search_model", search, handle.out)
        model = Model(handle)
        report = call_for_json("search_report", search, model)
        self._adopt(model, data.labels)
        self.report_ = report
        self.notes_ = session.notes
        if data.names:
            self.feature_names_in_ = np.array(data.names, object)
        if data.width is not None:
            self.n_features_in_ = data.width

    def _adopt(self, model: Model, labels: dict[str, Any]) -> None:
        self.model_ = model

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

    def _rows(self, X: Inputs) -> Data:
        """Columns match by name where both sides have names, and else by position."""
        inputs = self._fitted.description["inputs"]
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

    def _outputs(self, X: Inputs) -> NDArray[np.float64]:
        data = self._rows(X)
        with self._session("predict") as session:
            return self.model_.predict(data, session)

    def evaluate(
        self, X: Inputs, y: ArrayLike | StrPath | None = None, *, importance: bool = False
    ) -> dict[str, Any]:
        """The metrics of `saep evaluate`; with `importance`, also what each column is worth."""
        data = self._rows(X)
        answers = {} if y is None else self._attach_answers(data, y)
        with self._session("evaluate", importance=importance, **answers) as session:
            return call_for_json("model_evaluate", self.model_, data, session)

    def save(self, path: StrPath) -> None:
        """Writes the model file that `saep.load`, the command and the C library read."""
        call("model_save", self._fitted, c_text(path))

    def export(self, path: StrPath, format: str | None = None, name: str | None = None) -> None:
        """Writes "onnx" or "c", by default as the extension says. `name` is the C prefix."""
        texts = (None if text is None else c_text(text) for text in (format, path, name))
        call("model_export", self._fitted, *texts)

    def to_html(self) -> str:
        """The model's report, as one self-contained page."""
        return call_for_text("model_html", self._fitted, c_text(type(self).__name__))

    def _repr_html_(self) -> str:
        if not self.__sklearn_is_fitted__():
            return f"<pre>{html.escape(repr(self))}</pre>"
        # A frame keeps the page's styles out of the notebook.
        return (
            f'<iframe sandbox title="Model report" srcdoc="{html.escape(self.to_html())}" '
            'style="width: 100%; height: 40em; border: 0"></iframe>'
        )

    def _repr_mimebundle_(self, **_options: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}


class SAEPClassifier(ClassifierMixin, SAEPEstimator):
    """A small, pruned ensemble of networks that predicts classes from tables or pictures.

    It takes the options of `saep fit` with underscores; None leaves one to the preset.
    """

    classes_: NDArray[Any]

    def _task(self) -> str:
        if self.task == "regression":
            raise UsageError("SAEPClassifier cannot do regression; use SAEPRegressor")
        return self.task or "multiclass"  # which the library calls binary if it finds two classes

    def _adopt(self, model: Model, labels: dict[str, Any]) -> None:
        super()._adopt(model, labels)
        classes = read_labels(model.description["classes"], labels)
        self._columns = np.argsort(classes, kind="stable")  # scikit-learn expects sorted classes
        self.classes_ = classes[self._columns]

    def predict_proba(self, X: Inputs) -> NDArray[np.float64]:
        """A probability for each row and each of `classes_`."""
        probabilities = self._outputs(X)
        probabilities /= probabilities.sum(axis=1, keepdims=True)  # they were rounded as float32
        return probabilities[:, self._columns]

    def predict_log_proba(self, X: Inputs) -> NDArray[np.float64]:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Inputs) -> NDArray[Any]:
        """The likeliest class of each row, in the type that `fit` was given."""
        probabilities = self.predict_proba(X)
        if len(unread := np.flatnonzero(np.isnan(probabilities[:, 0]))):
            raise DataError(
                f"{len(unread)} of the pictures cannot be read, the first in row {unread[0]}; "
                "predict_proba gives NaN for those"
            )
        labels: NDArray[Any] = self.classes_[probabilities.argmax(axis=1)]
        return labels


class SAEPRegressor(RegressorMixin, SAEPEstimator):
    """A small, pruned ensemble of networks that predicts a number from tables or pictures.

    It takes the options of `saep fit` with underscores; None leaves one to the preset.
    """

    def _task(self) -> str:
        if self.task not in (None, "regression"):
            raise UsageError(f"SAEPRegressor cannot do the task {self.task}; use SAEPClassifier")
        return "regression"

    def predict(self, X: Inputs) -> NDArray[np.float64]:
        return self._outputs(X)[:, 0]


for _kind in (SAEPClassifier, SAEPRegressor):
    _kind.__doc__ = (_kind.__doc__ or "").rstrip(" ") + parameter_help()


def load(path: StrPath) -> SAEPClassifier | SAEPRegressor:
    """A fitted estimator from a model file, whoever wrote it."""
    model = Model(Handle.create("model", "load", c_text(path)))
    estimator = SAEPClassifier() if model.description["classes"] else SAEPRegressor()
    estimator._adopt(model, {})
    return estimator
