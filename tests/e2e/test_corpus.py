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


@pytest.mark.skipif(not shutil.which("vips"), reason="libvips-tools is not installed")
@pytest.mark.parametrize("path", corpus("jpeg/derived/*", "jpeg/[P1bs]*.jpg", "jpeg/rgb*", "webp/*",
                                        "gif/*", "tiff/**/*.tiff"))
def test_libvips_shows_the_same_picture(daemon, tmp_path, path):
    shown = tmp_path / "shown.png"
    # Asked to export a file with no profile, libvips 8.14 shifts its colours.
    tagged = Image.open(path).info.get("icc_profile")
    colour = ["--export-profile", "srgb", "--intent", "perceptual"] if tagged else []
    subprocess.run(["vips", "thumbnail", path, f"{shown}[strip,compression=1]", "9999", "--size",
                    "down", *colour], check=True)
    file = daemon.process(path.read_bytes(), "format=png").content()
    error = np.abs(flattened(png_file.read(file)) - flattened(png_file.read(shown.read_bytes())))
    assert float(error.mean()) < 1
