"""Checks that no two source files call each other, directly or in a circle.

usage: check_calls.py BUILD
"""

import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path


def main() -> int:
    folder = Path(sys.argv[1], "CMakeFiles", "saep_objects.dir")
    definers: dict[str, str] = {}
    uses: dict[str, set[str]] = {}
    objects = [str(path.relative_to(folder)) for path in folder.rglob("*.c.o")]
    objects = [name for name in objects if Path(name).with_suffix("").exists()]
    listing = subprocess.check_output(["nm", "-AP", *objects], cwd=folder, text=True)
    for line in listing.splitlines():
        file, name, kind = line.split()[:3]
        source = file.removesuffix(".o:")
        uses.setdefault(source, set())
        if kind == "T":  # a function: a table's rows may call the file that lists them
            definers[name] = source
        elif kind == "U":
            uses[source].add(name)
    calls = {file: {definers[n] for n in names if n in definers} for file, names in uses.items()}
    circles = 0
    while True:
        try:
            TopologicalSorter(calls).prepare()
            break
        except CycleError as error:
            circle = error.args[1][::-1]
            print("a circle of calls:", " -> ".join(circle))
            calls[circle[0]].discard(circle[1])
            circles += 1
    print(f"{circles} circles among {len(calls)} files")
    return 1 if circles or not calls else 0


if __name__ == "__main__":
    sys.exit(main())
