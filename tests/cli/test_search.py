"""The round loop, its spaces and its budgets, seen through `saep fit`."""

import re

import numpy as np
import pytest
from conftest import make_pictures, make_table, write_csv, write_idx

PAPER = ("--preset", "paper", "--steps", "300", "--rounds", "5", "--width", "8")


@pytest.fixture
def search(saep, tmp_path):
    def run(data, *options):
        target = ("--target", "answer") if data.suffix == ".csv" else ()
        report = saep.json("fit", data, *target, *options, "-o", run.model)
        assert report["bytes"] == run.model.stat().st_size
        return report

    run.model = tmp_path / "model.saep"
    return run


def replay(report):
    """The members' rounds and depths, as the rounds' own account leaves them."""
    members = {}
    for number, round_ in enumerate(report["rounds"]):
        deepest = max(members.values(), default=1)
        assert [c["depth"] for c in round_["candidates"]] == [deepest, deepest + 1]
        if round_["added"] is not None:
            objectives = [c["objective"] for c in round_["candidates"]]
            assert objectives[round_["added"]] == min(objectives)
            members[number] = round_["candidates"][round_["added"]]["depth"]
        assert len(round_["scores"]) == len(members)
        if round_["pruned"] is not None:
            assert len(members) >= 3
            del members[round_["pruned"]]
    return members


@pytest.mark.parametrize("weights", ["uniform", "learned"])
@pytest.mark.parametrize("pruner", ["none", "prs", "pap", "pie"])
def test_each_method_follows_algorithm_1(search, idx_folder, pruner, weights):
    report = search(idx_folder, *PAPER, "--pruner", pruner, "--weights", weights)
    assert {m["round"]: m["depth"] for m in report["members"]} == replay(report)
    assert sum(m["weight"] for m in report["members"]) == pytest.approx(1, abs=1e-5)
    sizes = [145 * 8 + (m["depth"] - 1) * 9 * 8 + 9 * 3 for m in report["members"]]
    assert report["parameters"] == sum(sizes)
    assert (report["size"] < 5) == (pruner != "none")
    assert report["test"]["accuracy"] > 0.95


def test_pruning_frees_bytes(search, idx_folder):
    whole, pruned = (search(idx_folder, *PAPER, "--pruner", p) for p in ("none", "pie"))
    assert pruned["size"] < whole["size"]
    assert pruned["bytes"] < whole["bytes"] - 4 * 145 * 8


def test_ties_keep_the_ensemble_and_a_penalty_keeps_it_shallow(search, idx_folder):
    options = (*PAPER, "--pruner", "none")
    stubborn = search(idx_folder, *options, "--objective", "error", "--grow", "if-better")
    assert stubborn["size"] < 5
    assert {m["round"]: m["depth"] for m in stubborn["members"]} == replay(stubborn)
    shallow = search(idx_folder, *options, "--depth-penalty", "100")
    assert [m["depth"] for m in shallow["members"]] == [1] * 5


@pytest.mark.parametrize(
    "options",
    [
        ("--space", "cnn"),
        ("--space", "cnn-pool"),
        ("--space", "linked"),
        ("--space", "linked", "--links", "all"),
        ("--space", "linked", "--select-on", "held-out", "--train-against", "ensemble"),
        ("--train-against", "ensemble"),
        ("--optimizer", "adam", "--rate", "0.02"),
        ("--optimizer", "momentum", "--rate", "0.1"),
        ("--activation", "sigmoid", "--rate", "0.05"),
    ],
    ids=" ".join,
)
def test_every_space_and_way_to_train_learns(saep, search, idx_folder, options):
    report = search(idx_folder, *PAPER, *options, "--threads", "1")
    assert report["test"]["accuracy"] > 0.95
    alone = search.model.read_bytes()
    search(idx_folder, *PAPER, *options, "--threads", "3")
    assert search.model.read_bytes() == alone


@pytest.mark.parametrize("links", ["previous", "all"])
def test_linked_layers_read_what_the_equations_say(search, idx_folder, links):
    options = ("--space", "linked", "--links", links, "--pruner", "none")
    report = search(idx_folder, *PAPER, *options)
    depths, total = [], 0
    for member in report["members"]:
        depths.append(member["depth"])
        widths = [144] + [8 * sum(d >= k for d in depths) for k in range(1, depths[-1])]
        reads = np.cumsum(widths) if links == "all" else widths
        total += sum((n + 1) * 8 for n in reads)
        total += 3 * (1 + 8 * (depths[-1] if links == "all" else 1))
    assert max(depths) > 1
    assert report["parameters"] == total


def test_cached_outputs_are_those_of_the_saved_model(saep, search, tables):
    for precision in ("f32", "int8"):
        data = tables["regression"]
        report = search(data, *PAPER, "--space", "linked", "--precision", precision)
        scored = saep.json("evaluate", search.model, data)
        assert scored["rmse"] == pytest.approx(report["training"]["rmse"], rel=1e-4)


def test_folded_batch_norm_and_sharpening_reach_the_saved_model(saep, search, tmp_path):
    for name, count, seed in (("train", 300, 0), ("held", 90, 1)):
        pixels, labels = make_pictures(count, seed, size=24)
        labels[::6] = 0
        (tmp_path / name).mkdir()
        write_idx(tmp_path / name / "train-images-idx3-ubyte", pixels)
        write_idx(tmp_path / name / "train-labels-idx1-ubyte", labels)
    report = search(tmp_path / "train", *saep.TINY, "--validation", tmp_path / "held")
    scored = saep.json("evaluate", search.model, tmp_path / "held")
    assert scored["accuracy"] > 0.8
    # Each row's figure comes from a temperature that was fitted without it.
    assert 1 < report["held_out"]["log_loss"] / scored["log_loss"] < 1.1


def test_probes_leave_the_ensemble_once_a_full_training_beats_them(search, tmp_path):
    pixels, labels = make_pictures(17000, size=8)
    noise = np.random.default_rng(0).integers(0, 200, pixels.shape)
    write_idx(tmp_path / "train-images-idx3-ubyte", pixels // 5 + noise)
    write_idx(tmp_path / "train-labels-idx1-ubyte", labels)
    report = search(tmp_path, "--effort", 0.37, "--rounds", 3, "--pruner", "none")
    assert [len(round_["candidates"]) for round_ in report["rounds"]][:2] == [2, 1]
    assert {member["round"] for member in report["members"]} == {2}


def test_the_vector_instruction_sets_give_the_same_bytes(saep, tables, idx_folder, tmp_path):
    if saep.json("info")["isa"] != "avx512":
        pytest.skip("needs two vector instruction sets")
    for data in ((idx_folder,), (tables["multiclass"], "--target", "answer")):
        for isa in ("avx2", "avx512"):
            saep("fit", *data, *saep.TINY, "-o", tmp_path / isa, env={"SAEP_ISA": isa})
        assert (tmp_path / "avx2").read_bytes() == (tmp_path / "avx512").read_bytes()


@pytest.mark.parametrize("kind", ["table", "pictures"])
def test_the_least_budget_that_an_error_names_can_be_met(saep, search, tables, idx_folder, kind):
    data = idx_folder if kind == "pictures" else tables["binary"]
    target = () if kind == "pictures" else ("--target", "answer")
    command = ("fit", data, *target, *saep.TINY, "-o", search.model, "--max-bytes")
    least = int(re.search(r"is (\d+) bytes", saep(*command, 300, status=1).stderr)[1])
    saep(*command, least - 1, status=1)
    for budget in (least, least + 700, 3 * least, 10 * least):
        assert search(data, *saep.TINY, "--max-bytes", budget)["bytes"] <= budget


def test_a_latency_budget_bounds_the_work_for_a_row(saep, search, idx_folder):
    """By these costs a row takes a microsecond for each dense layer, and nothing else counts."""
    costs = ("--latency-calibration", "0,0,0,1" + ",0" * 12)
    options = (*PAPER, "--pruner", "none", *costs, "--max-latency-us")
    layers = {most: len(search(idx_folder, *options, most)["layers"]) for most in (2, 7, 1000)}
    assert 2 == layers[2] < layers[7] <= 7 < layers[1000]
    refused = saep("fit", idx_folder, *options, 1.9, "-o", search.model, status=1)
    assert "is 2.0 microseconds" in refused.stderr


def test_a_time_limit_cuts_the_work_only_where_it_must(search, idx_folder, tmp_path):
    """A billion steps would take hours, and only a job that was not cut short is stored."""
    endless = ("--steps", 10**9, "--rounds", 10, "--checkpoint", tmp_path / "kept")
    cut = search(idx_folder, *PAPER, *endless, "--time-limit", 1)
    assert cut["finished"] and len(cut["rounds"]) < 10
    assert cut["jobs"]["trained"] > 0 and not list((tmp_path / "kept").iterdir())
    free, ample = (search(idx_folder, *PAPER, *limit) for limit in ((), ("--time-limit", 10**6)))
    assert (ample["rounds"], ample["test"]) == (free["rounds"], free["test"])


def test_a_full_budget_swaps_members(search, idx_folder):
    report = search(idx_folder, *PAPER, "--rounds", "8", "--pruner", "none", "--max-members", "2")
    assert report["size"] == 2
    later = report["rounds"][2:]
    assert all((r["added"] is None) == (r["pruned"] is None) for r in later)
    assert any(r["added"] is not None for r in later)


def test_divergence_is_an_error_only_when_nothing_is_left(saep, tables, tmp_path):
    options = (
        "--target",
        "answer",
        *PAPER,
        "--optimizer",
        "momentum",
        "--rate",
        "1000",
        "--verbose",
    )
    done = saep("fit", tables["regression"], *options, "-o", tmp_path / "m", status=1)
    assert "it diverged, and is dropped" in done.stderr
    assert "every candidate diverged" in done.stderr


def test_columns_of_noise_are_screened_out(saep, search, tmp_path):
    random = np.random.default_rng(0)
    noise = {f"n{i}": random.normal(size=400).round(2).tolist() for i in range(600)}
    data = write_csv(tmp_path / "wide.csv", make_table() | noise)
    report = search(data, *saep.TINY, "--no-compact", "--no-distil", "--families", "networks")
    assert all("screened" in member["architecture"] for member in report["members"])
    assert report["held_out"]["accuracy"] > 0.85


def test_a_single_value_of_a_column_can_carry_the_signal(saep, search, tmp_path):
    values = np.random.default_rng(0).integers(0, 60, 3000)
    columns = {"x": values.tolist(), "answer": np.where(np.isin(values, [7, 31, 32, 50]), "a", "b")}
    report = search(write_csv(tmp_path / "spikes.csv", columns), "--preset", "fast")
    assert report["held_out"]["accuracy"] > 0.995
