import pickle

import numpy as np
import pytest
import saep
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.datasets import load_diabetes, load_wine
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor


def test_predictions_are_pruned_as_the_command_prunes_them(command, tmp_path):
    random = np.random.default_rng(0)
    y = random.integers(0, 3, 300)
    logits = [skill * np.eye(3)[y] + random.normal(size=(300, 3)) for skill in (2, 0, 2, 0, 2)]
    members = [np.exp(z) / np.exp(z).sum(axis=1, keepdims=True) for z in logits]
    pruning = saep.prune(members, y, pruner="backward", keep=3)
    assert pruning.kept == [0, 2, 4]
    assert pruning.after["accuracy"] == pytest.approx(np.mean(sum(members[::2]).argmax(1) == y))

    paths = [tmp_path / f"{name}.npy" for name in (*range(5), "y")]
    for path, array in zip(paths, [*members, y], strict=True):
        np.save(path, array)
    report = command("prune", *paths[:5], labels=paths[5], pruner="pie")
    for pruning in (saep.prune(members, y=y, pruner="pie"), saep.prune(paths[:5], y, pruner="pie")):
        assert (pruning.kept, pruning.steps) == (report["kept"], report["steps"])


@pytest.mark.parametrize("classes", [["cat", "dog"], [False, True], [3, 7], [0.25, 1.5]], ids=str)
def test_members_may_be_labels_or_values(classes):
    right = np.arange(60) % 2
    members = [np.take(classes, votes) for votes in (1 - right, right, np.zeros(60, int))]
    assert saep.prune(members, np.take(classes, right), pruner="top", keep=1).kept == [1]


def _voters(tree, other):
    return [("gone", "drop"), ("other", other)] + [
        (f"tree{depth}", tree(max_depth=depth, random_state=0)) for depth in (1, 2, 3, 4)
    ]


@pytest.mark.parametrize("weights", ["uniform", "learned"])
@pytest.mark.parametrize(
    "whole",
    [
        ensemble.RandomForestClassifier(12, oob_score=True, random_state=0),
        ensemble.ExtraTreesRegressor(12, random_state=0),
        ensemble.BaggingClassifier(n_estimators=12, max_features=0.3, random_state=0),
        ensemble.BaggingRegressor(n_estimators=12, max_features=0.5, random_state=0),
        ensemble.VotingClassifier(_voters(DecisionTreeClassifier, GaussianNB()), voting="soft"),
        ensemble.VotingClassifier(_voters(DecisionTreeClassifier, GaussianNB()), voting="hard"),
        ensemble.VotingRegressor(_voters(DecisionTreeRegressor, Ridge())),
    ],
    ids=lambda whole: type(whole).__name__,
)
@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB")
def test_a_pruned_ensemble_predicts_what_was_reported(whole, weights):
    X, y = (load_wine if is_classifier(whole) else load_diabetes)(return_X_y=True, as_frame=True)
    y = y.map({0: "z", 1: "10", 2: "9"}) if is_classifier(whole) else y
    whole.fit(X[::2], y[::2])
    X, y, before = X[1::2], y[1::2], whole.predict(X[1::2])
    smaller = saep.prune(whole, X, y, keep=3, pruner="backward", weights=weights)
    smaller = pickle.loads(pickle.dumps(smaller))
    assert len(smaller.estimators_) == 3
    assert weights == "learned" or type(smaller) is type(whole)
    assert not hasattr(smaller, "oob_score_")
    if is_classifier(whole):
        assert smaller.score(X, y) == pytest.approx(smaller.pruning_.after["accuracy"])
    else:
        error = root_mean_squared_error(y, smaller.predict(X))
        assert error == pytest.approx(smaller.pruning_.after["rmse"], rel=1e-4)
    assert_array_equal(whole.predict(X), before)


def test_held_out_rows_may_lack_a_class():
    X, y = load_wine(return_X_y=True)
    forest = ensemble.RandomForestClassifier(8, random_state=0).fit(X[::2], y[::2])
    X, y = X[y != 1], y[y != 1]
    smaller = saep.prune(forest, X, y, keep=3)
    assert smaller.score(X, y) == pytest.approx(smaller.pruning_.after["accuracy"])


def test_figures_on_test_rows():
    X, y = load_wine(return_X_y=True)
    forest = ensemble.RandomForestClassifier(8, max_depth=1, random_state=0).fit(X[::3], y[::3])
    test = X[2::3], y[2::3]
    smaller = saep.prune(forest, X[1::3], y[1::3], keep=3, test=test)
    for when, model in (("before", forest), ("after", smaller)):
        assert smaller.pruning_.test[when]["accuracy"] == pytest.approx(model.score(*test))


def test_boosting_is_refused():
    X, y = load_wine(return_X_y=True)
    with pytest.raises(ValueError, match="only forests"):
        saep.prune(ensemble.AdaBoostClassifier(n_estimators=3).fit(X, y), X, y)


def test_pruning_our_own_estimator(table, fitted):
    smaller = saep.prune(fitted, *table, keep=2)
    assert (len(fitted.members_), len(smaller.members_)) == (4, 2)
    assert smaller.score(*table) == pytest.approx(smaller.pruning_.after["accuracy"])


def test_compare_gives_the_commands_figures(table, command, tmp_path):
    frame, y = table
    frame.assign(answer=y).to_csv(tmp_path / "rows.csv", index=False)
    options = {"preset": "paper", "rounds": 3, "steps": 90, "folds": 2}
    report = command(
        "compare",
        tmp_path / "rows.csv",
        output=tmp_path / "command",
        target="answer",
        methods="adanet,pie",
        **options,
    )
    results = saep.compare(frame, y, methods=["adanet", "pie"], output=tmp_path / "out", **options)
    assert list(results["method"]) == ["adanet", "adanet", "pie", "pie"]
    assert_allclose(results["accuracy"], np.ravel([r["accuracy"] for r in report["results"]]))
    assert "accuracy" in results.attrs["statistics"]
    assert list((tmp_path / "out").rglob("*.svg"))

    both = saep.compare({"a": (frame, y), "b": (frame[::2], y[::2])}, methods="pap", **options)
    assert list(both["data"]) == ["a", "a", "b", "b"]


def test_compare_on_values():
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = X.sum(axis=1)
    results = saep.compare(X, y, methods="adanet", preset="paper", rounds=1, steps=300, folds=2)
    assert (results["r2"] > 0.9).all() and (results["bytes"] > 0).all()
    assert (results["rmse"] < y.std() / 3).all()
