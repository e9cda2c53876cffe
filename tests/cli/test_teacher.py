"""Learning from another model's predictions."""

import numpy as np
import pytest
from conftest import make_table, write_csv

QUICK = ("--target", "answer", "--preset", "fast")


def noisy_table(rows, seed):
    random = np.random.default_rng(seed)
    a, b = random.uniform(-2, 2, (2, rows)).round(3)
    truth = 1000 + np.sin(2 * a) + a * b / 2
    return {"a": a, "b": b, "answer": (truth + 2 * random.normal(size=rows)).round(3)}, truth


def test_a_teacher_who_knows_better_improves_the_model(saep, tmp_path):
    (train, truth), (test, clean) = noisy_table(300, 0), noisy_table(2000, 1)
    fit = ("fit", write_csv(tmp_path / "train.csv", train), *QUICK, "-o", tmp_path / "m")
    fit += ("--test", write_csv(tmp_path / "test.csv", test | {"answer": clean}))
    teacher = write_csv(tmp_path / "teacher.csv", {"prediction": truth})
    alone, taught = saep.json(*fit), saep.json(*fit, "--teacher", teacher)
    assert taught["test"]["rmse"] < 0.8 * alone["test"]["rmse"]


def test_a_teacher_who_saw_the_answers_does_not_flatter_the_figure(saep, tmp_path):
    """Its predictions for the training rows give away the answers of their neighbours."""
    scores = []
    for seed in range(6):
        random = np.random.default_rng(seed)
        group, answer = np.arange(240) // 4, random.integers(0, 2, 240)
        leak = np.bincount(group, answer)[group] / 4
        data = write_csv(tmp_path / "d.csv", {"g": [f"g{g}" for g in group], "answer": answer})
        teacher = write_csv(tmp_path / "t.csv", {"p": leak})
        report = saep.json("fit", data, *QUICK, "--teacher", teacher, "-o", tmp_path / "m")
        scores.append(report["held_out"]["auc"])
    assert np.mean(scores) < 0.56


def test_the_form_of_the_predictions_does_not_matter(saep, tmp_path):
    table = make_table()
    table["answer"][5] = ""  # the teacher predicts a row without an answer too
    yes = (1 / (1 + np.exp(-np.array(table["signal"]))) * 64).round() / 64
    order = np.random.default_rng(0).permutation(len(yes))
    np.save(tmp_path / "array.npy", np.c_[1 - yes, yes])
    teachers = [
        write_csv(tmp_path / "one.csv", {"score": yes}),
        write_csv(tmp_path / "named.csv", {"p_yes": yes, "p_no": 1 - yes}),
        write_csv(tmp_path / "keyed.csv", {"id": np.array(table["id"])[order], "p": yes[order]}),
        tmp_path / "array.npy",
    ]
    fit = ("fit", write_csv(tmp_path / "d.csv", table), "--target", "answer", *saep.TINY)
    models = []
    for options in [[], *(["--teacher", teacher] for teacher in teachers)]:
        saep(*fit, *options, "-o", tmp_path / "m")
        models.append((tmp_path / "m").read_bytes())
    assert len(set(models[1:])) == 1 and models[0] != models[1]


def test_votes_teach_beside_validation_rows(saep, models, tables, tmp_path):
    data = tables["multiclass"]
    saep("predict", models("multiclass"), data, "-o", tmp_path / "votes.csv")
    options = ("--teacher", tmp_path / "votes.csv", "--validation", tables["multiclass-test"])
    report = saep.json("fit", data, *QUICK, *options, "-o", tmp_path / "m")
    assert report["held_out"]["accuracy"] > 0.8


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"p": [0.5] * 7}, "7 of the data's 400 rows"),
        ({"p": [0.5] * 399 + ["high"]}, "high"),
        ({name: [1 / 3] * 400 for name in "abc"}, "3 columns"),
    ],
)
def test_predictions_that_do_not_suit_the_data_are_refused(saep, tables, tmp_path, columns, cause):
    options = ("--teacher", write_csv(tmp_path / "t.csv", columns), "-o", tmp_path / "m")
    error = saep("fit", tables["binary"], *QUICK, *options, status=1).stderr
    assert "--teacher" in error and cause in error


def test_the_teaching_does_not_choose_between_all_columns_and_the_screened(saep, tmp_path):
    random = np.random.default_rng(0)
    table = make_table() | {f"n{i}": random.normal(size=400).round(2) for i in range(60)}
    fit = (
        "fit",
        write_csv(tmp_path / "d.csv", table),
        *QUICK,
        "--no-compact",
        "-o",
        tmp_path / "m",
    )
    teacher = write_csv(tmp_path / "t.csv", {"score": table["signal"]})
    alone, taught = (saep.json(*fit, *more)["rounds"] for more in ([], ["--teacher", teacher]))
    # The first two candidates are one design on each set of columns.
    assert alone[0]["candidates"][:2] == taught[0]["candidates"][:2] and alone != taught
