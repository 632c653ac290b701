"""Every operation against SciPy."""

import itertools

import numpy as np
import pytest
from PIL import Image

import png_file
import reference
from images import LAYOUTS, assert_same, assert_within, noise, opaque
from reference import BORDERS, random_kernel

pytestmark = pytest.mark.arithmetic

HIGH_PASS = np.full((127, 127), -1 / 127 ** 2)
HIGH_PASS[63, 63] += 1

ORDINARY = {
    "blur": dict(op="blur", sigma=1.7),
    "box": dict(op="box", radius=3),
    "sharpen": dict(op="sharpen", sigma=1.2, amount=0.8),
    "convolve": dict(op="convolve", kernel=random_kernel(5, 7)),
    "sobel": dict(op="edges"),
    "scharr": dict(op="edges", method="scharr"),
    "prewitt": dict(op="edges", method="prewitt"),
    "laplacian": dict(op="edges", method="laplacian"),
    "emboss": dict(op="emboss"),
    "motion": dict(op="motion", length=9),
    "motion-upright": dict(op="motion", length=5, angle=90),
}
EXTREME = {
    "least-blur": dict(op="blur", sigma=0.1),
    "wide-blur": dict(op="blur", sigma=20),
    "most-blur": dict(op="blur", sigma=300),
    "least-box": dict(op="box", radius=1),
    "most-box": dict(op="box", radius=500),
    "default-sharpen": dict(op="sharpen"),
    "most-sharpen": dict(op="sharpen", sigma=0.3, amount=100),
    "wide-sharpen": dict(op="sharpen", sigma=40, amount=100),
    "longest-motion": dict(op="motion", length=127),
    "one-weight": dict(op="convolve", kernel=[[0.5]]),
    "zeros": dict(op="convolve", kernel=[[0, 0], [0, 0]], bias=17.25),
    "flat-array": dict(op="convolve", kernel=[1, 2, 5], divisor="sum"),
    "column": dict(op="convolve", kernel=random_kernel(127, 1)),
    "even-sized": dict(op="convolve", kernel=random_kernel(4, 6)),
    "flipped": dict(op="convolve", kernel=random_kernel(3, 5), flip=True),
    "rank-1-signed": dict(op="convolve", divisor=16, bias=128,
                          kernel=np.outer([1, -4, 6, 2, 1], [-1, -2, 0, 2.5, 1]).tolist()),
    "rank-1-even": dict(op="convolve", divisor="sum",
                        kernel=np.outer([1, 3, 2, 1], [4, 1, -1, 2, 1, 1]).tolist()),
    "negative-divisor": dict(op="convolve", kernel=[[1, 2], [3, 1]], divisor=-7, bias=255),
    "huge-weights": dict(op="convolve", kernel=[[1e6, 2e6], [3e6, 1e6]], divisor=7e6),
    "tiny-weights": dict(op="convolve", kernel=[[1e-9, 2e-9], [3e-9, 1e-9]], divisor="sum"),
    "dense-15": dict(op="convolve", kernel=random_kernel(15, 15)),
    "dense-127": dict(op="convolve", kernel=random_kernel(127, 127)),
    "high-pass-127": dict(op="convolve", kernel=HIGH_PASS.tolist(), bias=128),
}
EVERY = ORDINARY | EXTREME


def assert_matches_scipy(daemon, pixels, operation):
    actual = daemon.filter(pixels, operation)
    assert actual.dtype == pixels.dtype
    assert_within(actual, reference.apply(pixels, **operation), 1)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("name", ORDINARY)
def test_every_layout_is_within_one_level(daemon, name, border):
    for channels, depth in LAYOUTS:
        pixels = opaque(noise(45, 23, channels, depth))
        assert_matches_scipy(daemon, pixels, ORDINARY[name] | {"border": border})


@pytest.mark.parametrize("channels, depth", [(1, 8), (1, 16), (2, 8)])
@pytest.mark.parametrize("name", EXTREME)
def test_extreme_arguments_are_within_one_level(daemon, name, channels, depth):
    pixels = opaque(noise(37, 19, channels, depth))
    for border in BORDERS:
        assert_matches_scipy(daemon, pixels, EXTREME[name] | {"border": border})


@pytest.mark.parametrize("name", ["most-blur", "most-box"])
def test_longest_windows_on_images_that_are_longer(daemon, name):
    for size, depth in itertools.product([(2100, 2), (2, 2100)], [8, 16]):
        assert_matches_scipy(daemon, noise(*size, 1, depth), EXTREME[name])


@pytest.mark.parametrize("name", ["most-sharpen", "wide-sharpen", "scharr", "laplacian"])
def test_strong_gains_are_exact_where_they_do_not_clip(daemon, name):
    for depth in (8, 16):
        faint = noise(50, 40, 1, depth) // 100 + 2 ** (depth - 1)
        assert_matches_scipy(daemon, faint.astype(f"uint{depth}"), EVERY[name])


@pytest.mark.parametrize("size", [(1, 1), (1, 70), (70, 1), (2, 3), (129, 65), (515, 34)], ids=str)
def test_awkward_sizes_are_within_one_level(daemon, size):
    for name, border in itertools.product(["blur", "box", "convolve", "sobel"], BORDERS):
        assert_matches_scipy(daemon, noise(*size), ORDINARY[name] | {"border": border})


@pytest.mark.parametrize("depth", [8, 16])
def test_sharpen_leaves_differences_below_the_threshold(daemon, depth):
    pixels = noise(60, 40, 3, depth)
    below, above = (reference.apply(pixels, "sharpen", threshold=30.5 + margin)
                    for margin in (-1 / 16, 1 / 16))
    actual = daemon.filter(pixels, dict(op="sharpen", threshold=30.5))
    assert_within(actual, np.where(np.abs(actual - below) <= 1, below, above), 1)


@pytest.mark.parametrize("angle", [30, 45, 120, -60])
def test_oblique_motion_spreads_a_point_along_its_line(daemon, angle):
    point = np.zeros((41, 41, 1), np.uint16)
    point[20, 20] = 65535
    trail = daemon.filter(point, dict(op="motion", length=21, angle=angle))[..., 0] / 65535
    up, right = np.mgrid[20:-21:-1, -20:21]
    cosine, sine = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    along, across = right * cosine + up * sine, up * cosine - right * sine
    assert trail.sum() == pytest.approx(1, abs=0.002)
    assert np.abs(across[trail > 0]).max() < 1.5
    assert (trail * along).sum() == pytest.approx(0, abs=0.05)
    assert np.sqrt((trail * along ** 2).sum()) == pytest.approx(21 / np.sqrt(12), rel=0.05)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_grayscale_is_pillows(daemon, channels):
    pixels = opaque(noise(45, 23, channels))
    image = Image.fromarray(pixels.squeeze()).convert("L" if channels % 2 else "LA")
    assert_same(daemon.filter(pixels, dict(op="grayscale")), np.atleast_3d(np.asarray(image)))


def test_grayscale_keeps_16_bits(daemon):
    pixels = noise(45, 23, 3, 16)
    expected = np.atleast_3d(pixels @ [0.299, 0.587, 0.114])
    assert_within(daemon.filter(pixels, dict(op="grayscale")), expected, 1)


def test_operations_run_in_order(daemon):
    operations = [ORDINARY["emboss"], dict(op="grayscale"), ORDINARY["blur"], ORDINARY["sobel"]]
    pixels = stepwise = noise(45, 23)
    for operation in operations:
        stepwise = daemon.filter(stepwise, operation)
    assert_same(daemon.filter(pixels, *operations), stepwise)


@pytest.mark.gpu
@pytest.mark.parametrize("operation", [
    "resize:50", "resize:300:90:fill:bicubic", "resize:3:3:cover", "resize:77:filter=nearest",
    "resize:60:60:contain:background=f008"])
def test_gpu_and_cpu_resize_alike(daemon, cpu_daemon, operation):
    for channels, depth in LAYOUTS:
        pixels = noise(131, 37, channels, depth)
        assert_same(daemon.filter(pixels, operation), cpu_daemon.filter(pixels, operation))


@pytest.mark.gpu
@pytest.mark.parametrize("name", EVERY)
def test_gpu_and_cpu_give_the_same_bytes(daemon, cpu_daemon, name):
    for (channels, depth), border in zip(LAYOUTS, itertools.cycle(BORDERS)):
        image = png_file.write(noise(131, 37, channels, depth))
        pipeline = {"ops": [EVERY[name] | {"border": border}]}
        assert_same(daemon.process(image, pipeline).pixels(),
                    cpu_daemon.process(image, pipeline).pixels())
