"""GIF in, and still GIF out."""

import io
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cases import assert_case
from harness import Daemon
from images import assert_same, corpus, encode, noise

PALETTE = noise(128, 1)[0]
INDICES = noise(21, 19, 1)[..., 0] >> 1
KEEP, ERASE, RESTORE = 1, 2, 3
# With 7-bit indices and frequent clearing, every LZW code is one byte.
CLEAR, END, PALETTE_FLAGS = b"\x80", b"\x81", 0x86


def frame(indices, left=0, top=0, transparent=None, disposal=KEEP, palette=None, interlaced=False):
    height, width = indices.shape
    if interlaced:
        indices = np.vstack([indices[0::8], indices[4::8], indices[2::4], indices[1::2]])
    control = struct.pack("<3sBHBx", b"!\xf9\x04", disposal << 2 | (transparent is not None), 0,
                          transparent or 0)
    flags = 0x40 * interlaced | (0 if palette is None else PALETTE_FLAGS)
    descriptor = struct.pack("<c4HB", b",", left, top, width, height, flags)
    blocks = [CLEAR + row.tobytes() for row in indices] + [END, b""]
    return (control + descriptor + (b"" if palette is None else palette.tobytes()) + b"\x07"
            + b"".join(bytes([len(block)]) + block for block in blocks))


def gif(*frames, size=INDICES.shape[::-1]):
    screen = struct.pack("<6sHHBxx", b"GIF89a", *size, PALETTE_FLAGS)
    return screen + PALETTE.tobytes() + b"".join(frames) + b";"


def with_alpha(pixels):
    return pixels if pixels.shape[2] == 4 else np.insert(pixels, 3, 255, axis=2)


def assert_looks_as_in_pillow(daemon, file):
    image = Image.open(io.BytesIO(file))
    assert daemon.request("POST", "/v1/info", file).json()["frames"] == image.n_frames
    for page in range(image.n_frames):
        image.seek(page)
        expected = np.asarray(image.convert("RGBA"))
        pixels = with_alpha(daemon.process(file, f"page={page}").pixels())
        assert_same(pixels, expected * (expected[..., 3:] > 0))


@pytest.mark.parametrize("path", corpus("gif/*.gif"))
def test_corpus_file_looks_as_in_pillow(daemon, path):
    assert_looks_as_in_pillow(daemon, path.read_bytes())


@pytest.mark.parametrize("options", [{"interlace": False}, {"transparency": 3}])
def test_generated_file_looks_as_in_pillow(daemon, options):
    assert_looks_as_in_pillow(daemon, encode(noise(150, 101), "GIF", **options))


@pytest.mark.parametrize("height", [1, 2, 5, 19])
def test_interlaced_frame_with_its_own_palette(daemon, height):
    file = gif(frame(INDICES[:height], palette=PALETTE[::-1], interlaced=True), size=(21, height))
    assert_same(daemon.process(file).pixels(), PALETTE[::-1][INDICES[:height]])


def test_canvas_around_the_first_frame_is_transparent(daemon):
    file = gif(frame(INDICES, 3, 2), frame(INDICES), size=(30, 25))
    expected = np.pad(with_alpha(PALETTE[INDICES]), [(2, 4), (3, 6), (0, 0)])
    assert_same(daemon.process(file, "page=0").pixels(), expected)


@pytest.mark.parametrize("disposal", [KEEP, ERASE, RESTORE])
def test_later_frame_shows_what_disposal_leaves(daemon, disposal):
    patch = np.full((9, 9), 7, np.uint8)
    file = gif(frame(INDICES), frame(patch, 15, 14, disposal=disposal),
               frame(patch, 40, 40), frame(np.uint8([[5, 6]]), transparent=6))
    expected = with_alpha(PALETTE[INDICES]) if disposal == ERASE else PALETTE[INDICES]
    if disposal != RESTORE:
        expected[14:, 15:] = PALETTE[7] if disposal == KEEP else 0
    expected[0, 0, :3] = PALETTE[5]
    assert_same(daemon.process(file, "page=3").pixels(), expected)
    assert daemon.process(file, "page=4").status == 422


@pytest.mark.parametrize("flawed", [
    pytest.param(gif(frame(INDICES)) + b"trailing, bytes", id="trailing-bytes"),
    pytest.param(gif(frame(INDICES))[:-2], id="no-terminators"),
    pytest.param(gif(b"\0\0", frame(INDICES)), id="padding"),
    pytest.param(gif(frame(INDICES), size=(0, 0)), id="no-screen-size"),
])
def test_harmless_flaw_is_accepted(daemon, flawed):
    assert_same(daemon.process(flawed).pixels(), PALETTE[INDICES])


@pytest.mark.parametrize("size", [6, 13, 200, 410, 416, 600, -6, -27])
def test_cut_off_file_is_refused(daemon, size):
    daemon.process(gif(frame(INDICES))[:size]).assert_problem(422, "damaged_image", "GIF")


def test_cut_off_file_gives_what_it_holds_on_request(daemon):
    file = gif(frame(INDICES), frame(INDICES[::-1]))[:-3 - 9 * 23]
    daemon.process(file).assert_problem(422, "damaged_image", "GIF")
    assert_same(daemon.process(file, "page=0").pixels(), PALETTE[INDICES])
    last = Image.open(io.BytesIO(daemon.process(file, "partial=true").content()))
    last.seek(1)
    assert_same(np.asarray(last.convert("RGB")), PALETTE[np.vstack([INDICES[:8:-1], INDICES[10:]])])


def test_transparent_index_that_the_first_frame_does_not_use_is_no_alpha(daemon):
    file = gif(frame(INDICES % 100, transparent=120), frame(INDICES, transparent=120))
    assert not daemon.request("POST", "/v1/info", file).json()["alpha"]
    assert np.load(io.BytesIO(daemon.process(file, "format=npy").content())).shape == (2, 19, 21, 3)


def test_spacer_without_data_is_transparent(daemon):
    spacer = b"GIF89a\1\0\1\0\0\0\0!\xf9\4\1\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\0;"
    assert_same(daemon.process(spacer).pixels(), np.zeros((1, 1, 4), np.uint8))
    assert_case(daemon, "gif-empty-spacer.gif")


def test_file_of_too_many_blocks_is_refused(daemon):
    file = gif(frame(INDICES), b"!\xfe" + b"\1x" * (1 << 22) + b"\0")
    daemon.process(file).assert_problem(413, "image_too_large", "blocks")


@pytest.mark.parametrize("colours", [1, 2, 3, 16, 17, 256])
@pytest.mark.parametrize("size", [(1, 1), (7, 3), (300, 211)])
def test_written_file_has_exactly_its_colours(daemon, colours, size):
    pixels = noise(colours, 1, seed=5)[0][noise(*size, 1)[..., 0].astype(int) % colours]
    file = daemon.process(encode(pixels, "PNG"), "format=gif").content()
    assert_same(np.asarray(Image.open(io.BytesIO(file)).convert("RGB")), pixels)
    assert_same(daemon.process(file).pixels(), pixels)


def test_written_alpha_is_all_or_nothing(daemon):
    pixels = noise(90, 70, 4)
    file = daemon.process(encode(pixels, "PNG"), "format=gif").content()
    alpha = np.asarray(Image.open(io.BytesIO(file)).convert("RGBA"))[..., 3]
    assert np.array_equal(alpha, (pixels[..., 3] >= 128) * 255)


def test_frame_with_too_few_rows_is_refused(daemon):
    tall = frame(INDICES).replace(struct.pack("<HH", 21, 19), struct.pack("<HH", 21, 20), 1)
    daemon.process(gif(tall)).assert_problem(422, "damaged_image", "GIF")


@pytest.mark.parametrize("file", [gif(frame(INDICES), size=(65535, 65535)),
                                  gif(frame(INDICES, left=65535))], ids=["screen", "offset"])
def test_tiny_file_that_declares_a_huge_image_is_refused(daemon, file):
    daemon.process(file).assert_problem(413, "image_too_large")


@pytest.mark.once
def test_frame_larger_than_its_data_is_refused_before_memory_is_touched():
    file = gif(frame(INDICES)).replace(struct.pack("<HH", *INDICES.shape[::-1]),
                                       struct.pack("<HH", 12000, 12000))
    with Daemon("--backend", "cpu", "--host-memory", "4G") as daemon:
        assert daemon.process(file, "op=thumbnail:64").status == 422
        status = Path(f"/proc/{daemon.child.pid}/status").read_text()
    assert max(map(int, re.findall(r"Vm(?:HWM|RSS):\s*(\d+)", status))) < 300 << 10


def test_most_compressible_frame_is_read(daemon):
    file = io.BytesIO()
    Image.new("P", (3000, 3000)).save(file, "GIF")
    assert daemon.process(file.getvalue(), "op=crop:8:8").status == 200
