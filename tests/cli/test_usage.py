"""Help, option syntax and exit statuses."""

import os
import re
import shlex

import pytest


@pytest.fixture(scope="module")
def table(saep):
    return saep.json("help")


def test_every_command_has_help_with_its_options_and_an_example(saep, table):
    overview = saep("--help").stdout
    for command in table["commands"]:
        name = command["name"]
        text = saep(name, "--help").stdout
        assert text == saep("help", name).stdout
        assert command["summary"] in overview
        assert re.search(rf"^Examples?\n  .*saep {name} ", text, re.MULTILINE)
        listed = set(re.findall(r"^  (?:-o, )?--(?:\[no-\])?([a-z0-9-]+)", text, re.MULTILINE))
        assert listed == {o["name"] for o in table["options"] if name in o["commands"]}


def test_the_examples_are_valid_usage(saep, table, tmp_path):
    """Their files are absent, so they fail; but only a fault in the syntax points to the help."""
    for command in table["commands"]:
        for example in command["examples"].splitlines():
            done = saep(*shlex.split(example)[1:], status=None, cwd=tmp_path)
            assert "--help" not in done.stderr, example


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "name a command"),
        ("train x.csv", "the commands are fit, predict"),
        ("fit", "an argument is missing"),
        ("fit a.csv b.csv", '"b.csv" is one argument too many'),
        ("fit a.csv --traget y", "did you mean --target?"),
        ("fit a.csv --target", "--target needs a value"),
        ("fit a.csv --target --json", "--target needs a value"),
        ("fit a.csv --label y", "did you mean --target?"),
        ("fit a.csv -target y", "two hyphens"),
        ("fit a.csv -output m", "two hyphens"),
        ("fit a.csv -o", "--output needs a value"),
        ("fit a.csv --no-seed", "there is no option --no-seed"),
        ("fit a.csv --preset bset", "did you mean best?"),
        ("fit a.csv --rounds -1", "at least 1"),
        ("fit a.csv --max-bytes lots", "64k"),
        ("fit a.csv --proba", "an option of `predict`"),
        ("fit a.csv --validation b.csv --time-column t", "give only one"),
        ("fit a.csv --max-latency-us 9 --latency-calibration 1,2", "saep show"),
        ("fit a.csv -o -", "needs a file"),
        ("export m.saep", "-o model.c"),
        ("show m.saep -o x", "--member"),
    ],
)
def test_bad_usage_exits_2_and_names_the_fix(saep, tmp_path, line, message):
    assert message in saep(*line.split(), status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("line", ["fit gone", "show gone", "predict gone x", "export gone -o m.c"])
def test_a_missing_file_exits_1_and_is_named(saep, tmp_path, line):
    done = saep(*line.split(), "--json", status=1, cwd=tmp_path)
    assert "gone" in done.stderr
    assert done.stdout == ""


def test_option_spellings_are_equivalent(saep, tables, tmp_path):
    (tmp_path / "-data").write_bytes(tables["binary"].read_bytes())
    plain = ("--target", "answer", "--max-bytes", "65536", "--compact=false", *saep.TINY)
    saep("fit", tables["binary"], *plain, "-o", "a", cwd=tmp_path)
    terse = ("-q", "-ob", "--max_bytes=64k", "--no-compact", "--target=answer", *saep.TINY)
    saep("fit", *terse, "--", "-data", cwd=tmp_path)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_info_follows_the_machine(saep):
    info = saep.json("info")
    assert saep("--version").stdout == f"saep {info['version']}\n"
    assert "cpu" in info["devices"]
    assert info["isa"] in saep("info").stdout
    assert saep.json("info", env={"SAEP_ISA": "generic"})["isa"] == "generic"
    assert "SAEP_ISA" in saep("info", env={"SAEP_ISA": "mmx"}, status=None).stderr
    one_core = {min(os.sched_getaffinity(0))}
    assert saep.json("info", preexec_fn=lambda: os.sched_setaffinity(0, one_core))["threads"] == 1
