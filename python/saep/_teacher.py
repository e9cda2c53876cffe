"""What another model says about the training rows."""

from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, cross_val_predict
from sklearn.utils.validation import check_is_fitted

from ._data import Data, Inputs, column_names, is_path, spell_label
from ._library import UsageError

FOLDS = 5


def _is_unfitted(teacher: Any) -> bool:
    try:
        check_is_fitted(teacher)
    except NotFittedError:
        return True
    except (TypeError, AttributeError):  # not scikit-learn's kind, such as AutoGluon's predictor
        pass
    return False


def _as_table(predictions: Any, classes: Any = None) -> Data:
    """Columns are matched to classes by name, where the teacher says which they are."""
    if hasattr(predictions, "columns") and classes is None:
        classes = predictions.columns
    array = np.asarray(predictions)
    array = array.reshape(len(array), -1)
    named = classes is not None and len(classes) == array.shape[1] > 1
    return Data(array, [spell_label(label) for label in classes] if named else None)


def predictions_of(teacher: Any, X: Inputs, y: Any, groups: Any, labels: dict[str, Any]) -> Data:
    """An estimator that is not fitted yet predicts each row from the other folds."""
    if not hasattr(teacher, "predict"):
        return Data(teacher) if column_names(teacher) else _as_table(teacher)
    if is_path(X) or y is None or is_path(y):
        raise UsageError("an estimator can teach only where X and y are in memory")
    method = "predict_proba" if labels and hasattr(teacher, "predict_proba") else "predict"
    if not _is_unfitted(teacher):
        return _as_table(getattr(teacher, method)(X), getattr(teacher, "classes_", None))
    shuffled = (StratifiedKFold if labels else KFold)(FOLDS, shuffle=True, random_state=0)
    folds = shuffled if groups is None else GroupKFold(FOLDS)
    predictions = cross_val_predict(teacher, X, y, groups=groups, cv=folds, method=method)
    return _as_table(predictions, np.unique(y) if labels else None)
