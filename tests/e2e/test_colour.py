"""The point operations, against their formulas in float64."""

import numpy as np
import pytest
from PIL import Image, ImageOps

import png_file
from images import LAYOUTS, assert_same, assert_within, noise, opaque

pytestmark = pytest.mark.arithmetic

SEPIA = [[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]]


def split(pixels):
    """Colour from 0 to 1, and the alpha plane or none."""
    colours = 1 if pixels.shape[2] < 3 else 3
    return pixels[..., :colours] / np.iinfo(pixels.dtype).max, pixels[..., colours:]


def assert_colour(result, source, expected, levels=1):
    colour, alpha = split(result)
    top = np.iinfo(source.dtype).max
    assert_within(colour * top, expected * top, levels)
    assert np.array_equal(alpha, split(source)[1])


def saturate(s):
    return np.array([[0.213 + 0.787 * s, 0.715 - 0.715 * s, 0.072 - 0.072 * s],
                     [0.213 - 0.213 * s, 0.715 + 0.285 * s, 0.072 - 0.072 * s],
                     [0.213 - 0.213 * s, 0.715 - 0.715 * s, 0.072 + 0.928 * s]])


def hue_rotate(degrees):
    sines = np.array([[-0.213, -0.715, 0.928], [0.143, 0.140, -0.283], [-0.787, 0.715, 0.072]])
    return saturate(np.cos(np.radians(degrees))) + np.sin(np.radians(degrees)) * sines


def adjust(colour, brightness=1, contrast=1, saturation=1, hue=0, gamma=1):
    colour = (colour * brightness).clip(0, 1)
    colour = ((colour - 0.5) * contrast + 0.5).clip(0, 1)
    if colour.shape[2] == 3:
        colour = (colour @ saturate(saturation).T).clip(0, 1)
        colour = (colour @ hue_rotate(hue).T).clip(0, 1)
    return colour ** (1 / gamma)


def every_level(channels, depth):
    """Each channel holds every level, in an order of its own."""
    random = np.random.default_rng(depth)
    levels = np.arange(2 ** depth, dtype=f"uint{depth}")
    return np.dstack([random.permutation(levels).reshape(16, -1) for _ in range(channels)])


@pytest.mark.parametrize("arguments", [
    dict(brightness=1.1, contrast=1.2, saturation=1.3, hue=20, gamma=1.2),
    dict(brightness=1.7, contrast=0.6, saturation=0.4, hue=-135, gamma=0.5),
    dict(brightness=0.5, contrast=3, gamma=4),
    dict(brightness=10, contrast=10, saturation=10, hue=180, gamma=0.1),
    dict(contrast=1.5, saturation=2.5, hue=77, gamma=3),
    dict(saturation=0), dict(brightness=0), dict(contrast=0), dict(hue=360),
], ids=str)
@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_adjust_follows_css_and_then_gamma(daemon, channels, depth, arguments):
    pixels = noise(67, 45, channels, depth)
    result = daemon.filter(pixels, dict(op="adjust", **arguments))
    assert_colour(result, pixels, adjust(split(pixels)[0], **arguments))


@pytest.mark.parametrize("gamma", [0.1, 0.45, 0.999, 1.5, 2.2, 10])
@pytest.mark.parametrize("depth", [8, 16])
def test_gamma_is_right_at_every_level(daemon, depth, gamma):
    pixels = every_level(1, depth)
    result = daemon.filter(pixels, dict(op="adjust", gamma=gamma))
    assert_colour(result, pixels, split(pixels)[0] ** (1 / gamma), 0.8)


@pytest.mark.parametrize("matrix", [
    SEPIA,
    [[0, 0, 1, -20.5], [0, -1, 0, 255], [1.5, -0.25, -0.25, 3]],
    [[100, -100, 0, 128], [-100, 0.5, 100, 0], [100, 100, 100, -38000]],
], ids=["sepia", "offsets", "largest"])
@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_matrix_mixes_colours(daemon, channels, depth, matrix):
    pixels = noise(67, 45, channels, depth)
    weights, offsets = np.split(np.array(matrix), [3], axis=1)
    colour = np.broadcast_to(split(pixels)[0], (45, 67, 3))
    expected = (colour @ weights.T + offsets.sum(axis=1) / 255).clip(0, 1)
    assert_colour(daemon.filter(pixels, dict(op="matrix", matrix=matrix)), pixels, expected, 0.52)


def test_matrix_keeps_a_grey_result_grey(daemon):
    pixels = noise(20, 9, 2)
    matrix = [[0.1, 0.2, 0.3, 7], [0.3, 0.2, 0.1, 7], [0.6, 0, 0, 7]]
    result = daemon.filter(pixels, dict(op="matrix", matrix=matrix))
    assert_colour(result, pixels, split(pixels)[0] * 0.6 + 7 / 255, 0.51)


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_invert_leaves_alpha(daemon, channels, depth):
    pixels = noise(33, 5, channels, depth)
    assert_colour(daemon.filter(pixels, dict(op="invert")), pixels, 1 - split(pixels)[0], 1e-6)


def test_invert_equals_pillows(daemon):
    pixels = noise(33, 5)
    expected = np.asarray(ImageOps.invert(Image.fromarray(pixels)))
    assert_same(daemon.filter(pixels, dict(op="invert")), expected)


@pytest.mark.parametrize("query, background", [
    ("op=flatten", [255]),
    ("op=flatten&background=404040", [64]),
    ("op=flatten:ff8000&background=404040", [255, 128, 0]),
    ("op=flatten:0000ff80", [0, 0, 255]),
])
@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_flatten_lays_the_image_over_a_colour(daemon, channels, depth, query, background):
    pixels = noise(33, 9, channels, depth)
    colour, alpha = split(pixels)
    top = 2 ** depth - 1
    if alpha.size:
        colour = colour * alpha / top + np.divide(background, 255) * (1 - alpha / top)
    assert_within(daemon.process(png_file.write(pixels), query).pixels(), colour * top, 0.501)


def random_operation(random):
    adjustment = dict(zip(["brightness", "contrast", "saturation", "gamma"],
                          random.uniform(0.7, 1.4, 4)), hue=random.uniform(-90, 90))
    matrix = np.eye(3, 4) + random.uniform(-0.2, 0.2, (3, 4))
    return random.choice([dict(op="adjust", **adjustment), dict(op="invert"),
                          dict(op="matrix", matrix=matrix.tolist()), dict(op="grayscale"),
                          dict(op="flatten", background="20c0f0"), dict(op="flip")],
                         p=[0.3, 0.15, 0.3, 0.1, 0.05, 0.1])


@pytest.mark.parametrize("length", [3, 32])
@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_a_chain_equals_separate_requests(daemon, channels, depth, length):
    random = np.random.default_rng([channels, depth, length])
    operations = [random_operation(random) for _ in range(length)]
    expected = pixels = noise(37, 11, channels, depth)
    for operation in operations:
        expected = daemon.filter(expected, operation)
    assert_same(daemon.filter(pixels, *operations), expected)


@pytest.mark.parametrize("times", [1, 2])
def test_a_negative_after_gamma_is_exact(daemon, times):
    pixels, gamma = every_level(3, 8), dict(op="adjust", gamma=2.2)
    alone = daemon.filter(pixels, gamma)
    result = daemon.filter(pixels, gamma, *[dict(op="invert")] * times)
    assert_same(result, 255 - alone if times == 1 else alone)


def test_a_chain_after_a_blur_equals_separate_requests_when_opaque(daemon):
    operations = [dict(op="box", radius=1), dict(op="adjust", contrast=3), dict(op="grayscale")]
    expected = pixels = opaque(noise(37, 11, 4))
    for operation in operations:
        expected = daemon.filter(expected, operation)
    assert_same(daemon.filter(pixels, *operations), expected)


def test_margins_take_only_the_operations_after_them(daemon):
    pixels = np.full((2, 4, 3), 10, np.uint8)
    frame = dict(op="resize", width=4, height=4, fit="contain", background="ff0000")
    before = daemon.filter(pixels, dict(op="invert"), frame)
    after = daemon.filter(pixels, frame, dict(op="invert"))
    assert before[:2, 0].tolist() == [[255, 0, 0], [245, 245, 245]]
    assert after[:2, 0].tolist() == [[0, 255, 255], [245, 245, 245]]


@pytest.mark.parametrize("call, causes", [
    ("adjust:-1", ["adjust", "brightness", "0 to 10"]),
    ("adjust:gamma=0", ["adjust", "gamma", "0.1 to 10"]),
    ("adjust:saturate=2", ["adjust", "saturation"]),
    ("matrix", ["matrix"]),
    ("matrix:1,0,0,0,1,0,0,0,1", ["matrix", "3 rows of 3 or 4", "1 row of 9"]),
    ("matrix:1,0/0,1/0,0", ["matrix", "3 rows of 3 or 4", "3 rows of 2"]),
    ("matrix:1,0,0/0,101,0/0,0,1", ["matrix", "weights", "-100 to 100", "101"]),
    ("matrix:1,0,0,1e6/0,1,0,0/0,0,1,0", ["matrix", "offsets"]),
    ("invert:1", ["invert"]),
    ("flatten:red", ["flatten", "background"]),
])
def test_bad_arguments_are_named(daemon, call, causes):
    reply = daemon.process(png_file.write(noise(4, 4)), f"op={call}")
    reply.assert_problem(400, "bad_pipeline", *causes)
