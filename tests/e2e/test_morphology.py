"""Morphology against SciPy."""

import itertools

import numpy as np
import pytest
from scipy import ndimage
from skimage import morphology

import png_file
from arrays import field, on_colour, seeded_shapes, through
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
        reply.assert_problem(400, "bad_pipeline", op, "radius", "[01] to 500")
    reply = daemon.process(png_file.write(noise(4, 4)), f"op={op}:101:shape=disc")
    reply.assert_problem(400, "bad_pipeline", "at most 100")


def footprint(shape, radius, height):
    if shape == "disc" and radius == height:
        return morphology.disk(radius) > 0
    ys, xs = np.mgrid[-height:height + 1, -radius:radius + 1]
    return {"square": xs == xs, "cross": xs * ys == 0,
            "disc": (xs * height) ** 2 + (ys * radius) ** 2 <= (radius * height) ** 2}[shape]


def extreme(plane, mask, border, function):
    """Padded here, since SciPy reflects wrongly far beyond the image."""
    down, across = (side // 2 for side in mask.shape)
    padded = np.pad(plane, [(down, down), (across, across)], BORDERS[border])
    return function(padded, footprint=mask)[down:down + len(plane), across:across + plane.shape[1]]


def shaped(plane, op, mask, border):
    def low(values):
        return extreme(values, mask, border, ndimage.grey_erosion)

    def high(values):
        return extreme(values, mask, border, ndimage.grey_dilation)

    return {"erode": lambda: low(plane), "dilate": lambda: high(plane),
            "open": lambda: high(low(plane)), "close": lambda: low(high(plane)),
            "tophat": lambda: plane - high(low(plane)),
            "gradient": lambda: high(plane) - low(plane),
            "blackhat": lambda: low(high(plane)) - plane}[op]()


@pytest.mark.parametrize("shape", ["square", "disc", "cross"])
@pytest.mark.parametrize("op", [*REFERENCES, "tophat", "blackhat", "gradient"])
def test_every_shape_is_exact_in_every_type(daemon, op, shape):
    sizes = [(1, 1), (2, 2), (5, 5), (17, 17), (16, 3), (0, 19), (37, 0), (21, 6), (3, 3)]
    for index, (width, height, channels, rng) in enumerate(seeded_shapes(len(sizes), len(op))):
        (radius, reach), border = sizes[index], str(rng.choice(list(BORDERS)))
        depth = (8, 16, 32)[index % 3]
        samples = (field(width, height, channels) if depth == 32
                   else opaque(noise(width, height, channels, depth)))
        mask = footprint(shape, radius, reach)
        expected = on_colour(lambda plane: shaped(plane, op, mask, border), samples)
        assert_same(through(daemon, samples, f"{op}:{radius}:{border}:{shape}:{reach}"),
                    (expected if depth == 32 else expected.clip(0)).astype(samples.dtype))


@pytest.mark.parametrize("op, function", [
    ("tophat", ndimage.white_tophat), ("blackhat", ndimage.black_tophat),
    ("gradient", ndimage.morphological_gradient)], ids=["tophat", "blackhat", "gradient"])
def test_the_differences_are_scipy_s(daemon, op, function):
    pixels = hills(90, 70)
    assert_same(daemon.filter(pixels, f"{op}:6:shape=disc")[..., 0],
                function(pixels[..., 0], footprint=morphology.disk(6), mode="nearest"))


def test_the_largest_disc_grows_from_one_pixel(daemon):
    pixels = np.zeros((201, 201, 1), np.uint8)
    pixels[100, 100] = 255
    assert_same(daemon.filter(pixels, "dilate:100:shape=disc")[..., 0], morphology.disk(100) * 255)
