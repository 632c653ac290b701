"""canny against OpenCV."""

import cv2
import numpy as np
import pytest

from arrays import seeded_shapes
from images import assert_same, noise, opaque, scene

pytestmark = pytest.mark.arithmetic


def reference(pixels, low, high):
    return cv2.Canny(pixels, low, high, L2gradient=True)[..., None]


def spiral(side):
    """A faint band that winds inwards, and is bright only at its inner end."""
    pixels = np.zeros((side, side, 1), np.uint8)
    x = y = 4
    for turn, length in enumerate(range(side - 12, 8, -4)):
        across, down = [(1, 0), (0, 1), (-1, 0), (0, -1)][turn % 4]
        end_x, end_y = x + across * length, y + down * length
        pixels[min(y, end_y):max(y, end_y) + 4, min(x, end_x):max(x, end_x) + 4] = 20
        x, y = end_x, end_y
    return cv2.GaussianBlur(pixels, (3, 3), 0.8)[..., None], (x, y)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("draw", [noise, scene, lambda *size: scene(*size) & 0xe0],
                         ids=["noise", "scene", "ties"])
def test_without_smoothing_it_is_exact(daemon, draw, channels):
    for width, height, _, rng in seeded_shapes(10, channels):
        pixels = np.ascontiguousarray(draw(width, height)[..., :channels])
        low, high = sorted(np.round(rng.uniform(0, 500 if draw is noise else 200, 2), 1))
        assert_same(daemon.filter(pixels, f"canny:{low}:{high}:0"), reference(pixels, low, high))


def test_smoothing_is_the_blur(daemon):
    pixels = scene(200, 90)
    assert_same(daemon.filter(pixels, "canny:20:60:1.7"),
                reference(daemon.filter(pixels, "blur:1.7"), 20, 60))


def test_a_weak_edge_is_followed_to_its_far_end(slicing_daemon):
    pixels, (x, y) = spiral(400)
    assert not slicing_daemon.filter(pixels, "canny:10:150:0").any()
    pixels[y:y + 4, x:x + 4] = 200
    edges = slicing_daemon.filter(pixels, "canny:10:150:0")
    assert_same(edges, reference(pixels, 10, 150))
    assert (edges > 0).sum() > 15000


def test_thresholds_are_in_levels_at_16_bits_and_alpha_is_kept(daemon):
    pixels = np.ascontiguousarray(scene(150, 60) // 8)
    deep = opaque(np.dstack([pixels, pixels[..., 0]]).astype(np.uint16) * 16)
    result = daemon.filter(deep, f"canny:{5.5 * 16 / 257}:{12.5 * 16 / 257}:0")
    assert (result[..., 1] == 65535).all()
    assert ((result[..., :1] > 0) != (reference(pixels, 5.5, 12.5) > 0)).mean() < 0.001
