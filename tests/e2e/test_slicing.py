"""A job cut into many launches gives the pixels of the whole."""

import numpy as np
import pytest

import png_file
import reference
from harness import Daemon
from images import assert_same, assert_within, encode, noise, scene
from reference import random_kernel

pytestmark = pytest.mark.arithmetic

OPERATIONS = {
    "blur": dict(op="blur", sigma=3, border="wrap"),
    "wide-blur": dict(op="blur", sigma=40, border="mirror"),
    "box": dict(op="box", radius=90, border="constant"),
    "sharpen": dict(op="sharpen", sigma=2, amount=3),
    "convolve": dict(op="convolve", kernel=random_kernel(13, 15), border="reflect"),
    "edges": dict(op="edges"),
    "grayscale": dict(op="grayscale"),
    "shrink": dict(op="resize", width=100, height=100, fit="cover"),
    "enlarge": dict(op="resize", width=700, height=500, fit="contain"),
    "rotate": dict(op="rotate", degrees=90),
}


def filter_and_count_launches(daemon, pixels, operation):
    before = daemon.status()["launches"]
    return daemon.filter(pixels, operation), daemon.status()["launches"] - before


@pytest.mark.parametrize("channels, depth", [(3, 8), (2, 16)])
@pytest.mark.parametrize("name", OPERATIONS)
def test_sliced_equals_whole(daemon, slicing_daemon, name, channels, depth):
    pixels = noise(531, 277, channels, depth)
    assert_same(slicing_daemon.filter(pixels, OPERATIONS[name]),
                daemon.filter(pixels, OPERATIONS[name]))


@pytest.mark.parametrize("query", ["op=blur:1", "op=thumbnail:100&optimize=true"])
def test_sliced_jpeg_equals_whole(daemon, slicing_daemon, query):
    file = encode(scene(1000, 700), quality=95)
    sliced, whole = slicing_daemon.process(file, query), daemon.process(file, query)
    assert set(sliced.places().values()) == {daemon.place}
    assert sliced.content() == whole.content()


def test_smaller_budget_gives_more_launches(daemon, slicing_daemon):
    side = 127 if daemon.backend == "cuda" else 9
    job = noise(1500, 1000, 1), dict(op="convolve", kernel=random_kernel(side, side))
    whole, few = filter_and_count_launches(daemon, *job)
    sliced, many = filter_and_count_launches(slicing_daemon, *job)
    assert many > few
    assert_same(sliced, whole)


@pytest.mark.gpu
def test_100_megapixels_under_the_largest_kernel():
    """The image repeats one tile and the border wraps, so one tile's reference serves them all."""
    tile = noise(250, 200, 1)
    operation = dict(op="convolve", kernel=random_kernel(127, 127), border="wrap",
                     divisor=0.2, bias=-500)
    with Daemon("--max-launch-ms", "2", "--host-memory", "4G", "--device-memory", "2G") as daemon:
        reply = daemon.process(png_file.write(np.tile(tile, (50, 40, 1))), {"ops": [operation]})
        assert daemon.status()["launches"] >= 5
    tiles = reply.pixels().reshape(50, 200, 40, 250, 1).swapaxes(1, 2)
    assert_within(tiles[0, 0], reference.apply(tile, **operation), 1)
    assert (tiles == tiles[0, 0]).all()
