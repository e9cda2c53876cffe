"""saep predict and saep evaluate."""

import csv
import re
import shutil

import numpy as np
import pytest
from conftest import make_table, write_csv


def column(rows, name, kind=str):
    return np.array([kind(row[name]) for row in rows])


def test_evaluate_agrees_with_predicted_probabilities(saep, models, tables):
    model, data = models("multiclass"), tables["multiclass-test"]
    rows = saep.rows("predict", model, data, "--proba", "--keep-columns", "id,answer")
    classes = ["high", "low", "middle"]
    assert list(rows[0]) == ["id", "answer", "prediction", *(f"p_{name}" for name in classes)]
    assert list(column(rows, "id")) == make_table(200, 1)["id"]
    chances = np.stack([column(rows, f"p_{name}", float) for name in classes], axis=1)
    truth, votes = (column(rows, name, classes.index) for name in ("answer", "prediction"))
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (chances.argmax(axis=1) == votes).all()

    report = saep.json("evaluate", model, data)
    assert report["accuracy"] == pytest.approx((truth == votes).mean())
    assert report["log_loss"] == pytest.approx(-np.log(chances[range(200), truth]).mean(), rel=1e-4)
    confusion = np.bincount(3 * truth + votes, minlength=9).reshape(3, 3).tolist()
    assert report["confusion"] == confusion
    lines = [line.split() for line in saep("evaluate", model, data).stdout.splitlines()]
    for name, counts in zip(classes, confusion):
        assert [name, *map(str, counts)] in [line[:4] for line in lines]


@pytest.mark.parametrize("scale", [1e-12, 1e-3, 1, -1e7, 1e18])
def test_values_are_written_with_every_digit_that_matters(saep, tmp_path, scale):
    table = make_table(task="regression")
    table["answer"] = np.float32((np.array(table["answer"]) - 100) * scale).tolist()
    data, model = write_csv(tmp_path / "data.csv", table), tmp_path / "m.saep"
    saep("fit", data, "--target", "answer", *saep.TINY, "--rounds", 1, "-o", model)
    values = column(saep.rows("predict", model, data), "prediction", np.float32)
    errors = values.astype(float) - np.float32(table["answer"])
    assert saep.json("evaluate", model, data)["mae"] == pytest.approx(
        abs(errors).mean(), rel=1e-9, abs=0
    )
    assert "regression" in saep("predict", model, data, "--proba", status=2).stderr


def test_every_way_in_and_out_gives_the_same_rows(saep, models, tables, tmp_path):
    arguments = ("predict", models("binary"), tables["binary-test"], "--proba")
    text = saep(*arguments).stdout
    assert saep.json(*arguments, "-o", tmp_path / "out.csv")["rows"] == 200
    assert (tmp_path / "out.csv").read_text() == text
    assert saep(*arguments, "-o", "-", "--threads", 1).stdout == text
    piped = saep(
        "predict", models("binary"), "-", "--proba", input=tables["binary-test"].read_text()
    )
    assert piped.stdout == text
    objects = saep.json(*arguments)["predictions"]
    rows = csv.DictReader(text.splitlines())
    assert objects == [row | {name: float(row[name]) for name in ("p_no", "p_yes")} for row in rows]


def test_a_long_table_keeps_its_order_and_an_empty_one_its_header(saep, models, tables):
    header, body = tables["binary-test"].read_text().split("\n", 1)
    arguments = ("predict", models("binary"), "-", "--proba", "--keep-columns", "id")
    first, once = saep(*arguments, input=f"{header}\n{body}").stdout.split("\n", 1)
    same = saep(*arguments, input=f"{header}\n{body * 600}").stdout == f"{first}\n{once * 600}"
    assert same
    assert saep(*arguments, input=f"{header}\n").stdout == f"{first}\n"


def test_pictures_are_named_and_a_corrupt_one_gets_an_empty_row(
    saep, models, picture_folder, tmp_path
):
    rows = saep.rows("predict", models("pictures"), picture_folder)
    assert len(rows) == 90
    assert np.mean([f"{row['prediction']}/" in row["file"] for row in rows]) > 0.8
    flat = shutil.copytree(picture_folder / "bar", tmp_path / "flat")
    good = min(flat.iterdir())
    assert len(saep.rows("predict", models("pictures"), good)) == 1
    (flat / "broken.png").write_bytes(good.read_bytes()[:60])
    done = saep(
        "predict", models("pictures"), flat, "--proba", "-o", tmp_path / "out.csv", status=1
    )
    assert "broken.png" in done.stderr
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert len(lines) == 32
    assert lines[-1].endswith("broken.png,,,,")


def test_the_test_part_is_used_and_fitted_classes_are_kept_to(saep, models, idx_folder, tmp_path):
    assert len(saep.rows("predict", models("idx"), idx_folder)) == 150
    pair = tmp_path / "pair.saep"
    fitted = saep.json("fit", idx_folder, *saep.TINY_PAPER, "--classes", "0,2", "-o", pair)
    assert saep.json("evaluate", pair, idx_folder) == fitted["test"]
    assert fitted["test"]["rows"] == 100
    everything = saep.json("evaluate", pair, idx_folder, "--classes", "0,1,2")
    assert everything["accuracy"] == pytest.approx(fitted["test"]["accuracy"] * 100 / 150)


def test_the_least_budget_drops_the_history_but_not_the_choice_of_classes(saep, tmp_path):
    table = make_table(task="multiclass")
    table["answer"] = [answer.replace("low", 'low, "very"') for answer in table["answer"]]
    data = write_csv(tmp_path / "t.csv", table)
    fit = ("fit", data, "--target", "answer", "--classes", 'high,"low, ""very"""', *saep.TINY)
    fit += ("-o", tmp_path / "m", "--max-bytes")
    least = re.search(r"is (\d+) bytes", saep(*fit, 100, status=1).stderr)[1]
    fitted = saep.json(*fit, least)
    assert "options" not in saep.json("show", tmp_path / "m") and fitted["bytes"] <= int(least)
    chosen = sum(answer != "middle" for answer in table["answer"])
    assert saep.json("evaluate", tmp_path / "m", data)["rows"] == chosen < 400


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_importance_finds_the_columns_that_matter(saep, models, tables, task):
    arguments = ("evaluate", models(task), tables[f"{task}-test"], "--importance")
    report = saep.json(*arguments)
    assert report == saep.json(*arguments, "--threads", 1)
    rises = {entry["name"]: entry["rise"] for entry in report["importance"]}
    assert list(rises)[:2] == ["signal", "helper"]
    assert abs(rises["noise"]) < 0.1 * rises["signal"]
    assert "signal" in saep(*arguments).stdout


def test_many_classes_give_the_commonest_mistakes(saep, tmp_path):
    data = write_csv(
        tmp_path / "many.csv", {"x": range(300), "y": [f"c{row // 12}" for row in range(300)]}
    )
    saep("fit", data, "--target", "y", *saep.TINY, "--rounds", 1, cwd=tmp_path)
    confusion = np.array(saep.json("evaluate", tmp_path / "many.saep", data)["confusion"])
    np.fill_diagonal(confusion, 0)
    lines = saep("evaluate", tmp_path / "many.saep", data).stdout.split("mistakes")[1].splitlines()
    expected = sorted(confusion[confusion > 0], reverse=True)[:20]
    assert [int(line.split()[-1]) for line in lines[2 : lines.index("")]] == expected
