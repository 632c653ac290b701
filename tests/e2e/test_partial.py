"""Files with flaws: those that still have all their pixels, and what partial=true makes of the
cut-off ones."""

import io
import zlib

import numpy as np
import pytest
from PIL import Image

import jpeg_file
import png_file
import tiff_file as tiff
from cases import assert_case
from harness import gpu_daemon
from images import assert_same, decode, encode, noise, scene
from imgproxy_site import SignedSite

PIXELS = scene(160, 120)
GREY = 128
PARTIAL = "partial=true&format=png"


@pytest.mark.parametrize("name", ["png-idat-crc.png", "png-zlib-check.png", "tiff-fax-badline.tif"])
def test_case(daemon, name):
    assert_case(daemon, name)


def flipped(data, place):
    changed = bytearray(data)
    changed[place] ^= 1
    return bytes(changed)


def png_with(pixels, wrong_crc=False, wrong_adler=False, piece=1 << 30):
    whole = png_file.write(pixels)
    stream = png_file.chunks(whole)[b"IDAT"]
    stream = flipped(stream, -1) if wrong_adler else stream
    chunks = [png_file.chunk(b"IDAT", stream[start:start + piece])
              for start in range(0, len(stream), piece)]
    chunks[0] = flipped(chunks[0], -1) if wrong_crc else chunks[0]
    return whole[:33] + b"".join(chunks) + whole[-12:]


@pytest.mark.parametrize("piece", [3, 5000, 1 << 30])
@pytest.mark.parametrize("pixels", [PIXELS, noise(50, 40, 2, 16), np.zeros((90, 9, 1), np.uint8)],
                         ids=["photograph", "deep", "flat"])
def test_one_checksum_vouches_for_a_png(daemon, pixels, piece):
    assert_same(daemon.process(png_with(pixels, wrong_crc=True, piece=piece)).pixels(), pixels)
    assert_same(daemon.process(png_with(pixels, wrong_adler=True, piece=piece)).pixels(), pixels)
    for query in "", PARTIAL:
        daemon.process(png_with(pixels, True, True, piece), query).assert_problem(
            422, "damaged_image", "PNG")


def test_png_cut_off_after_its_stream_is_whole(daemon):
    file = png_file.write(PIXELS)
    assert_same(daemon.process(file[:-15]).pixels(), PIXELS)
    daemon.process(file[:-18]).assert_problem(422, "damaged_image", "cut off")
    assert_same(daemon.process(file[:-18], PARTIAL).pixels(), PIXELS)


@pytest.mark.parametrize("piece", [1000, 1 << 30])
@pytest.mark.parametrize("channels, depth, blank", [(3, 8, GREY), (4, 8, 0), (1, 16, GREY * 257)])
def test_cut_off_png_gives_every_row_that_it_holds(daemon, channels, depth, blank, piece):
    pixels = noise(40, 100, channels, depth)
    file = png_with(pixels, piece=piece)
    file = file[:len(file) * 6 // 10]
    rows = len(zlib.decompressobj().decompress(png_file.chunks(file)[b"IDAT"]))
    rows //= pixels[0].nbytes + 1
    daemon.process(file).assert_problem(422, "damaged_image", "cut off")
    result = daemon.process(file, PARTIAL).pixels()
    assert rows > 50
    assert_same(result[:rows], pixels[:rows])
    assert (result[rows + 1:] == blank).all()


def test_cut_off_interlaced_png_is_coarse_all_over(daemon):
    file = daemon.process(png_file.write(PIXELS), "progressive=true").content()
    result = daemon.process(file[:len(file) // 4], PARTIAL).pixels()
    assert_same(result[::4, ::4], PIXELS[::4, ::4])
    assert np.abs(result - PIXELS.astype(int)).mean() < np.abs(GREY - PIXELS.astype(int)).mean() / 2


@pytest.mark.parametrize("file", [png_file.write(PIXELS)[:50], encode(PIXELS)[:100]],
                         ids=["png", "jpeg"])
def test_file_without_any_picture_is_still_refused(daemon, file):
    daemon.process(file, PARTIAL).assert_problem(422, "damaged_image", "cut off")


@pytest.mark.parametrize("ending", [b"", b"\xff\xd9"])
@pytest.mark.parametrize("interval", [0, 3])
def test_cut_off_jpeg_is_grey_below(daemon, interval, ending):
    whole = jpeg_file.write(PIXELS, next(iter(jpeg_file.MCU_SIZES)), interval)
    file = whole[:len(whole) * 6 // 10] + ending
    daemon.process(file).assert_problem(422, "damaged_image", "JPEG")
    result = daemon.process(file, PARTIAL).pixels()
    assert_same(result[:30], decode(whole)[:30])
    assert (result[-8:] == GREY).all()


def test_progressive_jpeg_may_end_anywhere_after_its_first_scan(daemon):
    file = encode(PIXELS, progressive=True)
    second = file.index(b"\xff\xc4", file.index(b"\xff\xda"))
    data = file.index(b"\xff\xda", second) + 12
    whole = decode(file).astype(int)
    errors = [np.abs(daemon.process(file[:size], PARTIAL).pixels() - whole).mean()
              for size in [*range(second, data), len(file) * 9 // 10]]
    assert errors[-1] < min(errors[:-1]) <= max(errors) < np.abs(GREY - whole).mean()


def test_partial_does_not_excuse_a_corrupt_jpeg(daemon):
    file = encode(PIXELS)
    middle = len(file) // 2
    daemon.process(file[:middle] + b"\xff\xd3" + file[middle:], PARTIAL).assert_problem(
        422, "damaged_image", "JPEG")


def test_device_gives_the_same(cpu_daemon):
    cut = [file[:len(file) // 2] for file in (
        encode(PIXELS), encode(PIXELS, progressive=True), png_file.write(PIXELS))]
    with gpu_daemon("--gpu-decoding", "always") as gpu:
        for file in [*cut, png_with(PIXELS, wrong_crc=True), png_with(PIXELS, wrong_adler=True)]:
            assert_same(gpu.process(file, PARTIAL).pixels(),
                        cpu_daemon.process(file, PARTIAL).pixels())
        gpu.process(png_with(PIXELS, True, True)).assert_problem(422, "damaged_image", "PNG")


def test_imgproxys_urls_imply_it(tmp_path):
    with SignedSite(tmp_path) as site:
        for name, file in ("a.jpg", encode(PIXELS)), ("a.png", png_file.write(PIXELS)):
            site.add(name, file[:-300])
            expected = site.process(file[:-300], PARTIAL).pixels()
            assert_same(site.get("f:png", name).pixels(), expected)


def fax_with_bad_lines(count):
    """Each white line is an EOL and a run of 1728, and each bad one has a run of 2 instead."""
    end, white, short = "000000000001", "010011011" + "00110101", "0111"
    bits = "".join(end + (short if 0 < line <= count else white) for line in range(100)) + end * 6
    bits += "0" * (-len(bits) % 8)
    tags, _ = tiff.page(np.zeros((100, 1728, 1), np.uint8), {
        tiff.COMPRESSION: 3, tiff.PHOTOMETRIC: tiff.MIN_IS_WHITE, tiff.ROWS_PER_STRIP: 100}, bits=1)
    return tiff.assemble((tags, [int(bits, 2).to_bytes(len(bits) // 8, "big")]))


def test_fax_may_have_a_few_bad_lines(daemon):
    page = Image.open(io.BytesIO(daemon.process(fax_with_bad_lines(10), "format=png").content()))
    assert (page.size, page.convert("L").getextrema()) == ((1728, 100), (255, 255))
    daemon.process(fax_with_bad_lines(11)).assert_problem(422, "damaged_image", "TIFF", "line")


@pytest.mark.parametrize("marker", [b"\xff\xc3", b"\xff\xcb"])
@pytest.mark.parametrize("bits", [8, 16])
def test_lossless_jpeg_is_named(daemon, marker, bits):
    file = encode(PIXELS).replace(b"\xff\xc0\0\x11\x08", marker + bytes([0, 0x11, bits]))
    daemon.process(file).assert_problem(415, "unsupported_format", "lossless")


def test_apples_png_is_named(daemon):
    file = png_file.write(PIXELS)
    file = file[:8] + png_file.chunk(b"CgBI", b"\x50\0\x20\6") + file[8:]
    daemon.process(file).assert_problem(415, "unsupported_format", "CgBI")
