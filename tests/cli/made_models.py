"""Model files with random trees, tables and weights, written as docs/reference/model-file.md says.

They reach what a fit seldom gives: every test on every bin, trees of one leaf, sparse rows, and
the blocks of pretrained networks.
"""

import json
import zlib
from string import ascii_lowercase, ascii_uppercase

import numpy as np
from model_format import FEATURE, STATISTICS, Model

ALPHABET = (
    "192:224 215:215 216:248 223:223 256 913:945 930 931:963 940:940 962:963 963:963 975 1040:1072 "
    "1072:1072 1120 8217:39 8218 19968:19968 40960 65313:97 65339 127995:127995 128592"
)
INPUTS = "n|size;c|colour|blue|green|red;c|shop|north|south;t|note;s|bag"
CATEGORIES = (1, 2)
DTYPES = {"<f8": "F64", "<f4": "F32", "<u4": "U32", "<f2": "F16", "<u2": "U16", "|i1": "I8"}
REACH = {"": 3, "c": 127, "p": 127, "g": 60, "s": 200, "e": 2}


def random_splits(random, count, slots):
    if not count:
        return []
    feature, left = int(random.integers(len(slots))), int(random.integers(count))
    per_slot = 253 // (slots[feature] - 1)
    whole = int(random.integers(slots[feature])) * per_slot
    own = whole if random.random() < 0.5 else int(random.integers(whole + 1))
    word = feature | own << 12 | int(random.integers(3)) << 20 | left << 22
    sides = random_splits(random, left, slots) + random_splits(random, count - 1 - left, slots)
    return [word, *sides]


def write_file(path, metadata, tensors):
    header, data = {"__metadata__": {key: text for key, text in metadata.items() if text}}, b""
    for name, tensor in tensors.items():
        span = [len(data), len(data) + tensor.nbytes]
        data += tensor.tobytes()
        if tensor.size:
            dtype = DTYPES[tensor.dtype.str]
            header[name] = {"dtype": dtype, "shape": [tensor.size], "data_offsets": span}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    before, _, after = (len(text).to_bytes(8, "little") + text + data).partition(b"00000000")
    path.write_bytes(before + b"%08x" % zlib.crc32(before + after) + after)
    return path


def write_model(path, features, classes=0, precision="f32", trees=21, alphabet=ALPHABET):
    """One member is a forest, added to a linear one that sees every position's exact value."""
    random = np.random.default_rng(0)
    slots, knots, buckets, index = [], [], 0, -1
    for count, part, size, _, given in FEATURE.findall(features):
        index = int(given) if given else index + 1
        slots.append(int(count))
        buckets += int(size or 0)
        if part in STATISTICS or index not in CATEGORIES:
            knots += sorted(REACH[part] * random.uniform(-1, 1, int(count) - 1))
    sizes = [0, *random.integers(1, 12, trees - 1).tolist()]
    words = [word for size in sizes for word in (size, *random_splits(random, size, slots))]
    outputs = classes or 1
    # Which scale each weight has: one per feature, per unit, per tree, and per unit again.
    units = np.arange(outputs)
    layers = [
        np.repeat(range(len(slots)), slots),
        np.tile(units, len(slots)),
        np.repeat(range(trees), (np.array(sizes) + 1) * outputs),
        np.tile(units, 2 * outputs),
    ]
    firsts = np.cumsum([0, len(slots), outputs, trees])
    groups = np.concatenate([first + layer for first, layer in zip(firsts, layers)])
    weights = random.normal(size=len(groups)) / 4
    weights[-2 * outputs**2 :] = np.tile(np.eye(outputs), (2, 1)).ravel()
    real = np.float32 if precision == "f32" else np.float16
    steps = np.array([abs(weights[groups == group]).max() / 127 for group in np.unique(groups)])
    scales = np.uint16(np.float32(steps).view(np.uint32) >> 16)
    int8 = precision == "int8"
    tensors = {
        "mixing": np.float64([1, 0, *((0, 0) if classes == 2 else (-100, 100)), 0, 1]),
        "knots": np.float32(knots),
        "trees": np.uint32(words),
        "biases": real(random.normal(size=2 * outputs) / 4),
        "scales": scales if int8 else scales[:0],
        "weights": np.int8(np.rint(weights / steps[groups])) if int8 else real(weights),
        "tables": random.integers(-127, 128, buckets, np.int8),
    }
    metadata = {
        "format": "saep",
        "version": "3",
        "checksum": "00000000",
        "rows": "0",
        "precision": precision,
        "task": {0: "regression", 2: "binary"}.get(classes, "multiclass"),
        "classes": "|".join(map(str, range(classes))),
        "inputs": INPUTS,
        "features": features,
        "alphabet": alphabet if set(features) & set("cpg") else "",
        "layers": f"e1 d{outputs} f{outputs}:{trees}:{len(words)} d{outputs}<1<2",
        "members": "0 1 3|made up",
    }
    return write_file(path, metadata, tensors)


class MadeUp(Model):
    """A model of pictures that makes up each layer's int8 weights as it first runs."""

    def __init__(self, image, layers, gain, alike):
        self.metadata, self.image, self.signal = {"layers": layers}, image, ()
        self.random, self.gain, self.alike = np.random.default_rng(0), gain, alike
        self.made = {"biases": [], "scales": [], "weights": []}

    def take(self, name, count):
        self.made[name].append(np.float16(self.random.normal(0.3, 0.5, count)))
        return self.made[name][-1]

    def take_weights(self, shape, scales):
        weights = (np.ones(shape) if self.alike else self.random.normal(size=shape)).reshape(
            -1, scales
        )
        weights = np.int8(np.rint(127 * weights / abs(weights).max(0)))
        upper = (
            np.float32(self.gain / np.linalg.norm(weights.astype(float), axis=0)).view(np.uint32)
            >> 16
        )
        self.made["weights"].append(weights.ravel())
        self.made["scales"].append(np.uint16(upper))
        return (weights * (upper << 16).view(np.float32).astype(float)).reshape(shape)


def write_picture_model(path, image, layers, heads, classes=0, gain=1.5, alike=False, **provenance):
    """Each of `heads` is a member. Without classes it is a detector.

    `gain` is the norm of each unit's weights, which are all the same if `alike`.
    """
    model = MadeUp(image, layers, gain, alike)
    values = [1, *model.values(model.rows(16))]
    reaches = [int(np.frexp(abs(np.asarray(x)).max())[1]) + 20 for x in values]
    limits = (0, 0) if classes else (-100, 100)
    tensors = {"mixing": np.float64([1, 0, *limits, 0, *[1 / len(heads)] * len(heads)])}
    tensors |= {name: np.concatenate(parts) for name, parts in model.made.items()}
    metadata = {
        "format": "saep",
        "version": "5",
        "checksum": "00000000",
        "rows": "0",
        "precision": "int8",
        "task": "multiclass" if classes else "anomaly",
        "classes": "|".join(map(str, range(classes))),
        "inputs": "i|pixels",
        "image": "x".join(map(str, image)),
        "layers": layers,
        "reach": "".join((ascii_uppercase + ascii_lowercase)[n - 1] for n in reaches),
        "members": ";".join(f"0 1 {head}|made up" for head in heads),
        **provenance,
    }
    return write_file(path, metadata, tensors)
