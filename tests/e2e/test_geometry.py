"""crop, flip, pad, rotate, pixelate and EXIF orientation."""

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy import ndimage

import png_file
from images import (LAYOUTS, assert_same, assert_within, corpus, decode, encode, noise, opaque,
                    oriented, scene)

pytestmark = pytest.mark.arithmetic

PIXELS = noise(41, 30)
MOVES = {
    "flip": lambda pixels: pixels[:, ::-1],
    "flip:vertical": lambda pixels: pixels[::-1],
    "flip:both": lambda pixels: pixels[::-1, ::-1],
    "rotate:90": lambda pixels: np.rot90(pixels, -1),
    "rotate:180": lambda pixels: np.rot90(pixels, 2),
    "rotate:270:ff0000": np.rot90,
    "rotate:-90": np.rot90,
    "crop:999:999:3:2": lambda pixels: pixels[2:, 3:],
    "pad:1:2:3:4:444": lambda pixels: padded(pixels, 1, 2, 3, 4, 0x44),
    "pad:2:3:background=ccc": lambda pixels: padded(pixels, 2, 3, 2, 3, 0xcc),
}


def padded(pixels, top, right, bottom, left, grey):
    height, width, channels = pixels.shape
    level = np.iinfo(pixels.dtype).max // 255
    frame = (top + height + bottom, left + width + right, channels)
    result = opaque(np.full(frame, grey * level, pixels.dtype))
    result[top:top + height, left:left + width] = pixels
    return result


def premultiplied(pixels):
    result = pixels.astype(np.float64)
    if pixels.shape[2] in (2, 4):
        result[..., :-1] *= result[..., -1:] / np.iinfo(pixels.dtype).max
    return result


def assert_averaged(actual, expected):
    """`expected` is premultiplied. With alpha, the ways there and back add a rounding each."""
    assert_within(premultiplied(actual), expected, 2 if actual.shape[2] in (2, 4) else 1)


def turned(samples, degrees, background):
    height, width, _ = samples.shape
    frame = Image.new("1", (width, height)).rotate(-degrees, expand=True).size[::-1]
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = np.array([[cosine, -sine], [sine, cosine]])
    offset = (np.array([height, width]) - 1 - matrix @ (np.array(frame) - 1)) / 2
    return np.dstack([
        ndimage.affine_transform(plane, matrix, offset, frame, np.float64, order=1,
                                 mode="grid-constant", cval=level)
        for plane, level in zip(np.moveaxis(samples, 2, 0), background, strict=True)])


def block_means(samples, size):
    for axis in (0, 1):
        starts = np.arange(0, samples.shape[axis], size)
        counts = np.diff(starts, append=samples.shape[axis])
        means = np.add.reduceat(samples, starts, axis) / np.expand_dims(counts, (1 - axis, 2))
        samples = np.repeat(means, counts, axis)
    return samples


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_moves_keep_every_sample(daemon, channels, depth):
    pixels = noise(150, 67, channels, depth)
    for operation, move in MOVES.items():
        assert_same(daemon.filter(pixels, operation), move(pixels))


def test_moves_compose(daemon):
    random = np.random.default_rng(0)
    for _ in range(40):
        operations = [str(name) for name in random.choice(list(MOVES), 5)]
        expected = PIXELS
        for operation in operations:
            expected = MOVES[operation](expected)
        assert_same(daemon.filter(PIXELS, *operations), expected)


@pytest.mark.parametrize("arguments, left, top, width, height", [
    ("10:8", 15, 11, 10, 8),
    ("10:8:3:4", 3, 4, 10, 8),
    ("10:8:0:0", 0, 0, 10, 8),
    ("10:8:3", 3, 0, 10, 8),
    ("10", 15, 0, 10, 30),
    (":8", 0, 11, 41, 8),
    ("10:8:gravity=north", 15, 0, 10, 8),
    ("10:8:gravity=northeast", 31, 0, 10, 8),
    ("10:8:gravity=east", 31, 11, 10, 8),
    ("10:8:gravity=southeast", 31, 22, 10, 8),
    ("10:8:gravity=south", 15, 22, 10, 8),
    ("10:8:gravity=southwest", 0, 22, 10, 8),
    ("10:8:gravity=west", 0, 11, 10, 8),
    ("10:8:gravity=northwest", 0, 0, 10, 8),
    ("10:8:3:4:southeast", 28, 18, 10, 8),
    ("10:8:3:4:center", 18, 15, 10, 8),
    ("100:8", 0, 11, 41, 8),
    ("10:8:40:29", 40, 29, 1, 1),
    ("10:8:35:0:northeast", 0, 0, 6, 8),
])
def test_crop_keeps_its_window(daemon, arguments, left, top, width, height):
    assert_same(daemon.filter(PIXELS, f"crop:{arguments}"),
                PIXELS[top:top + height, left:left + width])


@pytest.mark.parametrize("arguments, margins", [
    ("5", (5, 5, 5, 5)),
    ("5:7", (5, 7, 5, 7)),
    ("5:7:0", (5, 7, 0, 7)),
    ("5:7:9:0", (5, 7, 9, 0)),
    ("5::9", (5, 5, 9, 5)),
    ("top=3", (3, 3, 3, 3)),
    ("3:0:0:0", (3, 0, 0, 0)),
    ("left=3", (0, 0, 0, 3)),
    ("0", (0, 0, 0, 0)),
])
def test_pad_fills_in_missing_sides_as_css_does(daemon, arguments, margins):
    assert_same(daemon.filter(PIXELS, f"pad:{arguments}"), padded(PIXELS, *margins, 255))


def test_pad_does_not_bring_back_what_crop_cut(daemon):
    assert_same(daemon.filter(PIXELS, "crop:10:8:3:4", "pad:2"),
                padded(PIXELS[4:12, 3:13], 2, 2, 2, 2, 255))


@pytest.mark.parametrize("operation", ["pad:9", "rotate:45"])
@pytest.mark.parametrize("channels, background, corner", [
    (1, "", [0x33]),
    (2, "", [0, 0]),
    (4, "", [0, 0, 0, 0]),
    (1, ":background=f00", [255, 0, 0]),
    (2, ":background=f00", [255, 0, 0, 255]),
    (1, ":background=7778", [0x77, 0x88]),
    (3, ":background=10203040", [0x10, 0x20, 0x30, 0x40]),
])
def test_a_background_gets_the_channels_it_needs(daemon, operation, channels, background, corner):
    file = png_file.write(opaque(np.full((21, 21, channels), 90, np.uint8)))
    result = daemon.process(file, f"op={operation}{background}&background=333").pixels()
    assert result[0, 0].tolist() == corner
    assert_same(result[15:16, 15:16], opaque(np.full((1, 1, len(corner)), 90, np.uint8)))


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_rotate_matches_scipy(daemon, channels, depth):
    top = 2 ** depth - 1
    background = [0] * channels if channels in (2, 4) else [top] * channels
    for width, height, degrees in [(150, 67, 30), (90, 131, -135), (70, 70, 269.9), (1, 1, 45),
                                   (1, 80, 12.5), (80, 1, 100)]:
        pixels = noise(width, height, channels, depth)
        assert_averaged(daemon.filter(pixels, f"rotate:{degrees}"),
                        turned(premultiplied(pixels), degrees, background))


def test_rotate_turns_and_frames_as_pillow_does(daemon):
    random = np.random.default_rng(0)
    for degrees in [30, 45, 60, 1e-9, 359.999, *random.uniform(-360, 360, 25)]:
        image = Image.fromarray(scene(*random.integers(8, 60, 2)))
        expected = np.asarray(image.rotate(-degrees, Image.Resampling.BILINEAR, expand=True))
        inside = np.asarray(Image.new("1", image.size, 1).rotate(-degrees, expand=True))
        inside = ndimage.binary_erosion(inside, np.ones((5, 5)))
        result = daemon.filter(np.asarray(image), f"rotate:{degrees}")
        assert result.shape == expected.shape
        assert_within(result[inside], expected[inside], 1)


@pytest.mark.parametrize("width, height, degrees", [(65533, 2, 0.003), (2, 65533, -90.002)])
def test_rotate_stays_precise_along_the_longest_side(daemon, width, height, degrees):
    pixels = noise(width, height, 1, 16) // 32768 * 65535
    assert_within(daemon.filter(pixels, f"rotate:{degrees}:000"), turned(pixels, degrees, [0]), 1)


@pytest.mark.parametrize("operation", ["rotate:17", "pixelate:5"])
def test_hidden_colour_does_not_bleed(daemon, operation):
    pixels = np.full((40, 40, 4), [255, 0, 0, 0], np.uint8)
    pixels[12:29, 12:29] = 255
    result = daemon.filter(pixels, operation)
    assert np.any((result[..., 3] > 0) & (result[..., 3] < 255))
    assert np.all(result[result[..., 3] > 0, :3] == 255)


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_pixelate_gives_the_mean_of_each_block(daemon, channels, depth):
    for width, height, size in [(150, 67, 2), (150, 67, 7), (64, 48, 16), (65, 49, 16), (9, 70, 20),
                                (41, 30, 65535), (1, 50, 3), (50, 1, 3), (41, 30, 1)]:
        pixels = noise(width, height, channels, depth)
        assert_averaged(daemon.filter(pixels, f"pixelate:{size}"),
                        block_means(premultiplied(pixels), size))


@pytest.mark.parametrize("size", [3, 8184, 65028])
def test_pixelate_stays_precise_along_the_longest_side(daemon, size):
    pixels = noise(65535, 1, 1) | 0xf0
    for strip in (pixels, pixels.transpose(1, 0, 2)):
        assert_averaged(daemon.filter(strip, f"pixelate:{size}"),
                        block_means(premultiplied(strip), size))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_operations_see_the_upright_image(daemon, orientation):
    file = encode(scene(70, 45), exif=oriented(orientation))
    upright = decode(file)
    assert upright.shape[:2] == ((45, 70) if orientation < 5 else (70, 45))
    assert_same(daemon.process(file, "format=png").pixels(), upright)
    for operation in ("crop:20:10:3:4", "rotate:90", "resize:31", "motion:5", "rotate:10",
                      "pixelate:4", "pad:1:2:3:4"):
        assert_same(daemon.process(file, f"op={operation}&format=png").pixels(),
                    daemon.filter(upright, operation))


def test_a_result_is_not_turned_again(daemon):
    once = daemon.process(encode(scene(70, 45), exif=oriented(6)))
    assert (once.headers["Image-Width"], once.headers["Image-Height"]) == ("45", "70")
    assert decode(daemon.process(once.content()).content()).shape == (70, 45, 3)


@pytest.mark.parametrize("path", corpus("orientation/*.jpg"))
def test_orientation_corpus_comes_out_upright(daemon, path):
    upright = ImageOps.exif_transpose(Image.open(path))
    assert upright.size == (1800, 1200)
    reply = daemon.process(path.read_bytes(), "op=crop:300:200:100:50&format=png")
    assert_same(reply.pixels(), np.asarray(upright.crop((100, 50, 400, 250))))


@pytest.mark.parametrize("operation, causes", [
    ("crop", ["width"]),
    ("crop:0:5", ["width", "65535"]),
    ("crop:5:5:41:0", ["outside", "41x30", "lower x"]),
    ("crop:5:5:0:30:south", ["outside", "lower y"]),
    ("crop:5:5:gravity=centre", ["center"]),
    ("flip:diagonal", ["vertical"]),
    ("rotate", ["degrees"]),
    ("rotate:361", ["degrees", "360"]),
    ("rotate:10:red", ["background", "hex"]),
    ("pad", ["top", "pad:20"]),
    ("pad:5:-1", ["right", "0 to 65535"]),
    ("pixelate", ["size"]),
    ("pixelate:0", ["size", "1 to 65535"]),
    ("resize", ["width"]),
    ("thumbnail:65536", ["65535"]),
    ("resize:800x600", ["800x600"]),
    ("resize:5:5:stretch", ["fill"]),
])
def test_bad_geometry_is_explained(daemon, operation, causes):
    reply = daemon.process(png_file.write(PIXELS), f"op={operation}")
    reply.assert_problem(400, "bad_pipeline", *causes)


@pytest.mark.parametrize("operation, cause", [
    ("pad:0:20000", "80000x1"),
    ("pad:9000", "max-pixels"),
    ("rotate:45", "max-pixels"),
])
def test_a_frame_past_the_limits_is_refused(daemon, operation, cause):
    reply = daemon.process(png_file.write(noise(40000, 1, 1)), f"op={operation}")
    reply.assert_problem(413, "image_too_large", cause)


@pytest.mark.parametrize("point, left, top", [
    ("0.25,0.5", 15, 25), ("0, 0", 0, 0), ("1,0.95", 80, 50), ([0.7, 0.25], 60, 10)])
def test_a_window_is_centred_on_a_focal_point_as_far_as_the_edges_allow(daemon, point, left, top):
    def place(name, width, height, **arguments):
        return daemon.filter(pixels, {"op": name, "width": width, "height": height,
                                      "gravity": point} | arguments)

    pixels = noise(100, 60)
    assert_same(place("crop", 20, 10), pixels[top:top + 10, left:left + 20])
    assert_same(place("resize", 20, 60, fit="cover"), pixels[:, left:left + 20])
    assert_same(place("thumbnail", 100, 10, fit="cover"), pixels[top:top + 10])


@pytest.mark.parametrize("point", ["30,20", "0.5", "0.5,0.5,0.5", "-0.1,0", "nan,0", [0.5, "a"]])
def test_a_focal_point_is_two_fractions(daemon, point):
    call = {"op": "crop", "width": 9, "gravity": point}
    daemon.process(png_file.write(noise(20, 20)), {"ops": [call]}).assert_problem(
        400, "bad_pipeline", "a focal point such as 0.5,0.25")
