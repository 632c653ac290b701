"""Runs the commands in docs/recipes.md, as they stand there."""

import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageFilter, ImageSequence

import archives
from images import encode, noise
from pages import page, scanned, skew_of
from recipes import follow_recipe

pytestmark = [pytest.mark.once, pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")]


@pytest.fixture
def follow(daemon, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda title: follow_recipe("recipes.md", title, daemon)


def test_cleaning_a_scanned_document(follow):
    sheets = [page(seed=0), page(seed=1, columns=2)]
    first, second = (Image.fromarray(scanned(sheet, degrees)[..., 0])
                     for sheet, degrees in zip(sheets, [2, -3.5]))
    first.save("scan.tif", save_all=True, append_images=[second], dpi=(150, 150))
    follow("Cleaning a scanned document")
    for result, sheet in zip(ImageSequence.Iterator(Image.open("clean.tif")), sheets, strict=True):
        assert (result.mode, result.info["compression"]) == ("1", "group4")
        assert result.info["dpi"] == (150, 150)
        pixels = np.asarray(result.convert("L"))
        assert abs(skew_of(pixels[..., None])) < 0.15
        assert ((pixels > 128) == (np.asarray(sheet) > 128)).mean() > 0.97


def test_flat_fielding_a_stack(follow):
    rng = np.random.default_rng(0)
    truth = rng.uniform(100, 3000, (5, 60, 80))
    gain = np.linspace(0.5, 1.5, 80) * rng.uniform(0.9, 1.1, (60, 80))
    dark = rng.integers(90, 110, gain.shape)
    for name, light in [("stack", truth), ("flat", 20000), ("dark", 0)]:
        tifffile.imwrite(f"{name}.tif", (light * gain + dark).round().astype(np.uint16),
                         imagej=True)
    follow("Flat-fielding a stack")
    result = tifffile.imread("even.tif")
    assert result.dtype == np.uint16
    np.testing.assert_allclose(result, truth * gain.mean(), atol=2)


def photograph(seed):
    shapes = Image.fromarray(noise(8, 6, seed=seed)).resize((320, 240), Image.Resampling.BICUBIC)
    return Image.blend(shapes, Image.fromarray(noise(320, 240, seed=seed)), 0.2)


def test_removing_duplicates_and_blurred_images(follow):
    pictures = {"a": photograph(1), "b": photograph(2), "copy": photograph(1).reduce(2),
                "soft": photograph(3).filter(ImageFilter.GaussianBlur(3))}
    files = {f"{name}.jpg": encode(np.asarray(picture)) for name, picture in pictures.items()}
    files["cut.jpg"] = files["b.jpg"][:900]
    labels = {name.replace("jpg", "cls"): b"1" for name in files}
    Path("shard.tar").write_bytes(archives.tar(dict(sorted((files | labels).items()))))
    follow("Removing duplicates and blurred images")
    with tarfile.open("clean.tar") as clean:
        assert clean.getnames() == ["a.cls", "a.jpg", "b.cls", "b.jpg"]
        assert clean.extractfile("b.jpg").read() == files["b.jpg"]
