"""erode, dilate, open and close against SciPy."""

import itertools

import numpy as np
import pytest
from scipy import ndimage

import png_file
from images import LAYOUTS, assert_same, noise, opaque
from reference import BORDERS

pytestmark = pytest.mark.arithmetic

REFERENCES = {"erode": ndimage.grey_erosion, "dilate": ndimage.grey_dilation,
              "open": ndimage.grey_opening, "close": ndimage.grey_closing}


def reference(pixels, op, radius, border="nearest"):
    def apply(planes, mode):
        return REFERENCES[op](planes, size=(2 * radius + 1, 2 * radius + 1, 1), mode=mode)

    if pixels.shape[2] % 2:
        return apply(pixels, border)
    colour, alpha = np.split(pixels, [-1], axis=2)
    return np.dstack([apply(colour * (alpha > 0), border),
                      apply(alpha, "nearest" if border == "constant" else border)])


def hills(width, height, channels=1, depth=8):
    """Random walks, so that large windows differ, as they would not in noise."""
    steps = np.random.default_rng(0).normal(size=(height, width, channels))
    walk = steps.cumsum(0).cumsum(1)
    return np.interp(walk, (walk.min(), walk.max()), (1, 2 ** depth - 1)).astype(f"uint{depth}")


def assert_matches_scipy(daemon, pixels, **operation):
    assert_same(daemon.filter(pixels, operation), reference(pixels, **operation))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("op", REFERENCES)
def test_every_layout_is_exact(daemon, op, border):
    for (channels, depth), radius in zip(LAYOUTS, [1, 2, 3, 4, 7, 1, 2, 8]):
        assert_matches_scipy(daemon, noise(45, 23, channels, depth), op=op, radius=radius,
                             border=border)


@pytest.mark.parametrize("depth", [8, 16])
def test_each_small_radius_is_exact(daemon, depth):
    pixels = hills(140, 75, depth=depth)
    for radius, op in zip(range(1, 35), itertools.cycle(REFERENCES)):
        assert_matches_scipy(daemon, pixels, op=op, radius=radius)


@pytest.mark.parametrize("size", [(1, 1), (1, 70), (70, 1), (2, 3), (33, 17)], ids=str)
def test_windows_may_be_larger_than_the_image(daemon, size):
    cases = itertools.product([1, 9, 500], BORDERS)
    for (radius, border), op in zip(cases, itertools.cycle(["erode", "dilate"])):
        assert_matches_scipy(daemon, hills(*size, 3), op=op, radius=radius, border=border)


@pytest.mark.parametrize("size", [(4500, 3), (3, 2100)], ids=str)
def test_longest_windows_on_images_that_are_longer(daemon, size):
    for op, depth, border in itertools.product(["erode", "dilate"], [8, 16], ["mirror", "wrap"]):
        assert_matches_scipy(daemon, hills(*size, depth=depth), op=op, radius=500, border=border)


def test_hidden_colour_does_not_spread(daemon):
    disc = np.hypot(*np.mgrid[-24:24, -24:24]) < 12
    pixels = np.where(disc[..., None], (0, 0, 200, 255), (255, 0, 0, 0)).astype(np.uint8)
    result = daemon.filter(pixels, "dilate:3")
    visible = result[..., 3] > 0
    assert visible.sum() > disc.sum()
    assert (result[visible] == (0, 0, 200, 255)).all()


def test_a_constant_border_leaves_an_image_opaque(daemon):
    assert (daemon.filter(opaque(noise(20, 20, 4)), "erode:2:constant")[..., 3] == 255).all()


@pytest.mark.parametrize("op", REFERENCES)
def test_a_bad_radius_is_refused_with_the_range(daemon, op):
    for arguments in ("", ":0", ":501", ":1.5"):
        reply = daemon.process(png_file.write(noise(4, 4)), f"op={op}{arguments}")
        reply.assert_problem(400, "bad_pipeline", op, "radius", "1 to 500")
