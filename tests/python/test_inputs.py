import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import saep
from numpy.testing import assert_array_equal
from saep import SAEPClassifier, SAEPRegressor
from scipy import sparse


def test_a_frame_and_its_csv_predict_alike(table, tiny, command, tmp_path):
    frame, y = table
    csv = tmp_path / "rows.csv"
    frame.assign(answer=y).to_csv(csv, index=False)
    model = SAEPClassifier(**tiny).fit(frame, y)
    assert model.score(frame, y) > 0.85
    kinds = [column["kind"] for column in model.report_["inputs"]]
    assert kinds[:4] + kinds[5:] == ["number", "number", "category", "category", "date"]

    command("fit", csv, output=tmp_path / "m.saep", target="answer", **tiny)
    by_path = SAEPClassifier(target="answer", **tiny).fit(csv)
    by_column = SAEPClassifier(target="answer", **tiny).fit(frame.assign(answer=y))
    for other in (model, saep.load(tmp_path / "m.saep"), by_path, by_column):
        assert_array_equal(other.predict_proba(csv), model.predict_proba(frame))
        assert_array_equal(other.predict_proba(frame), model.predict_proba(frame))
    by_path.save(tmp_path / "python.saep")
    assert (tmp_path / "python.saep").read_bytes() == (tmp_path / "m.saep").read_bytes()


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda frame: pl.concat([pl.from_pandas(frame[:7]), pl.from_pandas(frame[7:])]),
        lambda frame: pl.from_pandas(frame).lazy(),
        pa.Table.from_pandas,
        pa.RecordBatch.from_pandas,
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype(object),
        lambda frame: frame.assign(since=frame["since"].dt.tz_localize("UTC")),
    ],
    ids=["polars", "chunks", "lazy", "pyarrow", "batch", "arrow-backed", "objects", "time zone"],
)
def test_every_kind_of_frame_gives_one_model(convert, table, fitted):
    frame, y = table
    other = convert(frame)
    expected = fitted.predict_proba(frame)
    assert_array_equal(fitted.predict_proba(other), expected)
    again = SAEPClassifier(**fitted.get_params()).fit(other, y)
    assert_array_equal(again.predict_proba(frame), expected)
    assert_array_equal(again.feature_names_in_, frame.columns)


@pytest.mark.parametrize(
    "kind",
    [pa.duration(unit) for unit in ("s", "ms", "us", "ns")]
    + [pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")],
    ids=str,
)
def test_durations_and_times_of_day_are_seconds_in_any_unit(kind, tiny):
    is_duration = pa.types.is_duration(kind)
    seconds = np.random.default_rng(0).integers(-86400 if is_duration else 0, 86400, 200)
    missing = np.arange(200) % 17 == 0
    plain = pd.DataFrame({"wait": np.where(missing, np.nan, seconds)})
    y = seconds / 3600 + np.arange(200) % 13
    model = SAEPRegressor(**tiny).fit(plain, y)
    assert np.ptp(model.predict(plain)) > 1
    ticks = seconds * {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[kind.unit]
    stored = pa.array(ticks.astype(f"i{kind.byte_width}"), mask=missing)
    table = pa.table({"wait": stored.view(kind)})
    backed, usual = table.to_pandas(types_mapper=pd.ArrowDtype), table.to_pandas()
    for frame in (table, pl.from_arrow(table), backed, usual, usual.astype(object)):
        assert_array_equal(model.predict(frame), model.predict(plain))
    again = SAEPRegressor(**tiny).fit(table, y)
    assert_array_equal(again.predict(plain), model.predict(plain))


STEPS = np.random.default_rng(0).integers(0, 6, 120)
GAPS = np.arange(120) % 11 == 0


def with_gaps(cells):
    return [None if gap else cell for cell, gap in zip(cells, GAPS)]


NUMBERS = with_gaps(Decimal(int(step) - 2) / 4 for step in STEPS)
WORDS = with_gaps("é" + "a long word " * step + "." for step in STEPS)
INSTANTS = with_gaps(pd.Timestamp("2024-03-30", tz="UTC") + pd.to_timedelta(STEPS * 7, "h"))
DAYS = with_gaps((pd.Timestamp("1969-12-29") + pd.to_timedelta(STEPS, "D")).date)
TYPES = [
    *((NUMBERS, kind(9, 2)) for kind in (pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256)),
    (NUMBERS, pa.decimal128(38, 18)),
    *((WORDS, kind) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    (WORDS, pa.dictionary(pa.uint8(), pa.large_string())),
    (INSTANTS, pa.timestamp("ns", "Europe/Paris")),
    (INSTANTS, pa.timestamp("s", "-05:00")),
    (DAYS, pa.date32()),
    (DAYS, pa.date64()),
]


@pytest.mark.filterwarnings("ignore::saep.SAEPWarning")
@pytest.mark.parametrize(("cells", "kind"), TYPES, ids=[str(kind) for _, kind in TYPES])
def test_each_arrow_type_is_read_as_its_text(cells, kind, tiny, tmp_path):
    csv = tmp_path / "rows.csv"
    csv.write_text(
        "x,y\n" + "".join(f"{'' if x is None else x},{y}\n" for x, y in zip(cells, STEPS))
    )
    # A student's width follows from the file's bytes, and only one of the two names its target.
    tiny = tiny | {"distil": False}
    model = SAEPRegressor(**tiny | {"rounds": 1}, target="y").fit(csv)
    expected = model.predict(csv)
    assert np.ptp(expected) > 3
    chunks = [pa.array(cells[:9], kind), pa.array(cells, kind).slice(9)]
    table = pa.table({"x": pa.chunked_array(chunks), "nothing": pa.nulls(120)})
    frames = [table, table.to_reader(50), table.to_pandas(types_mapper=pd.ArrowDtype)]
    frames.append(pd.DataFrame({"x": cells}, dtype=object))
    if kind != pa.decimal256(9, 2):  # which Polars lacks
        frames.append(pl.from_arrow(table))
    for frame in frames:
        assert_array_equal(model.predict(frame), expected)
    again = SAEPRegressor(**tiny | {"rounds": 1}).fit(table.to_reader(50), STEPS)
    assert_array_equal(again.predict(csv), expected)
    assert (again.n_features_in_, list(again.feature_names_in_)) == (2, ["x", "nothing"])


@pytest.mark.filterwarnings("ignore:a possible leak")
def test_the_types_that_only_polars_or_pandas_has(tiny):
    plain = pd.DataFrame({"step": STEPS, "word": WORDS})
    model = SAEPRegressor(**tiny).fit(plain, STEPS)
    frame = pl.from_pandas(plain)
    for other in (
        frame.cast({"step": pl.Int128, "word": pl.Categorical}),
        frame.cast({"word": pl.Enum(sorted(set(WORDS) - {None}, reverse=True))}),
        plain.astype({"step": pd.SparseDtype(int), "word": "string[python]"}),
    ):
        assert_array_equal(model.predict(other), model.predict(plain))


@pytest.mark.parametrize("cell", [[1, 2], {"a": 1}], ids=["list", "struct"])
def test_a_nested_column_is_refused_by_name(cell, tiny):
    table = pa.table({"x": STEPS, "parts": [cell] * 120})
    backed = table.to_pandas(types_mapper=pd.ArrowDtype)
    for frame in (table, pl.from_arrow(table), table.to_pandas(), backed):
        with pytest.raises(saep.DataError, match="column 'parts' holds .*a cell holds one value"):
            SAEPRegressor(**tiny).fit(frame, STEPS)


def test_pyarrow_reads_parquet_wherever_a_path_goes(table, fitted, tiny, tmp_path):
    frame, y = table
    whole = frame.assign(answer=y)
    whole.to_csv(tmp_path / "rows.csv", index=False)
    (folder := tmp_path / "set").mkdir()
    whole.to_parquet(folder / "train.parquet", row_group_size=150)
    whole[:50].to_parquet(folder / "test.parquet")
    model, twin = (
        SAEPClassifier(**tiny, target="answer").fit(path)
        for path in (folder, tmp_path / "rows.csv")
    )
    assert model.report_["test"]["rows"] == 50
    assert_array_equal(model.predict_proba(frame), twin.predict_proba(frame))
    assert_array_equal(fitted.predict_proba(folder / "train.parquet"), fitted.predict_proba(frame))
    with open("/proc/self/maps", encoding="utf-8") as libraries:
        assert "libduckdb" not in libraries.read()


@pytest.mark.parametrize("place", ["footer", "page"])
def test_a_damaged_parquet_file_is_named(place, table, fitted, tmp_path):
    path = tmp_path / "rows.parquet"
    table[0].to_parquet(path, row_group_size=150)
    contents = bytearray(path.read_bytes())
    start = pq.read_metadata(path).row_group(2).column(0).data_page_offset
    if place == "footer":
        start = len(contents) - 8 - int.from_bytes(contents[-8:-4], "little")
    contents[start : start + 40] = b"\xff" * 40
    path.write_bytes(contents)
    with pytest.raises(saep.DataError, match="rows.parquet: its Parquet data is damaged") as caught:
        fitted.predict(path)
    assert "Traceback" not in str(caught.value)


def make_sparse(columns):
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 300)
    values = (random.random((300, columns)) < min(10 / columns, 0.5)) * random.random(columns)
    values[:, 1], values[:, -1] = y, 1 - y
    return sparse.csr_array(values), y


@pytest.mark.filterwarnings("ignore:a possible leak")
def test_a_narrow_sparse_matrix_gives_the_model_of_the_dense_one(tiny):
    X, y = make_sparse(8)
    model = SAEPClassifier(**tiny).fit(X, y)
    assert model.model_.to_bytes() == SAEPClassifier(**tiny).fit(X.toarray(), y).model_.to_bytes()
    named = SAEPClassifier(**tiny).fit(pd.DataFrame(X.toarray(), columns=list("abcdefgh")), y)
    assert_array_equal(named.predict_proba(X), model.predict_proba(X))


@pytest.mark.filterwarnings("ignore:a possible leak")
def test_a_wide_sparse_matrix_stays_sparse(tiny, tmp_path):
    X, y = make_sparse(3000)
    model = SAEPClassifier(**tiny).fit(
        X[:200], y[:200], eval_set=(X[200:250].toarray(), y[200:250])
    )
    assert [column["kind"] for column in model.report_["inputs"]] == ["sparse"]
    assert model.score(X[250:], y[250:]) > 0.9
    expected = model.predict_proba(X)
    halves = sparse.csr_array((np.repeat(X.data / 2, 2), np.repeat(X.indices, 2), X.indptr * 2))
    model.save(tmp_path / "m.saep")
    for other in (X.toarray(), sparse.csc_matrix(X), X.tocoo(), halves, pd.DataFrame(X.toarray())):
        assert_array_equal(model.predict_proba(other), expected)
        assert_array_equal(saep.load(tmp_path / "m.saep").predict_proba(other), expected)
    with pytest.raises(saep.DataError, match="X has 2999 features"):
        model.predict(X[:, 1:])


@pytest.mark.filterwarnings("ignore::saep.SAEPWarning")
def test_a_model_of_a_wide_dense_array_predicts_a_sparse_one(tiny):
    X, y = make_sparse(2100)
    model = SAEPClassifier(**tiny | {"rounds": 1, "steps": 20}).fit(X[:40].toarray(), y[:40])
    assert_array_equal(model.predict_proba(X), model.predict_proba(X.toarray()))


def test_pandas_needs_no_pyarrow():
    script = """
import sys
class Without:
    def find_spec(self, name, *_):
        if name == "pyarrow":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Without())
import pandas as pd, saep
frame = pd.DataFrame({"word": ["a", "b", None] * 40})
y = [True, False, False] * 40
assert saep.SAEPClassifier(preset="fast", rounds=1, steps=200).fit(frame, y).score(frame, y) == 1
assert "pyarrow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_columns_match_by_name_or_else_by_position(table, fitted, tiny):
    frame, y = table
    expected = fitted.predict_proba(frame)
    assert_array_equal(fitted.predict_proba(frame.iloc[:, ::-1].assign(extra=1)), expected)
    assert_array_equal(fitted.predict_proba(frame.to_numpy()), expected)
    assert_array_equal(fitted.predict_proba(frame[5:6]), expected[5:6])
    with pytest.raises(saep.DataError, match="colour"):
        fitted.predict(frame.drop(columns="colour"))

    numbers = pd.DataFrame({"constant": 1.0, "size": frame["size"]})
    nameless = SAEPClassifier(**tiny).fit(numbers.to_numpy(), y)
    assert not hasattr(nameless, "feature_names_in_")
    for named in (numbers, pl.from_pandas(numbers)):
        assert_array_equal(nameless.predict(named), nameless.predict(numbers.to_numpy()))


@pytest.mark.parametrize(
    "labels",
    [[10, 9], [True, False], [2.0, -1.0], ["10", "9"], ["NA", "None"], ["1", "01"], [" a", "a"]],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:a possible leak")
def test_labels_come_back_as_given(labels, tiny):
    X = np.tile([[0.0], [1.0]], (40, 1))
    y = np.tile(labels, 40)
    predicted = SAEPClassifier(**tiny).fit(X, y).predict(X)
    assert predicted.dtype == y.dtype
    assert_array_equal(predicted, y)


def test_pictures(tiny):
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 200)
    pixels = (random.integers(0, 100, (200, 8, 8)) + 150 * y[:, None, None]).astype(np.uint8)
    model = SAEPClassifier(**tiny | {"space": "cnn", "steps": 400}).fit(pixels, y)
    assert model.score(pixels, y) > 0.95
    for copy in (pixels[..., None], pixels / 255, pixels.astype(int), np.asfortranarray(pixels)):
        assert_array_equal(model.predict_proba(copy), model.predict_proba(pixels))
    with pytest.raises(ValueError, match="a value outside 0 to"):
        model.predict(pixels - 100.0)
    narrow = pixels.astype(np.uint16) + 30000
    assert model.fit(narrow, y).score(narrow, y) > 0.95
    assert_array_equal(model.predict_proba(narrow[y == 0]), model.predict_proba(narrow)[y == 0])


def test_sample_weights_decide_between_contradicting_rows(tiny):
    X = np.tile([[0.0], [1.0]], (200, 1))
    y = np.repeat([0.0, 10.0], 200)
    model = SAEPRegressor(**tiny).fit(X, y, sample_weight=np.where(y > 0, 9, 1))
    assert model.predict(X[:2]) == pytest.approx([9, 9], abs=0.7)


def test_the_evaluation_set_is_what_selects(table, tiny):
    frame, y = table
    model = SAEPClassifier(**tiny).fit(frame[:330], y[:330], eval_set=(frame[330:], y[330:]))
    held_out = model.report_["held_out"]
    assert held_out["rows"] == 70
    assert held_out["accuracy"] == pytest.approx(model.score(frame[330:], y[330:]), abs=3 / 70)


def test_groups_are_held_out_whole(table, tiny):
    model = SAEPClassifier(**tiny).fit(*table, groups=np.repeat(list("abcdefgh"), 50))
    assert model.report_["held_out"]["rows"] % 50 == 0


def test_names_in_a_list_may_hold_commas_and_quotes(table, tiny):
    frame = table[0].rename(columns={"count": "count, net", "grade": '"best" grade'})
    model = SAEPClassifier(**tiny, ignore=["count, net", '"best" grade', "since"])
    inputs = model.fit(frame, table[1]).report_["inputs"]
    assert [column["name"] for column in inputs] == ["size", "colour", "member"]


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame], ids=["array", "frame"])
@pytest.mark.parametrize("origin", [1_700_000_000_000, 123_456_789.5])
def test_doubles_keep_their_digits(convert, origin, tiny):
    steps = np.random.default_rng(0).integers(0, 100, (400, 2))
    X, y = convert(origin + steps / (1 if isinstance(origin, int) else 100)), 9e9 + steps.sum(1)
    model = SAEPRegressor(**tiny).fit(X, y)
    assert model.score(X, y) > 0.95
    assert model.predict(X[7:8]) == model.predict(X)[7]


def test_na_is_a_level_in_a_frame_of_one_row(tiny):
    frame = pd.DataFrame({"code": ["NA", None, "ZA", "BW"] * 30})
    model = SAEPClassifier(**tiny).fit(frame, [1, 0, 1, 0] * 15 + [1, 0, 0, 1] * 15)
    assert (model.predict(frame[:1]), model.predict(frame[1:2])) == (1, 0)


def test_rows_of_weight_zero_are_as_if_absent(table, tiny):
    frame, y = table
    groups, used = np.arange(400) // 20, np.arange(400) % 7 > 0
    spoiled = np.where(used, y, "void")
    weighted = SAEPClassifier(**tiny).fit(frame, spoiled, used * 1.0, groups=groups)
    plain = SAEPClassifier(**tiny).fit(frame[used], y[used], used[used], groups=groups[used])
    assert_array_equal(weighted.predict_proba(frame), plain.predict_proba(frame))
