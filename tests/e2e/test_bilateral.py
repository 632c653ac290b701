"""bilateral against its formula in float64."""

import itertools
import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import png_file
from images import LAYOUTS, assert_within, noise, opaque
from reference import BORDERS

pytestmark = pytest.mark.arithmetic


def formula(samples, top, sigma_space=3, sigma_color=25, border="nearest"):
    radius = math.ceil(2 * sigma_space)
    padded = np.pad(samples.astype(float), [(radius, radius)] * 2 + [(0, 0)], BORDERS[border])
    squares = sliding_window_view(padded, (2 * radius + 1,) * 2, axis=(0, 1))
    distances = np.abs(squares - samples[..., None, None]).sum(2, keepdims=True) * 255 / top
    offsets = np.hypot(*np.mgrid[-radius:radius + 1, -radius:radius + 1])
    weights = np.exp(-0.5 * ((offsets / sigma_space) ** 2 + (distances / sigma_color) ** 2))
    return (weights * squares).sum((3, 4)) / weights.sum((3, 4))


def assert_matches_formula(daemon, pixels, **arguments):
    """For opaque images, which stay opaque."""
    colours = 1 if pixels.shape[2] < 3 else 3
    actual = daemon.filter(pixels, dict(op="bilateral", **arguments))
    expected = formula(pixels[..., :colours], np.iinfo(pixels.dtype).max, **arguments)
    assert_within(actual[..., :colours], expected, 1)
    assert np.array_equal(actual[..., colours:], pixels[..., colours:])


@pytest.mark.parametrize("border", BORDERS)
def test_every_layout_is_within_one_level(daemon, border):
    for channels, depth in LAYOUTS:
        assert_matches_formula(daemon, opaque(noise(70, 19, channels, depth)), sigma_space=1.3,
                               sigma_color=90.5, border=border)


def test_defaults(daemon):
    assert_matches_formula(daemon, noise(30, 20) // 4)


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("sigma_space", [0.1, 8.2, 16])
def test_extreme_arguments_are_within_one_level(daemon, sigma_space, depth):
    for sigma_color, divisor in [(0.01, 4000), (2, 30), (200, 1), (10000, 1)]:
        pixels = (noise(13, 3, 3, depth) / divisor).astype(f"uint{depth}")
        assert_matches_formula(daemon, pixels, sigma_space=sigma_space, sigma_color=sigma_color,
                               border="reflect")


@pytest.mark.parametrize("sigma_color", [45, 60, 100])
def test_thousands_of_faint_weights_add_up(daemon, sigma_color):
    for dtype in (np.uint8, np.uint16):
        point = np.full((3, 3, 1), np.iinfo(dtype).max, dtype)
        point[1, 1] = 0
        assert_matches_formula(daemon, point, sigma_space=16, sigma_color=sigma_color)


@pytest.mark.parametrize("size", [(1, 1), (1, 70), (70, 1), (2, 3)], ids=str)
def test_squares_may_be_larger_than_the_image(daemon, size):
    for border in BORDERS:
        assert_matches_formula(daemon, noise(*size), sigma_color=150, border=border)


@pytest.mark.parametrize("border", BORDERS)
def test_opaque_alpha_changes_no_more_than_a_level(daemon, border):
    pixels, operation = opaque(noise(45, 23, 4)), f"bilateral:2:120:{border}"
    assert_within(daemon.filter(pixels, operation)[..., :3],
                  daemon.filter(pixels[..., :3], operation), 1)


def test_neighbours_are_weighted_by_alpha(daemon):
    def premultiply(pixels):
        return np.dstack([pixels[..., :-1] * (pixels[..., -1:] / top), pixels[..., -1]])

    for channels, depth in itertools.product([2, 4], [8, 16]):
        pixels, top = noise(45, 23, channels, depth), 2 ** depth - 1
        expected = formula(premultiply(pixels).round(8 if depth == 8 else 0), top, 1, 150)
        assert_within(premultiply(daemon.filter(pixels, "bilateral:1:150")), expected, 1.5)


@pytest.mark.parametrize("hidden", [(0, 0, 0), (255, 0, 0)], ids=["black", "red"])
def test_hidden_colour_does_not_bleed(daemon, hidden):
    disc = np.hypot(*np.mgrid[-24:24, -24:24]) < 12
    pixels = np.where(disc[..., None], 255, (*hidden, 0)).astype(np.uint8)
    result = daemon.filter(pixels, "bilateral:2:1000")
    visible = result[..., 3] > 0
    assert visible.sum() > disc.sum()
    assert (result[visible][:, :3] == 255).all()


@pytest.mark.parametrize("arguments, causes", [
    ("0", ["sigma_space", "0.1 to 16"]),
    ("16.5", ["sigma_space", "0.1 to 16"]),
    ("3:0", ["sigma_color", "0.01 to 10000"]),
    ("sigma_colour=9", ["sigma_colour", "sigma_color"]),
])
def test_bad_arguments_are_refused_with_the_mend(daemon, arguments, causes):
    reply = daemon.process(png_file.write(noise(4, 4)), f"op=bilateral:{arguments}")
    reply.assert_problem(400, "bad_pipeline", "bilateral", *causes)
