"""Tiny folders in the form of timm's ResNets and MobileNets, with random weights.

Each writer returns the network as plain NumPy: a function from pictures[rows][height][width][3],
from 0 to 1, to their features. Run as a script, this rewrites tests/fuzz/seeds/backbone.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import save_file

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
CARD = "---\ntags:\n- timm\nlicense: apache-2.0\n---\n# Random weights\n"


def relu(x):
    return np.maximum(x, 0)


def relu6(x):
    return np.clip(x, 0, 6)


def hard_sigmoid(x):
    return relu6(x + 3) / 6


def hard_swish(x):
    return x * hard_sigmoid(x)


def pooled(x):
    return x.mean(axis=(1, 2), keepdims=True)


def windows(x, size, stride, padding=0):
    """[rows][height][width][channels][size][size]"""
    margin = (size // 2, size // 2)
    padded = np.pad(x, ((0, 0), margin, margin, (0, 0)), constant_values=padding)
    return sliding_window_view(padded, (size, size), axis=(1, 2))[:, ::stride, ::stride]


class Modules:
    """PyTorch's modules, whose tensors are drawn when they are first used."""

    def __init__(self, seed, dtype):
        self.random, self.dtype = np.random.default_rng(seed), dtype
        self.tensors, self.block = {}, ""

    def tensor(self, name, shape, low, high):
        drawn = self.random.uniform(low, high, shape).astype(self.dtype)
        return self.tensors.setdefault(self.block + name, drawn).astype(float)

    def conv(self, x, name, norm, units=None, size=1, stride=1):
        """Depthwise without `units`, and with a bias of its own without `norm`."""
        inputs, outputs = (x.shape[3], units) if units else (1, x.shape[3])
        bound = 2 / (size * inputs**0.5)
        weight = self.tensor(f"{name}.weight", (outputs, inputs, size, size), -bound, bound)
        patches = windows(x, size, stride)
        if units:
            x = np.tensordot(patches, weight, ((3, 4, 5), (1, 2, 3)))
        else:
            x = (patches * weight[:, 0]).sum(axis=(4, 5))
        if norm:
            self.tensors[f"{self.block}{norm}.num_batches_tracked"] = np.array(1)
            x = x - self.tensor(f"{norm}.running_mean", outputs, -0.2, 0.2)
            x = x / np.sqrt(self.tensor(f"{norm}.running_var", outputs, 0.5, 1.5) + 1e-5)
            x = x * self.tensor(f"{norm}.weight", outputs, 0.7, 1.3)
        return x + self.tensor(f"{norm or name}.bias", outputs, 0, 0.5)


def write(folder, seed, architecture, forward, classifier, side, dtype):
    modules = Modules(seed, dtype)

    def features(pictures):
        modules.block = ""
        return forward(modules, (pictures - MEAN) / STD)[:, 0, 0]

    count = features(np.zeros((1, side, side, 3))).shape[1]
    modules.block = classifier
    modules.tensor(".weight", (2, count), -1, 1)
    modules.tensor(".bias", 2, -1, 1)
    pretrained = {"tag": "random", "input_size": [3, side, side], "mean": MEAN, "std": STD}
    config = {"architecture": architecture, "num_classes": 2, "pretrained_cfg": pretrained}
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "README.md").write_text(CARD)
    save_file(modules.tensors, folder / "model.safetensors")
    return features


def write_resnet(
    folder, seed=0, *, widths=(8, 16, 24, 32), blocks=(2, 1, 1, 1), deep=False, side=32, dtype="f4"
):
    """`deep` gives it the bottlenecks and the stem of resnet50c."""

    def block(m, x, width, stride):
        if deep:
            y = relu(m.conv(x, "conv1", "bn1", width))
            y = m.conv(relu(m.conv(y, "conv2", "bn2", width, 3, stride)), "conv3", "bn3", 4 * width)
        else:
            y = relu(m.conv(x, "conv1", "bn1", width, 3, stride))
            y = m.conv(y, "conv2", "bn2", width, 3)
        if stride > 1 or y.shape != x.shape:
            x = m.conv(x, "downsample.0", "downsample.1", y.shape[3], 1, stride)
        return relu(x + y)

    def forward(m, x):
        if deep:
            x = relu(m.conv(x, "conv1.0", "conv1.1", widths[0], 3, 2))
            x = relu(m.conv(x, "conv1.3", "conv1.4", widths[0], 3))
            x = relu(m.conv(x, "conv1.6", "bn1", 2 * widths[0], 3))
        else:
            x = relu(m.conv(x, "conv1", "bn1", widths[0], 7, 2))
        x = windows(x, 3, 2, -np.inf).max(axis=(4, 5))
        for stage, (width, count) in enumerate(zip(widths, blocks)):
            for place in range(count):
                m.block = f"layer{stage + 1}.{place}."
                x = block(m, x, width, 2 if stage and not place else 1)
        return pooled(x)

    return write(folder, seed, "resnet50c" if deep else "resnet18", forward, "fc", side, dtype)


# Each stage's stride, and its blocks. A capital letter adds squeeze-and-excitation.
MOBILENETS = {
    "mobilenetv1_100": (relu6, "1a 2aa 2a 2a 2a"),
    "mobilenetv2_100": (relu6, "1s 2ii 2i 2i 1i 2i 1i"),
    "mobilenetv3_small_100": (hard_swish, "2S 2i 2II 1I 2i 1c"),
    "mobilenetv4_conv_small": (relu, "2cc 2f 2uv 2v 1c"),
}


def mobile_block(m, x, kind, width, stride, activate):
    def excite(y):
        if kind.islower():
            return y
        squeezed = relu(m.conv(pooled(y), "se.conv_reduce", None, 2))
        return y * hard_sigmoid(m.conv(squeezed, "se.conv_expand", None, y.shape[3]))

    if kind == "c":
        return activate(m.conv(x, "conv", "bn1", width, 3 if stride > 1 else 1, stride))
    if kind in "asS":
        y = excite(activate(m.conv(x, "conv_dw", "bn1", None, 3, stride)))
        y = m.conv(y, "conv_pw", "bn2", width)
    elif kind in "iI":
        y = activate(m.conv(x, "conv_pw", "bn1", 2 * width))
        y = excite(activate(m.conv(y, "conv_dw", "bn2", None, 5 if kind == "I" else 3, stride)))
        y = m.conv(y, "conv_pwl", "bn3", width)
    elif kind == "f":
        y = activate(m.conv(x, "conv_exp", "bn1", 2 * width, 3, stride))
        y = m.conv(y, "conv_pwl", "bn2", width)
    else:
        y = m.conv(x, "dw_start.conv", "dw_start.bn", None, 3, stride if kind == "v" else 1)
        y = activate(m.conv(y, "pw_exp.conv", "pw_exp.bn", 2 * width))
        if kind == "u":
            y = activate(m.conv(y, "dw_mid.conv", "dw_mid.bn", None, 5, stride))
        y = m.conv(y, "pw_proj.conv", "pw_proj.bn", width)
    if kind == "a":
        return activate(y)
    return x + y if stride == 1 and x.shape == y.shape else y


def write_mobilenet(
    folder, seed=0, *, architecture="mobilenetv3_small_100", width=8, side=32, dtype="f4"
):
    """The later stages are twice as wide, and the head's layer four times."""
    activate, stages = MOBILENETS[architecture]
    version = int(architecture[len("mobilenetv")])

    def forward(m, x):
        x = activate(m.conv(x, "conv_stem", "bn1", width, 3, 2))
        for stage, (stride, *kinds) in enumerate(stages.split()):
            own = relu if version == 3 and stage < 2 else activate
            for place, kind in enumerate(kinds):
                m.block = f"blocks.{stage}.{place}."
                units = width if stage < 2 else 2 * width
                x = mobile_block(m, x, kind, units, 1 if place else int(stride), own)
        m.block = ""
        if version > 2:
            norm = "norm_head" if version == 4 else None
            return activate(m.conv(pooled(x), "conv_head", norm, 4 * width))
        return pooled(activate(m.conv(x, "conv_head", "bn2", 4 * width)) if version == 2 else x)

    return write(folder, seed, architecture, forward, "classifier", side, dtype)


def write_seed(name, writer, **settings):
    """As tests/unit/backbone_seeds.h reads it. Its config has the features of a fixed picture."""
    side = 37
    picture = (np.arange(side * side * 3) * 37 % 256 / 255).reshape(1, side, side, 3)
    with tempfile.TemporaryDirectory() as scratch:
        features = writer(scratch, side=side, **settings)(picture)[0].round(6).tolist()
        config = json.loads(Path(scratch, "config.json").read_text()) | {"features": features}
        weights = Path(scratch, "model.safetensors").read_bytes()
    path = Path(__file__).parents[1] / "fuzz" / "seeds" / "backbone" / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"\0".join([json.dumps(config).encode(), CARD.encode(), weights]))


if __name__ == "__main__":
    write_seed("resnet18", write_resnet, widths=(2, 2, 3, 4))
    write_seed("resnet50c", write_resnet, widths=(2,) * 4, blocks=(1,) * 4, deep=True, dtype="f2")
    for each in MOBILENETS:
        write_seed(each, write_mobilenet, architecture=each, width=2, dtype="f2")
