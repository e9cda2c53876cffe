"""The default ends small: the frontier, students, and what a model no longer reads."""

import re
import shlex
import signal

import numpy as np
import pytest
from conftest import make_table, write_csv
from sklearn.datasets import load_iris

QUICK = ("--target", "answer", "--preset", "fast")


@pytest.fixture
def fit(saep, tmp_path):
    def run(columns, *options):
        run.data = write_csv(tmp_path / "data.csv", columns)
        report = saep.json("fit", run.data, *QUICK, *options, "-o", run.model)
        assert report["bytes"] == run.model.stat().st_size
        return report

    run.model = tmp_path / "model.saep"
    return run


def coded_table(rows, seed):
    """A code of 1,500 levels, of which ten common ones decide the answer."""
    random = np.random.default_rng(seed)
    common = random.random(rows) < 0.4
    codes = np.where(common, random.integers(0, 10, rows), random.integers(10, 1500, rows))
    columns = {f"sensor_with_a_long_name_{i}": random.normal(size=rows).round(2) for i in range(30)}
    answer = np.where(common & (codes % 2 == 0), "yes", "no")
    return columns | {"code": [f"part-{code:05}" for code in codes], "answer": answer}


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_the_default_is_far_smaller_and_as_good(fit, tmp_path, task):
    test = ("--test", write_csv(tmp_path / "test.csv", make_table(4000, 1, task)))
    key = "rmse" if task == "regression" else "log_loss"
    whole = ("--no-compact", "--no-distil")
    # On one table, a few held-out rows decide the choice.
    tables = [make_table(1500, seed, task) for seed in (0, 2, 3, 4, 5)]
    pairs = [(fit(table, *test, *whole), fit(table, *test)) for table in tables]
    larger, smaller = np.median([[report["bytes"] for report in pair] for pair in pairs], 0)
    assert smaller < 16000 < larger
    assert np.mean([small["test"][key] / large["test"][key] for large, small in pairs]) < 1.03
    (large, small), best = pairs[0], fit(tables[0], "--no-compact")
    for report in (large, best, small):
        sizes, losses = zip(*((point["bytes"], point["loss"]) for point in report["frontier"]))
        assert list(sizes) == sorted(set(sizes)) and list(losses) == sorted(losses, reverse=True)
        own = losses[sizes.index(report["bytes"])]
        assert own == pytest.approx(report["held_out"][key], rel=1e-4)
    assert best["frontier"][-1]["bytes"] == best["bytes"] >= small["bytes"]


def smooth_table(rows, seed):
    random = np.random.default_rng(seed)
    x = random.random((rows, 6)).round(3).T
    answer = np.sin(5 * x[0] * x[1]) + x[2] * x[3] + np.cos(6 * x[4] * x[5])
    answer += 0.1 * random.normal(size=rows)
    return {f"x{i}": column for i, column in enumerate(x)} | {"answer": answer.round(3)}


def test_megabytes_that_gain_little_are_left_out(fit, tmp_path):
    options = ("--test", write_csv(tmp_path / "test.csv", smooth_table(4000, 1)))
    options += ("--families", "trees", "--rounds", 2, "--effort", 1)
    large, small = (fit(smooth_table(8000, 0), *options, *more) for more in (["--no-compact"], []))
    assert small["bytes"] < 0.6 * large["bytes"] and large["bytes"] > 3e6
    doublings = np.log2(large["bytes"] / 1e6)
    assert small["test"]["rmse"] < (1 + 0.005 * doublings) * large["test"]["rmse"]


def test_the_frontier_is_printed_and_plotted(saep, fit, tmp_path):
    points = fit(make_table(), "--no-compact", "--no-distil")["frontier"]
    page = tmp_path / "page.html"
    assert len(points) > 1
    assert saep("show", fit.model, "--html", page).stdout.count("<- this model") == 1
    assert "Size in kB" in page.read_text()


@pytest.mark.parametrize("seed", range(2))
def test_iris_takes_a_few_kilobytes(fit, seed):
    X, y = load_iris(return_X_y=True)
    columns = {f"x{i}": column for i, column in enumerate(X.T)} | {"answer": y}
    report = fit(columns, "--preset", "default", "--seed", seed)
    assert report["bytes"] < 8192 and report["held_out"]["accuracy"] > 0.92


def test_a_small_budget_keeps_the_columns_and_levels_that_count(saep, fit, tmp_path):
    report = fit(coded_table(6000, 0), "--max-bytes", "2k")
    inputs = {entry["name"]: entry for entry in report["inputs"]}
    assert report["bytes"] <= 2048 and len(inputs) < 10
    assert {f"part-{code:05}" for code in range(0, 10, 2)} <= set(inputs["code"]["levels"])
    new = coded_table(500, 1)
    data = write_csv(tmp_path / "new.csv", {name: new[name] for name in [*inputs, "answer"]})
    assert saep.json("evaluate", fit.model, data)["accuracy"] == 1


def test_the_least_budget_that_is_named_can_be_met(saep, fit):
    fit(coded_table(1000, 0))
    refusal = saep("fit", fit.data, *QUICK, "--max-bytes", 100, "-o", fit.model, status=1).stderr
    least = int(re.search(r"is (\d+) bytes", refusal)[1])
    assert fit(coded_table(1000, 0), "--max-bytes", least)["bytes"] <= least < 1200


def test_a_column_that_no_member_reads_is_not_required(saep, fit, tmp_path):
    random = np.random.default_rng(0)
    columns = {name: random.normal(size=2000).round(2) for name in "abcdefg"}
    columns["h"] = random.choice(["left", "right"], 2000)
    report = fit(columns | {"answer": 3 * columns["a"]}, "--max-bytes", 1100)
    unread = [entry["name"] for entry in report["inputs"] if entry.get("unread")]
    assert "h" in unread and "a" not in unread
    fewer = write_csv(tmp_path / "few.csv", {k: v for k, v in columns.items() if k not in unread})
    whole, part = (saep("predict", fit.model, data) for data in (fit.data, fewer))
    assert whole.stdout == part.stdout and "warning" not in whole.stderr + part.stderr


def test_an_interrupted_search_keeps_to_its_budget(saep, tables, tmp_path):
    options = ("--target", "answer", "--preset", "best", "--max-bytes", "3k", "-o", tmp_path / "m")
    with saep.start("fit", tables["binary"], *options) as process:
        next(line for line in process.stderr if line.startswith("round 1"))
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 130 and (tmp_path / "m").stat().st_size <= 3072
    assert saep.json("evaluate", tmp_path / "m", tables["binary-test"])["accuracy"] > 0.8


def test_the_commands_that_fit_suggests_run(saep, tables, tmp_path):
    text = saep("fit", tables["binary"], *QUICK, "-o", "it's a model", cwd=tmp_path).stdout
    suggested = [shlex.split(line) for line in text.partition("Next:\n")[2].splitlines()]
    assert len(suggested) == 2
    for _, *words in suggested:
        saep(*(tables["binary"] if word == "NEW_DATA" else word for word in words), cwd=tmp_path)
