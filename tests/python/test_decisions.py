"""Thresholds, ranges, reasons, losses, constraints, retraining and several targets."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import saep
from saep import SAEPClassifier, SAEPRegressor
from sklearn.base import clone
from sklearn.metrics import f1_score, log_loss, r2_score, recall_score

pytestmark = pytest.mark.filterwarnings("ignore::saep.SAEPWarning")


@pytest.fixture(scope="module")
def tiny(tiny):
    return tiny | {"rounds": 1, "distil": False}


@pytest.fixture(scope="module")
def loans():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(900, 3)), columns=["income", "debt", "noise"])
    X.insert(0, "same", 1.0)
    return X, 10 + 2 * X["income"] - X["debt"] + random.normal(size=900)


def test_decide(loans, tiny, tmp_path, command):
    X, y = loans[0], np.where(loans[1] > 13.5, 2, 10)  # as texts they sort the other way
    model = SAEPClassifier(**tiny, decide="recall:0.95", held_out_predictions=tmp_path / "py.csv")
    scores = model.fit(X, y).predict_proba(X)[:, 0]
    assert list(model.classes_) == [2, 10] and model.threshold_ < 0.5
    assert (model.predict(X) == np.where(scores >= model.threshold_, 2, 10)).all()
    assert (model.predict(X, threshold=0.7) == np.where(scores >= 0.7, 2, 10)).all()
    assert model.evaluate(X, y)["f1"] == pytest.approx(f1_score(y, model.predict(X), pos_label=2))
    assert SAEPClassifier(**tiny, positive=10).fit(X, y).report_["positive"] == "10"

    held = ~np.isnan(model.held_out_predictions_[:, 0])
    loss = log_loss(y[held], model.held_out_predictions_[held])
    assert loss == pytest.approx(model.report_["held_out"]["log_loss"], 1e-4)
    X.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    options = {"held_out_predictions": tmp_path / "c.csv", "output": tmp_path / "m"}
    command(
        "fit",
        tmp_path / "t.csv",
        "--target=y",
        "--task=binary",
        "--decide=recall:0.95",
        **tiny | options | {"distil": "false"},
    )
    pd.testing.assert_frame_equal(*(pd.read_csv(tmp_path / name) for name in ("py.csv", "c.csv")))


def test_class_weight(loans, tiny):
    X, y = loans[0][["debt", "noise"]], loans[1] > 13.5  # too little to be sure by
    weighted = SAEPClassifier(**tiny, class_weight={True: 8, False: 1}).fit(X, y)
    same = SAEPClassifier(**tiny).fit(X, y, np.where(y, 8, 1))
    np.testing.assert_array_equal(weighted.predict_proba(X), same.predict_proba(X))
    plain, balanced = (
        SAEPClassifier(**tiny, class_weight=own).fit(X, y) for own in (None, "balanced")
    )
    assert recall_score(y, balanced.predict(X)) > recall_score(y, plain.predict(X))
    assert balanced.predict_proba(X)[:, 1].mean() > 1.3 * plain.predict_proba(X)[:, 1].mean()
    with pytest.raises(saep.UsageError, match="sample_weight"):
        SAEPRegressor(class_weight="balanced").fit(*loans)


@pytest.mark.parametrize("as_array", [False, True])
def test_intervals_and_reasons(loans, tiny, as_array, tmp_path):
    X, y = loans[0].to_numpy() if as_array else loans[0], loans[1]
    model = SAEPRegressor(**tiny).fit(X, y)
    low, high = model.predict_interval(X, 0.8).T
    assert 0.72 < y.between(low, high).mean() < 0.9
    why = model.explain(X)
    np.testing.assert_allclose(why.baseline + why.effects.sum(1), model.predict(X), atol=1e-9)
    assert as_array or why.columns == list(X)
    truth = loans[0].to_numpy() * [0, 2, -1, 0]
    assert np.corrcoef(why.effects.ravel(), truth.ravel())[0, 1] > 0.95
    np.testing.assert_allclose(model.feature_importances_, [0, 2 / 3, 1 / 3, 0], atol=0.1)
    assert "The worst mistakes" in model.to_html(X, y)
    model.export(tmp_path / "m.c", interval=0.8)
    assert "80% of the" in (tmp_path / "m.h").read_text()


def test_loss(loans, tiny):
    model = SAEPRegressor(**tiny, loss="quantile:0.9").fit(*loans)
    assert (loans[1] <= model.predict(loans[0])).mean() == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize("monotone", [{"debt": "up"}, {2: 1}, [0, 0, 1, 0], ["debt:up"], "debt:up"])
def test_monotone(loans, tiny, monotone):
    X, y = loans
    X = X.to_numpy() if monotone == {2: 1} else X
    model = SAEPRegressor(**tiny, monotone=monotone).fit(X, y)
    assert (model.predict(X + np.array([0, 0, 0.5, 0])) >= model.predict(X) - 1e-5).all()


def test_like(loans, tiny, tmp_path):
    X, y = loans
    first = SAEPRegressor(**tiny, loss="absolute").fit(X[:500], y[:500])
    first.save(tmp_path / "first.saep")
    again = [
        clone(SAEPRegressor(like=like, n_jobs=1)).fit(X, y)
        for like in (first, tmp_path / "first.saep")
    ]
    assert again[0].model_.to_bytes() == again[1].model_.to_bytes()
    assert (
        again[0].report_["options"]["preset"] == "fast" and again[0].report_["loss"] == "absolute"
    )
    assert [own.architecture for own in again[0].members_] == [
        own.architecture for own in first.members_
    ]


def test_families_and_text(tiny):
    random = np.random.default_rng(0)
    y = random.random(300) < 0.5
    X = pd.DataFrame({"note": [f"{'good' if own else 'poor'} item {i}" for i, own in enumerate(y)]})
    model = SAEPClassifier(**tiny, families=["trees"], text=["note"]).fit(X, y)
    assert {member["family"] for member in model.report_["members"]} == {"trees"}
    assert model.report_["inputs"][0]["kind"] == "text"
    assert list(model.predict(pd.DataFrame({"note": ["so GOOD", "poor"]}))) == [True, False]


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray, pl.from_pandas])
def test_several_numbers(loans, tiny, form):
    X, y = loans
    whole = pd.DataFrame({"a, b": y, "count": (3 * X["debt"]).round()})
    gappy = form(whole.mask(np.random.default_rng(1).random(whole.shape) < 0.2))
    X = X.to_numpy() if form is np.asarray else X
    model = SAEPRegressor(**tiny).fit(X, gappy, eval_set=(X[:200], gappy[:200]))
    scores = r2_score(whole, model.predict(X), multioutput="raw_values")
    assert scores.min() > 0.7 and model.n_features_in_ == 4
    figures = model.evaluate(X, form(whole))["targets"]
    assert [own["r2"] for own in figures.values()] == pytest.approx(list(scores))
    assert model.predict_interval(X).shape == (900, 2, 2)
    why = model.explain(X[:9])
    np.testing.assert_allclose(why.baseline + why.effects.sum(2), model.predict(X[:9]), atol=1e-9)


def test_several_labels(loans, tiny, tmp_path):
    X, y = loans
    whole = pd.DataFrame(
        {
            "big": y > 10,
            "band": np.array(["low", "mid", "top"])[np.digitize(X["debt"], [-0.5, 0.5])],
        }
    )
    model = SAEPClassifier(**tiny).fit(
        X, whole.mask(np.random.default_rng(1).random(whole.shape) < 0.2)
    )
    assert [list(own) for own in model.classes_] == [[False, True], ["low", "mid", "top"]]
    assert [own.shape for own in model.predict_proba(X)] == [(900, 2), (900, 3)]
    assert ((model.predict(X) == whole).mean() > 0.8).all()
    assert model.evaluate(X, whole[["band", "big"]]) == model.evaluate(X, whole)
    assert "big: The worst mistakes" in model.to_html(X, whole)
    model.save(tmp_path / "m.saep")
    for other in (saep.load(tmp_path / "m.saep"), pickle.loads(pickle.dumps(model))):
        assert (other.predict(X) == model.predict(X)).all()
    with pytest.raises(saep.DataError, match="name of another column"):
        SAEPClassifier(**tiny).fit(X, whole.rename(columns={"big": "debt"}))


def test_a_mixture_in_a_file(loans, tiny, tmp_path):
    X, y = loans
    X.assign(size=y, owes=np.where(X["debt"] > 0, "yes", "no")).to_csv(
        path := tmp_path / "t.csv", index=False
    )
    model = SAEPRegressor(**tiny, target="size,owes", task="several").fit(path)
    sizes, owes = model.predict(path).T
    assert r2_score(y, sizes) > 0.7 and ((owes == "yes") == (X["debt"] > 0)).mean() > 0.9
    assert set(model.evaluate(path)["targets"]) == {"size", "owes"}
