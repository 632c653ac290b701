"""JPEG XL in and out, against libjxl's own tools."""

import io

import numpy as np
import pytest
from PIL import Image

import png_file
from harness import Daemon
from icc_file import SRGB, power, with_curve
from images import LAYOUTS, assert_same, assert_within, decode, encode, noise, oriented, scene
from jxl_file import jxl, shown

PIXELS = scene(96, 64)
PNG = png_file.write(PIXELS)
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/">a caption</x:xmpmeta>'


def info(daemon, file):
    return daemon.request("POST", "/v1/info", file).json()


def mean_error(actual, expected):
    return np.abs(actual.astype(float) - expected).mean()


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_every_layout_is_read_and_written_exactly(daemon, channels, depth):
    pixels = noise(41, 33, channels, depth)
    reply = daemon.process(png_file.write(pixels), "format=jxl&lossless=true")
    assert reply.headers["Content-Type"] == "image/jxl"
    assert_same(shown(reply.content()), pixels)
    assert_same(daemon.process(reply.content(), "format=png").pixels(), pixels)


@pytest.mark.parametrize("channels, depth", LAYOUTS)
def test_a_lossy_result_keeps_its_layout_and_its_alpha(daemon, channels, depth):
    pixels = noise(41, 33, channels, depth)
    reply = daemon.process(png_file.write(pixels), "format=jxl")
    result = shown(reply.content())
    assert (result.shape, result.dtype) == (pixels.shape, pixels.dtype)
    if channels % 2 == 0:
        assert_within(result[..., -1], pixels[..., -1], 2)


@pytest.mark.parametrize("flags", ["-d 0", "-d 1", "-d 1 -p", "-d 1 -m 1"])
def test_a_file_is_read_as_by_djxl(daemon, flags):
    file = jxl(flags, PNG)
    assert_within(daemon.process(file, "format=png").pixels(), shown(file), 1)


def test_quality_buys_likeness_with_bytes(daemon):
    files = [daemon.process(PNG, f"format=jxl&quality=1&jxl.quality={quality}").content()
             for quality in (10, 60, 95)]
    errors = [mean_error(shown(file), PIXELS) for file in files]
    assert len(files[0]) < len(files[1]) < len(files[2])
    assert errors[0] > errors[1] > errors[2] and errors[2] < 3
    limit = len(files[1])
    assert len(daemon.process(PNG, f"format=jxl&max_bytes={limit}").content()) <= limit


def test_more_effort_gives_a_smaller_file(daemon):
    quick, thorough = (daemon.process(PNG, f"format=jxl&jxl.lossless=true&jxl.effort={effort}")
                       .content() for effort in (1, 9))
    assert len(thorough) < len(quick)


def test_only_a_lossless_file_stays_lossless(daemon):
    file = jxl("-d 0", PNG)
    assert_same(shown(daemon.process(file, "op=invert").content()), 255 - PIXELS)
    assert mean_error(shown(daemon.process(file, "quality=80").content()), PIXELS) > 0
    for lossy in jxl("-d 1", PNG), jxl("", encode(PIXELS), "in.jpg"):
        assert daemon.process(lossy).content() == daemon.process(lossy, "lossless=false").content()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_picture_is_turned_upright(daemon, orientation):
    jpeg = encode(PIXELS, exif=oriented(orientation), subsampling=0)
    pixels = daemon.process(jxl("", jpeg, "in.jpg"), "format=png").pixels()
    assert mean_error(pixels, decode(jpeg)) < 1


@pytest.mark.parametrize("query", ["lossless=true", "quality=100"])
def test_a_profile_is_carried_and_applied(daemon, query):
    png = encode(PIXELS // 2 + 64, "PNG", icc_profile=with_curve(SRGB, power(1.5)))
    expected = daemon.process(png).pixels()
    assert mean_error(expected, PIXELS // 2 + 64) > 3
    file = daemon.process(png, f"format=jxl&colorspace=keep&{query}").content()
    assert mean_error(daemon.process(file, "format=png").pixels(), expected) < 1


def test_a_named_colour_space_is_converted(daemon):
    linear = jxl("-d 0 -x color_space=RGB_D65_SRG_Rel_Lin", b"P6 1 1 255\n\x80\x80\x80", "in.ppm")
    assert_within(daemon.process(linear, "format=png").pixels(), np.full((1, 1, 3), 188), 1)


def test_metadata_is_kept_on_request(daemon):
    exif = Image.Exif()
    exif[0x8298] = "somebody"
    webp = encode(PIXELS, "WEBP", exif=exif.tobytes(), xmp=XMP)
    assert b"somebody" not in daemon.process(webp, "format=jxl").content()
    file = daemon.process(webp, "format=jxl&metadata=keep").content()
    assert shown(file).shape == PIXELS.shape
    back = daemon.process(file, "format=jpeg&metadata=keep").content()
    assert Image.open(io.BytesIO(back)).getexif()[0x8298] == "somebody" and b"a caption" in back


def test_page_picks_a_frame(daemon):
    frames = [np.full((8, 8, 3), level, np.uint8) for level in (10, 100, 200)]
    gif = encode(frames[0], "GIF", save_all=True, duration=100,
                 append_images=[Image.fromarray(frame) for frame in frames[1:]])
    file = jxl("-d 0", gif, "in.gif")
    assert info(daemon, file)["frames"] == 3
    for page, frame in enumerate(frames):
        assert_same(daemon.process(file, f"page={page}&format=png&channels=rgb").pixels(), frame)


@pytest.mark.parametrize("flags", ["-d 0", "-d 1", "-d 1 --container=1"])
def test_a_cut_off_file_is_damaged(daemon, flags):
    file = jxl(flags, PNG)
    for size in 12, len(file) // 2, len(file) - 8:
        daemon.process(file[:size]).assert_problem(422, "damaged_image", "JPEG XL")


def test_sizes_are_refused_from_the_header():
    wide = jxl("-d 0", b"P5 70000 1 255\n" + bytes(70000), "in.pgm")
    with Daemon("--max-pixels=5000") as small:
        small.process(wide).assert_problem(413, "image_too_large", "70000x1")
        small.process(jxl("-d 0", PNG)[:-100]).assert_problem(413, "image_too_large", "96x64")


@pytest.mark.once
@pytest.mark.parametrize("query", ["lossless=true", "quality=100", "quality=100&effort=4"])
def test_noise_fits_in_the_memory_that_is_set_aside(daemon, query):
    png = png_file.write(noise(900, 700, 4, 16))
    file = daemon.process(png, f"format=jxl&{query}").content()
    assert daemon.process(file, "format=png").pixels().shape == (700, 900, 4)
