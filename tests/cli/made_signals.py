"""Small signals and sounds with known classes, and the files that people keep them in."""

import wave

import numpy as np

KINDS = ("bump", "fast", "slow")


def make_signals(count, seed=0, length=48, channels=2):
    """[count][length][channels] and labels. Only the first channel tells the classes apart."""
    random = np.random.default_rng(seed)
    labels = np.array(KINDS)[random.permutation(np.arange(count) % 3)]
    signals = 0.2 * random.normal(size=(count, length, channels))
    time = np.arange(length) / length
    for signal, label in zip(signals, labels):
        shift = random.uniform()
        signal[:, 0] += {
            "bump": 2 * np.exp(-200 * (time - 0.2 - 0.6 * shift) ** 2),
            "fast": np.sin(2 * np.pi * (9 * time + shift)),
            "slow": np.sin(2 * np.pi * (2 * time + shift)),
        }[label]
    return signals.round(3).astype(np.float32), labels


def spelled(values, separator=","):
    return separator.join("?" if np.isnan(x) else f"{x:.3f}" for x in values)


def write_ts(path, signals, labels, regression=False):
    kind = "@targetLabel true" if regression else "@classLabel true " + " ".join(sorted({*labels}))
    lines = ["# made up", "@problemName made", "@timeStamps false", kind, "@data"]
    lines += [":".join([*map(spelled, x.T), str(y)]) for x, y in zip(signals, labels)]
    path.write_text("\n".join(lines) + "\n")
    return path


def make_sound(label, seed, rate=8000, seconds=0.2):
    """A whistle that goes up, goes down or stays flat, the same at every rate."""
    random = np.random.default_rng(seed)
    time = np.arange(round(rate * seconds)) / rate
    start, slope = random.uniform(1000, 1400), {"up": 3000, "down": -3000, "flat": 0}[label]
    hum = sum(np.sin(2 * np.pi * f * time) for f in random.uniform(50, 3000, 60)) / 600
    return random.uniform(0.1, 0.5) * np.sin(2 * np.pi * (start + slope * time / 2) * time) + hum


def write_wav(path, sound, rate=8000):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1 if sound.ndim == 1 else sound.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes((sound * 32768).round().astype("<i2").tobytes())
    return path


def write_sounds(folder, count, seed=0, rate=8000):
    for index in range(count):
        label = ("down", "flat", "up")[index % 3]
        sound = make_sound(label, [seed, index], rate, 0.15 + index % 5 / 50)
        write_wav(folder / label / f"{index:02}.wav", sound, rate)
    return folder


def make_machine(rows, seed=0):
    """A healthy machine's readings, in which the heat follows the load."""
    random = np.random.default_rng(seed)
    load = random.uniform(0, 1, rows)
    return {
        "load": load.round(3),
        "heat": (40 + 30 * load + random.normal(size=rows)).round(2),
        "hum": random.normal(size=rows).round(3),
        "mode": random.choice(["auto", "hand"], rows),
    }
