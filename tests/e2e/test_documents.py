"""binarize, deskew and perspective."""

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import filters

import png_file
from arrays import assert_close, field, seeded_shapes, through
from images import assert_same, assert_within, noise, opaque, scene
from pages import page, scanned, skew_of

pytestmark = pytest.mark.arithmetic


def threshold_of(grey, method, radius, parameter):
    if method == "sauvola":
        return filters.threshold_sauvola(grey, 2 * radius + 1, parameter)
    level = np.iinfo(grey.dtype).max / 255
    return filters.threshold_local(grey.astype(np.float64), 2 * radius + 1, method,
                                   parameter * level)


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("method", ["sauvola", "mean", "gaussian"])
def test_binarize_is_scikit_image_s(daemon, method, depth):
    for width, height, channels, rng in seeded_shapes(8, depth):
        radius = int(rng.choice([1, 7, 25]))
        pixels = opaque(noise(width + 2 * radius, height + 2 * radius, channels, depth))
        name, parameter = ("k", rng.uniform(0, 0.5)) if method == "sauvola" else (
            "offset", rng.uniform(-9, 20))
        grey = daemon.filter(pixels, "grayscale")[..., 0]
        threshold = threshold_of(grey, method, radius, parameter)
        result = daemon.filter(pixels, f"binarize:{method}:{radius}:{name}={parameter}")
        white = 2 ** depth - 1
        is_clear = np.abs(grey - threshold) > 1e-5 * white
        assert result.shape[2] == 2 - channels % 2 and result.dtype == pixels.dtype
        assert (result[..., 0] == (grey > threshold) * white)[is_clear].all()
        assert is_clear.mean() > 0.8 and (result[..., 1:] == white).all()


@pytest.mark.parametrize("method", ["sauvola", "mean", "gaussian"])
def test_by_default_paper_turns_white_under_any_light(daemon, method):
    clean = page(500, 400)
    result = daemon.filter(scanned(clean, 0), f"binarize:{method}")[..., 0]
    assert (result[np.asarray(clean) == 255] == 255).mean() > 0.995
    assert (result[np.asarray(clean) < 60] == 0).mean() > 0.995


@pytest.mark.parametrize("degrees, layout", [
    (0.4, {}), (-2.3, {"columns": 2}), (7, {"size": 14}), (-13.5, {}),
    (1.1, {"width": 1754, "height": 1240}), (-4, {"width": 600, "height": 1500, "size": 18})],
    ids=str)
def test_deskew_straightens_a_page(daemon, degrees, layout):
    pixels = scanned(page(**layout), degrees)
    result = daemon.filter(pixels, "deskew")
    assert result.shape == pixels.shape
    assert abs(skew_of(result)) <= 0.1


def test_deskew_is_not_misled_by_a_scanner_s_border(daemon):
    sparse = np.array(page())
    sparse[260:, 100:-100] = 255
    pixels = scanned(Image.fromarray(sparse), 3).copy()
    pixels[:30] = pixels[-45:] = pixels[:, :25] = 8
    assert abs(skew_of(daemon.filter(pixels, "deskew"))) <= 0.15


@pytest.mark.parametrize("pixels, call", [
    (scanned(page(620, 877, 12), 0), "deskew"), (scanned(page(620, 877, 12), 6), "deskew:3"),
    (scene(300, 200), "deskew"), (noise(3, 2), "deskew"), (noise(1, 900, 2), "deskew"),
    (np.full((200, 300, 1), 255, np.uint8), "deskew")], ids=range(6))
def test_deskew_leaves_alone_what_it_cannot_improve(daemon, pixels, call):
    assert_same(daemon.filter(pixels, call), pixels)


def seeded_corners(rng, width, height):
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) + rng.uniform(-0.2, 0.2, (4, 2))
    return np.round(corners * (width, height) * 4) / 4


def inverse_matrix(corners, width, height):
    frame = np.float32([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]])
    return cv2.getPerspectiveTransform(frame, np.float32(corners))


def test_perspective_is_opencv_s(daemon):
    rng = np.random.default_rng(6)
    for channels in (1, 3):
        pixels = np.ascontiguousarray(scene(190, 140)[..., :channels])
        corners = seeded_corners(rng, 190, 140)
        expected = cv2.warpPerspective(
            pixels, inverse_matrix(corners, 150, 170), (150, 170), borderValue=(255,) * 3,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        result = daemon.filter(pixels, {"op": "perspective", "corners": corners.tolist(),
                                        "width": 150, "height": 170})
        # OpenCV rounds positions to a 32nd of a pixel.
        assert_within(result, np.atleast_3d(expected), 8)
        assert np.abs(result - np.atleast_3d(expected).astype(int)).mean() < 0.3


def test_perspective_of_floats_is_precise(daemon):
    samples = field(900, 60)
    corners = seeded_corners(np.random.default_rng(7), 900, 60)
    ys, xs = np.mgrid[:50, :300]
    x, y, scale = np.tensordot(inverse_matrix(corners, 300, 50), [xs, ys, np.ones_like(xs)], 1)
    expected = ndimage.map_coordinates(samples[..., 0].astype(np.float64), [y / scale, x / scale],
                                       order=1, mode="grid-constant")
    result = through(daemon, samples, f"perspective:{','.join(map(str, corners.flat))}:300:50")
    assert_close(result[..., 0], expected)


def test_a_rectangle_s_own_corners_crop_it(daemon):
    pixels = opaque(noise(40, 30, 4, 16))
    assert_same(daemon.filter(pixels, "perspective:5,3,24,3,24,12,5,12"), pixels[3:13, 5:25])
    assert daemon.filter(pixels, "perspective:5,3,24,3,24,12,5,12:60").shape[:2] == (30, 60)


@pytest.mark.parametrize("call, cause", [
    ("perspective:1,2,3", "3 numbers"), ("perspective:0,0,0,9,9,9,9,0", "clockwise"),
    ("perspective:0,0,9,0,0,9,9,9", "clockwise"), ("perspective:0,0,9,0,9,0,0,9", "clockwise"),
    ("binarize:mean:k=0.3", "takes offset"), ("canny:200", "above high")])
def test_mistakes_are_named(daemon, call, cause):
    daemon.process(png_file.write(noise(9, 9)), f"op={call}").assert_problem(400, "bad_pipeline",
                                                                             cause)
