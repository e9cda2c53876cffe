"""--monotone holds for rows far from the training rows, even where the data says otherwise."""

import numpy as np
import pytest
from conftest import make_table, write_csv

QUICK = ("--effort", "0.03", "--rounds", "2")
WAYS = ("--monotone", "up:up,down:down")


def make_rows(count, seed, spread=1):
    random = np.random.default_rng(seed)
    up, down, free = spread * random.uniform(-1, 1, (3, count))
    return {"up": up, "down": down, "free": free, "kind": random.choice(["a", "b", "c"], count)}


def write_training(path, classes, wave):
    rows, random = make_rows(900, 0), np.random.default_rng(1)
    answer = (
        np.tanh(3 * rows["up"]) * (1 + (rows["kind"] == "a")) - rows["down"] + rows["free"] ** 2
    )
    answer += wave * (np.sin(8 * rows["up"]) + np.sin(8 * rows["down"])) + 0.2 * random.normal(
        size=900
    )
    rows["up"] = ["" if row % 20 == 0 else value for row, value in enumerate(rows["up"])]
    return write_csv(path, {**rows, "answer": (answer > 0.3).astype(int) if classes else answer})


def largest_violation(saep, model, classes, folder):
    rows, steps = make_rows(3000, 2, spread=1.5), np.random.default_rng(3).exponential(0.2, 3000)
    variants = [rows, rows | {"up": rows["up"] + steps}, rows | {"down": rows["down"] - steps}]
    data = write_csv(
        folder / "pairs.csv", {key: np.concatenate([v[key] for v in variants]) for key in rows}
    )
    found = saep.rows("predict", model, data, *(["--proba"] if classes else []))
    answers = np.reshape([float(row["p_1" if classes else "prediction"]) for row in found], (3, -1))
    assert (answers[1:] - answers[0]).mean(1).min() > 0.005
    return (answers[0] - answers[1:]).max()


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (False, ("--families", "trees")),
        (True, ("--families", "trees")),
        (False, ("--families", "networks", "--no-distil", "--no-compact")),
        (True, ("--max-bytes", "3k")),
        (False, ("--rounds", 4, "--steps", 400, "--pruner", "none", "--precision", "int8")),
        (True, ("--space", "linked", "--steps", 400, "--links", "all")),
    ],
)
def test_no_pair_of_rows_breaks_a_constraint(saep, tmp_path, classes, options):
    data, model = write_training(tmp_path / "d.csv", classes, wave=0.6), tmp_path / "m"
    saep("fit", data, "--target", "answer", *WAYS, *QUICK, *options, "-o", model)
    assert largest_violation(saep, model, classes, tmp_path) < 1e-6


def test_a_free_model_breaks_them(saep, tmp_path):
    data, model = write_training(tmp_path / "d.csv", False, wave=0.6), tmp_path / "m"
    saep("fit", data, "--target", "answer", *QUICK, "-o", model)
    assert largest_violation(saep, model, False, tmp_path) > 0.3


@pytest.mark.parametrize("families", ["networks", "trees"])
def test_a_true_constraint_costs_little(saep, tmp_path, families):
    fit = ("fit", write_training(tmp_path / "d.csv", False, wave=0), "--target", "answer", *QUICK)
    free, bound = (
        saep.json(*fit, "--families", families, *ways, "-o", tmp_path / "m")["held_out"]["rmse"]
        for ways in ((), WAYS)
    )
    assert bound < 1.05 * free


@pytest.mark.parametrize(
    ("task", "ways", "cause"),
    [
        ("binary", "signal", "COLUMN:up or COLUMN:down"),
        ("binary", "signals:up", "signals"),
        ("binary", "colour:up", "holds categories"),
        ("binary", "signal:up,signal:down", "both ways"),
        ("multiclass", "signal:up", "two classes"),
    ],
)
def test_a_constraint_that_cannot_be_is_refused(saep, tmp_path, task, ways, cause):
    data = write_csv(tmp_path / "d.csv", make_table(60, task=task))
    fit = ("fit", data, "--target", "answer", "--monotone", ways, "-o", tmp_path / "m")
    assert cause in saep(*fit, status=2).stderr
