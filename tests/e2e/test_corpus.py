"""The whole corpus: as libvips shows it, and alike on both back ends."""

import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

import png_file
from images import corpus

EVERY_FILE = corpus("**/*.jpg", "**/*.png", "**/*.webp", "**/*.gif", "**/*.tiff")


def outcome(reply):
    return reply.status, reply.status == 200 and reply.body


@pytest.mark.gpu
@pytest.mark.parametrize("path", EVERY_FILE)
def test_back_ends_agree(daemon, cpu_daemon, path):
    """Only the CPU writes TIFF, so equal pixels are equal bytes."""
    gpu, cpu = (outcome(each.process(path.read_bytes(), "op=flip&format=tiff"))
                for each in (daemon, cpu_daemon))
    equal = gpu == cpu
    assert equal


def flattened(pixels):
    """As 8-bit RGB over white."""
    real = pixels / np.iinfo(pixels.dtype).max
    if pixels.shape[2] % 2 == 0:
        real = real[..., :-1] * real[..., -1:] + 1 - real[..., -1:]
    return np.broadcast_to(255 * real, pixels.shape[:2] + (3,))


def show_with_libvips(path, target):
    """Its thumbnail command turns the picture upright, but converts well only from RGB profiles."""
    image, intent = Image.open(path), ["--intent", "perceptual"]
    if image.mode == "CMYK":
        command = ["icc_transform", path, target, "srgb", "--embedded", *intent]
    else:
        command = ["thumbnail", path, target, "9999", "--size", "down"]
        if image.info.get("icc_profile"):
            command += ["--export-profile", "srgb", *intent]
    subprocess.run(["vips", *command], check=True)


@pytest.mark.skipif(not shutil.which("vips"), reason="libvips-tools is not installed")
@pytest.mark.parametrize("path", corpus("jpeg/derived/*", "jpeg/[P1bs]*.jpg", "jpeg/rgb*", "webp/*",
                                        "gif/*", "tiff/**/*.tiff"))
def test_libvips_shows_the_same_picture(daemon, tmp_path, path):
    shown = tmp_path / "shown.png"
    show_with_libvips(path, f"{shown}[strip,compression=1]")
    file = daemon.process(path.read_bytes(), "format=png").content()
    error = np.abs(flattened(png_file.read(file)) - flattened(png_file.read(shown.read_bytes())))
    assert float(error.mean()) < 1
