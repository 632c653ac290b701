"""round, against a rounded rectangle that is sampled finely."""

import numpy as np
import pytest

import png_file
from images import LAYOUTS, assert_same, assert_within, decode, encode, noise

FINENESS = 8


def cover(width, height, radius):
    def beyond(side):
        positions = (np.arange(side * FINENESS) + 0.5) / FINENESS
        return (np.abs(positions - side / 2) - (side / 2 - radius)).clip(0)

    inside = np.hypot(beyond(width), beyond(height)[:, None]) <= radius
    return inside.reshape(height, FINENESS, width, FINENESS).mean(axis=(1, 3))


@pytest.mark.arithmetic
@pytest.mark.parametrize("channels, depth", LAYOUTS)
@pytest.mark.parametrize("width, height, asked, radius", [
    (61, 40, "12.5", 12.5), (50, 50, "max", 25), (17, 150, "max", 8.5), (300, 31, "999", 15.5),
    (9, 7, "0", 0)])
def test_corners_fade_out(daemon, cpu_daemon, channels, depth, width, height, asked, radius):
    pixels, top = noise(width, height, channels, depth), 2 ** depth - 1
    colours = channels - (channels + 1) % 2
    alpha = pixels[..., -1] if colours < channels else top
    result, share = daemon.filter(pixels, f"round:{asked}"), cover(width, height, radius)
    assert result.shape == (height, width, colours + 1) and result.dtype == pixels.dtype
    assert_within(result[..., -1], alpha * share, 0.08 * top)
    is_opaque = result[..., -1] == top
    assert is_opaque.any()
    assert_same(result[is_opaque][:, :colours], pixels[is_opaque][:, :colours])
    assert_same(result, cpu_daemon.filter(pixels, f"round:{asked}"))


def test_the_corners_keep_none_of_their_colour(daemon):
    result = daemon.filter(np.full((80, 80, 3), 200, np.uint8), "round:max")
    assert not result[:10, :10].any()
    assert np.isin(result[result[..., 3] > 0][:, :3], [199, 200, 201]).all()


def test_a_jpeg_gets_the_background(daemon):
    file = encode(np.full((64, 64, 3), 90, np.uint8))
    result = decode(daemon.process(file, "op=round:max&background=000").content())
    assert result[0, 0].max() < 5 and abs(int(result[32, 32, 0]) - 90) < 3
    assert png_file.read(daemon.process(file, "op=round:max&format=png").content())[0, 0, 3] == 0
