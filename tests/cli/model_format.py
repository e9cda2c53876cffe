"""docs/reference/model-file.md in NumPy alone: it reads a model file and predicts."""

import datetime
import re
from urllib.parse import unquote

import numpy as np
from safetensors import safe_open

LAYER = re.compile(r"([edcpga])(\d*)([rsu]?)((?:<\d+)*)(?:@\d+)?")
FEATURE = re.compile(r"(\d+)([mdwh]?)(?:<(\d+))?")
ACTIVATIONS = {
    "": lambda x: x,
    "r": lambda x: np.maximum(x, 0),
    "s": lambda x: (1 + np.tanh(x / 2)) / 2,
    "u": lambda x: x * (1 + np.tanh(x / 2)) / 2,
}


def calendar_part(days, part):
    date = datetime.date(1970, 1, 1) + datetime.timedelta(int(np.floor(days)))
    return {"m": date.month, "d": date.day, "w": date.weekday(), "h": 24 * (days % 1)}[part]


def origin_of(flags):
    return float(flags.partition("@")[2] or 0)


class Model:
    def __init__(self, path):
        with safe_open(path, "numpy") as file:
            self.metadata = file.metadata()
            names = file.keys()
            self.tensors = {name: file.get_tensor(name) for name in names}
        self.classes = [unquote(name) for name in self.metadata.get("classes", "").split("|")]
        if self.metadata["task"].startswith("regression"):
            self.classes = []
        records = [record.split("|") for record in self.metadata["inputs"].split(";")]
        self.origin, self.origins = (
            origin_of(self.metadata["task"]),
            [origin_of(r[0]) for r in records],
        )
        self.inputs = [
            (unquote(r[1]), r[0][0].replace("p", "n"), [unquote(x) for x in r[2:]]) for r in records
        ]
        self.image = tuple(map(int, re.findall(r"\d+", self.metadata.get("image", ""))))

    def take(self, name, *shape):
        first = self.taken.get(name, 0)
        self.taken[name] = first + int(np.prod(shape))
        return self.tensors[name][first : self.taken[name]].reshape(shape)

    def take_weights(self, shape, scales):
        weights = self.take("weights", *shape).astype(np.float64)
        if self.metadata["precision"] != "int8":
            return weights
        return weights * (self.take("scales", scales).astype(np.uint32) << 16).view(np.float32)

    def positions(self, columns):
        index = -1
        for slots, part, given in FEATURE.findall(self.metadata["features"]):
            slots, index = int(slots), int(given) if given else index + 1
            _, kind, levels = self.inputs[index]
            values = columns[index]
            if kind == "c":
                found = [levels.index(x) if x in levels else slots - 1 for x in values]
                yield slots, np.array(found, float)
                continue
            known = np.isfinite(values)
            values = np.where(known, values, 0).astype(np.float64) - self.origins[index]
            if part:
                values = [calendar_part(days, part) for days in values]
            position = np.interp(values, self.take("knots", slots - 1), np.arange(slots - 1))
            yield slots, np.where(known, position, slots - 1)

    def embed(self, features, units):
        parts = []
        for slots, position in features:
            table = self.take_weights((slots, max(1, min(units, slots - 2))), 1)
            parts += [np.interp(position, np.arange(slots), column) for column in table.T]
        return np.stack(parts, 1)[:, None, None, :]

    def layer(self, kind, units, sources):
        x = sources[0]
        if kind == "e":
            return self.embed(x, units)
        rows, height, width, channels = x.shape
        if kind == "d":
            x = np.concatenate([source.reshape(rows, -1) for source in sources], 1)
            x = x @ self.take_weights((x.shape[1], units), units) + self.take("biases", units)
            return x[:, None, None, :]
        if kind == "c":
            weights = self.take_weights((3, 3, channels, units), units)
            x = np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)])
            taps = (
                x[:, i : i + height, j : j + width] @ weights[i, j] for i, j in np.ndindex(3, 3)
            )
            return sum(taps) + self.take("biases", units)
        if kind == "p":
            x = x[:, : height // 2 * 2, : width // 2 * 2]
            return x.reshape(rows, height // 2, 2, width // 2, 2, channels).max((2, 4))
        return x.mean((1, 2), keepdims=True) if kind == "g" else x + sources[1]

    def predict(self, rows):
        """[rows][outputs], from a column per input or from pixels [rows][height][width][channels]."""
        self.taken = {}
        given, values = rows / 255 if self.image else list(self.positions(rows)), []
        for kind, units, activation, links in LAYER.findall(self.metadata["layers"]):
            usual = [0 if kind == "e" or not values else 1]
            backs = [int(back) for back in links.split("<")[1:]] or usual
            sources = [values[-back] if back else given for back in backs]
            values.append(ACTIVATIONS[activation](self.layer(kind, int(units or 0), sources)))
        scale, shift, low, high, _, *weights = self.tensors["mixing"]
        members = [text.split("|")[0].split()[2:] for text in self.metadata["members"].split(";")]
        means = [np.mean([values[int(head)] for head in heads], 0) for heads in members]
        out = scale * np.tensordot(weights, means, 1).reshape(len(means[0]), -1) + shift
        if not self.classes:
            return np.clip(out, low, high) + self.origin
        out = np.exp(out - out.max(1, keepdims=True))
        return out / out.sum(1, keepdims=True)

    def rows(self, count=60):
        """Rows with missing values, unseen levels and extremes; the same every time."""
        steps = np.arange(count)
        if self.image:
            ramp = np.arange(count * np.prod(self.image)) ** 2 * 7919 % 397
            return np.where(ramp > 255, 0, ramp).astype(np.uint8).reshape(count, *self.image)
        columns = []
        for index, (_, kind, levels) in enumerate(self.inputs):
            spread = (steps * (37 + 2 * index) + 11 * index) % 101
            if kind == "c":
                choices = [*levels, None, "never seen", *(level + "x" for level in levels[:1])]
                columns.append([choices[i % len(choices)] for i in spread])
                continue
            values = spread * 777.25 - 30000 if kind == "d" else (spread / 14 - 2) ** 3 / 4
            values[3 + index % 5 :: 9] = np.nan
            if kind == "n":
                values[-3:] = -np.inf, 3e38, np.inf
            columns.append(values.astype(np.float32))
        return columns
