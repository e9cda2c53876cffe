"""saep fit and saep show."""

import gzip
import time

import pytest
from conftest import make_table, write_csv


@pytest.fixture
def fit(saep, tmp_path):
    """Fits a table with tiny settings; gives the report, with the file's bytes under "file"."""

    def run(data, *options, **settings):
        path = tmp_path / "model.saep"
        arguments = ("fit", data, "--target", "answer", *saep.TINY, *options, "-o", path)
        return saep.json(*arguments, **settings) | {"file": path.read_bytes()}

    return run


def as_arguments(options):
    return [f"--{name}={value}" for name, value in options.items()]


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_a_fit_beats_the_baseline_and_reports_what_evaluate_does(saep, fit, tables, task):
    report = fit(tables[task], "--test", tables[f"{task}-test"])
    assert (report["task"], report["rows"]) == (task, 400)
    assert report["bytes"] == len(report["file"])
    assert report["size"] == len(report["members"])
    assert sum(member["weight"] for member in report["members"]) == pytest.approx(1, abs=1e-4)
    loss = "rmse" if task == "regression" else "log_loss"
    assert max(report["held_out"][loss], report["test"][loss]) < 0.8 * report["baseline"][loss]
    assert report["test"] == saep.json("evaluate", report["output"], tables[f"{task}-test"])
    seconds = report["seconds"]
    assert seconds["load"] + seconds["search"] <= seconds["total"] + 1e-6
    shown = saep.json("show", report["output"])
    assert shown == {key: report[key] for key in shown}


def test_progress_and_results_go_to_their_own_streams(saep, tables, tmp_path):
    arguments = ("fit", tables["binary"], "--target", "answer", *saep.TINY)
    done = saep(*arguments, cwd=tmp_path)
    before_rounds = done.stderr[: done.stderr.lower().index("round")]
    for word in ("400", "answer", "binary", "signal", "id"):
        assert word in before_rounds
    for word in ("baseline", "held-out", "95% interval", "saep predict binary.saep"):
        assert word in done.stdout
    assert "architecture" not in done.stdout and "tried" not in done.stderr
    verbose = saep(*arguments, "--verbose", cwd=tmp_path)
    assert "architecture" in verbose.stdout and "tried" in verbose.stderr
    assert "\x1b" not in done.stdout + done.stderr
    assert "\r" not in done.stderr
    quiet = saep(*arguments, "--quiet", cwd=tmp_path)
    assert quiet.stderr == ""
    assert "held-out" in quiet.stdout


def test_training_figures_are_called_that_and_a_test_part_is_scored(saep, idx_folder, tmp_path):
    text = saep("fit", f"{idx_folder}/", *saep.TINY_PAPER, cwd=tmp_path).stdout
    assert "held-out" not in text
    assert "\n  training " in text
    assert "\n  test " in text
    assert saep.json("show", tmp_path / "shapes.saep")["rows"] == 600


def test_the_model_is_named_after_the_data(saep, tables, tmp_path):
    text = tables["binary"].read_text()
    (tmp_path / "q1.2025.csv.gz").write_bytes(gzip.compress(text.encode()))
    saep("fit", "q1.2025.csv.gz", "--target", "answer", *saep.TINY, cwd=tmp_path)
    saep("fit", "-", "--target", "answer", *saep.TINY, cwd=tmp_path, input=text)
    assert (tmp_path / "q1.2025.saep").read_bytes() == (tmp_path / "model.saep").read_bytes()


def test_a_tiny_table_gets_narrow_members(fit, tmp_path):
    def widths(rows, *options):
        options += ("--families", "networks")
        report = fit(write_csv(tmp_path / "t.csv", make_table(rows)), "--effort", 1, *options)
        tried = [one["architecture"] for step in report["rounds"] for one in step["candidates"]]
        return {int(name.split()[0].split("x")[1]) for name in tried}

    assert widths(99) == {32}
    assert widths(99, "--width", 48) == {48}
    assert max(widths(100)) > 32


def test_the_same_bytes_at_any_thread_count(saep, fit, tables, idx_folder, tmp_path):
    files = {fit(tables["multiclass"], "--threads", count)["file"] for count in (1, 2, 5)}
    assert len(files) == 1
    assert fit(tables["multiclass"], "--seed", 1)["file"] not in files
    for space in ("mlp", "cnn-pool", "image"):
        options = (*saep.TINY, "--width", 8) if space == "image" else saep.TINY_PAPER
        for count in (1, 3):
            saep(
                "fit",
                idx_folder,
                *options,
                "--space",
                space,
                "--threads",
                count,
                "-o",
                tmp_path / str(count),
            )
        assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes(), space


def test_an_option_wins_over_a_preset_given_after_it(fit, tables):
    report = fit(tables["binary"], "--rounds", 1, "--preset", "best")
    assert len(report["rounds"]) == 1


def test_a_models_options_repeat_its_fit(saep, fit, tables, tmp_path):
    first = fit(tables["binary"], "--max-latency-us", 500, "--seed", 7, "--alpha", "0.123456789")
    assert "latency-calibration" in first["options"]
    again = tmp_path / "again.saep"
    saep(
        "fit", tables["binary"], "--target", "answer", *as_arguments(first["options"]), "-o", again
    )
    assert again.read_bytes() == first["file"]


def test_budgets_reach_the_search(saep, fit, tables, tmp_path):
    assert fit(tables["binary"], "--max-bytes", "6k")["bytes"] <= 6 * 1024
    assert fit(tables["binary"], "--max-members", 1)["size"] == 1
    assert fit(tables["binary"], "--precision", "f16")["precision"] == "f16"
    arguments = ("fit", tables["binary"], "--target", "answer", "--max-bytes", 100)
    assert "least" in saep(*arguments, status=1, cwd=tmp_path).stderr


def test_a_time_limit_counts_the_wait_for_data(saep, tmp_path):
    """The limit has passed before the data arrives, so one hurried round is all there can be."""
    arguments = ("fit", "-", "--target", "answer", "--preset", "best", "--time-limit", 0.2, "-q")
    text = write_csv(tmp_path / "t.csv", make_table(4000)).read_text()
    with saep.start(*arguments, cwd=tmp_path) as process:
        process.stdin.write(text[:-100])  # more than a pipe holds, so the reading has begun
        process.stdin.flush()
        time.sleep(0.3)
        process.communicate(text[-100:], timeout=120)
    assert process.returncode == 0
    assert len(saep.json("show", tmp_path / "model.saep")["rounds"]) == 1


def test_validation_rows_are_the_held_out_rows(fit, tables):
    report = fit(tables["binary"], "--validation", tables["binary-test"])
    assert (report["rows"], report["held_out"]["rows"]) == (600, 200)


def test_column_roles_reach_the_reader(fit, tmp_path):
    table = make_table()
    table["shop"] = [row % 25 for row in range(400)]
    table["code"] = [row % 3 for row in range(400)]
    table["mass"] = [1 + row % 2 for row in range(400)]
    data = write_csv(tmp_path / "roles.csv", table)
    roles = ("--ignore", "noise,day", "--categorical", "code", "--weight-column", "mass")
    report = fit(data, *roles, "--group-column", "shop")
    kinds = {column["name"]: column["kind"] for column in report["inputs"]}
    assert kinds == {
        "signal": "number",
        "helper": "number",
        "colour": "category",
        "code": "category",
    }
    assert fit(data, "--time-column", "day")["held_out"]["rows"] < 200


def test_show_tells_the_story_and_takes_a_member_out(saep, models, idx_folder, tmp_path):
    whole = saep.json("show", models("idx"))
    text = saep("show", models("idx"), "--html", tmp_path / "page.html").stdout
    for part in ("12 x 12", "--preset paper", *(m["architecture"] for m in whole["members"])):
        assert part in text
    assert "</html>" in (tmp_path / "page.html").read_text()

    last = whole["size"] - 1
    saep("show", models("idx"), "--member", last, "-o", tmp_path / "one.saep")
    (member,) = saep.json("show", tmp_path / "one.saep")["members"]
    assert (member["round"], member["weight"]) == (whole["members"][last]["round"], 1)
    assert saep.json("evaluate", tmp_path / "one.saep", idx_folder)["accuracy"] > 0.6
    saep("show", models("idx"), "--member", last + 1, status=2)


def test_export_takes_its_format_name_and_precision(saep, models, tmp_path):
    model = models("idx")
    assert saep.json("export", model, "-o", tmp_path / "m.onnx")["format"] == "onnx"
    full = saep.json("export", model, "--format", "c", "--name", "shape", "-o", tmp_path / "a.c")
    small = saep.json("export", model, "--precision", "int8", "-o", tmp_path / "b.c")
    assert "void shape_predict(" in (tmp_path / "a.h").read_text()
    assert small["bytes"] == (tmp_path / "b.c").stat().st_size < full["bytes"]
