"""Tensors, against NumPy and SciPy in float64."""

import io

import numpy as np
import pytest
from scipy import ndimage

import png_file
import reference
from images import LAYOUTS, assert_same, assert_within, decode, encode, noise, opaque, scene
from reference import BORDERS, random_kernel

pytestmark = pytest.mark.arithmetic

DTYPES = ["uint8", "uint16", "float16", "float32"]
MEAN, STD = [0.485, 0.456, 0.406, 0.5], [0.229, 0.224, 0.225, 2]
SOBEL = [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]


def load(reply):
    content = reply.content()
    assert reply.headers.get_content_type() == "application/x-npy"
    return np.load(io.BytesIO(content))


def request(daemon, pixels, *operations, **keys):
    return daemon.process(png_file.write(pixels), dict(ops=operations, format="npy", **keys))


def tensor(daemon, pixels, *operations, **keys):
    return load(request(daemon, pixels, *operations, **keys))


def convolved(daemon, pixels, channels=None, **arguments):
    return tensor(daemon, pixels, dict(op="convolve", **arguments), dtype="float32",
                  channels=channels)


def unit(pixels):
    return pixels / np.iinfo(pixels.dtype).max


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=np.finfo(actual.dtype).eps, atol=2e-6)


@pytest.mark.parametrize("channels, depth", LAYOUTS)
@pytest.mark.parametrize("layout", ["hwc", "chw"])
@pytest.mark.parametrize("dtype", DTYPES)
def test_the_file_is_what_numpy_saves(daemon, dtype, layout, channels, depth):
    pixels = noise(131, 37, channels, depth)
    if dtype.startswith("float"):
        expected = unit(pixels).astype(np.float32).astype(dtype)
    else:
        expected = (unit(pixels) * np.iinfo(dtype).max).round().astype(dtype)
    file = io.BytesIO()
    np.save(file, expected.transpose(2, 0, 1).copy() if layout == "chw" else expected)
    assert request(daemon, pixels, dtype=dtype, layout=layout).content() == file.getvalue()


@pytest.mark.parametrize("width, height", [(1, 1), (1, 300), (2051, 3)])
def test_the_default_is_bytes_in_three_dimensions(daemon, width, height):
    pixels = noise(width, height, 1)
    assert_same(tensor(daemon, pixels), pixels)


def test_a_jpeg_is_decoded_and_converted_on_the_back_end(daemon):
    file = encode(scene(203, 101))
    reply = daemon.process(file, "format=npy&layout=chw&metadata=keep")
    assert_same(load(reply), decode(file).transpose(2, 0, 1))
    assert reply.places() == {"decode": daemon.place, "filter": daemon.place, "encode": "cpu"}


@pytest.mark.parametrize("channels, depth", LAYOUTS)
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_mean_and_std_follow_the_scaling(daemon, dtype, channels, depth):
    pixels, mean, std = noise(67, 19, channels, depth), MEAN[:channels], STD[:channels]
    assert_close(tensor(daemon, pixels, dtype=dtype, mean=mean, std=std),
                 (unit(pixels) - mean) / std)


@pytest.mark.parametrize("std", [1e-6, 1, 3000])
def test_halves_round_as_numpy_s_from_subnormal_to_infinite(daemon, std):
    pixels = np.arange(65536, dtype=np.uint16).reshape(256, 256, 1)
    half, single = (tensor(daemon, pixels, dtype=dtype, mean=0.3, std=std)
                    for dtype in ("float16", "float32"))
    with np.errstate(over="ignore"):
        assert half.tobytes() == single.astype(np.float16).tobytes()


@pytest.mark.parametrize("keys", ["mean=0.1,0.2,0.3&std=2", "mean=0.1&mean=0.2&mean=0.3&std=2,2,2",
                                  "mean=0.1,+0.2&std=2&mean=0.3"])
def test_spellings_of_a_list_agree(daemon, keys):
    pixels = noise(9, 7)
    reply = daemon.process(png_file.write(pixels), f"format=npy&dtype=float32&{keys}")
    assert_close(load(reply), (unit(pixels) - [0.1, 0.2, 0.3]) / 2)


@pytest.mark.parametrize("stored", [1, 2, 3, 4])
@pytest.mark.parametrize("channels", ["gray", "rgb", "rgba"])
def test_channels_are_as_in_a_png(daemon, stored, channels):
    pixels = noise(33, 21, stored)
    picture = daemon.process(png_file.write(pixels), f"op=blur:1&channels={channels}").pixels()
    assert_same(tensor(daemon, pixels, "blur:1", channels=channels), picture)


@pytest.mark.parametrize("channels, depth", LAYOUTS)
@pytest.mark.parametrize("border", BORDERS)
def test_a_last_convolve_is_signed_and_unclipped(daemon, border, channels, depth):
    pixels = opaque(noise(45, 23, channels, depth))
    for arguments in (dict(kernel=SOBEL), dict(kernel=random_kernel(4, 7), divisor=0.3),
                      dict(kernel=random_kernel(6, 2), divisor=-2, bias=40)):
        expected = reference.convolve(unit(pixels) * 255, border, **arguments) / 255
        if channels % 2 == 0:
            expected[..., -1] = 1
        assert_close(convolved(daemon, pixels, border=border, **arguments), expected)


@pytest.mark.parametrize("border", BORDERS)
def test_the_largest_kernel_may_exceed_the_image(daemon, border):
    pixels, kernel = noise(41, 5, 1, 16), random_kernel(127, 127)
    assert_close(convolved(daemon, pixels, kernel=kernel, border=border),
                 reference.correlate(unit(pixels), kernel, border))


def test_a_flipped_kernel_is_a_true_convolution(daemon):
    pixels, kernel = noise(45, 23, 1), random_kernel(6, 2)
    assert_close(convolved(daemon, pixels, kernel=kernel, flip=True)[..., 0],
                 ndimage.convolve(unit(pixels)[..., 0], kernel, mode="nearest"))


def test_an_averaging_kernel_weighs_colour_by_alpha(daemon):
    pixels, kernel = noise(40, 30, 4), np.ones((3, 3)) / 9
    colour, alpha = np.split(unit(pixels), [3], axis=2)
    coverage = reference.correlate(alpha, kernel, "nearest")
    result = convolved(daemon, pixels, kernel=kernel.tolist())
    assert_close(result[..., 3:], coverage)
    assert_within(result[..., :3] * coverage,
                  reference.correlate(colour * alpha, kernel, "nearest"), 1 / 65535)


def test_a_detector_leaves_alpha_alone(daemon):
    pixels = noise(40, 30, 2)
    assert_close(convolved(daemon, pixels, kernel=SOBEL)[..., 1], unit(pixels)[..., 1])


@pytest.mark.parametrize("kernel", [SOBEL, [[1, 2, 1]]])
def test_a_convolved_gray_may_gain_channels(daemon, kernel):
    pixels = noise(40, 30, 1)
    gray = reference.correlate(unit(pixels), kernel, "nearest")
    assert_close(convolved(daemon, pixels, "rgba", kernel=kernel),
                 np.dstack([gray, gray, gray, np.ones_like(gray)]))


def test_gray_is_not_rounded_to_levels_before_the_kernel(daemon):
    pixels = noise(40, 30)
    luma = unit(pixels) @ [[0.299], [0.587], [0.114]]
    assert_within(convolved(daemon, pixels, "gray", kernel=SOBEL),
                  reference.correlate(luma, SOBEL, "nearest"), 2e-4)


def test_a_convolve_is_clipped_only_for_integers(daemon):
    pixels, sobel = noise(40, 30), dict(op="convolve", kernel=SOBEL)
    clipped = daemon.filter(pixels, sobel)
    assert_same(tensor(daemon, pixels, sobel), clipped)
    assert_close(tensor(daemon, pixels, sobel, "flip", dtype="float32"),
                 reference.correlate(unit(pixels), SOBEL, "nearest")[:, ::-1])


@pytest.mark.parametrize("channels, depth", [(1, 8), (2, 16), (3, 8), (4, 8)])
@pytest.mark.parametrize("operations, keys", [
    ([], dict(dtype="uint16")),
    (["trim", "resize:300"], dict(dtype="float16", layout="chw", mean=0.4, std=0.23)),
    ([dict(op="convolve", kernel=SOBEL)], dict(dtype="float16", channels="rgba")),
    ([dict(op="convolve", kernel=random_kernel(5, 8), border="constant")],
     dict(dtype="float32", layout="chw", mean=0.4, std=0.23))])
def test_bytes_are_the_same_everywhere(daemon, slicing_daemon, cpu_daemon, operations, keys,
                                       channels, depth):
    pixels = noise(1061, 77, channels, depth)
    whole, sliced, on_cpu = (request(each, pixels, *operations, **keys).content()
                             for each in (daemon, slicing_daemon, cpu_daemon))
    assert whole == sliced == on_cpu


@pytest.mark.parametrize("query, cause", [
    ("dtype=uint8", "dtype .* format=npy"),
    ("format=png&layout=chw", "layout .* format=npy"),
    ("format=auto&mean=1", "mean .* format=npy"),
    ("format=npy&mean=0.5", "mean .* dtype=float32"),
    ("format=npy&dtype=uint16&std=2", "std .* dtype=float32"),
    ("format=npy&dtype=float32&std=1,0,1", "std must not be 0"),
    ("format=npy&dtype=float32&mean=1,2,3&mean=4,5", "mean has more than 4"),
    ("format=npy&dtype=float32&mean=1,,2", "mean must be"),
    ("format=npy&dtype=float32&mean=nan", "mean must be"),
    ("format=npy&dtype=float32&mean=", "mean is empty"),
    ("format=npy&dtype=float64", "dtype must be")])
def test_wrong_keys_are_refused(daemon, query, cause):
    daemon.process(png_file.write(noise(4, 4)), query).assert_problem(400, "bad_pipeline", cause)


@pytest.mark.parametrize("mean", [[], [[1]], ["1"], [1] * 5, True])
def test_wrong_json_lists_are_refused(daemon, mean):
    reply = request(daemon, noise(4, 4), dtype="float32", mean=mean)
    reply.assert_problem(400, "bad_pipeline", "^mean ")


def test_a_count_must_fit_the_channels(daemon):
    reply = request(daemon, noise(4, 4, 4), dtype="float32", std=STD[:3])
    reply.assert_problem(422, "unencodable", "std has 3 values", "4 channels")


def test_a_tensor_too_large_for_memory_is_refused_from_the_header(daemon):
    reply = request(daemon, noise(4, 4, 4), "resize:10000", dtype="float32")
    reply.assert_problem(413, "image_too_large", "host-memory")
