"""PNG in and out."""

import io
import zlib

import numpy as np
import pytest
from PIL import Image, ImageDraw

import png_file
from images import LAYOUTS, assert_same, corpus, noise, scene

IMAGE = png_file.write(noise(64, 48))
NONE, SUB, UP, AVERAGE, PAETH = FILTERS = range(5)


def filtered(pixels, filters):
    """The rows of an 8-bit image as the standard words it, taking `filters` in turn."""
    height, _, channels = pixels.shape
    rows = pixels.reshape(height, -1).astype(int)
    padded = np.pad(rows, [(1, 0), (channels, 0)])
    left, above, corner = padded[1:, :-channels], padded[:-1, channels:], padded[:-1, :-channels]
    neighbours = np.array([left, above, corner])
    paeth = np.choose(abs(left + above - corner - neighbours).argmin(axis=0), neighbours)
    kinds = np.resize(filters, (height, 1))
    predictions = np.choose(kinds, [0, left, above, (left + above) // 2, paeth])
    return np.hstack([kinds, rows - predictions]).astype(np.uint8).tobytes()


def with_chunks(file, *chunks):
    """Replaces all that lies between the first chunk and the last."""
    return file[:33] + b"".join(chunks) + file[-12:]


def idat(stream):
    return png_file.chunk(b"IDAT", stream)


def photograph():
    grain = np.random.default_rng(0).normal(0, 2, (300, 400, 3))
    return (scene(400, 300) + grain).clip(0, 255).astype(np.uint8)


def text():
    image = Image.new("RGB", (640, 300), "white")
    words = np.random.default_rng(0).choice("the quick brown fox jumps over it".split(), (20, 24))
    ImageDraw.Draw(image).multiline_text((4, 4), "\n".join(map(" ".join, words)), fill="black")
    return np.asarray(image)


def repeated_text():
    return np.tile(text(), (1, 3, 1))


def chart():
    image = Image.new("RGB", (800, 300), "white")
    draw = ImageDraw.Draw(image)
    for x in range(0, 800, 40):
        draw.rectangle((x + 5, x * 7 % 250, x + 30, 290), fill=(x % 255, 90, 200), outline="grey")
    draw.line([(x, 150 + 100 * np.sin(x / 50)) for x in range(800)], fill="red", width=2)
    return np.asarray(image)


def slanted_gradient():
    y, x = np.mgrid[:300, :800]
    return np.dstack([x * 255 // 800, y * 255 // 300, (x + y) * 255 // 1100]).astype(np.uint8)


def round_gradient():
    y, x = np.mgrid[-150:150, -400:400]
    return np.dstack([np.hypot(x, y) / scale for scale in (2, 3, 4)]).astype(np.uint8)


@pytest.mark.parametrize("options", ["", "effort=9", "progressive=true"])
def test_every_layout_survives(daemon, options):
    for channels, depth in LAYOUTS:
        pixels = noise(33, 17, channels, depth)
        reply = daemon.process(png_file.write(pixels), options)
        assert reply.headers["Content-Type"] == "image/png"
        assert_same(reply.pixels(), pixels)


def test_more_effort_gives_a_smaller_file(daemon):
    image = png_file.write(scene(200, 150) // 16)
    quick, thorough = (daemon.process(image, f"effort={effort}").content() for effort in (1, 9))
    assert len(thorough) < len(quick)


@pytest.mark.parametrize("path", corpus("pngsuite/[!x]*.png"))
def test_valid_pngsuite_file_decodes(daemon, path):
    file = path.read_bytes()
    assert_same(daemon.process(file, "colorspace=keep").pixels(), png_file.read(file))


@pytest.mark.parametrize("path", corpus("pngsuite/x*.png"))
def test_invalid_pngsuite_file_is_refused(daemon, path):
    reply = daemon.process(path.read_bytes())
    if path.name == "xcsn0g01.png":  # Only its chunk's checksum is wrong.
        assert_same(reply.pixels(), png_file.read(path.with_name("basn0g01.png").read_bytes()))
    elif path.read_bytes().startswith(png_file.SIGNATURE):
        reply.assert_problem(422, "damaged_image", "PNG")
    else:
        assert reply.status in (415, 422), reply


@pytest.mark.parametrize("size", [8, 20, 33, 50, len(IMAGE) * 6 // 10])
def test_cut_off_file_is_refused(daemon, size):
    daemon.process(IMAGE[:size]).assert_problem(422, "damaged_image", "PNG")


def test_file_with_too_few_rows_is_refused(daemon):
    image = png_file.assemble(10, 10, 8, 1, bytes(11 * 6))
    daemon.process(image).assert_problem(422, "damaged_image", "PNG")


@pytest.mark.parametrize("flawed", [
    pytest.param(IMAGE + b"trailing bytes", id="trailing-bytes"),
    pytest.param(IMAGE[:-12], id="no-final-chunk"),
    pytest.param(IMAGE[:33] + png_file.chunk(b"iCCP", b"x\0\0junk") + IMAGE[33:], id="bad-profile"),
])
def test_harmless_flaw_is_accepted(daemon, flawed):
    assert_same(daemon.process(flawed).pixels(), png_file.read(IMAGE))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("filters", [*FILTERS, [NONE, UP, UP], [PAETH, SUB, AVERAGE, NONE, UP]])
def test_every_filter_is_undone(daemon, channels, filters):
    for width, height in [(1, 9), (2, 1), (3, 8), (6, 10), (7, 11), (8, 12), (43, 25), (128, 9)]:
        pixels = noise(width, height, channels)
        pixels[height // 2:] &= 0x83  # so that Paeth meets ties
        image = png_file.assemble(width, height, 8, channels, filtered(pixels, filters))
        assert_same(daemon.process(image).pixels(), pixels)


@pytest.mark.parametrize("piece", [1, 7, 4096])
@pytest.mark.parametrize("shift", [0, 6], ids=["larger-than-pixels", "smaller-than-pixels"])
def test_picture_data_may_be_split_anywhere(daemon, piece, shift):
    pixels = np.random.default_rng(0).integers(0, 256, (40, 32, 4), np.uint8) >> shift
    stream = zlib.compress(filtered(pixels, FILTERS))
    pieces = [idat(stream[start:start + piece]) for start in range(0, len(stream), piece)]
    image = with_chunks(png_file.write(pixels), idat(b""), *pieces, idat(b""))
    assert_same(daemon.process(image).pixels(), pixels)


def test_flawed_picture_data_is_refused(daemon):
    stream = png_file.chunks(IMAGE)[b"IDAT"]
    start, end = idat(stream[:100]), idat(stream[100:])
    for image in [
        with_chunks(IMAGE, idat(stream)[:-8] + bytes(8)),
        with_chunks(IMAGE, start[:-8] + bytes(8), end),
        with_chunks(IMAGE, start, png_file.chunk(b"tEXt", b"a\0b"), end),
        png_file.assemble(2, 2, 8, 1, bytes([NONE, 1, 2, PAETH + 1, 3, 4])),
    ]:
        daemon.process(image).assert_problem(422, "damaged_image", "PNG")


def test_surplus_rows_are_ignored(daemon):
    pixels = noise(10, 10)
    image = png_file.assemble(10, 8, 8, 3, filtered(pixels, FILTERS))
    assert_same(daemon.process(image).pixels(), pixels[:8])


@pytest.mark.parametrize("effort", range(1, 10))
def test_zlib_accepts_every_effort(daemon, effort):
    pixels = np.vstack([scene(67, 40), noise(67, 40)])
    reply = daemon.process(png_file.write(pixels), f"effort={effort}")
    rows = zlib.decompress(png_file.chunks(reply.content())[b"IDAT"])
    assert rows == filtered(pixels, list(rows[::67 * 3 + 1]))


@pytest.mark.parametrize("draw, bar", [
    (photograph, 1.15), (text, 1.5), (repeated_text, 1.5), (chart, 1.5),
    (slanted_gradient, 1.5), (round_gradient, 1.5),
])
def test_least_effort_stays_near_the_usual_size(daemon, draw, bar):
    pixels, usual = draw(), io.BytesIO()
    Image.fromarray(pixels).save(usual, "PNG")
    reply = daemon.process(usual.getvalue(), "effort=1")
    assert_same(reply.pixels(), pixels)
    assert len(reply.content()) <= bar * len(usual.getvalue())


@pytest.mark.parametrize("count, status", [(1000, 200), (1 << 17, 413)])
def test_chunks_are_limited(daemon, count, status):
    file, after_header = png_file.write(noise(8, 8)), 33
    padded = file[:after_header] + png_file.chunk(b"fiLl", b"") * count + file[after_header:]
    assert daemon.process(padded, "format=png").status == status
