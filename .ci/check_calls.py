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
    for path in folder.rglob("*.c.o"):
        source = str(path.relative_to(folder).with_suffix(""))
        if not Path(source).exists():
            continue
        uses[source] = set()
        for line in subprocess.check_output(["nm", "-P", path], text=True).splitlines():
            name, kind = line.split()[:2]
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
