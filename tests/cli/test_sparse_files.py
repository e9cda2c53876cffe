"""LibSVM text and SciPy's files of sparse matrices."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file


def make_matrix(rows, columns, seed=0):
    """The answer shows in the second column or the last."""
    random = np.random.default_rng(seed)
    y = random.integers(0, 2, rows)
    values = random.integers(1, 9, (rows, columns)) / 8
    values[random.random(values.shape) > min(15 / columns, 0.5)] = 0
    values[:, 1], values[:, -1] = y, 1 - y
    return sparse.csr_array(values), y


def fit(saep, folder, data, *options):
    saep("fit", folder / data, *options, *saep.TINY, "--threads", 1, "-o", folder / "m.saep")
    return (folder / "m.saep").read_bytes()


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_a_narrow_matrix_gives_the_model_of_the_dense_one(saep, tmp_path, layout):
    X, y = make_matrix(60, 6)
    np.save(tmp_path / "y.npy", y)
    np.save(tmp_path / "x.npy", X.toarray())
    sparse.save_npz(tmp_path / "x.npz", X.asformat(layout))
    labels = ("--labels", tmp_path / "y.npy")
    assert fit(saep, tmp_path, "x.npz", *labels) == fit(saep, tmp_path, "x.npy", *labels)


def test_wide_rows_are_one_input_in_either_format(saep, tmp_path):
    dump_svmlight_file(*make_matrix(400, 3000), str(tmp_path / "train.svm"))
    fit(saep, tmp_path, "train.svm")
    model = tmp_path / "m.saep"
    inputs = saep.json("show", model)["inputs"]
    assert [(column["name"], column["kind"]) for column in inputs] == [("features", "sparse")]

    X, y = make_matrix(40, 3000, seed=1)  # too few indexes to be wide by themselves
    dump_svmlight_file(X, y, str(tmp_path / "new.svm"))
    sparse.save_npz(tmp_path / "new.npz", X.tocsc())
    assert saep.json("evaluate", model, tmp_path / "new.svm")["accuracy"] > 0.9
    text, matrix = (
        saep.rows("predict", model, tmp_path / name, "--proba") for name in ("new.svm", "new.npz")
    )
    assert text == matrix


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"indices": [0, 7]}, "indices.npy has an index outside the shape"),
        ({"indices": [0]}, "indices.npy differs from data.npy in length"),
        ({"indices": [0.0, 1.0]}, "indices.npy has the wrong type"),
        ({"indptr": [0, 3, 2]}, "indptr.npy does not fit"),
        ({"shape": [2]}, "shape.npy is not two sizes"),
        ({"shape": [2, 2**25]}, "past the limit of 16,777,216"),
        ({"format": b"dia"}, "format 'dia'; save it after tocsr()"),
        ({"format": b"coo"}, "row.npy is missing"),
    ],
)
def test_a_broken_matrix_names_the_cause(saep, tmp_path, change, cause):
    whole = {"indices": [0, 1], "indptr": [0, 1, 2], "format": b"csr", "shape": [2, 2]}
    np.savez(tmp_path / "x.npz", **whole | change, data=[1.0, 2.0])
    assert cause in saep("fit", "x.npz", "--target", "last", cwd=tmp_path, status=1).stderr
