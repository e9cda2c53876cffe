import numpy as np
import pandas as pd
import pytest
from saep import SAEPClassifier, SAEPRegressor
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression


def test_an_estimator_teaches_as_its_predictions_do(tiny):
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 3))
    y = np.array([10, 2, 33])[(X + random.normal(size=X.shape)).argmax(axis=1)]
    teacher = LogisticRegression().fit(X, y)
    frame = pd.DataFrame(teacher.predict_proba(X), columns=teacher.classes_)[[33, 2, 10]]
    options = tiny | {"candidates_per_round": 3, "pruner": "none", "rounds": 2}
    alone, by_estimator, by_frame = (
        SAEPClassifier(**options, teacher=given).fit(X, y).predict_proba(X)
        for given in (None, teacher, frame)
    )
    np.testing.assert_array_equal(by_estimator, by_frame)
    assert np.abs(alone - by_estimator).max() > 1e-3


@pytest.mark.parametrize("fitted", [True, False])
def test_the_right_kind_of_teacher_helps_on_noisy_rows(fitted):
    random = np.random.default_rng(0)
    X, new = random.normal(size=(2, 400, 4))
    y = X.sum(axis=1) + 3 * random.normal(size=400)
    model = SAEPRegressor(preset="fast", teacher=LinearRegression().fit(X, y))
    taught, alone = (model if fitted else clone(model)), SAEPRegressor(preset="fast")
    misses = [np.std(each.fit(X, y).predict(new) - new.sum(axis=1)) for each in (taught, alone)]
    assert misses[0] < misses[1]
