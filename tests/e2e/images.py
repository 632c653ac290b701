"""Seeded images, and the public ones under $TEST_CORPUS."""

import io
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

CORPUS = os.environ.get("TEST_CORPUS")
LAYOUTS = [(channels, depth) for channels in (1, 2, 3, 4) for depth in (8, 16)]


def corpus(*patterns):
    """Test parameters: the matching files, or one visible skip."""
    if not CORPUS:
        return [pytest.param(None, marks=pytest.mark.skip(reason="TEST_CORPUS is not set"))]
    paths = sorted(path for pattern in patterns for path in Path(CORPUS).glob(pattern))
    assert paths, f"{CORPUS} has nothing like {patterns}"
    return [pytest.param(path, id=path.name) for path in paths]


def noise(width, height, channels=3, depth=8, seed=0):
    """Random samples, with a black and a white block to reach the extremes of every sum."""
    dtype = np.dtype(f"uint{depth}")
    pixels = np.random.default_rng(seed).integers(0, 2 ** depth, (height, width, channels), dtype)
    pixels[:height // 3, width // 4:width // 2] = 0
    pixels[:height // 3, width // 2:width * 3 // 4] = 2 ** depth - 1
    return pixels


def opaque(pixels):
    result = pixels.copy()
    if pixels.shape[2] in (2, 4):
        result[..., -1] = np.iinfo(pixels.dtype).max
    return result


def scene(width, height, seed=0):
    """Smooth colours, which JPEG keeps well."""
    coarse = Image.fromarray(noise(width // 8 + 2, height // 8 + 2, seed=seed))
    return np.asarray(coarse.resize((width, height), Image.Resampling.BICUBIC))


def chart(width, height):
    """Thin bars of a few colours on white."""
    rng = np.random.default_rng(0)
    pixels = np.full((height, width, 3), 255, np.uint8)
    colours = rng.integers(0, 200, (4, 3))
    for x in range(2, width, 7):
        pixels[rng.integers(height):, x:x + 5] = colours[x % 4]
    return pixels


def stripes(width, height, period):
    wave = 127.5 + 127.5 * np.sin(2 * np.pi * np.arange(width) / period)
    return np.tile(wave.round().astype(np.uint8)[:, None], (height, 1, 1))


def oriented(orientation):
    """EXIF data that holds only an orientation."""
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif.tobytes()


def encode(pixels, image_format="JPEG", **options):
    file = io.BytesIO()
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    image.save(file, image_format, **options)
    return file.getvalue()


def decode(file):
    """Upright."""
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    return np.atleast_3d(np.asarray(image.convert("RGB") if image.mode == "CMYK" else image))


def assert_within(actual, expected, levels):
    assert actual.shape == expected.shape
    error = np.abs(actual.astype(np.float64) - expected)
    worst = np.unravel_index(error.argmax(), error.shape)
    assert error[worst] <= levels, f"{actual[worst]} for {expected[worst]} at (y, x, c) {worst}"


def assert_same(actual, expected):
    assert actual.dtype == expected.dtype
    assert_within(actual, expected, 0)
