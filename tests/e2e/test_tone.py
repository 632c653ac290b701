"""The operations that count a histogram, against Pillow, OpenCV and their formulas."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from skimage import exposure

import png_file
from images import LAYOUTS, assert_same, assert_within, noise, opaque, scene

pytestmark = pytest.mark.arithmetic

TO_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5],
                     [0.5, -0.418688, -0.081312]])
COUNTING = {"equalize": dict(op="equalize"), "autocontrast": dict(op="autocontrast"),
            "otsu": dict(op="threshold", level="otsu"), "clahe": dict(op="clahe", tiles=1)}


def dull(width, height, channels=1, depth=8, seed=0):
    """A lopsided histogram in part of the range, which differs between channels."""
    random = np.random.default_rng(seed)
    smooth = scene(width, height, seed)[..., np.arange(channels) % 3] / 255
    low = random.uniform(0.05, 0.3, channels)
    levels = low + 0.5 * smooth ** 2 + random.uniform(0, 0.05, smooth.shape)
    return (levels * (2 ** depth - 1)).astype(f"uint{depth}")


def split_alpha(pixels):
    return np.split(pixels, [1 if pixels.shape[2] < 3 else 3], axis=2)


def luma(pixels):
    colour, _ = split_alpha(pixels)
    if colour.shape[2] == 1:
        return colour
    return (colour @ [19595, 38470, 7471] + 32768 >> 16).astype(pixels.dtype)[..., None]


def pillow(name, pixels):
    colour, alpha = split_alpha(pixels)
    mask = Image.fromarray(alpha[..., 0] > 0) if alpha.size else None
    planes = [getattr(ImageOps, name)(Image.fromarray(plane), mask=mask)
              for plane in np.moveaxis(colour, 2, 0)]
    return np.dstack([*planes, alpha])


@pytest.mark.parametrize("size", [(1, 1), (1, 300), (300, 1), (15, 16), (301, 233)])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("name", ["equalize", "autocontrast"])
def test_equals_pillow(daemon, name, channels, size):
    pixels = dull(*size, channels)
    if channels % 2 == 0:
        pixels[1::3, 1::2, -1] = 0
    assert_same(daemon.filter(pixels, dict(op=name)), pillow(name, pixels))


def test_autocontrast_rounds_as_pillow_does(daemon):
    for ends in np.sort(np.random.default_rng(0).integers(0, 256, (40, 2, 3)), axis=1):
        pixels = np.arange(256)[None, :, None].clip(*ends).astype(np.uint8)
        assert_same(daemon.filter(pixels, dict(op="autocontrast")), pillow("autocontrast", pixels))


@pytest.mark.parametrize("size", [(20, 10), (301, 233)])
@pytest.mark.parametrize("channels", [1, 4])
def test_16_bits_follow_the_same_formulas(daemon, channels, size):
    pixels = dull(*size, channels, 16)
    colour, alpha = split_alpha(pixels)
    darker = np.dstack([np.searchsorted(np.sort(plane, None), plane)
                        for plane in np.moveaxis(colour, 2, 0)])
    assert_within(daemon.filter(pixels, dict(op="equalize")),
                  np.dstack([darker * 65535 / darker.max((0, 1)), alpha]), 0.5)
    scale = 65535 / np.ptp(colour, (0, 1))
    assert_within(daemon.filter(pixels, dict(op="autocontrast")),
                  np.dstack([np.floor(colour * scale - colour.min((0, 1)) * scale), alpha]), 0)


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("name", ["equalize", "autocontrast"])
def test_flat_and_hidden_images_do_not_change(daemon, name, depth):
    flat = np.full((40, 50, 3), 77, f"uint{depth}")
    assert_same(daemon.filter(flat, dict(op=name)), flat)
    hidden = dull(50, 40, 2, depth)
    hidden[..., 1] = 0
    assert_same(daemon.filter(hidden, dict(op=name)), hidden)


@pytest.mark.parametrize("level", [0, 100, 127.5, 255])
@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_threshold_whitens_luma_at_or_above_the_level(daemon, channels, depth, level):
    pixels, top = noise(64, 48, channels, depth), 2 ** depth - 1
    expected = np.dstack([(luma(pixels) >= level * (top // 255)) * top, split_alpha(pixels)[1]])
    assert_within(daemon.filter(pixels, dict(op="threshold", level=level)), expected, 0)


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_otsu_equals_opencv(daemon, channels, depth):
    pixels = dull(97, 61, channels, depth, seed=channels)
    _, expected = cv2.threshold(luma(pixels), 0, 2 ** depth - 1, cv2.THRESH_OTSU)
    assert_same(daemon.filter(pixels, COUNTING["otsu"]),
                np.dstack([expected, split_alpha(pixels)[1]]))


@pytest.mark.parametrize("levels, expected", [([0], [0]), ([9], [255]), ([254, 255], [0, 255])])
def test_otsu_with_few_levels(daemon, levels, expected):
    result = daemon.filter(np.array(levels, np.uint8)[None, :, None], COUNTING["otsu"])
    assert result.ravel().tolist() == expected


@pytest.mark.parametrize("tiles, clip", [(8, 2), (1, 256), (3, 0.1), (5, 3.7), (32, 40)])
@pytest.mark.parametrize("size", [(1, 1), (3, 5), (1, 90), (90, 1), (160, 96), (160, 99),
                                  (411, 333), (65535, 2)])
def test_clahe_is_within_a_level_of_opencv(daemon, size, tiles, clip):
    pixels = dull(*size)
    expected = cv2.createCLAHE(clip, (tiles, tiles)).apply(pixels)
    result = daemon.filter(pixels, dict(op="clahe", tiles=tiles, clip=clip))
    assert_within(result, expected.reshape(pixels.shape), 1)


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("channels", [3, 4])
def test_clahe_changes_luma_and_keeps_chroma(daemon, channels, depth):
    pixels = dull(203, 131, channels, depth)
    pixels[0, 0, :3], pixels[0, 1] = 0, 2 ** depth - 1
    colour, alpha = split_alpha(pixels)
    ycbcr = colour @ TO_YCBCR.T
    ycbcr[..., :1] = daemon.filter(luma(pixels), dict(op="clahe"))
    expected = (ycbcr @ np.linalg.inv(TO_YCBCR).T).clip(0, 2 ** depth - 1)
    result_colour, result_alpha = split_alpha(daemon.filter(pixels, dict(op="clahe")))
    assert_within(result_colour, expected, 1)
    assert np.array_equal(result_alpha, alpha)


def test_clahe_at_16_bits_looks_the_same_and_keeps_its_depth(daemon):
    pixels = dull(203, 131)
    pixels[0, :2, 0] = 0, 255
    bin_tops = pixels.astype(np.uint16) * 256 + 255 * (pixels > 0).astype(np.uint16)
    assert_within(daemon.filter(bin_tops, dict(op="clahe")) / 257,
                  daemon.filter(pixels, dict(op="clahe")), 1.01)
    ramp = np.arange(65536, dtype=np.uint16).reshape(256, 256, 1)
    assert_within(daemon.filter(ramp, dict(op="clahe", tiles=1)), ramp, 1)


def test_clahe_makes_no_steps_beside_a_tile_that_is_almost_hidden(daemon):
    pixels = np.full((64, 256, 2), 255, np.uint8)
    pixels[..., 0] = np.arange(64)[:, None] * 4
    pixels[:, 128:, 1] = 0
    pixels[::32, 200, 1] = 255
    edge = daemon.filter(pixels, dict(op="clahe", tiles=2))[:, 127, 0]
    assert np.abs(np.diff(edge.astype(int))).max() <= 8


@pytest.mark.parametrize("channels, depth", [(2, 8), (4, 8), (2, 16), (4, 16)])
@pytest.mark.parametrize("name", COUNTING)
def test_hidden_pixels_are_not_counted(daemon, name, channels, depth):
    visible, hidden = dull(70, 40, channels, depth), noise(70, 30, channels, depth)
    hidden[..., -1] = 0
    result = daemon.filter(np.vstack([visible, hidden]), COUNTING[name])
    assert_same(result[:40, :, :-1], daemon.filter(opaque(visible), COUNTING[name])[..., :-1])
    assert_same(result[..., -1], np.vstack([visible, hidden])[..., -1])


@pytest.mark.parametrize("name", COUNTING)
def test_counts_what_earlier_operations_left(daemon, name):
    pixels = dull(97, 61, 3)
    before = [dict(op="equalize"), dict(op="crop", width=50, height=30), dict(op="grayscale")]
    assert_same(daemon.filter(pixels, *before, COUNTING[name]),
                daemon.filter(daemon.filter(pixels, *before), COUNTING[name]))


@pytest.mark.parametrize("call, causes", [
    ("threshold", ["threshold", "level", "0 to 255", "otsu"]),
    ("threshold:256", ["threshold", "level", "0 to 255"]),
    ("threshold:ostu", ["threshold", "level", "otsu"]),
    ("clahe:0", ["clahe", "tiles", "1 to 32"]),
    ("clahe:8:0", ["clahe", "clip", "0.1 to 256"]),
    ("equalize:1", ["equalize"]),
])
def test_bad_arguments_are_refused(daemon, call, causes):
    reply = daemon.process(png_file.write(noise(4, 4)), f"op={call}")
    reply.assert_problem(400, "bad_pipeline", *causes)


@pytest.mark.parametrize("cutoff", [0.3, 2, 25, 49])
def test_autocontrast_cuts_as_pillow_does(daemon, cutoff):
    pixels = scene(90, 70) // 2 + 40
    assert_same(daemon.filter(pixels, f"autocontrast:{cutoff}"),
                np.asarray(ImageOps.autocontrast(Image.fromarray(pixels), cutoff)))


def dim_data():
    """A camera's counts: some hundreds, of 65,535."""
    grain = np.random.default_rng(0).normal(0, 4, (256, 320, 1))
    light = np.linspace(0.3, 1, 320)[:, None]
    return (scene(320, 256)[..., :1] * light * 1.5 + 120 + grain).astype(np.uint16)


def test_autocontrast_stretches_dim_data_past_a_hot_pixel(daemon):
    pixels = dim_data()
    pixels[5, 5] = 65535
    expected = exposure.rescale_intensity(pixels, tuple(np.percentile(pixels, [1, 99]).round()))
    assert_within(daemon.filter(pixels, "autocontrast:1"), expected, 250)


def test_clahe_equalises_dim_data_as_opencv_and_scikit_image_do(daemon):
    pixels = dim_data()
    result = daemon.filter(pixels, "clahe:8:4")[..., 0] / 65535
    assert np.abs(result - exposure.equalize_adapthist(pixels[..., 0],
                                                       clip_limit=4 / 256)).mean() < 0.02
    unlimited = daemon.filter(pixels, "clahe:8:256")[..., 0] / 65535
    assert np.abs(unlimited - cv2.createCLAHE(0, (8, 8)).apply(pixels) / 65535).mean() < 0.01
