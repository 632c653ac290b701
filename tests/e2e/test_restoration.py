"""denoise, guided and deconvolve, against OpenCV, the formula and scikit-image."""

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage import restoration

import png_file
from arrays import assert_close, field, on_colour, seeded_shapes, through
from images import assert_within, noise, opaque, scene
from reference import BORDERS

pytestmark = pytest.mark.arithmetic


def grainy(width, height, channels, deviation=12):
    grain = np.random.default_rng(width).normal(0, deviation, (height, width, channels))
    smooth = scene(width // 3 + 1, height // 3 + 1).repeat(3, 0).repeat(3, 1)[:height, :width]
    return (smooth[..., :channels] / 4 + 90 + grain).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("strength, radius", [(10, 10), (3, 2), (25, 12), (60, 5)])
def test_denoise_is_opencv_s(daemon, strength, radius, channels):
    for width, height in [(117, 33), (58, 16), (7, 3), (1, 1)]:
        pixels = grainy(width, height, channels)
        expected = cv2.fastNlMeansDenoising(pixels, None, strength, 7, 2 * radius + 1)
        assert_within(daemon.filter(pixels, f"denoise:{strength}:{radius}"),
                      np.atleast_3d(expected), 1)


@pytest.mark.parametrize("channels", [1, 3])
def test_denoise_treats_dim_data_and_opaque_alpha_alike(daemon, channels):
    pixels = grainy(70, 40, channels)
    expected = daemon.filter(pixels, "denoise:12:4")
    assert np.abs(expected - pixels.astype(int)).mean() > 4
    assert_within(daemon.filter(pixels.astype(np.uint16) + 900, f"denoise:{12 / 257}:4"),
                  expected + 900.0, 1)
    with_alpha = daemon.filter(opaque(np.dstack([pixels, pixels[..., 0]])), "denoise:12:4")
    assert_within(with_alpha[..., :-1], expected, 1)
    assert (with_alpha[..., -1] == 255).all()


def guided(plane, radius, epsilon, border):
    def mean(values):
        padded = np.pad(values, radius, BORDERS[border])
        return ndimage.uniform_filter(padded, 2 * radius + 1)[radius:-radius, radius:-radius]

    variance = mean(plane * plane) - mean(plane) ** 2
    slope = variance / (variance + epsilon)
    return mean(slope) * plane + mean((1 - slope) * mean(plane))


@pytest.mark.parametrize("border", BORDERS)
def test_guided_follows_its_formula(daemon, border):
    for width, height, channels, rng in seeded_shapes(8, 4):
        samples = field(width + 4, height, channels)
        radius, epsilon = int(rng.choice([1, 4, 20])), float(rng.choice([1, 900, 1e5]))
        assert_close(through(daemon, samples, f"guided:{radius}:{epsilon}:{border}"),
                     on_colour(lambda plane: guided(plane, radius, epsilon, border), samples),
                     np.abs(samples).max())


def test_guided_keeps_its_precision_far_from_zero(daemon):
    samples = (field(60, 40) / 40 + 3000).astype(np.float32)
    expected = guided(samples[..., 0].astype(np.float64), 3, 1, "nearest")
    assert_within(through(daemon, samples, "guided:3:1")[..., 0], expected, 0.005)


def test_guided_takes_epsilon_with_1_for_white(daemon):
    pixels = scene(60, 40)
    assert_within(daemon.filter(pixels, "guided:4:0.02"),
                  on_colour(lambda plane: guided(plane / 255, 4, 0.02, "nearest") * 255,
                            pixels), 0.51)


def gaussian_kernel(sigma):
    taps = np.exp(-0.5 * (np.arange(-int(4 * sigma + 0.5), int(4 * sigma + 0.5) + 1) / sigma) ** 2)
    return np.outer(taps, taps)


@pytest.mark.parametrize("arguments, kernel", [
    ({"sigma": 1.2}, gaussian_kernel(1.2)), ({"sigma": 3}, gaussian_kernel(3)),
    ({"kernel": [[0, 1, 5], [2, 9, 1], [0, 3, 1]]}, None), ({"kernel": [[1, 2, 3, 9, 1]]}, None)],
    ids=range(4))
def test_deconvolve_is_scikit_image_s(daemon, arguments, kernel):
    kernel = np.array(arguments.get("kernel", kernel), np.float64)
    for width, height, channels, rng in seeded_shapes(4, 5):
        pixels = noise(width + 30, height + 30, channels | 1 if channels < 4 else 3) // 2 + 20
        iterations = int(rng.integers(1, 30))
        expected = on_colour(lambda plane: restoration.richardson_lucy(
            plane / 255, kernel / kernel.sum(), iterations, clip=False), pixels)
        call = {"op": "deconvolve", "iterations": iterations, "border": "constant"} | arguments
        assert_close(through(daemon, pixels, call, dtype="float32"), expected)


def test_deconvolve_undoes_a_blur_up_to_the_edges(daemon):
    sharp = opaque(np.dstack([scene(80, 60), scene(80, 60)[..., 0]]))
    blurred = daemon.filter(sharp, "blur:2")
    restored = daemon.filter(blurred, "deconvolve:2:60")
    before, after = (np.abs(each - sharp.astype(int)).mean() for each in (blurred, restored))
    assert after < before / 3
    assert (restored[..., 3] == 255).all()


@pytest.mark.parametrize("query, cause", [
    ("op=deconvolve", "sigma or kernel"), ("op=deconvolve:2:kernel=1,1", "sigma or kernel"),
    ("op=deconvolve:kernel=1,-1,1", "none below"), ("op=deconvolve:kernel=0", "above 0"),
    ("op=deconvolve:1:200&op=deconvolve:1:200", "200 iterations in all")])
def test_bad_deconvolutions_are_refused(daemon, query, cause):
    daemon.process(png_file.write(noise(4, 4)), query).assert_problem(400, "bad_pipeline", cause)
