"""Tables as other programs write them give the model of their clean twin; bombs are refused."""

import bz2
import csv
import gzip
import io
import lzma
import resource
import struct
import tarfile
import zipfile

import numpy as np
import openpyxl
import pytest
from conftest import ROOT, make_table, write_csv

TABLE = make_table(rows=80)
ROWS = [list(TABLE), *zip(*TABLE.values())]


def delimited(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def european():
    rows = [[str(cell).replace(".", ",") for cell in row] for row in ROWS]
    return ("Données\n\n" + delimited(rows, delimiter=";")).encode()


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Survey"])
    book.active.append([])
    for row in ROWS:
        book.active.append([None if cell == "" else cell for cell in row])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def arff():
    types = {"id": "string", "colour": "{red,green,blue}", "day": "date", "answer": "{yes,no}"}
    header = "".join(f"@attribute {name} {types.get(name, 'numeric')}\n" for name in TABLE)
    rows = [["?" if cell == "" else cell for cell in row] for row in ROWS[1:]]
    return f"@relation survey\n{header}@data\n{delimited(rows)}".encode()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return file.getvalue()


def parallel_zstd():
    """As pzstd lays it out: a skippable frame, then a frame, here of one stored block."""
    frame = b"\x28\xb5\x2f\xfd\x00\x58" + (len(PLAIN) << 3 | 1).to_bytes(3, "little") + PLAIN
    return struct.pack("<3I", 0x184D2A50, 4, len(frame)) + frame


def tarred(name, contents):
    member = tarfile.TarInfo(name)
    member.size = len(contents)
    return member.tobuf() + contents + bytes(-len(contents) % 512)


def members_of(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def workbook_with_other_names():
    """A workbook's links say where its parts are."""
    members = members_of(workbook())
    members["xl/looks.xml"] = members.pop("xl/styles.xml")
    links = members["xl/_rels/workbook.xml.rels"].replace(b"styles.xml", b"looks.xml")
    return zipped(members | {"xl/_rels/workbook.xml.rels": links})


PLAIN = delimited().encode()
FORMS = {
    "quoted tabs": lambda: delimited(delimiter="\t", quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "european": european,
    "gzip in two members": lambda: gzip.compress(PLAIN[:999]) + gzip.compress(PLAIN[999:]),
    "bzip2": lambda: bz2.compress(PLAIN),
    "xz": lambda: lzma.compress(PLAIN),
    "pzstd": parallel_zstd,
    "zip": lambda: zipped({"a/survey.csv": PLAIN, "__MACOSX/a/._survey.csv": b"\0"}),
    "xlsx": workbook,
    "xlsx with other names": workbook_with_other_names,
    "gzipped xlsx": lambda: gzip.compress(workbook()),
    "arff": arff,
}


def fit(saep, data, model, *options, **settings):
    saep("fit", data, *options, *saep.TINY, "-o", model, **settings)
    return model.read_bytes()


@pytest.fixture(scope="module")
def clean(saep, tmp_path_factory):
    """The clean file's model, and its predictions."""
    folder = tmp_path_factory.mktemp("clean")
    data, model = write_csv(folder / "clean.csv", TABLE), folder / "clean.saep"
    fit(saep, data, model, "--target", "answer")
    return model, saep("predict", model, data, "--proba", text=False).stdout


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_model_and_predictions(saep, clean, tmp_path, form):
    model, predictions = clean
    data = tmp_path / "data"
    data.write_bytes(FORMS[form]())
    assert fit(saep, data, tmp_path / "m.saep", "--target", "answer") == model.read_bytes()
    piped = saep("predict", model, "-", "--proba", input=data.read_bytes(), text=False)
    assert piped.stdout == predictions


def test_another_encoding_is_named_by_an_option(saep, clean, tmp_path):
    model, predictions = clean
    data = tmp_path / "data"
    data.write_bytes(delimited().encode("utf-16"))
    assert "--encoding" in saep("predict", model, data, status=1).stderr
    options = ("--proba", "--encoding", "utf-16")
    assert saep("predict", model, data, *options, text=False).stdout == predictions


def test_an_archive_holds_a_training_and_a_test_part(saep, tmp_path):
    with tarfile.open(tmp_path / "set.tgz", "w:gz") as archive:
        archive.add(write_csv(tmp_path / "b", make_table(30, seed=1)), "set/test.csv")
        archive.add(write_csv(tmp_path / "a", TABLE), "set/train.csv")
    model = tmp_path / "m.saep"
    result = saep.json("fit", tmp_path / "set.tgz", "--target", "answer", *saep.TINY, "-o", model)
    assert (result["rows"], result["test"]["rows"]) == (80, 30)
    assert len(saep.rows("predict", model, tmp_path / "set.tgz")) == 30


@pytest.mark.parametrize("name", ["out.csv", "test_answers.csv"])
@pytest.mark.parametrize("options", [(), ("--proba", "--keep-columns", "id")])
def test_predict_passes_over_its_own_output_in_a_folder(saep, clean, tmp_path, name, options):
    model, _ = clean
    expected = saep("predict", model, write_csv(tmp_path / "new.csv", TABLE), *options).stdout
    for _ in range(2):
        saep("predict", model, tmp_path, *options, "-o", tmp_path / name)
        assert (tmp_path / name).read_text() == expected
    write_csv(tmp_path / "own.csv", {"prediction": [1], "signal": [2]})
    assert "several tables" in saep("predict", model, tmp_path, *options, status=1).stderr


@pytest.mark.parametrize(("kind", "order"), [("<f2", "C"), (">f8", "F"), ("<i8", "C"), ("U4", "F")])
def test_arrays_match_their_text(saep, tmp_path, kind, order):
    values = np.random.default_rng(0).integers(-99, 99, (60, 3))
    np.savetxt(tmp_path / "x.txt", values)
    np.save(tmp_path / "x.npy", values.astype(kind, order=order))
    np.save(tmp_path / "y.npy", np.where(values[:, 0] > values[:, 1], "más", "menos"))
    labels = ("--labels", tmp_path / "y.npy")
    models = [fit(saep, tmp_path / name, tmp_path / "m", *labels) for name in ("x.txt", "x.npy")]
    assert models[0] == models[1]


@pytest.mark.parametrize("shape", [(4,), (6, 6)])
def test_an_npz_file_holds_a_table_or_pictures_in_two_parts(saep, tmp_path, shape):
    x = np.random.default_rng(0).integers(0, 256, (60, *shape), np.uint8)
    y, data, model = np.arange(60) % 2, tmp_path / "set.npz", tmp_path / "m.saep"
    np.savez_compressed(data, x_train=x[:40], y_train=y[:40], x_test=x[40:], y_test=y[40:])
    result = saep.json("fit", data, *saep.TINY, "-o", model)
    assert (result["rows"], result["test"]["rows"]) == (40, 20)
    assert (result["inputs"][0]["kind"] == "image") == (len(shape) == 2)
    np.save(tmp_path / "x.npy", x[40:])
    assert saep.rows("predict", model, data) == saep.rows("predict", model, tmp_path / "x.npy")


def test_evaluate_joins_labels_by_a_column_that_is_no_input(saep, clean, tmp_path):
    model, _ = clean
    inputs = {name: cells for name, cells in TABLE.items() if name != "answer"}
    labels = write_csv(tmp_path / "y", {name: TABLE[name][::-1] for name in ("id", "answer")})
    joined = saep.json("evaluate", model, write_csv(tmp_path / "x", inputs), "--labels", labels)
    assert joined == saep.json("evaluate", model, write_csv(tmp_path / "xy", TABLE))


def test_the_training_range_tells_thousands_from_decimals(saep, tmp_path):
    """Each row is predicted alone, so no other row shows its decimal mark."""
    counts, kilos = np.arange(40) * 123 + 7, np.arange(40) % 9 + 0.125
    table = {"count": counts, "kilos": kilos, "y": counts / 1000 + kilos}
    fit(saep, write_csv(tmp_path / "a", table), model := tmp_path / "m.saep", "--target", "y")
    plain = saep("predict", model, "-", input="count,kilos\n3250,2.125\n").stdout
    for row in ("3.250\t2,125", "3,250\t2.125"):
        assert saep("predict", model, "-", input=f"count\tkilos\n{row}\n").stdout == plain


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_truncated_download_is_named(saep, tmp_path, compress):
    (tmp_path / "cut").write_bytes(compress(PLAIN)[:-40])
    said = saep("fit", tmp_path / "cut", "--target", "answer", cwd=tmp_path, status=1).stderr
    assert "cut" in said and "truncated" in said


def test_a_changed_byte_in_a_download_is_noticed(saep, tmp_path):
    array = io.BytesIO()
    np.save(array, np.frombuffer(b"green" * 20000, np.uint8).reshape(-1, 2))
    for contents in (PLAIN, tarred("a.csv", PLAIN) + bytes(1 << 18), array.getvalue()):
        stored = gzip.compress(contents, compresslevel=0)
        (tmp_path / "data").write_bytes(stored.replace(b"green", b"greet", 1))
        said = saep("fit", "data", "--target", "last", cwd=tmp_path, status=1).stderr
        assert "gzip data is corrupt" in said


def test_a_member_may_not_outgrow_its_header(saep, tmp_path):
    size = 0x123456
    sheet = {"xl/worksheets/sheet1.xml": b"<a>".ljust(size)}
    for members in ({"a.csv": PLAIN.ljust(size, b"\n")}, members_of(workbook()) | sheet):
        archive = zipped(members).replace(struct.pack("<I", size), struct.pack("<I", 1000))
        (tmp_path / "liar").write_bytes(archive)
        said = saep("fit", "liar", "--target", "answer", cwd=tmp_path, status=1).stderr
        assert "goes on after the 1000 bytes" in said


@pytest.fixture
def limit_memory(saep):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    if saep("info", preexec_fn=limit, status=None).returncode:
        pytest.skip("sanitizers do not run under a memory limit")
    return limit


def test_a_png_chunk_is_not_taken_at_its_word(saep, tmp_path, limit_memory):
    liar = ROOT / "tests/fuzz/seeds/picture_files/lying_exif.png"
    assert "ends early" in saep("fit", liar, cwd=tmp_path, status=1, preexec_fn=limit_memory).stderr


BOMBS = {
    "rows": (b"x,y\n", b"1,a\n2,b\n", "memory limit"),
    "blank lines": (b"x,y\n", b"\n", "memory limit"),
    "one record": (b"x,y\n", b"a", "64 MiB"),
    "members": (b"", tarred("a/empty.txt", b""), "memory limit"),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_bombs_are_refused(saep, tmp_path, bomb, limit_memory):
    head, filling, limit = BOMBS[bomb]
    mebibyte = gzip.compress(filling * ((1 << 20) // len(filling)))
    repeats = 4000 if limit == "memory limit" else 100
    (tmp_path / "bomb").write_bytes(gzip.compress(head) + mebibyte * repeats)
    done = saep("fit", "bomb", "--target", "y", cwd=tmp_path, status=1, preexec_fn=limit_memory)
    assert limit in done.stderr
