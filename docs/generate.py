#!/usr/bin/env python3
"""Writes the option reference, man page, completions and Python's parameters from the options table.

docs/generate.py [PROGRAM]            rewrite them
docs/generate.py [PROGRAM] --check    name those that are out of date
"""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
NOTICE = "Written by docs/generate.py from src/options/table.c and cli/."
SHORT_FLAGS = {"output": "o", "quiet": "q"}

Entry = dict[str, Any]

SYNTAX = (
    "Options may come anywhere, as `--name value` or `--name=value`; `--` ends them. "
    "`--no-name` turns a switch off. A list is `a,b`, with an item that holds a comma in double "
    "quotes. In a size, `k` is 1,024. Results go to standard output; progress, notes and warnings "
    "go to standard error."
)
STATUSES = {
    "0": "Done",
    "1": "Bad data, or a failure",
    "2": "Bad usage",
    "130": "Interrupted by Ctrl-C or SIGTERM; fit has saved the best ensemble so far",
}
ENVIRONMENT = {
    "NO_COLOR": "Turns colour off, unless it is empty",
    "SAEP_ISA": "Forces a set of kernels: generic, avx2, avx512 or neon",
}


def options_of(table: Entry, command: Entry) -> list[Entry]:
    return [option for option in table["options"] if command["name"] in option["commands"]]


def groups(table: Entry) -> list[tuple[str, list[Entry]]]:
    return [(name, list(rows)) for name, rows in groupby(table["options"], lambda o: o["group"])]


def flags(option: Entry) -> list[str]:
    short = SHORT_FLAGS.get(option["name"])
    negated = option["type"] == "switch" and option["default"] == "true"
    return [
        *([f"-{short}"] if short else []),
        f"--{option['name']}",
        *([f"--no-{option['name']}"] if negated else []),
    ]


def signature(option: Entry) -> str:
    return ", ".join(flags(option)) + (f" {option['value']}" if option["value"] else "")


def default(option: Entry) -> str:
    return "" if option["default"] in (None, "false") else str(option["default"])


def explanation(option: Entry) -> str:
    choices = ", ".join(f"`{choice}`" for choice in option["choices"])
    return f"{option['help']}." + (f" One of {choices}." if choices else "")


def commands_text(table: Entry, option: Entry) -> str:
    return (
        "all"
        if len(option["commands"]) == len(table["commands"])
        else ", ".join(option["commands"])
    )


def markdown_table(header: list[str], rows: list[list[str]]) -> list[str]:
    def line(cells: list[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    return [line(header), "|" + "---|" * len(header), *map(line, rows), ""]


def reference(table: Entry) -> list[str]:
    lines = [f"<!-- {NOTICE} -->", "# Commands and options", "", SYNTAX, ""]
    lines += [
        (
            "In C an option is set by the same name with `saep_options_set`. In Python it is a parameter "
            "with underscores, and `random_state` and `n_jobs` stand for `seed` and `threads`."
        ),
        "",
        (
            "`saep help COMMAND` prints the same for one command. [Getting started](../guide/start.md) "
            "has a worked example, and [the search](search.md#terms) explains the terms."
        ),
        "",
        "## Commands",
        "",
    ]
    for command in table["commands"]:
        usage = [f"saep {command['name']} {form}" for form in command["usage"].split("\n")]
        lines += [
            f"### {command['name']}",
            "",
            "```text",
            *usage,
            "```",
            "",
            command["details"],
            "",
        ]
        lines += ["```text", command["examples"], "```", ""]
    lines += ["## Options", "", "Defaults are those of `--preset default`.", ""]
    for name, options in groups(table):
        lines += [f"### {name}", ""]
        lines += markdown_table(
            ["Option", "Meaning", "Default", "Commands"],
            [
                [f"`{signature(o)}`", explanation(o), default(o), commands_text(table, o)]
                for o in options
            ],
        )
    presets = table["presets"]
    names = dict.fromkeys(name for values in presets.values() for name in values)
    lines += ["## Presets", "", "An option that is given wins over its preset, in any order.", ""]
    lines += markdown_table(
        ["Option", *(f"`{preset}`" for preset in presets)],
        [[f"`--{name}`", *(values.get(name, "") for values in presets.values())] for name in names],
    )
    lines += ["## Exit status", ""]
    lines += markdown_table(["Status", "Meaning"], [list(row) for row in STATUSES.items()])
    lines += ["## Environment", ""]
    rows = [[f"`{name}`", meaning] for name, meaning in ENVIRONMENT.items()]
    return lines + markdown_table(["Variable", "Meaning"], rows)[:-1]


def roff(text: str) -> str:
    text = re.sub(r"`([^`]*)`", r"\\fB\1\\fR", text.replace("\\", "\\e").replace("-", "\\-"))
    return re.sub(r"(?m)^([.'])", r"\\&\1", text).replace("\n\n", "\n.PP\n")


def man_items(items: dict[str, str]) -> list[str]:
    return [f".TP\n\\fB{roff(name)}\\fR\n{roff(text)}" for name, text in items.items()]


def man_page(table: Entry) -> list[str]:
    lines = [f'.\\" {NOTICE}', '.TH SAEP 1 "" "saep" "User Commands"', ".ad l", ".nh", ".SH NAME"]
    lines += ["saep \\- neural architecture search that ends small", ".SH SYNOPSIS"]
    lines += [
        "\\fBsaep\\fR \\fICOMMAND\\fR [\\fIARGUMENTS\\fR] [\\fIoptions\\fR]",
        ".SH DESCRIPTION",
    ]
    lines += [
        (
            "saep grows an ensemble of small neural networks for a table or a set of pictures, prunes "
            "it, and writes one small file that predicts anywhere."
        ),
        ".PP",
        roff(SYNTAX),
        ".SH COMMANDS",
    ]
    for command in table["commands"]:
        lines += [f".SS {command['name']}"]
        forms = command["usage"].split("\n")
        lines += ["\n.br\n".join(roff(f"`saep {command['name']}` {form}") for form in forms)]
        lines += [".PP", roff(command["details"]), ".PP", ".EX", roff(command["examples"]), ".EE"]
    lines += [".SH OPTIONS"]
    for name, options in groups(table):
        lines += [f".SS {roff(name)}"]
        for option in options:
            usual = f" Default: {default(option)}." if default(option) else ""
            text = f"{explanation(option)}{usual} ({commands_text(table, option)})"
            lines += man_items({signature(option): text})
    presets = {
        preset: " ".join(f"--{name}={value}" for name, value in values.items())
        for preset, values in table["presets"].items()
    }
    lines += [".SH PRESETS", *man_items(presets), ".SH EXIT STATUS", *man_items(STATUSES)]
    return [*lines, ".SH ENVIRONMENT", *man_items(ENVIRONMENT)]


def bash(table: Entry) -> list[str]:
    lines = [
        f"# {NOTICE}",
        "_saep() {",
        "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=",
        "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}",
        "    [[ $word == = ]] && word=",
        "    if ((COMP_CWORD == 1)) || [[ $before == help ]]; then",
        f"        words='{' '.join(c['name'] for c in table['commands'])} --help --version'",
        "    elif [[ $word == -* ]]; then",
        "        case ${COMP_WORDS[1]} in",
    ]
    for command in table["commands"]:
        words = " ".join(flag for option in options_of(table, command) for flag in flags(option))
        lines += [f"        {command['name']}) words='{words} --help' ;;"]
    lines += ["        esac", "    else", "        case $before in"]
    for option in table["options"]:
        if option["choices"]:
            lines += [f"        --{option['name']}) words='{' '.join(option['choices'])}' ;;"]
    return [
        *lines,
        "        esac",
        "    fi",
        '    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")',
        "}",
        "complete -o default -F _saep saep saep-mpi",
    ]


def brief(option: Entry) -> str:
    return str(option["help"].split(";")[0])


def zsh(table: Entry) -> list[str]:
    def quote(text: str) -> str:
        return "'" + text.replace("'", "'\\''") + "'"

    def escape(text: str) -> str:
        return re.sub(r"([][:])", r"\\\1", text)

    lines = ["#compdef saep saep-mpi", f"# {NOTICE}", "", "local -a commands=("]
    lines += [f"  {quote(c['name'] + ':' + escape(c['summary']))}" for c in table["commands"]]
    lines += [")", "if (( CURRENT == 2 )); then", "  _describe command commands", "  return", "fi"]
    lines += ["shift words", "(( CURRENT-- ))", "case $words[1] in"]
    for command in table["commands"]:
        lines += [f"  {command['name']}) _arguments -S \\"]
        for option in options_of(table, command):
            action = f"({' '.join(option['choices'])})" if option["choices"] else " "
            action = "_files" if option["type"] == "path" else action
            value = f":{escape(option['value'])}:{action}" if option["value"] else ""
            for flag in flags(option):
                joiner = "=" if value and flag.startswith("--") else ""
                lines += [f"    {quote(f'{flag}{joiner}[{escape(brief(option))}]{value}')} \\"]
        lines += ["    '--help[Show the help]' '*:file:_files' ;;"]
    return [*lines, "  help) _describe command commands ;;", "esac"]


def fish(table: Entry) -> list[str]:
    def quote(text: str) -> str:
        return "'" + text.replace("'", "\\'") + "'"

    lines = [f"# {NOTICE}", "complete -c saep -s h -l help -d 'Show the help'"]
    for command in table["commands"]:
        words = f"-a {command['name']} -d {quote(command['summary'])}"
        lines += [f"complete -c saep -n __fish_use_subcommand -f {words}"]
    for option in table["options"]:
        words = f"-n '__fish_seen_subcommand_from {' '.join(option['commands'])}'"
        for flag in flags(option):
            words += f" -l {flag[2:]}" if flag.startswith("--") else f" -s {flag[1:]}"
        words += {"switch": "", "path": " -r"}.get(option["type"], " -x")
        words += f" -a '{' '.join(option['choices'])}'" if option["choices"] else ""
        lines += [f"complete -c saep {words} -d {quote(brief(option))}"]
    return lines


PYTHON_TYPES = {
    "switch": "bool",
    "integer": "int",
    "real": "float",
    "bytes": "int | str",
    "choice": "str",
    "text": "str | int",
    "list": "str | Sequence[object]",
    "path": "StrPath",
}
NOT_PARAMETERS = ("seed", "threads")  # scikit-learn has its own names for them


def python_parameters(table: Entry) -> list[str]:
    lines = [
        f'"""{NOTICE}"""',
        "",
        "from collections.abc import Sequence",
        "from dataclasses import dataclass",
        "",
        "from ._library import StrPath",
        "",
        "",
        "@dataclass(kw_only=True, repr=False, eq=False)",
        "class FitOptions:",
        '    """The options of `saep fit`. None leaves one to the preset."""',
        "",
    ]
    for option in table["options"]:
        if (
            "fit" in option["commands"]
            and option["library"]
            and option["name"] not in NOT_PARAMETERS
        ):
            name = option["name"].replace("-", "_")
            lines.append(f"    {name}: {PYTHON_TYPES[option['type']]} | None = None")
    return lines


WRITERS: dict[str, Callable[[Entry], list[str]]] = {
    "docs/reference/options.md": reference,
    "docs/saep.1": man_page,
    "completions/saep.bash": bash,
    "completions/_saep": zsh,
    "completions/saep.fish": fish,
    "python/saep/_fit_options.py": python_parameters,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("program", nargs="?", default=ROOT / "build" / "saep")
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    table = json.loads(subprocess.check_output([arguments.program, "help", "--json"]))
    stale = False
    for name, writer in WRITERS.items():
        path, text = ROOT / name, "\n".join(writer(table)) + "\n"
        if not arguments.check:
            path.write_text(text, encoding="utf-8")
        elif not path.exists() or path.read_text(encoding="utf-8") != text:
            print(f"{name} is out of date: run docs/generate.py", file=sys.stderr)
            stale = True
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
