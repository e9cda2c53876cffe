"""The generated reference, man page and completions."""

import shutil
import subprocess
import sys

import pytest
from conftest import ROOT


def output_of(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run(
        [program, *arguments], capture_output=True, text=True, cwd=ROOT, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_generated_files_are_current(saep):
    output_of(sys.executable, "docs/generate.py", saep.path, "--check")


def test_the_man_page_formats_without_warnings():
    assert "--max-bytes" in output_of("groff", "-man", "-ww", "-Tascii", "-P-cbou", "docs/saep.1")


COMPLETIONS = [
    ("saep ev", ["evaluate"]),
    ("saep fit --max-b", ["--max-bytes"]),
    ("saep predict --pr", ["--proba"]),
    ("saep fit x.csv --preset pa", ["paper"]),
]


@pytest.mark.parametrize(("line", "expected"), COMPLETIONS)
def test_bash_completes(line, expected):
    script = (
        f". completions/saep.bash; COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}; "
        '_saep; echo "${COMPREPLY[@]}"'
    )
    assert output_of("bash", "-c", script).split() == expected


@pytest.mark.parametrize(("line", "expected"), COMPLETIONS)
def test_fish_completes(line, expected):
    script = f"function saep; end; source completions/saep.fish; complete -C '{line}'"
    assert [row.split("\t")[0] for row in output_of("fish", "-c", script).splitlines()] == expected


def test_zsh_is_given_each_commands_options():
    script = (
        '_arguments() { print -rl -- "$@" }; words=(saep export -); CURRENT=3; '
        "complete() { source completions/_saep }; complete"
    )
    given = output_of("zsh", "-fc", script)
    assert ":(f32 f16 int8)\n" in given
    assert "--rounds" not in given
