"""Turns a table's rows into the input `features` of a file from `saep export --portable`.

It needs only the file's metadata. docs/reference/model-file.md defines the statistics.
"""

import bisect
import itertools
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

MISSING_MARKS = {"na", "n/a", "#n/a", "<na>", "nan", "-nan", "nat", "null", "?", "\\n"}
MASK, LONG, FIRST_WIDE = 0xFFFFFFFF, 0x2545F491, 0x2E80


def scramble(key: int) -> int:
    mixed = (key * 0x5BD1E995 + 0x3C6EF372) & MASK
    return (mixed * (2 * (mixed >> 16) + 1) + (mixed >> 16)) & MASK


def chain(*keys: int) -> int:
    total = 0
    for key in keys:
        total = (total * 0x01000193 + key) & MASK
    return total


def spell(codes: Iterable[int]) -> int:
    letters = enumerate(filter(None, codes), 1)
    return sum(scramble(code + 65536 * rank) for rank, code in letters) & MASK


def runs(codes: list[int], belongs: Callable[[int], bool]) -> list[list[int]]:
    return [list(run) for inside, run in itertools.groupby(codes, belongs) if inside]


def look_up(table: Sequence[int], key: int) -> int:
    return table[(scramble(key) >> 4) % len(table)]


def sum_grams(table: Sequence[int], codes: list[int]) -> float:
    words = [0, *map(spell, runs(codes, lambda code: code >= 128 or chr(code).isalnum()))]
    keys = 2 * [key for a, b in itertools.pairwise(words) for key in (b, chain(a, b) + LONG)]
    places = 0
    for piece in runs(codes, bool):
        padded = [0, 0, 0, *piece, 0]
        places += len(piece) + 1
        for a, b, c, x in zip(padded, padded[1:], padded[2:], padded[3:]):
            gram = (c, x) if x >= FIRST_WIDE else (a, b, c, x)
            keys += [chain(*gram[1:]), chain(*gram) + LONG]
    factor = np.float32(1) / np.float32(math.isqrt(16 * places + 16))
    return float(np.float32(sum(look_up(table, key) for key in keys)) * factor)


class Encoder:
    def __init__(self, metadata: Mapping[str, str]) -> None:
        self.inputs = json.loads(metadata["inputs"])
        self.alphabet = [[0, 0], *json.loads(metadata["alphabet"])]
        self.statistics = json.loads(metadata["statistics"])
        for statistic in self.statistics:
            statistic["table"] = memoryview(bytes.fromhex(statistic.get("table", ""))).cast("b")
        for column in self.inputs:
            column["levels"] = {level: i for i, level in enumerate(column.get("levels", ()))}

    def code(self, character: str) -> int:
        if character.isascii():
            return ord(character.lower()) if " " < character <= "~" else 0
        first, code = self.alphabet[bisect.bisect(self.alphabet, [ord(character), math.inf]) - 1]
        return int(code and code + ord(character) - first)

    def codes(self, text: str | None) -> list[int]:
        codes = [self.code(character) for character in (text or "")[:65536]]
        return [] if "".join(map(chr, filter(None, codes))) in MISSING_MARKS else codes

    def statistic(self, statistic: Mapping[str, Any], row: Sequence[Any]) -> float:
        kind, table, text = statistic["kind"], statistic["table"], row[statistic["input"]]
        if kind in ("entry", "entries"):
            words = (word.split(":") for word in (text or "").split())
            entries = {int(index): np.float32(value) for index, value in words}
            if kind == "entry":
                return float(entries.get(statistic["index"], 0))
            return float(sum(x * np.float32(table[i % len(table)]) for i, x in entries.items()))
        if kind == "grams":
            return sum_grams(table, self.codes(text))
        key = spell(self.codes(text))
        if kind == "pair":
            key = chain(key, spell(self.codes(row[statistic["other"]])))
        return look_up(table, key)

    def encode(self, rows: Iterable[Sequence[Any]]) -> np.ndarray:
        """A row has a cell for each of `inputs`: a float for a number or a date, and else text."""
        features = [
            [
                cell if column["kind"] in ("number", "date") else column["levels"].get(cell, np.nan)
                for column, cell in zip(self.inputs, row, strict=True)
            ]
            + [self.statistic(statistic, row) for statistic in self.statistics]
            for row in rows
        ]
        return np.array(features, np.float32).reshape(-1, len(self.inputs) + len(self.statistics))
