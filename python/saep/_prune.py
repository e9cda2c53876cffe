"""Pruning a finished ensemble: arrays of predictions, scikit-learn's ensembles, or our own."""

import copy
from collections.abc import Sequence
from ctypes import c_size_t
from dataclasses import dataclass, field
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, is_classifier

from . import _ensembles
from ._data import Data, Inputs, column_names, holds_amounts, is_path, pointers_to
from ._estimators import SAEPEstimator
from ._library import DataError, Handle, StrPath, UsageError, call_for_json
from ._model import Model
from ._session import Session

Estimator = TypeVar("Estimator", bound=BaseEstimator)
_Rows = tuple[list[Data], Data]  # each member's outputs, and the answers


@dataclass(frozen=True)
class Pruning:
    """What `saep prune --json` reports. `kept` indexes the members in the order given.

    `held_out` is what to expect on new rows, and has an `interval`. `after` is from the rows that
    chose the members. `test` has the figures before and after on other rows.
    """

    kept: list[int]
    weights: list[float]
    before: dict[str, Any]
    held_out: dict[str, Any]
    after: dict[str, Any] = field(repr=False)
    test: dict[str, Any] | None
    steps: list[dict[str, Any]] = field(repr=False)
    curve: list[dict[str, Any]] = field(repr=False)


def _pruning(report: dict[str, Any]) -> Pruning:
    report.setdefault("test", None)
    return Pruning(**{name: report[name] for name in Pruning.__dataclass_fields__})


def _member(outputs: Any) -> Data:
    if is_path(outputs) or column_names(outputs):
        return Data(outputs)
    array = np.asarray(outputs)
    if array.ndim not in (1, 2):
        raise DataError(f"a member's predictions are rows or rows x classes, not {array.shape}")
    # Booleans in one column are labels, and are spelled as the answers are.
    is_labels = array.ndim == 1 and array.dtype == bool
    return Data((array.astype(str) if is_labels else array).reshape(len(array), -1))


def _prune_rows(
    rows: _Rows, test: _Rows | None, weights: ArrayLike | None, options: dict[str, Any]
) -> Pruning:
    members, answers = rows
    test_members, test_answers = test or (None, None)
    if test_members is not None and len(test_members) != len(members):
        raise UsageError(f"there are {len(members)} members, but test has {len(test_members)}")
    if weights is not None:
        answers.set_weights(weights)
    both = (pointers_to(members), test_members and pointers_to(test_members))
    with Session(options) as session:
        count = c_size_t(len(members))
        return _pruning(call_for_json("prune_tested", *both, count, answers, test_answers, session))


def _answers(y: Any, *, as_classes: bool) -> Data:
    if is_path(y):
        return Data(y)
    answers = Data(np.zeros((len(y), 1)))
    answers.set_answers(y, as_classes=as_classes)
    return answers


def _rows_of_predictions(predictions: Any, y: Any, task: str | None) -> _Rows:
    members = [_member(outputs) for outputs in predictions]
    widths = {member.width for member in members} - {None}
    as_classes = is_path(y) or bool(widths - {1}) or not holds_amounts(y, task)
    return members, _answers(y, as_classes=as_classes)


def _class_indexes(y: ArrayLike, classes: NDArray[Any]) -> NDArray[np.int32]:
    places = {label: index for index, label in enumerate(classes.tolist())}
    try:
        return np.array([places[label] for label in np.ravel(y).tolist()], np.int32)
    except KeyError as unseen:
        raise DataError(f"y holds the class {unseen}, which the ensemble never saw") from None


def _rows_of_ensemble(ensemble: Any, X: Inputs, y: Any) -> _Rows:
    members = [_member(outputs) for outputs in _ensembles.member_outputs(ensemble, X)]
    if not is_classifier(ensemble):
        return members, _answers(y, as_classes=False)
    answers = Data(np.zeros((len(y), 1)))
    names = [str(index) for index in range(len(ensemble.classes_))]
    answers.set_classes(_class_indexes(y, ensemble.classes_), names)
    return members, answers


def _prune_own(
    estimator: SAEPEstimator, X: Inputs, y: Any, weights: ArrayLike | None, options: dict[str, Any]
) -> Any:
    data = estimator._rows(X)
    answers = {} if y is None else estimator._attach_answers(data, y)
    if weights is not None:
        data.set_weights(weights)
    handle = Handle("model")
    with estimator._session("evaluate", **answers | options) as session:
        report = call_for_json("model_prune", estimator.model_, data, session, handle.out)
    smaller: Any = copy.copy(estimator)
    smaller.model_ = Model(handle)
    smaller.report_ = smaller.model_.description
    smaller.pruning_ = _pruning(report)
    return smaller


@overload
def prune(
    ensemble: Sequence[ArrayLike | StrPath] | NDArray[Any],
    /,
    y: ArrayLike | StrPath,
    *,
    sample_weight: ArrayLike | None = None,
    test: Any = None,
    **options: Any,
) -> Pruning: ...
@overload
def prune(
    ensemble: Estimator,
    /,
    X: Inputs,
    y: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    test: Any = None,
    **options: Any,
) -> Estimator: ...
def prune(  # type: ignore[misc]
    ensemble: Any,
    /,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: ArrayLike | None = None,
    test: Any = None,
    **options: Any,
) -> Any:
    """Drops the members that an ensemble can do without. Give rows that it did not train on.

    `prune(predictions, y)` takes an array for each member (probabilities, logits, labels or
    values) and returns a `Pruning`.

    `prune(estimator, X, y)` takes a fitted forest, bagging or voting ensemble, or a SAEP
    estimator. It returns a smaller estimator, with the `Pruning` as `pruning_`.

    The options are those of `saep prune` with underscores, such as `pruner="pie"` or `keep=20`.
    `test`, a second pair like `(predictions, y)` or `(X, y)`, gives figures that chose nothing.
    """
    if isinstance(ensemble, SAEPEstimator) and X is not None:
        if test is not None and not is_path(test):
            raise UsageError("for a SAEP estimator, test is a path; or evaluate() the result")
        return _prune_own(ensemble, X, y, sample_weight, options | {"test": test})
    if test is not None and not (isinstance(test, tuple) and len(test) == 2):
        raise UsageError("test must be a pair: (predictions, y), or (X, y) for an estimator")
    if not isinstance(ensemble, BaseEstimator):
        if (X is None) == (y is None):
            raise UsageError("pruning predictions needs only the answers: prune(predictions, y)")
        task = options.get("task")
        rows = _rows_of_predictions(ensemble, X if y is None else y, task)
        test_rows = test and _rows_of_predictions(test[0], test[1], task)
        return _prune_rows(rows, test_rows, sample_weight, options)

    if X is None or y is None:
        raise UsageError("pruning an estimator needs held-out rows: prune(estimator, X, y)")
    rows = _rows_of_ensemble(ensemble, X, y)
    if is_classifier(ensemble):
        options = {"scores": "probabilities"} | options
    pruning = _prune_rows(rows, test and _rows_of_ensemble(ensemble, *test), sample_weight, options)
    smaller = _ensembles.reassemble(ensemble, pruning.kept, pruning.weights)
    smaller.pruning_ = pruning
    return smaller
