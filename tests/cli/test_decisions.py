"""Thresholds, the metrics of classes, and held-out predictions, against scikit-learn."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from conftest import ROOT
from exported import STRICT, run
from sklearn import metrics

FIT = ("--target", "kind", "--effort", "0.03", "--rounds", "1", "--threads", "1", "--no-distil")
FIT += ("--selection-folds", "2")


def payments(rows, seed):
    """Fraud is rare, hard to tell, and sorts first."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 2)).round(3), columns=["amount", "hour"])
    odds = np.exp(1.2 * frame["amount"] - 3)
    return frame.assign(kind=np.where(random.random(rows) < odds / (1 + odds), "fraud", "ok"))


@pytest.fixture(scope="module")
def folder(saep, tmp_path_factory):
    folder = tmp_path_factory.mktemp("decisions")
    payments(1500, 0).to_csv(folder / "train.csv", index=False)
    payments(600, 1).to_csv(folder / "test.csv", index=False)
    saep("fit", folder / "train.csv", *FIT, "--decide", "f1", "-o", folder / "m.saep")
    return folder


def predicted(saep, *arguments):
    return pd.DataFrame(saep.rows("predict", *arguments, "--proba"))


def best_of(goal, is_fraud, scores):
    """The rows that the best of all thresholds picks."""
    picks = scores[None, :] >= np.unique(scores)[::-1, None]
    found, alarms = (picks & is_fraud).sum(1), (picks & ~is_fraud).sum(1)
    recall, precision = found / is_fraud.sum(), found / (found + alarms)
    merits = {
        "f1": 2 * found / (found + alarms + is_fraud.sum()),
        "balanced": recall - alarms / (~is_fraud).sum(),
        "recall:0.9": np.where(recall >= 0.9, precision, -1),
        "precision:0.3": np.where(precision >= 0.3, recall, -1),
        "costs:1,20": 20 * found - alarms,
    }
    return picks[merits[goal].argmax()]


@pytest.mark.parametrize("goal", ["f1", "balanced", "recall:0.9", "precision:0.3", "costs:1,20"])
def test_the_threshold_is_the_best_on_the_held_out_rows(saep, folder, tmp_path, goal):
    files = ("-o", tmp_path / "m.saep", "--held-out-predictions", tmp_path / "held.csv")
    report = saep.json("fit", folder / "train.csv", *FIT, "--decide", goal, *files)
    held, answers = pd.read_csv(tmp_path / "held.csv"), payments(1500, 0)["kind"]
    scores = held["p_fraud"].to_numpy(np.float32)
    picked = scores >= np.float32(report["threshold"])
    assert report["positive"] == "fraud" and list(held) == ["prediction", "p_fraud", "p_ok"]
    assert (picked == best_of(goal, (answers == "fraud").to_numpy(), scores)).all()
    # The figures are those of the file, whose blocks each took the other blocks' threshold.
    figures = metrics.precision_recall_fscore_support(answers, held["prediction"], labels=["fraud"])
    for key, figure in zip(("precision", "recall", "f1"), figures):
        assert report["held_out"][key] == pytest.approx(figure[0], abs=1e-5)
    if goal == "f1":
        assert report["held_out"]["f1"] < metrics.f1_score(answers == "fraud", picked)


@pytest.mark.parametrize("threshold", [None, 0.05])
def test_every_front_end_obeys_the_threshold(saep, folder, tmp_path, threshold):
    model, test = folder / "m.saep", payments(600, 1)
    given = ("--threshold", threshold) if threshold else ()
    rows = predicted(saep, model, folder / "test.csv", *given)
    least = threshold or saep.json("show", model)["threshold"]
    expected = np.where(rows["p_fraud"].astype(float) >= least, "fraud", "ok")
    assert least < 0.5 and list(rows["prediction"]) == list(expected)
    report = saep.json("evaluate", model, folder / "test.csv", *given)
    assert report["confusion"] == metrics.confusion_matrix(test["kind"], expected).tolist()
    assert report["f1"] == pytest.approx(
        metrics.f1_score(test["kind"], expected, pos_label="fraud")
    )

    numbers = test[[column["name"] for column in saep.json("show", model)["inputs"]]].astype("f4")
    saep("export", model, "-o", tmp_path / "m.onnx", *given)
    feeds = {name: numbers[[name]].to_numpy() for name in numbers}
    labels = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(["prediction"], feeds)[0]
    assert list(labels) == list(expected)
    saep("export", model, "-o", tmp_path / "m.c", *given)
    (tmp_path / "main.c").write_text("""#include "m.h"
        #include <stdio.h>
        int main(void) {
            float row[M_NUMBERS], out[M_OUTPUTS];
            while (fread(row, sizeof row, 1, stdin)) {
                m_predict(row, 0, out);
                puts(m_class_name(m_decide(out)));
            }
        }\n""")
    run("gcc", "-std=c99", *STRICT, "m.c", "main.c", "-o", "main", cwd=tmp_path)
    assert run(tmp_path / "main", input=numbers.to_numpy().tobytes()).decode().split() == list(
        expected
    )


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_metrics_of_each_class(saep, models, tables, tmp_path, task):
    test = pd.read_csv(tables[f"{task}-test"])
    test["signal"] = np.random.default_rng(0).normal(test["signal"])
    test = pd.concat([test, test[:60].assign(answer=test["answer"][60:120].values)])  # ties
    test["weight"] = weights = np.arange(len(test)) % 3 + 1
    test.to_csv(path := tmp_path / "t.csv", index=False)
    report = saep.json("evaluate", models(task), path, "--weight-column", "weight")
    rows = predicted(saep, models(task), path)
    classes = [own["class"] for own in report["per_class"]]
    figures = metrics.precision_recall_fscore_support(
        test["answer"], rows["prediction"], labels=classes, sample_weight=weights
    )
    expected = dict(zip(("precision", "recall", "f1"), figures))
    expected["average_precision"] = [
        metrics.average_precision_score(
            test["answer"] == name, rows[f"p_{name}"].astype(float), sample_weight=weights
        )
        for name in classes
    ]
    for key, values in expected.items():
        assert [own[key] for own in report["per_class"]] == pytest.approx(list(values))
        assert report[key] == pytest.approx(values[1] if task == "binary" else np.mean(values))


@pytest.mark.parametrize(
    ("names", "given", "positive"),
    [(("0", "1"), (), "1"), (("Yes", "no"), (), "Yes"), (("a", "b"), ("--positive", "b"), "b")],
)
def test_the_positive_class_and_the_advice(saep, tmp_path, names, given, positive):
    frame = payments(1500, 0).replace(dict(zip(("fraud", "ok"), names)))
    frame.to_csv(tmp_path / "t.csv", index=False)
    said = saep("fit", tmp_path / "t.csv", *FIT, *given, "-o", tmp_path / "m.saep").stdout
    shown = saep.json("show", tmp_path / "m.saep")
    assert (shown["positive"], shown["threshold"]) == (positive, None)
    assert shown["advice"]["recall"] > shown["advice"]["recall_now"] + 0.1
    other = "" if positive == names[0] else f" --positive {names[0]}"
    assert f"With --decide f1{other} it would find" in " ".join(said.split())


def test_no_advice_where_classes_are_even(saep, models):
    assert "advice" not in saep.json("show", models("binary"))


def test_held_out_rows_keep_their_places(saep, tmp_path):
    values = np.random.default_rng(0).uniform(0, 100, 400).round(2)
    frame = pd.DataFrame({"x": values, "y": np.where(np.arange(400) % 7, 3 * values, np.nan)})
    frame.to_csv(tmp_path / "t.csv", index=False)
    options = ("fit", tmp_path / "t.csv", *FIT, "--target", "y", "--selection-folds", "1")
    report = saep.json(*options, "-o", tmp_path / "a", "--held-out-predictions", tmp_path / "h.csv")
    held = pd.read_csv(tmp_path / "h.csv")["prediction"]
    assert (
        len(held) == 400 and held[::7].isna().all() and held.count() == report["held_out"]["rows"]
    )
    assert np.sqrt(((held - frame["y"]) ** 2).mean()) == pytest.approx(
        report["held_out"]["rmse"], 1e-3
    )
    saep(*options, "-o", tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *((("--decide", goal), "--decide takes") for goal in ("f2", "recall:2", "costs:1")),
        (("--decide", "f1", "--target", "hour"), "two classes"),
        (("--positive", "theft"), "'fraud' and 'ok'"),
        (("--held-out-predictions", "./m.saep"), "the model's own file"),
        (("--held-out-predictions", "h.csv", "--select-on", "training"), "would be empty"),
    ],
)
def test_refusals(saep, folder, tmp_path, options, cause):
    done = saep("fit", folder / "train.csv", *FIT, *options, "-o", "m.saep", status=2, cwd=tmp_path)
    assert cause in done.stderr and not list(tmp_path.iterdir())


def test_older_models_take_the_likeliest_class(saep, models, tables):
    for name in ("table-f32.saep", "table-v2.saep"):
        path = ROOT / "tests" / "golden" / name
        assert saep.json("show", path).get("threshold") is None
    done = saep("predict", models("multiclass"), tables["multiclass"], "--threshold=0.3", status=2)
    assert "two classes" in done.stderr
