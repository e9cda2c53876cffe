"""docs/reference/model-file.md in NumPy alone: it reads a model file and predicts."""

import bisect
import datetime
import functools
import itertools
import math
import re
from urllib.parse import unquote

import numpy as np
import signal_format
from safetensors import safe_open
from scipy.special import softmax

LAYER = re.compile(
    r"([edcpgafwkqzoxr])(\d*)(?::(\d+):\d+)?([/,\d]*)([rsuxgh]?)((?:<\d+)*)(?:@\d+)?"
)
FEATURE = re.compile(r"(\d+)([mdwhcpgse]?)(\d*)(?:&(\d+))?(?:<(\d+))?")
CHARACTER = re.compile(
    rb"[\xc0-\xdf][\x80-\xbf]?|[\xe0-\xef][\x80-\xbf]{0,2}|[\xf0-\xff][\x80-\xbf]{0,3}|.", re.DOTALL
)
MISSING_MARKS = {"na", "n/a", "#n/a", "<na>", "nan", "-nan", "nat", "null", "?", "\\n"}
ENTRY = re.compile(r"([0-9]+):(-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)")
TEXT_KINDS, STATISTICS = set("cts"), set("cpgse")
WORD_RANGE, LONG = 1 << 32, 0x2545F491
TEXTS = (
    *("The quick brown fox, it's said, jumps over 2 lazy dogs!", "", None, "x", "?!", "a  b\tc\nd"),
    *("Größe und ÄRGER im Café", "Съешь ещё этих МЯГКИХ булок", "ΟΔΟΣ και οδός, γρήγορη αλεπού"),
    *(
        "敏捷的狐狸，跳过了 lazy 狗。",
        "so 😀😀 good👍🏽!",
        "שלום, unseen script",
        "ＷＩＤＥ it’s «so»",
    ),
)
SPARSE_ROWS = (
    *("0:1 3:0.5 17:-2", "", None, "3:1", "1:1e-3 13:2.5E+1 30:-0.125", "2:7 3:0.1 103:3"),
    *("3:-0.333333343 16777215:1", "0:0.000012345678901234567890123 17:123456.789", "3:.5 4:2."),
)
ACTIVATIONS = {
    "": lambda x: x,
    "r": lambda x: np.maximum(x, 0),
    "s": lambda x: (1 + np.tanh(x / 2)) / 2,
    "u": lambda x: x * (1 + np.tanh(x / 2)) / 2,
    "x": lambda x: np.clip(x, 0, 6),
    "g": lambda x: np.clip(x / 6 + 0.5, 0, 1),
    "h": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
}


def calendar_part(days, part):
    date = datetime.date(1970, 1, 1) + datetime.timedelta(int(np.floor(days)))
    return {"m": date.month, "d": date.day, "w": date.weekday(), "h": 24 * (days % 1)}[part]


def origin_of(flags):
    return float(flags.partition("@")[2] or 0)


def as_bytes(text):
    """Texts spell the bytes of damaged UTF-8 as Python's file names do."""
    return (text or "").encode(errors="surrogateescape")


def characters(text):
    for first, *rest in CHARACTER.findall(as_bytes(text))[:65536]:
        if first < 0x80:
            yield first
        elif not rest or len(rest) < (first >= 0xC0) + (first >= 0xE0) + (first >= 0xF0):
            yield 0
        else:
            yield functools.reduce(lambda x, y: x << 6 | y & 63, rest, first & 63 >> len(rest))


def scramble(key):
    mixed = (key * 0x5BD1E995 + 0x3C6EF372) % WORD_RANGE
    return (mixed * (2 * (mixed >> 16) + 1) + (mixed >> 16)) % WORD_RANGE


def chain(*keys):
    return functools.reduce(lambda a, b: (a * 0x01000193 + b) % WORD_RANGE, keys)


def spell(codes):
    return sum(scramble(code + 65536 * rank) for rank, code in enumerate(codes, 1)) % WORD_RANGE


def runs_of(codes, belongs):
    return [list(run) for inside, run in itertools.groupby(codes, belongs) if inside]


def sum_grams(table, codes):
    words = [0, *map(spell, runs_of(codes, lambda code: code >= 128 or chr(code).isalnum()))]
    total = sum(2 * table(b) + 2 * table(chain(a, b) + LONG) for a, b in itertools.pairwise(words))
    places = 0
    for piece in runs_of(codes, bool):
        padded = [0, 0, 0, *piece, 0]
        for a, b, c, x in zip(padded, padded[1:], padded[2:], padded[3:]):
            short, long = (x, chain(c, x)) if x >= 0x2E80 else (chain(b, c, x), chain(a, b, c, x))
            total += table(short) + table(long + LONG)
            places += 1
    return np.float32(total) * (np.float32(1) / np.float32(math.isqrt(16 * places + 16)))


def entries(text):
    for entry in map(ENTRY.fullmatch, (text or "").split(" ")):
        if entry and int(entry[1]) < 1 << 24:
            yield int(entry[1]), np.float32(entry[2])


def position_among(knots, values):
    values = np.clip(np.float32(values), knots[0], knots[-1])
    low = np.searchsorted(knots, values, "right") - 1
    halves = np.append(knots, np.float32(np.inf)) / 2
    return np.float32(low) + (values / 2 - halves[low]) / (halves[low + 1] - halves[low])


def leaves_reached(words, bins, missing):
    """For each row, from a tree's splits and bins[feature][row]."""
    if not words:
        return np.zeros(bins.shape[1], int)
    feature, own, test = words[0] & 4095, words[0] >> 12 & 255, words[0] >> 20 & 3
    found, left = bins[feature], words[0] >> 22
    right = [found > own, (found > own) & (found != missing[feature]), found == own][test]
    sides = [leaves_reached(x, bins, missing) for x in (words[1 : 1 + left], words[1 + left :])]
    return np.where(right, left + 1 + sides[1], sides[0])


def window_taps(x, window, beyond=0):
    """What each tap of a window reads: [rows][height][width][channels]."""
    axes = [tuple(map(int, axis.split(","))) for axis in window.split("/")[1:]]
    margins = [(0, 0), *((padding, padding) for _, _, padding, _ in axes), (0, 0)]
    x = np.pad(x, margins, constant_values=beyond)
    down, across = (
        [slice(i * step, length - (size - 1 - i) * step, stride) for i in range(size)]
        for (size, stride, _, step), length in zip(axes, x.shape[1:])
    )
    return [x[:, rows, columns] for rows in down for columns in across]


class Model:
    def __init__(self, path):
        with safe_open(path, "numpy") as file:
            self.metadata = file.metadata()
            names = file.keys()
            self.tensors = {name: file.get_tensor(name) for name in names}
        classes = self.metadata.get("classes")
        self.classes = [unquote(name) for name in classes.split("|")] if classes else []
        self.targets = [r.split("|") for r in self.metadata.get("targets", "").split(";") if r]
        self.width = sum(len(r[2:]) or 1 for r in self.targets) or len(self.classes) or 1
        records = [record.split("|") for record in self.metadata["inputs"].split(";")]
        self.origin, self.origins = (
            origin_of(self.metadata["task"]),
            [origin_of(r[0]) for r in records],
        )
        self.inputs = [
            (unquote(r[1]), r[0][0].replace("p", "n"), [unquote(x) for x in r[2:]]) for r in records
        ]
        self.image = tuple(map(int, re.findall(r"\d+", self.metadata.get("image", ""))))
        self.signal = tuple(map(int, self.metadata.get("signal", "").split(";")[0].split()))
        self.detects = self.metadata["task"] == "anomaly"
        runs = re.findall(r"(\d+):?(\d*)", self.metadata.get("alphabet", ""))
        self.alphabet = [(0, 0)] + [(int(first), int(code or 0)) for first, code in runs]

    def take(self, name, *shape):
        first = self.taken.get(name, 0)
        self.taken[name] = first + int(np.prod(shape))
        return self.tensors[name][first : self.taken[name]].reshape(shape)

    def take_weights(self, shape, scales):
        weights = self.take("weights", *shape).astype(np.float64)
        if self.metadata["precision"] != "int8":
            return weights
        return weights * (self.take("scales", scales).astype(np.uint32) << 16).view(np.float32)

    def code(self, character):
        if character < 128:
            return ord(chr(character).lower()) if 32 < character < 127 else 0
        first, code = self.alphabet[bisect.bisect(self.alphabet, (character, math.inf)) - 1]
        return code and code + character - first

    def statistic(self, part, numbers, other, text, partner):
        def table(key):
            return numbers[(scramble(key) >> 4) % len(numbers)]

        def codes(cell):
            found = list(map(self.code, characters(cell)))
            return [] if "".join(map(chr, filter(None, found))) in MISSING_MARKS else found

        def key(cell):
            return spell(filter(None, codes(cell)))

        if part == "e":
            return next((value for index, value in entries(text) if index == other), 0)
        if part == "s":
            return sum(x * np.float32(numbers[index % len(numbers)]) for index, x in entries(text))
        if part == "g":
            return sum_grams(table, codes(text))
        return table(chain(key(text), key(partner)) if part == "p" else key(text))

    def positions(self, columns):
        index = -1
        for slots, part, buckets, other, given in FEATURE.findall(self.metadata["features"]):
            slots, index = int(slots), int(given) if given else index + 1
            _, kind, levels = self.inputs[index]
            values = columns[index]
            if part in STATISTICS:
                numbers = self.take("tables", int(buckets)).tolist() if buckets else []
                cells = zip(values, columns[int(other)] if part == "p" else values)
                values = [self.statistic(part, numbers, int(other or 0), *two) for two in cells]
            elif kind == "c":
                found = [levels.index(x) if x in levels else slots - 1 for x in values]
                yield slots, np.array(found, float)
                continue
            known = np.isfinite(values)
            values = np.where(known, values, 0).astype(np.float64) - self.origins[index]
            if part and part not in STATISTICS:
                values = [calendar_part(days, part) for days in values]
            position = position_among(self.take("knots", slots - 1), values)
            yield slots, np.where(known, position, slots - 1)

    def embed(self, features, units):
        parts = []
        for slots, position in features:
            table = self.take_weights((slots, max(1, min(units, slots - 2))), 1)
            parts += [np.interp(position, np.arange(slots), column) for column in table.T]
        return np.stack(parts, 1)[:, None, None, :]

    def forest(self, features, units, trees):
        def bin_of(slots, position):
            per_slot = np.float32(253 // max(1, slots - 1))
            return np.floor((np.float32(position) + np.float32(0.0019)) * per_slot)

        bins = np.array([bin_of(*feature) for feature in features])
        missing = [bin_of(slots, slots - 1) for slots, _ in features]
        total = 0
        for _ in range(trees):
            words = self.take("trees", int(self.take("trees", 1)[0])).tolist()
            leaves = self.take_weights((len(words) + 1, units), 1)
            total = total + leaves[leaves_reached(words, bins, missing)]
        return total[:, None, None, :]

    def signal_features(self, kind, units, sources):
        sources = [x.reshape(*x.shape[:2], -1) for x in sources]
        if kind == "z":
            return signal_format.spectrum(sources[0])[:, :, None]
        words, pairs = self.take("trees", units).tolist(), self.take("biases", units, 2).tolist()
        feature = signal_format.dilated_feature if kind == "k" else signal_format.quantile_feature
        given = sources[0] if kind == "k" else sources
        found = [feature(given, word, *pair) for word, pair in zip(words, pairs)]
        return np.stack(found, 1)[:, None, None]

    def layer(self, kind, units, trees, window, sources):
        x = sources[0]
        if kind == "f":
            return self.forest(x, units, trees)
        if kind == "e":
            return self.embed(x, units)
        if kind in "kqz":
            return self.signal_features(kind, units, sources)
        rows, height, width, channels = x.shape
        if kind == "o":
            x = x.reshape(-1, channels)
            weights = self.take_weights((channels, units), units)
            biases = self.take("biases", units + 1).astype(float)
            return signal_format.nearness(x, weights, biases).reshape(rows, height, width, 1)
        if kind == "d":
            x = np.concatenate([source.reshape(rows, -1) for source in sources], 1)
            x = x @ self.take_weights((x.shape[1], units), units) + self.take("biases", units)
            return x[:, None, None, :]
        if kind in "cw":
            taps = window_taps(x, window or "/3,1,1,1/3,1,1,1")
            shape, product = (
                ((channels, units), np.matmul) if kind == "c" else ((units,), np.multiply)
            )
            weights = self.take_weights((len(taps), *shape), units)
            return sum(map(product, taps, weights)) + self.take("biases", units)
        if kind == "p":
            return np.max(window_taps(x, window or "/2,2,0,1/2,2,0,1", -np.inf), 0)
        if kind == "r":
            return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-12)
        if kind == "x":
            return x * sources[1]
        return x.mean((1, 2), keepdims=True) if kind == "g" else x + sources[1]

    def values(self, rows):
        """Each layer's outputs."""
        self.taken, values = {}, []
        if self.signal:
            given = signal_format.front_end(self.metadata["signal"], rows)
        else:
            given = rows / 255 if self.image else list(self.positions(rows))
        for kind, units, trees, window, activation, links in LAYER.findall(self.metadata["layers"]):
            usual = [0 if kind in "ef" or not values else 1]
            backs = [int(back) for back in links.split("<")[1:]] or usual
            sources = [values[-back] if back else given for back in backs]
            sums = self.layer(kind, int(units or 0), int(trees or 0), window, sources)
            values.append(ACTIVATIONS[activation](sums))
        return values

    def predict(self, rows):
        """[rows][outputs], from a column per input, or from an array of pictures or signals."""
        values = self.values(rows)
        scale, shift, low, high, _, *weights = self.tensors["mixing"]
        members = [text.split("|")[0].split()[2:] for text in self.metadata["members"].split(";")]
        means = [np.mean([values[int(head)] for head in heads], 0) for heads in members]
        out = scale * np.tensordot(weights, means, 1).reshape(len(means[0]), -1) + shift
        if self.metadata.get("loss") == "poisson":
            out = np.exp(np.clip(out, -60, 60))
        if self.targets:
            return np.hstack(list(self.each_target(out)))
        return softmax(out, 1) if self.classes else np.clip(out, low, high) + self.origin

    def decide(self, probabilities):
        first_is_positive, threshold = self.tensors["mixing"][2:4]
        best = probabilities.argmax(1)
        if len(self.classes) == 2 and threshold and int(self.metadata["version"]) >= 3:
            positive = 0 if first_is_positive else 1
            best = np.where(probabilities[:, positive] >= threshold, positive, 1 - positive)
        return [self.classes[index] for index in best]

    def each_target(self, out):
        for numbers, _, *classes in self.targets:
            own, out = np.split(out, [len(classes) or 1], 1)
            if classes:
                yield softmax(own, 1)
            else:
                centre, spread, low, high = map(float, numbers.lstrip("%").split())
                yield np.clip(centre + spread * own, low, high)

    def ranges(self, rows, coverage):
        """[rows][low, high] of a single target, for a coverage from 0.5 on."""
        values = self.predict(rows)[:, 0] - self.origin
        self.taken = {}
        features = [] if self.image or self.signal else list(self.positions(rows))
        head, *parts = (np.array(x.split(), float) for x in self.metadata["ranges"].split("|"))
        knots, *terms = parts or [np.zeros(3)]
        steps = 0
        for feature, *known, missing in terms:
            slots, position = features[int(feature)]
            blend = np.interp(position, np.linspace(0, slots - 2, len(known)), known)
            steps = steps + np.where(position == slots - 1, missing, blend)
        levels = -np.log1p(-np.array([0.5, 0.8, 0.9, 0.95, 0.99, 0.999]))
        ends = []
        for bounds in (head[1::2], head[2::2]):
            bound = head[0] * np.interp(-np.log1p(-coverage), levels, bounds)
            side = np.interp(values, knots[::3], knots[2 if bound > 0 else 1 :: 3])
            ends.append(values + bound * np.exp(0.05 * (steps + side)))
        return np.clip(np.stack(ends, 1), *self.tensors["mixing"][2:4]) + self.origin

    def rows(self, count=60):
        """Rows with missing values, unseen levels and extremes; the same every time."""
        steps = np.arange(count)
        if self.signal:
            length, _, rate, _ = self.signal
            return signal_format.sample_signals(count, length, len(self.inputs), rate)
        if self.image:
            ramp = np.arange(count * np.prod(self.image)) ** 2 * 7919 % 397
            return np.where(ramp > 255, 0, ramp).astype(np.uint8).reshape(count, *self.image)
        columns = []
        for index, (_, kind, levels) in enumerate(self.inputs):
            spread = (steps * (37 + 2 * index) + 11 * index) % 101
            if kind in TEXT_KINDS:
                choices = [*levels, None, "never seen", *(level + "x" for level in levels[:1])]
                choices = {"t": TEXTS, "s": SPARSE_ROWS}.get(kind, choices)
                columns.append([choices[i % len(choices)] for i in spread])
                continue
            values = spread * 777.25 - 30000 if kind == "d" else (spread / 14 - 2) ** 3 / 4
            values[3 + index % 5 :: 9] = np.nan
            if kind == "n":
                values[-3:] = -np.inf, 3e38, np.inf
            columns.append(values.astype(np.float32))
        return columns
