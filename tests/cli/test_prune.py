"""saep prune, on files of predictions and on models, against NumPy and scikit-learn."""

import gzip
import itertools

import numpy as np
import pandas as pd
import pytest
from conftest import write_idx
from scipy.special import log_softmax, softmax
from sklearn import metrics

PRUNERS = [
    "prs",
    "pap",
    "pie",
    "greedy",
    "backward",
    "exhaustive",
    "top",
    "kappa",
    "orientation",
]
NAMES = np.array(["ant", "bee", "cat"])


def make_members(count=6, rows=400, classes=3, seed=0):
    """Logits [member][row][class], noisier from member to member, and the labels."""
    random = np.random.default_rng(seed)
    labels = random.integers(0, classes, rows)
    shared = 2 * np.eye(classes)[labels] + random.normal(size=(rows, classes))
    noise = np.linspace(1, 4, count)[:, None, None] * random.normal(size=(count, rows, classes))
    return (shared + noise).astype(np.float32), labels


def save(folder, members, labels):
    """Writes arrays as NPY and frames as CSV, and returns the command that prunes them."""
    folder.mkdir(exist_ok=True)
    paths = []
    for index, item in enumerate([*members, labels]):
        name = f"member{index}" if index < len(members) else "labels"
        if isinstance(item, np.ndarray):
            paths.append(folder / f"{name}.npy")
            np.save(paths[-1], item)
        else:
            paths.append(folder / f"{name}.csv")
            item.to_csv(paths[-1], index=False)
    return ["prune", *paths[:-1], "--labels", paths[-1]]


def loss_of(logits, labels, weights=None):
    mixed = np.average(np.asarray(logits, float), axis=0, weights=weights)
    return -log_softmax(mixed, axis=1)[np.arange(len(labels)), labels].mean()


@pytest.fixture
def logits(tmp_path):
    members, labels = make_members()
    return members, labels, save(tmp_path, members, labels)


@pytest.mark.parametrize("weights", ["uniform", "learned"])
@pytest.mark.parametrize("pruner", PRUNERS)
def test_the_report_is_true_of_the_kept_members(saep, logits, pruner, weights):
    members, labels, command = logits
    for keep in ((), ("--keep", 1), ("--keep", 4)):
        report = saep.json(*command, "--pruner", pruner, "--weights", weights, *keep)
        kept, after = report["kept"], report["after"]
        assert kept == sorted(set(kept))
        assert after["size"] == len(kept) == (keep[1] if keep else len(kept))
        assert report["held_out"]["size"] == len(kept)
        assert sum(report["weights"]) == pytest.approx(1)
        loss = loss_of(members[kept], labels, report["weights"])
        assert after["log_loss"] == pytest.approx(loss, abs=1e-5)
        marked = [point for point in report["curve"] if point["kept"]]
        assert [point["size"] for point in marked] == [len(kept)]
        assert marked[0]["loss"] == pytest.approx(loss, abs=1e-5)
        assert all(len(step["scores"]) == len(step["members"]) for step in report["steps"])


def test_metrics_match_scikit_learn(saep, logits):
    members, labels, command = logits
    report = saep.json(*command, "--pruner", "none")
    probabilities = softmax(members.astype(float).mean(axis=0), axis=1)
    votes, before = probabilities.argmax(axis=1), report["before"]
    assert report["kept"] == list(range(6))
    assert before["accuracy"] == pytest.approx(metrics.accuracy_score(labels, votes))
    assert before["confusion"] == metrics.confusion_matrix(labels, votes).tolist()
    auc = metrics.roc_auc_score(labels, probabilities, multi_class="ovr")
    assert before["auc"] == pytest.approx(auc, abs=1e-5)
    pairs = itertools.combinations(members.argmax(axis=2), 2)
    assert before["disagreement"] == pytest.approx(np.mean([np.mean(a != b) for a, b in pairs]))


def test_backward_steps_and_curve(saep, logits):
    members, labels, command = logits
    report = saep.json(*command, "--pruner", "backward", "--keep", 2)
    left = list(range(6))
    for step in report["steps"]:
        whole = loss_of(members[left], labels)
        rises = [loss_of(members[[m for m in left if m != i]], labels) - whole for i in left]
        assert step["members"] == left
        assert step["scores"] == pytest.approx(rises, abs=1e-5)
        assert report["curve"][len(left) - 1]["loss"] == pytest.approx(whole, abs=1e-5)
        assert step["pruned"] == left.pop(int(np.argmin(rises)))
    assert report["kept"] == left
    assert [point["size"] for point in report["curve"]] == [1, 2, 3, 4, 5, 6]


def test_kappa_and_orientation_scores(saep, logits):
    members, labels, command = logits
    votes = members.argmax(axis=2)
    kappas = [[metrics.cohen_kappa_score(a, b) for b in votes] for a in votes]
    report = saep.json(*command, "--pruner", "kappa", "--keep", 2)
    assert report["steps"][0]["scores"] == pytest.approx(np.min(kappas, axis=1))
    assert kappas[report["kept"][0]][report["kept"][1]] == np.min(kappas)

    signatures = np.where(votes == labels, 1.0, -1.0)
    mean = signatures.mean(axis=0)
    reference = 1 - mean * mean.sum() / (mean @ mean)
    cosines = signatures @ reference / np.linalg.norm(reference) / np.sqrt(len(labels))
    angles = np.degrees(np.arccos(cosines))
    report = saep.json(*command, "--pruner", "orientation")
    assert report["steps"][0]["scores"] == pytest.approx(angles)
    assert report["kept"] == np.flatnonzero(angles < angles[angles < 90].mean()).tolist()


def test_probabilities_and_labels_are_detected(saep, tmp_path):
    members, labels = make_members(count=4)
    probabilities, votes = softmax(members, axis=2), members.argmax(axis=2)
    report = saep.json(*save(tmp_path / "p", probabilities, labels))
    assert report["scores"] == "probabilities"
    expected = metrics.log_loss(labels, probabilities.mean(axis=0))
    assert report["before"]["log_loss"] == pytest.approx(expected, abs=1e-5)

    counts = np.eye(3)[votes].sum(axis=0)
    as_words = [pd.DataFrame({"guess": NAMES[member]}) for member in votes]
    words = pd.DataFrame({"animal": NAMES[labels]})
    reports = [
        saep.json(*command, "--pruner", "pap")
        for command in (
            save(tmp_path / "numbers", votes, labels),
            save(tmp_path / "words", as_words, words),
            save(tmp_path / "indexes", votes, words),
            save(tmp_path / "one-hot", np.eye(3)[votes], labels),
            [*save(tmp_path / "forced", members, labels), "--scores", "labels"],
        )
    ]
    accuracy = np.mean(counts.argmax(axis=1) == labels)
    without = [np.mean((counts - np.eye(3)[v]).argmax(axis=1) == labels) for v in votes]
    for report in reports:
        assert report["scores"] == "labels"
        assert report["before"]["accuracy"] == pytest.approx(accuracy)
        assert report["steps"][0]["scores"] == pytest.approx(2 * (accuracy - np.array(without)))


@pytest.mark.parametrize("pruner", ["pap", "pie", "greedy"])
def test_votes_among_many_classes_count_as_one_hot_rows(saep, tmp_path, pruner):
    members, labels = make_members(count=5, rows=600, classes=40)
    votes, hot = members.argmax(axis=2), np.eye(40, dtype=np.uint8)
    options = ("--pruner", pruner, "--prune-on", "loss" if pruner == "pie" else "error")
    sparse = saep.json(*save(tmp_path / "sparse", votes, labels), *options)
    dense = saep.json(*save(tmp_path / "dense", hot[votes], hot[labels]), *options)
    assert sparse["kept"] == dense["kept"]
    for key in ("steps", "curve"):
        for ours, theirs in zip(sparse[key], dense[key], strict=True):
            for figure in ours.keys() & {"scores", "loss", "error"}:
                assert ours[figure] == pytest.approx(theirs[figure], abs=1e-5)


@pytest.mark.parametrize("prefix", ["", "p_", "score."])
def test_columns_match_classes_by_header(saep, tmp_path, prefix):
    members, labels = make_members()
    frames = [
        pd.DataFrame(member, columns=[prefix + name for name in NAMES]).iloc[:, list(order)]
        for member, order in zip(members, itertools.permutations(range(3)))
    ]
    frames[1].insert(0, "id", range(len(labels)))
    frames[3]["remark"] = "checked"
    frames[2].insert(0, "prediction", NAMES[members[2].argmax(axis=1)])
    report = saep.json(*save(tmp_path, frames, pd.DataFrame({"animal": NAMES[labels]})))
    assert report["classes"] == NAMES.tolist()
    assert report["before"]["log_loss"] == pytest.approx(loss_of(members, labels), abs=1e-5)


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("name", [None, "y"])
def test_files_as_pandas_writes_them(saep, tmp_path, index, name):
    members, labels = make_members(count=3)
    paths = [tmp_path / f"{i}.csv" for i in range(3)]
    for path, member in zip(paths, members):
        pd.DataFrame(member).to_csv(path, index=index)
    pd.Series(labels, name=name).to_csv(tmp_path / "y.csv", index=index)
    report = saep.json("prune", *paths, "--labels", tmp_path / "y.csv")
    assert report["before"]["rows"] == len(labels)
    assert report["before"]["log_loss"] == pytest.approx(loss_of(members, labels), abs=1e-5)


@pytest.mark.parametrize("key", ["sample_id", "patient", "file"])
def test_files_are_joined_by_their_key(saep, tmp_path, key):
    members, labels = make_members(count=3)
    keys = [f"s{row}.png" if key == "file" else 100 + row for row in range(len(labels))]
    frames = [pd.DataFrame(member, columns=NAMES) for member in members]
    frames = [
        frame.assign(**{key: keys}).sample(frac=1, random_state=seed)
        for seed, frame in enumerate([*frames, pd.DataFrame({"animal": NAMES[labels]})])
    ]
    loss = pytest.approx(loss_of(members, labels), abs=1e-5)
    assert saep.json(*save(tmp_path, frames[:3], frames[3]))["before"]["log_loss"] == loss
    if key != "patient":  # which might be a score, unless the labels have it too
        command = save(tmp_path, frames[:3], labels[frames[0].index])
        assert saep.json(*command)["before"]["log_loss"] == loss
    for spoilt, message in (
        (frames[1][1:], "lacks 1 of the keys"),
        (pd.concat([frames[1][1:], frames[1][-1:]]), "is repeated"),
        (frames[1].drop(columns=key), f"lacks the column '{key}'"),
    ):
        said = saep(*save(tmp_path, [frames[0], spoilt], frames[3]), status=1).stderr
        assert "member1.csv" in said and message in said


def test_scores_are_known_by_their_values(saep, tmp_path):
    members, labels = make_members(count=2)
    chances = softmax(members, axis=2)
    loss = pytest.approx(metrics.log_loss(labels, chances.mean(axis=0)), abs=1e-4)
    for scores in (chances * 100, chances * np.linspace(0.3, 0.9, len(labels))[:, None]):
        assert saep.json(*save(tmp_path, scores, labels))["before"]["log_loss"] == loss

    votes = members.argmax(axis=2)[:1]
    report = saep.json(*save(tmp_path, votes, labels + 1))
    assert report["before"]["accuracy"] == pytest.approx(np.mean(votes == labels))

    first = pd.DataFrame({"p_ant": np.where(labels == 0, 0.9, 0.2)})
    command = save(tmp_path, [first], pd.DataFrame({"animal": NAMES[np.minimum(labels, 1)]}))
    assert saep.json(*command)["before"]["accuracy"] == 1

    counts = np.random.default_rng(0).integers(0, 300, 400)
    report = saep.json(*save(tmp_path, [counts + 2, counts + 4], counts))
    assert report["before"]["rmse"] == pytest.approx(3)


def test_labels_in_an_idx_file(saep, tmp_path):
    members, labels = make_members()
    labels[0] = 0  # which is no header here
    *command, _ = as_npy = save(tmp_path, members, labels)
    plain = write_idx(tmp_path / "labels-idx1-ubyte", labels)
    (tmp_path / "labels.gz").write_bytes(gzip.compress(plain.read_bytes()))
    assert saep.json(*command, plain) == saep.json(*command, tmp_path / "labels.gz")
    assert saep.json(*command, plain) == saep.json(*as_npy)
    plain.write_bytes(plain.read_bytes()[:-1])
    assert "labels-idx1-ubyte" in saep(*command, plain, status=1).stderr


def test_a_class_that_no_label_has(saep, tmp_path):
    members, labels = make_members()
    members, labels = members[:, labels != 1], labels[labels != 1]
    frames = [pd.DataFrame(member, columns=NAMES) for member in members]
    for command in (
        save(tmp_path / "a", members, labels),
        save(tmp_path / "b", frames, pd.DataFrame({"animal": NAMES[labels]})),
    ):
        report = saep.json(*command)
        assert report["before"]["log_loss"] == pytest.approx(loss_of(members, labels), abs=1e-5)


def test_one_column_for_two_classes(saep, tmp_path):
    members, labels = make_members(classes=2)
    odds = members[:, :, 1] - members[:, :, 0]
    report = saep.json(*save(tmp_path / "odds", odds, labels))
    assert report["before"]["log_loss"] == pytest.approx(loss_of(members, labels), abs=1e-5)
    chances = softmax(members, axis=2)[:, :, 1]
    report = saep.json(*save(tmp_path / "chances", chances, labels))
    expected = metrics.log_loss(labels, chances.mean(axis=0))
    assert report["before"]["log_loss"] == pytest.approx(expected, abs=1e-5)


def test_regression_with_weights_and_missing_targets(saep, tmp_path):
    random = np.random.default_rng(0)
    values, weights = 50 * random.normal(size=300), random.integers(1, 4, 300)
    members = values + np.array([[10], [10], [15], [90]]) * random.normal(size=(4, 300))
    values[7] = np.nan
    labels = pd.DataFrame({"price": values, "w": weights, "town": "x"})
    command = [
        *save(tmp_path, members, labels),
        "--target",
        "price",
        "--weight-column",
        "w",
    ]
    report = saep.json(*command, "--pruner", "pap")
    assert report["kept"] == [0, 1, 2]
    known = ~np.isnan(values)
    squares = (members[:3].mean(axis=0) - values)[known] ** 2
    assert report["after"]["rmse"] == pytest.approx(
        np.average(squares, weights=weights[known]) ** 0.5
    )

    edges = np.quantile(values[known], np.arange(1, 16) / 16)
    pairs = itertools.combinations(np.searchsorted(edges, members[:, known]), 2)
    shares = [np.average(a != b, weights=weights[known]) for a, b in pairs]
    assert report["before"]["disagreement"] == pytest.approx(np.mean(shares))


def test_test_rows_choose_nothing(saep, logits, tmp_path):
    *_, command = logits
    members, labels = make_members(rows=150, seed=1)
    listed = save(tmp_path / "test", members, labels)
    report = saep.json(*command, "--test", tmp_path / "test")
    assert report["kept"] == saep.json(*command)["kept"]
    loss = loss_of(members[report["kept"]], labels, report["weights"])
    assert report["test"]["after"]["log_loss"] == pytest.approx(loss, abs=1e-5)
    assert report["curve"][len(report["kept"]) - 1]["test_loss"] == pytest.approx(loss, abs=1e-5)
    as_list = ["--test", ",".join(map(str, listed[1:-2])), "--test-labels", listed[-1]]
    assert saep.json(*command, *as_list) == report
    done = saep(*command, *as_list)
    for text in (
        "Steps of greedy",
        "Loss against size",
        "< kept",
        "member0.npy",
        "95% interval",
        "test, after",
    ):
        assert text in done.stdout


def test_the_best_of_many_guesses_is_reported_as_chance(saep, tmp_path):
    reports = []
    for seed in range(50):
        random = np.random.default_rng(seed)
        members, labels = random.normal(size=(30, 80, 2)), random.integers(0, 2, 80)
        if seed % 2:  # a copy of a row must not vouch for it
            members, labels = np.tile(members, (1, 3, 1)), np.tile(labels, 3)
        reports.append(saep.json(*save(tmp_path, members, labels)))
    for half in (reports[::2], reports[1::2]):
        assert np.mean([report["after"]["auc"] for report in half]) > 0.65
        assert np.mean([report["held_out"]["auc"] for report in half]) == pytest.approx(
            0.5, abs=0.05
        )
    intervals = [report["held_out"]["interval"]["auc"] for report in reports]
    assert sum(low < 0.5 < high for low, high in intervals) >= 41


@pytest.mark.parametrize("rows", [3000, 24000])
@pytest.mark.parametrize("kind", ["logits", "votes"])
def test_held_out_figures_cover_every_row_in_any_order(saep, tmp_path, rows, kind):
    members, labels = make_members(count=4, rows=rows)
    members = members.argmax(axis=2) if kind == "votes" else members
    report = saep.json(*save(tmp_path, members, labels), "--pruner", "top", "--keep", 1)
    after, accuracy = report["held_out"], report["after"]["accuracy"]
    assert after["confusion"] == report["after"]["confusion"]  # the best is beyond doubt
    low, high = after["interval"]["accuracy"]
    width = 2 * 1.96 * np.sqrt(accuracy * (1 - accuracy) / rows)
    assert low < accuracy < high and 0.6 * width < high - low < 1.6 * width
    order = np.argsort(labels)
    command = save(tmp_path, members[:, order], labels[order])
    assert saep.json(*command, "--pruner", "top", "--keep", 1)["held_out"] == after


def test_one_row_has_no_held_out_figures(saep, tmp_path):
    command = save(tmp_path, [np.array([1.5]), np.array([2.5])], np.array([1.25]))
    assert saep.json(*command)["held_out"] == {"rows": 0, "size": 1, "disagreement": 0}
    assert "Kept 1 of 2" in saep(*command).stdout


@pytest.mark.parametrize("pruner", ["pie", "greedy"])
@pytest.mark.parametrize("kind", ["scores", "votes", "values"])
def test_rows_of_weight_0_are_as_if_absent(saep, tmp_path, pruner, kind):
    members, labels = make_members(count=4)
    weights = np.random.default_rng(1).integers(0, 3, len(labels))
    used = weights > 0
    if kind == "values":
        members, labels = members[:, :, 0] + labels, np.where(used, labels + members[0, :, 1], 1e9)
    else:
        labels = np.where(used, NAMES[labels], "void")
    if kind == "votes":
        frames = [
            pd.DataFrame({"guess": np.where(used, NAMES[m.argmax(1)], "elk")}) for m in members
        ]
    else:
        members[1:, ~used] = np.nan
        frames = list(members)
    table = pd.DataFrame({"y": labels, "w": weights})
    options = ("--target", "y", "--weight-column", "w", "--pruner", pruner)
    whole = saep.json(*save(tmp_path / "a", frames, table), *options)
    rest = saep.json(
        *save(tmp_path / "b", [frame[used] for frame in frames], table[used]), *options
    )
    assert whole == rest
    assert whole["before"]["rows"] == used.sum()


@pytest.mark.parametrize("as_csv", [False, True])
def test_large_values_keep_their_digits(saep, tmp_path, as_csv):
    random = np.random.default_rng(0)
    values = 1.7e9 + 100 * random.normal(size=(2, 300))
    members = values + np.array([1, 1, 30])[:, None, None] * random.normal(size=(3, 2, 300))
    wrap = (lambda column: pd.DataFrame({"when": column})) if as_csv else np.asarray
    save(tmp_path / "test", [wrap(m) for m in members[:, 1]], wrap(values[1]))
    command = save(tmp_path, [wrap(m) for m in members[:, 0]], wrap(values[0]))
    report = saep.json(*command, "--pruner", "pap", "--test", tmp_path / "test")
    assert report["kept"] == [0, 1]
    errors = np.sqrt(np.mean((members[:2].mean(axis=0) - values) ** 2, axis=1))
    found = [report["after"]["rmse"], report["test"]["after"]["rmse"]]
    assert found == pytest.approx(errors, rel=1e-4)


def spoiled(member, value):
    member = member.copy()
    member[4, 1] = value
    return member


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda member: member[:-5], "395 rows"),
        (lambda member: member[:, :2], "3 classes"),
        (lambda member: np.hstack([member, member]), "6 columns"),
        (lambda member: spoiled(member, np.nan), "row 5"),
        (lambda member: spoiled(member, np.inf), "row 5"),
        (lambda member: softmax(member, axis=1), "probabilities"),
        (lambda member: pd.DataFrame(member, columns=["ant", "bee", "dog"]), "'cat'"),
    ],
)
def test_a_mismatch_names_its_file(saep, tmp_path, spoil, message):
    members, labels = make_members(count=3)
    members = [members[0], spoil(members[1]), members[2]]
    done = saep(*save(tmp_path, members, pd.DataFrame({"animal": NAMES[labels]})), status=1)
    assert "member1." in done.stderr
    assert message in done.stderr


@pytest.mark.parametrize("pruner", PRUNERS)
def test_max_members_is_a_limit(saep, logits, pruner):
    *_, command = logits
    assert len(saep.json(*command, "--pruner", pruner, "--max-members", 2)["kept"]) <= 2


def test_bad_usage(saep, logits, tmp_path):
    *_, command = logits
    assert "only 6 members" in saep(*command, "--keep", 7, status=2).stderr
    assert "--labels" in saep(*command[:-2], status=2).stderr
    assert "leave it out" in saep(*command, command[-1], status=2).stderr
    assert "--json" in saep(*command, "-o", tmp_path / "out", status=2).stderr
    assert "budget" in saep(*command, "--keep", 3, "--max-members", 2, status=1).stderr
    assert "0 to 1" in saep(*command, "--scores", "probabilities", status=1).stderr
    many = save(tmp_path / "many", *make_members(count=21, rows=20))
    assert "at most 20" in saep(*many, "--pruner", "exhaustive", status=1).stderr


@pytest.mark.parametrize("pruner", ["pie", "greedy", "backward"])
def test_many_members_on_any_threads(saep, tmp_path, pruner):
    members, labels = make_members(count=36, rows=4200, classes=10)
    command = [
        *save(tmp_path, members, labels),
        "--pruner",
        pruner,
        "--keep",
        30,
    ]
    report = saep.json(*command, "--threads", 1)
    assert report == saep.json(*command, "--threads", 3)
    loss = loss_of(members[report["kept"]], labels, report["weights"])
    assert report["curve"][29]["loss"] == pytest.approx(loss, abs=1e-5)
    if pruner == "pie":
        assert "lowest (member)" in saep(*command).stdout


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_a_model_gets_smaller(saep, tables, tmp_path, task):
    large, small, data = (
        tmp_path / "large.saep",
        tmp_path / "small.saep",
        tables[task + "-test"],
    )
    fit = (
        "fit",
        tables[task],
        "--target",
        "answer",
        *saep.TINY_PAPER,
        "--pruner",
        "none",
    )
    members = saep.json(*fit, "-o", large)["members"]
    command = ("prune", large, "--data", data, "-o", small)
    report = saep.json(*command, "--keep", 2, "--test", tables[task])
    shown = saep.json("show", small)
    assert [m["round"] for m in shown["members"]] == [members[i]["round"] for i in report["kept"]]
    assert [m["weight"] for m in shown["members"]] == pytest.approx(report["weights"])
    assert report["after"]["bytes"] == small.stat().st_size < report["before"]["bytes"]
    key = "rmse" if task == "regression" else "log_loss"
    for figures, model, rows in (
        (report["before"], large, data),
        (report["after"], small, data),
        (report["test"]["after"], small, tables[task]),
    ):
        assert figures[key] == pytest.approx(saep.json("evaluate", model, rows)[key], rel=1e-4)

    budget = small.stat().st_size
    for pruner in ("greedy", "pie"):
        saep(*command, "--pruner", pruner, "--max-bytes", budget)
        assert small.stat().st_size <= budget
    assert "smallest member" in saep(*command, "--max-bytes", 100, status=1).stderr


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_a_pruned_model_is_calibrated_anew(saep, tmp_path, task):
    """The rows to prune on have a weaker signal than the training rows, and values are higher."""
    random = np.random.default_rng(0)
    for name, strength, shift in (("train", 4, 0), ("prune", 1, 1)):
        x = random.normal(size=4000)
        y = strength * x + random.logistic(size=len(x))
        y = np.where(y > 0, "yes", "no") if task == "binary" else y + shift
        pd.DataFrame({"x": x, "y": y}).to_csv(tmp_path / f"{name}.csv", index=False)
    large, small, data = tmp_path / "large", tmp_path / "small", tmp_path / "prune.csv"
    saep("fit", tmp_path / "train.csv", "--target", "y", *saep.TINY, "-o", large)
    report = saep.json("prune", large, "--data", data, "--keep", 1, "-o", small)
    if task == "binary":
        key, best = "log_loss", metrics.log_loss(y, 1 / (1 + np.exp(-x)))
    else:
        key, best = "rmse", np.sqrt(np.mean((x + 1 - y) ** 2))
    assert report["before"][key] > 1.3 * best
    assert saep.json("evaluate", small, data)[key] == pytest.approx(best, rel=0.03)
    assert report["after"][key] == pytest.approx(best, rel=0.03)


def test_members_are_charged_their_bytes_except_as_in_the_paper(saep, tables, tmp_path):
    model, data = tmp_path / "model", tables["multiclass-test"]
    fit = ("fit", tables["multiclass"], "--target", "answer", *saep.TINY_PAPER, "--pruner", "none")
    sizes = np.array([m["parameters"] for m in saep.json(*fit, "-o", model)["members"]])
    assert len(set(sizes)) > 1
    command = ("prune", model, "--data", data, "--pruner", "pie")
    alike = saep.json(*command, "--preset", "paper")["steps"][0]["scores"]
    assert saep.json(*command)["steps"][0]["scores"] == pytest.approx(sizes.mean() / sizes * alike)


def test_what_predict_writes_can_be_pruned(saep, models, tables, tmp_path):
    model, data = models("multiclass"), tables["multiclass-test"]
    saep(
        "predict",
        model,
        data,
        "--proba",
        "--keep-columns",
        "id,signal",
        "-o",
        tmp_path / "p.csv",
    )
    report = saep.json("prune", tmp_path / "p.csv", "--labels", data, "--target", "answer")
    expected = saep.json("evaluate", model, data)["log_loss"]
    assert report["after"]["log_loss"] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("scores", "accuracy"),
    [
        ("p_No,p_Yes\n.1,.9\n.2,.8\n.8,.2\n.7,.3\n", 1),
        ("p_No,p_Yes,p_yes\n.1,.8,.1\n.1,.8,.1\n.8,.1,.1\n.6,.2,.2\n", 0.75),
    ],
)
def test_the_members_say_whether_case_parts_classes(saep, tmp_path, scores, accuracy):
    for name, text in {"a": scores, "b": scores, "y": "y\nYes\nyes\nNo\nNo\n"}.items():
        (tmp_path / name).write_text(text)
    result = saep.json("prune", tmp_path / "a", tmp_path / "b", "--labels", tmp_path / "y")
    assert result["before"]["accuracy"] == accuracy
