"""Forests and statistics: every way to predict gives what the model file's page says."""

import unicodedata

import numpy as np
import pytest
from conftest import make_table, write_csv
from exported import (
    STRICT,
    by_c,
    by_command,
    by_cortex_m4,
    by_library,
    by_onnx,
    cortex_m4_flash,
    need,
    run,
)
from made_models import write_model
from model_format import FEATURE, LAYER, TEXTS, Model
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

EVERYTHING = "30 4 3 9c31<1 9p50&2<1 9g40<1 40g997<3 9c17<3 30s19 9e&3<4 9e&17<4"
FEW_TREES = ("--families", "trees", "--steps", "40", "--selection-folds", "3")
GOOD = ("splendid", "très réussi", "отлично", "υπέροχος", "非常好", "😀")
BAD = ("dreadful", "gâché", "ужасно", "απαίσιος", "太差了", "😡")
PLAIN = ("the", "parcel", "came", "on", "Monday", "and", "was", "café", "это", "είναι", "包裹")
DAMAGED = (
    *(b"ab\xc3", b"\x80\xbf a", b"\xe6\x95 cd \xf0\x9f\x98", b"\xff\xfe\xfd", b"\xc1\x81\xc0\x80b"),
    *(b"\xed\xa0\x80 x", b"\xf7\xbf\xbf\xbf y", b"\xd0\xd0\xb0\xb0", b"\xfa\x80\x80\x80\x80"),
)


def export_both(saep, path, folder):
    saep("export", path, "-o", folder / "m.c")
    saep("export", path, "-o", folder / "m.onnx")


def assert_all_agree(saep, path, folder, rows=None):
    model = Model(path)
    rows = rows or model.rows()
    wanted = model.predict(rows)
    assert wanted.std(0).max() > 0.01
    export_both(saep, path, folder)
    ways = {
        "command": by_command(saep, path, model, rows, folder),
        "library": by_library(saep, path, model, rows),
        "C": by_c(folder, model, rows),
        "ONNX": by_onnx(folder / "m.onnx", model, rows),
    }
    for name, found in ways.items():
        np.testing.assert_allclose(found, wanted, atol=2e-5, rtol=1e-5, err_msg=name)


def rows_with(model, **columns):
    count, names = len(next(iter(columns.values()))), (name for name, _, _ in model.inputs)
    return [columns.get(name, column[:count]) for name, column in zip(names, model.rows())]


def parts_of(path):
    return {part for _, part, *_ in FEATURE.findall(Model(path).metadata["features"])}


def make_reviews(rows, seed):
    """One word of `note` gives the answer away, in any of five scripts or as an emoji."""
    random = np.random.default_rng(seed)
    liked = random.random(rows) < 0.5
    notes = [
        " ".join(random.permutation([*random.choice(PLAIN, 6), random.choice(GOOD if x else BAD)]))
        for x in liked
    ]
    noise = random.normal(size=rows).round(2)
    return {"noise": noise, "note": notes, "answer": np.where(liked, "yes", "no")}


@pytest.fixture
def fit(saep, tmp_path):
    """Fits columns with tiny settings into m.saep, and gives the report."""

    def fitted(columns, *options):
        data = write_csv(tmp_path / "data.csv", columns)
        arguments = (data, "--target", "answer", *saep.TINY, *options)
        return saep.json("fit", *arguments, "-o", tmp_path / "m.saep")

    return fitted


@pytest.fixture(scope="module")
def reviews(saep, tmp_path_factory):
    """A folder with train.csv, test.csv and the model m.saep."""
    folder = tmp_path_factory.mktemp("reviews")
    data = write_csv(folder / "train.csv", make_reviews(300, 0))
    write_csv(folder / "test.csv", make_reviews(100, 1))
    saep("fit", data, "--target", "answer", *saep.TINY, "-o", folder / "m.saep")
    return folder


@pytest.fixture(scope="module")
def everything(saep, tmp_path_factory):
    """A folder with a made-up regression m.saep that has every statistic, and its exports."""
    folder = tmp_path_factory.mktemp("everything")
    export_both(saep, write_model(folder / "m.saep", EVERYTHING), folder)
    return folder


@pytest.mark.parametrize(
    ("features", "classes", "precision"),
    [
        (EVERYTHING, 0, "f32"),
        (EVERYTHING, 6, "int8"),
        ("254 4 3", 2, "f16"),
        ("9p50&1<2", 0, "int8"),
        ("40g997<3", 0, "f16"),
        ("9e&3<4", 0, "f32"),
    ],
    ids=["all-f32", "all-int8", "trees", "pair", "grams", "entry"],
)
def test_made_up_models(saep, tmp_path, features, classes, precision):
    path = write_model(tmp_path / "m.saep", features, classes, precision)
    assert_all_agree(saep, path, tmp_path)


def test_only_the_start_of_a_very_long_text_is_read(saep, tmp_path):
    path = write_model(tmp_path / "m.saep", "40g997<3 9c17<3")
    start = "é" + " " * 65000 + "狐 ab," * 106 + "cdefg"
    assert len(start) == 65536
    rows = rows_with(Model(path), note=[start, start + "h and more", start[:-1], "ab " * 3000])
    assert_all_agree(saep, path, tmp_path, rows)
    whole, longer, shorter, _ = by_library(saep, path, Model(path), rows)
    assert whole == longer != shorter


def test_a_mark_of_a_missing_cell_counts_as_none_everywhere(saep, everything):
    model = Model(everything / "m.saep")
    marks = ["NA", "N/A", "NaN", "-nan", "NULL", " ? ", "#N/A", "<NA>", "NaT", "\\N"]
    others = ["NAME", "nulls", "n", "??", "né"]
    rows, empty = (
        rows_with(model, note=cells + others, colour=cells + others)
        for cells in (marks, [None] * len(marks))
    )
    np.testing.assert_array_equal(model.predict(rows), model.predict(empty))
    assert_all_agree(saep, everything / "m.saep", everything, rows)


def test_damaged_texts_and_sparse_rows(saep, everything):
    model = Model(everything / "m.saep")
    bags = ["3:1 x 17:2", "3:1x 17:2", "3: 17:2", ":1 3:+1", "  003:1.5  1017:1 ", "3", "3:1e 17:1"]
    bags += ["3:- 17:1", "3:1 3:2 99999999999:1 17:1", "3:1.2.3", "16777216:1 3:1", "3:. 17:1"]
    notes = [text.decode(errors="surrogateescape") for text in DAMAGED] + [None, " ", "\x7f\x01"]
    rows = rows_with(model, note=notes, colour=notes[::-1], bag=bags)
    wanted = model.predict(rows)
    np.testing.assert_allclose(
        by_library(saep, everything / "m.saep", model, rows), wanted, atol=2e-5
    )
    np.testing.assert_allclose(by_c(everything, model, rows), wanted, atol=2e-5)


@pytest.mark.parametrize("cells", [[""], ["", "", ""], [" ", ""]], ids=["one", "three", "blank"])
def test_onnx_takes_a_batch_of_empty_texts(everything, cells):
    model = Model(everything / "m.saep")
    rows = rows_with(model, note=cells, colour=cells, shop=cells, bag=cells)
    found = by_onnx(everything / "m.onnx", model, rows)
    np.testing.assert_allclose(found, model.predict(rows), atol=2e-5)


@pytest.mark.parametrize("compiler", [("clang", "-std=c99"), ("g++", "-xc++")], ids=lambda x: x[0])
def test_other_compilers_do_not_warn(everything, compiler):
    need(compiler[0])
    assert run(*compiler, *STRICT, "-fsyntax-only", everything / "m.c") == b""


def test_a_cortex_m4_predicts_the_same(everything):
    model = Model(everything / "m.saep")
    found = by_cortex_m4(everything, model, model.rows())
    np.testing.assert_allclose(found, model.predict(model.rows()), atol=2e-5)


@pytest.mark.parametrize("level", ["-Os", "-O2"])
@pytest.mark.parametrize("features", [EVERYTHING, "254 4 3"], ids=["statistics", "trees"])
def test_a_cortex_m4_needs_what_the_header_says(saep, tmp_path, features, level):
    path = write_model(tmp_path / "m.saep", features, 3, "int8")
    saep("export", path, "-o", tmp_path / "m.c")
    assert cortex_m4_flash(tmp_path, level) < path.stat().st_size + 10_000


@pytest.mark.parametrize(
    ("task", "precision"), [("binary", "f32"), ("six classes", "int8"), ("regression", "f16")]
)
def test_fitted_forests(saep, fit, tmp_path, task, precision):
    columns = make_table(task="binary" if task == "binary" else "regression")
    if task == "six classes":
        bands = np.digitize(columns["answer"], [70, 90, 103, 116, 136])
        columns["answer"] = [f"band {band}" for band in bands]
    report = fit(columns, *FEW_TREES, "--precision", precision)
    assert {member["family"] for member in report["members"]} == {"trees"}
    loss = "rmse" if task == "regression" else "log_loss"
    assert report["held_out"][loss] < 0.7 * report["baseline"][loss]
    assert_all_agree(saep, tmp_path / "m.saep", tmp_path)


@pytest.mark.parametrize("spelling", ["shop {}", "cafe\u0301 {}", "{}.0"], ids=ascii)
def test_fitted_statistics_of_categories_and_pairs(saep, fit, tmp_path, spelling):
    random = np.random.default_rng(0)
    shop, item = random.integers(12, size=(2, 900))
    liked = random.permutation(144).reshape(12, 12) < 72
    columns = {
        "shop": [spelling.format(x) if x else "other" for x in shop],
        "item": [f"Товар {x}" for x in item],
        "answer": np.where(liked[shop, item], "yes", "no"),
    }
    report = fit(columns, *FEW_TREES, "--categorical", "shop")
    assert report["held_out"]["auc"] > 0.85
    assert {"c", "p"} <= parts_of(tmp_path / "m.saep")
    assert_all_agree(saep, tmp_path / "m.saep", tmp_path)


def test_fitted_text(saep, reviews, tmp_path):
    path = reviews / "m.saep"
    assert saep.json("evaluate", path, reviews / "test.csv")["auc"] > 0.97
    notes = [*GOOD, *BAD, *TEXTS, *make_reviews(20, 2)["note"]]
    assert_all_agree(saep, path, tmp_path, rows_with(Model(path), note=notes))
    assert not any(word.encode() in path.read_bytes() for word in GOOD + BAD)


def make_messages(rows, seed):
    """Spam is rare, and has three of its own words among the common ones."""
    random = np.random.default_rng(seed)
    letters = np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), (5150, 5))
    words = np.array(["".join(word) for word in letters])
    spam = random.random(rows) < 0.12
    common = [random.zipf(1.2, 12 if x else random.integers(2, 14)) % 5000 for x in spam]
    own = [5000 + random.integers(150, size=3 * x) for x in spam]
    notes = [" ".join(words[np.concatenate(both)]) for both in zip(common, own)]
    return {"note": notes, "answer": np.where(spam, "yes", "no")}


def test_a_rare_class_of_texts_is_found_as_well_as_by_scikit_learn(fit, tmp_path):
    train, test = make_messages(1000, 1), make_messages(1000, 2)
    peer = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10))
    scores = peer.fit(train["note"], train["answer"]).decision_function(test["note"])
    report = fit(train, "--test", write_csv(tmp_path / "test.csv", test))
    assert report["test"]["auc"] > roc_auc_score(test["answer"], scores) - 0.01


def test_case_and_the_spelling_of_accents_do_not_count(saep, reviews, tmp_path):
    model = Model(reviews / "m.saep")
    notes = [f"{word} café ΟΔΟΣ это" for word in GOOD + BAD]
    wanted, *others = (
        by_command(saep, reviews / "m.saep", model, rows_with(model, note=spelled), tmp_path)
        for spelled in (
            notes,
            [note.upper() for note in notes],
            [note.lower() for note in notes],
            [unicodedata.normalize("NFD", note) for note in notes],
        )
    )
    assert wanted.std() > 0.1
    for found in others:
        np.testing.assert_array_equal(found, wanted)


def test_noise_does_not_flatter_the_held_out_rows(fit):
    random = np.random.default_rng(0)
    columns = {
        "shop": [f"shop {x}" for x in random.integers(200, size=800)],
        "note": [" ".join(f"wo{x}" for x in random.integers(900, size=8)) for _ in range(800)],
        "answer": random.choice(["no", "yes"], 800),
    }
    report = fit(columns)
    assert abs(report["held_out"]["auc"] - 0.5) < 0.07
    assert report["held_out"]["log_loss"] > 0.99 * report["baseline"]["log_loss"]


def test_validation_rows_have_texts_of_their_own(saep, fit, reviews, tmp_path):
    report = fit(make_reviews(200, 2), "--validation", reviews / "test.csv")
    assert report["held_out"]["rows"] == 100 and report["held_out"]["auc"] > 0.95
    assert saep.json("evaluate", tmp_path / "m.saep", reviews / "train.csv")["auc"] > 0.95


def test_text_can_be_weighed_pruned_and_compared(saep, reviews, tmp_path):
    path, data = reviews / "m.saep", reviews / "test.csv"
    importance = saep.json("evaluate", path, data, "--importance")["importance"]
    assert importance[0]["name"] == "note" and importance[0]["rise"] > 0.5
    saep("prune", path, "--data", data, "-o", tmp_path / "pruned.saep")
    assert saep.json("evaluate", tmp_path / "pruned.saep", reviews / "train.csv")["auc"] > 0.95
    options = ("--target", "answer", "--folds", "2", "--methods", "pie", *saep.TINY)
    study = saep.json("compare", reviews / "train.csv", *options, "-o", tmp_path / "study")
    (result,) = study["results"]
    assert min(result["accuracy"]) > 0.85


def test_families(saep, fit, tables, tmp_path):
    report = fit(make_table(), "--families", "networks")
    assert {member["family"] for member in report["members"]} == {"networks"}
    assert "trees" not in Model(tmp_path / "m.saep").tensors
    arguments = ("fit", tables["binary"], "--target", "answer", "-o", tmp_path / "never.saep")
    for wrong, quoted in [("bushes", '"bushes"'), ("trees,tree", '"tree"')]:
        said = saep(*arguments, "--families", wrong, status=2).stderr
        assert "--families takes networks, trees or both" in said and quoted in said
    assert not (tmp_path / "never.saep").exists()


def test_trees_meet_a_byte_budget(fit):
    report = fit(make_table(), "--families", "trees", "--max-bytes", 4000)
    assert {member["family"] for member in report["members"]} == {"trees"}
    assert report["bytes"] <= 4000 and report["held_out"]["auc"] > 0.9


@pytest.mark.parametrize("budget", [4000, 8000])
def test_no_table_of_statistics_outgrows_a_budget(fit, budget):
    random = np.random.default_rng(0)
    firms = random.integers(150, size=1500)
    names = [
        f"{'sound' if x % 2 else 'shaky'} firm number {x} of long standing " * 5 for x in firms
    ]
    columns = {"firm": names, "answer": np.where(firms % 2, "yes", "no")}
    report = fit(columns, "--categorical", "firm", "--max-bytes", budget)
    assert report["bytes"] <= budget and report["held_out"]["auc"] > 0.95


def test_trees_meet_a_latency_budget(fit, tmp_path):
    """By these costs a feature, or eight steps through trees, take a microsecond."""
    options = (*FEW_TREES, "--latency-calibration", "0,1" + ",0" * 14, "--max-latency-us")
    trees = {}
    for most in (30, 100_000):
        assert fit(make_table(), *options, most)["held_out"]["auc"] > 0.9
        layers = LAYER.findall(Model(tmp_path / "m.saep").metadata["layers"])
        trees[most] = sum(int(count or 0) for _, _, count, *_ in layers)
    assert 0 < trees[30] <= 8 * 30 / 2 and trees[30] < trees[100_000]


def test_trees_whose_time_is_up_still_give_a_model(saep, fit, tmp_path):
    report = fit(make_table(), "--families", "trees", "--rounds", "50", "--time-limit", "0.001")
    assert {member["family"] for member in report["members"]} == {"trees"}
    assert len(report["rounds"]) < 50
    model = Model(tmp_path / "m.saep")
    found = by_library(saep, tmp_path / "m.saep", model, model.rows())
    np.testing.assert_allclose(found, model.predict(model.rows()), atol=1e-5)
