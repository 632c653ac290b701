"""Transparency, and the output keys that change channels and depth."""

import numpy as np
import pytest

import png_file
import reference
from images import assert_same, assert_within, corpus, decode, noise

pytestmark = pytest.mark.arithmetic

AVERAGES = {
    "blur": dict(op="blur", sigma=2),
    "box": dict(op="box", radius=2),
    "motion": dict(op="motion", length=7),
    "convolve": dict(op="convolve", kernel=[[1, 2, 1], [3, 1, 2], [1, 1, 4]], divisor="sum"),
}
AS_JPEG = "format=jpeg&quality=100&subsampling=444"


def flatten(pixels, background):
    colour, alpha = np.split(pixels / np.iinfo(pixels.dtype).max, [-1], axis=2)
    return 255 * colour * alpha + np.multiply(background, 1 - alpha)


@pytest.mark.parametrize("hidden", [(0, 0, 0), (255, 0, 0)], ids=["black", "red"])
@pytest.mark.parametrize("name", AVERAGES)
def test_hidden_colour_does_not_bleed(daemon, name, hidden):
    disc = np.hypot(*np.mgrid[-24:24, -24:24]) < 12
    pixels = np.where(disc[..., None], 255, (*hidden, 0)).astype(np.uint8)
    result = daemon.filter(pixels, AVERAGES[name])
    visible = result[..., 3] > 0
    assert visible.sum() > disc.sum()
    assert (result[visible][:, :3] == 255).all()


@pytest.mark.parametrize("name", AVERAGES)
def test_faint_pixels_keep_their_colour(daemon, name):
    pixels = np.full((9, 255 * 4, 4), (201, 97, 13, 0), np.uint8)
    pixels[..., 3] = np.arange(1, 256).repeat(4)
    result = daemon.filter(pixels, AVERAGES[name])
    error = np.abs(result[..., :3] - pixels[..., :3].astype(int))
    assert error[result[..., 3] >= 8].max() <= 1
    assert error.max() <= 3


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize("name", AVERAGES)
def test_neighbours_are_weighted_by_alpha(daemon, name, channels, depth):
    def premultiply(pixels):
        return np.dstack([pixels[..., :-1] * (pixels[..., -1:] / top), pixels[..., -1]])

    top = 2 ** depth - 1
    pixels = noise(45, 23, channels, depth)
    arguments = dict(AVERAGES[name])
    expected = reference.FUNCTIONS[arguments.pop("op")](premultiply(pixels), "nearest", **arguments)
    # Colour and alpha are each rounded, and at 16 bits so is the premultiplied source.
    assert_within(premultiply(daemon.filter(pixels, AVERAGES[name])), expected, 1 + depth / 16)


@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize("query, background", [("", 255), ("&background=ff8000", (255, 128, 0))])
def test_jpeg_is_flattened_on_the_background(daemon, channels, query, background):
    pixels = noise(45, 23, channels)
    result = decode(daemon.process(png_file.write(pixels), AS_JPEG + query).content())
    assert_within(result, flatten(pixels, background), 5)


@pytest.mark.parametrize("path", corpus("pngsuite/tb*.png"))
def test_palette_and_key_transparency_is_flattened(daemon, path):
    result = daemon.process(path.read_bytes(), AS_JPEG + "&background=0000ff&colorspace=keep")
    expected = flatten(png_file.read(path.read_bytes()), (0, 0, 255))
    assert_within(decode(result.content()), expected, 5)


def test_16_bits_are_scaled_for_jpeg(daemon):
    levels = np.random.default_rng(0).integers(0, 65536, (16, 16, 1), np.uint16)
    flat_blocks = levels.repeat(8, axis=0).repeat(8, axis=1)
    result = decode(daemon.process(png_file.write(flat_blocks), AS_JPEG).content())
    assert_within(result, np.round(flat_blocks / 257), 0)


def test_channels_can_be_added(daemon):
    grey = noise(20, 10, 1)
    rgb, image = grey.repeat(3, axis=2), png_file.write(grey)
    assert_same(daemon.process(image, "channels=rgb").pixels(), rgb)
    assert_same(daemon.process(image, "channels=rgba").pixels(), np.insert(rgb, 3, 255, axis=2))


def test_dropping_alpha_flattens(daemon):
    pixels = noise(20, 10, 4)
    result = daemon.process(png_file.write(pixels), "channels=rgb&background=102030").pixels()
    assert_within(result, flatten(pixels, (16, 32, 48)), 1)
