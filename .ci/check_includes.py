"""Checks that includes point one way, and that the front ends use only saep.h."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYERS = [
    "base",
    "kernels",
    "data",
    "task",
    "net",
    "prune",
    "io",
    "train",
    "model",
    "predict",
    "export",
    "search",
    "study",
    "options",
    "run",
    "report",
    "api",
]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def faults(path: Path, allowed: list[str]) -> list[str]:
    return [
        f"{path.relative_to(ROOT)} may not include {name}"
        for name in INCLUDE.findall(path.read_text(encoding="utf-8"))
        if ".." in name or ((ROOT / "src" / name).exists() and name.split("/")[0] not in allowed)
    ]


def main() -> int:
    found = []
    for path in sorted((ROOT / "src").rglob("*.[ch]")):
        layer = path.relative_to(ROOT / "src").parts[0]
        found += faults(path, LAYERS[: LAYERS.index(layer) + 1])
    for folder in ("include", "cli", "mpi", "examples"):
        for path in sorted((ROOT / folder).rglob("*.[ch]")):
            found += faults(path, [])
    print("\n".join(found) or "includes point one way")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
