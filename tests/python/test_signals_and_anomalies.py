"""Signals in the shapes of aeon and sktime, and the detector."""

import numpy as np
import pandas as pd
import pytest
import saep
from sklearn.metrics import roc_auc_score


def waves(count, seed=0):
    """[cases][channels][time], and each one's pitch."""
    random = np.random.default_rng(seed)
    pitches = np.resize([0.3, 0.9], count)
    phases = random.uniform(0, 6, (count, 2, 1))
    X = np.sin(pitches[:, None, None] * np.arange(40) + phases)
    return X + 0.1 * random.normal(size=X.shape), pitches


def fitted(X, y, **options):
    return saep.SAEPClassifier(preset="fast", **options).fit(X, y)


X, PITCHES = waves(24)
Y = np.where(PITCHES > 0.5, "high", "low")
SHAPES = {
    "list": list(X),
    "nested frame": pd.DataFrame([[pd.Series(channel) for channel in case] for case in X]),
    "long frame": pd.concat(dict(enumerate(pd.DataFrame(case.T) for case in X))),
    "list of frames": [pd.DataFrame(case.T) for case in X],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_model(shape):
    found = fitted(SHAPES[shape], Y, signal=True).predict_proba(SHAPES[shape])
    np.testing.assert_array_equal(found, fitted(X, Y, signal=True).predict_proba(X))


def test_one_channel_and_unequal_lengths(tmp_path):
    later = waves(30, seed=1)[0]
    fitted(X[:, 0], Y, signal=True).save(tmp_path / "m.saep")
    assert saep.load(tmp_path / "m.saep").score(later[:, :1], np.resize(Y, 30)) == 1
    ragged = [case[:, : 34 + index % 7] for index, case in enumerate(X)]
    assert fitted(ragged, Y).score(later, np.resize(Y, 30)) == 1


def test_wrong_shapes_are_named():
    with pytest.raises(saep.DataError, match="channel"):
        fitted(X, Y, signal=True).predict(X[:, :1])
    with pytest.raises(saep.DataError, match="as many channels"):
        fitted([X[0], X[1, :1]], Y[:2], signal=True)


def test_regression_and_compare():
    model = saep.SAEPRegressor(signal=True, preset="fast").fit(X, PITCHES)
    assert model.score(*waves(30, seed=1)) > 0.95
    frame = saep.compare(X, Y, signal=True, methods=["pie"], folds=2, effort=0.05)
    assert frame["accuracy"].min() > 0.9


def test_the_detector(tmp_path):
    random = np.random.default_rng(0)
    normal, later = (
        random.normal(size=(rows, 2)) @ [[1, 1, 0], [0, 0.1, 1]] for rows in (2000, 3000)
    )
    later[:100, 1] *= -3
    truth = np.arange(3000) < 100
    detector = saep.SAEPDetector(false_alarms=0.05).fit(normal)
    scores = detector.score_samples(later)
    assert roc_auc_score(truth, -scores) > 0.95
    assert 0.03 < np.mean(detector.predict(later[100:]) == -1) < 0.07
    for marks in (truth.astype(int), np.where(truth, -1, 1)):
        assert detector.evaluate(later, marks)["auc"] == pytest.approx(
            roc_auc_score(truth, -scores), abs=1e-4
        )
    detector.save(tmp_path / "m.saep")
    np.testing.assert_array_equal(saep.load(tmp_path / "m.saep").decision_function(later), scores)
