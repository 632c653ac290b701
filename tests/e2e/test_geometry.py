"""crop, flip, rotate and EXIF orientation."""

import numpy as np
import pytest
from PIL import Image, ImageOps

import png_file
from images import LAYOUTS, assert_same, corpus, decode, encode, noise, oriented, scene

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
}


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


@pytest.mark.parametrize("orientation", range(1, 9))
def test_operations_see_the_upright_image(daemon, orientation):
    file = encode(scene(70, 45), exif=oriented(orientation))
    upright = decode(file)
    assert upright.shape[:2] == ((45, 70) if orientation < 5 else (70, 45))
    assert_same(daemon.process(file, "format=png").pixels(), upright)
    for operation in ("crop:20:10:3:4", "rotate:90", "resize:31", "motion:5"):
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
    ("resize", ["width"]),
    ("thumbnail:65536", ["65535"]),
    ("resize:800x600", ["800x600"]),
    ("resize:5:5:stretch", ["fill"]),
])
def test_bad_geometry_is_explained(daemon, operation, causes):
    reply = daemon.process(png_file.write(PIXELS), f"op={operation}")
    reply.assert_problem(400, "bad_pipeline", *causes)


@pytest.mark.parametrize("operation, cause", [
    ("rotate:45", "multiple of 90"),
    ("crop:5:5:gravity=smart", "smart"),
    ("thumbnail:5:5:cover:gravity=smart", "smart"),
    ("resize:5:linear=true", "linear"),
])
def test_what_this_version_lacks_is_a_501(daemon, operation, cause):
    reply = daemon.process(png_file.write(PIXELS), f"op={operation}")
    reply.assert_problem(501, "not_implemented", cause)
