from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from assay.data import limits
from assay.data.loading import load
from assay.data.readers import pictures
from assay.data.readers.images import read_folder, read_npz
from assay.data.readers.pictures import read_images
from assay.errors import Mistake

FOLDER = Path("pictures")


def save(name, image=None, **options):
    file = FOLDER / name
    file.parent.mkdir(parents=True, exist_ok=True)
    (image or Image.new("RGB", (6, 4), "red")).save(file, **options)
    return file


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def test_mixed_sizes_and_modes_and_stray_files():
    save("cat/grey.png", Image.new("L", (6, 4), 90))
    save("cat/deep.png", Image.fromarray(np.full((4, 6), 257 * 40, np.uint16)))
    save("dog/large.PNG", Image.new("RGB", (60, 50), (1, 2, 3)))
    save("dog/more/clear.png", Image.new("RGBA", (6, 4), (9, 9, 9, 0)))
    for stray in (".DS_Store", "cat/Thumbs.db"):
        (FOLDER / stray).write_text("not an image")
    data = read_folder(FOLDER)
    assert data.images.shape == (4, 4, 6, 3)
    assert data.images[:, 0, 0].tolist() == [[40] * 3, [90] * 3, [1, 2, 3], [255] * 3]
    assert data.table["label"].tolist() == ["cat", "cat", "dog", "dog"]
    assert "cat/Thumbs.db" in data.notes[1]
    assert read_folder(FOLDER, size=[2, 3], grey=True).images.shape == (4, 2, 3, 1)


def test_one_colour_image_among_many_grey_keeps_its_colour():
    for index in range(pictures._SAMPLE + 2):
        save(f"{index:03}.png", Image.new("RGB" if index == 1 else "L", (1, 1), "red"))
    data = read_folder(FOLDER)
    assert (data.target, data.images[1].ravel().tolist()) == (None, [255, 0, 0])


def test_exif_rotation():
    pixels, exif = noise(4, 6, 3), Image.Exif()
    exif[0x0112] = 6
    file = save("turned.png", Image.fromarray(pixels), exif=exif)
    assert np.array_equal(load({"path": str(file)}, 0).images[0], np.rot90(pixels, -1))


@pytest.mark.parametrize("shape", [(8, 16, 3), (8, 16)])
def test_jpegs_with_one_header_decode_as_pillow_does(shape):
    files = [save(f"{seed}.jpg", Image.fromarray(noise(*shape, seed=seed))) for seed in range(3)]
    expected = np.stack([np.asarray(Image.open(file)) for file in files]).reshape(3, 8, 16, -1)
    assert np.array_equal(read_images(files, expected.shape[1:]), expected)
    files[2].write_bytes(files[2].read_bytes()[:-40])
    with pytest.raises(Mistake, match=r"2\.jpg cannot be read"):
        read_images(files, expected.shape[1:])


def test_a_split_in_folders_is_kept():
    for name in ("Train/a/1", "Train/b/1", "val/a/1", "test/b/1"):
        save(f"unzipped/{name}.png")
    data = read_folder(FOLDER)
    assert data.table["file"][data.test].tolist() == ["unzipped/test/b/1.png"]
    assert sorted(data.table["label"]) == ["a", "a", "b", "b"]
    save("unzipped/test/c/1.png")
    with pytest.raises(Mistake, match="classes 'c'"):
        read_folder(FOLDER)


def test_limits(monkeypatch):
    save("a/1.png")
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with pytest.raises(Mistake, match="smaller `size`"):
        read_folder(FOLDER, size=100)
    monkeypatch.setattr(pictures, "MAX_PIXELS", 20)
    with pytest.raises(Mistake, match=r"1\.png.*limit of 20 pixels"):
        read_folder(FOLDER)


def test_arrays_in_the_manner_of_keras():
    train, test = noise(3, 4, 4), noise(2, 4, 4, seed=1)
    np.savez(
        "a.npz",
        x_train=train / 255,
        y_train=[[10], [2], [2]],
        x_test=test / 255,
        y_test=[[2], [10]],
    )
    data = read_npz(Path("a.npz"))
    assert np.array_equal(data.images[..., 0], np.concatenate([train, test]))
    assert (data.table["label"].tolist(), list(data.test)) == (["10", "2", "2", "2", "10"], [3, 4])
    assert read_npz(Path("a.npz"), size=2).images.shape == (5, 2, 2, 1)


@pytest.mark.parametrize(
    ("arrays", "told"),
    [
        ({"z": np.ones(2)}, "holds 'z'"),
        ({"x": noise(2, 4)}, "shaped"),
        ({"x": noise(2, 4, 4), "y": np.ones(3)}, "2 images and 3 labels"),
        ({"x": noise(2, 4, 4) - 300.0}, "values run from"),
        ({"x": np.array([{}])}, "pickle"),
    ],
)
def test_unusable_arrays(arrays, told):
    np.savez("a.npz", **arrays)
    with pytest.raises(Mistake, match=told):
        read_npz(Path("a.npz"))


def test_16_bit_images_keep_their_contrast_and_their_differences():
    dark = np.tile(np.array([1000, 1040], np.uint16), (40, 20))
    bright = dark + 160
    files = [save(f"a/{at}.png", Image.fromarray(one)) for at, one in enumerate([dark, bright])]
    np.savez("deep.npz", x=np.stack([dark, bright]))
    for data in (read_folder(FOLDER), read_npz(Path("deep.npz"))):
        assert data.images[:, 0, :2, 0].tolist() == [[0, 51], [204, 255]]
    assert read_images(files[1:], (40, 40, 1), **data.reading)[0, 0, 0, 0] == 204
    bright[5, 5] = 65535
    save("a/1.png", Image.fromarray(bright))
    assert read_folder(FOLDER).reading == {"levels": [1000, 1200]}


def test_avif_is_read_and_heic_is_named_in_the_terminal(assay):
    for index in range(4):
        save(f"red/{index}.avif", Image.new("RGB", (8, 8), (250 - index, 0, 0)))
        save(f"blue/{index}.png", Image.new("RGB", (8, 8), (0, 0, 250 - index)))
    (FOLDER / "red/phone.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    assert np.allclose(read_folder(FOLDER).images[4], (250, 0, 0), atol=3)
    Path("e.yaml").write_text("data: pictures\nsteps: [{fit: {model: LogisticRegression}}]\n")
    for command in ["run e.yaml", "run e.yaml", "predict e pictures -o p.csv"]:
        done = assay(*command.split())
        assert done.status == 0
        assert "red/phone.HEIC" in done.err
