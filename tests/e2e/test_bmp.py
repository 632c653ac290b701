"""BMP and ICO in."""

import io
import struct

import numpy as np
import pytest
from PIL import Image, ImageCms

import png_file
from cases import assert_case
from harness import Daemon
from images import assert_same, assert_within, encode, noise

PIXELS, CLEAR = noise(21, 19), noise(21, 19, 4)
RLE8, RLE4, BITFIELDS, JPEG = 1, 2, 3, 4
RED, GREEN, HOLE = [255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 0, 0]
PALETTE = b"\0\0\xff\0\0\xff\0\0"


def rows(samples):
    return b"".join(row.tobytes() + bytes(-row.nbytes % 4) for row in samples)


def bitmap(width, height, bits, compression=0, more=b"", palette=b""):
    return struct.pack("<IiiHHI12xI4x", 40 + len(more), width, height, 1, bits, compression,
                       len(palette) // 4) + more + palette


def bmp(header, data):
    return struct.pack("<2sI4xI", b"BM", 14 + len(header + data), 14 + len(header)) + header + data


def ico(*pictures, kind=1):
    """Each picture is its side, its depth and its bytes."""
    file, start = struct.pack("<3H", 0, kind, len(pictures)), 6 + 16 * len(pictures)
    for side, bits, data in pictures:
        file += struct.pack("<BB4xHII", side % 256, side % 256, bits, len(data), start)
        start += len(data)
    return file + b"".join(data for _, _, data in pictures)


def icon_bitmap(pixels):
    height, width, _ = pixels.shape
    mask = np.zeros((height, (width + 7) // 8), np.uint8)
    return bitmap(width, 2 * height, 32) + rows(pixels[::-1, :, [2, 1, 0, 3]]) + rows(mask)


@pytest.mark.parametrize("mode, shown", [("1", "L"), ("L", "L"), ("P", "RGB"), ("RGB", "RGB")])
def test_bmp_becomes_an_equal_png(daemon, mode, shown):
    picture, file = Image.fromarray(PIXELS).convert(mode), io.BytesIO()
    picture.save(file, "BMP")
    assert_same(daemon.process(file.getvalue()).pixels(), np.atleast_3d(picture.convert(shown)))


@pytest.mark.parametrize("file", [
    bmp(bitmap(21, -19, 24), rows(PIXELS[..., ::-1])),
    bmp(struct.pack("<I4H", 12, 21, 19, 1, 24), rows(PIXELS[::-1, :, ::-1])),
    bmp(bitmap(21, 19, 24) + bytes(10), rows(PIXELS[::-1, :, ::-1]) + b"trailing"),
    bmp(bitmap(21, 19, 32), rows(np.insert(PIXELS[::-1, :, ::-1], 3, 0, axis=2))),
], ids=["top-down", "os2", "gaps", "unused-byte"])
def test_other_layouts(daemon, file):
    assert_same(daemon.process(file).pixels(), PIXELS)


@pytest.mark.parametrize("header_bytes", [56, 108, 124])
def test_alpha_follows_its_mask(daemon, header_bytes):
    masks = struct.pack("<4I", 0xff, 0xff00, 0xff0000, 0xff000000).ljust(header_bytes - 40, b"\0")
    file = bmp(bitmap(21, 19, 32, BITFIELDS, masks), rows(CLEAR[::-1]))
    assert_same(daemon.process(file).pixels(), CLEAR)


def test_sixteen_bits(daemon):
    red, green, blue = np.moveaxis(PIXELS[::-1].astype("<u2"), 2, 0)
    file = bmp(bitmap(21, 19, 16, BITFIELDS) + struct.pack("<3I", 0xf800, 0x7e0, 0x1f),
               rows(red >> 3 << 11 | green >> 2 << 5 | blue >> 3))
    assert_within(daemon.process(file).pixels(), PIXELS, 7)


@pytest.mark.parametrize("bits, runs, expected", [
    (8, b"\3\0\0\0" b"\0\3\1\0\1\0\0\1", [[GREEN[:3], RED[:3], GREEN[:3]], [RED[:3]] * 3]),
    (4, b"\3\x01\0\0" b"\3\x11\0\1", [[GREEN[:3]] * 3, [RED[:3], GREEN[:3], RED[:3]]]),
    (8, b"\1\0\0\2\1\1\1\1\0\1", [[HOLE, HOLE, GREEN], [RED, HOLE, HOLE]])])
def test_runs(daemon, bits, runs, expected):
    file = bmp(bitmap(3, 2, bits, RLE8 if bits == 8 else RLE4, palette=PALETTE), runs)
    assert_same(daemon.process(file).pixels(), np.uint8(expected))
    daemon.process(file[:-4]).assert_problem(422, "damaged_image", "BMP", "cut off")


def test_an_embedded_profile_is_read(daemon):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    data = rows(PIXELS[::-1, :, ::-1])
    more = struct.pack("<16x4s52xII4x", b"DEBM", 124 + len(data), len(profile))
    result = daemon.process(bmp(bitmap(21, 19, 24, more=more), data + profile), "colorspace=keep")
    assert Image.open(io.BytesIO(result.content())).info["icc_profile"] == profile


def test_the_known_bmp(daemon):
    assert_case(daemon, "bmp.bmp")


@pytest.mark.parametrize("kind", [1, 2], ids=["icon", "cursor"])
@pytest.mark.parametrize("side", [48, 256])
@pytest.mark.parametrize("write", [icon_bitmap, png_file.write])
def test_the_largest_picture_of_an_icon_is_taken(daemon, write, side, kind):
    best = noise(side, side, 4)
    file = ico((16, 32, icon_bitmap(noise(16, 16, 4))), (side, 32, write(best)),
               (32, 32, png_file.write(noise(32, 32, 4))), kind=kind)
    assert_same(daemon.process(file).pixels(), best)
    info = daemon.request("POST", "/v1/info", file).json()
    assert (info["format"], info["width"], info["frames"]) == ("ico", side, 1)


def test_an_icons_mask_is_its_alpha_and_depth_breaks_a_tie(daemon):
    masked = (bitmap(2, 4, 1, palette=PALETTE) + b"\x40\0\0\0\x80\0\0\0"
              + b"\0\0\0\0\x40\0\0\0")
    pixels = daemon.process(ico((2, 1, masked))).pixels()
    assert pixels[..., 3].tolist() == [[255, 0], [255, 255]]
    assert pixels[:, 0].tolist() == [GREEN, RED]
    deep = noise(2, 2, 4)
    assert_same(daemon.process(ico((2, 1, masked), (2, 32, icon_bitmap(deep)))).pixels(), deep)


def test_an_icon_whose_alpha_is_all_zero_follows_its_mask(daemon):
    file = ico((19, 32, icon_bitmap(np.insert(PIXELS, 3, 0, axis=2))))
    assert_same(daemon.process(file).pixels(), np.insert(PIXELS, 3, 255, axis=2))


@pytest.mark.parametrize("file", [
    encode(PIXELS, "BMP"), ico((19, 32, png_file.write(CLEAR))), ico((19, 32, icon_bitmap(CLEAR))),
], ids=["bmp", "ico-png", "ico-bitmap"])
def test_a_cut_off_file_is_damaged(daemon, file):
    for size in 20, 40, len(file) // 2, len(file) - 100:
        daemon.process(file[:size]).assert_problem(422, "damaged_image")


def test_an_unsupported_kind_is_named(daemon):
    file = bmp(bitmap(21, 19, 0, JPEG), encode(PIXELS))
    daemon.process(file).assert_problem(415, "unsupported_format", "BMP", "compression 4")


def test_sizes_are_refused_from_the_header():
    with Daemon("--max-pixels=1000000") as small:
        for width, height, cause in (70000, 1, "side"), (1, -2 ** 31, "side"), (9000, 9000, "9000"):
            file = bmp(bitmap(width, height, 8, RLE8, palette=PALETTE), b"\0\1")
            small.process(file).assert_problem(413, "image_too_large", cause)
