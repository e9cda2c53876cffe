"""fit --like trains an earlier model's designs on new rows."""

import pytest
from conftest import ROOT, make_table, write_csv

SEARCH = ("--effort", "0.05", "--rounds", "4", "--steps", "400")


def write_month(folder, seed, **more):
    return write_csv(folder / f"{seed}.csv", make_table(seed=seed) | more)


def tried(report):
    return [c["architecture"] for round in report["rounds"] for c in round["candidates"]]


@pytest.mark.parametrize("pruner", ["greedy", "none"])
def test_the_members_designs_are_trained_and_no_others(saep, tmp_path, pruner):
    whole = ("--no-compact", "--no-distil", "--pruner", pruner, "--monotone", "signal:up")
    first = saep.json(
        "fit", write_month(tmp_path, 0), "--target", "answer", *SEARCH, *whole, "-o", tmp_path / "m"
    )
    again = saep.json(
        "fit", write_month(tmp_path, 1), "--like", tmp_path / "m", "-o", tmp_path / "n"
    )
    members = [member["architecture"] for member in first["members"]]
    weightiest = max(first["members"], key=lambda member: member["weight"])["architecture"]
    names = tried(again)
    if weightiest.startswith("residual"):  # its first base stands for it
        place = sum(
            not name.startswith("residual") for name in members[: members.index(weightiest)]
        )
        assert names.pop(place) in tried(first)
    assert names == [name for name in members if not name.startswith("residual")]
    assert len(tried(again)) < len(tried(first))
    assert again["options"]["monotone"] == "signal:up" and again["held_out"]["auc"] > 0.97


def test_a_student_gives_a_student_within_the_budget(saep, tmp_path):
    fit = (
        "--target",
        "answer",
        *SEARCH,
        "--max-bytes",
        "8k",
        "--families",
        "networks",
        "--width",
        128,
    )
    first = saep.json("fit", write_month(tmp_path, 0), *fit, "-o", tmp_path / "m")
    again = saep.json(
        "fit", write_month(tmp_path, 1), "--like", tmp_path / "m", "-o", tmp_path / "n"
    )
    for report in (first, again):
        assert report["members"][0]["architecture"].startswith("student")
    assert again["bytes"] <= 8192 and len(tried(again)) <= 3 and again["held_out"]["auc"] > 0.97


def test_a_column_that_was_ignored_stays_out(saep, tmp_path):
    months = [write_month(tmp_path, seed, leak=make_table(seed=seed)["answer"]) for seed in (0, 1)]
    saep(
        "fit", months[0], "--target", "answer", "--ignore", "leak", *saep.TINY, "-o", tmp_path / "m"
    )
    again = saep.json("fit", months[1], "--like", tmp_path / "m", "--seed", 5, "-o", tmp_path / "n")
    assert "leak" not in [item["name"] for item in again["inputs"]]
    assert again["options"]["seed"] == "5"
    table = make_table()
    del table["signal"]
    lacking = ("fit", write_csv(tmp_path / "d.csv", table), "--like", tmp_path / "m")
    assert "signal" in saep(*lacking, "-o", tmp_path / "n", status=1).stderr


def test_pictures(saep, idx_folder, tmp_path):
    first = saep.json("fit", idx_folder, *saep.TINY, "--no-compact", "-o", tmp_path / "m")
    again = saep.json("fit", idx_folder, "--like", tmp_path / "m", "-o", tmp_path / "n")
    assert tried(again) == [member["architecture"] for member in first["members"]]


def test_a_model_without_designs_lends_its_options(saep, tmp_path):
    data = write_month(tmp_path, 0)
    saep("fit", data, "--target", "answer", *saep.TINY_PAPER, "-o", tmp_path / "m")
    done = saep("fit", data, "--like", tmp_path / "m", "-o", tmp_path / "n")
    assert "no record of its designs" in done.stderr
    assert (
        saep.json("show", tmp_path / "n")["options"] == saep.json("show", tmp_path / "m")["options"]
    )
    assert (
        "--like"
        in saep("fit", data, "--like", ROOT / "README.md", "-o", tmp_path / "n", status=1).stderr
    )
