"""saep compare: its results against separate fits, and its statistics against SciPy."""

import csv
import json
import signal
import subprocess
import sys
import warnings
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import ROOT, make_pictures, make_table, write_csv, write_idx
from scipy import stats

EIGHT = ["adanet", "prs", "pap", "pie", "adanet.w", "prs.w", "pap.w", "pie.w"]
SIGNS = {"accuracy": -1, "size": 1, "seconds": 1, "disagreement": -1, "bytes": 1}


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def timeless(report):
    return [{**entry, "seconds": None} for entry in report["results"]]


def noisy_pictures(count, seed=0):
    """Hard enough that members differ and methods part ways."""
    pixels, labels = make_pictures(count, seed)
    noise = np.random.default_rng(seed).integers(0, 200, pixels.shape)
    return (pixels // 5 + noise).astype(np.uint8), labels


def write_pictures(folder, pixels, labels, held):
    folder.mkdir()
    for part, rows in (("train", ~held), ("t10k", held)):
        write_idx(folder / f"{part}-images-idx3-ubyte", pixels[rows])
        write_idx(folder / f"{part}-labels-idx1-ubyte", labels[rows])
    return folder


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare") / "noisy"
    return write_pictures(folder, *noisy_pictures(600), np.arange(600) >= 500)


@pytest.fixture(scope="module")
def study(saep, pictures):
    """Four data sets, the eight methods, a sweep and an unranked method."""
    folder = pictures.parent / "study"
    options = ["--pairs", "0-1,2-0,1-2,all", "--alphas", "0:1:0.25", "--folds", "4", "--seed", "3"]
    options += ["--unranked", "adanet.if-better", "-o", folder]
    return folder, saep.json("compare", pictures, *saep.TINY_PAPER, *options)


def held_rows(folder, data, fold):
    rows = [row for row in read_csv(folder / "folds.csv") if row["data"] == data]
    return np.array([int(row["fold"]) == fold for row in rows])


def assert_equals_fit(saep, entry, fold, seed, *arguments):
    pruner, *suffixes = entry["method"].replace("adanet", "none").split(".")
    options = ["--pruner", pruner, "--seed", seed + fold]
    options += ["--weights", "learned" if "w" in suffixes else "uniform"]
    options += ["--grow", "if-better" if "if-better" in suffixes else "always"]
    options += [] if entry["alpha"] is None else ["--alpha", f"{entry['alpha']:g}"]
    fit = saep.json("fit", *arguments, *options)
    assert entry["kept"][fold] == [member["round"] for member in fit["members"]]
    assert entry["depths"][fold] == [member["depth"] for member in fit["members"]]
    for key in ("size", "bytes", "parameters", "disagreement"):
        assert entry[key][fold] == pytest.approx(fit[key], rel=1e-9), key
    for key in ("rmse", "r2") if "rmse" in entry else ("accuracy", "log_loss"):
        assert entry[key][fold] == pytest.approx(fit["test"][key], rel=1e-9), key


@pytest.mark.parametrize(("data", "classes", "fold"), [("noisy", [0, 1, 2], 0), ("2-0", [0, 2], 3)])
def test_shared_candidates_give_what_separate_fits_give(saep, study, tmp_path, data, classes, fold):
    folder, report = study
    pixels, labels = noisy_pictures(600)
    rows = np.isin(labels, classes)
    part = write_pictures(tmp_path / "d", pixels[rows], labels[rows], held_rows(folder, data, fold))
    entries = [entry for entry in report["results"] if entry["data"] == data]
    assert len({entry["log_loss"][fold] for entry in entries}) > 2
    seeds = {data_set["name"]: data_set["seed"] for data_set in report["data_sets"]}
    assert list(seeds.values()) == [3, 7, 11, 15]
    for entry in entries:
        assert_equals_fit(
            saep, entry, fold, seeds[data], part, *saep.TINY_PAPER, "-o", tmp_path / "m"
        )
    assert report["jobs"]["trained"] == report["jobs"]["distinct"] < report["jobs"]["asked"] / 4


@pytest.mark.parametrize(
    "options", [("--space", "linked"), ("--train-against", "ensemble"), ("--max-bytes", "16k")]
)
def test_candidates_that_depend_on_members_are_not_confused(saep, pictures, tmp_path, options):
    options = (*saep.TINY_PAPER, "--rounds", "5", *options)
    methods = ("--methods", "adanet,prs,pap.w", "--folds", "2")
    report = saep.json("compare", pictures, *options, *methods, "-o", tmp_path)
    part = write_pictures(tmp_path / "d", *noisy_pictures(600), held_rows(tmp_path, "noisy", 1))
    for entry in report["results"]:
        assert_equals_fit(saep, entry, 1, 0, part, *options, "-o", tmp_path / "m")


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_tables_give_what_separate_fits_give(saep, tmp_path, task):
    table = make_table(task=task)
    options = ("--target", "answer", *saep.TINY)
    methods = ("--methods", "greedy,pie.w", "--folds", "2")
    whole = write_csv(tmp_path / "whole.csv", table)
    report = saep.json("compare", whole, *options, *methods, "-o", tmp_path)
    held = held_rows(tmp_path, "whole", 1)
    train, test = (
        write_csv(tmp_path / name, {key: np.array(table[key], object)[rows] for key in table})
        for name, rows in (("train.csv", ~held), ("test.csv", held))
    )
    assert report["baseline"] == "greedy"
    for entry in report["results"]:
        fit = (train, "--test", test, *options, "--no-compact", "--no-distil", "-o", tmp_path / "m")
        assert_equals_fit(saep, entry, 1, 0, *fit)


def check_t_tests(found, values, methods, sign):
    """values[data][method][fold], the baseline first."""
    for index, method in enumerate(methods[1:], 1):
        plain, paper = [0, 0, 0], [0, 0, 0]
        for data, folds in enumerate(values):
            base, rival = folds[0], folds[index]
            p = np.nan_to_num(stats.ttest_rel(base, rival).pvalue, nan=1)
            assert found["t_test_p"][method][data] == pytest.approx(p, abs=1e-7)
            k, gaps = len(base), base - rival
            t = np.abs(gaps.mean()) / np.sqrt((1 / k + 1 / (k - 1)) * gaps.var(ddof=1))
            corrected = np.nan_to_num(2 * stats.t.sf(t, k - 1), nan=1)
            assert found["corrected_t_test_p"][method][data] == pytest.approx(corrected, abs=1e-7)
            order = int(sign * np.sign(base.mean().round(9) - rival.mean().round(9)))
            verdict = 1 + order * int(p < 0.05)
            steadier = np.sign(base.std().round(9) - rival.std().round(9)) == order
            plain[verdict] += 1
            paper[1 + order if steadier else verdict] += 1
        assert found["win_tie_loss"][method] == plain
        assert found["win_tie_loss_paper"][method] == paper


def check_statistics(report):
    entries = [entry for entry in report["results"] if entry["ranked"]]
    methods = list(dict.fromkeys(entry["method"] for entry in entries))
    n, k = len(report["data_sets"]), len(methods)
    for key, sign in SIGNS.items():
        found = report["statistics"][key]
        values = np.array([entry[key] for entry in entries], float).reshape(n, k, -1)
        means = sign * values.mean(axis=2).round(9)
        ranks = stats.rankdata(means, axis=1)
        assert found["average_rank"] == pytest.approx(dict(zip(methods, ranks.mean(axis=0))))
        assert found["aggregated_rank"] == pytest.approx(dict(zip(methods, ranks.sum(axis=0))))
        q = stats.studentized_range.ppf(0.95, k, np.inf) / np.sqrt(2)
        assert found["critical_difference"] == pytest.approx(q * np.sqrt(k * (k + 1) / (6 * n)))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # SciPy warns of zero variance
            chi_square, p = stats.friedmanchisquare(*means.T)
            f = np.nan_to_num((n - 1) * chi_square / max(n * (k - 1) - chi_square, 0))
            check_t_tests(found, values, methods, sign)
        assert found["friedman_p"] == pytest.approx(np.nan_to_num(p, nan=1))
        f_p = pytest.approx(stats.f.sf(f, k - 1, (k - 1) * (n - 1)), abs=1e-9) if n > 1 else None
        assert found["iman_davenport_p"] == f_p


def test_statistics_with_tied_ranks(study):
    _, report = study
    sizes = report["statistics"]["size"]["average_rank"]
    assert list(sizes) == EIGHT
    assert sizes["adanet"] == sizes["adanet.w"]
    check_statistics(report)


def test_prs_tosses_other_coins_on_each_data_set(study):
    sizes = [entry["size"] for entry in study[1]["results"] if entry["method"] == "prs"]
    assert len(set(map(tuple, sizes))) > 1


def test_prs_tosses_other_coins_on_other_pictures_with_the_same_labels(saep, tmp_path):
    pixels, labels = noisy_pictures(60)
    options = ("--labels", write_idx(tmp_path / "y", labels), *saep.TINY_PAPER, "--pruner", "prs")
    options += ("--rounds", 20, "--steps", 20, "-o", tmp_path / "m")

    def kept(pictures, *more):
        fit = saep.json("fit", write_idx(tmp_path / "x", pictures), *options, *more)
        return [member["round"] for member in fit["members"]]

    assert kept(pixels) == kept(pixels, "--rate", 0.01) != kept(255 - pixels)


@pytest.mark.parametrize("space", [("mlp",), ("linked", "--links", "all")])
def test_a_brighter_background_changes_nothing_that_dense_networks_learn(saep, tmp_path, space):
    pixels, labels = noisy_pictures(300)
    options = ("--labels", write_idx(tmp_path / "y", labels), *saep.TINY_PAPER, "--space", *space)
    options += ("--optimizer", "momentum", "--rate", 0.2, "--pruner", "none", "-o", tmp_path / "m")
    found = []
    for background in (0, np.random.default_rng(1).integers(0, 128, pixels.shape[1:])):
        data = write_idx(tmp_path / "x", pixels // 2 + background)
        saep("fit", data, *options)
        found.append(
            [float(row["p_0"]) for row in saep.rows("predict", options[-1], data, "--proba")]
        )
    assert np.std(found[0]) > 0.1
    np.testing.assert_allclose(*found, atol=2e-3)


def test_a_failure_lets_earlier_data_sets_finish(saep, pictures, tables, tmp_path):
    options = (*saep.TINY_PAPER, "--space", "cnn-pool", "--targets", "binary:answer", "--folds", 2)
    options += ("--folds-at-once", 2, "--threads", 1, "-o", tmp_path)
    assert (
        "binary, fold 0" in saep("compare", pictures, tables["binary"], *options, status=2).stderr
    )
    report = json.loads((tmp_path / "results.json").read_text())
    assert [data["name"] for data in report["data_sets"]] == ["noisy"]


def test_statistics_of_one_data_set(saep, pictures):
    check_statistics(saep.json("compare", pictures, *saep.TINY_PAPER, "--folds", "3"))


def test_statistics_where_nothing_differs(saep, pictures):
    options = ("--rounds", "1", "--methods", "adanet,pap,pie", "--pairs", "0-1,1-2")
    report = saep.json("compare", pictures, *saep.TINY_PAPER, *options)
    assert report["statistics"]["size"]["win_tie_loss"] == {"pap": [0, 2, 0], "pie": [0, 2, 0]}
    check_statistics(report)


def test_the_folder_holds_every_table_and_chart(study):
    folder, report = study
    assert json.loads((folder / "results.json").read_text()) == report
    charts = [f"ranks-{key}" for key in SIGNS] + [f"alpha-{data}" for data in range(4)]
    charts += ["data-sets", "accuracy-gain", "accuracy-bytes"]
    assert sorted(path.stem for path in folder.glob("*.svg")) == sorted(charts)
    for path in folder.glob("*.svg"):
        assert ElementTree.parse(path).getroot().tag == "{http://www.w3.org/2000/svg}svg"
        assert "nan" not in path.read_text(encoding="utf-8")

    rows = read_csv(folder / "results.csv")
    assert len(rows) == 4 * (7 + 2 * 5) * 4
    expected = [value for entry in report["results"] for value in entry["accuracy"]]
    assert [float(row["accuracy"]) for row in rows] == pytest.approx(expected)
    accuracy = 100 * np.array(report["results"][0]["accuracy"])
    for name, sign in (("tables.md", "±"), ("tables.tex", "$\\pm$"), ("report.html", "±")):
        text = (folder / name).read_text(encoding="utf-8")
        assert f"{accuracy.mean():.2f}{sign}{accuracy.std():.2f}" in text
        assert ",".join(map(str, report["results"][1]["kept"][0])) + "]" in text.replace("\\]", "]")


def test_folds_are_stratified(study):
    _, labels = noisy_pictures(600)
    for fold in range(4):
        assert np.bincount(labels[held_rows(study[0], "noisy", fold)]).tolist() == [50, 50, 50]


def test_results_do_not_depend_on_how_it_runs(saep, pictures, tmp_path):
    command = ("compare", pictures, *saep.TINY_PAPER, "--folds", "3", "--pairs", "0-1,all")
    first = saep.json(*command, "--threads", "1", "--folds-at-once", "1", "--checkpoint", tmp_path)
    wide = saep.json(*command, "--threads", "3", "--folds-at-once", "4")
    resumed = saep.json(*command, "--checkpoint", tmp_path)
    assert timeless(first) == timeless(wide) == timeless(resumed)
    assert resumed["jobs"] == {**first["jobs"], "trained": 0, "reused": first["jobs"]["trained"]}


def test_pairs_of_awkward_classes(saep, tmp_path):
    classes = ["a", "a-b", "b-c", "c", "ankle boot", "x,y"]
    table = {**make_table(120), "answer": classes * 20}
    command = ("compare", write_csv(tmp_path / "t.csv", table), "--target", "answer", *saep.TINY)
    command += ("--methods", "adanet", "--folds", "2", "--pairs")
    report = saep.json(*command, 'c-a-b,t:ankle boot-b-c,"x,y-a"')
    found = [(data["name"], data["rows"]) for data in report["data_sets"]]
    assert found == [("c-a-b", 40), ("ankle boot-b-c", 40), ("x,y-a", 40)]
    assert "other order" in saep(*command, "a-b-c", status=2).stderr


def test_classes_and_regression_together(saep, tables, tmp_path):
    options = ("--target", "answer", *saep.TINY, "--methods", "adanet,top", "--folds", "2")
    options += ("--targets", "multiclass:signal", "-o", tmp_path)
    done = saep("compare", tables["binary"], tables["multiclass"], *options)
    assert "rmse" in done.stdout and "accuracy" in done.stdout
    rows = read_csv(tmp_path / "results.csv")
    assert {(row["data"], bool(row["accuracy"]), bool(row["r2"])) for row in rows} == {
        ("binary", True, False),
        ("multiclass", False, True),
    }


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (("--methods", "pie,pye"), 2, "unknown method 'pye'"),
        (("--methods", "none,adanet"), 2, "twice"),
        (("--alphas", "0:2:0.5"), 2, "FROM:TO:STEP"),
        (("--alphas", "0:1:0"), 2, "FROM:TO:STEP"),
        (("--alphas", "0:1:0.0001"), 2, "longer step"),
        (("--alphas", "0.5", "--methods", "pap"), 2, "needs pie"),
        (("--pairs", "0-7"), 2, "noisy has 0, 1, 2"),
        (("--pairs", "1-1"), 2, "two different classes"),
        (("--targets", "other:y"), 2, "noisy:COLUMN"),
        (("--names", "a,b"), 2, "one for each"),
        (("--folds", "601"), 1, "600 rows"),
        (("-o", "/dev/null/study"), 1, "/dev/null"),
    ],
)
def test_refusals(saep, pictures, options, status, words):
    assert words in saep("compare", pictures, *saep.TINY_PAPER, *options, status=status).stderr


def test_an_interrupt_keeps_the_finished_data_sets(saep, pictures, tmp_path):
    command = saep.command("compare", *[pictures] * 60, "--preset", "paper", "--folds", "2")
    command += ["--folds-at-once", "2", "--threads", "1", "--rounds", "2", "--steps", "1000"]
    command += ["-o", str(tmp_path)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert any(b"finished" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 130
    report = json.loads((tmp_path / "results.json").read_text())
    assert not report["complete"] and 0 < len(report["data_sets"]) < 60


def test_the_papers_script(saep, tmp_path):
    pixels, _ = noisy_pictures(300)
    digits = write_pictures(tmp_path / "d", pixels, np.arange(300) % 10, np.arange(300) >= 250)
    script = [sys.executable, ROOT / "bench/paper.py", "--saep", saep.path, "--output", tmp_path]
    lacking = subprocess.run(script, capture_output=True, text=True, check=False)
    assert lacking.returncode == 1 and "CIFAR10=" in lacking.stderr

    page = tmp_path / "page.md"
    page.write_text("before\n<!-- figures -->\nold\n<!-- end of figures -->\nafter\n")
    script += ["--mnist", digits, "--fashion", digits, "--only", "classes", "--only", "alphas"]
    subprocess.run([*script, "--update", page, "--", *saep.TINY_PAPER], check=True)
    text = page.read_text(encoding="utf-8")
    adanet = json.loads((tmp_path / "classes/results.json").read_text())["results"][0]
    assert f"| MNIST | {100 * np.mean(adanet['accuracy']):.2f} (94.88) |" in text
    assert "| -0.3 | **no** |" in text  # these labels are noise
    assert all(f"Question {number}" in text for number in range(1, 5))
    assert text.startswith("before") and text.endswith("after\n") and "\nold\n" not in text
