"""The median against SciPy."""

import itertools

import numpy as np
import pytest
from scipy import ndimage

import png_file
from images import LAYOUTS, assert_same, noise, opaque
from reference import BORDERS

pytestmark = pytest.mark.arithmetic


def median(daemon, pixels, radius, border="nearest"):
    return daemon.filter(pixels, dict(op="median", radius=radius, border=border))


def scipy_median(pixels, radius, border="nearest"):
    """Hidden colour counts as black, and alpha continues into the constant border."""
    planes = list(np.moveaxis(pixels, 2, 0))
    borders = [border] * len(planes)
    if len(planes) % 2 == 0:
        planes[:-1] = [plane * (planes[-1] > 0) for plane in planes[:-1]]
        borders[-1] = "nearest" if border == "constant" else border
    return np.dstack([ndimage.median_filter(plane, 2 * radius + 1, mode=mode)
                      for plane, mode in zip(planes, borders)])


def median_at(pixels, radius, border, points):
    """By the definition, for windows that take SciPy seconds and gigabytes."""
    padded = np.pad(pixels[..., 0], radius, BORDERS[border])
    side = 2 * radius + 1
    return [np.median(padded[y:y + side, x:x + side]) for y, x in points]


def assert_right_at_some_points(daemon, pixels, radius, border):
    height, width, _ = pixels.shape
    random = np.random.default_rng(radius)
    points = [*itertools.product({0, height - 1}, {0, width - 1}),
              *random.integers(0, (height, width), (min(20, height * width), 2))]
    actual = median(daemon, pixels, radius, border)
    assert [actual[y, x, 0] for y, x in points] == median_at(pixels, radius, border, points)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("radius", [1, 3, 6])
def test_every_layout_is_exact(daemon, radius, border):
    for channels, depth in LAYOUTS:
        pixels = noise(29, 17, channels, depth)
        assert_same(median(daemon, pixels, radius, border), scipy_median(pixels, radius, border))


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("radius", [1, 2, 6])
def test_tiles_leave_no_seams(daemon, radius, depth):
    for size in [(2100, 3), (155, 98)]:
        pixels = noise(*size, 1, depth)
        assert_same(median(daemon, pixels, radius), scipy_median(pixels, radius))


@pytest.mark.parametrize("size", [(1, 1), (1, 70), (70, 1), (2, 3)], ids=str)
def test_windows_may_be_larger_than_the_image(daemon, size):
    for radius, depth, border in itertools.product([1, 4, 50], [8, 16], BORDERS):
        assert_right_at_some_points(daemon, noise(*size, 1, depth), radius, border)


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("radius", [9, 50])
def test_large_windows_are_exact_on_any_data(daemon, radius, depth):
    speckled = noise(155, 34, 1, depth)
    ramp = (np.indices(speckled.shape).sum(0) * 2 ** depth // 190).astype(speckled.dtype)
    white = np.full_like(speckled, 2 ** depth - 1)
    few_levels = speckled % 3 + (2 ** (depth - 1) - 1)
    for pixels, border in zip([speckled, ramp, white, few_levels, speckled], BORDERS):
        assert_right_at_some_points(daemon, pixels, radius, border)


def test_an_opaque_image_stays_opaque_with_a_constant_border(daemon):
    assert (median(daemon, opaque(noise(9, 9, 4)), 3, "constant")[..., 3] == 255).all()


def test_hidden_colour_does_not_show(daemon):
    pixels = np.full((9, 9, 4), (255, 0, 0, 0), np.uint8)
    pixels[:, ::2] = (0, 0, 255, 255)
    assert not median(daemon, pixels, 1)[..., 0].any()


@pytest.mark.parametrize("call", ["median", "median:0", "median:51", "median:1.5"])
def test_a_bad_radius_is_refused_with_its_range(daemon, call):
    reply = daemon.process(png_file.write(noise(4, 4)), f"op={call}")
    assert reply.status == 400
    assert all(word in reply.body.decode() for word in ("median", "radius", "1 to 50"))
