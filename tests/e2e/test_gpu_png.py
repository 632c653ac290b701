"""The GPU's PNG files are valid, small enough, and of the CPU back end's pixels."""

import shutil
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageDraw

import png_file
from harness import Daemon
from images import LAYOUTS, assert_same, corpus, decode, encode, noise, scene

pytestmark = pytest.mark.gpu

# Times the size of what libpng writes by default.
PHOTOGRAPH_BAR, GRAPHICS_BAR = 1.15, 1.5


def assert_valid(file):
    offset = len(png_file.SIGNATURE)
    while offset < len(file):
        end = offset + 12 + int.from_bytes(file[offset:offset + 4], "big")
        assert zlib.crc32(file[offset + 4:end - 4]) == int.from_bytes(file[end - 4:end], "big")
        offset = end
    assert offset == len(file)
    zlib.decompress(png_file.chunks(file)[b"IDAT"])
    if shutil.which("pngcheck"):
        subprocess.run(["pngcheck", "-q"], input=file, check=True)


def convert(daemon, pixels, place, query=""):
    """Returns the file, once it has been checked. A place of None may be either."""
    reply = daemon.process(png_file.write(pixels), query)
    assert_valid(reply.content())
    assert_same(reply.pixels(), pixels)
    assert place in (None, reply.places()["encode"])
    return reply.content()


def screenshot():
    random = np.random.default_rng(0)
    words = ["".join(map(chr, random.integers(97, 123, 2 + index % 8))) for index in range(300)]
    image = Image.new("RGB", (1280, 720), "white")
    for y in range(0, image.height, 14):
        ImageDraw.Draw(image).text((8, y), " ".join(random.choice(words, 30)), fill="navy")
    return np.asarray(image)


def chart():
    image = Image.new("RGB", (1280, 720), "white")
    for x in range(0, image.width, 40):
        ImageDraw.Draw(image).rectangle((x, x * 37 % 600, x + 30, 700), (x % 255, 90, 200))
    return np.asarray(image)


def gradient():
    y, x = np.mgrid[:720, :1280]
    return np.dstack([x // 6, y // 3, (x + y) // 8]).astype(np.uint8)


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_every_layout_is_written_on_the_gpu(daemon, channels, depth):
    for width, height in [(331, 207), (1, 65535), (65535, 2)]:
        convert(daemon, noise(width, height, channels, depth), "gpu")


def test_pixels_are_those_of_the_cpu(daemon, cpu_daemon):
    file, query = encode(scene(900, 600)), "op=blur:1&format=png"
    reply = daemon.process(file, query)
    assert set(reply.places().values()) == {"gpu"}
    assert_same(reply.pixels(), cpu_daemon.process(file, query).pixels())


def test_sliced_and_batched_files_equal_lone_ones(daemon, slicing_daemon):
    pictures = [scene(300 + 41 * seed, 200, seed) for seed in range(12)]
    alone = [convert(daemon, pixels, "gpu") for pixels in pictures]
    for server in (daemon, slicing_daemon):
        with ThreadPoolExecutor(len(pictures)) as pool:
            together = list(pool.map(convert, [server] * 12, pictures, ["gpu"] * 12))
        equal = together == alone
        assert equal


@pytest.mark.parametrize("path", corpus("photos/*"))
def test_photograph_is_small_enough(daemon, path):
    whole = decode(path.read_bytes())
    top, left = max(whole.shape[0] - 1080, 0) // 2, max(whole.shape[1] - 1920, 0) // 2
    pixels = whole[top:top + 1080, left:left + 1920]
    assert len(convert(daemon, pixels, "gpu")) <= PHOTOGRAPH_BAR * len(encode(pixels, "PNG"))


@pytest.mark.parametrize("draw", [screenshot, chart, gradient])
def test_graphics_are_small_enough(daemon, draw):
    pixels = draw()
    assert len(convert(daemon, pixels, None)) <= GRAPHICS_BAR * len(encode(pixels, "PNG"))


def test_flat_graphics_go_to_the_cpu_and_are_counted(daemon):
    before = daemon.status()["encoder_fallbacks"]
    convert(daemon, chart(), "cpu")
    assert daemon.status()["encoder_fallbacks"] == before + 1


@pytest.mark.parametrize("side, query", [(1, ""), (300, "effort=2"), (300, "progressive=true")])
def test_what_is_planned_for_the_cpu_is_no_fallback(daemon, side, query):
    before = daemon.status()["encoder_fallbacks"]
    convert(daemon, noise(side, side), "cpu", query)
    assert daemon.status()["encoder_fallbacks"] == before


def test_filters_stay_on_the_gpu_when_only_the_encoder_does_not_fit():
    pixels = noise(4000, 4000, 1)
    with Daemon("--device-memory", "80M") as daemon:
        reply = daemon.process(png_file.write(pixels), "op=invert")
        assert reply.places()["encode"] == "cpu"
        assert daemon.status()["encoder_fallbacks"] == 1
    assert_same(reply.pixels(), 255 - pixels)
