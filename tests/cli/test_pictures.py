"""Pictures in every format give what their plain twins give."""

import gzip
import shutil
import struct
import tarfile
import zlib

import numpy as np
import pytest
from conftest import make_pictures, write_csv, write_idx
from PIL import Image


def probabilities(saep, model, data):
    rows = saep.rows("predict", model, data, "--proba")
    return np.array([[float(row[key]) for key in row if key.startswith("p_")] for row in rows])


def fitted_bytes(saep, model, *arguments):
    saep("fit", *arguments, *saep.TINY_PAPER, "-o", model)
    return model.read_bytes()


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
def test_an_archive_gives_its_folders_model(saep, models, picture_folder, tmp_path, kind):
    archive = shutil.make_archive(tmp_path / "a", kind, picture_folder.parent, picture_folder.name)
    fitted_bytes(saep, tmp_path / "m.saep", archive)
    assert np.array_equal(
        probabilities(saep, tmp_path / "m.saep", archive),
        probabilities(saep, models("pictures"), picture_folder),
    )


def test_arrays_give_one_model(saep, tmp_path):
    pixels, labels = make_pictures(120)
    images, answers = write_idx(tmp_path / "x", pixels), write_idx(tmp_path / "y", labels)
    (tmp_path / "x.gz").write_bytes(gzip.compress(images.read_bytes()))
    np.save(tmp_path / "x.npy", np.repeat(pixels[..., None], 3, axis=3) / 255)
    np.save(tmp_path / "y.npy", labels)
    np.savez_compressed(tmp_path / "both.npz", x=pixels, y=labels)
    results = []
    for arguments in (
        (images, "--labels", answers),
        (tmp_path / "x.gz", "--labels", answers),
        (tmp_path / "x.npy", "--labels", tmp_path / "y.npy"),
        (tmp_path / "both.npz",),
    ):
        fitted_bytes(saep, tmp_path / "m.saep", *arguments)
        results.append(probabilities(saep, tmp_path / "m.saep", images))
    assert all(np.array_equal(result, results[0]) for result in results)


def test_cifar_batches(saep, tmp_path):
    for name, seed in (("data_batch_1", 0), ("data_batch_2", 1), ("test_batch", 2)):
        pixels, labels = make_pictures(30, seed, size=32)
        planes = np.stack([pixels, pixels // 2, 255 - pixels], axis=1).reshape(30, -1)
        (tmp_path / f"{name}.bin").write_bytes(np.column_stack([labels, planes]).tobytes())
    (tmp_path / "batches.meta.txt").write_text("bar\npost\nblock\n")
    report = saep.json("fit", tmp_path, *saep.TINY_PAPER, "-o", tmp_path / ".m.saep")
    assert (report["rows"], report["test"]["rows"]) == (60, 30)
    assert report["classes"] == ["bar", "block", "post"]


def test_any_encoding_gives_the_same_prediction(saep, models, tmp_path):
    pixels = make_pictures(1)[0][0]
    picture = Image.fromarray(pixels)
    turned = Image.Exif()
    turned[0x112] = 6
    picture.save(tmp_path / "0.png")
    picture.convert("RGBA").save(tmp_path / "1.JPG", "PNG")
    picture.convert("P").save(tmp_path / "2", "PNG")
    Image.fromarray(pixels.astype(np.uint16) * 257).save(tmp_path / "3.png")
    picture.rotate(90).save(tmp_path / "4.png", exif=turned)
    picture.rotate(90).save(tmp_path / "5.jpg", exif=turned, quality=100, progressive=True)
    picture.convert("CMYK").save(tmp_path / "6.jpg", quality=100)
    results = probabilities(saep, models("pictures"), tmp_path)
    assert len(results) == 7
    assert (results[:5] == results[0]).all()
    assert np.abs(results[5:] - results[0]).max() < 0.02


def test_bmp_tiff_and_webp_give_the_prediction_of_png(saep, models, tmp_path):
    grey = Image.fromarray(make_pictures(1)[0][0])
    turned = Image.Exif()
    turned[0x112] = 6
    grey.save(tmp_path / "0.png")
    for mode in ("L", "P", "RGB", "RGBA"):
        for extension in ("bmp", "tif", "webp"):
            grey.convert(mode).save(tmp_path / f"{mode}.{extension}", lossless=True)
    grey.convert("CMYK").save(tmp_path / "inks.tif", compression="tiff_adobe_deflate")
    Image.fromarray(np.float32(grey) / 255).save(tmp_path / "floats.tif", big_tiff=True)
    grey.rotate(90).save(tmp_path / "turned.webp", exif=turned, lossless=True)
    for name in ("frames.webp", "pages.tif"):
        grey.save(tmp_path / name, save_all=True, append_images=[grey.rotate(90)], lossless=True)
    results = probabilities(saep, models("pictures"), tmp_path)
    assert len(results) == 18
    assert (results == results[0]).all()
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:60])
    done = saep("predict", models("pictures"), tmp_path, "--quiet", status=1)
    assert len(done.stderr.splitlines()) == len(results) + 1  # so no library printed


def test_a_model_keeps_its_range_and_joins_labels_by_name(saep, tmp_path):
    pixels, labels = make_pictures(120)
    deep = pixels.astype(np.uint16) + 30000
    names = [f"{'train' if row < 90 else 'test'}/{row}.tif" for row in range(120)]
    for name, picture in zip(names, deep):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(picture).save(tmp_path / name)
    answers = write_csv(tmp_path / "train.csv", {"id": range(120), "kind": labels})
    model = tmp_path / "m.saep"
    report = saep.json("fit", tmp_path, "--labels", answers, *saep.TINY_PAPER, "-o", model)
    assert (report["rows"], report["test"]["rows"]) == (90, 30)
    assert report["test"]["accuracy"] > 0.9
    black, white = (report["inputs"][0][key] for key in ("black", "white"))
    assert black == 30000 < white <= 30230
    shares = (deep[:1] - black) / (white - black)
    np.save(tmp_path / "bytes.npy", np.uint8(shares.clip(0, 1) * 255 + 0.5))
    assert np.array_equal(
        probabilities(saep, model, tmp_path / names[0]),
        probabilities(saep, model, tmp_path / "bytes.npy"),
    )


def test_resizing_is_pillows(saep, models, tmp_path):
    large = Image.fromarray(make_pictures(1, size=20)[0][0]).resize((131, 97))
    large.save(tmp_path / "large.png")
    exact = np.asarray(large.convert("F").resize((12, 12), Image.Resampling.BILINEAR))
    Image.fromarray(exact.round().astype(np.uint8)).save(tmp_path / "small.png")
    first, second = probabilities(saep, models("pictures"), tmp_path)
    assert np.abs(first - second).max() < 1e-3


def test_image_size(saep, picture_folder, tmp_path):
    def parameters(size):
        arguments = (*saep.TINY_PAPER, "--rounds", "1", "--image-size", size)
        return saep.json("fit", picture_folder, *arguments, "-o", tmp_path / "m")["parameters"]

    assert parameters("6") == parameters("4x9") < parameters("12")
    assert "image" in saep("fit", picture_folder, "--image-size", "big", status=2).stderr


def test_corrupt_and_stray_files(saep, models, picture_folder, tmp_path):
    folder = shutil.copytree(picture_folder, tmp_path / "photos")
    (folder / "bar" / "cut.png").write_bytes(next(folder.glob("bar/0*")).read_bytes()[:80])
    (folder / "bar" / "Thumbs.db").write_bytes(b"stray")
    (folder / ".DS_Store").write_bytes(b"stray")
    done = saep("fit", folder, *saep.TINY_PAPER, "-o", tmp_path / "m.saep")
    assert "bar/cut.png" in done.stderr
    assert (tmp_path / "m.saep").read_bytes() == models("pictures").read_bytes()
    rows = saep.rows("predict", models("pictures"), folder, status=1)
    assert len(rows) == 91
    assert [row["file"] for row in rows if not row["prediction"]] == ["bar/cut.png"]


def test_limits_are_named(saep, models, tmp_path):
    def chunk(name, body):
        return (
            struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
        )

    header = chunk(b"IHDR", struct.pack(">2I5B", 20000, 20000, 8, 2, 0, 0, 0))
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"x"))
    done = saep("predict", models("pictures"), tmp_path / "huge.png", status=1)
    assert "256 megapixels" in done.stderr
    (tmp_path / "liar").write_bytes(struct.pack(">4B3I", 0, 0, 8, 3, 2**32 - 1, 64, 64))
    assert "memory limit" in saep("fit", tmp_path / "liar", status=1).stderr
    member = tarfile.TarInfo("a/bomb.png")
    member.size = 2**50
    (tmp_path / "bomb.tar.gz").write_bytes(gzip.compress(member.tobuf() + bytes(2**20)))
    assert "memory limit" in saep("fit", tmp_path / "bomb.tar.gz", status=1).stderr
